"""A person's scenes that have no picture: one file of JSON Lines for each day.

A line that is damaged stays where it is, as a scene that cannot be read, until it is set aside.
"""

import hashlib
import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from flashbulb.errors import InputError
from flashbulb.ids import check_scene_id
from flashbulb.store.base import Changes, Record
from flashbulb.store.days import day_of
from flashbulb.store.files import append_line, read_bytes, remove, store_errors, write_atomically
from flashbulb.store.folder.listing import entries
from flashbulb.store.folder.spares import overwrite

_DAY = re.compile(r"scene_(\d{4})(\d\d)(\d\d)_", re.ASCII)
_FILE = re.compile(r"(?:\d{4}-\d\d-\d\d|undated)\.jsonl")
_PLAIN_ID = re.compile(rb'\{"scene_id": "(scene_(\d{4})(\d\d)(\d\d)_[\d_a-f]+)"')
_ID = re.compile(rb'"scene_id"\s*:\s*("(?:[^"\\]|\\.)+")')


@dataclass(frozen=True)
class _Day:
    stamp: tuple[int, int, int]
    ids: Mapping[int, str]
    """By the hash of each one's line."""


@dataclass(frozen=True)
class WordFiles:
    folder: Path

    def files(self) -> list[Path]:
        return sorted(Path(e) for e in entries(self.folder) if e.name.endswith(".jsonl"))

    def lines(self, ids: Collection[str]) -> dict[str, bytes]:
        days: dict[str, set[str]] = {}
        for scene_id in ids:
            days.setdefault(day_of(scene_id), set()).add(scene_id)
        found = {}
        for wanted in days.values():
            data = read_bytes(path := self._path(next(iter(wanted)))) or b""
            likely = _lines_with(data, *wanted) if len(wanted) == 1 else _lines(data)
            for line in reversed(likely):  # what is asked for is mostly the newest
                if (scene_id := self._id(line, path)) in wanted:
                    found[scene_id] = line
                    wanted.remove(scene_id)
                if not wanted:
                    break
        return found

    def put(self, scene_id: str, record: Record) -> None:
        # The id first, so that whatever a torn line holds can be erased by it.
        first = {"scene_id": scene_id}
        text = json.dumps(first | record | first, ensure_ascii=False)
        line = text.encode(errors="backslashreplace")
        if self.lines([scene_id]):
            self._rewrite(scene_id, line)
        else:
            self._append(self._path(scene_id), line)

    def remove(self, scene_id: str) -> None:
        if self.lines([scene_id]):
            self._rewrite(scene_id, None)

    def days(self) -> dict[str, str]:
        stamps = {}
        with store_errors("read", self.folder):
            for entry in entries(self.folder):
                if _FILE.fullmatch(entry.name):
                    try:
                        info = entry.stat()
                    except FileNotFoundError:
                        continue
                    day = entry.name[:-6].replace("-", "")
                    stamps[day] = f"{info.st_mtime_ns:x}.{info.st_size:x}.{info.st_ino:x}"
        return stamps

    def day(self, day: str) -> dict[str, int]:
        path = self._path(f"scene_{day}_")
        return {self._id(line, path): hash(line) for line in _lines(read_bytes(path) or b"")}

    def changes(self, since: object) -> Changes:
        before: Mapping[Path, _Day] = since if isinstance(since, dict) else {}
        now = dict(self._days(before))
        written: list[str] = []
        removed: list[str] = []
        for path in sorted(before.keys() | now.keys()):
            if before.get(path) is not now.get(path):
                old, new = (days[path].ids if path in days else {} for days in (before, now))
                written += [scene_id for line, scene_id in new.items() if line not in old]
                removed += {*old.values()} - {*new.values()}
        return Changes(list(dict.fromkeys(written)), removed, now)

    def _days(self, before: Mapping[Path, _Day]) -> Iterator[tuple[Path, _Day]]:
        for path in self.files():
            with store_errors("read", path), suppress(FileNotFoundError):
                info, day = path.stat(), before.get(path)
                stamp = info.st_mtime_ns, info.st_size, info.st_ino
                if day is None or day.stamp != stamp:
                    known, lines = day.ids if day else {}, _lines(read_bytes(path) or b"")
                    day = _Day(
                        stamp, {hash(x): known.get(hash(x)) or self._id(x, path) for x in lines}
                    )
                yield path, day

    def _append(self, path: Path, line: bytes) -> None:
        if path.exists():
            append_line(path, line, durable=True)
        else:  # so that a write which fails leaves no empty file
            write_atomically(path, line + b"\n")

    def _rewrite(self, scene_id: str, new: bytes | None) -> None:
        path = self._path(scene_id)
        lines = _lines(read_bytes(path) or b"")
        kept = dict.fromkeys(new if self._id(line, path) == scene_id else line for line in lines)
        if data := b"".join(line + b"\n" for line in kept if line):
            (write_atomically if new else overwrite)(path, data)
        else:
            remove(path)

    def _path(self, scene_id: str) -> Path:
        day = _DAY.match(check_scene_id(scene_id))
        return self.folder / f"{'-'.join(day.groups()) if day else 'undated'}.jsonl"

    def _id(self, line: bytes, path: Path) -> str:
        if (plain := _PLAIN_ID.match(line)) and b"-".join(plain.groups()[1:]).decode() == path.stem:
            return plain[1].decode()
        with suppress(ValueError, InputError):
            if (found := _ID.search(line)) and self._path(name := json.loads(found[1])) == path:
                return str(name)
        return (
            f"scene_{path.stem.replace('-', '')}_000000_line{hashlib.sha256(line).hexdigest()[:8]}"
        )


def _lines(data: bytes) -> list[bytes]:
    return [line for line in data.splitlines() if line.strip()]


def _lines_with(data: bytes, scene_id: str) -> list[bytes]:
    """Those that may be its, without splitting a whole day."""
    if not re.fullmatch(r"scene_[\d_a-f]+", scene_id):
        return _lines(data)
    found, end = [], 0
    while (place := data.find(scene_id.encode(), end)) >= 0:
        end = stop if (stop := data.find(b"\n", place)) >= 0 else len(data)
        found += _lines(data[data.rfind(b"\n", 0, place) + 1 : end])
    return found
