"""What each day of a person's scenes holds, so that only the days that matter are read.

It is saved with the search index, and like that it can be deleted.
"""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import tzinfo
from typing import NamedTuple

from flashbulb.records import BROWSER, DEFAULT_SOURCE, Scene
from flashbulb.store.base import INDEX, is_unfinished, is_words_alone
from flashbulb.store.codecs import as_record


class Summary(NamedTuple):
    stamp: str
    """The store's, when the day was read."""
    digest: str
    """Of its scenes. Unlike the stamp, it outlasts a copy of the store."""
    scenes: int
    """With those that are damaged, as are the `pictures`."""
    pictures: int
    unfinished: int
    first: float
    last: float
    dates: Mapping[str, Sequence[int]]
    """Its scenes and its pictures, by their date in the configured zone."""
    sources: Sequence[Sequence[str | None]]
    """Each a robot and a source."""

    def overlaps(self, start: float, end: float) -> bool:
        return self.first <= end and start <= self.last


Catalogue = Mapping[str, Summary]


def digest_of(scene: Scene) -> bytes:
    more = scene.has_picture, *map(scene.metadata.get, ("content_hash", "user_label", "changed"))
    return hashlib.sha256(ascii((scene, more)).encode()).digest()[:8]


def summary_of(
    stamp: str, scenes: Sequence[Scene], digests: Iterable[bytes], damaged: int, zone: tzinfo
) -> Summary:
    dates = [scene.at.astimezone(zone).date().isoformat() for scene in scenes]
    shown = Counter(date for date, scene in zip(dates, scenes, strict=True) if scene.has_picture)
    sources = {(scene.robot, scene.source or DEFAULT_SOURCE) for scene in scenes}
    plain = {(r, BROWSER if s.startswith(f"{BROWSER}:") else s) for r, s in sources}
    return Summary(
        stamp,
        hashlib.sha256(b"".join(digests)).hexdigest()[:16],
        len(scenes) + damaged,
        sum(not is_words_alone(scene.metadata) for scene in scenes) + damaged,
        sum(is_unfinished(scene.metadata) for scene in scenes),
        scenes[0].at.timestamp() if scenes else math.inf,
        scenes[-1].at.timestamp() if scenes else -math.inf,
        {date: [count, shown[date]] for date, count in Counter(dates).items()},
        sorted(map(list, plain), key=str),
    )


def blob_name(zone: str) -> str:
    return f"{INDEX}/days-{hashlib.sha256(zone.encode()).hexdigest()[:8]}.json"


def as_bytes(catalogue: Catalogue) -> bytes:
    text = json.dumps(catalogue, separators=(",", ":")).encode()
    return text + b"\n" + _check(text)


def from_bytes(data: bytes | None) -> Catalogue:
    """Empty if it is damaged in any way."""
    text, _, check = (data or b"").partition(b"\n")
    held = check == _check(text) and as_record(text, None)
    return {day: Summary(*values) for day, values in (held or {}).items()}


def _check(text: bytes) -> bytes:
    return hashlib.sha256(repr(Summary._fields).encode() + text).hexdigest()[:16].encode()
