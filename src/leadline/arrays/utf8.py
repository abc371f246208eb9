"""Text that is not the UTF-8 that its type promises. Arrow's readers of files do not check."""

import numpy as np
import pyarrow as pa

from leadline.arrays.nested import map_leaves
from leadline.arrays.types import is_text


def is_valid_text(array: pa.Array) -> bool:
    if array.type in (pa.string(), pa.large_string()):
        content = np.frombuffer(array.buffers()[2] or b"", np.uint8)
        if content.max(initial=0) < 0x80:  # Many times quicker than checking each value.
            return True
    elif not (is_text(array.type) or array.type.num_fields or pa.types.is_dictionary(array.type)):
        return True
    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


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
