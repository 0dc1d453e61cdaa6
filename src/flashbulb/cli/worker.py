"""`flashbulb worker`: captions for robots that run without."""

from typing import Any

import click

from flashbulb.cli import options
from flashbulb.cli.live import stop_on_signal
from flashbulb.cli.output import note
from flashbulb.errors import ConfigError, StoreAwayError
from flashbulb.memory import SelectiveMemory
from flashbulb.records import Event

_IDLE = 2.0  # seconds


@click.command()
@click.option("--once", is_flag=True, help="End when no work is left.")
@click.option(
    "--lease",
    type=click.FloatRange(1, 86400),
    default=120,
    metavar="SECONDS",
    help="After this long, a dead worker's job is another's. Default: 120.",
)
@options.embedder_option
@options.store_option
@options.config_option
def worker(once: bool, lease: float, **settings: Any) -> None:
    """Make the captions and vectors that scenes lack. A database can have any number of workers."""

    def tell(event: Event) -> None:
        if event.kind == "captioned" and event.scene:
            note(f"captioned  {event.scene.id}")

    with SelectiveMemory(**settings) as memory:
        if not memory.captions:
            raise ConfigError("A worker needs a captioner. Choose one in models.captioner.")
        memory.prepare()
        memory.subscribe(tell)
        with stop_on_signal() as stop:
            while not stop.is_set():
                try:
                    busy = memory.work(lease)
                except StoreAwayError:
                    if once:
                        raise
                    busy = False
                if not busy and (once or stop.wait(_IDLE)):
                    break
