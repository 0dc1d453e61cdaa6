"""Other rules for recall, on the same vectors. Each gives a score for every scene."""

import os
import tempfile
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np
from recall_cases import questions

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
    if find_spec("mem0"):
        yield from _mem0(history, lambda text: models.sentence_encoder.encode([text])[0].tolist())


def _mem0(
    history: dict[str, Any], embed: Callable[[str], list[float]]
) -> Iterator[tuple[str, str, float]]:
    """Its vector search, given each caption and utterance. Its language model is never called."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder)
        from mem0 import Memory

        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        vectors = {
            "provider": "qdrant",
            "config": {"path": folder + "/q", "embedding_model_dims": 384},
        }
        store = Memory.from_config(
            {
                "llm": unused,
                "embedder": unused,
                "vector_store": vectors,
                "history_db_path": ":memory:",
            }
        )
        store.embedding_model.embed = lambda text, *_, **__: embed(text)
        store.embedding_model.embed_batch = lambda texts, *_, **__: [embed(text) for text in texts]
        for scene in history["scenes"]:
            for text in (scene["description"], scene["utterance"]):
                store.add(text, user_id="one", metadata={"scene": scene["id"]}, infer=False)
        for asked in questions(history):
            found = store.search(asked.text, filters={"user_id": "one"})["results"]
            best = max(found, key=lambda hit: hit["score"], default=None)
            yield (
                "mem0, vectors only",
                best["metadata"]["scene"] if best else "",
                best["score"] if best else -1,
            )
        store.vector_store.client.close()
