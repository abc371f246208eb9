"""The rows that a run has fetched, which it keeps so that proofs need not read them again."""

import shutil
import tempfile
import threading
from collections.abc import Sequence
from functools import cached_property

from leadline.engines.base import Rows

_LEAST_CELLS = 250_000_000
_FREE_BYTES_A_CELL = 40
"""Rows are worth spilling, into about a third of the free disk. To fetch or to parse them again
for each proof would cost several times more."""


class HeldRows:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._rows: dict[str, list[Rows]] = {}
        self._cells: dict[str, int] = {}

    @cached_property
    def room(self) -> int:
        """The most cells to hold."""
        free = shutil.disk_usage(tempfile.gettempdir()).free
        return max(free // _FREE_BYTES_A_CELL, _LEAST_CELLS)

    def add(self, dataset: str, rows: Rows) -> None:
        with self._lock:
            self._rows.setdefault(dataset, []).append(rows)

    def find(self, dataset: str, columns: Sequence[str]) -> Rows | None:
        with self._lock:
            held = self._rows.get(dataset, ())
            return next((rows for rows in held if set(columns) <= set(rows.schema.names)), None)

    def keep_within_bounds(self, dataset: str, count: int) -> None:
        """Counts a dataset of `count` rows, whose inspection is over. The largest go first."""
        with self._lock:
            cells = self._cells
            cells[dataset] = count * sum(len(rows.schema) for rows in self._rows.get(dataset, ()))
            while sum(cells.values()) > self.room:
                self._release(max(cells, key=cells.__getitem__))

    def release(self, dataset: str) -> None:
        with self._lock:
            self._release(dataset)

    def release_all(self) -> None:
        with self._lock:
            for dataset in list(self._rows):
                self._release(dataset)

    def _release(self, dataset: str) -> None:
        self._rows.pop(dataset, None)
        self._cells.pop(dataset, None)
