"""A fast 64-bit hash of a value's canonical text, the same on every machine and engine.

Stored sketches and the lake's buckets are built on it, so it is a format: do not change it.
It is not secret. Whatever is stored of it must be keyed first.
"""

from hashlib import blake2b

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.text import canonical_text
from leadline.arrays.types import is_binary, plain
from leadline.arrays.utf8 import bytes_of

Hashes = npt.NDArray[np.uint64]

_WORD = 8
_LONG_VALUE = 256
_CACHE_SIZED = 8192
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_ONES_THEN_ZEROS = b"\xff" * _LONG_VALUE + bytes(_LONG_VALUE + _WORD)


def hash_values(array: pa.Array) -> Hashes:
    """One hash for each value. A null hashes as the empty text does."""
    values = plain(array) if is_binary(array.type) else canonical_text(array)
    values = values.view(pa.large_binary())
    if values.null_count:
        values = pc.fill_null(values, b"")
    hashes = np.empty(len(values), np.uint64)
    for start in range(0, len(values), _CACHE_SIZED):
        hashes[start : start + _CACHE_SIZED] = _hash_bytes(values.slice(start, _CACHE_SIZED))
    return hashes


def hash_rows(arrays: list[pa.Array]) -> Hashes:
    """One hash for each row of several columns."""
    hashes = hash_values(arrays[0])
    for array in arrays[1:]:
        hashes = mix(hashes * np.uint64(31) + hash_values(array))
    return hashes


def mix(state: Hashes) -> Hashes:
    """Spreads every bit over the whole word, with the constants of SplitMix64."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


def _hash_bytes(values: pa.Array) -> Hashes:
    """Lays the values out as a matrix of zero-padded words, and hashes all its rows at once."""
    content, offsets = bytes_of(values)
    lengths = offsets[1:] - offsets[:-1]
    is_long = lengths > _LONG_VALUE
    short = np.where(is_long, 0, lengths)
    width = int(short.max()) // _WORD + 1

    padded = b"".join((content.data, bytes(width * _WORD)))
    words = _windows(padded, offsets[:-1], width)
    words &= _windows(_ONES_THEN_ZEROS, _LONG_VALUE - short, width)
    words *= _GOLDEN
    words ^= words >> np.uint64(32)
    hashes = mix(words @ _PLACE_KEYS[:width] + (lengths.astype(np.uint64) + np.uint64(1)) * _GOLDEN)

    for index in is_long.nonzero()[0]:
        digest = blake2b(values[int(index)].as_py(), digest_size=_WORD).digest()
        hashes[index] = int.from_bytes(digest, "little")
    return hashes


def _windows(data: bytes, starts: npt.NDArray[np.int64], width: int) -> Hashes:
    """A copy of the `width` words that begin at each start."""
    size = width * _WORD
    overlapping = np.ndarray(len(data) - size + 1, f"V{size}", data, strides=(1,))
    return overlapping[starts].view("<u8").reshape(-1, width)


_PLACE_KEYS = mix(np.arange(1, _LONG_VALUE // _WORD + 2, dtype=np.uint64)) | np.uint64(1)
