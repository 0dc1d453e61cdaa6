"""The command line: parse arguments, call the library, print."""

import gc
import io
import os
import signal
import sys
from typing import Any

import click

from flashbulb.cli import (
    archive,
    chat,
    compare,
    demo,
    doctor,
    listen,
    mcp,
    models,
    people,
    privacy,
    ros,
    scenes,
    serve,
    turns,
    watch,
    worker,
)
from flashbulb.cli.output import Stopped, log_to_stderr, note, plain
from flashbulb.errors import FlashbulbError


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            with log_to_stderr():
                return super().invoke(context)
        except FlashbulbError as error:
            raise click.ClickException(plain(str(error))) from error
        except KeyboardInterrupt:
            raise Stopped from None


@click.group(
    "flashbulb",
    cls=_Commands,
    commands=[
        demo.demo,
        watch.watch,
        compare.compare,
        listen.listen,
        turns.hear,
        turns.say,
        scenes.keep,
        scenes.correct,
        scenes.recall,
        scenes.brief,
        scenes.scenes,
        scenes.why,
        people.visits,
        people.enrol,
        people.identify,
        people.people,
        privacy.forget,
        privacy.consent,
        privacy.condition,
        privacy.pause,
        privacy.resume,
        privacy.pin,
        privacy.prune,
        archive.export,
        archive.import_,
        serve.serve,
        mcp.mcp,
        ros.ros,
        worker.worker,
        chat.chat,
        models.models,
        doctor.doctor,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="flashbulb")
def cli() -> None:
    """A selective memory of what a robot or an agent saw and heard. Start with `flashbulb demo`."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal can show every name
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.freeze()  # what the imports made stays, and need not be searched for garbage
    try:
        # On Windows, click would else expand *, ~ and %NAME% in people's words too.
        cli(prog_name="flashbulb", windows_expand_args=False)
    except Stopped as stop:
        note("Stopped. What was stored is kept, and the next run adds any missing captions.")
        sys.stdout.flush()
        os._exit(stop.status)  # an orderly exit would wait for the caption in hand
