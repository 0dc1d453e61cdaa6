"""Work for the memory, done so that no fault or delay of it costs a reply."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager

from flashbulb.errors import FlashbulbError

log = logging.getLogger(__name__)


class Worker:
    """One thread, so that its jobs are done in order."""

    def __init__(self, patience: float) -> None:
        self._pool = ThreadPoolExecutor(1, "flashbulb-turns")
        self._patience = patience
        self._late: Future[None] | None = None

    def start(self, work: Callable[[], object]) -> Future[None]:
        def guarded() -> None:
            with logged():
                work()

        return self._pool.submit(guarded)

    def wait(self, job: Future[None]) -> None:
        wait([job], self._seconds())
        self._note(job)

    async def wait_async(self, job: Future[None]) -> None:
        await asyncio.wait([asyncio.wrap_future(job)], timeout=self._seconds())
        self._note(job)

    def _seconds(self) -> float:
        """A memory that is stuck is waited for once, and not at every step."""
        return 0 if self._late and not self._late.done() else self._patience

    def _note(self, job: Future[None]) -> None:
        if not job.done() and self._seconds():
            log.warning("The memory took over %g s, so the talk goes on without.", self._patience)
            self._late = job


@contextmanager
def logged() -> Iterator[None]:
    try:
        yield
    except FlashbulbError as error:
        log.warning("The memory is left out of a step. %s", error)
    except Exception as error:  # its message might quote what was said
        log.warning("The memory is left out of a step. %s was raised.", type(error).__name__)
