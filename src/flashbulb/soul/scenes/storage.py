"""What a soul holds of a person, kept in that person's part of the store."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress

from flashbulb.errors import ConfigError, ErasedError, NotFoundError
from flashbulb.memory import SelectiveMemory
from flashbulb.privacy.conversations import Traces
from flashbulb.privacy.erased import Erased
from flashbulb.privacy.extent import Extent
from flashbulb.recall.messages import picture_part
from flashbulb.records import Scene
from flashbulb.soul.memory import Memory
from flashbulb.soul.perception import new_id
from flashbulb.soul.scenes.discretion import OFF_RECORD, RECALLED, STRANGER, Discretion
from flashbulb.soul.state import Record
from flashbulb.soul.step import Turn
from flashbulb.soul.working_memory import WorkingMemory
from flashbulb.store.base import SOULS
from flashbulb.store.codecs import as_record

log = logging.getLogger(__name__)

ASIDE = "aside"

# A random mark in each person's part. Erasure takes it along, even if the id comes back later.
_MARK = f"{SOULS}/mark"


@dataclass(frozen=True)
class _Known:
    """How a person's part stood when the soul last looked."""

    mark: bytes
    terms_mark: str
    scenes: Sequence[Scene]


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
        self._known: dict[str, _Known] = {}
        self._discretion = Discretion(memory)
        self.claim = self._discretion.claim
        self.claim_reminder = self._discretion.claim_reminder

    def put(self, person: str, name: str, record: Record, *, off_record: bool = False) -> None:
        if self._erased(person):
            return
        barred = self.memory.why_not_stored(person) and not self._store.profile(person)
        if off_record or barred or not self._durable:
            self.follow(person)
            self._in_memory.setdefault(person, {})[name] = record
            return
        self._in_memory.get(person, {}).pop(name, None)
        with suppress(ErasedError), self._store.lock(person):
            if person not in self._known:
                self._store.admit(person)
                self.follow(person)
            traces = self._traces(person)  # of an erasure during this very turn
            if not self._erased(person) and (rest := traces.scrubbed(record) if traces else record):
                self._store.put_blob(person, name, json.dumps(rest).encode())

    def put_reminder(self, name: str, record: Record) -> Record | None:
        said = record["perception"]
        person, off_record = said.get("person"), OFF_RECORD in said["_metadata"]
        for part, key in (said, "content"), (record, "params"):
            part[key] = self._discretion.blanked(part[key], person)
        if person:
            said.pop("image", None)
            self.put(person, name, record, off_record=off_record)
        return None if person or off_record else record

    def holds_reminder(self, person: str, name: str) -> bool:
        record, traces = self.get(person, name), self._traces(person)
        if not record or (
            traces and name in self._in_memory.get(person, {}) and not traces.scrubbed(record)
        ):
            return False
        asked_since = OFF_RECORD in record["perception"].get("_metadata", {})
        return asked_since or not self.has_withdrawn(person)

    def set_aside(self, person: str, folder: str, memories: Iterable[Memory]) -> None:
        """It joins what is there, which was not brought back if they had withdrawn."""
        name = f"{folder}/{ASIDE}"
        earlier = (self.get(person, name) or {}).get("memories", ())
        theirs = (self.pack(memory) for memory in memories if memory.person == person)
        by_id = {record["id"]: record for record in (*earlier, *theirs) if record}
        self.put(person, name, {"memories": [*by_id.values()]})

    def aside(self, person: str, folder: str) -> list[Memory]:
        records = (self.get(person, f"{folder}/{ASIDE}") or {}).get("memories", ())
        return [memory for record in records if (memory := self.unpack(person, record))]

    def has_withdrawn(self, person: str) -> bool:
        return self.memory.terms(person).consent == "withdrawn"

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
        if not (memory.person or STRANGER in memory.metadata):
            return vars(memory)
        if not self._durable:
            return vars(memory) | {"content": memory.text}
        if OFF_RECORD in memory.metadata:
            return {}
        return vars(memory) | {"content": self._discretion.blanked(memory.text, memory.person)}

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

    def screen(self, turn: Turn) -> WorkingMemory:
        if self.memory.config.retention.max_age_days is not None:
            self.memory.start()  # for retention: a soul may write and never store a scene
        return self.allowed(self._discretion.screen(turn), turn.mind.folder)

    def allowed(self, working_memory: WorkingMemory, folder: str) -> WorkingMemory:
        gone: set[str] = set()
        for person in {*self._known, *filter(None, working_memory.people)}:
            here = person in working_memory.people
            if self._erased(person):
                del self._known[person]
                self._in_memory.pop(person, None)
                self._discretion.forget(person)
                gone |= {memory.id for memory in working_memory if memory.person == person}
            elif traces := self._traces(person):
                theirs = [memory for memory in working_memory if memory.person == person]
                among = traces.among([vars(m) | {"content": m.text} for m in theirs])
                gone |= {memory.id for memory in compress(theirs, among)}
                held = {n: traces.scrubbed(r) for n, r in self._in_memory.get(person, {}).items()}
                self._in_memory[person] = {name: record for name, record in held.items() if record}
                del self._known[person]
                self.follow(person)
            elif person not in self._known:
                self.follow(person)
            if here and self.has_withdrawn(person):
                theirs = [m for m in working_memory if m.person == person and m.id not in gone]
                if earlier := [m for m in theirs if OFF_RECORD not in m.metadata]:
                    self.set_aside(person, folder, [m for m in earlier if m.region != RECALLED])
                    gone |= {memory.id for memory in earlier}
        gone |= {
            memory.id
            for memory in working_memory.with_only_regions(RECALLED)
            if memory.person
            and "scene_id" in memory.metadata
            and self._store.record(memory.person, str(memory.metadata["scene_id"])) is None
        }
        return working_memory.filter(lambda m: m.id not in gone) if gone else working_memory

    def follow(self, person: str) -> None:
        """From now on, notice if they are erased, or any of the scenes that they have now."""
        known = self._known.get(person)
        if not (known or self._store.profile(person)):
            return
        with suppress(ErasedError), self._store.lock(person):
            if (mark := known.mark if known else self._store.blob(person, _MARK)) is None:
                self._store.put_blob(person, _MARK, mark := new_id().encode())
            terms_mark = self.memory.terms(person).mark
            if not known or known.terms_mark == terms_mark:
                self._known[person] = _Known(mark, terms_mark, self.memory.scenes(person))

    def _traces(self, person: str) -> Traces | None:
        """Of what has been erased since the soul last looked."""
        known = self._known.get(person)
        if known is None or known.terms_mark == self.memory.terms(person).mark:
            return None
        spans = Erased.of(self._store, person).since(known.terms_mark)
        rest = self.memory.scenes(person)
        ids = frozenset(s.id for s in known.scenes if spans.covers(s.at)) - {s.id for s in rest}
        return Traces(Extent(ids, spans), [s for s in known.scenes if s.id in ids], rest)

    def _erased(self, person: str) -> bool:
        known = self._known.get(person)
        return known is not None and self._store.blob(person, _MARK) != known.mark
