"""One person's vectors in one model's space: a matrix in memory, and blobs in the store.

The blobs are a cache. Whatever is missing or damaged is made again, and whatever no scene needs is
dropped. They are written as the work goes, so a rebuild that is stopped resumes where it was.
"""

import hashlib
import io
import logging
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flashbulb.errors import ErasedError, StoreError
from flashbulb.store.base import INDEX, Store

log = logging.getLogger(__name__)

_SAVE_EVERY = 5.0  # seconds of work, which is also how often progress is told
_FULL = 3 * 2**20  # bytes in a blob that is left alone
_MOST_SMALL = 16  # blobs with fewer, before they are joined

Rows = NDArray[Any]


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


class Column:
    """`may_save` is asked under the person's lock, so that nothing erased is written back."""

    def __init__(
        self,
        store: Store,
        person: str,
        what: str,
        model: str,
        size: int,
        may_save: Callable[[], bool],
        dtype: type[np.generic] = np.float32,
    ) -> None:
        self._may_save = may_save
        self._store = store
        self._person = person
        self._what = what
        self._prefix = f"{INDEX}/{fingerprint(f'{what} {model} {size}')[:12]}-"
        self._matrix = np.zeros((0, size), dtype)
        self._full = max(1, _FULL // (size * self._matrix.itemsize))
        self._rows: dict[str, int] = {}
        self._blobs: dict[str, list[str]] | None = None
        self._hopeless: set[str] = set()

    @property
    def matrix(self) -> Rows:
        return self._matrix[: len(self._rows)]

    def __contains__(self, key: str | None) -> bool:
        return key in self._rows or key in self._hopeless

    def saved_keys(self) -> set[str]:
        return {key for name in self._names() for key in _read(self._store, self._person, name)[0]}

    def save(self, key: str, vector: Rows) -> None:
        """Add one to the store, with nothing loaded."""
        self._append([key], vector[None], spare=0)
        self._replace([], [key])

    def load(self, expected: int) -> None:
        """Take up the blobs that others have written since."""
        blobs = self._blobs = self._blobs or {}
        for name in (name for name in self._names() if name not in blobs):
            keys, vectors = _read(self._store, self._person, name, self._matrix.shape[1])
            # Two processes may each have saved the same vector.
            new = [place for place, key in enumerate(keys) if key not in self._rows]
            spare = max(0, expected - len(self._rows) - len(new))
            self._append([keys[place] for place in new], vectors[new], spare)
            blobs[name] = keys

    def sync(
        self, keys: Sequence[str | None], make: Callable[[str], Rows | None]
    ) -> NDArray[np.intp]:
        """Hold a vector for each key, and no other. Gives each key's row, or -1 for none."""
        wanted = dict.fromkeys(filter(None, keys))
        if self._blobs is None:
            self.load(len(wanted))
        blobs = self._blobs or {}
        if stale := self._rows.keys() - wanted.keys():
            kept = [key for key in self._rows if key not in stale]
            self._matrix = self._matrix[[self._rows[key] for key in kept]]
            self._rows = {key: row for row, key in enumerate(kept)}
            self._replace([name for name, held in blobs.items() if not stale.isdisjoint(held)], [])
        return self.add(keys, make)

    def add(
        self, keys: Sequence[str | None], make: Callable[[str], Rows | None]
    ) -> NDArray[np.intp]:
        """After `sync`, the same for more keys. It drops nothing."""
        wanted = dict.fromkeys(filter(None, keys))
        self._make([key for key in wanted if key not in self], make)
        blobs = self._blobs or {}
        small = [name for name, held in blobs.items() if len(held) < self._full]
        if len(small) > _MOST_SMALL:
            self._replace(small, [])
        return np.fromiter((self._rows.get(key or "", -1) for key in keys), np.intp, len(keys))

    def _make(self, missing: list[str], make: Callable[[str], Rows | None]) -> None:
        unsaved: list[str] = []
        saved_at = time.monotonic()
        try:
            for done, key in enumerate(missing, start=1):
                if (vector := make(key)) is None:
                    self._hopeless.add(key)
                else:
                    self._append([key], vector[None], spare=len(missing) - done)
                    unsaved.append(key)
                if time.monotonic() - saved_at > _SAVE_EVERY:
                    log.info(
                        "Indexing %s: %d of %d %s.", self._person, done, len(missing), self._what
                    )
                    self._replace([], unsaved)
                    unsaved, saved_at = [], time.monotonic()
        finally:
            self._replace([], unsaved)

    def _append(self, keys: Sequence[str], vectors: Rows, spare: int) -> None:
        held = len(self._rows)
        if held + len(keys) > len(self._matrix):
            # Spare rows take no memory until they are written.
            rows = (held + len(keys) + spare) * 5 // 4 + 64
            larger = np.empty((rows, self._matrix.shape[1]), self._matrix.dtype)
            larger[:held] = self.matrix
            self._matrix = larger
        self._matrix[held : held + len(keys)] = vectors
        self._rows.update(zip(keys, range(held, held + len(keys)), strict=True))

    def _names(self) -> list[str]:
        return [n for n in self._store.blobs(self._person, INDEX) if n.startswith(self._prefix)]

    def _replace(self, names: list[str], more: list[str]) -> None:
        """Write what is still held of these blobs, and some `more` keys, in their place."""
        blobs = self._blobs if self._blobs is not None else {}
        names = [*names, *(name for name, held in blobs.items() if not held and name not in names)]
        old = (key for name in names for key in blobs.pop(name))
        keys = [key for key in dict.fromkeys([*old, *more]) if key in self._rows]
        if not names and not keys:
            return
        try:
            with self._store.lock(self._person):
                if not self._may_save():
                    return
                for start in range(0, len(keys), self._full):
                    part = keys[start : start + self._full]
                    vectors = self._matrix[[self._rows[key] for key in part]]
                    blobs[_write(self._store, self._person, self._prefix, part, vectors)] = part
                for name in set(names) - blobs.keys():
                    self._store.remove_blob(self._person, name)
        except ErasedError:
            pass
        except StoreError as error:  # a store that is read-only still answers, more slowly
            log.warning("The search index was not saved. %s", error)


def keep_only(store: Store, person: str, wanted: Collection[str | None]) -> None:
    """Drop every other key from the blobs of all models. The caller holds the person's lock."""
    for name in store.blobs(person, INDEX):
        keys, vectors = _read(store, person, name)
        rows = [row for row, key in enumerate(keys) if key in wanted]
        if not keys or len(rows) < len(keys):
            store.remove_blob(person, name)
            with suppress(StoreError):  # it can be made again
                if rows:
                    prefix = f"{name.partition('-')[0]}-"
                    _write(store, person, prefix, [keys[row] for row in rows], vectors[rows])


def _read(store: Store, person: str, name: str, size: int = -1) -> tuple[list[str], Rows]:
    try:
        with np.load(io.BytesIO(store.blob(person, name) or b""), allow_pickle=False) as archive:
            keys, vectors = archive["keys"].astype(str).tolist(), archive["vectors"]
        return keys, vectors.reshape(len(keys), size)
    except Exception:  # gone, or damaged in any way
        return [], np.zeros((0, max(size, 0)), np.float32)


def _write(store: Store, person: str, prefix: str, keys: list[str], vectors: Rows) -> str:
    buffer, name = io.BytesIO(), f"{prefix}{fingerprint(''.join(keys))}.npz"
    np.savez(buffer, keys=np.array(keys, "S"), vectors=vectors)
    store.put_blob(person, name, buffer.getvalue())
    return name
