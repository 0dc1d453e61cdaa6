"""Telling the agent's own voice in what a microphone hears, by what it is known to have said."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from difflib import SequenceMatcher

from flashbulb.capture.moment import Moment
from flashbulb.stems import stems
from flashbulb.text import sentences, words

_PACE = 18  # characters a second. It is a quick one, so that a prompt answer is not lost.
_BEFORE, _SOON, _AFTER = 2.0, 1.5, 20.0  # seconds around its time in which it may be heard
# Shares of the words. Once it has ended, "She is called Hannah" may correct "called Anna".
_MOSTLY, _ALL = 0.7, 0.9
_FEW = 4  # words: fewer may be an answer, as "Tea." is to "Tea or coffee?"


def _hashes(text: str) -> list[int]:
    return [hash((stems(word) or [word])[0]) for word in words(text)]


_FIRST_PERSON = frozenset(_hashes("i i'm i've i'll i'd my"))


@dataclass(eq=False)
class Line:
    person: str | None
    source: str
    start: float
    end: float
    words: list[int]
    """Their hashes, as it may be the reply to something off the record."""
    ending: list[int]
    """Those of its last sentence."""


class OwnVoice:
    """All places share one, since a microphone's source may be another than that of `say`."""

    def __init__(self) -> None:
        self._lines: deque[Line] = deque(maxlen=256)

    def note(self, turn: Moment) -> None:
        start, text = turn.at.timestamp(), turn.words or ""
        # Sentences that are passed on one by one are spoken one after the other.
        own = (
            one
            for one in list(self._lines)
            if (one.person, one.source) == (turn.person, turn.source)
        )
        begins = max([start, *(one.end for one in own if one.start <= start)])
        hashes = _hashes(text), _hashes("".join(sentences(text)[-1:]))
        self._lines.append(
            Line(turn.person, turn.source, start, begins + len(text) / _PACE, *hashes)
        )

    def around(self, start: datetime, end: datetime, here: Callable[[Line], bool]) -> "Nearby":
        first, last = start.timestamp(), end.timestamp()
        near = (
            one
            for one in list(self._lines)
            if one.start - _BEFORE <= last and first <= one.end + _AFTER
        )
        return Nearby([*filter(here, near)], first, last)


@dataclass
class Nearby:
    """The agent's lines around one utterance."""

    lines: list[Line]
    start: float
    end: float

    @property
    def overlaps(self) -> bool:
        shared = (min(self.end, line.end) - max(self.start, line.start) for line in self.lines)
        return max(shared, default=0) > min(1.0, (self.end - self.start) / 2)

    def began_since(self, at: datetime) -> bool:
        return any(at.timestamp() <= line.start <= self.start for line in self.lines)

    def split(self, heard: str) -> tuple[str, str]:
        """The first sentences, which repeat the agent, and the rest. `start` moves to the rest."""
        lines, parts = self.lines, sentences(heard)
        during = any(self.start < max(line.end, line.start + _SOON) for line in lines)
        said, least = [word for line in lines for word in line.words], _MOSTLY if during else _ALL
        count = next((n for n, p in enumerate(parts) if not _repeats(p, said, least)), len(parts))
        echo = _hashes(" ".join(parts[:count]))
        whole = any(_shared(line.words, echo) >= _MOSTLY * len(line.words) for line in lines)
        ends = len(echo) > 1 and any(
            line.ending == echo and self.start < 2 * line.end - line.start for line in lines
        )
        if not echo or not (whole or ends or len(echo) >= _FEW):
            return "", heard
        if rest := " ".join(parts[count:]):
            self.start = self.end - (self.end - self.start) * len(rest) / len(heard)
        for line in (line for line in lines if line.words[-2:] == echo[-2:]):
            line.end = min(line.end, self.start if rest else self.end)
        return " ".join(parts[:count]), rest


def _repeats(sentence: str, said: list[int], least: float) -> bool:
    own = _hashes(sentence)
    answers = not _FIRST_PERSON.intersection(own) <= set(said)  # "I live in Leeds."
    return not answers and _shared(own, said) >= least * len(own)


def _shared(one: list[int], other: list[int]) -> int:
    blocks = SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks)
