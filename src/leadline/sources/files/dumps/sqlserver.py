"""The scripts that SQL Server Management Studio and mssql-scripter generate."""

from datetime import date, datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from leadline.sources.databases.dialects.sqlserver import SqlServer
from leadline.sources.databases.readings import Reading
from leadline.sources.files.dumps.cells import Cells, Notation, changed
from leadline.sources.files.dumps.flavor import Flavor, ValueLog
from leadline.sources.files.dumps.syntax import GO, SqlSyntax, pattern

_DAY_ZERO = datetime(1900, 1, 1)


class SqlServerDump(Flavor):
    title = "SQL Server script"
    syntax = SqlSyntax(quotes='"[', has_batches=True)
    dialect_class = SqlServer
    signs = pattern(
        rf"{GO}|\[dbo\]|\b(?:TABLE|INTO) (?:\w+\.)?dbo\.|\bSET (?:ANSI_NULLS|IDENTITY_INSERT)\b"
        r"|\bIDENTITY ?\(\d"
    )
    default_schema = "dbo"

    def native_type(self, declared: str) -> str:
        return declared.upper().replace("(MAX)", "(max)")

    def decode(self, cells: Cells, native_type: str, reading: Reading, log: ValueLog) -> pa.Array:
        spell = _STORED_MOMENTS.get(native_type.partition("(")[0])
        if spell and cells.count(Notation.BYTES):
            values = changed(cells.values, cells.are(Notation.BYTES), lambda v: spell(v).encode())
            cells = Cells(values, cells.kinds * (cells.kinds != Notation.BYTES))
        return super().decode(cells, native_type, reading, log)

    def respelt(self, text: pa.Array, native_type: str, reading: Reading) -> pa.Array:
        """A seventh decimal of a second is dropped only where it is zero."""
        if pa.types.is_temporal(reading.arrow):
            return pc.replace_substring_regex(text, r"(\.\d{6})0", r"\1")
        return pc.ascii_upper(text) if native_type == "UNIQUEIDENTIFIER" else text


def _date(stored: bytes) -> str:
    return date.fromordinal(int.from_bytes(stored, "little") + 1).isoformat()


def _datetime(stored: bytes) -> str:
    """Days, and then minutes or 300ths of a second."""
    half = len(stored) // 2
    days, ticks = int.from_bytes(stored[:half], signed=half > 2), int.from_bytes(stored[half:])
    time = timedelta(minutes=ticks) if half == 2 else timedelta(milliseconds=round(ticks * 10 / 3))
    return (_DAY_ZERO + timedelta(days) + time).isoformat()


def _time(stored: bytes) -> str:
    """The number of decimals, and then the time in such fractions of a second."""
    decimals, ticks = int.from_bytes(stored[:1]), int.from_bytes(stored[1:], "little")
    seconds, fraction = divmod(ticks, 10**decimals)
    clock = f"{_DAY_ZERO + timedelta(seconds=seconds):%H:%M:%S}"
    return f"{clock}.{fraction:0{decimals}}" if decimals else clock


def _datetime2(stored: bytes) -> str:
    return f"{_date(stored[-3:])}T{_time(stored[:-3])}"


def _datetimeoffset(stored: bytes) -> str:
    """The moment in UTC, and then its zone's offset."""
    return f"{_datetime2(stored[:-2])}+00:00"


_STORED_MOMENTS = {
    "DATE": _date,
    "DATETIME": _datetime,
    "SMALLDATETIME": _datetime,
    "TIME": _time,
    "DATETIME2": _datetime2,
    "DATETIMEOFFSET": _datetimeoffset,
}
"""Older scripts give a moment as the bytes that the server stores."""
