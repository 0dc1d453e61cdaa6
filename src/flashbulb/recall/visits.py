"""Answering "Who was here?" and "When did you last see me?" from visits, and not from scenes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from flashbulb.recall.filters import during, telling_of
from flashbulb.recall.hit import Hit
from flashbulb.recall.index import THE_AGENT, Index
from flashbulb.recall.index.keys import key_of
from flashbulb.recall.periods import Period
from flashbulb.recall.question import Question
from flashbulb.recall.ranking import Mask
from flashbulb.records import CONVERSATION_GAP, Recollection, Scene, Visit

VISIT = "visit"
"""The `scene_type` of a scene that stands for a visit. It is not in the store."""

_GAP = timedelta(seconds=CONVERSATION_GAP)
_LATELY = timedelta(days=7)
# By wording alone, since a near match in meaning could be anything private.
_A_VISITOR = re.compile(
    r"(?i)\b(?!(?:i|we)\b)\w+ (?:(?:came|called|popped|dropped|stopped) (?:round|around|over|by)"
    r"|(?:came|called|popped|dropped) (?:in )?to (?:see|visit)|visited(?= (?:me|us)\b|[.,!]|$))"
)


@dataclass(frozen=True)
class Household:
    """What one person may be told of comings and goings. Each list is oldest first."""

    own: Callable[[], Sequence[Visit]]
    others: Callable[[], Sequence[Visit]]
    name_of: Callable[[str], str]


def visitors(
    index: Index, household: Household, question: Question, now: datetime
) -> list[Recollection]:
    """The latest first, and each person once a day."""
    period = _asked_of(question, now)
    latest = {
        (visit.person, visit.start.astimezone(index.zone).date()): visit
        for visit in _within(household.others(), period)
    }
    ordered = sorted(latest.values(), key=lambda v: v.start, reverse=question.order != "first")
    return [_told(index, visit, household.name_of(visit.person)) for visit in ordered]


def told_of(index: Index, question: Question, mask: Mask, now: datetime) -> list[Hit]:
    """Turns that tell of a visitor then, whom perhaps no camera knew. The latest first."""
    period = _asked_of(question, now)
    undated = ~index.among(index.told["row"])
    mask = mask & (telling_of(index, period) | (during(index, period) & undated))
    rows = np.flatnonzero(mask & (index.facts["speaker"] != THE_AGENT))[::-1].tolist()
    telling = (row for row in rows if _A_VISITOR.search(index.scenes[row].utterance or ""))
    return [Hit(row, 1.0, ("it tells of a visitor",)) for row in telling]


def meetings(
    index: Index, household: Household, period: Period | None, now: datetime
) -> list[Recollection]:
    """The times that they were seen or spoke, the latest first, leaving out the present one."""
    joined: list[Visit] = []
    for visit in sorted([*household.own(), *_talks(index, now)], key=lambda one: one.start):
        if visit.start > now:
            break
        if joined and visit.start - joined[-1].end <= _GAP:
            last = joined.pop()
            visit = Visit(
                index.person, last.place or visit.place, last.start, max(last.end, visit.end)
            )
        joined.append(visit)
    # With no other, the one that has only just ended is the answer.
    past = [visit for visit in joined if visit.end < now - _GAP] or [
        v for v in joined if v.end < now
    ]
    name = household.name_of(index.person)
    return [_told(index, visit, name) for visit in _within(past, period or Period())[:-51:-1]]


def _talks(index: Index, now: datetime) -> list[Visit]:
    at = np.sort(index.facts["at"][index.facts["at"] <= now.timestamp()])
    starts = at[np.diff(at, prepend=-np.inf) > CONVERSATION_GAP].tolist()
    ends = at[np.diff(at, append=np.inf) > CONVERSATION_GAP].tolist()
    times = ([datetime.fromtimestamp(one, UTC) for one in own] for own in (starts, ends))
    return [Visit(index.person, "", start, end) for start, end in zip(*times, strict=True)]


def _asked_of(question: Question, now: datetime) -> Period:
    return question.period or (Period(end=now) if question.order else Period(now - _LATELY, now))


def _within(visits: Sequence[Visit], period: Period) -> list[Visit]:
    return [visit for visit in visits if visit.start < period.end and visit.end >= period.start]


def _told(index: Index, visit: Visit, name: str) -> Recollection:
    start, end = (f"{at.astimezone(index.zone):%H:%M}" for at in (visit.start, visit.end))
    when = f"at {start}" if start == end else f"from {start} to {end}"
    where = "" if visit.place in ("", "default") else f" ({visit.place})"
    scene = Scene(
        f"visit_{visit.start:%Y%m%d_%H%M%S}_{key_of(visit.person) % 16**6:06x}",
        index.person,
        visit.start,
        None,
        description=f"{name} was here {when}{where}.",
        scene_type=VISIT,
        metadata={
            "timestamp": visit.start.astimezone(index.zone).isoformat(),
            "visitor": visit.person,
        },
    )
    return Recollection(scene, 1.0, ("it is in the record of visits",))
