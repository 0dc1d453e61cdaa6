"""What a recording offers."""

from collections.abc import Iterator
from typing import Protocol, runtime_checkable

from flashbulb.records import Pixels
from flashbulb.sources.dates import Dated


@runtime_checkable
class Recording(Protocol):
    @property
    def dated(self) -> Dated | None:
        """When it starts, if it says so itself."""

    @property
    def duration(self) -> float | None:
        """In seconds, if it is known."""

    @property
    def still(self) -> bool | None:
        """False for footage. None for pictures, which may or may not follow on from each other."""

    def frames(self) -> Iterator[tuple[float, Pixels]]:
        """Each frame with its seconds from the start. A cut raises `InputError` at the end."""
