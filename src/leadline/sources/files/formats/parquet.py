"""Parquet files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import pyarrow as pa
import pyarrow.parquet as pq

from leadline.arrays.types import is_text
from leadline.arrays.utf8 import is_valid_text
from leadline.model.reading import ReadLog
from leadline.sources.files.file import File
from leadline.sources.files.formats.nesting import Flattening
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import BATCH_ROWS, SPLIT_BYTES, Found, Table

_CODED_BYTES = 2
"""For each row. Text that is spelt out takes four for its length alone."""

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
        positions = self.flattening.needed(columns)
        with self.file.open_native() as stream:
            is_whole = len(part) == len(self.group_sizes)
            parquet = _open(stream, None if is_whole else _footer(self.file))
            names = parquet.schema_arrow.names
            # Parquet takes a name as a dotted prefix, so only plain ones can be asked for.
            is_plain = len(set(names)) == len(names) and not any("." in name for name in names)
            wanted = [names[n] for n in positions] if is_plain else None
            for batch in parquet.iter_batches(BATCH_ROWS, part, wanted, use_threads=False):
                own = batch if wanted else batch.select(positions)
                yield self.flattening.apply(own, positions, log)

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
        return sum(chunk.total_uncompressed_size for chunk in chunks) < _CODED_BYTES * self.rows

    def read_codes(self, column: str, log: ReadLog) -> Iterator[pa.DictionaryArray]:
        positions = self.flattening.needed([column])
        with self.file.open_native() as stream:
            parquet = _open(stream, _footer(self.file), coded=[column])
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
        parquet = _open(stream)
        footer, flattening = parquet.metadata, _flattening(parquet.schema_arrow.remove_metadata())
    return ParquetTable(
        file=file,
        fields=flattening.fields,
        flattening=flattening,
        rows=footer.num_rows,
        group_sizes=[footer.row_group(n).total_byte_size for n in range(footer.num_row_groups)],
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
        return _open(stream).metadata


def _open(
    stream: object, footer: pq.FileMetaData | None = None, coded: list[str] | None = None
) -> pq.ParquetFile:
    # Spark's INT96 timestamps overflow nanoseconds, silently, in years such as 9999.
    return pq.ParquetFile(
        stream,
        metadata=footer,
        coerce_int96_timestamp_unit="us",
        pre_buffer=False,
        read_dictionary=coded,
    )
