"""Writing with no room to write in, so that a full disk stops no refusal and no erasure.

Freeing a reserve would not do: whatever filled the disk takes that too. So a file is overwritten
where it lies, or a spare one that was made in better times is filled and moved into place.
"""

import errno
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from flashbulb.errors import StoreError
from flashbulb.store.files import make_folder, store_errors, sync_folder, touch, write_atomically

_FILES, _FOLDERS, _BYTES = 12, 4, 8192


def overwrite(path: Path, data: bytes) -> None:
    """For JSON, or lines of it. It is atomic, unless the disk is full."""
    try:
        write_atomically(path, data)
    except StoreError as error:
        if not (_is_full(error) and _in_place(path, data)):
            raise


@dataclass
class Spares:
    folder: Path
    stocked: bool = False

    def stock(self) -> None:
        """As far as there is room. The caller holds the store's lock."""
        with suppress(OSError):
            make_folder(self.folder)
            for number in range(_FOLDERS):
                (self.folder / f"folder-{number}").mkdir(mode=0o700, exist_ok=True)
            for path in (self.folder / f"file-{number}" for number in range(_FILES)):
                if not path.exists():
                    (draft := self.folder / "new").touch(0o600)
                    draft.write_bytes(b" " * _BYTES)
                    draft.replace(path)
            self.stocked = True

    def write(self, path: Path, data: bytes) -> None:
        """JSON, or an empty file."""
        try:
            write_atomically(path, data) if data else touch(path)
        except StoreError as error:
            if not (_is_full(error) and (_in_place(path, data) or self._spend(path, data))):
                raise

    def _spend(self, path: Path, data: bytes) -> bool:
        self.stocked = False
        with suppress(OSError, StopIteration):
            for folder in reversed([parent for parent in path.parents if not parent.exists()]):
                next(self._moved("folder", folder))
            # Claimed by the move, so that no two processes fill one, and none stays behind filled.
            draft = path.with_name(f".{os.urandom(4).hex()}.tmp")
            next(self._moved("file", draft))
            try:
                if _in_place(draft, data):
                    draft.replace(path)
                    sync_folder(path.parent)
                    return True
            finally:
                draft.unlink(missing_ok=True)
        return False

    def _moved(self, kind: str, to: Path) -> Iterator[Path]:
        for spare in self.folder.glob(f"{kind}-*"):
            with suppress(FileNotFoundError):  # another process took it
                yield spare.rename(to)


def _is_full(error: StoreError) -> bool:
    return getattr(error.__cause__, "errno", None) in (errno.ENOSPC, errno.EDQUOT)


def _in_place(path: Path, data: bytes) -> bool:
    """False if it is not there, or would have to grow by a block."""
    with store_errors("write", path), suppress(FileNotFoundError), path.open("r+b") as file:
        size = os.fstat(file.fileno()).st_size
        if len(data) <= size + -size % 512:
            file.write(data.ljust(size))  # so that it reads the same before it is cut
            file.truncate(len(data))
            file.flush()
            os.fsync(file.fileno())
            return True
    return False
