"""Messages from the broker: sifted, queued within a bound, and handled one at a time."""

import logging
import queue
import threading
import traceback
from collections import deque
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from paho.mqtt.client import MQTTMessage

from flashbulb.errors import FlashbulbError, InputError
from flashbulb.ids import person_id
from flashbulb.reading import read_json

log = logging.getLogger(__name__)

Handler = Callable[[bytes, datetime], object]
"""Takes a payload and the time of its arrival: for one that was held in a gap, the gap's start."""

_WAITING = 256
_REMEMBERED = 512
_KINDS_TOLD = 200
_OWN_IDENTITY = (b'"at"', b'"timestamp"', b'"id"', b'"_id"', b'"message_id"')


class Inbound:
    def __init__(self, handlers: Mapping[str, Handler], max_bytes: int) -> None:
        self._handlers = handlers
        self._max_bytes = max_bytes
        self._waiting: queue.Queue[tuple[str, bytes, datetime]] = queue.Queue(_WAITING)
        self._seen: deque[tuple[str, int]] = deque(maxlen=_REMEMBERED)
        self._prompt: deque[tuple[str, int, datetime]] = deque(maxlen=_REMEMBERED)
        self._dated = datetime.min.replace(tzinfo=UTC)
        self._told: set[tuple[str, str]] = set()
        self._stopped = threading.Event()
        self._worker = threading.Thread(target=self._work, name="flashbulb-inbound", daemon=True)

    def start(self) -> None:
        self._worker.start()

    def stop(self) -> None:
        self._stopped.set()
        self._worker.join(5)

    def receive(self, topic: str, message: MQTTMessage, since: datetime | None = None) -> None:
        """One that the broker held for us was sent at some time from `since` on."""
        payload = bytes(message.payload)
        if topic not in self._handlers:
            return None
        if message.retain:
            return self.skip(topic, "It was retained, so it is of the past.")
        if len(payload) > self._max_bytes:
            return self.skip(topic, "It is too large. Raise mqtt.max_payload_kb if it is meant.")
        # The same bytes may be a second feeling, unless they hold a time or an id of their own.
        again = message.dup or (
            topic == "affect/state" and any(k in payload for k in _OWN_IDENTITY)
        )
        key, arrival = (topic, hash(payload)), datetime.now(UTC)
        # Brokers that are bridged both have it, and the other one served us meanwhile.
        meanwhile = since and any(one[:2] == key and one[2] > since for one in self._prompt)
        if meanwhile or (again and key in self._seen):
            return self.skip(topic, "It was handled already.")
        if since:  # in their order, which "Forget what I just said" goes by
            arrival = self._dated = max(since, self._dated) + timedelta(milliseconds=1)
        else:
            self._prompt.append((*key, arrival))
        try:
            self._waiting.put_nowait((topic, payload, arrival))
            self._seen.append(key)
        except queue.Full:
            self.skip(topic, "Messages come faster than they can be handled. Send fewer.")

    def skip(self, topic: str, why: str) -> None:
        """Say so once for each kind of fault, which its first words tell."""
        kind = topic, " ".join(word for word in why.split()[:3] if word.isalpha())
        if kind not in self._told and len(self._told) < _KINDS_TOLD:
            self._told.add(kind)
            log.warning("A message on %s is skipped, as are any like it: %s", topic, why[:400])

    def _work(self) -> None:
        while not self._stopped.is_set():
            try:
                topic, payload, arrival = self._waiting.get(timeout=0.2)
            except queue.Empty:
                continue
            try:
                self._handlers[topic](payload, arrival)
            except FlashbulbError as error:
                self.skip(topic, str(error))
            except Exception as error:  # one message must never end the robot's hearing
                # Where, and not what it says, which may quote the message.
                place = traceback.extract_tb(error.__traceback__)[-1]
                where = f"{place.filename}, line {place.lineno}"
                self.skip(topic, f"{type(error).__name__} was raised in {where}.")


def as_object(payload: bytes) -> dict[str, Any]:
    value = read_json(payload)
    if not isinstance(value, dict):
        raise InputError("Its JSON is no object. Send one JSON object.")
    return value


def person_in(message: Mapping[str, Any]) -> str | None:
    """By Nadine's name for it or by ours. Her ids may be numbers."""
    given = next((message[k] for k in ("user_id", "person") if message.get(k) is not None), None)
    return None if given is None else person_id(given)
