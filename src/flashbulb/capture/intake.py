"""Taking in a frame: who is in it, the turns that waited for it, and whether it is a moment too."""

from dataclasses import dataclass, replace
from datetime import datetime

from flashbulb.capture.changes import Changes
from flashbulb.capture.consent import ConsentFilter
from flashbulb.capture.events import Events
from flashbulb.capture.moment import Moment, Picture
from flashbulb.capture.pipeline import Pipeline
from flashbulb.capture.places import Places
from flashbulb.capture.sampler import Sampler
from flashbulb.capture.selector import Choice, Selector
from flashbulb.capture.signals import SignalReader
from flashbulb.capture.timeline import Camera, Clearance, Timeline
from flashbulb.capture.timing import Timing
from flashbulb.capture.writer import SceneWriter
from flashbulb.config import Config
from flashbulb.errors import ModelUnavailableError
from flashbulb.models.choice import Models
from flashbulb.people.gallery import Gallery
from flashbulb.people.roster import Roster
from flashbulb.records import Decision, Event, Frame, Sighting
from flashbulb.store.failover import Failover
from flashbulb.times import seconds_between

_FACE_SEARCH = 0.3  # seconds between searches for the face of a first meeting
# Seconds, in what is declared to be footage. A change of anyone's terms brings a review forward.
_REVIEW_EVERY, _HOLD_EVERY = 0.195, 0.095


