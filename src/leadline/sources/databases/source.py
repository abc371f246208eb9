"""The source for every SQL database. Its dialect knows the differences."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from leadline.model.datasets import Column, Dataset, DatasetKind
from leadline.model.encoding import digest
from leadline.model.errors import DatasetError, SourceError
from leadline.model.measures import Inclusion, Uniqueness
from leadline.model.reading import ReadLog, ReadRequest
from leadline.sources.base import (
    CrawlScope,
    SnapshotError,
    Split,
    SqlSource,
    Transactions,
)
from leadline.sources.databases import failures, queries
from leadline.sources.databases import readings as r
from leadline.sources.databases.connections import Connections
from leadline.sources.databases.dialect import Dialect
from leadline.sources.databases.listing import Size
from leadline.sources.databases.queries import Extra, as_declared, as_stored, reading_of
from leadline.sources.databases.row_security import marked
from leadline.sources.databases.sink import Sink
from leadline.sources.real_names import RealNames

if TYPE_CHECKING:
    from sqlglot import exp

T = TypeVar("T")

_TABLES_A_STATEMENT = 100
"""A statement locks each of its tables and their indexes, and a server has only so many locks."""


@dataclass(frozen=True)
class SqlSplit(Split):
    sql: str = field(repr=False)
    columns: tuple[Column, ...]
    snapshot: str | None
    extras: tuple[Extra, ...] = ()


class DatabaseSource(SqlSource):
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._connections = Connections(dialect)
        self.dialect = dialect.sqlglot
        self.shares_snapshots = dialect.shares_snapshots
        self.is_warehouse = dialect.is_warehouse
        self.location = dialect.location
        self.default_name = dialect.default_name
        self.is_local = dialect.is_local
        self.max_readers = dialect.address.connections
        self._sizes: dict[tuple[str, str], Size] = {}
        self._unenforced: set[tuple[str, str]] | None = None
        self._names = RealNames(dialect.address.aliases, self.tables)
        dialect.real_name = self._names.of

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._dialect.real_name = self._names.of

    def crawl(self, scope: CrawlScope) -> Iterator[Dataset]:
        return self._names.crawl(scope)

    def tables(self, scope: CrawlScope) -> Iterator[Dataset]:
        """Under their real names, and perhaps more than the scope includes."""
        dialect, self._unenforced = self._dialect, None
        try:
            listing = dialect.listing(self._connections, scope)
            listing.tables = marked(listing.tables, dialect.filtered(self._connections, listing))
            self._sizes = listing.sizes | dialect.statistics(self._connections)
        except DatasetError as error:
            raise SourceError(f"Cannot list the tables of {self.location}. {error}") from error
        for dataset in listing.datasets(scope.source, dialect.path):
            if not dialect.is_system(dataset.schema):
                yield as_declared(dialect, dataset)

    def real_names(self, dataset: Dataset) -> list[tuple[str, str]]:
        return self._names.pairs(dataset)

    def describe(self, dataset: Dataset) -> Dataset:
        return as_stored(self._dialect, dataset, self._connections.fetch)

    def arrow_schema(self, dataset: Dataset) -> pa.Schema:
        return self._schema(dataset.columns)

    def splits(self, dataset: Dataset, request: ReadRequest) -> Sequence[Split]:
        columns = tuple(map(dataset.column, request.columns or dataset.column_names))
        sql = queries.select(self._dialect, dataset, columns, request)
        is_whole = request.where is None and not (request.sample or request.query)
        parts: Sequence[str] = [sql]
        if is_whole and dataset.kind is DatasetKind.TABLE:
            parts = self._dialect.in_bulk(self._connections, dataset, sql, request.snapshot)
        extras = tuple(queries.extras(self._dialect, dataset, request))
        return [SqlSplit(part, columns, request.snapshot, extras) for part in parts]

    def reads_in_parts(self, dataset: Dataset) -> bool:
        part, size = self._dialect.part_bytes, self._sizes.get(self._place(dataset))
        return bool(part and (size is None or (size.bytes or 0) > part))

    def read(self, split: Split, log: ReadLog) -> Iterator[pa.RecordBatch]:
        assert isinstance(split, SqlSplit)
        width = len(split.columns)
        extras = [pa.field(f"leadline_{extra.name}", r.INTEGER.arrow) for extra in split.extras]
        schema = pa.schema([*self._schema(split.columns), *extras])
        readings = [reading_of(self._dialect, column) for column in split.columns]
        readings += [r.INTEGER] * len(extras)

        def work(_: Any, cursor: Any, emit: Callable[[pa.RecordBatch], None]) -> None:
            def take(batch: pa.RecordBatch) -> None:
                sums = (pc.sum(column).as_py() or 0 for column in batch.columns[width:])
                log.checksum += _checksum(dict(zip(split.extras, sums, strict=True)))
                emit(batch.select(range(width)))

            sink = Sink(schema, readings, log, take if extras else emit)
            self._dialect.read(cursor, split.sql, sink)

        return self._connections.stream(work, split.snapshot)

    def census(self, dataset: Dataset, request: ReadRequest) -> tuple[int, int]:
        extras = queries.extras(self._dialect, dataset, request)
        sql = queries.census(self._dialect, dataset, extras.values())
        rows, *sums = self._counts(sql, request.snapshot)
        return rows, _checksum(dict(zip(extras, sums, strict=True)))

    def count_rows(self, dataset: Dataset) -> int:
        return self.census(dataset, ReadRequest())[0]

    def estimate_rows(self, dataset: Dataset) -> int | None:
        return self._size(dataset).rows

    def guess_rows(self, dataset: Dataset) -> int | None:
        """A database file may keep no statistics, and counting in it troubles no server."""
        rows = self.estimate_rows(dataset)
        is_counted = rows is None and self.is_local and dataset.kind is DatasetKind.TABLE
        return self.count_rows(dataset) if is_counted else rows

    def estimate_bytes(self, dataset: Dataset) -> int | None:
        return self._size(dataset).bytes

    def fingerprint(self, dataset: Dataset) -> str | None:
        if not self._dialect.row_version(dataset):
            return self._if_told(self._dialect.fingerprint, dataset)
        with suppress(DatasetError):
            if complete := self.pending_fingerprint(dataset):
                return complete(*self.census(dataset, ReadRequest(versioned=True)))
        return None

    def pending_fingerprint(self, dataset: Dataset) -> Callable[[int, int], str] | None:
        has_versions = self._dialect.row_version(dataset)
        if not (has_versions and (state := self._if_told(self._dialect.fingerprint, dataset))):
            return None
        return partial(_with_versions, state)

    def row_hash(self, columns: Sequence[Column]) -> str | None:
        return self._dialect.row_hash({queries.value(self._dialect, c): c for c in columns})

    def transactions(
        self, datasets: Sequence[Dataset], snapshot: str | None = None
    ) -> dict[str, Transactions]:
        tables = [dataset for dataset in datasets if dataset.kind is DatasetKind.TABLE]
        return self._in_batches(self._dialect.transactions, tables, snapshot)

    def count_unwritten(
        self, horizons: Sequence[tuple[Dataset, int]], snapshot: str | None = None
    ) -> dict[str, int]:
        return self._in_batches(self._dialect.count_unwritten, horizons, snapshot)

    def enforces_keys(self, dataset: Dataset) -> bool:
        dialect = self._dialect
        if not (dialect.enforces_keys and dialect.unenforced):
            return dialect.enforces_keys
        if self._unenforced is None:
            try:
                self._unenforced = set(self._connections.fetch(dialect.unenforced))
            except DatasetError:
                return False
        return self._place(dataset) not in self._unenforced

    def moment_type(self, column: Column) -> pa.DataType | None:
        kind = self._dialect.declared_type(column)
        return kind if pa.types.is_date(kind) or pa.types.is_timestamp(kind) else None

    def table(self, dataset: Dataset) -> exp.Table:
        from sqlglot import exp

        return exp.table_(dataset.name, dataset.schema or None, quoted=True)

    def render(self, query: exp.Expression) -> str:
        return self._dialect.render(query)

    def fetch(self, query: exp.Expression | str, snapshot: str | None = None) -> list[Any]:
        sql = query if isinstance(query, str) else self.render(query)
        return self._connections.fetch(sql, snapshot)

    def snapshot(self, standing: bool = False) -> AbstractContextManager[str | None]:
        return self._connections.snapshot(standing)

    @property
    def is_read_here(self) -> bool:
        return self.is_local or self._connections.is_lending

    def snapshot_covers(self, dataset: Dataset) -> bool:
        return not self._ask(self._dialect.outside_snapshots, dataset)

    def require_intact(self, dataset: Dataset, snapshot: str) -> None:
        if self._ask(self._dialect.rebuilt, dataset, snapshot):
            raise SnapshotError(failures.REBUILT)

    def fingerprint_in(self, dataset: Dataset, snapshot: str) -> str | None:
        def ask(*_: object) -> str | None:
            if not (state := self._ask(self._dialect.state, dataset, snapshot)):
                return None
            if not self._dialect.row_version(dataset):
                return digest(state)
            versions = self.census(dataset, ReadRequest(versioned=True, snapshot=snapshot))
            return _with_versions(digest(state), *versions)

        return self._if_told(ask, dataset)

    def uniqueness(self, dataset: Dataset, columns: Sequence[str]) -> Uniqueness:
        rows, filled, distinct = self._counts(queries.uniqueness(self._dialect, dataset, columns))
        return Uniqueness(rows=rows, null_rows=rows - filled, distinct=distinct)

    def inclusion(
        self, child: Dataset, columns: Sequence[str], parent: Dataset, keys: Sequence[str]
    ) -> Inclusion:
        sql = queries.inclusion(self._dialect, child, columns, parent, keys)
        rows, filled, distinct, found_rows, found_distinct = self._counts(sql)
        return Inclusion(
            rows=rows,
            null_rows=rows - filled,
            distinct=distinct,
            found_rows=found_rows,
            found_distinct=found_distinct,
        )

    def cancel(self) -> None:
        self._connections.cancel()

    def close(self) -> None:
        self._connections.close()

    def _if_told(self, ask: Callable[[Connections, Dataset], T], dataset: Dataset) -> T | None:
        """What the database's catalog says of a table may need rights that reading does not."""
        try:
            return ask(self._connections, dataset) if dataset.kind is DatasetKind.TABLE else None
        except DatasetError:
            return None

    def _in_batches(
        self,
        ask: Callable[[Connections, Sequence[Any], str | None], dict[str, T]],
        tables: Sequence[Any],
        snapshot: str | None,
    ) -> dict[str, T]:
        """Nothing is told of the tables of a statement that fails."""
        told: dict[str, T] = {}
        for start in range(0, len(tables), _TABLES_A_STATEMENT):
            with suppress(DatasetError):
                some = tables[start : start + _TABLES_A_STATEMENT]
                told |= ask(self._connections, some, snapshot)
        return told

    def _ask(self, sql: str | None, dataset: Dataset, snapshot: str | None = None) -> list[Any]:
        return self._connections.fetch(self._dialect.about(sql, dataset), snapshot) if sql else []

    def _place(self, dataset: Dataset) -> tuple[str, str]:
        return self._names.of(dataset.schema), self._names.of(dataset.name)

    def _size(self, dataset: Dataset) -> Size:
        return self._sizes.get(self._place(dataset), Size())

    def _schema(self, columns: Sequence[Column]) -> pa.Schema:
        return pa.schema((c.name, reading_of(self._dialect, c).arrow) for c in columns)

    def _counts(self, sql: str, snapshot: str | None = None) -> list[int]:
        return [int(count or 0) for count in self._connections.fetch(sql, snapshot)[0]]


def _with_versions(state: str, rows: int, checksum: int) -> str:
    return digest(state, rows, checksum % 2**64)  # Arrow's sums wrap.


def _checksum(sums: dict[Extra, int]) -> int:
    """From the sums of the extras over some rows, of which none may be unfit."""
    if sums.get(Extra.UNFIT):
        raise DatasetError(failures.UNFIT)
    return sums.get(Extra.VERSION, 0)
