"""What the time in a question is the time of: the talk, the event, or the subject itself."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from flashbulb.recall.framing import TALK, names_nothing, unframed
from flashbulb.recall.periods import Mention, Period, Tense, find_mentions

_PLANS = re.compile(
    r"\b(?:coming up|upcoming|lined up|pencilled in|in store|on the (?:horizon|cards|agenda)"
    r"|^any.* on the way$|in the pipeline|(?:i|we)'ve got on$|(?:i|we) be getting ready"
    r"|look(?:ing)? forward|(?:in|on) (?:my|the|our) (?:diary|calendar|schedule)|plans|planned"
    r"|my (?:schedule|agenda)|(?:my|our) (?:\w+'s )?next|(?:i|we) (?:have )?got on$|ahead"
    r"|(?:am i|are we) (?:next|due|meant|supposed|booked|off to)|(?:will|shall) (?:i|we)"
    r"|what(?:'s| is) (?:on|next|happening|coming)$|^any(?:thing)? (?:on|happening|appointments)"
    r"|(?:do|have) (?:i|we) (?:have |got )?any(?:thing on| appointments)"
    r"|(?:when|what time) (?:am|are|is|'s) (?:\w+ ){1,3}(?:\w+ing(?<!wedding)(?<!meeting)|due))\b"
    r"|^anything$|^how(?:'s| is| does) my \w+ look"
)
# With no verb, "anything Thursday?" is a look at the diary.
_ANYTHING = re.compile(
    r"(?:\w+,? )?(?:anything(?! (?:\w+ )?(?:happen|\w+(?<!plann)(?<!book)ed|about|from|since)\b)"
    r"|any \w+ (?:for|on)|much on) "
)
# It is an hour, and asks for no order.
_FIRST_THING = re.compile(r"(?<!the )(?<!very )\bfirst thing (?=this |on |tomorrow|\w+day\b)")
_PAST = re.compile(r"\b(?:did|was|were|had)\b(?! (?:i|we) (?:say|tell|mention))")
_COMING = re.compile(r"\b(?:will|going|coming|due|visiting|seeing|meeting|when)\b")
_OWN = re.compile(r"\b(?:any|i|i'm|i've|we|me|my|our)\b")
_SPEAKING = (
    r"\b(?:(?<!can )(?<!could )(?<!will )(?<!would )(?:i|we|you)(?:'ve|'d)?"
    r"(?: (?:and i|have|had|has|was|were|been|just|ever|first|last|to))*"
    rf" (?:{TALK}|suggest(?:ed)?|recommend(?:ed)?|advised?|promised?|explain(?:ed)?)"
    r"|(?:you|we) (?:see|saw|seen|hear|heard|noticed?|learn(?:ed|t)?|met|meet)"
    r"|(?:our|the) (?:chat|talk|conversation)s?|t'ai (?:dit|montré|raconté)|parlé)"
)
_SPOKEN = re.compile(
    rf"{_SPEAKING}(?: (?:to|with|you|me|us|about|of|over|on|away|for|myself|it|that|this"
    r"|anything|something|much))*,? ?$"
)
_SPEAKS = re.compile(_SPEAKING)
_TOLD_ABOUT = re.compile(
    r"\b(?:(?:tell|told|telling) \w+|say|said|saying|know|remember) (?:\w+thing )?about $"
)
_PICTURE = r"(?:photo|picture|image)s?"
_NOUN_PHRASE = re.compile(r"(?:the|a|an|my|our|his|her|their|\w+'s)(?: [\w']+){1,3}")


@dataclass(frozen=True)
class Dating:
    undated: str
    """The question without its time."""
    period: Period | None = None
    ahead: bool = False
    of_talk: bool = False
    dated_topic: str = ""


def dating(text: str, now: datetime) -> Dating:
    """`text` is in lower case."""
    text = _FIRST_THING.sub("", text)
    plans = bool(_PLANS.search(text)) and not _PAST.search(text)
    is_for = bool(_ANYTHING.match(text)) and not _PAST.search(text)
    untensed: Tense = "future" if plans or is_for else "past"
    mentions = _times(text, now, untensed)
    if (clearer := _reworded(text, mentions)) != text:
        text, mentions = clearer, _times(clearer, now, untensed)
    if not mentions:
        return Dating(text, ahead=plans and bool(_OWN.search(text) or names_nothing(text)))
    mention = min(mentions, key=lambda m: (m.sense != "time", m.kind in ("clock", "hours")))
    before, after = text[: mention.span[0]], text[mention.span[1] :].removeprefix("'s")
    undated = " ".join(f"{before} {after}".split()).strip(", ")
    period, ahead = mention.period, _is_ahead(mention, undated, now, plans=plans or is_for)
    if ahead:
        period = replace(period, start=max(period.start, now))
    of_talk = not ahead and _is_of_talk(before, after, mention)
    dated = not of_talk and _may_be_subject(before, text[mention.span[1] :], mention)
    return Dating(undated, period, ahead, of_talk, _dated_topic(text) if dated else "")


def _times(text: str, now: datetime, untensed: Tense) -> list[Mention]:
    return [found for found in find_mentions(text, now, untensed) if found.sense != "subject"]


def _reworded(text: str, mentions: list[Mention]) -> str:
    """Puts an hour beside its day, and says which week "my week" is."""
    if len(mentions) == 2 and [m.kind in ("clock", "hours") for m in mentions] == [False, True]:
        (_, day_ends), (start, end) = (mention.span for mention in mentions)
        return f"{text[:day_ends]} {text[start:end]}{text[day_ends:start]}{text[end:]}".strip()
    if not mentions and names_nothing(text):
        return re.sub(r"\bmy day\b", "today", re.sub(r"\bmy(?= week(?:end)?\b)", "this", text))
    return text


def _is_ahead(mention: Mention, undated: str, now: datetime, *, plans: bool) -> bool:
    period, tense = mention.period, mention.clause.tense
    if not period.start < now < period.end:
        return period.start >= now
    if mention.lead == "since" or mention.kind == "stretch" or tense == "past":
        return False
    # "What am I reading this week?" is as much about the days gone as those to come.
    is_soon = period.length <= timedelta(days=3) or mention.lead in ("before", "until", "by")
    return plans or (
        tense is not None and (is_soon or names_nothing(undated) or bool(_COMING.search(undated)))
    )


def _dated_topic(text: str) -> str:
    topic = unframed(text)[0]
    # With nothing else to go on, the picture is the subject and not the frame.
    pictured = re.search(rf"\b(?:the|a|that) {_PICTURE} \w+ {re.escape(topic)}", text)
    return pictured[0] if pictured else topic


def _is_of_talk(before: str, after: str, mention: Mention) -> bool:
    if not mention.lead and _TOLD_ABOUT.search(before):  # "what did I say about last week?"
        return False
    # "Who did I talk to yesterday?" is of a talk with someone else.
    if mention.lead in ("for", "of") or before.endswith((" to ", " with ")):
        return False
    if _SPOKEN.search(before):
        return not re.match(r" (?:was|is|would|will)\b", after)  # "did I say Monday was free?"
    if names_nothing(before) and not _SPEAKS.search(before):  # "on Monday I told you about it"
        return bool(_SPEAKS.search(after)) or bool(re.match(r"'?s? (?:chat|talk|conver)", after))
    return (bool(_SPEAKS.search(before)) and names_nothing(before, dated=True)) or (
        before.endswith(" about ") and names_nothing(before, dated=True) and " what " not in before
    )


def _may_be_subject(before: str, after: str, mention: Mention) -> bool:
    if mention.sense == "either":
        return mention.lead != "for" or not names_nothing(before)
    if not mention.named:
        return False
    topic = unframed(before)[0]
    if not mention.lead and (
        after.startswith("'s") or re.search(r"\b(?:about|remember) $", before)
    ):
        return True
    if not topic or names_nothing(before):
        is_gift = mention.lead == "for" and before.endswith((" get ", " got "))
        return is_gift or bool(re.search(rf"\b{_PICTURE} $", before))
    # It follows a noun that is the whole subject, and no verb's object.
    is_noun = _NOUN_PHRASE.fullmatch(topic) and before.rstrip().endswith(topic)
    is_clause = re.search(
        rf"\b(?:did|does|will|(?:i|we) (?:have|had|got|do)) {re.escape(topic)}", before
    )
    return mention.lead in ("from", "of", "for") or bool(is_noun and not is_clause)
