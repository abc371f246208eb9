"""Reads MySQL's rows from their packets into Arrow. The driver would make an object of each value.

A row is one packet, in which each value follows its length. PyMySQL still reads every packet that
is not a plain row in its buffer, so errors, huge rows and the result's end remain its concern.

PyMySQL has no public way to a result's bytes, so this uses private members, and pyproject.toml
bounds its version. Every test that reads from MariaDB passes through all of them.
"""

from collections.abc import Iterator
from contextlib import suppress
from struct import Struct
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from leadline.sources.databases.readings import Reading
from leadline.sources.databases.sink import Sink

_BUFFER_BYTES = 1 << 20
_BLOCK_BYTES = 4 << 20
_HEAD = Struct("<IB")
"""Three bytes of a packet's length and one of its number, and then the first of its content."""
_NULL, _END = 0xFB, 0xFE
_LENGTH_BYTES = {0xFC: 2, 0xFD: 3, 0xFE: 8}
"""After one of these, so many bytes hold a value's length. A lower byte is the length itself."""
_TIMESTAMP = 7
"""Its code in the protocol."""

Places = NDArray[np.int64]


def read(cursor: Any, sql: str, sink: Sink) -> None:
    connection = cursor.connection
    if connection.open:  # Its own buffer holds only a few rows, and between statements none.
        connection._rfile.close()
        connection._rfile = connection._sock.makefile("rb", _BUFFER_BYTES)
    try:
        cursor.execute(sql)
        result = cursor._result
        for block, starts in _blocks(connection, result):
            columns = enumerate(_columns(block, starts, result.field_count))
            sink.add_arrays([_decoded(values, n, result, sink) for n, values in columns])
    finally:
        if not connection.open and cursor._result:  # Its finalisers would go on reading.
            cursor._result.unbuffered_active = False


def _blocks(connection: Any, result: Any) -> Iterator[tuple[bytearray, Places]]:
    """Some megabytes of rows at a time, and where each row starts."""
    block, starts = bytearray(), list[int]()
    while result.unbuffered_active:
        _take_buffered(connection, block, starts)
        packet = connection._read_packet()
        if result._check_packet_is_eof(packet):
            result.unbuffered_active, result.connection = False, None
        else:
            starts.append(len(block))
            block += packet.get_all_data()
        if starts and (len(block) >= _BLOCK_BYTES or not result.unbuffered_active):
            yield block, np.array(starts, np.int64)
            block, starts = bytearray(), []


def _take_buffered(connection: Any, block: bytearray, starts: list[int]) -> None:
    """Moves the whole rows that have arrived to the block."""
    buffered = b""
    with suppress(OSError):  # The driver meets it next, and reports a lost connection.
        buffered = connection._rfile.peek()
    place, size, before, shift = 0, len(buffered), len(starts), len(block) + 4
    while place + 4 < size:
        head, first = _HEAD.unpack_from(buffered, place)
        end = place + 4 + (head & 0xFFFFFF)
        if first >= _END or end > size:
            break
        starts.append(place + shift)
        place = end
    block += connection._rfile.read(place)
    connection._next_seq_id = (connection._next_seq_id + len(starts) - before) % 256


def _columns(block: bytearray, places: Places, count: int) -> Iterator[pa.Array]:
    """The bytes of each column's values. It steps through all the rows at once."""
    data, buffer = np.frombuffer(block, np.uint8), pa.py_buffer(block)
    every_other = np.arange(0, 2 * len(places), 2)
    for _ in range(count):
        first, starts = data[places], places + 1
        is_null = first == _NULL
        lengths = np.where(is_null, 0, first).astype(np.int64)
        for marker, width in _LENGTH_BYTES.items():
            if len(long := np.flatnonzero(first == marker)):
                digits = data[starts[long, None] + np.arange(width)]
                lengths[long] = digits @ 256 ** np.arange(width)
                starts[long] += width
        places = starts + lengths
        # An array of the values and of all that lies between them needs no copy.
        offsets = pa.py_buffer(np.column_stack((starts, places)).ravel())
        pieces = pa.Array.from_buffers(
            pa.large_binary(), 2 * len(places) - 1, [None, offsets, buffer]
        )
        yield pieces.take(pa.array(every_other, mask=is_null)).cast(pa.binary())


def _decoded(values: pa.Array, column: int, result: Any, sink: Sink) -> pa.Array:
    """The server's text, which Arrow parses, or bytes where they are wanted."""
    reading, (encoding, _) = sink.readings[column], result.converters[column]
    if encoding is None and reading.arrow == pa.binary():
        return values
    if encoding in ("ascii", "utf8"):
        with suppress(pa.ArrowInvalid):
            return _in_utc(values.cast(pa.string()), reading, result.fields[column].type_code)
    objects = values.to_pylist()
    if encoding:
        objects = [None if each is None else each.decode(encoding) for each in objects]
    return sink.array(objects, reading, sink.schema.names[column])


def _in_utc(text: pa.Array, reading: Reading, code: int) -> pa.Array:
    """A TIMESTAMP's text names no zone."""
    is_moment = code == _TIMESTAMP and pa.types.is_temporal(reading.arrow)
    return text.cast(pa.timestamp("us")) if is_moment else text
