"""Rows that were fetched and may serve a proof, so that they are not fetched twice."""

import threading
from collections.abc import Sequence

from leadline.engines.base import Rows

_MOST_CELLS = 250_000_000
"""Past this, reading a few columns again costs less than spilling whole tables to disk."""


class HeldRows:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._rows: dict[str, list[Rows]] = {}
        self._cells: dict[str, int] = {}

    def add(self, dataset: str, rows: Rows) -> None:
        with self._lock:
            self._rows.setdefault(dataset, []).append(rows)

    def find(self, dataset: str, columns: Sequence[str]) -> Rows | None:
        with self._lock:
            held = self._rows.get(dataset, ())
            return next((rows for rows in held if set(columns) <= set(rows.schema.names)), None)

    def keep_within_bounds(self, dataset: str, cells: int) -> None:
        """Counts a dataset whose inspection is over. The largest go first."""
        with self._lock:
            self._cells[dataset] = cells if dataset in self._rows else 0
            while sum(self._cells.values()) > _MOST_CELLS:
                self._release(max(self._cells, key=self._cells.__getitem__))

    def release(self, dataset: str) -> None:
        with self._lock:
            self._release(dataset)

    def release_all(self) -> None:
        with self._lock:
            self._rows.clear()
            self._cells.clear()

    def _release(self, dataset: str) -> None:
        self._rows.pop(dataset, None)
        self._cells.pop(dataset, None)
