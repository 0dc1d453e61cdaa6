"""A short reply means little by itself, so it is read with the question that it answers."""

from bisect import bisect_left
from collections.abc import Sequence

from flashbulb.records import AGENT, CONVERSATION_GAP, Scene
from flashbulb.text import last_question, words
from flashbulb.times import seconds_between

_SHORT = 10  # words


def is_short_reply(text: str) -> bool:
    return len(words(text[:400])) <= _SHORT and not text.endswith("?")


def words_of(scene: Scene, scenes: Sequence[Scene]) -> str | None:
    """`scenes` are all of that person's, oldest first."""
    if scene.speaker or not scene.utterance or not is_short_reply(scene.utterance):
        return scene.utterance
    place = bisect_left(scenes, scene.at, key=lambda other: other.at)
    same_time = (other for other in scenes[place : place + 3] if other.at == scene.at)
    earlier = [*scenes[max(0, place - 3) : place], *same_time]
    before = next((s for s in reversed(earlier) if s.utterance and s is not scene), None)
    near = before and seconds_between(before.at, scene.at) <= CONVERSATION_GAP
    question = last_question(before.utterance) if before and before.speaker == AGENT else None
    return f"{question} {scene.utterance}" if near and question else scene.utterance
