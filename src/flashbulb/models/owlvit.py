"""The detector: OWL-ViT on ONNX Runtime. It finds things by any name, with no list of classes."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from flashbulb.models import cache
from flashbulb.models.base import unit
from flashbulb.models.catalogue import OWLVIT, OWLVIT_MERGES
from flashbulb.models.downloads import fetch
from flashbulb.models.runtime import Network
from flashbulb.records import Pixels, Vector

_GRID, _PATCH = 24, 32
_MOST_PATCHES = 432  # those of a 4:3 picture, so that a square one costs no more
_START, _END, _MOST_TOKENS = 49406, 49407, 14


class Regions(NamedTuple):
    """One row for each. Its log odds for some words are `(vector @ words + shift) * scale`."""

    vectors: Vector
    shifts: Vector
    scales: Vector
    boxes: Vector
    """Left, top, width and height, as shares of the picture."""

    def logits(self, words: Vector) -> Vector:
        """A column for each row of `words`."""
        return (self.vectors @ words.T + self.shifts[:, None]) * self.scales[:, None]


class Detector:
    name = OWLVIT.tokenizer.repo

    def __init__(self) -> None:
        self._image_tower = Network(OWLVIT.networks[0])
        self._text_tower = Network(OWLVIT.networks[1], mapped=True)

    def prepare(self) -> None:
        cache.prepare(OWLVIT)

    def regions(self, image: Pixels) -> Regions:
        """One for each patch. Most are background."""
        height, width = image.shape[:2]
        scale = min(_GRID / max(width, height), math.sqrt(_MOST_PATCHES / (width * height)))
        columns, rows = (max(1, round(side * scale)) for side in (width, height))
        size = columns * _PATCH, rows * _PATCH
        pixels = np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))
        patches = pixels.reshape(rows, _PATCH, columns, -1).swapaxes(1, 2)
        places = np.arange(rows, dtype=np.int64)[:, None] * _GRID + np.arange(columns)
        inputs = {"patches": patches.reshape(1, rows * columns, -1), "places": places.ravel()}
        vectors, shifts, scales, boxes = (output[0] for output in self._image_tower.run(inputs))
        centres, sizes = (half * _GRID / (columns, rows) for half in np.hsplit(boxes, 2))
        near, far = ((centres + side * sizes).clip(0, 1) for side in (-0.5, 0.5))
        boxes = np.hstack([near, far - near]).astype(np.float32)
        return Regions(vectors, shifts.ravel(), scales.ravel(), boxes)

    def embed_name(self, name: str) -> Vector:
        """Of a thing, with no article."""
        tokens = self._tokenizer.encode(f"a photo of a {name.lower()}.").ids[:_MOST_TOKENS]
        row = np.array([[_START, *tokens, _END]], np.int64)
        return unit(self._text_tower.run({"tokens": row})[0])

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Regex, Tokenizer, models, pre_tokenizers

        files = (str(fetch(file)) for file in (OWLVIT.tokenizer, OWLVIT_MERGES))
        tokenizer = Tokenizer(models.BPE.from_file(*files, end_of_word_suffix="</w>"))
        pieces = Regex(r"'s|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+")
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [
                pre_tokenizers.Split(pieces, "removed", invert=True),
                pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
            ]
        )
        return tokenizer
