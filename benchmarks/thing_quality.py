"""How well small things are found in cluttered pictures, and where they were last seen.

    python benchmarks/thing_quality.py DATA [--fitted] [--cache FILE]

It reports on the half of the pictures that nothing was fitted on, or with --fitted on the other.
Captions are off. Each history is twenty pictures, drawn at random from that half.
"""

import argparse
import json
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from statistics import mean

import numpy as np
from PIL import Image
from recall_cases import NOW, open_cache, open_memory
from thing_cases import HISTORY, NEARLY_ON, SIZES, Photo, asked_of, is_on, keep, photos, question

from flashbulb import Recollection, SelectiveMemory
from flashbulb.models.owlvit import Detector
from flashbulb.models.siglip import SiglipEmbedder
from flashbulb.pictures import read_picture
from flashbulb.recall import regions
from flashbulb.records import Box

HISTORIES, MOVES, PASTED = 10, 30, 100
ON_THE_THING = 0.5  # the overlap of the two boxes
CARRIED = (
    "backpack, umbrella, handbag, suitcase, frisbee, sports ball, baseball glove, skateboard, "
    "tennis racket, bottle, wine glass, cup, bowl, banana, apple, orange, laptop, mouse, remote, "
    "keyboard, cell phone, book, clock, vase, scissors, teddy bear, hair drier, toothbrush"
)
NOT_IN_THE_FLAT = "umbrella, scissors, toothbrush, keys, wallet, glasses, banana, watch, hair drier"


def show(shares: dict[str, list[bool]]) -> None:
    for name, right in shares.items():
        print(f"{name:68}{100 * mean(right):6.1f}% of {len(right)}")


def by_name(memory: SelectiveMemory, every: list[Photo]) -> None:
    chance, right = random.Random(1), {size: [] for size in (*SIZES, "absent")}
    boxes = []
    for number in range(HISTORIES):
        history = chance.sample(every, HISTORY)
        photo_of = keep(memory, f"history-{number}", history)
        for kind, size in asked_of(history, every, chance).items():
            hits = memory.recall(f"history-{number}", question(kind), limit=1, now=NOW)
            shown = photo_of[hits[0].scene.id].boxes.get(kind) if hits else None
            right[size].append(not hits if size == "absent" else bool(shown))
            boxes += [is_on(hits[0].box, shown, ON_THE_THING)] if shown else []
    show(right | {"of the right results, the box lies on the thing": boxes})


def cut_outs(every: list[Photo]) -> list[tuple[str, Image.Image]]:
    """Things that one can carry, where the picture has the whole of one and nothing else on it."""
    found = []
    for photo in every:
        picture = Image.open(photo.path).convert("RGB")
        for kind in sorted(set(CARRIED.split(", ")) & photo.boxes.keys()):
            x, y, w, h = box = max(photo.boxes[kind], key=lambda b: b[2] * b[3])
            others = [b for own in photo.boxes.values() for b in own if b is not box]
            whole = min(x, y, 1 - x - w, 1 - y - h) > 0.005
            cut = picture.crop(tuple(np.multiply((x, y, x + w, y + h), picture.size * 2)))
            if whole and min(cut.size) >= 40 and not is_on(box, others, 0.1):
                size = (np.array(cut.size) * PASTED / max(cut.size)).round().astype(int)
                found.append((kind, cut.resize(tuple(size), Image.Resampling.LANCZOS)))
    return found


def pasted(view: Path, thing: Image.Image, chance: random.Random) -> tuple[Image.Image, Box]:
    room = Image.open(view).convert("RGB")
    corner = tuple(chance.randrange(side - PASTED) for side in room.size)
    room.paste(thing, corner)
    return room, tuple(np.divide([*corner, *thing.size], room.size * 2))


def trials(
    data: Path, every: list[Photo], chance: random.Random
) -> Iterator[tuple[str, Image.Image, list[Path]]]:
    """Each thing, with the views that have none of its kind: of two cups, either may be meant."""
    things, labels = cut_outs(every), json.loads((data / "objects/flat.json").read_bytes())
    for kind, thing in chance.sample(things, min(MOVES, len(things))):
        free = (name for name in sorted(labels) if all(b["kind"] not in kind for b in labels[name]))
        yield kind, thing, [data / "objects/flat" / name for name in free]


def _for_an_absent_one(kind: str) -> str:
    absent = [one for one in NOT_IN_THE_FLAT.split(", ") if one != kind]
    return f"Where did I leave my {random.Random(kind).choice(absent)}?"


