"""One SQLite file, or a database in memory, that any thread may use."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flashbulb.errors import StoreError
from flashbulb.store.files import make_folder, store_errors

FORMAT_VERSION = 1

_APPLICATION = 0x666C6262  # marks the file as ours
_PATIENCE = 10.0  # seconds for another process to let go of the file
_TABLES = (
    "souls (name TEXT PRIMARY KEY, revision INTEGER NOT NULL, head TEXT NOT NULL)",
    "memories (soul TEXT, chunk INTEGER, place INTEGER, record TEXT,"
    " PRIMARY KEY (soul, chunk, place))",
    "cells (soul TEXT, scope TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (soul, scope, key))",
    "schedule (soul TEXT, id TEXT, record TEXT, PRIMARY KEY (soul, id))",
    "entries (bucket TEXT, key TEXT, value TEXT NOT NULL, model TEXT, vector BLOB,"
    " PRIMARY KEY (bucket, key))",
)


class Database:
    """It opens on first use, and again after `close`."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock:
                self._connection = self._connection or self._open()
                with self._connection:
                    yield self._connection
        except sqlite3.Error as error:
            raise StoreError(
                f"Cannot use {self.path} as a soul's state ({error}). "
                "Check the file, its folder's permissions and the free disk, or name another."
            ) from error

    def close(self) -> None:
        with self._lock:
            if self._connection and self.path:
                self._connection.close()
                self._connection = None

    def _open(self) -> sqlite3.Connection:
        if self.path:
            with store_errors("open", self.path):
                make_folder(self.path.parent)
                # Closing any handle on the file would drop the locks of this process's other souls.
                if not self.path.exists():
                    os.close(os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600))
        connection = sqlite3.connect(
            self.path or ":memory:", timeout=_PATIENCE, check_same_thread=False
        )
        weakref.finalize(self, connection.close)
        with connection:  # as one step, so that another process finds the file empty or whole
            connection.execute("BEGIN IMMEDIATE")
            self._check(connection)
            connection.execute(f"PRAGMA application_id = {_APPLICATION}")
            for table in _TABLES:
                connection.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        # A crash loses nothing; a power cut may lose the last turns, but never the file.
        _use_wal(connection)
        for setting in ("synchronous = NORMAL", "secure_delete = ON"):
            connection.execute(f"PRAGMA {setting}")
        return connection

    def _check(self, connection: sqlite3.Connection) -> None:
        owner, version, tables = (
            connection.execute(query).fetchone()[0]
            for query in (
                "PRAGMA application_id",
                "PRAGMA user_version",
                "SELECT count(*) FROM sqlite_master",
            )
        )
        if (owner or version or tables) and owner != _APPLICATION:
            raise StoreError(f"{self.path} is another program's database. Name a new file.")
        if version > FORMAT_VERSION:
            raise StoreError(f"{self.path} is in the later format {version}. Upgrade flashbulb.")


def _use_wal(connection: sqlite3.Connection) -> None:
    """For this one step SQLite does not wait for a lock: it fails at once."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(0.005)
