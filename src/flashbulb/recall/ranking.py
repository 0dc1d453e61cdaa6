"""From each channel's cosine to one confidence for a scene. Pure arithmetic."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]

LEAST_CONFIDENCE = 0.5


@dataclass(frozen=True)
class Curve:
    """A logistic curve. The channels' cosines have different scales, and cannot simply be added."""

    midpoint: float
    width: float

    def __call__(self, cosines: Scores) -> Scores:
        """A scene that lacks the channel has NaN there, and gets 0."""
        return np.nan_to_num(0.5 + 0.5 * np.tanh((cosines - self.midpoint) / (2 * self.width)))


SIGLIP = Curve(0.07, 0.012)
OTHER_EMBEDDER = Curve(0.27, 0.02)  # where CLIP and its like put a match
CAPTION = Curve(0.58, 0.07)
UTTERANCE = Curve(0.45, 0.07)
_ALL_WORDS = 0.6


def word_match(asked: set[str], found: set[str]) -> float:
    """A sentence vector loses a short subject in a long sentence, where its words still stand."""
    return _ALL_WORDS * (len(asked & found) / len(asked)) ** 3


def confidences(*channels: Scores) -> Scores:
    """Any one channel can carry a scene, and agreement adds to it."""
    return np.asarray(1 - np.prod(1 - np.array(channels), axis=0))
