"""A store's records as `Scene`s, read once and then followed by their changes."""

import logging
import threading
from bisect import bisect_left, insort
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path
from typing import cast

from flashbulb.errors import InputError
from flashbulb.ids import check_scene_id
from flashbulb.limits import TEXT_CHARACTERS
from flashbulb.records import Scene, is_greeting
from flashbulb.store.base import Record, Store, is_words_alone
from flashbulb.text import tidy
from flashbulb.times import parse_time

log = logging.getLogger(__name__)

_PEOPLE_HELD = 32
_FEW = 100  # changes, up to which sorting everything again would take longer


@dataclass
class _Listing:
    cursor: object = None
    scenes: dict[str, Scene] = field(default_factory=dict)
    ordered: tuple[Scene, ...] = ()

    def apply(self, changed: Mapping[str, Scene | None]) -> None:
        old = [self.scenes.pop(scene_id) for scene_id in changed if scene_id in self.scenes]
        new = {scene_id: scene for scene_id, scene in changed.items() if scene}
        self.scenes |= new
        if len(changed) > _FEW:
            ordered = sorted(self.scenes.values(), key=_order)
        else:
            ordered = list(self.ordered)
            for scene in old:
                del ordered[bisect_left(ordered, _order(scene), key=_order)]
            for scene in new.values():
                insort(ordered, scene, key=_order)
        self.ordered = tuple(ordered)


class SceneReader:
    """Notices scenes that other processes and programs add, change or remove."""

    def __init__(self, store: Store, zone: tzinfo) -> None:
        self._store = store
        self._zone = zone
        self._listings: dict[str, _Listing] = {}
        self._lock = threading.Lock()

    def all(self, person: str) -> tuple[Scene, ...]:
        """Oldest first. It is the same object for as long as nothing changes."""
        while True:
            with self._lock:
                listing = self._listings.pop(person, None) or _Listing()
                self._listings[person], cursor = listing, listing.cursor
                if len(self._listings) > _PEOPLE_HELD:
                    del self._listings[next(iter(self._listings))]
            # Not under our lock: a database's connections may all be with those who wait for it.
            changes = self._store.changes(person, cursor)
            changed: dict[str, Scene | None] = dict.fromkeys((*changes.removed, *changes.written))
            for scene_id, record in self._store.records(person, changes.written).items():
                changed[scene_id] = self.of(person, scene_id, record)
            with self._lock:
                if listing.cursor is cursor:
                    if changed:
                        listing.apply(changed)
                    listing.cursor = changes.cursor
                    return listing.ordered

    def one(self, person: str, scene_id: str) -> Scene | None:
        """None, with a warning, for a scene that cannot be read: it must not hide the rest."""
        record = self._store.records(person, [check_scene_id(scene_id)]).get(scene_id)
        return None if record is None else self.of(person, scene_id, record)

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


def _order(scene: Scene) -> tuple[datetime, bool, str]:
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
