"""One queue for turns and requests, so that they keep their order and no model holds up ROS."""

import queue
import threading
import time
from collections.abc import Callable

from flashbulb.errors import InputError
from flashbulb.serve.ros.aliases import Aliases
from flashbulb.serve.ros.faults import Faults

_WAITING = 256
_SETTLE_EVERY = 1.0  # seconds
_LAST_CHANCE = 3.0  # seconds; ros2 launch waits five before it sends a second signal


class Inbound:
    def __init__(self, aliases: Aliases, faults: Faults) -> None:
        self._aliases = aliases
        self._faults = faults
        self._waiting: queue.Queue[tuple[str, Callable[[], object]]] = queue.Queue(_WAITING)
        self._stopped = threading.Event()
        self._worker = threading.Thread(target=self._work, name="flashbulb-inbound", daemon=True)

    def start(self) -> None:
        self._worker.start()

    def stop(self) -> None:
        """What was heard is still stored."""
        self._stopped.set()
        self._worker.join(_LAST_CHANCE)

    def put(self, topic: str, job: Callable[[], object]) -> None:
        with self._faults.skipping(topic):
            if self._waiting.full():
                raise InputError("Messages come faster than they can be handled. Send fewer.")
            self._waiting.put_nowait((topic, job))

    def _work(self) -> None:
        settled = 0.0
        while not (self._stopped.is_set() and self._waiting.empty()):
            try:
                topic, job = self._waiting.get(timeout=0.1)
            except queue.Empty:
                topic, job = "", None
            # Here, so that no turn is being stored under an id while it is merged.
            if job or time.monotonic() - settled >= _SETTLE_EVERY:
                settled = time.monotonic()
                with self._faults.skipping("alias"):
                    self._aliases.settle()
            if job:
                with self._faults.skipping(topic):
                    job()
