"""Putting people's records right: a new name, a scene under the wrong person, one person twice."""

import logging
from itertools import count

from flashbulb.config import Config
from flashbulb.errors import InputError, StoreError
from flashbulb.people.gallery import crops_of
from flashbulb.records import Profile, Scene
from flashbulb.store.base import WRITER, Store
from flashbulb.store.files import read_bytes
from flashbulb.store.scenes import SceneReader
from flashbulb.text import nearest

log = logging.getLogger(__name__)


class Roster:
    """Everything is copied before it is removed, so a call that was cut short can be repeated."""

    def __init__(self, config: Config, store: Store, scenes: SceneReader) -> None:
        self._store = store
        self._scenes = scenes
        self._logs = {
            "decisions": config.limits.decision_log_mb,
            "expressions": config.emotion_sampler.log_mb,
        }

    def name_of(self, person: str) -> str:
        try:
            name = self._store.profile(person).get("user_name")
        except StoreError:  # a greeting by id is better than none
            return person
        return name if isinstance(name, str) and name else person

    def greeting(self, person: str) -> str:
        """The words of a first meeting."""
        return f"This is the first time we met, {self.name_of(person)}."

    def profile(self, person: str) -> Profile:
        self._require(person)
        scenes = len(self._store.changes(person).written)
        return Profile(person, self.name_of(person), len(crops_of(self._store, person)), scenes)

    def rename(self, person: str, name: str) -> None:
        self._require(person)
        with self._store.lock(person):
            profile = {"user_id": person} | self._store.profile(person)
            self._store.put_profile(person, profile | {"user_name": name})
        self._settle_first_meeting(person)

    def move_scene(self, person: str, scene_id: str, to: str) -> Scene:
        self._require(person, to)
        known = self._store.changes(person).written
        if scene_id not in known:
            fix = f"`flashbulb scenes {person}` lists the ids."
            raise InputError(f"{person!r} has no scene {scene_id!r}. {fix}")
        new_id = self._move(person, scene_id, to)
        # The index is derived, and must not go on holding what that scene showed and said.
        for name in self._store.blobs(person, "index"):
            self._store.remove_blob(person, name)
        self._settle_first_meeting(to)
        scene = self._scenes.one(to, new_id)
        assert scene, "it was readable before the move"
        return scene

    def merge(self, person: str, into: str) -> None:
        self._require(person, into)
        for name, most in self._logs.items():
            held = {str(record) for record in self._store.log(into, name)}
            for record in self._store.log(person, name):
                if str(record) not in held:
                    self._store.append(into, name, record, int(most * 1e6))
        for scene in self._scenes.all(person):
            self._move(person, scene.id, into)
        for name in self._store.blobs(person, "faces"):
            data = self._store.blob(person, name) or b""
            with self._store.lock(into):
                taken = self._store.blob(into, name) not in (None, data)
                self._store.put_blob(
                    into, name.replace("/", f"/{person}-") if taken else name, data
                )
            self._store.remove_blob(person, name)
        self._settle_first_meeting(into)
        with self._store.lock(person):
            if not self._store.retire(person):
                log.warning("%s stays listed: their folder holds files that are not ours.", person)

    def _require(self, *people: str) -> None:
        known = self._store.people()
        for person in people:
            if person not in known:
                guess = nearest(person, known)
                fix = f"Did you mean {guess!r}?" if guess else "`flashbulb people` lists the ids."
                raise InputError(f"There is no {person!r} in this store. {fix}")
        if len(set(people)) < len(people):
            raise InputError(f"Both people are {people[0]!r}. Name two different ones.")

    def _move(self, person: str, scene_id: str, to: str) -> str:
        store = self._store
        record = store.record(person, scene_id)
        if record is None or self._scenes.one(person, scene_id) is None:
            raise InputError(f"The record of {scene_id} is damaged. Repair it, then move it.")
        image, vector = (
            read_bytes(store.image_path(person, scene_id)),
            store.vector(person, scene_id),
        )
        with store.lock(to):
            for number in count(1):
                new_id = scene_id if number == 1 else f"{scene_id}_{number}"
                held = store.record(to, new_id)
                same = held and held.get("timestamp") == record.get("timestamp")
                if held is None or (same and read_bytes(store.image_path(to, new_id)) == image):
                    break
            store.put_scene(to, new_id, record | {"scene_id": new_id}, image=image, vector=vector)
        with store.lock(person):
            store.remove_scene(person, scene_id)
        return new_id

    def _settle_first_meeting(self, person: str) -> None:
        """Only the earliest is the first, and its words hold the present name."""
        meetings = [s for s in self._scenes.all(person) if s.scene_type == "first_meeting"]
        for scene in meetings:
            with self._store.lock(person):
                record = self._store.record(person, scene.id)
                if record is None or record.get("written_by") != WRITER:
                    continue
                greets = str(record.get("user_message")).startswith("This is the first time we met")
                if scene is not meetings[0]:
                    record["scene_type"] = "moment"
                    if greets:
                        del record["user_message"]
                elif greets:
                    record["user_message"] = self.greeting(person)
                self._store.put_scene(person, scene.id, record)
