"""The parts of a picture that may be things: choosing them, packing them, and matching them.

A picture's regions are one row of bytes, of less than three times the size of its vector.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flashbulb.models.owlvit import Detector, Regions
from flashbulb.records import Box, Pixels, Vector
from flashbulb.resizing import shrink

NAMES_FILE = Path(__file__).with_name("names.npz")
_PEOPLE = ("person", "child", "baby")
SLOTS = 44
REGION = np.dtype(
    [
        ("steps", "u1", (3, 64)),  # its vector less the usual one, at three bits a number
        ("step", "f2"),
        ("shift", "f2"),
        ("scale", "f2"),
        ("plainness", "f2"),  # its log odds for the ordinary name that fits it best
        ("name", "u2"),
        ("box", "u1", 4),
    ]
)
ROW_BYTES = SLOTS * REGION.itemsize

Packed = NDArray[np.void]

_REPEATED = 0.4  # log odds, for each earlier one of its name: thirty books must leave room for keys
_NOTION = -0.2
_SAME_BOX = 0.7
_IN_A_CHANGE = 4.0  # log odds
_BITS = np.array([[1], [2], [4]], np.uint8)
_STEP = 0.586  # of the spread, with which eight steps lose least
_AT_ONCE = 8  # pictures, so that unpacking them stays within the processor's cache


class Names(NamedTuple):
    """Ordinary things. They only tell regions from background, and name what a thing lies by."""

    words: list[str]
    vectors: Vector
    captions: Vector
    """Their vectors from the picture model."""
    dividing: Vector
    """Weights and a bias, which give about 1 for a thing's name and -1 for a notion's."""
    usual: Vector
    """The mean of regions' vectors."""
    common: Vector
    """The mean of the names. All names share much, and that much of a match is stored exactly."""


@cache
def names() -> Names:
    with np.load(NAMES_FILE, allow_pickle=False) as arrays:
        parts = "vectors", "captions", "dividing", "usual"
        vectors, captions, dividing, usual = (arrays[part].astype(np.float32) for part in parts)
        captions /= np.linalg.norm(captions, axis=1, keepdims=True)
        return Names(
            arrays["words"].tolist(), vectors, captions, dividing, usual, vectors.mean(axis=0)
        )


def overlaps(box: Sequence[float] | Vector, boxes: Vector) -> Vector:
    """The area that each shares with it, as a share of the area that the two cover."""
    own = np.asarray(box, np.float32)
    near = np.maximum(own[:2], boxes[..., :2])
    far = np.minimum(own[:2] + own[2:], boxes[..., :2] + boxes[..., 2:])
    shared = (far - near).clip(0).prod(axis=-1)
    return np.asarray(shared / (own[2:].prod() + boxes[..., 2:].prod(axis=-1) - shared + 1e-9))


def pack(found: Regions, changed: Sequence[Box] = ()) -> Packed:
    """The likeliest things, with those first that lie where the view `changed`."""
    logits = found.logits(names().vectors)
    named, plainness = logits.argmax(axis=1), logits.max(axis=1)
    # By its best name alone, a thing that none of the names fits would lose its place.
    claim = (plainness + logits.mean(axis=1) + 3 * logits.std(axis=1)) / 2
    claim += _IN_A_CHANGE * sum(overlaps(box, found.boxes) for box in changed)
    distinct: list[int] = []
    earlier = Counter[int]()
    for number in np.argsort(-claim)[: 4 * SLOTS].tolist():
        is_new = overlaps(found.boxes[number], found.boxes[distinct]).max(initial=0) < _SAME_BOX
        if is_new:
            distinct.append(number)
            claim[number] -= _REPEATED * earlier[named[number]]
            earlier[named[number]] += 1
    chosen = sorted(distinct, key=lambda number: -claim[number])[:SLOTS]
    rest = found.vectors[chosen] - names().usual
    steps = (
        np.rint(rest / rest.std(axis=1, keepdims=True) / _STEP + 3.5).clip(0, 7).astype(np.uint8)
    )
    packed = np.zeros(SLOTS, REGION)
    packed["shift"], packed["scale"], packed["plainness"] = (
        -2,
        10,
        -20,
    )  # so empty slots fit nothing
    filled = packed[: len(chosen)]
    filled["steps"] = np.packbits(steps[:, None] & _BITS, axis=-1)
    filled["step"] = (rest**2).sum(axis=1) / (rest * (steps - 3.5)).sum(axis=1)
    filled["shift"] = found.shifts[chosen] + found.vectors[chosen] @ names().common
    filled["scale"] = found.scales[chosen]
    filled["plainness"], filled["name"] = plainness[chosen], named[chosen]
    filled["box"] = np.rint(found.boxes[chosen] * 255)
    return packed


def subject(detector: Detector, photo: Pixels) -> Vector | None:
    """As one of `looks`: that of the thing which a photo is of, if it is of a thing."""
    photo = shrink(photo, 160)[0]
    height, width = photo.shape[:2]
    # The detector has seldom seen a thing that fills the picture, and describes it badly.
    side = 5 * max(height, width)
    canvas = np.full((side, side, 3), 128, np.uint8)
    top, left = (side - height) // 2, (side - width) // 2
    canvas[top : top + height, left : left + width] = photo
    found = detector.regions(canvas)
    logits = found.logits(names().vectors)
    filling = overlaps(np.array([left, top, width, height], np.float32) / side, found.boxes)
    claims = logits.max(axis=1) + 2 * np.log(filling.clip(1e-6, 0.6))
    best = int(claims.argmax())
    is_thing = filling[best] > 0.1 and not are_people(logits[best].argmax())
    # Several regions cover it about as well, and any one alone may be far off.
    weights = np.exp(claims - claims[best])
    return weights @ found.vectors / weights.sum() - names().usual if is_thing else None


def looks(packed: Packed) -> Vector:
    """Each one's vector, less the usual one."""
    steps = (np.unpackbits(packed["steps"], axis=-1) * _BITS).sum(axis=-2, dtype=np.uint8)
    return np.asarray((steps - np.float32(3.5)) * packed["step"][..., None].astype(np.float32))


def is_visible(name: Vector) -> bool:
    """The detector would find a honeymoon or an appointment somewhere too."""
    return bool(np.append(name, np.float32(1)) @ names().dividing > _NOTION)


def are_people(named: NDArray[np.integer] | np.integer) -> NDArray[np.bool_]:
    return np.isin(named, [names().words.index(word) for word in _PEOPLE])


def boxes(packed: Packed) -> Vector:
    return np.asarray(packed["box"] / np.float32(255))


def logits(pictures: Packed, words: Vector) -> Vector:
    """For each slot of each picture, the log odds that it is what the words name."""
    own = words - names().common
    cosines = np.full(pictures.shape, names().usual @ own, np.float32)
    for start in range(0, len(pictures), _AT_ONCE):
        cosines[start : start + _AT_ONCE] += looks(pictures[start : start + _AT_ONCE]) @ own
    return np.asarray((cosines + pictures["shift"]) * pictures["scale"], np.float32)


def likeness(packed: Packed, look: Vector) -> Vector:
    """Each one's cosine to one of `looks`. It is high for another view of the same thing."""
    own = looks(packed)
    return np.asarray(own @ look / (np.linalg.norm(own, axis=-1) * np.linalg.norm(look) + 1e-9))
