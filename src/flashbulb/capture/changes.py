"""Keeping a picture when something is put down, moved or taken: whose it is, and how many."""

from dataclasses import dataclass, replace

from flashbulb.capture.consent import ConsentFilter
from flashbulb.capture.moment import Moment, Picture
from flashbulb.capture.pipeline import Pipeline
from flashbulb.capture.selector import Choice, Selector
from flashbulb.capture.still_view import Change, StillView
from flashbulb.capture.timeline import Clearance, Timeline
from flashbulb.capture.writer import SceneWriter
from flashbulb.config import Rules
from flashbulb.errors import ModelUnavailableError
from flashbulb.people.gallery import Gallery
from flashbulb.records import CHANGE, Box, Decision, Face, Pixels, Sighting
from flashbulb.store.failover import Failover
from flashbulb.times import seconds_between

_WHAT = "something was put down, moved or taken away"
_HOUR = 3600.0
_MEMORABILITY = 0.5  # nothing scores it, and retention should take it neither first nor last


@dataclass(eq=False)
class Changes:
    rules: Rules
    consent: ConsentFilter
    selector: Selector
    writer: SceneWriter
    pipeline: Pipeline
    store: Failover
    gallery: Gallery | None
    """None if faces cannot be looked for."""

    def see(
        self, timeline: Timeline, seen: Sighting, picture: Picture, *, stores: bool
    ) -> list[Decision]:
        """`seen` has everyone in the frame, cleared or not. The caller holds the camera's lock."""
        if not self.rules.keep_changes:
            return []
        camera, at = timeline.camera(picture.source), picture.at.timestamp()
        with timeline.lock:
            if not stores or _is_private(timeline, seen, picture):
                # What is put down now must not be stored a moment later either.
                timeline.forget_views()
                return []
            timeline.attendance.note(seen, picture.source, at)
            view = camera.view = camera.view or StillView()
        named = bool(seen.person and not seen.faces)
        change = view.look(
            picture.pixels,
            at,
            [_box(face, picture.pixels) for face in seen.faces],
            photo=camera.still,
            find_faces=self._find_faces if named else None,
        )
        with timeline.lock:
            verdict = self._whose(timeline, change, picture, named) if change else None
            oldest = min((c.view.oldest for c in timeline.cameras.values() if c.view), default=at)
            timeline.attendance.expire(oldest - self.rules.absence)
            if not (change and verdict and camera.view is view):  # an erasure takes the view away
                return []
        return self._keep(change, picture, *verdict)

    def _whose(
        self, timeline: Timeline, change: Change, picture: Picture, named: bool
    ) -> tuple[Decision, dict[str, Clearance]]:
        """The decision so far, and the terms of those who were there."""
        rules = self.rules
        # Someone who turns their back to put a thing down was seen when the stir began.
        start = max(change.calm - rules.frame_reach, change.began - rules.absence)
        there = timeline.attendance.since(start)
        known = list(filter(None, there))
        self.consent.review(timeline, known, picture.at)
        cleared = {person: timeline.clearances[person] for person in known}
        person, stay = next(iter(there.items()), (None, None))
        if len(there) > 1:
            doubt = "more than one person was there"
        elif stay is None or stay.first > change.ended + rules.ambiguity_window:
            doubt = "nobody was seen there"
        elif person is None:
            doubt = "whoever was there is not known"
        elif change.unwatched and stay.first > change.began and not named:
            doubt = "no frames came while it happened"
        else:
            bar = self.consent.refusal(timeline, person, picture.at)
            decision = Decision(person, picture.at, not bar, bar or _WHAT, source=picture.source)
            return decision, cleared
        reason = f"{_WHAT}, but {doubt}, so whose it is is not guessed"
        return Decision(None, picture.at, False, reason, source=picture.source), cleared

    def _keep(
        self, change: Change, picture: Picture, decision: Decision, cleared: dict[str, Clearance]
    ) -> list[Decision]:
        if not (decision.kept and (person := decision.person)):
            return [self.pipeline.report(decision, cleared)]
        if self.selector.is_control(cleared[person].condition, "frame"):
            return []
        moment = Moment.seen(person, picture)
        facts = {"scene_type": CHANGE, "changed": [list(box) for box in change.boxes]}
        most = self.rules.changes_per_hour
        if self._in_the_hour(moment) >= most and not self.writer.was_stored(moment, facts):
            reason = f"{_WHAT}, but the hour's {most} such pictures are used up"
            return [self.pipeline.report(replace(decision, kept=False, reason=reason), cleared)]
        choice = Choice(replace(decision, memorability=_MEMORABILITY), facts)
        return [self.pipeline.store(moment, choice, cleared[person])]

    def _in_the_hour(self, moment: Moment) -> int:
        """Counted in the store, so that the cap holds across restarts, cameras and replays."""
        return sum(
            scene.scene_type == CHANGE and abs(seconds_between(scene.at, moment.at)) < _HOUR
            for scene in self.store.around(moment.person or "", moment.at, _HOUR, _HOUR)
        )

    def _find_faces(self, image: Pixels) -> list[Box]:
        try:
            faces = self.gallery.find(image, still=False) if self.gallery else []
        except ModelUnavailableError:  # a caller who names people needs no face model
            self.gallery, faces = None, []
        return [_box(face, image) for face in faces]


def _is_private(timeline: Timeline, seen: Sighting, picture: Picture) -> bool:
    """In a pause, off the record, and while anyone is in view who may not be stored."""
    barred = any(timeline.clearances.get(person, Clearance()).bar for person in seen.people)
    withheld = any(face.identity.withheld for face in seen.faces)
    return barred or withheld or timeline.paused_at == picture.at or bool(timeline.unseen_until)


def _box(face: Face, image: Pixels) -> Box:
    (x, y, width, height), (down, across) = face.detection.box, image.shape[:2]
    return x / across, y / down, width / across, height / down
