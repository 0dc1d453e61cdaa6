"""From a question's cosines to the odds that each scene is what it asks for. Pure arithmetic.

Picture, caption and utterance have cosines on different scales, which is why fixed weights fail.
Each is turned into log odds against "nothing like this happened", and then the odds are added.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flashbulb.records import Vector

Mask = NDArray[np.bool_]
Weights = Mapping[str, Mapping[str, float]]
Terms = dict[str, Vector | float]

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


class Background(NamedTuple):
    """A question's cosines to unrelated scenes."""

    mean: float
    spread: float
    most: float
    """A higher mean than this is no background: the question fits most scenes."""


PICTURES = Background(-0.03, 0.03, 0.02)
SENTENCES = Background(0.1, 0.1, 0.25)
_IMAGINED = 3  # unrelated scenes, so that a history of one has a background too
# Past this many, scenes repeat each other more than they compete.
_MOST_RIVALS = 1000
# The adapter's log odds below which it has seen a near miss, to which the reader is blind.
_NEAR_MISS, _RULED_OUT = -5, -1.6
_READ, _WORTH_READING = 4, 0.02  # turns for the reader, and their least odds


@dataclass(frozen=True)
class Evidence:
    """One value for each scene. A cosine is NaN where the scene lacks that part."""

    picture: Vector
    caption: Vector
    caption_words: Vector
    utterance: Vector
    signs: Mapping[str, Vector]
    """What else speaks for or against its words. `evidence.py` makes them."""
    seen: Mask
    """Whether the filters allow its picture and caption to answer."""
    said: Mask
    """Likewise its words, which may tell of another time than they were said."""
    timely: Mask
    """Whether it is known to be of the time that the question names, if any."""
    length: int
    """The content words in the question. A long one has higher cosines, right or wrong."""
    relevance: Vector | None = None
    """Where the reranker was asked, two columns: its score as published, and as adapted."""
    answers: Vector | None = None
    """Where the reader was asked, its log odds."""


@cache
def shipped_weights() -> Weights:
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))


def terms(evidence: Evidence) -> dict[str, tuple[Terms, Mask]]:
    """For each channel, what its weights multiply, and the scenes that it can speak for."""
    s = evidence
    common: Terms = {
        "bias": 1.0,
        "length": math.log1p(min(s.length, 12)),
        "rivals": math.log(min(max(int(np.count_nonzero(s.said)), 1), _MOST_RIVALS)),
    }
    no_caption = np.isnan(s.caption)
    # Where the captions tell the scenes apart, the picture need not.
    _, expected = _contrast(s.caption, SENTENCES)
    # In one room every cosine is low and they lie close together, so a small lead says much.
    contrast, spread = _contrast(s.picture, PICTURES)
    picture: Terms = {
        "cosine": s.picture,
        "contrast": contrast,
        "spread": spread,
        "caption_spread": np.where(no_caption, np.float32(0), np.float32(expected)),
    }
    caption: Terms = {
        "cosine": s.caption,
        "all_words": s.caption_words**4,
    }
    talk: Terms = {"cosine": s.utterance, "spread": _contrast(s.utterance, SENTENCES)[1], **s.signs}
    channels = {
        "picture": (picture | common, s.seen & ~np.isnan(s.picture)),
        "caption": (caption | common, s.seen & ~no_caption),
    }
    if s.relevance is None:
        return channels | {"utterance": (talk | common, s.said & ~np.isnan(s.utterance))}
    published, adapted = s.relevance.T
    for name in "words", "caption_words", "name_unknown":  # the reranker sees these for itself
        del talk[name]
    reranked = talk | common | {"relevance": published, "adapted_relevance": adapted}
    return channels | {"reranked": (reranked, s.said & ~np.isnan(adapted))}


def odds(evidence: Evidence, weights: Weights) -> dict[str, Vector]:
    """Each channel's odds for each scene. At 1, it is as likely the answer as there is none."""
    found = {}
    for channel, (values, present) in terms(evidence).items():
        logs = np.zeros(len(present), np.float32)
        for name, value in values.items():
            logs += np.float32(weights[channel][name]) * value
        if channel == "reranked" and (answers := evidence.answers) is not None:
            fitted = weights["reader"]
            read = fitted["bias"] + fitted["odds"] * logs + fitted["answers"] * answers
            logs = np.where(np.isnan(answers), logs, read)
            logs = logs + np.where(values["adapted_relevance"] < _NEAR_MISS, _RULED_OUT, 0)
        found[channel] = np.where(present, np.exp(np.minimum(logs, 30)), np.float32(0))
    return found


def worth_reading(own: Vector, limit: int) -> NDArray[np.intp]:
    """By their reranked odds, the few rows that may come first or be returned."""
    rows = best_rows(own * (own >= _WORTH_READING), max(_READ, limit))
    return rows[(np.arange(len(rows)) < _READ) | (own[rows] >= 1)]


def confidence(own: Vector, best: Vector | float, weights: Weights) -> Vector:
    """How often a scene with these odds, beside one with the best odds, is the right one.

    The odds alone overstate that among look-alikes, and a share of all odds would understate it
    for a thing that was seen twice.
    """
    fitted, own = weights["confidence"], np.maximum(own, np.float32(1e-20))
    gap = np.log(own) - np.log(np.maximum(best, own))
    logit = fitted["bias"] + fitted["odds"] * np.log(own) + fitted["gap"] * gap
    return np.asarray(1 / (1 + np.exp(-logit.clip(-60, 15))), np.float32)


def best_rows(scores: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    """Of the scores above 0, the highest, highest first; of equal ones, the later rows."""
    rows = np.flatnonzero(scores > 0)
    if len(rows) > count:
        rows = rows[scores[rows] >= np.partition(scores[rows], -count)[-count]]
    return rows[np.argsort(scores[rows], kind="stable")[::-1][:count]]


def photo_odds(cosines: Vector) -> Vector:
    """For a photo as the question. Unrelated pictures lie near 0.5, two views past 0.8."""
    return np.asarray(np.nan_to_num(np.exp((cosines - 0.8) / 0.025)), np.float32)


def _contrast(cosines: Vector, usual: Background) -> tuple[Vector, float]:
    """Each cosine less those of that person's other scenes, and the spread of those."""
    present = cosines[~np.isnan(cosines)]
    if len(present):  # the best may well be the answer, and so no background
        present = np.delete(present, present.argmax())
    count = len(present) + _IMAGINED
    mean = (float(present.sum()) + _IMAGINED * usual.mean) / count
    squares = float(present.var()) * len(present) if len(present) else 0.0
    spread = max(math.sqrt((squares + _IMAGINED * usual.spread**2) / count), usual.spread / 3)
    return cosines - np.float32(min(mean, usual.most)), spread
