"""Measuring each of a person's scenes against a query: the signs that ranking weighs."""

import numpy as np

from flashbulb.recall.filters import Filters, allowed, during, telling_of
from flashbulb.recall.index import Index
from flashbulb.recall.query import Query
from flashbulb.recall.ranking import Evidence, Mask
from flashbulb.recall.scales import Scales
from flashbulb.records import Vector
from flashbulb.stems import stems

_WEEK = 7 * 86400
_UNRELATED = np.float32(0.1)  # a sentence's cosine to most others
_FOREIGN_FROM = 0.5  # the share of a question's words, where nothing else can be told


def gather(index: Index, query: Query, filters: Filters, scales: Scales, now: float) -> Evidence:
    facts, rows = index.facts, len(index)
    mask, timely = allowed(index, filters, query.question), _timely(index, query, now)
    pictures = np.full(rows, np.nan, np.float32)
    if query.picture is not None:
        pictures = scales.picture(index.cosines("pictures", query.picture), index)
    captions = scales.sentence(index.cosines("captions", query.sentence))
    utterances = scales.sentence(index.cosines("utterances", query.sentence))
    for row, shown in query.shown.items():
        utterances[row] = max(utterances[row], scales.sentence(np.array(shown.cosine)))
    caption_words = index.caption_words.shares(query.stems)
    shared = index.utterance_words.shares(query.stems)
    if query.foreign:
        captions[caption_words < _FOREIGN_FROM] = np.nan
        utterances[shared < _FOREIGN_FROM] = np.nan
    named = facts["speaker"] if query.speaker is None else query.speaker
    signs = {
        "words": shared,
        "caption_words": caption_words,
        "asking": facts["asking"],
        "told_length": facts["told_length"] - 2,
        "own": facts["own"],
        "tells": np.clip(index.trait("tells"), -4, 4),
        "other_speaker": facts["speaker"] != named,
        **_around(index, query, np.fmax(utterances - _UNRELATED, 0)),
        "name_unknown": _name_is_unknown(index, query),
        **_times(index, query, timely),
    }
    return Evidence(
        picture=pictures,
        caption=captions,
        caption_words=caption_words,
        utterance=utterances,
        signs={name: np.asarray(sign, np.float32) for name, sign in signs.items()},
        seen=mask & timely & (not filters.words_alone),
        said=mask & timely if query.question.of_talk else mask,
        timely=timely,
        length=len(query.stems),
    )


def _around(index: Index, query: Query, cosines: Vector) -> dict[str, Vector]:
    """People name a subject once, and go on talking about it."""
    sittings, rows = index.sittings, len(index)
    nearby = np.zeros(rows, np.float32)
    for stem, rarity in index.utterance_words.rarities(query.stems).items():
        held = np.maximum(index.utterance_words.holders(stem), index.caption_words.holders(stem))
        held[[row for row, shown in query.shown.items() if stem in stems(shown.name)]] = 1
        near = np.max([held, *(sittings.shifted(held, step) for step in (-2, -1, 1, 2))], axis=0)
        nearby += rarity * near
    asked = index.question_words.shares(query.stems)
    return {
        "nearby_words": nearby,
        "sitting_cosine": sittings.best(cosines) - cosines.max(),
        "next_cosine": sittings.shifted(cosines, 1),
        "asked_words": sittings.shifted(asked, -1),
    }


def _name_is_unknown(index: Index, query: Query) -> Mask:
    """A question about an Oskar who was never spoken of is not about Marta."""
    known = (stem in index.utterance_words or stem in index.caption_words for stem in query.names)
    return np.full(len(index), not all(known))


def _timely(index: Index, query: Query, now: float) -> Mask:
    """The scenes that are of the time which the question names."""
    question, rows = query.question, len(index)
    if (period := question.period) is None:
        if not question.ahead:
            return np.ones(rows, np.bool_)
        told = index.told
        return index.among(told["row"][told["end"] > now]) | ~index.among(told["row"])
    timely = during(index, period)
    if not question.of_talk or question.topic:
        timely |= telling_of(index, period)
    # "The postcard from April" may be of no time at all.
    if dating := set(stems(question.dated_topic)) - set(stems(question.topic)):
        holders = [index.utterance_words.holders(stem) > 0 for stem in dating]
        timely |= np.all(holders, axis=0)
    return timely


def _times(index: Index, query: Query, timely: Mask) -> dict[str, Vector | Mask]:
    question, at = query.question, index.facts["at"]
    away, dated = np.zeros((2, len(at)), np.float32)
    if period := question.period:  # a thing is mostly told soon after it happened
        gap = np.maximum(period.start.timestamp() - at, at - period.end.timestamp())
        away[~timely] = 1 - np.exp(-np.maximum(gap[~timely], 0) / _WEEK)
    if question.asked.startswith(("when", "how long")):
        dated[index.told["row"]] = 1
        dated -= 0.5
    return {"untimely": ~timely, "away": away, "dated": dated}
