"""Finds JSON's brackets and numbers with NumPy, a block at a time. It checks no grammar."""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

Bytes = npt.NDArray[np.uint8]
Mask = npt.NDArray[np.bool_]

MARK = "\x7f"
"""Arrow would lose a number's spelling, so each becomes a string that starts with this."""
_NUMBERS = r"^(?:-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?(?: |$))*$"
_LOWER_CASE = 0x20
"""This bit also makes a square bracket a curly one."""


class Items(NamedTuple):
    """The values that some bytes start with, up to a closing bracket or the last whole one."""

    end: int
    objects: int
    """How many of the values are objects."""
    without_commas: bytes


def whole_items(content: bytes) -> Items:
    codes = _without_escapes(content)
    curly = codes | _LOWER_CASE
    is_sign = (curly == ord("{")) | (curly == ord("}")) | (codes == ord(","))
    places = np.flatnonzero(_outside_strings(codes, is_sign))
    signs = curly[places]
    depths = np.cumsum((signs == ord("{")).view(np.int8) - (signs == ord("}")), dtype=np.int32)
    if len(closing := np.flatnonzero(depths < 0)):
        end, depths = places[closing[0]], depths[: closing[0]]
        between = places[: closing[0]][depths == 0]
    else:
        between = places[depths == 0]
        end = between[-1] + 1 if len(between) else 0
    parted = np.frombuffer(content, np.uint8, end).copy()
    parted[between[codes[between] == ord(",")]] = ord(" ")
    return Items(int(end), int((codes[between] == ord("}")).sum()), parted.tobytes() + b"\n")


def with_marked_numbers(content: bytes) -> pa.Buffer | None:
    """None where a number is misspelt, or a string could be taken for a marked one."""
    spelt = (b"\\u007f", b"\\u007F") if b"\\" in content else ()
    if any(sign in content for sign in (MARK.encode(), b"\0", *spelt)):
        return None
    edges = _number_edges(_without_escapes(content))
    if len(edges) % 2:
        return None
    offsets = np.concatenate([[0], edges, [len(content)]], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(content)]
    pieces = pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)
    # Every second piece is a number. The first join opens its string, and the second closes it.
    numbers = _joined(pieces.take(np.arange(1, len(pieces), 2)), b" ")
    if not pc.match_substring_regex(numbers, _NUMBERS)[0].as_py():
        return None
    pairs = np.append(np.arange(0, len(pieces), 2), len(pieces)).astype(np.int32)
    opened = pc.binary_join(pa.ListArray.from_arrays(pairs, pieces), f'"{MARK}'.encode())
    return _joined(opened, b'"')[0].as_buffer()


def _joined(pieces: pa.Array, between: bytes) -> pa.Array:
    return pc.binary_join(pa.ListArray.from_arrays([0, len(pieces)], pieces), between)


def _number_edges(codes: Bytes) -> npt.NDArray[np.intp]:
    """Where each number starts, and then where it ends."""
    is_number = _outside_strings(codes, codes - np.uint8(ord("-")) <= ord("9") - ord("-"))
    edges = np.flatnonzero(is_number[1:] != is_number[:-1]) + 1
    # An exponent joins a run of digits to the next.
    exponents = 2 * np.flatnonzero(codes[edges[1:-1:2]] | _LOWER_CASE == ord("e")) + 1
    return np.delete(edges, [exponents, exponents + 1]) if len(exponents) else edges


def _without_escapes(content: bytes) -> Bytes:
    """Of the same length, so that each quote starts or ends a string."""
    if b"\\" in content:
        content = content.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    return np.frombuffer(content, np.uint8)


def _outside_strings(codes: Bytes, wanted: Mask) -> Mask:
    """Those wanted that follow an even number of quotes, which are counted 64 bytes at a time."""
    inside = _words(codes == ord('"'))
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << np.uint64(shift)
    inside[1:] ^= -np.bitwise_xor.accumulate(inside >> np.uint64(63))[:-1]
    outside = (_words(wanted) & ~inside).view(np.uint8)
    return np.unpackbits(outside, count=len(codes), bitorder="little").view(np.bool_)


def _words(mask: Mask) -> npt.NDArray[np.uint64]:
    packed = np.packbits(mask, bitorder="little")
    return np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")
