"""Whether a thing that is put down is noticed, and nothing else is.

    python benchmarks/change_quality.py DATA [--tuning]

The rooms are the second half of DATA/objects/flat; the first half, which `--tuning` takes, is the
one that the thresholds were set on. Things are ovals cut from the boxes of DATA/objects/photos and
pasted anywhere. They, the light, the noise and the camera's movement are all simulated, at one
frame a second. DATA/video is real, but each person's clips are joined, and have cuts between them.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import cv2
import numpy as np

from flashbulb import Config, SelectiveMemory
from flashbulb.capture.still_view import StillView
from flashbulb.pictures import read_picture
from flashbulb.records import Box, Pixels
from flashbulb.sources.video import VideoFile
from flashbulb.testing import FakeEmbedder

START = datetime(2025, 1, 1, tzinfo=UTC)
WIDTH, HEIGHT = 640, 480
SIZES = 30, 50, 100
PORTABLE = {
    *("bottle", "cup", "bowl", "book", "cell phone", "remote", "mouse", "scissors", "vase"),
    *("teddy bear", "handbag", "backpack", "apple", "orange", "banana", "clock", "wine glass"),
}
GRAIN = np.random.default_rng(0).normal(0, 1, (2 * HEIGHT, WIDTH, 3)).astype(np.float32)
Random = np.random.Generator
Film = Callable[[Pixels, Random], Iterable[Pixels]]


def noisy(image: Pixels, rng: Random, sigma: float = 3) -> Pixels:
    top = rng.integers(HEIGHT)
    return cv2.addWeighted(image, 1, GRAIN[top : top + HEIGHT], sigma, 0, dtype=cv2.CV_8U)


def lit(image: Pixels, gain: object, where: np.ndarray | None = None) -> Pixels:
    gains = np.broadcast_to(np.asarray(gain, np.float32), 3)
    if where is None:
        return cv2.transform(image, np.diag(gains))
    return cv2.multiply(image, cv2.merge([1 + where * (g - 1) for g in gains]), dtype=cv2.CV_8U)


def pool(rng: Random) -> np.ndarray:
    x, y, reach = rng.choice([40, WIDTH - 40]), rng.uniform(0, HEIGHT), rng.uniform(100, 300)
    down, across = np.arange(HEIGHT) - y, np.arange(WIDTH) - x
    return np.outer(*(np.exp(-((d / reach) ** 2)) for d in (down, across))).astype(np.float32)


def patch(rng: Random, blur: float, bars: bool = False) -> np.ndarray:
    """A slanted four-sided shape of 60 to 300 px, or a window's panes."""
    mask = np.zeros((HEIGHT, WIDTH), np.float32)
    centre = rng.uniform(0.15, 0.85, 2) * (WIDTH, HEIGHT)
    corners = cv2.boxPoints((centre, rng.uniform(60, 300, 2), rng.uniform(0, 180)))
    corners = (corners + rng.uniform(-15, 15, (4, 2))).astype(np.int32)
    cv2.fillConvexPoly(mask, corners, 1)
    middles = (corners + np.roll(corners, 1, axis=0)) // 2
    for one, other in (middles[::2], middles[1::2]) if bars else ():
        cv2.line(mask, one.tolist(), other.tolist(), 0, 12)
    return cv2.GaussianBlur(mask, (0, 0), blur)


def moved(image: Pixels, right: float, down: float, turn: float = 0, zoom: float = 1) -> Pixels:
    matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), turn, zoom)
    matrix[:, 2] += right, down
    return cv2.warpAffine(image, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)


def then(after: Callable[[Pixels, Random], Pixels]) -> Film:
    """It comes or it goes, and the view stays so."""

    def film(room: Pixels, rng: Random) -> list[Pixels]:
        one, other = (room, after(room, rng))[:: rng.choice([1, -1])]
        return [one] * 2 + [other] * 3

    return film


def jpeg(image: Pixels, quality: int) -> Pixels:
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 1)


def exposed(room: Pixels, rng: Random) -> Pixels:
    curve = 255 * (np.arange(256) / 255) ** rng.uniform(0.6, 1.5) * rng.uniform(0.8, 1.3)
    return cv2.LUT(room, curve.clip(0, 255).astype(np.uint8))


def screen(room: Pixels, rng: Random) -> Iterator[Pixels]:
    """It plays, and then it is paused."""
    width = int(rng.integers(60, 240))
    height, left, top = width * 9 // 16, rng.integers(WIDTH - width), rng.integers(HEIGHT - width)
    for repeats in (1, 1, 1, 1, 1, 3):
        shown = room.copy()
        picture = cv2.resize(rng.integers(0, 256, (5, 8, 3), np.uint8), (width, height))
        shown[top : top + height, left : left + width] = picture
        yield from [shown] * repeats


