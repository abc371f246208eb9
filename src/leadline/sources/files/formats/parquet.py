"""Parquet files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import pyarrow as pa
import pyarrow.parquet as pq

from leadline.arrays.types import is_text
from leadline.arrays.utf8 import is_valid_text
from leadline.model.reading import ReadLog
from leadline.sources import limits
from leadline.sources.batches.parquet import CODED_BYTES, group_batches, open_parquet
from leadline.sources.files.file import File
from leadline.sources.files.formats.nesting import Flattening
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import BATCH_ROWS, SPLIT_BYTES, Found, Table

_flattening = lru_cache(16)(Flattening)


@dataclass(frozen=True, kw_only=True)
class ParquetTable(Table):
    title = "Parquet"
    is_columnar = True

    flattening: Flattening
    rows: int
    group_sizes: Sequence[int]

    def parts(self) -> Sequence[list[int]]:
        return _runs(self.group_sizes) if self.rows else []

    def read(
        self, part: list[int], columns: Sequence[str], log: ReadLog
    ) -> Iterator[pa.RecordBatch]:
        with self.file.open_native() as stream:
            is_whole = len(part) == len(self.group_sizes)
            parquet = open_parquet(stream, None if is_whole else _footer(self.file))
            read = partial(group_batches, stream, parquet, part, BATCH_ROWS)
            flat = self.flattening.selected(read, columns, log)
            yield from limits.metered(flat, self.file.size)

    def is_coded(self, column: str) -> bool:
        is_plain_text = any(each.name == column and is_text(each.type) for each in self.fields)
        if not is_plain_text or "." in column:
            return False
        footer = _footer(self.file)
        paths = [footer.schema.column(n).path for n in range(footer.num_columns)]
        if paths.count(column) != 1:
            return False
        place = paths.index(column)
        chunks = (footer.row_group(n).column(place) for n in range(footer.num_row_groups))
        return sum(chunk.total_uncompressed_size for chunk in chunks) < CODED_BYTES * self.rows

    def read_codes(self, column: str, log: ReadLog) -> Iterator[pa.DictionaryArray]:
        positions = self.flattening.needed([column])
        with self.file.open_native() as stream:
            parquet = open_parquet(stream, _footer(self.file), coded=[column])
            for batch in parquet.iter_batches(BATCH_ROWS, columns=[column], use_threads=False):
                if is_valid_text(batch[0]):
                    yield batch[0]
                else:  # Spelt out, so that the log counts rows.
                    spelt = pa.record_batch({column: batch[0].dictionary_decode()})
                    yield self.flattening.apply(spelt, positions, log)[0].dictionary_encode()

    def count_rows(self) -> int:
        return self.rows


def inspect(file: File, options: FileOptions) -> list[Found]:
    return [parquet_table(file)]


def parquet_table(file: File) -> ParquetTable:
    with file.open_native() as stream:
        parquet = open_parquet(stream)
        footer, flattening = parquet.metadata, _flattening(parquet.schema_arrow.remove_metadata())
    groups = [footer.row_group(n) for n in range(footer.num_row_groups)]
    free = sum(limits.FREE_CELL_BYTES * g.num_rows * g.num_columns for g in groups)
    limits.unpacked(file.size).check(sum(g.total_byte_size for g in groups) - free)
    return ParquetTable(
        file=file,
        fields=flattening.fields,
        flattening=flattening,
        rows=sum(group.num_rows for group in groups),  # Some writers leave the footer's total at 0.
        group_sizes=[group.total_byte_size for group in groups],
    )


def _runs(sizes: Sequence[int]) -> list[list[int]]:
    """The numbers of row groups, in runs that are worth a split each."""
    found: list[list[int]] = []
    held = SPLIT_BYTES
    for number, size in enumerate(sizes):
        if held >= SPLIT_BYTES:
            found.append([])
            held = 0
        found[-1].append(number)
        held += size
    return found


@lru_cache(2)
def _footer(file: File) -> pq.FileMetaData:
    """A large file's is slow to parse, and is needed for each column of each split."""
    with file.open_native() as stream:
        return open_parquet(stream).metadata
