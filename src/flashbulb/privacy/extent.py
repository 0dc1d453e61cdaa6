"""What an erasure covers: some scenes, and spans of time. Times are POSIX seconds."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from flashbulb.store.base import Record
from flashbulb.times import time_of

Span = tuple[float, float]

AROUND = 2.0
"""Seconds on either side of an erased moment, in which entries of a log tell of it."""


class Spans:
    def __init__(self, spans: Iterable[Span] = ()) -> None:
        self.all: list[Span] = []
        for start, end in sorted(map(tuple, spans)):
            if self.all and start <= self.all[-1][1]:
                self.all[-1] = self.all[-1][0], max(self.all[-1][1], end)
            else:
                self.all.append((start, end))

    def covers(self, at: datetime | float | None, slack: float = 1e-6) -> bool:
        if at is None:
            return False
        time = at.timestamp() if isinstance(at, datetime) else at
        place = bisect_left(self.all, time - slack, key=lambda span: span[1])
        return place < len(self.all) and self.all[place][0] <= time + slack

    def without(self, other: "Spans") -> "Spans":
        left = self.all
        for low, high in other.all:
            parts = (p for a, b in left for p in ((a, min(b, low)), (max(a, high), b)))
            left = [(start, end) for start, end in parts if start < end]
        return Spans(left)

    @property
    def ranges(self) -> list[Span]:
        """Those that are more than a moment."""
        return [(start, end) for start, end in self.all if start < end]


@dataclass(frozen=True)
class Extent:
    ids: frozenset[str] = frozenset()
    spans: Spans = field(default_factory=Spans)
    """The moment of each scene and turn, and the range that was named, if one was."""

    def __bool__(self) -> bool:
        return bool(self.ids or self.spans.all)

    def tells_of(self, entry: Record) -> bool:
        """Whether an entry of a log goes too."""
        named = [entry.get("scene_id"), *(hit.get("scene_id") for hit in entry.get("hits", ()))]
        if not self.ids.isdisjoint(named):
            return True
        # The decision that kept a neighbouring scene stays with that scene.
        return entry.get("scene_id") is None and self.spans.covers(time_of(entry), AROUND)
