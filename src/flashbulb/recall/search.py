"""Answering a question from one person's scenes."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo

import numpy as np

from flashbulb.errors import ModelUnavailableError
from flashbulb.models.base import unit
from flashbulb.models.choice import Models
from flashbulb.recall import ranking
from flashbulb.recall.column import keep_only
from flashbulb.recall.filters import Filters, allowed, felt
from flashbulb.recall.index import Index, keys_of
from flashbulb.recall.question import Question, understand
from flashbulb.recall.ranking import Evidence, Mask, Weights
from flashbulb.recall.reasons import reasons
from flashbulb.recall.replies import words_of
from flashbulb.recall.scales import Scales
from flashbulb.records import Pixels, Recollection, Scene, Vector
from flashbulb.stems import stems
from flashbulb.store.base import Store, is_words_alone
from flashbulb.store.scenes import SceneReader

log = logging.getLogger(__name__)

SHORTLIST = 8
_MOST_ABOUT = 50
_PEOPLE_HELD, _SCENES_HELD = 32, 150_000
_UNLIKELY = 0.1  # of the odds: for a first meeting, and for a scene with another feeling
_SAME_THING = 0.1  # of the best odds: from here up, a scene counts as a time that it happened


@dataclass(frozen=True)
class Encoded:
    question: Question
    picture: Vector | None
    """None if there is no picture to match, so that the picture model is not even loaded."""
    sentence: Vector
    stems: frozenset[str]


class Search:
    def __init__(self, store: Store, scenes: SceneReader, models: Models, zone: tzinfo) -> None:
        self._store = store
        self._scenes = scenes
        self._models = models
        self._zone = zone
        self._scales = Scales(models)
        self._indexes: dict[str, Index] = {}
        self._lock = threading.Lock()
        self.weights: Weights = ranking.shipped_weights()

    def ask(
        self,
        person: str,
        asked: str | Pixels,
        now: datetime,
        filters: Filters,
        limit: int,
        least: float | None,
    ) -> list[Recollection]:
        """Best first. With no `least` confidence, a scene must be likelier than no answer."""
        question = understand(asked, now.astimezone(self._zone)) if isinstance(asked, str) else None
        if question and question.is_empty:
            return []
        with self.index(person) as index:
            if not (index.scenes and (question or index.has_pictures)):
                return []
            if not isinstance(asked, str):
                return self._by_photo(index, asked, filters, limit, least)
            assert question
            if not question.topic:
                if (found := _by_rule(index, question, filters, limit)) or not question.feeling:
                    return found
                # No scene has that label, but they may have said so.
                words = f"i am {question.feeling}"
                question = replace(question, topic=words, asked=words, feeling=None)
                return self.rank(
                    index, self.encode(question, index), filters, limit, least, seen=False
                )
            return self.rank(index, self.encode(question, index), filters, limit, least)

    def about(self, person: str, topic: str, now: datetime) -> list[Scene]:
        """Every scene that fits a topic or names it, whoever spoke, oldest first."""
        hits = self.ask(person, topic, now, Filters(), _MOST_ABOUT, None)
        wanted, scenes = set(stems(topic)), self._scenes.all(person)
        held = [(s, wanted.intersection(stems(f"{s.utterance} {s.description}"))) for s in scenes]
        naming = [s for s, shared in held if shared and len(shared) > len(wanted) / 2]
        found = {*(hit.scene for hit in hits), *naming[-_MOST_ABOUT:]}
        return [scene for scene in scenes if scene in found]

    def novelty(self, person: str, vector: Vector) -> float:
        """The least 1 - cosine to that person's pictures, and 1 if there are none."""
        with self.index(person) as index:
            stored = index.vectors("pictures", vector.size)[0]
            return max(0.0, 1 - float((stored @ vector).max())) if len(stored) else 1.0

    def prune(self, person: str) -> None:
        """Take what removed scenes showed and said out of the index. It loads no model."""
        with self._lock:
            self._indexes.pop(person, None)
        with self._store.lock(person, even_if_erased=True):
            scenes = self._scenes.all(person)
            keys = (keys_of(scene, words_of(scene, scenes)).values() for scene in scenes)
            keep_only(self._store, person, {key for own in keys for key in own})

    @contextmanager
    def index(self, person: str) -> Iterator[Index]:
        with self._lock:
            held = self._indexes
            index = held.pop(person, None) or Index(
                self._store, self._scenes, self._models, person, self._zone
            )
            while (
                len(held) >= _PEOPLE_HELD
                or sum(len(i.scenes) for i in held.values()) > _SCENES_HELD
            ):
                del held[next(iter(held))]
            held[person] = index
        with index.lock:
            index.follow(self._scenes.all(person))
            yield index

    def encode(self, question: Question, index: Index) -> Encoded:
        prompt = f"a photo of {question.topic}."
        picture = unit(self._models.embedder.embed_text(prompt)) if index.has_pictures else None
        sentence = unit(self._models.sentence_encoder.encode([question.asked]))
        return Encoded(question, picture, sentence, frozenset(stems(question.topic)))

    def evidence(self, index: Index, encoded: Encoded, filters: Filters) -> Evidence:
        seen, told = allowed(index, filters, encoded.question)
        pictures = np.full(len(seen), np.nan, np.float32)
        if encoded.picture is not None:
            pictures = self._scales.picture(index.cosines("pictures", encoded.picture), index)
        return Evidence(
            picture=pictures,
            caption=self._scales.sentence(index.cosines("captions", encoded.sentence)),
            caption_words=index.caption_words.shares(encoded.stems, len(seen)),
            utterance=self._scales.sentence(index.cosines("utterances", encoded.sentence)),
            utterance_words=index.utterance_words.shares(encoded.stems, len(seen)),
            asking=index.facts["asking"],
            seen=seen,
            said=told,
            length=len(encoded.stems),
        )

    def rank(
        self,
        index: Index,
        encoded: Encoded,
        filters: Filters,
        limit: int,
        least: float | None,
        *,
        seen: bool = True,
    ) -> list[Recollection]:
        question, facts = encoded.question, index.facts
        evidence = self.evidence(index, encoded, filters)
        if not seen:
            evidence = replace(evidence, seen=np.zeros_like(evidence.seen))
        if not question.order:  # the first time may be on no shortlist
            evidence = self._reranked(index, question, evidence, max(SHORTLIST, min(limit, 50)))
        channels = ranking.odds(evidence, self.weights)
        odds = np.sum(list(channels.values()), axis=0)
        if question.feeling:
            odds[~felt(index, question.feeling) & (facts["feeling"] != "")] *= _UNLIKELY
        if question.teller is None:  # the agent mostly echoes them, and may be wrong
            odds[facts["agent"]] *= _UNLIKELY
        if not filters.scene_type:
            # A first meeting shows the same view as the moments after it, and is seldom meant.
            others = (odds[~facts["meeting"]] >= 1).any()
            odds[facts["meeting"]] *= 0 if others else _UNLIKELY
        best = float(odds.max(initial=0))
        if least is None:
            odds[odds < 1] = 0
        if question.order:
            rows = _in_order(index, (odds > 0) & (odds >= _SAME_THING * best), question, limit)
        else:
            rows = ranking.best_rows(odds, limit).tolist()
        hits = []
        for row in rows:
            own, scene = float(odds[row]), index.scenes[row]
            sure = ranking.confidence(own, own if question.order else best, self.weights)
            shares = {name: float(values[row]) for name, values in channels.items()}
            hits.append(Recollection(scene, sure, reasons(scene, question, shares)))
        return [hit for hit in hits if hit.confidence >= (least or 0)]

    def _reranked(
        self, index: Index, question: Question, evidence: Evidence, count: int
    ) -> Evidence:
        if (reranker := self._models.reranker) is None:
            return evidence
        rows = ranking.shortlist(evidence, count)
        relevance = np.full(len(evidence.said), np.nan, np.float32)
        try:
            texts = [index.said[row] or "" for row in rows]
            relevance[rows] = reranker.relevance(question.asked, texts)
        except ModelUnavailableError as error:
            log.warning("Recall goes on without its reranker. %s", error)
            self._models.reranker = None
            return evidence
        return replace(evidence, relevance=relevance)

    def _by_photo(
        self, index: Index, photo: Pixels, filters: Filters, limit: int, least: float | None
    ) -> list[Recollection]:
        cosines = index.cosines("pictures", unit(self._models.embedder.embed_image(photo)))
        odds = ranking.photo_odds(cosines) * allowed(index, filters, Question())[0]
        hits = [
            Recollection(
                index.scenes[row],
                float(odds[row] / (1 + odds[row])),
                ("the picture is like the photo",),
            )
            for row in ranking.best_rows(odds, limit)
        ]
        return [hit for hit in hits if hit.confidence >= (0.5 if least is None else least)]


