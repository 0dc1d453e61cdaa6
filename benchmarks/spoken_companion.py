"""A companion history as videos with synthetic voices, through the loop of `watch --listen`.

    python benchmarks/spoken_companion.py DATA --check

Each sitting is one video at its real pace. Both voices are in its sound, and the agent's lines go
to `say` too, as a robot's would. The same history is then typed. It needs the `voice` extra.
"""

import json
import logging
import sys
import tempfile
from bisect import bisect_right
from collections import Counter, defaultdict, deque
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import companion_quality
import numpy as np
import sounds
from PIL import Image, ImageOps

from flashbulb import SelectiveMemory
from flashbulb.capture.watch import Player, play
from flashbulb.records import CONVERSATION_GAP, RATE
from flashbulb.sources.session import Files, Session
from flashbulb.sources.sound import SoundFile
from flashbulb.sources.speakers import Speakers

_FPS, _LEAD = 2, 2  # frames a second, and seconds before the first turn
Turn = dict[str, Any]


def record(turns: list[Turn], offsets: list[float], data: Path, file: Path) -> Path:
    voices = [sounds.speak(turn["text"], turn["speaker"]) for turn in turns]
    sound = sounds.noise(round((offsets[-1] + 30) * RATE), 1, np.random.default_rng(0)) / 1000
    for offset, voice in zip(offsets, voices, strict=True):
        sound[round(offset * RATE) :][: len(voice)] += voice
    views = sorted((data / "objects/flat").iterdir())
    room = views[turns[0]["time"].toordinal() % len(views)]
    shown = [data / "objects/photos" / turn["photo"] if "photo" in turn else room for turn in turns]
    views = [np.asarray(ImageOps.pad(Image.open(one).convert("RGB"), (640, 480))) for one in shown]
    times = np.arange(len(sound) * _FPS // RATE) / _FPS
    frames = (views[max(0, bisect_right(offsets, time + 1) - 1)] for time in times)
    return sounds.film(file, frames, _FPS, sound)


def watch(memory: SelectiveMemory, person: str, turns: list[Turn], data: Path) -> None:
    start = turns[0]["time"] - timedelta(seconds=_LEAD)
    offsets = [(turn["time"] - start).total_seconds() for turn in turns]
    lines = deque(turn for turn in turns if turn["speaker"] == "agent")

    def say_until(offset: float) -> None:
        while lines and lines[0]["time"] <= start + timedelta(seconds=offset):
            line = lines.popleft()
            memory.say(line["text"], person=person, at=line["time"])

    with tempfile.TemporaryDirectory() as folder:
        file = record(turns, offsets, data, Path(folder, "sitting.mkv"))
        session = Session(Files(str(file), speakers=Speakers(person)), memory.config)
        play([Player(memory, session, start, [])], session, start, [], say_until, SoundFile(file))
    memory.finish()


def live(memory: SelectiveMemory, history: dict[str, Any], data: Path) -> dict[str, str]:
    turns = [turn | {"time": datetime.fromisoformat(turn["at"])} for turn in history["turns"]]
    times = [turn["time"].timestamp() for turn in turns]
    for sitting in np.split(turns, np.flatnonzero(np.diff(times) > CONVERSATION_GAP) + 1):
        watch(memory, history["person"], list(sitting), data)
    scenes = (scene for scene in memory.scenes(history["person"]) if scene.utterance)
    of = {scene: turns[bisect_right(times, scene.at.timestamp() + 0.5) - 1] for scene in scenes}
    echoes = sum(turn["speaker"] == "agent" and not scene.speaker for scene, turn in of.items())
    leaks = sum(turn.get("must") == "drop" for turn in of.values())
    print(f"Kept of the agent's voice: {echoes}. Kept of what must not be: {leaks}.")
    return {scene.id: turn["id"] for scene, turn in of.items()}


def main(data: Path) -> None:
    history = json.loads(max((data / "conversations/companion").glob("*.json")).read_bytes())
    for name, lived in ("spoken", live), ("typed", companion_quality.live):
        tally: companion_quality.Tally = defaultdict(Counter)
        companion_quality.score(history, data, tally, lived)
        own = tally["all"]
        print(
            f"{name}: {own['stored']} of {own['answers']} answers stored, {own['right']} of "
            f"{own['questions']} right, {own['told']} of {own['answerable']} in the brief"
        )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main(Path(sys.argv[1]))
