"""Tables whose library decodes them value by value, and whose declared types may not hold."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from leadline.arrays.types import is_text
from leadline.model.reading import ReadLog
from leadline.sources import limits
from leadline.sources.files.members import wider
from leadline.sources.files.table import Field, KeptRows, Table

BATCH_CELLS = 1_000_000
MISSING_ROWS = "Rows that the file counts and does not hold, as when it is cut short"
_BATCH_BYTES = 32 << 20


@dataclass(frozen=True, kw_only=True)
class DecodedTable(Table):
    kept: KeptRows[pa.RecordBatch] = field(default_factory=KeptRows)

    @abstractmethod
    def decode(self, log: ReadLog) -> Iterator[Sequence[pa.Array]]:
        """All columns of some rows, each in the narrowest type that holds those values."""

    def complete(self, room: int) -> Table:
        kinds, log = [pa.null()] * len(self.fields), ReadLog()
        batches: list[pa.RecordBatch] = []
        for batch in self._batches(log):
            seen = (c.type if c.null_count < len(c) else pa.null() for c in batch.columns)
            kinds = list(map(wider, kinds, seen))
            room -= batch.nbytes
            batches = [*batches, batch] if room >= 0 else []
        if room >= 0:
            self.kept.keep(batches, log)
        return replace(self, fields=tuple(map(_retyped, self.fields, kinds)))

    def read(self, part: None, columns: Sequence[str], log: ReadLog) -> Iterator[pa.RecordBatch]:
        kept = self.kept.take(log)
        return self._batches(log) if kept is None else iter(kept)

    def _batches(self, log: ReadLog) -> Iterator[pa.RecordBatch]:
        names = [field.name for field in self.fields]
        batches = (pa.record_batch(list(arrays), names) for arrays in self.decode(log))
        return limits.metered(batches, self.file.stored_size)


def by_column(rows: Iterator[Sequence[Any]]) -> Iterator[list[Sequence[Any]]]:
    """In batches of a bounded size. Many rows may point to one long text."""
    held, cells, size = [], 0, 0
    for row in rows:
        own = sum(len(value) for value in row if isinstance(value, str | bytes))
        limits.RECORD.check(own)
        held.append(row)
        cells, size = cells + len(row), size + own
        if cells >= BATCH_CELLS or size >= _BATCH_BYTES:
            yield list(zip(*held, strict=True))
            held, cells, size = [], 0, 0
    if held:
        yield list(zip(*held, strict=True))


def _retyped(declared: Field, kind: pa.DataType) -> Field:
    """Where values forced a column into text, discovery looks at them again."""
    if pa.types.is_null(kind) or kind == declared.type:
        return declared
    return replace(declared, type=kind, untyped=is_text(kind))
