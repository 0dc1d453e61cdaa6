"""The tables, as numbered migrations. One that has been released never changes."""

from typing import Any

import psycopg

from flashbulb.errors import StoreError
from flashbulb.store.base import FORMAT

MIGRATIONS = (
    """
    CREATE TABLE store (
        salt text NOT NULL DEFAULT gen_random_uuid(),  -- then those of imported tombstones
        stamp bigint NOT NULL DEFAULT 0  -- counts changes to what every robot follows
    );
    INSERT INTO store DEFAULT VALUES;
    CREATE SEQUENCE revisions;
    -- Records are text, because jsonb reorders keys and refuses some strings.
    CREATE TABLE people (
        person text PRIMARY KEY,
        case_blind text NOT NULL UNIQUE,
        profile text NOT NULL,
        met boolean NOT NULL DEFAULT false,
        stamp bigint NOT NULL DEFAULT 0,
        revision bigint NOT NULL DEFAULT 0  -- of the last change to their scenes
    );
    CREATE TABLE scenes (
        person text,
        id text,
        revision bigint NOT NULL,
        record text NOT NULL,
        digest text NOT NULL DEFAULT '',
        unfinished boolean NOT NULL,
        tries integer NOT NULL DEFAULT 0,
        leased_until timestamptz NOT NULL DEFAULT 'epoch',
        vector bytea,
        image bytea,
        PRIMARY KEY (person, id)
    ) WITH (toast_tuple_target = 1024);
    ALTER TABLE scenes ALTER vector SET STORAGE EXTERNAL, ALTER image SET STORAGE EXTERNAL;
    CREATE INDEX jobs ON scenes (revision) WHERE unfinished;
    CREATE TABLE blobs (
        person text,  -- empty for the whole store's
        name text,
        data bytea NOT NULL,
        PRIMARY KEY (person, name)
    );
    CREATE TABLE logs (
        person text,
        name text,
        through bigint,  -- the log's bytes up to the end of this entry
        entry text NOT NULL,
        PRIMARY KEY (person, name, through)
    );
    CREATE TABLE tombstones (hash text PRIMARY KEY);
    """,
)
# Format 2 has the same tables. Its row in `migrations` only keeps out releases that cannot read it.

_LOCK = 0x666C6262  # "flbb"


def migrate(connection: psycopg.Connection[Any], shown: str) -> None:
    """With nothing to do, it needs no right to create anything."""
    if connection.info.parameter_status("server_encoding") not in ("UTF8", "SQL_ASCII"):
        raise StoreError(f"{shown} cannot hold every name. Create it with `createdb -E UTF8`.")
    if _version(connection, shown) >= len(MIGRATIONS):
        return
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(%s, 0)", [_LOCK])
        done = _version(connection, shown)  # again: another process may have been first
        if not done:
            if not connection.execute(_HAS_SCHEMA).fetchall():
                connection.execute("CREATE SCHEMA flashbulb")
            connection.execute("CREATE TABLE flashbulb.migrations (number integer PRIMARY KEY)")
        connection.execute("SET LOCAL search_path = flashbulb")
        for number, statements in enumerate(MIGRATIONS[done:], start=done + 1):
            connection.execute(statements)
            connection.execute("INSERT INTO migrations VALUES (%s)", [number])


_HAS_SCHEMA = "SELECT FROM pg_namespace WHERE nspname = 'flashbulb'"


def _version(connection: psycopg.Connection[Any], shown: str) -> int:
    there = "SELECT FROM pg_tables WHERE schemaname = 'flashbulb' AND tablename = 'migrations'"
    if not connection.execute(there).fetchall():
        return 0
    ((version,),) = connection.execute("SELECT max(number) FROM flashbulb.migrations").fetchall()
    if version > FORMAT:
        raise StoreError(
            f"{shown} has schema {version}, and this flashbulb reads up to schema {FORMAT}. "
            "Upgrade flashbulb."
        )
    return int(version)
