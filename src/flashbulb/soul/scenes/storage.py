"""What a soul holds of a person, kept in that person's part of the store."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from flashbulb.errors import ConfigError, ErasedError, NotFoundError, StoreAwayError
from flashbulb.memory import SelectiveMemory
from flashbulb.privacy.conversations import RECALLED, Traces, scenes_behind
from flashbulb.recall.messages import picture_part
from flashbulb.soul.memory import Memory
from flashbulb.soul.scenes.discretion import OFF_RECORD, STRANGER, TELLS_OF, Discretion
from flashbulb.soul.scenes.erasures import Erasures
from flashbulb.soul.state import Record
from flashbulb.soul.step import Turn
from flashbulb.soul.working_memory import WorkingMemory
from flashbulb.store.codecs import as_record

log = logging.getLogger(__name__)

ASIDE = "aside"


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
        self._erasures = Erasures(memory)
        self._discretion = Discretion(memory, self.aside)
        self.claim = self._discretion.claim
        self.claim_reminder = self._discretion.claim_reminder

    def put(self, person: str, name: str, record: Record, *, off_record: bool = False) -> None:
        if self._erasures.is_erased(person):
            return
        barred = self.memory.why_not_stored(person) and not self._store.profile(person)
        if off_record or barred or not self._durable:
            self.follow(person)
            self._in_memory.setdefault(person, {})[name] = record
            return
        self._in_memory.get(person, {}).pop(name, None)
        with suppress(ErasedError), self._store.lock(person):
            if person not in self._erasures.people:
                self._store.admit(person)
                self.follow(person)
            rest = _left_of(record, self._erasures.traces(person))  # erased in this very turn
            if rest and not self._erasures.is_erased(person):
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

    def reminder(self, person: str, name: str) -> Record | None:
        record = self.get(person, name)
        if name in self._in_memory.get(person, {}):
            record = _left_of(record, self._erasures.traces(person))
        asked_since = record and OFF_RECORD in record["perception"].get("_metadata", {})
        return record if asked_since or not self.memory.terms(person).withdrawn else None

    def set_aside(self, person: str, folder: str, memories: Iterable[Memory]) -> None:
        """It joins what is there, which was not brought back if they had withdrawn."""
        name = f"{folder}/{ASIDE}"
        earlier = (self.get(person, name) or {}).get("memories", ())
        theirs = (self.pack(memory) for memory in memories if memory.person == person)
        by_id = {record["id"]: record for record in (*earlier, *theirs) if record}
        self.put(person, name, {"memories": [*by_id.values()]})

    def aside(self, person: str, folder: str) -> list[Memory]:
        held = _left_of(self.get(person, f"{folder}/{ASIDE}"), self._erasures.traces(person))
        records = (held or {}).get("memories", ())
        return [memory for record in records if (memory := self.unpack(person, record))]

    def get(self, person: str, name: str) -> Record | None:
        if self._erasures.is_erased(person):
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
        if TELLS_OF in memory.metadata:
            return {}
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
        held, folder = turn.mind.working_memory, turn.mind.folder
        if not turn.perception.is_frame:
            self._review_absent(held)
            return self._discretion.screen(turn, self.allowed(held, folder))
        with suppress(StoreAwayError), self._store.hurried():  # frames go on, to the spool
            held = self.allowed(held, folder)
        return self._discretion.screen(turn, held)

    def allowed(self, working_memory: WorkingMemory, folder: str) -> WorkingMemory:
        for person in filter(None, working_memory.people):
            working_memory = self._without_erased(person, working_memory)
            if self.memory.terms(person).withdrawn:
                working_memory = self._without_withdrawn(person, working_memory, folder)
        return self._without_lost_scenes(self._discretion.without_lapsed(working_memory))

    def follow(self, person: str) -> None:
        self._erasures.follow(person)

    def _review_absent(self, working_memory: WorkingMemory) -> None:
        """Of whoever is not in it, erasure reaches the store by itself, but not `_in_memory`."""
        for person in self._erasures.people - working_memory.people:
            if self._in_memory.get(person):
                self._without_erased(person, working_memory)
            else:
                self._let_go(person)

    def _without_erased(self, person: str, working_memory: WorkingMemory) -> WorkingMemory:
        if self._erasures.is_erased(person):
            self._let_go(person)
            return _edited(
                working_memory, {m.id: None for m in working_memory if m.person == person}
            )
        if found := self._erasures.traces(person):
            for traces in found:
                working_memory = _scrubbed(working_memory, person, traces)
            held = {n: _left_of(r, found) for n, r in self._in_memory.get(person, {}).items()}
            self._in_memory[person] = {name: record for name, record in held.items() if record}
        if found or person not in self._erasures.people:
            self._erasures.begin(person)
        return working_memory

    def _without_withdrawn(self, person: str, held: WorkingMemory, folder: str) -> WorkingMemory:
        """What they have said since is never saved, and stays for the conversation's sake."""
        theirs = (memory for memory in held if memory.person == person)
        # Nothing is recalled for them now, so what draws on a scene is earlier, as in a pause.
        earlier = [m for m in theirs if OFF_RECORD not in m.metadata or scenes_behind(m.metadata)]
        if earlier:
            self.set_aside(person, folder, [m for m in earlier if m.region != RECALLED])
        return _edited(held, {memory.id: None for memory in earlier})

    def _without_lost_scenes(self, working_memory: WorkingMemory) -> WorkingMemory:
        """Retention, and other programs, remove scenes without an erasure."""
        lost = (
            memory.id
            for memory in working_memory.with_only_regions(RECALLED)
            for scene_id in scenes_behind(memory.metadata)
            if memory.person and self._store.record(memory.person, scene_id) is None
        )
        return _edited(working_memory, dict.fromkeys(lost))

    def _let_go(self, person: str) -> None:
        self._erasures.end(person)
        self._in_memory.pop(person, None)
        self._discretion.forget(person)


def _left_of(record: Record | None, found: Sequence[Traces]) -> Record | None:
    for traces in found:
        record = record and traces.scrubbed(record)
    return record


def _scrubbed(working_memory: WorkingMemory, person: str, traces: Traces) -> WorkingMemory:
    theirs = [memory for memory in working_memory if memory.person == person]
    left = traces.left([vars(memory) | {"content": memory.text} for memory in theirs])
    texts = zip(theirs, (record["content"] if record else None for record in left), strict=True)
    return _edited(working_memory, {memory.id: new for memory, new in texts if new != memory.text})


def _edited(working_memory: WorkingMemory, texts: Mapping[str, str | None]) -> WorkingMemory:
    """With these texts by id, and None for one that goes. With none, it is the same object."""
    if not texts:
        return working_memory
    rest = working_memory.filter(lambda memory: texts.get(memory.id, "") is not None)
    return rest.map(lambda m: replace(m, content=new) if (new := texts.get(m.id)) else m)
