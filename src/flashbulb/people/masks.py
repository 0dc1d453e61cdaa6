"""Painting out every face but some."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from flashbulb.models.base import FaceModel
from flashbulb.records import Detection, Pixels

_REACH = 0.9  # face widths and heights from the centre, to take in hair, ears and chin
_GREY = 128  # flat, because a blur can be undone
_TILE = 480  # pixels: at this size a detector that scales its input down misses little


def every_face(model: FaceModel, image: Pixels) -> list[Detection]:
    """A slow search that would rather take a hand for a face than miss one. It gives repeats."""
    if hasattr(model, "sweep"):
        return list(model.sweep(image))
    found = list(model.detect(image))
    tops, lefts = (
        np.linspace(0, max(0, side - _TILE), max(1, math.ceil(1.5 * side / _TILE - 0.5)), dtype=int)
        for side in image.shape[:2]
    )
    for top in tops if len(tops) * len(lefts) > 1 else ():
        for left in lefts:
            tile = np.ascontiguousarray(image[top : top + _TILE, left : left + _TILE])
            found += [face.moved(1, float(left), float(top)) for face in model.detect(tile)]
    return found


def is_same(face: Detection, other: Detection) -> bool:
    near = math.dist(face.centre, other.centre) < 0.4 * other.size
    return near and 0.5 < face.size / max(other.size, 1) < 2


def masked(image: Pixels, faces: Iterable[Detection], spared: Sequence[Detection]) -> Pixels:
    """The same array, if there is nothing to mask."""
    others = [face for face in faces if not any(is_same(face, own) for own in spared)]
    if not others:
        return image
    painted = image.copy()
    for face in others:
        painted[_around(face, _REACH)] = _GREY
    # A neighbour's margin yields to a face that is spared, and the neighbour's face does not.
    for own in spared:
        painted[_around(own, 0.5)] = image[_around(own, 0.5)]
    for face in others:
        painted[_around(face, 0.5)] = _GREY
    return painted


def _around(face: Detection, reach: float) -> tuple[slice, slice]:
    (x, y), wide, high = face.centre, reach * face.box[2], reach * face.box[3]
    top, bottom, left, right = (max(0, round(e)) for e in (y - high, y + high, x - wide, x + wide))
    return slice(top, bottom + 1), slice(left, right + 1)
