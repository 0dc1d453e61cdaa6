"""Questions with no subject, which are answered by their time, their feeling or their kind."""

from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from flashbulb.recall.filters import Filters, allowed, during, felt, telling_of
from flashbulb.recall.hit import Hit
from flashbulb.recall.index import THE_AGENT, Index
from flashbulb.recall.matching import in_time
from flashbulb.recall.periods import Period
from flashbulb.recall.question import Question
from flashbulb.recall.ranking import Mask
from flashbulb.recall.reasons import reasons
from flashbulb.store.base import is_words_alone


def by_rule(
    index: Index, question: Question, filters: Filters, now: datetime, limit: int
) -> list[Hit]:
    facts, mask = index.facts, allowed(index, filters, question)
    if question.feeling:
        mask &= felt(index, question.feeling)
    if question.ahead:
        rows = coming(index, mask, question.period or Period(start=now), now)
    elif question.meeting:
        rows = _first_meeting(index, mask)
        if question.of_talk and len(said := most_telling(index, mask & first_talk(index))):
            rows = said
    else:
        if not filters.scene_type:
            mask &= ~facts["meeting"]
        told = np.zeros_like(mask)
        if period := question.period:
            told = told if question.of_talk else telling_of(index, period)
            mask &= told | during(index, period)
            if not question.of_talk:  # what is said this week of next year did not happen in it
                mask &= told | ~index.among(index.told["row"])
        if question.teller is None and (mask & (facts["speaker"] != THE_AGENT)).any():
            mask &= (facts["speaker"] != THE_AGENT) | bool(question.order)
        if question.order:
            rows = in_time(index, np.flatnonzero(mask), newest_first=question.order == "last")
        else:
            rows = most_telling(
                index, mask, ahead_of_all=told | _at_the_middle(index, mask, period)
            )
    return [
        Hit(row, 1.0, reasons(index.scenes[row], question, {})) for row in rows[:limit].tolist()
    ]


def coming(index: Index, mask: Mask, period: Period, now: datetime) -> NDArray[np.intp]:
    """The rows that tell of something in that time which is not over, the soonest first."""
    if period.end <= now:
        return np.zeros(0, np.intp)
    ahead = Period(max(period.start, now), period.end)
    told = index.told[(mask & telling_of(index, ahead, planned=True))[index.told["row"]]]
    told = told[(told["end"] > ahead.start.timestamp()) & (told["start"] < ahead.end.timestamp())]
    # What they said comes before the agent's echo, and a day before "some time this month".
    echo = index.facts["speaker"][told["row"]] == THE_AGENT
    ordered = told["row"][np.lexsort((told["end"], echo))]
    return np.array(list(dict.fromkeys(ordered.tolist())), np.intp)


def most_telling(index: Index, mask: Mask, ahead_of_all: Mask | None = None) -> NDArray[np.intp]:
    """The person's before the agent's, the most memorable first, and of equal ones the newest."""
    facts, rows = index.facts, np.flatnonzero(mask)
    worth = facts["memorability"] + 0.1 * index.trait("tells").clip(-6, 6)
    worth += 0.1 * facts["told_length"] - 0.5 * facts["asking"]
    first = np.zeros_like(mask) if ahead_of_all is None else ahead_of_all
    keys = -facts["at"], -worth, ~first, facts["speaker"] == THE_AGENT
    return rows[np.lexsort([key[rows] for key in keys])]


def first_talk(index: Index) -> Mask:
    rows = index.sittings.of(int(index.facts["at"].argmin()))
    return index.among(rows) & (index.facts["told_length"] > 0)


def _at_the_middle(index: Index, mask: Mask, period: Period | None) -> Mask:
    """For "two weeks ago": the scenes within half a day of the one that is nearest to that."""
    if not (period and period.about and mask.any()):
        return np.zeros_like(mask)
    away = abs(index.facts["at"] - (period.start.timestamp() + period.end.timestamp()) / 2)
    return np.asarray(away <= away[mask].min() + 12 * 3600)


def _first_meeting(index: Index, mask: Mask) -> NDArray[np.intp]:
    """That scene, or their first words if those came earlier."""
    facts = index.facts
    first = int(facts["at"].argmin())
    opening = facts["meeting"].copy()
    opening[first] |= is_words_alone(index.scenes[first].metadata)
    return in_time(index, np.flatnonzero(mask & opening), newest_first=False)
