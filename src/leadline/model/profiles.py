"""A column's profile: the figures that are safe to share, and those that are source values."""

from dataclasses import dataclass, field
from enum import StrEnum

from leadline.model.datasets import ColumnType
from leadline.model.findings import Finding

COMMON_ROWS = 5
"""Text that fewer rows hold may identify someone, whatever its column is."""

Scalar = bool | int | float | str
"""A value as JSON holds it: decimals are strings at their scale, and dates are ISO."""


@dataclass(frozen=True)
class Bin:
    """The rows from `low` to `high`. Where two bins share an edge, it counts in the later one."""

    low: Scalar
    high: Scalar
    rows: int


@dataclass(frozen=True)
class Lengths:
    """In characters, or in bytes for a binary column."""

    min: int
    max: int
    mean: float
    histogram: tuple[Bin, ...]


@dataclass(frozen=True)
class Share:
    """A share of a column's non-null rows."""

    label: str
    share: float


@dataclass(frozen=True, kw_only=True)
class Profile(Finding):
    """The figures of a list column, but for `rows` and `nulls`, describe its elements."""

    kind = "profile"

    type: ColumnType
    rows: int
    nulls: int
    distinct: int
    non_distinct: int
    """Rows that repeat a value of an earlier row."""
    non_finite: int = 0
    lengths: Lengths | None = None
    patterns: tuple[Share, ...] = ()
    patterns_sampled: bool = False
    apparent_types: tuple[Share, ...] = ()
    """The types that the values of a text column really have, commonest first."""
    is_options: bool = False
    placeholders: int = 0
    """Rows whose value stands for none, such as `n/a` or `1900-01-01`."""
    respelt: int = 0
    """Rows that hold a rarer spelling of another value, such as `paid ` beside `Paid`."""


@dataclass(frozen=True, kw_only=True)
class ValueSummary(Finding):
    """Everything that shows a source value. It reaches the catalog only through the gate."""

    kind = "values"

    min: Scalar | None = None
    max: Scalar | None = None
    mean: Scalar | None = None
    deviation: float | None = None
    """The sample standard deviation."""
    quantiles: tuple[tuple[float, Scalar], ...] = ()
    histogram: tuple[Bin, ...] = ()
    top: tuple[tuple[Scalar, int], ...] = ()
    extreme_rows: tuple[int, int] = (0, 0)
    """How many rows hold the minimum and the maximum."""
    placeholders: tuple[Scalar, ...] = ()
    real_range: tuple[Scalar, ...] = ()
    """The lowest and the highest value but for `placeholders`, where one of those is an extreme."""
    listed: tuple[Scalar | None, ...] = ()
    """In a small table, the codes or their labels, row by row. None is a null, or withheld."""

    @property
    def held(self) -> list[Scalar]:
        """The values that some row really holds, unlike a mean or a histogram's edge."""
        top, quantiles = (value for value, _ in self.top), (value for _, value in self.quantiles)
        held = (self.min, self.max, *top, *quantiles, *self.real_range)
        return [value for value in held if value is not None]


@dataclass(frozen=True, kw_only=True)
class PendingValues(Finding):
    """An author's `ValueSummary`s, encrypted until it is known what their columns refer to."""

    kind = "pending_values"

    sealed: bytes = field(repr=False)


class LookKind(StrEnum):
    """What values look like, whether or not a domain explains them."""

    BLANK = "blank"
    CODES = "codes"
    """Too short to single anyone out, such as `A1` or `2.5`, or a date or a time."""
    WORDS = "words"
    """A few ordinary words."""
    PROSE = "prose"
    """Sentences of ordinary words."""
    IDENTIFIERS = "identifiers"
    """Letters and digits without a space, such as `INV-2031`."""
    NUMBERS = "numbers"
    """Four digits or more, as in a postal code, a phone number or a coordinate."""
    BIRTHDAYS = "birthdays"
    """Whole days that lie years back."""
    GENDERS = "genders"
    NAMES = "names"
    """People's names, alone or among other words."""
    UNKNOWN = "unknown"


class Suspicion(StrEnum):
    """Why one value may name someone, whatever the rest of its column holds."""

    LOGIN = "login"
    """A URL or a path with what may be someone's login in it."""
    NAME = "name"
    """A known given name beside a family name."""
    UNLISTED_NAME = "unlisted_name"
    """Two words that no dictionary explains. They may as well name a town or a brand."""
    LONE_WORD = "lone_word"
    """One such word, which is the whole value."""


@dataclass(frozen=True)
class Look:
    kind: LookKind
    repeats: bool = False
    """Many rows share each of a few values, as they share a status."""
    fewest_rows: int = 0
    """Where it has only a few values, the rows that hold the rarest."""
    has_only_marks: bool = False
    """Its values are short codes such as `x` and `ok`, but for a few words that name nobody."""
    suspicions: tuple[Suspicion, ...] = ()
    """Those that any of its values raise."""
    has_many_proper_names: bool = False
    """Suspect values are so common in it that they are likelier to name things."""


@dataclass(frozen=True, kw_only=True)
class Appearance(Finding):
    """What a column's values look like. A load's masks are chosen by it."""

    kind = "appearance"

    look: Look
    fields: tuple[tuple[str, Look], ...] = ()
    """By path, for a column that has fields."""
