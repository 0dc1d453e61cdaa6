"""The words of a text that carry its subject."""

import re
import threading

import Stemmer

from flashbulb.text import words


def word_set(text: str) -> frozenset[str]:
    return frozenset(words(text))


ENGLISH_FUNCTION_WORDS = word_set(
    "a about after again all also am an and any anything are aren't as at be because been "
    "before being both but by can can't could did didn't do does doing don't for from get got "
    "had has have having he her here hers him his how i i'd i'll i'm i've if in into is isn't "
    "it it's its just kind me more much my myself no not now of on once one or other our out "
    "over really she should so some something sort such than that that's the their them then "
    "there these they thing things this those to too type up us very was wasn't we we're we've "
    "were what what's when where which while who why will with would you you're your"
)
FUNCTION_WORDS = ENGLISH_FUNCTION_WORDS | word_set(
    "à au aux avec c'est ce cette dans de des du elle en est et il j'ai je l'ai la le les ma "
    "mes moi mon ne nous ou où par pas pour qu'est quand que quel quelle qui quoi sa se ses "
    "sur t'ai t'en ta te tes toi ton tu un une vous"
)

# Chinese, Japanese and Thai have no spaces, so each two characters stand in for a word.
_UNSPACED = re.compile(r"([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+)")

_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()


def stems(text: str | None) -> list[str]:
    spaced = _UNSPACED.sub(_in_pairs, text or "")
    content = [word for word in words(spaced) if word not in FUNCTION_WORDS]
    with _stemmer_lock:
        return list(_stemmer.stemWords(content))


def _in_pairs(run: re.Match[str]) -> str:
    return "".join(f" {run[0][n : n + 2]} " for n in range(max(1, len(run[0]) - 1)))
