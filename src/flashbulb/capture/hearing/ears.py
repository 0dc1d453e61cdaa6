"""The way of speech, in two steps: `catch` as the sound comes, and `write`, which may lag."""

import threading
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from flashbulb.capture.attribution import Attribution
from flashbulb.capture.hearing import talker
from flashbulb.capture.hearing.pauses import Before, rejoined
from flashbulb.capture.hearing.segments import Segments, Speech
from flashbulb.capture.moment import Moment, Picture
from flashbulb.capture.pipeline import Pipeline
from flashbulb.capture.timeline import Timeline
from flashbulb.config import Config
from flashbulb.models.choice import Models
from flashbulb.privacy.permissions import MEMORY_OFF
from flashbulb.records import Decision, Samples, Terms
from flashbulb.selection.commands import Command
from flashbulb.text import tidy
from flashbulb.times import seconds_between

_OWN_VOICE = "it was the agent's own voice"
_OVER_THE_AGENT = "the agent was speaking, so it may have been its own voice"
_AFTER_A_LOSS = "what was said just before it was lost, and may have been a refusal"
_A_REFUSAL_REACHES = 30.0  # seconds
_A_TICK = timedelta(milliseconds=2)
_UNTIMED_SLACK = 5.0  # seconds: a caller who waits for `listen` passes the next sound on late


@dataclass(frozen=True, eq=False)
class Utterance:
    """All that the frames can tell is settled here, since they may be gone when the words come."""

    speech: Speech
    source: str
    whose: Attribution
    unheard: str | None = None
    """Why it may not even be transcribed, if so."""
    picture: Picture | None = None
    marks: dict[str, str] = field(default_factory=dict)
    """Of the terms of those who may have spoken."""


