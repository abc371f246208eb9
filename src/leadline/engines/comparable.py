"""Carries Arrow values through a SQL engine unchanged.

Engines cut nanoseconds, refuse far dates and lack wide decimals. They only compare and group
here, so such values travel as integers or text.
"""

import pyarrow as pa
from pyarrow import types

from leadline.arrays.text import canonical_text
from leadline.arrays.types import elements, is_narrow_decimal, is_text, plain, ticks, unscaled


def to_comparable(array: pa.Array) -> pa.Array:
    if is_text(array.type):
        return array
    array = plain(array)
    if types.is_temporal(array.type):
        return ticks(array)
    if is_narrow_decimal(array.type):
        return unscaled(array)
    if types.is_decimal(array.type) and not 0 <= array.type.scale <= array.type.precision <= 38:
        return canonical_text(array)  # So that it hashes as the number does.
    return array


def from_comparable(array: pa.Array, kind: pa.DataType) -> pa.Array:
    """`kind` is the plain type that the values had."""
    if is_narrow_decimal(kind):
        return array.cast(pa.decimal128(19, 0)).view(kind)
    return array.view(kind) if types.is_temporal(kind) else array.cast(kind)


def value_type(kind: pa.DataType) -> pa.DataType:
    """The plain type of a column's values, or of its lists' elements."""
    return plain(elements(pa.nulls(0, kind))).type
