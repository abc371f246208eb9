"""What kind of values a column holds, and how many."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.types import column_type, ticks
from leadline.engines.base import Values
from leadline.engines.folds import FAIR_SAMPLE, Frequencies, SimpleFold
from leadline.model.datasets import ColumnType
from leadline.model.reports import Report

_GLANCE = 64
_PROSE_LENGTH = 40
_PROSE_SPACES = 3
_LONGEST_CODE = 200


class Kind(StrEnum):
    WHOLE = "whole"
    """Whole numbers, in any type."""
    TEXT = "text"
    DAY = "day"
    MOMENT = "moment"
    FRACTION = "fraction"
    PROSE = "prose"
    FLAG = "flag"
    NESTED = "nested"


_KINDS = {
    ColumnType.BOOLEAN: Kind.FLAG,
    ColumnType.DATE: Kind.DAY,
    ColumnType.TIME: Kind.MOMENT,
    ColumnType.TIMESTAMP: Kind.MOMENT,
    ColumnType.DECIMAL: Kind.FRACTION,
    ColumnType.FLOAT: Kind.FRACTION,
}


@dataclass(frozen=True)
class Facts:
    kind: Kind
    rows: int
    filled: int
    distinct: int
    length: float = 0.0
    """The mean length of text."""
    spaces: float = 0.0
    low: float = 0.0
    high: float = 0.0
    """The ends of whole numbers and days, to seven digits."""

    @property
    def is_unique(self) -> bool:
        """Nulls aside."""
        return self.distinct == self.filled > 0

    @property
    def is_time(self) -> bool:
        """Dates, times, or numbers that look like years."""
        is_years = self.kind is Kind.WHOLE and self.low >= 1500 and 1950 <= self.high <= 2100
        return is_years or self.kind in (Kind.DAY, Kind.MOMENT)

    @property
    def span(self) -> float:
        return max(self.high - self.low + 1, self.distinct)

    @property
    def density(self) -> float:
        return self.distinct / self.span

    @property
    def is_counter(self) -> bool:
        """It numbers the rows from the start, with few gaps."""
        numbers_rows = self.kind is Kind.WHOLE and self.distinct > 0.95 * self.rows
        return numbers_rows and self.low <= 1 + 0.02 * self.high and self.density > 0.7


def survey_facts(values: Values, report: Report) -> Facts:
    counts = values.rows, values.total, values.distinct
    if report.dataset.column(values.name).type in (ColumnType.LIST, ColumnType.OTHER):
        return Facts(Kind.NESTED, *counts)
    type_ = column_type(values.arrow_type)
    kind, length, spaces = _KINDS.get(type_, Kind.TEXT), 0.0, 0.0
    if not values.distinct or kind in (Kind.FLAG, Kind.MOMENT):
        return Facts(kind, *counts)
    if type_ in (ColumnType.TEXT, ColumnType.BINARY):
        glance = values.fold(FAIR_SAMPLE).values[:_GLANCE]
        length, spaces = _text_size(glance)
        if length > _LONGEST_CODE or (length > _PROSE_LENGTH and spaces > _PROSE_SPACES):
            return Facts(Kind.PROSE, *counts, length, spaces)
        if whole_numbers(glance) is None:
            return Facts(kind, *counts, length, spaces)
    if ends := values.fold(_WholeRange()):
        low, high = np.array(ends, np.float32).tolist()
        return Facts(kind if kind is Kind.DAY else Kind.WHOLE, *counts, length, spaces, low, high)
    return Facts(kind, *counts, length, spaces)


def whole_numbers(values: pa.Array) -> npt.NDArray[np.float64] | None:
    """None unless all are whole numbers, digits or days."""
    type_ = column_type(values.type)
    if type_ is ColumnType.DATE:
        values = ticks(values)
    elif not type_.is_number and not (type_ is ColumnType.TEXT and _all_digits(values)):
        return None
    numbers: npt.NDArray[np.float64] = values.cast(pa.float64(), safe=False).to_numpy()
    return numbers if np.all((numbers == np.floor(numbers)) & (np.abs(numbers) < 1e30)) else None


@dataclass(frozen=True)
class _WholeRange(SimpleFold[Frequencies, tuple[float, float] | None]):
    def summarise(self, batch: Frequencies) -> tuple[float, float] | None:
        if whole_numbers(batch.values[:_GLANCE]) is None:
            return None
        numbers = whole_numbers(batch.values)
        if numbers is None:
            return None
        return numbers.min(initial=np.inf), numbers.max(initial=-np.inf)

    def merge(
        self, left: tuple[float, float] | None, right: tuple[float, float] | None
    ) -> tuple[float, float] | None:
        return (min(left[0], right[0]), max(left[1], right[1])) if left and right else None


def _all_digits(text: pa.Array) -> bool:
    return bool(pc.ascii_is_decimal(text).false_count == 0)


def _text_size(sample: pa.Array) -> tuple[float, float]:
    texts = sample.to_pylist()
    spaces = sum(text.strip().count(" ") for text in texts if isinstance(text, str))
    return sum(map(len, texts)) / len(texts), spaces / len(texts)
