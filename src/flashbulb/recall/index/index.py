"""The search index of one person: their scenes as rows, with vectors, words and times.

A row's scene is read from the store only when it is asked for.
"""

import threading
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import accumulate
from typing import Any, Generic, TypeVar

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from flashbulb.config import Config
from flashbulb.errors import ErasedError, StoreError
from flashbulb.models.choice import Models
from flashbulb.models.minilm import MiniLmEncoder
from flashbulb.recall.index.column import Column, unpacked
from flashbulb.recall.index.region_maker import REGIONS, RegionMaker
from flashbulb.recall.index.saved import Saved, kind_of
from flashbulb.recall.index.sittings import Sittings
from flashbulb.recall.index.table import (
    FACTS,
    TOLD,
    Known,
    Table,
    speaker_number,
    table_for,
)
from flashbulb.recall.index.vector_maker import VectorMaker
from flashbulb.recall.index.word_index import CAPTION, QUESTION, UTTERANCE, Postings, WordIndex
from flashbulb.recall.passages import words_of
from flashbulb.recall.regions import REGION, Packed
from flashbulb.recall.traits import Trait, direction
from flashbulb.records import AGENT, DEFAULT_SOURCE, Scene, Vector
from flashbulb.store.base import Store
from flashbulb.store.scenes import SceneReader

GONE = "gone"
"""The `scene_type` of the empty scene of a row that was erased during the question."""

_Value = TypeVar("_Value")
_SCENES_HELD, _PRODUCTS_HELD = 1000, 12


class _ByRow(Sequence[_Value], Generic[_Value]):
    def __init__(self, index: "Index", read: Callable[[int], _Value]) -> None:
        self._index, self._read = index, read

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, row: Any) -> Any:
        return self._read(range(len(self))[row])


