"""Writing files so that a crash leaves the old content or the new, never a part."""

import errno
import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from flashbulb.errors import InputError, StoreError
from flashbulb.reading import check_file
from flashbulb.store.base import Record

_T = TypeVar("_T")
_IN_USE_SECONDS = 2.0 if os.name == "nt" else 0.0
# From network shares, FUSE, folders shared with a virtual machine, and ones that may not be listed.
_CANNOT_SYNC = {
    errno.EINVAL,
    errno.ENOTSUP,
    errno.EOPNOTSUPP,
    errno.ENOSYS,
    errno.EBADF,
    errno.EACCES,
    errno.EPERM,
}


@contextmanager
def store_errors(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"Cannot {action} {path}: {error.strerror or error}. "
            "Check the folder's permissions and the free disk, or choose another store."
        ) from error


def when_free(call: Callable[..., _T], *arguments: object) -> _T:
    """Windows refuses to replace or remove a file that is open, and to open one meanwhile.

    Readers take no lock, nor do virus scanners, but they are soon done.
    """
    deadline = time.monotonic() + _IN_USE_SECONDS
    while True:
        try:
            return call(*arguments)
        except OSError as error:
            # A removed file stays in its folder until its last reader closes it.
            if error.errno not in (errno.EACCES, errno.ENOTEMPTY) or time.monotonic() >= deadline:
                raise
        time.sleep(0.005)


def make_folder(folder: Path) -> None:
    """Private to its owner at every new level, which `mkdir(parents=True)` is not."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)


def write_atomically(path: Path, data: bytes) -> None:
    with store_errors("write", path):
        make_folder(path.parent)
        handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".tmp")
        try:
            with os.fdopen(handle, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            when_free(Path(draft).replace, path)
        finally:
            Path(draft).unlink(missing_ok=True)
        sync_folder(path.parent)


def touch(path: Path) -> None:
    """Make it an empty file."""
    with store_errors("write", path):
        make_folder(path.parent)
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))
        sync_folder(path.parent)


def open_to_append(path: Path) -> BinaryIO:
    """A new file is private to its owner."""
    return open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600))


def append_line(path: Path, line: bytes, *, durable: bool = False) -> None:
    """A write that fails leaves the file as it was."""
    with store_errors("write", path):
        make_folder(path.parent)
        with open_to_append(path) as file:
            if size := file.tell():
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # a line torn by a crash must not spoil this one
                    line = b"\n" + line
            try:
                rest = memoryview(line + b"\n")
                while rest:
                    rest = rest[os.write(file.fileno(), rest) :]
                if durable:
                    os.fsync(file.fileno())
            except OSError:
                file.truncate(size)
                raise


def write_json(path: Path, record: Record) -> None:
    # ASCII, because other programs open these files in their system's default encoding.
    write_atomically(path, json.dumps(record, indent=2).encode() + b"\n")


def read_bytes(path: Path, max_bytes: int | None = None) -> bytes | None:
    """Of a file over `max_bytes`, one byte more than that: enough to tell that it is too large."""
    with store_errors("read", path):
        try:
            check_file(path)
            with when_free(lambda: path.open("rb")) as file:
                if max_bytes is not None and os.fstat(file.fileno()).st_size > max_bytes:
                    return file.read(max_bytes + 1)
                return file.read()
        except FileNotFoundError:
            return None
        except InputError as error:
            raise StoreError(str(error)) from None


def remove(path: Path) -> None:
    with store_errors("remove", path), suppress(FileNotFoundError):
        when_free(path.unlink)
        sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """A rename survives a power cut only once its folder is on disk. Windows has no such call."""
    if os.name != "posix":
        return
    try:
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC:
            raise
