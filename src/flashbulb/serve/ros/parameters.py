"""The node's parameters: a few of its own, and any of flashbulb's settings by its dotted name."""

import logging
import re
from dataclasses import dataclass, field
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult

from flashbulb.config import Config
from flashbulb.config.faults import all_keys, suggest
from flashbulb.errors import ConfigError
from flashbulb.text import nearest

log = logging.getLogger(__name__)

_OWN: dict[str, tuple[str | bool, str]] = {
    "config": ("", "A file of flashbulb's settings."),
    "person": ("", "Whose every frame and word is, on a robot that has one user."),
    "camera": (True, "False takes words alone, and loads no picture model."),
    "image_transport": ("raw", "raw, or compressed for the topic below `image`."),
    "humans": (True, "Follow REP-155's people, if hri_msgs is installed."),
    "hear_anonymous_speaker": (False, "Take that voice's words as if they came on `heard`."),
    "requests": (False, "Answer recall and brief. Any node can then read memories."),
}
_OF_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides")
_PASSWORD = re.compile(r"://[^/@]*:.*@|password=")


@dataclass(frozen=True)
class Parameters:
    config: str
    person: str
    camera: bool
    image_transport: str
    humans: bool
    hear_anonymous_speaker: bool
    requests: bool
    settings: dict[str, Any] = field(repr=False)


def read_parameters(node: Any) -> Parameters:
    """The node has declared whatever it was started with."""
    given = {name: one.value for name, one in node.get_parameters_by_prefix("").items()}
    own = {name: _own(node, name, given.pop(name, None)) for name in _OWN}
    if own["image_transport"] not in ("raw", "compressed"):
        raise ConfigError("The parameter image_transport is not known. Give raw or compressed.")
    settings, keys = {}, [*all_keys(Config)]
    for name, value in given.items():
        key = tuple(name.split("."))
        if key[0] in Config.model_fields:
            if key not in keys and any(known[:-1] == key[:-1] for known in keys):
                raise ConfigError(f"The parameter {name} is not a setting. {suggest(Config, key)}")
            settings[name] = value
        elif key[0] not in _OF_ROS:  # a file's section `/**` may be meant for other nodes too
            meant = nearest(name, [*_OWN, *map(".".join, keys)])
            hint = f" Did you mean {meant}?" if meant else ""
            log.warning("%s is no parameter of this node, and is ignored.%s", name, hint)
    if _PASSWORD.search(str(settings.get("store"))):
        raise ConfigError(
            "The parameter store holds a password, and any node can read a parameter. "
            "Put the URL in FLASHBULB_STORE."
        )
    return Parameters(**own, settings=settings)


def freeze_parameters(node: Any) -> None:
    """Or `ros2 param set` would report a change that changes nothing."""

    def check(parameters: list[Any]) -> Any:
        if all(one.name == "use_sim_time" for one in parameters):
            return SetParametersResult(successful=True)
        return SetParametersResult(successful=False, reason="It is read once. Restart the node.")

    node.add_on_set_parameters_callback(check)


def _own(node: Any, name: str, value: object) -> Any:
    default, description = _OWN[name]
    if type(value) is int and isinstance(default, str):  # ROS reads `person:=007` as 7
        raise ConfigError(f"The parameter {name} is a number. Quote it: {name}:=\"'{value}'\".")
    if value is not None:
        if type(value) is not type(default):
            kind = "text" if isinstance(default, str) else "true or false"
            raise ConfigError(f"The parameter {name} is of the wrong type. Give {kind}.")
        node.undeclare_parameter(name)
    descriptor = ParameterDescriptor(description=description, read_only=True)
    return node.declare_parameter(name, default, descriptor).value
