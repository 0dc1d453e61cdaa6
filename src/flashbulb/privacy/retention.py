"""An age limit and a quota for each person. Both are off by default."""

import json
import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np

from flashbulb.config import Config
from flashbulb.errors import ErasedError, FlashbulbError
from flashbulb.privacy.conversations import Traces, scrub
from flashbulb.privacy.erased import EVER
from flashbulb.privacy.extent import Extent, Spans
from flashbulb.privacy.permissions import Permissions
from flashbulb.privacy.repair import set_aside_id, time_in
from flashbulb.records import JUST_NOW, Dropped, Event, Scene, Vector, withheld
from flashbulb.store.base import (
    ASIDE,
    DECISION_LOG,
    EXPRESSION_LOG,
    PINS,
    RECALL_LOG,
    STORED_AT,
    UNDATED,
    VISIT_LOG,
    Record,
    Store,
)
from flashbulb.store.codecs import as_record
from flashbulb.store.lookup import no_such_scene, pinned, require
from flashbulb.store.samples import SampleFiles
from flashbulb.store.scenes import SceneReader
from flashbulb.text import counted, words
from flashbulb.times import CLOCKS_SET_FROM, time_of

log = logging.getLogger(__name__)

_EVERY = 3600.0  # seconds between two rounds of everyone
_NEIGHBOURS = 100  # on either side in time, among which a scene's likeness is looked for
_UNLIKE = 0.85  # the cosine below which two pictures have nothing in common


def late_stamp(config: Config, at: datetime) -> Record:
    """For the record of a new scene that the age limit would else drop within a day."""
    days, now = config.retention.max_age_days, datetime.now(UTC)
    late = days is not None and CLOCKS_SET_FROM <= at < now - timedelta(days=max(0, days - 1))
    return {STORED_AT: now.isoformat()} if late else {}


