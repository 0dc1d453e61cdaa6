"""Captions, vectors and regions that scenes still lack, made in the background, newest first.

The store is the record of what is missing, so nothing here has to survive a restart.
"""

import atexit
import logging
import threading
from bisect import insort
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from flashbulb.capture.events import Events
from flashbulb.errors import FlashbulbError, ModelError, ModelUnavailableError, StoreError
from flashbulb.models.base import unit
from flashbulb.models.choice import Models
from flashbulb.pictures import read_picture
from flashbulb.privacy.permissions import Permissions
from flashbulb.recall.region_maker import WAITED_FOR, RegionMaker
from flashbulb.records import Event, Pixels, Scene, Vector
from flashbulb.store.base import WRITER, Record, Store
from flashbulb.store.scenes import SceneReader
from flashbulb.text import first_line, tidy

log = logging.getLogger(__name__)

_TRIES = 3
_PAUSE = 0.2  # seconds before the second try; twice that before the third
_QUEUED = 100_000  # past this, the oldest wait for the next run
_CLAIMED, _LEASE = 100, 600.0  # of a database's unfinished scenes, and for how many seconds
_OUTAGE = 3  # scenes in a row with no model to be had, before the rest wait for the next run
_EXIT_WAIT = 15  # seconds


@dataclass(eq=False)
class Backlog:
    store: Store
    scenes: SceneReader
    models: Models
    regions: RegionMaker
    events: Events
    permissions: Permissions

    def __post_init__(self) -> None:
        self._queue: list[tuple[datetime, str, str]] = []
        self._queued: set[tuple[str, str]] = set()
        self._changed = threading.Condition()
        self._stopped = threading.Event()
        self._worker: threading.Thread | None = None
        self.resumed = self._swept = False
        self._done = 0
        # Whose regions are to be looked over, and those of an old store that nothing waits for.
        self._unchecked: set[str] = set()
        self._old: dict[str, list[Scene]] = {}
        self.regions.fell_behind = self._check

    def __len__(self) -> int:
        return len(self._queued)

    def resume(self) -> None:
        """Take up what earlier runs left undone, once."""
        with self._changed:
            if not self.resumed:
                self.resumed = True
                self._wake()

    def add(self, scene: Scene, *, new: bool = True) -> None:
        key = scene.person, scene.id
        with self._changed:
            lacks = self._lacks_vector(scene) or self._lacks_caption(scene)
            if key not in self._queued and (lacks or (new and self.regions.wants(scene))):
                insort(self._queue, (scene.at, *key))
                self._queued.add(key)
                if len(self._queue) > _QUEUED:
                    self._queued.discard(self._queue.pop(0)[1:])
                self._wake()

    def finish(self, progress: Callable[[int, int], object] | None = None) -> None:
        """Wait for all of it. `progress` hears how many scenes are done, and of how many."""
        before, told = self._done, (0, 0)
        while True:
            with self._changed:
                busy = bool(self._queued or self._unchecked) or self._swept != self.resumed
                busy &= self._worker is not None and not self._stopped.is_set()
                if busy:
                    self._changed.wait(0.1)
                done = self._done - before
                state = done, done + len(self._queued)
            if progress and state != told:
                progress(*(told := state))
            if not busy:
                return

    def take_one(self, lease: float) -> bool:
        """For a worker: complete one of anyone's scenes, on this thread. False if there is none."""
        if job := self.store.claim(lease):
            self._complete(*job)
        return job is not None

    def stop(self) -> None:
        self._stopped.set()

    def _check(self, person: str) -> None:
        with self._changed:
            if person not in self._old:
                self._unchecked.add(person)
                self._wake()

    def _wake(self) -> None:
        if self._worker is None and not self._stopped.is_set():
            self._worker = threading.Thread(target=self._work, name="flashbulb", daemon=True)
            atexit.register(self._before_exit)
            self._worker.start()

    def _before_exit(self) -> None:
        """Python would abort if it shut down while this thread was inside a model."""
        self.stop()
        if worker := self._worker:
            worker.join(_EXIT_WAIT)

    def _work(self) -> None:
        outages = 0
        while True:
            if self.resumed and not self._swept:
                self._sweep()
                self._swept = True
            while self._unchecked and not self._stopped.is_set():
                self._look_over(min(self._unchecked))
            with self._changed:
                idle = not (self._queue or self._old or self._unchecked)
                if self._stopped.is_set() or (idle and self._swept == self.resumed):
                    self._worker = None
                    atexit.unregister(self._before_exit)
                    self._changed.notify_all()
                    return
                job = self._queue.pop() if self._queue else None
                if job is None:
                    self._changed.notify_all()
            if job is None:
                self._catch_up()
                continue
            _, person, scene_id = job
            outages = outages + 1 if self._complete(person, scene_id) else 0
            with self._changed:
                self._queued.discard((person, scene_id))
                self._done += 1
                if outages >= _OUTAGE and self._queue:
                    log.warning("%d more scenes are left for the next run.", len(self._queue))
                    self._queue.clear()
                    self._queued.clear()

    def _look_over(self, person: str) -> None:
        try:
            lacking = [] if self.permissions.hides(person) else self.regions.lacking(person)
        except Exception as error:  # as in `_sweep`
            lacking = []
            log.warning("Pictures with no regions cannot be listed: %s.", first_line(error, 600))
        with self._changed:
            if len(lacking) + len(self._queued) > WAITED_FOR and lacking:
                log.info(
                    "%d pictures of %s are searched for things, newest first.", len(lacking), person
                )
                self._old[person] = lacking
            else:
                for scene in lacking:
                    self.add(scene)
            self._unchecked.discard(person)

    def _catch_up(self) -> None:
        """One picture, so that a new scene never waits behind an old store."""
        if person := max(self._old, key=lambda who: self._old[who][-1].at, default=None):
            self._try(self.regions.save, person, self._old[person].pop().id)
            if not self._old[person] or self.models.detector is None:
                del self._old[person]

    def _complete(self, person: str, scene_id: str) -> bool:
        """Gives whether a model could not be had."""
        steps = self._embed, self.regions.save, self._caption
        failures = [self._try(step, person, scene_id) for step in steps]
        with suppress(StoreError):
            if failures[-1] and (scene := self.scenes.one(person, scene_id)):
                self.events.post(
                    Event("caption_failed", person, scene.at, scene.source, scene=scene)
                )
        self.events.deliver()
        return any(isinstance(failure, ModelUnavailableError) for failure in failures)

    def _sweep(self) -> None:
        try:
            if self.store.home:  # too large to list, and shared with others who do the same
                while self.models.captioner and (job := self.store.claim(_LEASE)):
                    if scene := self.scenes.one(*job):
                        self.add(scene)
                    if len(self) >= _CLAIMED:
                        break
                return
            for person in self.store.people():
                for scene in self.scenes.all(person):
                    if scene.metadata.get("written_by") == WRITER:
                        self.add(scene, new=False)
                self._check(person)
        except Exception as error:  # this thread must live on, or `finish` would wait for ever
            log.warning("Unfinished scenes cannot be listed: %s.", first_line(error, 600))

    def _try(self, step: Callable[[Scene], None], person: str, scene_id: str) -> Exception | None:
        failure = None
        for attempt in range(_TRIES):
            if self._stopped.wait(attempt * _PAUSE):
                return None
            try:
                if not self.permissions.hides(person) and (
                    scene := self.scenes.one(person, scene_id)
                ):
                    step(scene)
                return None
            except Exception as error:  # whatever a back end raises, the other scenes go on
                if failure is None and isinstance(error, ModelUnavailableError):
                    log.info("%s It is being tried again.", error)  # each try can take a minute
                failure = error
        cause = first_line(failure, 600)
        if not isinstance(failure, FlashbulbError):
            cause = f"{type(failure).__name__}: {cause}"
        part = (
            "caption" if step == self._caption else "vector" if step == self._embed else "regions"
        )
        log.warning("%s is kept with no %s until a later run. %s.", scene_id, part, cause)
        return failure

    def _lacks_vector(self, scene: Scene) -> bool:
        return scene.has_picture and scene.embedding_model is None

    def _lacks_caption(self, scene: Scene) -> bool:
        return scene.has_picture and not scene.description and self.models.captioner is not None

    def _embed(self, scene: Scene) -> None:
        if self._lacks_vector(scene):
            embedder = self.models.embedder
            vector = unit(embedder.embed_image(self._picture(scene)))
            self._update(scene, {"embedding_model": embedder.name}, vector)

    def _caption(self, scene: Scene) -> None:
        if self.models.captioner and self._lacks_caption(scene):
            caption = tidy(self.models.captioner.caption(self._picture(scene)), "caption")
            if not caption:
                raise ModelError("The captioner gave an empty caption. Check its model and prompt.")
            if updated := self._update(scene, {"description": caption}):
                self.events.post(
                    Event("captioned", scene.person, scene.at, scene.source, scene=updated)
                )

    def _picture(self, scene: Scene) -> Pixels:
        """Not by its path, which would leave a copy on a worker's disk."""
        return read_picture(self.store.image(scene.person, scene.id) or b"")

    def _update(self, scene: Scene, fields: Record, vector: Vector | None = None) -> Scene | None:
        with self.store.lock(scene.person):
            # Read again: while the model ran, the scene may have been edited or removed.
            record = self.store.record(scene.person, scene.id)
            if record is None or any(record.get(key) for key in fields):
                return None
            self.store.put_scene(scene.person, scene.id, record | fields, vector=vector)
        return self.scenes.one(scene.person, scene.id)