def passer(room: Pixels, rng: Random) -> Iterator[Pixels]:
    """Someone crosses the room, and stands still on the way."""
    tall, colours = int(rng.integers(240, 440)), rng.integers(0, 220, (3, 3)).tolist()
    yield from [room] * 2
    for x in (60, 200, *[int(rng.integers(250, 400))] * 4, 560):
        shown, top = room.copy(), 460 - tall
        cv2.circle(shown, (x, top + tall // 14), tall // 14, colours[0], -1)
        for y, wide, colour in ((0.34, 7, colours[1]), (0.74, 10, colours[2])):
            cv2.ellipse(
                shown, (x, top + int(y * tall)), (tall // wide, tall // 4), 0, 0, 360, colour, -1
            )
        yield shown
    yield from [room] * 3


def pan(room: Pixels, rng: Random) -> list[Pixels]:
    step = rng.uniform(5, 50) * rng.choice([1, -1])
    views = [moved(room, step * n, step * n / 8, 0, 1.3) for n in range(-2, 3)]
    return views[:1] + views + views[-1:] * 3


NUISANCES: dict[str, Film] = {
    "Light, suddenly": then(lambda room, rng: lit(room, rng.choice([0.35, 0.6, 1.5, 2]))),
    "Light, gradually": lambda room, _: (lit(room, g) for g in (1.3, 1.1, 0.9, 0.7, *[0.5] * 3)),
    "A lamp on one side": then(lambda room, rng: lit(room, (2, 1.75, 1.35), pool(rng))),
    "A colour cast": then(lambda room, rng: lit(room, rng.uniform(0.7, 1.25, 3))),
    "Auto exposure": then(exposed),
    "Lights off and on": lambda room, rng: (
        [room, *[lit(room, rng.uniform(0.02, 0.2))] * 3, *[room] * 3]
    ),
    "A soft shadow": then(lambda room, rng: lit(room, rng.uniform(0.45, 0.8), patch(rng, 10))),
    "A hard shadow": then(lambda room, rng: lit(room, rng.uniform(0.45, 0.8), patch(rng, 0.7))),
    "A patch of sun": then(
        lambda room, rng: lit(
            room, rng.uniform(1.3, 1.9) * np.array([1, 0.95, 0.82]), patch(rng, 1.5, bars=True)
        )
    ),
    "Heavy sensor noise": lambda room, rng: (noisy(room, rng, 15) for _ in range(5)),
    "JPEG artefacts": then(lambda room, rng: jpeg(room, int(rng.integers(10, 40)))),
    "A flickering screen": screen,
    "A person walks by": passer,
    "The camera pans": pan,
    "The camera is bumped": then(
        lambda room, rng: moved(room, *rng.uniform(-14, 14, 2), rng.uniform(-2, 2))
    ),
    "The camera trembles": lambda room, rng: (
        moved(room, *rng.uniform(-2, 2, 2)) for _ in range(6)
    ),
}


def things_of(data: Path, half: slice) -> list[Pixels]:
    things = []
    for name, boxes in sorted(json.loads((data / "objects/boxes.json").read_text()).items())[half]:
        if wanted := [box["box"] for box in boxes if box["kind"] in PORTABLE]:
            photo = read_picture(data / "objects/photos" / name)
            for box in wanted:
                x, y, width, height = np.multiply(box, photo.shape[1::-1] * 2).astype(int)
                if min(width, height) >= max(30, width / 2, height / 2):
                    things.append(photo[y : y + height, x : x + width].copy())
    return things


def pasted(room: Pixels, thing: Pixels, size: int, rng: Random) -> tuple[Pixels, Box]:
    """With its longer side at `size`, and no brighter than the room's light allows."""
    height, width = (round(side * size / max(thing.shape[:2])) for side in thing.shape[:2])
    thing = cv2.resize(thing, (width, height), interpolation=cv2.INTER_AREA)
    oval = np.zeros((height, width), np.float32)
    cv2.ellipse(oval, ((width / 2, height / 2), (width, height), 0), 1, -1)
    oval = cv2.GaussianBlur(oval, (3, 3), 0)[..., None]
    x, y, shown = rng.integers(WIDTH - width), rng.integers(HEIGHT - height), room.copy()
    under = shown[y : y + height, x : x + width]
    under[:] = oval * thing * min(1, np.percentile(room[::8, ::8], 95) / 230) + (1 - oval) * under
    return shown, (x / WIDTH, y / HEIGHT, width / WIDTH, height / HEIGHT)


def overlap(one: Box, other: Box) -> float:
    across, down = (
        max(0, min(one[i] + one[i + 2], other[i] + other[i + 2]) - max(one[i], other[i]))
        for i in (0, 1)
    )
    return across * down / (one[2] * one[3] + other[2] * other[3] - across * down)


def watch(frames: Iterable[Pixels], rng: Random) -> list[Box]:
    view = StillView()
    changes = [view.look(noisy(frame, rng), second) for second, frame in enumerate(frames)]
    return [box for change in changes if change for box in change.boxes]


def things_table(rooms: list[Pixels], things: list[Pixels], rng: Random) -> None:
    print("| A thing | Size | Noticed | Box on it |\n|---|---|---|---|")
    for what in ("appears", "moves", "goes", "appears as the light changes"):
        for size in SIZES:
            noticed = boxed = 0
            for room in rooms * 2:
                thing = things[rng.integers(len(things))]
                elsewhere, old = there, box = pasted(room, thing, size, rng)
                while overlap(old, box):
                    elsewhere, old = pasted(room, thing, size, rng)
                before, after = {"moves": (elsewhere, there), "goes": (there, room)}.get(
                    what, (room, there)
                )
                if "light" in what:
                    after = moved(lit(after, rng.uniform(0.6, 1.3)), *rng.uniform(-2, 2, 2))
                boxes = watch([before] + [after] * 3, rng)
                noticed += bool(boxes)
                boxed += any(overlap(found, box) >= 0.4 for found in boxes)
            total = 2 * len(rooms)
            print(f"| {what} | {size} px | {noticed / total:.0%} | {boxed / total:.0%} |")


def nuisance_table(rooms: list[Pixels], rng: Random) -> None:
    print("\n| No change | False pictures |\n|---|---|")

    def turn(room: Pixels, _: Random) -> list[Pixels]:
        others = [other for other in rooms if other is not room]
        return [room] * 2 + [others[rng.integers(len(others))]] * 4

    for name, film in (NUISANCES | {"The camera turns to another view": turn}).items():
        false = sum(bool(watch(film(room, rng), rng)) for room in rooms * 2)
        print(f"| {name} | {false} of {2 * len(rooms)} |")


def kept(frames: Iterable[tuple[float, Pixels]], faces: str) -> list[float]:
    """The seconds at which the real `see` keeps a change, with Ada said to be there."""
    config = Config(models={"faces": faces})
    with (
        tempfile.TemporaryDirectory() as folder,
        SelectiveMemory(
            folder, config=config, preset="companion", embedder=FakeEmbedder(), captions=False
        ) as memory,
    ):
        for second, frame in frames:
            memory.see(frame, person="ada", at=START + timedelta(seconds=second), still=False)
        changes = (scene for scene in memory.scenes("ada") if scene.scene_type == "change")
        return [round((scene.at - START).total_seconds(), 1) for scene in changes]


def hour(room: Pixels, rng: Random) -> Iterator[tuple[float, Pixels]]:
    """Daylight wanes under clouds, a patch of sun creeps on, and a lamp is switched."""
    lamp, sun = pool(rng), patch(rng, 2, bars=True)
    for second in range(3600):
        if second % 20 == 0:
            shown = lit(room, (1.5, 1.42, 1.25), moved(sun, second / 20 - 90, 0))
            shown = lit(shown, (1.8, 1.6, 1.3), lamp) if second // 500 % 2 else shown
        day = 1.05 - second / 7200 + 0.12 * np.sin(second / 40) + rng.normal(0, 0.01)
        yield second, noisy(lit(shown, day), rng, 5)


def cost(room: Pixels, rng: Random) -> None:
    for name, frames in (("at rest", [room] * 12), ("with a passer-by", list(passer(room, rng)))):
        view, frames = StillView(), [noisy(frame, rng) for frame in frames] * 5
        began = time.process_time()
        for second, frame in enumerate(frames):
            view.look(frame, second)
        spent = 1000 * (time.process_time() - began) / len(frames)
        print(f"CPU for a frame that is looked at, {name}: {spent:.1f} ms")


def footage(data: Path, things: list[Pixels]) -> None:
    """Each is played as it is, and with a thing pasted in from some second on."""

    def sampled(path: Path) -> Iterator[Pixels]:
        due = 0.0
        for second, frame in VideoFile(path, max_side=WIDTH).frames():
            if second >= due:
                due += 0.5
                yield frame

    def timed(frames: list[Pixels], pasted_from: float) -> Iterator[tuple[float, Pixels]]:
        for index, frame in enumerate(frames):
            if index / 2 >= pasted_from:
                frame = frame.copy()
                frame[90:140, 110:160] = cv2.resize(things[0], (50, 50))
            yield index / 2, frame

    reels = {"backs_and_empty_room": list(sampled(data / "video/backs_and_empty_room.mp4"))}
    for clip in sorted((data / "video/people").iterdir()):
        frames = list(sampled(clip))  # forwards, backwards, and held, as if they sat still
        reels.setdefault(f"people/{clip.name[0]}", []).extend(
            frames + frames[::-1] + frames[:1] * 6
        )
    print("\n| Real footage | Seconds | Kept at | With a thing from second 10 |\n|---|---|---|---|")
    for name, frames in reels.items():
        plain, placed = (kept(timed(frames, second), "auto") for second in (np.inf, 10))
        print(f"| {name} | {len(frames) / 2:.0f} | {plain} | {placed} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    data, rng = arguments.data, np.random.default_rng(1 if arguments.tuning else 29)
    files = sorted((data / "objects/flat").glob("*.jpg"))
    files = files[: len(files) // 2] if arguments.tuning else files[len(files) // 2 :]
    rooms = [cv2.resize(read_picture(file), (WIDTH, HEIGHT)) for file in files]
    things = things_of(data, slice(int(not arguments.tuning), None, 2))
    things_table(rooms, things, rng)
    nuisance_table(rooms, rng)
    print(f"\nKept in an hour of an unchanged room: {len(kept(hour(rooms[0], rng), 'none'))}")
    cost(rooms[0], rng)
    footage(data, things)


if __name__ == "__main__":
    main()
