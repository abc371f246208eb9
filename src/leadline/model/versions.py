"""The catalog's versions, and how two of them differ."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum

NULL_SHIFT = 0.1
"""The least change in a column's share of nulls that is a difference, by default."""
COUNT_SHIFT = 0.25
"""The same for a dataset's rows, as a share of their old number."""


@dataclass(frozen=True)
class Version:
    number: int
    made_at: str
    reason: str


class DifferenceKind(StrEnum):
    SCHEMA = "schema"
    PERSONAL = "personal"
    KEYS = "keys"
    ORPHANS = "orphans"
    NULLS = "nulls"
    COUNTS = "counts"


@dataclass(frozen=True)
class Difference:
    kind: DifferenceKind
    dataset: str
    columns: tuple[str, ...]
    text: str


def now() -> str:
    """The time as the catalog stores it."""
    return datetime.now(UTC).isoformat(timespec="seconds")
