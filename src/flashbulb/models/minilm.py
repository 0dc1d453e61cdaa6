"""The default sentence encoder: all-MiniLM-L6-v2 on ONNX Runtime."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from flashbulb.models import cache
from flashbulb.models.base import unit
from flashbulb.models.catalogue import MINILM
from flashbulb.models.runtime import Network, load_tokenizer
from flashbulb.records import Vector


class MiniLmEncoder:
    name = MINILM.tokenizer.repo

    def __init__(self) -> None:
        self._network = Network(MINILM.networks[0])

    def prepare(self) -> None:
        cache.prepare(MINILM)

    def encode(self, sentences: Sequence[str]) -> Vector:
        # One at a time: on a CPU, padding a batch costs what batching would save.
        return np.stack([self._encode_one(sentence) for sentence in sentences])

    def _encode_one(self, sentence: str) -> Vector:
        tokens = np.array([self._tokenizer.encode(sentence).ids], dtype=np.int64)
        inputs = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        return unit(self._network.run(inputs)[0].mean(axis=1))

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizer = load_tokenizer(MINILM.tokenizer)
        tokenizer.no_padding()
        tokenizer.enable_truncation(256)
        return tokenizer
