"""The engine for one machine: threads read splits, and DuckDB groups and joins them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from typing import TypeVar

import pyarrow as pa

from leadline.arrays.types import is_text
from leadline.engines.base import Engine, Projection, Rows
from leadline.engines.local.executor import Executor, map_splits
from leadline.engines.local.inclusion import quick_inclusion
from leadline.engines.local.rows import WORTH_THREADS, LocalRead, LocalRows
from leadline.engines.local.store import drained, gather
from leadline.engines.projection import project, restore, source_columns
from leadline.model.datasets import Dataset
from leadline.model.measures import Inclusion
from leadline.model.reading import ReadLog, ReadRequest
from leadline.sources.base import Source, Split

T = TypeVar("T")


class LocalEngine(Engine):
    def __init__(self, memory: int | None = None) -> None:
        """`memory` is in bytes. By default it is most of what there is, up to 4 GiB a core."""
        self._executor = Executor(memory)

    def open(self, source: Source, dataset: Dataset, request: ReadRequest) -> Rows:
        return LocalRows(LocalRead(self._executor, source, dataset, request), {})

    def query(self, sql: str, tables: Mapping[str, Projection]) -> pa.Table:
        with self._share_for(table.rows for table in tables.values()):
            return restore(pa.concat_tables(self._answers(sql, tables)), tables.values())

    def _share_for(self, tables: Iterable[Rows]) -> AbstractContextManager[None]:
        """Counting fetches the rows, so nobody holds a share while a server answers."""
        is_long = sum(rows.count for rows in tables) >= WORTH_THREADS
        return self._executor.share() if is_long else nullcontext()

    def _answers(self, sql: str, tables: Mapping[str, Projection]) -> Iterator[pa.Table]:
        inputs = {name: _Input(table, self._executor) for name, table in tables.items()}
        parts = self._executor.parts_for(sum(table.estimated_bytes for table in inputs.values()))
        inputs_in_parts = [table.in_parts(parts) for table in inputs.values()]
        for part in self._executor.until_cancelled(zip(*inputs_in_parts, strict=True)):
            yield self._executor.run(sql, dict(zip(inputs, part, strict=True)))

    def quick_inclusion(
        self, subset: tuple[Rows, Sequence[str]], superset: tuple[Rows, Sequence[str]]
    ) -> Inclusion | None:
        (child, columns), (parent, keys) = subset, superset
        assert isinstance(child, LocalRows) and isinstance(parent, LocalRows)
        with self._share_for([child, parent]):
            return quick_inclusion(self._executor, (child, list(columns)), (parent, list(keys)))

    def map_splits(
        self,
        source: Source,
        splits: Sequence[Split],
        work: Callable[[Iterator[pa.RecordBatch]], T],
        log: ReadLog,
        workers: int | None = None,
    ) -> list[T]:
        return map_splits(source, splits, work, log, workers or self._executor.threads)

    def cancel(self) -> None:
        self._executor.cancel()

    def close(self) -> None:
        self._executor.close()


class _Input:
    """A query's table, whose size is judged from as many rows as one query takes."""

    def __init__(self, projection: Projection, executor: Executor) -> None:
        rows, columns = projection.rows, source_columns(projection)
        assert isinstance(rows, LocalRows)
        batches = (project(batch, projection.selected) for batch in rows.batches(columns) if batch)
        first = next(gather(batches, executor.working_bytes), None) or pa.table(
            project(rows.no_rows(columns), projection.selected)
        )
        self.estimated_bytes = first.nbytes / max(len(first), 1) * rows.count
        self._schema = first.schema
        self._batches = chain(drained(first.to_batches()), batches)
        self._keys = first.schema.names[: len(projection.keys)]
        self._executor = executor

    def in_parts(self, parts: int) -> Iterator[pa.Table | pa.RecordBatchReader]:
        if parts == 1:
            yield pa.Table.from_batches(self._batches, self._schema)
            return
        # Arrow cannot take rows from views.
        schema = pa.schema(
            f.with_type(pa.large_string()) if is_text(f.type) else f for f in self._schema
        )
        batches = (batch.cast(schema) for batch in self._batches if batch)
        tables = gather(batches, self._executor.chunk_bytes)
        for part in self._executor.partition(tables, self._keys, parts):
            yield pa.RecordBatchReader.from_batches(schema, part)
