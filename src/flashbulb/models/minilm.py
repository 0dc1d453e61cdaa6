"""The BERT family on ONNX Runtime: two sentence encoders, the reranker and the reader."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flashbulb.models import cache
from flashbulb.models.base import unit
from flashbulb.models.catalogue import MINILM, MULTILINGUAL, READER, RERANKER, BuiltIn
from flashbulb.models.runtime import Network, load_tokenizer
from flashbulb.records import Vector

_LONGEST = 4000  # characters, far more than the tokens that are read


class _Bert:
    """It takes one text at a time: on a CPU, padding a batch costs what batching would save."""

    def __init__(self, model: BuiltIn, most_tokens: int) -> None:
        self._model = model
        self._most_tokens = most_tokens
        self._network = Network(model.networks[0])

    def prepare(self) -> None:
        cache.prepare(self._model)

    def _run(self, *texts: str, more: Mapping[str, Vector] | None = None) -> list[NDArray[Any]]:
        encoded = self._tokenizer.encode(*(text[:_LONGEST] for text in texts))
        tokens, sides = (np.array([row], np.int64) for row in (encoded.ids, encoded.type_ids))
        inputs: dict[str, NDArray[Any]] = {"tokens": tokens, "sides": sides, **(more or {})}
        if self._model is MINILM:  # the one graph that is not ours
            inputs = {
                "input_ids": tokens,
                "token_type_ids": sides,
                "attention_mask": np.ones_like(tokens),
            }
        return self._network.run(inputs)

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizer = load_tokenizer(self._model.tokenizer)
        tokenizer.no_padding()
        tokenizer.enable_truncation(self._most_tokens)
        return tokenizer


class MiniLmEncoder(_Bert):
    name = MINILM.tokenizer.repo

    def __init__(self, *, multilingual: bool = False) -> None:
        super().__init__(MULTILINGUAL if multilingual else MINILM, 128 if multilingual else 256)
        self.name = self._model.tokenizer.repo

    def encode(self, sentences: Sequence[str]) -> Vector:
        return np.stack([unit(self._run(sentence)[0].mean(axis=1)) for sentence in sentences])

    def knows(self, word: str) -> bool:
        """Whether it is one entry of the vocabulary, as most words of its languages are."""
        return self._tokenizer.token_to_id(word) is not None


class Reranker(_Bert):
    """Reads an English question and a passage together, which two vectors cannot do."""

    def __init__(self) -> None:
        super().__init__(RERANKER, 192)

    def relevance(self, question: str, passages: Sequence[str]) -> list[float]:
        """From about -11, unrelated, to 10."""
        return [float(self._run(question, text, more=_NO_ADAPTER)[0].item()) for text in passages]

    def adapted(self, file: Path, *texts: str) -> dict[str, float]:
        """The logit of each label that an adapter was taught, for one text or a pair.

        `training/adapters.py` makes such a file.
        """
        labels, layers, head, bias = _adapter(file)
        logits = self._run(*texts, more=layers)[1].ravel() @ head + bias
        return dict(zip(labels, logits.tolist(), strict=True))


class Reader(_Bert):
    """Four times the reranker's size, and better at telling whether a passage holds an answer."""

    def __init__(self) -> None:
        super().__init__(READER, 160)

    def answers(self, question: str, passage: str) -> float:
        """Log odds, for a question with a question word."""
        return float(self._run(question, passage)[0].item())


_NO_ADAPTER = {
    name: np.zeros(shape, np.float32)
    for number, sizes in enumerate([(384, 1152), (384, 384), (384, 1536), (1536, 384)] * 6)
    for name, shape in {f"down{number}": (sizes[0], 1), f"up{number}": (1, sizes[1])}.items()
}


@lru_cache
def _adapter(file: Path) -> tuple[list[str], dict[str, Vector], Vector, Vector]:
    with np.load(file, allow_pickle=False) as arrays:
        layers = {name: arrays[name].astype(np.float32) for name in (*_NO_ADAPTER, "head", "bias")}
        return arrays["labels"].tolist(), layers, layers.pop("head"), layers.pop("bias")
