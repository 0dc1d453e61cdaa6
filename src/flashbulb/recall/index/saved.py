"""The index in the store. It is a cache: whatever is missing or damaged is made again.

A blob is named `DAY.KIND.SIGNATURE`, where the signature stands for the scenes that it was made
from. So the names alone tell which blobs could hold anything that has been erased.
"""

import logging
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from flashbulb.errors import ErasedError, StoreError
from flashbulb.recall.index.keys import key_of, keys_of
from flashbulb.recall.passages import words_of
from flashbulb.records import CONVERSATION_GAP, Scene
from flashbulb.store.base import INDEX, Store
from flashbulb.store.catalogue import Catalogue, Summary
from flashbulb.store.scenes import SceneReader, order

log = logging.getLogger(__name__)

Arrays = Mapping[str, NDArray[Any]]
TABLE = "table"


@dataclass(frozen=True)
class DayRead:
    signature: str
    scenes: Sequence[Scene]
    said: Sequence[str | None]
    """The words by which each is found."""


def kind_of(what: str, *made_by: object) -> str:
    return f"{what}-{key_of(repr(made_by)):016x}"[: len(what) + 9]


def signatures(catalogue: Catalogue) -> dict[str, str]:
    """A reply is read with its question, so a day depends on those that lead up to it."""
    around: dict[str, list[str]] = defaultdict(list)
    near: list[str] = []
    days = sorted(
        (d for d, one in catalogue.items() if one.dates), key=lambda d: catalogue[d].first
    )
    for day in days:
        own = catalogue[day]
        near = [other for other in near if _leads_up_to(catalogue[other], own)]
        for other in near:
            around[day].append(other)
            around[other] += [day] * _leads_up_to(own, catalogue[other])
        near.append(day)
    return {
        day: _signature(catalogue[day], [catalogue[other] for other in around.get(day, ())])
        for day in sorted(days)
    }


class Saved:
    def __init__(self, store: Store, reader: SceneReader, person: str) -> None:
        self._store, self._reader, self._person = store, reader, person
        self._signed: tuple[Catalogue, dict[str, str]] = {}, {}
        self._names: dict[tuple[str, str], list[str]] | None = None

    def signatures(self) -> Mapping[str, str]:
        """Of each day with scenes, as they are now."""
        if (catalogue := self._reader.catalogue(self._person)) is not self._signed[0]:
            self._signed = catalogue, signatures(catalogue)
        return self._signed[1]

    def read(self, day: str) -> DayRead:
        """Of a day that `signatures` gave. If it has changed since, its signature is another."""
        catalogue, person = self._signed[0], self._person
        if day not in catalogue:
            return DayRead("", (), ())
        own = self._reader.day(person, day, catalogue[day])
        near = (d for d, one in catalogue.items() if d != day and _leads_up_to(one, own.summary))
        others = [self._reader.day(person, other, catalogue[other]) for other in near]
        talk = sorted([*own.scenes, *(s for other in others for s in other.scenes)], key=order)
        signature = _signature(own.summary, [other.summary for other in others])
        return DayRead(signature, own.scenes, [words_of(scene, talk) for scene in own.scenes])

    def look_again(self) -> None:
        """Others may have saved more."""
        self._names = None

    def current(self, day: str, kind: str, signature: str) -> Arrays | None:
        return self._load(_name(day, kind, signature))

    def any(self, day: str, kind: str) -> list[Arrays]:
        """Also those of earlier states of that day."""
        return [
            found for name in self._listed().get((day, kind), ()) if (found := self._load(name))
        ]

    def save(self, day: str, kind: str, signature: str, arrays: Arrays) -> None:
        """Whether that day has changed is asked under the lock, so nothing erased comes back."""
        store, person = self._store, self._person
        try:
            with store.lock(person):
                if self.signatures().get(day) != signature:
                    signature, arrays = self._still_needed(day, kind, arrays)
                if arrays:
                    self._put(name := _name(day, kind, signature), arrays)
                    for older in {*self._listed().get((day, kind), ())} - {name}:
                        store.remove_blob(person, older)
                    self._listed()[day, kind] = [name]
        except ErasedError:
            pass
        except StoreError as error:  # a store that is read-only still answers, more slowly
            log.warning("The search index was not saved. %s", error)

    def stale(self) -> list[str]:
        """The blobs that may hold more than the scenes do now, such as an older release's."""
        now, found = self.signatures(), []
        for name in self._store.blobs(self._person, INDEX):
            day, _, signature = _parts(name)
            if now.get(day) != signature and not name.endswith(".json"):
                found.append(name)
        return found

    def prune(self) -> None:
        """Drop whatever no scene needs, of every model. The caller holds the person's lock."""
        self.look_again()
        for name in self.stale():
            day, kind, _ = _parts(name)
            signature, rest = self._still_needed(day, kind, self._load(name) or {})
            self._store.remove_blob(self._person, name)
            if rest:
                with suppress(StoreError):  # it can be made again
                    self._put(_name(day, kind, signature), rest)

    def _still_needed(self, day: str, kind: str, arrays: Arrays) -> tuple[str, Arrays]:
        """The day's signature now, and those of the vectors that its scenes need."""
        if kind.startswith(TABLE) or not arrays:
            return "", {}
        read = self.read(day)
        pairs = zip(read.scenes, read.said, strict=True)
        wanted = np.array([key for pair in pairs for key in keys_of(*pair)], np.uint64)
        kept = np.isin(arrays["keys"], wanted)
        return read.signature, {part: rows[kept] for part, rows in arrays.items() if kept.any()}

    def _listed(self) -> dict[tuple[str, str], list[str]]:
        if self._names is None:
            self._names = defaultdict(list)
            for name in self._store.blobs(self._person, INDEX):
                self._names[_parts(name)[:2]].append(name)
        return self._names

    def _put(self, name: str, arrays: Arrays) -> None:
        data = save({part: np.ascontiguousarray(values) for part, values in arrays.items()})
        self._store.put_blob(self._person, name, data + zlib.crc32(data).to_bytes(4))

    def _load(self, name: str) -> Arrays | None:
        with suppress(SafetensorError):
            whole = self._store.blob(self._person, name) or b""
            if (data := whole[:-4]) and zlib.crc32(data).to_bytes(4) == whole[-4:]:
                return load(data)
        return None


def _leads_up_to(other: Summary, own: Summary) -> bool:
    return other.overlaps(own.first - CONVERSATION_GAP, own.last)


def _signature(own: Summary, others: Sequence[Summary]) -> str:
    digests = [own.digest, *sorted(other.digest for other in others)]
    return f"{key_of(' '.join(digests)):016x}" if others else own.digest


def _name(day: str, kind: str, signature: str) -> str:
    return f"{INDEX}/{day}.{kind}.{signature}"


def _parts(name: str) -> tuple[str, str, str]:
    day, _, rest = name.removeprefix(f"{INDEX}/").partition(".")
    kind, _, signature = rest.partition(".")
    return day, kind, signature
