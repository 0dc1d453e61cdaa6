"""What one policy made of each turn and frame of a session."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from flashbulb.capture.watch import Viewer, give
from flashbulb.memory import SelectiveMemory
from flashbulb.records import Decision, Event, Scene
from flashbulb.sources.turns import Turn
from flashbulb.study.material import Material
from flashbulb.times import seconds_between

_WITHHELD = "off_record", "forget_last", "forget_topic"


@dataclass(frozen=True)
class Row:
    session: str
    offset: float
    end: float
    file: str | None
    input_row: int | None
    kind: str
    speaker: str | None
    words: str | None
    label: str | None
    intensity: float | None
    score: float
    threshold: float | None
    kept: bool
    picture: bool
    by_policy: bool
    reason: str
    scene_id: str | None


class Recorder:
    """Follows one memory through one session."""

    def __init__(
        self, memory: SelectiveMemory, material: Material, on_decision: Callable[[datetime], object]
    ) -> None:
        self._memory, self._material, self._on_decision = memory, material, on_decision
        self._given: list[Turn] = []
        self._words: dict[int, str | None] = {}
        self._decided: dict[tuple[int | None, datetime], Decision] = {}
        self.stop = memory.subscribe(self._hear)

    def give(self, viewer: Viewer, turn: Turn) -> None:
        if turn.words and not (turn.affect and turn.affect.suppress_storage):
            who = {"person": turn.person, "speaker": turn.speaker}
            self._words[len(self._given)] = self._memory.screen(turn.words, at=turn.at, **who).words
        self._given.append(turn)
        if give(viewer, turn).obeyed == "forget_last":
            for number in reversed(range(len(self._given) - 1)):
                self._words[number] = None
                if self._given[number].words and not self._given[number].speaker:
                    break

    def rows(self, scenes: dict[str, Scene]) -> list[Row]:
        """`scenes` are those that are left once all is played."""
        checked = {number for (number, _), d in self._decided.items() if not d.pending}
        rows = [
            self._row(number, decision, scenes)
            for (number, _), decision in self._decided.items()
            if not (decision.pending and number in checked)
        ]
        return sorted(rows, key=lambda row: row.offset)

    def _hear(self, event: Event) -> None:
        if decision := event.decision:
            key = self._turn_of(decision), decision.at
            unjudged = key[0] is None and not (decision.kept or decision.kind)  # as in a cooldown
            if not (unjudged or (key in self._decided and self._decided[key].kept)):
                self._decided[key] = decision
                self._on_decision(decision.at)

    def _turn_of(self, decision: Decision) -> int | None:
        if decision.kind == "frame" or (decision.kind is None and decision.policy):
            return None
        speaker = decision.said_by if decision.said_by == "agent" else None
        numbers = range(len(self._given) - 1, -1, -1)
        for number in numbers:
            if (turn := self._given[number]).at < decision.at:
                break
            if (turn.at, turn.speaker) == (decision.at, speaker):
                return number
        # Nadine's timer judges the latest affect, at the time of a frame.
        theirs = (number for number in numbers if not self._given[number].speaker)
        return next(theirs, None) if decision.kind == "affect" else None

    def _row(self, number: int | None, decision: Decision, scenes: dict[str, Scene]) -> Row:
        turn, start = None if number is None else self._given[number], self._material.start
        scene = decision.scene and scenes.get(decision.scene.id)
        if decision.pending:
            decision = replace(decision, reason="no check came before the next affect, or the end")
        elif decision.kept and not scene:
            decision = replace(decision, reason="it was erased at their request", by_policy=False)
        words = None if number is None or decision.obeyed in _WITHHELD else self._words.get(number)
        lost = bool(turn and turn.words and not words)
        end = turn.until if turn and turn.at == decision.at else decision.at
        return Row(
            self._material.name,
            round(seconds_between(start, decision.at), 3),
            round(seconds_between(start, end), 3),
            Path(turn.file).name if turn else None,
            turn.row if turn else None,
            "frame" if turn is None else "words" if turn.words else "affect",
            turn.speaker if turn else None,
            words,
            decision.label if turn is None or turn.affect else None,
            decision.intensity if turn is None or turn.affect else None,
            round(decision.memorability, 4),
            decision.threshold,
            bool(scene),
            bool(scene and scene.has_picture),
            decision.by_policy and not lost,
            decision.reason,
            scene.id if scene else None,
        )
