"""A bounded pool of connections, whose statements end on time, on Ctrl-C and when abandoned."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, TypeVar

from sqlalchemy import PoolProxiedConnection, QueuePool
from sqlalchemy.exc import NoSuchModuleError

from leadline.model.errors import (
    DatasetError,
    LeadlineError,
    MissingExtraError,
    SourceError,
    is_debugging,
)
from leadline.sources.databases import failures
from leadline.sources.databases.dialect import Dialect
from leadline.sources.databases.statements import Statement, Work
from leadline.sources.databases.urls import scrubbed

T = TypeVar("T")

_RECYCLE_SECONDS = 240
"""Servers and firewalls drop connections that sit idle."""
_FOREVER = 365 * 86400


class Connections:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        size = dialect.address.connections
        self._pool = QueuePool(
            self._connect,
            pool_size=size,
            max_overflow=0,
            timeout=_FOREVER,
            recycle=_RECYCLE_SECONDS,
            reset_on_return=None,
            use_lifo=True,
        )
        # Were every connection holding a snapshot, none would be left to read it.
        self._holders = threading.Semaphore(max(size // 2, 1))
        self._lent: dict[str | None, PoolProxiedConnection] = {}
        self._running: set[Statement[Any]] = set()
        self._closed = False

    def __reduce__(self) -> tuple[type["Connections"], tuple[Dialect]]:
        return type(self), (self._dialect,)

    def fetch(self, sql: str, snapshot: str | None = None) -> list[Any]:
        return self.run(lambda _, cursor: self._dialect.fetch(cursor, sql), snapshot)

    def run(self, work: Callable[[Any, Any], T], snapshot: str | None = None) -> T:
        """`work` gets a pooled connection and a cursor."""

        def emitting(pooled: Any, cursor: Any, emit: Callable[[T], None]) -> None:
            emit(work(pooled, cursor))

        [result] = self.stream(emitting, snapshot)
        return result

    def stream(self, work: Work[T], snapshot: str | None = None) -> Iterator[T]:
        """Yields what `work` emits, from a transaction that ends with it."""
        statement = Statement(self._dialect, self._transaction(snapshot), work)
        self._running.add(statement)
        try:
            with self._explaining():
                yield from statement.results()
        finally:
            self._running.discard(statement)

    @contextmanager
    def snapshot(self) -> Iterator[str | None]:
        dialect = self._dialect
        if self._pool.size() < 2 or not (dialect.lends_snapshots or dialect.shares_snapshots):
            yield None
            return
        with self._holders, self._transaction(None) as pooled:
            name = None
            with suppress(Exception):  # Servers that speak another's protocol may have none.
                name = dialect.open_snapshot(pooled.dbapi_connection)
            if name and dialect.lends_snapshots:
                self._lent[name] = pooled
            try:
                yield name
            finally:
                self._lent.pop(name, None)

    def cancel(self) -> None:
        running = self._running.copy()
        for statement in running:
            statement.interrupt()
        for statement in running:
            statement.cancel()

    def close(self) -> None:
        self._closed = True
        self.cancel()
        self._pool.dispose()

    @contextmanager
    def _transaction(self, snapshot: str | None) -> Iterator[PoolProxiedConnection]:
        if self._closed:
            raise DatasetError(failures.CANCELLED)
        if snapshot in self._lent:
            yield self._lent[snapshot]
            return
        with closing(self._pool.connect()) as pooled:
            try:
                with self._explaining():
                    self._dialect.begin(pooled.dbapi_connection, snapshot)
                yield pooled
                with suppress(Exception):  # If it was lost, the next transaction says so.
                    self._dialect.end(pooled.dbapi_connection)
            except BaseException:
                pooled.invalidate()
                raise
            if self._closed:
                pooled.invalidate()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (LeadlineError, MemoryError):
            raise
        except Exception as error:
            cause = self._dialect.cause(getattr(error, "orig", None) or error)
            raise DatasetError(cause) from error if is_debugging() else None

    def _connect(self) -> Any:
        dialect = self._dialect
        try:
            return dialect.connect()
        except LeadlineError:
            raise
        except (ModuleNotFoundError, NoSuchModuleError) as error:
            raise _missing_driver(dialect, error) from None
        except Exception as error:
            # No row has been read yet, so the driver's words hold no data.
            words = scrubbed(str(getattr(error, "orig", None) or error), dialect.secrets())
            reason = " ".join(map(str.strip, words.splitlines()[:2])).rstrip(". ")
            raise SourceError(f"Cannot open {dialect.location}: {reason}.") from None


def _missing_driver(dialect: Dialect, error: Exception) -> LeadlineError:
    if dialect.extra:
        return MissingExtraError(dialect.title, dialect.extra)
    package = getattr(error, "name", None) or "its SQLAlchemy dialect"
    scheme = dialect.url.drivername
    return SourceError(f"Nothing here reads {scheme}:// URLs: check it, or install {package}.")
