"""Joining a memory to a node's topics."""

import json
import logging
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import partial
from importlib.util import find_spec
from typing import Any, get_args

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos_overriding_options import QoSOverridingOptions
from std_msgs.msg import String

from flashbulb.errors import ConfigError
from flashbulb.memory import SelectiveMemory
from flashbulb.records import Pixels
from flashbulb.serve.ros.aliases import Aliases
from flashbulb.serve.ros.camera import Camera
from flashbulb.serve.ros.faults import Faults
from flashbulb.serve.ros.inbound import Inbound
from flashbulb.serve.ros.outbound import Announcements, Publish
from flashbulb.serve.ros.parameters import Parameters, freeze_parameters
from flashbulb.serve.ros.people import People
from flashbulb.serve.ros.requests import Name, Requests
from flashbulb.serve.ros.turns import Topic, Turns

log = logging.getLogger(__name__)

_DEPTH = 100
_TICK = 1.0  # seconds


def follows_humans(parameters: Parameters, person: str | None) -> bool:
    return parameters.humans and not person and find_spec("hri_msgs") is not None


class Bridge:
    """With a `person`, every frame and every turn that names nobody is theirs."""

    def __init__(
        self, node: Any, memory: SelectiveMemory, parameters: Parameters, person: str | None
    ) -> None:
        self._node, self._memory, self._person = node, memory, person
        self._faults = faults = Faults()
        self._people = people = People(memory.config.selective_memory.ambiguity_window)
        self._aliases = aliases = Aliases(memory, faults)
        self._inbound = inbound = Inbound(aliases, faults)
        self._announcements = Announcements(
            memory,
            self._publisher("~/decisions"),
            self._publisher("~/scenes"),
            readable=parameters.requests,
        )
        turns = Turns(
            memory,
            people,
            aliases,
            inbound,
            faults,
            self._announcements.decided,
            person,
            parameters.hear_anonymous_speaker,
        )
        self._camera = self._humans = None
        if parameters.camera:
            transport = parameters.image_transport
            self._camera = Camera(node, memory.config, transport, self._see, faults)
        self._topics = [self._camera.topic] if self._camera else []
        for topic in get_args(Topic):
            self._topics.append(self._subscribe(topic, partial(turns.written, topic)))
        if follows_humans(parameters, person):
            from flashbulb.serve.ros.humans import Humans

            if memory.config.faces.enrol_strangers:
                raise ConfigError(
                    "Enrolling strangers would give the robot's people second ids, without their "
                    "consent. Turn faces.enrol_strangers off, or set the parameter humans to false."
                )
            aliases.load()
            self._humans = Humans(node, people, aliases, turns, faults)
            self._topics.append("REP-155's topics")
        elif parameters.humans and not person:
            log.info("hri_msgs is not installed, so REP-155's people are not followed.")
        requests = Requests(memory, aliases, turns.whose, parameters.requests)
        for name in get_args(Name):
            self._serve(requests, name)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self._trouble: str | None = None
        freeze_parameters(node)

    def spin(self, stop: threading.Event) -> None:
        """Until `stop` is set. It closes the memory, while its last decisions can still be told."""
        executor = SingleThreadedExecutor(context=self._node.context)
        executor.add_node(self._node)
        with ExitStack() as stack:
            stack.callback(executor.shutdown)
            stack.callback(self._memory.subscribe(self._announcements.hear))
            stack.callback(self._memory.close, wait=False)
            self._memory.start()
            self._inbound.start()
            stack.callback(self._inbound.stop)
            if self._camera:
                self._camera.start()
                stack.callback(self._camera.stop)
            log.info("Listening on %s. Stop with Ctrl-C.", ", ".join(self._topics))
            ticked = 0.0
            while not stop.is_set():
                with suppress(InvalidHandle):  # a subscription that has just been dropped
                    executor.spin_once(0.1)
                if time.monotonic() - ticked >= _TICK:  # a ROS timer would stop with a simulation
                    ticked = time.monotonic()
                    self._tick()

    def _see(self, pixels: Pixels, at: datetime) -> None:
        with self._aliases.lock:
            person = self._person or self._people.in_view(at)
            person = person and self._aliases.resolve(person)
            self._memory.see(pixels, person=person, at=at, still=False)

    def _publisher(self, topic: str) -> Publish:
        publisher = self._node.create_publisher(String, topic, _DEPTH)
        return lambda value: publisher.publish(String(data=json.dumps(value, ensure_ascii=False)))

    def _subscribe(self, topic: str, take: Callable[[str], None]) -> str:
        """Reliable, since the words that are lost may be a refusal."""
        subscription = self._node.create_subscription(
            String,
            topic,
            lambda message: take(message.data),
            _DEPTH,
            qos_overriding_options=QoSOverridingOptions.with_default_policies(),
        )
        return str(subscription.topic_name)

    def _serve(self, requests: Requests, name: Name) -> None:
        topic, respond = f"~/{name}/request", self._publisher(f"~/{name}/response")

        def take(text: str) -> None:
            arrival = datetime.now(UTC)
            self._inbound.put(topic, lambda: respond(requests.answer(name, text, arrival)))

        self._subscribe(topic, take)

    def _tick(self) -> None:
        if self._humans:
            self._humans.tick()
        if self._camera:
            self._camera.tick()
        status, camera = self._memory.status(), self._camera
        trouble = status.trouble or (camera.trouble() if camera else None)
        if trouble and not self._trouble:
            log.warning("%s", trouble)
        self._trouble = trouble
        values = {
            "frames": camera.frames if camera else 0,
            "turn_age": status.turn_age and round(status.turn_age, 1),
            "unfinished": status.unfinished,
        }
        report = DiagnosticStatus(
            level=DiagnosticStatus.WARN if trouble else DiagnosticStatus.OK,
            name=self._node.get_fully_qualified_name(),
            message=trouble or "OK",
            hardware_id=self._memory.config.robot_name,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[report])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._diagnostics.publish(message)
