"""What one source has just said, for as long as the next utterance may go on from it."""

from dataclasses import dataclass, field
from datetime import datetime

from flashbulb.capture.moment import Moment
from flashbulb.stems import FUNCTION_WORDS, word_set
from flashbulb.text import words
from flashbulb.times import seconds_between

_BREATH, _SEARCHING = 1.5, 6.0  # seconds of pause after a sentence, and within one
_UNFINISHED = FUNCTION_WORDS - word_set(
    "it this that me you him her us them there here too now then"
)
_FEW, _MOST = 3, 8  # the words of what may be no sentence, whatever its full stop; and pieces


@dataclass(eq=False)
class Flow:
    pieces: list[Moment] = field(default_factory=list)
    """Of the last sentence, in order. There are none if it was `refused`."""
    refused: bool = False
    broke_off: bool = False
    end: datetime | None = None
    stream: object = None
    lost_at: datetime | None = None
    """The end of some speech that will never be written."""

    def goes_on_at(self, start: datetime, stream: object, *, timed: bool) -> bool:
        """Of two files with no time, only the words can tell."""
        if self.end is None or not (self.broke_off or timed or stream is self.stream):
            return False
        gap = seconds_between(self.end, start)
        return (gap > -1 or not timed) and gap < (_SEARCHING if self.broke_off else _BREATH)

    def add(self, turn: Moment, end: datetime, stream: object, *, refused: bool) -> None:
        last = self.pieces[-1].words or "" if self.pieces else ""
        is_open = self.broke_off or len(words(last)) <= _FEW
        self.pieces = [] if refused else [*self.pieces[-_MOST:] * is_open, turn]
        self.refused, self.end, self.stream = refused, end, stream
        text = turn.words or "."
        word = (words(text) or [""])[-1]
        unmarked = text.endswith("...") or text[-1] not in ".?!"
        self.broke_off = unmarked or word.isdigit() or word in _UNFINISHED

    def clear(self) -> None:
        self.pieces, self.refused, self.broke_off = [], False, False
