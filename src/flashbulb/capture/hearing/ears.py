"""The way of speech, in two steps: `catch` as the sound comes, and `write`, which may lag."""

import threading
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from flashbulb.capture.attribution import Attribution
from flashbulb.capture.hearing import talker
from flashbulb.capture.hearing.flow import Flow
from flashbulb.capture.hearing.own_voice import Line, Nearby
from flashbulb.capture.hearing.pauses import rejoined
from flashbulb.capture.hearing.segments import Segments, Speech
from flashbulb.capture.moment import Moment, Picture
from flashbulb.capture.pipeline import Pipeline
from flashbulb.capture.timeline import Timeline
from flashbulb.config import Config
from flashbulb.models.choice import Models
from flashbulb.privacy.permissions import MEMORY_OFF
from flashbulb.records import RATE, Decision, Samples, Terms
from flashbulb.selection.commands import Command
from flashbulb.text import tidy
from flashbulb.times import seconds_between

_OWN_VOICE = "it was the agent's own voice"
_OVER_THE_AGENT = "the agent was speaking, so it may have been its own voice"
_AFTER_A_LOSS = "what was said just before it was lost, and may have been a refusal"
_A_REFUSAL_REACHES = 30.0  # seconds
_A_TICK = timedelta(milliseconds=2)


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
        self._timed = self._in_time = True
        self.lock = threading.RLock()

    def catch(
        self, samples: Samples, at: datetime, *, timed: bool = True, live: bool = True
    ) -> list[Utterance]:
        """Unless it is `timed`, `at` is only worked out from when the sound arrived."""
        ended = [*map(self._settled, self._segments.feed(samples, at, timed=timed))]
        # A file that has only just been handed over was not spoken just now.
        self._timed, self._in_time = timed, (live and len(samples) < RATE)
        # What is said during a pause must not be written after it either.
        if self._permissions.paused or (self._person and self._permissions.bar(self._person)):
            self._segments.discard()
        return ended

    def flush(self) -> list[Utterance]:
        return [*map(self._settled, self._segments.flush())]

    def lose(self, until: datetime) -> None:
        """Some speech will never be written."""
        self._flow().lost_at = until

    def write(self, utterance: Utterance) -> Decision | None:
        """None if there were no words in it."""
        speech, whose, discretion = utterance.speech, utterance.whose, self._pipeline.discretion
        if unheard := utterance.unheard or self._since_barred(utterance):
            if whose.person and not whose.doubt and self._pipeline.scenes.knows(whose.person):
                discretion.retractions.passed_over(Moment(whose.person, speech.start))
            return self._skip(utterance, unheard)
        try:
            heard = tidy(self._models.recogniser.transcribe(speech.samples), "transcript")
        except Exception:
            self.lose(speech.end)
            raise
        if not heard:
            return None

        # Is it the agent's own voice? A refusal in the agent's words is a refusal all the same.
        agent, flow = self._agent(utterance), self._flow()
        may_be_theirs, (echo, text) = not agent.overlaps, agent.split(heard)
        command = discretion.read(Moment(None, speech.start, words=echo)).command
        refusal = command if may_be_theirs and command and command.kind == "off_record" else None
        if not (text or refusal):
            return self._skip(utterance, _OWN_VOICE)
        start = max(speech.start, datetime.fromtimestamp(agent.start, UTC))
        turn = self._turn(utterance, heard if refusal else text, start)

        # Is it known whose it is, and that it is not off the record?
        doubt = None if whose.open else whose.doubt
        if agent.overlaps and (self._timed or (self._in_time and speech.end <= datetime.now(UTC))):
            doubt = _OVER_THE_AGENT
        if flow.lost_at and seconds_between(flow.lost_at, start) < _A_REFUSAL_REACHES:
            doubt = _AFTER_A_LOSS
        flow.lost_at = None

        # Does it go on from the utterance before?
        said = turn = replace(turn, command=Command("off_record") if refusal and text else refusal)
        goes_on = flow.goes_on_at(start, self._segments, timed=self._timed)
        if not goes_on or (flow.end and agent.began_since(flow.end)):
            flow.clear()
        elif not refusal:
            turn = rejoined(discretion, flow, turn)
        turn = discretion.read(turn)
        decision = self._in_doubt(utterance, turn, doubt) if doubt else self._pipeline.turn(turn)
        piece = replace(turn, held=None, command=None, person=None if doubt else turn.person)
        asks = decision.obeyed or (turn.command and turn.command.kind)
        if asks in ("forget_last", "forget_topic"):
            flow.clear()
        else:
            flow.add(piece, speech.end, self._segments, refused=asks == "off_record")
        return replace(decision, heard=said.words)

    def _flow(self) -> Flow:
        return self._places.of(self._source).flow(self._person, self._source)

    def _agent(self, utterance: Utterance) -> Nearby:
        places, timeline = self._places, self._places.of(self._source)

        def is_here(line: Line) -> bool:
            own = places.find(line.source)
            if line.person and (self._person or own is not timeline):
                return line.person in utterance.whose.present
            return own is timeline or not (own and own.cameras)

        return places.own_voice.around(utterance.speech.start, utterance.speech.end, is_here)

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
        if not self._timed:  # it follows the turn that came before it, and is not in the future
            now, last = datetime.now(UTC), self._places.of(self._source).turn_at
            start, end = min(start, now), min(end, now)
            start = last + _A_TICK if last and start <= last <= now + 1000 * _A_TICK else start
        person = None if whose.doubt else whose.person
        return Moment(
            person, start, self._source, text, until=max(start, end), held=utterance.picture
        )

    def _in_doubt(self, utterance: Utterance, turn: Moment, doubt: str) -> Decision:
        """Its words are nobody's. But a refusal in them holds for all who may have spoken."""
        if (command := turn.command) is None or command.kind == "remember":
            return self._skip(utterance, doubt)
        if turn.person and doubt == _OVER_THE_AGENT:  # which never asks such a thing
            return self._pipeline.turn(turn)
        refusal = command if command.kind == "off_record" else Command("off_record")
        for person in filter(None, utterance.whose.present):
            self._pipeline.turn(replace(turn, person=person, command=refusal))
        holds = (
            "its refusal holds for all who were there"
            if command is refusal
            else "so nothing is erased for it"
        )
        return self._skip(utterance, f"{doubt}; {holds}")

    def _skip(self, utterance: Utterance, reason: str) -> Decision:
        at, pipeline = utterance.speech.start, self._pipeline
        decision = Decision(None, at, False, reason, source=self._source, kind="words")
        if reason not in (_OWN_VOICE, _OVER_THE_AGENT):  # it may be what they have "just said"
            decision = replace(decision, said_by="person")
        timeline = self._places.of(self._source)
        with pipeline.events.delivered():
            with timeline.lock:
                known = [] if utterance.unheard else list(utterance.marks)
                pipeline.consent.review(timeline, known, timeline.now or at)
                cleared = {person: timeline.clearances[person] for person in known}
            return pipeline.report(decision, cleared)
