"""A database's blobs and logs."""

import json
from collections.abc import Mapping, Sequence
from itertools import accumulate

from flashbulb.store.base import (
    FOREIGN,
    INDEX,
    PAUSED,
    TERMS,
    Record,
    face_files_among,
)
from flashbulb.store.codecs import as_record
from flashbulb.store.postgres.directory import is_followed
from flashbulb.store.postgres.session import Session

_BLOB = " WHERE person = %s AND name = %s"

STAMPS = f"{INDEX}/stamps/days.json"
"""Each day's stamp, with the person's revision at which they hold. Counting them anew takes a pass
over all scenes, so each write keeps this up to date. It means nothing in another database."""


class Blobs(Session):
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

    def _check_index(self, name: str) -> None:
        """Recall saves its index in passing, which must not put a reader's replica away."""
        if (
            name.rpartition("/")[0] == INDEX
            and self._db.value("SHOW transaction_read_only") == "on"
        ):
            raise self._db.address.read_only()
