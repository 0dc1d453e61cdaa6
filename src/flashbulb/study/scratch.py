"""A store that one policy of a comparison fills, and that nothing else can reach."""

from functools import cache
from pathlib import Path

from flashbulb.store.base import Record
from flashbulb.store.folder import FolderStore


class ScratchStore(FolderStore):
    """Consent is read for each frame, which elsewhere another process may have changed."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._blob, self._blobs = cache(super().blob), cache(super().blobs)

    def erased(self, person: str) -> bool:
        return False

    def profile(self, person: str) -> Record:
        return {}

    def blob(self, person: str | None, name: str) -> bytes | None:
        return self._blob(person, name)

    def blobs(self, person: str | None, folder: str) -> list[str]:
        return list(self._blobs(person, folder))

    def put_blob(self, person: str | None, name: str, data: bytes) -> None:
        super().put_blob(person, name, data)
        self._changed()

    def remove_blob(self, person: str | None, name: str) -> None:
        super().remove_blob(person, name)
        self._changed()

    def _changed(self) -> None:
        self._blob.cache_clear()
        self._blobs.cache_clear()
