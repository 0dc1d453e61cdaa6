"""Times are converted to UTC on entry. Nothing below the entry points reads the clock."""

import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

from dateutil import parser

from flashbulb.errors import InputError
from flashbulb.limits import TIME_CHARACTERS, check_length

TimeParser = Callable[[str, tzinfo], datetime]
# After a zone's name, the parser would read the sign as POSIX does, which is the other way round.
_NAMED_OFFSET = re.compile(
    r"(?i)(?<![a-z])(?:UTC?|GMT|Z) ?([-+\u2212]) ?(\d\d?)(?::?([0-5]\d))?(?!:)\b(?: \(.*\))?"
)
_OTHER_OFFSET = re.compile(r"(?<![A-Za-z-])(?![AP]M)[A-Z]{1,5}[-+]\d\d?(?::?\d\d)?(?![-\d])")
# Either parser would take the offset for the time of day.
_DATE_AND_OFFSET = re.compile(r"\d{4}-?\d\d-?\d\d(?: ?\+\d\d(?::?\d\d)?|-\d\d:\d\d)")
CLOCKS_SET_FROM = datetime(2002, 1, 1, tzinfo=UTC)
"""A clock with no battery starts at 1970, 1980 or 2000, and does so again at each boot."""
_EXAMPLE = "2025-04-03T14:30:00"


def to_utc(at: datetime | None, zone: tzinfo) -> datetime:
    """The present for None. A naive time is read in `zone`."""
    if at is None:
        return datetime.now(UTC)
    if not isinstance(at, datetime):
        raise InputError(f"A time must be a datetime, not {at!r}. Pass one, or None for now.")
    if not 1000 <= at.year < 9999:
        raise InputError(f"The year of {at} is out of range. Check the clock that gave it.")
    return (at if at.utcoffset() is not None else at.replace(tzinfo=zone)).astimezone(UTC)


def parse_time(text: str, zone: tzinfo) -> datetime:
    """An ISO time, or another spelling of a full date that can be read in only one way."""
    check_length("The time", text.strip(), TIME_CHARACTERS)
    if _DATE_AND_OFFSET.fullmatch(text := " ".join(text.split())):
        raise InputError(f"{text!r} has a zone and no time of day. Write it like {_EXAMPLE}+02:00.")
    with suppress(ValueError):
        return to_utc(datetime.fromisoformat(text), zone)
    if _OTHER_OFFSET.search(plain := _with_plain_offset(text)) and re.search(
        r"(?i):|\d ?[ap]m", text
    ):
        raise InputError(f"The zone of {text!r} is in doubt. Write it like {_EXAMPLE}+02:00.")
    day_first = not text[:4].isdigit()  # nobody writes year, day, month
    try:
        with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
            # The readings differ if the order is in doubt, or if a default had to fill a gap.
            one = parser.parse(plain, default=datetime(2000, 1, 1))  # noqa: DTZ001
            other = parser.parse(plain, default=datetime(2004, 3, 3), dayfirst=day_first)  # noqa: DTZ001
        one.utcoffset()  # the parser lets an offset of a day or more through
    except (ValueError, OverflowError, ArithmeticError, parser.UnknownTimezoneWarning):
        raise InputError(f"{text!r} is not a time. Write it like {_EXAMPLE}.") from None
    if one != other:
        raise InputError(f"The date {text!r} is ambiguous. Write it like {_EXAMPLE}.")
    return to_utc(one, zone)


def _with_plain_offset(text: str) -> str:
    def plain(match: re.Match[str]) -> str:
        return f" {'+' if match[1] == '+' else '-'}{int(match[2]):02}:{match[3] or '00'}"

    plain_text, named = _NAMED_OFFSET.subn(plain, text)
    # With no time of day, the parser would take the offset for one.
    if named and not re.search(r"(?i)\d:\d|\d ?[ap]m\b|T\d{4}", _NAMED_OFFSET.sub("", text)):
        raise InputError(f"{text!r} has a zone and no time of day. Write it like {_EXAMPLE}+02:00.")
    return plain_text


def zone_name(zone: tzinfo) -> str:
    """Where the system has only a rule, the present offset, such as +01:00."""
    return getattr(zone, "key", None) or datetime.now(zone).isoformat()[-6:]


def seconds_between(earlier: datetime, later: datetime) -> float:
    return (later - earlier).total_seconds()


def time_of(entry: Mapping[str, Any]) -> datetime | None:
    """Of an entry in one of our logs."""
    with suppress(TypeError, ValueError, OverflowError):
        return to_utc(datetime.fromisoformat(entry.get("at") or entry.get("timestamp", "")), UTC)
    return None


def span(
    since: datetime | None, until: datetime | None, zone: tzinfo
) -> tuple[datetime, datetime] | None:
    """An end that is not given is open. None if neither is."""
    if since is None and until is None:
        return None
    start = datetime(1000, 1, 1, tzinfo=UTC) if since is None else to_utc(since, zone)
    end = datetime(9999, 1, 1, tzinfo=UTC) if until is None else to_utc(until, zone)
    if start > end:
        raise InputError("`since` is after `until`, so nothing could match. Swap them.")
    return start, end


def before(at: datetime, delay: float) -> datetime:
    if not (isinstance(delay, int | float) and 0 <= delay <= 1e7):
        raise InputError(f"The delay is {delay!r}. Give a number of seconds, 0 or more.")
    return at - timedelta(seconds=delay)


def seconds_of(entry: Mapping[str, Any]) -> float:
    return at.timestamp() if (at := time_of(entry)) else 0


def parse_end(text: str, zone: tzinfo) -> datetime:
    """The end of a range. A date with no time of day includes that day."""
    at = parse_time(text, zone)
    if _has_an_hour(_with_plain_offset(" ".join(text.split()))):
        return at
    return to_utc(datetime.combine(at.astimezone(zone), time.max), zone)


def _has_an_hour(time_text: str) -> bool:
    with suppress(ValueError):
        date.fromisoformat(time_text)
        return False
    with suppress(ValueError):
        datetime.fromisoformat(time_text)
        return True
    # Where it has none, the parser takes the default's.
    defaults = (datetime(2000, 1, 1, hour) for hour in (1, 2))  # noqa: DTZ001
    return len({parser.parse(time_text, default=default).hour for default in defaults}) == 1
