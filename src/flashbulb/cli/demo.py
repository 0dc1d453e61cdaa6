"""`flashbulb demo`: the whole story, with no camera."""

import asyncio
import logging
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from flashbulb.cli import options
from flashbulb.cli.output import say, say_json
from flashbulb.cli.recording import watch_session
from flashbulb.cli.serve import serve_until_stopped
from flashbulb.cli.summary import summary_line
from flashbulb.config import Config, as_companion, load_config
from flashbulb.demo.recording import garage, photo_path, record
from flashbulb.demo.story import DAYS_AGO, QUESTIONS, TALKS, VISITS, Visit
from flashbulb.errors import InputError, ModelUnavailableError
from flashbulb.memory import SelectiveMemory
from flashbulb.recall.messages import where_seen
from flashbulb.records import AGENT, Event, Recollection
from flashbulb.soul import Params, Perception, Soul, WorkingMemory
from flashbulb.sources.session import Files, Session
from flashbulb.sources.speakers import Speakers
from flashbulb.times import seconds_between


@click.command()
@click.option(
    "--store", metavar="FOLDER", type=Path, help="Leave the demo's scenes in this new folder."
)
@click.option("--serve", is_flag=True, help="Then show the demo's store in the web page.")
@options.address_options
@click.option("--config", metavar="FILE", help="YAML settings. Your usual ones are not used.")
@options.json_option
def demo(
    store: Path | None,
    serve: bool,
    host: str | None,
    port: int | None,
    config: str | None,
    as_json: bool,
) -> None:
    """Live through three made-up weeks, then ask about them. Your own store is not touched."""
    if store and store.exists() and (not store.is_dir() or any(store.iterdir())):
        raise InputError(f"{store} is not empty. Give the demo a new folder.")
    loaded = as_companion(load_config(config or Config(), options.address_flags(host, port)))
    with (
        tempfile.TemporaryDirectory(prefix="flashbulb-demo-") as scratch,
        SelectiveMemory(store or Path(scratch, "store"), config=loaded) as memory,
    ):
        _tell(memory, Path(scratch), as_json)
        if serve:
            serve_until_stopped(memory, opens_browser=sys.stdout.isatty())
        elif store and not as_json:
            say(f"To look around: flashbulb serve --store {store}")
        elif not as_json:
            say("To see it in a browser: flashbulb demo --serve")


def _tell(memory: SelectiveMemory, scratch: Path, as_json: bool) -> None:
    recordings = [record(visit, scratch) for visit in VISITS]
    memory.prepare(recall=True)  # so that a first download does not cut into the story
    by_face = _enrol(memory)
    if not as_json:
        enrolled = f"Enrolled from one photo each: {', '.join(memory.people())}."
        say(enrolled if by_face else "No face model is here, so the visitors give their names.")
        say()
    visits = [
        _watch(memory, visit, *files, by_face=by_face, quiet=as_json)
        for visit, files in zip(VISITS, recordings, strict=True)
    ]
    for line in [*_talk(memory), *_put_down(memory)] * (not as_json):
        say(line)
    answers = [_answer(memory, *asked) for asked in QUESTIONS]
    mind = asyncio.run(_perceive(memory, *QUESTIONS[0]))
    if as_json:
        asked = [
            {"person": person, "question": question, "recalled": hits}
            for (person, question), hits in zip(QUESTIONS, answers, strict=True)
        ]
        say_json(
            {"visits": visits, "questions": asked, "working_memory": mind.to_messages(images=False)}
        )
        return
    for (person, question), hits in zip(QUESTIONS, answers, strict=True):
        say(f"The {person} asks: {question}")
        _say_answer(hits)
    say()
    say(f"As a perception, {QUESTIONS[0][1]!r} leaves a soul with this working memory:")
    for held in mind:
        first, *rest = held.text.splitlines() + ["(and the picture)"] * held.pictures
        say(f"  {held.region or '':9}{held.role:8}{first}")
        for line in rest:
            say(" " * 19 + line)
    say()


