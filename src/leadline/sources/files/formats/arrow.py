"""Arrow's files and streams, and Feather."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyarrow import feather, ipc

from leadline.model.reading import ReadLog
from leadline.sources import limits
from leadline.sources.files.file import File
from leadline.sources.files.formats.nesting import Flattening
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import BATCH_ROWS, Found, Table

_FRAMES = (0x184D2204, 0xFD2FB528)
"""The first four bytes of LZ4's and of Zstandard's."""
_FREE_BUFFER = 1 << 20
_NO_SIZE = 1 << 44
"""A larger number is a chance match among packed bytes."""


@dataclass(frozen=True, kw_only=True)
class ArrowTable(Table):
    title = "Arrow"

    flattening: Flattening

    def complete(self, room: int) -> Table:
        _check_packed_buffers(self.file)
        return self

    def read(self, part: None, columns: Sequence[str], log: ReadLog) -> Iterator[pa.RecordBatch]:
        positions = self.flattening.needed(columns)
        with _opened(self.file) as (_, batches):
            for batch in limits.metered(_checked(batches, positions), self.file.stored_size):
                yield self.flattening.apply(batch, positions, log)


def inspect(file: File, options: FileOptions) -> list[Found]:
    with _opened(file) as (schema, _):
        flattening = Flattening(schema)
    return [ArrowTable(file=file, fields=flattening.fields, flattening=flattening)]


@contextmanager
def _opened(file: File) -> Iterator[tuple[pa.Schema, Iterator[pa.RecordBatch]]]:
    start = file.head()[:6]
    with file.open_native() as stream:
        if start == b"ARROW1":
            reader = ipc.open_file(stream)
            yield reader.schema, map(reader.get_batch, range(reader.num_record_batches))
        elif start.startswith(b"FEA1"):
            table = feather.read_table(pa.BufferReader(file.content()))
            yield table.schema, iter(table.to_batches())
        else:
            reader = ipc.open_stream(stream)
            yield reader.schema, iter(reader)


def _checked(batches: Iterator[pa.RecordBatch], positions: list[int]) -> Iterator[pa.RecordBatch]:
    """Arrow trusts a file's offsets, and would crash on damaged ones."""
    for batch in batches:
        own = batch.select(positions)
        own.validate(full=True)
        for start in range(0, len(own), BATCH_ROWS):
            yield own.slice(start, BATCH_ROWS)


def _check_packed_buffers(file: File) -> None:
    """Arrow unpacks a batch unasked. A packed buffer is aligned, and begins with its full size."""
    meter, left = limits.Meter(limits.unpacked(file.stored_size)), b""
    for block in file.blocks():
        held = left + block
        words = np.frombuffer(held, "<u8", len(held) // 8)
        sizes = words[:-1][np.isin(words[1:] & 0xFFFFFFFF, _FRAMES)]
        for size in sizes[(sizes > _FREE_BUFFER) & (sizes < _NO_SIZE)].tolist():
            limits.BLOCK.check(size)
            meter.charge(size)
        left = held[max(len(words) - 1, 0) * 8 :]
