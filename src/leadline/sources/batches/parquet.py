"""The batches of a Parquet file, which are as long as its footer and its dictionaries allow."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from leadline.sources import limits

CODED_BYTES = 2
"""For each row. Text that is spelt out takes four for its length alone."""


def open_parquet(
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


def group_batches(
    stream: object,
    parquet: pq.ParquetFile,
    groups: Sequence[int],
    most_rows: int,
    wanted: list[str] | None = None,
) -> Iterator[pa.RecordBatch]:
    """As many rows as fit a block even where each repeats its dictionaries' longest values."""
    footer, names = parquet.metadata, set(wanted or ())
    paths = (footer.schema.column(n).path for n in range(footer.num_columns))
    places = [n for n, path in enumerate(paths) if not names or path.split(".")[0] in names]
    widest = 1.0
    for number in groups:
        group = footer.row_group(number)
        if not (rows := group.num_rows):
            continue
        row_bytes = 0.0
        for chunk in map(group.column, places):
            usual = max(chunk.total_uncompressed_size, 8 * chunk.num_values) / rows
            limits.RECORD.check(usual)
            longest = _longest_coded(stream, footer, number, chunk, most_rows)
            row_bytes += max(usual, longest * chunk.num_values / rows)
        widest = max(widest, row_bytes)
    rows = max(min(most_rows, int(limits.BLOCK.most / widest)), 1)
    yield from parquet.iter_batches(rows, groups, wanted, use_threads=False)


def _longest_coded(
    stream: object, footer: pq.FileMetaData, group: int, chunk: Any, most_rows: int
) -> int:
    """A bound on the values that the chunk repeats. Only a large dictionary is read for it."""
    if chunk.physical_type != "BYTE_ARRAY" or not any("DICT" in e for e in chunk.encodings):
        return 0
    rows_bytes = 0
    if chunk.has_dictionary_page and chunk.dictionary_page_offset < chunk.data_page_offset:
        dictionary_bytes = chunk.data_page_offset - chunk.dictionary_page_offset
        rows_bytes = chunk.total_compressed_size - dictionary_bytes
    if rows_bytes > 2 * CODED_BYTES * chunk.num_values:  # The writer gave its dictionary up.
        return 0
    most: int = chunk.total_uncompressed_size - rows_bytes
    if most * min(chunk.num_values, most_rows) < limits.BLOCK.most // 8:
        return most
    path = chunk.path_in_schema
    coded = pq.ParquetFile(
        stream, metadata=footer, read_dictionary=[path], pre_buffer=False, buffer_size=1 << 16
    )
    first = next(coded.iter_batches(1, [group], [path], use_threads=False))
    limits.RECORD.check(longest := max(map(_longest_inside, first.columns), default=0))
    return longest


def _longest_inside(array: pa.Array) -> int:
    if pa.types.is_struct(array.type):
        return max(map(_longest_inside, array.flatten()), default=0)
    return (
        _longest_inside(array.values)
        if pa.types.is_nested(array.type)
        else limits.longest_value(array)
    )
