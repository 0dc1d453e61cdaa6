"""Indexing words soon after they are stored, so that no question has a whole history to do."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import tzinfo

from flashbulb.models.base import unit
from flashbulb.models.choice import Models
from flashbulb.recall.index.column import Column
from flashbulb.recall.index.saved import Saved, kind_of
from flashbulb.recall.index.table import table_for
from flashbulb.recall.index.vector_maker import VectorMaker
from flashbulb.records import Scene
from flashbulb.store.base import Store
from flashbulb.store.days import day_of
from flashbulb.store.scenes import SceneReader

_LEFT_TO_A_QUESTION = 50  # turns, which take it a fraction of a second


class Upkeep:
    def __init__(self, store: Store, scenes: SceneReader, models: Models, zone: tzinfo) -> None:
        self._store, self._scenes, self._models, self._zone = store, scenes, models, zone
        self._lock = threading.Lock()
        self._turns: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by person and day

    def note(self, scene: Scene) -> None:
        if scene.utterance:
            with self._lock:
                self._turns[scene.person][day_of(scene.id)] += 1

    def is_due(self, person: str) -> bool:
        with self._lock:
            return self._turns.get(person, Counter()).total() >= _LEFT_TO_A_QUESTION

    def run(self, person: str, stopped: Callable[[], bool]) -> None:
        """For the days that were noted, one at a time, so that little is held."""
        with self._lock:
            days = self._turns.pop(person, ())
        saved = Saved(self._store, self._scenes, person)
        size = unit(self._models.sentence_encoder.encode(["a"])).size
        kind = kind_of("utterances", self._models.sentence_encoder.name, size)
        maker = VectorMaker(self._store, saved, self._models, "utterances", size)
        for day in days:
            if not stopped() and (signature := saved.signatures().get(day)):
                column = Column(saved, person, "utterances", kind)
                column.make(column.load([table_for(saved, day, signature, self._zone, {})]), maker)
