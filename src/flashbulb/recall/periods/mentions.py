"""Finding the times in a text, and passing over the names, numbers and habits that look alike."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from flashbulb.recall.periods.grammar import ANY_PART
from flashbulb.recall.periods.part import Size
from flashbulb.recall.periods.phrases import Time, read_second, read_time, resolve, resolve_both
from flashbulb.recall.periods.sense import PREPOSITIONS, Sense, sense_of
from flashbulb.recall.periods.spans import DAY, Period, hull
from flashbulb.recall.periods.tense import Clause, Tense, clause_at
from flashbulb.recall.periods.words import Words, may_tell_time
from flashbulb.recall.small_talk import is_pleasantry

_SENTENCE_END = re.compile(r"[.!?]\s(?=[A-Z])(?<![ap]\.m..)(?<![DM]r..)(?<!Mrs..)(?<!St..)")
_NEAR = 45 * DAY
_ANNIVERSARIES = frozenset({"born", "died", "passed", "married", "wed", "buried"})
_BOUNDS = ("since", "after", "before", "until", "by")


@dataclass(frozen=True)
class Mention:
    periods: tuple[Period, ...]
    """What it names. "On Monday and Friday" names two."""
    span: tuple[int, int]
    """Where it is in the text, with its preposition."""
    lead: str
    """That preposition, in English."""
    kind: str
    """That of its largest part, such as "month" or "weekday"."""
    named: bool
    """Whether it goes by a name of the calendar, as "April" does and "yesterday" does not."""
    sense: Sense
    clause: Clause

    @property
    def period(self) -> Period:
        """All that it takes in, which after "since" or "before" has an open end."""
        period = hull(self.periods)
        return {
            "since": Period(start=period.start),
            "after": Period(start=period.end),
            "before": Period(end=period.start),
            "until": Period(end=period.end),
            "by": period if self.clause.tense == "past" else Period(end=period.end),
        }.get(self.lead, period)


def told_periods(text: str, at: datetime) -> list[Period]:
    """The times that a statement tells of, in its order. `at` is in the speaker's zone.

    None has an open end, or "since 1974" would be about every day that anyone asks of.
    """
    mentions = [
        mention
        for mention in find_mentions(text, at)
        if mention.sense != "either"
        and not (mention.kind == "today" and is_pleasantry(mention.clause.words))
    ]
    # An hour by itself is today's only if no other day is spoken of.
    dated = [mention for mention in mentions if mention.kind not in ("clock", "hours")]
    return list(dict.fromkeys(p for mention in dated or mentions for p in _closed(mention, at)))


def _closed(mention: Mention, at: datetime) -> tuple[Period, ...]:
    period = hull(mention.periods)
    reach = min(3 * period.length, 31 * DAY)
    if mention.lead == "until" and at < period.end:
        return (Period(at, period.end),)
    if mention.lead == "before" and period.start.year > 1:
        start = period.start - reach
        return (Period(max(start, at) if at < period.start else start, period.start),)
    if mention.lead == "after" and period.end.year < 9999:
        end = period.end + reach
        return (Period(period.end, min(end, at) if period.end < at else end),)
    return mention.periods


def find_mentions(text: str, now: datetime, untensed: Tense = None) -> Iterator[Mention]:
    """`untensed` is the tense of a sentence that shows none."""
    if not may_tell_time(text):
        return
    text = text.replace("\u2019", "'")
    month: datetime | None = None
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    for start, end in pairwise([0, *ends, len(text)]):
        if ends and not may_tell_time(text[start:end]):
            continue
        words, offset = Words(text, start, end), 0
        while found := ANY_PART.search(words.line, offset):
            try:
                mention, offset = _read(words, words.index(found.start()), now, untensed, month)
            except (ValueError, OverflowError):  # such as the 31st of February
                mention, offset = None, found.end()
            if mention:
                month = mention.periods[-1].middle if mention.kind == "month" else month
                yield mention


def _read(
    words: Words, index: int, now: datetime, untensed: Tense, month: datetime | None
) -> tuple[Mention | None, int]:
    """What begins at a word, and where in the line to go on from."""
    lead = words.tag(index - 1) if words.tag(index - 1) in PREPOSITIONS else ""
    if words.word(index - 1) == "up to" and words.word(index - 2) in ("i", "i'm", "we", "we're"):
        lead = ""  # "what am I up to Wednesday?"
    clause = clause_at(words, index)
    tense = _pointing(words, index, lead, clause)
    first = read_time(words.line, words.offsets[index], now, tense)
    if first is None:
        return None, words.offsets[index + 1]
    joiner, second = _partner(words, first, lead, now, tense)
    # The past is marked on a verb, so words with no such mark are of the present.
    is_alone = len(clause.words) <= words.index(first.end) - index + bool(lead)
    tense = tense or untensed or (None if is_alone or clause.tense else "present")
    if second and lead == "from" and joiner == "to" and clause.moves:
        return None, first.end  # only the new date holds
    sense = sense_of(words, index, first, second, lead, clause)
    if sense is None:
        return None, words.offsets[index + 1] if first.head.weak else (second or first).end
    try:
        if second:
            periods = _range(resolve_both(first, second, now, tense), lead, joiner)
            lead = "between" if lead in _BOUNDS else lead
        elif month and first.head.kind == "ordinal":  # "it was 21 April, but now it's the 29th"
            periods = (resolve(first, month, None),)
        else:
            periods = (_single(first, lead, now, tense),)
            if clause.tense == "past" and first.recurs and lead not in ("since", "after", "from"):
                periods = _likelier(periods[0], first, lead, clause, now, told=not untensed)
    except ValueError:  # half of a date that does not exist is no date either
        return None, (second or first).end
    start, end = index - bool(lead), (second or first).end
    while lead and words.tag(start - 1) in ("back", "sometime", "around", "just", "right"):
        start -= 1
    span = words.spans[start][0], words.spans[words.index(end) - 1][1]
    named = first.head.kind in ("month", "weekday", "holiday", "season", "year", "decade")
    kind = "day" if first.head.kind == "today" and first.kinds & {"offset"} else first.head.kind
    return Mention(periods, span, lead, kind, named, sense, clause), end


def _pointing(words: Words, index: int, lead: str, clause: Clause) -> Tense:
    """The tense, unless the preposition says otherwise."""
    if lead == "since" or (lead == "in" and words.tag(index - 2) == "back" and not clause.tense):
        return "past"
    if lead == "come" or (lead in ("for", "to", "until") and clause.arranges):
        return "future"
    if lead == "from" and clause.tense == "present" and words.tag(index - 2) in ("is", "are", "'s"):
        return "past"
    if clause.tense is None and words.tag(index) == "earlier":
        return "past"
    is_chosen = lead == "on" and words.word(index - 2) in ("settled", "agreed", "decided")
    if (clause.is_perfect and clause.arranges) or (is_chosen and "month" in words.tag(index)):
        return "future"
    if clause.tense == "past" and clause.arranges and "for" in clause.words:
        return None  # "I got tickets for it in July" may be the time of either
    return clause.tense


def _partner(
    words: Words, first: Time, lead: str, now: datetime, tense: Tense
) -> tuple[str, Time | None]:
    joiner, second = read_second(words.line, first, now, tense) or ("", None)
    if second is None or (joiner.endswith("before") and lead not in ("after", "since")):
        return "", None
    if joiner in ("and", "or") and lead != "between":
        # In "I went on Monday and on Friday I'm going again", each has its own clause.
        alike = first.parts[-1].size == second.parts[-1].size and (first.recurs or joiner == "or")
        following = words.word(words.index(second.end))
        if not alike or following.split("'")[0] in ("i", "we", "he", "she", "they", "it", "is"):
            return "", None
    if "cardinal" in second.kinds and "month" not in first.kinds | second.kinds:
        return "", None
    return joiner, second


def _range(ends: list[Period], lead: str, joiner: str) -> tuple[Period, ...]:
    first, second = ends
    if joiner in ("and", "or") and lead != "between":
        return (hull(ends),) if first.end == second.start else (first, second)
    start = first.end if lead == "after" else first.start
    end = second.start if joiner.endswith("before") else second.end
    return (Period(start, end) if start < end else hull(ends),)


def _single(time: Time, lead: str, now: datetime, tense: Tense) -> Period:
    if time.head.kind == "weekday" and lead and tense == "present":
        tense = "future"  # "it is Friday" may be today, and "it is on Friday" is not
    if time.head.size == Size.HOURS and time.recurs and tense == "future":
        now = max(now, resolve(time, now, "past").end)  # "in the morning" is the next one
    return resolve(time, now, tense)


def _likelier(
    period: Period, time: Time, lead: str, clause: Clause, now: datetime, *, told: bool
) -> tuple[Period, ...]:
    """A verb in the past may only have fixed the time: "they bumped us to April thirtieth"."""
    is_date = bool(time.kinds & {"ordinal", "cardinal"})
    is_yearly = is_date and time.head.kind == "month"
    if period.start > now:  # "what did we have planned for March 28th?", asked in April
        gone = resolve(time, now, "past")
        return (gone if is_yearly and now - gone.end < _NEAR else period,)
    if not told or not _ANNIVERSARIES.isdisjoint(clause.words):
        return (period,)
    coming = resolve(time, now, "future")
    is_fixed = lead in ("to", "for") or clause.is_perfect or clause.books
    if is_yearly:
        is_recent = now - period.end < _NEAR
        return (coming if coming.start - now < _NEAR or (is_fixed and not is_recent) else period,)
    is_open = lead == "to" or (lead == "until" and clause.is_perfect)
    if is_open or (is_date and is_fixed):
        return (coming,)
    # Both are kept where it may be either, as a wrong time costs less than a lost plan.
    is_day = is_date or time.head.kind == "weekday"
    return (period, coming) if is_day and clause.may_plan else (period,)
