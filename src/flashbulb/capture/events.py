"""Passing events to subscribers: in order, and never while the memory is locked."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from flashbulb.records import Decision, Event

log = logging.getLogger(__name__)


class Events:
    def __init__(self, settings_hash: str) -> None:
        self._settings_hash = settings_hash
        self._callbacks: list[Callable[[Event], object]] = []
        self._waiting: deque[Event] = deque()
        self._delivery = threading.Lock()
        self._deliverer: threading.Thread | None = None

    def subscribe(self, callback: Callable[[Event], object]) -> Callable[[], None]:
        self._callbacks.append(callback)

        def unsubscribe() -> None:
            with suppress(ValueError):
                self._callbacks.remove(callback)

        return unsubscribe

    def post(self, event: Event) -> None:
        """Queue an event. Whoever posts calls `deliver` once it has let go of its locks."""
        self._waiting.append(event)

    def decided(self, decision: Decision) -> Decision:
        """Post it, and give it back as subscribers get it."""
        made = replace(decision, settings_hash=self._settings_hash)
        self.post(Event("decided", made.person, made.at, made.source, made, made.scene))
        return made

    @contextmanager
    def delivered(self) -> Iterator[None]:
        try:
            yield
        finally:
            self.deliver()

    @property
    def inside_callback(self) -> bool:
        return self._deliverer is threading.current_thread()

    def deliver(self) -> None:
        if self.inside_callback:  # the loop below, further up the stack, will get to it
            return
        with self._delivery:
            self._deliverer = threading.current_thread()
            try:
                while self._waiting:
                    event = self._waiting.popleft()
                    for callback in tuple(self._callbacks):
                        try:
                            callback(event)
                        except Exception:
                            log.exception("A subscriber failed on a %s event.", event.kind)
            finally:
                self._deliverer = None
