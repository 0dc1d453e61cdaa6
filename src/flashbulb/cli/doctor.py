"""`flashbulb doctor`: is everything there that a run needs?"""

import logging

import click

from flashbulb.cli import options
from flashbulb.cli.output import say, say_json
from flashbulb.config import load_config
from flashbulb.doctor import examine
from flashbulb.errors import FlashbulbError
from flashbulb.text import counted


@click.command()
@click.argument("source", required=False)
@click.option("--repair", is_flag=True, help="Set damaged scenes aside. Nothing is deleted.")
@options.mqtt_option
@options.embedder_option
@options.common_options
def doctor(
    source: str | None,
    repair: bool,
    mqtt: str | None,
    embedder: str | None,
    store: str | None,
    config: str | None,
    as_json: bool,
) -> None:
    """Check the settings, models, store, disk, microphones and broker, and the camera SOURCE."""
    loaded = load_config(
        config, {"store": store, "models.embedder": embedder} | options.broker_flags(mqtt)
    )
    logging.getLogger("flashbulb").setLevel(logging.ERROR)  # the findings say the same
    findings = []
    for finding in examine(loaded, source, repair=repair):
        findings.append(finding)
        if not as_json:
            say(f"{finding.state:8} {finding.check:9} {finding.detail}")
    if as_json:
        say_json(findings)
    if failed := sum(finding.state == "failed" for finding in findings):
        raise FlashbulbError(f"{counted(failed, 'check')} failed. Each line gives its fix.")
