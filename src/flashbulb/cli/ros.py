"""`flashbulb ros`: the memory as a ROS 2 node."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from flashbulb.cli import options
from flashbulb.cli.live import stop_on_signal
from flashbulb.cli.output import Stopped
from flashbulb.cli.recording import prepare
from flashbulb.config import load_config
from flashbulb.errors import ConfigError
from flashbulb.ids import person_id
from flashbulb.memory import SelectiveMemory
from flashbulb.text import first_line


class _RosCommand(click.Command):
    """What lies between `--ros-args` and `--`, or the end, is for ROS."""

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        ours: list[str] = []
        theirs: list[str] = []
        into = ours
        for word in args:
            into = theirs if word == "--ros-args" else into
            into.append(word)
            into = ours if word == "--" else into
        rest = super().parse_args(context, ours)
        context.params["ros_arguments"] = theirs
        return rest


@click.command(cls=_RosCommand, options_metavar="[OPTIONS] [--ros-args ...]")
@click.option("--person", metavar="ID", help="Whose every frame and word is.")
@click.option("--enrol-strangers", is_flag=True, help="Give each steady new face a generated id.")
@options.preset_option
@options.no_captions_option
@options.faces_option
@options.store_option
@options.config_option
def ros(ros_arguments: Sequence[str], **given: Any) -> None:
    """Run as a ROS 2 node, on the robot's own rclpy.

    It takes the topics image, heard, said and affect, and REP-155's people. Parameters and
    remappings follow --ros-args, and a parameter wins over an option.
    """
    with _needing_ros():
        import_module("rclpy")  # first, so that it is what a machine with no ROS is told of
        from flashbulb.serve.ros.bridge import Bridge, follows_humans
        from flashbulb.serve.ros.node import open_node
        from flashbulb.serve.ros.parameters import read_parameters

    with open_node(ros_arguments) as node:
        parameters = read_parameters(node)
        flags = {
            "store": given["store"],
            "preset": given["preset"],
            "models.faces": given["faces"],
            "models.captioner": "none" if given["no_captions"] else None,
            "faces.enrol_strangers": given["enrol_strangers"] or None,
        }
        config = load_config(parameters.config or given["config"], flags | parameters.settings)
        named = parameters.person or given["person"]
        person = None if named is None else person_id(named)
        with SelectiveMemory(config=config, live=True) as memory:
            humans = follows_humans(parameters, person)
            prepare(memory, person, False, pictures=parameters.camera, named=True, may_enrol=humans)
            memory.prepare(pictures=False)  # or the first words would wait for their models
            with _needing_ros():
                bridge = Bridge(node, memory, parameters, person)
            with stop_on_signal() as stop:
                bridge.spin(stop)
    raise Stopped(0)


@contextmanager
def _needing_ros() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        missing = (error.name or "") if isinstance(error, ModuleNotFoundError) else ""
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        if missing == "rclpy":
            fault = "rclpy is not found. Run `source /opt/ros/DISTRO/setup.bash` first."
        elif missing.isidentifier() and missing.endswith("_msgs"):
            fault = f"{missing} is not found. Install ros-DISTRO-{missing.replace('_', '-')}."
        else:
            fault = (
                f"ROS cannot be loaded in this Python {python} ({first_line(error)}). Install "
                "flashbulb for ROS's own: /usr/bin/python3 -m venv --system-site-packages FOLDER."
            )
        raise ConfigError(fault) from error
