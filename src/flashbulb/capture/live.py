"""The live loop: the newest frame, for weeks, whatever goes wrong with one of them."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from flashbulb.capture.health import LOG_EVERY, Health
from flashbulb.capture.watch import Played, Viewer, give
from flashbulb.errors import FlashbulbError
from flashbulb.records import Frame, Sighting
from flashbulb.sources.live import LiveSource
from flashbulb.sources.turns import Turn

log = logging.getLogger(__name__)

_TICK = 0.25  # the longest wait for a frame, so that timers run without one
_RESTS_AFTER, _REST = 2.0, 0.16  # seconds with no face in view, and then between frames


def watch_live(
    memory: Viewer,
    source: LiveSource,
    health: Health,
    stop: threading.Event,
    *,
    person: str | None = None,
    turns: Sequence[Turn] = (),
    listeners: Sequence[Callable[[tuple[Frame, Sighting] | None], object]] = (),
) -> Played:
    """Until `stop` is set, or a file ends. Each listener hears of each frame, and of each wait."""
    played, waiting = Played(), deque(turns)
    began = logged = face_seen = time.monotonic()
    while not stop.is_set() and not source.ended:
        seen = None
        if time.monotonic() - face_seen > _RESTS_AFTER:
            stop.wait(_REST)
        try:
            if taken := source.take(_TICK):
                frame = Frame(taken[1], taken[0])
                seen = frame, memory.see(frame.image, person=person, at=frame.at, still=False)
                played.count(seen[1])
                face_seen = time.monotonic() if seen[1].faces else face_seen
                health.error = None
            while waiting and played.frames and waiting[0].at <= datetime.now(UTC):
                give(memory, waiting.popleft())
                played.turns += 1
        except FlashbulbError as error:  # a full disk may be emptied, so the run goes on
            health.fail(error)
        try:
            for listener in listeners:
                listener(seen)
        except FlashbulbError as error:
            health.fail(error)
        if time.monotonic() - logged >= LOG_EVERY:
            logged = time.monotonic()
            log.info("%s", health.line())
    played.seconds, played.outside = time.monotonic() - began, list(waiting)
    return played
