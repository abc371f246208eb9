"""Values as text: one spelling to compare across types, one to show, and plain typography."""

import math
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from leadline.arrays.types import is_binary, plain, temporal_text, without_zero_fraction
from leadline.arrays.utf8 import bytes_of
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
        text = _decimal_text(array)
        return without_zero_fraction(text) if array.type.scale > 0 else text
    if types.is_temporal(array.type):
        return temporal_text(array)
    if is_binary(array.type):
        return pa.array([None if v is None else v.hex() for v in array.to_pylist()], _TEXT)
    return array if array.type == _TEXT else array.cast(_TEXT)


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
    numbers = array.to_numpy(zero_copy_only=False)
    is_whole = (np.floor(numbers) == numbers) & (np.abs(numbers) < 2.0**63)
    if not is_whole.any():
        return array.cast(_TEXT)
    integers = pa.array(numbers[is_whole].astype(np.int64)).cast(_TEXT)
    if len(integers) == len(array):
        return integers
    return pc.replace_with_mask(array.cast(_TEXT), pa.array(is_whole), integers)


def _decimal_text(array: pa.Array) -> pa.Array:
    text = array.cast(_TEXT)
    if 0 <= array.type.scale <= 6:
        return text
    scientific = pc.fill_null(pc.match_substring(text, "E"), False)
    positional = [f"{value:f}" for value in array.filter(scientific).to_pylist()]
    return pc.replace_with_mask(text, scientific, pa.array(positional, _TEXT))


# Word processors, web pages and phones write spaces, hyphens and digits that only look plain.
# Values that hold JSON or HTML may have them as escapes.
_SPACE = (
    r"[\x{a0}\x{2000}-\x{200a}\x{202f}\x{205f}\x{3000}]"
    r"|\\u(?:00[aA]0|200[0-9aA]|202[fF])|&(?:nbsp|thinsp|#160|#8239|#x[aA]0);"
)
_HYPHEN = r"[\x{2010}-\x{2013}\x{2212}\x{fe63}]|\\u(?:201[0-3]|2212)|&(?:ndash|#8209|#8211);"
_INVISIBLE = r"[\x{ad}\x{200b}-\x{200f}\x{202a}-\x{202e}\x{2060}\x{2066}-\x{2069}\x{feff}]"
_FULL_WIDTH = r"[\x{ff01}-\x{ff5e}]"
_ANY = "|".join((_SPACE, _HYPHEN, _INVISIBLE, _FULL_WIDTH))


def plain_typography(texts: pa.Array) -> pa.Array:
    """As a keyboard would give them. The same array, if there is nothing to change."""
    if not _may_differ(texts) or not (odd := pc.match_substring_regex(texts, _ANY)).true_count:
        return texts
    plain = texts.filter(odd)
    for pattern, replacement in ((_SPACE, " "), (_HYPHEN, "-"), (_INVISIBLE, "")):
        plain = pc.replace_substring_regex(plain, pattern, replacement)
    return pc.replace_with_mask(texts, odd, pc.utf8_normalize(plain, "NFKC"))


def is_plain_ascii(text: str) -> bool:
    """If so, `plain_typography` would not change it."""
    return text.isascii() and "\\" not in text and "&" not in text


def plain_bytes(text: str) -> bytes:
    if is_plain_ascii(text):
        return text.encode()
    texts = pa.array([text.encode(errors="replace")], pa.large_string())
    return bytes(plain_typography(texts)[0].as_buffer())


def _may_differ(texts: pa.Array) -> bool:
    """Many times quicker than the pattern."""
    content, _ = bytes_of(texts)
    return bool(content.max(initial=0) > 0x7F or ord("\\") in content or ord("&") in content)
