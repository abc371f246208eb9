"""Columns as opaque blocks of Arrow IPC, so that Spark can hold any type and changes none."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame

from leadline.model.errors import DatasetError

BLOCKS = pa.schema({"column": "int32", "data": "binary", "piece": "int64", "checksum": "int64"})
SUMMARY = -1
"""In the place of a column's number: the block is a pickled summary of other blocks."""

_READ_DIFFERENTLY = "Spark lost some rows, and the source then gave others. Run it again."


class ColumnBlock(NamedTuple):
    column: int
    data: bytes
    piece: int = 0
    """A piece is a run of rows. Its blocks, one for each column, lie next to each other."""
    checksum: int = 0
    """Of the whole piece."""


def of_columns(blocks: DataFrame, columns: Iterable[int]) -> DataFrame:
    # As text, for `pyspark.sql.functions` serves either classic Spark or Connect, never both.
    return blocks.where(f"`column` in ({', '.join(map(str, columns))})")


def encode(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def decode(block: bytes) -> pa.Table:
    return pa.ipc.open_stream(block).read_all()


def as_batch(*blocks: ColumnBlock) -> pa.RecordBatch:
    return pa.record_batch(list(zip(*blocks, strict=True)), schema=BLOCKS)


def each_block(batches: Iterable[pa.RecordBatch]) -> Iterator[ColumnBlock]:
    for batch in batches:
        yield from map(ColumnBlock, *(column.to_pylist() for column in batch.columns))


def to_blocks(piece: int, table: pa.Table) -> list[ColumnBlock]:
    encoded = [encode(table.select([column])) for column in range(table.num_columns)]
    checksum = zlib.crc32(b"".join(encoded))
    return [ColumnBlock(column, data, piece, checksum) for column, data in enumerate(encoded)]


def from_blocks(
    columns: Sequence[int], checksums: Mapping[int, int], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Spark reads lost pieces again. Rows that then come in another order must not count twice."""
    pieces = groupby(each_block(batches), lambda block: (block.piece, block.checksum))
    for (piece, checksum), blocks in pieces:
        if checksums.get(piece) != checksum:
            raise DatasetError(_READ_DIFFERENTLY)
        tables = {block.column: decode(block.data) for block in blocks}
        schema = pa.schema(tables[column].field(0) for column in columns)
        arrays = [tables[column][0] for column in columns]
        yield from pa.Table.from_arrays(arrays, schema=schema).to_batches()
