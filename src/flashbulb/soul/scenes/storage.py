"""What a soul holds of a person, kept in that person's part of the store."""

import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from flashbulb.errors import ConfigError, ErasedError, NotFoundError
from flashbulb.memory import SelectiveMemory
from flashbulb.recall.messages import picture_part
from flashbulb.soul.memory import CORE_REGION, Memory
from flashbulb.soul.perception import new_id
from flashbulb.soul.state import Record
from flashbulb.soul.working_memory import WorkingMemory
from flashbulb.store.base import SOULS
from flashbulb.store.codecs import as_record

log = logging.getLogger(__name__)

RECALLED = "recalled"
"""The region that scenes are recalled into."""
STRANGER = "stranger"
"""The key of metadata that marks a memory of a turn with nobody known."""

# A random mark in each person's part. Erasure takes it along, even if the id comes back later.
_MARK = f"{SOULS}/mark"
# On a memory that was made while its person could not be stored. It is never written.
_OFF_RECORD = "off_record"


class PersonStorage:
    """Without a state file, it is not `durable`, and holds its records in memory."""

    def __init__(self, memory: SelectiveMemory, *, durable: bool) -> None:
        if not isinstance(memory, SelectiveMemory):
            raise ConfigError(f"scenes is a {type(memory).__name__}. Pass a SelectiveMemory.")
        self.memory = memory
        self.encoder = memory.sentence_encoder
        self._store = memory.store
        self._durable = durable
        self._in_memory: dict[str, dict[str, Record]] = {}
        self._marks: dict[str, bytes] = {}

    def put(self, person: str, name: str, record: Record, *, new_words: bool = False) -> None:
        if self._erased(person):
            return
        barred = self.memory.why_not_stored(person) and (
            new_words or not self._store.profile(person)
        )
        if barred or not self._durable:
            self.follow(person)
            self._in_memory.setdefault(person, {})[name] = record
            return
        self._in_memory.get(person, {}).pop(name, None)
        with suppress(ErasedError), self._store.lock(person):
            if person not in self._marks:
                self._store.admit(person)
                self.follow(person)
            if not self._erased(person):
                self._store.put_blob(person, name, json.dumps(record).encode())

    def get(self, person: str, name: str) -> Record | None:
        if self._erased(person):
            return None
        if name in (held := self._in_memory.get(person, {})) or not self._durable:
            return held.get(name)
        data = self._store.blob(person, name)
        record = as_record(data, None)
        if data is not None and record is None:
            log.warning("%s of %s is damaged, so those memories are left out.", name, person)
        return record

    def all(self, folder: str) -> Iterator[tuple[str, str, Record]]:
        for person in self._store.people() if self._durable else ():
            for name in self._store.blobs(person, folder):
                self.follow(person)
                if record := self.get(person, name):
                    yield person, name, record

    def remove(self, person: str, name: str) -> None:
        self._in_memory.get(person, {}).pop(name, None)
        if self._durable:
            self._store.remove_blob(person, name)

    def pack(self, memory: Memory) -> Record:
        """Without its pictures. A recalled scene has its id in the metadata."""
        if self._durable and _OFF_RECORD in memory.metadata:
            return {}
        return vars(memory) | {"content": memory.text}

    def unpack(self, person: str, record: Record) -> Memory | None:
        if not record:
            return None
        memory = replace(Memory(**record), person=person)
        if (scene_id := memory.metadata.get("scene_id")) is None:
            return memory
        try:
            scene = self.memory.scene(person, str(scene_id))
        except NotFoundError:
            return None
        return replace(
            memory, content=[{"type": "text", "text": memory.text}, *picture_part(scene)]
        )

    def claim(self, memory: Memory, person: str | None) -> Memory:
        if not (owner := memory.person or (None if memory.region == CORE_REGION else person)):
            return memory if memory.region == CORE_REGION else _marked(memory, STRANGER)
        memory = memory if memory.person else replace(memory, person=owner)
        return _marked(memory, _OFF_RECORD) if self.memory.why_not_stored(owner) else memory

    def without_erased(self, working_memory: WorkingMemory) -> WorkingMemory:
        erased = {person for person in [*self._marks] if self._erased(person)}
        for person in erased:
            del self._marks[person]
            self._in_memory.pop(person, None)
        for person in working_memory.people - erased:
            self.follow(person)
        gone = {
            memory.id
            for memory in working_memory.with_only_regions(RECALLED)
            if memory.person
            and "scene_id" in memory.metadata
            and self._store.record(memory.person, str(memory.metadata["scene_id"])) is None
        }
        if not gone and not erased & working_memory.people:
            return working_memory
        return working_memory.filter(lambda m: m.person not in erased and m.id not in gone)

    def follow(self, person: str) -> None:
        """From now on, notice if they are erased."""
        if person not in self._marks and self._store.profile(person):
            with suppress(ErasedError), self._store.lock(person):
                if (mark := self._store.blob(person, _MARK)) is None:
                    self._store.put_blob(person, _MARK, mark := new_id().encode())
                self._marks[person] = mark

    def _erased(self, person: str) -> bool:
        return person in self._marks and self._store.blob(person, _MARK) != self._marks[person]


def _marked(memory: Memory, key: str) -> Memory:
    return replace(memory, metadata={**memory.metadata, key: True})
