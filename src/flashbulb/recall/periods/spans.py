"""Spans of time, and arithmetic on the calendar."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

HOUR, DAY, WEEK = timedelta(hours=1), timedelta(days=1), timedelta(weeks=1)
_STEPS = {"minute": HOUR / 60, "hour": HOUR, "day": DAY, "week": WEEK, "fortnight": 2 * WEEK}
_MONTHS = {"month": 1, "year": 12, "decade": 120}


@dataclass(frozen=True)
class Period:
    """From `start` up to, and without, `end`."""

    start: datetime = datetime(1000, 1, 1, tzinfo=UTC)
    end: datetime = datetime(9999, 12, 1, tzinfo=UTC)
    about: bool = field(default=False, compare=False)
    """Whether it is loose, as "a fortnight ago" is, so that its middle is the likeliest."""

    @property
    def length(self) -> timedelta:
        return self.end - self.start

    @property
    def middle(self) -> datetime:
        return self.start + self.length / 2


def hull(periods: Iterable[Period]) -> Period:
    starts, ends, loose = zip(*((p.start, p.end, p.about) for p in periods), strict=True)
    return Period(min(starts), max(ends), all(loose))


def moved(at: datetime, unit: str, count: float) -> datetime:
    if unit in _STEPS:
        return at + _STEPS[unit] * count
    months, share = divmod(_MONTHS[unit] * count, 1)
    return at + relativedelta(months=int(months)) + 30 * share * DAY


def midnight(at: datetime) -> datetime:
    return datetime(at.year, at.month, at.day, tzinfo=at.tzinfo)


def days(first: datetime, count: int = 1) -> Period:
    start = midnight(first)
    return Period(start, start + count * DAY)


def hours(day: datetime, first: float, last: float) -> Period:
    start = midnight(day)
    return Period(start + first * HOUR, start + last * HOUR)


def months(at: datetime, first: int, count: int = 1) -> Period:
    """`first` is a month of the year of `at`. The thirteenth is the next January."""
    start, end = (
        datetime(at.year + (month - 1) // 12, (month - 1) % 12 + 1, 1, tzinfo=at.tzinfo)
        for month in (first, first + count)
    )
    return Period(start, end)


def whole(unit: str, at: datetime, later: int = 0) -> Period:
    """The calendar's day, week, month or year that lies `later` after the one of `at`."""
    if unit == "day":
        return days(at + later * DAY)
    if unit == "week":
        return days(at + (7 * later - at.weekday()) * DAY, 7)
    return months(at, at.month + later) if unit == "month" else months(at, 1 + 12 * later, 12)


def weekday_in(period: Period, weekday: int) -> Period:
    return days(period.middle + (weekday - period.middle.weekday()) * DAY)


def weekend_in(period: Period) -> Period:
    return hours(weekday_in(period, 4).start, 18, 72)
