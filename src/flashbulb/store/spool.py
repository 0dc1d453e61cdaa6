"""Where a robot keeps scenes and decisions while its database is away. It is a folder store."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path
from typing import cast

from flashbulb.errors import NoSpaceError
from flashbulb.records import Scene
from flashbulb.store.base import Store
from flashbulb.store.folder import FolderStore
from flashbulb.store.scenes import SceneReader

SPOOLED_AT = "spooled_at"
"""The key of a spooled record that gives the clock's time, for the rules of its delivery."""
ASKED = "asked"
"""Marks a spooled scene that the program called `keep` for, which may be of an erased time."""


class Spool:
    def __init__(self, folder: Path, zone: tzinfo, most_mb: float, floor_mb: float) -> None:
        self.store = FolderStore(folder)
        self.scenes = SceneReader(self.store, zone)
        self._most_mb = most_mb
        self._floor_mb = floor_mb

    def __len__(self) -> int:
        return sum(len(self.store.changes(person).written) for person in self.store.people())

    def lack_of_space(self) -> str | None:
        if self._bytes() >= self._most_mb * 1e6:
            fix = f"Bring it back, or raise limits.spool_mb from {self._most_mb:g}."
            return f"Nothing is being stored: the database is away, and the spool is full. {fix}"
        if (self.store.free_bytes() or 0) < self._floor_mb * 1e6:
            return (
                "Nothing is being stored: the database is away, and this disk is full. Make room."
            )
        return None

    @contextmanager
    def opened(self, person: str) -> Iterator[FolderStore]:
        if lack := self.lack_of_space():
            raise NoSpaceError(lack)
        with self.store.lock(person):
            self.store.admit(person)
            yield self.store

    def following(self, scene: Scene, store: Store) -> Scene:
        """The scene, with an `image_path` that still leads to its picture once it is delivered."""
        if (here := scene.image_path) is None:
            return scene

        def place() -> Path:
            return here if here.exists() else store.image_path(scene.person, scene.id)

        return replace(scene, image_path=cast(Path, place))

    def _bytes(self) -> int:
        total = 0
        for parent, _, names in os.walk(self.store.root):
            with suppress(OSError):  # delivered meanwhile
                total += sum(Path(parent, name).stat().st_size for name in names)
        return total
