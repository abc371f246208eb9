"""Numbers as people spell them."""

from functools import cache

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.utf8 import bytes_of

SIGN = "[-+−]?"
WHOLE = "(?:0|[1-9][0-9]*)"
EXPONENT = "[eE][-+]?(?:[0-2]?[0-9]{1,2})"
INFINITY = "(?i:inf|infinity)"
SPACES = "[ \u00a0\u202f\u2009'’]"
"""What parts groups of digits, whichever the decimal mark is."""


def grouped(separator: str) -> str:
    """A pattern for whole numbers in groups of three, or in India's groups of two."""
    threes = f"[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{3}})+"
    return f"(?:{threes}|[1-9][0-9]?(?:{separator}[0-9]{{2}})+{separator}[0-9]{{3}})"


def number_pattern(mark: str) -> str:
    """Every spelling of a number with this decimal mark. None starts with a needless zero."""
    whole = f"(?:{WHOLE}|{grouped(f'[{_other(mark)}]')}|{grouped(SPACES)})"
    return f"{SIGN}(?:(?:{whole}|{whole}?[{mark}][0-9]+)(?:{EXPONENT})?|{INFINITY})"


def minus_first(text: pa.Array) -> pa.Array:
    """Respells (1.50) and 1.50-. Without a mark, as in (212) or 5-, they may be no numbers."""
    if not byte_set(b")-").take(byte_at(text, -1)).any():
        return text
    amount = "([0-9]+[.,][0-9.,]*[0-9])"
    return pc.replace_substring_regex(text, rf"^\({amount}\)$|^{amount}-$", r"-\1\2")


def plain_numbers(text: pa.Array, mark: str) -> pa.Array:
    """Spells numbers as Arrow casts them."""
    bare = pc.replace_substring_regex(text, f"^[+]|[{_other(mark)}]|{SPACES}", "")
    return pc.replace_substring(pc.replace_substring(bare, mark, "."), "−", "-")


def matches(text: pa.Array, pattern: str) -> npt.NDArray[np.bool_]:
    """Whether each whole value fits the pattern. A null does not."""
    if not len(text):
        return np.zeros(0, np.bool_)
    return as_mask(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def as_mask(flags: pa.Array) -> npt.NDArray[np.bool_]:
    filled = flags.fill_null(False) if flags.null_count else flags
    return np.asarray(filled.to_numpy(zero_copy_only=False))


def byte_at(text: pa.Array, position: int) -> npt.NDArray[np.uint8]:
    """Each value's byte at a position, from its end if negative, and 0 where it has none."""
    content, bounds = bytes_of(text)
    if not len(content):
        return np.zeros(len(text), np.uint8)
    starts, ends = bounds[:-1], bounds[1:]
    places = (ends if position < 0 else starts) + position
    found = content.take(places, mode="clip")
    return np.asarray(found * (places >= starts if position < 0 else places < ends))


@cache
def byte_set(members: bytes) -> npt.NDArray[np.bool_]:
    """A table that tells, for each byte, whether it is one of these."""
    return np.isin(np.arange(256), list(members))


def has_leading_zero(text: pa.Array) -> npt.NDArray[np.bool_]:
    second = byte_at(text, 1)
    return np.asarray((byte_at(text, 0) == ord("0")) & (second != 0) & (second != ord(".")))


def _other(mark: str) -> str:
    return "," if mark == "." else "."
