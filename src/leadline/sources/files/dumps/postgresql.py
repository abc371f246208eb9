"""pg_dump and pg_dumpall, and scripts in standard SQL that show no dialect."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from leadline.sources.databases.dialects.postgresql import PostgreSQL
from leadline.sources.databases.readings import Reading
from leadline.sources.files.dumps.cells import Cells, Notation, changed
from leadline.sources.files.dumps.declarations import DeclaredColumn, DeclaredTable
from leadline.sources.files.dumps.flavor import Flavor, ValueLog, without_inner_spaces
from leadline.sources.files.dumps.syntax import SqlSyntax, pattern
from leadline.sources.files.dumps.tokens import without_copy_escapes

_ALIASES = {
    **dict.fromkeys(("int", "int4", "serial", "serial4"), "integer"),
    **dict.fromkeys(("int2", "smallserial", "serial2"), "smallint"),
    **dict.fromkeys(("int8", "bigserial", "serial8"), "bigint"),
    "float4": "real",
    "float8": "double precision",
    "bool": "boolean",
    "decimal": "numeric",
    "varchar": "character varying",
    "char": "character",
    "varbit": "bit varying",
}
_TRUTHS = {b"0": b"false", b"1": b"true"}
_MOMENT = re.compile(r"(timestamp|time)(tz)?(\(\d+\))?((?:\[\])*)")
_ELEMENT = re.compile(r'"((?:[^"\\]|\\.)*)"|([^,\s](?:[^,]*[^,\s])?)', re.DOTALL)
_INTERVAL = re.compile(
    r"(?:([-+]?\d+) years? ?)?(?:([-+]?\d+) mons? ?)?(?:([-+]?\d+) days? ?)?"
    r"(?:([-+]?)(\d+):(\d\d):(\d\d(?:\.\d+)?))?"
)
_ODD_OFFSET = r"( [-+][\d:]+|[-+]\d\d:\d\d:\d\d)$"
"""Arrow parses neither DBeaver's space before it, nor the seconds that zones had before 1900."""
_CENTS = re.compile(r"(.*)[.,](\d{1,2})\D*")


class PostgresqlDump(Flavor):
    title = "PostgreSQL dump"
    syntax = SqlSyntax(is_postgresql=True)
    dialect_class = PostgreSQL
    signs = pattern(
        r"PostgreSQL database (?:cluster )?dump|-- Adminer \S+ PostgreSQL|\bFROM stdin;"
        r'|\bpg_catalog"?\.'
    )
    frames = (
        (
            pattern(r"\A--\s+-- PostgreSQL database (?:cluster )?dump\s+--\s"),
            pattern(r"PostgreSQL database (?:cluster )?dump complete"),
        ),
    )
    default_schema = "public"

    def __init__(self, head: bytes) -> None:
        if not self.signs.search(head):
            self.title = "SQL script"
        if re.search(rb"\nSET standard_conforming_strings = '?off", head):
            self.syntax = replace(self.syntax, backslashes=True)

    def native_type(self, declared: str) -> str:
        declared = re.sub(r'"([a-z_][a-z_\d]*)"(?<!"char")', r"\1", declared)
        name = declared if '"' in declared or "." in declared else declared.lower()
        # DBeaver gives the names that the catalog has inside.
        name = re.sub(r"^_(\w+)$", r"\1[]", without_inner_spaces(name)).replace("bpchar(", "char(")
        if moment := _MOMENT.fullmatch(name):
            zone = "with" if moment[2] else "without"
            return f"{moment[1]}{moment[3] or ''} {zone} time zone{moment[4]}"
        name = re.sub(r"^\w+(?=$|\(|\[)", lambda word: _ALIASES.get(word[0], word[0]), name)
        return re.sub(r"^(public|pg_catalog)\.", "", name)

    def collation(self, column: DeclaredColumn, table: DeclaredTable) -> None:
        """Nearly all of PostgreSQL's leave equality as it is."""

    def decode(self, cells: Cells, native_type: str, reading: Reading, log: ValueLog) -> pa.Array:
        if pa.types.is_string(reading.arrow) and cells.count(Notation.BOOLEAN):
            words = changed(cells.values, cells.are(Notation.BOOLEAN), _TRUTHS.get)
            cells = Cells(words, cells.kinds)
        return super().decode(cells, native_type, reading, log)

    def binary(self, cells: Cells) -> pa.Array:
        return changed(cells.values, cells.filled(Notation.TEXT), _bytea)

    def respelt(self, text: pa.Array, native_type: str, reading: Reading) -> pa.Array:
        if native_type.endswith("[]"):
            return text
        if native_type.startswith("interval"):
            return changed(text, text.is_valid(), _iso_interval)
        if native_type == "money":
            return changed(text, text.is_valid(), _amount)
        return text

    def parsed(self, text: pa.Array, reading: Reading) -> pa.Array:
        if pa.types.is_timestamp(reading.arrow) and reading.arrow.tz:
            with suppress(pa.ArrowInvalid):
                return super().parsed(text, reading)
            text = changed(text, pc.match_substring_regex(text, _ODD_OFFSET), _in_utc)
        if not pa.types.is_list(reading.arrow):
            return super().parsed(text, reading)
        lists = pa.array([v and _elements(v) for v in text.to_pylist()], pa.list_(pa.string()))
        elements = super().parsed(lists.values, Reading(reading.arrow.value_type))
        return pa.ListArray.from_arrays(lists.offsets, elements, mask=lists.is_null())


def _bytea(text: bytes) -> bytes:
    is_hex = text.startswith(rb"\x")
    return bytes.fromhex(text[2:].decode()) if is_hex else without_copy_escapes(text)


_without_backslashes = partial(re.compile(r"\\(.)", re.DOTALL).sub, r"\1")


def _elements(array: str) -> list[str | None]:
    """Of an array that has one dimension and starts at 1."""
    if not (array.startswith("{") and array.endswith("}")) or array.startswith("{{"):
        raise ValueError
    return [
        None if bare.upper() == "NULL" else bare or _without_backslashes(quoted)
        for quoted, bare in _ELEMENT.findall(array[1:-1])
    ]


def _iso_interval(text: str) -> str:
    """`1 year 2 mons -00:00:03` is `P1Y2MT-3S`."""
    if not (text and (found := _INTERVAL.fullmatch(text))):
        return text
    *calendar, sign, hours, minutes, seconds = found.groups("0")
    days = "".join(f"{int(n)}{unit}" for n, unit in zip(calendar, "YMD", strict=True) if int(n))
    clock = zip((hours, minutes, seconds), "HMS", strict=True)
    time = "".join(
        f"{'-' * (sign == '-')}{re.sub(r'^0+(?=[0-9])', '', n)}{unit}"
        for n, unit in clock
        if float(n)
    )
    return f"P{days}{'T' * bool(time)}{time}" if days or time else "PT0S"


def _amount(money: str) -> str:
    """It is written as the server's locale has it: `-$1,234.50`, `($1,234.50)` or `1.234,50 €`."""
    units, cents = found.groups() if (found := _CENTS.fullmatch(money)) else (money, "")
    sign = "-" if "-" in money or "(" in money else ""
    return f"{sign}{re.sub('[^0-9]', '', units)}.{cents}".rstrip(".")


def _in_utc(moment: str) -> str:
    return datetime.fromisoformat(re.sub(" (?=[-+])", "", moment)).astimezone(UTC).isoformat()
