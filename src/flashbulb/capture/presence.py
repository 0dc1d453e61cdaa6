"""Who is active at one source, now and in the recent past."""

from collections import deque
from dataclasses import dataclass
from datetime import datetime

from flashbulb.config import Rules
from flashbulb.times import seconds_between


@dataclass
class _Visit:
    person: str
    first: datetime
    last: datetime


class Presence:
    """Looking away is not leaving: a person is active until another is, or they are long gone."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._visits: deque[_Visit] = deque()
        self.active: str | None = None

    def ends_visit(self, person: str | None, at: datetime) -> bool:
        """Whether this sight of `person`, or of nobody, means that the active person has left."""
        if self.active is None:
            return False
        return person not in (None, self.active) or self._gone(self._visits[-1], at)

    def note(self, person: str, at: datetime) -> None:
        if person == self.active:
            self._visits[-1].last = max(at, self._visits[-1].last)
        else:
            self._visits.append(_Visit(person, at, at))
            self.active = person
        horizon = self._rules.frame_history + self._rules.absence
        while seconds_between(self._visits[0].last, at) > horizon:
            self._visits.popleft()

    def around(self, moment: datetime) -> list[str]:
        """Whoever was active at the moment, then anyone else seen close to it."""
        begun = [visit for visit in self._visits if visit.first <= moment]
        people = [begun[-1].person] if begun and not self._gone(begun[-1], moment) else []
        window = self._rules.ambiguity_window
        people += [
            visit.person
            for visit in self._visits
            if seconds_between(visit.last, moment) < window
            and seconds_between(moment, visit.first) < window
        ]
        return list(dict.fromkeys(people))

    def _gone(self, visit: _Visit, at: datetime) -> bool:
        return seconds_between(visit.last, at) >= self._rules.absence
