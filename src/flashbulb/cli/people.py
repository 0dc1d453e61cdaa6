"""`flashbulb enrol`, `identify` and `people`: faces, and who they belong to."""

from typing import Any

import click

from flashbulb.cli import options
from flashbulb.cli.lines import clock, say_scene
from flashbulb.cli.output import fail_with, note, say, say_json
from flashbulb.cli.progress import finish_captions
from flashbulb.errors import InputError
from flashbulb.ids import person_id
from flashbulb.memory import SelectiveMemory
from flashbulb.people.enrolment import Material
from flashbulb.records import Profile
from flashbulb.sources.feeds import is_live, open_feed
from flashbulb.sources.live import Clip
from flashbulb.text import counted

_CAMERA_SECONDS = 5


@click.command()
@click.argument("person")
@options.files_argument("files", "FILE...")
@click.option("--name", metavar="TEXT", help="Their display name.")
@click.option(
    "--force", is_flag=True, help="Enrol even a face like someone else's, or unlike theirs."
)
@options.no_captions_option
@options.faces_option
@options.common_options
def enrol(
    person: str,
    files: list[str],
    name: str | None,
    force: bool,
    no_captions: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Learn the face of PERSON. FILE is a photo, folder, clip, camera number or stream."""
    person = person_id(person)
    with SelectiveMemory(captions=not no_captions, **settings) as memory:
        material: list[Material] = []
        for file in files:
            if is_live(file):
                note(f"Look at the camera for {_CAMERA_SECONDS} s, turning your head a little.")
                feed = open_feed(file, memory.config)
                material.append(Clip(feed, _CAMERA_SECONDS))
            else:
                material.append(file)
        profile = memory.enrol(person, material, name=name, force=force)
        finish_captions(memory)
    _say_profiles([profile], as_json, single=True)


@click.command()
@options.files_argument("files", "FILE...")
@options.faces_option
@options.common_options
def identify(files: list[str], as_json: bool, **settings: Any) -> None:
    """Say whose the nearest face in each photo is."""
    rows, failures = [], []
    with SelectiveMemory(captions=False, **settings) as memory:
        for file in files:
            try:
                found = memory.identify(file)
            except InputError as error:  # one bad file does not hold up the others
                failures.append(error)
                continue
            rows.append({"file": file, "person": found.person, "confidence": found.confidence})
            if not as_json:
                known = f"{found.person} ({found.confidence:.0%})"
                say(f"{file}: {known if found.person else f'unknown ({found.reason})'}")
    if as_json:
        say_json(rows)
    fail_with(failures)


@click.group(invoke_without_command=True)
@options.common_options
@click.pass_context
def people(context: click.Context, /, **settings: Any) -> None:
    """List the people in the store, or put their records right."""
    if context.invoked_subcommand is None:
        context.invoke(list_people, **settings)
    else:  # so that an option holds on either side of the subcommand's name
        given = {key: value for key, value in settings.items() if value}
        context.default_map = {context.invoked_subcommand: given}


@people.command("list")
@options.common_options
def list_people(as_json: bool, **settings: Any) -> None:
    """List everyone, with their display name and their number of faces and scenes."""
    with SelectiveMemory(captions=False, **settings) as memory:
        profiles = [memory.profile(person) for person in memory.people()]
    _say_profiles(profiles, as_json)
    if not profiles:
        note("Nobody is in this store yet. Start with `flashbulb enrol PERSON PHOTO`.")


@people.command()
@click.argument("person")
@click.argument("name")
@options.common_options
def rename(person: str, name: str, as_json: bool, **settings: Any) -> None:
    """Change the display name of PERSON. Their id stays."""
    with SelectiveMemory(captions=False, **settings) as memory:
        memory.rename(person, name)
        _say_profiles([memory.profile(person)], as_json, single=True)


@people.command()
@click.argument("person")
@click.argument("into")
@options.common_options
def merge(person: str, into: str, as_json: bool, **settings: Any) -> None:
    """Give the scenes and faces of PERSON to INTO, and remove the id PERSON."""
    with SelectiveMemory(captions=False, **settings) as memory:
        memory.merge(person, into)
        _say_profiles([memory.profile(into)], as_json, single=True)


@people.command()
@click.argument("person")
@click.argument("scene")
@click.argument("to")
@options.common_options
def move(person: str, scene: str, to: str, as_json: bool, **settings: Any) -> None:
    """File one SCENE of PERSON under the person TO."""
    with SelectiveMemory(captions=False, **settings) as memory:
        moved = memory.move_scene(person, scene, to)
    if as_json:
        say_json(moved)
    else:
        say_scene(moved, memory.config.zone)


def _say_profiles(profiles: list[Profile], as_json: bool, *, single: bool = False) -> None:
    if as_json:
        say_json(profiles[0] if single else profiles)
        return
    for profile in profiles:
        name = f" ({profile.name})" if profile.name != profile.id else ""
        held = f"{counted(profile.faces, 'face')}, {counted(profile.scenes, 'scene')}"
        terms = {"consent": profile.consent, "condition": profile.condition}
        held += "".join(f", {key} {value}" for key, value in terms.items() if value)
        say(f"{profile.id}{name}: {held}")


@click.command()
@click.argument("person", required=False)
@click.option("--since", metavar="TIME", help="Only visits from then on.")
@click.option("--until", metavar="TIME", help="Only visits up to then. A date includes that day.")
@options.common_options
def visits(
    person: str | None, since: str | None, until: str | None, as_json: bool, **settings: Any
) -> None:
    """List when and where PERSON, or anyone, was seen. The preset `companion` records that."""
    with SelectiveMemory(captions=False, **settings) as memory:
        zone = memory.config.zone
        found = memory.visits(person, **options.period(since, until, zone))
    if as_json:
        say_json(found)
        return
    for visit in found:
        say(
            f"{clock(visit.start, zone)} to {clock(visit.end, zone)}  {visit.person}  {visit.place}"
        )
    note(f"{counted(len(found), 'visit')}.")
