"""How the values of a native type get into Arrow unchanged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

MAX_DIGITS = 38
FAR_DATES = "dates before the year 1 or after 9999"


@dataclass(frozen=True)
class Reading:
    """One way to read a column. In its SQL, `{0}` stands for the column."""

    arrow: pa.DataType
    select: str = "{0}"
    misfit: str | None = None
    """A condition that holds for the values that this reading would change."""
    reason: str = ""
    """What those values are, for a note that says why the next reading was taken."""
    untyped: bool = False
    decode: Callable[[pa.Array, pa.DataType], pa.Array] | None = None
    """Turns what was selected, as text, into the Arrow type."""

    def unless(self, misfit: str, reason: str = "") -> "Reading":
        return replace(self, misfit=misfit, reason=reason)

    def through(self, select: str) -> "Reading":
        return replace(self, select=select)


Readings = Sequence[Reading]
"""The first that suits every value is taken. A column's `type` records which it was."""

BOOLEAN = Reading(pa.bool_())
INTEGER = Reading(pa.int64())
FLOAT = Reading(pa.float64())
TEXT = Reading(pa.string())
UNTYPED = Reading(pa.string(), untyped=True)
BINARY = Reading(pa.binary())
DATE = Reading(pa.date32())
TIME = Reading(pa.time64("us"))
TIMESTAMP = Reading(pa.timestamp("us"))
INSTANT = Reading(pa.timestamp("us", "UTC"))


def decimal(precision: int, scale: int = 0) -> Reading:
    """A number that is too wide for Arrow and for most engines comes as text."""
    digits = max(precision - min(scale, 0), scale)
    return Reading(pa.decimal128(digits, max(scale, 0))) if digits <= MAX_DIGITS else UNTYPED


def whole_or(fallback: Reading) -> Readings:
    """For the wide numbers in which some databases keep every integer."""
    return INTEGER.unless(f"({{0}} <> floor({{0}}) or abs({{0}}) > {2**63 - 1})"), fallback


def parsed(array: pa.Array, kind: pa.DataType) -> pa.Array:
    if array.type == pa.string() and pa.types.is_time(kind):  # Arrow parses no bare time.
        array = pc.binary_join_element_wise("1970-01-01", array, " ").cast(pa.timestamp("us"))
    return array.cast(kind)
