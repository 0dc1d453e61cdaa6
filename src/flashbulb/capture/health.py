"""How a live run is doing."""

import logging
import math
import time
from collections.abc import Callable

from flashbulb.records import Event, Status
from flashbulb.sources.live import LiveSource

log = logging.getLogger(__name__)

LOG_EVERY = 60.0  # seconds


class Health:
    """How long ago things last happened, so that silence is never taken for health."""

    def __init__(
        self,
        source: LiveSource,
        status: Callable[[], Status],
        hearing: Callable[[], str | None] = lambda: None,
    ) -> None:
        self._hearing = hearing
        self._source = source
        self._status = status
        self._written_at: float | None = None
        self._failed_at = -math.inf
        self.error: str | None = None
        """Why the last frame could not be taken in."""

    def fail(self, error: Exception) -> None:
        # The same fault comes with every frame.
        if time.monotonic() - self._failed_at >= LOG_EVERY:
            self._failed_at = time.monotonic()
            log.error("%s", error)
        self.error = str(error)

    def hear(self, event: Event) -> None:
        if event.kind == "stored":
            self._written_at = time.monotonic()

    def camera(self) -> dict[str, object]:
        """As `report`, but for the troubles of the store."""
        ages = {f"{what}_age": age for what, age in self._ages().items()}
        return {**ages, "trouble": self._source.trouble or self.error or self._hearing()}

    def report(self) -> dict[str, object]:
        camera = self.camera()
        return camera | {"trouble": camera["trouble"] or self._status().trouble}

    def line(self) -> str:
        ages = (
            f"{what} never" if age is None else f"{what} {age} s ago"
            for what, age in self._ages().items()
        )
        return f"Last {', '.join(ages)}. {self.report()['trouble'] or ''}".strip()

    def _ages(self) -> dict[str, float | None]:
        frame, write = (
            None if at is None else time.monotonic() - at
            for at in (self._source.taken_at, self._written_at)
        )
        ages = {"frame": frame, "affect": self._status().turn_age, "write": write}
        return {what: None if age is None else round(age, 1) for what, age in ages.items()}
