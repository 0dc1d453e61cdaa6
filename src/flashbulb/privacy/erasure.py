"""Erasing a person, or some of their scenes. What a crash cuts short, the next opening ends."""

import json
import logging
import math
import secrets
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, filterfalse

from flashbulb.config import Config
from flashbulb.errors import ErasedError, InputError, StoreError
from flashbulb.ids import person_id
from flashbulb.privacy.conversations import Traces, scrub
from flashbulb.privacy.extent import Extent, Span, Spans
from flashbulb.privacy.former_ids import former_ids
from flashbulb.privacy.permissions import Permissions
from flashbulb.privacy.repair import set_aside_id, time_in
from flashbulb.records import Receipt, Scene, Visit
from flashbulb.store.base import (
    ASIDE,
    DECISION_LOG,
    DRAFT,
    EXPRESSION_LOG,
    FOREIGN,
    MASK_STRANGERS,
    PINS,
    RECALL_LOG,
    SOULS,
    UNDER_WAY,
    VISIT_LOG,
    Record,
    Store,
)
from flashbulb.store.codecs import as_record
from flashbulb.store.copying import add_entries
from flashbulb.store.days import day_of
from flashbulb.store.lookup import crops_of, no_such_scene, require
from flashbulb.store.samples import SampleFiles
from flashbulb.store.scenes import SceneReader
from flashbulb.store.visits import as_entry, outside, visits_in
from flashbulb.times import CLOCKS_SET_FROM

log = logging.getLogger(__name__)

_OPEN_START, _OPEN_END = -1e10, 1e11  # POSIX seconds beyond which an end was left open
_SLACK = 86400  # seconds by which a frame may differ from its scene
_UNREACHED = (
    "backups, snapshots and exports of the store, and freed blocks that the disk has not reused",
    "what other programs keep outside the person's folder",
    "logs, MQTT messages, and pictures or words that were sent to a model server",
    "other people's scenes that show or mention them, and snapshots of the camera's view",
    "a soul's cells and buckets, and what it heard before it knew who spoke",
)

