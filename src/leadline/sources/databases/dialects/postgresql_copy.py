"""Reads PostgreSQL's rows by COPY as CSV, which Arrow parses. No Python code runs for a row."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from psycopg2.extensions import encodings
from pyarrow import csv

from leadline.arrays.types import INFINITE_DATE, INFINITE_TIMESTAMP
from leadline.model.errors import DatasetError
from leadline.sources.databases.sink import Sink, misfit_error

_BLOCK_BYTES = 4 << 20
_LINES = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)


def read(cursor: Any, sql: str, sink: Sink) -> None:
    parser = _Parser(sink, encodings[cursor.connection.encoding])
    block = bytearray()

    def write(row: bytes) -> None:
        """The driver writes row by row. A `BufferedWriter` would take a lock for each."""
        block.extend(row)
        if len(block) >= _BLOCK_BYTES:
            parser.parse(block)
            block.clear()

    cursor.copy_expert(f"copy ({sql}) to stdout (format csv)", SimpleNamespace(write=write))
    if block:
        parser.parse(block)
    if parser.rows != cursor.rowcount:
        raise DatasetError(f"PostgreSQL sent {cursor.rowcount:,} rows, and {parser.rows:,} came.")


class _Parser:
    def __init__(self, sink: Sink, encoding: str) -> None:
        self._sink, self._encoding = sink, encoding
        self.rows = 0
        kinds = {str(n): pa.string() if r.decode else r.arrow for n, r in enumerate(sink.readings)}
        # It also keeps Arrow from dropping a byte order mark that begins the first value.
        self._header = f"{','.join(kinds)}\n".encode()
        self._values = csv.ConvertOptions(
            check_utf8=False,  # The server has checked it, or Python has just encoded it.
            column_types=kinds,
            null_values=[""],
            true_values=["t"],
            false_values=["f"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        )

    def parse(self, block: bytearray) -> None:
        is_utf8 = self._encoding == encodings["UTF8"]
        text = self._header + (block if is_utf8 else str(block, self._encoding).encode())
        whole = csv.ReadOptions(use_threads=False, block_size=len(text) + 1)
        try:
            table = csv.read_csv(pa.BufferReader(text), whole, _LINES, self._values)
        except pa.ArrowInvalid as error:
            number = str(error).partition("column #")[2].partition(":")[0]
            raise misfit_error(self._sink.schema.names[int(number)]) from None
        self.rows += len(table)
        self._sink.add_table(table)


def with_infinities(text: pa.Array, kind: pa.DataType) -> pa.Array:
    try:
        return text.cast(kind)
    except pa.ArrowInvalid:
        side = pc.index_in(text, pa.array(["infinity", "-infinity"]))
    is_date = kind == pa.date32()
    end = INFINITE_DATE if is_date else INFINITE_TIMESTAMP
    ends = pa.array([end, -end], pa.int32() if is_date else pa.int64()).view(kind)
    return pc.coalesce(ends.take(side), pc.if_else(side.is_null(), text, None).cast(kind))


def from_hex(text: pa.Array, kind: pa.DataType) -> pa.Array:
    validity, offsets, digits = text.buffers()
    ends = np.frombuffer(offsets, np.int32, len(text) + 1)
    data = bytes.fromhex(str(digits[: int(ends[-1])], "ascii"))
    return pa.Array.from_buffers(kind, len(text), [validity, *map(pa.py_buffer, (ends // 2, data))])


def from_json(text: pa.Array, kind: pa.DataType) -> pa.Array:
    """Each value is a JSON list of texts."""
    from pyarrow import json

    lines = pc.binary_join_element_wise('{"v":', text.fill_null("null"), "}\n", "")
    data = lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]
    table = json.read_json(
        pa.BufferReader(data),
        json.ReadOptions(use_threads=False, block_size=len(data) + 1),
        json.ParseOptions(pa.schema([("v", pa.list_(pa.string()))])),
    )
    return table["v"].combine_chunks().cast(kind)
