"""`PostgresStore`: the store's interface, on a database that several robots share."""

import hashlib
import json
import logging
import os
import threading
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from platformdirs import user_data_path

from flashbulb.errors import StoreAwayError, StoreError
from flashbulb.ids import case_blind, case_clash, check_scene_id, folder_name
from flashbulb.records import Vector
from flashbulb.store.base import (
    ASIDE,
    FOREIGN,
    INDEX,
    PAUSED,
    TERMS,
    Changes,
    Record,
    face_files_among,
    is_unfinished,
    needs_format_2,
)
from flashbulb.store.codecs import as_record, as_vector, vector_bytes
from flashbulb.store.days import DAY_IN_AN_ID, UNDATED, day_of
from flashbulb.store.postgres.address import Address
from flashbulb.store.postgres.database import Database
from flashbulb.store.postgres.directory import Directory, Follower, is_followed
from flashbulb.store.postgres.pictures import PictureCache
from flashbulb.store.tombstones import erased_error, names_of, with_salts_of

_UNREACHED = [
    "dead rows until the database is vacuumed, its write-ahead log, and its replicas' files",
    "the spool and the cached pictures of another robot, until it next reaches the database",
]

log = logging.getLogger(__name__)

_FOLLOW_EVERY = 1.0  # seconds


class _OfThisThread(threading.local):
    hurries = announced = False


_SCENE = " WHERE person = %s AND id = %s"


@dataclass(frozen=True)
class _Cursor:
    revision: int | None = None
    scenes: Mapping[str, int] = field(default_factory=dict)


_BLOB = " WHERE person = %s AND name = %s"

STAMPS = f"{INDEX}/stamps/days.json"
"""Each day's stamp, with the person's revision at which they hold. Counting them anew takes a pass
over all scenes, so each write keeps this up to date. It means nothing in another database."""


