"""Flattens Arrow's nested types into dotted columns of values, or of lists of values."""

from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.nested import as_lists
from leadline.arrays.types import is_list, json_text
from leadline.arrays.utf8 import escape_invalid, is_valid_text
from leadline.model.hiding import without_personal
from leadline.model.reading import ReadLog
from leadline.sources import limits
from leadline.sources.files.names import column_names
from leadline.sources.files.table import Field

Keys = tuple[str, ...]

KEYS, VALUES = "(key)", "*"
"""What the keys and the values of a map are called."""
_NOT_UTF8 = r"Texts that are not valid UTF-8, whose stray bytes are spelt as in \xe9"


class Flattening:
    """The columns of one schema, and how its batches become them."""

    def __init__(self, schema: pa.Schema) -> None:
        leaves = list(map(_leaves, schema))
        labels = [name for own in leaves for name, _ in own]
        limits.COLUMNS.check(len(labels))
        are_usable = all(labels) and len(set(labels)) == len(labels)
        names = iter(labels if are_usable else column_names(labels))
        fields = [[_field(next(names), kind) for _, kind in own] for own in leaves]
        self._names = [[field.name for field in own] for own in fields]
        self._top = schema.names
        self.fields = tuple(field for own in fields for field in own)

    def needed(self, columns: Sequence[str]) -> list[int]:
        """The positions of the top-level fields that hold these columns, or else of the first."""
        wanted = set(columns)
        return [n for n, own in enumerate(self._names) if wanted.intersection(own)] or [0]

    def selected(
        self,
        read: Callable[[list[str] | None], Iterator[pa.RecordBatch]],
        columns: Sequence[str],
        log: ReadLog,
    ) -> Iterator[pa.RecordBatch]:
        """`read` gives the named top-level fields, or all. It takes a dot for a path's."""
        positions, top = self.needed(columns), self._top
        are_plain = len(set(top)) == len(top) and not any("." in name for name in top)
        for batch in read([top[n] for n in positions] if are_plain else None):
            yield self.apply(batch if are_plain else batch.select(positions), positions, log)

    def apply(
        self, batch: pa.RecordBatch, positions: Sequence[int], log: ReadLog
    ) -> pa.RecordBatch:
        leaves = (leaf for column in batch.columns for _, leaf in leaves_of((), column))
        names = [name for n in positions for name in self._names[n]]
        arrays = [_readable(leaf, name, log) for leaf, name in zip(leaves, names, strict=True)]
        return pa.record_batch(arrays, names)


def _readable(array: pa.Array, name: str, log: ReadLog) -> pa.Array:
    if is_valid_text(array):
        return array
    escaped, count = escape_invalid(array)
    log.add(f"{_NOT_UTF8}, in {without_personal(name)}", count)
    return escaped.cast(array.type)


def _field(name: str, kind: pa.DataType) -> Field:
    return Field(name, kind, str(kind), untyped=False)


def _leaves(field: pa.Field) -> list[tuple[str, pa.DataType]]:
    if not pa.types.is_nested(field.type):
        return [(field.name, field.type)]
    limits.NESTING.check(_depth(field.type))
    leaves = leaves_of((field.name,), pa.nulls(0, field.type))
    return [(".".join(path), array.type) for path, array in leaves]


def _depth(kind: pa.DataType) -> int:
    return max((1 + _depth(kind.field(n).type) for n in range(kind.num_fields)), default=0)


def leaves_of(path: Keys, array: pa.Array) -> Iterator[tuple[Keys, pa.Array]]:
    kind = array.type
    if pa.types.is_struct(kind) and kind.num_fields:
        for field, child in zip(kind, array.flatten(), strict=True):
            yield from leaves_of((*path, field.name), child)
    elif pa.types.is_union(kind):  # As Avro's, it is text.
        values = (json_text(value) if value is not None else None for value in array.to_pylist())
        yield path, pa.array(values, pa.string())
    elif pa.types.is_map(kind):
        entry = pa.struct([kind.key_field.with_name(KEYS), kind.item_field.with_name(VALUES)])
        entries = pa.StructArray.from_arrays(array.values.flatten(), fields=list(entry))
        lists = pa.Array.from_buffers(
            pa.list_(entry),
            len(array),
            array.buffers()[:2],
            offset=array.offset,
            children=[entries],
        )
        yield from leaves_of(path, lists)
    elif is_list(kind) and pa.types.is_nested(kind.value_type):
        lengths = pc.list_value_length(array).fill_null(0).to_numpy()
        for inner, values in leaves_of(path, array.flatten()):
            yield inner, as_lists(values, lengths, array.is_null())
    else:
        yield path, array
