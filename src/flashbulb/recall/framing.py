"""Peeling the conversation off a question: "any memory of the kite, by chance?" is "the kite"."""

import re

from flashbulb.stems import FUNCTION_WORDS, word_set

# They say that a memory is being asked for, and not what of.
_CUES = word_set(
    "remember remembered remembers recall recollect recollection memory memories remind reminded "
    "forget forgot forgotten think thinking know wondering wonder curious show showed shown "
    "showing see saw seen seeing tell told telling say said mention mentioned talk talked talking "
    "ask asked recommend recommended suggest suggested advise advised advice "
    "discuss discussed chatted spoke happen happened familiar noticed hey hi hello oh ok okay um "
    "uh please still ever maybe perhaps actually anyway quickly sorry yeah yes let's let try "
    "trying need want earlier ago ages recently together possibly exactly there's "
    "qu'on qu'as fait "
    "souviens souvenez rappelles rappelez rappelle montré parlé dit fois jour"
)
# They frame in "the day we" and "a photo of", and are the subject in "my wedding day".
_EITHER = word_set(
    "picture pictures photo photos image scene moment moments time day occasion find search bring "
    "pull mind chance stored saved kept came come go back sound sounds question idea held brought "
    "pointed spotted watched look looked looking buddy robot way like right well quick"
)
_IDIOMS = re.compile(
    r"\b(?:rings? (?:a|any) bells?|(?:look|looked|looking|search|pointed) (?:at|for))\b"
    r"|^(?:hey|hi|hello|ok|okay) \w+, |^\w+, (?=(?:do|can|could|remember|what)\b)"
)
_FRAMING = FUNCTION_WORDS | _CUES | _EITHER
_OWNING = word_set("my our his her their mon ma mes")
_ARTICLES = word_set("a an the some") | _OWNING
_ASKING = word_set("what what's where who why how which")


def unframed(text: str) -> tuple[str, str]:
    """The topic of lower-case text, and the same from its question word on, where it has one."""
    text = _IDIOMS.sub(" ", text)
    tokens = list(re.finditer(r"\w+(?:'\w+)*", text))
    spoken = [token[0] for token in tokens]
    start, end = 0, len(spoken)
    while start < end and _opens(spoken, start):
        start += 1
    while end > start + 1 and _closes(spoken, end - 1):
        end -= 1
    if start == end:
        return "", ""
    asking = [
        index
        for index, word in enumerate(spoken[:start])
        if (word in _ASKING or spoken[index : index + 2] == ["when", "did"])
        and "about" not in spoken[index:start]
    ]
    while start and spoken[start - 1] in _ARTICLES:
        start -= 1
    topic = text[tokens[start].start() : tokens[end - 1].end()]
    return topic, text[tokens[asking[-1]].start() :].strip() if asking else topic


def _opens(spoken: list[str], index: int) -> bool:
    word, following = spoken[index], next(iter(spoken[index + 1 :]), None)
    if word in FUNCTION_WORDS or word not in _FRAMING or _owned(spoken, index):
        return word in FUNCTION_WORDS
    if word in _CUES or (following is None and word in ("time", "day", "moment")):
        return True
    return following in _FRAMING and following not in ("in", "at", "on", "and", "for")


def _closes(spoken: list[str], index: int) -> bool:
    word = spoken[index]
    if word in FUNCTION_WORDS or word not in _FRAMING or _owned(spoken, index):
        return word in FUNCTION_WORDS
    before = set(spoken[max(0, index - 3) : index])
    return word in _CUES or bool(before & word_set("i we you that it this does any"))


def _owned(spoken: list[str], index: int) -> bool:
    return index > 0 and spoken[index - 1] in _OWNING
