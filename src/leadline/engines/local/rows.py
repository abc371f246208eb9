"""The rows of a read on one machine: fetched once and held, or read again column by column."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

import pyarrow as pa

from leadline.arrays.conversion import apply_plan, convert, planned_schema
from leadline.arrays.types import is_text
from leadline.engines.base import Rows, Values
from leadline.engines.folds import Fold
from leadline.engines.local.executor import Executor, map_splits, map_threads
from leadline.engines.local.store import Chunk, read_chunks
from leadline.engines.local.values import LocalValues
from leadline.engines.sampling import first_rows, take_sample
from leadline.model.conversions import ReadPlan
from leadline.model.datasets import Dataset
from leadline.model.reading import ReadLog, ReadRequest, Sample
from leadline.sources.base import Source, SqlSource, from_one_state

T = TypeVar("T")

WORTH_THREADS = 20_000
"""With fewer rows the work is Python's, and threads only contend for it."""


class LocalRead:
    """The rows as the source yields them."""

    def __init__(
        self, executor: Executor, source: Source, dataset: Dataset, request: ReadRequest
    ) -> None:
        self.executor = executor
        self._source, self._dataset, self._request = source, dataset, request
        self._rereads = request.sample is None and source.rereads_columns(dataset)
        self._listed_count = source.count_rows(dataset) if self._rereads else None
        self._lock = threading.Lock()
        self._chunks: list[Chunk] | None = None
        self._fetch_log = ReadLog()
        self._column_logs: dict[str, ReadLog] = {}
        schema = source.arrow_schema(dataset)
        self.schema = pa.schema(map(schema.field, request.columns or schema.names))

    @property
    def count(self) -> int:
        known = self._listed_count
        return sum(chunk.rows for chunk in self._held()) if known is None else known

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        if self._rereads:
            return self._stream(replace(self._request, columns=tuple(columns)), ReadLog())
        return read_chunks(self._held(), columns)

    def column(self, name: str) -> Iterator[pa.Array]:
        """Perhaps as codes. What is noticed in a column that is read again is logged only once."""
        if not self._rereads:
            return (batch[0] for batch in self.batches([name]))
        log = self._column_logs[name] = ReadLog()
        batches = self._stream(replace(self._request, columns=(name,)), log)
        return self._source.read_codes(self._dataset, name, log) or (batch[0] for batch in batches)

    @property
    def log(self) -> ReadLog:
        log = ReadLog()
        for each in (self._fetch_log, *map(self._column_logs.get, self.schema.names)):
            log.absorb(each or ReadLog())
        return log

    def sampled(self, sample: Sample) -> "LocalRead":
        request = replace(self._request, sample=sample)
        read = LocalRead(self.executor, self._source, self._dataset, request)
        read._chunks = self._keep(take_sample(self.batches(self.schema.names), sample))
        return read

    def _held(self) -> list[Chunk]:
        with self._lock:
            if self._chunks is None:
                self._chunks = self._fetch()
            return self._chunks

    def _fetch(self) -> list[Chunk]:
        source, request, store = self._source, self._request, self.executor.store
        log = self._fetch_log = ReadLog()
        if request.sample and not isinstance(source, SqlSource):
            batches = self._stream(replace(request, sample=None), log)
            return store.keep_all(take_sample(batches, request.sample))
        with from_one_state(source, self._dataset, request) as request:
            splits = source.splits(self._dataset, request)
            chunks = map_splits(source, splits, self._keep, log, self.executor.threads)
        return store.compact(chain.from_iterable(chunks), self.schema.names)

    def _keep(self, batches: Iterator[pa.RecordBatch]) -> list[Chunk]:
        return self.executor.store.keep_all(self.executor.until_cancelled(batches))

    def _stream(self, request: ReadRequest, log: ReadLog) -> Iterator[pa.RecordBatch]:
        for split in self._source.splits(self._dataset, request):
            yield from self.executor.until_cancelled(self._source.read(split, log))


class LocalRows(Rows):
    def __init__(self, read: LocalRead, plan: ReadPlan) -> None:
        self._read, self._plan = read, plan
        self.schema = planned_schema(read.schema, plan)

    @property
    def count(self) -> int:
        return self._read.count

    @property
    def log(self) -> ReadLog:
        return self._read.log

    def with_plan(self, plan: ReadPlan) -> Rows:
        return self if plan == self._plan else LocalRows(self._read, plan)

    def sampled(self, sample: Sample) -> Rows:
        return LocalRows(self._read.sampled(sample), self._plan)

    def each_column(self, columns: Sequence[str], visit: Callable[[Values], T]) -> list[T]:
        executor = self._read.executor

        def count_and_visit(name: str) -> T:
            arrays = self._read.column(name)
            if name in self._plan:
                arrays = (convert(array, self._plan[name]) for array in arrays)
            return visit(LocalValues.count(executor, self.schema.field(name), arrays))

        def in_its_share(name: str) -> T:
            with executor.share():
                return count_and_visit(name)

        if self.count < WORTH_THREADS or executor.holds_share:
            return list(map(count_and_visit, columns))
        # Text takes longest. Started last, it would leave the other cores idle.
        order = sorted(columns, key=lambda name: not is_text(self.schema.field(name).type))
        results = dict(zip(order, map_threads(in_its_share, order, executor.threads), strict=True))
        return [results[name] for name in columns]

    def fold(self, columns: Sequence[str], fold: Fold[pa.RecordBatch, Any, T]) -> T:
        return fold.over(chain([self.no_rows(columns)], self.batches(columns)))

    def head(self, columns: Sequence[str], rows: int) -> pa.Table:
        first = first_rows(self._read.batches(columns), rows)
        planned = (apply_plan(batch, self._plan) for batch in first)
        return pa.Table.from_batches(list(planned) or [self.no_rows(columns)])

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        return (apply_plan(batch, self._plan) for batch in self._read.batches(columns))
