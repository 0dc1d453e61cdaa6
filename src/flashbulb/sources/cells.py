"""The numbers, times and gaps in a table's cells, as people and their programs write them."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from flashbulb.errors import InputError
from flashbulb.sources.cues import Time
from flashbulb.text import quoted
from flashbulb.times import parse_time, to_utc

UNITS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "millis", "millisecond", "milliseconds"], 0.001),
    **dict.fromkeys(["min", "mins", "minute", "minutes"], 60.0),
}
SERIAL_DATES = 36_526, 73_051
"""The years 2000 to 2099, as a spreadsheet counts days."""

_GAPS = {"", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL"}  # of R, Excel, pandas and SQL
_NOTHING = {gap.casefold() for gap in _GAPS} | {"none", "-", "."}
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d{1,9}):)?([0-5]?\d):([0-5]\d)([.,]\d+)?")
_DAY_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001


def is_gap(value: object, *, in_text: bool) -> bool:
    """`in_text`, where "None" may be what someone said."""
    if not isinstance(value, str):
        return value is None or (isinstance(value, float) and math.isnan(value))
    return value.strip() in _GAPS if in_text else value.strip().casefold() in _NOTHING


def number(value: Any) -> Any:
    """What is no number is passed on, to be refused."""
    if type(value) is int and abs(value) > 1e300:  # JSON has whole numbers that no float can hold
        return math.inf
    if isinstance(value, str):
        digits = value.replace("\u2212", "-").removesuffix("%").strip()
        if _NUMBER.fullmatch(digits):
            return float(digits.replace(",", ".")) / (100 if value.endswith("%") else 1)
    return value


def is_number(value: object) -> bool:
    return type(number(value)) in (int, float)


def full_time(text: str, zone: tzinfo) -> datetime:
    try:
        return parse_time(text, zone)
    except InputError:
        raise InputError(
            f"The time is {quoted(text)}, which is ambiguous or is no time. "
            "Write it like 2025-04-03T14:30:00."
        ) from None


@dataclass(frozen=True)
class Times:
    """How one table writes its times, which only the whole of it tells."""

    zone: tzinfo
    marks: frozenset[str] = frozenset(".")
    """What its other numbers have before their decimals."""
    serial: bool = False
    """Whether a number is a spreadsheet's date."""
    minutes: bool = False
    """Whether 1:30 is surely minutes and seconds."""

    def read(self, value: object, unit: float) -> Time:
        text = str(value)
        if clock := _CLOCK.fullmatch(text):
            hours, minutes, whole, fraction = clock.groups()
            if hours is None and fraction is None and not self.minutes:
                raise InputError(
                    f"The time {text} is ambiguous: it could be minutes or hours. "
                    f"Write HH:MM:SS, such as 00:{minutes:0>2}:{whole}."
                )
            return _sane(
                int(hours or 0) * 3600 + int(minutes) * 60 + number(whole + (fraction or "")), text
            )
        if isinstance(value, str) and re.search(r"\d:\d|\dT\d", text, re.IGNORECASE):
            return full_time(text, self.zone)
        if not _NUMBER.fullmatch(digits := text.removesuffix("s").strip()):
            return _sane(math.nan, text)
        grouped = isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}", digits)
        if grouped and (unit < 1 or {grouped[1]} != self.marks):
            raise InputError(
                f"The time {text} is ambiguous: its mark could be for decimals or thousands. "
                "Write it as the file's other numbers are written, with no thousands mark."
            )
        count = number(digits)
        if self.serial:  # to the millisecond, which is all that its digits hold
            return to_utc(_DAY_ZERO + timedelta(seconds=round(count * 86_400, 3)), self.zone)
        for scale in (1, 1e3, 1e6, 1e9):  # Unix time, in seconds or finer
            if 1e9 <= count / scale < 5e9:
                return datetime.fromtimestamp(count / scale, UTC)
        return _sane(count * unit, text)


def _sane(seconds: float, text: str) -> float:
    if not abs(seconds) < 1e9:
        raise InputError(
            f"The time is {quoted(text)}, which is ambiguous or is no time. "
            "Write seconds into the recording, HH:MM:SS, or a full time like 2025-04-03T14:30:00."
        )
    return seconds
