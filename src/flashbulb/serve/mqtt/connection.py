"""One connection to one broker, from its login to its end."""

import json
import logging
import math
import os
import socket
import ssl
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from flashbulb.config import Mqtt

log = logging.getLogger(__name__)

STATUS = "flashbulb/status"
PATIENCE = 4.0  # seconds for a broker to answer

_UNACKNOWLEDGED = 10  # seconds, after which the system gives a silent network up
_UNNOTICED = 15.0  # the same, and the time from one status to the next
_TRAILING = 1.0  # seconds for the rest of a backlog, from a broker that sends it in batches
_LARGEST = 268_435_455  # bytes in a packet, by the protocol


class _LoginError(OSError):
    """The broker is there, and does not let us in."""


@dataclass(frozen=True)
class Login:
    settings: Mqtt
    tls: ssl.SSLContext | None
    id: str
    topics: Mapping[str, int]
    """Those to subscribe to, each with its QoS."""
    session_seconds: int
    """For how long the broker is to hold messages for us. With 0, nothing is left behind."""
    resume: bool = False
    only_modern: bool = False
    on_message: Callable[[str, MQTTMessage, bool], object] = lambda *_: None
    """Also told whether the broker had held it for us."""
    on_news: Callable[[], object] = lambda: None
    """For an acknowledgement, and for the end."""


class _Client(Client):
    def loop_forever(self, timeout: float = 1.0, retry_first_connection: bool = False) -> Any:
        """paho raises at some of Mosquitto's reason codes, and would then tell nobody."""
        try:
            return super().loop_forever(timeout, retry_first_connection)
        except Exception as error:
            log.debug("The connection ended with %s.", type(error).__name__)
            return MQTTErrorCode.MQTT_ERR_PROTOCOL
        finally:
            self.user_data_get()()


