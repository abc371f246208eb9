import datetime as dt
import math
import statistics
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.arrays.types import INFINITE_DATE
from leadline.discovery.plugin import Subject
from leadline.discovery.profile.plugin import ProfileParameters, ProfilePlugin
from leadline.engines.local.engine import LocalEngine
from leadline.model.profiles import Bin, Share
from leadline.model.reading import ReadRequest
from leadline.model.reports import Report
from tests.support.memory import MemorySource

TINY_MEMORY = 40_000
"""So little that a few hundred values are cut into parts and spilled."""


def profile_of(array, memory=None, split_rows=97):
    """The profile and, where the column has one, the summary of its values."""
    source = MemorySource(pa.table({"c": array}), split_rows)
    subject = Subject(Report(source.dataset), ProfileParameters())
    with LocalEngine(memory) as engine:
        rows = engine.open(source, source.dataset, ReadRequest())
        [found] = rows.each_column(
            ["c"], lambda values: ProfilePlugin(None).survey(values, subject)
        )
    return (*found, None)[:2]


def nearest_rank(values, share):
    return sorted(values)[math.ceil(Fraction(str(share)) * len(values)) - 1]


NUMBERS = {
    pa.int8(): st.integers(-128, 127),
    pa.int64(): st.integers(-(2**63), 2**63 - 1),
    pa.uint64(): st.integers(2**64 - 50, 2**64 - 1),
    pa.float64(): st.floats(-1e9, 1e9),
    pa.decimal128(12, 3): st.decimals(-1000, 1000, places=3),
    pa.decimal128(30, 8): st.decimals(-(10**12), 10**12, places=8),
}


@pytest.mark.parametrize("kind", NUMBERS, ids=str)
@given(st.data())
def test_numbers_agree_with_plain_python(kind, data):
    column = data.draw(st.lists(st.none() | NUMBERS[kind], min_size=2).filter(any))
    values = [value for value in column if value is not None]
    read = Decimal if pa.types.is_decimal(kind) else lambda value: value

    profile, summary = profile_of(pa.array(column, kind), split_rows=3)

    assert (profile.nulls, profile.distinct) == (column.count(None), len(set(values)))
    assert profile.non_distinct == len(values) - len(set(values))
    assert (read(summary.min), read(summary.max)) == (min(values), max(values))
    tolerance = 1e-11 * float(max(map(abs, values)))
    assert summary.mean == pytest.approx(float(statistics.mean(values)), abs=tolerance)
    if len(values) > 1:
        assert summary.deviation == pytest.approx(float(statistics.stdev(values)), abs=tolerance)
    for share, value in summary.quantiles:
        assert read(value) == nearest_rank(values, share)
    assert sum(each.rows for each in summary.histogram) == len(values)
    commonest = sorted(Counter(values).items(), key=lambda item: (-item[1], item[0]))
    assert [(read(value), rows) for value, rows in summary.top] == commonest[: len(summary.top)]


def test_quantiles_of_many_skewed_values_are_exact():
    values = np.random.default_rng(1).pareto(0.5, 90_000).round(3)

    _, summary = profile_of(values, split_rows=20_000)

    assert summary.quantiles == tuple((s, nearest_rank(values, s)) for s, _ in summary.quantiles)


@pytest.mark.parametrize("spell", [int, float, "word {}".format], ids=["int", "float", "text"])
def test_figures_are_the_same_when_cut_into_parts(spell):
    column = [None if n % 9 == 0 else spell(n * n % 1499) for n in range(3000)]

    assert profile_of(column, TINY_MEMORY) == profile_of(column)


def test_whole_numbers_get_whole_bins():
    _, summary = profile_of([1, 1, 2, 4])

    assert summary.histogram == (Bin(1, 1, 2), Bin(2, 2, 1), Bin(3, 3, 0), Bin(4, 4, 1))


@pytest.mark.parametrize("kind", [pa.float32(), pa.float64()], ids=str)
def test_floats_get_round_edges_and_each_counts_in_the_bin_that_it_starts(kind):
    tenths = [n / 10 for n in range(-3, 18)]

    _, summary = profile_of(pa.array(tenths, kind))

    assert [each.low for each in summary.histogram] == tenths[:-1]
    assert [each.rows for each in summary.histogram] == [1] * 19 + [2]


