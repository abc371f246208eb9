"""Text as bytes: their layout, text that is not the UTF-8 that its type promises, and bytes that
are UTF-8 all the same."""

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.nested import map_leaves
from leadline.arrays.types import is_text

_MORE = r"[\x80-\xbf]"
_READABLE = (
    rf"^(?:[\t\n\r -~]|[\xc2-\xdf]{_MORE}"
    rf"|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef]{_MORE}|\xed[\x80-\x9f]){_MORE}"
    rf"|(?:\xf0[\x90-\xbf]|[\xf1-\xf3]{_MORE}|\xf4[\x80-\x8f]){_MORE}{{2}})+$"
)
"""Well-formed UTF-8 without control characters, byte by byte."""


def bytes_of(texts: pa.Array) -> tuple[npt.NDArray[np.uint8], npt.NDArray[np.int64]]:
    """The values' bytes end to end, and where each value begins and the last one ends."""
    if not len(texts):
        return np.zeros(0, np.uint8), np.zeros(1, np.int64)
    _, offsets, data = texts.buffers()
    width = np.int32 if texts.type in (pa.string(), pa.binary()) else np.int64
    bounds = np.frombuffer(offsets, width, texts.offset + len(texts) + 1)[texts.offset :]
    content = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
    return content, (bounds - bounds[0] if bounds[0] else bounds).astype(np.int64, copy=False)


def readable_text(binary: pa.Array) -> pa.Array:
    """The values that are text, and null for the others."""
    is_readable = pc.match_substring_regex(binary, _READABLE)
    return pc.if_else(is_readable, binary, None).cast(pa.large_string())


def is_valid_text(array: pa.Array) -> bool:
    """Arrow's readers of files do not check."""
    if pa.types.is_dictionary(array.type):
        return is_valid_text(array.dictionary)
    if _is_ascii(array) if is_text(array.type) else not array.type.num_fields:
        return True
    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _is_ascii(text: pa.Array) -> bool:
    """Many times quicker than checking each value."""
    _, places, *contents = text.buffers()
    if text.type == pa.string_view() and len(text):
        # A view is four words: the length, and then a short text itself.
        views = np.frombuffer(places, np.uint32, 4 * len(text), 16 * text.offset).reshape(-1, 4)
        if np.bitwise_or.reduce(views[views[:, 0] <= 12], axis=None) & 0x80808080:
            return False
    return all(np.frombuffer(each or b"", np.uint8).max(initial=0) < 0x80 for each in contents)


def escape_invalid(array: pa.Array) -> tuple[pa.Array, int]:
    r"""With each stray byte spelt as `\xe9`, and how many texts had one."""
    count = 0

    def escaped(leaf: pa.Array) -> pa.Array:
        nonlocal count
        if not is_text(leaf.type):
            return leaf
        given = leaf.cast(pa.large_binary()).to_pylist()
        spelt = [text and text.decode(errors="backslashreplace").encode() for text in given]
        count += sum(old != new for old, new in zip(given, spelt, strict=True))
        return pa.array(spelt, leaf.type)

    return map_leaves(array, escaped), count
