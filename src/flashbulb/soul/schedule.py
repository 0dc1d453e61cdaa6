"""Perceptions that a soul has set for later."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from flashbulb.config.callables import name_of
from flashbulb.errors import SoulError
from flashbulb.privacy.conversations import REWORDED
from flashbulb.soul.database import Database
from flashbulb.soul.perception import Perception
from flashbulb.soul.processes import Params, Process
from flashbulb.soul.state import Record, Storage

_MOST = 10_000


@dataclass(frozen=True)
class ScheduledEvent:
    id: str
    when: datetime
    perception: Perception
    process: Process | None = None
    params: Params | None = None


class Schedule:
    """An event stays here until its turn is over, so a crash repeats it and never loses it."""

    def __init__(
        self,
        database: Database,
        soul: str,
        storage: Storage | None,
        folder: str,
        find_process: Callable[[str], Process],
    ) -> None:
        self._database = database
        self._soul = soul
        self._storage = storage
        self._folder = f"{folder}/schedule"
        self._lock = threading.Lock()
        self._events: dict[str, ScheduledEvent] = {}
        with database.transaction() as sql:
            rows = sql.execute(
                "SELECT id, record FROM schedule WHERE soul = ? ORDER BY rowid", (soul,)
            ).fetchall()
        held = {name: record for _, name, record in storage.all(self._folder)} if storage else {}
        for event_id, text in rows:
            if record := json.loads(text) if text else held.get(f"{self._folder}/{event_id}"):
                self._events[event_id] = ScheduledEvent(
                    event_id,
                    datetime.fromisoformat(record["when"]),
                    Perception.from_json(record["perception"], trusted=True),
                    record["process"] and find_process(record["process"]),
                    record["params"],
                )

    def pending(self) -> list[ScheduledEvent]:
        """Soonest first."""
        with self._lock:
            return sorted(self._events.values(), key=lambda event: event.when)

    def current(self, event: ScheduledEvent) -> ScheduledEvent | None:
        """With any correction. None if it is cancelled or erased, or its person has withdrawn."""
        if event.id not in self._events:
            return None
        person = event.perception.person
        if not (self._storage and person):
            return event
        if not (record := self._storage.reminder(person, self._name(event))):
            return None
        if REWORDED not in record:
            return event
        said = replace(event.perception, content=record["perception"]["content"])
        return replace(event, perception=said, params=record["params"])

    def add(self, event: ScheduledEvent) -> None:
        record: Record = {
            "when": event.when.isoformat(),
            "perception": event.perception.to_json(),
            "process": event.process and name_of(event.process),
            "params": event.params,
        }
        with self._lock:
            if len(self._events) >= _MOST:
                raise SoulError(f"{_MOST} events are scheduled already. Cancel some first.")
            row = self._storage.put_reminder(self._name(event), record) if self._storage else record
            text = row and json.dumps(row)
            with self._database.transaction() as sql:
                sql.execute("INSERT INTO schedule VALUES (?, ?, ?)", (self._soul, event.id, text))
            self._events[event.id] = event

    def remove(self, event_id: str) -> bool:
        with self._lock:
            if (event := self._events.pop(event_id, None)) is None:
                return False
            with self._database.transaction() as sql:
                sql.execute(
                    "DELETE FROM schedule WHERE soul = ? AND id = ?", (self._soul, event_id)
                )
            if self._storage and event.perception.person:
                self._storage.remove(event.perception.person, self._name(event))
            return True

    def _name(self, event: ScheduledEvent) -> str:
        return f"{self._folder}/{event.id}"
