"""Carries Arrow values into a SQL engine's query, and its answer back, unchanged.

Engines cut nanoseconds, refuse far dates and lack wide decimals. They only compare and group
here, so such values travel as integers or text.
"""

from collections.abc import Iterable, Mapping

import pyarrow as pa
from pyarrow import types

from leadline.arrays.text import canonical_text
from leadline.arrays.types import (
    is_list,
    is_narrow_decimal,
    is_text,
    plain,
    plain_type,
    ticks,
    unscaled,
)
from leadline.engines.base import Projection, Selected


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
    if array.type == kind:
        return array
    if is_narrow_decimal(kind):
        return array.cast(pa.decimal128(19, 0)).view(kind)
    return array.view(kind) if types.is_temporal(kind) else array.cast(kind)


def value_type(kind: pa.DataType) -> pa.DataType:
    """The plain type of a column's values, or of its lists' elements."""
    return value_type(kind.value_type) if is_list(kind) else plain_type(kind)


def source_columns(projection: Projection) -> list[str]:
    return list(dict.fromkeys(selected.column for selected in projection.selected.values()))


def project(batch: pa.RecordBatch, selection: Mapping[str, Selected]) -> pa.RecordBatch:
    return pa.record_batch(
        {name: to_comparable(_transformed(batch[s.column], s)) for name, s in selection.items()}
    )


def restore(answer: pa.Table, projections: Iterable[Projection]) -> pa.Table:
    """Gives projected columns their types again. Of two with one name, the first table's counts."""
    kinds = {
        name: plain(_transformed(pa.nulls(0, p.rows.schema.field(s.column).type), s)).type
        for p in reversed(list(projections))
        for name, s in p.selected.items()
    }
    return pa.table(
        {
            name: from_comparable(column.combine_chunks(), kinds[name]) if name in kinds else column
            for name, column in zip(answer.column_names, answer.columns, strict=True)
        }
    )


def _transformed(array: pa.Array, selected: Selected) -> pa.Array:
    return selected.transform(plain(array)) if selected.transform else array
