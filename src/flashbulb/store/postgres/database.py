"""Connections and transactions, and knowing when the server is away."""

import logging
import math
import socket
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, LiteralString, TypeVar

import psycopg
from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout

from flashbulb.errors import StoreAwayError, StoreError
from flashbulb.store.postgres.address import WRITABLE, Address
from flashbulb.store.postgres.schema import migrate

log = logging.getLogger(__name__)
logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # an outage is told once, by us

Connection = psycopg.Connection[tuple[Any, ...]]
_Result = TypeVar("_Result")

_CONNECTIONS = 8
_POOL_WAIT = 3.0  # seconds, after which the server is asked whether it is there
_LONG_WAIT = 3.0  # seconds for one statement, likewise
_POOL_TRIES = 20
_SESSION = (
    "SET search_path = flashbulb; SET lock_timeout = '60s'; "
    # So that a robot which loses its power or its network does not keep a person's lock.
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
)


class _Current(threading.local):
    connection: Connection | None = None


class Database:
    """While the server is away, every call fails at once, until `connect` succeeds."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.trouble: StoreError | None = None
        self._options: dict[str, Any] = address.options
        self._pool: ConnectionPool[Connection] | None = None
        self._connecting = threading.RLock()
        self._current = _Current()
        self._waiting: dict[Connection, float] = {}

    @property
    def in_transaction(self) -> bool:
        return self._current.connection is not None

    def connect(self) -> ConnectionPool[Connection]:
        with self._connecting:
            if self._pool is None:
                self._reach()
                self._pool = ConnectionPool(
                    kwargs={**self._options, "autocommit": True},
                    configure=lambda connection: connection.execute(_SESSION).close(),
                    min_size=1,
                    max_size=_CONNECTIONS,
                    num_workers=1,
                    open=True,
                )
                self._close_pool = weakref.finalize(self, self._pool.close, 0)
                threading.Thread(target=self._watch, args=(self._pool,), daemon=True).start()
            return self._pool

    def close(self) -> None:
        with self._connecting:
            if self._pool:
                self._pool = None
                self._close_pool()

    def rows(self, query: LiteralString, *values: object) -> list[tuple[Any, ...]]:
        """Within this thread's transaction, if it has one."""

        def run(connection: Connection) -> list[tuple[Any, ...]]:
            cursor = connection.execute(query, values, binary=True)
            return cursor.fetchall() if cursor.description is not None else []

        if connection := self._current.connection:
            with self._errors(connection):
                return run(connection)
        with ExitStack() as stack:
            return self._on_a_live_connection(run, stack)

    def value(self, query: LiteralString, *values: object) -> Any:
        return next((row[0] for row in self.rows(query, *values)), None)

    def insert_many(self, query: LiteralString, rows: Sequence[Sequence[object]]) -> None:
        with self.transaction() as connection, self._errors(connection):
            connection.cursor().executemany(query, rows)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """One that is begun inside another is part of it."""
        if connection := self._current.connection:
            yield connection
            return
        with ExitStack() as stack:
            connection = self._on_a_live_connection(lambda c: c.execute("BEGIN").connection, stack)
            self._current.connection = connection
            try:
                yield connection
                with self._errors(connection):
                    # After an error that a caller let pass, COMMIT would silently undo it all.
                    if connection.info.transaction_status == TransactionStatus.INERROR:
                        raise StoreError(f"A write to {self.address} failed. See the server's log.")
                    connection.execute("COMMIT")
            finally:
                self._current.connection = None  # the pool rolls back whatever is left open

    def _on_a_live_connection(
        self, run: Callable[[Connection], _Result], stack: ExitStack
    ) -> _Result:
        """A pooled connection may have died in a restart that is long over."""
        for attempt in range(_POOL_TRIES):
            if self.trouble:
                raise StoreAwayError(str(self.trouble))
            pool = self.connect()
            try:
                connection = pool.getconn(_POOL_WAIT)
            except PoolClosed:
                continue
            except PoolTimeout:
                self._reach()
                continue
            stack.callback(pool.putconn, connection)
            try:
                with self._errors(connection):
                    return run(connection)
            except StoreAwayError:
                if attempt:
                    raise
        raise StoreError(f"Every connection to {self.address} is busy. Try again.")

    @contextmanager
    def _errors(self, connection: Connection) -> Iterator[None]:
        self._waiting[connection] = time.monotonic()
        try:
            yield
        except psycopg.errors.ReadOnlySqlTransaction:
            # From now on such a server is away for reads too: they would miss what is spooled,
            # such as a request to forget.
            self._options = self.address.options | WRITABLE
            self.close()
            raise self.address.read_only() from None
        except psycopg.Error as error:
            if not connection.closed:
                raise self.address.failure(error) from None
            self.close()  # its fellows are as dead
            raise StoreAwayError(f"The connection to {self.address} was lost. Try again.") from None
        finally:
            self._waiting.pop(connection, None)

    def _watch(self, pool: object) -> None:
        """A server that hangs still acknowledges packets, so no timeout of the network ends it."""
        while self._pool is pool or (self._pool is None and self._waiting):
            time.sleep(0.5)
            oldest = min(self._waiting.copy().values(), default=math.inf)
            if time.monotonic() - oldest > _LONG_WAIT:
                try:
                    self._reach()
                    time.sleep(_LONG_WAIT)  # it is only busy
                except StoreAwayError:
                    for connection in self._waiting.copy():
                        _hang_up(connection)
                except StoreError:
                    return

    def _reach(self) -> None:
        """By itself and not through the pool, which would try for ever and not say why."""
        try:
            try:
                connection = psycopg.connect(**self._options, autocommit=True)
            except psycopg.Error as error:
                raise self.address.refusal(error) from None
            with connection, self._errors(connection):
                migrate(connection, self.address.shown)
        except StoreError as error:
            self.trouble = error
            self.close()
            raise
        self.trouble = None


def _hang_up(connection: Connection) -> None:
    """It wakes the thread that waits on it, which closing the connection would not do safely."""
    with suppress(OSError, psycopg.Error):
        line = socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM)
        with line:
            line.shutdown(socket.SHUT_RDWR)
