"""Telling the agent's own voice in what a microphone hears, by what it is known to have said."""

from collections import deque
from dataclasses import dataclass
from datetime import datetime
from difflib import SequenceMatcher

from flashbulb.text import sentences, words

_PACE = 18  # characters a second. It is a quick one, so that a prompt answer is not lost.
_BEFORE, _AFTER = 2.0, 20.0  # seconds around its time in which it may be heard
_SAME = 0.7
_FEW = 4  # words: fewer may be an answer, as "Tea." is to "Tea or coffee?"
_FIRST_PERSON = frozenset(map(hash, words("i i'm i've i'll i'd my")))


@dataclass(eq=False)
class _Line:
    start: float
    end: float
    words: list[int]
    """Their hashes, as it may be the reply to something off the record."""


class OwnVoice:
    def __init__(self) -> None:
        self._lines: deque[_Line] = deque(maxlen=64)

    def note(self, text: str, at: datetime) -> None:
        start = at.timestamp()
        # Sentences that are passed on one by one are spoken one after the other.
        ahead = max((one.end - start for one in list(self._lines) if one.start <= start), default=0)
        self._lines.append(_Line(start, start + max(0, ahead) + len(text) / _PACE, _hashes(text)))

    def spoke_between(self, start: datetime, end: datetime) -> bool:
        return any(start.timestamp() <= line.start <= end.timestamp() for line in list(self._lines))

    def without(self, heard: str, start: datetime, end: datetime) -> str:
        """What is left once the sentences at its start that repeat the agent are taken off."""
        first, last = start.timestamp(), end.timestamp()
        near = [one for one in list(self._lines) if one.start - _BEFORE <= last]
        near = [one for one in near if first <= one.end + _AFTER]
        said, parts = [word for line in near for word in line.words], sentences(heard)
        count = next((n for n, part in enumerate(parts) if not _repeats(part, said)), len(parts))
        echo = _hashes(" ".join(parts[:count]))
        whole = any(_shared(line.words, echo) >= _SAME * len(line.words) for line in near)
        if not echo or not (whole or len(echo) >= _FEW):
            return heard
        rest = " ".join(parts[count:])
        for line in (line for line in near if line.words[-2:] == echo[-2:]):
            line.end = min(line.end, last - (last - first) * len(rest) / len(heard))
        return rest

    def overlaps(self, start: datetime, end: datetime) -> bool:
        first, last = start.timestamp(), end.timestamp()
        shared = (min(last, line.end) - max(first, line.start) for line in list(self._lines))
        return max(shared, default=0) > min(1.0, (last - first) / 2)


def _hashes(text: str) -> list[int]:
    return [*map(hash, words(text))]


def _repeats(sentence: str, said: list[int]) -> bool:
    own = _hashes(sentence)
    answers = not _FIRST_PERSON.intersection(own) <= set(said)  # "I live in Leeds."
    return not answers and _shared(own, said) >= _SAME * len(own)


def _shared(one: list[int], other: list[int]) -> int:
    blocks = SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks)
