"""A person's scenes by the day in their ids, so that no call has to look at a whole life."""

import re
import secrets
import threading
from collections.abc import Hashable, Mapping
from typing import Protocol, cast

from cachetools import LRUCache

from flashbulb.store.base import Store

UNDATED = "undated"
DAY_IN_AN_ID = "scene_([0-9]{8})_"
_DAY = re.compile(DAY_IN_AN_ID)


class Days(Protocol):
    """What a store may offer beside `changes`, to stay quick with a long history."""

    def days(self, person: str) -> Mapping[str, str]:
        """For each `day_of` their ids, a stamp that changes when one of its scenes does."""

    def day(self, person: str, day: str) -> Mapping[str, Hashable]:
        """Likewise for each id of that day. These need not last from one process to the next."""


def day_of(scene_id: str) -> str:
    return found[1] if (found := _DAY.match(scene_id)) else UNDATED


def days_in(store: Store) -> Days:
    return cast(Days, store) if hasattr(store, "days") else _Followed(store)


class _Followed:
    """For a store that has only `changes`. Each process then reads every record once."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._people: LRUCache[str, tuple[object, dict[str, dict[str, str]], dict[str, str]]]
        self._people = LRUCache(32)

    def days(self, person: str) -> Mapping[str, str]:
        return self._follow(person)[1]

    def day(self, person: str, day: str) -> Mapping[str, Hashable]:
        return self._follow(person)[0].get(day, {})

    def _follow(self, person: str) -> tuple[dict[str, dict[str, str]], dict[str, str]]:
        with self._lock:
            cursor, days, stamps = self._people.get(person) or (None, {}, {})
        changes, stamp = self._store.changes(person, cursor), secrets.token_hex(8)
        touched = set(map(day_of, (*changes.written, *changes.removed)))
        days = days | {day: dict(days.get(day, {})) for day in touched}
        for scene_id in changes.removed:
            days[day_of(scene_id)].pop(scene_id, None)
        for scene_id in changes.written:
            days[day_of(scene_id)][scene_id] = stamp
        stamps = {day: stamp if day in touched else stamps[day] for day in days if days[day]}
        with self._lock:
            self._people[person] = changes.cursor, days, stamps
        return days, stamps
