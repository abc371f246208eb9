"""Arrow's many types, reduced to the few that discovery works with."""

import json
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from leadline.arrays.nested import map_leaves
from leadline.model.datasets import ColumnType

# Sources yield SQL's `infinity` as these integers, and `-infinity` as their negatives.
INFINITE_DATE = 2**31 - 1
INFINITE_TIMESTAMP = 2**63 - 1
_TICKS_A_DAY = {"s": 86_400, "ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}


def _ids(*kinds: pa.DataType) -> frozenset[int]:
    return frozenset(kind.id for kind in kinds)


_TEXTS = _ids(pa.string(), pa.large_string(), pa.string_view())
_BINARIES = _ids(pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(1))
_LISTS = _ids(pa.list_(pa.null()), pa.large_list(pa.null()), pa.list_(pa.null(), 1))
_ALWAYS_PLAIN = _ids(pa.large_string(), pa.int64(), pa.int32(), pa.date32(), pa.bool_())


def is_text(kind: pa.DataType) -> bool:
    return kind.id in _TEXTS


def is_binary(kind: pa.DataType) -> bool:
    return kind.id in _BINARIES


def is_view(kind: pa.DataType) -> bool:
    """Arrow's `take` has no kernel for these."""
    return kind in (pa.string_view(), pa.binary_view())


def is_list(kind: pa.DataType) -> bool:
    return kind.id in _LISTS


_COLUMN_TYPES = (
    (is_text, ColumnType.TEXT),
    (types.is_integer, ColumnType.INTEGER),
    (types.is_decimal, ColumnType.DECIMAL),
    (types.is_floating, ColumnType.FLOAT),
    (types.is_boolean, ColumnType.BOOLEAN),
    (types.is_date, ColumnType.DATE),
    (types.is_time, ColumnType.TIME),
    (types.is_timestamp, ColumnType.TIMESTAMP),
    (is_binary, ColumnType.BINARY),
    (is_list, ColumnType.LIST),
)


def column_type(kind: pa.DataType) -> ColumnType:
    if types.is_dictionary(kind):
        return column_type(kind.value_type)
    if isinstance(kind, pa.UuidType | pa.JsonType):
        return ColumnType.TEXT
    for holds, found in _COLUMN_TYPES:
        if holds(kind):
            return found
    return ColumnType.OTHER


def elements(array: pa.Array) -> pa.Array:
    """The innermost values of a list column, or any other column as it is."""
    while is_list(array.type):
        array = array.flatten()
    return array


def plain(array: pa.Array) -> pa.Array:
    """The same values in a flat type that every kernel takes. Nested values become JSON text."""
    kind = array.type
    if kind.id in _ALWAYS_PLAIN:
        return array
    if types.is_dictionary(kind):
        return plain(array.dictionary).take(array.indices)
    if isinstance(kind, pa.UuidType) or types.is_nested(kind) or types.is_interval(kind):
        return pa.array(map(_as_text, python_values(array)), pa.large_string())
    if isinstance(kind, pa.BaseExtensionType):
        return plain(array.storage)
    if types.is_floating(kind):
        return _one_zero_and_one_nan(array.cast(pa.float32()) if kind == pa.float16() else array)
    return array if (wanted := _standard_type(kind)) == kind else array.cast(wanted)


def plain_type(kind: pa.DataType) -> pa.DataType:
    """The type that `plain` gives."""
    if is_text(kind):
        return pa.large_string()
    return kind if kind.id in _ALWAYS_PLAIN else plain(pa.nulls(0, kind)).type


def _standard_type(kind: pa.DataType) -> pa.DataType:
    if is_text(kind) or types.is_null(kind):
        return pa.large_string()
    if is_binary(kind):
        return pa.large_binary()
    if types.is_decimal(kind) and kind.precision <= 38:
        return pa.decimal128(kind.precision, kind.scale)
    if types.is_timestamp(kind) and kind.tz:
        return pa.timestamp(kind.unit, "UTC")
    return pa.date32() if kind == pa.date64() else kind


def _one_zero_and_one_nan(array: pa.Array) -> pa.Array:
    """SQL counts -0.0 with 0.0, and all NaNs as one value. Arrow compares their bits."""
    if not array.null_count:
        numbers = array.to_numpy()
        if not (np.isnan(numbers) | ((numbers == 0) & np.signbit(numbers))).any():
            return array
    unsigned_zero = pc.add(array, pa.scalar(0.0, array.type))
    return pc.if_else(pc.is_nan(array), pa.scalar(float("nan"), array.type), unsigned_zero)


def python_values(array: pa.Array) -> list[Any]:
    """With dates and times as text, since Python's hold neither nanoseconds nor infinity."""
    return list(map_leaves(array, _without_moments).to_pylist())


def _without_moments(array: pa.Array) -> pa.Array:
    is_moment = types.is_temporal(array.type) and not types.is_interval(array.type)
    return temporal_text(plain(array)) if is_moment else array


def json_text(value: Any) -> str:
    """How every source spells a nested value that has no type of its own. Text stays as it is."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _as_text(value: Any) -> str | None:
    if isinstance(value, list | dict):
        return json_text(value)
    return None if value is None else str(value)


def ticks(array: pa.Array) -> pa.Array:
    """The integers that a date, time, timestamp or duration is kept as."""
    return array.view(pa.int32() if array.type.bit_width == 32 else pa.int64())


def is_narrow_decimal(kind: pa.DataType) -> bool:
    return bool(types.is_decimal128(kind) and kind.precision <= 18)


def unscaled(array: pa.Array) -> pa.Array:
    """A narrow decimal's digits as integers: 1.50 is 150."""
    validity, data = array.buffers()
    low_words = np.frombuffer(data or b"", np.int64, 2 * (array.offset + len(array)))[::2]
    own = pa.py_buffer(low_words[array.offset :].copy())
    if array.offset and validity:
        validity = array.is_valid().buffers()[1]
    return pa.Array.from_buffers(pa.int64(), len(array), [validity, own])


def as_numbers(array: pa.Array) -> npt.NDArray[np.float64]:
    """Dates become days since 1970. Nulls become NaN, as does all that is neither."""
    array = plain(array)
    kind, divisor = array.type, 1.0
    if types.is_temporal(kind):
        array, divisor = ticks(array), _TICKS_A_DAY.get(getattr(kind, "unit", ""), 1)
    elif is_narrow_decimal(kind):
        array, divisor = unscaled(array), 10.0**kind.scale
    elif not column_type(kind).is_number:
        return np.full(len(array), np.nan)
    return np.asarray(array.cast(pa.float64(), safe=False), np.float64) / divisor


def is_finite(array: pa.Array) -> pa.Array:
    if types.is_floating(array.type):
        return pc.is_finite(array)
    if infinite := _infinite_ticks(array.type):
        return pc.and_(pc.less(ticks(array), infinite), pc.greater(ticks(array), -infinite))
    return array.is_valid()


def are_finite(array: pa.Array) -> bool:
    """Whether `is_finite` holds for every value. It is several times quicker to ask."""
    if array.null_count:
        return False
    if types.is_floating(array.type):
        return bool(np.isfinite(array.to_numpy()).all())
    if infinite := _infinite_ticks(array.type):
        counted = ticks(array).to_numpy()
        return bool(-infinite < counted.min(initial=0) and counted.max(initial=0) < infinite)
    return True


def _infinite_ticks(kind: pa.DataType) -> int | None:
    if types.is_date32(kind):
        return INFINITE_DATE
    return INFINITE_TIMESTAMP if types.is_timestamp(kind) else None


def without_zero_fraction(text: pa.Array) -> pa.Array:
    """Of texts that all have a point."""
    return pc.ascii_rtrim(pc.ascii_rtrim(text, "0"), ".")


def temporal_text(array: pa.Array) -> pa.Array:
    kind = array.type
    if types.is_duration(kind):
        return pc.binary_join_element_wise(
            ticks(array).cast(pa.large_string()), *_texts(kind.unit, " ")
        )
    if _infinite_ticks(kind) and not are_finite(array):
        finite = is_finite(array)
        infinity = pc.if_else(pc.less(ticks(array), 0), *_texts("-infinity", "infinity"))
        return pc.if_else(finite, _moment_text(pc.if_else(finite, array, None)), infinity)
    return _moment_text(array)


def _moment_text(array: pa.Array) -> pa.Array:
    kind = array.type
    if types.is_timestamp(kind) and kind.tz:
        text = _moment_text(array.view(pa.timestamp(kind.unit)))
        return pc.binary_join_element_wise(text, *_texts("Z", ""))
    text = array.cast(pa.large_string())
    # Past the year 32767, Arrow prints `<value out of range>`.
    if not types.is_time(kind) and (is_far := pc.starts_with(text, "<")).true_count:
        far = array.filter(is_far).to_numpy(zero_copy_only=False)
        spelt = np.datetime_as_string(far, "D" if types.is_date(kind) else None)
        spaced = pc.replace_substring(pa.array(spelt.tolist(), text.type), "T", " ")
        text = pc.replace_with_mask(text, is_far.fill_null(False), spaced)
    return text if types.is_date(kind) or kind.unit == "s" else without_zero_fraction(text)


def _texts(*texts: str) -> list[pa.Scalar]:
    return [pa.scalar(text, pa.large_string()) for text in texts]
