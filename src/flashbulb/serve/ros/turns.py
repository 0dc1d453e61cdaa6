"""Words and affect: whose they are, and their way into the memory."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal

from flashbulb.errors import InputError
from flashbulb.memory import SelectiveMemory
from flashbulb.reading import read_json
from flashbulb.records import DEFAULT_SOURCE, Affect, Decision
from flashbulb.serve.ros.aliases import Aliases
from flashbulb.serve.ros.faults import Faults
from flashbulb.serve.ros.inbound import Inbound
from flashbulb.serve.ros.people import SHARED_VOICE, People, Whose
from flashbulb.sources.affect import affect_from_json
from flashbulb.times import before, seconds_between

Topic = Literal["heard", "said", "affect"]

_MATCH_PATIENCE = 1.5  # seconds


@dataclass(eq=False)
class Turns:
    """The executor calls `written`, `spoken` and `shown`, which leave the work to the queue."""

    memory: SelectiveMemory
    people: People
    aliases: Aliases
    inbound: Inbound
    faults: Faults
    announce: Callable[[Decision], None]
    """For a turn that is nobody's, and so never reaches the memory."""
    person: str | None
    hears_shared_voice: bool

    def written(self, topic: Topic, text: str) -> None:
        self.inbound.put(topic, partial(self._written, topic, text, datetime.now(UTC)))

    def spoken(self, voice: str, words: str, at: datetime) -> None:
        speaker = self.people.speaker(voice)
        job = partial(self._spoken, voice, speaker, words, at, datetime.now(UTC))
        self.inbound.put("speech", job)

    def shown(self, affect: Affect) -> None:
        self.inbound.put("expression", partial(self._give, "affect", affect, Whose(affect.person)))

    def whose(self, named: str | None, at: datetime) -> Whose:
        """With neither a person nor a doubt, it is left to the memory's own faces."""
        if person := named or self.person:
            if self.people.is_anonymous(person):
                return Whose(doubt="it names an anonymous person, whose id does not last")
            return Whose(person)
        return self.people.around(at) if self.people.told else Whose()

    def _written(self, topic: Topic, text: str, arrival: datetime) -> None:
        message = fields_in(text, "utterance")
        rules, delay = self.memory.config.selective_memory, 0.0
        if topic == "affect":
            delay = 0.0 if message.get("at") else rules.appraisal_delay or 0.0
        else:
            words = {"utterance": message["text"]} if "text" in message else {}
            message = message | words | {"label": "neutral", "intensity": 0}
        turn = affect_from_json(message, arrival, self.memory.config.zone)
        if abs(skew := seconds_between(arrival, turn.at)) > rules.frame_history:
            raise InputError(
                f"Its time is {skew:+.0f} s from ours. Check the sender's clock and time zone."
            )
        self._give(topic, turn, self.whose(turn.person, before(turn.at, delay)), delay)

    def _spoken(
        self, voice: str, speaker: str | None, words: str, at: datetime, arrival: datetime
    ) -> None:
        if not speaker and voice != SHARED_VOICE:
            waited = seconds_between(arrival, datetime.now(UTC))
            speaker = self.people.speaker(voice, _MATCH_PATIENCE - waited)
        whose = Whose(speaker, None if speaker else "its voice is matched to no identified person")
        if not speaker and voice == SHARED_VOICE:
            if self.hears_shared_voice:
                whose = self.whose(None, at)
            else:
                self.faults.warn(
                    f"The words of {SHARED_VOICE} may be anyone's, and are not stored. To give "
                    "them to whoever is there alone, set the parameter hear_anonymous_speaker."
                )
        self._give("heard", Affect("neutral", 0.0, at, utterance=words), whose)

    def _give(self, topic: Topic, turn: Affect, whose: Whose, delay: float = 0.0) -> None:
        if whose.doubt:
            self.announce(Decision(None, turn.at, False, whose.doubt))
            return
        person = whose.person and self.aliases.resolve(whose.person)
        if topic == "affect":
            turn = replace(turn, person=person, source=DEFAULT_SOURCE)
            self.memory.feel(**vars(turn), delay=delay)
        else:
            take = self.memory.hear if topic == "heard" else self.memory.say
            take(turn.utterance or "", person=person, at=turn.at)


def fields_in(text: str, bare: str) -> dict[str, Any]:
    """A JSON object, or plain text, which is taken for the field `bare`."""
    return dict(read_json(text)) if text.lstrip().startswith("{") else {bare: text}
