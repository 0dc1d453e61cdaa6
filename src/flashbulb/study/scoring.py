"""Equal storage, marked moments, and intervals over participants."""

import hashlib
import math
from collections.abc import Sequence
from statistics import mean, stdev
from typing import NamedTuple

from flashbulb.study.material import Material, Span
from flashbulb.study.rows import Row
from flashbulb.times import seconds_between

_NEAR = 2.0  # seconds by which a mark, or an appraisal, may be off
# Student's t at 97.5%, by degrees of freedom. Past these, a series is within 0.2% of it.
_T = 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306


class Estimate(NamedTuple):
    mean: float
    low: float | None
    high: float | None
    participants: int


def ranked(rows: Sequence[Row]) -> list[int]:
    """A person's moments as the policy would take them: those that it kept, then those it let go.

    Each group goes by score. Equal scores go by lot, so that the start of a session has no edge.
    """

    def order(number: int) -> tuple[bool, float, bytes]:
        row = rows[number]
        lot = hashlib.sha256(ascii((row.session, row.offset, row.kind)).encode()).digest()
        return not row.kept, -row.score, lot

    own = (n for n, row in enumerate(rows) if not row.speaker and (row.kept or row.by_policy))
    numbers, seen = [], set()
    for number in sorted(own, key=order):
        row = rows[number]
        turn = row.session, row.file, row.input_row
        # A timer may judge one turn many times, and that offers no further moment.
        if row.kept or row.file is None or turn not in seen:
            numbers.append(number)
        seen.add(turn)
    return numbers


def holders(rows: Sequence[Row], material: Material, span: Span) -> set[int]:
    """The rows that hold a moment: the turns spoken in it, and what has no words and is near it."""
    first, last = span

    def away(start: float, end: float) -> float:
        return max(start - last, first - end)

    spoken = {
        turn.row: away(*(seconds_between(material.start, t) for t in (turn.at, turn.until)))
        for turn in material.turns
        if turn.words and not turn.speaker
    }
    meant = {row for row, gap in spoken.items() if gap < 0}
    if not meant and (gap := min(spoken.values(), default=math.inf)) <= _NEAR:
        meant = {[row for row in spoken if spoken[row] == gap][-1]}
    return {
        number
        for number, row in enumerate(rows)
        if row.session == material.name and not row.speaker
        if (row.input_row in meant if row.kind == "words" else away(row.offset, row.end) <= _NEAR)
    }


def estimate(values: Sequence[float], least: float = 0, most: float = math.inf) -> Estimate:
    """Their mean, with its 95% interval by Student's t."""
    middle, free = mean(values), len(values) - 1
    if not free:
        return Estimate(middle, None, None, 1)
    factor = _T[free - 1] if free <= len(_T) else 1.96 + 2.372 / free + 2.82 / free**2
    reach = factor * stdev(values) / math.sqrt(len(values))
    return Estimate(middle, max(least, middle - reach), min(most, middle + reach), len(values))
