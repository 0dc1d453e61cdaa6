"""One day's scenes as rows: all that ranking needs of them, and none of their text."""

import json
import zlib
from collections.abc import MutableMapping
from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flashbulb.recall.index.keys import key_of, keys_of
from flashbulb.recall.index.saved import TABLE, Arrays, DayRead, Saved, kind_of
from flashbulb.recall.index.word_index import CAPTION, QUESTION, UTTERANCE, weighed
from flashbulb.recall.periods import told_periods
from flashbulb.records import AGENT, Scene
from flashbulb.stems import stems
from flashbulb.store.catalogue import digest_of
from flashbulb.text import sentences, words
from flashbulb.times import zone_name

VERSION = 1
"""Raise it when a row would come out otherwise, as after a change to stems or phrases of time."""

FACTS = np.dtype(
    [
        ("at", "<f8"),
        ("asking", "<f4"),  # the share of the utterance that is questions
        ("told_length", "<f4"),  # the log of the content words outside those
        ("own", "?"),  # it says "I" or "we"
        ("memorability", "<f4"),
        ("meeting", "?"),
        ("speaker", "<i4"),  # by `speaker_number`
        ("only_asks", "?"),  # it has no picture, and its words are all questions
        ("is_reply", "?"),  # it is found together with the question before it
        ("kind", "<u4"),  # this and the next by `code`
        ("feeling", "<u4"),
        ("passages", "<i4"),
    ]
)
TOLD = np.dtype([("row", "<i8"), ("start", "<f8"), ("end", "<f8")])
THE_PERSON, THE_AGENT = 0, 1

_OWN = frozenset(words("i i'm i've i'll i'd my me we we're we've our"))


def code(name: str) -> int:
    """0 for no name."""
    return zlib.crc32(name.encode(errors="replace"))


def speaker_number(speaker: str | None) -> int:
    return (
        THE_PERSON if speaker is None else THE_AGENT if speaker == AGENT else 2 + code(speaker) // 4
    )


class Row(NamedTuple):
    facts: tuple[Any, ...]
    keys: tuple[int, ...]
    words: list[tuple[int, float]]
    told: list[tuple[float, float]]


Known = MutableMapping[tuple[int, bytes], Row]
"""Rows that were made before, so that a day which gains a turn is not all made again."""


@dataclass(eq=False)
class Table:
    day: str
    signature: str
    arrays: Arrays

    def __len__(self) -> int:
        return len(self.arrays["pictures"])

    @cached_property
    def ids(self) -> list[str]:
        return list(json.loads(self.arrays["ids"].tobytes()))

    @cached_property
    def speakers(self) -> list[str]:
        """Third parties."""
        return list(json.loads(self.arrays["speakers"].tobytes()))


def table_for(saved: Saved, day: str, signature: str, zone: tzinfo, known: Known) -> Table:
    """As it was saved, or else built and saved."""
    kind = kind_of(TABLE, VERSION, zone_name(zone))
    if arrays := saved.current(day, kind, signature):
        return Table(day, signature, arrays)
    read, rows = saved.read(day), []
    for scene, said in zip(read.scenes, read.said, strict=True):
        key = key_of(said), digest_of(scene)
        rows.append(row := known.get(key) or _row(scene, said, zone))
        known[key] = row
    table = _table(day, read, rows)
    saved.save(day, kind, table.signature, table.arrays)
    return table


def _table(day: str, read: DayRead, rows: list[Row]) -> Table:
    postings = sorted((key, n, weight) for n, row in enumerate(rows) for key, weight in row.words)
    told = [(n, *period) for n, row in enumerate(rows) for period in row.told]
    speakers = sorted({s.speaker for s in read.scenes if s.speaker not in (None, AGENT)}, key=str)
    arrays: dict[str, NDArray[Any]] = {
        "ids": _as_json([scene.id for scene in read.scenes]),
        "speakers": _as_json(speakers),
        "facts": np.array([row.facts for row in rows], FACTS).view(np.uint8),
        "told": np.array(told, TOLD).view(np.uint8),
        "pictures": np.array([row.keys[0] for row in rows], np.uint64),
        "captions": np.array([row.keys[1] for row in rows], np.uint64),
        "utterances": np.array([key for row in rows for key in row.keys[2:]], np.uint64),
        "stems": np.array([posting[0] for posting in postings], np.uint32),
        "holders": np.array([posting[1] for posting in postings], np.int32),
        "weights": np.array([posting[2] for posting in postings], np.float32),
    }
    return Table(day, read.signature, arrays)


def _row(scene: Scene, said: str | None, zone: tzinfo) -> Row:
    every, keys = sentences(scene.utterance or ""), tuple(keys_of(scene, said))
    tells, asks = (" ".join(s for s in every if s.endswith("?") == asks) for asks in (False, True))
    # "When I was upset" is about the person's own feeling, where that is known.
    feeling = str(scene.metadata.get("user_label") or scene.emotion_label or "")
    facts = (
        scene.at.timestamp(),
        len(asks) / max(1, len(tells) + len(asks)),
        np.log1p(min(len(stems(tells)), 30)),
        not _OWN.isdisjoint(words(tells)),
        scene.memorability or 0,
        scene.scene_type == "first_meeting",
        speaker_number(scene.speaker),
        bool(asks) and not (tells or scene.has_picture),
        said != scene.utterance,
        code(scene.scene_type),
        code(feeling.casefold()),
        len(keys) - 2,
    )
    held = [
        *weighed(CAPTION, scene.description),
        *weighed(UTTERANCE, said),
        *weighed(QUESTION, asks),
    ]
    # A reply takes its tense from the question. A question alone tells of nothing.
    periods = told_periods(said, scene.at.astimezone(zone)) if tells and said else ()
    return Row(facts, keys, held, [(p.start.timestamp(), p.end.timestamp()) for p in periods])


def _as_json(texts: list[Any]) -> NDArray[np.uint8]:
    return np.frombuffer(json.dumps(texts).encode(), np.uint8)
