"""Visits, as entries of a person's log. A long one is written again from time to time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from flashbulb.records import Visit
from flashbulb.store.base import Record
from flashbulb.times import time_of

_INSTANT = timedelta(microseconds=1)


def as_entry(visit: Visit) -> Record:
    return {"at": visit.start.isoformat(), "until": visit.end.isoformat(), "place": visit.place}


def visits_in(person: str, entries: Iterable[Record], gap: float = 0.0) -> list[Visit]:
    """Oldest first. Two at one place with at most `gap` seconds between them are one."""
    found = []
    for entry in entries:
        if (start := time_of(entry)) and (end := time_of({"at": entry.get("until")})):
            found.append(Visit(person, str(entry.get("place")), start, end))
    joined: list[Visit] = []
    for visit in sorted(found, key=lambda one: (one.place, one.start)):
        last = joined[-1] if joined else None
        if last and last.place == visit.place and (visit.start - last.end).total_seconds() <= gap:
            joined[-1] = replace(last, end=max(last.end, visit.end))
        else:
            joined.append(visit)
    return sorted(joined, key=lambda one: one.start)


def outside(visits: Iterable[Visit], since: datetime, until: datetime) -> Iterator[Visit]:
    """What is left of them when that time is cut out."""
    for visit in visits:
        if visit.start < since:
            yield replace(visit, end=min(visit.end, since - _INSTANT))
        if visit.end > until:
            yield replace(visit, start=max(visit.start, until + _INSTANT))
