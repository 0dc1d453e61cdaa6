"""A soul's store: JSON values by key, which can be searched by meaning."""

import asyncio
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from flashbulb.models.base import SentenceEncoder, unit
from flashbulb.soul.calls import Pending
from flashbulb.soul.database import Database
from flashbulb.soul.step import Step
from flashbulb.soul.values import as_json, check_text


@dataclass(frozen=True)
class Found:
    key: str
    value: Any
    similarity: float
    """The cosine between the query and the value."""


class Bucket:
    """Only `search` needs the sentence model, so values are embedded when first searched."""

    def __init__(self, step: Step, database: Database, name: str, encoder: SentenceEncoder) -> None:
        self._step = step
        self._database = database
        self._name = name
        self._encoder = encoder

    def set(self, key: str, value: object) -> None:
        check_text(key, "The key")
        self._step.check()
        with self._database.transaction() as sql:
            sql.execute(
                "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, NULL, NULL)",
                (self._name, key, as_json(value, f"The value for {key!r}")),
            )

    def fetch(self, key: str, default: Any = None) -> Any:
        with self._database.transaction() as sql:
            row = sql.execute(
                "SELECT value FROM entries WHERE bucket = ? AND key = ?", (self._name, key)
            ).fetchone()
        return json.loads(row[0]) if row else default

    def remove(self, key: str) -> None:
        self._step.check()
        with self._database.transaction() as sql:
            sql.execute("DELETE FROM entries WHERE bucket = ? AND key = ?", (self._name, key))

    def search(self, query: str, *, limit: int = 5) -> Pending[list[Found]]:
        """The values nearest in meaning, best first."""
        check_text(query, "The query")
        return self._step.begin(asyncio.to_thread(self._search, query, limit))

    def _search(self, query: str, limit: int) -> list[Found]:
        with self._database.transaction() as sql:
            rows = sql.execute(
                "SELECT key, value, model, vector FROM entries WHERE bucket = ?", (self._name,)
            ).fetchall()
        if not rows:
            return []
        asked, found = unit(self._encoder.encode([query])), []
        for key, text, model, vector in rows:
            value = json.loads(text)
            if model != self._encoder.name:
                words = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                vector = unit(self._encoder.encode([words])).tobytes()
                with self._database.transaction() as sql:
                    sql.execute(
                        "UPDATE entries SET model = ?, vector = ? "
                        "WHERE bucket = ? AND key = ? AND value = ?",
                        (self._encoder.name, vector, self._name, key, text),
                    )
            found.append(Found(key, value, float(np.frombuffer(vector, np.float32) @ asked)))
        return sorted(found, key=lambda entry: -entry.similarity)[: max(limit, 0)]
