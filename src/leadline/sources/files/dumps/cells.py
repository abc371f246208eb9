"""A column's values in one run of rows, before they have a type."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import reduce
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from leadline.arrays.utf8 import bytes_of


class Notation(IntEnum):
    """How a value was written."""

    TEXT = 0
    NUMBER = 1
    BYTES = 2
    BITS = 3
    BOOLEAN = 4
    EXPRESSION = 5
    """Only a database could work it out, so it stays as it was written."""


@dataclass(frozen=True)
class Cells:
    values: pa.BinaryArray
    """Without quotes and escapes."""
    kinds: NDArray[np.int8]

    @classmethod
    def of(cls, values: pa.BinaryArray, kind: Notation) -> Self:
        return cls(values, np.full(len(values), kind, np.int8))

    def are(self, kind: Notation) -> pa.BooleanArray:
        return pa.array(self.kinds == kind.value)

    def filled(self, kind: Notation) -> pa.BooleanArray:
        return pc.and_(self.are(kind), self.values.is_valid())

    def count(self, kind: Notation) -> int:
        return int(np.count_nonzero(self.kinds == kind.value))

    def __iter__(self) -> Iterator[tuple[int, bytes | None]]:
        return zip(self.kinds.tolist(), self.values.to_pylist(), strict=True)


@dataclass(frozen=True)
class RawColumns:
    """The columns of a run of rows, by their places in a row. Binary ones are as written."""

    columns: dict[int, pa.Array]
    rows: int
    bad_rows: int
    """Those with another number of values than the table has columns. They are left out."""


def changed(values: pa.Array, where: pa.BooleanArray, change: Callable[[Any], Any]) -> pa.Array:
    """Calls a Python function once for each distinct value that needs it."""
    if not where.true_count:
        return values
    where = where.fill_null(False)
    coded = values.filter(where).dictionary_encode()
    results = pa.array(map(change, coded.dictionary.to_pylist()), values.type)
    return pc.replace_with_mask(values, where, results.take(coded.indices))


def changed_where_found(values: pa.Array, signs: str, change: Callable[[bytes], bytes]) -> pa.Array:
    """Most columns hold none of the signs, which one look at all their bytes shows."""
    content = bytes_of(values)[0].tobytes()
    masks = [pc.match_substring(values, sign) for sign in signs if ord(sign) in content]
    return changed(values, reduce(pc.or_, masks), change) if masks else values
