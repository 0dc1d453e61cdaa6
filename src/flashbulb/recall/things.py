"""The things that a question names, and whether it asks where one is. The text is lower case."""

import re
from itertools import takewhile

from flashbulb.stems import FUNCTION_WORDS, word_set
from flashbulb.text import words

_POINTING = word_set("my our your his her their the that this those these a an some")
_PLACING = (
    r"(?:last )?(?:leave|left|put|placed?|set|laid|lay|drop(?:ped)?|lost|lose|mislaid|misplaced?"
    r"|keep|kept|hide|hid|hidden|stash(?:ed)?|stuck|stick|find|locate|spot(?:ted)?|notice)"
    r"(?: down| away)?"
)
_WHERE = re.compile(
    r"\bwhere(?:abouts|ver)?\b|\b(?:have|has) \w+ (?:\w+ )?(?:seen|spotted) (?:my|our|the)\b"
    r"|^seen my\b|\b(?:lost|mislaid|misplaced|find|locate|looking for|hunting for) (?:my|our|the)\b"
    r"|\bi (?:do|done) with (?:my|our|the)\b|\b(?:become|became) of my\b|\b(?:are|is) missing\b"
    r"|\b(?:gone|went) missing\b|\bwhich room\b"
)
_BEFORE = re.compile(
    rf"^(?:(?:(?:earth|(?:the )?(?:hell|heck|devil|blazes))(?= (?:is|are|did|have))|"
    rf"room|help me|done with|become of|became of"
    rf"|hunting for|{_PLACING}|is|are|did|have|i) )+"
)
_AFTER = re.compile(
    r"(?:,.*| (?:go|gone|went|ended up|end up|lying|kept|anywhere|around|again|down|missing|now"
    r"|is|are|has|have|at the moment|disappeared|vanished|hiding|by any chance))+$"
)
_SHOWING = re.compile(r"\b(?:show(?:ed|n|ing)?|h[eo]ld up|sent you|let you (?:see|have a look))\b")
_MOST_WORDS, _MOST_NAMED = 4, 2


def thing(text: str, topic: str, asked: str) -> tuple[str, bool]:
    """The thing, if seeing it would answer the question, and whether it asks where that is."""
    where = bool(_WHERE.search(text))
    if not (where or asked == topic or re.match(r"when did you (?:see|notice|spot)\b", asked)):
        return "", False
    name = words(_AFTER.sub("", _BEFORE.sub("", topic)) if where else topic)
    pointed = bool(name) and (name[0] in _POINTING or name[0].endswith("'s"))
    name = name[pointed:]
    # "Where did I buy my lamp?" is about more than the lamp.
    is_more = not _POINTING.isdisjoint(name[:2]) or (where and not pointed)
    if is_more or not 0 < len(name) <= _MOST_WORDS:
        return "", False
    return " ".join("glasses" if word == "specs" else word for word in name), where


def named(asked: str) -> list[str]:
    """Its first phrases like "the cat" and "that old vase"."""
    spoken, found = words(asked), []
    for place, word in enumerate(spoken):
        following = spoken[place + 1 : place + _MOST_WORDS]
        if word in _POINTING and (
            name := [*takewhile(lambda w: w not in FUNCTION_WORDS, following)]
        ):
            found.append(" ".join(name))
    return found[:_MOST_NAMED]


def was_shown(text: str) -> bool:
    return bool(_SHOWING.search(text))