_Logs = Mapping[str, list[Record]]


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
        self._bury_former_ids(person)
        with store.lock(person, even_if_erased=True):
            receipt = Receipt(person, datetime.now(UTC), whole_person=True, unreached=_UNREACHED)
            with suppress(StoreError):  # what cannot be counted is erased all the same
                receipt = self._receipt(person, None)
            with suppress(StoreError):  # from now on, only masking every stranger keeps them out
                store.put_blob(None, MASK_STRANGERS, b"")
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
        turns: Collection[datetime] = (),
    ) -> Receipt:
        """`turns` are the times of some that have no scene, and whose traces go all the same."""
        if (ids is None) == (period is None):
            raise InputError(
                "Name the scenes to erase by their ids or by a time range, and not by both. "
                "To erase all of a person, use forget_person."
            )
        require(self._store, person)
        if dry_run:
            return self._receipt(person, self._extent(person, ids, period, turns))
        name = f"{UNDER_WAY}/{secrets.token_hex(8)}"
        with self._store.lock(person):
            extent = self._extent(person, ids, period, turns)
            logs = self._logs(person)
            receipt = self._receipt(person, extent, logs)
            if extent:
                with suppress(StoreError):  # on a full disk, erasing matters more than its journal
                    self._store.put_blob(None, name, b"")
                    starts, ends = ([span[n] for span in extent.spans.all] for n in (0, 1))
                    plan = {"ids": sorted(extent.ids), "starts": starts, "ends": ends}
                    self._store.put_blob(person, name, json.dumps(plan).encode())
                self._erase(person, extent, name, logs)
        self._store.remove_blob(None, name)
        return replace(receipt, dry_run=False)

    def after_a_move(self, scene: Scene, to: str, new_id: str) -> None:
        """What the logs say of it follows it, and of its old owner's nothing else tells of it."""
        store, person, at = self._store, scene.person, scene.at.timestamp()
        extent = Extent(frozenset([scene.id]), Spans([(at, at)]))
        with store.lock(to):
            for name in (DECISION_LOG, RECALL_LOG):
                told = filter(extent.tells_of, store.log(person, name))
                follow = (_moved(entry, scene.id, new_id) for entry in told)
                add_entries(store, to, name, filter(None, follow))
        with store.lock(person):
            scrub(store, person, Traces(extent, [scene], self._scenes.each(person)))
            for name in (DECISION_LOG, RECALL_LOG):
                store.put_log(
                    person, name, [*filterfalse(extent.tells_of, store.log(person, name))]
                )
            self._permissions.note_erasure(person, extent.spans.all, extent.spans.all)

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
                            spans = Spans(zip(plan["starts"], plan["ends"], strict=True))
                            extent = Extent(frozenset(plan["ids"]), spans)
                            self._erase(person, extent, name, self._logs(person))
                store.remove_blob(None, name)
        except StoreError as error:
            log.warning("An erasure that was cut short is still unfinished. %s", error)

    def _bury_former_ids(self, person: str) -> None:
        """Those that nobody has taken since."""
        store = self._store
        with suppress(StoreError, InputError):  # a damaged note must not stop the erasure
            for former in map(person_id, former_ids(store, person)):
                with store.lock(former, even_if_erased=True):
                    if not store.has(former):
                        store.bury(former)
                        store.purge(former)

    def _purge(self, person: str) -> list[str]:
        unreached = []
        try:
            self._samples.remove(person)
        except StoreError as error:
            unreached.append(f"their samples in emotion_sampler.log ({error})")
        unreached += self._store.purge(person)
        self._prune_index(person)
        return unreached

    def _erase(self, person: str, extent: Extent, plan: str, logs: _Logs) -> None:
        store = self._store
        # First, while the words that they may quote can still be read.
        scrub(store, person, self._traces(person, extent))
        gone = self._bounded(person, extent)
        for scene_id in extent.ids:
            store.remove_scene(person, scene_id)
            store.remove_blob(person, f"{PINS}/{scene_id}")
        remove_leftovers(store, person, extent.ids)
        self._prune_index(person)
        for name, entries in logs.items():
            # Written anew even if nothing is dropped, since a torn line is not among the entries.
            store.put_log(person, name, [*filterfalse(extent.tells_of, entries)])
        if extent.spans.ranges:
            rest = outside(self._visits(person), extent.spans.ranges)
            store.put_log(person, VISIT_LOG, [as_entry(visit) for visit in rest])
        self._samples.remove(person, extent.tells_of)
        self._permissions.note_erasure(person, extent.spans.all, gone)
        store.remove_blob(person, plan)

    def _traces(self, person: str, extent: Extent) -> Traces:
        rest = (scene for scene in self._scenes.each(person) if scene.id not in extent.ids)
        return Traces(extent, self._scenes.some(person, extent.ids).values(), rest)

    def _bounded(self, person: str, extent: Extent) -> list[Span]:
        """What stays erased. A range with an open end reaches only as far as what it took."""
        taken = [s.at.timestamp() for s in self._scenes.some(person, extent.ids).values()]
        spans, now = [], time.time()
        for start, end in extent.spans.all:
            start = min(taken, default=math.inf) if start < _OPEN_START else start
            end = max(taken, default=-math.inf) if end > _OPEN_END else end
            if start < end:  # an unset clock passes through the same range at every boot
                start = max(start, CLOCKS_SET_FROM.timestamp())
            # What is still to come was not erased, unless a scene was dated so.
            spans += [(start, min(end, max(now, start)))] if start <= end else []
        return [*spans, *((at, at) for at in taken)]

    def _extent(
        self,
        person: str,
        ids: Collection[str] | None,
        period: tuple[datetime, datetime] | None,
        turns: Collection[datetime],
    ) -> Extent:
        store, reader = self._store, self._scenes
        listed = self._during(person, period) if period else self._listed(person, ids or ())
        scenes, aside = reader.some(person, listed), map(set_aside_id, store.blobs(person, ASIDE))
        known = {*listed, *store.strays(person), *filter(None, aside)}
        times = {
            name: [scenes[name].at, scenes[name].frame_at]
            if name in scenes
            else [time_in(name, self._zone)]
            for name in known
            if not name.startswith(DRAFT)
        }
        spans = [(period[0].timestamp(), period[1].timestamp())] if period else []
        if ids is None:
            during = Spans(spans)
            ids = [name for name, moments in times.items() if any(map(during.covers, moments))]
        for scene_id in ids:
            if scene_id not in times:
                raise no_such_scene(person, scene_id)
            spans += [(at.timestamp(), at.timestamp()) for at in times[scene_id] if at]
        spans += [(at.timestamp(), at.timestamp()) for at in turns]
        return Extent(frozenset(ids), Spans(spans))

    def _listed(self, person: str, ids: Collection[str]) -> set[str]:
        days = (self._scenes.ids(person, day) for day in set(map(day_of, ids)))
        return set(chain.from_iterable(days)).intersection(ids)

    def _during(self, person: str, period: tuple[datetime, datetime]) -> set[str]:
        """Those that may be of that time: by their own, their frame's, or a damaged one's id."""
        start, end = period[0].timestamp() - _SLACK, period[1].timestamp() + _SLACK
        return {
            scene_id
            for day, one in self._scenes.catalogue(person).items()
            if one.overlaps(start, end) or one.scenes > sum(n for n, _ in one.dates.values())
            for scene_id in self._scenes.ids(person, day)
        }

    def _visits(self, person: str) -> list[Visit]:
        return visits_in(person, self._store.log(person, VISIT_LOG))

    def _logs(self, person: str) -> _Logs:
        names = DECISION_LOG, EXPRESSION_LOG, RECALL_LOG
        return {name: self._store.log(person, name) for name in names}

    def _receipt(self, person: str, extent: Extent | None, logs: _Logs | None = None) -> Receipt:
        store, blobs = self._store, self._store.all_blobs(person)
        goes = extent.tells_of if extent is not None else lambda entry: True
        counts = {name: sum(map(goes, own)) for name, own in (logs or self._logs(person)).items()}
        counts[EXPRESSION_LOG] += sum(map(goes, self._samples.read(person)))
        visits = self._visits(person) if extent is None or extent.spans.ranges else []
        talked = any(n.startswith(f"{SOULS}/") for n in blobs)
        if extent is not None:
            visits = [visit for visit in visits if outside([visit], extent.spans.ranges) != [visit]]
            talked = talked and scrub(store, person, self._traces(person, extent), dry_run=True)
        return Receipt(
            person,
            datetime.now(UTC),
            whole_person=extent is None,
            scene_ids=tuple(
                sorted(extent.ids if extent is not None else store.changes(person).written)
            ),
            faces=0 if extent is not None else len(crops_of(store, person)),
            decisions=counts[DECISION_LOG],
            expressions=counts[EXPRESSION_LOG],
            recalls=counts[RECALL_LOG],
            visits=len(visits),
            conversation=talked,
            other_files=0
            if extent is not None
            else sum(name.startswith(FOREIGN) for name in blobs),
            unreached=(*_UNREACHED, *store.unreached()),
        )


def remove_leftovers(store: Store, person: str, ids: Collection[str]) -> None:
    """The set-aside files of these scenes, and every draft, since one could be of any scene."""
    for stray in store.strays(person):
        if stray.startswith(DRAFT):
            store.set_aside(person, stray)
    for name in store.blobs(person, ASIDE):
        if set_aside_id(name) in (DRAFT, *ids):
            store.remove_blob(person, name)


def _moved(entry: Record, old_id: str, new_id: str) -> Record | None:
    """None for a question that only lay near it in time, and may be the old owner's."""
    if "hits" not in entry:
        return entry | {"scene_id": entry.get("scene_id") and new_id}
    hits = [hit | {"scene_id": new_id} for hit in entry["hits"] if hit.get("scene_id") == old_id]
    return entry | {"hits": hits} if hits else None
