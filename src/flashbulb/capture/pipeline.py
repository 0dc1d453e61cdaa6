"""The way of each moment from its entry to the store. `_decide` has every stage, in order.

A timeline's lock is held only between the stages, so no model holds up another source.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from flashbulb.capture.attribution import attribute
from flashbulb.capture.consent import ConsentFilter, is_control
from flashbulb.capture.cooldowns import Cooldowns
from flashbulb.capture.events import Events
from flashbulb.capture.moment import Moment
from flashbulb.capture.places import Places
from flashbulb.capture.selector import Choice, Selector, overruled
from flashbulb.capture.signals import SignalReader
from flashbulb.capture.timeline import Clearance, Need, Timeline, Waiting
from flashbulb.capture.timing import Timing
from flashbulb.capture.writer import SceneWriter
from flashbulb.config import Rules
from flashbulb.errors import ConfigError
from flashbulb.privacy.permissions import MEMORY_OFF, Permissions
from flashbulb.records import Decision, Event, Scene
from flashbulb.selection.affect import scored_pair

_MOST_WAITING = 256


@dataclass(eq=False)
class Pipeline:
    rules: Rules
    places: Places
    permissions: Permissions
    consent: ConsentFilter
    timing: Timing
    signals: SignalReader
    selector: Selector
    writer: SceneWriter
    cooldowns: Cooldowns
    events: Events

    def __post_init__(self) -> None:
        self.turn_at: float | None = None
        """When a turn last came in, on the monotonic clock. It is for health, and no rule."""

    def turn(self, turn: Moment) -> Decision:
        self.turn_at = time.monotonic()
        if not self.rules.enabled:
            return Decision(turn.person, turn.at, False, MEMORY_OFF, source=turn.source)
        with self.events.delivered():
            timeline = self.places.of(turn.source)
            self.end(self.places.take_stale())
            return self._decide(timeline, turn)

    def _decide(
        self, timeline: Timeline, turn: Moment, waited: Waiting | None = None, *, last: bool = False
    ) -> Decision:
        """A turn that has `waited` for its frame was attributed and cleared before."""
        with timeline.lock:
            # Whose is it?
            anyones = self.timing.is_anyones(turn)
            whose = attribute(timeline, turn, self.rules)
            witnesses = list(filter(None, whose.present or timeline.active))
            self.consent.review(timeline, witnesses, timeline.now or turn.at)
            cleared = {person: timeline.clearances[person] for person in witnesses}
            clearance = cleared.get(whose.person or "", Clearance())
            doubt = None if waited else self.timing.too_old(timeline, turn)
            doubt = doubt or (None if anyones else whose.doubt)
            hopeful = whose.open and not (anyones or last or self.selector.refusal(turn))
            if pending := hopeful and self._wait(timeline, Waiting(turn, "face")):
                doubt, cleared = "waiting for the nearest face to be recognised", {}

            # May it be stored, and is it to be judged now?
            bar = None
            if not doubt:
                # A stranger's words must not become the next person's.
                words = None if whose.present == [None] else turn.words
                turn = replace(turn, person=whose.person, words=words)
                bar = self.consent.refusal(timeline, turn.person, turn.at)
            if not (doubt or bar or waited):
                later = Waiting(turn, "check", anyones=anyones)
                put_off = self.timing.put_off(timeline, later, clearance.condition)
                doubt, pending = put_off or (None, False)
        if bar:
            return self._barred(turn, bar, clearance)
        if doubt:
            condition = clearance.condition if turn.person else None
            skipped = self.selector.skip(turn, condition, doubt, pending=pending)
            return self.report(skipped, cleared if turn.person or not anyones else {})

        # Is it worth keeping?
        policy = self.selector.policy(clearance.condition, turn.kind)
        signals = self.signals.of(turn, policy, disclosure=waited.disclosure if waited else None)
        choice = self.selector.choose(turn, clearance.condition, signals)
        if not (decision := choice.decision).kept:
            return self.report(decision, cleared)

        # With which picture?
        with timeline.lock:
            picture = self.timing.picture(timeline, turn, waited=bool(waited), last=last)
            reason = self.timing.no_frame(timeline, turn)
            hopeful = not (picture or last or timeline.expired(turn))
            if hopeful and self._wait(timeline, Waiting(turn, "frame", signals.disclosure)):
                reason = f"{decision.reason}; waiting for a frame of this person"
                decision = replace(decision, kept=False, pending=True, reason=reason)
            else:
                full = "too many were waiting for a frame"
                decision = overruled(decision, False, full if hopeful else reason)
        if picture is None:
            return self.report(decision, cleared)
        return self.store(replace(turn, picture=picture), choice, clearance)

    def store(self, moment: Moment, choice: Choice, clearance: Clearance) -> Decision:
        """Carry out a choice to keep a moment that has its picture."""
        person, facts, picture = moment.person or "", choice.facts, moment.picture
        if moment.affect and self.timing.meets_by_check(person, clearance.condition):
            facts = facts | {"scene_type": "first_meeting"}
        dated = replace(moment, at=self.timing.date(moment))
        decision = self.writer.try_to_write(dated, choice.decision, facts, clearance.mark)
        if decision.kept or moment.kind == "frame":
            turn = None if moment.kind == "frame" else choice.signals
            self.cooldowns.note(person, (picture or moment).source, decision.at, turn)
        return self.events.decided(decision)

    def report(self, decision: Decision, cleared: dict[str, Clearance]) -> Decision:
        """Log a decision with no scene: for its person, or else for whoever was there."""
        for person, clearance in cleared.items():
            if clearance.logs and decision.person in (None, person):
                self.writer.log(person, decision)
            if person == decision.person:
                decision = replace(decision, condition=clearance.condition)
        return self.events.decided(decision)

    def settle(self, timeline: Timeline, *, last: bool = False) -> Iterator[Decision]:
        """Decide the turns for which the newest frame is enough; after the `last`, all."""
        for need in ("face", "frame"):
            while waiting := self._take(timeline, need, last):
                waited = waiting if need == "frame" else None
                try:
                    yield self._decide(timeline, waiting.moment, waited, last=last)
                except Exception:
                    with timeline.lock:  # a write that fails is tried again
                        timeline.waiting.append(waiting)
                    raise

    def keep(self, moment: Moment, description: str | None) -> Scene:
        if not self.rules.enabled:
            raise ConfigError(f"Nothing was kept: {MEMORY_OFF}. Turn it on to store scenes.")
        reason = "kept by the caller, with no policy asked"
        decision = Decision(moment.person, moment.at, True, reason, memorability=1.0)
        facts = {"description": description} if description else {}
        mark = self.permissions.check(moment.person or "").mark
        with self.events.delivered():
            made = self.writer.write(moment, replace(decision, source=moment.source), facts, mark)
            self.events.decided(made)
        assert made.scene, "only a first meeting can be declined"
        return made.scene

    def review(self) -> None:
        """Someone's terms have changed: let go at once of what may no longer be held."""
        with self.events.delivered():
            for timeline in self.places.all():
                with timeline.lock:
                    if now := timeline.now:
                        self.consent.review(timeline, [], now)

    def erased(self, person: str, at: datetime) -> None:
        self.events.post(Event("erased", person, at))
        self.review()

    def finish(self) -> None:
        with self.events.delivered():
            self.end(self.places.take_all())

    def end(self, timelines: list[Timeline]) -> list[Decision]:
        """No more frames will come there: settle what is pending."""
        decisions = []
        for timeline in timelines:
            with timeline.lock:
                timeline.ended = True
                decisions += self.consent.review(timeline, [], timeline.now) if timeline.now else []
            decisions += self.settle(timeline, last=True)
            for source, camera in timeline.cameras.items():
                if camera.presence.active and camera.now:
                    self.events.post(Event("departed", camera.presence.active, camera.now, source))
                self.cooldowns.forget(source=source)
        return decisions

    def person_at(self, at: datetime, source: str) -> str | None:
        if (timeline := self.places.find(source)) is None:
            return None
        with timeline.lock:
            present = timeline.around(at)
        return present[0] if len(present) == 1 else None

    def _wait(self, timeline: Timeline, waiting: Waiting) -> bool:
        if timeline.ended or len(timeline.waiting_for(waiting.need)) >= _MOST_WAITING:
            return False
        timeline.waiting.append(waiting)
        return True

    def _take(self, timeline: Timeline, need: Need, last: bool) -> Waiting | None:
        def is_ready(turn: Moment) -> bool:
            if need == "frame":
                return self.timing.is_settled(timeline, turn)
            return not attribute(timeline, turn, self.rules).open

        with timeline.lock:
            for waiting in sorted(timeline.waiting_for(need), key=lambda one: one.moment.at):
                if last or is_ready(waiting.moment):
                    timeline.waiting.remove(waiting)
                    return waiting
        return None

    def _barred(self, turn: Moment, bar: str, clearance: Clearance) -> Decision:
        decision = Decision(turn.person, turn.at, False, bar, source=turn.source)
        if not (turn.person and is_control(clearance, turn.at)):
            return self.events.decided(replace(decision, condition=clearance.condition))
        label, intensity = scored_pair(turn.affect, self.rules)
        decision = replace(decision, kind=turn.kind, label=label, intensity=intensity)
        return self.report(decision, {turn.person: clearance})
