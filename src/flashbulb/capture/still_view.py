"""One camera's view over time: which parts of it have changed, and have stayed so."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from flashbulb.capture.comparison import (
    Comparison,
    Levels,
    Mask,
    Window,
    bounds,
    grown,
    is_alike,
    parts,
    reduced,
    steadied,
)
from flashbulb.records import Box, Pixels

# In seconds, each a hair short, since frame times are rounded.
_EVERY = 0.45
_SETTLED = 1.95
_SETTLED_BELOW_A_FACE = 4.95
_SETTLED_IF_LARGE = 29.5  # it may be someone with their back turned, who cannot stand so still
_FACE_LOST = 1.0  # a detector misses a face now and then
_GAP = 30.0
_FLICKER_FADES = 300.0

_MOST_BOXES = 4
_TOO_MANY = 8  # differences at once: it is the camera that has moved
_LEAST_AREA = 30  # pixels of the reduced copy, as is the next
_JOINED = 4  # differences within twice this of each other are one
_TALL = 0.32  # of the view's longer side
_LARGE, _NO_THING = 0.09, 0.3  # of its area
_DARK = 20  # of 255: hardly anything in the picture is brighter
_DIM = 0.4  # of the reference's light
_FLICKERS = 2.5  # looks in a row at which a screen was seen to change


@dataclass(frozen=True)
class Change:
    boxes: tuple[Box, ...]
    """The largest first."""
    began: float
    """When those parts were last seen as they had been."""
    ended: float
    """When they were first seen as they are."""
    calm: float
    """When all of the view was last at rest."""
    unwatched: bool
    """Whether the frames broke off for long in between."""


class StillView:
    """It compares frames with a small reference, which is never stored. Times are in seconds.

    Each part of the view settles by itself, so a screen or a restless person holds up no other.
    """

    _calm_at: float
    _faces: Sequence[Box]
    _same_at: Levels
    """For each pixel, when it was last as in the reference."""
    _heads: Mask
    """Where a face was seen, in a part that has differed ever since."""
    _within: Mask
    """Where the reference shows a person, and not the room."""

    def __init__(self) -> None:
        self._shape: tuple[int, ...] | None = None
        self._looked = -np.inf
        self._of_photos = True
        self.oldest = np.inf
        """No change that is still to be told of began before this."""

    def look(
        self,
        image: Pixels,
        at: float,
        faces: Sequence[Box] = (),
        *,
        photo: bool = False,
        find_faces: Callable[[Pixels], Sequence[Box]] | None = None,
    ) -> Change | None:
        """If no `faces` were looked for, `find_faces` is asked before a change is believed."""
        self._of_photos &= photo
        if at - self._looked < _EVERY or (photo and not self._of_photos):
            return None  # a photo that is sent in beside footage is none of the camera's
        view = reduced(image)
        if np.percentile(view[::4, ::4], 99) < _DARK:
            return None  # the reference waits for the light
        if image.shape != self._shape:
            self._shape = image.shape
            self._begin(view, at, faces)
            return None
        if self._calm_at == self._looked and not faces and is_alike(view, self._reference):
            self._same_at[:] = self._calm_at = self._looked = self.oldest = at
            return None

        steady, turned = steadied(view, self._reference)
        comparison = Comparison(self._reference, steady)
        stirred = self._note_motion(steady, comparison, at)
        if _is_elsewhere(comparison, turned, photo):
            if photo or stirred.mean() < 0.1:  # not at once: a hand may be passing over the lens
                self._begin(view, at, faces)
            return None
        self._note_faces(faces, comparison.differs, at)
        things, waiting, settled = self._sort(comparison, at)
        if things and find_faces and not self._faces:
            self._note_faces(find_faces(image), comparison.differs, at)
            self._within |= _bodies(find_faces(self._reference), waiting)
            things, waiting, settled = self._sort(comparison, at)
        change = self._change(things) if 0 < len(things) < _TOO_MANY else None
        self._learn(view, comparison, waiting, settled, at)
        return change

    def _begin(self, view: Pixels, at: float, faces: Sequence[Box]) -> None:
        self._reference = self._previous = view
        self._begun = self._looked = self._faces_at = self._calm_at = self.oldest = at
        self._gap_ended = -np.inf
        self._same_at = np.full(view.shape[:2], at)
        self._stirred_at = np.full(view.shape[:2], -np.inf)
        self._differs_from = np.full(view.shape[:2], np.inf)
        self._flicker = np.zeros(view.shape[:2], np.float32)
        self._faces = faces
        self._heads = np.zeros(view.shape[:2], np.bool_)
        self._within = _bodies(faces, self._heads)

    def _note_motion(self, view: Pixels, comparison: Comparison, at: float) -> Mask:
        self._differs_from = np.where(comparison.differs, self._differs_from.clip(max=at), np.inf)
        if self._previous is not self._reference:
            comparison = Comparison(self._previous, view)
        stirred = grown(comparison.differs, 1)
        self._flicker *= np.exp((self._looked - at) / _FLICKER_FADES)
        self._flicker += stirred & (self._stirred_at == self._looked)
        self._stirred_at[stirred] = at
        if at - self._looked > _GAP:
            self._gap_ended = at
        self._previous, self._looked = view, at
        return stirred

    def _note_faces(self, faces: Sequence[Box], differs: Mask, at: float) -> None:
        if faces or at - self._faces_at > _FACE_LOST:
            self._faces, self._faces_at = faces, at
        self._heads &= differs
        for face in faces:
            head = _window(face, differs)
            self._heads[head] = differs[head]
            if np.count_nonzero(differs[head]) < 0.1 * differs[head].size:
                self._within |= _bodies([face], differs)

    def _sort(self, comparison: Comparison, at: float) -> tuple[list[Mask], Mask, Mask]:
        """The things, what is still to be judged, and what can go into the reference."""
        differs = comparison.differs
        things, waiting, settled = [], np.zeros_like(differs), np.zeros_like(differs)
        for window, part in (found := parts(grown(differs, _JOINED))):
            if np.count_nonzero(own := differs[window] & part) < _LEAST_AREA:
                continue
            verdict = self._judge(window, own, at)
            thing = comparison.thing(window, part) if verdict in ("look", "look later") else None
            if verdict == "wait" or (verdict == "look later" and thing is not None):
                waiting[window] |= part
                continue
            settled[window] |= part
            if thing is not None:
                things.append(np.zeros_like(differs))
                things[-1][window] = thing
        # Beside someone who moves, it may be their hand or their foot.
        beside = grown(waiting & (self._stirred_at > at - _SETTLED), _JOINED)
        for thing in (thing for thing in things if (thing & beside).any()):
            waiting |= grown(thing, _JOINED)
        things = [thing for thing in things if not (thing & beside).any()]
        if len(found) >= _TOO_MANY:  # a camera that is tilted brings things in at the sides
            things = [thing for thing in things if thing[4:-4, 4:-4].sum() == thing.sum()]
        return things, waiting, settled

    def _judge(
        self, window: Window, own: Mask, at: float
    ) -> Literal["wait", "ignore", "look", "look later"]:
        def lies_in(mask: Mask) -> bool:
            return bool(mask[window][own].mean() > 0.25)

        since = self._stirred_at[window][own].max(), np.median(self._differs_from[window][own])
        still_for = at - max(since)
        if still_for < _SETTLED:
            return "wait"
        area, at_a_head = np.count_nonzero(own) / self._heads.size, self._heads[window][own].any()
        large = area > _LARGE or bounds(own)[3] > _TALL * max(self._heads.shape)
        if lies_in(_bodies(self._faces, self._heads)):
            apart = not (large or at_a_head)
            return "look" if apart and still_for >= _SETTLED_BELOW_A_FACE else "wait"
        if lies_in(self._within) or self._is_screen(window, own):
            return "ignore"
        if not large:
            return "look"
        if at_a_head:
            return "wait"
        if np.median(self._same_at[window][own]) == self._begun:
            return "ignore"  # someone was passing when the reference was taken
        if still_for < _SETTLED_IF_LARGE:
            return "look later"
        return "look" if area < _NO_THING else "ignore"

    def _is_screen(self, window: Window, own: Mask) -> bool:
        """Whether it lies in a solid oblong that kept changing while its surroundings did not."""
        level = float(np.median(self._flicker[window][own]))
        if level < _FLICKERS / 2:
            return False
        here = np.zeros_like(self._heads)
        here[window] = own
        for around, patch in parts(self._flicker > level / 3):
            if np.count_nonzero(patch & here[around]) > np.count_nonzero(own) / 2:
                area, (_, _, width, height) = np.count_nonzero(patch), bounds(patch)
                sure = level >= _FLICKERS or area < 2 * np.count_nonzero(own)
                return bool(sure and area > 0.75 * width * height)
        return False

    def _change(self, things: list[Mask]) -> Change:
        height, width = self._same_at.shape
        boxes = [
            (round(x / width, 3), round(y / height, 3), round(w / width, 3), round(h / height, 3))
            for x, y, w, h in map(bounds, things)
        ]
        boxes.sort(key=lambda box: -box[2] * box[3])
        changed = np.logical_or.reduce(things)
        began = float(self._same_at[changed].min())
        ended = max(began, float(self._stirred_at[changed].max()))
        unwatched = began < self._gap_ended <= ended
        return Change(tuple(boxes[:_MOST_BOXES]), began, ended, self._calm_at, unwatched)

    def _learn(
        self, view: Pixels, comparison: Comparison, waiting: Mask, settled: Mask, at: float
    ) -> None:
        self._same_at[~waiting], self._differs_from[~waiting] = at, np.inf
        self.oldest = float(self._same_at.min())
        if not waiting.any():
            self._calm_at = at
        if not waiting.any() and comparison.exposure > _DIM:
            self._reference = self._previous = view
        elif settled.any():
            self._reference = comparison.patched(settled, waiting)
        gone = (self._within & settled).any() and not (self._within & waiting).any()
        if gone and not self._faces:
            self._within[:] = False  # they have got up, and what was behind them is known now


def _is_elsewhere(comparison: Comparison, turned: bool, photo: bool) -> bool:
    """Whether it is another view. A photo has to prove that it is not."""
    if not comparison.differs.any():
        return False
    kept, lost, new = comparison.landmarks()
    stay, gone = np.count_nonzero(kept), np.count_nonzero(lost)
    if photo and (stay <= 2 * gone or comparison.differs.mean() > _LARGE):
        return True
    # A bare wall has no landmarks to lose. What the camera turns to is wider than a person.
    across = bounds(new)[2] > 0.65 * new.shape[1] and comparison.differs.mean() > 2 * _LARGE
    if across and np.count_nonzero(new) > 1.5 * stay:
        return True
    # On a bare wall, one thing that is moved takes all the landmarks with it.
    widely = max(bounds(lost)[2:]) > 0.25 * max(lost.shape)
    return widely and bool(gone > (0.1 if turned else 1.5) * stay)


def _bodies(faces: Sequence[Box], like: Mask) -> Mask:
    """Where the head, the trunk and the lap of each face's owner would be."""
    mask = np.zeros_like(like)
    for x, y, width, height in faces:
        mask[_window((x - width / 2, y - height / 2, 2 * width, 2 * height), like)] = True
        mask[_window((x - 1.3 * width, y + height, 3.6 * width, 5 * height), like)] = True
    return mask


def _window(box: Box, like: Mask) -> Window:
    x, y, width, height = box
    top, bottom = (max(0, round(edge * like.shape[0])) for edge in (y, y + height))
    left, right = (max(0, round(edge * like.shape[1])) for edge in (x, x + width))
    return slice(top, bottom), slice(left, right)
