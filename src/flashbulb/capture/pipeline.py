"""The way of each moment from its entry to the store. `_decide` has every stage, in order.

A timeline's lock is held only between the stages, so no model holds up another source.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from flashbulb.capture.attribution import Attribution, attribute
from flashbulb.capture.consent import ConsentFilter, is_control
from flashbulb.capture.conversation import Said
from flashbulb.capture.cooldowns import Cooldowns
from flashbulb.capture.discretion import Discretion
from flashbulb.capture.events import Events
from flashbulb.capture.moment import Moment
from flashbulb.capture.places import Places
from flashbulb.capture.retractions import AROUND_A_REFUSAL
from flashbulb.capture.selector import BESIDE, Choice, Selector, overruled
from flashbulb.capture.signals import SignalReader
from flashbulb.capture.talk import Talk
from flashbulb.capture.timeline import Clearance, Need, Timeline, Waiting
from flashbulb.capture.timing import Timing
from flashbulb.capture.writer import ERASED_BEFORE, SceneWriter
from flashbulb.config import Rules
from flashbulb.errors import ConfigError
from flashbulb.privacy.permissions import MEMORY_OFF, Permissions
from flashbulb.records import Decision, Event, Scene, Visit, withheld
from flashbulb.selection.affect import scored_pair
from flashbulb.selection.commands import Command
from flashbulb.sensitive import blanked
from flashbulb.store.failover import Failover


@dataclass(eq=False)
class Pipeline:
    rules: Rules
    places: Places
    permissions: Permissions
    consent: ConsentFilter
    timing: Timing
    signals: SignalReader
    selector: Selector
    discretion: Discretion
    writer: SceneWriter
    scenes: Failover
    cooldowns: Cooldowns
    events: Events

    def __post_init__(self) -> None:
        self.turn_at: float | None = None
        """When a turn last came in, on the monotonic clock. It is for health, and no rule."""

    def turn(self, turn: Moment) -> Decision:
        self.turn_at = time.monotonic()
        if not self.rules.enabled:
            return Decision(turn.person, turn.at, False, MEMORY_OFF, source=turn.source)
        self.scenes.named(turn.person)
        with self.events.delivered():
            timeline = self.places.of(turn.source)
            self.end(self.places.take_stale())
            timeline.turn_at = turn.at
            if turn.said_by == "agent":
                self.places.own_voice.note(turn)
            return self._decide(timeline, self.discretion.read(turn))

    def _decide(
        self, timeline: Timeline, turn: Moment, waited: Waiting | None = None, *, last: bool = False
    ) -> Decision:
        """A turn that has `waited` for its frame was attributed and cleared before."""
        with timeline.lock:
            # Whose is it?
            whose = attribute(timeline, turn, self.rules, strict=self.rules.guards)
            cleared = self._clear(timeline, whose.present or timeline.active, turn.at)
            clearance = cleared.get(whose.person or "", Clearance())
            condition, anyones = clearance.condition, self.timing.is_anyones(turn)
            alone = self.selector.stores_words(turn, condition)
            if anyones or (whose.away and not alone):  # then it is a frame that says whose it is
                whose = Attribution(whose.present)
            late = (
                None if waited or (alone and turn.person) else self.timing.too_old(timeline, turn)
            )
            hope = whose.open and not (last or self.selector.refusal(turn, condition))
            pending, why_not = hope and timeline.wait(Waiting(turn, "face")), late or whose.doubt
            if pending:
                why_not, cleared = "waiting for the nearest face to be recognised", {}

            # May anything of theirs be stored?
            if not why_not:
                # A stranger's words must not become the next person's.
                words = None if whose.present == [None] else turn.words
                turn = replace(turn, person=whose.person, words=words)
                bar = self.consent.refusal(timeline, turn.person, turn.at)
        if why_not:
            skipped = self.selector.skip(turn, turn.person and condition, why_not, pending=pending)
            return self.report(skipped, cleared)
        if bar:
            return self._barred(turn, bar, clearance)

        # What do they ask of the memory, and what must stay out of it?
        said = Said(turn) if waited else self.discretion.obey(turn, clearance.mark)
        with timeline.lock:
            if isinstance(said, Decision):
                if turn.said_by == "person":
                    end = (turn.until or turn.at) + timedelta(seconds=AROUND_A_REFUSAL)
                    timeline.look_away(turn.person or "", end)
                return self.report(said, cleared if turn.person else {})
            if turn.said_by == "person":
                timeline.unseen_until.pop(turn.person or "", None)
            with_photo = turn.with_photo or timeline.has_new_photo(turn)
            turn = replace(_screened(said), with_photo=with_photo)

            # Is it judged now, or at Nadine's next check?
            later = Waiting(turn, "check", anyones=anyones)
            put_off = None if waited else self.timing.put_off(timeline, later, condition)
        if put_off:
            skipped = self.selector.skip(turn, condition, put_off[0], pending=put_off[1])
            return self.report(skipped, cleared if turn.person else {})
        if alone and (earlier := self.discretion.asked_back(said)):
            self._keep_whole(timeline, earlier)

        # Is it worth keeping?
        talk = self.talk(turn, clearance, said)
        policy = self.selector.policy(condition, turn.kind)
        signals = self.signals.of(turn, policy, disclosure=waited.disclosure if waited else None)
        choice = self.selector.choose(turn, condition, signals, talk)
        choice = replace(choice, decision=replace(choice.decision, blanked=bool(said.secrets)))
        if not (decision := choice.decision).kept:
            return self.report(decision, cleared)

        # With which picture? Words do not wait for one, and anything else does.
        with timeline.lock:
            picture = self.timing.picture(timeline, turn, waited=bool(waited), last=last)
            hope = not (picture or last or timeline.expired(turn))
            if not (picture or alone):
                if hope and timeline.wait(Waiting(turn, "frame", signals.disclosure)):
                    reason = f"{decision.reason}; waiting for a frame of this person"
                    decision = replace(decision, kept=False, pending=True, reason=reason)
                else:
                    decision = overruled(decision, False, self.timing.no_frame(timeline, turn))
                return self.report(decision, cleared)

        # Write it, with the agent's words beside it.
        decision = self.store(replace(turn, picture=picture), choice, clearance, talk)
        said.kept, said.scene_id = decision.kept, decision.scene.id if decision.scene else None
        if hope and choice.pictured and decision.scene:
            with timeline.lock:
                bare = Moment(turn.person, turn.at, turn.source, estimated=turn.estimated)
                timeline.wait(Waiting(bare, "picture", scene_id=decision.scene.id))
        return decision

    def _keep_whole(self, timeline: Timeline, said: Said) -> None:
        """An earlier turn, which was let go or was blanked."""
        turn = replace(said.turn, command=Command("remember"))
        if not (said.scene_id and self.writer.unblank(turn, said.scene_id, said.mark)):
            self._decide(timeline, turn, Waiting(turn, "frame"))

    def talk(self, turn: Moment, clearance: Clearance, own: Said | None = None) -> Talk | None:
        if not self.selector.stores_words(turn, clearance.condition):
            return None
        near = [
            s for s in self.places.turns.near(turn) if s is not own and s.mark == clearance.mark
        ]
        return Talk(self.rules, self.signals, self.scenes, turn, near)

    def store(
        self,
        moment: Moment,
        choice: Choice,
        clearance: Clearance,
        talk: Talk | None = None,
    ) -> Decision:
        """Carry out a choice to keep."""
        person, facts, mark = moment.person or "", choice.facts, clearance.mark
        moment = moment if choice.pictured else replace(moment, picture=None)
        picture, beside = moment.picture, talk.beside() if talk and not moment.speaker else []
        if picture and moment.affect and self.timing.meets_by_check(moment, clearance.condition):
            facts = facts | {"scene_type": "first_meeting"}
        # With another frame or with none, the same turn is still the same scene.
        if held := choice.stored or (talk and talk.twin(facts.get("emotion_label"))):
            reason = f"{choice.decision.reason}; it was stored already"
            again = replace(choice.decision, scene=held, reason=reason)
            return self.report(again, {person: clearance})
        dated = replace(moment, at=self.timing.date(moment))
        decision = self.events.decided(
            self.writer.try_to_write(dated, choice.decision, facts, mark)
        )
        if moment.kind == "frame":
            self.cooldowns.note(person, moment.source, decision.at, None)
        elif decision.kept or decision.reason == ERASED_BEFORE:  # a replay takes the same course
            source = (picture or moment).source
            self.cooldowns.note(person, source, decision.at if picture else None, choice.signals)
        for said in beside if decision.kept else ():
            line, said.kept = _screened(said), True
            kept = Decision(
                person, line.at, True, BESIDE, source=line.source, kind="words", said_by="agent"
            )
            self.events.decided(self.writer.try_to_write(line, kept, {}, mark))
        return decision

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
        while waiting := self._take(timeline, "picture", last):
            turn, person = waiting.moment, waiting.moment.person or ""
            with timeline.lock:
                picture = self.timing.picture(timeline, turn, waited=True, last=last)
                mark = timeline.clearances.get(person, Clearance()).mark
            if picture and waiting.scene_id:
                self.writer.add_picture(person, waiting.scene_id, picture, mark)

    def keep(self, moment: Moment, description: str | None) -> Scene:
        if not self.rules.enabled:
            raise ConfigError(f"Nothing was kept: {MEMORY_OFF}. Turn it on to store scenes.")
        reason = "kept by the caller, with no policy asked"
        decision = Decision(
            moment.person, moment.at, True, reason, memorability=1.0, said_by=moment.said_by
        )
        facts = {"description": description} if description else {}
        mark = self.permissions.check(moment.person or "").mark
        self.scenes.named(moment.person)
        with self.events.delivered():
            made = self.writer.write(
                moment, replace(decision, source=moment.source), facts, mark, asked=True
            )
            self.events.decided(made)
        assert made.scene, "only a first meeting can be declined"
        return made.scene

    def review(self, person: str | None = None) -> None:
        """Their terms have changed, or everyone's: let go at once of what may not be held."""
        self.places.turns.drop(person or "")
        with self.events.delivered():
            for timeline in self.places.all():
                with timeline.lock:
                    if now := timeline.now:
                        self.consent.review(timeline, [], now)

    def log_visits(self, timeline: Timeline, visits: list[Visit] | None = None) -> None:
        """By default, bring those that are going on up to date in the store."""
        with timeline.lock:
            for visit in timeline.visits.unwritten() if visits is None else visits:
                self.writer.log_visit(visit, timeline.clearances[visit.person].mark)

    def erased(self, person: str, at: datetime) -> None:
        self.events.post(Event("erased", person, at))
        self.review(person)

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
            self.log_visits(timeline)
            for source, camera in timeline.cameras.items():
                if camera.presence.active and camera.now:
                    self.events.post(Event("departed", camera.presence.active, camera.now, source))
                self.cooldowns.forget(source=source)
        return decisions

    def person_at(self, at: datetime, source: str) -> str | None:
        if (timeline := self.places.find(source)) is None:
            return None
        with timeline.lock:
            whose = attribute(timeline, Moment(None, at, source), self.rules, strict=True)
        return None if whose.doubt else whose.person

    def _clear(
        self, timeline: Timeline, people: Sequence[str | None], at: datetime
    ) -> dict[str, Clearance]:
        known = list(filter(None, people))
        self.consent.review(timeline, known, timeline.now or at)
        return {person: timeline.clearances[person] for person in known}

    def _take(self, timeline: Timeline, need: Need, last: bool) -> Waiting | None:
        def is_ready(turn: Moment) -> bool:
            if need != "face":
                return self.timing.is_settled(timeline, turn)
            return not attribute(timeline, turn, self.rules, strict=self.rules.guards).open

        with timeline.lock:
            for waiting in sorted(timeline.waiting_for(need), key=lambda one: one.moment.at):
                if last or is_ready(waiting.moment):
                    timeline.waiting.remove(waiting)
                    return waiting
        return None

    def _barred(self, turn: Moment, bar: str, clearance: Clearance) -> Decision:
        """Nothing of it is stored, but what they ask to have erased is."""
        obeyed = self.discretion.obey_barred(turn)
        decision = obeyed or Decision(turn.person, turn.at, False, bar, source=turn.source)
        if decision.matches and self.permissions.recall_bar(turn.person or ""):
            decision = replace(decision, matches=tuple(map(withheld, decision.matches)))
        if obeyed or not (turn.person and is_control(clearance, turn.at)):
            return self.events.decided(replace(decision, condition=clearance.condition))
        label, intensity = scored_pair(turn.affect, self.rules)
        decision = replace(decision, kind=turn.kind, label=label, intensity=intensity)
        return self.report(decision, {turn.person: clearance})


def _screened(said: Said) -> Moment:
    words = said.turn.words
    return replace(said.turn, words=words and blanked(words, said.secrets))
