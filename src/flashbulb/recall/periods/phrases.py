"""Putting parts together, and finding the span that they mean.

phrase = time, or two times joined as a range
time   = parts of different sizes, in any order: "at 3 pm on the 25th of July last year"
"""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from flashbulb.recall.periods.grammar import read_part
from flashbulb.recall.periods.part import Part, Size
from flashbulb.recall.periods.spans import DAY, WEEK, Period, days, whole
from flashbulb.recall.periods.tense import Tense

_GLUE = re.compile(r"(?:, )?(?:(?:on|in|of|during|at(?= hours:| holiday:| the )) )?")
_JOINER = re.compile(r"(?:(?:and|but) before|until|to|-|and|or) (?:on |in )?")


@dataclass(frozen=True)
class Time:
    parts: list[Part]
    """The largest first."""
    end: int
    """Where it ends in the line of tags."""

    @property
    def head(self) -> Part:
        return self.parts[0]

    @property
    def kinds(self) -> set[str]:
        return {part.kind for part in self.parts}

    @property
    def recurs(self) -> bool:
        """Whether only the tense says which one is meant."""
        return not (self.head.fixed or self.head.shift)


def read_time(line: str, offset: int, now: datetime, tense: Tense) -> Time | None:
    parts: list[Part] = []
    time, glue = None, ""
    while found := read_part(line, offset, now, tense):
        part, offset = found
        if parts and not _fits(parts, part, glue):
            break
        parts.append(part)
        if part.alters:
            glue = ""
            continue
        if _is_whole(parts):
            time = Time(sorted(parts, key=lambda part: part.size), offset)
        glue = match[0] if (match := _GLUE.match(line, offset)) else ""
        offset += len(glue)
    return time if time and not time.head.alters else None


def _is_whole(parts: list[Part]) -> bool:
    kinds, sizes = {part.kind for part in parts}, {part.size for part in parts}
    if "cardinal" in kinds:  # a bare number is a day beside its month, or at one end of a range
        return "month" in kinds or kinds <= {"cardinal", "year"}
    # A month has several Fridays.
    return Size.WEEKDAY not in sizes or min(sizes) >= Size.WEEK or Size.DAY in sizes


def _fits(parts: list[Part], part: Part, glue: str) -> bool:
    last = parts[-1]
    if any(other.size == part.size or other.kind == "stretch" for other in parts):
        return False
    if part.kind == "cardinal":  # "July 25" and "Friday 25 July", but not "in July, 25 came"
        return last.size >= Size.WEEKDAY or (last.kind == "month" and not glue)
    if last.kind == "cardinal" and all(other.kind != "month" for other in parts):
        return part.kind in ("month", "year") and glue in ("", "of ", ", ")
    if part.kind == "month" and not (glue or last.alters or last.size >= Size.DAY):
        return False
    first, *rest = sorted([*parts, part], key=lambda part: part.size)
    # "Yesterday" and "next Friday" lie inside nothing else, except "next Friday the 13th".
    return not any(
        other.fixed or other.kind == "unit" or (other.shift and first.fixed) for other in rest
    )


def read_second(line: str, first: Time, now: datetime, tense: Tense) -> tuple[str, Time] | None:
    """The other end of a range, and the words that join them."""
    if (joiner := _JOINER.match(line, first.end)) is None:
        return None
    second = read_time(line, joiner.end(), now, tense)
    if second is None or (second.recurs and second.head.size >= Size.HOURS > first.parts[-1].size):
        return None
    return joiner[0].removesuffix("on ").removesuffix("in ").strip(), second


def resolve_both(first: Time, second: Time, now: datetime, tense: Tense) -> list[Period]:
    """The end that says more is found first, and the other from it: "25 to 26 July"."""
    if second.head.kind == "year" and first.head.kind == "month" and "month" not in second.kinds:
        first = replace(first, parts=[second.head, *first.parts])  # "July 25-26, 2023"
        second = replace(second, parts=second.parts[1:] or second.parts)
    if first.recurs and second.head.size < first.head.size:
        end = resolve(second, now, tense)
        return [_choose(_options(first, end.end), end.end - DAY / 24, "past"), end]
    start = resolve(first, now, tense)
    if second.recurs:
        return [start, _choose(_options(second, start.start), start.start, "future")]
    return [start, resolve(second, now, tense)]


def resolve(time: Time, now: datetime, tense: Tense) -> Period:
    """Raises ValueError if there is no such date."""
    head, *rest = time.parts
    if points := next((part.points for part in rest if part.points), None):
        return _narrowed(resolve(replace(time, parts=[head]), now, points), rest)
    if head.kind == "unit":
        later = {"before last": -2, "last": -1, "next": 1, "coming": 1, "after next": 2}
        return _narrowed(whole(head.cycle, now, later.get(head.shift, 0)), rest)
    if head.shift:
        return _narrowed(_shifted(head, now, tense), rest)
    options = _options(time, now)
    if head.kind == "weekday" and len(time.kinds - {"hours", "clock"}) == 1 and tense != "present":
        # On a Friday, "on Friday" is another one.
        options = [option for option in options if option.start.date() != now.date()]
    return _choose(options, now, tense)


def _options(time: Time, now: datetime) -> list[Period]:
    head, *rest = time.parts
    if head.fixed:
        return [_narrowed(period, rest) for period in head.fixed]
    options = []
    weekday = next((part for part in rest if part.kind == "weekday"), None)
    least = int(weekday is not None and head.cycle == "month")
    for turn in (0, -1, 1, -2, 2, -3, 3, -4, 4):  # as far as the next 29th of February
        with suppress(ValueError):
            options.append(_narrowed(whole(head.cycle, now, turn), time.parts))
        if (
            turn > least
            and any(o.end <= now for o in options)
            and any(o.start > now for o in options)
        ):
            break
    if not options:
        raise ValueError("no such date")
    if weekday:
        # "Friday the 13th" is the 13th that is a Friday, if one is near.
        return [o for o in options if weekday.narrow(days(o.start)) == days(o.start)] or options
    return options


def _narrowed(period: Period, parts: list[Part]) -> Period:
    for part in parts:
        if not (part.size == Size.WEEKDAY and period.length < 5 * DAY):  # the day is known
            period = part.narrow(period)
    return period


def _shifted(head: Part, now: datetime, tense: Tense) -> Period:
    turns = [head.narrow(whole(head.cycle, now, turn)) for turn in range(-3, 3)]
    if head.shift == "this":
        return _choose(turns, now, None if head.cycle == "year" and tense == "present" else tense)
    if head.shift.endswith("last"):
        return [turn for turn in turns if turn.end <= now][-len(head.shift.split())]
    coming, following, *_ = (turn for turn in turns if turn.start > now)
    # On a Wednesday, nobody calls tomorrow "next Thursday".
    near = coming.start < min(days(now, 3).end, whole("week", now).end) and head.cycle == "week"
    return following if head.shift == "after next" or (head.shift == "next" and near) else coming


def _choose(options: list[Period], now: datetime, tense: Tense) -> Period:
    """The nearest that fits the tense, or else the nearest."""
    fitting = [o for o in options if (o.start <= now if tense == "past" else o.end > now)]
    return min(
        (tense and fitting) or options, key=lambda o: max(o.start - now, now - o.end, 0 * WEEK)
    )
