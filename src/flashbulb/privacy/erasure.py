"""Erasing a person, or some of their scenes. What a crash cuts short, the next opening ends."""

import json
import logging
import secrets
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self

from flashbulb.config import Config
from flashbulb.errors import ErasedError, InputError, StoreError
from flashbulb.privacy.permissions import Permissions
from flashbulb.privacy.repair import set_aside_id, time_in
from flashbulb.records import Receipt, Visit
from flashbulb.store.base import (
    ASIDE,
    DECISION_LOG,
    DRAFT,
    EXPRESSION_LOG,
    FOREIGN,
    PINS,
    RECALL_LOG,
    SOULS,
    UNDER_WAY,
    VISIT_LOG,
    Record,
    Store,
)
from flashbulb.store.codecs import as_record
from flashbulb.store.lookup import crops_of, drop_conversations, no_such_scene, require
from flashbulb.store.samples import SampleFiles
from flashbulb.store.scenes import SceneReader
from flashbulb.store.visits import as_entry, outside, visits_in
from flashbulb.times import time_of

log = logging.getLogger(__name__)

_AROUND = 2.0  # seconds on either side of an erased moment, in which log entries tell of it
_UNREACHED = (
    "backups, snapshots and exports of the store, and freed blocks that the disk has not reused",
    "what other programs keep outside the person's folder",
    "logs, MQTT messages, and pictures or words that were sent to a model server",
    "other people's scenes that show or mention them, and snapshots of the camera's view",
    "a soul's cells and buckets, and what it heard before it knew who spoke",
)


@dataclass(frozen=True)
class Extent:
    """Some scenes, and the spans of time whose traces go with them. Times are POSIX seconds."""

    ids: frozenset[str]
    starts: list[float]
    ends: list[float]
    period: list[str] | None = None
    """The ends of the range that was named, if one was. It is cut out of their visits."""

    @classmethod
    def of(cls, ids: Iterable[str], spans: Iterable[tuple[float, float]]) -> Self:
        starts: list[float] = []
        ends: list[float] = []
        for start, end in sorted(spans):
            if ends and start <= ends[-1]:
                ends[-1] = max(ends[-1], end)
            else:
                starts.append(start)
                ends.append(end)
        return cls(frozenset(ids), starts, ends)

    def covers(self, at: datetime | None) -> bool:
        place = bisect_left(self.ends, at.timestamp()) if at else len(self.ends)
        return at is not None and place < len(self.ends) and self.starts[place] <= at.timestamp()

    def tells_of(self, entry: Record) -> bool:
        named = [entry.get("scene_id"), *(hit.get("scene_id") for hit in entry.get("hits", ()))]
        if not self.ids.isdisjoint(named):
            return True
        # The decision that kept a neighbouring scene stays with that scene.
        return entry.get("scene_id") is None and self.covers(time_of(entry))


