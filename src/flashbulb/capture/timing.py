"""When a turn is judged, which frame it gets, and when someone is first met.

`Timing` is ours. `NadineTiming` has every other value of `trigger`, `frame` and `first_meeting`.
The caller holds the timeline's lock.
"""

from dataclasses import replace
from datetime import datetime

from flashbulb.capture.cooldowns import Cooldowns
from flashbulb.capture.moment import Moment, Picture
from flashbulb.capture.selector import Selector
from flashbulb.capture.timeline import Timeline, Waiting
from flashbulb.config import Rules
from flashbulb.records import Affect, Decision


class Timing:
    """A turn is judged once, as it comes, and gets the frame of its own moment."""

    holds_frames = meets_on_sight = True
    meets_on_enrolment = False

    def __init__(self, rules: Rules, selector: Selector, cooldowns: Cooldowns) -> None:
        self._rules = rules
        self._selector = selector
        self._cooldowns = cooldowns

    def too_old(self, timeline: Timeline, turn: Moment) -> str | None:
        history = self._rules.frame_history
        if self.holds_frames and timeline.age(turn) > history and not turn.held:
            return f"too old: its moment is before the {history:g} s of frames that are held"
        return None

    def is_anyones(self, turn: Moment) -> bool:
        """Whether it goes to whoever is in view at the next check."""
        return False

    def put_off(
        self, timeline: Timeline, waiting: Waiting, condition: str | None
    ) -> tuple[str, bool] | None:
        """If a later check is to judge the turn: why it is not judged now, and if it is pending."""
        return None

    def picture(
        self, timeline: Timeline, turn: Moment, *, waited: bool, last: bool
    ) -> Picture | None:
        return turn.held or timeline.frames.for_moment(turn)

    def is_settled(self, timeline: Timeline, turn: Moment) -> bool:
        """Whether a turn that waits has its frame, or will get none."""
        if self.holds_frames and timeline.age(turn) < 0:
            return False  # frames that are still to come may be closer to the moment
        return timeline.expired(turn) or bool(self.picture(timeline, turn, waited=True, last=False))

    def no_frame(self, timeline: Timeline, turn: Moment) -> str:
        rules = self._rules
        reach = f" (an earlier one counts if it is within {rules.frame_reach:g} s of its `at`)"
        reason = "the frames ended with none of this person"
        if not (timeline.ended or timeline.expired(turn)):
            return "too many were waiting for a frame"
        if timeline.expired(turn):
            reason = f"expired: no frame of this person within {rules.affect_lifetime:g} s"
        return reason + (reach if self.holds_frames else "")

    def date(self, moment: Moment) -> datetime:
        """The time of its scene."""
        return moment.at

    def meets_by_check(self, view: Moment, condition: str | None) -> bool:
        """Whether the evaluation of this view is their first meeting."""
        return False

    def check(
        self, timeline: Timeline, view: Moment, condition: str | None
    ) -> Moment | Decision | None:
        """For each frame of the active person: what is to be judged now, or why nothing is."""
        if not self._selector.judges_frames(condition):
            return None
        return self._on_the_timer(timeline, view, condition)

    def spend(self, timeline: Timeline, turn: Moment, kept: bool) -> None:
        """After what `check` gave was judged."""

    def _on_the_timer(
        self, timeline: Timeline, view: Moment, condition: str | None
    ) -> Moment | Decision | None:
        person, every = view.person or "", self._rules.memorability_check_interval
        if not timeline.due("check", person, view.at, every):
            return None
        if not (remaining := self._cooldowns.remaining(person, view.at)):
            timeline.restart("check", person, view.at)
            return view
        # On a timer of its own, so that a check comes as soon as the cooldown is over.
        if not timeline.due("cooldown", person, view.at, every):
            return None
        timeline.restart("cooldown", person, view.at)
        reason = f"in the cooldown after a store, with {remaining:.1f} s to go"
        return self._selector.unscored(view, condition, reason)


