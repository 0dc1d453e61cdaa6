"""The parts that a time is made of: "next June", "the 25th", "at ten past two", "the end of".

A part is fixed ("yesterday"), recurs ("Friday"), or alters another ("the week before").
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import Literal

from flashbulb.recall.periods.spans import (
    Period,
)
from flashbulb.recall.periods.tense import Tense


class Size(IntEnum):
    """Parts are applied in this order, and a time has one of each at most."""

    YEAR, SEASON, MONTH, WEEK, DAY, WEEKDAY, MOVE, HOURS, CLOCK, PORTION = range(10)


@dataclass
class Part:
    kind: str
    size: Size
    narrow: Callable[[Period], Period] = lambda period: period
    """Finds it in, or beside, what the larger parts gave."""
    cycle: str = ""
    """The unit in which it recurs, if it does."""
    fixed: tuple[Period, ...] = ()
    """Its readings, if it needs no larger part."""
    shift: str = ""
    """Which turn of the cycle: "last", "this", "coming", "next", "before last", "after next"."""
    weak: bool = False
    """Whether its words are mostly something else, as "three" and "the second" are."""
    points: Literal["past", "future"] | None = None
    """Where the rest is counted from, whatever the tense: "a week on Friday"."""

    @property
    def alters(self) -> bool:
        return not (self.cycle or self.fixed)


Found = dict[str, str]
Reader = Callable[[Found, datetime, Tense], Part]
DAY_PARTS = {
    "morning": (4, 12), "breakfast": (6, 10), "lunch": (11, 15), "afternoon": (12, 18),
    "tea": (16, 20), "evening": (17, 24), "night": (17, 30), "bedtime": (20, 26), "small": (0, 6),
}  # fmt: skip
_TERMS = {
    "COUNT": r"(?:(?P<count>[#~]?\d{1,4}|an?|half an?) (?:(?:or|to|-) #?(?P<most>\d\d?) )?"
    r"(?P<half>and a half )?(?:odd )?)",
    "UNIT": r"(?:unit:(?P<unit>\w+) (?:or (?P<more>so|#2) |(?P<and_half>and a half ))?)",
    "ABOUT": r"(?:(?:about|around|roughly|nearly|almost|exactly|just over|just under|some) )?",
    "SHIFT": r"(?:(?P<shift>last|next|this|coming) |the )?",
    "AFTER": r"(?:(?P<after>before last|after next|dernier|prochain) (?!unit:|hours:|weekday:))?",
    "YEAR": r"(?P<year>(?:19|20)\d\d) ",
}


def count_of(found: Found) -> float:
    text = found.get("count", "a")
    count = 0.5 if "half" in text else 1 if text[0] == "a" else int(text.lstrip("#~"))
    return count + 0.5 * ("half" in found or "and_half" in found)


class Rules(list[tuple[re.Pattern[str], Reader]]):
    """Patterns of tags, each with its reader. A reader raises ValueError to decline."""

    def reads(self, *patterns: str) -> Callable[[Reader], Reader]:
        def add(reader: Reader) -> Reader:
            for pattern in patterns:
                full = re.sub(r"([A-Z]{4,}) ?", lambda term: _TERMS[term[1]], pattern)
                self.append((re.compile(full), reader))
            return reader

        return add
