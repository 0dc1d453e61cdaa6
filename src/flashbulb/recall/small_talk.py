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
