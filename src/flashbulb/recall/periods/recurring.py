"""Parts that come round again: "June", "next Friday", "Easter", "the 25th"."""

from datetime import datetime

from flashbulb.recall.periods.holidays import holiday
from flashbulb.recall.periods.part import DAY_PARTS, Found, Part, Rules, Size
from flashbulb.recall.periods.spans import (
    days,
    hours,
    months,
    weekday_in,
    weekend_in,
)
from flashbulb.recall.periods.tense import Tense

RULES = Rules()
_SHIFTS = {"dernier": "last", "prochain": "next"}


def _shift(found: Found) -> str:
    shift = found.get("after") or found.get("shift", "")
    return _SHIFTS.get(shift, shift)


@RULES.reads(r"SHIFT (?:unit:month of )?month:(?P<month>\d+) AFTER ")
def _month(found: Found, now: datetime, tense: Tense) -> Part:
    month = int(found["month"])
    return Part("month", Size.MONTH, lambda p: months(p.middle, month), "year", shift=_shift(found))


@RULES.reads(r"SHIFT unit:(?P<unit>week|month|year) (?:ci )?AFTER ")
def _calendar(found: Found, now: datetime, tense: Tense) -> Part:
    unit = found["unit"]
    return Part("unit", Size[unit.upper()], cycle=unit, shift=_shift(found))


@RULES.reads(r"SHIFT weekend AFTER ")
def _weekend(found: Found, now: datetime, tense: Tense) -> Part:
    return Part("weekend", Size.WEEKDAY, weekend_in, "week", shift=_shift(found))


@RULES.reads(r"SHIFT season:(?P<month>\d+) (?:holidays |break |vacation )?AFTER ")
def _season(found: Found, now: datetime, tense: Tense) -> Part:
    month = int(found["month"])
    return Part(
        "season", Size.SEASON, lambda p: months(p.middle, month, 3), "year", shift=_shift(found)
    )


@RULES.reads(r"(?<=\bin )the holiday:0 ")
def _new_year(found: Found, now: datetime, tense: Tense) -> Part:
    return Part("season", Size.SEASON, lambda p: months(p.middle, 1), "year")


@RULES.reads(r"SHIFT holiday:(?P<number>\d+) AFTER ")
def _holiday(found: Found, now: datetime, tense: Tense) -> Part:
    number = int(found["number"])
    return Part(
        "holiday", Size.DAY, lambda p: holiday(number, p.middle), "year", shift=_shift(found)
    )


@RULES.reads(r"SHIFT weekday:(?P<weekday>\d) (?:(?P<week>unit:week) |(?P<gone>gone) |AFTER )")
def _weekday(found: Found, now: datetime, tense: Tense) -> Part:
    weekday = int(found["weekday"])
    # "Friday week" and "Friday gone"
    shift = "after next" if "week" in found else "last" if "gone" in found else _shift(found)
    return Part("weekday", Size.WEEKDAY, lambda p: weekday_in(p, weekday), "week", shift=shift)


@RULES.reads(r"(?:(?:the )?hours:(?P<hours>\w+)) (?:of (?=the \d|\d|\w+:\d))?")
def _hours(found: Found, now: datetime, tense: Tense) -> Part:
    first, last = DAY_PARTS[found["hours"]]
    return Part("hours", Size.HOURS, lambda p: hours(p.start, first, last), "day", weak=True)


@RULES.reads(
    r"(?:the )?(?P<day>[12]?\d|3[01])(?P<ordinal>th) ",
    r"(?:the )?(?P<day>[0-2]?\d|3[01]) (?!unit:)",
    r"#(?P<day>1[3-9]|2\d|3[01]) (?!unit:)",
)
def _date(found: Found, now: datetime, tense: Tense) -> Part:
    day = int(found["day"])
    kind = "ordinal" if "ordinal" in found else "cardinal"
    return Part(kind, Size.DAY, lambda p: days(p.middle.replace(day=day)), "month", weak=True)
