"""Replacing a scene's misheard words, and erasing the old ones wherever they were written."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from flashbulb.errors import InputError, StoreAwayError
from flashbulb.privacy.conversations import Misheard, scrub
from flashbulb.privacy.erasure import remove_leftovers
from flashbulb.privacy.permissions import Permissions
from flashbulb.records import Scene, is_greeting
from flashbulb.store.base import CORRECTED_AT, RECALL_LOG, Record, Store
from flashbulb.store.failover import Failover, Target
from flashbulb.store.lookup import no_such_scene, require
from flashbulb.store.scenes import SceneReader


@dataclass(eq=False)
class Corrector:
    store: Store
    failover: Failover
    scenes: SceneReader
    permissions: Permissions
    prune_index: Callable[[str], None]

    def correct(self, person: str, scene_id: str, words: str) -> Scene:
        """A call that was cut short can be repeated."""

        def commit(target: Target) -> Scene:
            spooled = target.store is not self.store
            if not spooled:
                require(self.store, person)
            self.permissions.check(person)
            if (old := target.read(person, scene_id)) is None:
                if spooled:
                    raise StoreAwayError(f"Nothing was corrected. {self.store.trouble}")
                raise no_such_scene(person, scene_id)
            record = _reworded(old, words)
            if not spooled:  # first, while the old words can still be read
                self._erase_quotes(old, words)
            target.store.put_scene(person, scene_id, record)
            remove_leftovers(target.store, person, [scene_id])
            if not spooled:
                self.prune_index(person)
                # No time is erased, but a replay must not store that moment again.
                self.permissions.note_erasure(person, [], [(old.at.timestamp(),) * 2])
            return target.scene(person, scene_id)

        return self.failover.write(person, commit)

    def _erase_quotes(self, old: Scene, words: str) -> None:
        person = old.person
        misheard = Misheard(old, replace(old, utterance=words), self.scenes.each(person))
        scrub(self.store, person, misheard)
        if questions := self.store.log(person, RECALL_LOG):
            self.store.put_log(person, RECALL_LOG, [*map(misheard.logged, questions)])


def _reworded(old: Scene, words: str) -> Record:
    """Its `content_hash` stays, so that an older export is known to hold the same scene."""
    record = dict(old.metadata)
    if old.scene_type == "first_meeting" and is_greeting(record.get("user_message")):
        raise InputError(f"{old.id} is a first meeting, where nothing was said. Name another.")
    twin = {"episode_context": words} if record.get("episode_context") else {}  # Nadine's
    return record | twin | {"user_message": words, CORRECTED_AT: datetime.now(UTC).isoformat()}
