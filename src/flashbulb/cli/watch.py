"""`flashbulb watch`: the main job."""

import sys
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from flashbulb.cli import options
from flashbulb.cli.lines import scene_line
from flashbulb.cli.live import run_live
from flashbulb.cli.output import Stopped, note, say, say_json
from flashbulb.cli.recording import check_people, prepare, watch_session
from flashbulb.cli.summary import Tally, summary_line
from flashbulb.config import POLICIES, Config, as_companion, load_config
from flashbulb.errors import InputError
from flashbulb.ids import person_id
from flashbulb.memory import SelectiveMemory
from flashbulb.privacy.space import Space
from flashbulb.records import Event
from flashbulb.sources.feeds import is_live, is_webcam, open_feed
from flashbulb.sources.microphone import Microphone
from flashbulb.sources.session import Files, Session, is_transcript
from flashbulb.sources.sound import has_sound
from flashbulb.sources.speakers import Speakers
from flashbulb.sources.streams import UNUSED_SOUND


@click.command()
@click.argument("source", required=False)
@click.option("--person", metavar="ID", help="Who the recording shows. Without it, faces decide.")
@click.option("--enrol-strangers", is_flag=True, help="Give each steady new face a generated id.")
@click.option(
    "--transcript",
    metavar="FILE",
    type=Path,
    multiple=True,
    help="What was said: SRT, WebVTT, Whisper's JSON, ELAN or a table.",
)
@click.option("--agent", metavar="NAME", multiple=True, help="The speaker who is the agent.")
@click.option(
    "--speaker",
    metavar="NAME=ID",
    multiple=True,
    help="Which person a speaker is. Repeat it for each.",
)
@click.option(
    "--affect",
    metavar="FILE",
    type=Path,
    multiple=True,
    help="Appraisals, as a table or JSON Lines; or OpenFace's table.",
)
@click.option("--listen", is_flag=True, help="Keep what is said: from its sound, or a microphone.")
@options.microphone_option
@click.option(
    "--policy",
    type=click.Choice(POLICIES, case_sensitive=False),
    help="How a moment is scored. Default: pad_arousal, or adaptive with no affect.",
)
@options.preset_option
@click.option("--start", metavar="TIME", help="When the recording starts. Default: the file's own.")
@click.option(
    "--fps",
    type=click.FloatRange(0.0001, 1000),
    metavar="N",
    help="Play a folder in name order at this rate.",
)
@click.option("--topic", metavar="NAME", help="A bag's topic of pictures, if it has several.")
@click.option("--rotate", metavar="DEGREES", type=int, help="Turn each frame clockwise.")
@click.option("--realtime", is_flag=True, help="Play a file at its own speed, as a camera.")
@click.option("--loop", is_flag=True, help="The same, again and again.")
@options.mqtt_option
@click.option("--serve", is_flag=True, help="Serve the page and the API beside a live source.")
@options.address_options
@options.upstream_option
@click.option(
    "--captions/--no-captions",
    default=None,
    help="Caption each scene now. By default, those of a recording wait until they are read.",
)
@options.embedder_option
@options.faces_option
@options.common_options
def watch(source: str | None, start: str | None, as_json: bool, **given: Any) -> None:
    """Watch SOURCE, and keep the moments that matter.

    SOURCE is a video, a folder of pictures, a ROS bag, a camera's number, or a stream's URL.
    A transcript needs none.
    """
    given["serve"] |= bool(given["upstream"])
    live_flags = "realtime", "loop", "mqtt", "serve", "microphone"
    live = is_live(source or "") or any(given[flag] for flag in live_flags)
    listens = bool(given["listen"] or given["microphone"])
    _check_flags(source, start, given, live=live, listens=listens)
    speakers = _speakers(given)
    flags = {"faces.enrol_strangers": given["enrol_strangers"] or None}
    flags |= options.address_flags(given["host"], given["port"]) | options.broker_flags(
        given["mqtt"]
    )
    flags |= {"camera.rotate": given["rotate"], "serve.upstream": given["upstream"]}
    flags |= {} if listens or given["serve"] else {"speech.lips": False}
    config = load_config(given["config"], flags)
    config = as_companion(config) if given["serve"] and config.serve.upstream else config
    first = options.time_argument(start, "--start", config.zone)
    files = Files(None, given["transcript"], given["affect"], speakers)
    if not live:
        files = replace(files, recording=source, topic=given["topic"], fps=given["fps"])
    session = Session(files, config) if not live or files.transcripts or files.affect else None
    has_affect = bool(
        files.affect or (session and session.has_affect) or (live and config.mqtt.primary_host)
    )
    sees = live or bool(session and session.recording)
    if given["captions"] is None:
        given["captions"] = live or as_json or _has_readers(config, given)
    with _open(config, given, has_affect=has_affect, sees=sees, live=live) as memory:

        def announce(event: Event) -> None:
            if event.kind == "stored" and event.scene and not as_json:
                # Anywhere but on a terminal these lines are a log, which erasure cannot reach.
                scene = event.scene if sys.stdout.isatty() else replace(event.scene, utterance=None)
                say(f"kept  {event.person}  {scene_line(scene, config.zone)}")
            elif event.kind == "arrived" and live and speakers.person is None:
                note(f"{event.person} is here.")

        stopped = False
        if source and not (listens or files.transcripts or is_live(source)) and has_sound(source):
            note(UNUSED_SOUND % source)
        if session and not live:
            summary, cut = watch_session(memory, session, announce, first, listens=listens)
        else:
            memory.subscribe(announce)
            summary, cut, stopped = _watch_live(
                memory, source or "", speakers.person, session, given
            )
    if as_json:
        say_json(summary)
    elif summary["frames"] or summary["turns"]:
        say(summary_line(summary))
    if cut:
        raise cut
    if stopped:
        raise Stopped(0)
    Space(memory.config, memory.store).check()


