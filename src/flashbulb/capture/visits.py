"""Following who is in view at a place, and saying when a visit is to be written."""

from dataclasses import replace
from datetime import datetime

from flashbulb.records import Visit
from flashbulb.times import seconds_between

# A crash costs at most a tenth of a visit, within these bounds in seconds.
_SOONEST, _LATEST = 20.0, 600.0


class OpenVisits:
    def __init__(self, place: str, absence: float) -> None:
        self._place = place
        self._absence = absence
        self.open: dict[str, Visit] = {}
        self._written: dict[str, datetime] = {}

    def note(self, people: list[str], at: datetime) -> list[Visit]:
        """Gives those that have begun, have ended, or have gone on for a while."""
        due = []
        for person, visit in list(self.open.items()):
            if seconds_between(visit.end, at) >= self._absence:
                due += self._unwritten(self.open.pop(person))
                del self._written[person]
        for person in people:
            visit = self.open.get(person) or Visit(person, self._place, at, at)
            self.open[person] = visit = replace(visit, end=max(visit.end, at))
            every = min(max(seconds_between(visit.start, at) / 10, _SOONEST), _LATEST)
            if person not in self._written or seconds_between(self._written[person], at) >= every:
                due += self._unwritten(visit)
        return due

    def unwritten(self) -> list[Visit]:
        return [one for visit in self.open.values() for one in self._unwritten(visit)]

    def drop(self, person: str) -> None:
        self.open.pop(person, None)
        self._written.pop(person, None)

    def _unwritten(self, visit: Visit) -> list[Visit]:
        new = self._written.get(visit.person) != visit.end
        self._written[visit.person] = visit.end
        return [visit] if new else []