class Ears:
    """One stream of sound. One thread may `catch` while another does `write`."""

    def __init__(
        self, config: Config, models: Models, pipeline: Pipeline, person: str | None, source: str
    ) -> None:
        self._rules, self._models, self._pipeline = config.selective_memory, models, pipeline
        self._person, self._source = person, source
        self._permissions, self._places = pipeline.permissions, pipeline.places
        self._segments = Segments(models.voice_detector.stream(), config.speech.pause)
        self._before: Before | None = None
        self._lost_at: datetime | None = None
        self._timed = True
        self.lock = threading.RLock()

    def catch(self, samples: Samples, at: datetime, *, timed: bool = True) -> list[Utterance]:
        """Unless it is `timed`, `at` is only worked out from when the sound arrived."""
        self._timed = timed
        if self._before and seconds_between(self._before.turn.at, at) > 2 * _A_REFUSAL_REACHES:
            self._before = None
        slack = () if timed else (_UNTIMED_SLACK,)
        ended = [*map(self._settled, self._segments.feed(samples, at, *slack))]
        # What is said during a pause must not be written after it either.
        if self._permissions.paused or (self._person and self._permissions.bar(self._person)):
            self._segments.discard()
        return ended

    def flush(self) -> list[Utterance]:
        return [*map(self._settled, self._segments.flush())]

    def lose(self, until: datetime) -> None:
        """Some speech will never be written."""
        self._lost_at = until

    def write(self, utterance: Utterance) -> Decision | None:
        """None if there were no words in it."""
        speech, whose = utterance.speech, utterance.whose
        lost, self._lost_at = self._lost_at, None
        if unheard := utterance.unheard or self._since_barred(utterance):
            return self._skip(utterance, unheard)
        try:
            heard = tidy(self._models.recogniser.transcribe(speech.samples), "transcript")
        except Exception:
            self.lose(speech.end)
            raise
        if not heard:
            self._lost_at = self._lost_at or lost
            return None
        own_voice = self._places.of(self._source).own_voice
        if not (text := own_voice.without(heard, speech.start, speech.end)):
            self._lost_at = self._lost_at or lost
            return self._skip(utterance, _OWN_VOICE)
        start = speech.at(1 - len(text) / len(heard))
        doubt = None if whose.open else whose.doubt
        if self._timed and own_voice.overlaps(start, speech.end):
            doubt = _OVER_THE_AGENT
        if lost and seconds_between(lost, start) < _A_REFUSAL_REACHES:
            doubt = _AFTER_A_LOSS
        turn = self._turn(utterance, text, start)
        if doubt:
            return replace(self._in_doubt(utterance, turn, doubt), heard=text)
        before = self._before
        if (
            before
            and before.goes_on_in(turn)
            and not own_voice.spoke_between(before.turn.at, start)
        ):
            turn = rejoined(self._pipeline.discretion, before, turn)
        decision = self._pipeline.turn(turn)
        self._before = Before(replace(turn, held=None), decision) if turn.person else None
        return replace(decision, heard=text)

    def _settled(self, speech: Speech) -> Utterance:
        timeline = self._places.of(self._source)
        with timeline.lock:
            whose = Attribution([self._person])
            if not self._person:
                whose = talker.whose(timeline, speech, self._source, self._rules)
            known = list(filter(None, whose.present))
            self._pipeline.consent.review(timeline, known, timeline.now or speech.end)
            marks = {person: timeline.clearances[person].mark for person in known}
            if unheard := self._unheard(timeline, speech, whose):
                return Utterance(
                    replace(speech, samples=speech.samples[:0]), self._source, whose, unheard
                )
            middle = Moment(None if whose.doubt else whose.person, speech.at(0.5))
            picture = timeline.frames.for_moment(middle)
        return Utterance(speech, self._source, whose, None, picture, marks)

    def _unheard(self, timeline: Timeline, speech: Speech, whose: Attribution) -> str | None:
        if not self._rules.enabled:
            return MEMORY_OFF
        if self._permissions.paused:
            return self._permissions.refusal(Terms())
        known = list(filter(None, whose.present))
        if (
            whose.doubt
            and not whose.open
            and (not known or talker.may_be_withheld(timeline, speech))
        ):
            return whose.doubt
        bars = (self._pipeline.consent.refusal(timeline, who, speech.start) for who in known)
        return next(filter(None, bars), None)

    def _since_barred(self, utterance: Utterance) -> str | None:
        """Their terms may have changed while it waited."""
        permissions = self._permissions
        for person, mark in utterance.marks.items():
            terms = permissions.terms(person)
            if bar := permissions.bar(person, terms):
                return bar
            erased = terms.mark != mark and permissions.erased_since(person, mark)
            if erased and erased.covers(utterance.speech.start):
                return "that time has been erased"
        return permissions.refusal(Terms()) if permissions.paused else None

    def _turn(self, utterance: Utterance, text: str, start: datetime) -> Moment:
        whose, end = utterance.whose, utterance.speech.end
        last = self._places.of(self._source).turn_at
        # With no time given, it follows the turn that came before it, however long it is.
        if not self._timed and last and start <= last <= datetime.now(UTC) + _A_TICK * 1000:
            start = last + _A_TICK
        person = None if whose.doubt else whose.person
        return Moment(
            person, start, self._source, text, until=max(start, end), held=utterance.picture
        )

    def _in_doubt(self, utterance: Utterance, turn: Moment, doubt: str) -> Decision:
        """Its words are nobody's. But a refusal in them holds for all who may have spoken."""
        command = self._pipeline.discretion.read(turn).command
        if not command or command.kind == "remember":
            return self._skip(utterance, doubt)
        refusal = command if command.kind == "off_record" else Command("off_record")
        for person in filter(None, utterance.whose.present):
            self._pipeline.turn(replace(turn, person=person, command=refusal))
        return self._skip(utterance, f"{doubt}; its refusal holds for whoever was there")

    def _skip(self, utterance: Utterance, reason: str) -> Decision:
        at, pipeline = utterance.speech.start, self._pipeline
        decision = Decision(None, at, False, reason, source=self._source, kind="words")
        timeline = self._places.of(self._source)
        with pipeline.events.delivered():
            with timeline.lock:
                known = [] if utterance.unheard else list(utterance.marks)
                pipeline.consent.review(timeline, known, timeline.now or at)
                cleared = {person: timeline.clearances[person] for person in known}
            return pipeline.report(decision, cleared)
