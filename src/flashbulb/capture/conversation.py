"""The last few turns with each person at a place: what a turn answers, and what lies beside it."""

from bisect import insort
from dataclasses import dataclass, replace

from flashbulb.capture.moment import Moment
from flashbulb.records import CONVERSATION_GAP
from flashbulb.times import seconds_between

_TURNS, _PEOPLE = 8, 1000


@dataclass(eq=False)
class Said:
    turn: Moment
    """With words only if they are the agent's: the person's are stored, or let go of."""
    kept: bool
    mark: str = ""
    """Of the person's terms then. After an erasure it is another, and this is void."""


class RecentTurns:
    def __init__(self) -> None:
        self._turns: dict[str, list[Said]] = {}

    def add(self, turn: Moment, kept: bool, mark: str) -> None:
        person = turn.person or ""
        held = self._turns.pop(person, [])
        bare = replace(turn, affect=None, picture=None, words=turn.words if turn.speaker else None)
        insort(held, Said(bare, kept, mark), key=lambda said: said.turn.at)
        self._turns[person] = [said for said in held[-_TURNS:] if _is_near(said, turn)]
        while len(self._turns) > _PEOPLE:
            del self._turns[next(iter(self._turns))]

    def around(self, turn: Moment, mark: str) -> tuple[Said | None, Said | None]:
        """The turns just before and after it. An appraisal can come later than the reply."""
        held = self._turns.get(turn.person or "", ())
        near = [said for said in held if said.mark == mark and _is_near(said, turn)]
        before = (said for said in reversed(near) if said.turn.at <= turn.at)
        return next(before, None), next((said for said in near if said.turn.at > turn.at), None)

    def drop(self, person: str) -> None:
        self._turns.pop(person, None)


def _is_near(said: Said, turn: Moment) -> bool:
    return abs(seconds_between(said.turn.at, turn.at)) <= CONVERSATION_GAP
