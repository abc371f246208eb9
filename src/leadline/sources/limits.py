"""How much of a table's file is read. One past a limit is refused, in words that name the limit.

A reader calls `check` on a size that it knows beforehand, and charges a `Meter` with sizes that it
learns as it goes. One that yields Arrow batches from a packed format passes them through `metered`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.types import elements, is_binary, is_text, is_view
from leadline.model.errors import DatasetError

MAX_EXPANSION = 500
"""How many times its own size a file may unpack to, beyond `FREE_BYTES`."""
FREE_BYTES = 64 << 20
FREE_CELL_BYTES = 1024
"""A column of one short text packs to nearly nothing, so only longer cells count as unpacked."""


@dataclass
class Limit:
    most: int
    refusal: str

    def check(self, amount: float, advice: str = "") -> None:
        if amount > self.most:
            raise DatasetError(f"{self.refusal} {advice}".rstrip())

    def capped(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """The same blocks, until their sum is past the limit."""
        meter = Meter(self)
        for block in blocks:
            meter.charge(len(block))
            yield block


@dataclass
class Meter:
    """A running total that must stay within a limit."""

    limit: Limit
    total: int = 0

    def charge(self, amount: int) -> None:
        self.total += amount
        self.limit.check(self.total)


RECORD = Limit(64 << 20, "A record is larger than the limit of 64 MiB.")
"""In bytes, of a row in any format, and so of any field."""
BLOCK = Limit(256 << 20, "One of its blocks unpacks to more than the limit of 256 MiB.")
"""In bytes, of a part that a library unpacks at once."""
WHOLE_FILE = Limit(1 << 30, "It must be read whole, and is over the limit of 1 GiB.")
"""In bytes, once it is unpacked."""
YAML = Limit(32 << 20, "YAML must be read whole, and this is over the limit of 32 MiB.")
SHEET_TEXT = Limit(512 << 20, "A sheet's cells hold more text than the limit of 512 MiB.")
ITEMS = Limit(2_000_000, "A record's arrays hold more than the limit of 2 million items.")
NESTING = Limit(64, "Its records nest deeper than the limit of 64 levels.")
COLUMNS = Limit(20_000, "It has more than the limit of 20,000 columns.")
CELLS = Limit(10**8, "A sheet spans more than the limit of 100 million cells.")
EMPTY_CELLS = Limit(
    25_000_000,
    "Its sheets span more than the limit of 25 million empty cells. Clear the stray cells.",
)


def unpacked(size: int) -> Limit:
    """The bytes that a file of this size may unpack to."""
    refusal = f"It unpacks to more than the limit of {MAX_EXPANSION} times its size."
    return Limit(FREE_BYTES + MAX_EXPANSION * size, refusal)


def metered(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.RecordBatch]:
    """The batches of a file of this size, unless they unpack too far or hold too large a field."""
    meter = Meter(unpacked(size))
    for batch in batches:
        free = FREE_CELL_BYTES * batch.num_rows * batch.num_columns
        held = batch.get_total_buffer_size()  # It is quick, but counts all of a sliced buffer.
        if held > min(free, RECORD.most):
            held = batch.nbytes
        if held > RECORD.most:
            RECORD.check(max(map(longest_value, batch.columns)))
        meter.charge(max(held - free, 0))
        yield batch


def longest_value(array: pa.Array) -> int:
    """In bytes, of a flat column or one of lists. Values of a fixed size count as none."""
    values = elements(array)
    if pa.types.is_dictionary(values.type):
        values = values.dictionary
    if is_view(values.type):
        values = values.cast(pa.large_binary())
    if not (is_text(values.type) or is_binary(values.type)):
        return 0
    return int(pc.max(pc.binary_length(values)).as_py() or 0)
