"""The default store: a folder for each person, in the layout that the Nadine robot uses."""

import json
import logging
import os
import re
import shutil
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from flashbulb.errors import InputError, StoreError
from flashbulb.ids import case_blind, person_id
from flashbulb.records import Vector
from flashbulb.store.base import FOREIGN, Changes, Record
from flashbulb.store.files import (
    as_record,
    as_vector,
    make_folder,
    open_to_append,
    read_bytes,
    remove,
    store_errors,
    vector_bytes,
    write_atomically,
    write_json,
)
from flashbulb.store.listing import entries, scan

log = logging.getLogger(__name__)

FORMAT_VERSION = 1

_OURS = ".flashbulb"
_PROFILE = "user_info.json"
_SCENES = "memorable_scenes"
_RECORD_SUFFIX = "_metadata.json"
# People share a few locks, so that no file outside a person's folder tells of them.
_LOCKS = 64
_LOCK_TIMEOUT = 60


class FolderStore:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        self._format = self.root / _OURS / "format.json"
        with store_errors("read", self.root):
            if self.root.exists() and not self.root.is_dir():
                raise StoreError(f"The store {self.root} is a file. Name a folder.")
        if (data := read_bytes(self._format)) is not None:
            version = (as_record(data) or {}).get("version")
            if version != FORMAT_VERSION:
                raise StoreError(
                    f"{self._format} gives format {version!r}, and this flashbulb reads format "
                    f"{FORMAT_VERSION}. Upgrade flashbulb, or restore that file if it is damaged."
                )

    def people(self) -> list[str]:
        people = []
        for name, folder in self._folders().items():
            with suppress(InputError, OSError):
                if any((folder / part).exists() for part in (_PROFILE, _SCENES, "faces")):
                    people.append(person_id(name))
        return sorted(people)

    def admit(self, person: str) -> None:
        with self.lock(person):
            folders = self._folders()
            if person not in folders:
                for other in folders:
                    if case_blind(other) == case_blind(person):
                        raise InputError(
                            f"The person id {person!r} differs only in case from {other!r}, who is "
                            f"in this store. Use {other!r} for them, or a distinct id."
                        )
            profile = self._folder(person) / _PROFILE
            if read_bytes(profile) is None:
                write_json(profile, {"user_id": person, "user_name": person})

    @contextmanager
    def lock(self, person: str) -> Iterator[None]:
        locks = self.root / _OURS / "locks"
        lock = FileLock(locks / f"{zlib.crc32(case_blind(person).encode()) % _LOCKS:02}.lock")
        with store_errors("write to", self.root):
            make_folder(locks)
            try:
                lock.acquire(timeout=_LOCK_TIMEOUT, poll_interval=0.005)
            except Timeout:
                raise StoreError(
                    f"Another process has held {lock.lock_file} for {_LOCK_TIMEOUT} s. "
                    "Stop or resume it, and try again."
                ) from None
        try:
            if not self._format.exists():
                write_json(self._format, {"version": FORMAT_VERSION})
            yield
        finally:
            lock.release()

    def profile(self, person: str) -> Record:
        return as_record(read_bytes(self._folder(person) / _PROFILE)) or {}

    def put_profile(self, person: str, profile: Record) -> None:
        path = self._folder(person) / _PROFILE
        if (held := read_bytes(path)) and as_record(held) is None:
            raise StoreError(f"{path} is damaged, and may hold other programs' data. Repair it.")
        write_json(path, profile)

    def retire(self, person: str) -> bool:
        folder = self._folder(person)
        with store_errors("remove", folder):
            if (folder / _OURS).exists():
                shutil.rmtree(folder / _OURS)
            others = [p for p in folder.rglob("*") if not p.is_dir() and p != folder / _PROFILE]
            if others or self.profile(person).keys() - {"user_id", "user_name"}:
                return False
            shutil.rmtree(folder)
        return True

    def changes(self, person: str, since: object = None) -> Changes:
        # By the listing, since a case-blind file system would give Ada the folder of ada.
        folder = self._folders().get(person)
        return scan(folder and folder / _SCENES / "metadata", _RECORD_SUFFIX, since)

    def record(self, person: str, scene_id: str) -> Record | None:
        path = self._record_path(person, scene_id)
        data = read_bytes(path)
        record = as_record(data)
        if record is None and data is not None:
            log.warning("%s is damaged, so its scene is left out. Repair or remove it.", path)
        return record

    def image_path(self, person: str, scene_id: str) -> Path:
        return self._folder(person) / _SCENES / "images" / f"{scene_id}.jpg"

    def vector(self, person: str, scene_id: str) -> Vector | None:
        return as_vector(read_bytes(self._vector_path(person, scene_id)))

    def put_scene(
        self,
        person: str,
        scene_id: str,
        record: Record,
        *,
        image: bytes | None = None,
        vector: Vector | None = None,
    ) -> None:
        image_path = self.image_path(person, scene_id)
        if image is not None:
            write_atomically(image_path, image)
        if vector is not None:
            write_atomically(self._vector_path(person, scene_id), vector_bytes(vector))
        # Last, because it commits the scene.
        write_json(self._record_path(person, scene_id), record | {"image_path": str(image_path)})

    def remove_scene(self, person: str, scene_id: str) -> None:
        # The record first, because it commits the scene.
        for path_of in (self._record_path, self._vector_path, self.image_path):
            remove(path_of(person, scene_id))

    def blobs(self, person: str, folder: str) -> list[str]:
        found = entries(self._blob_path(person, folder))
        return sorted(f"{folder}/{entry.name}" for entry in found if entry.is_file())

    def foreign_faces(self, person: str) -> list[str]:
        folder = self._folder(person)
        found = [e.name for e in entries(folder) if e.is_file() and e.name != _PROFILE]
        for entry in entries(folder):
            if entry.is_dir() and entry.name != "faces" and "face" in entry.name.casefold():
                found += [f"{entry.name}/{inner.name}" for inner in entries(Path(entry))]
        # The path is that of the machine that wrote it, so its ending is looked for here.
        named = self.profile(person).get("face_image_path")
        for text in named if isinstance(named, list) else [named]:
            parts = [part for part in re.split(r"[\\/]", str(text or "")) if part not in ("", "..")]
            endings = ("/".join(parts[start:]) for start in range(len(parts)))
            with suppress(OSError, ValueError):
                found += [next((e for e in endings if (folder / e).is_file()), "")]
        return [FOREIGN + name for name in found if name and not name.startswith("faces/")]

    def blob(self, person: str, name: str) -> bytes | None:
        return read_bytes(self._blob_path(person, name))

    def put_blob(self, person: str, name: str, data: bytes) -> None:
        write_atomically(self._blob_path(person, name), data)

    def remove_blob(self, person: str, name: str) -> None:
        remove(self._blob_path(person, name))

    def log(self, person: str, name: str) -> list[Record]:
        if person not in self._folders():
            return []
        halves = (read_bytes(path) or b"" for path in self._log_paths(person, name))
        records = (as_record(line) for half in halves for line in half.splitlines())
        return [record for record in records if record is not None]

    def append(self, person: str, name: str, record: Record, max_bytes: int) -> None:
        older, newer = self._log_paths(person, name)
        line = json.dumps(record).encode() + b"\n"
        with self.lock(person), store_errors("write", newer):
            make_folder(newer.parent)
            if newer.exists() and newer.stat().st_size + len(line) > max_bytes / 2:
                newer.replace(older)
            with open_to_append(newer) as file:
                if file.tell():
                    file.seek(-1, os.SEEK_END)
                    if file.read(1) != b"\n":  # a line torn by a crash must not spoil this one
                        line = b"\n" + line
                file.write(line)

    def _folders(self) -> dict[str, Path]:
        folders = (entry for entry in entries(self.root) if entry.is_dir())
        return {unicodedata.normalize("NFC", entry.name): Path(entry) for entry in folders}

    def _folder(self, person: str) -> Path:
        folder = self.root / person_id(person)
        # A store that was copied from macOS may spell accents in the other Unicode form.
        return folder if person.isascii() else self._folders().get(person, folder)

    def _blob_path(self, person: str, name: str) -> Path:
        if name.startswith(FOREIGN):
            return self._folder(person) / name.removeprefix(FOREIGN)
        shared = name.partition("/")[0] == "faces"  # the one kind that other programs know
        return self._folder(person) / ("" if shared else _OURS) / name

    def _record_path(self, person: str, scene_id: str) -> Path:
        return self._folder(person) / _SCENES / "metadata" / f"{scene_id}{_RECORD_SUFFIX}"

    def _vector_path(self, person: str, scene_id: str) -> Path:
        return self._folder(person) / _SCENES / "embeddings" / f"{scene_id}_embedding.npy"

    def _log_paths(self, person: str, name: str) -> tuple[Path, Path]:
        folder = self._folder(person) / _OURS
        return folder / f"{name}.older.jsonl", folder / f"{name}.jsonl"
