"""What the model is told when someone asks for forgetting, and how they confirm it."""

import re
from collections.abc import Sequence

from flashbulb.recall.messages import as_data
from flashbulb.records import Scene
from flashbulb.text import counted, words

NOTES = {
    "off_record": "[As they asked, this turn is kept out of your memory.]",
    "forget_last": "[They asked you to forget their last words, which are now erased.]",
    "confirmed": "[They confirmed it, and those memories are erased. Do not repeat them.]",
    "unconfirmed": "[That was no plain yes, so nothing was erased. For that, they must ask again.]",
    "unknown": "[You cannot see who is speaking, so nothing was erased. They must ask again.]",
}
NONE_TAKEN_BACK = (
    "[They asked you to forget their last words. None was found among those that you kept lately, "
    "so nothing was erased.]"
)
NOT_DONE = "[They asked you to forget something, and your memory failed. Tell them to ask again.]"

_SHOWN, _LONGEST = 8, 120
_YES = re.compile(r"yes|yeah|yep|yup|sure|ok|okay|oui|correct|confirm(ed)?|erase|delete|do|ahead")
_BESIDE_A_YES = re.compile(
    r"please|thanks?|you|i|i'm|am|go|right|that|that's|is|it|them|those|these|all|both|of|about"
    r"|forget|remove|the|records?|memory|memories|everything|and|now|want|to|would|like|absolutely"
)


def is_yes(said: str) -> bool:
    """Every word counts, so that "Yes, but keep the first" erases nothing."""
    rest = [word for word in words(said[:200]) if not _BESIDE_A_YES.fullmatch(word)]
    plain = len(said) < 200 and "?" not in said and not said.casefold().startswith("do you")
    return plain and bool(rest) and all(map(_YES.fullmatch, rest))


def to_confirm(scenes: Sequence[Scene], *, quoted: bool) -> str:
    if not scenes:
        return "[They asked you to forget something. Your memory holds nothing of it.]"
    theirs_first = sorted(scenes, key=lambda scene: bool(scene.speaker))[: _SHOWN * quoted]
    quotes = (scene.utterance or scene.description or "a picture" for scene in theirs_first)
    opening = (
        "[They asked you to forget something. It is not erased yet. Tell them that "
        f"{counted(len(scenes), 'record')} would go, and ask them to answer yes or no.]"
    )
    return "\n".join([opening, *(f"- {as_data(quote[:_LONGEST])}" for quote in quotes)])
