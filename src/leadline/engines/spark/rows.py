"""The rows of a read on Spark. A small one stays on the driver, where the local engine serves."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import pyarrow as pa
from pyspark.sql import DataFrame

from leadline.arrays.conversion import apply_plan, planned_schema
from leadline.engines.base import Rows, Values
from leadline.engines.folds import Fold
from leadline.engines.local import rows as local
from leadline.engines.local.executor import Executor
from leadline.engines.local.fetched import FetchedSource
from leadline.engines.local.store import SpillStore
from leadline.engines.spark.cluster import Batches, Cluster, Task
from leadline.engines.spark.counting import COUNTS, count_rows
from leadline.engines.spark.folding import Folding
from leadline.engines.spark.reads import ReadSpec, SparkRead, start_read, upload
from leadline.engines.spark.values import SparkSurvey
from leadline.model.conversions import ReadPlan
from leadline.model.reading import ReadLog, ReadRequest, SampleMethod

T = TypeVar("T")

_COLUMNS_A_JOB = 64
_BYTES_A_CELL = 4
"""A low guess, so that no small dataset is taken for a large one."""


class _TooLargeError(Exception):
    pass


def fetch_if_small(origin: ReadSpec, most_bytes: int, store: SpillStore) -> FetchedSource | None:
    """Most sources cannot tell their size, so it reads until the rows end or prove too many."""
    schema, log, left = origin.schema, ReadLog(), most_bytes
    if _expected_rows(origin) * len(schema) * _BYTES_A_CELL >= most_bytes:
        return None

    def watch(batch: pa.RecordBatch) -> None:
        nonlocal left
        if (left := left - batch.nbytes) < 0:
            raise _TooLargeError

    try:
        chunks = store.keep_all(origin.stream(log, watch))
    except _TooLargeError:
        return None
    return FetchedSource(schema, store.compact(chunks, schema.names), log)


def _expected_rows(origin: ReadSpec) -> int:
    source, dataset, request = origin.source, origin.dataset, origin.request
    if sample := request.sample:  # A limit may be far above what a small dataset has.
        is_limit = sample.method is SampleMethod.LIMIT
        return min(sample.rows, source.estimate_rows(dataset) or 0) if is_limit else sample.rows
    if request.where is not None or request.query:
        return 0
    is_counted = source.rereads_columns(dataset)
    return (source.count_rows(dataset) if is_counted else source.estimate_rows(dataset)) or 0


@dataclass(frozen=True)
class SparkResources:
    cluster: Cluster
    driver: Executor
    small_bytes: int
    """A dataset of less than this stays on the driver."""


class Placement:
    """Decides, when the rows are first needed, where they are to lie."""

    def __init__(self, resources: SparkResources, origin: ReadSpec) -> None:
        self.resources, self.origin = resources, origin
        self.schema = origin.schema
        self._lock = threading.RLock()
        self._is_placed = False
        self._small: FetchedSource | None = None
        self._read: SparkRead | None = None

    @property
    def small(self) -> FetchedSource | None:
        resources = self.resources
        with self._lock:
            if not self._is_placed:
                store = resources.driver.store
                self._small = fetch_if_small(self.origin, resources.small_bytes, store)
                self._is_placed = True
            return self._small

    @property
    def on_cluster(self) -> SparkRead:
        """Small rows go there too, when a query joins them to large ones."""
        cluster = self.resources.cluster
        with self._lock:
            if self._read is None and self.small:
                self._read = upload(
                    cluster, ReadSpec(self.small, self.origin.dataset, ReadRequest())
                )
            self._read = self._read or start_read(cluster, self.origin)
            return self._read


class SparkRows(Rows):
    def __init__(self, placement: Placement, plan: ReadPlan) -> None:
        self._placement, self._plan = placement, plan
        self._resources = placement.resources
        self.schema = planned_schema(placement.schema, plan)

    @property
    def on_driver(self) -> Rows | None:
        if (small := self._placement.small) is None:
            return None
        dataset = self._placement.origin.dataset
        read = local.LocalRead(self._resources.driver, small, dataset, ReadRequest())
        return local.LocalRows(read, self._plan)

    @property
    def count(self) -> int:
        return (self.on_driver or self._placement.on_cluster).count

    @property
    def log(self) -> ReadLog:
        return (self._placement.small or self._placement.on_cluster).log

    def with_plan(self, plan: ReadPlan) -> Rows:
        return SparkRows(self._placement, plan)

    def each_column(self, columns: Sequence[str], visit: Callable[[Values], T]) -> list[T]:
        if rows := self.on_driver:
            return rows.each_column(columns, visit)
        resources, results = self._resources, []
        for start in range(0, len(columns), _COLUMNS_A_JOB):
            names = columns[start : start + _COLUMNS_A_JOB]
            survey = SparkSurvey(
                resources.cluster, resources.driver, self.count, resources.small_bytes // 8
            )
            fields = [self.schema.field(name) for name in names]
            results += survey.run(self.map(names, count_rows, COUNTS), fields, visit)
        return results

    def fold(self, columns: Sequence[str], fold: Fold[pa.RecordBatch, Any, T]) -> T:
        if rows := self.on_driver:
            return rows.fold(columns, fold)
        frame, to_rows = self._feed(columns)
        folding = Folding([fold], [self.no_rows(columns)])
        inputs = partial(_for_one_fold, to_rows)
        result: T | Exception = folding.run(self._resources.cluster, frame, inputs, is_wide=True)[0]
        if isinstance(result, Exception):
            raise result
        return result

    def head(self, columns: Sequence[str], rows: int) -> pa.Table:
        if on_driver := self.on_driver:
            return on_driver.head(columns, rows)
        planned = _planned(self._plan, self._placement.on_cluster.head(columns, rows))
        return pa.Table.from_batches(list(planned) or [self.no_rows(columns)])

    def map(self, columns: Sequence[str], task: Task, schema: pa.Schema) -> DataFrame:
        """What the task makes of the columns' rows."""
        frame, to_rows = self._feed(columns)
        return self._resources.cluster.map(frame, partial(_chained, to_rows, task), schema)

    def _feed(self, columns: Sequence[str]) -> tuple[DataFrame, Callable[[Batches], Batches]]:
        frame, to_rows = self._placement.on_cluster.feed(columns)
        return frame, partial(_chained, to_rows, partial(_planned, self._plan))


def _chained(first: Task, second: Task, batches: Batches) -> Batches:
    return iter(second(iter(first(batches))))


def _planned(plan: ReadPlan, batches: Batches) -> Batches:
    return (apply_plan(batch, plan) for batch in batches)


def _for_one_fold(to_rows: Task, partition: Batches) -> Iterator[tuple[list[int], pa.RecordBatch]]:
    return (([0], batch) for batch in to_rows(partition))