def test_floats_that_are_not_finite_are_counted_apart():
    profile, summary = profile_of([math.nan, -math.nan, math.inf, 0.0, -0.0, -1e308, 1e308])

    assert (profile.distinct, profile.non_finite) == (5, 3)
    assert (summary.min, summary.max, summary.mean) == (-1e308, 1e308, 0)


def test_an_infinite_date_is_no_maximum():
    profile, summary = profile_of(pa.array([0, 2, INFINITE_DATE], pa.date32()))

    assert (profile.non_finite, summary.max, summary.mean) == (1, "1970-01-03", "1970-01-02")
    assert ("infinity", 1) in summary.top


def test_nanoseconds_and_zones_are_kept():
    profile, summary = profile_of(pa.array([1, 2, 2] * 20_000, pa.timestamp("ns", "Asia/Tokyo")))

    assert (profile.distinct, summary.max) == (2, "1970-01-01T00:00:00.000000002Z")


def test_text_has_lengths_and_patterns_without_its_letters():
    profile, summary = profile_of(["AB-12", "ÇD-34", "Zürich", "名前\n", None])

    assert (profile.lengths.min, profile.lengths.max, profile.lengths.mean) == (3, 6, 4.75)
    assert profile.patterns == (Share("XX-99", 0.5), Share("Xx+", 0.25), Share("xx?", 0.25))
    assert not profile.patterns_sampled
    assert (summary.min, summary.max) == ("AB-12", "名前\n")


def test_sampled_patterns_say_so_and_still_weigh_a_common_value():
    profile, _ = profile_of([f"K{n:06d}" for n in range(9000)] + ["n/a"] * 27_000)

    assert profile.patterns_sampled
    assert profile.patterns == (Share("x/x", 0.75), Share("X999999", 0.25))


@pytest.mark.parametrize(("values", "expected"), [("ab" * 5, True), ("abc", False), ("", False)])
def test_a_small_set_of_options_needs_repeats(values, expected):
    assert profile_of(pa.array(list(values), pa.string()))[0].is_options is expected


def test_a_list_column_is_profiled_by_its_elements():
    profile, summary = profile_of([[1, 2], None, [], [2, None]])

    assert (profile.type, profile.rows, profile.nulls, profile.distinct) == ("list", 4, 1, 2)
    assert summary.top == ((2, 2), (1, 1))


ODD = {
    "boolean": pa.array([True, False, True]),
    "binary": pa.array([b"\xff", b"", b"\xff"]),
    "fixed binary": pa.array([b"a", b"b", b"a"], pa.binary(1)),
    "binary view": pa.array([b"a", b"b", b"a"], pa.binary_view()),
    "text view": pa.array(["a", "b", "a"], pa.string_view()),
    "dictionary": pa.array(["a", "b", "a"]).dictionary_encode(),
    "half float": pa.array(np.array([1, 2, 1], np.float16)),
    "wide decimal": pa.array([Decimal("1e-40"), 2, 2], pa.decimal256(60, 40)),
    "duration": pa.array([1, 2, 1], pa.duration("ms")),
    "time": pa.array([dt.time(1), dt.time(2), dt.time(1)]),
    "far date": pa.array([-900_000, 3_000_000, 3_000_000], pa.date32()),
    "interval": pa.array([(1, 0, 0), (0, 1, 0), (1, 0, 0)], pa.month_day_nano_interval()),
    "uuid": pa.array([b"a" * 16, b"b" * 16, b"a" * 16], pa.uuid()),
    "struct": pa.array([{"a": 1}, {"a": 2}, {"a": 1}]),
    "map": pa.array([[("a", 1)], [], []], pa.map_(pa.string(), pa.int8())),
}


@pytest.mark.parametrize("copies", [1, 17_000])
@pytest.mark.parametrize("kind", ODD)
def test_an_odd_type_still_has_its_counts(kind, copies):
    array = pa.concat_arrays([ODD[kind]] * copies)

    profile, _ = profile_of(array, split_rows=len(array))

    assert (profile.rows, profile.nulls, profile.distinct) == (3 * copies, 0, 2)