class Eraser:
    def __init__(
        self,
        config: Config,
        store: Store,
        scenes: SceneReader,
        samples: SampleFiles,
        permissions: Permissions,
        prune_index: Callable[[str], None],
    ) -> None:
        self._zone = config.zone
        self._samples = samples
        self._store = store
        self._scenes = scenes
        self._permissions = permissions
        self._prune_index = prune_index

    def person(self, person: str, *, dry_run: bool) -> Receipt:
        store = self._store
        if not store.erased(person):
            require(store, person)
        if dry_run:
            return self._receipt(person, None)
        with store.lock(person, even_if_erased=True):
            receipt = Receipt(person, datetime.now(UTC), whole_person=True, unreached=_UNREACHED)
            with suppress(StoreError):  # what cannot be counted is erased all the same
                receipt = self._receipt(person, None)
            store.bury(person)
            unreached = self._purge(person)
        return replace(receipt, dry_run=False, unreached=(*unreached, *receipt.unreached))

    def scenes(
        self,
        person: str,
        ids: Collection[str] | None,
        period: tuple[datetime, datetime] | None,
        *,
        dry_run: bool,
    ) -> Receipt:
        if (ids is None) == (period is None):
            raise InputError(
                "Name the scenes to erase by their ids or by a time range, and not by both. "
                "To erase all of a person, use forget_person."
            )
        require(self._store, person)
        if dry_run:
            return self._receipt(person, self._extent(person, ids, period))
        name = f"{UNDER_WAY}/{secrets.token_hex(8)}"
        with self._store.lock(person):
            extent = self._extent(person, ids, period)
            receipt = self._receipt(person, extent)
            if extent.ids or extent.ends:
                with suppress(StoreError):  # on a full disk, erasing matters more than its journal
                    self._store.put_blob(None, name, b"")
                    plan = vars(extent) | {"ids": sorted(extent.ids)}
                    self._store.put_blob(person, name, json.dumps(plan).encode())
                self._erase(person, extent, name)
        self._store.remove_blob(None, name)
        return replace(receipt, dry_run=False)

    def finish_interrupted(self) -> None:
        store = self._store
        if store.trouble:
            return
        try:
            for person in store.unpurged():
                with store.lock(person, even_if_erased=True):
                    if person in store.unpurged():  # unless another has finished it
                        store.bury(person)
                        self._purge(person)
            for name in store.blobs(None, UNDER_WAY):
                for person in store.people():
                    with suppress(ErasedError), store.lock(person):
                        if plan := as_record(store.blob(person, name), None):
                            extent = Extent(frozenset(plan.pop("ids")), **plan)
                            self._erase(person, extent, name)
                store.remove_blob(None, name)
        except StoreError as error:
            log.warning("An erasure that was cut short is still unfinished. %s", error)

    def _purge(self, person: str) -> list[str]:
        unreached = []
        try:
            self._samples.remove(person)
        except StoreError as error:
            unreached.append(f"their samples in emotion_sampler.log ({error})")
        unreached += self._store.purge(person)
        self._prune_index(person)
        return unreached

    def _erase(self, person: str, extent: Extent, plan: str) -> None:
        store = self._store
        for scene_id in extent.ids:
            store.remove_scene(person, scene_id)
            store.remove_blob(person, f"{PINS}/{scene_id}")
        for stray in store.strays(person):
            if stray.startswith(DRAFT):
                store.set_aside(person, stray)
        drop_conversations(store, person)
        for name in store.blobs(person, ASIDE):
            if set_aside_id(name) in (DRAFT, *extent.ids):
                store.remove_blob(person, name)
        self._prune_index(person)
        for name in (DECISION_LOG, EXPRESSION_LOG, RECALL_LOG):
            # Written anew even if nothing is dropped, since a torn line is not among the entries.
            store.put_log(
                person, name, [e for e in store.log(person, name) if not extent.tells_of(e)]
            )
        if extent.period:
            rest = outside(self._visits(person), *map(datetime.fromisoformat, extent.period))
            store.put_log(person, VISIT_LOG, [as_entry(visit) for visit in rest])
        self._samples.remove(person, extent.tells_of)
        self._permissions.note_erasure(person, zip(extent.starts, extent.ends, strict=True))
        store.remove_blob(person, plan)

    def _extent(
        self, person: str, ids: Collection[str] | None, period: tuple[datetime, datetime] | None
    ) -> Extent:
        store, scenes = self._store, {scene.id: scene for scene in self._scenes.all(person)}
        aside = map(set_aside_id, store.blobs(person, ASIDE))
        known = {*store.changes(person).written, *store.strays(person), *filter(None, aside)}
        times = {
            name: [scenes[name].at, scenes[name].frame_at]
            if name in scenes
            else [time_in(name, self._zone)]
            for name in known
            if not name.startswith(DRAFT)
        }
        spans = [(period[0].timestamp(), period[1].timestamp())] if period else []
        if ids is None:
            during = Extent.of((), spans)
            ids = [name for name, moments in times.items() if any(map(during.covers, moments))]
        for scene_id in ids:
            if scene_id not in times:
                raise no_such_scene(person, scene_id)
            moments = (at.timestamp() for at in times[scene_id] if at)
            spans += [(at - _AROUND, at + _AROUND) for at in moments]
        return replace(Extent.of(ids, spans), period=period and [at.isoformat() for at in period])

    def _visits(self, person: str) -> list[Visit]:
        return visits_in(person, self._store.log(person, VISIT_LOG))

    def _receipt(self, person: str, extent: Extent | None) -> Receipt:
        store, blobs = self._store, self._store.all_blobs(person)
        goes = extent.tells_of if extent else lambda entry: True
        counts = {
            n: sum(map(goes, store.log(person, n)))
            for n in (DECISION_LOG, EXPRESSION_LOG, RECALL_LOG)
        }
        counts[EXPRESSION_LOG] += sum(map(goes, self._samples.read(person)))
        visits = self._visits(person) if extent is None or extent.period else []
        if extent and extent.period:
            since, until = map(datetime.fromisoformat, extent.period)
            visits = [visit for visit in visits if visit.start <= until and visit.end >= since]
        anything = extent is None or bool(extent.ids or extent.ends)
        return Receipt(
            person,
            datetime.now(UTC),
            whole_person=extent is None,
            scene_ids=tuple(sorted(extent.ids if extent else store.changes(person).written)),
            faces=0 if extent else len(crops_of(store, person)),
            decisions=counts[DECISION_LOG],
            expressions=counts[EXPRESSION_LOG],
            recalls=counts[RECALL_LOG],
            visits=len(visits),
            conversation=anything and any(n.startswith(f"{SOULS}/") for n in blobs),
            other_files=0 if extent else sum(name.startswith(FOREIGN) for name in blobs),
            unreached=(*_UNREACHED, *store.unreached()),
        )
