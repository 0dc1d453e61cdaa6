"""How the mouths in one camera's view have moved of late. Times are in seconds."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from flashbulb.people.faces import BYSTANDING
from flashbulb.records import Detection, Face, Pixels
from flashbulb.resizing import square

_SIDE, _SPAN = 40, 0.9  # the patch around a mouth: in cells, and in face sizes
_CHIN, _NOSE = np.s_[31:38, 14:26], np.s_[8:18, 13:27]
_EVERY, _BREAK = 0.03, 0.15  # at under seven frames a second, syllables fall between them
_LOST = 1.0
_STRAYED, _ANOTHER = 0.12, 0.6  # in face sizes
_MOST = 6


@dataclass(frozen=True)
class Step:
    start: float
    end: float
    opening: float
    """How far the chin went down against the nose, in face sizes. NaN if it could not be seen."""
    person: str | None
    withheld: bool


@dataclass(eq=False)
class Mouth:
    centre: tuple[float, float]
    size: float
    at: float
    patch: Pixels | None = field(default=None, repr=False)
    steps: deque[Step] = field(default_factory=deque)

    def follow(self, image: Pixels, face: Face, at: float) -> None:
        import cv2

        opening, readable = math.nan, face.flaw != "side-on"
        # The window stays put while it can, or a detector's jitter would pass for speech.
        patch = self._cut(image)
        if readable and self.patch is not None and at - self.at <= _BREAK:
            flow = np.zeros((_SIDE, _SIDE, 2), np.float32)
            down = cv2.calcOpticalFlowFarneback(self.patch, patch, flow, 0.5, 1, 7, 2, 5, 1.1, 0)
            opening = float(down[..., 1][_CHIN].mean() - down[..., 1][_NOSE].mean()) * _SPAN / _SIDE
        self.steps.append(Step(self.at, at, opening, face.person, face.identity.withheld))
        if self.distance(face) > _STRAYED:
            self.centre, self.size = _centre(face.detection), face.detection.size
            patch = self._cut(image)
        self.patch, self.at = patch, at

    def distance(self, face: Face) -> float:
        here = face.detection
        return (math.dist(_centre(here), self.centre) + abs(here.size - self.size) / 2) / self.size

    def _cut(self, image: Pixels) -> Pixels:
        import cv2

        grey = cv2.cvtColor(
            square(image, self.centre, _SPAN * self.size, _SIDE), cv2.COLOR_RGB2GRAY
        )
        return np.asarray(cv2.normalize(grey, grey, 0, 255, cv2.NORM_MINMAX), np.uint8)


class Mouths:
    """It holds numbers, and of each face only the last patch."""

    def __init__(self, history: float) -> None:
        self._history = history
        self._mouths: list[Mouth] = []
        self._at = -math.inf

    def note(self, image: Pixels, faces: Sequence[Face], at: float) -> None:
        if at - self._at < _EVERY:
            return
        self._at, free = at, [mouth for mouth in self._mouths if mouth.patch is not None]
        for face in [face for face in faces if face.flaw not in BYSTANDING][:_MOST]:
            mouth = min(free, key=lambda mouth: mouth.distance(face), default=None)
            if mouth and mouth.distance(face) < _ANOTHER and at - mouth.at <= _LOST:
                free.remove(mouth)
            else:
                mouth = Mouth(_centre(face.detection), face.detection.size, at)
                self._mouths.append(mouth)
            mouth.follow(image, face, at)
        for mouth in self._mouths:
            mouth.patch = mouth.patch if at - mouth.at <= _LOST else None
            while mouth.steps and at - mouth.steps[0].end > self._history:
                mouth.steps.popleft()
        self._mouths = [mouth for mouth in self._mouths if mouth.steps]

    def between(self, start: float, end: float) -> list[list[Step]]:
        """The steps of each mouth that was in view then."""
        own = ([s for s in m.steps if s.end >= start and s.start <= end] for m in self._mouths)
        return list(filter(None, own))


def _centre(face: Detection) -> tuple[float, float]:
    """A little above the mouth."""
    if len(face.points) < 5:
        return face.centre[0], face.centre[1] + 0.15 * face.size
    x, y = np.mean(face.points[3:5], axis=0)
    return float(x), float(y) - 0.1 * face.size
