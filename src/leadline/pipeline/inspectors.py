"""Inspects small datasets on every core.

Their cost is Python's, which runs on one core a process. So a scan of many starts more processes,
and sends each the rows that it has fetched.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from leadline.discovery.gate import SaveValues
from leadline.discovery.inspection import Inspected, RowsRead, Step
from leadline.discovery.registry import BUILT_IN
from leadline.engines.base import Rows
from leadline.model.errors import is_debugging
from leadline.model.reports import Report
from leadline.pipeline.inspector_process import PROGRAM, InspectionJob, send
from leadline.pipeline.session import Session
from leadline.sources.documents.ocr import CORES

PROCESSES = min(CORES, 6)
"""With this one. More would wait for it to fetch and to save."""
MANY_COLUMNS = 600
"""With fewer, a scan is over before another process has started and read its word lists."""
_COLUMNS_BEFORE_START = 30
"""A rescan may find that only a dataset or two have changed."""
_MOST_CELLS = 200_000
_PORTABLE = BUILT_IN.keys() - {"checks"}
"""The plugins that are known to keep nothing from one step to the next."""


class Inspectors:
    """Each process, this one too, takes one small dataset at a time."""

    def __init__(self, session: Session, others: int) -> None:
        self._session, self._others = session, others
        self._started: list[subprocess.Popen[bytes]] = []
        self._free: SimpleQueue[subprocess.Popen[bytes] | None] = SimpleQueue()
        self._free.put(None)
        self._columns = 0
        self._lock = threading.Lock()

    def inspect(
        self,
        report: Report,
        read: RowsRead,
        steps: Sequence[Step],
        policy: SaveValues,
        here: Callable[[], Inspected],
    ) -> Inspected:
        rows = read.rows
        if not (rows and (self._others or self._started) and _can_be_sent(rows, read, steps)):
            return here()
        self.expect(len(rows.schema))
        if process := self._free.get():
            # One that has died is not asked again.
            with suppress(OSError, EOFError, pickle.PickleError):
                table = rows.head(rows.schema.names, read.total)
                named = [(plugin.name, parameters) for plugin, parameters in steps]
                job = InspectionJob(report, table, read.log, named, policy)
                found: Inspected = _ask(process, job)
                self._free.put(process)
                return found
            return here()
        try:
            return here()
        finally:
            self._free.put(None)

    def close(self) -> None:
        with self._lock:
            self._others = 0
        for process in self._started:
            process.kill()
            with suppress(OSError), process:
                pass

    def expect(self, columns: int) -> None:
        """Hears of columns that are to be inspected, and starts the processes if they are due."""
        with self._lock:
            self._columns += columns
            while self._columns > _COLUMNS_BEFORE_START and self._others:
                self._others -= 1
                settings = self._session.settings
                opening = settings.document, settings.path, self._session.key
                with suppress(OSError):
                    self._started.append(process := _new_process())
                    threading.Thread(target=self._open, args=(process, opening)).start()

    def _open(self, process: subprocess.Popen[bytes], opening: object) -> None:
        """It gets no work until it has answered."""
        with suppress(OSError, EOFError, ValueError, pickle.PickleError):
            _ask(process, opening)
            self._free.put(process)


def _can_be_sent(rows: Rows, read: RowsRead, steps: Sequence[Step]) -> bool:
    is_small = read.total * len(rows.schema) <= _MOST_CELLS
    is_whole = not read.whole and rows.count == read.total
    return is_small and is_whole and all(plugin.name in _PORTABLE for plugin, _ in steps)


def _new_process() -> subprocess.Popen[bytes]:
    """`multiprocessing` would run the user's script again."""
    return subprocess.Popen(
        [sys.executable, "-P", "-c", PROGRAM],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if is_debugging() else subprocess.DEVNULL,  # Other libraries quote values.
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )


def _ask(process: subprocess.Popen[bytes], question: object) -> Any:
    assert process.stdin and process.stdout
    send(question, process.stdin)
    return pickle.load(process.stdout)
