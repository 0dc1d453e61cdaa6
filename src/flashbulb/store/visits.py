"""Visits, as entries of a person's log. A long one is written again from time to time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from flashbulb.records import Visit
from flashbulb.store.base import Record
from flashbulb.times import time_of

_BLINK = timedelta(seconds=1)  # between two frames, as when an erasure starts a visit anew
_INSTANT = timedelta(microseconds=1)


def as_entry(visit: Visit) -> Record:
    times = {"at": visit.start.isoformat(), "until": visit.end.isoformat()}
    return times | {"place": visit.place, "robot": visit.robot}


def visits_in(
    person: str,
    entries: Iterable[Record],
) -> list[Visit]:
    """Oldest first."""
    found = []
    for entry in entries:
        if (start := time_of(entry)) and (end := time_of({"at": entry.get("until")})):
            robot = str(entry["robot"]) if entry.get("robot") else None
            found.append(Visit(person, str(entry.get("place")), start, end, robot))
    joined: list[Visit] = []
    for visit in sorted(found, key=lambda one: (one.robot or "", one.place, one.start)):
        last = joined[-1] if joined else None
        same = last and (last.robot, last.place) == (visit.robot, visit.place)
        if last and same and (visit.start - last.end) <= _BLINK:
            joined[-1] = replace(last, end=max(last.end, visit.end))
        else:
            joined.append(visit)
    return sorted(joined, key=lambda one: one.start)


def outside(visits: Iterable[Visit], ranges: Iterable[tuple[float, float]]) -> list[Visit]:
    """What is left of them when those times, in POSIX seconds, are cut out."""
    left = list(visits)
    for since, until in ranges:
        left = [part for visit in left for part in _cut(visit, since, until)]
    return left


def _cut(visit: Visit, since: float, until: float) -> Iterator[Visit]:
    start, end = visit.start.timestamp(), visit.end.timestamp()
    if end < since or start > until:
        yield visit
        return
    if start < since:
        yield replace(visit, end=datetime.fromtimestamp(since, UTC) - _INSTANT)
    if end > until:
        yield replace(visit, start=datetime.fromtimestamp(until, UTC) + _INSTANT)
