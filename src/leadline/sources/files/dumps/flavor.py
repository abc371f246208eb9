"""What a dump's dialect does unless its own file says otherwise.

A column is read in the types that its database's `Dialect` would choose, so that a dump and its
database give the same rows.
"""

import re
from collections.abc import Sequence
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.utf8 import escape_invalid, is_valid_text
from leadline.model.reading import ReadLog
from leadline.sources.base import Address
from leadline.sources.databases import readings as r
from leadline.sources.databases.dialect import Dialect
from leadline.sources.databases.readings import Reading
from leadline.sources.files.dumps.cells import Cells, Notation, changed
from leadline.sources.files.dumps.declarations import DeclaredColumn, DeclaredTable
from leadline.sources.files.dumps.syntax import SqlSyntax

MISFITS = (pa.ArrowException, ValueError, OverflowError)
"""What `decode` raises where a value does not suit a reading."""

_FALSE_AND_TRUE = pa.array(["f", "t", "0", "1", "false", "true", "n", "y", "no", "yes"])


class Flavor:
    """Made from the first bytes of a script, and picklable."""

    title: str
    syntax: SqlSyntax
    dialect_class: type[Dialect] = Dialect
    signs: re.Pattern[bytes]
    """What only a script in this dialect is likely to hold."""
    frames: Sequence[tuple[re.Pattern[bytes], re.Pattern[bytes]]] = ()
    """A dump that begins with the first of a pair is whole only if it ends with the second."""
    default_schema = ""
    """Empty where a database has no schemas."""
    lists_indexes = False
    """CREATE TABLE may list indexes among the columns."""
    keys_forbid_nulls = True

    def __init__(self, head: bytes) -> None:
        pass

    @cached_property
    def dialect(self) -> Dialect:
        """It never connects."""
        return self.dialect_class(Address(""))

    def is_whole(self, head: bytes, tail: bytes) -> bool:
        return all(end.search(tail) for start, end in self.frames if start.search(head))

    def is_internal(self, table: str) -> bool:
        return False

    def native_type(self, declared: str) -> str:
        """As the database's own catalog would spell it."""
        return declared

    def collation(self, column: DeclaredColumn, table: DeclaredTable) -> str | None:
        return column.collation

    def readings(self, native_type: str) -> list[Reading]:
        """The last one suits any value, for a script may hold what a database would refuse."""
        return [*self.dialect.readings(native_type), r.UNTYPED] if native_type else [r.UNTYPED]

    def may_misfit(self, reading: Reading) -> bool:
        return not pa.types.is_string(reading.arrow)

    def type_notes(self, name: str, native_type: str) -> list[str]:
        """What a dump loses of a column of this type."""
        return []

    def decode(self, cells: Cells, native_type: str, reading: Reading, log: "ValueLog") -> pa.Array:
        if reading.arrow == pa.binary() and not cells.count(Notation.EXPRESSION):
            return self.binary(cells)
        text = self.respelt(self.text(cells, log), native_type, reading)
        return self.parsed(text, reading)

    def binary(self, cells: Cells) -> pa.Array:
        return cells.values

    def text(self, cells: Cells, log: "ValueLog") -> pa.Array:
        values = cells.values
        if cells.count(Notation.BYTES):
            values = changed(values, cells.are(Notation.BYTES), lambda v: rb"\x" + v.hex().encode())
        return log.valid(values)

    def respelt(self, text: pa.Array, native_type: str, reading: Reading) -> pa.Array:
        """As the database would send the values to Leadline."""
        return text

    def parsed(self, text: pa.Array, reading: Reading) -> pa.Array:
        if reading.arrow == pa.bool_():
            places = pc.index_in(pc.ascii_lower(text), _FALSE_AND_TRUE)
            if places.null_count > text.null_count:
                raise ValueError
            return pc.bit_wise_and(places, 1).cast(pa.bool_())
        if reading.arrow == pa.binary():
            raise ValueError
        return (reading.decode or r.parsed)(text, reading.arrow)


def without_inner_spaces(native_type: str) -> str:
    """`numeric (9, 2)` is `numeric(9,2)`."""
    return re.sub(r"\s*([(,])\s*|\s+(?=\))", r"\1", native_type)


class ValueLog:
    """What is noticed in the values of one column."""

    def __init__(self, column: str, log: ReadLog) -> None:
        self.column, self.log = column, log

    def valid(self, values: pa.Array) -> pa.Array:
        text = values.view(pa.string())
        if is_valid_text(text):
            return text
        text, count = escape_invalid(text)
        what = rf"Values of {self.column} with bytes that are not UTF-8, kept as \x escapes"
        self.log.add(what, count)
        return text
