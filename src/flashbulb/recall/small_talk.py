"""Telling greetings, thanks and goodbyes from words that ask or tell something."""

import re

from flashbulb.stems import FUNCTION_WORDS, word_set
from flashbulb.text import words

_CHAT = word_set(
    "hi hello hey hiya heya howdy yo greetings bye goodbye goodnight cheerio cheers thanks thank "
    "ta welcome please sorry ok okay yes yeah yep no nope sure fine good great nice cool lovely "
    "awesome alright right well wow oh ah hm hmm um uh haha lol morning afternoon evening night "
    "day today tonight later soon see meet going goes new care take talk how's lot sounds mind "
    "never problem worries excuse name hear feeling makes sense understand agree tomorrow dear "
    "weekend week love back home long time keeping miss sleep speak there's "
    "bonjour salut bonsoir coucou merci "
    "beaucoup oui non ça va comment allez revoir bien d'accord"
)
_HELLO = r"hi|hello|hey|hiya|heya|howdy|yo|greetings|bonjour|salut|bonsoir|coucou"
_OPENING = re.compile(
    rf"^(?:(?:oh|ah|well|and|so|right|ok|okay)\W+)*(?:{_HELLO}"
    r"|(?:good )?(?:morning|afternoon|evening)"
    r"|good day|(?:i'm|i am|we're) (?:back|home|here)|it's (?:only |just )?me|long time no see"
    r"|(?:good|nice|lovely|great) to see you|how(?: are| have| is|'s|'ve) (?:you|things|it)"
    r"|what's (?:up|new)$|(?:are )?you there|ça va|comment allez)\b"
)
_CLOSING = re.compile(r"\b(?:bye|goodbye|goodnight|night|see you (?:later|soon|tomorrow)|revoir)\b")
_POLITE = re.compile(
    rf"^(?:{_HELLO}|thanks?|good|bye|see you|talk|speak|have a|can we|until"
    r"|how\b.*\b(?:you|your|it|things))\b"
)
_ADDRESSED = re.compile(
    rf"(?:,|\b(?:{_HELLO}|thanks|bye|morning|afternoon|evening)) (\w+)(?=$|[,.!])"
)


_ASIDE = word_set(
    "hang hold wait sec second minute quick quickly question one interest curiosity curious jog "
    "refresh memory memory's sieve brain mind blank remember remind forget forgot forgotten "
    "honestly seriously basically actually anyway checking check double wondering humor humour "
    "indulge test testing quiz time here's bother pardon apologies help think listen look say tell "
    "way go come let's know dude man mate buddy pal like silly daft random last thing"
)
_ASKS = (
    r"(?:what|whats|when|where|who|which|how|why|did|do|does|am|is|are|was|were|have|has|can|could"
    r"|any|anything|remind|tell)\b"
)
_LEAD_IN = re.compile(
    rf"([\w' ]+)(?:[,.;:!?\u2026]+| [-\u2013\u2014]) (?:but |so )?(?=.*\b{_ASKS})"
)
_TAIL = re.compile(rf"{_ASKS}.*(, [\w' ]+)$")
# With any of these, words that might be an aside are part of the question.
_OF_QUESTION = re.compile(
    rf"^(?!tell|remind){_ASKS}|\b(?:last time|(?:remember|know) me|the|my (?!mem|brain|mind))"
)
_COAXING = re.compile(r"^(?:(?:be an? \w+|do (?:me|us) a favou?r) and|dude|le(?:mme|t me) know) ")


def without_asides(text: str) -> str:
    """A question without the chat around it: "hang on, when is the dentist, out of interest"."""

    def is_aside(part: str) -> bool:
        spoken = set(words(part))
        return (
            spoken <= _ASIDE | FUNCTION_WORDS | {"sorry", "please", "well", "oh", "ok", "okay"}
            and not spoken.isdisjoint(_ASIDE)
            and not _OF_QUESTION.search(part)
        )

    while (lead := _LEAD_IN.match(text)) and is_aside(lead[1]):
        text = text[lead.end() :]
    if (tail := _TAIL.search(text)) and is_aside(tail[1][2:]):
        text = text[: tail.start(1)]
    return _COAXING.sub("", text)


def is_small_talk(text: str, *, dated: bool = False) -> bool:
    """`text` is in lower case. `dated` says that a time has been taken out of it."""
    if dated and not _POLITE.search(text):  # "what's on tomorrow?", but not "see you tomorrow"
        return False
    spoken = words(text)
    past = {"did", "first"} | (set() if {"how", "that"} & set(spoken[:4]) else {"was", "were"})
    if _OPENING.search(text) and re.search(r"\bdid you (?:sleep|have a|miss me)", text):
        past = set()
    asks = re.search(r"\b(?:what|where|who|when)\b.*\b(?:i|we)\b|\b(?:do|am) i\b", text)
    if asks or (past | {"my", "our"}) & set(spoken):  # "what did we see?", "what is my name?"
        return bool(
            re.fullmatch(rf"(?:{_HELLO}|(?:good )?morning),? my (?:dear|love|friend)", text)
        )
    content = [word for word in spoken if word not in FUNCTION_WORDS]
    # One more word after a greeting is a name: "good morning, Nadine".
    name = _ADDRESSED.search(text) if len(content) > 1 else None
    return all(word in _CHAT or (name and word == name[1]) for word in content)


def is_greeting(text: str) -> bool:
    """Whether small talk opens a conversation."""
    return bool(_OPENING.search(text)) and not _CLOSING.search(text)


def is_pleasantry(clause: list[str]) -> bool:
    """Whether a clause says no more than "how are you today" or "lovely day today"."""
    return all(word in _CHAT or word in FUNCTION_WORDS or word == "'s" for word in clause)
