"""A topic of pictures. The executor only swaps the newest in, and a thread looks at it."""

import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CompressedImage, Image

from flashbulb.config import Config
from flashbulb.records import Pixels
from flashbulb.serve.ros.faults import Faults, reason
from flashbulb.serve.ros.stamps import Arrival
from flashbulb.sources.decoding import turned
from flashbulb.sources.ros_images import pixels_of

_KINDS = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}
_SILENCE = 5.0  # seconds
_FEW, _THIN_TICKS = 5, 3  # frames in a tick of a second, and such ticks in a row


class Camera:
    def __init__(
        self,
        node: Any,
        config: Config,
        transport: str,
        see: Callable[[Pixels, datetime], object],
        faults: Faults,
    ) -> None:
        self._node, self._config, self._see, self._faults = node, config, see, faults
        self._newest: tuple[bytes, Arrival] | None = None
        self._changed = threading.Condition()
        self._stopped = False
        self._viewer = threading.Thread(target=self._watch, name="flashbulb-camera", daemon=True)
        self._heard = time.monotonic()
        self._last = datetime.min.replace(tzinfo=UTC)
        self._error: str | None = None
        self._failed_at = 0.0
        self.frames = self._arrivals = self._thin = 0

        # As in image_transport, the base topic is remapped before the suffix is added.
        topic, base = "image", node.resolve_topic_name("image")
        if transport == "compressed" and not base.endswith("/compressed"):
            topic = f"{base}/compressed"
        compressed = transport == "compressed" or base.endswith("/compressed")
        self._kind = CompressedImage if compressed else Image
        self._name, self.topic = topic, str(node.resolve_topic_name(topic))
        self._overridden = bool(node.get_parameters_by_prefix(f"qos_overrides.{self.topic}"))
        self._subscribe(ReliabilityPolicy.BEST_EFFORT)

    def start(self) -> None:
        self._viewer.start()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()
        self._viewer.join(_SILENCE)

    def tick(self) -> None:
        """A large frame is lost whole with any one of its packets, which can be nearly every one.

        If few come, and their publisher can send a packet again, it is asked to.
        """
        offered = {
            one.qos_profile.reliability
            for one in self._node.get_publishers_info_by_topic(self.topic)
        }
        reliable = offered == {ReliabilityPolicy.RELIABLE}
        self._thin = self._thin + 1 if reliable and self._arrivals < _FEW else 0
        self._arrivals = 0
        wanted = ReliabilityPolicy.BEST_EFFORT
        if reliable and (self._thin >= _THIN_TICKS or self._reliability != wanted):
            wanted = ReliabilityPolicy.RELIABLE
        if wanted != self._reliability and not self._overridden:
            self._node.destroy_subscription(self._subscription)
            self._subscribe(wanted)

    def trouble(self) -> str | None:
        if time.monotonic() - self._heard < _SILENCE:
            return self._error if time.monotonic() - self._failed_at < _SILENCE else None
        topics = self._node.get_topic_names_and_types()
        offered = [
            f"{name} ({kind.rpartition('/')[2]})"
            for name, kinds in topics
            for kind in _KINDS.intersection(kinds)
            if self._node.count_publishers(name)
        ]
        there = f"The graph has {', '.join(offered[:8])}. " if offered else ""
        return (
            f"No {self._kind.__name__} comes on {self.topic}. {there}Remap it with "
            "-r image:=TOPIC, or set the parameter image_transport, or camera to false."
        )

    def _subscribe(self, reliability: Any) -> None:
        overrides = QoSOverridingOptions.with_default_policies() if self._overridden else None
        self._reliability = reliability
        self._subscription = self._node.create_subscription(
            self._kind,
            self._name,
            self._arrived,
            QoSProfile(depth=1, reliability=reliability),  # no queue of stale frames
            raw=True,  # most frames are dropped, and need not be unpacked
            qos_overriding_options=overrides,
        )

    def _arrived(self, data: bytes) -> None:
        self._arrivals += 1
        with self._changed:
            self._newest, self._heard = (data, Arrival.now(self._node)), time.monotonic()
            self._changed.notify()

    def _watch(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._newest or self._stopped)
                newest, self._newest = self._newest, None
            if newest is None or self._stopped:
                return
            try:
                self._look(*newest)
            except Exception as error:  # a full disk may be emptied, so the run goes on
                self._error = f"A picture on {self.topic} is skipped: {reason(error)}"
                self._failed_at = time.monotonic()

    def _look(self, data: bytes, arrival: Arrival) -> None:
        message = deserialize_message(data, self._kind)
        pixels = pixels_of(message, self._config.limits.image_side)
        at = arrival.moment(message, self._faults)
        # A frame from before the last would end the timeline. Only the wall's own step may.
        self._last = min(max(at, self._last), arrival.at)
        self._see(turned(pixels, self._config.camera.rotate), self._last)
        self.frames += 1
