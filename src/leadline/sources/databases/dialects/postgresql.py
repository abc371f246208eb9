"""PostgreSQL. Settings last for one transaction, so that none leaks through a pooler."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from math import ceil
from typing import Any

import pyarrow as pa

from leadline.model.datasets import Column, ColumnType, Dataset, DatasetKind
from leadline.model.encoding import digest
from leadline.model.hiding import without_personal
from leadline.sources.base import CrawlScope, Transactions
from leadline.sources.databases import failures
from leadline.sources.databases import readings as r
from leadline.sources.databases.connections import Connections
from leadline.sources.databases.dialect import Dialect, execute
from leadline.sources.databases.dialects import postgresql_catalog as catalog
from leadline.sources.databases.dialects import postgresql_copy as copy
from leadline.sources.databases.listing import Listing
from leadline.sources.databases.readings import Reading, Readings
from leadline.sources.databases.sink import Sink

SPLIT_PAGES = 8192
"""64 MB, in pages of the usual size."""
_SETTINGS = {
    "datestyle": "ISO, YMD",
    "intervalstyle": "iso_8601",
    "timezone": "UTC",
    "extra_float_digits": 3,
    "standard_conforming_strings": "on",
    "idle_in_transaction_session_timeout": 0,
    "synchronize_seqscans": "off",
    "jit": "off",
}
_NAMES_ONLY = ("42P01", "42703", "42883", "55000")
"""Errors whose messages quote names and never values."""
_AS_TEXT = r.TEXT.through("{0}::text")


def _calendar(reading: Reading) -> Readings:
    misfit = "(({0} < '0001-01-01' or {0} >= '10000-01-01') and isfinite({0}))"
    exact = replace(reading, decode=copy.with_infinities)
    return exact.unless(misfit, r.FAR_DATES), r.TEXT


def _list(element: pa.DataType) -> Readings:
    misfit = "(array_ndims({0}) > 1 or array_lower({0}, 1) <> 1)"
    reason = "arrays that have several dimensions or do not start at 1"
    flat = Reading(pa.list_(element), "to_json({0}::text[])", misfit, reason, decode=copy.from_json)
    return flat, _AS_TEXT


class PostgreSQL(Dialect):
    title = "PostgreSQL"
    sqlglot = "postgres"
    driver = "postgresql+psycopg2"
    port = 5432
    system_schemas = "pg_.*|information_schema|_timescaledb_.*|timescaledb_.*"
    text_cast = "{0}::text"
    enforces_keys = True
    shares_snapshots = True
    sizes = catalog.SIZES
    state = catalog.STATE
    outside_snapshots = catalog.FOREIGN
    rebuilt = catalog.REBUILT
    part_bytes = SPLIT_PAGES * 8192
    row_security = catalog.ROW_SECURITY
    other_type = _AS_TEXT
    causes = {
        "22021": "Its text is not UTF-8: add its encoding to the URL, as ?client_encoding=latin1."
    }
    types = {
        "smallint": Reading(pa.int16()),
        "integer": Reading(pa.int32()),
        "oid": r.INTEGER,
        "real": Reading(pa.float32()),
        "money": r.UNTYPED.through("{0}::numeric"),
        "date": _calendar(r.DATE),
        "timestamp without time zone": _calendar(r.TIMESTAMP),
        "timestamp with time zone": _calendar(r.INSTANT),
        "time without time zone": (r.TIME.unless("{0} = '24:00'", "the time 24:00"), r.TEXT),
        "bytea": Reading(pa.binary(), "encode({0}, 'hex')", decode=copy.from_hex),
        r"uuid|inet|cidr|bpchar|(\w+\.)?citext": r.TEXT,
        r"(smallint|integer|bigint)\[\]": _list(pa.int64()),
        r"(real|double precision)\[\]": _list(pa.float64()),
        r"boolean\[\]": _list(pa.bool_()),
        r".*\[\]": _list(pa.string()),
    }

    @property
    def parameters(self) -> dict[str, Any]:
        return {"connect_timeout": "20", "application_name": "leadline", "client_encoding": "utf8"}

    def connect(self) -> Any:
        connection = super().connect()
        connection.autocommit = True  # `begin` starts each transaction itself.
        return connection

    def begin(self, connection: Any, snapshot: str | None) -> None:
        settings = _SETTINGS | {"statement_timeout": ceil(self.address.statement_timeout * 1000)}
        calls = (f"set_config('{name}', '{value}', true)" for name, value in settings.items())
        statements = ["begin isolation level repeatable read read only"]
        statements += [f"set transaction snapshot {self.literal(snapshot)}"] if snapshot else []
        statements += [f"select {', '.join(calls)}"]
        execute(connection, "; ".join(statements))

    def end(self, connection: Any) -> None:
        execute(connection, "rollback")

    def open_snapshot(self, connection: Any) -> str:
        with closing(connection.cursor()) as cursor:
            cursor.execute("select pg_export_snapshot()")
            return str(cursor.fetchone()[0])

    def error_code(self, error: BaseException) -> str:
        return getattr(error, "pgcode", None) or ""

    def cause(self, error: Any) -> str:
        code = self.error_code(error)
        if code in _NAMES_ONLY:
            return f"{self.title} cannot read it: {without_personal(error.diag.message_primary)}."
        lost = not code and type(error).__name__ in ("OperationalError", "InterfaceError")
        return failures.LOST if lost else super().cause(error)

    def listing(self, connections: Connections, scope: CrawlScope) -> Listing:
        return Listing.of(*map(connections.fetch, (catalog.TABLES, catalog.COLUMNS, catalog.KEYS)))

    def filtered(self, connections: Connections, listing: Listing) -> set[tuple[str, str]]:
        """Its catalog tells of views too. One whose owner is exempt shows every row."""
        return set(connections.fetch_if_allowed(catalog.ROW_SECURITY))

    def decimals(self, precision: int, scale: int) -> Readings:
        exact = r.decimal(precision, scale)
        return [exact] if exact is r.UNTYPED else [exact.unless("{0} = 'NaN'", "NaN"), r.UNTYPED]

    def comparable(self, ours: Column, theirs: Column) -> bool:
        """Types that come as text, such as uuid and numeric, may be strangers to each other."""
        if ours.type is theirs.type is ColumnType.TEXT:
            return ours.native_type == theirs.native_type
        return super().comparable(ours, theirs)

    def row_version(self, dataset: Dataset) -> str | None:
        """Every row bears the id of the transaction that wrote it, so reading these is proof.

        The statistics counters would cost nothing, but they lag and can be lost.
        """
        return catalog.WRITER

    def transactions(
        self, connections: Connections, tables: Sequence[Dataset], snapshot: str | None
    ) -> dict[str, Transactions]:
        names = [(self.about("{schema}", t), self.about("{qualified}", t)) for t in tables]
        found = {}
        for place, horizon, *state in connections.fetch(catalog.horizons(names), snapshot):
            # Rows keep 32 bits of a transaction's number, which order only those that are near.
            epoch = digest(horizon >> 30, *map(str, state))
            found[tables[place].id] = Transactions(
                int(horizon), epoch, catalog.WRITER, catalog.written_since
            )
        return found

    def count_unwritten(
        self,
        connections: Connections,
        horizons: Sequence[tuple[Dataset, int]],
        snapshot: str | None,
    ) -> dict[str, int]:
        tables = [(self.table(t), self.about("{qualified}", t), since) for t, since in horizons]
        counts = connections.fetch(catalog.unwritten_counts(tables), snapshot)
        return {horizons[place][0].id: rows for place, rows in counts}

    def row_hash(self, values: Mapping[str, Column]) -> str | None:
        return f"hashtextextended(row({', '.join(values)})::text, 0)"

    def random_rows(self, columns: str, dataset: Dataset, share: float, rows: int) -> str:
        if dataset.kind is DatasetKind.VIEW:
            return super().random_rows(columns, dataset, share, rows)
        return (
            f"select {columns} from {self.table(dataset)} "
            f"tablesample bernoulli ({share * 100:.12f}) repeatable (0) "
            f"order by hashtext(ctid::text || tableoid::text) limit {rows}"
        )

    def in_bulk(
        self, connections: Connections, dataset: Dataset, select: str, snapshot: str | None
    ) -> Sequence[str]:
        heaps = self._heaps(connections, dataset) if snapshot else []
        parts = ceil(sum(heap.pages for heap in heaps if heap.scans_ranges) / SPLIT_PAGES)
        if parts < 2:
            return [select]
        longest = max(heap.pages for heap in heaps)
        starts = [f"'({longest * n // parts},0)'" for n in range(parts)]
        closed = [f"ctid >= {low} and ctid < {high}" for low, high in pairwise(starts)]
        return [f"{select} where {pages}" for pages in (*closed, f"ctid >= {starts[-1]}")]

    def read(self, cursor: Any, sql: str, sink: Sink) -> None:
        copy.read(cursor, sql, sink)

    def _heaps(self, connections: Connections, dataset: Dataset) -> list[catalog.Heap]:
        """The table or its partitions. It is empty if any of them lies in another system."""
        sql = self.about(catalog.HEAPS, dataset)
        heaps = [catalog.Heap(*row) for row in connections.fetch(sql)]
        return heaps if all(heap.is_plain for heap in heaps) else []
