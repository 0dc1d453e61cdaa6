"""Putting people's records right: a new name, a scene under the wrong person, one person twice."""

import logging
from collections.abc import Callable

from flashbulb.errors import InputError, StoreError
from flashbulb.ids import folder_name
from flashbulb.limits import NAME_CHARACTERS
from flashbulb.records import Profile, Scene, greeting, is_greeting
from flashbulb.store.base import ASIDE, FACES, LOGS, PINS, WRITER, Record, Store
from flashbulb.store.copying import add_entries, copy_scene
from flashbulb.store.days import day_of
from flashbulb.store.lookup import crops_of, no_such_scene, pinned, require
from flashbulb.store.samples import SampleFiles
from flashbulb.store.scenes import SceneReader
from flashbulb.text import tidy

log = logging.getLogger(__name__)

_ROUNDS = 10


class Roster:
    """Everything is copied before it is removed, so a call that was cut short can be repeated."""

    def __init__(
        self,
        store: Store,
        scenes: SceneReader,
        samples: SampleFiles,
        moving: Callable[[Scene, str, str], None],
        prune_index: Callable[[str], None],
    ) -> None:
        self._moving = moving
        self._store = store
        self._scenes = scenes
        self._samples = samples
        self._prune_index = prune_index

    def name_of(self, person: str) -> str:
        try:
            name = self._store.profile(person).get("user_name")
        except StoreError:  # a greeting by id is better than none
            return person
        return (isinstance(name, str) and tidy(name[:NAME_CHARACTERS], "name")) or person

    def greeting(self, person: str) -> str:
        """The words of a first meeting."""
        return greeting(self.name_of(person))

    def profile(self, person: str) -> Profile:
        require(self._store, person)
        scenes = sum(day.scenes for day in self._scenes.catalogue(person).values())
        return Profile(person, self.name_of(person), len(crops_of(self._store, person)), scenes)

    def rename(self, person: str, name: str) -> None:
        require(self._store, person)
        with self._store.lock(person):
            profile = {"user_id": person} | self._store.profile(person)
            self._store.put_profile(person, profile | {"user_name": name})
        self._settle_first_meeting(person)

    def move_scene(self, person: str, scene_id: str, to: str) -> Scene:
        require(self._store, person, to)
        if scene_id not in self._scenes.ids(person, day_of(scene_id)):
            raise no_such_scene(person, scene_id)
        old = self._scenes.one(person, scene_id)
        new_id = self._move(person, scene_id, to)
        self._prune_index(person)
        if old:
            self._moving(old, to, new_id)
        self._settle_first_meeting(to)
        scene = self._scenes.one(to, new_id)
        assert scene, "it was readable before the move"
        return scene

    def merge(self, person: str, into: str) -> None:
        require(self._store, person, into)
        # Another process may store under the old id until it is gone.
        for rounds_left in reversed(range(_ROUNDS)):
            logs = self._logs(person)
            self._hand_over(person, into, logs)
            with self._store.lock(person):
                if rounds_left and (self._scenes.all(person) or self._logs(person) != logs):
                    continue
                if not self._store.retire(person):
                    log.warning(
                        "%s stays listed: their folder holds files that are not ours.", person
                    )
                return

    def _logs(self, person: str) -> dict[str, list[Record]]:
        return {name: self._store.log(person, name) for name in LOGS}

    def _hand_over(self, person: str, into: str, logs: dict[str, list[Record]]) -> None:
        for name, entries in logs.items():
            with self._store.lock(into):
                add_entries(self._store, into, name, entries)
        self._samples.reassign(person, into)
        for scene in self._scenes.all(person):
            self._move(person, scene.id, into)
        for name in (*self._store.blobs(person, FACES), *self._store.blobs(person, ASIDE)):
            data = self._store.blob(person, name) or b""
            with self._store.lock(into):
                taken = self._store.blob(into, name) not in (None, data)
                self._store.put_blob(
                    into, name.replace("/", f"/{folder_name(person)}-") if taken else name, data
                )
            self._store.remove_blob(person, name)
        self._settle_first_meeting(into)

    def _move(self, person: str, scene_id: str, to: str) -> str:
        store = self._store
        record = store.record(person, scene_id)
        if record is None or self._scenes.one(person, scene_id) is None:
            raise InputError(f"The record of {scene_id} is damaged. Repair it, then move it.")
        image, vector = store.image(person, scene_id), store.vector(person, scene_id)
        is_pinned = scene_id in pinned(store, person)
        with store.lock(to):
            new_id, _ = copy_scene(store, to, scene_id, record, image, vector)
            if is_pinned:
                store.put_blob(to, f"{PINS}/{new_id}", b"")
        with store.lock(person, even_if_erased=True):
            erased = store.erased(person) or store.record(person, scene_id) is None
            store.remove_scene(person, scene_id)
            store.remove_blob(person, f"{PINS}/{scene_id}")
        if erased:  # while it was being copied
            with store.lock(to):
                store.remove_scene(to, new_id)
            raise no_such_scene(person, scene_id)
        return new_id

    def _settle_first_meeting(self, person: str) -> None:
        """Only the earliest is the first, and its words hold the present name."""
        pictured = self._scenes.of_days(person, lambda day: day.pictures)
        meetings = [s for s in pictured if s.scene_type == "first_meeting"]
        for scene in meetings:
            with self._store.lock(person):
                record = self._store.record(person, scene.id)
                if record is None or record.get("written_by") != WRITER:
                    continue
                if scene is not meetings[0]:
                    record = as_moment(record)
                elif _greets(record):
                    record["user_message"] = self.greeting(person)
                self._store.put_scene(person, scene.id, record)


def as_moment(meeting: Record) -> Record:
    """A first meeting that turns out not to be the first."""
    rest = {k: v for k, v in meeting.items() if k != "user_message" or not _greets(meeting)}
    return rest | {"scene_type": "moment"}


def _greets(record: Record) -> bool:
    return is_greeting(record.get("user_message"))
