"""Finding scenes by their words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from flashbulb.records import Vector
from flashbulb.stems import stems

_SATURATION, _LENGTH_WEIGHT, _USUAL_LENGTH = 1.2, 0.5, 12  # as in BM25
_LONGEST = 30  # stems; a word counts no less in a speech than in a long turn
_IMAGINED = 20  # scenes without any given word, so that a short history has rare words too


class WordIndex:
    """Which rows hold each stem. Rows are only ever added."""

    def __init__(self) -> None:
        self._rows: dict[str, dict[int, float]] = defaultdict(dict)

    def add(self, row: int, text: str | None) -> None:
        found = stems(text)
        damping = _SATURATION * (
            1 + _LENGTH_WEIGHT * (min(len(found), _LONGEST) / _USUAL_LENGTH - 1)
        )
        for stem, count in Counter(found).items():
            self._rows[stem][row] = min(1.0, count * (_SATURATION + 1) / (count + damping))

    def __contains__(self, stem: str) -> bool:
        return stem in self._rows

    def holders(self, stem: str, rows: int) -> Vector:
        """From 0 to 1 for each row."""
        holders, found = self._rows.get(stem, {}), np.zeros(rows, np.float32)
        found[np.fromiter(holders, np.intp)] = np.fromiter(holders.values(), np.float32)
        return found

    def rarities(self, asked: Iterable[str], rows: int) -> dict[str, float]:
        """What share of a question each of its stems is. Rare ones weigh more."""
        own = {s: math.log((rows + _IMAGINED) / (len(self._rows.get(s, ())) + 1)) for s in asked}
        return {stem: rarity / sum(own.values()) for stem, rarity in own.items()}

    def shares(self, asked: Iterable[str], rows: int) -> Vector:
        """For each row, the share of the asked stems that it holds."""
        found = np.zeros(rows, np.float32)
        for stem, rarity in self.rarities(asked, rows).items():
            found += np.float32(rarity) * self.holders(stem, rows)
        return found
