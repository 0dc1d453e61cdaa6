"""From a stream of REP-155 expressions to the few affects that it amounts to."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from flashbulb.records import Affect
from flashbulb.times import seconds_between

# The rest of hri_msgs' labels, such as tired or confused, mark no moment.
_LABELS = {
    **dict.fromkeys(["happy", "excited"], "happy"),
    **dict.fromkeys(["sad", "despaired", "disappointed", "rejected"], "sad"),
    **dict.fromkeys(["surprised", "amazed"], "surprise"),
    **dict.fromkeys(["scared", "horrified"], "fear"),
    **dict.fromkeys(["angry", "furious", "annoyed"], "anger"),
    "disgusted": "disgust",
}
_WEAKEST = 0.5
_HELD, _GAP, _APART = 1.0, 3.0, 60.0  # seconds


@dataclass
class _Look:
    label: str | None
    first: datetime
    last: datetime
    counted: bool = False


class Expressions:
    """One that is held counts once, and a person has at most one in a minute."""

    def __init__(self) -> None:
        self._looks: dict[str, _Look] = {}
        self._counted: dict[str, datetime] = {}

    def read(self, person: str, message: Any, at: datetime) -> Affect | None:
        # Classifiers fill in only the confidence.
        strength = min(max(abs(message.valence), abs(message.arousal)) or message.confidence, 1.0)
        label = _LABELS.get(message.expression) if strength >= _WEAKEST else None
        look = self._looks.get(person)
        if not look or look.label != label or seconds_between(look.last, at) > _GAP:
            look = self._looks[person] = _Look(label, at, at)
        look.last, before = at, self._counted.get(person)
        if not label or look.counted or seconds_between(look.first, at) < _HELD:
            return None
        look.counted = True
        if before and seconds_between(before, at) < _APART:
            return None
        self._counted[person], strength = at, round(strength, 3)
        return Affect(label, strength, at, person, user_label=label, user_intensity=strength)
