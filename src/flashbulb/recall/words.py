"""The words of a text that carry its subject, and finding scenes by them."""

import math
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
import Stemmer

from flashbulb.records import Vector
from flashbulb.text import words


def word_set(text: str) -> frozenset[str]:
    return frozenset(words(text))


FUNCTION_WORDS = word_set(
    "a about after again all also am an and any anything are aren't as at be because been "
    "before being both but by can can't could did didn't do does doing don't for from get got "
    "had has have having he her here hers him his how i i'd i'll i'm i've if in into is isn't "
    "it it's its just kind me more much my myself no not now of on once one or other our out "
    "over really she should so some something sort such than that that's the their them then "
    "there these they thing things this those to too type up us very was wasn't we we're we've "
    "were what what's when where which while who why will with would you you're your "
    "à au aux avec c'est ce cette dans de des du elle en est et il j'ai je l'ai la le les ma "
    "mes moi mon ne nous ou où par pas pour qu'est quand que quel quelle qui quoi sa se ses son "
    "sur t'ai t'en ta te tes toi ton tu un une vous"
)

_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()

_SATURATION, _LENGTH_WEIGHT, _USUAL_LENGTH = 1.2, 0.5, 12  # as in BM25
_IMAGINED = 20  # scenes without any given word, so that a short history has rare words too


def stems(text: str | None) -> list[str]:
    content = [word for word in words(text or "") if word not in FUNCTION_WORDS]
    with _stemmer_lock:
        return list(_stemmer.stemWords(content))


class WordIndex:
    """Which rows hold each stem. Rows are only ever added."""

    def __init__(self) -> None:
        self._rows: dict[str, dict[int, float]] = defaultdict(dict)

    def add(self, row: int, text: str | None) -> None:
        found = stems(text)
        damping = _SATURATION * (1 + _LENGTH_WEIGHT * (len(found) / _USUAL_LENGTH - 1))
        for stem, count in Counter(found).items():
            self._rows[stem][row] = min(1.0, count * (_SATURATION + 1) / (count + damping))

    def shares(self, asked: Iterable[str], rows: int) -> Vector:
        """For each row, the share of the asked stems that it holds. Rare ones weigh more."""
        found, whole = np.zeros(rows, np.float32), 0.0
        for stem in asked:
            holders = self._rows.get(stem, {})
            rarity = math.log((rows + _IMAGINED) / (len(holders) + 1))
            whole += rarity
            places = np.fromiter(holders, np.intp, len(holders))
            found[places] += rarity * np.fromiter(holders.values(), np.float32, len(holders))
        return found / np.float32(whole or 1)
