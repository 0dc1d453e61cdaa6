"""Finding scenes by their words. Each day has the hashes of its stems, sorted."""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from flashbulb.records import Vector
from flashbulb.stems import stems

CAPTION, UTTERANCE, QUESTION = range(3)

_SATURATION, _LENGTH_WEIGHT, _USUAL_LENGTH = 1.2, 0.5, 12  # as in BM25
_LONGEST = 30  # stems; a word counts no less in a speech than in a long turn
_STEMS_HELD = 64  # a question asks for each of its own several times
_IMAGINED = 20  # scenes without any given word, so that a short history has rare words too


def weighed(part: int, text: str | None) -> Iterator[tuple[int, float]]:
    found = stems(text) if text else []
    damping = _SATURATION * (1 + _LENGTH_WEIGHT * (min(len(found), _LONGEST) / _USUAL_LENGTH - 1))
    for stem, count in Counter(found).items():
        yield _hash(part, stem), min(1.0, count * (_SATURATION + 1) / (count + damping))


class Postings:
    """Of days that follow each other. With the day's number in front, their hashes stay sorted."""

    def __init__(self, days: Sequence[Mapping[str, NDArray[Any]]], starts: Sequence[int]) -> None:
        counts = [len(day["stems"]) for day in days]
        self._days = np.arange(len(days), dtype=np.uint64) << np.uint64(32)
        self._keys = np.repeat(self._days, counts)
        self._rows = np.repeat(np.array(starts[: len(days)], np.int32), counts)
        self._weights = np.zeros(0, np.float32)
        if days:
            self._keys |= np.concatenate([day["stems"] for day in days])
            self._rows += np.concatenate([day["holders"] for day in days])
            self._weights = np.concatenate([day["weights"] for day in days])

    def find(self, key: int) -> tuple[NDArray[np.int32], Vector]:
        wanted = self._days | np.uint64(key)
        first = np.searchsorted(self._keys, wanted)
        counts = np.searchsorted(self._keys, wanted, "right") - first
        places = np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        return self._rows[places], self._weights[places]


class WordIndex:
    """Which rows hold each stem, in one part of their text."""

    def __init__(self, part: int, postings: Sequence[Postings], rows: int) -> None:
        self._part, self._postings, self._rows = part, postings, rows
        self._found: LRUCache[str, tuple[NDArray[np.int32], Vector]] = LRUCache(_STEMS_HELD)

    def __contains__(self, stem: str) -> bool:
        return bool(len(self._find(stem)[0]))

    def holders(self, stem: str) -> Vector:
        """From 0 to 1 for each row."""
        (rows, weights), found = self._find(stem), np.zeros(self._rows, np.float32)
        found[rows] = weights
        return found

    def rarities(self, asked: Iterable[str]) -> dict[str, float]:
        """What share of a question each of its stems is. Rare ones weigh more."""
        own = {s: math.log((self._rows + _IMAGINED) / (len(self._find(s)[0]) + 1)) for s in asked}
        return {stem: rarity / sum(own.values()) for stem, rarity in own.items()}

    def shares(self, asked: Iterable[str]) -> Vector:
        """For each row, the share of the asked stems that it holds."""
        found = np.zeros(self._rows, np.float32)
        for stem, rarity in self.rarities(asked).items():
            rows, weights = self._find(stem)
            found[rows] += np.float32(rarity) * weights
        return found

    def _find(self, stem: str) -> tuple[NDArray[np.int32], Vector]:
        if stem not in self._found:
            found = (one.find(_hash(self._part, stem)) for one in self._postings)
            rows, weights = zip(*found, strict=True)
            self._found[stem] = np.concatenate(rows), np.concatenate(weights)
        return self._found[stem]


def _hash(part: int, stem: str) -> int:
    return zlib.crc32(stem.encode(errors="replace"), part)
