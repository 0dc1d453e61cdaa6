"""REP-155's topics, which come and go with the people, faces and voices that they are of."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

from hri_msgs.msg import Expression, IdsList, LiveSpeech
from rclpy.exceptions import InvalidTopicNameException
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from std_msgs.msg import Bool, String

from flashbulb.serve.ros.aliases import Aliases
from flashbulb.serve.ros.expressions import Expressions
from flashbulb.serve.ros.faults import Faults
from flashbulb.serve.ros.people import People, Person
from flashbulb.serve.ros.stamps import Arrival
from flashbulb.serve.ros.turns import Turns

_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_LINGER = 5.0  # seconds: a face that is lost is often back at once, and last words come late
_MOST_IDS = 200

_Topic = tuple[str, str, str]
"""Such as persons, an id, and face_id."""


class Humans:
    """All of it runs on the executor."""

    def __init__(
        self, node: Any, people: People, aliases: Aliases, turns: Turns, faults: Faults
    ) -> None:
        self._node = node
        self._people = people
        self._aliases = aliases
        self._turns = turns
        self._faults = faults
        self._expressions = Expressions()
        self._followed: dict[_Topic, Any] = {}
        self._wanted_at: dict[_Topic, float] = {}
        self._lists: dict[str, list[str]] = {}
        # ROS remaps no patterns, so the topics of each id lie wherever their list was moved to.
        self._roots = {
            kind: node.resolve_topic_name(f"/humans/{kind}/tracked").rpartition("/")[0]
            for kind in ("persons", "faces", "voices")
        }
        for kind in self._roots:
            node.create_subscription(
                IdsList, f"/humans/{kind}/tracked", partial(self._list, kind), 1
            )
        known = f"{self._roots['persons']}/known"
        node.create_subscription(IdsList, known, partial(self._list, "known"), 1)

    def tick(self) -> None:
        listed = self._node.count_publishers(
            self._node.resolve_topic_name("/humans/persons/tracked")
        )
        self._people.check(datetime.now(UTC), published=bool(listed))
        self._follow()
        for topic, then in list(self._wanted_at.items()):
            if time.monotonic() - then > _LINGER:
                self._drop(topic)

    def _list(self, kind: str, message: Any) -> None:
        ids, now = sorted({*message.ids} - {""})[:_MOST_IDS], datetime.now(UTC)
        if kind == "persons":
            self._people.track(ids, now)
        elif kind == "voices":
            self._people.track_voices(ids, now)
        elif kind == "faces":
            self._people.faces = ids
        if ids != self._lists.get(kind):
            self._lists[kind] = ids
            self._follow()

    def _subtopic(self, person: str, name: str, message: Any) -> None:
        if message.data != vars(self._people.of(person))[name]:  # some come 30 times a second
            self._people.tell(person, name, message.data, datetime.now(UTC))
            for pair in self._people.aliases():
                self._aliases.note(*pair)
            self._follow()

    def _speech(self, voice: str, message: Any) -> None:
        if message.final.strip():
            at = Arrival.now(self._node).moment(message, self._faults)
            self._turns.spoken(voice, message.final, at)

    def _expression(self, face: str, message: Any) -> None:
        if person := self._people.owner("face_id", face):
            at = Arrival.now(self._node).moment(message, self._faults)
            if affect := self._expressions.read(person, message, at):
                self._turns.shown(affect)

    def _wanted(self) -> set[_Topic]:
        people = self._people
        wanted = {("persons", one, name) for one in people.tracked for name in vars(Person())}
        # Someone who was merged away is no longer tracked.
        listed = [*people.tracked, *self._lists.get("known", ())]
        for one in listed:  # it grows on the way
            wanted.add(("persons", one, "alias"))
            if alias := people.of(one).alias:
                wanted |= {("persons", one, "anonymous"), ("persons", alias, "anonymous")}
                listed += [] if alias in listed else [alias]
        there = [people.of(one) for one in people.tracked]
        wanted |= {("faces", one.face_id, "expression") for one in there}
        voices = [*people.voices, *(one.voice_id for one in there)]
        return {topic for topic in wanted | {("voices", v, "speech") for v in voices} if topic[1]}

    def _follow(self) -> None:
        for topic in self._wanted():
            self._wanted_at[topic] = time.monotonic()
            if topic not in self._followed:
                self._followed[topic] = self._subscribe(*topic)

    def _subscribe(self, kind: str, one: str, name: str) -> Any:
        callback: Callable[[Any], None]
        if name == "speech":  # deep, as every word of a sentence is a message
            shape, callback, qos = LiveSpeech, partial(self._speech, one), QoSProfile(depth=50)
        elif name == "expression":
            shape, qos = Expression, qos_profile_sensor_data
            callback = partial(self._expression, one)
        else:
            shape, qos = Bool if name == "anonymous" else String, _LATCHED
            callback = partial(self._subtopic, one, name)

        def guarded(message: Any) -> None:
            with self._faults.skipping(f"{self._roots[kind]}/ID/{name}"):
                callback(message)

        try:
            topic = f"{self._roots[kind]}/{one}/{name}"
            return self._node.create_subscription(shape, topic, guarded, qos)
        except InvalidTopicNameException:
            self._faults.warn(
                f"An id among the {kind} cannot be part of a topic's name, so nothing is known of "
                "it. Use letters, digits and underscores, and start with a letter."
            )
            return None

    def _drop(self, topic: _Topic) -> None:
        del self._wanted_at[topic]
        if subscription := self._followed.pop(topic):
            self._node.destroy_subscription(subscription)
        if topic[0] == "persons":
            self._people.tell(topic[1], topic[2], vars(Person())[topic[2]], datetime.now(UTC))
