"""Export."""

import json
import logging
import os
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import tzinfo
from pathlib import Path
from typing import IO

from flashbulb.errors import InputError, StoreError
from flashbulb.ids import folder_name, is_portable
from flashbulb.privacy.archive import layout
from flashbulb.privacy.archive.layout import folder_of, scene_stem
from flashbulb.privacy.archive.page import page
from flashbulb.privacy.archive.tables import COLUMNS, as_csv, rows_of
from flashbulb.privacy.modes import modes_of
from flashbulb.privacy.permissions import Permissions
from flashbulb.records import Scene, Transfer
from flashbulb.store.base import (
    DECISION_LOG,
    DERIVED,
    EXPRESSION_LOG,
    LOGS,
    TERMS,
    VISIT_LOG,
    Record,
    Store,
    is_words_alone,
    needs_format_2,
)
from flashbulb.store.codecs import vector_bytes
from flashbulb.store.decisions import SETTINGS
from flashbulb.store.lookup import pinned, require
from flashbulb.store.samples import SampleFiles
from flashbulb.store.scenes import SceneReader
from flashbulb.times import zone_name

log = logging.getLogger(__name__)


class Exporter:
    """For one archive. With `tables_only`, it has no name, picture or person without consent."""

    def __init__(
        self,
        store: Store,
        scenes: SceneReader,
        samples: SampleFiles,
        permissions: Permissions,
        zone: tzinfo,
        *,
        tables_only: bool,
    ) -> None:
        self._tables_only = tables_only
        self._store = store
        self._scenes = scenes
        self._permissions = permissions
        self._samples = samples
        self._zone = zone
        self._rows: dict[str, list[Record]] = defaultdict(list)
        self._done = Transfer()
        self._format = 1  # for as long as a release of that format could take it all in

    def write(self, path: Path, person: str | None, *, overwrite: bool) -> Transfer:
        if path.is_dir() or (path.exists() and not overwrite):
            raise InputError(f"{path} exists. Name a new file, or use --force (overwrite=True).")
        try:
            # Beside its place, and not among temporary files, which erasure does not reach.
            handle, draft = tempfile.mkstemp(
                dir=path.parent, prefix=f"{path.name}.", suffix=".part"
            )
            try:
                with os.fdopen(handle, "wb") as file:
                    self.pour(file, person)
                    file.flush()
                    os.fsync(file.fileno())
                Path(draft).replace(path)
            finally:
                Path(draft).unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(
                f"Cannot write {path}: {error.strerror}. Check that folder, and the free disk."
            ) from error
        return self._done

    def pour(self, file: IO[bytes], person: str | None) -> Transfer:
        """One person, or the whole store. The file need not be able to seek."""
        store = self._store
        zone = zone_name(self._zone)
        manifest: Record = {"timezone": zone}
        if person is not None:
            require(store, person)
        if self._tables_only:
            manifest["tables_only"] = True
        elif person is None:  # a store that is moved must keep its protections
            manifest |= {"modes": modes_of(store), "tombstones": store.tombstones()}
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as self._zip:
            for one in store.people() if person is None else [person]:
                self._person(one, asked_for=one == person)
            self._put_json(layout.MANIFEST, {"format": self._format} | manifest)
            for name in COLUMNS:
                self._put(f"{name}.csv", as_csv(COLUMNS[name], self._rows[name]))
            hashes = {row.get("settings_hash") for row in self._rows[DECISION_LOG]}
            for name in store.blobs(None, SETTINGS):
                if Path(name).stem in hashes:
                    self._put(name, store.blob(None, name))
            if not self._tables_only:
                self._put("index.html", page(self._rows["people"], self._rows["scenes"], zone))
        return self._done

    def _person(self, person: str, *, asked_for: bool) -> None:
        store, terms = self._store, self._permissions.terms(person)
        if terms.erased:  # another program has made their folder again
            log.warning("%s was erased, and is left out.", person)
            return
        if self._tables_only and self._permissions.lacks_consent(terms):
            log.warning("%s is left out: their consent is withdrawn, or was never given.", person)
            return
        if terms.withdrawn and not asked_for:
            log.warning("%s has withdrawn, but is in this archive until they are erased.", person)
        profile, scenes = store.profile(person), self._scenes.all(person)
        self._put_theirs(person, layout.PROFILE, json.dumps(profile, indent=2).encode())
        name = None if self._tables_only else str(profile.get("user_name") or person)
        self._rows["people"].append(
            vars(terms) | {"person": person, "name": name, "scenes": len(scenes)}
        )
        self._done.people.append(person)
        pins = pinned(store, person)
        for scene in scenes:
            self._scene(scene, scene.id in pins)
        if words := [scene.metadata for scene in scenes if is_words_alone(scene.metadata)]:
            self._put_theirs(person, layout.WORDS, _lines(words))
        newer = folder_name(person) != person or store.log(person, VISIT_LOG)
        if newer or any(needs_format_2(scene.metadata) for scene in scenes):
            self._format = 2
        for scene_id in sorted(set(store.changes(person).written) - {s.id for s in scenes}):
            self._done.left_out.append(f"{scene_id} of {person}: its record is damaged")
        for name in LOGS:
            outside = self._samples.read(person) if name == EXPRESSION_LOG else []
            if entries := store.log(person, name) + outside:
                self._put_theirs(person, f"{layout.LOG_FILES}/{name}.jsonl", _lines(entries))
                self._rows[name] += [{**row, "person": person} for row in rows_of(name, entries)]
        self._put_theirs(person, f"{layout.FILES}/{TERMS}", self._permissions.record_of(person))
        for name in () if self._tables_only else store.all_blobs(person):
            try:
                if not all(map(is_portable, name.split("/"))):
                    raise StoreError("not every system can hold its name")
                if name.partition("/")[0] not in (*DERIVED, TERMS):
                    self._put_theirs(person, f"{layout.FILES}/{name}", store.blob(person, name))
            except StoreError as error:
                self._done.left_out.append(f"{name!r} of {person}: {error}")

    def _scene(self, scene: Scene, is_pinned: bool) -> None:
        try:
            image = (
                None
                if self._tables_only or is_words_alone(scene.metadata)
                else self._files_of(scene)
            )
        except StoreError as error:
            self._done.left_out.append(f"{scene.id} of {scene.person}: {error}")
            return
        self._rows["scenes"].append(
            {**scene.metadata, **vars(scene), "scene_id": scene.id, "pinned": is_pinned}
            | {"image": image}
            | {"local_time": f"{scene.at.astimezone(self._zone):%Y-%m-%d %H:%M:%S}"}
        )
        self._done.scenes += 1

    def _files_of(self, scene: Scene) -> str | None:
        """Write them. Gives the picture's name, if there is one."""
        if not is_portable(scene.id):
            raise StoreError("not every system can hold its name")
        stem = scene_stem(scene.person, scene.id)
        image = self._store.image(scene.person, scene.id)
        vector = self._store.vector(scene.person, scene.id)
        # The path tells of this machine, and each store writes its own.
        record = {key: value for key, value in scene.metadata.items() if key != "image_path"}
        self._put_json(f"{stem}.json", record)
        self._put(f"{stem}.jpg", image)
        self._put(f"{stem}.npy", None if vector is None else vector_bytes(vector))
        return None if image is None else f"{stem}.jpg"

    def _put_theirs(self, person: str, name: str, data: bytes | None) -> None:
        if not self._tables_only:
            self._put(f"{folder_of(person)}/{name}", data)

    def _put_json(self, name: str, record: Record) -> None:
        self._put(name, json.dumps(record, indent=2).encode())

    def _put(self, name: str, data: bytes | None) -> None:
        if data is not None:
            packed = name.endswith((".jpg", ".npy"))
            self._zip.writestr(name, data, zipfile.ZIP_STORED if packed else None)


def _lines(records: Iterable[Mapping[str, object]]) -> bytes:
    return "".join(f"{json.dumps(record)}\n" for record in records).encode()