def _by_rule(index: Index, question: Question, filters: Filters, limit: int) -> list[Recollection]:
    """A question with no subject is answered by its time, its feeling or its kind, exactly."""
    mask = allowed(index, filters, question)[0]
    meetings = index.facts["meeting"]
    if question.meeting and is_words_alone(
        index.scenes[first := index.facts["at"].argmin()].metadata
    ):
        mask = mask & (meetings | (np.arange(len(mask)) == first))  # they talked before that
    elif question.meeting or not filters.scene_type:
        mask = mask & (meetings == question.meeting)
    if question.feeling:
        mask = mask & felt(index, question.feeling)
    scenes = [index.scenes[row] for row in _in_order(index, mask, question, limit)]
    return [Recollection(scene, 1.0, reasons(scene, question, {})) for scene in scenes]


def _in_order(index: Index, mask: Mask, question: Question, limit: int) -> list[int]:
    """The first or the last, if that was asked; else the most memorable, and then the newest."""
    rows = np.flatnonzero(mask)
    facts = index.facts[rows]
    time = facts["at"] if question.order == "first" or question.meeting else -facts["at"]
    order = (
        np.argsort(time)
        if question.order or question.meeting
        else np.lexsort((time, -facts["memorability"]))
    )
    return list(rows[order[:limit]].tolist())
