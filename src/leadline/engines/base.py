"""The few operations that discovery and loads ask of an engine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import pyarrow as pa

from leadline.engines.folds import Fold, Frequencies
from leadline.model.conversions import ReadPlan
from leadline.model.datasets import Dataset
from leadline.model.measures import Inclusion
from leadline.model.reading import ReadLog, ReadRequest, Sample
from leadline.sources.base import Source, Split

T = TypeVar("T")
Transform = Callable[[pa.Array], pa.Array]
"""Maps values one to one, and is picklable."""


class Values(ABC):
    """One column as a table of (value, count). Of a list column, it holds the elements."""

    name: str
    arrow_type: pa.DataType
    rows: int
    nulls: int
    distinct: int
    total: int
    """The sum of the counts: `rows - nulls`, or how many elements the lists hold."""

    @abstractmethod
    def fold(self, fold: Fold[Frequencies, Any, T]) -> T:
        """Each distinct value is in exactly one batch. Equal folds are computed once."""

    def cached(self, derive: Callable[..., T], *arguments: Hashable) -> T:
        """`derive(self, *arguments)`, or what that gave for a column with the same values and
        counts. So it must not look at `name`, `rows` or `nulls`."""
        return derive(self, *arguments)

    def prepare(self, *folds: Fold[Frequencies, Any, Any]) -> None:  # noqa: B027
        """Says that these folds will be asked for, so that one pass may serve them all."""

    @abstractmethod
    def converted(self, transform: Transform) -> Values:
        """Counts again after a transform, under which values may meet or become null."""


class Rows(ABC):
    """The rows of a read, fetched when first needed and valid until the engine closes."""

    schema: pa.Schema
    """After the read plan."""

    @property
    @abstractmethod
    def count(self) -> int: ...

    @property
    @abstractmethod
    def log(self) -> ReadLog: ...

    @abstractmethod
    def with_plan(self, plan: ReadPlan) -> Rows:
        """The same fetched rows, with their text converted."""

    @abstractmethod
    def each_column(self, columns: Sequence[str], visit: Callable[[Values], T]) -> list[T]:
        """Visits columns, perhaps in several threads. A column's values last for its visit."""

    @abstractmethod
    def fold(self, columns: Sequence[str], fold: Fold[pa.RecordBatch, Any, T]) -> T:
        """Folds over the rows themselves."""

    @abstractmethod
    def head(self, columns: Sequence[str], rows: int) -> pa.Table:
        """The first rows, in the source's order."""

    def sampled(self, sample: Sample) -> Rows | None:
        """A sample of these rows, where that costs less than to read their source again."""
        return None

    def no_rows(self, columns: Sequence[str]) -> pa.RecordBatch:
        fields = [self.schema.field(name) for name in columns]
        return pa.record_batch([pa.nulls(0, f.type) for f in fields], schema=pa.schema(fields))


@dataclass(frozen=True)
class Selected:
    """A column as a query sees it: in a plain type, after its transform if it has one."""

    column: str
    transform: Transform | None = None


@dataclass(frozen=True)
class Projection:
    """A table for a query, with columns k0, k1, ... from `keys` and v0, v1, ... from `others`."""

    rows: Rows
    keys: tuple[Selected, ...]
    others: tuple[Selected, ...] = ()

    @property
    def selected(self) -> dict[str, Selected]:
        return {f"k{n}": key for n, key in enumerate(self.keys)} | {
            f"v{n}": other for n, other in enumerate(self.others)
        }


class Engine(ABC):
    @abstractmethod
    def open(self, source: Source, dataset: Dataset, request: ReadRequest) -> Rows:
        """Takes the sample itself where the source cannot."""

    @abstractmethod
    def query(self, sql: str, tables: Mapping[str, Projection]) -> pa.Table:
        """Runs a query that is written in DuckDB's dialect.

        An engine may cut the tables into parts that keep equal keys together, run the query on
        each, and return all the answers in one table. Keys at one position share a type. The
        query reads each table once. It may only compare, group and order the columns, and return
        them under their names.
        """

    def quick_inclusion(
        self, subset: tuple[Rows, Sequence[str]], superset: tuple[Rows, Sequence[str]]
    ) -> Inclusion | None:
        """The counts that `measures.inclusion` would query for, where it has a quicker way."""
        return None

    @abstractmethod
    def map_splits(
        self,
        source: Source,
        splits: Sequence[Split],
        work: Callable[[Iterator[pa.RecordBatch]], T],
        log: ReadLog,
        workers: int | None = None,
    ) -> list[T]:
        """Runs picklable `work` on each split's batches. A cluster may try a split twice."""

    def cancel(self) -> None:  # noqa: B027
        """From any thread, ends the work that is running."""

    @abstractmethod
    def close(self) -> None:
        """Forgets all fetched rows."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
