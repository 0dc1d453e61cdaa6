"""A visit with talk and things put down: does `watch --listen` keep up under `companion`?

    python benchmarks/visit.py DATA [--seconds N]

A talking head is pasted into a photo of a room, with sensor noise, at 30 frames a second. A
synthetic voice says a turn every 10 s, and a thing appears every 40 s. It needs the `voice` extra.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import change_quality
import cv2
import numpy as np
import sounds
import talks
from costs import FLASHBULB, apart, of_command
from footage import FPS, NOISE, SIZE
from PIL import Image, ImageOps

from flashbulb import SelectiveMemory
from flashbulb.records import RATE, Pixels
from flashbulb.selection.commands import command_in
from flashbulb.sources.video import VideoFile

TURN, PUT_DOWN, MOST_SHARE = 10, 40, 0.5
HEAD = "video/neutral/bbaf2n.mpg"


def frames(data: Path, seconds: int) -> Iterator[Pixels]:
    chance, side = np.random.default_rng(0), 70
    view = Image.open(min((data / "objects/flat").iterdir())).convert("RGB")
    room = np.array(ImageOps.fit(view, SIZE))
    head = [image for _, image in VideoFile(data / HEAD, max_side=360).frames()][20:55]
    things = cycle(change_quality.things_of(data, slice(0, None, 2)))
    noises = [NOISE * chance.standard_normal((*room.shape[:2], 1), np.float32) for _ in range(31)]
    for number, face in enumerate(islice(cycle(head + head[::-1]), seconds * FPS)):
        put, rest = divmod(number + PUT_DOWN * FPS // 2, PUT_DOWN * FPS)
        if rest == 0:
            top = 20 + 90 * (put % 5)
            room[top : top + side, 540 : 540 + side] = cv2.resize(next(things), (side, side))
        room[-face.shape[0] :, : face.shape[1]] = face
        yield (room + noises[number % len(noises)]).clip(0, 255).astype(np.uint8)


def record(data: Path, file: Path, seconds: int) -> int:
    """Gives how many turns are spoken."""
    turns = (turn for talk in talks.lives() if talk.fitted for turn in talk.turns)
    own = (turn.text for turn in turns if not turn.speaker)
    plain = (text for text in own if 8 <= len(text.split()) <= 16 and not command_in(text, None))
    sound = sounds.noise(seconds * RATE, 1, np.random.default_rng(0)) / 1000
    starts = range(2, seconds - TURN + 3, TURN)
    for start, text in zip(starts, cycle(plain)):
        voice = sounds.speak(text.replace(". ", ", "))[: (TURN - 3) * RATE]
        sound[start * RATE :][: len(voice)] += voice
    sounds.film(file, frames(data, seconds), FPS, sound)
    return len(starts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seconds", type=int, default=180)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        video, store = Path(folder, "visit.mkv"), Path(folder, "store")
        spoken = apart(record, given.data, video, given.seconds)
        of_command(*FLASHBULB, "enrol", "ada", given.data / HEAD, "--store", store)
        flags = "--store", store, "--preset", "companion", "--listen", "--captions"
        cost = of_command(*FLASHBULB, "watch", video, *flags)
        scenes = SelectiveMemory(store).scenes("ada")
    put = len(range(PUT_DOWN // 2, given.seconds - 5, PUT_DOWN))
    print(
        f"{sum(bool(s.utterance) for s in scenes)} turns kept of {spoken}, "
        f"{sum(s.scene_type == 'change' for s in scenes)} things of {put}, "
        f"{sum(s.has_picture for s in scenes)} pictures, captioned"
    )
    share = cost.cpu / 2 / given.seconds
    print(
        f"{cost.cpu:.0f} CPU s: {share:.0%} of two cores (at most {MOST_SHARE:.0%}); "
        f"{cost.wall / given.seconds:.0%} of real time on the clock; {cost.peak_gb:.2f} GB"
    )
    sys.exit(int(share > MOST_SHARE))


if __name__ == "__main__":
    main()
