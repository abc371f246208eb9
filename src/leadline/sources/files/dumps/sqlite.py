"""SQLite's `.dump`, and the exports of its browsers.

What a value becomes depends on SQLite's rules of affinity. So the values of a column are bound as
parameters into a table in memory, and read back with the SQL that reads a SQLite file.
"""

import sqlite3
from contextlib import closing, suppress
from operator import methodcaller

import pyarrow as pa
import pyarrow.compute as pc

from leadline.model.errors import DatasetError
from leadline.model.quoting import quoted
from leadline.sources.databases.dialects.sqlite import SQLite
from leadline.sources.databases.readings import Reading
from leadline.sources.databases.sink import Sink
from leadline.sources.files.dumps.cells import Cells, Notation
from leadline.sources.files.dumps.copy import EXACT_DIGITS
from leadline.sources.files.dumps.declarations import DeclaredColumn, DeclaredTable
from leadline.sources.files.dumps.flavor import Flavor, ValueLog
from leadline.sources.files.dumps.syntax import NUMBER, SqlSyntax, pattern

_OWN_TYPES = ("INT", "INTEGER", "TEXT", "REAL", "BLOB", "ANY")
"""SQLite tells these in upper case, and other types as they were written."""
_SPELLS_NUMBER = rf"^[\s\v]*[-+]?{NUMBER}[\s\v]*$"
_BEGINS = r"\A(?:PRAGMA foreign_keys=OFF;\s+)?BEGIN TRANSACTION;"


class SqliteDump(Flavor):
    title = "SQLite dump"
    syntax = SqlSyntax(quotes='"`[')
    dialect_class = SQLite
    keys_forbid_nulls = False
    signs = pattern(
        rf"{_BEGINS}\s+CREATE|-- Adminer \S+ SQLite|(?<![^\n])PRAGMA\s|\bAUTOINCREMENT\b"
        r"|\bsqlite_sequence\b"
    )
    frames = ((pattern(_BEGINS), pattern(r"\bCOMMIT\b[\w ]*;|\bEND TRANSACTION;")),)

    def is_internal(self, table: str) -> bool:
        return table.lower().startswith("sqlite_")

    def native_type(self, declared: str) -> str:
        return declared.upper() if declared.upper() in _OWN_TYPES else declared

    def collation(self, column: DeclaredColumn, table: DeclaredTable) -> str | None:
        return column.collation and column.collation.upper()

    def readings(self, native_type: str) -> list[Reading]:
        return list(self.dialect.readings(native_type))

    def may_misfit(self, reading: Reading) -> bool:
        return bool(reading.misfit)

    def decode(self, cells: Cells, native_type: str, reading: Reading, log: ValueLog) -> pa.Array:
        if reading.arrow == pa.string() and _stays_text(cells, native_type):
            return log.valid(cells.values)
        if (numbers := _as_written(cells, reading.arrow)) is not None:
            return numbers
        with closing(sqlite3.connect(":memory:")) as database:
            database.text_factory = methodcaller("decode", "utf-8", "surrogateescape")
            database.execute(f"create table t (v {native_type and quoted(native_type)})")
            insert = "insert into t values (case when ?2 then cast(?1 as text) else ?1 end)"
            database.executemany(insert, map(_parameters, cells))
            misfits = f"select 1 from t where {(reading.misfit or '0').format('v')}"
            if database.execute(misfits).fetchone():
                raise ValueError
            rows = database.execute(f"select {reading.select.format('v')} from t").fetchall()
        batches: list[pa.RecordBatch] = []
        schema = pa.schema([(log.column, reading.arrow)])
        try:
            Sink(schema, [reading], log.log, batches.append).add_rows(rows)
        except DatasetError as error:
            raise ValueError from error
        return batches[0][0]


def _as_written(cells: Cells, kind: pa.DataType) -> pa.Array | None:
    """Numbers that SQLite is sure to keep as they are, which spares them the way through it."""
    is_kept = kind.precision <= EXACT_DIGITS if pa.types.is_decimal(kind) else kind == pa.int64()
    if is_kept and cells.count(Notation.NUMBER) == len(cells.values):
        with suppress(pa.ArrowInvalid):
            return cells.values.view(pa.string()).cast(kind)
    return None


def _stays_text(cells: Cells, native_type: str) -> bool:
    """Any other column than one of text makes a number of a text that spells one."""
    return cells.count(Notation.TEXT) == len(cells.values) and (
        _has_text_affinity(native_type)
        or not pc.match_substring_regex(cells.values, _SPELLS_NUMBER).true_count
    )


def _has_text_affinity(native_type: str) -> bool:
    name = native_type.lower()
    return "int" not in name and any(word in name for word in ("char", "clob", "text"))


def _parameters(cell: tuple[int, bytes | None]) -> tuple[object, bool]:
    """A value, and whether it is text. That goes in as bytes, since it need not be UTF-8."""
    kind, value = cell
    if value is None or kind not in (Notation.NUMBER, Notation.BOOLEAN):
        return value, kind != Notation.BYTES
    is_whole = value.lstrip(b"-").isdigit() and len(value) < 21 and -(2**63) <= int(value) < 2**63
    return int(value) if is_whole else float(value), False
