"""Saying why a scene was recalled."""

from collections.abc import Mapping

from flashbulb.recall.question import Question
from flashbulb.records import Scene
from flashbulb.stems import stems
from flashbulb.text import words


def reasons(scene: Scene, question: Question, odds: Mapping[str, float]) -> tuple[str, ...]:
    """The strongest first. `odds` are the scene's, by channel."""
    found = []
    for channel in sorted(odds, key=odds.__getitem__, reverse=True):
        if odds[channel] < min(1.0, max(odds.values()) / 3) or not odds[channel]:
            break
        if channel == "picture":
            found.append("the picture fits")
        elif channel == "regions":
            found.append(f"a part of the picture fits ({question.thing})")
        elif channel == "caption":
            found.append("the caption fits" + _shared(question, scene.description))
        else:
            found.append("what was said fits" + _shared(question, scene.utterance))
    rules = {
        "it is the first meeting": question.meeting,
        "it is among the most memorable": question.anything,
        "it is of that time": question.period,
        "it is coming up": question.ahead and not question.topic,
        "it has that feeling": question.feeling and not question.topic,
        f"it is among the {question.order} such moments": question.order,
    }
    return (*found, *(reason for reason, holds in rules.items() if holds))


def _shared(question: Question, text: str | None) -> str:
    held = set(stems(text))
    shared = dict.fromkeys(word for word in words(question.topic) if held & set(stems(word)))
    return f" ({', '.join(shared)})" if shared else ""
