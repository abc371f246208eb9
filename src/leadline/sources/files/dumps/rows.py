"""Cuts a run of rows into columns. NumPy finds where the values lie, and Arrow copies them out."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from leadline.sources.files.dumps.syntax import SqlSyntax

Places = NDArray[np.signedinteger]
Mask = NDArray[np.bool_]

_TAB, _NEWLINE, _RETURN, _QUOTE, _OPEN, _CLOSE, _COMMA, _MINUS, _BACKSLASH = b"\t\n\r'(),-\\"
_BETWEEN_ROWS = re.compile(rb"(?:[\s,;\0]|GO)*")
_OPENS_QUOTE_OR_COMMENT = np.isin(np.arange(256), list(b'"#$*['))


@dataclass(frozen=True)
class RawRows:
    """Rows of values as they are written."""

    text: bytes
    bounds: Places
    """The start and the end of each value, in turn."""
    ends_row: Mask
    width: int
    is_null: Mask | None = None

    def __len__(self) -> int:
        return len(self._firsts)

    @property
    def bad_rows(self) -> int:
        """Those with another number of values than `width`, which are left out."""
        return int(np.count_nonzero(self.ends_row)) - len(self)

    def column(self, number: int) -> pa.BinaryArray:
        wanted = self._firsts + number
        is_null = None if self.is_null is None else self.is_null[wanted]
        places = pa.array(2 * wanted, mask=is_null if np.any(is_null) else None)
        return pc.take(_pieces(self.text, self.bounds), places, boundscheck=False)

    @cached_property
    def _firsts(self) -> Places:
        ends = np.flatnonzero(self.ends_row) + 1
        firsts: Places = ends[np.diff(ends, prepend=0) == self.width] - self.width
        return firsts


def _pieces(text: bytes, bounds: Places) -> pa.BinaryArray:
    """What lies between each bound and the next, without a copy."""
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.binary(), max(len(bounds) - 1, 0), buffers)


def _in_turn(starts: Places, ends: Places) -> Places:
    bounds = np.empty(2 * len(ends), np.int32)
    bounds[::2], bounds[1::2] = starts, ends
    return bounds


def split_copy(lines: bytes, width: int) -> RawRows:
    """A tab or a line break within a value is written as an escape, so each one ends a value."""
    data = np.frombuffer(lines, np.uint8)
    ends: Places = np.flatnonzero(data <= _NEWLINE)
    signs = data.take(ends)
    if signs.min() < _TAB:
        ends, signs = ends[signs >= _TAB], signs[signs >= _TAB]
    ends_row = signs == _NEWLINE
    bounds: Places = np.empty(2 * len(ends), np.int32)
    starts = bounds[::2]
    starts[0], bounds[1::2] = 0, ends
    np.add(bounds[1:-1:2], 1, out=starts[1:])
    breaks = np.flatnonzero(ends_row)
    bounds[2 * breaks + 1] -= data[ends[breaks] - 1] == _RETURN
    ends = bounds[1::2]
    if width > 1 and (is_blank := _are_blank_lines(breaks, starts, ends)).any():
        kept = np.delete(np.arange(len(ends)), breaks[is_blank])
        starts, ends, ends_row = starts[kept], ends[kept], ends_row[kept]
        bounds = _in_turn(starts, ends)
    is_null = _are_null(data, starts, ends) if b"\\" in lines else None
    return RawRows(lines, bounds, ends_row, width, is_null)


def _are_blank_lines(breaks: Places, starts: Places, ends: Places) -> Mask:
    is_blank: Mask = (np.diff(breaks, prepend=-1) == 1) & (starts[breaks] == ends[breaks])
    return is_blank


def _are_null(data: NDArray[np.uint8], starts: Places, ends: Places) -> Mask:
    is_null: Mask = ends - starts == 2
    short = starts[is_null]
    is_null[is_null] = (data[short] == _BACKSLASH) & (data[short + 1] == ord("N"))
    return is_null


def split_inserts(rows: bytes, head: bytes, width: int, syntax: SqlSyntax) -> RawRows:
    """`rows` goes from a row's bracket to another's, over statements that `head` begins."""
    has_escaped_quote = syntax.is_postgresql and not syntax.backslashes and b"\\'" in rows
    plain = None if has_escaped_quote else _plain_rows(rows.replace(head, b"\0"), width, syntax)
    return _any_rows(rows, width, syntax) if plain is None else plain


def _any_rows(rows: bytes, width: int, syntax: SqlSyntax) -> RawRows:
    """Value by value, which is ten times slower."""
    values = syntax.value.findall(rows, 1)
    sizes = np.fromiter(map(len, values), np.int32, len(values))
    text, ends = b"".join(values), sizes.cumsum() - 1
    ends_row = np.frombuffer(text, np.uint8)[ends] == _CLOSE
    return RawRows(text, _in_turn(ends + 1 - sizes, ends), ends_row, width)


def _plain_rows(rows: bytes, width: int, syntax: SqlSyntax) -> RawRows | None:
    """None unless `'` is the only quote, so that counting tells what lies within a text.

    A zero byte stands for each statement's head.
    """
    data = np.frombuffer(rows, np.uint8)
    # The ranges are "#$%&'()*+,- and [\.
    places = np.flatnonzero((data - ord('"') <= 11) | (data - ord("[") <= 1) | (data == 0))
    signs = data.take(places)
    is_quote = signs == _QUOTE
    if syntax.backslashes:
        is_quote[_escaped(places, signs)] = False
    is_text = np.logical_xor.accumulate(is_quote) | is_quote
    if (is_text & (signs == 0)).any():
        return None
    outside = np.flatnonzero(~is_text)
    places, signs = places.take(outside), signs.take(outside)
    if _OPENS_QUOTE_OR_COMMENT[signs].any() or _MINUS in data[places[signs == _MINUS] - 1]:
        return None
    opens, closes = signs == _OPEN, signs == _CLOSE
    depths = np.cumsum(opens.view(np.int8) - closes.view(np.int8), dtype=np.int8)
    parts = (signs == _COMMA) & (depths == 1)
    starts = places[parts | (opens & (depths == 1))] + 1
    ends_value = parts | (closes & (depths == 0))
    ends, ends_row = places[ends_value], closes[ends_value]
    if len(starts) != len(ends):
        return None
    gaps = _in_turn(ends[ends_row][:-1] + 1, starts[1:][ends_row[:-1]] - 1)
    between = _pieces(rows, gaps).take(np.arange(0, len(gaps), 2)).unique().to_pylist()
    is_plain = all(map(_BETWEEN_ROWS.fullmatch, between))
    return RawRows(rows, _in_turn(starts, ends), ends_row, width) if is_plain else None


def _escaped(places: Places, signs: NDArray[np.uint8]) -> Places:
    """The numbers of the signs that follow an odd number of backslashes."""
    slashes = np.flatnonzero(signs[:-1] == _BACKSLASH)
    at = places[slashes]
    run_starts = np.maximum.accumulate(np.where(np.diff(at, prepend=-2) > 1, at, 0))
    escaping = slashes[(at - run_starts) % 2 == 0]
    escaped: Places = escaping[places[escaping + 1] == places[escaping] + 1] + 1
    return escaped
