"""Making each picture's regions once, for the background and for a question that cannot wait."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from flashbulb.errors import ErasedError, InputError
from flashbulb.models.choice import Models
from flashbulb.models.owlvit import Detector
from flashbulb.pictures import read_picture
from flashbulb.recall import regions
from flashbulb.recall.index.keys import picture_key
from flashbulb.recall.index.saved import Arrays, Saved, kind_of
from flashbulb.records import Box, Scene
from flashbulb.store.base import Store
from flashbulb.store.days import day_of
from flashbulb.store.scenes import SceneReader

log = logging.getLogger(__name__)

WAITED_FOR = 100
"""Pictures that lack regions. More than these are an old store's, and nothing waits for them."""

REGIONS = kind_of("regions", Detector.name, regions.ROW_BYTES)

_HELD = 2 * WAITED_FOR


def changes_in(scene: Scene) -> list[Box]:
    """Where the view had changed, for a picture that was kept for that."""
    try:
        boxes = np.array(scene.metadata.get("changed", ()), float).reshape(-1, 4)
    except (TypeError, ValueError):  # a record may come from anywhere
        return []
    return [*map(tuple, boxes[np.isfinite(boxes).all(axis=1)].clip(0, 1).tolist())]


class RegionMaker:
    def __init__(self, store: Store, scenes: SceneReader, models: Models, *, live: bool) -> None:
        self._store, self._scenes, self._models = store, scenes, models
        self.patience = 2 if live else WAITED_FOR
        """How many pictures a question waits for."""
        self.fell_behind: Callable[[str], None] = lambda person: None
        """It hears of a person with more pictures to do than that."""
        self._lock = threading.Lock()
        self._made: dict[tuple[str, int], NDArray[np.uint8]] = {}

    def wants(self, scene: Scene) -> bool:
        return scene.has_picture and self._models.detector is not None

    def lacking(self, person: str) -> list[Scene]:
        saved, found = Saved(self._store, self._scenes, person), []
        for day, summary in self._scenes.catalogue(person).items():
            if summary.pictures and self._models.detector is not None:
                made = _saved_rows(saved, day)
                pictured = filter(self.wants, self._scenes.day(person, day, summary).scenes)
                found += [scene for scene in pictured if picture_key(scene) not in made]
        return sorted(found, key=lambda scene: scene.at)

    def save(self, scene: Scene) -> None:
        """Unless they are saved already, as by a question."""
        saved = Saved(self._store, self._scenes, scene.person)
        day, key = day_of(scene.id), picture_key(scene)
        if not self.wants(scene) or key in _saved_rows(saved, day):
            return
        if (row := self.row(scene)) is not None:
            with suppress(ErasedError), self._store.lock(scene.person):
                saved.look_again()
                saved.signatures()
                read, rows = saved.read(day), _saved_rows(saved, day) | {key: row}
                if keys := sorted(rows.keys() & map(picture_key, read.scenes)):
                    arrays: Arrays = {
                        "keys": np.array(keys, np.uint64),
                        "vectors": np.stack([rows[key] for key in keys]),
                    }
                    saved.save(day, REGIONS, read.signature, arrays)

    def forget(self) -> None:
        self._made = {}

    def row(self, scene: Scene) -> NDArray[np.uint8] | None:
        key = scene.person, picture_key(scene)
        with self._lock, self._models.optional("detector"):
            made = self._made
            if key in made or not (self._models.detector and scene.has_picture):
                return made.get(key)
            try:
                jpeg = self._store.image(scene.person, scene.id) or b""
                made[key] = self._packed(jpeg, changes_in(scene))
            except InputError as error:
                log.warning("No things are looked for in %s. %s", scene.id, error)
                return None
            if len(made) > _HELD:
                del made[next(iter(made))]
            return made[key]
        return None

    def _packed(self, jpeg: bytes, changed: list[Box]) -> NDArray[np.uint8]:
        assert self._models.detector
        found = self._models.detector.regions(read_picture(jpeg, 1280))
        return regions.pack(found, changed).view(np.uint8)


def _saved_rows(saved: Saved, day: str) -> dict[int, NDArray[np.uint8]]:
    found = (
        zip(one["keys"].tolist(), one["vectors"], strict=True) for one in saved.any(day, REGIONS)
    )
    return {key: row for pairs in found for key, row in pairs}
