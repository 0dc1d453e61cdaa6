"""Which rows follow on from each other in time."""

import numpy as np
from numpy.typing import NDArray

from flashbulb.records import Vector

# Seconds. Longer than a conversation's gap, since people who write take their time to answer.
_PAUSE = 1800


class Sittings:
    def __init__(self, at: NDArray[np.float64]) -> None:
        self._order = np.argsort(at, kind="stable")
        opens = np.diff(at[self._order], prepend=-np.inf) > _PAUSE
        self._starts, self._numbers = np.flatnonzero(opens), np.cumsum(opens) - 1
        self._places = np.empty_like(self._order)
        self._places[self._order] = np.arange(len(at))
        self._beside: dict[int, NDArray[np.intp]] = {}

    def __len__(self) -> int:
        return len(self._order)

    def beside(self, step: int) -> NDArray[np.intp]:
        """For each row, the one that many turns later in its sitting, or -1."""
        if step not in self._beside:
            there = np.clip(self._places + step, 0, len(self) - 1)
            same = self._numbers[there] == self._numbers[self._places]
            same &= there == self._places + step
            self._beside[step] = np.where(same, self._order[there], -1)
        return self._beside[step]

    def shifted(self, values: Vector, step: int) -> Vector:
        """For each row, the value of that other row, or 0."""
        return np.take(np.pad(values, (0, 1)), self.beside(step))

    def best(self, values: Vector) -> Vector:
        """For each row, the highest value in its sitting."""
        highest: Vector = np.maximum.reduceat(values[self._order], self._starts)
        return np.take(highest, self._numbers[self._places])

    def of(self, row: int) -> NDArray[np.intp]:
        """The rows of its sitting, oldest first."""
        return np.compress(self._numbers == self._numbers[self._places[row]], self._order)

    def around(self, row: int, reach: int) -> list[int]:
        """It and so many rows on either side, oldest first."""
        place = int(self._places[row])
        return list(self._order[max(0, place - reach) : place + reach + 1].tolist())
