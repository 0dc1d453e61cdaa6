"""`flashbulb watch`: the main job."""

import sys
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from flashbulb.capture.watch import play
from flashbulb.cli import options
from flashbulb.cli.lines import scene_line
from flashbulb.cli.live import run_live
from flashbulb.cli.output import Stopped, note, say, say_json
from flashbulb.cli.progress import finish_captions, progress_bar
from flashbulb.cli.summary import Tally, summary_line
from flashbulb.config import POLICIES, load_config
from flashbulb.errors import InputError
from flashbulb.ids import person_id
from flashbulb.memory import SelectiveMemory
from flashbulb.privacy.permissions import MEMORY_OFF
from flashbulb.privacy.space import Space
from flashbulb.records import Event
from flashbulb.sources.affect import read_affect
from flashbulb.sources.choice import open_recording
from flashbulb.sources.feeds import UNUSED_SOUND, is_live, is_webcam, open_feed
from flashbulb.sources.microphone import Microphone
from flashbulb.sources.sound import SoundFile, has_sound
from flashbulb.store.lookup import anyone_enrolled


@click.command()
@click.argument("source")
@click.option("--person", metavar="ID", help="Who the recording shows. Without it, faces decide.")
@click.option("--enrol-strangers", is_flag=True, help="Give each steady new face a generated id.")
@click.option("--affect", metavar="FILE", type=Path, help="Appraisals, as JSON Lines or CSV.")
@click.option("--listen", is_flag=True, help="Keep what is said: from its sound, or a microphone.")
@options.microphone_option
@click.option(
    "--policy",
    type=click.Choice(POLICIES, case_sensitive=False),
    help="How a moment is scored. Default: pad_arousal, or adaptive with no affect.",
)
@options.preset_option
@click.option(
    "--start", metavar="TIME", help="The time of the first frame. Default: the file's own."
)
@click.option(
    "--fps",
    type=click.FloatRange(0.0001, 1000),
    metavar="N",
    help="Play a folder in name order at this rate.",
)
@click.option("--realtime", is_flag=True, help="Play a file at its own speed, as a camera.")
@click.option("--loop", is_flag=True, help="The same, again and again.")
@options.mqtt_option
@click.option("--serve", is_flag=True, help="Serve the page and the API beside a live source.")
@options.address_options
@options.no_captions_option
@options.embedder_option
@options.faces_option
@options.common_options
def watch(
    source: str,
    person: str | None,
    affect: Path | None,
    start: str | None,
    fps: float | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Watch SOURCE, and keep the moments that matter.

    SOURCE is a video, a folder of pictures, a camera's number, or a stream's URL.
    """
    live_flags = "realtime", "loop", "mqtt", "serve", "microphone"
    live = is_live(source) or any(given[flag] for flag in live_flags)
    listens = bool(given["listen"] or given["microphone"])
    if person is not None and given["enrol_strangers"]:
        raise click.UsageError("With --person there are no strangers. Leave out one of the two.")
    if not given["serve"] and (given["host"], given["port"]) != (None, None):
        raise click.UsageError("--host and --port are for the page. Add --serve.")
    if live and start:
        raise click.UsageError("A live source starts now. Leave out --start.")
    person = None if person is None else person_id(person)
    memory, reads_faces = _open(given, has_affect=bool(affect), live=live)
    with memory:
        config = memory.config

        def announce(event: Event) -> None:
            if event.kind == "stored" and event.scene and not as_json:
                # Anywhere but on a terminal these lines are a log, which erasure cannot reach.
                scene = event.scene if sys.stdout.isatty() else replace(event.scene, utterance=None)
                say(f"kept  {event.person}  {scene_line(scene, config.zone)}")
            elif event.kind == "arrived" and live and person is None:
                note(f"{event.person} is here.")

        stopped = False
        if not (listens or is_live(source)) and has_sound(source):
            note(UNUSED_SOUND % source)
        if live:
            listener = memory.listener(person=person) if listens else None
            microphone = None
            if listener and (given["microphone"] or is_webcam(source)):
                microphone = Microphone(
                    given["microphone"] or config.speech.microphone, listener.put
                )
            on_sound = listener.put if listener and not microphone else None
            feed = open_feed(
                source,
                config,
                loop=given["loop"],
                fps=fps,
                on_sound=on_sound,
                warn_of_sound=not listens,
            )
            server = None
            if given["serve"]:
                from flashbulb.serve.http import Server

                server = Server(memory)
            may_enrol = bool(config.mqtt.primary_host or server)
            _prepare(memory, person, reads_faces, listens, may_enrol=may_enrol)
            began, tally = datetime.now(UTC), Tally(memory)
            rows = read_affect(affect, began, config.zone) if affect else []
            memory.subscribe(tally.hear)
            memory.subscribe(announce)
            played, stopped = run_live(memory, feed, person, rows, server, listener, microphone)
            memory.close(wait=not stopped)
            summary, cut = tally.summary(began, played), played.cut
        else:
            first = options.time_argument(start, "--start", config.zone)
            summary, cut = watch_file(
                memory, source, person, affect, announce, first, fps, reads_faces, listens
            )
    if as_json:
        say_json(summary)
    elif summary["frames"]:
        say(summary_line(summary))
    if cut:
        raise cut
    if stopped:
        raise Stopped(0)
    Space(config, memory.store).check()


def _open(given: dict[str, Any], *, has_affect: bool, live: bool) -> tuple[SelectiveMemory, bool]:
    """The memory, and whether the user asked for a policy that reads faces."""
    flags = {"faces.enrol_strangers": given["enrol_strangers"] or None}
    flags |= options.address_flags(given["host"], given["port"])
    config = load_config(given["config"], flags | options.broker_flags(given["mqtt"]))
    named = given["policy"] or config.names_a_policy
    has_affect = has_affect or (live and bool(config.mqtt.primary_host))
    if not (has_affect or named or "judge_frames" in config.given_rules()):
        note("There is no source of affect, so the adaptive policy judges expression and novelty.")
        config = load_config(config, {"selective_memory.judge_frames": True})
    memory = SelectiveMemory(
        config=config,
        captions=not given["no_captions"],
        live=live,
        **{name: given[name] for name in ("store", "preset", "policy", "embedder", "faces")},
    )
    policy = memory.config.selective_memory.policy
    if named and policy in ("pad_arousal", "intensity") and not (has_affect or given["serve"]):
        note("With no --affect there is nothing to score, so at most a first meeting is kept.")
    return memory, policy == "vision"


def _prepare(
    memory: SelectiveMemory,
    person: str | None,
    reads_faces: bool,
    listens: bool,
    *,
    may_enrol: bool = False,
) -> None:
    config = memory.config
    if not config.selective_memory.enabled:
        note(f"Nothing will be stored: {MEMORY_OFF}.")
    elif bar := (
        memory.why_not_stored(person) if person else memory.paused and "the store is paused"
    ):
        note(f"Nothing is being stored: {bar}.")
    memory.prepare(faces=person is None or reads_faces, speech=listens)
    enrolled = anyone_enrolled(memory.store)
    if person is None and not (may_enrol or config.faces.enrol_strangers or enrolled):
        note(
            "Nobody is enrolled, so nothing will be kept. "
            "Run `flashbulb enrol`, or watch with --person or --enrol-strangers."
        )


def watch_file(
    memory: SelectiveMemory,
    source: str,
    person: str | None,
    affect: Path | None,
    listener: Callable[[Event], object],
    start: datetime | None = None,
    fps: float | None = None,
    reads_faces: bool = False,
    listens: bool = False,
) -> tuple[dict[str, Any], InputError | None]:
    """Play a recording to its end, captions included. Gives a summary, and the cut if any."""
    config = memory.config
    recording = open_recording(source, max_side=config.limits.image_side, zone=config.zone, fps=fps)
    start = start or recording.start
    rows = read_affect(affect, start, config.zone) if affect else []
    sound = SoundFile(source) if listens else None
    _prepare(memory, person, reads_faces, listens)
    tally = Tally(memory)
    subscriptions = [memory.subscribe(tally.hear), memory.subscribe(listener)]
    with progress_bar("Watching") as update:
        played = play(
            memory, recording, start, rows, person, lambda at: update(at, recording.duration), sound
        )
        if played.frames and not played.cut:
            update(1, 1)
    finish_captions(memory)
    for unsubscribe in subscriptions:
        unsubscribe()
    return tally.summary(start, played), played.cut