@dataclass(eq=False)
class FrameIntake:
    config: Config
    models: Models
    gallery: Gallery
    roster: Roster
    store: Failover
    places: Places
    consent: ConsentFilter
    timing: Timing
    signals: SignalReader
    sampler: Sampler
    selector: Selector
    writer: SceneWriter
    pipeline: Pipeline
    changes: Changes
    events: Events
    live: bool

    def see(self, frame: Frame, person: str | None, still: bool | None, stores: bool) -> Sighting:
        stores = stores and self.config.selective_memory.enabled
        with self.events.delivered():
            decisions = self.pipeline.end(self.places.take_stale(frame))
            timeline = self.places.of(frame.source, camera=True)
            with (camera := timeline.camera(frame.source)).lock:
                rereads = _is_due(camera.reviewed, frame, still, _REVIEW_EVERY)
                with timeline.lock:
                    rereads = rereads or self.consent.has_changed(timeline)
                camera.reviewed = frame.at if rereads else camera.reviewed
                seen = self._look(camera, frame, person, still, rereads)
                with timeline.lock:
                    if rereads or not timeline.clearances.keys() >= {*seen.people}:
                        decisions += self.consent.review(timeline, seen.people, frame.at)
                    self._follow(camera, seen, frame)
                    if self.config.speech.lips:
                        camera.mouths.note(frame.image, seen.faces, frame.at.timestamp())
                    shown = self.consent.cleared(timeline, seen, frame.at)
                    clearance = timeline.clearances.get(shown.person or "", Clearance())
                    if still and stores:  # a photo is no worse view of the one before it
                        timeline.frames.drop_before(frame.at)
                    picture = Picture(frame, shown.faces)
                    camera.still = bool(still)
                    hold = stores and self.timing.holds_frames
                    if camera.current.keys() == {*shown.people}:
                        hold = hold and _is_due(camera.offered, frame, still, _HOLD_EVERY)
                    camera.offered = frame.at if hold else camera.offered
                    timeline.add(picture, shown, hold=hold)
                    if stores and self.config.selective_memory.visits:
                        visits = timeline.visits.note(shown.people, frame.at)
                        self.pipeline.log_visits(timeline, visits)
                self.sampler.see(timeline, shown.people, picture)
                view = Moment.seen(shown.person, picture) if stores and shown.person else None
                if view and self._meets(timeline, camera, view, shown.enrolled):
                    decisions += self._meet(timeline, view, clearance)
                    camera.greeted = True
                decisions += self.pipeline.settle(timeline) if stores else ()
                decisions += self.changes.see(timeline, seen, picture, stores=stores)
                decisions += self._check(timeline, camera, view, clearance) if view else ()
                return replace(seen, person=camera.presence.active, decisions=tuple(decisions))

    def enrolled(self, frame: Frame, person: str) -> None:
        """A face was enrolled from this picture, which some rules take for the first meeting."""
        if self.config.selective_memory.enabled and self.timing.meets_on_enrolment:
            apart = self.places.new(frame.source)  # the picture is no camera's
            with self.events.delivered():
                self.consent.review(apart, [person], frame.at)
                if not (clearance := apart.clearances[person]).bar:
                    self._meet(apart, Moment.seen(person, Picture(frame)), clearance)

    def _look(
        self, camera: Camera, frame: Frame, named: str | None, still: bool | None, rereads: bool
    ) -> Sighting:
        if named:
            self.store.named(named)
            return Sighting(named, standing="known")
        try:
            if not self.models.faces_on:
                return Sighting(None)
            seen = camera.tracker.look(frame, still, rereads=rereads)
            self.store.recognised(seen.people)
            return seen
        except ModelUnavailableError as error:
            if self.config.faces.enrol_strangers or self.store.anyone_enrolled():
                raise
            self.signals.warn_once("No faces are looked for", error)  # nobody would be known
            return Sighting(None)

    def _follow(self, camera: Camera, seen: Sighting, frame: Frame) -> None:
        before = camera.presence.active
        camera.presence.note(seen, frame.at)
        if (after := camera.presence.active) != before:
            camera.greeted = False
            if before:
                self.events.post(Event("departed", before, frame.at, frame.source))
            if after:
                self.events.post(Event("arrived", after, frame.at, frame.source))

    def _meets(self, timeline: Timeline, camera: Camera, view: Moment, enrolled: bool) -> bool:
        """Whether this frame is the one for a first meeting, should there have been none."""
        person, picture = view.person or "", view.picture
        if not self.timing.meets_on_sight:
            return self.timing.meets_on_enrolment and enrolled
        if camera.greeted or picture is None or picture.quality.flaw:
            return False
        # A live camera runs before anyone is there, whoever the caller names.
        if picture.faces or not (self.live and self.models.faces_on):
            return True
        if not timeline.due("search", person, view.at, _FACE_SEARCH):
            return False
        timeline.restart("search", person, view.at)
        try:
            met = self.store.has_pictures(person)
            return met or bool(self.gallery.find(picture.pixels, still=False))
        except ModelUnavailableError:
            return True

    def _meet(self, timeline: Timeline, view: Moment, clearance: Clearance) -> list[Decision]:
        """Store the first meeting, unless this person has been seen before."""
        person = view.person or ""
        facts = {
            "scene_type": "first_meeting",
            "user_message": self.roster.greeting(person),
            "emotion_label": "neutral",
            "intensity": 0.0,
        }
        # A replay must take the same course as the run that stored it, cooldown and all.
        if self.store.has_pictures(person) and not self.writer.was_stored(view, facts):
            return []
        decision = self.selector.unscored(view, clearance.condition, "first meeting")
        decision = replace(decision, kept=True, memorability=1.0, label="neutral")
        timeline.restart("check", person, view.at)
        return [self.pipeline.store(view, Choice(decision, facts), clearance)]

    def _check(
        self, timeline: Timeline, camera: Camera, view: Moment, clearance: Clearance
    ) -> list[Decision]:
        """On the interval, judge the frame itself, or under Nadine's rules the latest affect."""
        condition, cleared = clearance.condition, {view.person or "": clearance}
        with timeline.lock:
            due = self.timing.check(timeline, view, condition)
        if not isinstance(due, Moment):
            return [self.pipeline.report(due, cleared)] if due else []
        signals = self.signals.of(due, self.selector.policy(condition, due.kind), camera)
        talk = self.pipeline.talk(due, clearance)
        choice = self.selector.choose(due, condition, signals, talk)
        # In a replay a stored frame is no longer novel, but its cooldown must start all the same.
        kept = choice.decision.kept or (due is view and self.writer.was_stored(view, choice.facts))
        decision = replace(choice.decision, at=view.at, kept=kept)
        if kept:
            decision = self.pipeline.store(due, replace(choice, decision=decision), clearance, talk)
        else:
            decision = self.pipeline.report(decision, cleared)
        with timeline.lock:
            self.timing.spend(timeline, due, decision.kept)
        return [decision]


def _is_due(last: datetime | None, frame: Frame, still: bool | None, every: float) -> bool:
    return still is not False or not last or not 0 < seconds_between(last, frame.at) < every
