"""Putting the cosines of a model with no calibration on the scale of one that has it.

Some everyday phrases show where a model puts things that are unrelated. That needs no labels.
"""

from functools import cached_property

import numpy as np

from flashbulb.models.base import unit
from flashbulb.models.choice import Models
from flashbulb.models.minilm import MiniLmEncoder
from flashbulb.models.siglip import SiglipEmbedder
from flashbulb.recall.index import Index
from flashbulb.recall.ranking import PICTURES
from flashbulb.records import Vector

_PROBES = (
    "a bowl of soup",
    "an airliner above clouds",
    "a violin",
    "tax forms and receipts",
    "a lighthouse at dusk",
    "two camels in a desert",
    "a chess tournament",
    "a rusty tractor",
    "fireworks over a harbour",
    "a pile of laundry",
    "an octopus",
    "a medieval sword",
)
_SIGLIP_MOST = 0.2
_LEAST_SPREAD = 0.02
_MINILM_UNRELATED = 0.08


class Scales:
    def __init__(self, models: Models) -> None:
        self._models = models

    def picture(self, cosines: Vector, index: Index) -> Vector:
        if self._models.embedder.name == SiglipEmbedder.name:
            return cosines
        if not (days := index.picture_vectors(self._picture_probes.shape[1])):
            return cosines
        unrelated = np.concatenate([day[:256] for day in days[:256]])[:256] @ self._picture_probes.T
        middle = np.median(unrelated)
        spread = max(1.48 * float(np.median(np.abs(unrelated - middle))), _LEAST_SPREAD)
        scaled = PICTURES.mean + (cosines - middle) * (PICTURES.spread / spread)
        return np.asarray(np.minimum(scaled, _SIGLIP_MOST), np.float32)

    def sentence(self, cosines: Vector) -> Vector:
        if self._models.sentence_encoder.name == MiniLmEncoder.name:
            return cosines
        stretch = (1 - _MINILM_UNRELATED) / max(1 - self._unrelated_sentences, 0.05)
        return np.asarray(1 - (1 - cosines) * min(stretch, 20), np.float32)

    @cached_property
    def _picture_probes(self) -> Vector:
        return np.stack([unit(self._models.embedder.embed_text(probe)) for probe in _PROBES])

    @cached_property
    def _unrelated_sentences(self) -> float:
        vectors = np.stack([unit(self._models.sentence_encoder.encode([p])) for p in _PROBES])
        return float(np.median((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]))
