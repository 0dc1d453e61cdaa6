"""Messages that the broker is to acknowledge, cut down where it refuses their size."""

import json
import logging
import math
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from paho.mqtt.reasoncodes import ReasonCode

from flashbulb.serve.mqtt.connection import Connection
from flashbulb.serve.shortening import shortened

log = logging.getLogger(__name__)

_WAITING = 200
_SMALL = 512  # bytes, which every broker takes
_CURRENT = 10.0  # seconds for which what is passed on is worth sending
_STRIKES, _STRIKES_IF_SMALL = 2, 5
_SUSPECTED_FOR = 600.0  # seconds: a bad network can look like a limit, and a limit can be raised
_TOO_LARGE = "The answer is too large for the broker. Ask for less, or raise the broker's limit."


@dataclass(eq=False)
class _Letter:
    topic: str
    value: Mapping[str, Any]
    retain: bool
    until: float
    strikes: int = 0
    """How many connections were lost while it was on its way."""
    room: float = math.inf


class Outbox:
    """Few brokers state their limit, and most hang up at it. So messages go one at a time.

    Any thread may `put` and `pass_on`. The rest is for the link's thread.
    """

    def __init__(self) -> None:
        self._letters: deque[_Letter] = deque(maxlen=_WAITING)
        self._passing: deque[_Letter] = deque(maxlen=_WAITING)
        self._current: _Letter | None = None
        self._receipt: Callable[[], ReasonCode | None] | None = None
        self._size = 0
        self._suspect = "", math.inf, 0.0
        """A host, a size that it seems to refuse, and until when that is believed."""
        self._told: set[tuple[str, str]] = set()

    def __bool__(self) -> bool:
        return bool(self._current or self._letters or self._passing)

    def put(self, topic: str, value: Mapping[str, Any], *, retain: bool) -> None:
        """It waits out an outage."""
        self._letters.append(_Letter(topic, value, retain, math.inf))

    def pass_on(
        self, connection: Connection, topic: str, value: Mapping[str, Any], *, retain: bool
    ) -> None:
        """For what is soon out of date."""
        if len(payload := json.dumps(value)) <= min(_SMALL, connection.room(topic)):
            connection.send(topic, payload, retain=retain)
        else:
            self._passing.append(_Letter(topic, value, retain, time.monotonic() + _CURRENT))

    def flush(self, connection: Connection) -> None:
        """Send the next, if the last was answered."""
        if self._current and self._receipt:
            if (answer := self._receipt()) is None:
                return
            if answer.is_failure:
                self._tell(self._current, f"is refused ({answer}). Check the broker's rules")
            self._current = self._receipt = None
        while self and not connection.lost:
            letter = self._current or (self._passing or self._letters).popleft()
            if time.monotonic() < letter.until and (payload := self._fitted(letter, connection)):
                self._current, self._size = letter, len(payload)
                self._receipt = connection.deliver(letter.topic, payload, retain=letter.retain)
                return
            self._current = None

    def ended(self, connection: Connection) -> None:
        """What was on its way is sent again, and smaller if it seems to be the cause."""
        letter, receipt, self._receipt = self._current, self._receipt, None
        if letter is None or receipt is None:
            return
        if receipt() is not None:
            self._current = None
        elif connection.lost:
            letter.strikes += 1
            if letter.strikes >= (_STRIKES if self._size > _SMALL else _STRIKES_IF_SMALL):
                letter.room = min(self._size - 1, max(_SMALL, self._size // 8))
                if self._size > 2 * _SMALL:
                    until = time.monotonic() + _SUSPECTED_FOR
                    self._suspect = connection.host, self._size, until

    def _fitted(self, letter: _Letter, connection: Connection) -> str | None:
        stated = connection.room(letter.topic)
        room, payload = min(stated, letter.room), json.dumps(letter.value)
        host, size, until = self._suspect
        if host == connection.host and time.monotonic() < until and len(payload) >= size:
            room = min(room, max(_SMALL, size // 8))
        if len(payload) <= room:
            return payload
        if "id" in letter.value:  # a response is whole, or an error
            smaller = {"error": _TOO_LARGE, "id": letter.value["id"]}
        else:
            smaller = shortened(letter.value, lambda value: len(json.dumps(value)) <= room)
            smaller = smaller or _bare(letter.value)
        payload = json.dumps(smaller)
        if len(payload) > stated or (letter.room < math.inf and len(payload) >= self._size):
            self._tell(letter, "is dropped: the broker does not take it. Check its limit and rules")
            return None
        self._tell(letter, "is too large for the broker, and is cut short. Raise its limit")
        return payload

    def _tell(self, letter: _Letter, what: str) -> None:
        if (letter.topic, what) not in self._told:
            self._told.add((letter.topic, what))
            log.warning("A message on %s %s.", letter.topic, what)


def _bare(value: Mapping[str, Any]) -> dict[str, Any]:
    """Of its texts, only the ids are whole."""
    texts = (key for key, item in value.items() if isinstance(item, str))
    cut = {key: value[key][:20] + "…" for key in texts if value[key][20:] and key[-3:] != "_id"}
    return {**value, **cut, "truncated": True}
