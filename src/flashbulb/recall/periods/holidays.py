"""Days that have a name and fall alike in most countries that keep them."""

from collections.abc import Callable
from datetime import date, datetime, timedelta

from dateutil.easter import easter
from dateutil.relativedelta import TH, relativedelta

from flashbulb.recall.periods.spans import Period, days


def _on(month: int, day: int) -> Callable[[int], date]:
    return lambda year: date(year, month, day)


def _from_easter(later: int) -> Callable[[int], date]:
    return lambda year: easter(year) + timedelta(days=later)


# Its names, its first day in a year, and how many days it lasts.
HOLIDAYS: tuple[tuple[str, Callable[[int], date], int], ...] = (
    ("new year|new year's|new years|nouvel an", _on(12, 31), 2),
    ("new year's day|new years day|jour de l'an", _on(1, 1), 1),
    ("new year's eve|new years eve|hogmanay", _on(12, 31), 1),
    ("burns night", _on(1, 25), 1),
    ("valentine's|valentine's day|valentines|valentines day|saint valentin", _on(2, 14), 1),
    ("st patrick's day|saint patrick's day|paddy's day", _on(3, 17), 1),
    ("april fool's day|april fools day", _on(4, 1), 1),
    ("pancake day|shrove tuesday|mardi gras", _from_easter(-47), 1),
    ("ash wednesday", _from_easter(-46), 1),
    ("lent", _from_easter(-46), 46),
    ("mothering sunday", _from_easter(-21), 1),
    ("palm sunday", _from_easter(-7), 1),
    ("maundy thursday", _from_easter(-3), 1),
    ("good friday", _from_easter(-2), 1),
    ("easter|easter weekend|easter time|pâques", _from_easter(-2), 4),
    ("easter holidays|easter break", _from_easter(-7), 16),
    ("easter saturday", _from_easter(-1), 1),
    ("easter sunday|easter day", _from_easter(0), 1),
    ("easter monday", _from_easter(1), 1),
    ("whitsun|pentecost|pentecôte", _from_easter(49), 2),
    ("may day", _on(5, 1), 1),
    ("midsummer", _on(6, 20), 5),
    ("halloween|hallowe'en", _on(10, 31), 1),
    ("bonfire night|guy fawkes night|fireworks night", _on(11, 5), 1),
    ("remembrance day|armistice day|veterans day", _on(11, 11), 1),
    ("thanksgiving|thanksgiving day", lambda y: date(y, 11, 1) + relativedelta(weekday=TH(4)), 1),
    ("christmas|xmas|christmas time|christmastime|noël", _on(12, 24), 3),
    ("christmas holidays|christmas break", _on(12, 20), 15),
    ("christmas eve", _on(12, 24), 1),
    ("christmas day", _on(12, 25), 1),
    ("boxing day", _on(12, 26), 1),
)


def holiday(number: int, at: datetime) -> Period:
    """The one of `HOLIDAYS` that begins in the year of `at`."""
    _, first_in, length = HOLIDAYS[number]
    first = first_in(at.year)
    return days(at.replace(month=first.month, day=first.day), length)
