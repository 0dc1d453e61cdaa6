"""How much an utterance tells of the speaker's life, from 0 to 1."""

import math
import re
import threading
from collections.abc import Callable, Collection, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flashbulb.text import words

Encode = Callable[[Sequence[str]], ArrayLike]

# In log odds, rounded from a fit to conversations whose turns were later asked about.
_BASE = -4.0
_BEST, _ALL = 3.0, 0.5  # the likeliest sentence to be a disclosure, and all of them together
_WHEN, _NAMES, _NEW = 0.5, 1.1, 2.5  # words of time; names and numbers; words not kept before
_OF_THE_LISTENER, _ASKS = -0.35, -0.3

_READ = 2000  # characters
_MOST_SENTENCES = 12
_LOOSENESS = 10.0  # of the fit to the examples
_ME = {"i", "i'm", "i've", "i'd", "my", "me", "mine", "we", "we're", "we've", "our", "us"}
_YOU = {"you", "your", "you're", "you've", "you'll", "yours"}
_TIME = re.compile(
    r"yesterday|today|tomorrow|last|next|ago|since|recently|just|started|first|weekend"
    r"|(?:week|month|year)s?|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
)
_NAME = re.compile(r'(?<=[a-z] )[A-Z][a-z]+|\d+|"')
_fitting = threading.Lock()  # two at once would each restore the other's limit


class Disclosure:
    """It is fitted to a list of examples when it is made, so it suits any sentence encoder."""

    def __init__(self, encode: Encode) -> None:
        self._encode = encode
        lines = (files("flashbulb.selection") / "disclosures.txt").read_text("utf-8").splitlines()
        examples = {line[2:]: line[0] == "+" for line in lines if line[:1] in ("+", "-")}
        rows = self._rows(list(examples))
        # On a busy machine, BLAS's threads wait for each other twenty times as long as they work.
        with _fitting, _thread_pools().limit(limits=1, user_api="blas"):
            self._weights = _fit(rows, np.array(list(examples.values())))

    def of(self, utterance: str, stems: set[str], kept: Collection[frozenset[str]]) -> float:
        """`stems` are the utterance's, and `kept` those of each that was kept of them before."""
        text = utterance[:_READ]
        sentences = [part.strip() for part in re.findall(r"[^.!?]+[.!?]*", text)]
        own = [one for one in sentences if _is_own(one)][:_MOST_SENTENCES]
        chances = _sigmoid(self._rows(own) @ self._weights) if own else np.zeros(1)
        telling = " ".join(own)
        odds = (
            _BASE
            + _BEST * chances.max()
            + _ALL * math.log1p(chances.sum())
            + _WHEN * min(2, sum(bool(_TIME.fullmatch(word)) for word in words(telling)))
            + _NAMES * math.log1p(len(_NAME.findall(telling)))
            + _NEW * len(stems.difference(*kept)) / (len(stems) + 2)
            + _OF_THE_LISTENER * math.log1p(sum(word in _YOU for word in words(text)))
            + _ASKS * text.endswith("?")
        )
        told = max((len(stems & one) / len(stems) for one in kept if stems), default=0.0)
        return float(_sigmoid(np.array(odds)) * (1 - told**4))  # what one scene holds already fades

    def _rows(self, sentences: Sequence[str]) -> NDArray[np.float64]:
        vectors = np.asarray(self._encode(sentences), np.float64).reshape(len(sentences), -1)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
        return np.hstack([vectors, np.ones((len(vectors), 1))])


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _is_own(sentence: str) -> bool:
    said = set(words(sentence))
    return bool(said) and not sentence.endswith("?") and bool(said & _ME or not said & _YOU)


def _sigmoid(odds: NDArray[np.float64]) -> NDArray[np.float64]:
    return 0.5 + 0.5 * np.tanh(odds / 2)


def _fit(rows: NDArray[np.float64], labels: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Logistic regression, by Newton's method on one coefficient for each example."""
    kernel, shares = rows @ rows.T, np.zeros(len(rows))
    for _ in range(10):
        chances = _sigmoid(kernel @ shares)
        slope = (chances * (1 - chances))[:, None] * kernel + np.eye(len(rows)) / _LOOSENESS
        shares -= np.linalg.solve(slope, chances - labels + shares / _LOOSENESS)
    return rows.T @ shares
