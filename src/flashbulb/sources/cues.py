"""One entry of a transcript or an affect file, as the file has it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from flashbulb.records import Affect

Time = float | datetime
"""Seconds into the recording, or a full time."""


@dataclass(frozen=True)
class Cue:
    row: int
    """Its line in a table, and else its place among the file's cues."""
    start: Time
    end: Time | None = None
    words: str | None = field(default=None, repr=False)
    speaker: str | None = None
    """As the file names them."""
    person: str | None = None
    affect: Affect | None = field(default=None, repr=False)
    """Only its emotions count."""


def listed(items: Sequence[object], most: int = 10) -> str:
    return ", ".join(map(str, items[:most])) + (", ..." if items[most:] else "")
