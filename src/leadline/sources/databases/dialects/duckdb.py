"""A DuckDB file."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from leadline.model.datasets import Column
from leadline.sources.base import CrawlScope
from leadline.sources.databases import failures
from leadline.sources.databases import readings as r
from leadline.sources.databases.connections import Connections
from leadline.sources.databases.dialects.embedded import Embedded
from leadline.sources.databases.listing import Listing
from leadline.sources.databases.readings import Reading, Readings
from leadline.sources.databases.sink import Sink

_OWN = "database_name = current_database()"
_TABLES = f"""
    select schema_name, table_name, false, comment, null from duckdb_tables() where {_OWN}
    union all
    select schema_name, view_name, true, comment, sql from duckdb_views()
    where {_OWN} and not internal"""
_COLUMNS = f"""
    select schema_name, table_name, column_name, data_type, is_nullable, comment
    from duckdb_columns() where {_OWN} order by column_index"""
_KEYS = f"""
    select schema_name, table_name, constraint_index, constraint_type[1],
        unnest(constraint_column_names), schema_name, referenced_table,
        unnest(referenced_column_names)
    from duckdb_constraints()
    where {_OWN} and constraint_type in ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY')"""

_BATCH_ROWS = 65_536
_LEAST_MEMORY = 128 * 2**20
_AS_TEXT = r.TEXT.through("{0}::varchar")


def _calendar(reading: Reading) -> Readings:
    misfit = "(year({0}) not between 1 and 9999)"
    return reading.unless(misfit, r.FAR_DATES), _AS_TEXT


class DuckDB(Embedded):
    title = "DuckDB"
    sqlglot = "duckdb"
    log_suffix = ".wal"
    enforces_keys = True
    shares_snapshots = True  # No process can write to the file while a reader has it open.
    text_cast = "{0}::varchar"
    sizes = f"select schema_name, table_name, estimated_size, 0 from duckdb_tables() where {_OWN}"
    other_type = _AS_TEXT
    types = {
        "u(tiny|small)?int(eger)?": r.INTEGER,
        "ubigint": Reading(pa.uint64()),
        "u?hugeint|bignum|varint": r.UNTYPED.through(_AS_TEXT.select),
        "float": Reading(pa.float32()),
        "date": _calendar(r.DATE),
        "timestamp(_s|_ms)?": _calendar(r.TIMESTAMP.through("{0}::timestamp")),
        "timestamp_ns": Reading(pa.timestamp("ns")),
        "timestamp with time zone": _calendar(r.INSTANT),
        "time": (r.TIME.unless("{0} = '24:00:00'", "the time 24:00"), _AS_TEXT),
        r"(tiny|small|big)?int(eger)?\[\]": Reading(pa.list_(pa.int64())),
        r"(float|double)\[\]": Reading(pa.list_(pa.float64())),
        r"varchar\[\]": Reading(pa.list_(pa.string())),
        r"(struct|map).*|.*\]": r.TEXT.through("to_json({0})::varchar"),
    }
    causes = {
        "BinderException": failures.MISSING,
        "CatalogException": failures.MISSING,
        "ConversionException": failures.BAD_VALUE,
        "InterruptException": failures.TIMEOUT,
        "OutOfMemoryException": failures.EXHAUSTED,
        "ParserException": failures.INVALID,
    }

    def connect(self) -> Any:
        import duckdb

        self.require_file()
        # It would download extensions, and spill rows to disk in plain text.
        settings: Any = {"autoinstall_known_extensions": False, "temp_directory": ""}
        connection = duckdb.connect(self.file, read_only=True, config=settings | self.options)
        if (memory := self.address.memory) and "memory_limit" not in self.options:
            # The other half is for the rows that it gives.
            connection.execute(f"set memory_limit = '{max(memory // 2, _LEAST_MEMORY)}B'")
        return connection.execute("set global timezone = 'UTC'")

    def end(self, connection: Any) -> None:
        """Each statement is a transaction."""

    def cancel(self, connection: Any, cursor: Any) -> None:
        cursor.interrupt()

    def error_code(self, error: BaseException) -> str:
        return type(error).__name__

    def listing(self, connections: Connections, scope: CrawlScope) -> Listing:
        return Listing.of(*map(connections.fetch, (_TABLES, _COLUMNS, _KEYS)))

    def row_hash(self, values: Mapping[str, Column]) -> str | None:
        return f"(hash(row({', '.join(values)})::varchar) >> 1)::bigint"

    def fetch(self, cursor: Any, sql: str) -> list[Any]:
        """Through Arrow, for its own rows need pytz to hold a time zone."""
        columns = cursor.sql(sql).to_arrow_table().columns
        return list(zip(*(column.to_pylist() for column in columns), strict=True))

    def read(self, cursor: Any, sql: str, sink: Sink) -> None:
        for batch in cursor.sql(sql).to_arrow_reader(_BATCH_ROWS):
            sink.add_arrays(batch.columns)
