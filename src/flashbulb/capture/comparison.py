"""Where two pictures of one view differ, and whether light or the camera explains it."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flashbulb.records import Pixels

Mask = NDArray[np.bool_]
Levels = NDArray[Any]
Window = tuple[slice, slice]

SIDE = 320
"""Of the copies that are compared. Every length here is in their pixels."""

_LEAST_SIDE = 32
_TREMBLE = 5.0  # a camera that has moved further shows another view
_NUDGE = 7  # what is found again this near has not moved
_SPECK = 20
_CLIPPED = 243  # of 255, as are the next two
_DIFFERS = 9
_EDGE = 5
_SHADE = 0.3  # no shadow leaves less of the light than this
_BLUE_YELLOW = np.array([1, 0, -1], np.float32) / math.sqrt(2)
_GREEN_PINK = np.array([1, -2, 1], np.float32) / math.sqrt(6)


def reduced(image: Pixels) -> Pixels:
    import cv2

    scale = SIDE / max(image.shape[:2])
    height, width = (max(_LEAST_SIDE, round(side * scale)) for side in image.shape[:2])
    while image.shape[1] > 2 * width:  # halving is quick, and averages the noise away
        image = np.asarray(cv2.resize(image, (image.shape[1] // 2, -(-image.shape[0] // 2))))
    return np.asarray(cv2.GaussianBlur(cv2.resize(image, (width, height)), (3, 3), 0))


def steadied(view: Pixels, reference: Pixels) -> tuple[Pixels, bool]:
    """The view without the camera's tremble, and whether it has moved by more than that."""
    import cv2

    halves = [np.sqrt(_grey(cv2.pyrDown(one)), dtype=np.float32) for one in (reference, view)]
    one, other = (half - cv2.blur(half, (9, 9)) for half in halves)
    (right, down), agreement = cv2.phaseCorrelate(one, other)
    distance = 2 * math.hypot(right, down)
    if not agreement > 0.15 or not 0.4 < distance <= _TREMBLE:
        return view, agreement > 0.15 and distance > _TREMBLE
    back = np.array([[1, 0, -2 * right], [0, 1, -2 * down]])
    moved = cv2.warpAffine(view, back, view.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(moved), False


def is_alike(view: Pixels, other: Pixels) -> bool:
    """A quick test that spares a view at rest all the others."""
    import cv2

    return cv2.norm(cv2.pyrDown(view), cv2.pyrDown(other), cv2.NORM_INF) <= _DIFFERS


def bounds(mask: Mask) -> Sequence[int]:
    """Left, top, width and height."""
    import cv2

    return cv2.boundingRect(mask.view(np.uint8))


def grown(mask: Mask, by: int) -> Mask:
    return _most(mask.view(np.uint8), 2 * by + 1).view(np.bool_)


def parts(mask: Mask) -> list[tuple[Window, Mask]]:
    """Each connected part: a window with a margin around it, and the part within that."""
    import cv2

    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    margin, found = _NUDGE + 3, []
    for label, (left, top, width, height, _) in enumerate(stats[1:].tolist(), 1):
        window = (
            slice(max(0, top - margin), top + height + margin),
            slice(max(0, left - margin), left + width + margin),
        )
        found.append((window, labels[window] == label))
    return found


class Comparison:
    """The brighter picture is dimmed to the other, since brightening would magnify noise."""

    def __init__(self, before: Pixels, after: Pixels) -> None:
        import cv2

        self._originals = before, after
        small = _gain(before, after)
        self.exposure = float(np.median(small))
        """How much brighter the second picture is."""
        self._gain, size = small, before.shape[1::-1]
        one = cv2.multiply(before, cv2.resize(np.minimum(small, 1), size), dtype=cv2.CV_8U)
        other = cv2.multiply(after, cv2.resize(np.minimum(1 / small, 1), size), dtype=cv2.CV_8U)
        # What is burnt out may have been any brighter.
        self._burnt = _burnt(before), _burnt(after)
        self._before = cv2.max(one, cv2.min(other, self._burnt[0]))
        self._after = cv2.max(other, cv2.min(one, self._burnt[1]))
        self._noise = float(np.median(cv2.absdiff(one[::8, ::8], other[::8, ::8])))

    @cached_property
    def differs(self) -> Mask:
        """By more than noise, and than a shift of one pixel would explain."""
        import cv2

        one, other = self._before, self._after
        beyond = cv2.max(_outside(one, other), _outside(other, one))
        allowed = cv2.convertScaleAbs(cv2.max(one, other), None, 0.05, _DIFFERS + self._noise)
        found = _brightest(cv2.subtract(beyond, allowed)) > 0
        found[[0, 1, 2, -3, -2, -1]] = found[:, [0, 1, 2, -3, -2, -1]] = False  # tremble's margin
        return np.asarray(cv2.medianBlur(found.view(np.uint8), 3)).view(np.bool_)

    def patched(self, where: Mask, spared: Mask) -> Pixels:
        """The first picture, with parts of the second in its light. A seam would be a new edge."""
        import cv2

        before, after = self._originals
        relit = cv2.divide(after, cv2.resize(self._gain, after.shape[1::-1]), dtype=cv2.CV_8U)
        around = (grown(where, 8) & ~grown(spared, 8)).astype(np.float32)
        share = np.maximum(cv2.blur(around, (15, 15)), where & ~spared)
        return np.asarray(cv2.blendLinear(relit, before, share, 1 - share))

    def landmarks(self) -> tuple[Mask, Mask, Mask]:
        """At half the size: the edges that are still there, those that are gone, and new ones."""
        import cv2

        one, other = (_slopes(_grey(cv2.pyrDown(view))) for view in (self._before, self._after))
        strength = np.abs(one)
        edges = strength > _EDGE + self._noise
        kept = (one * other.conj()).real > 0.3 * strength**2
        new = np.abs(other) > np.maximum(_EDGE + self._noise, 3 * strength)
        return edges & kept, edges & ~kept, new

    def thing(self, window: Window, part: Mask) -> Mask | None:
        """Where in this part something has come or gone. None if light or the camera explains it.

        Light that falls softly makes no new edges. A hard shadow or a patch of sun makes an
        outline, but keeps the colours and the pattern within it.
        """
        one, other = (view[window].astype(np.float32) for view in (self._before, self._after))
        differs = self.differs[window] & part
        edges = _new_edges(one, other, self._noise) & grown(differs, 1)
        if (outline := np.count_nonzero(edges)) < 20:
            return None
        first, second = (_brightest(burnt[window]) > 0 for burnt in self._burnt)
        around = grown(differs, 6) & ~grown(differs, 3)
        on_white = np.count_nonzero(around & first & second) > np.count_nonzero(around) / 2
        light, lit, burnt = _grey(one), _grey(other), first | second
        step = np.log((lit + 20) / (light + 20))
        deep = np.minimum(light, lit) + 6 < _SHADE * (np.maximum(light, lit) + 6)
        colour = _recoloured(one, other, self._noise, burnt, pales=not on_white)
        signs = (deep | colour) & grown(edges, 2) & differs
        pattern = _uneven(step, differs) & edges & ~grown(burnt, 1) & ~signs
        # The bars of a window make a little pattern too, so that counts for half.
        if np.count_nonzero(signs) + np.count_nonzero(pattern) / 2 >= max(12, 0.1 * outline):
            found = differs & grown(signs | pattern, 12)
        elif _is_speck(differs, edges, np.abs(step), around):
            found = differs
        else:
            return None
        if outline < 4.5 * math.sqrt(np.count_nonzero(found)):  # too few to go round it
            return None
        camera = _is_nudged(one, other, differs) or _is_refocused(one, other, differs)
        return None if camera else found


def _gain(before: Pixels, after: Pixels) -> Levels:
    """The change of light in each colour, as a median over far more than a thing covers."""
    import cv2

    size = before.shape[1] // 8, before.shape[0] // 8
    one, other = (
        cv2.resize(view[: 8 * size[1], : 8 * size[0]], size, interpolation=cv2.INTER_AREA)
        for view in (before, after)
    )
    one, other = one.astype(np.float32), other.astype(np.float32)
    # Where it is too dark to tell, the change of the whole picture stands in.
    whole = (other.mean(axis=(0, 1)) + 1) / (one.mean(axis=(0, 1)) + 1)
    floor = 4 / np.minimum(whole, 1)
    steps = 128 + 48 * np.log((other + floor * whole) / (one + floor))
    padded = np.pad(
        steps.round().clip(0, 255).astype(np.uint8), ((9, 9), (9, 9), (0, 0)), "reflect"
    )
    median = cv2.medianBlur(padded, 19)[9:-9, 9:-9].astype(np.float32)
    return np.asarray(np.exp((cv2.blur(median, (3, 3)) - 128) / 48))


def _new_edges(one: Levels, other: Levels, noise: float) -> Mask:
    """Those that one picture has, and the other has not at any like contrast."""
    first, second = (_slopes(np.log(view + 20)) for view in (one, other))
    sizes = np.abs(first), np.abs(second)
    weak, strong = np.minimum(*sizes), np.maximum(*sizes)
    along = (first * second.conj()).real / (strong + 1e-6)
    fresh = strong - 2 * np.maximum(along, 0) - 0.5 * _most(weak, 3)
    level = np.minimum(one, other) + 20
    return np.asarray(_brightest(fresh - 0.025 - (1 + noise / 2) / level) > 0)


def _recoloured(one: Levels, other: Levels, noise: float, burnt: Mask, *, pales: bool) -> Mask:
    """More than by light, which scales a colour, and is warmer or colder than the shade."""
    light, lit = _grey(one) + 4, _grey(other) + 4
    first, second = (view @ _BLUE_YELLOW + 1j * (view @ _GREEN_PINK) for view in (one, other))
    brighter = lit > light
    dim, bright = np.where(brighter, first, second), np.where(brighter, second, first)
    ratio = np.maximum(light, lit) / np.minimum(light, lit)
    # Both are judged as in the dimmer picture. Glare pales a colour, and so does burning out.
    palest = np.where(burnt & pales, 0, 1 / ratio)
    scale = ((bright / ratio * dim.conj()).real / (np.abs(dim) ** 2 + 1e-3)).clip(palest, 1.1)
    rest = bright / ratio - scale * dim
    tint = np.minimum(light, lit) * np.minimum(np.log(ratio), 0.5)
    warm = np.maximum(np.abs(rest.real - 0.22 * tint) - 0.35 * tint, 0)
    pink = np.maximum(np.abs(rest.imag) - 0.06 * tint, 0)
    allowed = 3 + noise + 0.02 * np.minimum(light, lit) + 0.15 * scale * np.abs(dim)
    allowed += burnt * (8 + 0.45 * pales * np.abs(dim))
    return np.asarray(np.hypot(warm, pink) > allowed)


def _uneven(step: Levels, differs: Mask) -> Mask:
    """Dips in the change, and peaks well inside it. No border of light makes those."""
    dips, peaks = (_least(_most(way, 7), 7) - way > 0.1 for way in (step, -step))
    brighter, darker = differs & (step > 0), differs & (step < 0)
    shallow = (dips & brighter) | (peaks & darker)
    return np.asarray(shallow | (peaks & ~grown(~brighter, 4)) | (dips & ~grown(~darker, 4)))


def _is_speck(differs: Mask, edges: Mask, step: Levels, around: Mask) -> bool:
    """Too small to show a pattern, and so compact, crisp and alone that light is unlikely."""
    area, sides = np.count_nonzero(differs), bounds(differs)[2:]
    if area < 60 or max(sides) > 1.5 * _SPECK or area < 0.3 * max(sides) ** 2:
        return False
    if max(sides) > _SPECK:  # there is room for an inside, which a shadow would leave even
        inside = ~grown(~differs, 3)
        if np.count_nonzero(edges & inside) < 0.3 * np.count_nonzero(inside):
            return False
    alone = np.percentile(step[around], 90) < 0.25 * step[differs].mean()
    return bool(alone and np.count_nonzero(edges) > 0.7 * area)


def _is_nudged(one: Levels, other: Levels, differs: Mask) -> bool:
    """Whether it is the same thing close by, as when the camera is turned or tilted a little."""
    import cv2

    left, top, width, height = bounds(grown(differs, 2))

    def is_found(patch: Levels, within: Levels) -> bool:
        around = np.pad(_grey(within), _NUDGE, "edge")[top:, left:]
        around = around[: height + 2 * _NUDGE, : width + 2 * _NUDGE]
        patch = _grey(patch)[top : top + height, left : left + width]
        errors = cv2.matchTemplate(around, patch, cv2.TM_SQDIFF)
        return bool(errors.min() < 0.25 * errors[_NUDGE, _NUDGE])

    return is_found(one, other) and is_found(other, one)


def _is_refocused(one: Levels, other: Levels, differs: Mask) -> bool:
    import cv2

    where = grown(differs, 2).view(np.uint8)
    errors = (
        cv2.norm(cv2.GaussianBlur(sharp, (0, 0), blur), soft, cv2.NORM_L2SQR, where)
        for sharp, soft in ((one, other), (other, one))
        for blur in (1.3, 2.5)
    )
    return min(errors) < 0.2 * cv2.norm(one, other, cv2.NORM_L2SQR, where)


def _slopes(view: Levels) -> Levels:
    """For each pixel, as complex numbers."""
    import cv2

    across, down = (cv2.Sobel(view, cv2.CV_32F, x, 1 - x, scale=1 / 8) for x in (1, 0))
    return np.asarray(across + np.complex64(1j) * down)


def _outside(view: Levels, other: Levels) -> Levels:
    import cv2

    return cv2.max(cv2.subtract(view, _most(other, 3)), cv2.subtract(_least(other, 3), view))


def _burnt(view: Pixels) -> Levels:
    """255 in each colour that is at its ceiling, which not every camera has at white."""
    import cv2

    found = []
    for colour in cv2.split(view):
        level = 0.93 * float(colour[::2, ::2].max())
        crowded = level > 100 and np.count_nonzero(colour > level) > 0.015 * colour.size
        found.append(
            cv2.threshold(colour, level if crowded else _CLIPPED, 255, cv2.THRESH_BINARY)[1]
        )
    return cv2.merge(found)


def _grey(view: Levels) -> Levels:
    import cv2

    return cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)


def _brightest(view: Levels) -> Levels:
    import cv2

    red, green, blue = cv2.split(view)
    return np.asarray(np.maximum(np.maximum(red, green), blue))


def _most(values: Levels, side: int) -> Levels:
    import cv2

    return cv2.dilate(values, np.ones((side, side), np.uint8))


def _least(values: Levels, side: int) -> Levels:
    import cv2

    return cv2.erode(values, np.ones((side, side), np.uint8))
