"""Making each picture's regions once, for the background and for a question that cannot wait."""

import logging
import threading
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from flashbulb.errors import InputError
from flashbulb.models.choice import Models
from flashbulb.models.owlvit import Detector
from flashbulb.pictures import read_picture
from flashbulb.recall import regions
from flashbulb.recall.column import Column, fingerprint
from flashbulb.records import Box, Scene
from flashbulb.store.base import Store
from flashbulb.store.scenes import SceneReader

log = logging.getLogger(__name__)

WAITED_FOR = 100
"""Pictures that lack regions. More than these are an old store's, and nothing waits for them."""

_HELD = 2 * WAITED_FOR


def picture_key(scene: Scene) -> str | None:
    """An id can come back with another picture, so the key holds more than the id."""
    picture = f"{scene.id} {scene.at} {scene.metadata.get('content_hash')}"
    return fingerprint(picture) if scene.has_picture else None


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
        self._made: dict[tuple[str, str | None], NDArray[np.uint8]] = {}

    def column(self, person: str, scenes: Sequence[Scene]) -> Column:
        """It saves nothing once the picture of one of these `scenes` is gone."""

        def may_save() -> bool:
            stored = {*map(picture_key, self._scenes.all(person))}
            return stored.issuperset(filter(None, map(picture_key, scenes)))

        size = regions.ROW_BYTES
        return Column(self._store, person, "regions", Detector.name, size, may_save, np.uint8)

    def wants(self, scene: Scene) -> bool:
        return scene.has_picture and self._models.detector is not None

    def lacking(self, person: str) -> list[Scene]:
        wanted = [*filter(self.wants, self._scenes.all(person))]
        saved = self.column(person, ()).saved_keys() if wanted else set()
        return [scene for scene in wanted if picture_key(scene) not in saved]

    def save(self, scene: Scene) -> None:
        """Unless a question has made them meanwhile, and so saved them."""
        if self.wants(scene) and (key := picture_key(scene)):
            row, is_new = self._row(scene)
            if is_new and row is not None:
                self.column(scene.person, [scene]).save(key, row)

    def row(self, scene: Scene) -> NDArray[np.uint8] | None:
        return self._row(scene)[0]

    def forget(self) -> None:
        self._made = {}

    def _row(self, scene: Scene) -> tuple[NDArray[np.uint8] | None, bool]:
        key = scene.person, picture_key(scene)
        with self._lock, self._models.optional("detector"):
            made = self._made
            if key in made or not self._models.detector:
                return made.get(key), False
            try:
                jpeg = self._store.image(scene.person, scene.id) or b""
                made[key] = self._packed(jpeg, changes_in(scene))
            except InputError as error:
                log.warning("No things are looked for in %s. %s", scene.id, error)
                return None, False
            if len(made) > _HELD:
                del made[next(iter(made))]
            return made[key], True
        return None, False

    def _packed(self, jpeg: bytes, changed: list[Box]) -> NDArray[np.uint8]:
        assert self._models.detector
        found = self._models.detector.regions(read_picture(jpeg, 1280))
        return regions.pack(found, changed).view(np.uint8)
