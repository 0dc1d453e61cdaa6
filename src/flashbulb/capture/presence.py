"""Who is active at one source, now and in the recent past."""

from collections import deque
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from flashbulb.config import Rules
from flashbulb.people.faces import BYSTANDING
from flashbulb.records import Sighting
from flashbulb.times import seconds_between

_STALL = 10.0  # seconds
_GLIMPSE = 0.5  # seconds; a face in good view is recognised sooner

Whereabouts = Literal["here", "away", "replaced"]


@dataclass
class _Visit:
    person: str | None
    """None for a stranger."""
    first: datetime
    last: datetime


@dataclass(eq=False)
class _Run:
    """Frames in a row that showed the same."""

    known: frozenset[str]
    company: tuple[str | None, ...]
    """The faces that take part beside the nearest."""
    faces: int
    undecided: bool
    """Whether the only face was still being recognised."""
    first: datetime
    last: datetime
    tracked: bool
    """Whether faces told who it was, and not the caller."""

    @property
    def shows_someone(self) -> bool:
        """A glimpse of an undecided face may be of the one who has just been away."""
        glimpse = self.undecided and seconds_between(self.first, self.last) < _GLIMPSE
        return self.faces > 0 and not glimpse


class Presence:
    """Looking away is not leaving: a person is active until another is, or they are long gone."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._visits: deque[_Visit] = deque()
        self._disputed: deque[_Visit] = deque()
        self._runs: deque[_Run] = deque()
        self._undecided_since: datetime | None = None
        self.active: str | None = None

    def note(self, look: Sighting, at: datetime) -> None:
        since = look.since or at
        self._note_run(look, since, at)
        if look.standing in ("known", "stranger"):
            self.active = look.person
        elif self.active and (self._gone(self._visits[-1], at) or self._is_replaced(look, at)):
            self.active = None
        self._undecided_since = since if look.standing in ("disputed", "unread") else None
        if self._undecided_since:
            _extend(self._disputed, None, since, at, gap=0)
        elif look.standing:
            _extend(self._visits, look.person, since, at, gap=self._rules.absence)
            while self._disputed and self._disputed[-1].first >= since:
                self._disputed.pop()  # it was them all along
        horizon = self._rules.frame_history + self._rules.absence
        for held in (self._visits, self._disputed, self._runs):
            while held and seconds_between(held[0].last, at) > horizon:
                held.popleft()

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

    def company(self, moment: datetime) -> list[str | None]:
        """Whoever else was in view around then. A face that is far off does not count."""
        window, then = self._rules.ambiguity_window, self._run_at(moment)
        return [
            person
            for run in self._runs
            if run is then
            or max(seconds_between(run.last, moment), seconds_between(moment, run.first)) < window
            for person in run.company
        ]

    def whereabouts(self, person: str, moment: datetime) -> Whereabouts:
        """Out of view, they are `here` only for a moment, or if they soon came back."""
        rules, theirs = self._rules, [run for run in self._runs if person in run.known]
        left = max((run.last for run in theirs if run.first <= moment), default=None)
        if left is None or self._run_at(moment) in theirs:
            return "here" if theirs else "away"
        back = min((run.first for run in theirs if run.first > moment), default=None)
        near = rules.ambiguity_window
        between = [r for r in self._runs if left < r.first and (back is None or r.first < back)]
        if any(run.shows_someone and seconds_between(moment, run.first) < near for run in between):
            return "replaced"
        # Someone who is too far off to be detected could be speaking in a room that seems empty.
        soon_back = back and seconds_between(left, back) <= rules.frame_reach
        seen = soon_back and not any(run.shows_someone for run in between)
        return "here" if seen or seconds_between(left, moment) <= near else "away"

    def is_empty(self, moment: datetime) -> bool:
        near = self._rules.ambiguity_window
        runs = (
            r
            for r in self._runs
            if seconds_between(r.last, moment) < near or r is self._run_at(moment)
        )
        return not any(run.faces for run in runs if seconds_between(moment, run.first) < near)

    def _run_at(self, moment: datetime) -> _Run | None:
        run = next((run for run in reversed(self._runs) if run.first <= moment), None)
        if run is None or self._gone(run, moment):
            return None
        # A photo stands for a while. Footage that has stopped says nothing of now.
        stalled = (
            run.tracked and run.first < run.last and seconds_between(run.last, moment) > _STALL
        )
        return None if stalled else run

    def _note_run(self, look: Sighting, since: datetime, at: datetime) -> None:
        company = tuple(face.person for face in look.faces[1:] if face.flaw not in BYSTANDING)
        undecided = look.standing in ("disputed", "unread") and len(look.faces) == 1
        shown = frozenset(look.people), company, len(look.faces) or len(look.people), undecided
        for run in reversed(self._runs) if look.person else ():
            if run.last < since or look.person in run.known:
                break
            run.known |= {look.person or ""}  # it was them all along
        last = self._runs[-1] if self._runs else None
        if (
            last
            and (last.known, last.company, last.faces, last.undecided) == shown
            and not self._gone(last, at)
        ):
            last.last = max(at, last.last)
        else:
            self._runs.append(_Run(*shown, at, at, bool(look.faces)))

    def _is_replaced(self, look: Sighting, at: datetime) -> bool:
        """By a face that is too far off to be recognised."""
        if look.standing or not look.faces or self.active in look.people or not self._rules.guards:
            return False
        seen = (run.last for run in reversed(self._runs) if self.active in run.known)
        return seconds_between(next(seen, at), at) > self._rules.ambiguity_window

    def _gone(self, visit: _Visit | _Run, at: datetime) -> bool:
        return seconds_between(visit.last, at) >= self._rules.absence


def _extend(
    visits: deque[_Visit], person: str | None, since: datetime, at: datetime, gap: float
) -> None:
    last = visits[-1] if visits else None
    if last and last.person == person and seconds_between(last.last, since) < gap:
        last.last = max(at, last.last)
    else:
        visits.append(_Visit(person, min(at, max(since, last.last)) if last else since, at))
