"""What of a soul's turn may be written down: nothing that was refused, and no secret."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from flashbulb.errors import ErasedError, StoreError
from flashbulb.memory import SelectiveMemory
from flashbulb.privacy.conversations import DRAWN_ON, RECALLED, TURN, scenes_behind
from flashbulb.privacy.last_turn import as_note, is_superseded, spoke_after
from flashbulb.records import JUST_NOW
from flashbulb.sensitive import blanked, secrets_in
from flashbulb.soul.memory import CORE_REGION, Memory
from flashbulb.soul.perception import Perception
from flashbulb.soul.scenes.speech import is_speech
from flashbulb.soul.step import Turn
from flashbulb.soul.working_memory import WorkingMemory
from flashbulb.store.base import LAST_TURN
from flashbulb.times import seconds_between

STRANGER = "stranger"
"""The key of metadata that marks a memory of a turn with nobody known."""
OFF_RECORD = "off_record"
"""The key of metadata that marks what is never written."""
TELLS_OF = "tells_of"
"""The key of metadata that holds a `stamp` for each person of whom a brief tells.

Visits have no ids, and others' belong in no folder but their own. So such a memory is never
written, and goes when a stamp changes.
"""

# It goes at the next turn, or a later reply or a summary would write it down after all.
_REFUSED = "refused"


def stamp(memory: SelectiveMemory, person: str) -> str | None:
    """It changes when anything of theirs is erased, corrected, moved or withheld."""
    return None if memory.why_not_recalled(person) else memory.terms(person).mark


class Discretion:
    def __init__(
        self, memory: SelectiveMemory, aside: Callable[[str, str], Sequence[Memory]]
    ) -> None:
        self._memory = memory
        self._aside = aside
        self._secrets: dict[str | None, set[str]] = defaultdict(set)
        self._may_hold_refused = False  # so that most turns need not read all of working memory
        self._may_tell_of_others = False  # likewise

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
            turn.takes_back = _turn_of(self._last_turn(turn, held, person))
        elif person and self._memory.why_not_stored(person):
            with suppress(ErasedError, StoreError):
                self._pass_over(turn, held, person)
        return self._without(held, turn.takes_back)

    def claim(self, memory: Memory, turn: Turn, after: WorkingMemory) -> Memory:
        """A memory that was made in that turn, marked with whose it is and where it came from."""
        if memory.region == CORE_REGION and not memory.person:
            return memory
        owner = memory.person or turn.person
        marks: dict[str, Any] = {TURN: turn.perception.milliseconds} | self._bars(owner, turn)
        if memory.role == "assistant":
            self._secrets[owner].update(secrets_in(memory.text))
        if memory.role != "user" and memory.region != RECALLED:  # a reply, or a summary
            marks |= self._sources(after.with_only_regions(RECALLED), owner)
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

    def without_lapsed(self, held: WorkingMemory) -> WorkingMemory:
        """Without what tells of someone whose stamp has changed. With none, the same object."""
        suspects = held if self._may_tell_of_others else held.with_only_regions(RECALLED)
        telling = [memory for memory in suspects if TELLS_OF in memory.metadata]
        self._may_tell_of_others = any(memory.region != RECALLED for memory in telling)
        lapsed = {
            memory.id
            for memory in telling
            for person, then in memory.metadata[TELLS_OF].items()
            if then is None or stamp(self._memory, person) != then
        }
        return held.filter(lambda memory: memory.id not in lapsed) if lapsed else held

    def forget(self, person: str) -> None:
        self._secrets.pop(person, None)

    def _last_turn(self, turn: Turn, held: WorkingMemory, person: str | None) -> Mapping[str, Any]:
        """The metadata of what they said last. Empty if that was never saved, and is gone."""
        last = _last_said([*held], person)
        if person is None:
            return last
        with suppress(StoreError):
            last = last or _last_said(self._aside(person, turn.mind.folder), person)
            after = spoke_after(self._memory.store.blob(person, LAST_TURN))
            if (when := _turn_of(last)) is not None and OFF_RECORD not in last:
                return {} if is_superseded(_time(when), after, turn.perception.timestamp) else last
        return last

    def _pass_over(self, turn: Turn, held: WorkingMemory, person: str) -> None:
        """This turn is not saved, and after a restart the one before must not go in its place."""
        last, store = self._last_turn(turn, held, person), self._memory.store
        if (when := _turn_of(last)) is None or OFF_RECORD in last or not store.has(person):
            return
        end = _time(when + 1)  # the log has it more finely than in milliseconds
        if 0 <= seconds_between(end, turn.perception.timestamp) <= JUST_NOW:
            with store.lock(person):
                store.put_blob(person, LAST_TURN, as_note(end))

    def _sources(self, recalled: WorkingMemory, owner: str | None) -> dict[str, Any]:
        ids = [*dict.fromkeys(one for m in recalled for one in scenes_behind(m.metadata))]
        stamps = (one for m in recalled for one in m.metadata.get(TELLS_OF, {}).items())
        others = {person: then for person, then in stamps if person != owner}
        self._may_tell_of_others |= bool(others)
        return {key: value for key, value in {DRAWN_ON: ids, TELLS_OF: others}.items() if value}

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


def _last_said(memories: Sequence[Memory], person: str | None) -> Mapping[str, Any]:
    own = (m for m in reversed(memories) if m.role == "user" and not m.region)
    return next((m.metadata for m in own if m.person == person), {})


def _turn_of(metadata: Mapping[str, Any]) -> int | None:
    turn = metadata.get(TURN, metadata.get("timestamp"))
    return turn if isinstance(turn, int) else None


def _time(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds / 1000, UTC)