def _check_flags(
    source: str | None, start: str | None, given: dict[str, Any], *, live: bool, listens: bool
) -> None:
    words_alone = source is None or is_transcript(source)
    faults = {
        "Name a SOURCE, or a --transcript.": source is None
        and not (given["transcript"] or given["affect"]),
        "That needs a SOURCE with pictures or sound.": words_alone and (live or listens),
        "The words would come twice. Leave out --listen or --transcript.": listens
        and given["transcript"],
        "With --person there are no strangers. Leave out one of the two.": given["enrol_strangers"]
        and given["person"] is not None,
        "--host and --port are for the page. Add --serve.": not given["serve"]
        and (given["host"], given["port"]) != (None, None),
        "A live source starts now. Leave out --start.": live and start,
        "A bag's topics are not played live. Leave out --topic, or the live flags.": live
        and given["topic"],
        "--agent and --speaker are for a transcript. Add --transcript.": live
        and (given["agent"] or given["speaker"])
        and not (given["transcript"] or given["affect"]),
    }
    if fault := next((fault for fault, holds in faults.items() if holds), None):
        raise click.UsageError(fault)


def _speakers(given: dict[str, Any]) -> Speakers:
    person = None if given["person"] is None else person_id(given["person"])
    people = {}
    for pair in given["speaker"]:
        name, sign, whom = pair.rpartition("=")
        if not (sign or person):
            raise click.BadParameter("Write NAME=ID, or add --person.", param_hint="--speaker")
        people[name if sign else whom] = person_id(whom if sign else person)
    return Speakers(person, given["agent"], people)


def _has_readers(config: Config, given: dict[str, Any]) -> bool:
    """Nadine reads captions from the folder, and a fleet from the database."""
    preset, store = given["preset"] or config.preset, str(given["store"] or config.store)
    return config.names_a_captioner or preset.startswith("nadine") or "://" in store


def _open(
    config: Config, given: dict[str, Any], *, has_affect: bool, sees: bool, live: bool
) -> SelectiveMemory:
    named = given["policy"] or config.names_a_policy
    if sees and not (has_affect or named or "judge_frames" in config.given_rules()):
        note("There is no source of affect, so the adaptive policy judges expression and novelty.")
        config = load_config(config, {"selective_memory.judge_frames": True})
    memory = SelectiveMemory(
        config=config,
        captions=given["captions"],
        live=live,
        **{name: given[name] for name in ("store", "preset", "policy", "embedder", "faces")},
    )
    rules = memory.config.selective_memory
    by_affect = rules.policy in ("pad_arousal", "intensity") and (
        named or not (sees or rules.words_alone)
    )
    if by_affect and not (has_affect or given["serve"]):
        note("With no --affect there is nothing to score, so at most a first meeting is kept.")
    return memory


def _watch_live(
    memory: SelectiveMemory,
    source: str,
    person: str | None,
    session: Session | None,
    given: dict[str, Any],
) -> tuple[dict[str, Any], InputError | None, bool]:
    """A summary, the cut if any, and whether a signal ended it."""
    config, listens = memory.config, bool(given["listen"] or given["microphone"])
    listener = memory.listener(person=person) if listens else None
    microphone = None
    if listener and (given["microphone"] or is_webcam(source)):
        microphone = Microphone(given["microphone"] or config.speech.microphone, listener.put)
    feed = open_feed(
        source,
        config,
        loop=given["loop"],
        fps=given["fps"],
        on_sound=listener.put if listener and not microphone else None,
        warn_of_sound=not listens,
    )
    server = None
    if given["serve"]:
        from flashbulb.serve.http import Server

        server = Server(memory)
        if server.site.proxy:
            memory.prepare(pictures=False, recall=True)
    prepare(memory, person, listens, may_enrol=bool(config.mqtt.primary_host or server))
    began, tally = datetime.now(UTC), Tally(memory)
    turns = session.turns(began) if session else []
    check_people(memory, turns, person)
    memory.subscribe(tally.hear)
    played, stopped = run_live(memory, feed, person, turns, server, listener, microphone)
    memory.close(wait=not stopped)
    return tally.summary(began, played), played.cut, stopped
