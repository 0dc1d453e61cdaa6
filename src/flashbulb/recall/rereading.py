"""Reading two texts together, with the reranker and the adapters of `training/recall.py`."""

import logging
from pathlib import Path
from typing import NamedTuple

from flashbulb.errors import ModelUnavailableError
from flashbulb.models.choice import Models

log = logging.getLogger(__name__)

ANSWERS_FILE = Path(__file__).with_name("answers.npz")
CHANGES_FILE = Path(__file__).with_name("changes.npz")
SENTENCE_SIZE = 384
"""Of the vectors of the one sentence model that the reranker goes with."""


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


def _read(models: Models, adapter: Path, *texts: str) -> dict[str, float] | None:
    if (reranker := models.reranker) is None:
        return None
    try:
        return reranker.adapted(adapter, *texts)
    except ModelUnavailableError as error:
        log.warning("Recall goes on without its reranker. %s", error)
        models.reranker = None
        return None
