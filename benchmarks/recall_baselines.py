"""Other rules for recall, on the same vectors. Each gives a score for every scene."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

import numpy as np
from peer_systems import Mem0
from recall_cases import NOW, questions
from talks import Turn

from flashbulb import SelectiveMemory


def _z(scores: np.ndarray) -> np.ndarray:
    return (scores - scores.mean()) / scores.std()


RULES: dict[str, Callable[..., np.ndarray]] = {
    "Nadine on-device": lambda picture, caption, utterance: 0.3 * picture + 0.7 * caption,
    "Nadine hybrid": lambda picture, caption, utterance: utterance,
    "Nadine's paper": lambda picture, caption, utterance: 0.7 * _z(picture) + 0.3 * _z(caption),
    "Image only": lambda picture, caption, utterance: picture,
}


def best_guesses(
    memory: SelectiveMemory, history: dict[str, Any], ids: dict[str, str]
) -> Iterator[tuple[str, str, float]]:
    """For each rule and question in turn: the rule, its best scene, and that scene's score."""
    models = memory._parts.models
    for asked in questions(history):
        seen, told = (
            models.embedder.embed_text(asked.text),
            models.sentence_encoder.encode([asked.text])[0],
        )
        with memory._parts.search.index(history["person"]) as index:
            cosines = (
                index.cosines("pictures", seen),
                index.cosines("captions", told),
                index.cosines("utterances", told),
            )
        for name, rule in RULES.items():
            scores = rule(*cosines)
            yield name, ids[index.scenes[scores.argmax()].id], float(scores.max())
    if not Mem0.missing():
        yield from _mem0(history)


def _mem0(history: dict[str, Any]) -> Iterator[tuple[str, str, float]]:
    """Given each caption and each utterance as a memory."""
    with Mem0() as mem0:
        mem0.begin()
        for scene in history["scenes"]:
            for text in (scene["description"], scene["utterance"]):
                mem0.add(Turn(scene["id"], datetime.fromisoformat(scene["at"]), None, text))
        for asked in questions(history):
            scene_id, score = next(iter(mem0.search(asked.text, NOW)), ("", -1))
            yield "mem0, no language model", scene_id, score
