"""What a person's words ask of the memory: to keep something, not to, or to forget it.

The reranker reads the whole turn, with the adapter that `training/commands.py` fits. The plainest
wordings are obeyed with no model too.
"""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from flashbulb.models.minilm import Reranker
from flashbulb.records import Obeyed
from flashbulb.selection import command_wording as says
from flashbulb.selection.speech import clauses, intent
from flashbulb.text import sentences, words

ADAPTER_FILE = Path(__file__).with_name("commands.npz")

# A missed refusal is a leak, and a supposed request would keep a secret unblanked.
_WITHHOLDS_FROM, _KEEPS_FROM = 0.6, 0.7
# An erasure or a whole conversation is a greater loss, so in doubt only the turn is kept out.
_FAR_REACHING_FROM = {"forget_last": 0.7, "off_record_rest": 0.7}
_WINDOW, _OVERLAP = 48, 16  # words: the model was taught on turns no longer than a window


@dataclass(frozen=True)
class Command:
    kind: Obeyed
    reach: Literal["own", "next", "last", "rest", "talk"] = "own"
    """The turn that it is about. A bare "Don't remember this." is about the next,
    "Stop recording." about the rest of the conversation, and "Erase our talk." about its past."""
    topic: tuple[str, ...] = ()
    """The words that name what is to be forgotten."""


COMMANDS = {
    "none": None,
    "off_record": Command("off_record"),
    "off_record_next": Command("off_record", "next"),
    "off_record_rest": Command("off_record", "rest"),
    "forget_last": Command("forget_last", "last"),
    "forget_topic": Command("forget_topic"),
    "remember": Command("remember"),
    "remember_next": Command("remember", "next"),
    "remember_last": Command("remember", "last"),
    "resume": Command("remember"),
}


def command_in(text: str, model: Reranker | None) -> Command | None:
    parts = [" ".join(words(part)) for one in sentences(text) for part in clauses(one)]
    if any(map(says.FORGETS_THE_TALK.search, parts)) or (
        any(map(says.FORGETS_ALL_THAT.search, parts)) and not _told(text)
    ):
        return Command("forget_topic", "talk")
    plain = _by_wording(text, parts)
    read = None
    # The model would misread another language, and can add nothing to a bare "forget".
    readable = says.ENGLISH.intersection(words(text)) and plain != COMMANDS["forget_last"]
    if model and readable and not says.COUNTS_THE_TALK.fullmatch(" ".join(parts)):
        read = _by_model(text, model)
    if read == COMMANDS["forget_last"] and any(_told(p) for p in parts[:-1] if says.TELLS.match(p)):
        read = Command("off_record")  # "I stole it. Forget I said that." is about its own turn
    # The model may know better which refusal is meant, but never overrules a plain one.
    command = read if read and (_withholds(read) or not _withholds(plain)) else plain
    if command and command.kind == "forget_topic":
        return replace(command, topic=tuple(_told(text)))
    return command


def _by_model(text: str, model: Reranker) -> Command | None:
    labels = [_label(model.adapted(ADAPTER_FILE, window)) for window in _windows(text)]
    if len(labels) == 1:
        return COMMANDS[labels[0]]
    # So long a turn tells something of its own, and that is what a command in it is about.
    for label in "off_record_rest", "forget_topic":
        if label in labels:
            return COMMANDS[label]
    if any(_withholds(COMMANDS[label]) for label in labels):
        return Command("off_record")
    return Command("remember") if set(labels) != {"none"} else None


def _windows(text: str) -> list[str]:
    """Of whole sentences where they fit: cut from its "I", "don't remember this" is an order."""
    windows: list[list[str]] = [[]]
    for said in map(str.split, sentences(text)):
        for start in range(0, max(1, len(said) - _OVERLAP), _WINDOW - _OVERLAP):
            piece = said[start : start + _WINDOW]
            if len(windows[-1]) + len(piece) > _WINDOW:
                windows.append([])
            windows[-1] += piece
    return [" ".join(window) for window in windows]


def _label(logits: dict[str, float]) -> str:
    """Labels that lead to the same end share their doubt, so their chances are added first."""
    total = sum(map(math.exp, logits.values()))
    chance = {label: math.exp(logit) / total for label, logit in logits.items()}
    withholding = [label for label in chance if _withholds(COMMANDS[label])]
    keeping = [label for label in chance if COMMANDS[label] and label not in withholding]
    for labels, bar in (withholding, _WITHHOLDS_FROM), (keeping, _KEEPS_FROM):
        if sum(chance[label] for label in labels) >= bar:
            best = max(labels, key=lambda label: chance[label])
            return best if chance[best] >= _FAR_REACHING_FROM.get(best, 0) else "off_record"
    return "none"


def _by_wording(text: str, parts: list[str]) -> Command | None:
    def has(wording: re.Pattern[str]) -> bool:
        return any(map(wording.search, parts))

    bare = not _told(text)
    if has(says.STOPS):
        return Command("off_record", "rest")
    if has(says.FORGETS_LAST) or says.TAKES_BACK.fullmatch(" ".join(parts)):
        return Command("forget_last", "last") if bare else Command("off_record")
    if any(map(says.TELLS.match, parts[:-1])) and says.DISOWNS.fullmatch(parts[-1]):
        return Command("off_record")
    if has(says.FORGETS_TOPIC):
        return Command("forget_topic")
    if has(says.REFUSES):
        return Command("off_record", "next" if bare else "own")
    if has(says.RESUMES):
        return Command("remember")
    if has(says.REQUESTS) or intent(text) == "keep":
        return Command("remember", "own" if not bare else "last" if has(says.BACK) else "next")
    return None


def _withholds(command: Command | None) -> bool:
    return command is not None and command.kind != "remember"


def _told(text: str) -> list[str]:
    return [word for word in words(text) if word not in says.OF_THE_COMMAND]
