"""What words are kept for, apart from their score: the rules around the policy."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from flashbulb.capture.conversation import Said
from flashbulb.capture.moment import Moment
from flashbulb.capture.signals import SignalReader
from flashbulb.config import Rules
from flashbulb.recall.passages import is_short_reply
from flashbulb.records import AGENT, CONVERSATION_GAP, Scene
from flashbulb.selection.reading import Reading
from flashbulb.selection.speech import intent, news_in
from flashbulb.store.failover import Failover
from flashbulb.text import last_question, words
from flashbulb.times import seconds_between

_CENTURY = 3e9  # seconds
_FILLER = re.compile(r"(?i)(?:(?:u+[mh]+|e+r+m*|h+m+|oh|well|let me (?:think|see))\W*)+")


@dataclass(eq=False)
class Talk:
    """One turn with words, in its conversation. Each part is worked out only if it is asked for."""

    rules: Rules
    signals: SignalReader
    store: Failover
    turn: Moment
    near: list[Said]
    """The other turns around it, oldest first."""

    @cached_property
    def earlier(self) -> list[Said]:
        """Newest first. Another process may have taken some, and then only the store knows."""
        held = [said for said in reversed(self.near) if said.turn.at <= self.turn.at]
        stored = self._stored_within(CONVERSATION_GAP)[:-4:-1]
        if held and not (stored and stored[0].at > held[0].turn.at):
            return held
        return [
            Said(Moment(s.person, s.at, words=s.utterance, speaker=s.speaker), True) for s in stored
        ]

    @property
    def neighbours(self) -> list[Said]:
        later = [said for said in self.near if said.turn.at > self.turn.at]
        return self.earlier[:1] + later[:1]

    @cached_property
    def asker(self) -> Said | None:
        """The agent's turn with the question, if this is a short answer to it."""
        if self.turn.speaker or not is_short_reply(self._words) or _FILLER.fullmatch(self._words):
            return None
        for said in self.earlier[:3]:
            if said.turn.speaker == AGENT and last_question(said.turn.words):
                return said
            if not (said.turn.speaker or _FILLER.fullmatch(said.turn.words or "?")):
                break
        return None

    @property
    def question(self) -> str | None:
        return last_question(self.asker.turn.words) if self.asker else None

    @cached_property
    def reading(self) -> Reading:
        """Of a question about a memory, only the news that comes with it is read."""
        asks = not self.turn.speaker and intent(self._words) == "recall"
        return self.signals.reading((news_in(self._words) or "") if asks else self._words)

    @property
    def is_essential(self) -> bool:
        if self.reading.is_essential or self.question is None:
            return self.reading.is_essential
        return self.signals.reading(f"{self.question.rstrip('?')}: {self._words}").is_essential

    @property
    def is_small_talk(self) -> bool:
        if not self.reading.is_small_talk or (self.reading.shows and not self.turn.speaker):
            return False
        if self.question is None:
            return True
        # "How are you?" and "Fine.", but not "Are you all right?" and "No."
        plain = self.reading.is_stock and not {"no", "nope"} & {*words(self._words)}
        return plain and self.signals.reading(self.question).is_stock

    def twin(self, label: str | None) -> Scene | None:
        """This very turn, if it is stored already."""
        same = (s for s in self._same(0) if s.emotion_label == label and s.at == self.turn.at)
        return next(same, None)

    def repeated(self, label: str | None) -> Scene | None:
        """The scene in which these words were stored lately. Just after it, a new label is news."""
        turn = self.turn
        same = [
            scene
            for scene in self._same(self.rules.repeat_window)
            if scene.at < turn.at  # so that a replay takes the same course
            if label in (None, scene.emotion_label)
            or seconds_between(scene.at, turn.at) >= self.rules.cooldown
        ]
        if not same or self.question or (turn.speaker and last_question(self._words)):
            return None
        if self.reading.shows and same[-1].has_picture:  # it may be of another thing
            return None
        between = self._stored_within(seconds_between(same[-1].at, turn.at))
        changed = any(s.at > same[-1].at and s.at < turn.at and not s.speaker for s in between)
        return None if changed and self.reading.is_essential else same[-1]  # the key may be back

    def beside(self) -> list[Said]:
        """The agent's turns that are to be stored, now that this one is."""
        # Under `keep_talk`, those that are left are small talk.
        chosen = {*([] if self.rules.keep_talk else self.neighbours), *filter(None, [self.asker])}
        lines = (said for said in chosen if said.turn.speaker and said.turn.words and not said.kept)
        return sorted(lines, key=lambda said: said.turn.at)

    @property
    def _words(self) -> str:
        return self.turn.words or ""

    def _same(self, seconds: float) -> list[Scene]:
        said = words(self._words) or self._words
        return [
            scene
            for scene in self._stored_within(seconds)
            if scene.speaker == self.turn.speaker
            and (words(scene.utterance or "") or scene.utterance) == said
        ]

    @cached_property
    def _scenes(self) -> Sequence[Scene]:
        reach = max(self.rules.repeat_window, CONVERSATION_GAP)
        return self.store.around(self.turn.person or "", self.turn.at, min(reach, _CENTURY))

    def _stored_within(self, seconds: float) -> list[Scene]:
        at = self.turn.at
        return [s for s in self._scenes if s.utterance and seconds_between(s.at, at) <= seconds]
