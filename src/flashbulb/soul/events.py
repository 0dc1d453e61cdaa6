"""What a soul tells its host."""

import asyncio
import contextvars
import inspect
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from flashbulb.config.callables import by_position
from flashbulb.soul.perception import Perception

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SoulEvent:
    kind: Literal["speaking", "said", "action", "log", "error", "expired"]
    """`speaking` gives each piece of streamed speech as it comes, and `said` the whole of any."""
    content: str = ""
    action: str | None = None
    """What was dispatched."""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    error: BaseException | None = None
    perception: Perception | None = None
    """The one that was being handled."""


class Listeners:
    def __init__(self) -> None:
        self._callbacks: list[Callable[[SoulEvent], object]] = []
        self._running: set[asyncio.Future[Any]] = set()

    def subscribe(self, callback: Callable[[SoulEvent], object]) -> Callable[[], None]:
        callback = by_position(callback, "listener", "event")
        self._callbacks.append(callback)

        def unsubscribe() -> None:
            with suppress(ValueError):
                self._callbacks.remove(callback)

        return unsubscribe

    def tell(self, event: SoulEvent) -> None:
        for callback in tuple(self._callbacks):
            # In an empty context: a listener is the host's, and no part of the turn.
            contextvars.Context().run(self._call, callback, event)

    def _call(self, callback: Callable[[SoulEvent], object], event: SoulEvent) -> None:
        try:
            if inspect.isawaitable(result := callback(event)):
                task = asyncio.ensure_future(result)
                self._running.add(task)
                task.add_done_callback(self._done)
        except Exception:
            log.exception("A listener failed on a %s event.", event.kind)

    def _done(self, task: asyncio.Future[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A listener failed.", exc_info=error)
