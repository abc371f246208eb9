"""Small summaries of a column, from which keys, relationships and similar columns are found.

`ColumnFacts` says what kind of values it holds and how many, and `ValueSketch` which ones. Both are
stored, encrypted under the workspace's key, so their fields and constants are a format.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from math import ceil, floor, log2
from typing import TypeVar

import msgspec
import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.hashing import Hashes
from leadline.arrays.types import column_type, ticks
from leadline.engines.base import Values
from leadline.engines.folds import FAIR_SAMPLE, Fold, Frequencies, SimpleFold
from leadline.model.datasets import ColumnType
from leadline.model.keys import Sketch
from leadline.model.reports import Report
from leadline.secrets.key import WorkspaceKey

_HEAD_SIZE = 64
_PROSE_LENGTH = 40
_PROSE_SPACES = 3
_LONGEST_CODE = 200


class ValueKind(StrEnum):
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
    ColumnType.BOOLEAN: ValueKind.FLAG,
    ColumnType.DATE: ValueKind.DAY,
    ColumnType.TIME: ValueKind.MOMENT,
    ColumnType.TIMESTAMP: ValueKind.MOMENT,
    ColumnType.DECIMAL: ValueKind.FRACTION,
    ColumnType.FLOAT: ValueKind.FRACTION,
}


@dataclass(frozen=True)
class ColumnFacts:
    kind: ValueKind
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
        is_years = self.kind is ValueKind.WHOLE and self.low >= 1500 and 1950 <= self.high <= 2100
        return is_years or self.kind in (ValueKind.DAY, ValueKind.MOMENT)

    @property
    def span(self) -> float:
        return max(self.high - self.low + 1, self.distinct)

    @property
    def density(self) -> float:
        return self.distinct / self.span

    @property
    def is_counter(self) -> bool:
        """It numbers the rows from the start, with few gaps."""
        numbers_rows = self.kind is ValueKind.WHOLE and self.distinct > 0.95 * self.rows
        return numbers_rows and self.low <= 1 + 0.02 * self.high and self.density > 0.7


def survey_facts(values: Values, report: Report) -> ColumnFacts:
    counts = values.rows, values.total, values.distinct
    if report.dataset.column(values.name).type in (ColumnType.LIST, ColumnType.OTHER):
        return ColumnFacts(ValueKind.NESTED, *counts)
    kind, *sizes = values.cached(_kind_and_sizes)
    return ColumnFacts(kind, *counts, *sizes)


def _kind_and_sizes(values: Values) -> tuple[ValueKind, *tuple[float, ...]]:
    """The sizes are the last fields of `ColumnFacts`, or as many of them as apply."""
    type_ = column_type(values.arrow_type)
    kind, length, spaces = _KINDS.get(type_, ValueKind.TEXT), 0.0, 0.0
    if not values.distinct or kind in (ValueKind.FLAG, ValueKind.MOMENT):
        return (kind,)
    if type_ in (ColumnType.TEXT, ColumnType.BINARY):
        head = values.fold(FAIR_SAMPLE).values[:_HEAD_SIZE]
        length, spaces = _text_size(head)
        if length > _LONGEST_CODE or (length > _PROSE_LENGTH and spaces > _PROSE_SPACES):
            return ValueKind.PROSE, length, spaces
        if whole_numbers(head) is None:
            return kind, length, spaces
    if ends := values.fold(_WholeRange()):
        low, high = np.array(ends, np.float32).tolist()
        return kind if kind is ValueKind.DAY else ValueKind.WHOLE, length, spaces, low, high
    return kind, length, spaces


def whole_numbers(values: pa.Array) -> npt.NDArray[np.float64] | None:
    """None unless all are whole numbers, digits or days."""
    type_ = column_type(values.type)
    if type_ is ColumnType.DATE:
        values, type_ = ticks(values), ColumnType.INTEGER
    if type_ is ColumnType.INTEGER and not values.null_count:
        return np.asarray(values.to_numpy(), np.float64)
    if not type_.is_number and not (type_ is ColumnType.TEXT and _all_digits(values)):
        return None
    numbers: npt.NDArray[np.float64] = values.cast(pa.float64(), safe=False).to_numpy()
    return numbers if np.all((numbers == np.floor(numbers)) & (np.abs(numbers) < 1e30)) else None


@dataclass(frozen=True)
class _WholeRange(SimpleFold[Frequencies, tuple[float, float] | None]):
    def summarise(self, batch: Frequencies) -> tuple[float, float] | None:
        if len(batch) > _HEAD_SIZE and whole_numbers(batch.values[:_HEAD_SIZE]) is None:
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


ShortHashes = npt.NDArray[np.uint32]
"""The upper halves of hashes, which sort as the hashes do."""
Mask = npt.NDArray[np.bool_]

SAMPLE_SIZE = 64
_MOST_BITS = 2**20
_BITS_PER_VALUE = (2, 8)


@dataclass(frozen=True)
class ValueSketch:
    """A fair sample of a column's values, and a set that tells whether it holds a value."""

    lowest: bytes = b""
    """The short hashes of the sample or, where there is no bitmap, perhaps of all the values."""
    counts: bytes = b""
    numbers: bytes = b""
    """The sample's whole numbers, to seven digits."""
    bitmap: bytes = b""
    """A bit for each of the first `slots`, set where a value's hash falls in it."""
    slots: int = 0

    @cached_property
    def hashes(self) -> ShortHashes:
        return np.frombuffer(self.lowest, "<u4")

    @cached_property
    def sample(self) -> ShortHashes:
        return self.hashes[:SAMPLE_SIZE]

    @cached_property
    def hash_set(self) -> frozenset[int]:
        return frozenset(self.hashes.tolist())

    @cached_property
    def sample_set(self) -> frozenset[int]:
        return frozenset(self.sample.tolist())

    @cached_property
    def sample_counts(self) -> npt.NDArray[np.float32]:
        return np.frombuffer(self.counts, "<f4")

    @cached_property
    def sample_numbers(self) -> npt.NDArray[np.float32]:
        return np.frombuffer(self.numbers, "<f4")

    @cached_property
    def false_rate(self) -> float:
        """How often `holds` says yes to a value that is not there."""
        return float(np.bitwise_count(self._bytes).mean()) / 8 if self.bitmap else 0.0

    def covers(self, hashes: ShortHashes) -> Mask:
        """The bitmap of a huge column covers only the lower hashes."""
        if not self.bitmap:
            return np.ones(len(hashes), np.bool_)
        return _slots(hashes, self.slots) < 8 * len(self.bitmap)

    def holds(self, hashes: ShortHashes) -> Mask:
        """Which of the values it may hold. Those that it does not cover count as held."""
        if not self.bitmap:
            found: Mask = self.hashes.take(self.hashes.searchsorted(hashes), mode="clip") == hashes
            return found
        slots = _slots(hashes, self.slots)
        bits = self._bytes.take(slots >> 3, mode="clip") >> (slots & 7) & 1
        return bits.astype(np.bool_) | (slots >= 8 * len(self.bitmap))

    def sample_only(self) -> "ValueSketch":
        return replace(self, lowest=self.sample.tobytes(), bitmap=b"", slots=0)

    @cached_property
    def _bytes(self) -> npt.NDArray[np.uint8]:
        return np.frombuffer(self.bitmap, np.uint8)


