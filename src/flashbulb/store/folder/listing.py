"""Noticing which files of a folder have changed."""

import hashlib
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from flashbulb.store.base import Changes
from flashbulb.store.days import day_of
from flashbulb.store.files import store_errors

_LARGE = 500  # files; a folder with fewer is simply read every time
_SETTLED = 2.0  # seconds, the coarsest clock of any file system
_FINE = 0.05  # seconds, more than a tick of a clock that counts fractions
_MANY = 8  # folders
_TRUSTED = 30.0  # seconds; a file that is edited in place leaves its folder's time as it was


_Stamp = tuple[int, int, int]


@dataclass(frozen=True)
class _Cursor:
    stamps: Mapping[str, _Stamp | None] = field(default_factory=dict)
    """None for a file that was only listed. Any later change leaves it no older than `modified`."""
    modified: float | None = None
    scanned: float = 0.0


def entries(folder: Path) -> list[os.DirEntry[str]]:
    with store_errors("read", folder):
        try:
            with os.scandir(folder) as found:
                return [entry for entry in found if not entry.name.startswith(".")]
        except FileNotFoundError:
            return []


def scan(folder: Path | None, suffix: str, since: object) -> Changes:
    """The names, less `suffix`, of the files that were written or removed since a cursor."""
    before, now, modified = since if isinstance(since, _Cursor) else _Cursor(), time.time(), None
    with suppress(OSError):
        modified = folder.stat().st_mtime if folder else None
    if modified and modified == before.modified and len(before.stamps) >= _LARGE:
        settled = before.scanned - modified > _SETTLED
        if settled and 0 <= now - before.scanned < _TRUSTED:
            return Changes((), (), before)
    files = {
        entry.name.removesuffix(suffix): entry
        for entry in (entries(folder) if folder else ())
        if entry.name.endswith(suffix)
    }
    # Most who pass no cursor only count. On Windows, a file has no time of its last change.
    if since is None and modified and len(files) >= _LARGE and os.name == "posix":
        return Changes(list(files), (), _Cursor(dict.fromkeys(files), modified, now))
    stamps: dict[str, _Stamp] = {}
    written, listed = [], (before.modified or 0) - _SETTLED
    for name, entry in files.items():
        try:
            info = entry.stat()
        except FileNotFoundError:
            continue
        stamps[name] = stamp = info.st_mtime_ns, info.st_size, info.st_ino
        known = before.stamps.get(name, ())
        if known != stamp if known is not None else info.st_ctime >= listed:
            written.append(name)
    removed = [name for name in before.stamps if name not in stamps]
    return Changes(written, removed, _Cursor(stamps, modified, now))


class FilesByDay:
    """The stamps of one folder's files, by the day in their names."""

    def __init__(self) -> None:
        self._cursor = _Cursor()
        self._lock = threading.Lock()
        self._files: dict[str, dict[str, _Stamp | None]] = {}
        self._stamps: dict[str, str] = {}

    def days(self, folder: Path, suffix: str) -> Mapping[str, str]:
        with self._lock:
            changes = scan(folder, suffix, self._cursor)
            self._cursor = cursor = cast(_Cursor, changes.cursor)
            touched = set(map(day_of, (*changes.written, *changes.removed)))
            own = {day: dict(self._files.get(day, {})) for day in touched}
            for name in changes.removed:
                del own[day_of(name)][name]
            for name in changes.written:
                own[day_of(name)][name] = cursor.stamps[name]
            self._files |= own
            self._stamps = self._stamps | {
                day: hashlib.sha256(ascii(sorted(files.items())).encode()).hexdigest()[:16]
                for day, files in own.items()
            }
            return {day: stamp for day, stamp in self._stamps.items() if self._files[day]}

    def day(self, day: str) -> Mapping[str, _Stamp | None]:
        """As of the last call of `days`."""
        return self._files.get(day, {})


class Subfolders:
    """A folder's folders. Many are listed again only when it has changed."""

    def __init__(self, folder: Path, key: Callable[[str], str]) -> None:
        self._folder, self._key = folder, key
        self._held: tuple[int, float, Mapping[str, Path]] | None = None

    def __call__(self) -> Mapping[str, Path]:
        now, modified = time.time(), 0
        with suppress(OSError):
            modified = self._folder.stat().st_mtime_ns
        if (held := self._held) and held[0] == modified and 0 <= now - held[1] < _TRUSTED:
            return held[2]
        found = {self._key(e.name): Path(e) for e in entries(self._folder) if e.is_dir()}
        # A clock that counts whole seconds may not show the next change.
        settled = now - modified / 1e9 > (_SETTLED if modified % 10**9 == 0 else _FINE)
        self._held = (modified, now, found) if settled and len(found) >= _MANY else None
        return found
