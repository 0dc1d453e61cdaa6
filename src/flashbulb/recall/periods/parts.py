"""The parts that a time is made of: "next June", "the 25th", "at ten past two", "the end of".

A part is fixed ("yesterday"), recurs ("Friday"), or alters another ("the week before").
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import Literal

from flashbulb.recall.periods.holidays import holiday
from flashbulb.recall.periods.spans import (
    DAY,
    HOUR,
    WEEK,
    Period,
    days,
    hours,
    hull,
    midnight,
    months,
    moved,
    whole,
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
_RULES: list[tuple[re.Pattern[str], Reader]] = []
_NIGHT_ENDS = 4
_HOURS = {
    "morning": (4, 12), "breakfast": (6, 10), "lunch": (11, 15), "afternoon": (12, 18),
    "tea": (16, 20), "evening": (17, 24), "night": (17, 30), "bedtime": (20, 26),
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
_SHIFTS = {"dernier": "last", "prochain": "next"}


def _rule(*patterns: str) -> Callable[[Reader], Reader]:
    """The earliest rule that matches is taken."""

    def add(reader: Reader) -> Reader:
        for pattern in patterns:
            full = re.sub(r"([A-Z]{4,}) ?", lambda term: _TERMS[term[1]], pattern)
            _RULES.append((re.compile(full), reader))
        return reader

    return add


def _shift(found: Found) -> str:
    shift = found.get("after") or found.get("shift", "")
    return _SHIFTS.get(shift, shift)


def _count(found: Found) -> float:
    text = found.get("count", "a")
    count = 0.5 if "half" in text else 1 if text[0] == "a" else int(text.lstrip("#~"))
    return count + 0.5 * ("half" in found or "and_half" in found)


def _waking_day(now: datetime) -> datetime:
    """In the small hours, the day that began yesterday is still going on."""
    return midnight(now - _NIGHT_ENDS * HOUR)


def _weekday_in(period: Period, weekday: int) -> Period:
    return days(period.middle + (weekday - period.middle.weekday()) * DAY)


def _weekend_in(period: Period) -> Period:
    return hours(_weekday_in(period, 4).start, 18, 72)


# Parts that alter the one after them


@_rule(
    r"(?:the )?(?:very |tail |back )?(?P<which>start|beginning|middle|end|rest|remainder) of ",
    r"(?:the )?(?P<which>whole|all) (?:of |to )?",
    r"(?:the )?(?P<which>1th|2th|latter) half of ",
    r"(?:the )?(?P<which>early|mid|late|earlier|later|début|fin) (?:on )?(?:in |part of )?",
)
def _portion(found: Found, now: datetime, tense: Tense) -> Part:
    which = found["which"]
    first, last = {
        **dict.fromkeys(["start", "beginning", "early", "début"], (0, 1 / 3)),
        **dict.fromkeys(["middle", "mid"], (0.3, 0.7)),
        **dict.fromkeys(["end", "late", "fin"], (2 / 3, 1)),
        "1th": (0, 0.5),
        "2th": (0.5, 1),
        "latter": (0.5, 1),
    }.get(which, (0, 1))

    def narrow(period: Period) -> Period:
        if which in ("whole", "all"):
            return period
        if (first, last) == (0, 1):  # "earlier", "later" and "the rest" count from the present
            if not period.start < now < period.end or period.length < 2 * DAY:
                return period
            return Period(period.start, now) if which == "earlier" else Period(now, period.end)
        start, end = (period.start + period.length * share for share in (first, last))
        if period.length < 2 * DAY:
            return Period(start, end)
        if period.length == WEEK and last == 1:  # a week ends on Friday as much as on Sunday
            start = min(start, period.start + 3 * DAY)
        return Period(midnight(start), days(end - HOUR).end)

    return Part("portion", Size.PORTION, narrow)


@_rule(
    r"(?:the )?(?P<nth>[1-5]th|last|final) (?:#?(?P<many>[2-9]) |~(?P<some>\d) )?"
    r"(?:unit:(?P<unit>day|week)|(?P<weekend>weekend)|weekday:(?P<weekday>\d)) "
    r"(?:of|in) (?=(?:the |this |last |next )?(?:month:|season:|unit:month|unit:year|\d{4} ))"
)
def _nth(found: Found, now: datetime, tense: Tense) -> Part:
    nth = int(found["nth"][0]) - 1 if found["nth"][0].isdigit() else -1
    length = int(found.get("many") or found.get("some", "1")) * (
        1 if found.get("unit") == "day" else 7
    )

    def narrow(period: Period) -> Period:
        start = (period.end if nth < 0 else period.start) + nth * length * DAY
        if "unit" in found:
            return days(start, length)
        day = days(start + (int(found.get("weekday", 5)) - start.weekday()) % 7 * DAY)
        return _weekend_in(day) if "weekend" in found else day

    return Part("nth", Size.MOVE, narrow)


@_rule(
    r"(?:(?:the |last |the last )(?:unit:(?P<unit>day|week|month|year)|hours:(?P<hours>\w+)"
    r"|(?P<weekend>weekend)|weekday:(?P<weekday>\d))|unit:(?P<day>day)) (?P<side>before|after) "
    r"(?!(?:last|next) (?!unit:|hours:|weekday:|holiday:|weekend))",
)
def _beside(found: Found, now: datetime, tense: Tense) -> Part:
    sign = 1 if found["side"] == "after" else -1

    def narrow(period: Period) -> Period:
        day = days(period.end if sign > 0 else period.start - DAY)
        if "weekday" in found or "weekend" in found:
            weekday = int(found.get("weekday", 5 if sign > 0 else 6))
            day = days(day.start + sign * (sign * (weekday - day.start.weekday()) % 7) * DAY)
            return _weekend_in(day) if "weekend" in found else day
        if "hours" in found:
            return hours(day.start, *_HOURS[found["hours"]])
        edge = day.start if sign > 0 else day.end
        return Period(*sorted([edge, moved(edge, found.get("unit", "day"), sign)]))

    return Part("beside", Size.MOVE, narrow)


@_rule(
    r"the (?:(?P<week>unit:week) (?:of|beginning|commencing|starting)|weekend of) "
    r"(?=(?:the )?(?:\d|month:\d+ \d|holiday:))"
)
def _around(found: Found, now: datetime, tense: Tense) -> Part:
    if "week" in found:
        return Part("around", Size.MOVE, lambda period: whole("week", period.middle))
    return Part("around", Size.MOVE, _weekend_in)


@_rule(
    r"ABOUT COUNT UNIT (?P<side>before|after) (?=(?:the |last |next )?(?:\d|\w+:\d|yest|tomo))",
    r"COUNT unit:(?P<unit>week|fortnight|year) (?P<side>ago) (?=today |yesterday |tomorrow )",
    r"COUNT unit:(?P<unit>week|fortnight|year) (?P<side>ago) (?=(?:last|this) weekday:)",
    r"COUNT unit:(?P<unit>week|fortnight) (?:(?P<side>on|from|come|this|next|last) (?=weekday:)"
    r"|(?:from )?(?=today |tomorrow |(?P<past>yesterday) ))",
)
def _offset(found: Found, now: datetime, tense: Tense) -> Part:
    side = found.get("side", "")
    counted = side in ("before", "after")
    back = side in ("before", "ago", "last") or "past" in found
    back = back or (tense == "past" and side in ("", "on"))
    count = -_count(found) if back else _count(found)

    def narrow(period: Period) -> Period:
        return Period(*(moved(at, found["unit"], count) for at in (period.start, period.end)))

    return Part(
        "offset", Size.MOVE, narrow, points=None if counted else "past" if back else "future"
    )


# Parts that are fixed by the present


@_rule(
    r"ABOUT COUNT UNIT (?P<ago>ago|back) ",
    r"(?P<ago>ilya) COUNT (?:UNIT |an )",
    r"in ABOUT COUNT UNIT (?:'s )?(?:time|from now) ",
    r"ABOUT COUNT UNIT (?:from now|from today|to go|(?P<unsure>away)) ",
    r"(?P<unsure>in|within) (?:another )?ABOUT COUNT UNIT ",
)
def _distance(found: Found, now: datetime, tense: Tense) -> Part:
    unit, count, sign = found.get("unit", "year"), _count(found), -1 if "ago" in found else 1
    if "unsure" in found and (tense == "past" or (unit == "minute" and count < 5)):
        raise ValueError("it is how long something took")
    if found.get("unsure") == "away" and unit in ("minute", "hour"):
        raise ValueError("it is how far")
    then = moved(now, unit, sign * count)
    if found["count"][0] == "~":
        ends = [moved(now, unit, sign * (2 * count + 1)), moved(now, unit, sign)]
    elif unit == "day":
        ends = [days(then).start, days(then).end]
    else:  # nobody means "two weeks ago" to the minute
        step = abs(moved(now, "week" if unit == "fortnight" else unit, sign) - now)
        slack = max(abs(then - now) / (8 if unit == "year" else 4), step * min(count, 1) * 0.6)
        ends = [then - slack, then + slack]
    if "most" in found or "more" in found:
        furthest = moved(now, unit, sign * int(found.get("most", count + 1)))
        ends += [days(furthest).start, days(furthest).end] if unit == "day" else [furthest]
    if found.get("unsure") == "within":
        ends.append(now)
    size = {"year": Size.YEAR, "decade": Size.YEAR, "month": Size.MONTH, "day": Size.DAY}.get(
        unit, Size.CLOCK if unit in ("minute", "hour") else Size.WEEK
    )
    return Part("distance", size, fixed=(Period(min(ends), max(ends)),))


@_rule(r"this time (?P<side>last|next) unit:(?P<unit>week|month|year) ")
def _this_time(found: Found, now: datetime, tense: Tense) -> Part:
    then = moved(now, found["unit"], -1 if found["side"] == "last" else 1)
    slack = {"week": 0, "month": 3, "year": 15}[found["unit"]]
    return Part("distance", Size.YEAR, fixed=(days(then - slack * DAY, 2 * slack + 1),))


@_rule(
    r"COUNT (?:(?P<night>nights)|weekends|weekdays:(?P<weekday>\d)|seasons:(?P<month>\d+)) "
    r"(?:ago|back) "
)
def _turns_ago(found: Found, now: datetime, tense: Tense) -> Part:
    def turn(ago: int) -> Period:
        if "night" in found:
            return hours(now - ago * DAY, *_HOURS["night"])
        if "month" in found:
            return months(now, int(found["month"]) - 12 * ago, 3)
        week = whole("week", now, -ago)
        return _weekday_in(week, int(found["weekday"])) if "weekday" in found else _weekend_in(week)

    count = int(_count(found)) - ("night" not in found and turn(0).end <= now)
    spread = (count - 1, count + 2) if found["count"][0] == "~" else (count,)
    size = Size.SEASON if "month" in found else Size.DAY
    return Part("distance", size, fixed=(hull(map(turn, spread)),))


@_rule(
    r"(?:the|these) (?P<side>last|past) COUNT?UNIT (?!of |at |in |i |we )",
    r"(?:the|these) (?P<side>last|past) COUNT?UNIT (?=i |we )(?<!unit:day )",
    r"(?:(?:the )?(?P<side>next)|coming) COUNT UNIT ",
    r"(?:(?<=in )|(?<=over )|(?<=for )|(?<=during ))the (?P<side>next) UNIT ",
    r"(?P<side>last|past) COUNT UNIT (?!of )",
    r"the UNIT ahead ",
    r"coming UNIT ",
)
def _stretch(found: Found, now: datetime, tense: Tense) -> Part:
    count = _count(found) * (2 if found.get("count", "")[:1] == "~" else 1)
    count = max(count + ("more" in found), int(found.get("most", 0)))
    if found.get("side") in ("last", "past"):
        period = Period(moved(now, found["unit"], -count), now + HOUR / 3600)
    elif tense == "past":
        raise ValueError("it follows on from a story")
    else:
        period = Period(now, moved(now, found["unit"], count))
    return Part("stretch", Size.YEAR, fixed=(period,))


@_rule(r"(?P<name>yesterday|today|tomorrow|ereyesterday|overmorrow) ")
def _named_day(found: Found, now: datetime, tense: Tense) -> Part:
    name = found["name"]
    if name == "today":
        period = days(now) if tense == "future" else Period(_waking_day(now), days(now).end)
        return Part("today", Size.DAY, fixed=(period,))
    later = {"ereyesterday": -2, "yesterday": -1, "tomorrow": 1, "overmorrow": 2}[name]
    first = _waking_day(now) if later > 0 else now
    return Part("day", Size.DAY, fixed=(days(first + later * DAY),))


@_rule(
    r"tonight ",
    r"this hours:(?P<hours>\w+) ",
    r"(?P<last>last) hours:(?P<hours>night|evening) (?!of )",
    r"the hours:night (?P<last>before last) ",
)
def _named_hours(found: Found, now: datetime, tense: Tense) -> Part:
    name = found.get("hours", "night")
    if "last" in found:
        period = hours(now - len(found["last"].split()) * DAY, *_HOURS[name])
        return Part("day", Size.HOURS, fixed=(period,))
    day = _waking_day(now)
    if day.day != now.day and name in ("evening", "night"):
        period = hours(day, *_HOURS["night"])
    else:
        period = hours(day if tense == "past" else now, *_HOURS[name])
    return Part("today", Size.HOURS, fixed=(period,))


@_rule(
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?) ",
    r"(?P<one>\d\d?)(?P<by>[-/.])(?P<other>\d\d?)[-/.](?P<year>(?:19|20)?\d\d) ",
    r"(?P<one>\d\d?)/(?P<other>\d\d?) ",
)
def _figures(found: Found, now: datetime, tense: Tense) -> Part:
    if "month" in found:
        orders = [(int(found["month"]), int(found["day"]))]
    else:
        one, other = int(found["one"]), int(found["other"])
        # Only Americans put the month first, and they do not write it with points.
        orders = [(other, one)] if found.get("by") == "." else [(other, one), (one, other)]
    years = [int(found["year"])] if "year" in found else [now.year + n for n in (-1, 0, 1)]
    if years[0] < 100:
        years = [years[0] + (2000 if years[0] <= now.year % 100 + 10 else 1900)]
    firsts = [(months(now.replace(y, 1, 1), m), d) for y in years for m, d in orders if 0 < m < 13]
    readings = [days(m.start + (d - 1) * DAY) for m, d in firsts if 0 < d <= m.length.days]
    if not readings:
        raise ValueError("no such date")
    return Part("figures", Size.DAY, fixed=tuple(readings), weak=len(found.get("year", "")) < 4)


@_rule(r"(?:the )?decade:(?P<year>\d+) ")
def _decade(found: Found, now: datetime, tense: Tense) -> Part:
    return Part("decade", Size.YEAR, fixed=(months(now.replace(int(found["year"]), 1, 1), 1, 120),))


@_rule(r"(?:the unit:year )?YEAR ", r"'(?P<short>\d\d) ", r"(?<=\bin )#(?P<spoken>[4-9]\d) ")
def _year(found: Found, now: datetime, tense: Tense) -> Part:
    year = int(found.get("year") or found.get("short") or found["spoken"])
    if "spoken" in found and tense != "past":
        raise ValueError("it is a number")
    if year < 100:
        year += 2000 if year <= now.year % 100 else 1900
    return Part("year", Size.YEAR, fixed=(whole("year", now.replace(year, 1, 1)),))


# Parts that recur


@_rule(r"SHIFT (?:unit:month of )?month:(?P<month>\d+) AFTER ")
def _month(found: Found, now: datetime, tense: Tense) -> Part:
    month = int(found["month"])
    return Part("month", Size.MONTH, lambda p: months(p.middle, month), "year", shift=_shift(found))


@_rule(r"SHIFT unit:(?P<unit>week|month|year) (?:ci )?AFTER ")
def _calendar(found: Found, now: datetime, tense: Tense) -> Part:
    unit = found["unit"]
    return Part("unit", Size[unit.upper()], cycle=unit, shift=_shift(found))


@_rule(r"SHIFT weekend AFTER ")
def _weekend(found: Found, now: datetime, tense: Tense) -> Part:
    return Part("weekend", Size.WEEKDAY, _weekend_in, "week", shift=_shift(found))


@_rule(r"SHIFT season:(?P<month>\d+) (?:holidays |break |vacation )?AFTER ")
def _season(found: Found, now: datetime, tense: Tense) -> Part:
    month = int(found["month"])
    return Part(
        "season", Size.SEASON, lambda p: months(p.middle, month, 3), "year", shift=_shift(found)
    )


@_rule(r"(?<=\bin )the holiday:0 ")
def _new_year(found: Found, now: datetime, tense: Tense) -> Part:
    return Part("season", Size.SEASON, lambda p: months(p.middle, 1), "year")


@_rule(r"SHIFT holiday:(?P<number>\d+) AFTER ")
def _holiday(found: Found, now: datetime, tense: Tense) -> Part:
    number = int(found["number"])
    return Part(
        "holiday", Size.DAY, lambda p: holiday(number, p.middle), "year", shift=_shift(found)
    )


@_rule(r"SHIFT weekday:(?P<weekday>\d) (?:(?P<week>unit:week) |(?P<gone>gone) |AFTER )")
def _weekday(found: Found, now: datetime, tense: Tense) -> Part:
    weekday = int(found["weekday"])
    # "Friday week" and "Friday gone"
    shift = "after next" if "week" in found else "last" if "gone" in found else _shift(found)
    return Part("weekday", Size.WEEKDAY, lambda p: _weekday_in(p, weekday), "week", shift=shift)


@_rule(r"(?:(?:the )?hours:(?P<hours>\w+)) (?:of (?=the \d|\d|\w+:\d))?")
def _hours(found: Found, now: datetime, tense: Tense) -> Part:
    first, last = _HOURS[found["hours"]]
    return Part("hours", Size.HOURS, lambda p: hours(p.start, first, last), "day", weak=True)


def _clock_pattern(n: str) -> str:
    return (
        rf"(?:(?:(?:a )?(?P<lead{n}>half|quarter|#?(?:5|10|20|25)) (?:unit:minute )?"
        rf"(?P<way{n}>past|to) |(?P<half{n}>half) )?"
        rf"(?:#?(?P<hour{n}>[01]?\d|2[0-4])(?:[:.](?P<minute{n}>[0-5]\d)(?P<full{n}>h)?"
        rf"| #(?P<said{n}>[1-5]\d))?|(?P<noon{n}>noon|midnight)) "
        rf"(?P<oclock{n}>oclock )?(?:(?P<m{n}>am|pm) )?(?:ish )?)"
    )


def _readings(found: Found, n: str) -> list[float]:
    """The hours of the day that it may mean."""
    hour = float(found.get(f"hour{n}") or (12 if found[f"noon{n}"] == "noon" else 24))
    lead = found.get(f"lead{n}") or found.get(f"half{n}") or "0"
    minutes = {"half": 30, "quarter": 15}.get(lead) or int(lead.lstrip("#"))
    minutes *= -1 if found.get(f"way{n}") == "to" else 1
    minutes += int(found.get(f"minute{n}") or found.get(f"said{n}", "0"))
    if hour > 12 or found.get(f"hour{n}", "0")[0] == "0" or f"full{n}" in found:
        starts = [hour]
    elif f"m{n}" in found:
        starts = [hour % 12 + 12 * (found[f"m{n}"] == "pm")]
    else:
        starts = [hour % 12, hour % 12 + 12]
    return [start + minutes / 60 for start in starts]


_NO_DATE = r"(?!month:|unit:|(?:(?:and|to|-) \d+(?:th)? )(?:of )?month:)"


@_rule(
    rf"(?:between|from) {_clock_pattern('')}(?:and|to|until|-) {_clock_pattern('2')}{_NO_DATE}",
    rf"(?P<at>at|around|about|by|before|after|until|since|for) ABOUT {_clock_pattern('')}"
    rf"(?:(?:-|until) {_clock_pattern('2')})?{_NO_DATE}",
    rf"(?=(?:\S+ ){{0,3}}(?:am|pm|oclock|past|noon|midnight) |\d\d?:\d\d|half #|(?:a )?quarter )"
    rf"{_clock_pattern('')}(?:(?:-|to|until) {_clock_pattern('2')})?{_NO_DATE}",
)
def _clock(found: Found, now: datetime, tense: Tense) -> Part:
    firsts = _readings(found, "")
    lasts = _readings(found, "2") if "hour2" in found or "noon2" in found else []
    if lasts and len(firsts) > len(lasts):  # "from 2 to 4 pm"
        firsts = [max((hour for hour in firsts if hour < lasts[0]), default=firsts[-1])]
    marks = ("way", "half", "minute", "noon", "oclock", "m")
    weak = not any(mark + n in found for mark in marks for n in ("", "2"))
    if weak and found.get("at", "at") in ("for", "since", "until", "about", ""):
        raise ValueError("it is a number")

    def narrow(period: Period) -> Period:
        day = midnight(period.start)
        times = [day + (hour + extra) * HOUR for hour in firsts for extra in (0, 24)]
        if period.length < DAY:
            times = [min(times, key=lambda at: abs(at - period.middle))]
        else:  # "at three" is in the afternoon, but "at eight" may be either
            times = [at for at in times[::2] if 6 <= at.hour < 23] or times[:1]
        if lasts:
            ends = (day + (hour + extra) * HOUR for hour in lasts for extra in (0, 24))
            return Period(times[0], min(at for at in ends if at > times[0]))
        near = hull(Period(at - HOUR, at + HOUR) for at in times)
        if found.get("at") in ("before", "until"):
            return Period(min(period.start, near.start), times[-1])
        if found.get("at") in ("after", "since"):
            return Period(times[0], max(period.end, near.end))
        return near

    return Part("clock", Size.CLOCK, narrow, "day", weak=weak)


@_rule(
    r"(?:the )?(?P<day>[12]?\d|3[01])(?P<ordinal>th) ",
    r"(?:the )?(?P<day>[0-2]?\d|3[01]) (?!unit:)",
    r"#(?P<day>1[3-9]|2\d|3[01]) (?!unit:)",
)
def _date(found: Found, now: datetime, tense: Tense) -> Part:
    day = int(found["day"])
    kind = "ordinal" if "ordinal" in found else "cardinal"
    return Part(kind, Size.DAY, lambda p: days(p.middle.replace(day=day)), "month", weak=True)


# One pattern for all the rules finds where a part begins, and by which rule, in a single pass.
ANY_PART = re.compile(
    r"(?<![^ ])(?:"
    + "|".join("(" + re.sub(r"\(\?P<\w+>", "(?:", rule.pattern) + ")" for rule, _ in _RULES)
    + ")"
)


def read_part(line: str, offset: int, now: datetime, tense: Tense) -> tuple[Part, int] | None:
    """The part that begins at `offset` in a line of tags, and where it ends."""
    if (first := ANY_PART.match(line, offset)) is None:
        return None
    for pattern, reader in _RULES[(first.lastindex or 1) - 1 :]:
        if match := pattern.match(line, offset):
            found = {name: value for name, value in match.groupdict().items() if value}
            try:
                return reader(found, now, tense), match.end()
            except (ValueError, OverflowError):
                continue
    return None
