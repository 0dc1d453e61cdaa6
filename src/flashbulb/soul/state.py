"""Saving a soul's working memory and course. Only the chunks that changed are written."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from operator import is_
from typing import TYPE_CHECKING, Any, Protocol

from flashbulb.errors import SoulError, StoreError
from flashbulb.soul.database import Database
from flashbulb.soul.memory import Memory
from flashbulb.soul.perception import Perception, new_id
from flashbulb.soul.working_memory import Chunk, WorkingMemory, chunks_of, from_chunks

if TYPE_CHECKING:
    from flashbulb.soul.step import Turn

Record = dict[str, Any]


class Storage(Protocol):
    """Where what concerns a person is kept, in place of the state file."""

    def put(self, person: str, name: str, record: Record) -> None: ...

    def get(self, person: str, name: str) -> Record | None: ...

    def all(self, folder: str) -> Iterable[tuple[str, str, Record]]:
        """The person, name and record of everything in that folder."""

    def remove(self, person: str, name: str) -> None: ...

    def pack(self, memory: Memory) -> Record:
        """As it may be written. Empty if it may not."""

    def unpack(self, person: str, record: Record) -> Memory | None: ...

    def put_reminder(self, name: str, record: Record) -> Record | None:
        """Gives what the state file is to hold of it."""

    def reminder(self, person: str, name: str) -> Record | None:
        """As it is now. None if it is erased, or its person has withdrawn."""

    def follow(self, person: str) -> None: ...

    def screen(self, turn: "Turn") -> WorkingMemory:
        """Working memory as that turn may find it."""

    def allowed(self, working_memory: WorkingMemory, folder: str) -> WorkingMemory:
        """Without what has been erased, and without whoever has withdrawn."""

    def claim(self, memory: Memory, turn: "Turn", after: WorkingMemory) -> Memory:
        """A memory that was made in that turn."""

    def claim_reminder(self, perception: Perception, turn: "Turn") -> Perception: ...


@dataclass(frozen=True)
class _Saved:
    key: int
    people: frozenset[str]


class State:
    def __init__(self, database: Database, soul: str, storage: Storage | None) -> None:
        self._database = database
        self._soul = soul
        self._storage = storage
        self._revision = 0
        self._next_key = 0
        self._saved: dict[Chunk, _Saved] = {}
        self.folder = f"souls/{new_id()}"
        """Its place in the storage."""

    def load(self) -> tuple[WorkingMemory, Record]:
        """The working memory and the head that were last saved: empty ones for a new soul."""
        with self._database.transaction() as sql:
            first = {"folder": self.folder, "chunks": [], "order": [], "next_key": 0}
            sql.execute(
                "INSERT OR IGNORE INTO souls VALUES (?, 0, ?)", (self._soul, json.dumps(first))
            )
            self._revision, text = sql.execute(
                "SELECT revision, head FROM souls WHERE name = ?", (self._soul,)
            ).fetchone()
            rows = sql.execute(
                "SELECT chunk, place, record FROM memories WHERE soul = ? ORDER BY chunk, place",
                (self._soul,),
            ).fetchall()
        head = json.loads(text)
        self.folder, self._next_key = head["folder"], head["next_key"]
        if self._storage is None and any(record is None for *_, record in rows):
            raise SoulError(
                f"Some memories of {self._soul} are kept with their people. "
                "Pass the same scenes=SelectiveMemory(...) as before."
            )
        held, owners = self._from_storage(set(head["chunks"]))
        slots: dict[int, list[Memory | None]] = defaultdict(list)
        for key, place, record in rows:
            slots[key].append(Memory(**json.loads(record)) if record else held.get((key, place)))
        chunks = []
        for key in head["chunks"]:
            memories = [memory for memory in slots[key] if memory]
            chunks += [Chunk(memories)] if memories else []
            # With gaps, as after an erasure, it is no longer what was saved, and is written anew.
            whole = memories and len(memories) == len(slots[key])
            self._saved[chunks[-1] if whole else _placeholder()] = _Saved(
                key, frozenset(owners[key])
            )
        return from_chunks(chunks, head["order"]), head

    def save(self, working_memory: WorkingMemory, head: Record) -> None:
        chunks, order = chunks_of(working_memory)
        saved = {chunk: self._saved[chunk] for chunk in chunks if chunk in self._saved}
        gone = {id(old.memories[0]): old for old in self._saved.keys() - saved.keys()}
        rows = []
        for chunk in dict.fromkeys(chunk for chunk in chunks if chunk not in saved):
            old, start = gone.get(id(chunk.memories[0])), 0
            if old and all(map(is_, old.memories, (*chunk.memories, None))):  # it only grew
                key, start = self._saved[gone.pop(id(old.memories[0]))].key, len(old.memories)
            else:
                key, self._next_key = self._next_key, self._next_key + 1
            saved[chunk] = _Saved(key, chunk.people)
            rows += [(key, *row) for row in self._rows(chunk, key, start)]
        keys = [saved[chunk].key for chunk in chunks]
        kept = set(keys)
        dropped = [entry for entry in self._saved.values() if entry.key not in kept]
        head = head | {"folder": self.folder, "chunks": keys, "order": order}
        with self._database.transaction() as sql:
            ours = sql.execute(
                "UPDATE souls SET revision = revision + 1, head = ? "
                "WHERE name = ? AND revision = ?",
                (json.dumps(head | {"next_key": self._next_key}), self._soul, self._revision),
            )
            if not ours.rowcount:
                raise StoreError(
                    f"Another soul named {self._soul} has written to {self._database.path}. "
                    "Give each its own name or file."
                )
            sql.executemany(
                "DELETE FROM memories WHERE soul = ? AND chunk = ?",
                [(self._soul, entry.key) for entry in dropped],
            )
            sql.executemany(
                "INSERT INTO memories VALUES (?, ?, ?, ?)", [(self._soul, *row) for row in rows]
            )
        self._saved, self._revision = saved, self._revision + 1
        for entry in dropped:
            for person in entry.people:
                if self._storage:
                    self._storage.remove(person, f"{self.folder}/chunks/{entry.key}")

    def _rows(self, chunk: Chunk, key: int, start: int) -> list[tuple[int, str | None]]:
        """The rows from `start` on. One for a memory that went to the storage names nobody."""
        new = list(enumerate(chunk.memories))[start:]
        if (storage := self._storage) is None:
            return [(place, json.dumps(vars(memory))) for place, memory in new]
        for person in {memory.person for _, memory in new if memory.person}:
            theirs = {
                str(n): storage.pack(m) for n, m in enumerate(chunk.memories) if m.person == person
            }
            storage.put(person, f"{self.folder}/chunks/{key}", theirs)
        records = ((place, None if m.person else storage.pack(m)) for place, m in new)
        return [(place, json.dumps(record) if record else None) for place, record in records]

    def _from_storage(
        self, keys: set[int]
    ) -> tuple[dict[tuple[int, int], Memory | None], dict[int, set[str]]]:
        held: dict[tuple[int, int], Memory | None] = {}
        owners: dict[int, set[str]] = defaultdict(set)
        if storage := self._storage:
            for person, name, records in storage.all(f"{self.folder}/chunks"):
                key = int(name.rpartition("/")[2])
                if key not in keys:  # left by a save that was cut short
                    storage.remove(person, name)
                    continue
                owners[key].add(person)
                held |= {(key, int(n)): storage.unpack(person, r) for n, r in records.items()}
        return held, owners


def _placeholder() -> Chunk:
    return Chunk([Memory("system", "")])
