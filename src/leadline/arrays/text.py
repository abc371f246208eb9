"""Values as text: one spelling for comparing them across types, and one for showing them."""

import math
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from leadline.arrays.types import is_binary, plain, temporal_text, without_zero_fraction
from leadline.model.profiles import Scalar

_TEXT = pa.large_string()


def canonical_text(array: pa.Array) -> pa.Array:
    """Spells equal values alike whatever their type, so that 7, 7.00 and '7' meet.

    Stored sketches and masks are built on this, so it is a format: do not change a spelling.
    """
    array = plain(array)
    if types.is_floating(array.type):
        return _float_text(array)
    if types.is_decimal(array.type):
        return without_zero_fraction(_decimal_text(array))
    if types.is_temporal(array.type):
        return temporal_text(array)
    if is_binary(array.type):
        return pa.array([None if v is None else v.hex() for v in array.to_pylist()], _TEXT)
    return array.cast(_TEXT)


def json_values(array: pa.Array) -> list[Any]:
    """A few values as JSON holds them: each a `Scalar` or None."""
    array = plain(array)
    if types.is_decimal(array.type):
        return list(_decimal_text(array).to_pylist())
    if types.is_timestamp(array.type):
        return [text and text.replace(" ", "T") for text in temporal_text(array).to_pylist()]
    if types.is_floating(array.type):
        # Through text, so that a float32 shows as 0.1 and not as 0.10000000149.
        return [text and _json_float(text) for text in array.cast(_TEXT).to_pylist()]
    if types.is_temporal(array.type) or is_binary(array.type):
        return list(canonical_text(array).to_pylist())
    return list(array.to_pylist())


def _json_float(text: str) -> Scalar:
    return float(text) if math.isfinite(float(text)) else text


def _float_text(array: pa.Array) -> pa.Array:
    whole = pc.and_(pc.equal(pc.floor(array), array), pc.less(pc.abs(array), 2.0**63))
    as_integers = pc.if_else(whole, array, None).cast(pa.int64(), safe=False)
    return pc.coalesce(as_integers.cast(_TEXT), array.cast(_TEXT))


def _decimal_text(array: pa.Array) -> pa.Array:
    text = array.cast(_TEXT)
    if 0 <= array.type.scale <= 6:
        return text
    scientific = pc.fill_null(pc.match_substring(text, "E"), False)
    positional = [f"{value:f}" for value in array.filter(scientific).to_pylist()]
    return pc.replace_with_mask(text, scientific, pa.array(positional, _TEXT))
