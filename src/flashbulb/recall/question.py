"""Separating what a question is about from when, in what mood, and the way it is asked."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from flashbulb.limits import QUESTION_READ
from flashbulb.recall import purpose, things
from flashbulb.recall.dating import Dating, dating
from flashbulb.recall.framing import names_nothing, unframed
from flashbulb.recall.periods import Period
from flashbulb.recall.small_talk import is_greeting, is_small_talk, without_asides
from flashbulb.stems import word_set


@dataclass(frozen=True)
class Question:
    topic: str = ""
    """What it is about. Empty if it names only a time or a feeling."""
    asked: str = ""
    """The topic with its question word, where it has one, as in "where did I park"."""
    period: Period | None = None
    order: Literal["first", "last"] | None = None
    feeling: str | None = None
    """A key of `FEELINGS`."""
    meeting: bool = False
    """Whether it asks for the first meeting."""
    anything: bool = False
    """Whether it asks what is remembered at all."""
    teller: Literal["agent", "person"] | None = None
    """Whose words it asks for, if it says so."""
    of_asking: bool = False
    """Whether it is about a question that was asked."""
    ahead: bool = False
    """Whether it asks what is to come. Its period, if any, then begins no sooner than now."""
    of_talk: bool = False
    """Whether the period is surely when it was said or seen, and not when it happened.
    With `meeting`, whether it asks for what was said then."""
    dated_topic: str = ""
    """The topic with its time left in, where that may be part of it: "the postcard from April"."""
    earlier: bool = False
    """Whether it asks what was true before a change."""
    visit: Literal["who", "seen"] | None = None
    """Whether it asks who was here, or when they themselves were."""
    thing: str = ""
    """The subject's name, if a picture with that in it would answer."""
    whereabouts: bool = False
    """Whether it asks where that thing is."""
    shown: bool = False
    """Whether it speaks of having shown something."""
    greeting: bool = False
    """Whether it opens a conversation. It then asks nothing."""

    @property
    def asks_openly(self) -> bool:
        """Whether it has a question word, so that a turn may hold its answer or not."""
        return self.asked != self.topic

    @property
    def is_empty(self) -> bool:
        return self == Question(greeting=self.greeting)


_JOY, _SADNESS, _ANGER = word_set("joy happy"), word_set("sadness sad"), word_set("anger angry")
_FEAR, _SURPRISE = word_set("fear fearful"), word_set("surprise surprised")
_DISGUST = word_set("disgust disgusted contempt")
FEELINGS = {
    word: labels
    for names, labels in {
        "happy glad excited delighted thrilled cheerful joyful pleased laughing smiling good "
        "heureux heureuse content contente": _JOY,
        "sad unhappy down depressed miserable crying heartbroken low triste": _SADNESS,
        "angry mad furious annoyed cross frustrated irritated fâché fâchée énervé énervée": _ANGER,
        "afraid scared frightened worried anxious nervous terrified inquiet inquiète": _FEAR,
        "surprised amazed shocked astonished startled surpris": _SURPRISE,
        "disgusted revolted dégoûté dégoûtée": _DISGUST,
        "upset distressed bad contrarié contrariée": _SADNESS | _ANGER | _FEAR | _DISGUST,
    }.items()
    for word in names.split()
} | {
    label: group
    for group in (_JOY, _SADNESS, _ANGER, _FEAR, _SURPRISE, _DISGUST)
    for label in group
}
_FEELING = re.compile(
    r"\b(?:(?:i|we|you) (?:was|were|felt|got|looked|seemed)|(?:was|were) (?:i|we)"
    r"|(?:made|saw|see) me|(?:i|we) (?:feel|get|look)|j'étais)"
    r"(?: (?:so|very|really|quite|a bit|feeling|last|très|si))*"
    rf" (?P<word>{'|'.join(FEELINGS)})\b"
)
_ORDER = re.compile(
    r"\b(?:for )?(?:the )?(?:very )?(?:(?P<first>first|earliest|première)"
    r"|last|latest|most recent|dernière) (?:time|thing|fois)\b"
    r"|\b(?P<who>i|we|you|our(?= last (?:chat|talk|conversation)))"
    r" (?:(?P<early>first)|last)\b(?= \w)|\bmost recently\b|(?<=\w) last$"
)
_TO_COME = re.compile(r"(?<=\w) (?:coming|lined|planned|booked)$|^upcoming ")
# All their words are small ones, and yet they ask something.
_PLAIN = re.compile(r"\b(?:where (?:am i|i am|i'm|are we|was i) from|what do i do$)")
_REQUEST = re.compile(
    r"^(?:i'm|i am|i feel|it's|it is)\b.*[,.;!] "
    r"(?=(?:\w+ )?(?:(?:do|can) you (?:still )?)?re(?:member|call)\b)"
)


