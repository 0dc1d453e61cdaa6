"""Parts that alter the one after them: "the end of", "the Friday before", "a week on"."""

from datetime import datetime

from flashbulb.recall.periods.part import DAY_PARTS, Found, Part, Rules, Size, count_of
from flashbulb.recall.periods.spans import (
    DAY,
    HOUR,
    WEEK,
    Period,
    days,
    hours,
    midnight,
    moved,
    weekend_in,
    whole,
)
from flashbulb.recall.periods.tense import Tense

RULES = Rules()


@RULES.reads(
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


@RULES.reads(
    r"(?:the )?(?P<nth>[1-5]th|last|final) (?:#?(?P<many>[2-9]) |~(?P<some>\d) )?"
    r"(?:unit:(?P<unit>day|week)|(?P<weekend>weekend)|weekday:(?P<weekday>\d)) "
    r"(?:of|in) (?=(?:the |this |last |next )?(?:month:|season:|unit:month|unit:year|\d{4} ))"
)
def _nth(found: Found, now: datetime, tense: Tense) -> Part:
    nth = int(found["nth"][0]) - 1 if found["nth"][0].isdigit() else -1
    length = int(found.get("many") or found.get("some", "1"))
    if found.get("unit") != "day":
        length *= 7
    elif "some" in found:  # "the last few days" are about five
        length = 2 * length - 1

    def narrow(period: Period) -> Period:
        start = (period.end if nth < 0 else period.start) + nth * length * DAY
        if "unit" in found:
            return days(start, length)
        day = days(start + (int(found.get("weekday", 5)) - start.weekday()) % 7 * DAY)
        return weekend_in(day) if "weekend" in found else day

    return Part("nth", Size.MOVE, narrow)


@RULES.reads(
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
            return weekend_in(day) if "weekend" in found else day
        if "hours" in found:
            return hours(day.start, *DAY_PARTS[found["hours"]])
        edge = day.start if sign > 0 else day.end
        other = moved(edge, found.get("unit", "day"), sign)
        return Period(min(edge, other), max(edge, other))

    return Part("beside", Size.MOVE, narrow)


@RULES.reads(
    r"the (?:(?P<week>unit:week) (?:of|beginning|commencing|starting)|weekend of) "
    r"(?=(?:the )?(?:\d|month:\d+ \d|holiday:))"
)
def _around(found: Found, now: datetime, tense: Tense) -> Part:
    if "week" in found:
        return Part("around", Size.MOVE, lambda period: whole("week", period.middle))
    return Part("around", Size.MOVE, weekend_in)


@RULES.reads(
    r"ABOUT COUNT UNIT (?P<side>before|after) (?=(?:the |last |next )?(?:\d|\w+:\d|yest|tomo))",
    r"ABOUT COUNT unit:(?P<unit>week|fortnight|year) (?P<side>ago) (?=today |yesterday |tomorrow )",
    r"ABOUT COUNT unit:(?P<unit>week|fortnight|year) (?P<side>ago) (?=(?:last|this) weekday:)",
    r"COUNT unit:(?P<unit>week|fortnight) (?:(?P<side>on|from|come|this|next|last) (?=weekday:)"
    r"|(?:from )?(?=today |tomorrow |(?P<past>yesterday) ))",
)
def _offset(found: Found, now: datetime, tense: Tense) -> Part:
    side = found.get("side", "")
    counted = side in ("before", "after")
    back = side in ("before", "ago", "last") or "past" in found
    back = back or (tense == "past" and side in ("", "on"))
    count = -count_of(found) if back else count_of(found)

    def narrow(period: Period) -> Period:
        start, end = (moved(at, found["unit"], count) for at in (period.start, period.end))
        return Period(start, end)

    return Part(
        "offset", Size.MOVE, narrow, points=None if counted else "past" if back else "future"
    )
