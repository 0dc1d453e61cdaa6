"""What a model back end must offer. Built-in ones and users' own come through the same door.

A back end may also have a `prepare()` method. Long-running commands call it before they start,
so that a missing model stops them at once.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from flashbulb.errors import ModelError
from flashbulb.records import Detection, Pixels, Samples, Vector


class Embedder(Protocol):
    """Puts pictures and their descriptions into one space."""

    @property
    def name(self) -> str:
        """Recorded with every vector. Vectors of different names are never compared."""

    def embed_image(self, image: Pixels) -> ArrayLike: ...

    def embed_text(self, text: str) -> ArrayLike: ...


class SentenceEncoder(Protocol):
    """Puts questions, captions and utterances into one space."""

    @property
    def name(self) -> str:
        """Recorded with every vector. Vectors of different names are never compared."""

    def encode(self, sentences: Sequence[str]) -> ArrayLike:
        """One row for each sentence."""


class Captioner(Protocol):
    def caption(self, image: Pixels) -> str:
        """One sentence about the picture. It is called from a background thread."""


class FaceModel(Protocol):
    """Finds faces, and puts those of one person close together."""

    @property
    def name(self) -> str:
        """Recorded with every vector. Under a new name, the enrolled crops are embedded again."""

    @property
    def threshold(self) -> float:
        """The least cosine between a face and an enrolled person for them to be the same."""

    @property
    def margin(self) -> float:
        """The least lead over the next most similar person."""

    def detect(self, image: Pixels) -> Sequence[Detection]: ...

    def embed(self, image: Pixels, face: Detection) -> ArrayLike: ...


class EmotionModel(Protocol):
    """Reads a facial expression.

    It may have `emotion_thresholds` and `happy_boost_factor`, and an `Embedder` may have
    `novelty_threshold`. They replace the defaults of the settings of those names.
    """

    def probabilities(self, crop: Pixels) -> ArrayLike:
        """For neutral, happy, sad, surprise, fear, disgust, anger and contempt, in that order.

        `crop` is square and upright, and the face fills the middle two thirds of it.
        """


class VoiceDetector(Protocol):
    def stream(self) -> Callable[[Samples], ArrayLike]:
        """A function for one stream of sound, which it is given in multiples of 512 samples.

        For each 512 it gives the chance that someone speaks.
        """


class Recogniser(Protocol):
    def transcribe(self, samples: Samples) -> str:
        """The words of one utterance, of at most 25 s. Empty if there are none."""


def unit(values: ArrayLike) -> Vector:
    """A model's answer as a flat float32 vector of length 1."""
    vector = np.asarray(values, dtype=np.float32).ravel()
    length = float(np.linalg.norm(vector))
    if not 0 < length < np.inf:
        raise ModelError("A model gave a vector that is empty, zero or NaN. Check that back end.")
    return vector / np.float32(length)
