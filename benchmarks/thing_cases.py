"""Cluttered pictures with their things' boxes, as histories of 20 and questions about them.

DATA/objects holds `photos/` with `boxes.json`, and `flat/` with `flat.json`. The first half of the
photos is for fitting, and the second for reporting.
"""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import numpy as np
from recall_cases import NOW, Asked, Case, case_of, only

from flashbulb import SelectiveMemory
from flashbulb.records import Box

SIZES = {"large": 0.1, "middling": 0.02, "small": 0.003}
HISTORY = 20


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


def cases(memory: SelectiveMemory, data: Path) -> Iterator[Case]:
    every, chance = photos(data, fitted=True), random.Random(0)
    names = {scene: photo.path.name for scene, photo in keep(memory, "things", every).items()}
    memory.finish()
    whole = {}
    for kind in {kind for photo in every for kind in photo.boxes}:
        answers = frozenset(photo.path.name for photo in every if kind in photo.boxes)
        asked = Asked(kind, question(kind), answers)
        whole[kind] = case_of(memory, "things", names, asked, NOW, "things")
    for size in [HISTORY] * 20 + [1, 2, 3, 5, 8] * 8 + [60] * 4:
        rows = sorted(chance.sample(range(len(every)), size))
        for kind, its_size in asked_of([every[row] for row in rows], every, chance).items():
            # To send someone after a thing that was never there is the worse mistake.
            importance = 0.6 if its_size == "absent" else 0.3
            yield replace(only(whole[kind], np.array(rows)), kind=its_size, importance=importance)