class Connection:
    """Topics are given without their prefix. Callbacks run on the network's thread."""

    def __init__(self, login: Login, host: str, *, modern: bool) -> None:
        self.host = host
        self.modern = modern
        """Whether it speaks MQTT 5, and not 3.1.1."""
        self.max_packet = _LARGEST
        self.refused: list[str] = []
        """The topics to which the broker does not let us subscribe."""
        self.lost = False
        self.heard_at = time.monotonic()
        """Until when the broker's messages are known to have reached us."""
        self._login = login
        self._prefix = f"{login.settings.prefix}/"
        self._answered = threading.Event()
        self._refusal: ReasonCode | None = None
        self._receipts: dict[int, ReasonCode] = {}
        self._backlog_until, self._had_backlog = 0.0, False
        protocol = MQTTv5 if modern else MQTTv311
        self._client = client = _Client(
            CallbackAPIVersion.VERSION2,
            login.id,
            userdata=self._end,
            protocol=protocol,
            reconnect_on_failure=False,
        )
        client.connect_timeout = PATIENCE
        client.on_connect, client.on_disconnect = self._connected, self._disconnected
        client.on_subscribe, client.on_message = self._subscribed, self._received
        client.on_publish, client.on_socket_open = self._acknowledged, _give_up_on_silence

    @property
    def deaf(self) -> bool:
        """Whether nothing that the robot says can reach us."""
        return bool(self.refused) and {*self._login.topics} <= {STATUS, *self.refused}

    def open(self) -> bool:
        """False if it is there and gives no answer in this protocol. Else raises `OSError`."""
        client, login, settings = self._client, self._login, self._login.settings
        if settings.username:
            client.username_pw_set(settings.username, os.environ.get("FLASHBULB_MQTT_PASSWORD"))
        if login.tls:
            client.tls_set_context(login.tls)
        if login.session_seconds:
            will = json.dumps({"online": False, "client_id": login.id})
            client.will_set(self._prefix + STATUS, will, qos=1, retain=True)
        # Under 3.1.1 a session never expires: after a crash, people's words would pile up in it.
        session: dict[str, Any] = {}
        if self.modern:
            wishes = _properties(
                PacketTypes.CONNECT,
                SessionExpiryInterval=login.session_seconds,
                ReceiveMaximum=1000,  # so that a backlog comes at once
            )
            session = {"clean_start": not login.resume, "properties": wishes}
        try:
            client.connect(self.host, settings.actual_port, settings.keepalive, **session)
        except ssl.SSLError:  # a certificate's is a ValueError too
            raise
        except (ValueError, UnicodeError) as error:
            raise OSError(f"that is no host name ({error})") from error
        client.loop_start()
        if self._answered.wait(PATIENCE) and self._refusal is None and not self.lost:
            return True
        self.close(keep_session=True)
        if self._refusal is None or self._refusal == "Unsupported protocol version":
            return False
        fix = "mqtt.username and the password" + ", or mqtt.cert_file" * settings.tls
        raise _LoginError(f"it refused us ({self._refusal}); check {fix}")

    def subscribe(self) -> None:
        topics = self._login.topics.items()
        self._client.subscribe([(self._prefix + topic, qos) for topic, qos in topics])

    def room(self, topic: str) -> int:
        """For a payload, in bytes."""
        return self.max_packet - len((self._prefix + topic).encode()) - 10  # the packet's head

    def send(self, topic: str, payload: str, *, retain: bool) -> None:
        self._client.publish(self._prefix + topic, payload, 0, retain)

    def deliver(self, topic: str, payload: str, *, retain: bool) -> Callable[[], ReasonCode | None]:
        """Gives a function for the broker's answer. One at a time."""
        self._receipts.clear()
        number = self._client.publish(self._prefix + topic, payload, 1, retain).mid
        return lambda: self._receipts.get(number)

    def leave(self) -> None:
        """Tell the others, and have the broker hold nothing more for us."""
        if not self.lost:
            with suppress(RuntimeError, ValueError):
                leaving = json.dumps({"online": False, "client_id": self._login.id, "left": True})
                self._client.publish(self._prefix + STATUS, leaving, 1, True).wait_for_publish(1)
        self.close()

    def close(self, *, keep_session: bool = False) -> None:
        ending = _properties(PacketTypes.DISCONNECT, SessionExpiryInterval=0)
        self._client.disconnect(properties=None if keep_session else ending)
        with suppress(AttributeError):  # paho's thread may end, and unname itself, meanwhile
            self._client.loop_stop()
        if line := self._client.socket():
            line.close()
        # paho closes two more sockets only when it is freed, which these would put off.
        client = self._client
        client.on_connect = client.on_disconnect = client.on_subscribe = None
        client.on_message = client.on_publish = None
        client.user_data_set(lambda: None)

    def _connected(self, _: Client, __: Any, flags: Any, reason: ReasonCode, told: Any) -> None:
        if reason.is_failure:
            self._refusal = reason
        else:
            self.max_packet = getattr(told, "MaximumPacketSize", _LARGEST)
            self._backlog_until = math.inf if flags.session_present else 0.0
            if self._login.topics:
                return self.subscribe()
        return self._answered.set()

    def _subscribed(self, _: Client, __: Any, number: int, reasons: Any, told: Any) -> None:
        answers = zip(self._login.topics, reasons, strict=False)
        self.refused = [topic for topic, reason in answers if reason.is_failure]
        if self._backlog_until == math.inf:
            self._backlog_until = time.monotonic() + _TRAILING * self._had_backlog
        self._answered.set()

    def _received(self, _: Client, __: Any, message: MQTTMessage) -> None:
        held = message.qos > 0 and not message.retain and time.monotonic() < self._backlog_until
        self._had_backlog |= held
        self._login.on_message(message.topic.removeprefix(self._prefix), message, held)
        self.heard_at = time.monotonic()

    def _acknowledged(self, _: Client, __: Any, number: int, reason: ReasonCode, told: Any) -> None:
        self._receipts[number] = reason  # paho tells of QoS 0 too, so at most 65,535 gather
        self._login.on_news()

    def _disconnected(self, _: Client, __: Any, flags: Any, reason: ReasonCode, told: Any) -> None:
        if not self.lost and reason != "Keep alive timeout":
            self.heard_at = max(self.heard_at, time.monotonic() - _UNNOTICED)
        self._end()

    def _end(self) -> None:
        self.lost = True
        self._answered.set()
        self._login.on_news()


def connect(login: Login, host: str) -> Connection:
    """In MQTT 5, or else in 3.1.1. Raises `OSError`."""
    for modern in (True,) if login.only_modern else (True, False):
        try:
            if (connection := Connection(login, host, modern=modern)).open():
                return connection
        except _LoginError:  # an older broker may give any reason
            if login.only_modern or not modern:
                raise
    fix = "the port and TLS" + ", and whether it wants mqtt.cert_file" * login.settings.tls
    raise OSError(f"it does not answer; check {fix}")


def _properties(packet: int, **values: int) -> Properties:
    properties = Properties(packet)  # type: ignore[no-untyped-call]
    for name, value in values.items():
        setattr(properties, name, value)
    return properties


def _give_up_on_silence(client: Client, _: Any, line: Any) -> None:
    """The keepalive would take up to two minutes to notice. Only Linux has this option."""
    if option := getattr(socket, "TCP_USER_TIMEOUT", None):
        with suppress(OSError):
            line.setsockopt(socket.IPPROTO_TCP, option, _UNACKNOWLEDGED * 1000)
