"""Joining a live run to a broker."""

import time
from dataclasses import replace
from datetime import UTC, datetime
from typing import Self

from paho.mqtt.client import MQTTMessage

from flashbulb.capture.health import Health
from flashbulb.capture.newest import Newest
from flashbulb.config import Mqtt
from flashbulb.errors import InputError
from flashbulb.memory import SelectiveMemory
from flashbulb.people.enrolment import Pointed
from flashbulb.records import DEFAULT_SOURCE, Affect, Frame, Sighting
from flashbulb.serve.mqtt.company import Company
from flashbulb.serve.mqtt.connection import STATUS
from flashbulb.serve.mqtt.inbound import Handler, Inbound, as_object, person_in
from flashbulb.serve.mqtt.link import Link
from flashbulb.serve.mqtt.others import Others
from flashbulb.serve.mqtt.outbound import Announcements, Attention
from flashbulb.serve.mqtt.requests import REQUESTS, Requests
from flashbulb.serve.mqtt.snapshots import save_snapshot
from flashbulb.sources.affect import affect_from_json
from flashbulb.store.codecs import as_record
from flashbulb.text import tidy
from flashbulb.times import seconds_between

CROP_SPACING = 10.0  # seconds

_APPRAISAL_DELAY = 1.5  # seconds that a language model takes to judge a turn
_MOST_CROPS = 3
_FRESH = 2.0  # seconds for which a frame is the current view, and that a request waits for one
_STATUS_EVERY = 5.0
_AFFECT, _UTTERANCE, _REPLY = "affect/state", "flashbulb/utterance", "flashbulb/reply"
_ENROL, _SNAPSHOT = "face_recognition/user_info", "perception/capture_current_view"


def subscriptions(settings: Mqtt) -> list[str]:
    requests = REQUESTS if settings.requests else ()
    return [_AFFECT, _UTTERANCE, _REPLY, _ENROL, _SNAPSHOT, *requests, STATUS]


