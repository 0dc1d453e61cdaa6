"""A scene's id, and knowing one that is stored already."""

import hashlib
from collections.abc import Iterator
from datetime import datetime
from itertools import count

from flashbulb.capture.moment import Moment
from flashbulb.config import Config
from flashbulb.store.base import Record, Store


def digest_of(moment: Moment, facts: Record) -> str:
    kind, at = facts.get("scene_type", "moment"), moment.at.isoformat()
    # A first meeting's words hold the person's name, which may change.
    said = None if kind == "first_meeting" else moment.words
    what: tuple[object, ...] = at, kind, facts.get("emotion_label"), said, facts.get("description")
    what += (moment.speaker,) if moment.speaker else ()
    jpeg = moment.picture.jpeg if moment.picture else b""
    return hashlib.sha256(ascii(what).encode() + jpeg).hexdigest()[:32]


class Naming:
    def __init__(self, config: Config) -> None:
        self._by_content = config.selective_memory.scene_ids == "content"
        self._zone = config.zone

    def place(self, store: Store, moment: Moment, digest: str) -> tuple[str, bool]:
        """The id for this content, and whether the content is there already."""
        person, ids = moment.person or "", self._ids(moment.at, digest)
        while True:
            scene_id = next(ids)
            record = store.record(person, scene_id)
            if record is not None:
                if record.get("content_hash") == digest:
                    return scene_id, True
            # A picture with no record, under an id made of the time alone, may be another's.
            elif self._by_content or store.image(person, scene_id) is None:
                return scene_id, False

    def _ids(self, moment: datetime, digest: str) -> Iterator[str]:
        # Nadine's ids are in local time. Ours are in UTC, to be the same on every machine.
        clock = moment if self._by_content else moment.astimezone(self._zone)
        stem = f"scene_{clock:%Y%m%d_%H%M%S}"
        if not self._by_content:
            yield stem
        yield from (f"{stem}_{(int(digest[:6], 16) + step) % 16**6:06x}" for step in count())
