"""What a person's words ask of the memory: to keep something, not to, or to forget it.

The plainest wordings are found by rule, and the rest by the model of `reading.py`.
"""

import re
from dataclasses import dataclass
from typing import Literal

from flashbulb.records import Obeyed
from flashbulb.selection import command_wording as says
from flashbulb.selection.reading import Reader
from flashbulb.selection.speech import intent
from flashbulb.text import sentences, words

# Without a word about remembering, the model has to be surer. So it has to be before it erases.
_FROM, _UNCUED_FROM, _ERASES_FROM = 0.6, 0.97, 0.85
_REFUSES_FROM = 0.995, 0.97, 0.9, 0.5  # with no sign in its wording, a cue, a denial, or both
_MOST_PARTS, _HINT = 40, 0.1


@dataclass(frozen=True)
class Command:
    kind: Obeyed
    reach: Literal["own", "next", "last", "rest"] = "own"
    """The turn that it is about. A bare "Don't remember this." is about the next, and
    "Stop recording." about the rest of the conversation."""
    topic: tuple[str, ...] = ()
    """The words that name what is to be forgotten."""


def command_in(text: str, reader: Reader) -> Command | None:
    parts = [part for one in sentences(text) for part in _clauses(one)]
    if not parts:
        return None
    plain = [" ".join(words(part)) for part in parts]
    # The sentence model is slow, so it reads only the clauses whose wording gives a hint.
    hints = reader.chances(parts, by_wording=True)
    hint = hints["forget"] + hints["request"] + [_HINT * bool(says.CUE.search(p)) for p in plain]
    read = [int(n) for n in hint.argsort()[::-1][:_MOST_PARTS] if hint[n] >= _HINT]
    chances = reader.chances([parts[n] for n in read])
    odds = {kind: dict(zip(read, row.tolist(), strict=True)) for kind, row in chances.items()}

    def told(*among: str) -> list[str]:
        return [word for part in among for word in part.split() if word not in says.OF_THE_COMMAND]

    def is_believed(kind: str, n: int, bar: float | None = None) -> bool:
        bar = bar or (_FROM if says.CUE.search(plain[n]) else _UNCUED_FROM)
        asks = intent(parts[n]) == "recall" and parts[n].endswith("?")
        return odds[kind].get(n, 0) >= bar and not asks and not says.TELLS.search(plain[n])

    def refuses(n: int) -> bool:
        own = plain[n]
        if says.REQUESTS.search(own) or (parts[n].endswith("?") and own.startswith("you ")):
            return False
        if says.FORGETS.search(own) or says.REFUSES.search(own):
            return True
        fits = says.DENIES.search(own) and (says.OF_MEMORY.search(own) or not told(own))
        bar = _REFUSES_FROM[bool(fits) * 2 + bool(says.CUE.search(own))]
        return is_believed("forget", n, bar) and odds["forget"][n] > odds["request"][n]

    if not (refusals := [*filter(refuses, range(len(parts)))]):
        if any(map(says.RESUMES.search, plain)):
            return Command("remember")
        asking = (
            (says.REQUESTS.search(part) or is_believed("request", n))
            and not says.MUSES.search(part)
            for n, part in enumerate(plain)
        )
        if not (any(asking) or intent(text) == "keep"):
            return None
        if len(told(*plain)) > 1:
            return Command("remember")
        return Command("remember", "last" if any(map(says.BACK.search, plain)) else "next")

    first = refusals[0]
    lead = [part for part in plain[:first] if not says.REGRETS.search(part)]
    own, before, after = plain[first], told(*lead), told(*plain[first + 1 :])
    if any(says.STOPS.search(plain[n]) for n in refusals):
        return Command("off_record", "rest")
    if before and says.TOLD_ONCE.search(" ".join(lead)) and not says.JUST.search(" ".join(lead)):
        return Command("forget_topic", topic=tuple(before))
    if len(before) > 1 or (before and len(lead[-1].split()) > 2):
        return Command("off_record")
    forgets, rest = says.FORGETS.search(own), " ".join(plain[first:])
    topic = [] if forgets and says.JUST.search(own) else told(own)
    if forgets and re.search(r"\b(?:all|everything) (?:you|about)\b", own):
        return Command("forget_topic", topic=tuple(topic))
    if topic and not says.JUST.search(own):
        if odds["erase"].get(first, 0) >= _FROM or (forgets and not told(own[: forgets.start()])):
            return Command("forget_topic", topic=tuple(topic))
        if len(topic) > 1:
            return Command("off_record")
    by_model = max(odds["forget"].get(n, 0) for n in refusals) >= _ERASES_FROM
    sure = forgets or says.REFUSES.search(own) or (by_model and says.UNDOES.search(own))
    back = (says.BACK.search(own) or odds["retract"].get(first, 0) >= _ERASES_FROM) and sure
    if back and not says.AHEAD.search(own) and not re.search(r"\bthis\b", own):
        if len(after) > 1 and says.CORRECTS.search(own) and not says.OF_TALK.search(rest):
            return None  # "Scratch that, it is on Friday" asks nothing of the memory
        # With more words around it, "Don't remember that" may as well lack its "I".
        clipped = re.match(r"don'?t remember", own) and (lead or len(plain) > first + 1)
        if len(topic) < 3 and not clipped and (len(after) <= 1 or "it" not in own.split()):
            return Command("forget_last", "last")
    bare = not (after or topic) and (says.AHEAD.search(own) or not says.BACK.search(own))
    return Command("off_record", "next" if bare else "own")


def _clauses(sentence: str) -> list[str]:
    parts = re.split(r"[,;:\u2013\u2014\u2026]|\.\.\.| - | but ", sentence)
    return [part.strip() for part in parts if words(part)]
