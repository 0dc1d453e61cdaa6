"""`flashbulb keep`, `correct`, `recall`, `brief`, `scenes` and `why`: one person's memories."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from flashbulb.cli import options
from flashbulb.cli.lines import decision_line, say_recollections, say_scene
from flashbulb.cli.output import fail_with, note, say, say_json
from flashbulb.cli.progress import finish_captions
from flashbulb.errors import InputError, UnknownPersonError
from flashbulb.ids import person_id
from flashbulb.memory import SelectiveMemory
from flashbulb.store.lookup import require
from flashbulb.text import counted


@click.command()
@click.argument("person")
@options.files_argument("images", "[IMAGE]...", required=False)
@click.option("--utterance", metavar="TEXT", help="What was said.")
@click.option("--speaker", metavar="NAME", help="Who said it, if not PERSON: agent, or a name.")
@click.option("--at", metavar="TIME", help="When it happened. Default: now.")
@options.no_captions_option
@options.embedder_option
@options.common_options
def keep(
    person: str,
    images: list[str | None],
    utterance: str | None,
    speaker: str | None,
    at: str | None,
    no_captions: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Store photos, words, or both for PERSON, without asking a policy."""
    if not (images or utterance):
        raise click.UsageError("Give an IMAGE, --utterance, or both.")
    person = person_id(person)
    kept, failures = set(), []
    with SelectiveMemory(captions=not no_captions, **settings) as memory:
        moment = options.time_argument(at, "--at", memory.config.zone)
        if images:
            memory.prepare()
        for image in images or [None]:
            try:
                kept.add(
                    memory.keep(person, image, utterance=utterance, speaker=speaker, at=moment)
                )
            except InputError as error:  # one bad file does not hold up the others
                failures.append(error)
        if images:
            finish_captions(memory)
        stored = [
            scene
            for scene in memory.scenes(
                person, since=min((s.at for s in kept), default=None), or_spooled=True
            )
            if scene.id in {one.id for one in kept}
        ]
    if as_json:
        say_json(stored)
    else:
        for scene in stored:
            say_scene(scene, memory.config.zone)
    fail_with(failures)


@click.command()
@click.argument("person")
@click.argument("scene")
@click.argument("text")
@options.common_options
def correct(person: str, scene: str, text: str, as_json: bool, **settings: Any) -> None:
    """Replace the misheard words of one SCENE of PERSON by TEXT, and erase the old ones."""
    with SelectiveMemory(captions=False, **settings) as memory:
        corrected = memory.correct(person, scene, text)
    if as_json:
        say_json(corrected)
    else:
        say_scene(corrected, memory.config.zone)


@click.command()
@click.argument("person")
@click.argument("question", required=False)
@click.option("--photo", metavar="FILE", type=Path, help="Ask with a photo, in place of QUESTION.")
@click.option(
    "--limit", type=click.IntRange(1), default=3, metavar="N", help="At most this many. Default: 3."
)
@click.option("--now", metavar="TIME", help="When the question is asked. Default: now.")
@options.period_options
@click.option("--emotion", metavar="LABEL", help="Only scenes with this emotion.")
@click.option("--type", "scene_type", metavar="TYPE", help="Only moment, change or first_meeting.")
@click.option(
    "--min-confidence", type=click.FloatRange(0, 1), metavar="P", help="Another bar for a result."
)
@click.option("--no-captions", is_flag=True, help="Make no caption for a result that lacks one.")
@options.embedder_option
@options.common_options
def recall(
    person: str, question: str | None, photo: Path | None, as_json: bool, **given: Any
) -> None:
    """Find the scenes of PERSON that fit QUESTION, or say that none does."""
    asked = photo if question is None else question
    if asked is None or (photo and question is not None):
        raise click.UsageError("Give either a QUESTION or --photo.")
    settings = {name: given.pop(name) for name in ("store", "config", "embedder")}
    with SelectiveMemory(captions=not given.pop("no_captions"), **settings) as memory:
        zone = memory.config.zone
        given |= options.period(given["since"], given["until"], zone)
        given["now"] = options.time_argument(given["now"], "--now", zone)
        hits = memory.recall(person, asked, **given)
        hits = [replace(hit, scene=memory.captioned(hit.scene)) for hit in hits]
        _note_if_withheld(memory, person)
    if as_json:
        say_json(hits)
    else:
        say_recollections(hits, zone)


@click.command()
@click.argument("person")
@click.argument("words", required=False)
@click.option(
    "--max-tokens", type=click.IntRange(1), default=600, metavar="N", help="Its size. Default: 600."
)
@click.option("--now", metavar="TIME", help="When the words are said. Default: now.")
@options.embedder_option
@options.common_options
def brief(
    person: str, words: str | None, max_tokens: int, now: str | None, as_json: bool, **settings: Any
) -> None:
    """Print what a language model should know to answer the WORDS of PERSON, or to greet them."""
    with SelectiveMemory(captions=False, **settings) as memory:
        moment = options.time_argument(now, "--now", memory.config.zone)
        found = memory.brief(person, words, now=moment, max_tokens=max_tokens)
        explained = _note_if_withheld(memory, person)
    if as_json:
        say_json(found)
        return
    for line in found.text.splitlines():
        say(line)
    if not (found.text or explained):  # standard output may go straight into a prompt
        note(f"There is nothing to tell within {counted(max_tokens, 'token')}.")


@click.command()
@click.argument("person")
@options.common_options
def scenes(person: str, as_json: bool, **settings: Any) -> None:
    """List the scenes of PERSON, oldest first."""
    with SelectiveMemory(captions=False, **settings) as memory:
        withdrawn = memory.terms(person).withdrawn
        found = [] if withdrawn else memory.scenes(person)
        if withdrawn:
            note("They have withdrawn consent. `flashbulb export` still gives their scenes.")
        _note_if_unknown(memory, person)
    if as_json:
        say_json(found)
        return
    for scene in found:
        say_scene(scene, memory.config.zone)
    note(f"{counted(len(found), 'scene')}.")


@click.command()
@click.argument("person")
@click.option(
    "--limit", type=click.IntRange(1), metavar="N", help="Only the latest N. Default: all."
)
@options.common_options
def why(person: str, limit: int | None, as_json: bool, **settings: Any) -> None:
    """Show what was kept and skipped for PERSON, with scores and reasons."""
    with SelectiveMemory(captions=False, **settings) as memory:
        decisions = memory.decisions(person)[-limit if limit else 0 :]
        _note_if_unknown(memory, person)
    if as_json:
        say_json(decisions)
        return
    for decision in decisions:
        say(decision_line(decision, memory.config.zone))
    kept = sum(decision.kept for decision in decisions)
    note(f"{counted(len(decisions), 'decision')}, {kept} kept.")


def _note_if_withheld(memory: SelectiveMemory, person: str) -> bool:
    unknown = _note_if_unknown(memory, person)
    if bar := memory.why_not_recalled(person):
        note(f"Nothing is recalled: {bar}.")
    return unknown or bool(bar)


def _note_if_unknown(memory: SelectiveMemory, person: str) -> bool:
    try:
        require(memory.store, person_id(person))
    except UnknownPersonError as error:
        note(str(error))
        return True
    return False