class PostgresStore:
    """A person's lock is a transaction, so all that is written under it commits together."""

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

    def people(self) -> list[str]:
        return sorted(self._follower.now().people)

    def has(self, person: str) -> bool:
        return bool(self._db.rows("SELECT FROM people WHERE person = %s", person))

    def profile(self, person: str) -> Record:
        entry = self._directory().people.get(person)
        return (entry and as_record(entry.profile.encode())) or {}

    def put_profile(self, person: str, profile: Record) -> None:
        with self._db.transaction():
            self.admit(person)
            self._db.rows(
                "UPDATE people SET profile = %s WHERE person = %s", json.dumps(profile), person
            )
            self._announce(person)

    def retire(self, person: str) -> bool:
        foreign = [name for name in self.all_blobs(person) if name.startswith(FOREIGN)]
        theirs = foreign or self.profile(person).keys() - {"user_id", "user_name"}
        if not theirs and not self.has_scenes(person):
            self.purge(person)
            return True
        self._db.rows(
            "DELETE FROM blobs WHERE person = %s AND name <> ALL(%s)", person, [TERMS, *foreign]
        )
        self._db.rows("DELETE FROM logs WHERE person = %s", person)
        self._announce(person)
        return False

    def bury(self, person: str) -> None:
        self.add_tombstones(names_of(person, self._follower.now().salt)[:1])

    def tombstones(self) -> list[str]:
        return sorted(self._follower.now().tombstones)

    def add_tombstones(self, names: Sequence[str]) -> None:
        with self._db.transaction():
            salts = self._db.value("SELECT salt FROM store FOR UPDATE")
            self._db.rows("UPDATE store SET salt = %s", with_salts_of(names, salts))
            self._db.rows(
                "INSERT INTO tombstones SELECT unnest(%s::text[]) ON CONFLICT DO NOTHING", [*names]
            )
            self._announce(None)
        self._see_own_writes()

    def purge(self, person: str) -> list[str]:
        with self._db.transaction():
            for table in ("scenes", "blobs", "logs", "people"):
                self._db.rows(f"DELETE FROM {table} WHERE person = %s", person)
            self._announce(None)
        self._pictures.drop(person)
        return []

    def unpurged(self) -> list[str]:
        return []  # an erasure is one transaction

    def unbury(self, person: str) -> None:
        names = names_of(person, self._follower.now().salt)
        self._db.rows("DELETE FROM tombstones WHERE hash = ANY(%s)", names)
        self._announce(None)

    def unreached(self) -> list[str]:
        return _UNREACHED

    def has_scenes(self, person: str) -> bool:
        try:
            return bool(self._db.rows("SELECT FROM scenes WHERE person = %s LIMIT 1", person))
        except StoreAwayError:
            if self._db.in_transaction:
                raise
            return person in (people := self._follower.last.people) and people[person].met

    def changes(self, person: str, since: object = None) -> Changes:
        before = since if isinstance(since, _Cursor) else _Cursor()
        revision = self._db.value("SELECT revision FROM people WHERE person = %s", person)
        if revision == before.revision:
            return Changes((), (), before)
        now = dict(self._db.rows("SELECT id, revision FROM scenes WHERE person = %s", person))
        written = [name for name, stamp in now.items() if before.scenes.get(name) != stamp]
        return Changes(written, list(before.scenes.keys() - now.keys()), _Cursor(revision, now))

    def day(self, person: str, day: str) -> Mapping[str, Hashable]:
        query = "SELECT id, revision FROM scenes WHERE person = %s AND "
        if day == UNDATED:
            return dict(self._db.rows(query + "id !~ %s", person, f"^{DAY_IN_AN_ID}"))
        # Between digits, since a collation may pass over marks.
        ends = (f"scene_{day}", f"scene_{int(day) + 1:08}")
        rows = self._db.rows(query + "id >= %s AND id < %s", person, *ends)
        return {name: revision for name, revision in rows if day_of(name) == day}

    def record(self, person: str, scene_id: str) -> Record | None:
        return self.records(person, [check_scene_id(scene_id)]).get(scene_id)

    def records(self, person: str, ids: Sequence[str]) -> Mapping[str, Record]:
        query = "SELECT id, record FROM scenes WHERE person = %s AND id = ANY(%s)"
        rows = self._db.rows(query, person, list(ids)) if ids else []
        return {
            name: record for name, text in rows if (record := as_record(text.encode())) is not None
        }

    def image_path(self, person: str, scene_id: str) -> Path:
        return self._pictures.path(person, scene_id)

    def image(self, person: str, scene_id: str) -> bytes | None:
        image: bytes | None = self._db.value("SELECT image FROM scenes" + _SCENE, person, scene_id)
        return image

    def vector(self, person: str, scene_id: str) -> Vector | None:
        return as_vector(self._db.value("SELECT vector FROM scenes" + _SCENE, person, scene_id))

    def put_scene(
        self,
        person: str,
        scene_id: str,
        record: Record,
        *,
        image: bytes | None = None,
        vector: Vector | None = None,
    ) -> None:
        with self._db.transaction():
            self.admit(person)
            if needs_format_2(record):
                self._become_format_2()
            self._db.rows(
                """
                INSERT INTO scenes (person, id, revision, record, unfinished, digest, image, vector)
                VALUES (%s, %s, %s, %s, %s, %s, %s, %s)
                ON CONFLICT (person, id) DO UPDATE SET
                    revision = excluded.revision,
                    record = excluded.record,
                    unfinished = excluded.unfinished,
                    digest = coalesce(nullif(excluded.digest, ''), scenes.digest),
                    image = coalesce(excluded.image, scenes.image),
                    vector = coalesce(excluded.vector, scenes.vector)
                """,
                person,
                check_scene_id(scene_id),
                self._revise(person, scene_id),
                json.dumps({key: value for key, value in record.items() if key != "image_path"}),
                is_unfinished(record),
                "" if image is None else hashlib.sha256(image).hexdigest()[:16],
                image,
                None if vector is None else vector_bytes(vector),
            )
            if self._db.rows(
                "UPDATE people SET met = true WHERE person = %s AND NOT met RETURNING 1", person
            ):
                self._announce(person)

    def remove_scene(self, person: str, scene_id: str) -> None:
        with self._db.transaction():
            self._db.rows("DELETE FROM scenes" + _SCENE, person, scene_id)
            self._revise(person, scene_id, removed=True)
        self._pictures.drop(person, scene_id)

    def claim(self, seconds: float) -> tuple[str, str] | None:
        """The newest unfinished scene that nobody has leased. One that fails waits ever longer."""
        rows = self._db.rows(
            """
            UPDATE scenes SET
                tries = tries + 1,
                leased_until = now() + interval '1 s' * %s * 2 ^ least(greatest(tries - 2, 0), 8)
            WHERE (person, id) = (
                SELECT person, id FROM scenes WHERE unfinished AND leased_until < now()
                ORDER BY revision DESC LIMIT 1 FOR UPDATE SKIP LOCKED
            )
            RETURNING person, id
            """,
            float(seconds),
        )
        return next(iter(rows), None)

    def release(self, jobs: Collection[tuple[str, str]]) -> None:
        """They were claimed, and not tried."""
        query = """
            UPDATE scenes SET leased_until = 'epoch', tries = greatest(tries - 1, 0)
            WHERE (person, id) IN (SELECT * FROM unnest(%s::text[], %s::text[])) RETURNING 1
        """
        self._db.rows(query, [person for person, _ in jobs], [name for _, name in jobs])

    def strays(self, person: str) -> list[str]:
        return []  # a scene is one row

    def set_aside(self, person: str, name: str) -> None:
        query = "SELECT convert_to(record, 'UTF8'), vector, image FROM scenes" + _SCENE
        with self._db.transaction():
            for row in self._db.rows(query, person, name):
                for ending, data in zip(
                    ("_metadata.json", "_embedding.npy", ".jpg"), row, strict=True
                ):
                    held = sum(
                        n.startswith(f"{ASIDE}/{name}{ending}") for n in self.blobs(person, ASIDE)
                    )
                    if data is not None:
                        self.put_blob(
                            person, f"{ASIDE}/{name}{ending}{f'.{held}' if held else ''}", data
                        )
            self.remove_scene(person, name)

    def days(self, person: str) -> Mapping[str, str]:
        """They are out of date after a write by a release that does not keep them."""
        query = """
            SELECT revision, data FROM people LEFT JOIN blobs
            ON blobs.person = people.person AND name = %s WHERE people.person = %s
        """
        revision, data = next(iter(self._db.rows(query, STAMPS, person)), (None, None))
        held = as_record(data, None) or {}
        if revision is None or (held.get("at") == revision and isinstance(held.get("days"), dict)):
            return dict(held.get("days", {}))
        query = """
            SELECT coalesce(substring(id FROM %s), %s), max(revision) || '.' || count(*)
            FROM scenes WHERE person = %s GROUP BY 1
        """
        return dict(self._db.rows(query, f"^{DAY_IN_AN_ID}", UNDATED, person))

    def blobs(self, person: str | None, folder: str) -> list[str]:
        query = "SELECT name FROM blobs WHERE person = %s AND starts_with(name, %s)"
        names = (
            self._directory().flags
            if person is None and self.trouble
            else [name for (name,) in self._db.rows(query, person or "", folder)]
        )
        return sorted(name for name in names if name.rpartition("/")[0] == folder)

    def all_blobs(self, person: str) -> list[str]:
        query = "SELECT name FROM blobs WHERE person = %s AND name <> %s"
        return sorted(name for (name,) in self._db.rows(query, person, STAMPS))

    def face_files(self, person: str | None = None) -> Mapping[str, Sequence[str]]:
        found = {}
        for one, entry in self._directory().people.items():
            if person in (None, one):
                paths = {name.removeprefix(FOREIGN) for name in entry.files}
                profile = as_record(entry.profile.encode()) or {}
                found[one] = face_files_among(paths, profile, paths.__contains__)
        return found

    def blob(self, person: str | None, name: str) -> bytes | None:
        if person and name == TERMS:
            return entry.terms if (entry := self._directory().people.get(person)) else None
        if person is None and name == PAUSED:
            return b"" if name in self._directory().flags else None
        data: bytes | None = self._db.value("SELECT data FROM blobs" + _BLOB, person or "", name)
        return data

    def put_blob(self, person: str | None, name: str, data: bytes) -> None:
        self._check_index(name)
        with self._db.transaction():
            if person and is_followed(person, name):
                self.admit(person)
            self._db.rows(
                "INSERT INTO blobs VALUES (%s, %s, %s) "
                "ON CONFLICT (person, name) DO UPDATE SET data = excluded.data",
                *(person or "", name, data),
            )
            if is_followed(person, name):
                self._announce(person)
        self._see_own_writes()

    def remove_blob(self, person: str | None, name: str) -> None:
        self._check_index(name)
        with self._db.transaction():
            removed = self._db.rows(
                "DELETE FROM blobs" + _BLOB + " RETURNING 1", person or "", name
            )
            if removed and is_followed(person, name):
                self._announce(person)
        self._see_own_writes()

    def log(self, person: str, name: str) -> list[Record]:
        rows = self._db.rows("SELECT entry FROM logs" + _BLOB + " ORDER BY through", person, name)
        return [entry for (text,) in rows if (entry := as_record(text.encode())) is not None]

    def append(self, person: str, name: str, record: Record, max_bytes: float) -> None:
        text = json.dumps(record)
        with self.lock(person):
            through = self._db.value("SELECT max(through) FROM logs" + _BLOB, person, name) or 0
            through += len(text)
            self._db.rows("INSERT INTO logs VALUES (%s, %s, %s, %s)", person, name, through, text)
            if through > max_bytes:
                old = "DELETE FROM logs" + _BLOB + " AND through <= %s"
                self._db.rows(old, person, name, int(through - max_bytes))

    def put_log(self, person: str, name: str, records: Sequence[Record]) -> None:
        texts = [json.dumps(record) for record in records]
        rows = [
            (person, name, *row) for row in zip(accumulate(map(len, texts)), texts, strict=True)
        ]
        with self._db.transaction():
            self._db.rows("DELETE FROM logs" + _BLOB, person, name)
            self._db.insert_many("INSERT INTO logs VALUES (%s, %s, %s, %s)", rows)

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

    def _revise(self, person: str, scene_id: str, *, removed: bool = False) -> int | None:
        self._db.rows("SELECT FROM people WHERE person = %s FOR UPDATE", person)
        stamps, day = dict(self.days(person)), day_of(scene_id)
        query = (
            "UPDATE people SET revision = nextval('revisions') WHERE person = %s RETURNING revision"
        )
        revision: int | None = self._db.value(query, person)
        stamps[day] = str(revision)
        if removed and not self.day(person, day):
            del stamps[day]
        if revision is not None:
            self.put_blob(person, STAMPS, json.dumps({"at": revision, "days": stamps}).encode())
        return revision

    def _check_index(self, name: str) -> None:
        """Recall saves its index in passing, which must not put a reader's replica away."""
        if (
            name.rpartition("/")[0] == INDEX
            and self._db.value("SHOW transaction_read_only") == "on"
        ):
            raise self._db.address.read_only()


def _homes() -> Path:
    chosen = os.environ.get("FLASHBULB_SPOOL")
    return (
        Path(chosen).expanduser()
        if chosen
        else user_data_path("flashbulb", appauthor=False) / "spool"
    )
