"""Stand-ins for the models, for tests that should be quick and download nothing.

They know colours and exact words, and nothing else.
"""

import zlib
from collections.abc import Sequence

import numpy as np

from flashbulb.records import Pixels, Vector
from flashbulb.stems import FUNCTION_WORDS
from flashbulb.text import words

__all__ = ["FakeCaptioner", "FakeEmbedder", "FakeSentenceEncoder"]

_COLOURS = ("red", "green", "blue")


def _colour(image: Pixels) -> str:
    return _COLOURS[int(image.mean(axis=(0, 1)).argmax())]


class FakeEmbedder:
    """Matches a picture to the name of its strongest channel: red, green or blue."""

    name = "fake-embedder"

    def embed_image(self, image: Pixels) -> Vector:
        return self.embed_text(_colour(image))

    def embed_text(self, text: str) -> Vector:
        named = [colour in words(text) for colour in _COLOURS]
        return np.array([*named, not any(named)], dtype=np.float32)


class FakeCaptioner:
    """Writes "Something red.", or green, or blue."""

    def caption(self, image: Pixels) -> str:
        return f"Something {_colour(image)}."


class FakeSentenceEncoder:
    """Matches sentences by the words that they share, "the" and its like aside."""

    name = "fake-sentences"

    def encode(self, sentences: Sequence[str]) -> Vector:
        rows = np.zeros((len(sentences), 1024), dtype=np.float32)
        for row, sentence in zip(rows, sentences, strict=True):
            spoken = words(sentence) or [""]
            for word in set(spoken) - FUNCTION_WORDS or spoken:
                row[zlib.crc32(word.encode()) % len(row)] = 1
        return rows
