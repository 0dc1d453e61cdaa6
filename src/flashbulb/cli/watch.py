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
from flashbulb.errors import InputError
from flashbulb.ids import person_id
from flashbulb.memory import SelectiveMemory
from flashbulb.records import Event
from flashbulb.sources.affect import read_affect
from flashbulb.sources.choice import open_recording
from flashbulb.text import counted


@click.command()
@click.argument("source")
@click.option("--person", required=True, metavar="ID", help="Who the recording shows.")
@click.option("--affect", metavar="FILE", type=Path, help="Appraisals, as JSON Lines or CSV.")
@click.option(
    "--policy",
    type=click.Choice(["pad_arousal", "intensity"], case_sensitive=False),
    help="How an affect is scored.",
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
@options.common_options
def watch(
    source: str,
    person: str,
    affect: Path | None,
    start: str | None,
    fps: float | None,
    no_captions: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Watch SOURCE, a video or a folder of pictures, and keep the moments that matter."""
    with SelectiveMemory(captions=not no_captions, **settings) as memory:
        zone = memory.config.zone

        def announce(event: Event) -> None:
            if event.kind == "stored" and event.scene and not as_json:
                say(f"kept  {scene_line(event.scene, zone)}")

        first_frame = options.time_argument(start, "--start", zone)
        summary, cut = watch_file(memory, source, person, affect, announce, first_frame, fps)
    if as_json:
        say_json(summary)
    elif summary["frames"]:
        say(summary_line(summary))
    if cut:
        raise cut


def watch_file(
    memory: SelectiveMemory,
    source: str,
    person: str,
    affect: Path | None,
    listener: Callable[[Event], object],
    start: datetime | None = None,
    fps: float | None = None,
) -> tuple[dict[str, Any], InputError | None]:
    """Play a recording to its end, captions included. Gives a summary, and the cut if any."""
    config, person = memory.config, person_id(person)
    recording = open_recording(source, max_side=config.limits.image_side, zone=config.zone, fps=fps)
    start = start or recording.start
    rows = read_affect(affect, start, config.zone) if affect else []
    if not config.selective_memory.enabled:
        note(f"Nothing will be stored: {OFF}.")
    elif not affect:
        note("With no --affect there is nothing to score, so at most a first meeting is kept.")
    memory.prepare()

    tally: Counter[str] = Counter()
    stored: set[str] = set()

    def count(event: Event) -> None:
        if event.kind == "stored" and event.scene:
            stored.add(event.scene.id)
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
    summary = {
        "person": person,
        "start": start,
        "seconds": played.seconds,
        "frames": played.frames,
        "took": round(time.monotonic() - began, 1),
        "already_stored": tally["kept"] - len(stored),
        "skipped": tally["skipped"],
        "affect_lines_outside": played.outside,
        "scenes": [scene for scene in memory.scenes(person) if scene.id in stored],
    }
    return summary, played.cut


def summary_line(summary: dict[str, Any]) -> str:
    captioned = sum(bool(scene.description) for scene in summary["scenes"])
    again = f", {summary['already_stored']} stored already" if summary["already_stored"] else ""
    return (
        f"Watched {summary['seconds']:.1f} s ({counted(summary['frames'], 'frame')}) in "
        f"{summary['took']:.1f} s: {counted(len(summary['scenes']), 'scene')} kept for "
        f"{summary['person']} ({captioned} captioned){again}, {summary['skipped']} skipped."
    )
