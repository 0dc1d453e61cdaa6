"""The options that commands share."""

import os
import re
from collections.abc import Callable
from datetime import datetime, tzinfo
from glob import glob
from typing import Any, TypeVar

import click

from flashbulb.config import PRESETS
from flashbulb.errors import InputError
from flashbulb.times import TimeParser, parse_end, parse_time

_Command = TypeVar("_Command", bound=Callable[..., Any])

config_option = click.option(
    "--config", metavar="FILE", help="YAML settings. Default: FLASHBULB_CONFIG."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
embedder_option = click.option(
    "--embedder", metavar="NAME", help="The picture model: siglip, or a checkpoint."
)
faces_option = click.option(
    "--faces",
    type=click.Choice(["auto", "sface", "dlib", "none"], case_sensitive=False),
    help="The face model.",
)
mqtt_option = click.option("--mqtt", metavar="HOST:PORT", help="The broker of a live run.")
upstream_option = click.option(
    "--upstream", metavar="URL", help="An OpenAI-compatible base URL, to serve with memory."
)
camera_option = click.option(
    "--camera", metavar="SOURCE", help="A camera's number, a stream, or a file to loop."
)
microphone_option = click.option(
    "--microphone", metavar="NAME", help="Its name, or a part of that. `doctor` lists them."
)
preset_option = click.option(
    "--preset",
    type=click.Choice(list(PRESETS), case_sensitive=False),
    help="The rules to start from.",
)
no_captions_option = click.option(
    "--no-captions", is_flag=True, help="Store without captions. A later run adds them."
)
store_option = click.option(
    "--store", metavar="STORE", help="A folder or a postgresql:// URL. Default: FLASHBULB_STORE."
)


def files_argument(
    name: str, metavar: str, *, required: bool = True
) -> Callable[[_Command], _Command]:
    """A pattern such as `*.jpg` is expanded here where the shell has not, as on Windows."""

    def expanded(context: click.Context, parameter: click.Parameter, given: list[str]) -> list[str]:
        found = (([] if os.path.lexists(one) else sorted(glob(one))) or [one] for one in given)  # noqa: PTH207
        return [file for files in found for file in files]

    return click.argument(name, metavar=metavar, nargs=-1, required=required, callback=expanded)


def common_options(command: _Command) -> _Command:
    return store_option(config_option(json_option(command)))


def period_options(command: _Command) -> _Command:
    since = click.option("--since", metavar="TIME", help="Only scenes from then on.")
    until = click.option(
        "--until", metavar="TIME", help="Only scenes up to then. A date includes that day."
    )
    return since(until(command))


def address_options(command: _Command) -> _Command:
    host = click.option("--host", metavar="H", help="The page's address. Default: 127.0.0.1.")
    port = click.option(
        "--port", metavar="N", type=click.IntRange(0, 65535), help="Its port. Default: 8750."
    )
    return host(port(command))


def address_flags(host: str | None, port: int | None) -> dict[str, Any]:
    return {"serve.host": host, "serve.port": port}


def broker_flags(address: str | None) -> dict[str, Any]:
    """The settings that `--mqtt` stands for."""
    if address is None:
        return {}
    match = re.fullmatch(r"(?:mqtt(s)?://)?(\[[\da-fA-F:]+\]|[\w.-]+)(?::(\d+))?", address)
    if not match:  # not repeated, because it may hold a password
        fix = (
            "Write HOST:PORT. A user goes in mqtt.username, a password in FLASHBULB_MQTT_PASSWORD."
        )
        raise click.BadParameter(fix, param_hint="--mqtt")
    secure, host, port = match.groups()
    return {
        "mqtt.primary_host": host.strip("[]"),
        "mqtt.fallback_host": "",
        "mqtt.port": port,
        "mqtt.tls": secure and True,
    }


def time_argument(
    text: str | None, flag: str, zone: tzinfo, parse: TimeParser = parse_time
) -> datetime | None:
    """Read once the settings are, since they give the zone."""
    try:
        return None if text is None else parse(text, zone)
    except InputError as error:
        raise click.BadParameter(str(error), param_hint=flag) from None


def period(since: str | None, until: str | None, zone: tzinfo) -> dict[str, Any]:
    """What `period_options` were given, as keywords."""
    return {
        "since": time_argument(since, "--since", zone),
        "until": time_argument(until, "--until", zone, parse_end),
    }
