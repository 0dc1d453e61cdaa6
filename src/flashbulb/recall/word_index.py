"""Finding scenes by their words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from flashbulb.records import Vector
from flashbulb.stems import stems

_SATURATION, _LENGTH_WEIGHT, _USUAL_LENGTH = 1.2, 0.5, 12  # as in BM25
_IMAGINED = 20  # scenes without any given word, so that a short history has rare words too


class WordIndex:
    """Which rows hold each stem. Rows are only ever added."""

    def __init__(self) -> None:
        self._rows: dict[str, dict[int, float]] = defaultdict(dict)

    def add(self, row: int, text: str | None) -> None:
        found = stems(text)
        damping = _SATURATION * (1 + _LENGTH_WEIGHT * (len(found) / _USUAL_LENGTH - 1))
        for stem, count in Counter(found).items():
            self._rows[stem][row] = min(1.0, count * (_SATURATION + 1) / (count + damping))

    def shares(self, asked: Iterable[str], rows: int) -> Vector:
        """For each row, the share of the asked stems that it holds. Rare ones weigh more."""
        found, whole = np.zeros(rows, np.float32), 0.0
        for stem in asked:
            holders = self._rows.get(stem, {})
            rarity = math.log((rows + _IMAGINED) / (len(holders) + 1))
            whole += rarity
            places = np.fromiter(holders, np.intp, len(holders))
            found[places] += rarity * np.fromiter(holders.values(), np.float32, len(holders))
        return found / np.float32(whole or 1)
