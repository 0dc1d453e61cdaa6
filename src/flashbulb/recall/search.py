"""Answering a question from one person's scenes: their pictures, captions and utterances."""

import logging
from collections.abc import Sequence

import numpy as np

from flashbulb.errors import InputError
from flashbulb.models.base import unit
from flashbulb.models.choice import Models
from flashbulb.models.siglip import SiglipEmbedder
from flashbulb.pictures import read_picture
from flashbulb.recall import index, ranking
from flashbulb.recall.question import content_words, subject
from flashbulb.records import Recollection, Scene, Vector
from flashbulb.store.base import Store
from flashbulb.store.scenes import SceneReader

log = logging.getLogger(__name__)

# A first meeting shows the same view as the moments after it, and is seldom the one that is meant.
_FIRST_MEETING_WEIGHT = 0.9


class Search:
    def __init__(self, store: Store, scenes: SceneReader, models: Models) -> None:
        self._scenes = scenes
        self._matrices: dict[str, tuple[list[Scene], Vector]] = {}
        self._store = store
        self._models = models

    def ask(self, person: str, scenes: Sequence[Scene], question: str) -> list[Recollection]:
        """Every scene that fits, best first, and the newer of two that fit equally."""
        topic = subject(question)
        if not topic or not scenes:
            return []
        weight = np.array(
            [_FIRST_MEETING_WEIGHT if s.scene_type == "first_meeting" else 1 for s in scenes]
        )
        caption, utterance = self._sentence_cosines(person, scenes, topic)
        asked = content_words(topic)
        scores = ranking.confidences(
            weight * self._picture_matches(person, scenes, topic),
            weight * ranking.CAPTION(caption),
            ranking.UTTERANCE(utterance),
            weight * np.array([ranking.word_match(asked, _words_of(scene)) for scene in scenes]),
        )
        hits = [
            Recollection(scene, float(score))
            for scene, score in zip(scenes, scores, strict=True)
            if score >= ranking.LEAST_CONFIDENCE
        ]
        return sorted(hits, key=lambda hit: (hit.confidence, hit.scene.at), reverse=True)

    def picture_vectors(self, person: str, size: int) -> Vector:
        """A row for each of their scenes that has a picture, held until those scenes change."""
        scenes = self._scenes.all(person)
        held = self._matrices.pop(person, None)
        if held is None or held[0] != scenes:
            vectors = self._pictures(person, scenes, size)[0]
            held = scenes, np.array(list(vectors.values()), np.float32).reshape(-1, size)
        self._matrices = dict(list(self._matrices.items())[-7:]) | {person: held}
        return held[1]

    def _picture_matches(self, person: str, scenes: Sequence[Scene], topic: str) -> ranking.Scores:
        embedder = self._models.embedder
        asked = unit(embedder.embed_text(topic))
        curve = ranking.SIGLIP if embedder.name == SiglipEmbedder.name else ranking.OTHER_EMBEDDER
        return curve(_cosines(asked, *self._pictures(person, scenes, asked.size)))

    def _pictures(
        self, person: str, scenes: Sequence[Scene], size: int
    ) -> tuple[dict[str, Vector], list[str]]:
        embedder = self._models.embedder
        # An id can come back with another picture, so the key holds more than the id.
        keys = [
            index.fingerprint(f"{s.id} {s.at} {s.metadata.get('content_hash')}") for s in scenes
        ]
        visible = {key: scene for key, scene in zip(keys, scenes, strict=True) if scene.has_picture}

        def make(key: str) -> Vector | None:
            scene = visible[key]
            if scene.embedding_model == embedder.name:
                stored = self._store.vector(person, scene.id)
                if stored is not None and stored.size == size and 0 < stored @ stored < 2:
                    return unit(stored)
            try:
                return unit(embedder.embed_image(read_picture(scene.image_path)))
            except InputError as error:
                log.warning("%s is matched by its words alone. %s", scene.id, error)
                return None

        space = f"pictures {embedder.name} {size}"
        return index.vectors(self._store, person, space, list(visible), make), keys

    def _sentence_cosines(
        self, person: str, scenes: Sequence[Scene], topic: str
    ) -> tuple[ranking.Scores, ranking.Scores]:
        encoder = self._models.sentence_encoder
        sentences = [scene.description for scene in scenes] + [scene.utterance for scene in scenes]
        keys = [index.fingerprint(sentence or "") for sentence in sentences]
        by_key = {key: sentence for key, sentence in zip(keys, sentences, strict=True) if sentence}
        asked = unit(encoder.encode([topic]))
        space = f"sentences {encoder.name} {asked.size}"
        held = index.vectors(
            self._store,
            person,
            space,
            list(by_key),
            lambda key: unit(encoder.encode([by_key[key]])),
        )
        cosines = _cosines(asked, held, keys)
        return cosines[: len(scenes)], cosines[len(scenes) :]


def _words_of(scene: Scene) -> set[str]:
    return content_words(f"{scene.description or ''} {scene.utterance or ''}")


def _cosines(asked: Vector, held: dict[str, Vector], keys: Sequence[str]) -> ranking.Scores:
    return np.array([held[key] @ asked if key in held else np.nan for key in keys], np.float64)
