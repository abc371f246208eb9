"""mysqldump, mariadb-dump, and the exports of phpMyAdmin and its kin."""

import re
from datetime import timedelta

import pyarrow as pa
import pyarrow.compute as pc

from leadline.sources.databases.dialects.mysql import MySQL
from leadline.sources.databases.readings import Reading
from leadline.sources.files.dumps.cells import Cells, Notation
from leadline.sources.files.dumps.declarations import DeclaredColumn, DeclaredTable
from leadline.sources.files.dumps.flavor import Flavor, ValueLog, without_inner_spaces
from leadline.sources.files.dumps.syntax import SqlSyntax, pattern

_ALIASES = {"bool": "tinyint(1)", "boolean": "tinyint(1)", "serial": "bigint unsigned"}
_HOLDS_TEXT = re.compile(r"\w*(char|text)|enum|set")
_QUOTED = re.compile(r"('(?:[^'\\]|\\.)*')")
_ZONE = pattern(r"""SET time_zone ?= ?['"]([-+])(\d\d?):(\d\d)""")


class MysqlDump(Flavor):
    title = "MySQL dump"
    syntax = SqlSyntax(quotes="`", backslashes=True, is_mysql=True)
    dialect_class = MySQL
    signs = pattern(
        r"(?:MySQL|MariaDB|phpMyAdmin SQL) dump|-- Adminer \S+ (?:MySQL|MariaDB)|/\*M?!\d{5}"
        r"|\bENGINE\s*=|\bAUTO_INCREMENT\b|\b(?:TABLE|EXISTS|INTO)\s+[\w.]*+(?:\s*\([\w,\s]*+)?`"
    )
    frames = (
        (pattern(r"@OLD_UNIQUE_CHECKS=@@"), pattern(r"UNIQUE_CHECKS\s*=[^;]*@OLD_UNIQUE_CHECKS")),
        (
            pattern(r"\A-- phpMyAdmin SQL Dump.*?\nSTART TRANSACTION;"),
            pattern(r"\nCOMMIT;"),
        ),
    )
    lists_indexes = True

    def __init__(self, head: bytes) -> None:
        self._offset = _offset(head)
        if re.search(rb'(?m)^(?:CREATE TABLE|INSERT INTO) (?:IF NOT EXISTS )?"', head):
            self.syntax = SqlSyntax(quotes='`"', backslashes=True, is_mysql=True)  # ANSI_QUOTES

    def native_type(self, declared: str) -> str:
        parts = _QUOTED.split(declared)
        parts[::2] = (without_inner_spaces(part.lower()) for part in parts[::2])
        name = "".join(parts)
        return _ALIASES.get(name, name)

    def collation(self, column: DeclaredColumn, table: DeclaredTable) -> str | None:
        """Servers before MySQL 8 and MariaDB 10.11 name only one that is not the default."""
        if not _HOLDS_TEXT.match(column.native_type.lower()):
            return None
        own = column.collation or _default_collation(column.charset)
        return own or table.collation or _default_collation(table.charset)

    def type_notes(self, name: str, native_type: str) -> list[str]:
        if native_type.startswith("timestamp") and self._offset is None:
            return [f"The dump names no time zone, so {name} is taken to be in UTC."]
        if native_type == "float":
            return [f"mysqldump writes six digits of a float, so {name} may be rounded."]
        return []

    def decode(self, cells: Cells, native_type: str, reading: Reading, log: ValueLog) -> pa.Array:
        if native_type.startswith("bit") and reading.arrow == pa.uint64():
            return pa.array((_bits(kind, value) for kind, value in cells), pa.uint64())
        return super().decode(cells, native_type, reading, log)

    def text(self, cells: Cells, log: ValueLog) -> pa.Array:
        """Text may be written in hexadecimal too."""
        return log.valid(cells.values)

    def parsed(self, text: pa.Array, reading: Reading) -> pa.Array:
        kind = reading.arrow
        is_dated = pa.types.is_date(kind) or pa.types.is_timestamp(kind)
        if is_dated and pc.starts_with(text, "0000").true_count:
            raise ValueError
        if pa.types.is_timestamp(kind):
            local = text.cast(pa.timestamp(kind.unit))
            is_shifted = kind.tz and self._offset
            return (pc.subtract(local, self._offset) if is_shifted else local).cast(kind)
        return super().parsed(text, reading)


def _offset(head: bytes) -> timedelta | None:
    """How far ahead of UTC the dump's timestamps are, if it says."""
    if not (found := _ZONE.search(head)):
        return None
    return int(found[1] + b"1") * timedelta(hours=int(found[2]), minutes=int(found[3]))


def _default_collation(charset: str | None) -> str | None:
    name = (charset or "").lower()
    if name in ("", "binary"):
        return name or None
    return f"{name}_{'swedish' if name == 'latin1' else 'general'}_ci"


def _bits(kind: int, value: bytes | None) -> int | None:
    if value is None:
        return None
    if kind in (Notation.TEXT, Notation.BYTES):
        return int.from_bytes(value)
    return int(value, 2 if kind == Notation.BITS else 10)
