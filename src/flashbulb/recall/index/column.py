"""One person's vectors in one model's space, day by day.

They are saved as the work goes, so a rebuild that is stopped resumes where it was.
"""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flashbulb.recall.index.keys import NO_KEY
from flashbulb.recall.index.saved import Arrays, Saved
from flashbulb.recall.index.table import Table
from flashbulb.records import Vector

log = logging.getLogger(__name__)

_SAVE_EVERY = 5.0  # seconds of work, which is also how often progress is told
_AT_ONCE = 256  # vectors, so that unpacking them stays within the processor's cache

Rows = NDArray[Any]
Make = Callable[[Table, int], Rows | None]
"""Gives the vector for that place among a table's keys, or None if there can be none."""


def in_eight_bits(vector: Vector) -> Rows:
    """A quarter of the size, and a cosine is off by about 0.0005. The step follows the numbers."""
    step = np.float32(max(float(np.abs(vector).max()), 1e-12) / 127)
    packed = np.rint(vector / step).astype(np.int8)
    return np.concatenate([packed, np.array([step], "<f4").view(np.int8)])


def unpacked(vectors: Rows) -> Vector:
    return vectors[:, :-4] * _steps(vectors)[:, None] if vectors.dtype == np.int8 else vectors


@dataclass(eq=False)
class _Piece:
    table: Table
    keys: NDArray[np.uint64]
    vectors: Rows
    places: NDArray[np.intp]
    """Of each of the table's keys, or -1."""
    lasting: dict[bytes, Vector] = field(default_factory=dict)

    def products(self, vector: Vector) -> Vector:
        vectors = self.vectors
        if vectors.dtype != np.int8:
            return np.asarray(vectors @ vector)
        padded = np.concatenate([vector, np.zeros(4, np.float32)])
        parts = [
            vectors[start : start + _AT_ONCE].astype(np.float32) @ padded
            for start in range(0, len(vectors), _AT_ONCE)
        ]
        return np.asarray(np.concatenate(parts) * _steps(vectors))


