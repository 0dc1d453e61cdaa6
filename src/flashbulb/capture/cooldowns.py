"""What was stored for each person lately, from any source: for cooldowns and repeats."""

import threading
from collections import deque
from dataclasses import dataclass
from datetime import datetime

from flashbulb.capture.timeline import JITTER
from flashbulb.config import Rules
from flashbulb.selection.base import Signals
from flashbulb.text import words
from flashbulb.times import seconds_between

_HELD = 4096  # far more than are stored in the minute that an affect may be late


@dataclass(frozen=True)
class _Stored:
    person: str
    source: str
    moment: datetime
    label: str
    words: int | None  # a hash, so that long utterances take no room


class Cooldowns:
    def __init__(self, rules: Rules) -> None:
        self._cooldown = rules.cooldown
        self._stored: deque[_Stored] = deque(maxlen=_HELD)
        self._last: dict[tuple[str, str], datetime] = {}
        self._lock = threading.Lock()

    def note(self, person: str, source: str, at: datetime | None, turn: Signals | None) -> None:
        """A store. One with a picture was decided `at`, and a frame by itself has no `turn`."""
        with self._lock:
            if at:
                self._last[person, source] = at
            if turn:
                self._stored.append(_Stored(person, source, turn.at, turn.label, _said(turn)))

    def remaining(self, person: str, now: datetime) -> float:
        with self._lock:
            ages = [
                seconds_between(at, now) for (who, _), at in self._last.items() if who == person
            ]
        return max([0.0, *(self._cooldown - age for age in ages if age >= -JITTER)])

    def is_repeat(self, person: str, turn: Signals) -> bool:
        """The same label with the same words, or none, close before or after a stored moment."""
        said = _said(turn)
        with self._lock:
            return any(
                (stored.person, stored.label) == (person, turn.label)
                and said in (None, stored.words)
                and abs(seconds_between(stored.moment, turn.at)) < self._cooldown
                for stored in self._stored
            )

    def forget(self, *, person: str | None = None, source: str | None = None) -> None:
        with self._lock:
            rest = (s for s in self._stored if s.person != person and s.source != source)
            self._stored = deque(rest, maxlen=_HELD)
            self._last = {
                k: at for k, at in self._last.items() if k[0] != person and k[1] != source
            }


def _said(signals: Signals) -> int | None:
    if not signals.utterance:
        return None
    return hash(tuple(words(signals.utterance)) or signals.utterance)