class NadineTiming(Timing):
    """The latest affect is judged on a timer, or is stored with a frame from after it."""

    def __init__(self, rules: Rules, selector: Selector, cooldowns: Cooldowns) -> None:
        super().__init__(rules, selector, cooldowns)
        self.holds_frames = rules.frame == "moment"
        self.meets_on_sight = rules.first_meeting == "sight"
        self.meets_on_enrolment = rules.first_meeting == "enrolment"

    def is_anyones(self, turn: Moment) -> bool:
        loose = not (turn.person or self._rules.guards or self._selector.stores_words(turn, None))
        return loose and self._is_timed(turn, None)

    def put_off(
        self, timeline: Timeline, waiting: Waiting, condition: str | None
    ) -> tuple[str, bool] | None:
        turn = waiting.moment
        if not (waiting.anyones or self._is_timed(turn, condition)):
            return None
        if self._selector.stores_words(turn, condition) and not timeline.current(turn.person or ""):
            return None  # no check may come, and words do not wait for one
        latest = timeline.waiting_for("check")
        own = [w for w in latest if _owner(w) == _owner(waiting)]
        if self.holds_frames and own and own[0].moment.at > turn.at:
            return "a later affect has already taken its place", False
        replaced = latest if waiting.anyones else own
        timeline.waiting = [*(w for w in timeline.waiting if w not in replaced), waiting]
        refusal = self._selector.refusal(turn, condition)
        return refusal or "waiting for the next check", not refusal

    def picture(
        self, timeline: Timeline, turn: Moment, *, waited: bool, last: bool
    ) -> Picture | None:
        if self.holds_frames:
            return super().picture(timeline, turn, waited=waited, last=last)
        usable = not (last or timeline.expired(turn)) if waited else self._rules.frame == "current"
        return timeline.current(turn.person or "") if usable else None

    def date(self, moment: Moment) -> datetime:
        # Her on-device build dates a scene by its frame, having no notion of the moment.
        return moment.picture.at if moment.picture and self._rules.frame == "current" else moment.at

    def meets_by_check(self, view: Moment, condition: str | None) -> bool:
        return self._rules.first_meeting == "check" and self._selector.keeps_any(view, condition)

    def check(
        self, timeline: Timeline, view: Moment, condition: str | None
    ) -> Moment | Decision | None:
        if self._rules.trigger == "event" or self._selector.judges_frames(condition):
            return super().check(timeline, view, condition)
        if not isinstance(due := self._on_the_timer(timeline, view, condition), Moment):
            return due
        person = view.person or ""
        latest = _latest(timeline, person)
        turn = latest and replace(latest.moment, person=person)
        if latest and turn and timeline.expired(turn):
            timeline.waiting.remove(latest)
            reason = f"expired: not stored within {self._rules.affect_lifetime:g} s"
            return replace(self._selector.skip(turn, condition, reason), at=view.at)
        if turn and self.holds_frames and timeline.age(turn) < 0:
            turn = None  # its moment is still to come
        if self.meets_by_check(view, condition) and (
            not turn or self._selector.refusal(turn, condition)
        ):
            turn = replace(view, affect=Affect("neutral", 0.0, view.at))
        elif latest and turn:
            # A feeling is carried over to whoever comes next. The words stay theirs.
            latest.moment = replace(latest.moment, person=latest.moment.person or person)
            turn = turn if latest.moment.person == person else replace(turn, words=None)
        else:
            return self._selector.unscored(view, condition, "there is no affect to score")
        own = self.holds_frames and timeline.frames.for_moment(turn)
        return replace(turn, picture=own or view.picture)

    def spend(self, timeline: Timeline, turn: Moment, kept: bool) -> None:
        spent, latest = self._rules.affect_spent, _latest(timeline, turn.person or "")
        if latest and turn.affect and (spent == "evaluated" or (spent == "stored" and kept)):
            timeline.waiting.remove(latest)

    def _is_timed(self, turn: Moment, condition: str | None) -> bool:
        timed = self._rules.trigger == "interval" and turn.affect is not None
        timed = timed and not self._selector.judges_frames(condition)
        return timed and not self._selector.requested(turn, condition)


def timing_of(rules: Rules, selector: Selector, cooldowns: Cooldowns) -> Timing:
    ours = (rules.trigger, rules.frame, rules.first_meeting) == ("event", "moment", "sight")
    return (Timing if ours else NadineTiming)(rules, selector, cooldowns)


def _owner(waiting: Waiting) -> str | None:
    return None if waiting.anyones else waiting.moment.person


def _latest(timeline: Timeline, person: str) -> Waiting | None:
    held = {_owner(waiting): waiting for waiting in timeline.waiting_for("check")}
    return held.get(person) or held.get(None)
