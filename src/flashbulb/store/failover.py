"""The store as capture uses it: while a database is away, the spool stands in for it."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar

from flashbulb.errors import ConsentError, ErasedError, StoreAwayError, StoreError
from flashbulb.records import Scene
from flashbulb.store.base import Record, Store
from flashbulb.store.catalogue import Catalogue
from flashbulb.store.lookup import anyone_enrolled, has_pictures
from flashbulb.store.scenes import SceneReader
from flashbulb.store.spool import SPOOLED_AT, Spool

_Result = TypeVar("_Result")

MERGED = "this id was merged into another"


@dataclass(frozen=True)
class Target:
    """Where one write goes."""

    store: Store
    stamp: Record
    """To be added to each record and each entry of a log."""
    read: Callable[[str, str], Scene | None]

    def scene(self, person: str, scene_id: str) -> Scene:
        if (scene := self.read(person, scene_id)) is None:
            raise StoreError(f"{scene_id} of {person} cannot be read back. Check the disk.")
        return scene


class Failover:
    def __init__(self, store: Store, scenes: SceneReader, spool: Spool | None) -> None:
        self._store = store
        self._scenes = scenes
        self._spool = spool
        self._blobs: dict[tuple[str, str], bytes | None] = {}
        self._listed: set[str] = set()

    def write(self, person: str, action: Callable[[Target], _Result]) -> _Result:
        """Run it under the person's lock: in the store, or else once more in the spool."""
        try:
            with self._store.lock(person):
                self._check_listed(person)
                return action(Target(self._store, {}, self._scenes.one))
        except StoreAwayError:
            if (spool := self._spool) is None:
                raise

        def read(person: str, scene_id: str) -> Scene | None:
            scene = spool.scenes.one(person, scene_id)
            return scene and spool.following(scene, self._store)

        with spool.opened(person) as store:
            return action(Target(store, {SPOOLED_AT: time.time()}, read))

    def any(self, holds: Callable[[Store], bool]) -> bool:
        """Whether it holds of the store or of the spool, as far as they can be asked."""
        with suppress(StoreAwayError):
            if holds(self._store):
                return True
        return self._spool is not None and holds(self._spool.store)

    def knows(self, person: str) -> bool:
        return self.any(lambda store: bool(store.profile(person)) or store.has(person))

    def has_scenes(self, person: str) -> bool:
        return self.any(lambda store: store.has_scenes(person))

    def met_at(self, person: str, at: datetime) -> bool:
        """Whether their first scene is a first meeting with the frame of that time."""
        first = self._read(lambda reader: reader.first(person), None)
        return bool(first and first.scene_type == "first_meeting" and first.frame_at == at)

    def has_pictures(self, person: str) -> bool:
        """In an outage, whoever had any scene counts as seen before."""
        days: Catalogue = self._read(lambda reader: reader.catalogue(person), {})
        seen = any(day.pictures for day in days.values())
        seen = seen or (self._spool is not None and has_pictures(self._spool.store, person))
        return seen or (self._store.trouble is not None and self._store.has_scenes(person))

    def anyone_enrolled(self) -> bool:
        return anyone_enrolled(self._store)

    def scenes(
        self, person: str, since: datetime | None = None, until: datetime | None = None
    ) -> Sequence[Scene]:
        return self._read(lambda reader: reader.between(person, since, until), [])

    def around(self, person: str, at: datetime, before: float, after: float = 0) -> Sequence[Scene]:
        """Within so many seconds of that time."""
        return self.scenes(person, at - timedelta(seconds=before), at + timedelta(seconds=after))

    def last(self, person: str, count: int, before: datetime | None = None) -> Sequence[Scene]:
        return self._read(lambda reader: reader.last(person, count, before), [])

    def some(self, person: str, ids: Collection[str]) -> Mapping[str, Scene]:
        return self._read(lambda reader: reader.some(person, ids), {})

    def _read(self, read: Callable[[SceneReader], _Result], nothing: _Result) -> _Result:
        try:
            return read(self._scenes)
        except StoreAwayError:
            return nothing if self._spool is None else read(self._spool.scenes)

    def admit(self, person: str) -> None:
        """Enter a person if they are new, or refuse their id. A delivery does so too."""
        with suppress(StoreAwayError, ErasedError):
            if not self.is_merged(person):
                self._store.admit(person)
                self._listed.add(person)

    def recognised(self, people: Iterable[str]) -> None:
        """These ids came from the store, so one that is missing from it is no new person."""
        self._listed.update(people)

    def named(self, person: str | None) -> None:
        """The caller's word for an id holds, and makes it anew if it was merged."""
        if person and self.is_merged(person):
            self._listed.discard(person)

    def is_merged(self, person: str) -> bool:
        """Whether they were in the store, and their id has gone from it."""
        if person not in self._listed or self._store.profile(person):
            return False
        with suppress(StoreAwayError):
            return not self._store.has(person)
        return False

    def blob(self, person: str, name: str) -> bytes | None:
        """For a small one that holds no words. In an outage it is as last read or written."""
        spooled = None if self._spool is None else self._spool.store.blob(person, name)
        with suppress(StoreAwayError):
            self._blobs[person, name] = (
                self._store.blob(person, name) if spooled is None else spooled
            )
        return self._blobs.get((person, name))

    def put_blob(self, person: str, name: str, data: bytes) -> None:
        """In an outage it goes to the spool, where this machine's other processes find it."""
        self._blobs[person, name] = data
        spool = None if self._spool is None else self._spool.store
        if spool is None or spool.blob(person, name) is None:  # else that one would replace it
            with suppress(StoreAwayError):
                with suppress(ConsentError), self._store.lock(person):
                    self._check_listed(person)
                    self._store.put_blob(person, name, data)
                return
        if spool is not None:
            with suppress(StoreError), spool.lock(person):
                spool.admit(person)
                spool.put_blob(person, name, data)

    def _check_listed(self, person: str) -> None:
        if self.is_merged(person):
            raise ConsentError(f"Nothing is stored for {person!r}: {MERGED}. Use that one.")