def _enrol(memory: SelectiveMemory) -> bool:
    """False where no face model can be had. The story does as well without, so it is no error."""
    logging.disable(logging.WARNING)
    try:
        memory.prepare(faces=True, pictures=False)
    except ModelUnavailableError:
        return False
    finally:
        logging.disable(logging.NOTSET)
    for visit in VISITS:
        memory.enrol(visit.person, photo_path(visit.person))
    return True


def _watch(
    memory: SelectiveMemory, visit: Visit, video: Path, affect: Path, *, by_face: bool, quiet: bool
) -> object:
    start = datetime.now(UTC) - timedelta(days=DAYS_AGO["visits"])

    def narrate(event: Event) -> None:
        when = f"{seconds_between(start, event.at):6.1f} s"
        if event.kind == "arrived" and not quiet:
            say(f"{when}  sees     the {event.person}{', by her face' * by_face}")
        elif (decision := event.decision) and not decision.pending and not quiet:
            say(f"{when}  {'kept' if decision.kept else 'skipped':7}  {decision.reason}")

    if not quiet:
        say("Three weeks ago, someone visits and says:")
        for turn in visit.turns:
            shows = f", showing the {turn.shows}" if turn.shows else ""
            say(f'  "{turn.says}" ({turn.label} {turn.intensity}{shows})')
        say("flashbulb decides:")
    speakers = Speakers(None if by_face else visit.person)
    session = Session(Files(str(video), affect=[affect], speakers=speakers), memory.config)
    summary, cut = watch_session(memory, session, narrate, start)
    if cut:
        raise cut
    if not quiet:
        say(summary_line(summary))
        say()
    return summary


def _talk(memory: SelectiveMemory) -> Iterator[str]:
    person = VISITS[-1].person
    for day, turns in TALKS.items():
        start = datetime.now(UTC) - timedelta(days=DAYS_AGO[day])
        yield f"{day}, the {person} talks from the next room:"
        for number, (speaker, words) in enumerate(turns):
            take = memory.say if speaker == AGENT else memory.hear
            made = take(words, person=person, at=start + timedelta(seconds=10 * number))
            outcome = "kept" if made.kept else "refused" if made.obeyed else "skipped"
            yield f'  {outcome:7}  {speaker}: "{words}"'
        yield ""


def _put_down(memory: SelectiveMemory) -> Iterator[str]:
    person, start = VISITS[-1].person, datetime.now(UTC) - timedelta(hours=1)
    yield f"An hour ago, the {person} puts a cup down in the garage, and says nothing:"
    for second, frame in garage():
        at = start + timedelta(seconds=second)
        for made in memory.see(frame, person=person, at=at, source="garage", still=False).decisions:
            yield f"  {'kept' if made.kept else 'skipped':7}  {made.reason}"
    memory.finish()
    yield ""


async def _perceive(memory: SelectiveMemory, person: str, question: str) -> WorkingMemory:
    async def listen(working_memory: WorkingMemory, params: Params) -> WorkingMemory:
        return working_memory

    async with Soul("Robot", listen, persona="You are a friendly robot.", scenes=memory) as soul:
        await soul.perceive(Perception("said", question, person=person))
    return soul.working_memory


def _answer(memory: SelectiveMemory, person: str, question: str) -> list[Recollection]:
    """The best, and what it has outdated."""
    hits = memory.recall(person, question)
    return hits[:1] + [hit for hit in hits[1:] if hit.outdated_by == hits[0].scene]


def _say_answer(hits: list[Recollection]) -> None:
    for hit in hits:
        scene, lines = hit.scene, []
        if hit.box:
            lines.append(f"saw {where_seen(hit).replace('what is asked about', 'it')}")
            lines.append(f"box: {', '.join(map(str, hit.box))}")
        elif scene.has_picture:
            lines.append(f"saw: {scene.description or '(no caption)'}")
        if scene.utterance:
            lines.append(f'{"I said" if scene.speaker else "heard"}: "{scene.utterance}"')
        if hit.outdated_by:
            lines = [f"outdated: {lines[-1]}"]
        for number, line in enumerate(lines):
            say(f"  {'' if number else f'{hit.confidence:.0%}':>4}  {line}")
    if not hits:
        say("        I do not remember that.")
