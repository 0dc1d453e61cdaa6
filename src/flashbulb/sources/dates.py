"""When a recording was made, by its own account. A camera's clock is often unset or far out."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from flashbulb.errors import InputError
from flashbulb.times import CLOCKS_SET_FROM, parse_time

_AHEAD = timedelta(days=1)  # some cameras write local time as UTC


class Dated(NamedTuple):
    start: datetime
    origin: str
    """Where that came from, in plain words."""


def is_believable(at: datetime) -> bool:
    return CLOCKS_SET_FROM <= at <= datetime.now(UTC) + _AHEAD


def believed(at: datetime | None, origin: str) -> Dated | None:
    return Dated(at, origin) if at and is_believable(at) else None


def tagged(tags: dict[str, str]) -> Dated | None:
    for key in ("com.apple.quicktime.creationdate", "creation_time"):
        with suppress(KeyError, InputError):
            if dated := believed(parse_time(tags[key], UTC), "its creation tag"):
                return dated
    return None


def guessed(path: Path, *, before: float = 0, duration: float | None = None) -> Dated:
    """For a file with no date of its own: so many seconds `before` it was last written."""
    with suppress(OverflowError, ValueError):
        written = datetime.fromtimestamp(path.stat().st_mtime - before, UTC)
        if dated := believed(written, "its modification time"):
            return dated
    began = datetime.now(UTC) - timedelta(seconds=duration or before)
    return Dated(began.replace(microsecond=0), "the clock, as it has no believable date")