def sketch_sample(fair: Frequencies, facts: ColumnFacts) -> ValueSketch:
    """`fair` holds the values with the lowest hashes, in that order."""
    is_ordered = facts.kind in (ValueKind.WHOLE, ValueKind.DAY)
    numbers = whole_numbers(fair.values[:SAMPLE_SIZE]) if is_ordered else None
    return ValueSketch(
        lowest=short_hashes(fair.hashes).tobytes(),
        counts=fair.counts[:SAMPLE_SIZE].astype("<f4").tobytes(),
        numbers=b"" if numbers is None else numbers.astype("<f4").tobytes(),
    )


def sketch_values(values: Values, facts: ColumnFacts) -> ValueSketch:
    fair = values.fold(FAIR_SAMPLE)
    sketch = sketch_sample(fair, facts)
    if len(fair) == values.distinct:
        return sketch
    fewest, most = (bits * values.distinct for bits in _BITS_PER_VALUE)
    slots = min(max(fewest, min(most, _MOST_BITS)), 2**31) // 8 * 8
    return replace(sketch.sample_only(), bitmap=values.fold(_Bitmap(slots)), slots=slots)


def short_hashes(hashes: Hashes) -> ShortHashes:
    return (hashes >> np.uint64(32)).astype("<u4")


def _slots(hashes: ShortHashes, slots: int) -> npt.NDArray[np.int64]:
    return hashes.astype(np.int64) * slots >> 32


