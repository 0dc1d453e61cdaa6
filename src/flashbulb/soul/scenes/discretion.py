"""What of a soul's turn may be written down: nothing that was refused, and no secret."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from flashbulb.memory import SelectiveMemory
from flashbulb.privacy.conversations import DRAWN_ON, TURN
from flashbulb.sensitive import blanked, secrets_in
from flashbulb.soul.memory import CORE_REGION, Memory
from flashbulb.soul.perception import Perception
from flashbulb.soul.scenes.speech import is_speech
from flashbulb.soul.step import Turn
from flashbulb.soul.working_memory import WorkingMemory

RECALLED = "recalled"
"""The region that scenes are recalled into."""
STRANGER = "stranger"
"""The key of metadata that marks a memory of a turn with nobody known."""
OFF_RECORD = "off_record"
"""The key of metadata that marks what is never written."""

# It goes at the next turn, or a later reply or a summary would write it down after all.
_REFUSED = "refused"


class Discretion:
    def __init__(self, memory: SelectiveMemory) -> None:
        self._memory = memory
        self._secrets: dict[str | None, set[str]] = defaultdict(set)
        self._may_hold_refused = False  # so that most turns need not read all of working memory

    def screen(self, turn: Turn, held: WorkingMemory) -> WorkingMemory:
        """Note on the turn what it asks. Gives working memory without what was taken back."""
        said = turn.perception
        if not is_speech(said):
            self._secrets[said.person].update(secrets_in(said.content))
            return held if said.is_frame else self._without(held, None)
        person = said.person or self._memory.active_person(at=said.timestamp, source=said.source)
        screening = self._memory.screen(said.content, person=person, at=said.timestamp)
        turn.asks = screening.asks
        if turn.asks != "remember":
            self._secrets[person].update(screening.secrets)
        if turn.asks == "forget_last":
            own = (m for m in reversed(held) if m.role == "user" and not m.region)
            last = next((m.metadata for m in own if m.person == person), {})
            turn.takes_back = last.get(TURN, last.get("timestamp"))
        return self._without(held, turn.takes_back)

    def claim(self, memory: Memory, turn: Turn, after: WorkingMemory) -> Memory:
        """A memory that was made in that turn, marked with whose it is and where it came from."""
        if memory.region == CORE_REGION and not memory.person:
            return memory
        owner = memory.person or turn.person
        marks: dict[str, Any] = {TURN: turn.perception.milliseconds} | self._bars(owner, turn)
        if memory.role == "assistant":
            self._secrets[owner].update(secrets_in(memory.text))
            recalled = (m.metadata.get("scene_id") for m in after.with_only_regions(RECALLED))
            marks |= {DRAWN_ON: ids} if (ids := [*filter(None, recalled)]) else {}
        marks |= {} if owner else {STRANGER: True}
        if turn.refuses:
            marks[_REFUSED] = self._may_hold_refused = True
        return replace(memory, person=owner, metadata={**memory.metadata, **marks})

    def claim_reminder(self, perception: Perception, turn: Turn) -> Perception:
        marks = {TURN: turn.perception.milliseconds} | self._bars(perception.person, turn)
        return replace(perception, metadata=marks | dict(perception.metadata))

    def blanked(self, value: Any, person: str | None) -> Any:
        """Text, or JSON values with text in them."""
        if isinstance(value, str):
            return blanked(value, self._secrets.get(person, set()) | self._secrets[None])
        if isinstance(value, Mapping):
            return {key: self.blanked(one, person) for key, one in value.items()}
        return (
            [self.blanked(v, person) for v in value] if isinstance(value, list | tuple) else value
        )

    def forget(self, person: str) -> None:
        self._secrets.pop(person, None)

    def _bars(self, person: str | None, turn: Turn) -> dict[str, Any]:
        barred = turn.refuses or OFF_RECORD in turn.perception.metadata
        return (
            {OFF_RECORD: True} if barred or (person and self._memory.why_not_stored(person)) else {}
        )

    def _without(self, held: WorkingMemory, turn: int | None) -> WorkingMemory:
        def goes(memory: Memory) -> bool:
            marks = memory.metadata
            return _REFUSED in marks or (turn is not None and marks.get(TURN) == turn)

        if (self._may_hold_refused or turn is not None) and any(map(goes, held)):
            return held.filter(lambda memory: not goes(memory))
        self._may_hold_refused = False
        return held
