"""Which scenes may answer: by the caller's filters, and by the time that the question names."""

from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from typing import Self

import numpy as np

from flashbulb.errors import InputError
from flashbulb.pictures import ImageLike, is_picture, read_picture
from flashbulb.recall.index import THE_AGENT, Index, code
from flashbulb.recall.periods import Period
from flashbulb.recall.question import FEELINGS, Question
from flashbulb.recall.ranking import Mask
from flashbulb.records import Pixels, Scene
from flashbulb.text import tidy
from flashbulb.times import span

_DAY, _VAGUEST = 86400, 8


@dataclass(frozen=True)
class Filters:
    period: Period | None = None
    emotion: str | None = None
    scene_type: str | None = None
    words_alone: bool = False
    """Whether pictures and captions may not answer."""
    leave_out: frozenset[int] = frozenset()
    """Rows of the index."""

    @classmethod
    def of(
        cls,
        since: datetime | None,
        until: datetime | None,
        emotion: str | None,
        scene_type: str | None,
        zone: tzinfo,
    ) -> Self:
        """Both ends count as inside."""
        ends = span(since, until, zone)
        label = tidy(emotion, "emotion")
        return cls(
            ends and Period(ends[0], ends[1] + timedelta(microseconds=1)),
            label and label.casefold(),
            tidy(scene_type, "scene type"),
        )

    def pass_a_visit(self, scene: Scene) -> bool:
        period = self.period or Period()
        plain = not self.emotion and self.scene_type in (None, scene.scene_type)
        return plain and period.start <= scene.at < period.end


def as_question(question: str | ImageLike, max_side: int, *, bgr: bool) -> str | Pixels:
    if not isinstance(question, str) and is_picture(question):
        return read_picture(question, max_side, bgr=bgr)
    if not (words := tidy(question, "question")):
        raise InputError("The question is empty. Ask about something that was seen or said.")
    return words


def check_bounds(limit: object, least: object) -> None:
    if not isinstance(limit, int) or limit < 1:
        raise InputError(f"The limit is {limit!r}. Give a whole number, 1 or more.")
    if least is not None and not (isinstance(least, int | float) and 0 <= least <= 1):
        raise InputError(f"The least confidence is {least!r}. Give a number from 0 to 1.")


def allowed(index: Index, filters: Filters, question: Question) -> Mask:
    """The scenes that may answer, whatever time the question names."""
    facts = index.facts
    mask = np.ones(len(index), np.bool_)
    mask[list(filters.leave_out)] = False
    if filters.period:
        mask &= during(index, filters.period)
    if filters.emotion:
        mask &= felt(index, filters.emotion)
    if filters.scene_type:
        mask &= facts["kind"] == code(filters.scene_type)
    if question.teller:
        mask &= (facts["speaker"] == THE_AGENT) == (question.teller == "agent")
    if not question.of_asking:  # a question tells nothing, and would match the next like it
        mask &= ~facts["only_asks"]
    return mask


def felt(index: Index, feeling: str) -> Mask:
    return np.isin(index.facts["feeling"], [*map(code, FEELINGS.get(feeling, {feeling}))])


def during(index: Index, period: Period) -> Mask:
    at = index.facts["at"]
    return np.asarray((period.start.timestamp() <= at) & (at < period.end.timestamp()))


def telling_of(index: Index, period: Period, *, planned: bool = False) -> Mask:
    """As "Last week I went to Rome" does. If `planned`, that time lay ahead when it was said."""
    told, start, end = index.told, period.start.timestamp(), period.end.timestamp()
    fits = (told["start"] < end) & (told["end"] > start)
    # "This year" says nothing of Thursday.
    fits &= told["end"] - told["start"] <= _VAGUEST * max(end - start, _DAY)
    if planned:
        fits &= told["end"] > index.facts["at"][told["row"]]
    return np.bincount(told["row"][fits], minlength=len(index)) > 0
