"""What words are kept for, apart from their score: the rules around the policy."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from flashbulb.capture.conversation import Said
from flashbulb.capture.moment import Moment
from flashbulb.capture.signals import SignalReader
from flashbulb.config import Rules
from flashbulb.recall.replies import is_short_reply
from flashbulb.records import AGENT, CONVERSATION_GAP, Scene
from flashbulb.selection.reading import Reading
from flashbulb.selection.speech import intent, news_in
from flashbulb.store.failover import Failover
from flashbulb.text import last_question, words


@dataclass(eq=False)
class Talk:
    """One turn with words, in its conversation. Each part is worked out only if it is asked for."""

    rules: Rules
    signals: SignalReader
    store: Failover
    turn: Moment
    held_before: Said | None
    after: Said | None

    @cached_property
    def before(self) -> Said | None:
        """Another process may have taken that turn, and then only the store knows of it."""
        held, last = self.held_before, self._stored_within(CONVERSATION_GAP)[-1:]
        if not last or (held and held.turn.at >= last[0].at):
            return held
        scene = last[0]
        return Said(
            Moment(scene.person, scene.at, words=scene.utterance, speaker=scene.speaker), True
        )

    @cached_property
    def question(self) -> str | None:
        """The agent's, if this is a short answer to it."""
        if self.turn.speaker or not is_short_reply(self._words):
            return None
        asker = self.before and self.before.turn
        return last_question(asker.words) if asker and asker.speaker == AGENT else None

    @cached_property
    def reading(self) -> Reading:
        """Of a question about a memory, only the news that comes with it is read."""
        asks = not self.turn.speaker and intent(self._words) == "recall"
        return self.signals.reading((news_in(self._words) or "") if asks else self._words)

    @property
    def is_essential(self) -> bool:
        if self.reading.is_essential or self.question is None:
            return self.reading.is_essential
        return self.signals.reading(f"{self.question[:-1]}: {self._words}").is_essential

    @property
    def is_small_talk(self) -> bool:
        if not self.reading.is_small_talk or (self.reading.shows and not self.turn.speaker):
            return False
        return self.question is None or self.signals.reading(self.question).is_stock

    def is_repeat(self, label: str | None) -> bool:
        """Whether these words were stored lately. With a `label`, that has to be the same too."""
        said, turn = words(self._words) or self._words, self.turn
        stored = self._stored_within(self.rules.repeat_window)
        own = [scene for scene in stored if scene.speaker == turn.speaker]
        if any(scene.at == turn.at for scene in own):
            own = [scene for scene in own if scene.at < turn.at]  # a replay takes the same course
        same = [
            scene
            for scene in own
            if (words(scene.utterance or "") or scene.utterance) == said
            and label in (None, scene.emotion_label)
        ]
        if not same or self.question or (turn.speaker and last_question(self._words)):
            return False
        # The key may be back in the drawer, and "look at this" may be of another thing.
        return not self.reading.shows and (same[-1] is own[-1] or not self.reading.is_essential)

    def beside(self) -> list[Said]:
        """The agent's turns that are to be stored, now that this one is."""
        neighbours = [self.before, self.after]
        if self.rules.keep_talk:  # those that are left are small talk
            neighbours = [self.before] if self.question else []
        return [said for said in neighbours if said and said.turn.speaker and not said.kept]

    @property
    def _words(self) -> str:
        return self.turn.words or ""

    def _stored_within(self, seconds: float) -> list[Scene]:
        scenes, at = self.store.scenes(self.turn.person or ""), self.turn.at
        start = bisect_left(scenes, at - timedelta(seconds=seconds), key=lambda scene: scene.at)
        end = bisect_right(scenes, at, key=lambda scene: scene.at)
        return [scene for scene in scenes[start:end] if scene.utterance]
