"""What kind of turn some words are, by a linear model of each sentence's vector and wording.

`training/turns.py` fits it. A sentence model that it was not fitted for is not asked, and the
wording alone decides.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flashbulb.selection.speech import clauses
from flashbulb.text import sentences, words

WEIGHTS_FILE = Path(__file__).with_name("reading.npz")
ESSENTIAL = "allergy", "medicine", "appointment", "place", "change", "event"
KINDS = *ESSENTIAL, "chat", "shown"
WORDING_ALONE = "wording"

# A loss costs more than a turn too many, so the first two bars lean towards keeping.
_NOT_ESSENTIAL_TO, _SMALL_TALK_FROM, _SHOWN_FROM = 0.6, 0.8, 0.4
_MOST_PARTS = 48  # that the sentence model reads; the rest go by their wording
_LONG = 14  # words, from which a sentence's clauses are read too

# Of these alone, a sentence is a stock phrase.
_STOCK = frozenset(
    words(
        "hi hello hey hiya bye goodbye cheers thanks thank welcome please sorry ok okay yes yeah "
        "yep no nope sure fine good great nice cool lovely awesome alright right well wow oh ah hm "
        "hmm um uh haha lol morning afternoon evening night day today later soon see meet going "
        "doing take care talk lot sounds mind never problem worries hear glad how how's what's "
        "up are is am you your i i'm it it's that that's to a so very too much and there again "
        "all been have was things"
    )
)
_CLASSES = {
    "<day>": r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|tonight",
    "<month>": r"january|february|april|june|july|august|(?:septem|octo|novem|decem)ber",
    "<date>": r"\d\d?(?:st|nd|rd|th)|\w+teenth|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf)th",
    "<year>": r"(?:19|20)\d\d",
    "<number>": r"\d+\w*|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen",
    "<not>": r"\w+n't|dont|cant|wont|not|never|no",
}
_NEWS_AS_A_QUESTION = re.compile(
    r"(?i).{0,20}\b(?:(?:did|have) i (?:\w+ )?(?:tell|told|say|said|mention)|you know)"
    r"|.*\w, [\w' ]{1,16}\?$"
)
_JOINS = re.compile(" (?:but|because|so)(?= )")
_CLASS = re.compile("|".join(f"({pattern})" for pattern in _CLASSES.values()))


@dataclass(frozen=True)
class Reading:
    is_essential: bool
    """An allergy, a medicine, an appointment, where a thing is, a change, or a grave event."""
    is_small_talk: bool
    shows: bool
    is_stock: bool
    """Small talk of the plainest kind, such as "How are you?"."""


class Reader:
    def __init__(self, model: str | None, encode: Callable[[Sequence[str]], ArrayLike]) -> None:
        self._model = model
        self._encode = encode

    def read(self, text: str) -> Reading:
        whole = [one for one in sentences(text) if words(one)]
        if not whole:
            return Reading(is_essential=False, is_small_talk=True, shows=False, is_stock=True)
        told = [one for one in whole if _is_told(one)]
        long = (clauses(_JOINS.sub(",", one)) for one in told if len(words(one)) >= _LONG)
        parts = told + [c.strip() for own in long if own[1:] for c in own if len(words(c)) >= 4]
        parts += [" ".join(told)] if len(told) == 2 else []  # the second may explain the first
        chances, of_parts = self._chances(whole), self._chances(parts)
        none = np.prod([1 - of_parts[kind] for kind in ESSENTIAL], axis=0)
        # Each further part is another chance of a false alarm.
        essential = bool(none.min(initial=1) <= _NOT_ESSENTIAL_TO / max(1, len(parts) / 3))
        stock = np.array([_STOCK.issuperset(words(one)) for one in whole])
        sure = self._model in _fitted()[1]  # wording alone would drop too much
        chat = bool((stock | (sure & (chances["chat"] >= _SMALL_TALK_FROM))).all())
        shows = bool(chances["shown"].max() >= _SHOWN_FROM)
        return Reading(essential, chat and not essential, shows, bool(stock.all()))

    def _chances(self, parts: Sequence[str]) -> dict[str, NDArray[np.float32]]:
        """Of each kind, for each part."""
        vocabulary, fitted = _fitted()
        odds = np.zeros((len(parts), len(KINDS)), np.float32)
        for number, part in enumerate(parts):
            known = self._model in fitted and number < _MOST_PARTS
            weights = fitted[self._model or ""] if known else fitted[WORDING_ALONE]
            found = wording(part)
            rows = [vocabulary[term] for term in found if term in vocabulary]
            odds[number] = weights[-1] + weights[rows].sum(axis=0) * term_weight(found)
            if known:
                odds[number] += np.ravel(self._encode([part])) @ weights[len(vocabulary) : -1]
        return dict(zip(KINDS, (0.5 + 0.5 * np.tanh(odds / 2)).T, strict=True))


def wording(sentence: str) -> set[str]:
    """Its words and their pairs, with days and numbers as classes."""
    names, said = list(_CLASSES), words(sentence[:2000])
    matches = (_CLASS.fullmatch(word) for word in said)
    plain = [names[(m.lastindex or 1) - 1] if m else w for w, m in zip(said, matches, strict=True)]
    ends = ["^", *plain, "?" if sentence.endswith("?") else "$"]
    return {*said, *ends, *map(" ".join, pairwise(ends))}


def term_weight(terms: set[str]) -> float:
    """Padded, or one term would decide a short sentence."""
    return float((len(terms) + 16) ** -0.5)


def _is_told(sentence: str) -> bool:
    """Not a question, unless it brings news: "Did I say that I'm allergic?"."""
    return not sentence.endswith("?") or bool(_NEWS_AS_A_QUESTION.match(sentence))


@cache
def _fitted() -> tuple[dict[str, int], dict[str, NDArray[np.float32]]]:
    """The vocabulary, and for each model the rows of its terms, of its vector, and of the bias."""
    with np.load(WEIGHTS_FILE, allow_pickle=False) as file:
        vocabulary = {term: row for row, term in enumerate(file["terms"].tolist())}
        names = file["models"].tolist()
        return vocabulary, {n: file[f"weights{i}"].astype(np.float32) for i, n in enumerate(names)}
