"""Counts the values of many columns in one Spark aggregation.

Tasks count their own batches first. Spark adds those counts up by (column, value), where a value
of any type is an integer or some bytes. The sums are kept as blocks of (value, n) for the folds.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types
from pyspark.sql import DataFrame

from leadline.arrays.types import elements, is_list, plain
from leadline.engines.base import Transform
from leadline.engines.folds import Frequencies
from leadline.engines.local.store import gather
from leadline.engines.projection import from_comparable, to_comparable
from leadline.engines.spark.blocks import (
    BLOCKS,
    SUMMARY,
    ColumnBlock,
    as_batch,
    decode,
    each_block,
    encode,
    of_columns,
)
from leadline.engines.spark.cluster import Batches, Cluster
from leadline.engines.spark.serialization import pack, unpack

COUNTS = pa.schema(
    [("column", pa.int32()), ("integer", pa.int64()), ("bytes", pa.binary()), ("n", pa.int64())]
)
"""A row with neither an integer nor bytes counts the column's null lists."""

_WORKING_BYTES = 32 * 2**20


@dataclass
class CountsSize:
    """How much a column's counts hold."""

    distinct: int = 0
    total: int = 0
    null_lists: int = 0
    size: int = 0

    def absorb(self, other: "CountsSize") -> None:
        for name, figure in vars(other).items():
            vars(self)[name] += figure


class HeldCounts:
    """The counts of some columns, which executors hold for as long as this lives."""

    def __init__(
        self, cluster: Cluster, partial_counts: DataFrame, kinds: Mapping[int, pa.DataType]
    ) -> None:
        """`partial_counts` has the columns of `COUNTS`. `kinds` are by column number."""
        sums = partial_counts.groupBy("column", "integer", "bytes").sum("n").toDF(*COUNTS.names)
        self._blocks = cluster.keep(cluster.map(sums, partial(_to_blocks, kinds), BLOCKS), self)
        self.sizes = {column: CountsSize() for column in kinds}
        summaries = cluster.collect(self.blocks([SUMMARY]))
        self.partitions = len(summaries)
        for summary in each_block(summaries.to_batches()):
            for column, size in unpack(summary.data).items():
                self.sizes[column].absorb(size)

    def blocks(self, columns: Iterable[int]) -> DataFrame:
        return of_columns(self._blocks, columns)


def count_rows(batches: Batches) -> Batches:
    """The task that gives partial counts of rows. It numbers their columns in order."""
    for table in gather(filter(len, batches), _WORKING_BYTES):
        for column, chunks in enumerate(table.columns):
            values = pa.chunked_array([plain(to_comparable(elements(c))) for c in chunks.chunks])
            yield _partial_counts(column, *pc.value_counts(values.drop_null()).flatten())
            if is_list(chunks.type) and chunks.null_count:
                yield pa.record_batch(
                    [[column], [None], [None], [chunks.null_count]], schema=COUNTS
                )


@dataclass(frozen=True)
class Recount:
    """A column's counts after a transform, under a new number."""

    column: int
    kind: pa.DataType
    transform: Transform
    new_column: int


def count_again(recounts: Iterable[Recount], blocks: Batches) -> Batches:
    """The task that gives partial counts of transformed counts."""
    for block in each_block(blocks):
        for recount in (each for each in recounts if each.column == block.column):
            counted = frequencies(block.data, recount.kind)
            values = plain(to_comparable(recount.transform(counted.values)))
            counts = pa.array(counted.counts).filter(values.is_valid())
            yield _partial_counts(recount.new_column, values.drop_null(), counts)


def frequencies(block: bytes, kind: pa.DataType) -> Frequencies:
    values, counts = (column.combine_chunks() for column in decode(block).columns)
    return Frequencies(from_comparable(values, kind), counts.to_numpy())


def _partial_counts(column: int, values: pa.Array, counts: pa.Array) -> pa.RecordBatch:
    integers, texts = pa.nulls(len(values), pa.int64()), pa.nulls(len(values), pa.binary())
    if carrier := _integer_carrier(values.type):
        integers = (values if types.is_boolean(values.type) else values.view(carrier)).cast("int64")
    else:
        texts = (values.cast(pa.string()) if types.is_decimal(values.type) else values).cast(
            "binary"
        )
    columns = np.full(len(values), column, np.int32)
    return pa.record_batch([columns, integers, texts, counts], schema=COUNTS)


def _comparable_values(counts: pa.Table, kind: pa.DataType) -> pa.Array:
    kind = to_comparable(pa.nulls(0, kind)).type
    if carrier := _integer_carrier(kind):
        return counts["integer"].combine_chunks().cast(carrier).view(kind)
    texts = counts["bytes"].cast(pa.large_binary()).combine_chunks()
    return texts.view(pa.large_string()).cast(kind) if types.is_decimal(kind) else texts.view(kind)


def _integer_carrier(kind: pa.DataType) -> pa.DataType | None:
    """The type that holds a value's bits and casts to a 64-bit integer."""
    if types.is_integer(kind) or types.is_floating(kind):
        return pa.type_for_alias(f"int{kind.bit_width}")
    return kind if types.is_boolean(kind) else None


def _to_blocks(kinds: Mapping[int, pa.DataType], sums: Batches) -> Batches:
    sizes = {column: CountsSize() for column in kinds}
    for column, counts in _by_column(sums):
        has_value = pc.or_(counts["integer"].is_valid(), counts["bytes"].is_valid())
        kept = counts.filter(has_value)
        table = pa.table({"value": _comparable_values(kept, kinds[column]), "n": kept["n"]})
        total, with_null_lists = (pc.sum(each["n"], min_count=0).as_py() for each in (kept, counts))
        sizes[column].absorb(CountsSize(len(table), total, with_null_lists - total, table.nbytes))
        yield as_batch(ColumnBlock(column, encode(table.combine_chunks())))
    yield as_batch(ColumnBlock(SUMMARY, pack(sizes)))


def _by_column(sums: Batches) -> Iterator[tuple[int, pa.Table]]:
    for table in gather(filter(len, sums), _WORKING_BYTES):
        columns = table["column"].to_numpy()
        order = np.argsort(columns, kind="stable")
        numbers, starts = np.unique(columns[order], return_index=True)
        whole = table.combine_chunks()
        for column, rows in zip(numbers.tolist(), np.split(order, starts[1:]), strict=True):
            yield column, whole.take(rows)
