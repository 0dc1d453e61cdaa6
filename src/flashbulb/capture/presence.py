"""Who is active at one source, now and in the recent past."""

from collections import deque
from dataclasses import dataclass
from datetime import datetime

from flashbulb.config import Rules
from flashbulb.records import Sighting
from flashbulb.times import seconds_between


@dataclass
class _Visit:
    person: str | None
    """None for a stranger."""
    first: datetime
    last: datetime


class Presence:
    """Looking away is not leaving: a person is active until another is, or they are long gone."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._visits: deque[_Visit] = deque()
        self._disputed: deque[_Visit] = deque()
        self._undecided_since: datetime | None = None
        self.active: str | None = None

    def note(self, look: Sighting, at: datetime) -> None:
        since = look.since or at
        if look.standing in ("known", "stranger"):
            self.active = look.person
        elif self.active and self._gone(self._visits[-1], at):
            self.active = None
        self._undecided_since = since if look.standing in ("disputed", "unread") else None
        if self._undecided_since:
            _extend(self._disputed, None, since, at, gap=0)
        elif look.standing:
            _extend(self._visits, look.person, since, at, gap=self._rules.absence)
            while self._disputed and self._disputed[-1].first >= since:
                self._disputed.pop()  # it was them all along
        horizon = self._rules.frame_history + self._rules.absence
        for visits in (self._visits, self._disputed):
            while visits and seconds_between(visits[0].last, at) > horizon:
                visits.popleft()

    def undecided(self, moment: datetime) -> bool:
        """Whether the face that was nearest then is still being recognised."""
        return self._undecided_since is not None and moment >= self._undecided_since

    def around(self, moment: datetime) -> list[str | None]:
        """Whoever was active at the moment, then anyone else seen close to it. None is unknown."""
        begun = [visit for visit in self._visits if visit.first <= moment]
        people = [begun[-1].person] if begun and not self._gone(begun[-1], moment) else []
        window = self._rules.ambiguity_window
        people += [
            visit.person
            for visit in self._visits
            if seconds_between(visit.last, moment) < window
            and seconds_between(moment, visit.first) < window
        ]
        if self.undecided(moment) or any(v.first <= moment <= v.last for v in self._disputed):
            people.insert(0, None)
        return list(dict.fromkeys(people))

    def _gone(self, visit: _Visit, at: datetime) -> bool:
        return seconds_between(visit.last, at) >= self._rules.absence


def _extend(
    visits: deque[_Visit], person: str | None, since: datetime, at: datetime, gap: float
) -> None:
    last = visits[-1] if visits else None
    if last and last.person == person and seconds_between(last.last, since) < gap:
        last.last = max(at, last.last)
    else:
        visits.append(_Visit(person, min(at, max(since, last.last)) if last else since, at))
