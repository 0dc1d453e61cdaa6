"""A database's scenes."""

import hashlib
import json
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from flashbulb.errors import StoreAwayError
from flashbulb.ids import check_scene_id
from flashbulb.records import Vector
from flashbulb.store.base import (
    ASIDE,
    Changes,
    Record,
    is_unfinished,
    needs_format_2,
)
from flashbulb.store.codecs import as_record, as_vector, vector_bytes
from flashbulb.store.days import DAY_IN_AN_ID, UNDATED, day_of
from flashbulb.store.postgres.blobs import STAMPS, Blobs

_SCENE = " WHERE person = %s AND id = %s"


@dataclass(frozen=True)
class _Cursor:
    revision: int | None = None
    scenes: Mapping[str, int] = field(default_factory=dict)


class Scenes(Blobs):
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
