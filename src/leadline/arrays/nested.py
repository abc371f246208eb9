"""Lists, structs and maps, and the values inside them."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
from pyarrow import types


def as_lists(values: pa.Array, lengths: Sequence[int], nulls: pa.Array) -> pa.Array:
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
    return pa.LargeListArray.from_arrays(offsets, values, mask=nulls)


def map_leaves(array: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """The same nesting, around changed values."""
    kind = array.type
    if types.is_struct(kind) and kind.num_fields:
        fields = [map_leaves(field, change) for field in array.flatten()]
        return pa.StructArray.from_arrays(fields, kind.names, mask=array.is_null())
    if types.is_dictionary(kind):
        return pa.DictionaryArray.from_arrays(array.indices, map_leaves(array.dictionary, change))
    if not isinstance(array, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        return change(array)
    values = map_leaves(array.values, change)
    if types.is_map(kind):
        kind = pa.map_(*(field.type for field in values.type))
        values = values.cast(kind.field(0).type)
    elif types.is_large_list(kind):
        kind = pa.large_list(values.type)
    else:
        kind = pa.list_(values.type, getattr(kind, "list_size", -1))
    own = array.buffers()[: kind.num_buffers]
    return pa.Array.from_buffers(kind, len(array), own, offset=array.offset, children=[values])
