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
from datetime import UTC, datetime

import tenacity

from flashbulb.capture.events import Events
from flashbulb.capture.outages import Outage
from flashbulb.errors import FlashbulbError, ModelError, ModelUnavailableError, StoreError
from flashbulb.models.base import unit
from flashbulb.models.choice import Models
from flashbulb.pictures import read_picture
from flashbulb.privacy.permissions import Permissions
from flashbulb.recall.index.region_maker import WAITED_FOR, RegionMaker
from flashbulb.recall.index.upkeep import Upkeep
from flashbulb.records import Event, Pixels, Scene, Vector
from flashbulb.store.base import WRITER, Record, Store
from flashbulb.store.scenes import SceneReader
from flashbulb.text import first_line, tidy

log = logging.getLogger(__name__)

_TRIES = 3
_PAUSE = 0.2  # seconds before the second try; twice that before the third
_QUEUED = 100_000  # past this, the oldest wait for the next run
_CLAIMED, _LEASE = 100, 600.0  # of a database's unfinished scenes, and for how many seconds
_EXIT_WAIT = 15  # seconds
_NOT_ASKED = ModelUnavailableError("The model is away.")
_LAST = datetime.min.replace(tzinfo=UTC)


@dataclass(eq=False)
class Backlog:
    store: Store
    scenes: SceneReader
    models: Models
    regions: RegionMaker
    upkeep: Upkeep
    events: Events
    permissions: Permissions

    def __post_init__(self) -> None:
        self._queue: list[tuple[datetime, str, str]] = []
        self._queued: set[tuple[str, str]] = set()
        # Scenes that wait for a model to be back, and the outages by the part that it makes.
        self._parked: dict[tuple[str, str], tuple[datetime, str, str]] = {}
        self._outages: dict[str, Outage] = {}
        self._alarm: threading.Timer | None = None
        self._next_sweep: threading.Timer | None = None
        self._claimed: set[tuple[str, str]] = set()
        self._changed = threading.Condition()
        self._stopped = threading.Event()
        self._worker: threading.Thread | None = None
        self.resumed = self._swept = False
        self._done = 0
        # Whose regions are to be looked over, and those of an old store that nothing waits for.
        self._unchecked: set[str] = set()
        self._old: dict[str, list[Scene]] = {}
        self._unindexed: set[str] = set()
        self.regions.fell_behind = self._check

    def __len__(self) -> int:
        return len(self._queued | self._parked.keys())

    def resume(self) -> None:
        """Take up what earlier runs left undone, once."""
        with self._changed:
            if not self.resumed:
                self.resumed = True
                self._wake()

    def add(self, scene: Scene, *, new: bool = True) -> None:
        key = scene.person, scene.id
        self.upkeep.note(scene)
        with self._changed:
            if self.upkeep.is_due(scene.person):
                self._unindexed.add(scene.person)
                self._wake()
            lacks = self._lacks_vector(scene) or self._lacks_caption(scene)
            if key not in self._queued and (lacks or (new and self.regions.wants(scene))):
                insort(self._queue, (scene.at, *key))
                self._queued.add(key)
                if len(self._queue) > _QUEUED:
                    self._queued.discard(self._queue.pop(0)[1:])
                self._wake()

    def finish(self, progress: Callable[[int, int], object] | None = None) -> None:
        """Wait for all of it, but not for a model that is away.

        `progress` hears how many scenes are done, and of how many.
        """
        before, told = self._done, (0, 0)
        while True:
            with self._changed:
                busy = bool(self._queued or self._unchecked or self._unindexed)
                busy |= self._swept != self.resumed
                busy &= self._worker is not None and not self._stopped.is_set()
                soon = any(outage.is_brief for outage in self._outages.values())
                busy |= soon and bool(self._parked) and not self._stopped.is_set()
                if busy:
                    self._changed.wait(0.1)
                done = self._done - before
                state = done, done + len(self)
            if progress and state != told:
                progress(*(told := state))
            if not busy:
                return

    def take_one(self, lease: float) -> bool:
        """For a worker: complete one of anyone's scenes, on this thread. False if there is none."""
        # In an outage, each claim would only put a scene's next try further off.
        if outage := next((one for one in self._outages.values() if one.left), None):
            return outage.is_brief and not self._stopped.wait(min(outage.left, 1))
        if job := self.store.claim(lease):
            self._complete(*job)
        return job is not None

    def caption_now(self, scene: Scene) -> Scene:
        """On this thread. A failure is logged, and leaves the scene as it is."""
        if self._lacks_caption(scene):
            self._try("caption", scene.person, scene.id)
            self.events.deliver()
            return self.scenes.one(scene.person, scene.id) or scene
        return scene

    def stop(self) -> None:
        self._stopped.set()
        for timer in filter(None, (self._alarm, self._next_sweep)):
            timer.cancel()
        with self._changed:
            undone = self._claimed & {*self._queued, *self._parked}
        if undone and (release := getattr(self.store, "release", None)):
            with suppress(StoreError):  # or the next run would wait for their leases to end
                release(undone)
        if interrupt := getattr(self.models.captioner, "interrupt", None):
            interrupt()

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
        while True:
            if self.resumed and not self._swept:
                self._sweep()
                self._swept = True
            while self._unchecked and not self._stopped.is_set():
                self._look_over(min(self._unchecked))
            for person in [*self._unindexed]:
                self._index(person)
            with self._changed:
                idle = not (self._queue or self._old or self._unchecked or self._unindexed)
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
            key = person, scene_id
            away = self._complete(person, scene_id, again=key in self._parked)
            with self._changed:
                self._queued.discard(key)
                self._parked.pop(key, None)
                self._done += not away
                if away and len(self._parked) < _QUEUED:
                    # The picture may be the cause, so the others get their turn first.
                    self._parked[key] = job if away is _NOT_ASKED else (_LAST, *key)
                    self._set_alarm()

    def _set_alarm(self) -> None:
        if self._alarm is None and not self._stopped.is_set():
            left = min((one.left for one in self._outages.values() if one.left), default=0)
            self._alarm = _timer(left, self._unpark)

    def _sweep_again(self) -> None:
        with self._changed:
            self._swept = False
            self._wake()

    def _unpark(self) -> None:
        with self._changed:
            self._queue += [job for key, job in self._parked.items() if key not in self._queued]
            self._queue.sort()
            self._queued.update(self._parked)
            self._alarm = None
            self._wake()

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

    def _index(self, person: str) -> None:
        try:
            self.upkeep.run(person, self._stopped.is_set)
        except Exception as error:  # as in `_sweep`
            log.info("Their next question will index their words: %s.", first_line(error, 600))
        with self._changed:
            if not self.upkeep.is_due(person):
                self._unindexed.discard(person)

    def _catch_up(self) -> None:
        """One picture, so that a new scene never waits behind an old store."""
        if person := max(self._old, key=lambda who: self._old[who][-1].at, default=None):
            self._try("regions", person, self._old[person].pop().id)
            if not self._old[person] or self.models.detector is None:
                del self._old[person]

    def _complete(self, person: str, scene_id: str, *, again: bool = False) -> Exception | None:
        """Gives the error, if a model could not be had."""
        parts = ("vector", "caption") if again else ("vector", "regions", "caption")
        failures = [self._try(part, person, scene_id) for part in parts]
        with suppress(StoreError):
            if failures[-1] not in (None, _NOT_ASKED) and (
                scene := self.scenes.one(person, scene_id)
            ):
                self.events.post(
                    Event("caption_failed", person, scene.at, scene.source, scene=scene)
                )
        self.events.deliver()
        return next((one for one in failures if isinstance(one, ModelUnavailableError)), None)

    def _sweep(self) -> None:
        try:
            if self.store.home:  # too large to list, and shared with others who do the same
                self._claimed &= {*self._queued, *self._parked}
                if self.models.captioner:  # there may be more, or another's lease may end
                    self._next_sweep = _timer(_LEASE, self._sweep_again)
                while self.models.captioner and (job := self.store.claim(_LEASE)):
                    self._claimed.add(job)
                    if scene := self.scenes.one(*job):
                        self.add(scene)
                    if len(self) >= _CLAIMED:
                        break
                return
            for person in self.store.people():
                for scene in self.scenes.of_days(person, lambda day: day.unfinished):
                    if scene.metadata.get("written_by") == WRITER:
                        self.add(scene, new=False)
                self._check(person)
        except Exception as error:  # this thread must live on, or `finish` would wait for ever
            log.warning("Unfinished scenes cannot be listed: %s.", first_line(error, 600))

    def _try(self, part: str, person: str, scene_id: str) -> Exception | None:
        step = {"vector": self._embed, "regions": self.regions.save, "caption": self._caption}[part]
        lacks = {"vector": self._lacks_vector, "caption": self._lacks_caption}.get(part)
        attempts = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=tenacity.stop_after_attempt(_TRIES),
            wait=tenacity.wait_incrementing(_PAUSE, _PAUSE),
            reraise=True,
        )
        try:
            for attempt in attempts:
                with attempt:
                    if self._stopped.is_set() or self.permissions.hides(person):
                        return None
                    scene = self.scenes.one(person, scene_id)
                    if scene is None or (lacks and not lacks(scene)):
                        return None
                    if self._outages.get(part, Outage()).left:
                        return _NOT_ASKED
                    step(scene)
        except Exception as error:  # whatever a back end raises, the other scenes go on
            if not self._stopped.is_set():
                self._failed(part, scene_id, error)
                return error
        with self._changed:
            self._outages.pop(part, None)
        return None

    def _failed(self, part: str, scene_id: str, error: Exception) -> None:
        cause = first_line(error, 600)
        if not isinstance(error, FlashbulbError):
            cause = f"{type(error).__name__}: {cause}"
        with self._changed:
            outage = self._outages.pop(part, Outage())
            if isinstance(error, ModelUnavailableError):
                self._outages[part] = outage
                outage.fail(error.retry_after)
        if not isinstance(error, ModelUnavailableError):
            log.warning("%s is kept with no %s until a later run. %s.", scene_id, part, cause)
        else:
            again = f"That is tried again in {outage.pause:.0f} s, or by a later run"
            log.warning("Scenes are kept with no %s for now. %s. %s.", part, cause, again)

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


def _timer(seconds: float, call: Callable[[], None]) -> threading.Timer:
    timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), call)
    timer.daemon = True
    timer.start()
    return timer


def _may_pass(error: BaseException) -> bool:
    """A server's client has made its own tries."""
    final = isinstance(error, ModelUnavailableError) or getattr(error, "status", None)
    return isinstance(error, Exception) and not final