def moved(memory: SelectiveMemory, data: Path, every: list[Photo]) -> None:
    """Ten views of a home. A thing is in one of the first five, and then in one of the others."""
    chance, right = random.Random(2), defaultdict(list)
    things = cut_outs(every)
    for number, (kind, thing, views) in enumerate(trials(data, every, chance)):
        person, boxes = f"mover-{number}", {}
        with_it = chance.randrange(5), chance.randrange(5, 10)
        for place, view in enumerate(chance.sample(views, 10)):
            picture, box = pasted(view, thing, chance) if place in with_it else (view, None)
            scene = memory.keep(person, picture, at=NOW - timedelta(hours=10 - place))
            boxes |= {scene.id: box} if box else {}
        hits = memory.recall(person, f"Where did I leave my {kind}?", limit=1, now=NOW)
        later, box = [*boxes.items()][-1]
        right["moved: the later view is first"].append(bool(hits) and hits[0].scene.id == later)
        right["moved: and its box lies on the thing"].append(
            bool(hits) and hits[0].scene.id == later and is_on(hits[0].box, [box], ON_THE_THING)
        )
        right["moved: nothing is recalled"].append(not hits)
        right["moved: asked for a thing that is not there, nothing is recalled"].append(
            not memory.recall(person, _for_an_absent_one(kind), now=NOW)
        )
        hits = memory.recall(person, thing, limit=1, now=NOW)
        right["by a photo of it: a view with it is first"].append(
            bool(hits) and hits[0].scene.id in boxes
        )
        other = chance.choice([cut for own, cut in things if own != kind])
        right["by a photo of another thing: nothing is recalled"].append(
            not memory.recall(person, other, now=NOW)
        )
    show(right)


def put_down(memory: SelectiveMemory, data: Path, every: list[Photo]) -> None:
    """One camera, a frame a second. A thing appears, is moved, and at last is taken away."""
    chance, right = random.Random(3), defaultdict(list)
    for number, (kind, thing, views) in enumerate(trials(data, every, chance)):
        person, view = f"resident-{number}", chance.choice(views)
        room, places = Image.open(view).convert("RGB"), [pasted(view, thing, chance) for _ in "ab"]

        def where(start: int, pictures: list[Image.Image]) -> list[Recollection]:
            for second, picture in enumerate(np.repeat(np.array(pictures), 6, axis=0), start):
                at = NOW + timedelta(seconds=second - 600)
                memory.see(picture, person=person, at=at, source=person, still=False)  # noqa: B023
            return memory.recall(person, f"Where did I leave my {kind}?", now=NOW)  # noqa: B023

        hits = where(0, [room, places[0][0], places[1][0]])
        found = bool(hits) and is_on(hits[0].box, [places[1][1]], NEARLY_ON)
        right["put down and moved: the later place is first"].append(found)
        right["put down: asked for a thing that is not there, nothing is recalled"].append(
            not memory.recall(person, _for_an_absent_one(kind), now=NOW)
        )
        if found:
            gone = any(hit.outdated_by for hit in where(18, [room])[:1])
            right["of those, once taken away: it is said to be gone"].append(gone)
        memory.finish()
    show(right)


def cost(every: list[Photo]) -> None:
    embedder, detector, seconds = SiglipEmbedder(), Detector(), np.zeros(2)
    for number, photo in enumerate(every[:21]):
        picture, times = read_picture(photo.path), [time.process_time()]
        vector = embedder.embed_image(picture)
        times.append(time.process_time())
        packed = regions.pack(detector.regions(picture))
        seconds += np.diff([*times, time.process_time()]) / 20 * bool(number)  # the first loads
    whole = seconds.sum()
    print(f"a scene's CPU: {whole:.2f} s, {whole / seconds[0]:.1f} times the embedding")
    size = vector.nbytes + packed.nbytes
    print(f"a scene's vectors: {size} bytes, {size / vector.nbytes:.1f} times the embedding")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fitted", action="store_true")
    parser.add_argument("--cache", help="a file of your own, to keep the models' answers in")
    given = parser.parse_args()
    every = photos(given.data, fitted=given.fitted)
    with (
        tempfile.TemporaryDirectory() as store,
        open_cache(given.cache) as cache,
        open_memory(Path(store), cache) as memory,
    ):
        by_name(memory, every)
        moved(memory, given.data, every)
        with open_memory(Path(store), cache, "companion") as companion:
            put_down(companion, given.data, every)
    cost(every)


if __name__ == "__main__":
    main()
