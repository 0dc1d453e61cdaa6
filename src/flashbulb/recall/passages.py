"""The pieces of text by which a turn is found.

A short reply means little by itself, so it is read with the question that it answers. One vector
would blur a long turn, so that is read in parts.
"""

from bisect import bisect_left
from collections.abc import Sequence

from flashbulb.records import AGENT, CONVERSATION_GAP, Scene, Vector
from flashbulb.text import last_question, sentences, words
from flashbulb.times import seconds_between

# In words: a short reply, a turn that is read whole, the least of a part, and the step of windows.
_SHORT, _WHOLE, _LEAST, _STEP = 10, 30, 12, 20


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


def passages(text: str | None) -> list[str]:
    """At least one, which is empty where there are no words."""
    if not text or len(text.split()) <= _WHOLE:
        return [text or ""]
    parts: list[list[str]] = []
    for sentence in map(str.split, sentences(text)):
        if len(sentence) > _WHOLE + _LEAST:  # as from speech with no punctuation
            starts = range(0, len(sentence) - _WHOLE + _STEP, _STEP)
            parts += [sentence[start : start + _WHOLE] for start in starts]
        elif parts and len(parts[-1]) < _LEAST:
            parts[-1] += sentence
        else:
            parts.append(sentence)
    return list(dict.fromkeys(" ".join(part) for part in parts))


def nearest_part(text: str, cosines: Vector) -> str:
    """As much as the reranker reads: all of it, or its best passage and the one before."""
    if len(text.split()) <= 2 * _WHOLE:
        return text
    best = int(cosines.argmax())
    return " ".join(passages(text)[max(best - 1, 0) : best + 1])
