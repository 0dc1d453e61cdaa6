"""A connection to a broker that may be down, restart, or have a second address."""

import json
import logging
import os
import socket
import ssl
import threading
import uuid
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion

from flashbulb.config import Mqtt
from flashbulb.errors import ConfigError
from flashbulb.text import first_line

log = logging.getLogger(__name__)

STATUS = "flashbulb/status"

_PATIENCE = 4.0  # seconds for a broker to answer
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 5.0
_PRIMARY_EVERY = 15.0  # seconds between looks at the primary, while on the fallback
_OUTBOX = 200


@dataclass
class _Letter:
    topic: str
    payload: str
    info: MQTTMessageInfo | None = None

    @property
    def delivered(self) -> bool:
        return self.info is not None and self.info.rc == 0 and self.info.is_published()


class Link:
    """Topics are given without their prefix. `on_message` is called on the network's thread."""

    def __init__(
        self, settings: Mqtt, topics: Sequence[str], on_message: Callable[[str, MQTTMessage], None]
    ) -> None:
        self._settings = settings
        self._topics = topics
        self._on_message = on_message
        self._tls = _tls(settings)
        self.id = f"flashbulb-{uuid.uuid4().hex[:12]}"  # two clients with one id evict each other
        self._offline = json.dumps({"online": False, "client_id": self.id})
        self._client: Client | None = None
        self._outbox: deque[_Letter] = deque(maxlen=_OUTBOX)
        self._lock = threading.Lock()
        self._stopped, self._lost = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_up, name="flashbulb-mqtt", daemon=True)
        self.connections = 0

    @property
    def connected(self) -> bool:
        return self._client is not None

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._lost.set()
        self._thread.join(_PATIENCE)

    def publish(
        self, topic: str, value: object, *, retain: bool = False, sure: bool = False
    ) -> None:
        """What is `sure` waits out an outage. The rest is soon out of date, and is dropped."""
        letter = _Letter(self._full(topic), json.dumps(value))
        with self._lock:
            if sure:
                while self._outbox and self._outbox[0].delivered:
                    self._outbox.popleft()
                self._outbox.append(letter)
            if self._client:
                letter.info = self._client.publish(letter.topic, letter.payload, int(sure), retain)

    def check(self) -> str:
        """Connect once, and leave no trace. Gives the host, or raises `OSError`."""
        *others, last = self._hosts()
        for host in others:
            with suppress(OSError):
                _close(self._connect(host, announce=False))
                return host
        _close(self._connect(last, announce=False))
        return last

    def _hosts(self) -> list[str]:
        hosts = self._settings.primary_host, self._settings.fallback_host
        return list(dict.fromkeys(filter(None, hosts)))

    def _keep_up(self) -> None:
        pause, told = _FIRST_PAUSE, set()
        while not self._stopped.is_set():
            for host in self._hosts():
                try:
                    client = self._connect(host, announce=True)
                except OSError as error:
                    if (trouble := f"{host}: {first_line(error)}") not in told:
                        told.add(trouble)
                        log.warning("No broker at %s. It is being tried again.", trouble)
                    continue
                log.info("Connected to the broker at %s.", host)
                self._stay(client, host)
                pause, told = _FIRST_PAUSE, set()
                break
            self._stopped.wait(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _stay(self, client: Client, host: str) -> None:
        with self._lock:
            self._client = client
            self.connections += 1
            for letter in self._outbox:
                if not letter.delivered:
                    letter.info = client.publish(letter.topic, letter.payload, 1)
        primary = self._hosts()[0]
        while not self._stopped.is_set() and not self._lost.wait(_PRIMARY_EVERY):
            # The rest of the robot goes back to the primary, and we would be left deaf.
            if host != primary and _is_open(primary, self._settings.actual_port):
                break
        with self._lock:
            self._client = None
        if client.is_connected():
            with suppress(RuntimeError, ValueError):
                leaving = json.dumps({"online": False, "client_id": self.id, "left": True})
                client.publish(self._full(STATUS), leaving, 1, retain=True).wait_for_publish(1)
        elif not self._stopped.is_set():
            log.warning("The broker at %s is gone. It is being tried again.", host)
        _close(client)

    def _connect(self, host: str, *, announce: bool) -> Client:
        settings = self._settings
        client = Client(CallbackAPIVersion.VERSION2, self.id, reconnect_on_failure=False)
        client.connect_timeout = _PATIENCE
        if settings.username:
            client.username_pw_set(settings.username, os.environ.get("FLASHBULB_MQTT_PASSWORD"))
        if self._tls:
            client.tls_set_context(self._tls)
        if announce:
            client.will_set(self._full(STATUS), self._offline, qos=1, retain=True)
        answered, refusals = threading.Event(), []
        self._lost = lost = threading.Event()

        def on_connect(client: Client, _: Any, flags: Any, reason: Any, properties: Any) -> None:
            if reason.is_failure:
                refusals.append(f"it refused us ({reason}); check mqtt.username and the password")
            elif self._topics:
                client.subscribe([(self._full(topic), 1) for topic in self._topics])
                return
            answered.set()

        def on_disconnect(*_: Any) -> None:
            lost.set()
            answered.set()

        prefix = self._full("")
        client.on_connect, client.on_disconnect = on_connect, on_disconnect
        client.on_subscribe = lambda *_: answered.set()
        client.on_message = lambda c, u, m: self._on_message(m.topic.removeprefix(prefix), m)
        try:
            client.connect(host, settings.actual_port, settings.keepalive)
        except (ValueError, UnicodeError) as error:
            raise OSError(f"that is no host name ({error})") from error
        client.loop_start()
        if not answered.wait(_PATIENCE) or refusals or lost.is_set():
            _close(client)
            raise OSError(refusals[0] if refusals else "it does not answer; check the port and TLS")
        return client

    def _full(self, topic: str) -> str:
        return f"{self._settings.prefix}/{topic}"


def _close(client: Client) -> None:
    client.disconnect()
    client.loop_stop()


def _is_open(host: str, port: int) -> bool:
    with suppress(OSError, UnicodeError), socket.create_connection((host, port), _PATIENCE):
        return True
    return False


def _tls(settings: Mqtt) -> ssl.SSLContext | None:
    if settings.ca_file and not settings.tls:
        raise ConfigError("mqtt.ca_file is set, and mqtt.tls is not. Set mqtt.tls to true.")
    try:
        file = Path(settings.ca_file).expanduser() if settings.ca_file else None
        return ssl.create_default_context(cafile=file) if settings.tls else None
    except OSError as error:
        raise ConfigError(
            f"mqtt.ca_file cannot be read ({first_line(error)}). Name a PEM file."
        ) from error