class Retention:
    """It reads the clock, and not the frames' times, of which one wrong year would empty it."""

    def __init__(
        self,
        config: Config,
        store: Store,
        scenes: SceneReader,
        samples: SampleFiles,
        permissions: Permissions,
        prune_index: Callable[[str], None],
    ) -> None:
        self._permissions = permissions
        self._limits = limits = config.retention
        self._logs = [EXPRESSION_LOG, RECALL_LOG, VISIT_LOG] + (
            [] if config.study.full_log else [DECISION_LOG]
        )
        self._store = store
        self._scenes = scenes
        self._samples = samples
        self._zone = config.zone
        self._prune_index = prune_index
        self.on = limits.max_age_days is not None or limits.max_scenes is not None
        self._grown: set[str] = set()
        self._round_due = 0.0
        self._wake, self._stopped = threading.Event(), threading.Event()
        self._working = threading.Lock()
        self._worker = threading.Thread(target=self._work, name="flashbulb-retention", daemon=True)

    def apply(self, person: str | None, now: datetime, *, dry_run: bool) -> list[Dropped]:
        """To one person, or to everyone."""
        if person is not None:
            require(self._store, person)
        people = [person] if person else self._store.people()
        hidden = set(filter(self._permissions.hides, people))
        return [
            replace(one, scene=withheld(one.scene)) if one.scene.person in hidden else one
            for one in self._apply(people, now, dry_run=dry_run)
        ]

    def _apply(self, people: Sequence[str], now: datetime, *, dry_run: bool) -> list[Dropped]:
        dropped = []
        for person in people if self.on else ():
            due = self._due(person, now)
            with suppress(ErasedError):
                dropped += due if dry_run else self._drop(person, due, now)
        return dropped

    def pin(self, person: str, scene_id: str, on: bool) -> None:
        require(self._store, person)
        with self._store.lock(person):
            if self._store.record(person, scene_id) is None:
                raise no_such_scene(person, scene_id)
            if on:
                self._store.put_blob(person, f"{PINS}/{scene_id}", b"")
            else:
                self._store.remove_blob(person, f"{PINS}/{scene_id}")

    def start(self) -> None:
        """Apply the limits in the background from now on."""
        if self.on and self._worker.ident is None:
            with suppress(RuntimeError):  # another thread got there first
                self._worker.start()

    def hear(self, event: Event) -> None:
        if self.on and event.kind == "stored" and event.person:
            self._grown.add(event.person)
            self._wake.set()

    def finish(self) -> None:
        if self._worker.ident is not None:
            self._catch_up()

    def stop(self) -> None:
        self._stopped.set()
        self._wake.set()

    def _work(self) -> None:
        while not self._stopped.is_set():
            self._wake.clear()
            self._catch_up()
            self._wake.wait(_EVERY / 10)

    def _catch_up(self) -> None:
        with self._working:
            people = [self._grown.pop() for _ in range(len(self._grown))]
            try:
                if time.monotonic() >= self._round_due:
                    self._round_due, people = time.monotonic() + _EVERY, self._store.people()
                if dropped := self._apply(people, datetime.now(UTC), dry_run=False):
                    log.info("Retention dropped %s.", counted(len(dropped), "scene"))
            except FlashbulbError as error:
                log.warning("Retention was not applied. %s", error)

    def _oldest_kept(self, now: datetime) -> datetime | None:
        days = self._limits.max_age_days
        return None if days is None or now < CLOCKS_SET_FROM else now - timedelta(days=days)

    def _due(self, person: str, now: datetime) -> list[Dropped]:
        oldest, quota = self._oldest_kept(now), self._limits.max_scenes
        count = sum(day.scenes for day in self._scenes.catalogue(person).values())
        until = None if quota is not None and count > quota else max(oldest or now, CLOCKS_SET_FROM)
        scenes = self._scenes.between(person, None, until) if oldest or not until else []
        pins = pinned(self._store, person)
        safe = pins | {scene.id for scene in scenes if scene.scene_type == "first_meeting"}
        due = {}
        if oldest:
            reason = f"older than {self._limits.max_age_days:g} days"
            noticed = self._noticed(person)
            mortal = (scene for scene in scenes if scene.id not in safe)
            old = (s for s in mortal if _is_old(_counted_from(s), noticed.get(s.id), oldest))
            due = {scene.id: Dropped(scene, reason) for scene in old}
        rest = [scene for scene in scenes if scene.id not in due]
        if quota is None or len(rest) <= quota:
            return list(due.values())
        vectors = [self._store.vector(person, s.id) if s.has_picture else None for s in rest]
        overlap = dict(zip((s.id for s in rest), redundancy(rest, vectors, safe), strict=True))
        candidates = [scene for scene in rest if scene.id not in safe]
        candidates.sort(key=lambda scene: (_memorability(scene) - overlap[scene.id], scene.at))
        for scene in candidates[: len(rest) - quota]:
            numbers = f"memorability {_memorability(scene):.2f}, redundancy {overlap[scene.id]:.2f}"
            due[scene.id] = Dropped(scene, f"over the quota of {quota}: {numbers}")
        return list(due.values())

    def _drop(self, person: str, due: list[Dropped], now: datetime) -> list[Dropped]:
        store, oldest = self._store, self._oldest_kept(now)
        with store.lock(person):
            pins = pinned(store, person)  # again: one may have been set meanwhile
            due = [one for one in due if one.scene.id not in pins]
            for one in due:
                store.remove_scene(person, one.scene.id)
            if due:
                self._prune_index(person)
            if oldest:
                undated_too = self._notice(person, now, oldest)
                self._trim(person, oldest, pins, undated_too, [one.scene for one in due])
        return due

    def _noticed(self, person: str) -> Record:
        """For each scene from an unset clock, when it was first found. Its age counts from then."""
        return as_record(self._store.blob(person, UNDATED), None) or {}

    def _notice(self, person: str, now: datetime, oldest: datetime) -> bool:
        """Gives whether all else that is dated so, such as the logs, is old by now."""
        held, stamp = self._noticed(person), now.timestamp()
        early = self._scenes.between(person, None, CLOCKS_SET_FROM)
        undated = [s.id for s in early if s.at < CLOCKS_SET_FROM]
        logs = (self._store.log(person, name) for name in self._logs)
        if undated or any((time_of(e) or now) < CLOCKS_SET_FROM for log in logs for e in log):
            undated.append("")
        expired = _is_old(datetime.fromtimestamp(0, UTC), held.get(""), oldest)
        noticed = {name: held.get(name, stamp) for name in undated if name or not expired}
        if noticed != held:
            self._store.put_blob(person, UNDATED, json.dumps(noticed).encode())
        return expired

    def _trim(
        self, person: str, oldest: datetime, pins: set[str], undated_too: bool, gone: list[Scene]
    ) -> None:
        start = -EVER if undated_too else CLOCKS_SET_FROM.timestamp()
        dated_old = self._scenes.between(person, None, oldest)
        late = {s.id: s for s in dated_old if s.at < oldest <= _counted_from(s)}
        # A stuck clock passes through the same hour at each boot, so what has expired prevails.
        expired = (s for s in gone if s.at < _counted_from(s) < oldest)
        spared = _around(late.values()).without(_around(expired))
        old = Spans([(start, oldest.timestamp() - 0.001)]).without(spared)

        def is_old(entry: Record) -> bool:
            return old.covers(time_of(entry)) and entry.get("scene_id") not in late

        if scrub(self._store, person, Traces(Extent(spans=old), aged=True)):
            self._permissions.note_erasure(person, old.all)  # so that a running soul lets go too
        for name in self._logs:
            entries = self._store.log(person, name)
            if any(map(is_old, entries)):
                self._store.put_log(person, name, [e for e in entries if not is_old(e)])
        self._samples.remove(person, is_old)
        for name in self._store.blobs(person, ASIDE):
            scene_id = set_aside_id(name) or ""
            if scene_id not in pins and old.covers(time_in(scene_id, self._zone)):
                self._store.remove_blob(person, name)


