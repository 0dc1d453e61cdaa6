"""The last few turns with each person: what a turn answers, and what lies beside it."""

import threading
from bisect import insort
from dataclasses import dataclass, field

from flashbulb.capture.moment import Moment
from flashbulb.records import CONVERSATION_GAP
from flashbulb.times import seconds_between

_TURNS, _PEOPLE = 8, 1000


@dataclass(eq=False)
class Said:
    turn: Moment
    """With no words if they are off the record."""
    kept: bool = False
    mark: str = ""
    """Of the person's terms then. After an erasure it is another, and the words are void."""
    secrets: list[str] = field(default_factory=list, repr=False)
    """What was blanked in it, to be blanked in a reply too."""
    echo: frozenset[int] = frozenset()
    """The hashes of its stems, if it was off the record."""
    closed: bool = False
    """Whether the reply to it may not be stored."""
    scene_id: str | None = None
    then_asked: str | None = None
    """The kind of secret that a reply asked for, if that reply was not stored."""


class RecentTurns:
    """All places share one, since a conversation follows its person."""

    def __init__(self) -> None:
        self._turns: dict[str, list[Said]] = {}
        self._lock = threading.Lock()

    def add(self, said: Said) -> Said:
        person = said.turn.person or ""
        with self._lock:
            held = self._turns.pop(person, [])
            insort(held, said, key=lambda one: one.turn.at)
            self._turns[person] = [one for one in held[-_TURNS:] if _is_near(one, said.turn)]
            while len(self._turns) > _PEOPLE:
                del self._turns[next(iter(self._turns))]
        return said

    def near(self, turn: Moment) -> list[Said]:
        """Oldest first. Some may be later: an appraisal can come after the reply."""
        with self._lock:
            return [said for said in self._turns.get(turn.person or "", ()) if _is_near(said, turn)]

    def scene_of(self, turn: Moment) -> str | None:
        """The id of its scene, if these are the last words that were heard and were kept."""
        spoken = [said for said in self.near(turn) if said.turn.words]
        return spoken[-1].scene_id if spoken and spoken[-1].turn.words == turn.words else None

    def drop(self, person: str) -> None:
        with self._lock:
            self._turns.pop(person, None)


def _is_near(said: Said, turn: Moment) -> bool:
    return abs(seconds_between(said.turn.at, turn.at)) <= CONVERSATION_GAP
