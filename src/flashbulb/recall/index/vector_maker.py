"""Making the vectors that the index lacks, from the scenes as they are now."""

import logging

from flashbulb.errors import InputError
from flashbulb.models.base import unit
from flashbulb.models.choice import Models
from flashbulb.pictures import read_picture
from flashbulb.recall.index.column import Rows, in_eight_bits
from flashbulb.recall.index.keys import key_of, picture_key
from flashbulb.recall.index.saved import Saved
from flashbulb.recall.index.table import Table
from flashbulb.recall.passages import passages
from flashbulb.records import Scene, Vector
from flashbulb.store.base import Store

log = logging.getLogger(__name__)


class VectorMaker:
    def __init__(self, store: Store, saved: Saved, models: Models, what: str, size: int) -> None:
        self._store, self._saved, self._models = store, saved, models
        self._what, self._size = what, size
        self._table: Table | None = None
        self._sources: dict[int, Scene | str | None] = {}

    def __call__(self, table: Table, place: int) -> Rows | None:
        if table is not self._table:
            self._table, self._sources = table, self._by_key(table.day)
        source = self._sources.get(int(table.arrays[self._what][place]))
        if isinstance(source, str):
            return in_eight_bits(unit(self._models.sentence_encoder.encode([source])))
        return self._embedded(source) if source else None

    def _by_key(self, day: str) -> dict[int, Scene | str | None]:
        read = self._saved.read(day)
        if self._what == "pictures":
            return {picture_key(scene): scene for scene in read.scenes}
        if self._what == "captions":
            return {key_of(scene.description): scene.description for scene in read.scenes}
        return {key_of(text): text for said in read.said for text in passages(said)}

    def _embedded(self, scene: Scene) -> Vector | None:
        embedder = self._models.embedder
        if scene.embedding_model == embedder.name:
            stored = self._store.vector(scene.person, scene.id)
            if stored is not None and stored.size == self._size and 0 < stored @ stored < 2:
                return unit(stored)
        try:
            return unit(embedder.embed_image(read_picture(scene.image_path or b"", 1280)))
        except InputError as error:
            log.warning("%s is matched by its words alone. %s", scene.id, error)
            return None
