"""Cuts the rows of INSERT statements into columns of literals."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from leadline.sources.files.dumps.cells import RawColumns
from leadline.sources.files.dumps.syntax import SqlSyntax

Places = NDArray[np.signedinteger]

_QUOTE, _OPEN, _CLOSE, _COMMA, _MINUS, _BACKSLASH = b"'(),-\\"
_BETWEEN_ROWS = re.compile(rb"(?:[\s,;\0]|GO)*")
_OPENS_QUOTE_OR_COMMENT = np.isin(np.arange(256), list(b'"#$*['))


class _Values(NamedTuple):
    """Where all the values lie in a text, in their order."""

    text: bytes
    starts: Places
    ends: Places
    ends_row: NDArray[np.bool_]


def split_inserts(
    rows: bytes, head: bytes, width: int, wanted: Iterable[int], syntax: SqlSyntax
) -> RawColumns:
    """`rows` goes from a row's bracket to another's, over statements that `head` begins."""
    text, starts, ends, ends_row = _by_counting(rows, head, syntax) or _by_pattern(rows, syntax)
    pieces = _pieces(text, starts, ends)
    row_ends = np.flatnonzero(ends_row) + 1
    firsts = row_ends[np.diff(row_ends, prepend=0) == width] - width
    columns = {n: pc.take(pieces, 2 * (firsts + n), boundscheck=False) for n in wanted}
    return RawColumns(columns, len(firsts), len(row_ends) - len(firsts))


def _pieces(text: bytes, starts: Places, ends: Places) -> pa.BinaryArray:
    """Each stretch and then the gap after it, which needs no copy."""
    bounds = np.empty(2 * len(starts), np.int32)
    bounds[::2], bounds[1::2] = starts, ends
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.binary(), max(len(bounds) - 1, 0), buffers)


def _by_pattern(rows: bytes, syntax: SqlSyntax) -> _Values:
    """It takes rows of any form, one value at a time."""
    values = syntax.value.findall(rows, 1)
    sizes = np.fromiter(map(len, values), np.int32, len(values))
    text, ends = b"".join(values), sizes.cumsum() - 1
    return _Values(text, ends + 1 - sizes, ends, np.frombuffer(text, np.uint8)[ends] == _CLOSE)


def _by_counting(rows: bytes, head: bytes, syntax: SqlSyntax) -> _Values | None:
    """Several times quicker: a sign lies within a text if an odd number of quotes precede it.

    None where the rows have comments or other kinds of quotes, which would upset the count.
    """
    if syntax.is_postgresql and not syntax.backslashes and b"\\'" in rows:  # As in E'\''.
        return None
    text = rows.replace(head, b"\0")
    data = np.frombuffer(text, np.uint8)
    # The ranges are "#$%&'()*+,- and [\.
    places = np.flatnonzero((data - ord('"') <= 11) | (data - ord("[") <= 1) | (data == 0))
    signs = data.take(places)
    is_quote = signs == _QUOTE
    if syntax.backslashes:
        is_quote[_escaped(places, signs)] = False
    is_text = np.logical_xor.accumulate(is_quote) | is_quote
    if (is_text & (signs == 0)).any():  # What looked like a head was part of a value.
        return None
    outside = np.flatnonzero(~is_text)
    places, signs = places.take(outside), signs.take(outside)
    if _OPENS_QUOTE_OR_COMMENT.take(signs).any() or _MINUS in data[places[signs == _MINUS] - 1]:
        return None
    opens, closes = signs == _OPEN, signs == _CLOSE
    depths = np.cumsum(opens.view(np.int8) - closes.view(np.int8), dtype=np.int8)
    commas = (signs == _COMMA) & (depths == 1)
    starts = places[commas | (opens & (depths == 1))] + 1
    ends_value = commas | (closes & (depths == 0))
    ends, ends_row = places[ends_value], closes[ends_value]
    if len(starts) != len(ends):
        return None
    gaps = _pieces(text, ends[ends_row][:-1] + 1, starts[1:][ends_row[:-1]] - 1)
    distinct = gaps.take(np.arange(0, len(gaps), 2)).unique().to_pylist()
    if not all(map(_BETWEEN_ROWS.fullmatch, distinct)):
        return None
    starts += data.take(starts) <= ord(" ")  # Many programs put a space or a tab after each comma.
    return _Values(text, starts, ends, ends_row)


def _escaped(places: Places, signs: NDArray[np.uint8]) -> Places:
    """The numbers of the signs that follow an odd number of backslashes."""
    slashes = np.flatnonzero(signs[:-1] == _BACKSLASH)
    at = places[slashes]
    run_starts = np.maximum.accumulate(np.where(np.diff(at, prepend=-2) > 1, at, 0))
    escaping = slashes[(at - run_starts) % 2 == 0]
    escaped: Places = escaping[places[escaping + 1] == places[escaping] + 1] + 1
    return escaped
