"""Delivering the spool when the database is back: each scene once, if it is still wanted."""

import logging
import math
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from flashbulb.capture.backlog import Backlog
from flashbulb.capture.retractions import RETRACTIONS, Retractions
from flashbulb.errors import ErasedError, FlashbulbError, StoreAwayError
from flashbulb.people.roster import as_moment
from flashbulb.privacy.erased import Erased
from flashbulb.privacy.permissions import Permissions
from flashbulb.records import Scene
from flashbulb.store.base import (
    CORRECTED_AT,
    DECISION_LOG,
    LAST_TURN,
    OFF_RECORD,
    VISIT_LOG,
    Record,
    Store,
    is_words_alone,
)
from flashbulb.store.codecs import as_record
from flashbulb.store.copying import add_entries, copy_scene
from flashbulb.store.scenes import SceneReader
from flashbulb.store.spool import ASKED, SPOOLED_AT, Spool
from flashbulb.store.visits import as_entry, outside, visits_in
from flashbulb.times import time_of

log = logging.getLogger(__name__)

_EVERY = 1.0  # seconds


@dataclass(eq=False)
class SpoolUploader:
    """A scene leaves the spool only after its commit, and a second delivery finds it there."""

    spool: Spool
    store: Store
    scenes: SceneReader
    permissions: Permissions
    backlog: Backlog
    retractions: Retractions

    def __post_init__(self) -> None:
        self._told: set[str] = set()
        self._stopped = threading.Event()

    def start(self) -> None:
        self.deliver()
        threading.Thread(target=self._work, name="flashbulb-uploader", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self.deliver()
        if waiting := len(self.spool):
            log.warning("Scenes that wait in the spool for the next run: %d.", waiting)

    def deliver(self) -> None:
        for person in () if self.store.trouble else self.spool.store.people():
            try:
                self._deliver(person)
            except StoreAwayError:
                return
            except FlashbulbError as error:  # the others' scenes go on
                if person not in self._told:
                    self._told.add(person)
                    log.warning("Some scenes stay in the spool. %s", error)

    def _work(self) -> None:
        # What stays behind waits for the end of a pause, which is not worth asking about often.
        rest = 0.0
        while not self._stopped.wait(_EVERY + rest):
            began = time.monotonic()
            with suppress(FlashbulbError):
                self.deliver()
            rest = min(60.0, 10 * (time.monotonic() - began))

    def _deliver(self, person: str) -> None:
        spool = self.spool.store
        with spool.lock(person):
            new_ids = {scene.id: self._scene(scene) for scene in self.spool.scenes.all(person)}
            waits = [self._entries(person, name, new_ids) for name in (DECISION_LOG, VISIT_LOG)]
            self._notes(person)
            if not any(waits) and not spool.has_scenes(person):
                spool.purge(person)

    def _notes(self, person: str) -> None:
        """What they took back, that they are off the record, and what policies have learnt."""
        spool = self.spool.store
        for name in spool.all_blobs(person):
            if name.startswith(RETRACTIONS):
                self.retractions.deliver(person, name)
            elif self.store.has(person) and (
                name == LAST_TURN or not self.permissions.hides(person)
            ):
                with suppress(ErasedError), self.store.lock(person):
                    ours, theirs = spool.blob(person, name), self.store.blob(person, name)
                    if name not in (OFF_RECORD, LAST_TURN) or _noted_at(ours) >= _noted_at(theirs):
                        self.store.put_blob(person, name, ours or b"")
            spool.remove_blob(person, name)

    def _entries(self, person: str, name: str, new_ids: Mapping[str, str | None]) -> bool:
        """Deliver one log. Gives whether some of it has to wait."""
        entries = self.spool.store.log(person, name)
        by_heir: dict[str | None, list[Record]] = defaultdict(list)
        for entry in entries:
            if new_id := new_ids.get(entry.get("scene_id", "")):
                entry["scene_id"] = new_id
            by_heir[self._heir(person, entry)].append(entry)
        left = [e for heir, own in by_heir.items() if heir for e in self._log(heir, name, own)]
        if len(left) < len(entries):
            self.spool.store.put_log(person, name, left)
        return bool(left)

    def _scene(self, scene: Scene) -> str | None:
        """Its id in the store, if it has got there."""
        spool, record, new_id = self.spool.store, dict(scene.metadata), None
        if heir := self._heir(scene.person, record):
            with suppress(ErasedError), self.store.lock(heir):
                fresh = record.pop(ASKED, False) or not Erased.of(self.store, heir).gone.covers(
                    scene.at
                )
                if fresh and self._is_wanted(heir, record, is_scene=True):
                    if self.permissions.waits(heir):
                        return None
                    del record[SPOOLED_AT]
                    if scene.scene_type == "first_meeting" and self._met_before(heir, scene):
                        record = as_moment(record)
                    parts = (
                        spool.image(scene.person, scene.id),
                        spool.vector(scene.person, scene.id),
                    )
                    new_id, new = copy_scene(self.store, heir, scene.id, record, *parts)
                    if not new and CORRECTED_AT in record:  # its commit had gone through
                        self.store.put_scene(heir, new_id, record)
        spool.remove_scene(scene.person, scene.id)
        if heir and new_id and self.backlog.resumed and (stored := self.scenes.one(heir, new_id)):
            self.backlog.add(stored)
        return new_id

    def _log(self, person: str, name: str, entries: list[Record]) -> list[Record]:
        """Gives those that have to wait."""
        with suppress(ErasedError), self.store.lock(person):
            wanted = [entry for entry in entries if self._is_wanted(person, entry, is_scene=False)]
            if not wanted or self.permissions.waits(person):
                return wanted
            self.store.admit(person)
            plain = ({k: v for k, v in entry.items() if k != SPOOLED_AT} for entry in wanted)
            add_entries(self.store, person, name, self._unerased(person, name, plain))
        return []

    def _unerased(self, person: str, name: str, entries: Iterable[Record]) -> list[Record]:
        """A robot that is cut off cannot know that what it replays was erased."""
        gone = Erased.of(self.store, person).gone
        if name == VISIT_LOG:
            return [*map(as_entry, outside(visits_in(person, [*entries]), gone.ranges))]
        return [
            entry
            for entry in entries
            if not gone.covers(time_of(entry))
            or (entry.get("scene_id") and self.store.record(person, entry["scene_id"]))
        ]

    def _met_before(self, person: str, meeting: Scene) -> bool:
        others = (
            s
            for s in self.scenes.of_days(person, lambda day: day.pictures)
            if s.id != meeting.id and not is_words_alone(s.metadata)
        )
        return any(s.scene_type == "first_meeting" or s.at < meeting.at for s in others)

    def _heir(self, person: str, record: Record) -> str | None:
        return self.permissions.gaps.heir(person, record[SPOOLED_AT])

    def _is_wanted(self, person: str, record: Record, *, is_scene: bool) -> bool:
        moment, spooled_at = time_of(record), record[SPOOLED_AT]
        until = time_of({"at": record.get("until")})  # a visit has one
        return self.permissions.allowed_then(person, moment, until, spooled_at, is_scene=is_scene)


def _noted_at(data: bytes | None) -> float:
    """Another robot may have heard from them since."""
    note = as_record(data, None) or {}
    return float(note.get("at") or note.get("ended") or -math.inf)