def _counted_from(scene: Scene) -> datetime:
    stamp = scene.metadata.get(STORED_AT)
    return max(scene.at, time_of({"at": stamp}) or scene.at) if stamp else scene.at


def _around(scenes: Iterable[Scene]) -> Spans:
    """As far as "Forget what I just said" looks in the log."""
    return Spans((s.at.timestamp() - JUST_NOW, s.at.timestamp() + JUST_NOW) for s in scenes)


def _is_old(at: datetime, noticed: object, oldest: datetime) -> bool:
    if at >= CLOCKS_SET_FROM:
        return at < oldest
    return isinstance(noticed, float) and noticed < oldest.timestamp()


def redundancy(
    scenes: Sequence[Scene], vectors: Sequence[Vector | None], safe: set[str]
) -> list[float]:
    """From 0 to 1: how far a better scene shows the same picture and holds the same words.

    Only a better scene counts, so that of two twins one is always spared.
    """
    ranks = [(s.id in safe, _memorability(s), -place) for place, s in enumerate(scenes)]
    said = [set(words(scene.utterance or "")) for scene in scenes]
    found = [0.0] * len(scenes)
    for one, mine in enumerate(vectors):
        for other in range(max(0, one - _NEIGHBOURS), min(len(scenes), one + _NEIGHBOURS + 1)):
            theirs = vectors[other]
            if mine is None or theirs is None or ranks[other] <= ranks[one]:
                continue
            shared = len(said[one] & said[other]) / len(said[one]) if said[one] else 1.0
            one_space = scenes[one].embedding_model == scenes[other].embedding_model
            if shared > found[one] and one_space and mine.shape == theirs.shape:
                alike = (float(np.nan_to_num(mine @ theirs)) - _UNLIKE) / (1 - _UNLIKE)
                found[one] = max(found[one], min(alike, shared))
    return found


def _memorability(scene: Scene) -> float:
    """Another program's scene may have none. What would hurt to lose goes last."""
    if scene.metadata.get("essential"):
        return 1.0
    return 0.5 if scene.memorability is None else scene.memorability
