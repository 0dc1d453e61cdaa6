"""What a soul holds of a person, kept in that person's part of the store."""

import json
import logging
from collections.abc import Iterator
from dataclasses import replace

from flashbulb.errors import ConfigError
from flashbulb.memory import SelectiveMemory
from flashbulb.recall.messages import picture_part
from flashbulb.soul.memory import CORE_REGION, Memory
from flashbulb.soul.perception import new_id
from flashbulb.soul.state import Record
from flashbulb.soul.working_memory import WorkingMemory
from flashbulb.store.files import as_record

log = logging.getLogger(__name__)

RECALLED = "recalled"
"""The region that scenes are recalled into."""
STRANGER = "stranger"
"""The key of metadata that marks a memory of a turn with nobody known."""

# A random mark in each person's part. Erasure takes it along, even if the id comes back later.
_MARK = "souls/mark"


class PersonVault:
    """Without a state file, it is not `durable`, and holds its records in memory."""

    def __init__(self, memory: SelectiveMemory, *, durable: bool) -> None:
        if not isinstance(memory, SelectiveMemory):
            raise ConfigError(f"scenes is a {type(memory).__name__}. Pass a SelectiveMemory.")
        self.memory = memory
        self.encoder = memory._models.sentence_encoder
        self._store = memory._store
        self._scenes = memory._scenes
        self._in_memory: dict[str, dict[str, Record]] | None = None if durable else {}
        self._marks: dict[str, bytes] = {}

    def put(self, person: str, name: str, record: Record) -> None:
        if self._erased(person):
            return
        if self._in_memory is not None:
            self.follow(person)
            self._in_memory.setdefault(person, {})[name] = record
            return
        if person not in self._marks:
            self._store.admit(person)
            self.follow(person)
        with self._store.lock(person):
            if not self._erased(person):
                self._store.put_blob(person, name, json.dumps(record).encode())

    def get(self, person: str, name: str) -> Record | None:
        if self._erased(person):
            return None
        if self._in_memory is not None:
            return self._in_memory.get(person, {}).get(name)
        data = self._store.blob(person, name)
        record = as_record(data)
        if data is not None and record is None:
            log.warning("%s of %s is damaged, so those memories are left out.", name, person)
        return record

    def all(self, folder: str) -> Iterator[tuple[str, str, Record]]:
        for person in self._store.people() if self._in_memory is None else ():
            for name in self._store.blobs(person, folder):
                self.follow(person)
                if record := self.get(person, name):
                    yield person, name, record

    def remove(self, person: str, name: str) -> None:
        if self._in_memory is None:
            self._store.remove_blob(person, name)
        else:
            self._in_memory.get(person, {}).pop(name, None)

    def pack(self, memory: Memory) -> Record:
        """Without its pictures. A recalled scene has its id in the metadata."""
        return vars(memory) | {"content": memory.text}

    def unpack(self, person: str, record: Record) -> Memory | None:
        memory = replace(Memory(**record), person=person)
        if (scene_id := memory.metadata.get("scene_id")) is None:
            return memory
        if (scene := self._scenes.one(person, str(scene_id))) is None:
            return None
        return replace(
            memory, content=[{"type": "text", "text": memory.text}, *picture_part(scene)]
        )

    def claim(self, memory: Memory, person: str | None) -> Memory:
        if memory.person or memory.region == CORE_REGION:
            return memory
        if person:
            return replace(memory, person=person)
        return replace(memory, metadata={**memory.metadata, STRANGER: True})

    def without_erased(self, working_memory: WorkingMemory) -> WorkingMemory:
        erased = {person for person in [*self._marks] if self._erased(person)}
        for person in erased:
            del self._marks[person]
            (self._in_memory or {}).pop(person, None)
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
            with self._store.lock(person):
                if (mark := self._store.blob(person, _MARK)) is None:
                    self._store.put_blob(person, _MARK, mark := new_id().encode())
            self._marks[person] = mark

    def _erased(self, person: str) -> bool:
        return person in self._marks and self._store.blob(person, _MARK) != self._marks[person]
