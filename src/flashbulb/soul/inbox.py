"""The perceptions that are waiting for their turn."""

import asyncio
from collections import deque
from dataclasses import dataclass

from flashbulb.errors import SoulError
from flashbulb.soul.perception import Perception
from flashbulb.soul.schedule import ScheduledEvent


@dataclass(frozen=True, eq=False)
class Arrival:
    perception: Perception
    done: asyncio.Future[None]
    event: ScheduledEvent | None = None

    def settle(self, error: BaseException | None = None) -> None:
        if self.done.done() or self.done.get_loop().is_closed():
            return
        if error is None:
            self.done.set_result(None)
        else:
            self.done.set_exception(error)
            self.done.exception()  # listeners have heard of it, so nobody has to wait for it


class Inbox:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.arrivals: deque[Arrival] = deque()

    def perceptions(self) -> list[Perception]:
        return [arrival.perception for arrival in tuple(self.arrivals)]

    def put(self, arrival: Arrival) -> None:
        self._coalesce(arrival.perception)
        # The schedule has a bound of its own, and its events have nobody to be refused to.
        if len(self.arrivals) >= self._limit and arrival.event is None:
            raise SoulError(
                f"The queue is full: {self._limit} perceptions are waiting, so this one is "
                "refused. Send fewer, or raise Soul(queue_size=)."
            )
        self.arrivals.append(arrival)

    def _coalesce(self, new: Perception) -> None:
        """A frame replaces its camera's last, unless something else came between the two."""
        for arrival in reversed(self.arrivals) if new.is_frame else ():
            old = arrival.perception
            if not old.is_frame or arrival.event:
                return
            if (old.source, old.person) == (new.source, new.person):
                self.arrivals.remove(arrival)
                arrival.settle()
                return
