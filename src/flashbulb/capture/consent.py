"""Reading consent on entry, and keeping those who may not be stored out of a timeline.

It is read once more by the writer, under the person's lock.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from flashbulb.capture.cooldowns import Cooldowns
from flashbulb.capture.events import Events
from flashbulb.capture.timeline import Clearance, Timeline
from flashbulb.config import Rules
from flashbulb.privacy.extent import AROUND, Spans
from flashbulb.privacy.permissions import MEMORY_OFF_FOR_THEM, Permissions
from flashbulb.records import Decision, Sighting, Terms
from flashbulb.store.failover import MERGED, Failover
from flashbulb.times import seconds_between

DROPPED = "what was held of this person was erased"
_NOT_THEN = "nothing was allowed to be stored at that moment"


@dataclass(eq=False)
class ConsentFilter:
    """The caller holds the timeline's lock."""

    rules: Rules
    permissions: Permissions
    store: Failover
    cooldowns: Cooldowns
    events: Events

    def review(self, timeline: Timeline, people: Iterable[str], at: datetime) -> list[Decision]:
        """Clear these people and all who are held anew. Ends what was pending for nothing."""
        ended = []
        held = timeline.people()
        concerned = dict.fromkeys([*people, *held])
        for person in concerned:
            before = timeline.clearances.get(person)
            now = self._clearance(person, before, at, watched=timeline.now is not None)
            changed = before is not None and (before.mark, before.bar) != (now.mark, now.bar)
            if (changed or before is None) and not now.bar and self.rules.enabled:
                self.store.admit(person)  # first, so that a refused id changes nothing
            timeline.clearances[person] = now
            if changed or (now.bar and person in held):
                self.cooldowns.forget(person=person)
                ended += [
                    Decision(person, turn.at, False, now.bar or DROPPED, source=turn.source)
                    for turn in timeline.drop(person)
                ]
        for person, clearance in list(timeline.clearances.items()):
            then = max(filter(None, (clearance.barred_at, clearance.erased_at)), default=None)
            recent = then and seconds_between(then, at) < self.rules.frame_history
            if not (recent or person in concerned or person in timeline.active):
                del timeline.clearances[person]
        return [self.events.decided(decision) for decision in ended]

    def has_changed(self, timeline: Timeline) -> bool:
        """Whether anyone's terms call for a review. It is cheap enough for every frame."""
        for person, then in [*timeline.clearances.items()]:
            terms = self.permissions.terms(person)
            now = terms.mark, terms.condition, self.permissions.bar(person, terms)
            if terms.withdrawn or now != (then.mark, then.condition, then.bar):
                return True
        return False

    def cleared(self, timeline: Timeline, sighting: Sighting, at: datetime) -> Sighting:
        """The sighting without those who were barred at the last review."""
        if self.permissions.paused:
            timeline.hushed_at = timeline.paused_at = at
        elif sighting.faces and sighting.faces[0].identity.withheld:
            timeline.hushed_at = at
        timeline.unseen_until = {p: end for p, end in timeline.unseen_until.items() if at <= end}
        barred = {person for person in sighting.people if timeline.clearances[person].bar}
        barred |= timeline.unseen_until.keys()
        faces = tuple(face for face in sighting.faces if face.person not in barred)
        person = None if sighting.person in barred else sighting.person
        return replace(sighting, person=person, faces=faces)

    def refusal(self, timeline: Timeline, person: str | None, at: datetime) -> str | None:
        """An appraisal comes late, so one of a moment within a pause can arrive after it."""
        hushed_at = timeline.hushed_at
        if person is None:  # Nadine's timer would file it under whoever comes next
            hushed = hushed_at and seconds_between(hushed_at, at) < self.rules.absence
            return self.permissions.refusal(Terms()) or (_NOT_THEN if hushed else None)
        clearance = timeline.clearances[person]
        if clearance.bar:
            return clearance.bar
        if self._shortly_before(at, clearance.erased_at) and clearance.erased.covers(at, AROUND):
            return _NOT_THEN
        ends = [clearance.barred_at]
        if self._shortly_before(at, hushed_at) and timeline.around(at)[:1] != [person]:
            # A face that is withheld could only have been theirs if they had withdrawn.
            theirs = self.permissions.ever_withdrew(person)
            ends.append(hushed_at if theirs else timeline.paused_at)
        return _NOT_THEN if any(self._shortly_before(at, end) for end in ends) else None

    def _shortly_before(self, at: datetime, end: datetime | None) -> bool:
        return end is not None and 0 <= seconds_between(at, end) <= self.rules.frame_history

    def _clearance(
        self, person: str, before: Clearance | None, at: datetime, *, watched: bool
    ) -> Clearance:
        terms = self.permissions.terms(person)
        bar = self.permissions.bar(person, terms)
        logs = not bar or self.permissions.logs(terms)
        if not terms.erased and self.store.is_merged(person):
            bar, logs = MERGED, False
        # After an erasure, a late appraisal must not fill that time again.
        erased = watched and before is not None and before.mark != terms.mark
        before = before or Clearance()
        now = replace(before, bar=bar, logs=logs, condition=terms.condition, mark=terms.mark)
        if erased:
            spans = [*before.erased.all, *self.permissions.erased_since(person, before.mark).all]
            now = replace(now, erased=Spans(spans), erased_at=at, silenced_at=at)
        return replace(
            now, barred_at=at if bar else now.barred_at, silenced_at=now.silenced_at if logs else at
        )


def is_control(clearance: Clearance, at: datetime) -> bool:
    """Whether memory off is all that bars them, now and at that moment."""
    quiet = clearance.silenced_at
    return clearance.bar == MEMORY_OFF_FOR_THEM and (quiet is None or at > quiet)
