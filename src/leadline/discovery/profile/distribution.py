"""The exact mean, deviation, quantiles and histogram, without holding all the values at once."""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from leadline.arrays.text import json_values
from leadline.arrays.types import is_narrow_decimal, ticks, unscaled
from leadline.engines.base import Values
from leadline.engines.folds import Frequencies, SimpleFold
from leadline.model.profiles import Bin, Scalar

Floats = npt.NDArray[np.float64]


@dataclass(frozen=True)
class Axis:
    """Numbers, dates and times as positions on a line, so that one set of folds serves them all.

    A value is `(origin + position) * unit`.
    Whole numbers count from their minimum, so that huge ones close together stay apart as
    floats. Others are scaled by a power of two, so that their squares cannot overflow.
    """

    kind: pa.DataType
    origin: int
    unit: Fraction
    low: float
    high: float

    @classmethod
    def between(cls, extremes: pa.Array) -> "Axis":
        kind, whole = extremes.type, _whole_numbers(extremes)
        if whole is not None:
            low, high = whole.tolist()
            unit = Fraction(10) ** -kind.scale if types.is_decimal(kind) else Fraction(1)
            return cls(kind, low, unit, 0.0, float(high - low))
        low, high = _floats(extremes).tolist()
        unit = Fraction(2) ** max(math.frexp(max(-low, high))[1] - 1, -1000)
        return cls(kind, 0, unit, low / float(unit), high / float(unit))

    @property
    def is_whole(self) -> bool:
        kind = self.kind
        return bool(types.is_integer(kind) or types.is_temporal(kind) or is_narrow_decimal(kind))

    @property
    def float_type(self) -> pa.DataType:
        return self.kind if types.is_floating(self.kind) else pa.float64()

    def place(self, batch: Frequencies) -> tuple[Frequencies, Floats]:
        """The finite values, and their positions."""
        finite = batch.finite()
        whole = _whole_numbers(finite.values)
        if whole is None:
            return finite, _floats(finite.values) / float(self.unit)
        # Unsigned arithmetic wraps, which gives the right distance across the whole of int64.
        return finite, (whole.astype(np.uint64) - np.uint64(self.origin % 2**64)).astype(float)

    def number_at(self, position: float) -> float:
        return float((self.origin + Fraction(position)) * self.unit)

    def value_at(self, positions: list[float]) -> list[Scalar]:
        """The nearest values of the column's own type."""
        if not self.is_whole:
            return json_values(pa.array(np.multiply(positions, float(self.unit)), self.float_type))
        wholes = [self.origin + round(position) for position in positions]
        if types.is_temporal(self.kind):
            return json_values(
                pa.array(np.array(wholes, f"i{self.kind.byte_width}")).view(self.kind)
            )
        if types.is_decimal(self.kind):
            return [f"{Decimal(whole).scaleb(-self.kind.scale):f}" for whole in wholes]
        return list(wholes)


def _whole_numbers(values: pa.Array) -> npt.NDArray[np.integer] | None:
    kind = values.type
    if is_narrow_decimal(kind):
        return np.asarray(unscaled(values).to_numpy())
    if types.is_integer(kind) or types.is_temporal(kind):
        return np.asarray((values if types.is_integer(kind) else ticks(values)).to_numpy())
    return None


def _floats(values: pa.Array) -> Floats:
    floats = values if types.is_floating(values.type) else values.cast(pa.float64())
    return np.asarray(floats.to_numpy(), np.float64)


QUANTILES = (5, 25, 50, 75, 95)
"""In percent. Each is the lowest value that at least that share of the rows do not exceed."""

_BINS = 20
_EDGE_DIGITS = 4
"""An edge has as many decimal places as it takes to give a bin's width so many digits."""
_PIVOTS = 512
_SORTED_WHOLE = 20_000
_DIGITS = 12
"""A sum's later digits depend on the order of its terms, which differs from run to run."""

Counts = npt.NDArray[np.int64]


@dataclass(frozen=True)
class Distribution:
    mean: Scalar
    deviation: float | None
    quantiles: tuple[tuple[float, Scalar], ...]
    histogram: tuple[Bin, ...]


def distribution(values: Values, extremes: pa.Array) -> Distribution:
    axis = Axis.between(extremes)
    stride = values.distinct // _PIVOTS if values.distinct > _SORTED_WHOLE else 0
    sums = values.fold(_Sums(axis, stride))
    mean = sums.total / sums.rows
    edges, pivots = _edges(axis), tuple(sorted({*sums.pivots.tolist()}))
    spread = values.fold(_Spread(axis, mean, edges, pivots))
    is_number = not pa.types.is_temporal(axis.kind)
    return Distribution(
        mean=_mean(axis, mean, sums) if is_number else axis.value_at([mean])[0],
        deviation=_deviation(axis, spread.squares, sums.rows) if is_number else None,
        quantiles=_quantiles(values, axis, pivots, spread.between_pivots),
        histogram=_histogram(axis, edges, spread.between_edges, extremes),
    )


@dataclass(frozen=True)
class _Totals:
    rows: int
    total: float
    magnitude: float
    pivots: Floats


