"""Telling "remember this" from "do you remember this?", in English and in French."""

import re
from typing import Literal

from flashbulb.text import sentences, words

Intent = Literal["keep", "recall"]

_OPENER = (
    r"^(?:(?:hey|hi|hello|oh|ok|okay|so|and|but|well|now|please|just|also|always|look|wow|yes|no"
    r"|um|uh|dis|et|alors) )*"
)
_PAST = (
    r"(?:when|the (?:time|day|night)|that (?:time|day|night)|how (?:we|i|you)|what (?:we|i|you))"
)
_THIS = r"(?:this|these|that|it)"

_KEEP = re.compile(
    rf"{_OPENER}(?:remember|memori[sz]e) (?:{_THIS}|(?:my|his|her|their|our)(?: \S+){{1,3}} is)\b"
    rf"|{_OPENER}(?:(?:don't|dont|do not|never) forget {_THIS}|keep {_THIS} in mind)\b"
    r"|\bplease remember\b|(?<!n't )(?<!not )(?<!dont )\b(?:want|need|like) you to remember\b"
    r"|\b(?:souviens toi de|rappelle toi(?: de)?|retiens|n'oublie pas) (?:ça|ceci|cela|ce moment)\b"
)
# A question in form, a request in fact.
_POLITE_KEEP = re.compile(
    rf"\b(?:(?:will|would|could|can) you please|(?:will|would|could) you) remember {_THIS}\b"
    rf"|\bremember {_THIS}(?: \S+){{0,3}} (?:for (?:me|later|next time)|please)\b"
    r"|\bcan you remember this$"
)
# A name may come first, with no comma after it in a transcript.
_BARE_KEEP = re.compile(rf"{_OPENER}(\S+) remember this(?: (?:one|moment|day))?$")
_NOT_A_NAME = {"i", "we", "you", "they", "not", "never", "to", "still", "will", "dont", "cant"}

_RECALL = re.compile(
    r"\b(?:do|don't|dont|did|didn't|can|can't|could|would) (?:you|u)(?: \S+){0,2}"
    r" (?:remember|recall|recollect)\b"
    r"|\b(?:have|haven't|did) you (?:\S+ )?(?:forgotten|forget)\b"
    rf"|{_OPENER}(?:you )?(?:remember|recall) {_PAST}\b"
    r"|\b(?:what|when|where|who|which(?: \S+)?|why|how) (?:did|have|had) (?:i|we) (?:\S+ )?"
    r"(?:say|said|tell|told|show|shown|talk|talked|mention|mentioned|discuss|meet|met|see|seen)\b"
    r"|\bremind me (?:what|when|where|who|how|why|of|about)\b"
    r"|\btell me (?:\S+ ){0,2}you remember\b"
    r"|\b(?:te (?:souviens|rappelles) tu|vous (?:souvenez|rappelez) vous)\b"
    r"|\b(?:tu (?:te|t'en) (?:souviens|rappelles)|vous vous (?:souvenez|rappelez))\b"
)
_BARE_RECALL = re.compile(rf"{_OPENER}(?:you )?(?:remember|recall) (?!to\b)")
_QUESTION_RECALL = re.compile(r"(?<!\bi )(?<!\bto )(?<!'t )\b(?:remember|recall) (?!to\b)")
_STATEMENT = re.compile(r"(?i)(?:(?:well|because|so|and),? )*(?:i|we|he|she|they|it|my|our)\b")
# As speech recognition gives it: "do you remember mia she had a baby".
_RUN_ON = re.compile(
    r"(?i)\bremember (?:(?!(?:when|that|how|what|where|why|who|if|time|day|night)\b)\S+ ){1,5}"
    r"((?:he|she|they)(?:'s|'ve)? \w+.*)"
)
_OF_THE_ASKING = re.compile(
    r"(?i)\b(?:(?:told|showed|shown|asked) (?:\w+ to )?you|mentioned|forg[eo]t|remember|recall"
    r"|talked about|slipped my mind|the one\b)"
)


def intent(utterance: str | None) -> Intent | None:
    """Whether the words ask for this moment to be kept, or for an earlier one to be recalled."""
    found = {
        _clause_intent(" ".join(words(clause)), asked=sentence.endswith(("?", "?!")))
        for sentence in re.findall(r"[^.!?\n]+[.!?]*", utterance or "")
        for clause in clauses(sentence)
    }
    return "keep" if "keep" in found else "recall" if "recall" in found else None


def only_asks(utterance: str | None) -> bool:
    return intent(utterance) == "recall" and not news_in(utterance)


def news_in(utterance: str | None) -> str | None:
    """What is told beside a question about a memory: "Remember Mia? She had a baby!"."""
    told = []
    for sentence in sentences(utterance or ""):
        asked, parts = sentence.endswith(("?", "?!")), clauses(sentence)
        asks = [n for n, c in enumerate(parts) if _clause_intent(" ".join(words(c)), asked)]
        rest = ",".join(parts[asks[-1] + 1 :] if asks else parts).strip()
        if asks and not rest and (run_on := _RUN_ON.search(parts[-1])):
            rest = run_on[1]
        if not asked and (not asks or _STATEMENT.match(rest)) and not _OF_THE_ASKING.search(rest):
            told.append(rest)
    return " ".join(told) if any(map(words, told)) else None


def clauses(sentence: str) -> list[str]:
    return re.split(
        r"[,;:](?!\d)|[\u2013\u2014]| - ", re.sub(r"(?i),\s*(please)", r" \1", sentence)
    )


def _clause_intent(clause: str, asked: bool) -> Intent | None:
    if _POLITE_KEEP.search(clause) and not re.search(rf"remember {_PAST}\b|\bdo you\b", clause):
        return "keep"
    if _RECALL.search(clause) or (asked and _QUESTION_RECALL.search(clause)):
        return "recall"
    bare = _BARE_KEEP.search(clause)
    if _KEEP.search(clause) or (bare and bare[1] not in _NOT_A_NAME and "'" not in bare[1]):
        return "keep"
    return "recall" if _BARE_RECALL.search(clause) else None
