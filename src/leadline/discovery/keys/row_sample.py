"""The first rows of a table as hashes, on which most column sets show a repeat at once."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from leadline.arrays.hashing import Hashes, mix
from leadline.arrays.types import plain
from leadline.model.measures import Uniqueness

SAMPLE_ROWS = 50_000
_HEAD_SIZES = (512, 6000)


class RowSample:
    def __init__(self, table: pa.Table) -> None:
        self.rows = len(table)
        self._hashes: dict[str, Hashes] = {}
        self._nulls = {}
        self._has_repeats: dict[tuple[str, ...], bool] = {}
        self._agreement: dict[str, float] = {}
        for place, name in enumerate(table.column_names):
            array = plain(table[name].combine_chunks())
            codes = array.dictionary_encode(null_encoding="encode").indices.to_numpy()
            self._hashes[name] = mix(codes.astype(np.uint64) + np.uint64((place + 1) << 32))
            counts = np.bincount(codes).astype(np.float64)
            self._agreement[name] = float((counts * (counts - 1)).sum()) / 2 / max(self._pairs, 1)
            if array.null_count:
                self._nulls[name] = array.is_null().to_numpy(zero_copy_only=False)

    def holds_all(self, columns: Sequence[str], rows: int) -> bool:
        return self.rows == rows and all(column in self._hashes for column in columns)

    def repeats(self, columns: tuple[str, ...]) -> bool:
        if columns not in self._has_repeats:
            sizes = (*(size for size in _HEAD_SIZES if size < self.rows), self.rows)
            repeats = (_count_repeats(self._row_hashes(columns, size)) for size in sizes)
            self._has_repeats[columns] = any(repeats)
        return self._has_repeats[columns]

    def measure(self, columns: Sequence[str]) -> Uniqueness:
        hashes = self._row_hashes(columns, self.rows)
        distinct = len(hashes) - _count_repeats(hashes)
        return Uniqueness(rows=self.rows, null_rows=self.rows - len(hashes), distinct=distinct)

    def expected_repeats(self, columns: Sequence[str]) -> float:
        """How many pairs of rows would agree on all the columns, if these were independent."""
        expected = self._pairs
        for column in columns:
            expected *= self._agreement[column]
        return expected

    @property
    def _pairs(self) -> float:
        return self.rows * (self.rows - 1) / 2

    def _row_hashes(self, columns: Sequence[str], rows: int) -> Hashes:
        hashes = self._hashes[columns[0]][:rows].copy()
        for column in columns[1:]:
            hashes += self._hashes[column][:rows]
        nulls = [self._nulls[column][:rows] for column in columns if column in self._nulls]
        return hashes[~np.logical_or.reduce(nulls)] if nulls else hashes


def _count_repeats(hashes: Hashes) -> int:
    hashes.sort()
    return int(np.count_nonzero(hashes[1:] == hashes[:-1]))
