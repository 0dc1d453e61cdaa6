"""`FolderStore`: the store's interface, on the folders of its people."""

import logging
import os
import shutil
import threading
import unicodedata
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from cachetools import LRUCache

from flashbulb.errors import FlashbulbError, InputError, StoreError
from flashbulb.ids import case_blind, case_clash, folder_name, person_id, person_of
from flashbulb.limits import RECORD_BYTES, VECTOR_BYTES
from flashbulb.records import Vector
from flashbulb.store.base import (
    ERASED,
    FACES,
    FORMAT,
    LAST_TURN,
    MASK_STRANGERS,
    OFF_RECORD,
    PAUSED,
    REFUSALS,
    SOULS,
    TERMS,
    Changes,
    Record,
    is_words_alone,
    needs_format_2,
)
from flashbulb.store.codecs import as_record, as_vector, vector_bytes
from flashbulb.store.files import (
    read_bytes,
    remove,
    store_errors,
    touch,
    when_free,
    write_atomically,
    write_json,
)
from flashbulb.store.folder.leases import Leases
from flashbulb.store.folder.listing import FilesByDay, Subfolders, entries, scan
from flashbulb.store.folder.locks import lock_name, locked
from flashbulb.store.folder.person import OURS, PARTS, PROFILE, SCENES, WORDS, PersonFolder
from flashbulb.store.folder.spares import Spares, overwrite
from flashbulb.store.folder.tombstones import Tombstones
from flashbulb.store.tombstones import erased_error

log = logging.getLogger(__name__)

_URGENT = TERMS, ERASED, OFF_RECORD, LAST_TURN, PAUSED, MASK_STRANGERS, f"{REFUSALS}/"