class Column:
    def __init__(self, saved: Saved, person: str, what: str, kind: str) -> None:
        """`what` names the table's keys, and `kind` the blobs."""
        self._saved, self._person, self._what, self._kind = saved, person, what, kind
        self._tables: Sequence[Table] = ()
        self._pieces: dict[str, _Piece] = {}
        self._hopeless: set[int] = set()
        self._lacking: list[tuple[Table, int]] = []
        self._filled: list[_Piece] = []
        self.places = np.zeros(0, np.intp)
        """Of each key of each table, among all the vectors in order. -1 for none."""

    def load(self, tables: Sequence[Table]) -> list[tuple[Table, int]]:
        """Take up what has been saved. Gives the keys that still lack a vector, by their places."""
        if tables is not self._tables or self._lacking:
            self._saved.look_again()
            lacked, self._lacking = {table for table, _ in self._lacking}, []
            held, self._pieces = self._pieces, {}
            for table in tables:
                piece = held.get(table.day)
                if piece is None or piece.table is not table or table in lacked:
                    piece = self._piece(table, piece)
                    self._lacking += [(table, place) for place in self._missing(piece)]
                self._pieces[table.day] = piece
            self._tables = tables
            self._place()
        return self._lacking

    def make(self, lacking: Collection[tuple[Table, int]], make: Make) -> None:
        made: dict[Table, dict[int, Rows]] = {}
        saved_at = time.monotonic()
        try:
            for done, (table, place) in enumerate(lacking, start=1):
                if (vector := make(table, place)) is None:
                    self._hopeless.add(int(table.arrays[self._what][place]))
                else:
                    made.setdefault(table, {})[int(table.arrays[self._what][place])] = vector
                if time.monotonic() - saved_at > _SAVE_EVERY:
                    log.info(
                        "Indexing %s: %d of %d %s.", self._person, done, len(lacking), self._what
                    )
                    self._add(made)
                    saved_at = time.monotonic()
        finally:
            self._add(made)
            if lacking:
                tables = dict.fromkeys(table for table, _ in self._lacking)
                self._lacking = [(t, p) for t in tables for p in self._missing(self._pieces[t.day])]
                self._place()

    def products(self, vector: Vector, *, lasting: bool = False) -> Vector:
        """With each key's vector, or NaN. `lasting` ones are worked out once for a day."""
        key, found = vector.tobytes(), []
        for piece in self._filled:
            found.append(
                own := piece.lasting[key] if key in piece.lasting else piece.products(vector)
            )
            if lasting:
                piece.lasting[key] = own
        return np.concatenate([*found, np.full(1, np.nan, np.float32)])[self.places]

    def of(self, table: Table, start: int, end: int) -> Rows:
        """Those of these keys of a table, with zeros for none."""
        piece = self._pieces[table.day]
        places = piece.places[start:end]
        return piece.vectors[places] * (places >= 0)[:, None] if len(piece.keys) else piece.vectors

    def all(self) -> list[Rows]:
        return [piece.vectors for piece in self._filled]

    def _piece(self, table: Table, held: _Piece | None) -> _Piece:
        wanted, saved = table.arrays[self._what], self._saved
        if not wanted.any():
            return _joined(table, wanted, [])
        current = saved.current(table.day, self._kind, table.signature)
        found = [*filter(None, [current, _arrays(held) if held else None])]
        piece = _joined(table, wanted, found)
        if self._missing(piece):
            piece = _joined(table, wanted, [*found, *saved.any(table.day, self._kind)])
        if not (current or self._missing(piece)):
            self._save(piece)
        return piece

    def _missing(self, piece: _Piece) -> list[int]:
        wanted = piece.table.arrays[self._what]
        places = np.flatnonzero((piece.places < 0) & (wanted != NO_KEY)).tolist()
        firsts = {int(wanted[place]): place for place in reversed(places)}
        return sorted(place for key, place in firsts.items() if key not in self._hopeless)

    def _add(self, made: dict[Table, dict[int, Rows]]) -> None:
        while made:
            table, new = made.popitem()
            more = {"keys": np.array([*new], np.uint64), "vectors": np.stack([*new.values()])}
            found = [_arrays(self._pieces[table.day]), more]
            self._pieces[table.day] = piece = _joined(table, table.arrays[self._what], found)
            self._save(piece)

    def _save(self, piece: _Piece) -> None:
        if len(piece.keys):
            self._saved.save(piece.table.day, self._kind, piece.table.signature, _arrays(piece))

    def _place(self) -> None:
        pieces = self._pieces.values()
        self._filled = [piece for piece in pieces if len(piece.keys)]
        starts = np.cumsum([0, *(len(piece.keys) for piece in pieces)])[:-1]
        places = np.concatenate([np.zeros(0, np.intp), *(piece.places for piece in pieces)])
        offsets = np.repeat(starts, [len(piece.places) for piece in pieces])
        self.places = np.where(places < 0, -1, places + offsets).astype(np.intp)


def _joined(table: Table, wanted: NDArray[np.uint64], found: Sequence[Arrays]) -> _Piece:
    """With those of the found vectors that are wanted, in the order of their keys."""
    if not (found := [arrays for arrays in found if len(arrays["keys"])]):
        return _Piece(table, wanted[:0], np.zeros((0, 0)), np.full(len(wanted), -1, np.intp))
    keys, vectors = found[0]["keys"], found[0]["vectors"]
    if len(found) > 1:
        keys, vectors = (
            np.concatenate([one[part] for one in found]) for part in ("keys", "vectors")
        )
    shared, own, _ = np.intersect1d(keys, wanted, return_indices=True)
    if not np.array_equal(shared, keys):
        keys, vectors = shared, vectors[own]
    places = np.searchsorted(keys, wanted)
    places[np.append(keys, np.uint64(NO_KEY))[places] != wanted] = -1
    return _Piece(table, keys, vectors, np.where(wanted == NO_KEY, -1, places))


def _arrays(piece: _Piece) -> Arrays:
    return {"keys": piece.keys, "vectors": piece.vectors}


def _steps(vectors: Rows) -> Vector:
    return vectors[:, -4:].view("<f4")[:, 0]
