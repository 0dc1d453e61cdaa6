"""Separating what a question is about from when, in what mood, and the way it is asked."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from flashbulb.limits import QUESTION_READ
from flashbulb.recall.framing import unframed
from flashbulb.recall.periods import Period, find_period
from flashbulb.stems import FUNCTION_WORDS, word_set
from flashbulb.text import words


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

    @property
    def is_empty(self) -> bool:
        return self == Question()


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
_MEETING = re.compile(
    r"\b(?:(?:we|you and i) first (?:met|meet)|first time (?:that )?we (?:ever )?met)\b"
    r"(?! (?!(?:in|at|on|and|last|each|i|what)\b)\w)"
    r"|\b(?:we (?:ever )?met|did we meet|did (?:i|you) meet (?:me|you)|(?:i|you) met (?:me|you))"
    r"(?: for the first time| before)?$"
    r"|\bfirst (?:met|meet|saw|see) (?:me|you|each other)\b"
    r"|\bfirst time (?:that )?(?:you saw me|i saw you|we saw each other"
    r"|we spoke|we talked)\b(?= ?$)"
    r"|\bour (?:very )?first (?:meeting|encounter|day together)\b|^(?:the )?first meeting$"
    r"|\bknown (?:each other|me)\b|\bnotre première rencontre\b|\bnous (?:sommes )?rencontrés\b"
)
_ORDER = re.compile(
    r"\b(?:for )?(?:the )?(?:very )?(?:(?P<first>first|earliest|première)"
    r"|last|latest|most recent|dernière) (?:time|thing|fois)\b"
    r"|\b(?P<who>i|we|you) (?:(?P<early>first)|last)\b(?= \w)|\bmost recently\b"
)
_ANYTHING = re.compile(
    r"(?:(?:so|and|well|ok|okay|hey|hi|now|please),? )*"
    r"(?:(?:what(?: else)? (?:do|can) you|tell me (?:what|something|everything) you)"
    r"(?: still)? (?:(?:remember|recall|know) (?:about|of) (?:me|us)|remember|recall)"
    r"|do you (?:remember|recall|know) anything (?:about|of) (?:me|us)"
    r"|que sais-tu de moi|de quoi te souviens-tu)"
)
_REQUEST = re.compile(
    r"^(?:i'm|i am|i feel|it's|it is)\b.*[,.;!] "
    r"(?=(?:\w+ )?(?:(?:do|can) you (?:still )?)?re(?:member|call)\b)"
)
_TOLD = (
    r"(?:tell|told|telling|say|said|saying|mention(?:ed)?|ask(?:ed)?|recommend(?:ed)?"
    r"|suggest(?:ed)?|advised?|promised?|explain(?:ed)?|warn(?:ed)?)"
)
# Not "can you tell me" or "would you say", which ask for an answer now.
_TELLER = re.compile(
    rf"\b(?:did|didn't|have|had|was|were) (i|you)(?: \w+)? {_TOLD}\b"
    rf"|\b(i|you)(?:'ve|'d| had| have| were| was| once| just)? {_TOLD}(?<=d|g)\b"
    r"|\b(your) (?:advice|suggestion|recommendation|tip|answer)"
)
_GREETING = re.compile(r"^(?:hi|hello|hey|thanks?|good|bye|see you|talk|how|have a|can we)\b")
_LATELY = re.compile(
    r"\b(?:did|have|was|were)\b.*\b(?:just|recently|lately|earlier|the other day)\b"
)
_CHAT = word_set(
    "hi hello hey hiya howdy yo bye goodbye cheers thanks thank welcome please sorry ok okay "
    "yes yeah yep no nope sure fine good great nice cool lovely awesome alright right well wow oh "
    "ah hm hmm um uh haha lol morning afternoon evening night day today later soon see meet going "
    "goes new care take talk how's lot sounds mind never problem worries excuse name hear feeling "
    "makes sense understand agree bonjour salut bonsoir merci beaucoup oui non ça va comment allez "
    "tomorrow revoir bien d'accord"
)


def understand(text: str, now: datetime) -> Question:
    """`now` is in the zone in which the question's times are meant."""
    text = " ".join(text[:QUESTION_READ].casefold().replace("\u2019", "'").split()).strip("?!. ")
    if request := _REQUEST.search(text):  # what comes before it is of the present
        text = text[request.end() :]
    if _ANYTHING.fullmatch(text):
        return Question(anything=True)
    period, undated = find_period(text, now) or (None, text)
    if _is_small_talk(text) or (_is_small_talk(undated) and _GREETING.search(undated)):
        return Question()
    order = _ORDER.search(undated)
    if _MEETING.search(text) and not (order and not (order["first"] or order["early"])):
        return Question(meeting=True)
    rest = _ORDER.sub(lambda match: match["who"] or " ", undated)
    if period or order:  # "when we met yesterday" is about no other meeting
        rest = re.sub(r"\b(?:met|meet)$", "", rest)
    feeling = _FEELING.search(rest)
    # With a subject, the feeling stays part of it: "what was I excited about in the move?"
    topic, asked = unframed(rest) if unframed(_FEELING.sub(" ", rest))[0] else ("", "")
    named = [next(filter(None, match.groups())) for match in _TELLER.finditer(text)]
    tellers: set[Literal["agent", "person"]] = {"person" if w == "i" else "agent" for w in named}
    teller = tellers.pop() if len(tellers) == 1 else None
    if not (topic or period or order or feeling):
        lately = teller == "agent" or _LATELY.search(text)
        return Question(order="last", teller=teller) if lately else Question()
    return Question(
        topic,
        asked,
        period,
        None if order is None else "first" if order["first"] or order["early"] else "last",
        feeling["word"] if feeling else None,
        teller=teller,
        of_asking=bool(re.search(r"\bask(?:ed|ing)?\b", text)),
    )


def _is_small_talk(text: str) -> bool:
    spoken = words(text)
    past = {"did", "first"} | (set() if spoken[:1] in (["how"], ["that"]) else {"was", "were"})
    if past & set(spoken):  # "what did we see today?", but not "how was your day?"
        return False
    content = [word for word in spoken if word not in FUNCTION_WORDS]
    # One more word after a greeting is a name: "good morning, Nadine".
    named = len(content) > 1 and bool(re.search(r"(?:,|\b(?:hi|hello|hey|thanks|bye)) \w+$", text))
    return all(word in _CHAT for word in (content[:-1] if named else content))