class FolderStore:
    home = trouble = None

    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        self._ours = self.root / OURS
        self._format = self._ours / "format.json"
        self._folders = Subfolders(
            self.root, lambda name: person_of(unicodedata.normalize("NFC", name))
        )
        self._pictures: LRUCache[str, FilesByDay] = LRUCache(64)
        self._pictures_lock = threading.Lock()
        self._leases = Leases()
        self._spares = Spares(self._ours / "spare")
        self._tombstones = Tombstones(self._ours / "tombstones", self._spares)
        with store_errors("read", self.root):
            if self.root.exists() and not self.root.is_dir():
                raise StoreError(f"The store {self.root} is a file. Name a folder.")
        self._version()

    def hurried(self) -> AbstractContextManager[object]:
        return nullcontext()

    def people(self) -> list[str]:
        return sorted(name for name, folder in self._folders().items() if _is_person(name, folder))

    def has(self, person: str) -> bool:
        folder = self._folders().get(person)
        return folder is not None and _is_person(person, folder)

    def admit(self, person: str) -> None:
        with self.lock(person):
            folders = self._folders()
            if person not in folders:
                for other in folders:
                    if case_blind(other) == case_blind(person):
                        raise case_clash(person, other)
            if folder_name(person) != person:
                self._become_format_2()
            profile = self._of(person).path / PROFILE
            if read_bytes(profile, RECORD_BYTES) is None:
                write_json(profile, {"user_id": person, "user_name": person})

    @contextmanager
    def lock(self, person: str, *, even_if_erased: bool = False) -> Iterator[None]:
        with locked(self._ours / "locks" / lock_name(person)):
            self._found()
            if not even_if_erased and self.erased(person):
                raise erased_error(person)
            yield

    def profile(self, person: str) -> Record:
        return as_record(read_bytes(self._of(person).path / PROFILE, RECORD_BYTES)) or {}

    def put_profile(self, person: str, profile: Record) -> None:
        path = self._of(person).path / PROFILE
        if (held := read_bytes(path, RECORD_BYTES)) and as_record(held) is None:
            raise StoreError(f"{path} is damaged, and may hold other programs' data. Repair it.")
        write_json(path, profile)

    def retire(self, person: str) -> bool:
        folder = self._of(person).path
        with store_errors("remove", folder):
            others = [p for p in folder.rglob("*") if not p.is_dir() and p != folder / PROFILE]
            for path in [path for path in others if path.is_relative_to(folder / OURS)]:
                if path.is_relative_to(folder / WORDS):
                    continue
                others.remove(path)
                if path != folder / OURS / TERMS:  # which must hold for as long as the id does
                    when_free(path.unlink)
            if others or self.profile(person).keys() - {"user_id", "user_name"}:
                return False
            when_free(shutil.rmtree, folder)
        return True

    def erased(self, person: str) -> bool:
        return self._tombstones.holds(person)

    def bury(self, person: str) -> None:
        self._tombstones.add(person)

    def purge(self, person: str) -> list[str]:
        beyond = self._of(person).remove() if person in self._folders() else []
        self._tombstones.settle(person)
        return [f"whatever else is at {place}, where a link led" for place in beyond]

    def unpurged(self) -> list[str]:
        return self._tombstones.pending(self._folders)

    def unbury(self, person: str) -> None:
        self._tombstones.remove(person)

    def tombstones(self) -> list[str]:
        return self._tombstones.names()

    def add_tombstones(self, names: Sequence[str]) -> None:
        self._found()
        with locked(self._ours / "locks" / "store.lock"):
            self._tombstones.add_names(names)

    def unreached(self) -> list[str]:
        return []

    def has_scenes(self, person: str) -> bool:
        if (folder := self._folders().get(person)) is None:
            return False
        if any(entry.name.endswith(".jsonl") for entry in entries(folder / WORDS)):
            return True
        records = folder / SCENES / "metadata"
        with (
            store_errors("read", folder),
            suppress(FileNotFoundError),
            os.scandir(records) as found,
        ):
            return any(e.name.endswith(PARTS["metadata"]) and e.name[0] != "." for e in found)
        return False

    def changes(self, person: str, since: object = None) -> Changes:
        # By the listing, since a case-blind file system would give Ada the folder of ada.
        folder = self._folders().get(person)
        cursors = since if isinstance(since, tuple) else (None, None)
        # Words first: a scene that gains its picture meanwhile is then in one or in both.
        words = PersonFolder(folder or self._ours).words.changes(cursors[1])
        pictures = scan(folder and folder / SCENES / "metadata", PARTS["metadata"], cursors[0])
        gained = [i for i in words.removed if self._of(person).part("metadata", i).exists()]
        return Changes(
            list(dict.fromkeys([*pictures.written, *gained, *words.written])),
            [*pictures.removed, *({*words.removed} - {*gained})],
            (pictures.cursor, words.cursor),
        )

    def days(self, person: str) -> Mapping[str, str]:
        if (folder := self._folders().get(person)) is None:
            return {}
        stamps = PersonFolder(folder).words.days()  # first, as in `changes`
        records = folder / SCENES / "metadata"
        for day, stamp in self._pictures_of(person).days(records, PARTS["metadata"]).items():
            stamps[day] = f"{stamps.get(day, '')}+{stamp}"
        return stamps

    def day(self, person: str, day: str) -> Mapping[str, Hashable]:
        if (folder := self._folders().get(person)) is None:
            return {}
        words, pictures = PersonFolder(folder).words.day(day), self._pictures_of(person)
        pictures.days(folder / SCENES / "metadata", PARTS["metadata"])
        return {**pictures.day(day), **words}

    def record(self, person: str, scene_id: str) -> Record | None:
        folder = self._of(person)
        return _record(folder, scene_id, folder.words.lines([scene_id]))

    def records(self, person: str, ids: Sequence[str]) -> Mapping[str, Record]:
        found, folder = {}, self._of(person)
        lines = folder.words.lines(ids)
        for scene_id in ids:
            try:
                if (record := _record(folder, scene_id, lines)) is not None:
                    found[scene_id] = record
            except FlashbulbError as error:  # it must not hide the rest
                log.warning("%s", error)
        return found

    def image_path(self, person: str, scene_id: str) -> Path:
        return self._of(person).part("images", scene_id)

    def image(self, person: str, scene_id: str) -> bytes | None:
        return read_bytes(self.image_path(person, scene_id))

    def vector(self, person: str, scene_id: str) -> Vector | None:
        return as_vector(read_bytes(self._of(person).part("embeddings", scene_id), VECTOR_BYTES))

    def put_scene(
        self,
        person: str,
        scene_id: str,
        record: Record,
        *,
        image: bytes | None = None,
        vector: Vector | None = None,
    ) -> None:
        if needs_format_2(record):
            self._become_format_2()
        if is_words_alone(record):
            self._of(person).words.put(scene_id, record)
            return
        record_path, vector_path, image_path = (self._of(person).part(k, scene_id) for k in PARTS)
        new = [path for path in (vector_path, image_path) if not path.exists()]
        try:
            if image is not None:
                write_atomically(image_path, image)
            if vector is not None:
                write_atomically(vector_path, vector_bytes(vector))
            # Last, because it commits the scene.
            write_json(record_path, record | {"image_path": str(image_path)})
        except StoreError:
            with suppress(StoreError, OSError):  # a full disk leaves no half of a scene
                for path in () if record_path.exists() else new:
                    remove(path)
            raise
        self._of(person).words.remove(scene_id)  # if it began as words alone

    def remove_scene(self, person: str, scene_id: str) -> None:
        self._of(person).words.remove(scene_id)
        for kind in PARTS:
            remove(self._of(person).part(kind, scene_id))

    def claim(self, seconds: float) -> tuple[str, str] | None:
        return self._leases.claim(self, seconds)

    def strays(self, person: str) -> list[str]:
        return self._of(person).strays()

    def set_aside(self, person: str, name: str) -> None:
        self._of(person).set_aside(name)

    def blobs(self, person: str | None, folder: str) -> list[str]:
        found = entries(self._blob_path(person, folder))
        return sorted(f"{folder}/{entry.name}" for entry in found if entry.is_file())

    def all_blobs(self, person: str) -> list[str]:
        return self._of(person).all_blobs()

    def face_files(self, person: str | None = None) -> Mapping[str, Sequence[str]]:
        return {one: self._of(one).face_files() for one in ([person] if person else self.people())}

    def blob(self, person: str | None, name: str) -> bytes | None:
        return read_bytes(self._blob_path(person, name))

    def put_blob(self, person: str | None, name: str, data: bytes) -> None:
        if person is None:
            self._found()
        path = self._blob_path(person, name)
        if name.startswith(_URGENT):
            self._spares.write(path, data)
        elif not data:  # a flag, which a full disk may still take
            touch(path)
        elif name.startswith(f"{SOULS}/") and name.count("/") > 1:  # erasure makes these shorter
            overwrite(path, data)
        else:
            write_atomically(path, data)

    def remove_blob(self, person: str | None, name: str) -> None:
        remove(self._blob_path(person, name))

    def log(self, person: str, name: str) -> list[Record]:
        return self._of(person).log(name).read() if person in self._folders() else []

    def append(self, person: str, name: str, record: Record, max_bytes: float) -> None:
        with self.lock(person):
            self._of(person).log(name).append(record, max_bytes)

    def put_log(self, person: str, name: str, records: Sequence[Record]) -> None:
        self._of(person).log(name).replace(records)

    def free_bytes(self) -> int | None:
        with store_errors("read", self.root):
            return shutil.disk_usage(next(p for p in self._format.parents if p.exists())).free

    def close(self) -> None:
        pass

    def _version(self) -> int:
        data = read_bytes(self._format, RECORD_BYTES)
        version = 1 if data is None else (as_record(data) or {}).get("version")
        if version not in range(1, FORMAT + 1):
            raise StoreError(
                f"{self._format} gives format {version!r}, and this flashbulb reads up to format "
                f"{FORMAT}. Upgrade flashbulb, or restore that file if it is damaged."
            )
        return int(version or 1)

    def _become_format_2(self) -> None:
        if self._version() < 2:
            with locked(self._ours / "locks" / "store.lock"):
                write_json(self._format, {"version": 2})

    def _found(self) -> None:
        """Before the first write."""
        if not (self._spares.stocked and self._format.exists() and self._tombstones.ready):
            with locked(self._ours / "locks" / "store.lock"):
                if not self._format.exists():
                    write_json(self._format, {"version": 1})
                self._tombstones.prepare()
                self._spares.stock()

    def _pictures_of(self, person: str) -> FilesByDay:
        with self._pictures_lock:
            return self._pictures.setdefault(person, FilesByDay())

    def _of(self, person: str) -> PersonFolder:
        folder = self.root / folder_name(person_id(person))
        # A store that was copied from macOS may spell accents in the other Unicode form.
        return PersonFolder(folder if person.isascii() else self._folders().get(person, folder))

    def _blob_path(self, person: str | None, name: str) -> Path:
        return self._ours / name if person is None else self._of(person).blob(name)


def _record(folder: PersonFolder, scene_id: str, lines: Mapping[str, bytes]) -> Record | None:
    data = lines.get(scene_id) or read_bytes(folder.part("metadata", scene_id), RECORD_BYTES)
    record = as_record(data)
    if record is None and data is not None:
        path = folder.part("metadata", scene_id)
        what = f"{scene_id} in {folder.words.folder}" if scene_id in lines else path
        log.warning("%s is damaged, and is left out. Run `flashbulb doctor --repair`.", what)
    return record


def _is_person(name: str, folder: Path) -> bool:
    with suppress(InputError, OSError):
        named = folder_name(person_id(name)) == unicodedata.normalize("NFC", folder.name)
        return named and any((folder / p).exists() for p in (PROFILE, SCENES, FACES))
    return False