@dataclass(frozen=True)
class _Sums(SimpleFold[Frequencies, _Totals]):
    """Also keeps every `stride`th value, to cut the line into stretches of few values each."""

    axis: Axis
    stride: int

    def summarise(self, batch: Frequencies) -> _Totals:
        finite, positions = self.axis.place(batch)
        terms = positions * finite.counts
        pivots = positions[:: self.stride].copy() if self.stride else positions[:0]
        return _Totals(finite.rows, float(terms.sum()), float(np.abs(terms).sum()), pivots)

    def merge(self, left: _Totals, right: _Totals) -> _Totals:
        return _Totals(
            left.rows + right.rows,
            left.total + right.total,
            left.magnitude + right.magnitude,
            np.append(left.pivots, right.pivots),
        )


@dataclass(frozen=True)
class _Tallies:
    squares: float
    between_edges: Counts
    between_pivots: Counts


@dataclass(frozen=True)
class _Spread(SimpleFold[Frequencies, _Tallies]):
    axis: Axis
    mean: float
    edges: tuple[float, ...]
    pivots: tuple[float, ...]

    def summarise(self, batch: Frequencies) -> _Tallies:
        finite, positions = self.axis.place(batch)

        def rows_between(cuts: tuple[float, ...]) -> Counts:
            stretches = np.searchsorted(cuts, positions, side="right")
            return np.bincount(stretches, finite.counts, len(cuts) + 1).astype(np.int64)

        squares = float((np.square(positions - self.mean) * finite.counts).sum())
        return _Tallies(squares, rows_between(self.edges[1:]), rows_between(self.pivots))

    def merge(self, left: _Tallies, right: _Tallies) -> _Tallies:
        return _Tallies(
            left.squares + right.squares,
            left.between_edges + right.between_edges,
            left.between_pivots + right.between_pivots,
        )


@dataclass(frozen=True)
class _Within(SimpleFold[Frequencies, Frequencies]):
    """The finite values in some stretches, each from its start to just before its end."""

    axis: Axis
    stretches: tuple[tuple[float, ...], ...]

    def summarise(self, batch: Frequencies) -> Frequencies:
        finite, positions = self.axis.place(batch)
        inside = [(positions >= start) & (positions < end) for start, end in self.stretches]
        return finite.where(np.logical_or.reduce(inside))

    def merge(self, left: Frequencies, right: Frequencies) -> Frequencies:
        return left + right


def _quantiles(
    values: Values, axis: Axis, pivots: tuple[float, ...], rows: Counts
) -> tuple[tuple[float, Scalar], ...]:
    """Fetches and sorts only the stretches in which the wanted ranks lie."""
    ranks = np.array([-(-int(rows.sum()) * percent // 100) for percent in QUANTILES])
    holding = rows.cumsum().searchsorted(ranks)
    bounds = (-math.inf, *pivots, math.inf)
    near = values.fold(_Within(axis, tuple(bounds[n : n + 2] for n in sorted({*holding.tolist()}))))
    order = pc.sort_indices(near.values).to_numpy()
    not_fetched = rows.copy()
    not_fetched[holding] = 0
    places = near.counts[order].cumsum().searchsorted(ranks - not_fetched.cumsum()[holding])
    shares = (percent / 100 for percent in QUANTILES)
    return tuple(zip(shares, json_values(near.values.take(order[places])), strict=True))


def _edges(axis: Axis) -> tuple[float, ...]:
    """Where each bin starts."""
    if axis.is_whole:
        return tuple(map(float, range(0, int(axis.high) + 1, int(axis.high) // _BINS + 1)))
    unit = float(axis.unit)
    width = (axis.high - axis.low) / _BINS * unit
    if not width:
        return (axis.low,)
    # Rounded before the rows are counted, so that each bin holds what its edges say.
    digits = _EDGE_DIGITS - math.ceil(math.log10(width))
    even = np.linspace(axis.low, axis.high, _BINS, endpoint=False)[1:] * unit
    rounded = pa.array([round(edge, digits) + 0.0 for edge in even.tolist()], axis.float_type)
    inner = np.unique(_floats(rounded) / unit)
    return (axis.low, *inner[inner > axis.low].tolist())


def _histogram(
    axis: Axis, edges: tuple[float, ...], rows: Counts, extremes: pa.Array
) -> tuple[Bin, ...]:
    lowest, highest = json_values(extremes)
    starts = list(edges[1:])
    ends = [start - 1 for start in starts] if axis.is_whole else []
    shown = axis.value_at([*starts, *ends])
    lows, highs = [lowest, *shown[: len(starts)]], [*shown[len(shown) - len(starts) :], highest]
    return tuple(map(Bin, lows, highs, rows.tolist()))


def _mean(axis: Axis, mean: float, sums: _Totals) -> float:
    if axis.is_whole and sums.total < 2**53:  # so the sum is exact
        return float((axis.origin + Fraction(int(sums.total), sums.rows)) * axis.unit)
    magnitude = sums.magnitude / sums.rows * float(axis.unit)
    digits = _DIGITS - math.ceil(math.log10(magnitude)) if magnitude else 0
    return round(axis.number_at(mean), digits)


def _deviation(axis: Axis, squares: float, rows: int) -> float | None:
    if rows < 2:
        return None
    deviation = math.sqrt(squares / (rows - 1)) * float(axis.unit)
    return float(f"{deviation:.{_DIGITS}g}") if math.isfinite(deviation) else None
