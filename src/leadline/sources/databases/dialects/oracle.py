"""Oracle 12 and later."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from leadline.model.datasets import Dataset
from leadline.sources.databases import failures
from leadline.sources.databases import readings as r
from leadline.sources.databases.connections import Connections
from leadline.sources.databases.dialect import FETCH_FIRST, Dialect, execute
from leadline.sources.databases.readings import Reading, Readings
from leadline.sources.databases.sink import Sink

_DAY = "SYYYY-MM-DD HH24:MI:SS"
_BC = "to_char({0}, 'SYYYY') like '-%'"
_BC_OR_NANOSECONDS = f"({_BC} or to_char({{0}}, 'FF9') not like '%000')"


def _calendar(reading: Reading, misfit: str, spelling: str) -> Readings:
    as_text = r.TEXT.through(f"ltrim(to_char({{0}}, '{spelling}'))")
    return reading.unless(misfit, "nanoseconds, or dates before the year 1"), as_text


class Oracle(Dialect):
    title = "Oracle"
    sqlglot = "oracle"
    extra = "oracle"
    driver = "oracle+oracledb"
    port = 1521
    enforces_keys = True
    unenforced = """select owner, table_name from all_constraints
        where constraint_type in ('P', 'U', 'R')
            and (status <> 'ENABLED' or validated <> 'VALIDATED')"""
    row_security = """select object_owner, object_name from all_policies
        where enable = 'YES' and sel = 'YES' and user <> 'SYS'
            and not exists (select 1 from session_privs where privilege = 'EXEMPT ACCESS POLICY')"""
    lends_snapshots = True  # A read-only transaction sees one moment.
    text_cast = "to_char({0})"
    random = "dbms_random.value"
    limit = FETCH_FIRST
    sizes = "select owner, table_name, num_rows, num_rows * avg_row_len from all_tables"
    # The subquery fails for a table that has no SCNs, such as an external one.
    state = """
        select object_id, last_ddl_time, (select max(ora_rowscn) from {table} where 1 = 0)
        from all_objects
        where owner = {schema} and object_name = {name} and object_type = 'TABLE'"""
    types = {
        "number|integer": r.whole_or(r.UNTYPED),
        "float|real|double precision": r.UNTYPED,  # They are decimals of up to 38 digits.
        "binary_float": Reading(pa.float32()),
        "binary_double": r.FLOAT,
        "date": _calendar(r.TIMESTAMP, _BC, _DAY),
        "timestamp": _calendar(r.TIMESTAMP, _BC_OR_NANOSECONDS, f"{_DAY}.FF9"),
        "timestamp with (local )?time zone": _calendar(
            r.INSTANT.through("sys_extract_utc({0})"), _BC_OR_NANOSECONDS, f"{_DAY}.FF9TZH:TZM"
        ),
        "interval.*": r.TEXT.through("to_char({0})"),
        "(long )?raw": r.BINARY,
    }
    causes = {
        "ORA-00904": failures.MISSING,
        "ORA-00942": "It does not exist, or this user may not read it.",
        "ORA-01031": failures.DENIED,
        "ORA-01456": failures.WRITES,
        "ORA-01466": failures.REBUILT,
        "ORA-08103": failures.REBUILT,
        "ORA-01555": failures.CONFLICT,
        "ORA-01722": failures.BAD_VALUE,
        "DPY-4011": failures.LOST,
        **dict.fromkeys(("ORA-01013", "DPY-4024", "DPI-1067"), failures.TIMEOUT),
    }

    @property
    def default_name(self) -> str:
        return str(self.url.query.get("service_name") or super().default_name)

    @property
    def engine_options(self) -> dict[str, Any]:
        options = self.options
        return {
            "thick_mode": options.pop("thick_mode", None),
            "connect_args": options,
            "exclude_tablespaces": (),  # Users' tables do end up in SYSTEM.
        }

    def connect(self) -> Any:
        connection = super().connect()
        connection.call_timeout = self.timeout * 1000
        execute(connection, *(f"alter session set {setting}" for setting in _SESSION))
        return connection

    def begin(self, connection: Any, snapshot: str | None) -> None:
        execute(connection, "set transaction read only")

    def cursor(self, connection: Any) -> Any:
        cursor = connection.cursor()
        cursor.outputtypehandler = _exactly
        return cursor

    def error_code(self, error: BaseException) -> str:
        return next((getattr(detail, "full_code", "") for detail in error.args), "")

    def schemas(self, connections: Connections) -> Sequence[str]:
        users = connections.fetch("select username from all_users where oracle_maintained = 'N'")
        return [name for (name,) in users]

    def row_version(self, dataset: Dataset) -> str | None:
        """A commit raises the SCN of the rows that it wrote. No query has over 1,000 columns."""
        return "ora_rowscn" if len(dataset.columns) < 999 else None

    def decimals(self, precision: int, scale: int) -> Readings:
        return [r.INTEGER] if not scale and precision <= 18 else super().decimals(precision, scale)

    def read(self, cursor: Any, sql: str, sink: Sink) -> None:
        """As Arrow, unless a column is of a type that the driver has only as Python's values."""
        frames = _frames(cursor.connection, sql, sink)
        if frames is None:
            super().read(cursor, sql, sink)
        for frame in frames or ():
            sink.add_table(pa.table(frame))


# So that the text of a date, in a condition, means the same to every user.
_SESSION = (
    "time_zone = '+00:00'",
    "nls_numeric_characters = '.,'",
    "nls_date_format = 'YYYY-MM-DD HH24:MI:SS'",
    "nls_timestamp_format = 'YYYY-MM-DD HH24:MI:SS.FF'",
)


def _frames(connection: Any, sql: str, sink: Sink) -> Iterator[Any] | None:
    """The types are asked for by name, or numbers would come as floats. Instants come in UTC."""
    import oracledb

    if any(reading.untyped for reading in sink.readings):
        return None
    kinds = (r.TIMESTAMP.arrow if kind == r.INSTANT.arrow else kind for kind in sink.schema.types)
    wanted = pa.schema(zip(sink.schema.names, kinds, strict=True))
    frames = connection.fetch_df_batches(sql, size=sink.batch_rows, requested_schema=wanted)
    try:
        return chain(list(islice(frames, 1)), frames)
    except oracledb.NotSupportedError:
        return None


def _exactly(cursor: Any, column: Any) -> Any:
    """The driver would give numbers as floats, and large values as handles."""
    import oracledb

    if column.type_code is oracledb.DB_TYPE_OBJECT:
        return cursor.var(column.type, arraysize=cursor.arraysize, outconverter=_plain)
    kind = {
        oracledb.DB_TYPE_NUMBER: Decimal,
        oracledb.DB_TYPE_CLOB: oracledb.DB_TYPE_LONG,
        oracledb.DB_TYPE_NCLOB: oracledb.DB_TYPE_LONG_NVARCHAR,
        oracledb.DB_TYPE_BLOB: oracledb.DB_TYPE_LONG_RAW,
    }.get(column.type_code)
    return kind and cursor.var(kind, arraysize=cursor.arraysize)


def _plain(value: Any) -> Any:
    """An object or a collection, as dicts and lists."""
    if not hasattr(value, "aslist"):
        return value
    if value.type.iscollection:
        return list(map(_plain, value.aslist()))
    return {each.name: _plain(getattr(value, each.name)) for each in value.type.attributes}
