"""Copies of pictures on this machine, so that a scene's `image_path` is a file."""

import hashlib
import shutil
import time
from contextlib import suppress
from pathlib import Path

from flashbulb.ids import folder_name, person_of
from flashbulb.store.files import remove, store_errors, when_free, write_atomically
from flashbulb.store.folder.listing import entries
from flashbulb.store.postgres.database import Database

_MOST_BYTES = 1_000_000_000


class PictureCache:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._folder = folder
        self._revisions: dict[str, int] = {}
        self._written = _MOST_BYTES  # since the size was last checked

    def path(self, person: str, scene_id: str) -> Path:
        """There is no file there if the scene is gone, or has no picture."""
        of_the_scene = " FROM scenes WHERE person = %s AND id = %s"
        digest = self._database.value("SELECT digest" + of_the_scene, person, scene_id)
        path = self._folder / folder_name(person) / _name(scene_id, digest or "")
        if digest and not path.exists():
            if image := self._database.value("SELECT image" + of_the_scene, person, scene_id):
                self._make_space(len(image))
                write_atomically(path, image)
            # It may have been erased while it was on its way.
            if self._database.value("SELECT digest" + of_the_scene, person, scene_id) != digest:
                remove(path)
        return path

    def drop(self, person: str, scene_id: str | None = None) -> None:
        folder = self._folder / folder_name(person)
        with store_errors("remove", folder), suppress(FileNotFoundError):
            if scene_id is None:
                when_free(shutil.rmtree, folder)
            else:
                for path in folder.glob(_name(scene_id, "*")):
                    when_free(path.unlink)

    def sweep(self) -> None:
        """Remove the copies of what was erased or moved, by any robot."""
        if not (people := [person_of(entry.name) for entry in entries(self._folder)]):
            return
        rows = self._database.rows
        revisions = dict(rows("SELECT person, revision FROM people WHERE person = ANY(%s)", people))
        for person in people:
            if person not in revisions:
                self.drop(person)
            elif revisions[person] != self._revisions.get(person):
                # Listed first, so that a copy which is made meanwhile is not taken for a stale one.
                held = set((self._folder / folder_name(person)).glob("*"))
                wanted = {
                    _name(*row)
                    for row in rows("SELECT id, digest FROM scenes WHERE person = %s", person)
                }
                for path in held:
                    if path.name not in wanted and not _is_being_written(path):
                        remove(path)
        self._revisions = revisions

    def _make_space(self, size: int) -> None:
        self._written += size
        if self._written > _MOST_BYTES / 10:
            self._written = 0
            with suppress(OSError):
                files = [(path.stat(), path) for path in self._folder.glob("*/*.jpg")]
                excess = sum(status.st_size for status, _ in files) - 0.9 * _MOST_BYTES
                for status, path in sorted(files, key=lambda file: file[0].st_mtime):
                    if excess > 0:
                        path.unlink()
                        excess -= status.st_size


def _name(scene_id: str, digest: str) -> str:
    return f"{hashlib.sha256(scene_id.encode()).hexdigest()[:16]}-{digest}.jpg"


def _is_being_written(path: Path) -> bool:
    with suppress(OSError):
        return path.suffix == ".tmp" and time.time() - path.stat().st_mtime < 5
    return False
