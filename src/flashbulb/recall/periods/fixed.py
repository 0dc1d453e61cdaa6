"""Parts that need no tense to place them: "yesterday", "three weeks ago", "1974"."""

from dataclasses import replace
from datetime import datetime

from flashbulb.recall.periods.part import DAY_PARTS, Found, Part, Rules, Size, count_of
from flashbulb.recall.periods.spans import (
    DAY,
    HOUR,
    Period,
    days,
    hours,
    hull,
    midnight,
    months,
    moved,
    weekday_in,
    weekend_in,
    whole,
)
from flashbulb.recall.periods.tense import Tense

RULES = Rules()
_NIGHT_ENDS = 4


def _waking_day(now: datetime) -> datetime:
    """In the small hours, the day that began yesterday is still going on."""
    return midnight(now - _NIGHT_ENDS * HOUR)


@RULES.reads(
    r"ABOUT COUNT UNIT (?P<ago>ago|back) ",
    r"(?P<ago>ilya) COUNT (?:UNIT |an )",
    r"in ABOUT COUNT UNIT (?:'s )?(?:time|from now) ",
    r"ABOUT COUNT UNIT (?:from now|from today|to go|(?P<unsure>away)) ",
    r"(?P<unsure>in|within) (?:another )?ABOUT COUNT UNIT ",
)
def _distance(found: Found, now: datetime, tense: Tense) -> Part:
    unit, count, sign = found.get("unit", "year"), count_of(found), -1 if "ago" in found else 1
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
    about = (unit != "day" or found["count"][0] == "~") and found.get("unsure") != "within"
    return Part("distance", size, fixed=(Period(min(ends), max(ends), about),))


@RULES.reads(r"this time (?P<side>last|next) unit:(?P<unit>week|month|year) ")
def _this_time(found: Found, now: datetime, tense: Tense) -> Part:
    then = moved(now, found["unit"], -1 if found["side"] == "last" else 1)
    slack = {"week": 0, "month": 3, "year": 15}[found["unit"]]
    period = replace(days(then - slack * DAY, 2 * slack + 1), about=slack > 0)
    return Part("distance", Size.YEAR, fixed=(period,))


@RULES.reads(
    r"COUNT (?:(?P<night>nights)|weekends|weekdays:(?P<weekday>\d)|seasons:(?P<month>\d+)) "
    r"(?:ago|back) "
)
def _turns_ago(found: Found, now: datetime, tense: Tense) -> Part:
    def turn(ago: int) -> Period:
        if "night" in found:
            return hours(now - ago * DAY, *DAY_PARTS["night"])
        if "month" in found:
            return months(now, int(found["month"]) - 12 * ago, 3)
        week = whole("week", now, -ago)
        return weekday_in(week, int(found["weekday"])) if "weekday" in found else weekend_in(week)

    count = int(count_of(found)) - ("night" not in found and turn(0).end <= now)
    spread = (count - 1, count + 2) if found["count"][0] == "~" else (count,)
    size = Size.SEASON if "month" in found else Size.DAY
    return Part("distance", size, fixed=(hull(map(turn, spread)),))


@RULES.reads(
    r"(?:the|these) (?P<side>last|past) COUNT?UNIT (?!of |at |in |i |we )",
    r"(?:the|these) (?P<side>last|past) COUNT?UNIT (?=i |we )(?<!unit:day )",
    r"(?:(?:the )?(?P<side>next)|coming) COUNT UNIT ",
    r"(?:(?<=in )|(?<=over )|(?<=for )|(?<=during ))the (?P<side>next) UNIT ",
    r"(?P<side>last|past) COUNT UNIT (?!of )",
    r"the UNIT ahead ",
    r"coming UNIT ",
)
def _stretch(found: Found, now: datetime, tense: Tense) -> Part:
    count = count_of(found) * (2 if found.get("count", "")[:1] == "~" else 1)
    count = max(count + ("more" in found), int(found.get("most", 0)))
    if found.get("side") in ("last", "past"):
        period = Period(moved(now, found["unit"], -count), now + HOUR / 3600)
    elif tense == "past":
        raise ValueError("it follows on from a story")
    else:
        period = Period(now, moved(now, found["unit"], count))
    return Part("stretch", Size.YEAR, fixed=(period,))


@RULES.reads(r"(?P<name>yesterday|today|tomorrow|ereyesterday|overmorrow) ")
def _named_day(found: Found, now: datetime, tense: Tense) -> Part:
    name = found["name"]
    if name == "today":
        period = days(now) if tense == "future" else Period(_waking_day(now), days(now).end)
        return Part("today", Size.DAY, fixed=(period,))
    later = {"ereyesterday": -2, "yesterday": -1, "tomorrow": 1, "overmorrow": 2}[name]
    first = _waking_day(now) if later > 0 else now
    return Part("day", Size.DAY, fixed=(days(first + later * DAY),))


@RULES.reads(
    r"tonight ",
    r"this hours:(?P<hours>\w+) ",
    r"(?P<last>last) hours:(?P<hours>night|evening) (?!of )",
    r"the hours:night (?P<last>before last) ",
)
def _named_hours(found: Found, now: datetime, tense: Tense) -> Part:
    name = found.get("hours", "night")
    if "last" in found:
        period = hours(now - len(found["last"].split()) * DAY, *DAY_PARTS[name])
        return Part("day", Size.HOURS, fixed=(period,))
    day = _waking_day(now)
    if day.day != now.day and name in ("evening", "night"):
        period = hours(day, *DAY_PARTS["night"])
    else:
        period = hours(day if tense == "past" else now, *DAY_PARTS[name])
    return Part("today", Size.HOURS, fixed=(period,))


@RULES.reads(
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


@RULES.reads(r"(?:the )?decade:(?P<year>\d+) ")
def _decade(found: Found, now: datetime, tense: Tense) -> Part:
    return Part("decade", Size.YEAR, fixed=(months(now.replace(int(found["year"]), 1, 1), 1, 120),))


@RULES.reads(r"(?:the unit:year )?YEAR ", r"'(?P<short>\d\d) ", r"(?<=\bin )#(?P<spoken>[4-9]\d) ")
def _year(found: Found, now: datetime, tense: Tense) -> Part:
    year = int(found.get("year") or found.get("short") or found["spoken"])
    if "spoken" in found and tense != "past":
        raise ValueError("it is a number")
    if year < 100:
        year += 2000 if year <= now.year % 100 else 1900
    return Part("year", Size.YEAR, fixed=(whole("year", now.replace(year, 1, 1)),))