class Index:
    """The caller holds `lock`, and calls `follow` first. Vectors are loaded when needed."""

    def __init__(
        self,
        store: Store,
        reader: SceneReader,
        models: Models,
        maker: RegionMaker,
        person: str,
        config: Config,
    ) -> None:
        self._store, self._reader, self._models, self._maker = store, reader, models, maker
        self.person, self.zone, self._config = person, config.zone, config
        self.lock = threading.Lock()
        self._saved = Saved(store, reader, person)
        self._signatures: Mapping[str, str] | None = None
        self._tables: list[Table] = []
        self._starts = [0]
        self._older: tuple[list[Table], Postings] = [], Postings([], [])
        self._columns: dict[tuple[str, int], Column] = {}
        self._regions = Column(self._saved, person, "pictures", REGIONS)
        self._regions_lag = False
        self._packed: Packed | None = None
        self._rows: Known = {}
        self._rows_of = ""  # the day that was built last
        self._scenes: LRUCache[tuple[Table, int], Scene] = LRUCache(_SCENES_HELD)
        self.readings: dict[tuple[str, ...], Any] = {}
        """What a model made of some of these texts, for as long as they are all held."""

    def __len__(self) -> int:
        return self._starts[-1]

    @property
    def scenes(self) -> Sequence[Scene]:
        return _ByRow(self, self._scene)

    @property
    def said(self) -> Sequence[str | None]:
        """The words by which each row is found."""
        return _ByRow(self, self._said)

    def follow(self) -> None:
        if self._regions_lag:  # the background may have made more
            self._packed = None
        if (signatures := self._saved.signatures()) is self._signatures:
            return
        held = {table.day: table for table in self._tables}
        self._saved.look_again()
        tables = [
            held[day] if day in held and held[day].signature == now else self._table(day, now)
            for day, now in signatures.items()
        ]
        new = {table.day: table for table in tables}
        changed = [(old, new.get(day)) for day, old in held.items() if old is not new.get(day)]
        if self._signatures is None or not all(_only_gained(*pair) for pair in changed):
            self.readings.clear()
            self._prune()
        self._tables, self._signatures = [table for table in tables if len(table)], signatures
        self._join()
        self._reader.save_catalogue(self.person)

    def has_heard(self, stem: str) -> bool:
        return stem in self.utterance_words

    def place_of(self, source: str | None) -> str | None:
        """None where nobody has named it."""
        place = self._config.place_of(source or DEFAULT_SOURCE)
        return None if place == DEFAULT_SOURCE else place

    def among(self, rows: NDArray[np.intp] | Sequence[int]) -> NDArray[np.bool_]:
        """For each row, whether it is one of these."""
        found = np.zeros(len(self), np.bool_)
        found[np.asarray(rows, np.intp)] = True
        return found

    def cosines(self, what: str, *vectors: Vector, lasting: bool = False) -> Vector:
        """Of their sum: to each row's picture, its caption, or its nearest passage. Else NaN."""
        each = np.zeros(len(self._column(what, vectors[0].size).places), np.float32)
        for vector in vectors:
            if (key := (what, vector.tobytes())) not in self._products:
                column = self._column(what, vector.size)
                self._products[key] = column.products(vector, lasting=lasting)
            each += self._products[key]
        if what != "utterances":
            return each
        best = each[self._passages[:-1]]
        np.fmax.at(best, self._later_passages[0], each[self._later_passages[1]])
        return best

    def trait(self, trait: Trait) -> Vector:
        """Its log odds for each row. 0 where the sentence model is not one that they know."""
        if self._models.sentence_encoder.name != MiniLmEncoder.name:
            return np.zeros(len(self), np.float32)
        if trait not in self._traits:
            weights, bias = direction(trait)
            odds = self.cosines("utterances", weights, lasting=True) + np.float32(bias)
            self._traits[trait] = np.nan_to_num(odds)
        return self._traits[trait]

    def passage_vectors(self, row: int, size: int) -> Vector:
        """One for each of `passages(said[row])`. The row must have words."""
        table, place = self._find(row)
        start, end = self._passages[row : row + 2] - self._passages[row - place]
        found = self._column("utterances", size).of(table, start, end)
        return unpacked(found) if len(found) else np.zeros((end - start, size), np.float32)

    def picture_vectors(self, size: int) -> list[Vector]:
        """Day by day."""
        return self._column("pictures", size).all()

    def regions(self) -> Packed:
        """A row of them for each picture that has them. `region_places` says whose each is."""
        column, maker = self._regions, self._maker
        if self._models.detector is None or not self.has_pictures:
            return np.zeros(0, REGION)
        if self._packed is None:
            lacking = column.load(self._tables)
            self._regions_lag = len(lacking) > maker.patience
            if self._regions_lag:  # the newest tell most of where things are now
                lacking = sorted(lacking, key=lambda one: self.facts["at"][self._row(*one)])[-2:]
                maker.fell_behind(self.person)
            column.make(lacking, lambda *one: maker.row(self.scenes[self._row(*one)]))
            self.region_places = column.places
            found = column.all()
            self._packed = np.concatenate(found).view(REGION) if found else np.zeros(0, REGION)
        return self._packed

    def regions_of(self, row: int) -> Packed:
        assert self._packed is not None, "`regions` comes first"
        return np.asarray(self._packed[self.region_places[row]])

    def _table(self, day: str, signature: str) -> Table:
        if day != self._rows_of:
            self._rows, self._rows_of = {}, day
        return table_for(self._saved, day, signature, self.zone, self._rows)

    def _prune(self) -> None:
        """Scenes may have been removed by a program that does not know of the index."""
        if self._saved.stale():
            with suppress(ErasedError, StoreError), self._store.lock(self.person):
                self._saved.prune()

    def _join(self) -> None:
        tables = self._tables
        days = [table.arrays for table in tables]
        self._starts = starts = [0, *accumulate(map(len, tables))]
        self._numbers = {table: number for number, table in enumerate(tables)}
        facts = np.concatenate([np.zeros(0, np.uint8), *(day["facts"] for day in days)]).view(FACTS)
        self.facts = {name: np.ascontiguousarray(facts[name]) for name in FACTS.names or ()}
        """By the fields of `FACTS`, a value for each row."""
        self.told = np.concatenate([np.zeros(0, np.uint8), *(day["told"] for day in days)]).view(
            TOLD
        )
        """A record of `TOLD` for each time that a row tells of, as in "last week I ..."."""
        counts = [len(day["told"]) // TOLD.itemsize for day in days]
        self.told["row"] += np.repeat(np.array(starts[:-1], np.int64), counts)
        self._passages = np.concatenate([[0], np.cumsum(self.facts["passages"])]).astype(np.intp)
        later = np.ones(self._passages[-1], np.bool_)
        later[self._passages[:-1]] = False
        places = np.flatnonzero(later)
        self._later_passages = np.searchsorted(self._passages, places, "right") - 1, places
        if self._older[0] != tables[:-1]:  # mostly only the last day has changed
            self._older = tables[:-1], Postings(days[:-1], starts)
        postings = self._older[1], Postings(days[-1:], starts[-2:])
        self.caption_words, self.utterance_words, self.question_words = (
            WordIndex(part, postings, starts[-1]) for part in (CAPTION, UTTERANCE, QUESTION)
        )
        names = [None, AGENT, *(name for table in tables for name in table.speakers)]
        self.speakers = {name: speaker_number(name) for name in dict.fromkeys(names)}
        self.has_pictures = any(day["pictures"].any() for day in days)
        self.sittings = Sittings(self.facts["at"])
        self.region_places = np.full(starts[-1], -1, np.intp)
        """Of each row's picture in what `regions` last gave, or -1."""
        self._products: LRUCache[tuple[str, bytes], Vector] = LRUCache(_PRODUCTS_HELD)
        self._traits: dict[Trait, Vector] = {}
        self._packed = None

    def _find(self, row: int) -> tuple[Table, int]:
        number = bisect_right(self._starts, row) - 1
        return self._tables[number], row - self._starts[number]

    def _row(self, table: Table, place: int) -> int:
        return self._starts[self._numbers[table]] + place

    def _scene(self, row: int) -> Scene:
        table, place = key = self._find(row)
        if key not in self._scenes:
            at = datetime.fromtimestamp(self.facts["at"][row], UTC)
            gone = Scene(table.ids[place], self.person, at, None, scene_type=GONE)
            self._scenes[key] = self._reader.one(self.person, gone.id) or gone
        return self._scenes[key]

    def _said(self, row: int) -> str | None:
        scene = self._scene(row)
        if not self.facts["is_reply"][row]:
            return scene.utterance
        return words_of(scene, [self._scene(other) for other in self.sittings.around(row, 5)])

    def _column(self, what: str, size: int) -> Column:
        if (what, size) not in self._columns:
            model = self._models.embedder if what == "pictures" else self._models.sentence_encoder
            kind = kind_of(what, model.name, size)
            self._columns[what, size] = Column(self._saved, self.person, what, kind)
        column = self._columns[what, size]
        if lacking := column.load(self._tables):
            column.make(lacking, VectorMaker(self._store, self._saved, self._models, what, size))
        return column


def _only_gained(old: Table, new: Table | None) -> bool:
    parts = "pictures", "captions", "utterances"
    held = (np.isin(old.arrays[p], new.arrays[p]) | (old.arrays[p] == 0) for p in parts if new)
    return new is not None and all(one.all() for one in held)
