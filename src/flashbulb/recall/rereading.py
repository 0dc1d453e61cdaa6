"""Reading two texts together: with the reranker, its adapters, and the reader."""

import re
from pathlib import Path
from typing import NamedTuple

from flashbulb.models.choice import Models

ANSWERS_FILE = Path(__file__).with_name("answers.npz")
CHANGES_FILE = Path(__file__).with_name("changes.npz")
SENTENCE_SIZE = 384
"""Of the vectors of the one sentence model that the reranker goes with."""
_WORD = re.compile(r"\w+")


class Fit(NamedTuple):
    """Log odds that a turn answers some words, and that it should be kept in mind for them."""

    answers: float
    bears: float


class Change(NamedTuple):
    """Log odds that a later turn ends what another told, and that it answers in its place."""

    outdates: float
    instead: float


def fit(models: Models, asked: str, turn: str) -> Fit | None:
    """None where there is no reranker."""
    logits = _read(models, ANSWERS_FILE, asked, turn)
    return Fit(**logits) if logits else None


def relevance(models: Models, asked: str, turn: str) -> tuple[float, float] | None:
    """As published, it is better at shared words; as adapted, at other words and near misses."""
    adapted, reranker = fit(models, asked, turn), models.reranker
    if adapted is None or reranker is None:
        return None
    return reranker.relevance(asked, [turn])[0], adapted.answers


def change(models: Models, asked: str, old: str, new: str) -> Change | None:
    logits = _read(models, CHANGES_FILE, *change_texts(asked, old, new))
    return Change(**logits) if logits else None


def change_texts(asked: str, old: str, new: str) -> tuple[str, str]:
    return f"{asked} | {old}", new


def answers(models: Models, asked: str, text: str, turn: str) -> float | None:
    """The reader's log odds. It knows a name by its capital, which `text` gives `asked` back."""
    typed = {word.casefold(): word for word in _WORD.findall(text)[1:] if word.istitle()}
    asked = _WORD.sub(lambda word: (typed | {"i": "I"}).get(word[0], word[0]), asked)
    with models.optional("reader"):
        if reader := models.reader:
            return reader.answers(f"{asked[:1].upper()}{asked[1:]}?", turn)
    return None


def _read(models: Models, adapter: Path, *texts: str) -> dict[str, float] | None:
    with models.optional("reranker"):
        if reranker := models.reranker:
            return reranker.adapted(adapter, *texts)
    return None
