"""What has happened lately, for the page to show."""

import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime

from flashbulb.errors import StoreError
from flashbulb.memory import SelectiveMemory
from flashbulb.records import Decision, Event, withheld

_DECISIONS = 50
_ASKED_EVERY = 30.0  # seconds; other processes store too, and looking at everyone is slow


class Recent:
    def __init__(self, memory: SelectiveMemory) -> None:
        self._memory = memory
        self._decisions: deque[tuple[Decision, str | None]] = deque(maxlen=_DECISIONS)
        self._last_scene: tuple[float, datetime | None] | None = None

    def hear(self, event: Event) -> None:
        if made := event.decision:
            wordless = made.scene and withheld(made.scene)
            bare = replace(made, scene=wordless, matches=(), heard=None)
            self._decisions.append((bare, self._mark(made.person)))
        elif event.kind == "erased":
            others = [one for one in self._decisions if one[0].person not in (event.person, None)]
            self._decisions, self._last_scene = deque(others, _DECISIONS), None
        elif event.kind == "stored" and (known := self._last_scene):
            self._last_scene = known[0], max(known[1] or event.at, event.at)

    def decisions(self) -> list[Decision]:
        """Newest first. One that was pending gives way to its outcome."""
        found: dict[object, Decision] = {}
        held = list(self._decisions)
        marks = {person: self._mark(person) for person in {made.person for made, _ in held}}
        for number, (made, mark) in enumerate(held):
            if mark != marks[made.person]:  # another process has erased something of theirs
                continue
            found.pop(turn := (made.at, made.source), None)
            found[turn if made.pending else number] = made
        return [*reversed(found.values())]

    def _mark(self, person: str | None) -> str | None:
        with suppress(StoreError):
            return person and self._memory.terms(person).mark
        return None

    def last_scene(self) -> datetime | None:
        if not (known := self._last_scene) or time.monotonic() - known[0] > _ASKED_EVERY:
            memory, zone = self._memory, self._memory.config.zone
            last = {one: day.date for one in memory.people() for day in memory.days(one)[-1:]}
            day = max(last.values(), default=date.min)
            since = datetime(day.year, day.month, day.day, tzinfo=zone)
            newest = (s.at for p in last if last[p] == day for s in memory.scenes(p, since=since))
            known = self._last_scene = time.monotonic(), max(newest, default=None)
        return known[1]
