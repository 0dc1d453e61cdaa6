"""Cluttered pictures with their things' boxes, as histories of 20 and questions about them.

DATA/objects holds `photos/` with `boxes.json`, and `flat/` with `flat.json`. The first half of the
photos is for fitting, and the second for reporting.
"""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import numpy as np
from recall_cases import NOW

from flashbulb import SelectiveMemory
from flashbulb.recall import regions
from flashbulb.recall.query import Query
from flashbulb.recall.question import understand
from flashbulb.recall.spotting import LOOKS, Spotter
from flashbulb.records import Box

SIZES = {"large": 0.1, "middling": 0.02, "small": 0.003}
HISTORY = 20
NEARLY_ON = 0.3  # the overlap of two boxes


@dataclass(frozen=True)
class Photo:
    path: Path
    boxes: dict[str, list[Box]]
    """By the kind of thing."""


def photos(data: Path, *, fitted: bool) -> list[Photo]:
    every = [
        Photo(
            data / "objects/photos" / name,
            {one["kind"]: [b["box"] for b in boxes if b["kind"] == one["kind"]] for one in boxes},
        )
        for name, boxes in sorted(json.loads((data / "objects/boxes.json").read_bytes()).items())
    ]
    return every[: len(every) // 2] if fitted else every[len(every) // 2 :]


def asked_of(history: list[Photo], every: list[Photo], chance: random.Random) -> dict[str, str]:
    """Each kind that is there with its size, and half as many that are `absent`."""
    areas: dict[str, float] = {}
    for photo in history:
        for kind, boxes in photo.boxes.items():
            areas[kind] = max(areas.get(kind, 0), *(box[2] * box[3] for box in boxes))
    sizes = {
        kind: next(size for size, least in SIZES.items() if area > least)
        for kind, area in areas.items()
        if area > SIZES["small"]
    }
    absent = sorted({kind for photo in every for kind in photo.boxes} - areas.keys())
    return sizes | dict.fromkeys(chance.sample(absent, min(len(absent), len(sizes) // 2)), "absent")


def question(kind: str) -> str:
    return f"Do you remember seeing my {kind}?"


def keep(memory: SelectiveMemory, person: str, history: list[Photo]) -> dict[str, Photo]:
    """Gives each scene's photo."""
    return {
        memory.keep(person, photo.path, at=NOW - timedelta(hours=len(history) - number)).id: photo
        for number, photo in enumerate(history)
    }


def spots(memory: SelectiveMemory, data: Path) -> Iterator[tuple[dict[str, float], bool]]:
    """The measures of each region that is cut out for a question, and whether it is the thing."""
    every, chance, search = photos(data, fitted=True), random.Random(0), memory._parts.search
    for number, start in enumerate(range(0, len(every) - HISTORY, HISTORY)):
        history = every[start : start + HISTORY]
        photo_of = keep(memory, f"things-{number}", history)
        memory.finish()
        with search.index(f"things-{number}") as index:
            spotter, allowed = Spotter(index, search.models), np.ones(HISTORY, np.bool_)
            for kind in asked_of(history, every, chance):
                query = Query.of("", understand(question(kind), NOW), index, search.models)
                likeliest = spotter.likeliest(query.fits, allowed, LOOKS)
                for spot, own in spotter.measures(likeliest, query.fits, query.picture).items():
                    boxes = photo_of[index.scenes[spot.row].id].boxes.get(kind)
                    yield own, is_on(spot.box(index), boxes or [], NEARLY_ON)


def is_on(box: Box | None, boxes: list[Box], least: float) -> bool:
    return bool(box and boxes and regions.overlaps(box, np.array(boxes)).max() >= least)
