"""Cuts the lines of a COPY into columns. Arrow parses numbers and moments as it goes."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, types

from leadline.sources.files.dumps.cells import Cells, Notation, RawColumns, changed_where_found
from leadline.sources.files.dumps.tokens import without_copy_escapes

EXACT_DIGITS = 15
"""A float keeps every decimal number of so many digits."""

_VALUES = {
    "null_values": ["\\N"],
    "true_values": ["t"],
    "false_values": ["f"],
    "strings_can_be_null": True,
    "check_utf8": False,
}


def split_copy(lines: bytes, width: int, wanted: Mapping[int, pa.DataType]) -> RawColumns:
    """A column comes in its wanted type where Arrow can parse that, and else as its fields."""
    with suppress(pa.ArrowInvalid):  # One value, such as `infinity`, is enough.
        found = _parsed(lines, width, {n: _parsed_as(kind) for n, kind in wanted.items()})
        for number, kind in wanted.items():
            if types.is_decimal(kind) and found.columns[number].type == pa.float64():
                found.columns[number] = _decimals(found.columns[number], kind)
        return found
    return _parsed(lines, width, dict.fromkeys(wanted, pa.binary()))


def copy_cells(fields: pa.BinaryArray) -> Cells:
    return Cells.of(changed_where_found(fields, "\\", without_copy_escapes), Notation.TEXT)


def _parsed_as(kind: pa.DataType) -> pa.DataType:
    if types.is_decimal(kind):  # Floats are parsed in half the time.
        return pa.float64() if kind.precision <= EXACT_DIGITS else pa.binary()
    return kind if types.is_primitive(kind) and not types.is_time(kind) else pa.binary()


def _parsed(lines: bytes, width: int, kinds: Mapping[int, pa.DataType]) -> RawColumns:
    chosen = {str(number): kind for number, kind in kinds.items()} or {"0": pa.binary()}
    bad = []

    def skip(row: csv.InvalidRow) -> str:
        bad.append(row.number)
        return "skip"

    # Arrow would drop a byte order mark that begins the first value.
    is_marked = lines.startswith(b"\xef\xbb\xbf")
    names = list(map(str, range(width)))
    table = csv.read_csv(
        pa.BufferReader(b"\n" + lines if is_marked else lines),
        csv.ReadOptions(
            use_threads=False, block_size=len(lines) + 2, skip_rows=is_marked, column_names=names
        ),
        csv.ParseOptions(
            delimiter="\t", quote_char=False, ignore_empty_lines=width > 1, invalid_row_handler=skip
        ),
        csv.ConvertOptions(column_types=chosen, include_columns=list(chosen), **_VALUES),
    )
    arrays = (c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns)
    return RawColumns(dict(zip(kinds, arrays, strict=False)), len(table), len(bad))


def _decimals(floats: pa.Array, kind: pa.DataType) -> pa.Array:
    values = (pc.fill_null(floats, 0.0) if floats.null_count else floats).to_numpy()
    if not np.abs(values).max(initial=0) < 10.0 ** (kind.precision - kind.scale):
        raise pa.ArrowInvalid
    unscaled = np.rint(values * 10.0**kind.scale)
    if (unscaled / 10.0**kind.scale != values).any():
        raise pa.ArrowInvalid
    low_words = unscaled.astype(np.int64)
    words = pa.py_buffer(np.column_stack((low_words, low_words >> 63)))
    return pa.Array.from_buffers(kind, len(floats), [floats.buffers()[0], words])