class Bridge:
    def __init__(self, memory: SelectiveMemory, health: Health) -> None:
        self._memory = memory
        self._health = health
        self._settings = settings = memory.config.mqtt
        handlers: dict[str, Handler] = {
            _AFFECT: self._if_ours(self._feel),
            _UTTERANCE: self._if_ours(self._hear),
            _REPLY: self._if_ours(self._say),
            _ENROL: self._if_ours(self._enrol, named_is_enough=False),
            _SNAPSHOT: self._snapshot,
        }
        if settings.requests:
            requests = Requests(memory, lambda: self._link).handlers()
            handlers |= {topic: self._if_ours(answer) for topic, answer in requests.items()}
        self._max_bytes = int(settings.max_payload_kb * 1000)
        self._inbound = Inbound(handlers, self._max_bytes)
        history = memory.config.selective_memory.frame_history
        self._link: Link = Link(settings, subscriptions(settings), self._receive, history)
        self._company = Company()
        self._attention = Attention(memory, self._link)
        self._announcements = Announcements(memory, self._link)
        self._newest = Newest[tuple[Frame, Sighting]](_FRESH)
        self._cropped: dict[str, float] = {}
        self._status = 0, 0.0
        self._others = Others()

    def __enter__(self) -> Self:
        self._unsubscribe = self._memory.subscribe(self._announcements.hear)
        self._inbound.start()
        self._link.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._inbound.stop()
        self._unsubscribe()
        self._announcements.tick(last=True)
        self._link.stop()

    def is_connected(self) -> bool:
        return self._link.connected

    def tick(self, seen: tuple[Frame, Sighting] | None) -> None:
        """For each frame, and several times a second when there is none."""
        now = time.monotonic()
        self._newest.put(seen)
        self._company.tick(seen)
        self._attention.tick(seen)
        self._announcements.tick()
        if self._status[0] != self._link.connections or now - self._status[1] >= _STATUS_EVERY:
            self._status = self._link.connections, now
            who = {"robot": self._memory.config.robot_name, "client_id": self._link.id}
            status = {"online": True, **who, **self._health.report()}
            status["trouble"] = status["trouble"] or self._link.trouble
            self._link.publish(STATUS, status, retain=True)

    def _receive(self, topic: str, message: MQTTMessage, since: datetime | None) -> None:
        if topic == STATUS:
            self._hear_status(message)
        elif since and since < self._company.since and not self._tells_whose(message):
            self._inbound.skip(
                topic,
                "Whose it is cannot be told: it was sent while the broker was out of reach, and "
                "other people came into view. Give each message a `person` or an `at`.",
            )
        else:
            self._inbound.receive(topic, message, since)

    def _tells_whose(self, message: MQTTMessage) -> bool:
        fields = as_record(bytes(message.payload[: self._max_bytes]), None) or {}
        return any(fields.get(key) not in (None, "") for key in ("at", "user_id", "person"))

    def _hear_status(self, message: MQTTMessage) -> None:
        status = as_record(bytes(message.payload[:10_000]), None) or {}
        if status.get("client_id", self._link.id) != self._link.id and self._others.hear(
            status, retained=message.retain
        ):
            self._status = 0, 0.0  # it hears of us at the next tick

    def _if_ours(self, handler: Handler, *, named_is_enough: bool = True) -> Handler:
        """With two robots on one prefix, each would take the message to be of whoever it sees."""

        def handle(payload: bytes, arrival: datetime) -> None:
            message, own = as_object(payload), self._memory.config.robot_name
            if (robot := message.get("robot")) not in (None, own):
                return
            if (others := self._others.names()) and (robot is None or own in others):
                person = person_in(message) if named_is_enough else None
                # Someone whom only the other knows may have withdrawn there.
                if person is None or not self._memory.store.profile(person):
                    raise InputError(
                        f"Another flashbulb is using the topics under {self._settings.prefix}/, "
                        "so it may be for either. Give each robot its own mqtt.prefix, or its own "
                        "name in the setting `robot` and in each message."
                    )
            handler(payload, arrival)

        return handle

    def _feel(self, payload: bytes, arrival: datetime) -> None:
        message, delay = as_object(payload), self._memory.config.selective_memory.appraisal_delay
        delay = 0 if message.get("at") else _APPRAISAL_DELAY if delay is None else delay
        self._memory.feel(**vars(self._turn(message, arrival)), delay=delay)

    def _hear(self, payload: bytes, arrival: datetime) -> None:
        turn = self._turn(as_object(payload) | {"label": "neutral", "intensity": 0}, arrival)
        self._memory.hear(turn.utterance or "", person=turn.person, at=turn.at)

    def _say(self, payload: bytes, arrival: datetime) -> None:
        message = as_object(payload)
        words = {"utterance": message["text"]} if "text" in message else {}
        turn = self._turn(message | words | {"label": "neutral", "intensity": 0}, arrival)
        self._memory.say(turn.utterance or "", person=turn.person, at=turn.at)

    def _turn(self, message: object, arrival: datetime) -> Affect:
        config = self._memory.config
        affect = affect_from_json(message, arrival, config.zone)
        if abs(skew := seconds_between(arrival, affect.at)) > config.selective_memory.frame_history:
            raise InputError(
                f"Its time is {skew:+.0f} s from ours. Check the sender's clock and time zone."
            )
        return replace(affect, source=DEFAULT_SOURCE)

    def _enrol(self, payload: bytes, arrival: datetime) -> None:
        message = as_object(payload)
        if (person := person_in(message)) is None:
            raise InputError('It names nobody. Send {"user_id": ..., "user_name": "..."}.')
        name = tidy(message.get("user_name"), "user_name")
        known = person in self._memory.people()
        soon = time.monotonic() - self._cropped.get(person, -CROP_SPACING) < CROP_SPACING
        if known and (soon or self._memory.profile(person).faces >= _MOST_CROPS):
            if name and name != self._memory.name_of(person):
                self._memory.rename(person, name)
            return
        frame, sighting = self._current(arrival, with_face=True)
        face = Pointed(frame.image, sighting.faces[0].detection)
        profile = self._memory.enrol(person, face, name=name)
        self._cropped[person] = time.monotonic()
        stored = {"user_name": profile.name, "user_id": person, "status": "face_stored"}
        self._link.publish("graph/face_stored", stored, sure=True)

    def _snapshot(self, payload: bytes, arrival: datetime) -> None:
        frame, sighting = self._current(arrival)
        image = self._memory.snapshot(frame.image, person=sighting.person)
        save_snapshot(image, payload, self._settings.snapshot_folders)

    def _current(self, arrival: datetime, *, with_face: bool = False) -> tuple[Frame, Sighting]:
        # From its arrival: a request that has waited in the queue would get a later passer-by.
        asked = time.monotonic() - max(0, seconds_between(arrival, datetime.now(UTC)))
        while time.monotonic() - asked < _FRESH:
            if seen := self._newest.get():
                faces = seen[1].faces
                if not with_face or (faces and not faces[0].flaw):
                    return seen
            time.sleep(0.05)
        what = "No usable face is in view" if with_face else "The camera gives no picture"
        raise InputError(f"{what}, or the request waited too long. Send it again.")
