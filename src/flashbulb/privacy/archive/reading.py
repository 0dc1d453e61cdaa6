"""Import. It adds and never replaces, so one that was cut short can be run again."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from itertools import filterfalse
from pathlib import Path
from typing import Any

from flashbulb.config import Config
from flashbulb.errors import ConsentError, ErasedError, InputError
from flashbulb.ids import is_portable, person_id, person_of
from flashbulb.privacy.archive import layout
from flashbulb.privacy.archive.contents import Contents, opened
from flashbulb.privacy.archive.layout import PEOPLE, folder_of, scene_stem
from flashbulb.privacy.conversations import Traces, scrubbed_blob
from flashbulb.privacy.erased import EVER, Erased
from flashbulb.privacy.extent import Extent
from flashbulb.privacy.former_ids import former_ids
from flashbulb.privacy.modes import MODES, modes_of
from flashbulb.privacy.permissions import Permissions
from flashbulb.privacy.repair import set_aside_id, time_in
from flashbulb.records import Scene, Transfer, Vector
from flashbulb.store.base import (
    CONSENT_LOG,
    DERIVED,
    ERASED,
    LOGS,
    PINS,
    SOULS,
    TERMS,
    VISIT_LOG,
    WORDS_ALONE,
    Record,
    Store,
)
from flashbulb.store.codecs import as_record, as_vector
from flashbulb.store.copying import add_entries, copy_scene
from flashbulb.store.decisions import SETTINGS
from flashbulb.store.scenes import SceneReader
from flashbulb.store.tombstones import is_name, names_of, with_salts_of
from flashbulb.store.visits import as_entry, outside, visits_in
from flashbulb.text import counted
from flashbulb.times import seconds_of

log = logging.getLogger(__name__)

_MOST_SALTS = 100  # each costs every frame a little


class Importer:
    """For one archive."""

    def __init__(self, config: Config, store: Store, permissions: Permissions) -> None:
        self._limit_mb = config.limits.import_mb
        self._store = store
        self._permissions = permissions
        self._zone = config.zone
        self._scenes = SceneReader(store, config.zone)
        self._done = Transfer()
        self._erased = Erased()
        self._stay_out: list[Scene] = []
        """Of the person in hand: what was erased here, and so which scenes are left out."""

    def read(self, path: Path) -> Transfer:
        if self._permissions.paused:
            raise ConsentError("The store is paused, so nothing is imported. Resume it first.")
        with opened(path, self._limit_mb) as contents:
            people: dict[str, list[str]] = defaultdict(list)
            for name in contents.names:
                top, _, rest = name.partition("/")
                if top == PEOPLE and "/" in rest:
                    folder, _, file = rest.partition("/")
                    people[person_id(person_of(folder))].append(file)
            self._protections(contents.manifest, people)
            heirs = {old: p for p in self._store.people() for old in former_ids(self._store, p)}
            for person, names in people.items():
                try:
                    self._person(contents, person, names, heirs.get(person))
                except ErasedError:
                    self._done.left_out.append(f"{person}: they were erased from this store")
                except InputError as error:
                    self._done.left_out.append(f"{person}: {error}")
            for name in contents.names if self._done.people else ():
                if name.rpartition("/")[0] == SETTINGS and self._store.blob(None, name) is None:
                    self._store.put_blob(None, name, contents.read(name) or b"")
        return self._done

    def _protections(self, manifest: Record, arriving: Iterable[str]) -> None:
        """First, so that an import that is cut short has not left anyone unprotected."""
        store, here = self._store, self._store.people()
        modes = [flag for flag in MODES if flag in _listed(manifest, "modes")]
        for flag in sorted({*modes} - {*modes_of(store)}):
            if here:  # it would change the rules for people who have nothing to do with it
                log.warning(
                    "The archive's store had %s set; this one has not.", ".".join(MODES[flag])
                )
            else:
                store.put_blob(None, flag, b"")
                log.info("%s holds for programs that start from now on.", ".".join(MODES[flag]))
        names = {name for name in _listed(manifest, "tombstones") if is_name(name)}
        salts = with_salts_of(names, "")
        if len(salts.split()) > _MOST_SALTS:
            raise InputError("The archive has the tombstones of too many stores. Export it again.")
        # Someone who is here may have come back since, or be another of the same id.
        for person in {*here, *arriving}:
            if theirs := names & {*names_of(person, salts)}:
                log.warning(
                    "%s was erased from the archive's store, and stays in this one.", person
                )
                names -= theirs
        if new := sorted(names - {*store.tombstones()}):
            store.add_tombstones(new)

    def _person(self, contents: Contents, person: str, names: list[str], heir: str | None) -> None:
        """`heir` is the id that this one was merged into here."""
        store, top = self._store, folder_of(person)
        self._permissions.space.check()
        with store.lock(person):
            terms = contents.read(f"{top}/{layout.FILES}/{TERMS}")
            self._permissions.check_import(
                heir if heir and not store.has(person) else person, terms
            )
            profile = as_record(contents.read(f"{top}/{layout.PROFILE}")) or {}
            held = {
                k: v for k, v in store.profile(person).items() if (k, v) != ("user_name", person)
            }
            store.admit(person)
            if profile and profile | held != store.profile(person):
                store.put_profile(person, profile | held)
            # Their terms first, so that a crash cannot leave scenes without a withdrawal.
            history = _entries(contents.read(f"{top}/{layout.LOG_FILES}/{CONSENT_LOG}.jsonl"))
            newer = _last_word(history) > _last_word(store.log(person, CONSENT_LOG))
            self._permissions.adopt(person, terms, newer=newer)
        arriving = Erased.read(contents.read(f"{top}/{layout.FILES}/{ERASED}"))
        self._erased, self._stay_out = Erased.of(store, person), []
        if self._erased.anew not in (None, arriving.anew):  # it is from before they were erased
            self._erased.add([(-EVER, self._erased.anew or 0)])
        if heir:
            self._erased.add(Erased.of(store, heir).gone.all)
        # The scenes first, since what is left out of them decides what else is.
        for name in sorted(names, key=lambda n: not n.startswith((layout.SCENES, layout.WORDS))):
            kind, _, rest = name.partition("/")
            if name == layout.WORDS:
                self._words(person, contents.read(f"{top}/{name}") or b"")
                continue
            self._permissions.space.check()
            with store.lock(person):
                if kind == layout.SCENES and rest.endswith(".json"):
                    self._scene(contents, person, rest.removesuffix(".json"))
                elif kind == layout.LOG_FILES and rest.removesuffix(".jsonl") in LOGS:
                    entries = _entries(contents.read(f"{top}/{name}"))
                    self._log(person, rest.removesuffix(".jsonl"), entries)
                elif kind == layout.FILES and rest and rest.partition("/")[0] not in DERIVED:
                    self._file(person, rest, contents.read(f"{top}/{name}") or b"")
        if self._stay_out:
            what = counted(len(self._stay_out), "scene")
            self._done.left_out.append(f"{what} of {person}: erased from this store")
        if arriving.gone.all:
            with store.lock(person):
                (erased := Erased.of(store, person)).add(arriving.gone.all)
                erased.save(store, person)
        self._done.people.append(person)

    def _extent(self) -> Extent:
        return Extent(frozenset(scene.id for scene in self._stay_out), self._erased.gone)

    def _log(self, person: str, name: str, entries: list[Record]) -> None:
        if name == VISIT_LOG and (ranges := self._erased.gone.ranges):
            entries = [as_entry(visit) for visit in outside(visits_in(person, entries), ranges)]
        elif name not in (CONSENT_LOG, VISIT_LOG):
            entries = list(filterfalse(self._extent().tells_of, entries))
        add_entries(self._store, person, name, entries)

    def _words(self, person: str, lines: bytes) -> None:
        for number, line in enumerate(lines.splitlines(), start=1):
            record = as_record(line) or {}
            scene_id = record.get("scene_id")
            if isinstance(scene_id, str) and is_portable(scene_id) and scene_id[0] != ".":
                self._permissions.space.check()
                with self._store.lock(person):
                    self._add(person, scene_id, record | WORDS_ALONE, None, None)
            elif line.strip():
                self._done.left_out.append(f"line {number} of {person}'s words: it is damaged")

    def _file(self, person: str, name: str, data: bytes) -> None:
        folder, _, rest = name.partition("/")
        scene_id = rest if folder == PINS else set_aside_id(name) or ""
        if scene_id in self._extent().ids or self._erased.gone.covers(
            time_in(scene_id, self._zone)
        ):
            return
        kept: bytes | None = data
        if folder == SOULS and "/" in rest and self._erased.gone.all:
            kept = scrubbed_blob(data, Traces(self._extent(), self._stay_out))
        if kept is not None and self._store.blob(person, name) is None:
            self._store.put_blob(person, name, kept)

    def _scene(self, contents: Contents, person: str, scene_id: str) -> None:
        stem = scene_stem(person, scene_id)
        record, image = as_record(contents.read(f"{stem}.json")), contents.read(f"{stem}.jpg")
        if record is None or "/" in scene_id or scene_id.startswith("."):
            self._done.left_out.append(f"{scene_id} of {person}: its record is damaged")
            return
        self._add(person, scene_id, record, image, as_vector(contents.read(f"{stem}.npy")))

    def _add(
        self, person: str, scene_id: str, record: Record, image: bytes | None, vector: Vector | None
    ) -> None:
        scene = self._scenes.of(person, scene_id, record)
        if (
            scene
            and self._erased.gone.covers(scene.at)
            and not self._store.record(person, scene_id)
        ):
            self._stay_out.append(scene)
            return
        _, new = copy_scene(self._store, person, scene_id, record, image, vector)
        self._done.scenes += new
        self._done.already_there += not new


def _listed(manifest: Record, key: str) -> list[Any]:
    return value if isinstance(value := manifest.get(key), list) else []


def _entries(lines: bytes | None) -> list[Record]:
    return list(filter(None, map(as_record, (lines or b"").splitlines())))


def _last_word(history: list[Record]) -> float:
    return max((seconds_of(entry) for entry in history if "consent" in entry), default=0)
