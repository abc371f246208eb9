"""The checks that the settings list under a dataset, one claim each."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum
from math import floor, sqrt

from leadline.model.keys import When
from leadline.model.profiles import Scalar

_LITERAL = re.compile(r"'(?:''|[^'])*'|(?<![\w.])\d{5,}")
_CHANCE = 4
"""By how many standard deviations new rows may be worse than the old ones."""


class ListedKind(StrEnum):
    ROWS = "rows"
    UNIQUE = "unique"
    NOT_NULL = "not_null"
    LINK = "link"
    VALUES = "values"
    DISTINCT = "distinct"
    PATTERN = "pattern"
    RANGE = "range"
    FRESH = "fresh"
    SQL = "sql"


@dataclass(frozen=True)
class Tolerance:
    """How many rows may break a check: a number, a percentage, or no worse than it once was.

    >>> no_worse = Tolerance(rows=12, of=1000)
    >>> str(no_worse), no_worse.allowed(1000), no_worse.allowed(2000)
    ('12 of 1000', 12, 43)
    """

    rows: int = 0
    of: int = 0
    """The dataset's rows when `rows` of them were broken. Later rows may break at that rate."""
    percent: float = 0.0

    def allowed(self, total: int) -> int:
        added = max(total - self.of, 0) / self.of if self.of else 0
        expected = added * self.rows
        by_chance = _CHANCE * sqrt(expected * (1 + added))
        return self.rows + floor(expected + by_chance + total * self.percent / 100 + 1e-9)

    def __bool__(self) -> bool:
        return bool(self.rows or self.percent)

    def __str__(self) -> str:
        return f"{self.percent:g}%" if self.percent else f"{self.rows} of {self.of}"


@dataclass(frozen=True)
class ListedCheck:
    """Its kind says which fields it uses. A null breaks only `not_null`."""

    dataset: str
    kind: ListedKind
    columns: tuple[str, ...] = ()
    parent: str | None = None
    parent_columns: tuple[str, ...] = ()
    when: When | None = None
    values: tuple[Scalar, ...] = ()
    max_distinct: int = 0
    pattern: str = ""
    min: int | float | date | None = None
    max: int | float | date | None = None
    within: timedelta = timedelta()
    sql: str = ""
    tolerance: Tolerance = Tolerance()
    gate: bool = True
    name: str = ""

    @property
    def claim(self) -> str:
        """In words that hold no data value, so that they may go anywhere."""
        columns = ", ".join(self.columns)
        return (
            self.name
            or {
                ListedKind.ROWS: "the number of rows is in range",
                ListedKind.UNIQUE: f"{columns} is unique",
                ListedKind.NOT_NULL: f"{columns} is not null",
                ListedKind.LINK: f"{columns} refers to {self.parent}",
                ListedKind.VALUES: f"{columns} has an allowed value",
                ListedKind.DISTINCT: f"{columns} has few distinct values",
                ListedKind.PATTERN: f"{columns} fits its pattern",
                ListedKind.RANGE: f"{columns} is in range",
                ListedKind.FRESH: f"{columns} is fresh",
                ListedKind.SQL: " ".join(_LITERAL.sub("?", self.sql).split()),
            }[self.kind]
        )

    @property
    def has_literals(self) -> bool:
        """Whether its definition may hold a value of some row. A bound of 0 tells only a sign."""
        return bool(self.values or _LITERAL.search(self.sql) or self.min or self.max)

    @property
    def quotes_values(self) -> bool:
        """Whether its definition may tell what the rows hold."""
        return self.kind in (
            ListedKind.VALUES,
            ListedKind.PATTERN,
            ListedKind.RANGE,
            ListedKind.SQL,
        )