def understand(text: str, now: datetime) -> Question:
    """`now` is in the zone in which the question's times are meant."""
    text = " ".join(text[:QUESTION_READ].casefold().replace("\u2019", "'").split()).strip("?!. ")
    if request := _REQUEST.search(text):  # what comes before it is of the present
        text = text[request.end() :]
    text = without_asides(text)
    when = dating(text, now)
    order = _order(when.undated)
    if order != "last" and (rest := purpose.without_meeting(text)) is not None:
        if " about " not in rest or names_nothing(rest):
            return Question(meeting=True, of_talk=purpose.asks_what_was_said(rest))
        return Question(*unframed(rest), order="first", teller=purpose.teller(text))
    if visit := None if when.ahead else purpose.visit(when.undated):
        dated = when.period is not None
        return Question(period=when.period, order=order, of_talk=dated, visit=visit)
    if when.period is None and order is None and purpose.is_overview(text):
        return Question(anything=True)
    if is_small_talk(when.undated, dated=when.period is not None):
        return Question(greeting=is_greeting(text))
    return _about_something(text, when, order)


def _order(text: str) -> Literal["first", "last"] | None:
    if (order := _ORDER.search(text)) is None:
        return None
    return "first" if order["first"] or order["early"] else "last"


def _unordered(text: str) -> str:
    return _ORDER.sub(lambda match: match["who"] or " ", text).strip()


def _about_something(text: str, when: Dating, order: Literal["first", "last"] | None) -> Question:
    rest = _unordered(when.undated)
    placed = bool(when.period or order)
    if placed:  # "when we met yesterday" is about no other meeting
        rest = re.sub(r"\b(we|you and i)( \w+)? (?:met|meet)$", r"\1", rest)
    feeling = _FEELING.search(rest)
    # With a subject, the feeling stays part of it: "what was I excited about in the move?"
    bare = _FEELING.sub(" ", rest)
    recent = not (placed or feeling) and purpose.is_of_late(text)
    is_general = (placed or when.ahead or recent) and names_nothing(bare, dated=placed)
    topic, asked = ("", "") if is_general or not unframed(bare)[0] else unframed(rest)
    if when.ahead:
        topic = _TO_COME.sub("", topic)
    elif not (topic or placed) and (plain := _PLAIN.search(rest)):
        topic = asked = plain[0]
    unchanged = purpose.without_change(when.undated) if topic else None
    if unchanged is not None:
        order, unchanged = _order(unchanged), _unordered(unchanged)
        topic, asked = unframed(unchanged)
        if not topic:  # "where was I before the move?"
            topic, asked = unframed(rest)[0], unchanged
    teller = purpose.teller(text)
    if not (topic or placed or feeling or when.ahead):
        return Question(order="last", teller=teller) if recent else Question()
    thing, whereabouts = things.thing(text, topic, asked)
    return Question(
        topic,
        asked,
        when.period,
        order,
        feeling["word"] if feeling else None,
        teller=teller,
        of_asking=bool(re.search(r"\bask(?:ed|ing)?\b", text)),
        ahead=when.ahead,
        of_talk=when.of_talk,
        dated_topic=when.dated_topic,
        earlier=unchanged is not None,
        thing=thing,
        whereabouts=whereabouts,
        shown=things.was_shown(text),
    )
