"""Runs a transaction in a thread of its own, for drivers block and ignore Ctrl-C."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

from sqlalchemy import PoolProxiedConnection

from leadline.model.errors import DatasetError
from leadline.sources.databases import failures
from leadline.sources.databases.dialect import Dialect

T = TypeVar("T")
Work = Callable[[Any, Any, Callable[[T], None]], None]
"""It gets a pooled connection, a cursor, and a function that takes each of its results."""

_READ_AHEAD = 2
_CANCEL_ATTEMPTS = 80
"""Ten a second, and so for longer than HiveServer2 takes to answer a poll."""
_DONE = object()


class Statement(Generic[T]):
    def __init__(
        self,
        dialect: Dialect,
        transaction: AbstractContextManager[PoolProxiedConnection],
        work: Work[T],
    ) -> None:
        self._dialect, self._transaction, self._work = dialect, transaction, work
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
                    self._dialect.cancel(*running)

    def _next(self) -> Any:
        """The wait for a free connection does not count towards the timeout."""
        timeout = self._dialect.address.statement_timeout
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
        cursor = self._dialect.cursor(pooled.dbapi_connection)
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
