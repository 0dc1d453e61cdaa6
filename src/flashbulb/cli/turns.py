"""`flashbulb hear` and `say`: one turn of a conversation."""

from collections.abc import Callable
from typing import Any

import click

from flashbulb.cli import options, output
from flashbulb.cli.lines import decision_line, scene_line
from flashbulb.memory import SelectiveMemory
from flashbulb.records import Decision


def _turn_options(command: Callable[..., None]) -> Callable[..., None]:
    person, text = click.argument("person"), click.argument("text")
    at = click.option("--at", metavar="TIME", help="When it was said. Default: now.")
    return person(text(at(options.preset_option(options.common_options(command)))))


@click.command()
@_turn_options
def hear(**given: Any) -> None:
    """Take in TEXT that PERSON said, and keep it if it is worth keeping."""
    _take(SelectiveMemory.hear, **given)


@click.command()
@_turn_options
def say(**given: Any) -> None:
    """Take in TEXT that the agent said to PERSON."""
    _take(SelectiveMemory.say, **given)


def _take(
    call: Callable[..., Decision],
    person: str,
    text: str,
    at: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    with SelectiveMemory(captions=False, **settings) as memory:
        zone = memory.config.zone
        made = [call(memory, text, person=person, at=options.time_argument(at, "--at", zone))]
        # One that waits for a frame is settled by the closing, since none will come.
        if made[0].pending:
            memory.subscribe(lambda event: made.extend(filter(None, [event.decision])))
    if as_json:
        output.say_json(made[-1])
    else:
        output.say(decision_line(made[-1], zone))
        for scene in made[-1].matches:
            output.say(f"  {scene_line(scene, zone)}")
        if made[-1].matches:
            output.note("These are not erased yet. Use `flashbulb forget PERSON --scene ID`.")
