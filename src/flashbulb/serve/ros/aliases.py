"""Two ids that the robot has found to be one person."""

import logging
import threading

from flashbulb.errors import ConsentError, FlashbulbError
from flashbulb.ids import person_id
from flashbulb.memory import SelectiveMemory
from flashbulb.privacy.former_ids import former_ids
from flashbulb.serve.ros.faults import Faults

log = logging.getLogger(__name__)


class Aliases:
    """They are merged as soon as consent allows. Until then, what bars one id bars both."""

    def __init__(self, memory: SelectiveMemory, faults: Faults) -> None:
        self._memory = memory
        self._faults = faults
        self._merged: dict[str, str] = {}
        self._pending: dict[str, str] = {}
        self.lock = threading.Lock()
        """Held while storing on another thread, or a merged id would be made anew."""

    def load(self) -> None:
        """The merges of earlier runs: a robot that has restarted may use an old id again."""
        people = self._memory.people()
        for person in people:
            former = {*former_ids(self._memory.store, person)} - {*people}
            self._merged |= dict.fromkeys(former, person)

    def note(self, person: str, alias: str) -> None:
        """It does not touch the store, so the executor may call it."""
        if self._current(person) != self._current(alias):
            self._pending[person] = alias

    def settle(self) -> None:
        for pair in list(self._pending.items()):
            person, into = map(self._current, pair)
            try:
                with self.lock:
                    if person != into:
                        self._merge(person_id(person), person_id(into))
                        self._merged[person] = into
                    del self._pending[pair[0]]
            except FlashbulbError as error:
                self._faults.warn(
                    f"{person} is an alias of {into}, and is not merged yet. {error}",
                    f"alias {person}",
                )

    def resolve(self, person: str) -> str:
        """The id to store and recall them under."""
        pairs = [{*map(self._current, pair)} for pair in list(self._pending.items())]
        same = [self._current(person)]
        for one in same:  # it grows on the way
            same += sorted({other for pair in pairs if one in pair for other in pair} - {*same})
        for bar in (self._memory.why_not_recalled, self._memory.why_not_stored):
            if same[1:] and (barred := next(filter(bar, same), None)):
                return barred
        return same[0]

    def _current(self, person: str) -> str:
        while person in self._merged:
            person = self._merged[person]
        return person

    def _merge(self, person: str, into: str) -> None:
        memory, store = self._memory, self._memory.store
        if not (store.has(person) or memory.terms(person).erased):
            return
        # An id is not made for a merge that will be refused.
        if not store.has(into) or memory.terms(person).erased:
            for one in (person, into):
                if bar := memory.why_not_stored(one):
                    raise ConsentError(f"Nothing is stored for {one!r}: {bar}.")
            store.admit(into)
        memory.merge(person, into)
        log.info("%s is an alias of %s, and was merged.", person, into)
