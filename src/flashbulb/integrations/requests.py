"""What the model is told when someone asks for forgetting, and how they confirm it."""

import re
from collections.abc import Sequence

from flashbulb.recall.messages import as_data
from flashbulb.records import Scene
from flashbulb.text import counted, words

OFF_RECORD = "[As they asked, this turn is kept out of your memory.]"
TAKEN_BACK = "[They asked you to forget their last words. None of those is in your memory now.]"
ERASED = "[They confirmed it, and those memories are erased. Tell them so, and do not repeat them.]"
NOT_DONE = "[They asked you to forget something, and your memory failed. Tell them to ask again.]"

_SHOWN, _LONGEST = 8, 120
_ASSENT = (
    "yes|yeah|yep|yup|sure|ok|okay|oui|please do|go ahead|do it|i confirm|confirmed|correct"
    "|(?:erase|delete|forget) (?:it|them|those|that|all)(?: all| of (?:it|them))?"
)
# The whole turn, so that "Yes, but keep the first" erases nothing.
_YES = re.compile(f"(?:please )?(?:{_ASSENT})(?: (?:{_ASSENT}|please|thanks|thank you|i'm sure))*")


def is_yes(said: str) -> bool:
    return len(said) < 80 and "?" not in said and bool(_YES.fullmatch(" ".join(words(said))))


def to_confirm(scenes: Sequence[Scene], *, quoted: bool) -> str:
    if not scenes:
        return "[They asked you to forget something. Your memory holds nothing of it.]"
    theirs_first = sorted(scenes, key=lambda scene: bool(scene.speaker))[: _SHOWN * quoted]
    quotes = (scene.utterance or scene.description or "a picture" for scene in theirs_first)
    opening = (
        "[They asked you to forget something. Nothing is erased yet. Tell them that "
        f"{counted(len(scenes), 'record')} would go, and ask them to answer yes or no.]"
    )
    return "\n".join([opening, *(f"- {as_data(quote[:_LONGEST])}" for quote in quotes)])
