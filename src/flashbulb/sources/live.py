"""A feed's newest frame, whenever one is wanted."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime

from flashbulb.records import Pixels
from flashbulb.sources.decoding import Grab
from flashbulb.sources.drain import STALL, Drain
from flashbulb.sources.feeds import Feed


class LiveSource(Drain[Grab]):
    def __init__(self, feed: Feed) -> None:
        super().__init__(feed.name, feed.connect, finite=feed.finite)
        self._newest: tuple[datetime, Grab] | None = None
        self.taken_at: float | None = None
        """When a frame was last taken, on the monotonic clock."""

    @property
    def ended(self) -> bool:
        return self._stopped.is_set() and self._newest is None

    def take(self, timeout: float) -> tuple[datetime, Pixels] | None:
        """The newest frame that has not been taken, with the time of its arrival."""
        with self._changed:
            self._changed.wait_for(lambda: self._newest or self._stopped.is_set(), timeout)
            newest, self._newest = self._newest, None
        if newest is None:
            # A webcam's driver may block for long, so the reader cannot be left to notice.
            if time.monotonic() - self._heard > 2 * STALL and not self._stopped.is_set():
                self._report(f"{self.name} has stalled.")
            return None
        self.taken_at = time.monotonic()
        return newest[0], newest[1]()

    def _arrived(self, item: Grab) -> None:
        self._newest = datetime.now(UTC), item


class Clip:
    """Some seconds of a feed, as a recording."""

    still, dated = False, None

    def __init__(self, feed: Feed, seconds: float) -> None:
        self._feed = feed
        self.duration = seconds

    def frames(self) -> Iterator[tuple[float, Pixels]]:
        began = None
        for grab in self._feed.connect():
            began = began or time.monotonic()
            if (offset := time.monotonic() - began) > self.duration:
                return
            yield offset, grab()
