"""A bounded pool of connections, whose statements end on time, on Ctrl-C and when abandoned."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

from sqlalchemy import PoolProxiedConnection, QueuePool
from sqlalchemy.exc import NoSuchModuleError

from leadline.model.errors import (
    DatasetError,
    LeadlineError,
    MissingExtraError,
    SourceError,
    is_debugging,
)
from leadline.sources.base import SnapshotError
from leadline.sources.databases import failures
from leadline.sources.databases.connector import Connector
from leadline.sources.databases.urls import scrubbed

T = TypeVar("T")

_RECYCLE_SECONDS = 240
"""Servers and firewalls drop connections that sit idle."""
_FOREVER = 365 * 86400

Work = Callable[[Any, Any, Callable[[T], None]], None]
"""It gets a pooled connection, a cursor, and a function that takes each of its results."""
_READ_AHEAD = 2
_CANCEL_ATTEMPTS = 80
"""Ten a second, and so for longer than HiveServer2 takes to answer a poll."""
_DONE = object()
_ENDS_A_SNAPSHOT = (failures.LOST, failures.REBUILT, failures.CONFLICT)


class Connections:
    def __init__(self, connector: Connector) -> None:
        self._connector = connector
        size = connector.address.connections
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
        self._lent: dict[str | None, tuple[PoolProxiedConnection, AbstractContextManager[Any]]] = {}
        """For each snapshot, its connection and the lock by which statements take turns on it."""
        self._standing: str | None = None
        self._running: set[Statement[Any]] = set()
        self._closed = False

    def __reduce__(self) -> tuple[type["Connections"], tuple[Connector]]:
        return type(self), (self._connector,)

    def fetch(self, sql: str, snapshot: str | None = None) -> list[Any]:
        return self.run(lambda _, cursor: self._connector.fetch(cursor, sql), snapshot)

    def fetch_if_allowed(self, sql: str) -> list[Any]:
        """No rows where this login or this version lacks the part of the catalog that is asked."""
        try:
            return self.fetch(sql)
        except DatasetError as error:
            if failures.is_transient(error):
                raise
            return []

    def run(self, work: Callable[[Any, Any], T], snapshot: str | None = None) -> T:
        """`work` gets a pooled connection and a cursor."""

        def emitting(pooled: Any, cursor: Any, emit: Callable[[T], None]) -> None:
            emit(work(pooled, cursor))

        [result] = self.stream(emitting, snapshot)
        return result

    def stream(self, work: Work[T], snapshot: str | None = None) -> Iterator[T]:
        """Yields what `work` emits, from a transaction that ends with it."""
        statement = Statement(self._connector, self._transaction(snapshot), work)
        self._running.add(statement)
        try:
            with self._explaining(snapshot):
                yield from statement.results()
        finally:
            self._running.discard(statement)

    @property
    def is_lending(self) -> bool:
        return bool(self._lent)

    @contextmanager
    def snapshot(self, standing: bool = False) -> Iterator[str | None]:
        connector = self._connector
        has_any = connector.lends_snapshots or connector.shares_snapshots
        if self._standing or self._pool.size() < 2 or not has_any:
            yield self._standing
            return
        with self._holders, self._transaction(None) as pooled:
            name = None
            with suppress(Exception):  # Servers that speak another's protocol may have none.
                name = connector.open_snapshot(pooled.dbapi_connection)
            if name and connector.lends_snapshots:
                turn = nullcontext() if connector.interleaves else threading.Lock()
                self._lent[name] = pooled, turn
            if standing:
                self._standing = name
            try:
                yield name
            finally:
                self._lent.pop(name, None)
                if standing:
                    self._standing = None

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
            pooled, turn = self._lent[snapshot]
            with turn:
                with self._joining(snapshot):
                    self._connector.resume_snapshot(pooled.dbapi_connection)
                yield pooled
            return
        with closing(self._pool.connect()) as pooled:
            try:
                with self._joining(snapshot):
                    self._connector.begin(pooled.dbapi_connection, snapshot)
                yield pooled
            except BaseException:
                pooled.invalidate()
                raise
            if not self._ended(pooled) or self._closed:
                pooled.invalidate()

    def _ended(self, pooled: PoolProxiedConnection) -> bool:
        """False if the connection was lost, and so must not go back to the pool."""
        with suppress(Exception):
            self._connector.end(pooled.dbapi_connection)
            return True
        return False

    @contextmanager
    def _joining(self, snapshot: str | None) -> Iterator[None]:
        try:
            with self._explaining():
                yield
        except DatasetError as error:
            if snapshot is None:
                raise
            raise SnapshotError(failures.LOST) from error

    @contextmanager
    def _explaining(self, snapshot: str | None = None) -> Iterator[None]:
        try:
            yield
        except (LeadlineError, MemoryError):
            raise
        except Exception as error:
            cause = self._connector.cause(getattr(error, "orig", None) or error)
            kind = SnapshotError if snapshot and cause in _ENDS_A_SNAPSHOT else DatasetError
            raise kind(cause) from error if is_debugging() else None

    def _connect(self) -> Any:
        connector = self._connector
        try:
            return connector.connect()
        except LeadlineError:
            raise
        except (ModuleNotFoundError, NoSuchModuleError) as error:
            raise _missing_driver(connector, error) from None
        except Exception as error:
            # No row has been read yet, so the driver's words hold no data.
            words = scrubbed(str(getattr(error, "orig", None) or error), connector.secrets())
            reason = " ".join(map(str.strip, words.splitlines()[:2])).rstrip(". ")
            raise SourceError(f"Cannot open {connector.location}: {reason}.") from None


def _missing_driver(connector: Connector, error: Exception) -> LeadlineError:
    if connector.extra:
        return MissingExtraError(connector.title, connector.extra)
    package = getattr(error, "name", None) or "its SQLAlchemy dialect"
    scheme = connector.url.drivername
    return SourceError(f"Nothing here reads {scheme}:// URLs: check it, or install {package}.")


class Statement(Generic[T]):
    """Runs a transaction in a thread of its own, because drivers block and ignore Ctrl-C."""

    def __init__(
        self,
        connector: Connector,
        transaction: AbstractContextManager[PoolProxiedConnection],
        work: Work[T],
    ) -> None:
        self._connector, self._transaction, self._work = connector, transaction, work
        self._results: SimpleQueue[Any] = SimpleQueue()
        self._room = threading.Semaphore(_READ_AHEAD)
        self._running: tuple[Any, Any] | None = None
        """The connection and the cursor, while they are at work."""
        self._started = float("inf")
        self._cancelled = False
        self._finished = threading.Event()

    def results(self) -> Iterator[T]:
        threading.Thread(target=self._produce, name="leadline-statement", daemon=True).start()
        try:
            while (result := self._next()) is not _DONE:
                self._room.release()
                yield result
        finally:
            self.cancel()

    def interrupt(self) -> None:
        """Makes the reader give up, which then cancels the statement."""
        self._cancelled = True
        self._results.put(DatasetError(failures.CANCELLED))

    def cancel(self) -> None:
        """Asks more than once, for the statement may not have reached the server yet."""
        self._cancelled = True
        self._room.release()
        for _ in range(_CANCEL_ATTEMPTS):
            if self._started == float("inf") or self._finished.wait(0.1):
                return
            if running := self._running:
                with suppress(Exception):
                    self._connector.cancel(*running)

    def _next(self) -> Any:
        """The wait for a free connection does not count towards the timeout.

        So a statement that got its connection only late in the wait is given another.
        """
        timeout = self._connector.address.statement_timeout
        while True:
            with suppress(Empty):
                result = self._results.get(timeout=timeout)
                if isinstance(result, BaseException):
                    raise result
                return result
            if time.monotonic() - self._started >= timeout / 2:
                raise DatasetError(failures.TIMEOUT)

    def _produce(self) -> None:
        outcome = _DONE
        try:
            with self._transaction as pooled:
                self._started = time.monotonic()
                self._run(pooled)
        except BaseException as error:
            outcome = error
        self._finished.set()
        self._results.put(outcome)

    def _run(self, pooled: PoolProxiedConnection) -> None:
        self._stop_if_cancelled()
        cursor = self._connector.cursor(pooled.dbapi_connection)
        try:
            self._running = pooled.dbapi_connection, cursor
            self._work(pooled, cursor, self._emit)
        except BaseException:
            with suppress(Exception):  # On a lost connection it fails too, and hides the cause.
                cursor.close()
            raise
        cursor.close()
        self._running = None
        self._stop_if_cancelled()  # A late cancellation must not hit the connection's next user.

    def _emit(self, result: T) -> None:
        self._stop_if_cancelled()
        self._room.acquire()
        self._stop_if_cancelled()
        self._results.put(result)

    def _stop_if_cancelled(self) -> None:
        if self._cancelled:
            raise DatasetError(failures.CANCELLED)
