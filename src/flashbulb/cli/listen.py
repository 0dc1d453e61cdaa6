"""`flashbulb listen`: speech from a file or a microphone."""

import sys
from typing import Any

import click

from flashbulb.cli import options
from flashbulb.cli.lines import decision_line
from flashbulb.cli.live import stop_on_signal
from flashbulb.cli.output import note, say, say_json
from flashbulb.memory import SelectiveMemory
from flashbulb.records import Decision, Event
from flashbulb.sources.microphone import Microphone
from flashbulb.sources.sound import SoundFile


@click.command()
@click.argument("file", required=False)
@click.option("--person", metavar="ID", required=True, help="Who speaks.")
@click.option("--start", metavar="TIME", help="When the sound began. Default: the file's own.")
@options.microphone_option
@options.preset_option
@options.common_options
def listen(
    file: str | None,
    person: str,
    start: str | None,
    microphone: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Listen to FILE, or else to a microphone, and keep what is worth keeping.

    To tell several people apart by a camera, use `watch --listen`.
    """
    if (file and microphone) or (start and not file):
        raise click.UsageError("--start is for a file, and --microphone is in place of one.")
    sound = SoundFile(file) if file else None
    decisions: list[Decision] = []
    with SelectiveMemory(captions=False, **settings) as memory:
        zone = memory.config.zone

        def announce(event: Event) -> None:
            if (decision := event.decision) and not decision.pending:
                decisions.append(decision)
                # Anywhere but on a terminal these lines are a log, which erasure cannot reach.
                shown = sys.stdout.isatty() and decision.scene and decision.scene.utterance
                if not as_json:
                    say(decision_line(decision, zone) + (f'  "{shown}"' if shown else ""))

        at = options.time_argument(start, "--start", zone)
        if bar := memory.why_not_stored(person):
            note(f"Nothing is being stored: {bar}.")
        memory.subscribe(announce)
        if file and sound:
            memory.listen(file, person=person, at=at or sound.start)
        else:
            _from_microphone(memory, person, microphone)
    if as_json:
        say_json(decisions)
    elif not (decisions or bar):
        note("No speech was heard.")


def _from_microphone(memory: SelectiveMemory, person: str, name: str | None) -> None:
    listener = memory.listener(person=person)
    microphone = Microphone(name or memory.config.speech.microphone, listener.put)
    memory.prepare(pictures=False, speech=True)
    note(f"{microphone.name} is being listened to. Stop with Ctrl-C.")
    with listener, stop_on_signal() as stop, microphone:
        while not stop.wait(0.5):  # on Windows, an endless wait would not notice the signal
            pass