@dataclass(frozen=True)
class _Bitmap(Fold[Frequencies, npt.NDArray[np.uint8], bytes]):
    slots: int

    def summarise(self, batch: Frequencies) -> npt.NDArray[np.uint8]:
        bits = np.zeros(min(self.slots, _MOST_BITS), np.bool_)
        slots = _slots(short_hashes(batch.hashes), self.slots)
        bits[slots[slots < len(bits)]] = True
        return np.packbits(bits, bitorder="little")

    def merge(
        self, left: npt.NDArray[np.uint8], right: npt.NDArray[np.uint8]
    ) -> npt.NDArray[np.uint8]:
        return left | right

    def finish(self, summary: npt.NDArray[np.uint8]) -> bytes:
        return summary.tobytes()


_STEPS = 32
_FEW_VALUES = 5
_DENSE = 0.5


def blurred_facts(facts: ColumnFacts) -> ColumnFacts:
    """With the range widened, so that a sensitive column's lowest and highest value are hidden."""
    if not (step := _step(facts)):
        return facts
    return replace(facts, low=floor(facts.low / step) * step, high=ceil(facts.high / step) * step)


def blurred_values(values: ValueSketch, facts: ColumnFacts) -> ValueSketch:
    """With the sample's numbers rounded. `facts` are the exact ones, not yet blurred."""
    if not (step := _step(facts)):
        return values
    return replace(values, numbers=(np.round(values.sample_numbers / step) * step).tobytes())


def _step(facts: ColumnFacts) -> float | None:
    """What to round to. None for consecutive ids: links need their range, and it is harmless."""
    size = max(abs(facts.low), abs(facts.high))
    if size <= _STEPS or (facts.density > _DENSE and facts.distinct >= _FEW_VALUES):
        return None
    return 2.0 ** ceil(log2((size if facts.distinct < _FEW_VALUES else facts.span) / _STEPS))


T = TypeVar("T")

_USE = "sketches"


def seal(key: WorkspaceKey, report: Report, purpose: str, content: object) -> Sketch:
    """Equal content gives an equal finding, so that an unchanged dataset makes no new version."""
    sealed = key.seal(_USE, msgspec.msgpack.encode(content))
    return Sketch(dataset=report.id, purpose=purpose, sealed=sealed)


def unseal(key: WorkspaceKey, sketch: Sketch, model: type[T]) -> T:
    return msgspec.msgpack.decode(key.unseal(_USE, sketch.sealed), type=model)


def resealed(key: WorkspaceKey, sketch: Sketch, content: object) -> Sketch:
    return replace(sketch, sealed=key.seal(_USE, msgspec.msgpack.encode(content)))


def stored_sketch(report: Report, purpose: str) -> Sketch | None:
    return next((sketch for sketch in report.all(Sketch) if sketch.purpose == purpose), None)
