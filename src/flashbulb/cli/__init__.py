"""The command line: parse arguments, call the library, print."""

import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import Any

import click

from flashbulb.cli.output import Stopped, log_to_stderr, note, plain
from flashbulb.errors import FlashbulbError

_SHARED = {
    "archive": "export import",
    "people": "enrol identify people visits",
    "privacy": "condition consent forget pause pin prune resume",
    "scenes": "brief correct keep recall scenes why",
    "turns": "hear say",
}
_ALONE = "chat compare demo doctor listen mcp models ros serve watch worker"
_MODULES = {name: module for module, names in _SHARED.items() for name in names.split()}
_MODULES |= {name: name for name in _ALONE.split()}


class _Commands(click.Group):
    """A command's module is imported only if it is used, so that each starts sooner."""

    def list_commands(self, context: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        for wanted in [name] if name in _MODULES else _MODULES:  # click suggests from those it has
            for one in vars(import_module(f"{__name__}.{_MODULES[wanted]}")).values():
                if isinstance(one, click.Command):
                    self.add_command(one)
        return self.commands.get(name)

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
