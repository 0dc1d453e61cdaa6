"""Readying the models in the background, since a client gives a call only about a minute."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from flashbulb.errors import FlashbulbError, ModelUnavailableError, StoreError
from flashbulb.memory import SelectiveMemory

log = logging.getLogger(__name__)

PATIENCE = 20.0  # seconds from its start: enough to load a model that is here


class _Job:
    def __init__(self, what: str, work: Callable[[], object]) -> None:
        self._what, self._work = what, work
        self._lock = threading.Lock()
        self._deadline: float | None = None
        self._done = threading.Event()

    @property
    def under_way(self) -> bool:
        return self._deadline is not None and not self._done.is_set()

    def start(self) -> float:
        with self._lock:
            if self._deadline is None:
                self._deadline = time.monotonic() + PATIENCE
                threading.Thread(target=self._run, name="flashbulb-models", daemon=True).start()
            return self._deadline

    def wait(self) -> None:
        if not self._done.wait(max(0, self.start() - time.monotonic())):
            raise ModelUnavailableError(
                f"The models for {self._what} are still being downloaded or loaded, which can take "
                "minutes the first time. Nothing was stored or recalled: call again later."
            )

    def _run(self) -> None:
        try:
            self._work()
        except FlashbulbError as error:  # a call that cannot do without it will say so too
            log.warning("%s", error)
        finally:
            self._done.set()


class Loading:
    """Until `start`, no call waits for it. An agent with words alone gets no picture model."""

    def __init__(self, memory: SelectiveMemory) -> None:
        self._memory = memory
        self._started = False
        self._words = _Job("words", lambda: memory.prepare(pictures=False, recall=True))
        self._pictures = _Job("pictures", memory.prepare)

    def start(self, *, person: str | None, camera: bool) -> None:
        self._started, store = True, self._memory.store
        self._words.start()

        def look_for_pictures() -> None:
            with suppress(StoreError):
                people = [person] if person else store.people()
                if camera or any(map(self._has_pictures, people)):
                    self._pictures.start()

        threading.Thread(target=look_for_pictures, daemon=True).start()

    def before_storing(self, *, picture: bool) -> None:
        if self._started:
            if picture:
                self._pictures.wait()
            self._words.wait()

    def can_see(self) -> bool:
        try:
            self.before_storing(picture=True)
        except ModelUnavailableError:
            return False
        return True

    def before_recall(self, person: str) -> None:
        self.before_storing(picture=self._pictures.under_way and self._has_pictures(person))

    def _has_pictures(self, person: str) -> bool:
        return any(day.pictures for day in self._memory.days(person))
