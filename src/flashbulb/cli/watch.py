"""`flashbulb watch`: the main job."""

import time
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from flashbulb.capture.flow import OFF
from flashbulb.capture.watch import play
from flashbulb.cli import options
from flashbulb.cli.output import (
    finish_captions,
    note,
    progress_bar,
    say,
    say_json,
    scene_line,
)
from flashbulb.config import load_config
from flashbulb.errors import InputError
from flashbulb.ids import person_id
from flashbulb.memory import SelectiveMemory
from flashbulb.records import Event
from flashbulb.sources.affect import read_affect
from flashbulb.sources.choice import open_recording
from flashbulb.text import counted


@click.command()
@click.argument("source")
@click.option("--person", metavar="ID", help="Who the recording shows. Without it, faces decide.")
@click.option("--enrol-strangers", is_flag=True, help="Give each steady new face a generated id.")
@click.option("--affect", metavar="FILE", type=Path, help="Appraisals, as JSON Lines or CSV.")
@click.option(
    "--policy",
    type=click.Choice(["pad_arousal", "intensity", "vision"], case_sensitive=False),
    help="How a moment is scored. Default: pad_arousal, or vision with no --affect.",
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
@options.no_captions_option
@options.embedder_option
@options.faces_option
@options.common_options
def watch(
    source: str,
    person: str | None,
    enrol_strangers: bool,
    policy: str | None,
    config: str | None,
    affect: Path | None,
    start: str | None,
    fps: float | None,
    no_captions: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Watch SOURCE, a video or a folder of pictures, and keep the moments that matter."""
    if person is not None and enrol_strangers:
        raise click.UsageError("With --person there are no strangers. Leave out one of the two.")
    loaded = load_config(config, {"faces.enrol_strangers": enrol_strangers or None})
    named = policy or loaded.given_rules().get("policy")
    if not affect and not named:
        policy = "vision"
        note("There is no source of affect, so the vision policy decides: expression and novelty.")
    with SelectiveMemory(
        config=loaded, policy=policy, captions=not no_captions, **settings
    ) as memory:
        zone = memory.config.zone

        def announce(event: Event) -> None:
            if event.kind == "stored" and event.scene and not as_json:
                say(f"kept  {event.person}  {scene_line(event.scene, zone)}")

        first_frame = options.time_argument(start, "--start", zone)
        reads_faces = bool(named) and memory.config.selective_memory.policy == "vision"
        summary, cut = watch_file(
            memory, source, person, affect, announce, first_frame, fps, reads_faces
        )
    if as_json:
        say_json(summary)
    elif summary["frames"]:
        say(summary_line(summary))
    if cut:
        raise cut


def watch_file(
    memory: SelectiveMemory,
    source: str,
    person: str | None,
    affect: Path | None,
    listener: Callable[[Event], object],
    start: datetime | None = None,
    fps: float | None = None,
    reads_faces: bool = False,
) -> tuple[dict[str, Any], InputError | None]:
    """Play a recording to its end, captions included. Gives a summary, and the cut if any."""
    config, person = memory.config, None if person is None else person_id(person)
    recording = open_recording(source, max_side=config.limits.image_side, zone=config.zone, fps=fps)
    start = start or recording.start
    rows = read_affect(affect, start, config.zone) if affect else []
    if not config.selective_memory.enabled:
        note(f"Nothing will be stored: {OFF}.")
    elif not affect and config.selective_memory.policy != "vision":
        note("With no --affect there is nothing to score, so at most a first meeting is kept.")
    # A named person needs no face, unless the user asked for a policy that reads one.
    memory.prepare(faces=person is None or reads_faces)
    enrolled = (memory.profile(known).faces for known in memory.people())
    if person is None and not config.faces.enrol_strangers and not any(enrolled):
        note(
            "Nobody is enrolled, so nothing will be kept. "
            "Run `flashbulb enrol`, or watch with --person or --enrol-strangers."
        )

    tally: Counter[str] = Counter()
    stored: set[tuple[str, str]] = set()
    seen: dict[str, None] = {}

    def count(event: Event) -> None:
        if event.kind == "stored" and event.scene:
            stored.add((event.scene.person, event.scene.id))
        elif event.kind == "arrived" and event.person:
            seen[event.person] = None
        elif event.decision and not event.decision.pending:
            tally["kept" if event.decision.kept else "skipped"] += 1
        listener(event)

    unsubscribe = memory.subscribe(count)
    began = time.monotonic()
    with progress_bar("Watching") as update:
        played = play(
            memory, recording, start, rows, person, lambda at: update(at, recording.duration)
        )
        if played.frames and not played.cut:
            update(1, 1)
    finish_captions(memory)
    unsubscribe()
    people = dict.fromkeys([*seen, *(owner for owner, _ in stored)])
    scenes = [s for owner in people for s in memory.scenes(owner) if (owner, s.id) in stored]
    summary = {
        "people": list(people),
        "start": start,
        "seconds": played.seconds,
        "frames": played.frames,
        "took": round(time.monotonic() - began, 1),
        "already_stored": tally["kept"] - len(stored),
        "skipped": tally["skipped"],
        "affect_lines_outside": played.outside,
        "scenes": sorted(scenes, key=lambda scene: scene.at),
    }
    return summary, played.cut


def summary_line(summary: dict[str, Any]) -> str:
    captioned = sum(bool(scene.description) for scene in summary["scenes"])
    again = f", {summary['already_stored']} stored already" if summary["already_stored"] else ""
    people = ", ".join(summary["people"]) or "nobody"
    return (
        f"Watched {summary['seconds']:.1f} s ({counted(summary['frames'], 'frame')}) in "
        f"{summary['took']:.1f} s: {counted(len(summary['scenes']), 'scene')} kept for "
        f"{people} ({captioned} captioned){again}, {summary['skipped']} skipped."
    )
