"""A store's records as `Scene`s. A day is read when it is needed, and again when it has changed."""

import logging
import math
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast

from cachetools import LRUCache

from flashbulb.errors import ErasedError, InputError, StoreError
from flashbulb.ids import check_scene_id
from flashbulb.limits import TEXT_CHARACTERS
from flashbulb.records import Scene, is_greeting
from flashbulb.store import catalogue
from flashbulb.store.base import INDEX, Record, Store, is_words_alone
from flashbulb.store.catalogue import Catalogue, Summary
from flashbulb.store.days import day_of, days_in
from flashbulb.text import tidy
from flashbulb.times import parse_time, zone_name

log = logging.getLogger(__name__)

_PEOPLE_HELD, _SCENES_HELD = 64, 12_000


class _Read(NamedTuple):
    stamp: Hashable
    scene: Scene | None
    digest: bytes


@dataclass(frozen=True)
class Day:
    summary: Summary
    scenes: Sequence[Scene]
    """Oldest first."""
    by_id: Mapping[str, _Read]


@dataclass
class _Person:
    catalogue: Catalogue
    saved: Catalogue


class SceneReader:
    """Notices scenes that other processes and programs add, change or remove.

    Every list is oldest first. The store is never asked under our lock: a database's connections
    may all be with those who wait for that.
    """

    def __init__(self, store: Store, zone: tzinfo) -> None:
        self._store, self._days = store, days_in(store)
        self._zone = zone
        self._name = catalogue.blob_name(zone_name(zone))
        self._people: LRUCache[str, _Person] = LRUCache(_PEOPLE_HELD)
        # One day that is larger than all is held too, or each turn would read it whole.
        self._held: LRUCache[tuple[str, str], Day] = LRUCache(
            _SCENES_HELD, lambda day: min(1 + len(day.scenes), _SCENES_HELD // 3)
        )
        self._lock = threading.Lock()

    def catalogue(self, person: str) -> Catalogue:
        """By day, in order. It is the same object for as long as nothing changes."""
        stamps = self._days.days(person)
        with self._lock:
            known = self._people.get(person)
        if known is None:
            saved = catalogue.from_bytes(self._saved(person) if stamps else None)
            known = _Person(saved, saved)
        held = known.catalogue
        changed = [day for day in stamps if day not in held or held[day].stamp != stamps[day]]
        if changed or len(held) != len(stamps):
            read = {day: self._read(person, day, stamps[day]).summary for day in changed}
            held = {day: read.get(day) or held[day] for day in sorted(stamps)}
        with self._lock:
            for day in known.catalogue.keys() - held.keys() if held is not known.catalogue else ():
                self._held.pop((person, day), None)
            known.catalogue, self._people[person] = held, known
        return held

    def save_catalogue(self, person: str) -> None:
        """The caller holds no other person's lock. One day is soon read again, so it can wait."""
        held = self.catalogue(person)
        with self._lock:
            known = self._people.get(person)
        if known is None or known.saved is held:
            return
        unsaved = sum(known.saved.get(day) is not held[day] for day in held)
        if unsaved > 1:
            with suppress(ErasedError, StoreError), self._store.lock(person):
                if held := self.catalogue(person):  # again, so that nothing erased is told of
                    self._store.put_blob(person, self._name, catalogue.as_bytes(held))
                known.saved = held

    def replace_catalogue(self, person: str) -> None:
        """After an erasure, whose times any zone's catalogue may tell. The caller has the lock."""
        for name in self._store.blobs(person, INDEX):
            if name.endswith(".json"):
                self._store.remove_blob(person, name)
        with self._lock:
            if known := self._people.get(person):
                known.saved = {}
        self.save_catalogue(person)

    def day(self, person: str, day: str, summary: Summary) -> Day:
        """As `summary` has it, or newer."""
        return self._read(person, day, summary.stamp)

    def all(self, person: str) -> list[Scene]:
        return self.of_days(person, lambda summary: True)

    def each(self, person: str) -> Iterator[Scene]:
        """Day by day, and only once they are asked for."""
        for day, summary in self.catalogue(person).items():
            yield from self.day(person, day, summary).scenes

    def of_days(self, person: str, wanted: Callable[[Summary], object]) -> list[Scene]:
        days = self.catalogue(person).items()
        return _in_order(self.day(person, day, one).scenes for day, one in days if wanted(one))

    def between(self, person: str, since: datetime | None, until: datetime | None) -> list[Scene]:
        """Both ends count, and None is open."""
        start = since.timestamp() if since else -math.inf
        end = until.timestamp() if until else math.inf
        scenes = self.of_days(person, lambda summary: summary.overlaps(start, end))
        low = bisect_left(scenes, since, key=_time_of) if since else 0
        return scenes[low : bisect_right(scenes, until, key=_time_of) if until else None]

    def last(self, person: str, count: int, before: datetime | None = None) -> list[Scene]:
        end = before.timestamp() if before else math.inf
        days = [(day, one) for day, one in self.catalogue(person).items() if one.first < end]
        found: list[Scene] = []
        for day, summary in sorted(days, key=lambda pair: -pair[1].last):
            if len(found) == count and summary.last < found[0].at.timestamp():
                break
            scenes = self.day(person, day, summary).scenes
            scenes = scenes[: bisect_left(scenes, before, key=_time_of) if before else None]
            found = _in_order([scenes[-count:], found])[-count:]
        return found

    def first(self, person: str) -> Scene | None:
        start = min((one.first for one in self.catalogue(person).values()), default=None)
        return next(iter(self.of_days(person, lambda summary: summary.first == start)), None)

    def some(self, person: str, ids: Collection[str]) -> dict[str, Scene]:
        """Those of them that are there, read now."""
        records = self._store.records(person, [*map(check_scene_id, ids)]) if ids else {}
        scenes = (self.of(person, scene_id, record) for scene_id, record in records.items())
        return {scene.id: scene for scene in scenes if scene}

    def many(self, person: str, ids: Collection[str]) -> dict[str, Scene]:
        """As `some`, for a good share of their days' scenes."""
        held = self.catalogue(person)
        days = {day: self.day(person, day, held[day]) for day in held.keys() & map(day_of, ids)}
        read = (days[day].by_id.get(one) for one in ids if (day := day_of(one)) in days)
        return {one.scene.id: one.scene for one in read if one and one.scene}

    def ids(self, person: str, day: str) -> Collection[str]:
        """With those of damaged records."""
        return self._days.day(person, day).keys()

    def _saved(self, person: str) -> bytes | None:
        with suppress(StoreError):
            return self._store.blob(person, self._name)
        return None

    def _read(self, person: str, day: str, stamp: str) -> Day:
        with self._lock:
            held = self._held.get((person, day))
        if held and held.summary.stamp == stamp:
            return held
        known, listed = held.by_id if held else {}, self._days.day(person, day)
        by_id = {i: known[i] for i, now in listed.items() if i in known and known[i].stamp == now}
        new = [scene_id for scene_id in listed if scene_id not in by_id]
        records = self._store.records(person, new)
        for one in new:
            scene = self.of(person, one, records[one]) if one in records else None
            by_id[one] = _Read(listed[one], scene, catalogue.digest_of(scene) if scene else b"")
        scenes = _in_order([[read.scene for read in by_id.values() if read.scene]])
        digests, damaged = (by_id[scene.id].digest for scene in scenes), len(by_id) - len(scenes)
        read = Day(catalogue.summary_of(stamp, scenes, digests, damaged, self._zone), scenes, by_id)
        with self._lock:
            self._held[person, day] = read
        return read

    def one(self, person: str, scene_id: str) -> Scene | None:
        """None, with a warning, for a scene that cannot be read: it must not hide the rest."""
        return self.some(person, [scene_id]).get(scene_id)

    def of(self, person: str, scene_id: str, record: Record) -> Scene | None:
        at = self._time(record, "timestamp")
        if at is None:
            log.warning("%s of %s is left out: give it an ISO timestamp.", scene_id, person)
            return None
        picture = partial(self._store.image_path, person, scene_id)
        place = None if is_words_alone(record) else picture if self._store.home else picture()
        words = _text(record, "user_message") or _text(record, "episode_context")
        if record.get("scene_type") == "first_meeting" and is_greeting(words):
            words = None  # Nadine's layout needs that sentence, but nobody said it
        return Scene(
            id=scene_id,
            person=person,
            at=at,
            image_path=cast(Path | None, place),
            description=_text(record, "description"),
            utterance=words,
            speaker=_text(record, "speaker"),
            scene_type=_text(record, "scene_type") or "moment",
            memorability=_number(record, "memorability"),
            emotion_label=_text(record, "emotion_label"),
            intensity=_number(record, "intensity"),
            reason=_text(record, "reason"),
            frame_at=self._time(record, "frame_at"),
            source=_text(record, "source"),
            embedding_model=_text(record, "embedding_model"),
            flaw=_text(record, "flaw"),
            robot=_text(record, "robot"),
            metadata=record,
        )

    def _time(self, record: Record, key: str) -> datetime | None:
        if text := _text(record, key):
            with suppress(InputError):
                return parse_time(text, self._zone)
        return None


def _in_order(lists: Iterable[Iterable[Scene]]) -> list[Scene]:
    return sorted(chain.from_iterable(lists), key=order)


def _time_of(scene: Scene) -> datetime:
    return scene.at


def order(scene: Scene) -> tuple[datetime, bool, str]:
    return scene.at, scene.scene_type != "first_meeting", scene.id


def _text(record: Record, key: str) -> str | None:
    """Cut to the limit and not refused: another program wrote it, and the scene still counts."""
    value = record.get(key)
    return tidy(value[:TEXT_CHARACTERS], "text") if isinstance(value, str) else None


def _number(record: Record, key: str) -> float | None:
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        if abs(number := float(record[key])) < 1e38:  # not NaN, and it fits the index's float32
            return number
    return None
