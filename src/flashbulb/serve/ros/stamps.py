"""From ROS time to the time of a memory."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from flashbulb.serve.ros.faults import Faults

_MOST_DELAY = 5.0  # seconds; a stamp that is further off is of another clock


@dataclass(frozen=True)
class Arrival:
    """When a message came, by the wall and by the node's clock, which may be a simulation's."""

    at: datetime
    ros_seconds: float

    @classmethod
    def now(cls, node: Any) -> Self:
        return cls(datetime.now(UTC), node.get_clock().now().nanoseconds / 1e9)

    def moment(self, message: Any, faults: Faults) -> datetime:
        """A stamp says only how old its message is, or a simulation's would date it in 1970."""
        stamp = message.header.stamp
        seconds = stamp.sec + stamp.nanosec / 1e9
        age = self.ros_seconds - seconds if seconds else 0.0
        if abs(age) > _MOST_DELAY:
            faults.warn(
                f"A header's stamp is {-age:+.0f} s from this node's clock, so such messages are "
                "dated by their arrival. Set use_sim_time as the sender does, or set its clock.",
                "stamp",
            )
            age = 0.0
        return self.at - timedelta(seconds=max(0.0, age))
