"""Answering a question from one person's scenes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

import numpy as np

from flashbulb.config import Config
from flashbulb.models.choice import Models
from flashbulb.recall import agenda, ranking, sightings, visits
from flashbulb.recall.changes import LATEST, WORTH_CHECKING, Changes
from flashbulb.recall.filters import Filters, allowed, during
from flashbulb.recall.hit import Hit, each_once
from flashbulb.recall.index import GONE, Index
from flashbulb.recall.index.region_maker import RegionMaker
from flashbulb.recall.index.saved import Saved
from flashbulb.recall.matching import Matcher, in_time
from flashbulb.recall.query import Query
from flashbulb.recall.question import Question, understand
from flashbulb.recall.scales import Scales
from flashbulb.recall.visits import Household
from flashbulb.records import Pixels, Recollection, Scene, Vector
from flashbulb.stems import stems
from flashbulb.store.base import Store
from flashbulb.store.scenes import SceneReader, order

BAR, _PHOTO_BAR = 0.3, 0.5
"""The least confidence of a hit, by default. From about there, it is likelier than no answer."""

_MOST_ABOUT = 50
_PEOPLE_HELD, _SCENES_HELD = 32, 300_000


class Search:
    def __init__(
        self, store: Store, scenes: SceneReader, models: Models, config: Config, *, live: bool
    ) -> None:
        self._store = store
        self._scenes = scenes
        self._config, self._zone = config, config.zone
        self.region_maker = RegionMaker(store, scenes, models, live=live)
        self._indexes: dict[str, Index] = {}
        self._lock = threading.Lock()
        self.models = models
        self.matcher = Matcher(models, Scales(models), ranking.shipped_weights())

    def ask(
        self,
        person: str,
        asked: str | Pixels,
        now: datetime,
        filters: Filters,
        limit: int,
        least: float | None,
        household: Household | None = None,
    ) -> list[Recollection]:
        """Best first. Without a `household`, nothing is told of visits."""
        if not isinstance(asked, str):
            with self.index(person) as index:
                if not index.has_pictures:
                    return []
                bar = _PHOTO_BAR if least is None else least
                hits = self.matcher.by_photo(index, asked, filters, limit, bar)
                return _recollections(index, hits)
        question = understand(asked, now.astimezone(self._zone))
        if question.is_empty:
            return []
        with self.index(person) as index:
            seen = self.visits(index, question, now, household) if household else []
            seen = [one for one in seen if filters.pass_a_visit(one.scene)]
            bar = BAR if least is None else least
            hits = self.hits(index, asked, question, now, filters, limit, bar)
            return [*seen, *_recollections(index, hits)][:limit]

    def visits(
        self, index: Index, question: Question, now: datetime, household: Household
    ) -> list[Recollection]:
        if question.visit == "seen":
            return visits.meetings(index, household, question.period, now)
        return visits.visitors(index, household, question, now) if question.visit else []

    def hits(
        self,
        index: Index,
        text: str,
        question: Question,
        now: datetime,
        filters: Filters,
        limit: int,
        least: float,
    ) -> list[Hit]:
        if not index.scenes or question.is_empty or question.visit == "seen":
            return []
        if question.visit:
            return visits.told_of(index, question, allowed(index, filters, question), now)[:limit]
        if not question.topic:
            if (
                found := self._by_rule(index, question, filters, now, limit)
            ) or not question.feeling:
                return found
            # No scene has that label, but they may have said so.
            words = f"i am {question.feeling}"
            question = replace(question, topic=words, asked=words, feeling=None)
            filters = replace(filters, words_alone=True)
        query = Query.of(text, question, index, self.models)
        bar = min(least, WORTH_CHECKING) if question.earlier and not question.order else least
        # The first may outdate, or be outdated by, one that the limit would cut off.
        hits = self.matcher.by_words(index, query, filters, now.timestamp(), max(limit, 3), bar)
        changes, mask = Changes(self.models, index, query), allowed(index, filters, question)
        if question.whereabouts and any(map(sightings.is_view, hits)):
            views = [*filter(sightings.is_view, hits)]
            told = changes.current_first([h for h in hits if h not in views], mask, BAR)
            return sightings.in_order(index, question, views, told, BAR)[:limit]
        if question.order:
            return changes.marked(hits[:limit])
        if question.earlier:
            return changes.earlier_first(hits, mask, least)[:limit]
        if question.period and not question.ahead:  # it asks what held then
            mask &= during(index, question.period)
        return changes.current_first(hits, mask, BAR)[:limit]

    def _by_rule(
        self, index: Index, question: Question, filters: Filters, now: datetime, limit: int
    ) -> list[Hit]:
        changes = Changes(self.models, index)
        if not (question.ahead or question.anything):
            return changes.marked(agenda.by_rule(index, question, filters, now, limit))
        hits = changes.marked(agenda.by_rule(index, question, filters, now, limit + 3))
        # What no longer holds goes last, after the turn that moved it or called it off.
        found = [hit for hit in hits if hit.outdated_by is None]
        mask = allowed(index, filters, question)
        for hit in hits:
            if hit.outdated_by is not None and mask[hit.outdated_by]:
                found.append(Hit(hit.outdated_by, hit.confidence, (LATEST,)))
            found.append(hit)
        return each_once(found)[:limit]

    def about(self, person: str, topic: str, now: datetime) -> list[Scene]:
        """Every scene that fits a topic or names it, whoever spoke, oldest first."""
        hits = self.ask(person, topic, now, Filters(), _MOST_ABOUT, None)
        wanted, naming = set(stems(topic)), []
        with self.index(person) as index:
            words = index.utterance_words, index.caption_words
            held = sum(np.max([own.holders(stem) for own in words], axis=0) > 0 for stem in wanted)
            rows = np.flatnonzero(held > len(wanted) / 2) if wanted else np.zeros(0, np.intp)
            for row in in_time(index, rows, newest_first=True).tolist():
                # A reply is found with its question, which is not its own.
                scene = index.scenes[row]
                own = wanted.intersection(stems(f"{scene.utterance} {scene.description}"))
                naming += [scene] * (len(own) > len(wanted) / 2)
                if len(naming) == _MOST_ABOUT:
                    break
        return sorted({*(hit.scene for hit in hits), *naming}, key=order)

    def novelty(self, person: str, vector: Vector) -> float:
        """The least 1 - cosine to that person's pictures, and 1 if there are none."""
        with self.index(person) as index:
            nearest = [float((day @ vector).max()) for day in index.picture_vectors(vector.size)]
            return max(0.0, 1 - max(nearest)) if nearest else 1.0

    def prune(self, person: str) -> None:
        """Take what removed scenes showed and said out of the index. It loads no model."""
        with self._lock:
            self._indexes.pop(person, None)
        self.region_maker.forget()
        with self._store.lock(person, even_if_erased=True):
            Saved(self._store, self._scenes, person).prune()
            self._scenes.replace_catalogue(person)

    @contextmanager
    def index(self, person: str) -> Iterator[Index]:
        with self._lock:
            held = self._indexes
            if (index := held.pop(person, None)) is None:
                index = Index(
                    self._store, self._scenes, self.models, self.region_maker, person, self._config
                )
            while len(held) >= _PEOPLE_HELD or sum(map(len, held.values())) > _SCENES_HELD:
                del held[next(iter(held))]
            held[person] = index
        with index.lock:
            index.follow()
            yield index


def _recollections(index: Index, hits: list[Hit]) -> list[Recollection]:
    return [hit.recollection(index) for hit in hits if index.scenes[hit.row].scene_type != GONE]
