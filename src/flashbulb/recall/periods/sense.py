"""Whether words that could be a time are meant as one, going by the words on either side."""

from typing import Literal

from flashbulb.recall.periods.part import Size
from flashbulb.recall.periods.phrases import Time
from flashbulb.recall.periods.tense import Clause, is_past_form, is_verb
from flashbulb.recall.periods.words import Words
from flashbulb.stems import FUNCTION_WORDS, word_set

Sense = Literal["time", "either", "subject"]
"""The second is for "the postcard from April", which may be from a niece. The third is a time that
is itself spoken of, as in "the June trip": a statement tells of it, but it narrows no question."""

_BOUNDING = word_set("since until before after by from between")
_DURING = word_set("in during throughout around over come")
PREPOSITIONS = _BOUNDING | _DURING | word_set("on at for to of towards toward within")
_DETERMINERS = word_set(
    "a an the my our your his their every each any most other per chaque tous les black cyber"
)
_OF_ONE = word_set("a an my our your his their")
_ALSO_NAMES = word_set("april may june august jan march mar mars sep dec fall spring autumn lent")
_NOT_NOUNS = (
    FUNCTION_WORDS
    | PREPOSITIONS
    | word_set(
        "though although unless apparently anyway anyhow instead please next last ago back "
        "already yet still only even maybe perhaps either ok okay right well love dear mind "
        "everyone everybody nobody someone somebody everything nothing sharp off down near "
        "free clear busy without like together alone coming going"
    )
)


def sense_of(
    words: Words, index: int, first: Time, second: Time | None, lead: str, clause: Clause
) -> Sense | None:
    head, kinds = first.head, first.kinds | (second.kinds if second else set())
    end = words.index((second or first).end)
    before, opening, following = words.tag(index - 1), words.tag(index), words.word(end)
    if "cardinal" in kinds and ("month" not in kinds or (lead == "at" and _is_noun(following))):
        return None  # a number, or an address
    if head.kind == "weekday" and following in ("mornings", "afternoons", "evenings", "nights"):
        return None
    if before in _DETERMINERS and head.kind not in ("day", "today", "distance", "figures"):
        # "My last week at work" and "every Friday", but not "my 3 May appointment".
        if "month" in kinds and kinds & {"cardinal", "ordinal"}:
            return "either"
        is_one = before in _OF_ONE and kinds <= {"month", "year"} and _is_noun(following)
        return "subject" if is_one and head.kind == "month" else None
    if head.shift:
        is_modal = opening == "this" and words.word(end - 1) in ("may", "march", "fall", "spring")
        return None if is_modal and (_is_noun(following) or following in _AFTER_MAY) else "time"
    if head.kind in ("day", "today", "stretch") or (head.kind == "figures" and not head.weak):
        return "time"
    if head.kind == "distance":
        return None if opening == "in" and _is_noun(following) and end - index < 4 else "time"
    if clause.habitual and not head.fixed:
        return None
    if head.kind == "unit":  # "the end of the month"
        is_placed = bool(kinds & {"portion", "nth"})
        if words.word(index + 1) == "whole" and clause.tense == "past" and not clause.is_perfect:
            return None  # that of a story: "I spent the whole year there"
        return "time" if is_placed and following not in ("of", "round") else None
    if head.size >= Size.HOURS:
        return _hour(first, opening, lead, following, clause)
    is_range = second and (lead in ("between", "from", "after") or kinds == {"weekday"})
    if is_range or len(kinds - {"hours", "clock"}) > 1:
        is_modal = words.word(end - 1) == "may" and not lead and following in _AFTER_MAY
        counts = _is_noun(following) and words.tag(end - 1).lstrip("#").isdigit()
        is_count = counts and (following.endswith("s") or not (lead or "year" in kinds))
        if kinds == {"weekday"} and clause.tense == "present" and not lead:
            return None  # "I work Monday to Friday"
        return None if is_modal or is_count else "time"
    if len(kinds) > 1 and head.kind in ("weekday", "holiday"):  # "Friday night"
        is_name = _is_noun(following) or words.word(end - 1) in ("lunch", "breakfast")
        return None if is_name and lead != "on" and clause.tense != "future" else "time"
    return _lone(words, index, end, first, lead, clause) or _subject(words, index, end, head.kind)


def _subject(words: Words, index: int, end: int, kind: str) -> Sense | None:
    """A month or a year that stands by itself, is dwelt on, or describes a noun."""
    before, name, following = words.word(index - 1), words.word(index), words.word(end)
    is_alone = not before[:1].isalnum() and not following[:1].isalnum() and following != "'s"
    if kind == "month":
        is_called = name in _ALSO_NAMES and "," in (before, following)  # "thanks, June"
        is_time = (is_alone and not is_called) or (name == "the" and _is_noun(following))
    else:
        is_dwelt_on = before in _DWELLING and not _is_noun(following)
        is_time = kind == "year" and ((is_alone and before in ("", ",")) or is_dwelt_on)
    return "subject" if is_time else None


