"""The life of an open store: its connection, its locks, and following the other robots."""

import hashlib
import json
import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_data_path

from flashbulb.errors import StoreAwayError, StoreError
from flashbulb.ids import case_blind, case_clash, folder_name
from flashbulb.store.postgres.address import Address
from flashbulb.store.postgres.database import Database
from flashbulb.store.postgres.directory import Directory, Follower
from flashbulb.store.postgres.pictures import PictureCache
from flashbulb.store.tombstones import erased_error, names_of

log = logging.getLogger(__name__)

_FOLLOW_EVERY = 1.0  # seconds


class _OfThisThread(threading.local):
    hurries = announced = False


class Session:
    def __init__(self, url: str) -> None:
        address = Address(url)
        self.home: Path | None = (home := _homes() / address.key)
        self._db = Database(address)
        self._follower = Follower(self._db, home / "directory.json")
        self._pictures = PictureCache(self._db, home / "pictures")
        self._thread = _OfThisThread()
        self._queues = [threading.RLock() for _ in range(64)]
        self._closed = threading.Event()
        try:
            self._catch_up()
        except StoreAwayError as error:
            if not self._follower.has_connected:  # then the URL may simply be wrong
                raise
            log.warning("%s", error)
        threading.Thread(target=self._follow, name="flashbulb-store", daemon=True).start()

    def __repr__(self) -> str:
        return self._db.address.shown

    @property
    def trouble(self) -> str | None:
        return None if self._db.trouble is None else str(self._db.trouble)

    @contextmanager
    def hurried(self) -> Iterator[None]:
        before, self._thread.hurries = self._thread.hurries, True
        try:
            yield
        finally:
            self._thread.hurries = before

    @contextmanager
    def lock(self, person: str, *, even_if_erased: bool = False) -> Iterator[None]:
        key = int.from_bytes(hashlib.sha256(case_blind(person).encode()).digest()[:8], signed=True)
        # Our own threads queue here, and so leave the connections to other people's work.
        with self._queues[key % len(self._queues)], self._db.transaction():
            self._db.rows("SELECT pg_advisory_xact_lock(%s::bigint)", key)
            if not even_if_erased and self.erased(person):
                raise erased_error(person)
            yield
        self._see_own_writes()

    def erased(self, person: str) -> bool:
        directory = self._directory()
        return not directory.tombstones.isdisjoint(names_of(person, directory.salt))

    def admit(self, person: str) -> None:
        with self.lock(person):
            query = "SELECT person FROM people WHERE case_blind = %s"
            if (held := self._db.value(query, case_blind(person))) is None:
                profile = json.dumps({"user_id": person, "user_name": person})
                self._db.rows(
                    "INSERT INTO people VALUES (%s, %s, %s)", person, case_blind(person), profile
                )
                self._announce(person)
                if folder_name(person) != person:
                    self._become_format_2()
            elif held != person:
                raise case_clash(person, held)

    def free_bytes(self) -> int | None:
        return None

    def close(self) -> None:
        self._closed.set()
        self._db.close()

    def _directory(self) -> Directory:
        """Under a lock it is exact. Otherwise, in haste or in an outage, it is as last seen."""
        if self._db.in_transaction:
            return self._follower.now()
        if not self._thread.hurries:
            with suppress(StoreAwayError):
                return self._follower.now()
        return self._follower.last

    def _become_format_2(self) -> None:
        if not self._db.rows("SELECT FROM migrations WHERE number = 2"):
            self._db.rows("INSERT INTO migrations VALUES (2) ON CONFLICT DO NOTHING")

    def _see_own_writes(self) -> None:
        if self._thread.announced and not self._db.in_transaction:
            self._thread.announced = False
            with suppress(StoreError):
                self._follower.now()

    def _announce(self, person: str | None) -> None:
        """A stamp is never used twice, not even after a rollback."""
        stamp = self._db.value("UPDATE store SET stamp = nextval('revisions') RETURNING stamp")
        self._db.rows("UPDATE people SET stamp = %s WHERE person = %s", stamp, person)
        self._thread.announced = True

    def _catch_up(self) -> None:
        self._db.connect()
        self._follower.now()
        self._pictures.sweep()

    def _follow(self) -> None:
        told = self.trouble
        while not self._closed.wait(_FOLLOW_EVERY):
            with suppress(StoreError):
                self._catch_up()
            if (told is None) != (self.trouble is None):
                told = self.trouble
                log.warning("%s", told or f"{self} is back.")
        self._db.close()


def _homes() -> Path:
    chosen = os.environ.get("FLASHBULB_SPOOL")
    return (
        Path(chosen).expanduser()
        if chosen
        else user_data_path("flashbulb", appauthor=False) / "spool"
    )
