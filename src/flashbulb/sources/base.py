"""What a recording offers."""

from collections.abc import Iterator
from datetime import datetime
from typing import Protocol, runtime_checkable

from flashbulb.records import Pixels


@runtime_checkable
class Recording(Protocol):
    @property
    def start(self) -> datetime:
        """The time of the first frame, by the recording's own account."""

    @property
    def duration(self) -> float | None:
        """In seconds, if it is known."""

    @property
    def still(self) -> bool | None:
        """False for footage. None for pictures, which may or may not follow on from each other."""

    def frames(self) -> Iterator[tuple[float, Pixels]]:
        """Each frame with its seconds since the first. A cut raises `InputError` at the end."""
