"""A connection to a broker that may be down, restart, or have a second address."""

import logging
import math
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from paho.mqtt.client import MQTTMessage

from flashbulb.config import Mqtt
from flashbulb.serve.mqtt.connection import PATIENCE, STATUS, Connection, Login, connect
from flashbulb.serve.mqtt.outbox import Outbox
from flashbulb.serve.mqtt.tls import tls_context
from flashbulb.text import first_line

log = logging.getLogger(__name__)

OnMessage = Callable[[str, MQTTMessage, datetime | None], None]
"""Takes a topic, a message, and for one that the broker held, the earliest time it can be of."""

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 5.0
_PRIMARY_EVERY = 15.0  # seconds between looks at the primary, while on the fallback
_PARTING = 1.0  # seconds for the last messages to leave


class Link:
    """Topics are given without their prefix. `on_message` is called on the network's thread.

    What is sent to us in a gap of up to `longest_gap` seconds comes after it. The session that
    holds it is this run's alone, so no other robot and no later run is given it.
    """

    def __init__(
        self, settings: Mqtt, topics: Sequence[str], on_message: OnMessage, longest_gap: float = 0
    ) -> None:
        self.id = _new_id()
        # A status that was held for us would tell of a robot that may have gone.
        levels = {topic: int(topic != STATUS) for topic in topics}
        seconds = max(1, min(math.ceil(longest_gap), 86_400))
        self._login = Login(settings, tls_context(settings), self.id, levels, seconds)
        self._hosts = [
            *dict.fromkeys(filter(None, (settings.primary_host, settings.fallback_host)))
        ]
        self._on_message = on_message
        self._longest_gap = longest_gap
        self._connection: Connection | None = None
        self._sessions: dict[str, float] = {}
        """The hosts that may hold messages for us, and since when."""
        self._outbox = Outbox()
        self._told: set[str] = set()
        self._stopped, self._news = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_up, name="flashbulb-mqtt", daemon=True)
        self.connections = 0

    @property
    def connected(self) -> bool:
        return (connection := self._connection) is not None and not connection.deaf

    @property
    def trouble(self) -> str | None:
        return _refusals(connection) if (connection := self._connection) else None

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._news.set()
        self._thread.join(PATIENCE)

    def publish(
        self, topic: str, value: Mapping[str, Any], *, retain: bool = False, sure: bool = False
    ) -> None:
        """What is `sure` waits out an outage. The rest is soon out of date, and is dropped."""
        if sure:
            self._outbox.put(topic, value, retain=retain)
        elif connection := self._connection:
            self._outbox.pass_on(connection, topic, value, retain=retain)
        self._news.set()

    def check(self) -> str:
        """Connect and subscribe once, and leave no trace. Gives the host, or raises `OSError`."""
        faults = []
        for host in self._hosts:
            try:
                connection = self._try_out(host)
            except OSError as error:
                faults.append(f"{host}: {first_line(error)}")
                continue
            if not (refusals := _refusals(connection)):
                return host
            faults.append(refusals.rstrip("."))
            if not connection.deaf:  # a run would stay with it
                break
        raise OSError("; ".join(faults))

    def _keep_up(self) -> None:
        pause = _FIRST_PAUSE
        while not self._stopped.is_set():
            connection = next(filter(None, map(self._join, self._hosts)), None)
            while connection:
                connection, pause = self._stay(connection), _FIRST_PAUSE
            self._stopped.wait(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _stay(self, connection: Connection) -> Connection | None:
        """Until it is lost or we stop, or until there is a better one, which is given."""
        host, better = connection.host, None
        log.info("Connected to the broker at %s.", host)
        self._connection = connection
        self.connections += 1
        offers: list[str] = []
        threading.Thread(target=self._look_around, args=(connection, offers), daemon=True).start()
        while not (better or connection.lost or self._stopped.is_set()):
            self._outbox.flush(connection)
            self._news.wait(0.5)
            self._news.clear()
            better = self._join(offers.pop()) if offers else None
        deadline = time.monotonic() + _PARTING
        while self._outbox and not (better or connection.lost) and time.monotonic() < deadline:
            self._outbox.flush(connection)
            time.sleep(0.005)
        self._connection = None
        self._outbox.ended(connection)
        if connection.lost and not better:
            self._told.clear()
            if connection.modern:
                self._sessions[host] = connection.heard_at
            log.warning("The broker at %s is gone. It is being tried again.", host)
        connection.leave()
        return better

    def _look_around(self, connection: Connection, offers: list[str]) -> None:
        """The rest of the robot goes back to the primary, and we would be left deaf."""
        place, pause = self._hosts.index(connection.host), 0 if connection.deaf else _PRIMARY_EVERY
        while not self._stopped.wait(pause) and self._connection is connection:
            pause = _PRIMARY_EVERY
            if connection.refused:
                connection.subscribe()
            for host in self._hosts if connection.deaf else self._hosts[:place]:
                with self._telling(host):
                    if host != connection.host and not self._try_out(host).deaf:
                        offers[:] = [host]
                        self._news.set()
                        break

    def _try_out(self, host: str) -> Connection:
        """Under another id, since both hosts may be names of one broker."""
        login = replace(self._login, id=_new_id(), session_seconds=0)
        (connection := connect(login, host)).close()
        return connection

    def _join(self, host: str) -> Connection | None:
        # With no session of its own, it may be another name for the broker that has one.
        since = self._sessions.get(host, max(self._sessions.values(), default=-math.inf))
        resume = (gap := time.monotonic() - since) <= self._longest_gap
        start = datetime.now(UTC) - timedelta(seconds=gap) if resume else None
        login = replace(
            self._login,
            resume=resume,
            # A login in 3.1.1 would end the session.
            only_modern=resume and host in self._sessions,
            on_message=lambda topic, message, held: self._on_message(
                topic, message, start if held else None
            ),
            on_news=self._news.set,
        )
        with self._telling(host):
            connection = connect(login, host)
            self._sessions.pop(host, None)
            self._tell(_refusals(connection))
            return connection
        return None

    @contextmanager
    def _telling(self, host: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._tell(f"No broker at {host}: {first_line(error)}. It is being tried again.")

    def _tell(self, trouble: str | None) -> None:
        if trouble and trouble not in self._told:
            self._told.add(trouble)
            log.warning("%s", trouble)


def _new_id() -> str:
    return f"flashbulb-{uuid.uuid4().hex[:12]}"  # two clients with one id evict each other


def _refusals(connection: Connection) -> str | None:
    if not connection.refused:
        return None
    return (
        f"The broker at {connection.host} refuses the subscription to "
        f"{', '.join(connection.refused)}. Allow it for this user."
    )
