"""The way of each frame and affect through capture. One lock makes it safe for many threads."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from flashbulb.capture.cooldowns import Cooldowns
from flashbulb.capture.events import Events
from flashbulb.capture.frames import Shot
from flashbulb.capture.judge import Judge
from flashbulb.capture.keeper import Keeper
from flashbulb.capture.triggers import EventTrigger, IntervalTrigger
from flashbulb.capture.view import View
from flashbulb.config import Config
from flashbulb.errors import ConfigError
from flashbulb.records import Affect, Decision, Event, Frame, Scene, Sighting
from flashbulb.selection.policies import Policy
from flashbulb.selection.quality import assess
from flashbulb.store.decisions import DecisionLog

OFF = "visual memory is off (NADINE_ENABLE_VISUAL_MEMORY, or selective_memory.enabled)"

_MAX_SOURCES = 32


class Capture:
    def __init__(
        self, config: Config, policy: Policy, keeper: Keeper, log: DecisionLog, events: Events
    ) -> None:
        self._config = config
        self._rules = rules = config.selective_memory
        self._keeper = keeper
        self._log = log
        self._events = events
        self._cooldowns = Cooldowns(rules)
        self._judge = Judge(rules, policy, keeper, self._cooldowns)
        self._on_event = EventTrigger(rules, self._judge)
        self._on_interval = IntervalTrigger(rules, self._judge, self._cooldowns)
        self._views: dict[str, View] = {}
        self._lock = threading.Lock()

    def see(self, frame: Frame, person: str | None) -> Sighting:
        with self._turn():
            decisions = []
            if self._view(frame.source).stepped_back(frame.at):
                decisions += self._end(frame.source)
            view = self._view(frame.source)
            self._follow(view, frame, person)
            if self._rules.enabled:
                decisions += self._record(self._look(view, frame, person))
            return Sighting(view.presence.active, decisions=tuple(decisions))

    def feel(self, affect: Affect) -> Decision:
        if not self._rules.enabled:
            return Decision(affect.person, affect.at, False, OFF, source=affect.source)
        with self._turn():
            view = self._view(affect.source)
            if affect.person:
                self._keeper.admit(affect.person)
            people = [affect.person] if affect.person else view.presence.around(affect.at)
            if refusal := self._unplaceable(view, affect, people):
                # Nobody's decision, but each of those present may want to know why.
                witnesses = people or filter(None, [view.presence.active])
                return self._record([self._judge.skip(affect, refusal)], witnesses)[0]
            return self._record(self._appraise(view, affect, people))[-1]

    def keep(
        self, frame: Frame, person: str, utterance: str | None, description: str | None
    ) -> Scene:
        if not self._rules.enabled:
            raise ConfigError(f"Nothing was kept: {OFF}. Turn it on to store scenes.")
        reason = "kept by the caller, with no policy asked"
        facts = {"memorability": 1.0, "reason": reason, "user_message": utterance}
        if description:
            facts["description"] = description
        shot = Shot.of(frame, person)
        with self._turn():
            self._keeper.admit(person)
            outcome = self._keeper.keep(shot, frame.at, facts)
            assert outcome, "only a first meeting can be declined"
            scene = outcome[0]
            decision = Decision(person, frame.at, True, reason, memorability=1.0, scene=scene)
            self._record([replace(decision, source=frame.source)])
            return scene

    def end(self) -> None:
        """No more frames will come: settle what is pending, and let go of what is held."""
        with self._turn():
            for source in list(self._views):
                self._end(source)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        finally:
            self._events.deliver()

    def _view(self, source: str) -> View:
        # Moved to the end, so that the first is the one that has been silent for longest.
        view = self._views.pop(source) if source in self._views else View(self._config)
        self._views[source] = view
        if len(self._views) > _MAX_SOURCES:
            self._end(next(iter(self._views)))
        return view

    def _end(self, source: str) -> list[Decision]:
        view = self._views.pop(source)
        decisions = self._record(self._on_event.see(view, last=True))
        if view.presence.active and view.now:
            self._events.post(Event("departed", view.presence.active, view.now, source))
        self._cooldowns.reset(source)
        return decisions

    def _follow(self, view: View, frame: Frame, person: str | None) -> None:
        presence = view.presence
        leaving = presence.ends_visit(person, frame.at)
        arriving = person is not None and (leaving or person != presence.active)
        if person and arriving and self._rules.enabled:
            self._keeper.admit(person)  # first, so that a refused id changes nothing
        if leaving:
            self._events.post(Event("departed", presence.active, frame.at, frame.source))
            presence.active = None
        if arriving:
            self._events.post(Event("arrived", person, frame.at, frame.source))
            view.greeted = False
        if person:
            presence.note(person, frame.at)
        view.advance(frame, person)

    def _look(self, view: View, frame: Frame, person: str | None) -> Iterator[Decision]:
        if person:
            quality = assess(frame.image)
            if self._rules.frame == "moment":
                view.frames.add(frame, person, quality)
            if self._rules.first_meeting == "sight" and not view.greeted and not quality.flaw:
                meeting = self._judge.meet(Shot.of(frame, person, quality))
                view.greeted = True
                if meeting:
                    view.checked[person] = frame.at
                    yield meeting
        yield from self._on_event.see(view)
        checking = person and self._rules.trigger == "interval"
        if person and checking and (decision := self._on_interval.see(view, frame, person)):
            yield decision

    def _unplaceable(self, view: View, affect: Affect, people: list[str]) -> str | None:
        """Why the affect cannot be tied to a time and a person, if it cannot."""
        history = self._rules.frame_history
        if self._rules.frame == "moment" and view.age(affect) > history:
            return f"too old: its moment is before the {history:g} s of frames that are held"
        if len(people) > 1 and self._rules.guards:
            return f"ambiguous: it names nobody, and {len(people)} people were active around then"
        if not people and not self._is_anyones(affect):
            return "it names nobody, and no known person was there"
        return None

    def _is_anyones(self, affect: Affect) -> bool:
        """Nadine's timer has one latest affect, which the check of whoever is in view takes."""
        unguarded_timer = self._rules.trigger == "interval" and not self._rules.guards
        return unguarded_timer and affect.person is None and not self._judge.requested(affect)

    def _appraise(self, view: View, affect: Affect, people: list[str]) -> Iterator[Decision]:
        if self._is_anyones(affect):
            yield replace(self._on_interval.feel(view, affect), person=next(iter(people), None))
            return
        affect = replace(affect, person=people[0])
        if self._rules.trigger == "interval" and not self._judge.requested(affect):
            yield self._on_interval.feel(view, affect)
        else:
            yield from self._on_event.feel(view, affect, people[0])

    def _record(
        self, decisions: Iterable[Decision], witnesses: Iterable[str] = ()
    ) -> list[Decision]:
        made = []
        for decision in decisions:
            for person in [decision.person] if decision.person else witnesses:
                self._log.add(person, decision)
            event = Event(
                "decided", decision.person, decision.at, decision.source, decision, decision.scene
            )
            self._events.post(event)
            made.append(decision)
        return made
