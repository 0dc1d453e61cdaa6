"""The interface that every store offers."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from flashbulb.records import Vector

Record = dict[str, Any]

FOREIGN = "foreign/"
"""Starts the name of a blob that is another program's file. It is read, and never written."""

WRITER = "flashbulb"
"""Marks our scenes, as their `written_by`. Other programs' records are never rewritten."""


@dataclass(frozen=True)
class Changes:
    written: Sequence[str]
    removed: Sequence[str]
    cursor: object
    """Opaque. Pass it as `since` to get what changes after this."""


@runtime_checkable
class Store(Protocol):
    """Each write is atomic and durable, and failures are `StoreError`s.

    Reading about a person who is not there gives nothing, and creates nothing.
    """

    def people(self) -> list[str]: ...

    def admit(self, person: str) -> None:
        """Make room for a person if they are new, or refuse their id."""

    def lock(self, person: str) -> AbstractContextManager[object]:
        """Keep other threads and processes from writing for this person. Hold one at a time."""

    def profile(self, person: str) -> Record: ...

    def put_profile(self, person: str, profile: Record) -> None:
        """The caller holds the lock."""

    def retire(self, person: str) -> bool:
        """Remove a person whose scenes and faces are gone. False if other programs' data stays."""

    def changes(self, person: str, since: object = None) -> Changes:
        """The ids of scenes written and removed since a cursor; with none, all of them."""

    def record(self, person: str, scene_id: str) -> Record | None:
        """None if the scene is not there, or its record is damaged."""

    def image_path(self, person: str, scene_id: str) -> Path: ...

    def vector(self, person: str, scene_id: str) -> Vector | None: ...

    def put_scene(
        self,
        person: str,
        scene_id: str,
        record: Record,
        *,
        image: bytes | None = None,
        vector: Vector | None = None,
    ) -> None:
        """Add a scene, or replace its record and the parts given. The caller holds the lock."""

    def remove_scene(self, person: str, scene_id: str) -> None:
        """The caller holds the lock."""

    def blobs(self, person: str, folder: str) -> list[str]:
        """The names of the blobs directly in a folder, such as `faces/1.jpg` in `faces`."""

    def foreign_faces(self, person: str) -> list[str]:
        """The names of the blobs that may be another program's face crops."""

    def blob(self, person: str, name: str) -> bytes | None: ...

    def put_blob(self, person: str, name: str, data: bytes) -> None: ...

    def remove_blob(self, person: str, name: str) -> None: ...

    def log(self, person: str, name: str) -> list[Record]:
        """Oldest first."""

    def append(self, person: str, name: str, record: Record, max_bytes: int) -> None:
        """Add to a log, dropping its oldest records to fit. A power cut may cost the newest."""
