"""Erasing what a person takes back. What an outage puts out of reach is erased on delivery."""

import json
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from difflib import SequenceMatcher

from flashbulb.capture.moment import Moment
from flashbulb.config import Config
from flashbulb.errors import ErasedError, StoreAwayError, StoreError, UnknownPersonError
from flashbulb.privacy.erasure import Eraser
from flashbulb.privacy.last_turn import as_note, is_superseded, spoke_after
from flashbulb.records import AGENT, CONVERSATION_GAP, JUST_NOW, Decision, Receipt
from flashbulb.sensitive import blanked, secrets_in
from flashbulb.store.base import DECISION_LOG, LAST_TURN
from flashbulb.store.codecs import as_record
from flashbulb.store.decisions import DecisionLog
from flashbulb.store.failover import Failover
from flashbulb.store.spool import Spool
from flashbulb.text import words
from flashbulb.times import seconds_between, time_of

_TELLING = 3  # words; fewer, such as "Yes.", mean something else each time
AROUND_A_REFUSAL = 5.0
"""Seconds in which a frame or a feeling belongs to what was said off the record."""

RETRACTIONS = "retractions"
"""The folder of a spool's blobs that each note a turn to be erased, by times alone."""


@dataclass(eq=False)
class Retractions:
    config: Config
    store: Failover
    decisions: DecisionLog
    spool: Spool | None
    eraser: Eraser
    erase: Callable[[str, Collection[str], Collection[datetime]], Receipt]
    """As `eraser`, and this process lets go at once of what it holds."""

    def last_turn(
        self, person: str, at: datetime, start: datetime | None
    ) -> tuple[tuple[str, ...], bool]:
        """Erase it with its reply. Gives the ids, and whether nothing is left for a delivery."""
        spool, after = self.spool, self._after(person)
        # The database may be back, and not yet have been given that turn.
        if spool is None or not spool.store.log(person, DECISION_LOG):
            with nullcontext() if spool is None else suppress(StoreAwayError):
                logged = self.decisions.read(person)
                taken = self._since(person, logged, self._start(logged, at, start, after), at)
                return self.erase(person, *taken).scene_ids, True
        assert spool is not None
        with spool.store.lock(person):
            spool.store.admit(person)
            logged = DecisionLog(self.config, spool.store, spool.scenes).read(person)
            start = self._start(logged, at, start, after)
            self._note(person, f"{RETRACTIONS}/{time.time_ns()}.json", start, at, after)
            ids = self._since(person, logged, start, at)[0]
            for scene_id in ids:
                spool.store.remove_scene(person, scene_id)
        return tuple(sorted(ids)), False

    def is_last(self, said: Moment, turn: Moment) -> bool:
        """They may have spoken since: to another process, or during a pause."""
        person = turn.person or ""
        with suppress(StoreAwayError):
            logged = self.decisions.read(person)
            return said.at == self._start(logged, turn.at, turn.last_turn, self._after(person))
        return False

    def tellings(self, person: str, said: str, at: datetime) -> list[str]:
        """The scenes with these words, which may be a repeat, and their photos and replies."""
        said, ids, since = blanked(said, secrets_in(said)), [], None
        if len(words(said)) < _TELLING:
            return []
        scenes = self.store.around(person, at, JUST_NOW)
        own = [s for s in scenes if s.utterance and not s.speaker]
        times = {s.at for s in own if _is_same(s.utterance or "", said)}
        for scene in scenes:
            if scene.at in times:
                since = scene.at
            elif not (scene.speaker == AGENT and since):
                since = None if scene.utterance else since
                continue
            ids += [scene.id] * (seconds_between(since, scene.at) <= CONVERSATION_GAP)
        return ids

    def those_left(self, person: str, ids: list[str]) -> tuple[str, ...]:
        """Erase those of them that are still there."""
        left = sorted(self.store.some(person, ids))
        self._erase_now(person, left)
        return tuple(left)

    def passed_over(self, turn: Moment) -> None:
        """They spoke when nothing could be logged, so the log's last turn is not their last."""
        person, at, spool = turn.person or "", turn.at, self.spool
        after = self._after(person)
        if after and 0 <= seconds_between(at, after) <= JUST_NOW:  # a late appraisal
            return
        last: datetime | None = at  # while the log cannot be read whole
        if spool is None or not spool.store.log(person, DECISION_LOG):
            with suppress(StoreAwayError):
                logged = self.decisions.read(person)
                last = self._start(logged, at, turn.last_turn, after)
                said = (d.scene.utterance for d in logged if d.scene and d.at == last)
                if last == at or turn.words in said:  # it is that turn again, with its appraisal
                    return
        if last:
            with suppress(StoreError):  # a turn that stores nothing must not fail on a full disk
                self.store.put_blob(person, LAST_TURN, as_note(last))

    def replies_after(self, person: str, at: datetime) -> bool:
        """Erase the agent's reply to that turn. Gives whether there was one."""
        ids = []
        later = self.store.around(person, at, 0, CONVERSATION_GAP)
        for scene in (s for s in later if s.at > at and s.utterance):
            if not scene.speaker:
                break
            ids.append(scene.id)
        return self._erase_now(person, ids)

    def pictures_during(self, turn: Moment) -> None:
        """Erase the frames that were kept while a spoken turn was not yet known to be refused."""
        if turn.until and turn.person:
            length = seconds_between(turn.at, turn.until) + AROUND_A_REFUSAL
            ids = [
                s.id for s in self.store.around(turn.person, turn.at, 0, length) if not s.utterance
            ]
            self._erase_now(turn.person, ids)

    def _erase_now(self, person: str, ids: list[str]) -> bool:
        try:
            if ids:
                self.erase(person, ids, [])
        except StoreAwayError:
            if (spool := self.spool) is None:
                raise
            with spool.store.lock(person):
                for scene_id in ids:
                    spool.store.remove_scene(person, scene_id)
        return bool(ids)

    def deliver(self, person: str, name: str) -> None:
        """Carry out one of the spool's notes. The caller holds the spool's lock."""
        assert self.spool is not None
        if not (note := as_record(self.spool.store.blob(person, name))):
            return
        at, start = (t and datetime.fromisoformat(t) for t in (note["at"], note["start"]))
        logged = [d for d in self.decisions.read(person) if (d.at, d.obeyed) != (at, "forget_last")]
        after = time_of({"at": note.get("after")})
        if start := self._start(logged, at, start, after):
            # Or, after a crash, the turn before that one would go too.
            self._note(person, name, start, at, after)
            ids, turns = self._since(person, logged, start, at)
            with suppress(ErasedError, UnknownPersonError):
                self.eraser.scenes(person, ids, None, dry_run=False, turns=turns)

    def _after(self, person: str) -> datetime | None:
        return spoke_after(self.store.blob(person, LAST_TURN))

    def _note(
        self, person: str, name: str, start: datetime | None, at: datetime, after: datetime | None
    ) -> None:
        assert self.spool is not None
        times = {"start": start, "at": at, "after": after}
        note = {key: when and when.isoformat() for key, when in times.items()}
        self.spool.store.put_blob(person, name, json.dumps(note).encode())

    def _start(
        self,
        logged: Sequence[Decision],
        at: datetime,
        known: datetime | None,
        after: datetime | None,
    ) -> datetime | None:
        """When their last turn was, by the log and by what is `known` apart from it.

        None if it is known to have come `after` those.
        """
        own = [d for d in logged if d.said_by == "person" and d.at <= at]
        if self.config.selective_memory.trigger == "interval":
            # Nadine's timer judges one turn again and again.
            own = [d for d in own if d.pending or d.obeyed] or own
        times = [d.at for d in own] + ([known] if known and known <= at else [])
        last = max(times, default=None)
        if last is None or is_superseded(last, after, at):
            return None
        return last if seconds_between(last, at) <= JUST_NOW else None

    def _since(
        self, person: str, logged: Sequence[Decision], start: datetime | None, at: datetime
    ) -> tuple[set[str], list[datetime]]:
        """The scenes and the times of that turn and the reply."""
        if start is None:
            return set(), []
        last = [
            d for d in logged if d.said_by and d.at <= at and seconds_between(start, d.at) > -0.001
        ]
        said = {d.scene.utterance for d in last if d.scene and d.said_by == "person"}
        again = [
            scene.id
            for scene in self.store.around(person, start, AROUND_A_REFUSAL, AROUND_A_REFUSAL)
            if scene.utterance in said
        ]
        return {*again, *(d.scene.id for d in last if d.scene)}, [start, *(d.at for d in last)]


def _is_same(one: str, other: str) -> bool:
    """But for a slip of the pen, as when a message was edited."""
    these, those = words(one), words(other)
    differing = [(a, b) for a, b in zip(these, those, strict=False) if a != b]
    slips = (a.isalpha() and SequenceMatcher(None, a, b).ratio() > 0.85 for a, b in differing)
    return len(these) == len(those) and len(differing) < 2 and all(slips)
