"""`flashbulb chat`: a conversation in the terminal with a soul that remembers."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from datetime import UTC, datetime
from shlex import quote
from typing import Any

import click

from flashbulb.cli import options
from flashbulb.cli.lines import scene_line
from flashbulb.cli.live import own_camera
from flashbulb.cli.output import note, plain, say
from flashbulb.cli.progress import finish_captions
from flashbulb.config import as_companion, load_config
from flashbulb.errors import FlashbulbError
from flashbulb.ids import person_id
from flashbulb.memory import SelectiveMemory
from flashbulb.records import Event, Frame
from flashbulb.soul import Params, Perception, Soul, SoulEvent, WorkingMemory
from flashbulb.soul.llm import LanguageModel
from flashbulb.soul.scenes import RECALLED, appraise_turn
from flashbulb.soul.step import current_step

_PERSONA = (
    "You are a warm companion with a memory. Answer in a sentence or two. "
    "Speak only of the memories that you are given, and say so when you have none."
)


@click.command()
@click.option("--person", required=True, metavar="ID", help="Who you are.")
@options.camera_option
@click.option("--endpoint", metavar="URL", help="An OpenAI-compatible base URL, ending in /v1.")
@click.option("--model", metavar="NAME", help="Default: the first that the endpoint lists.")
@click.option(
    "--no-appraisal", is_flag=True, help="Judge each turn by its words, and not by its emotion."
)
@options.no_captions_option
@options.embedder_option
@options.store_option
@options.config_option
def chat(
    person: str,
    camera: str | None,
    endpoint: str | None,
    model: str | None,
    no_appraisal: bool,
    no_captions: bool,
    config: str | None,
    **settings: Any,
) -> None:
    """Talk with a companion that keeps and recalls your moments. End with Ctrl-D."""
    person = person_id(person)
    loaded = load_config(config, {"chat_endpoint.url": endpoint, "chat_endpoint.model": model})
    loaded = as_companion(loaded)
    speaker = LanguageModel(loaded.chat_endpoint)
    name = asyncio.run(speaker.name())
    with SelectiveMemory(config=loaded, captions=not no_captions, live=True, **settings) as memory:
        memory.prepare(pictures=bool(camera), recall=True)
        memory.subscribe(lambda event: _say_kept(event, memory))
        note(f"Talking with {name}. End with Ctrl-D.")

        def see(frame: Frame) -> None:
            """Straight to the memory, so that none is missed while the model speaks."""
            memory.see(frame.image, person=person, at=frame.at)

        with own_camera(memory, camera, see) if camera else nullcontext():
            answered = _converse(memory, speaker, person, not no_appraisal)
        finish_captions(memory)
    if not answered:
        raise FlashbulbError("No turn was answered. The errors above give the cause.")


def _converse(
    memory: SelectiveMemory, speaker: LanguageModel, person: str, appraises: bool
) -> bool:
    """False if every turn failed."""

    async def talk(working_memory: WorkingMemory, params: Params) -> WorkingMemory:
        refuses = current_step("chat").turn.refuses
        for recalled in working_memory.with_only_regions(RECALLED):
            if "scene_id" in recalled.metadata:
                confidence = recalled.metadata["confidence"]
                say(f"  recalled ({confidence:.0%})  {' '.join(recalled.text.splitlines()[1:])}")
            elif recalled.role == "user":  # the rest of the brief, below its opening
                for line in recalled.text.splitlines()[1:]:
                    say(f"  briefed  {line}")
            elif not refuses:
                say("  recalled nothing")
        appraiser = None
        try:
            working_memory = await speaker.reply(working_memory)
            reply = working_memory[-1].text, datetime.now(UTC)
            appraiser = speaker if appraises else None
        except FlashbulbError:
            say()  # the end of a line that was cut short
            raise
        finally:  # a reply that fails must not cost them their moment
            decision = await appraise_turn(appraiser)
            if decision and not decision.kept:
                say(f"  not kept{' yet' if decision.pending else ''}: {decision.reason}")
            for scene in decision.matches if decision else ():
                say(f"  to erase it: flashbulb forget {quote(person)} --scene {quote(scene.id)}")
        if reply[0].strip():
            await asyncio.to_thread(memory.say, reply[0], person=person, at=reply[1])
        return working_memory

    limit = 4 * memory.config.chat_endpoint.timeout + 600  # a first recall may fetch a model
    soul = Soul("flashbulb", talk, persona=_PERSONA, scenes=memory, timeout=limit)
    soul.subscribe(_say_speech)
    failed = answered = False
    # The prompt is outside the event loop, so that Ctrl-C and SIGTERM stop it as any command.
    with asyncio.Runner() as runner:
        for line in _lines():
            try:
                runner.run(soul.perceive(Perception("said", line, person=person)))
                answered = True
            except FlashbulbError as error:  # the conversation goes on
                note(f"Error: {error}")
                failed = True
    return answered or not failed


def _lines() -> Iterator[str]:
    while True:
        if sys.stdin.isatty():
            sys.stderr.write("> ")
            sys.stderr.flush()
        if not (line := sys.stdin.readline()):
            return
        if line.strip():
            yield line.strip()


def _say_speech(event: SoulEvent) -> None:
    if event.kind in ("speaking", "said"):
        lines = event.content.split("\n") if event.kind == "speaking" else ["", ""]
        sys.stdout.write("\n".join(map(plain, lines)))
        sys.stdout.flush()


def _say_kept(event: Event, memory: SelectiveMemory) -> None:
    if event.kind == "stored" and event.scene:
        say(f"  kept  {scene_line(event.scene, memory.config.zone)}")
