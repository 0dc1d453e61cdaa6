"""One place's recent frames, thinned and compressed, and choosing the one for a moment."""

from bisect import insort
from datetime import datetime

import numpy as np

from flashbulb.capture.moment import Moment, Picture
from flashbulb.config import Rules
from flashbulb.heap import give_back_memory
from flashbulb.times import seconds_between

_SPACING = 0.2  # seconds between held frames while nothing happens
_CHANGED = 8  # of 255: the mean difference between outlines that makes a new view
_AS_SHARP = 0.9  # of the sharpest frame: within this, being near the moment matters more
_TRIM_EVERY = 25  # held frames, each of which splits a gap that a whole frame has left
_OVERHEAD = 4096  # bytes that a frame takes beside its JPEG


class RecentFrames:
    """Thinning happens on entry, so a turn gets the same frame however late it arrives."""

    def __init__(self, rules: Rules, max_bytes: int) -> None:
        self._rules = rules
        self._max_bytes = max_bytes
        self._held: list[tuple[str, Picture]] = []
        self.bytes = self._added = 0

    def add(self, person: str, picture: Picture) -> None:
        theirs = (held for who, held in reversed(self._held) if who == person)
        last = next((held for held in theirs if held.source == picture.source), None)
        if last is None or _adds_something(picture, last):
            insort(self._held, (person, picture.compressed()), key=lambda held: held[1].at)
            self.bytes += _size(picture)
            self._added += 1
            if self._added % _TRIM_EVERY == 0:
                give_back_memory()
        while self.bytes > self._max_bytes and len(self._held) > 1:
            self._drop(self._least_missed())

    def expire(self, now: datetime) -> None:
        # The oldest moment that is still allowed needs the frames before it.
        horizon = self._rules.frame_history + max(self._rules.frame_window, self._rules.frame_reach)
        while self._held and seconds_between(self._held[0][1].at, now) > horizon:
            self._drop(0)

    def people(self) -> set[str]:
        return {person for person, _ in self._held}

    def drop(self, person: str) -> None:
        self._keep([(who, held) for who, held in self._held if who != person])

    def drop_before(self, at: datetime) -> None:
        """Those that could be taken for a picture of that moment."""
        window = self._rules.frame_window
        self._keep([one for one in self._held if not 0 <= seconds_between(one[1].at, at) <= window])

    def for_moment(self, turn: Moment) -> Picture | None:
        """Their best just before it, else their nearest, else their next while it is of use."""
        rules = self._rules
        ages = {p: seconds_between(p.at, turn.at) for who, p in self._held if who == turn.person}
        if before := [p for p, age in ages.items() if 0 <= age <= rules.frame_window]:
            grade = max(p.quality.grade for p in before)
            rivals = [p for p in before if p.quality.grade == grade]
            sharp_enough = _AS_SHARP * max(p.quality.sharpness for p in rivals)
            equals = [p for p in rivals if p.quality.sharpness >= sharp_enough]
            # A moment that is only worked out is as often after the turn's end as before it.
            aim = rules.frame_window / 2 if turn.estimated else 0
            return min(reversed(equals), key=lambda p: abs(ages[p] - aim))
        if near := [p for p, age in ages.items() if abs(age) <= rules.frame_reach]:
            return min(near, key=lambda p: abs(ages[p]))
        lifetime = np.inf if rules.affect_lifetime is None else rules.affect_lifetime
        return next((p for p, age in ages.items() if 0 <= -age <= lifetime), None)

    def _least_missed(self) -> int:
        """The frame whose loss leaves the smallest gap, so that the whole history stays covered."""
        times = [picture.at for _, picture in self._held]
        inner = range(1, len(times) - 1)
        return min(inner, key=lambda index: times[index + 1] - times[index - 1], default=0)

    def _drop(self, index: int) -> None:
        self.bytes -= _size(self._held.pop(index)[1])

    def _keep(self, held: list[tuple[str, Picture]]) -> None:
        self._held, self.bytes = held, sum(_size(picture) for _, picture in held)


def _size(picture: Picture) -> int:
    return len(picture.jpeg) + _OVERHEAD


def _adds_something(picture: Picture, last: Picture) -> bool:
    now, then = picture.quality, last.quality
    return (
        abs(seconds_between(last.at, picture.at)) >= _SPACING
        or now.grade > then.grade
        or now.sharpness * _AS_SHARP > then.sharpness
        or float(np.abs(now.outline - then.outline).mean()) > _CHANGED
    )
