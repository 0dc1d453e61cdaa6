"""Which recordings a store has watched, so that a copy of one gets the date that it got.

A note holds hashes, a time and the name of the rules. It tells of nobody.
"""

import hashlib
import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from flashbulb.errors import StoreError
from flashbulb.store.base import Store
from flashbulb.store.codecs import as_record

_HEAD, _SAMPLE, _SAMPLES = 4096, 65_536, 16  # bytes, bytes, and how many


class Watched(NamedTuple):
    start: datetime
    rules: str


def watched(store: Store, path: Path) -> Watched | None:
    """Also if it was cut short then, or has grown since."""
    with suppress(OSError, StoreError, KeyError, TypeError, ValueError):
        for note in _notes(store, _files(path)):
            if note["hash"] == _hash(_files(path), note["size"]):
                return Watched(datetime.fromisoformat(note["start"]), note["rules"])
    return None


def note_watched(store: Store, path: Path, how: Watched) -> None:
    with suppress(OSError, StoreError, KeyError, TypeError):  # the scenes matter more
        if files := _files(path):
            size = sum(file.stat().st_size for file in files)
            new = {"size": size, "hash": _hash(files, size), "start": how.start.isoformat()}
            others = [one for one in _notes(store, files) if one["hash"] != new["hash"]]
            notes = [new | {"rules": how.rules}, *others]
            store.put_blob(None, _name(files), json.dumps({"recordings": notes}).encode())


def _files(path: Path) -> list[Path]:
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return [file for file in files if file.is_file() and (file == path or file.name[0] != ".")]


def _notes(store: Store, files: list[Path]) -> list[dict]:  # type: ignore[type-arg]
    held = as_record(store.blob(None, _name(files))) if files else None
    return list((held or {}).get("recordings", ()))


def _name(files: list[Path]) -> str:
    return f"recordings/{_hash(files[:1], _HEAD)}.json"


def _hash(files: list[Path], size: int) -> str:
    """Of samples from their first `size` bytes: reading hours of video would take minutes."""
    digest = hashlib.sha256()
    for file in files:
        own = min(size, file.stat().st_size)
        size -= own
        with file.open("rb") as data:
            for place in range(0, own, max(_SAMPLE, own // _SAMPLES if not files[1:] else own)):
                data.seek(place)
                digest.update(data.read(min(_SAMPLE, own - place)))
    return digest.hexdigest()[:32]
