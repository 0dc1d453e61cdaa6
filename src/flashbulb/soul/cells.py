"""JSON values that outlive a turn."""

import json
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from flashbulb.errors import InputError
from flashbulb.soul.database import Database
from flashbulb.soul.values import as_json, check_text

_Value = TypeVar("_Value")

SOUL, PROCESSOR = "soul", "processor"
"""Two scopes. Each course of a process has one of its own."""


class Cells:
    def __init__(self, database: Database, soul: str) -> None:
        self._database = database
        self._soul = soul
        self._lock = threading.RLock()
        with database.transaction() as sql:
            rows = sql.execute("SELECT scope, key, value FROM cells WHERE soul = ?", (soul,))
            self._saved = {(scope, key): text for scope, key, text in rows}
        self._live: dict[tuple[str, str], Any] = {}

    def ensure(self, scope: str, key: str, initial: object) -> None:
        check_text(key, "The key of a cell")
        with self._lock:
            if (scope, key) not in self._saved:
                self.write(scope, key, initial)

    def read(self, scope: str, key: str) -> Any:
        with self._lock:
            if (scope, key) not in self._live:
                self._live[scope, key] = json.loads(self._saved.get((scope, key), "null"))
            return self._live[scope, key]

    def write(self, scope: str, key: str, value: object) -> None:
        text = as_json(value, f"The cell {key!r}")
        with self._lock:
            if text != self._saved.get((scope, key)):
                with self._database.transaction() as sql:
                    sql.execute(
                        "INSERT OR REPLACE INTO cells VALUES (?, ?, ?, ?)",
                        (self._soul, scope, key, text),
                    )
                self._saved[scope, key] = text
            if self._live.get((scope, key)) is not value:
                self._live.pop((scope, key), None)

    def flush(self, scope: str, key: str) -> None:
        """Save a list or a dict that was changed in place, or undo a change that is not JSON."""
        with self._lock:
            if (scope, key) in self._live:
                try:
                    self.write(scope, key, self._live[scope, key])
                except InputError:
                    del self._live[scope, key]
                    raise

    def keep_only(self, process_scope: str) -> None:
        """Clear the memory of every other process."""
        with self._lock:
            stale = [
                cell for cell in self._saved if cell[0] not in (SOUL, PROCESSOR, process_scope)
            ]
            if stale:
                with self._database.transaction() as sql:
                    sql.executemany(
                        "DELETE FROM cells WHERE soul = ? AND scope = ? AND key = ?",
                        [(self._soul, *cell) for cell in stale],
                    )
            for cell in stale:
                del self._saved[cell]
                self._live.pop(cell, None)


class Cell(Generic[_Value]):
    """Assigning to `current` saves at once. A change in place is saved when the step ends."""

    __slots__ = ("_before_write", "_cells", "_place")

    def __init__(
        self, cells: Cells, scope: str, key: str, before_write: Callable[[], None]
    ) -> None:
        self._cells, self._place, self._before_write = cells, (scope, key), before_write

    @property
    def current(self) -> _Value:
        value: _Value = self._cells.read(*self._place)
        return value

    @current.setter
    def current(self, value: _Value) -> None:
        self._before_write()
        self._cells.write(*self._place, value)
