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


SIGLIP = Curve(0.085, 0.012)
OTHER_EMBEDDER = Curve(0.27, 0.02)  # where CLIP and its like put a match
CAPTION = Curve(0.58, 0.07)
UTTERANCE = Curve(0.45, 0.07)


def confidences(picture: Scores, caption: Scores, utterance: Scores) -> Scores:
    """Any one channel can carry a scene, and agreement adds to it."""
    return 1 - (1 - picture) * (1 - caption) * (1 - utterance)
