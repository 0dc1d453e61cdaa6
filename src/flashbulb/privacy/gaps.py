"""Pauses, erasures and merges, noted for robots that were cut off while they happened."""

import json
import secrets
import time
from collections.abc import Iterable
from datetime import datetime

from flashbulb.privacy.erased import EVER
from flashbulb.store.base import GAPS, Store
from flashbulb.store.codecs import as_record
from flashbulb.store.tombstones import salted

_MERGES = "merges.json"
_MOST = 1000

_Gap = list[float]
"""From when to when a scene was spooled, and from when to when its moment lay."""


class Gaps:
    """A folder has no spool, and so keeps none."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def pause(self, person: str | None, begins: bool) -> None:
        gaps, now = self._read(person), time.time()
        if begins:
            self._write(person, [*gaps, [now, EVER, -EVER, EVER]])
        else:
            self._write(person, [[start, min(end, now), *moments] for start, end, *moments in gaps])

    def erased(self, person: str, spans: Iterable[tuple[float, float]]) -> None:
        self._write(person, self._read(person) + [[0, time.time(), *span] for span in spans])

    def merged(self, person: str, into: str) -> None:
        """By salted hashes, since the note must outlast an erasure of either."""
        if self._store.home:
            held = as_record(self._store.blob(None, _MERGES)) or {}
            salt = held.get("salt", secrets.token_hex(16))
            new = [salted(salt.encode(), person), salted(salt.encode(), into), time.time()]
            merges = [*held.get("merges", ()), new][-_MOST:]
            self._store.put_blob(
                None, _MERGES, json.dumps({"salt": salt, "merges": merges}).encode()
            )

    def heir(self, person: str, spooled_at: float) -> str | None:
        """Whose a spooled scene is by now. None if its id was merged into one that is gone."""
        held = as_record(self._store.blob(None, _MERGES)) or {}
        salt = held.get("salt", "").encode()
        first = last = salted(salt, person)
        for old, new, when in held.get("merges", ()):
            if old == last and when >= spooled_at:
                last = new
        if last == first:
            return person
        return next((one for one in self._store.people() if salted(salt, one) == last), None)

    def hold(
        self, person: str, moment: datetime | None, until: datetime | None, spooled_at: float
    ) -> bool:
        at = moment.timestamp() if moment else spooled_at
        last = until.timestamp() if until else at
        gaps = self._read(None) + self._read(person)
        return any(
            start <= spooled_at <= end and low <= last and at <= high
            for start, end, low, high in gaps
        )

    def _read(self, person: str | None) -> list[_Gap]:
        data = self._store.blob(person, GAPS) if self._store.home else None
        return list((as_record(data) or {}).get("gaps", ()))

    def _write(self, person: str | None, gaps: list[_Gap]) -> None:
        if self._store.home and gaps:
            self._store.put_blob(person, GAPS, json.dumps({"gaps": gaps[-_MOST:]}).encode())
