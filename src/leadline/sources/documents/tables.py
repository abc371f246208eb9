"""Binary tables and property lists inside a document, as text: each value after its name."""

import plistlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from io import BytesIO
from itertools import chain

import pyarrow as pa

from leadline.arrays.types import python_values
from leadline.arrays.utf8 import escape_invalid, is_valid_text
from leadline.model.quoting import quoted
from leadline.sources.documents.limits import Budget
from leadline.sources.documents.pieces import Part, Piece
from leadline.sources.documents.sheets import number_text, row_texts
from leadline.sources.limits import metered

_BATCH_ROWS = 1024
_VALUE_BYTES = 16
"""What any value costs of the budget, since even an empty one takes time."""


def read_parquet(content: bytes, budget: Budget) -> Iterator[Piece]:
    from leadline.sources.batches.parquet import group_batches, open_parquet

    file = open_parquet(stream := pa.BufferReader(content))
    groups = map(file.metadata.row_group, numbers := range(file.num_row_groups))
    budget.spend(sum(max(g.total_byte_size, g.num_rows * g.num_columns) for g in groups))
    return _arrow_rows(group_batches(stream, file, numbers, _BATCH_ROWS), len(content), budget)


def read_orc(content: bytes, budget: Budget) -> Iterator[Piece]:
    from pyarrow import orc

    from leadline.sources.batches.orc import stripe_batches

    file = orc.ORCFile(pa.BufferReader(content))
    budget.spend(file.nrows * len(file.schema))
    batches = (batch for stripe in range(file.nstripes) for batch in stripe_batches(file, stripe))
    return _arrow_rows(batches, len(content), budget)


def read_avro(content: bytes, budget: Budget) -> Iterator[Piece]:
    from leadline.sources.batches.avro import record_batches

    return _rows(chain.from_iterable(record_batches(BytesIO(content), len(content))), budget)


def read_sqlite(content: bytes, budget: Budget) -> Iterator[Piece]:
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as database:
        # SQLite opens no image that is marked as having a write-ahead log.
        database.deserialize(content[:18] + b"\1\1" + content[20:])
        database.text_factory = bytes
        database.row_factory = sqlite3.Row
        tables = database.execute("SELECT name FROM sqlite_schema WHERE type='table' AND rootpage")
        for number, (name,) in enumerate(tables.fetchall(), 1):
            rows = map(dict, database.execute(f"SELECT * FROM {quoted(name.decode())}"))
            yield Part(f"table {number}", _rows(rows, budget))


def _leaves(value: object, budget: Budget, name: object = "") -> Iterator[str]:
    budget.spend(_VALUE_BYTES)
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, budget, key)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item, budget, name)
    elif isinstance(value, bytes):
        yield f"{name}: {value.decode(errors='replace')}"
    elif value is not None:
        yield f"{name}: {number_text(value) if isinstance(value, float) else value}"


def _arrow_rows(batches: Iterable[pa.RecordBatch], size: int, budget: Budget) -> Iterator[Piece]:
    arrays = (batch.to_struct_array() for batch in metered(batches, size))
    valid = (array if is_valid_text(array) else escape_invalid(array)[0] for array in arrays)
    return _rows((row for array in valid for row in python_values(array)), budget)


def _rows(rows: Iterable[object], budget: Budget) -> Iterator[Piece]:
    return row_texts((_leaves(row, budget) for row in rows), budget)


def read_plist(content: bytes, budget: Budget) -> Iterator[Piece]:
    yield from row_texts(([leaf] for leaf in _leaves(plistlib.loads(content), budget)), budget)
