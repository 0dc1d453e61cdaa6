"""Noticing what has been erased or corrected of the people whom a soul holds in memory."""

from contextlib import suppress
from dataclasses import dataclass

from flashbulb.errors import ErasedError, NotFoundError
from flashbulb.memory import SelectiveMemory
from flashbulb.privacy.conversations import Misheard, Traces
from flashbulb.privacy.erased import Erased
from flashbulb.privacy.extent import Extent, Spans
from flashbulb.records import Scene
from flashbulb.soul.perception import new_id
from flashbulb.store.base import CORRECTED_AT, SOULS

# A random mark in each person's part. Erasure takes it along, even if the id comes back later.
_MARK = f"{SOULS}/mark"


@dataclass
class _Known:
    """How a person's part stood when the soul began to follow it."""

    mark: bytes
    terms_mark: str
    cursor: object
    scenes: dict[str, Scene]
    """Each as it was first seen, since its words cannot be read once they are erased."""


class Erasures:
    def __init__(self, memory: SelectiveMemory) -> None:
        self._memory = memory
        self._store = memory.store
        self._known: dict[str, _Known] = {}

    @property
    def people(self) -> set[str]:
        return set(self._known)

    def begin(self, person: str) -> None:
        """From now on, notice if they are erased, or any of the scenes that they have now."""
        store = self._store
        if not store.profile(person):
            return
        with suppress(ErasedError), store.lock(person):
            if (mark := store.blob(person, _MARK)) is None:
                store.put_blob(person, _MARK, mark := new_id().encode())
            scenes = {scene.id: scene for scene in self._memory.scenes(person)}
            terms_mark, cursor = self._memory.terms(person).mark, store.changes(person).cursor
            self._known[person] = _Known(mark, terms_mark, cursor, scenes)

    def follow(self, person: str) -> None:
        """Take in their new scenes. It only adds, and so needs no lock."""
        if (known := self._known.get(person)) is None:
            self.begin(person)
            return
        changes = self._store.changes(person, known.cursor)
        for scene_id in changes.written:
            with suppress(NotFoundError):
                scene = self._memory.scene(person, scene_id)
                if CORRECTED_AT not in scene.metadata:
                    known.scenes[scene_id] = scene
        known.cursor = changes.cursor

    def end(self, person: str) -> None:
        self._known.pop(person, None)

    def is_erased(self, person: str) -> bool:
        known = self._known.get(person)
        return known is not None and self._store.blob(person, _MARK) != known.mark

    def traces(self, person: str) -> list[Traces]:
        """Of what has been erased or corrected since `begin`, if anything."""
        known = self._known.get(person)
        if known is None or known.terms_mark == self._memory.terms(person).mark:
            return []
        spans = Erased.of(self._store, person).since(known.terms_mark)
        rest = self._memory.scenes(person)
        ids = frozenset(s.id for s in known.scenes.values() if spans.covers(s.at))
        ids -= {scene.id for scene in rest}
        found = [Traces(Extent(ids, spans), [known.scenes[one] for one in ids], rest)]
        for new in (scene for scene in rest if CORRECTED_AT in scene.metadata):
            if (old := known.scenes.get(new.id)) is None:  # with its old words unknown, all goes
                moment = Spans([(new.at.timestamp(),) * 2])
                found.append(Traces(Extent(frozenset([new.id]), moment)))
            elif old.utterance != new.utterance:
                found.append(Misheard(old, new, rest))
        return found
