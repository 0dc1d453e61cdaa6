"""Reading a live source on a thread of its own, and connecting again whenever it fails."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Generic, Self, TypeVar

from flashbulb.errors import InputError

log = logging.getLogger(__name__)

STALL = 3.0
"""Seconds without a frame or a sound, after which a source counts as lost."""

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 8.0  # seconds between tries
_Item = TypeVar("_Item")


class Drain(ABC, Generic[_Item]):
    """It tries for ever, with a longer pause each time, unless the source is `finite`."""

    def __init__(
        self, name: str, connect: Callable[[], Iterator[_Item]], *, finite: bool = False
    ) -> None:
        self.name, self._items, self._finite = name, connect, finite
        self._changed = threading.Condition()
        self._stopped = threading.Event()
        self._reader = threading.Thread(target=self._read, name="flashbulb-source", daemon=True)
        self._heard = time.monotonic()
        self.cut: InputError | None = None
        self.trouble: str | None = None
        """Why nothing is coming, while that lasts."""

    def __enter__(self) -> Self:
        self._reader.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._reader.join(STALL)

    @abstractmethod
    def _arrived(self, item: _Item) -> None: ...

    def _read(self) -> None:
        pause = _FIRST_PAUSE
        while not self._stopped.is_set():
            connected = time.monotonic()
            try:
                self._drain(self._items())
                break
            except InputError as error:
                if self._finite:  # a damaged file would be played up to its cut for ever
                    self.cut = error
                    break
                self._report(str(error))
            except Exception as error:  # a driver may raise anything, and this thread must live
                self._report(f"{self.name} failed ({type(error).__name__}).")
            if self._heard - connected > STALL:  # it had been working
                pause = _FIRST_PAUSE
            self._stopped.wait(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
        with self._changed:
            self._stopped.set()
            self._changed.notify_all()

    def _drain(self, items: Iterator[_Item]) -> None:
        for item in items:
            if self._stopped.is_set():
                return
            if self.trouble:
                log.info("%s is back.", self.name)
            with self._changed:
                self._heard, self.trouble = time.monotonic(), None
                self._arrived(item)
                self._changed.notify_all()

    def _report(self, trouble: str) -> None:
        if self.trouble is None:
            log.warning("%s It is being tried again.", trouble)
        self.trouble = trouble