_ABOUT = word_set("about of remember love like hate happy merry a")
_DWELLING = word_set("about of up to remember remembers miss misses forget mentions")
_AFTER_MAY = word_set("be have not well")


def _is_noun(word: str) -> bool:
    """Whether it may be one, so that the time before it describes it: "Sunday roast"."""
    return word[:1].isalpha() and not (
        word in _NOT_NOUNS or is_verb(word) or word.endswith("ly") or "'" in word
    )


def _hour(time: Time, opening: str, lead: str, following: str, clause: Clause) -> Sense | None:
    """An hour with no day. In the present it is a routine, and "at six" may be an age."""
    if clause.tense not in ("past", "future") or _is_noun(following) or following == "of":
        return None
    if time.head.kind == "hours" and "clock" not in time.kinds:
        return "time" if (lead, opening, clause.tense) == ("in", "the", "future") else None
    if time.head.weak and len(time.parts) == 1:
        return ("time" if clause.tense == "future" else "either") if opening == "at" else None
    return "time"


def _lone(
    words: Words, index: int, end: int, time: Time, lead: str, clause: Clause
) -> Sense | None:
    """One word of the calendar, which needs the right preposition and no noun after it."""
    kind, following = time.head.kind, words.word(end)
    has_article, before = words.tag(index) == "the", words.word(index - 1)
    name = words.word(index + has_article)
    describes = _is_noun(following) and not words.tag(end).startswith(("weekday:", "hours:"))
    is_stated = before in ("is", "'s", "was", "be") and not describes
    is_fixed = (lead in ("for", "to") and clause.arranges) or (
        lead == "on" and words.word(index - 2) in ("settled", "agreed", "decided")
    )
    if kind == "weekday":
        if lead and lead not in ("for", "to", "of", "at") and not has_article:
            return "time"
        if describes:  # but "Thursday suits me" and "she's coming for Sunday dinner"
            suits = following.endswith("s") and not (has_article or lead or before.isalpha())
            return "time" if suits or (lead == "for" and clause.tense == "future") else None
        return "time"
    if following == "'s" and words.word(end + 1) not in ("going", "been"):
        return None
    if kind == "ordinal":
        if not has_article or describes or following in ("of", "one", "thing", "things"):
            return None
        if name in ("first", "second", "third"):
            return "time" if lead in ("on", "until", "since", "by") or is_fixed else None
        return "time" if lead not in ("", "in", "of") or not _is_noun(before) else None
    if kind == "figures":
        return "time" if lead in _BOUNDING - {"by"} | {"on"} or is_fixed else None
    if describes and not (lead == "in" and _stands_apart(words, index, end, kind)):
        return None
    if kind == "weekend":
        is_placed = (lead or is_stated) if has_article else lead in ("on", "at", "for", "over")
        return "time" if is_placed and following != "of" else None
    if kind in ("year", "decade"):
        if before == "born":
            return "time"
        if lead in _DURING - {"over"} | {"since", "until", "before", "after"} or is_fixed:
            return "time"
        return "either" if lead in ("from", "by", "for") else None
    if kind == "season" and (
        (clause.tense == "present" and not has_article and lead == "in") or following == "of"
    ):
        return None
    if name == "fall" and clause.tense == "past":
        return "either" if lead == "in" else None
    if lead in _DURING | {"since", "until"} or is_fixed:
        return "time"
    if kind == "holiday" and (lead in ("at", "on") or (" " in name and before not in _ABOUT)):
        return "time"  # a name of two words, as "Easter Monday" is, needs no preposition
    if lead == "by" and is_past_form(words.word(index - 2)) and name in _ALSO_NAMES:
        return "either"  # "painted by June"
    if lead in ("before", "after", "by"):
        return "time"
    if name in _ALSO_NAMES and not (kind == "season" and has_article):
        return "either" if lead in _BOUNDING | {"for"} else None
    return "time" if lead in _BOUNDING | {"for"} or is_stated else None


def _stands_apart(words: Words, index: int, end: int, kind: str) -> bool:
    """Whether the word after "in June" is a subject or a verb, and not a noun that it describes."""
    if kind == "holiday" or words.word(index) == "2000":
        return False
    opens = not _is_noun(words.word(index - 2))  # "in spring Tom comes home"
    return opens or (kind in ("month", "year") and not words.word(end).endswith("s"))
