"""The `row_rules` plugin: formulas between a row's numbers, and the order of its dates.

A few rows refute nearly all possible rules, the first rows weigh those that are left, and one pass
over the rows counts the exceptions to the survivors.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, permutations
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
from pydantic import Field

from leadline.arrays.types import as_numbers, column_type
from leadline.discovery.plugin import Parameters, Plugin, Subject
from leadline.engines.base import Rows
from leadline.engines.folds import SimpleFold
from leadline.model.datasets import ColumnType
from leadline.model.row_rules import ORDER, RowRule

Numbers = npt.NDArray[np.float64]

_FIRST_ROWS = 2000
_FEWEST_ROWS = 20
_FEWEST_VALUES = 8
"""Among fewer different results, a formula may hold by chance."""
_FEWEST_WITNESSES, _WITNESS_SHARE = 5, 0.8
"""How many rows must put each part of a rule to the test, and the share that must keep it."""
_PROBES, _MOST_MISSES = 24, 3
_MOST_COLUMNS = {3: 40, 4: 16}
"""By the columns in a formula: how many of a table's numeric columns are tried."""
_MOST_DATES = 16
_MOST_WEIGHED = 60
_TOUCHED = re.compile("modif|updat|chang|edit|^tms$", re.IGNORECASE)
_MADE = re.compile("creat|insert|added", re.IGNORECASE)


@dataclass(frozen=True)
class _Form:
    compute: Callable[..., Numbers]
    alike: int
    """How many of the first terms may change places."""


_FORMS = {
    "{} = {} + {}": _Form(lambda a, b: a + b, 2),
    "{} = {} * {}": _Form(lambda a, b: a * b, 2),
    "{} = {} * {} / 100": _Form(lambda a, b: a * b / 100, 2),
    "{} = {} + {} + {}": _Form(lambda a, b, c: a + b + c, 3),
    "{} = {} + {} - {}": _Form(lambda a, b, c: a + b - c, 2),
    "{} = {} * {} - {}": _Form(lambda a, b, c: a * b - c, 2),
    "{} = {} * {} * (1 - {})": _Form(lambda a, b, c: a * b * (1 - c), 2),
}


class RowRuleParameters(Parameters):
    threshold: float = Field(default=0.95, ge=0, le=1)
    """The share of rows that must keep a rule."""


class RowRulesPlugin(Plugin[RowRuleParameters]):
    name = "row_rules"
    label = "row rules"
    parameters = RowRuleParameters

    def inspect(
        self, subject: Subject[RowRuleParameters], rows: Rows, surveys: Mapping[str, Any]
    ) -> Iterator[RowRule]:
        if rows.count < _FEWEST_ROWS:
            return
        types = {name: column_type(rows.schema.field(name).type) for name in surveys}
        numbers = [name for name, kind in types.items() if kind.is_number]
        dates = {n: kind for n, kind in types.items() if kind.has_date}
        numbers, dates = numbers if len(numbers) > 2 else [], dates if len(dates) > 1 else {}
        if not (numbers or dates):
            return
        head = rows.head([*numbers, *dates], _FIRST_ROWS)
        first = {name: as_numbers(head[name].combine_chunks()) for name in head.column_names}
        with np.errstate(all="ignore"):
            dataset = subject.report.id
            likely = (*_formulas(dataset, first, numbers), *_orders(dataset, first, dates))
        if not likely:
            return
        columns = list(dict.fromkeys(name for rule in likely for name in rule.columns))
        counts = rows.fold(columns, _Exceptions(likely)).tolist()
        proved = (_counted(rule, *pair) for rule, pair in zip(likely, counts, strict=True))
        yield from _essential([r for r in proved if (r.score or 0) > subject.parameters.threshold])


def _keeps(form: str, tolerance: float | Numbers, values: Sequence[Numbers]) -> Any:
    """False for a row with a null."""
    first, *others = values
    if form == ORDER:
        return first <= others[0]
    return abs(first - _FORMS[form].compute(*others)) <= tolerance


def _formulas(dataset: str, first: Mapping[str, Numbers], names: list[str]) -> Iterator[RowRule]:
    variety = {name: len(np.unique(first[name][~np.isnan(first[name])])) for name in names}
    names = [name for name in names if variety[name] > 1]
    if len(names) < 3 or max(variety.values()) < _FEWEST_VALUES:
        return
    table = np.array([first[name] for name in names])
    # Zeros and nulls fit any formula, so the rows with the fewest of them refute the most.
    fullness = (abs(table) > 0).sum(axis=0)
    fullest = np.argsort(-fullness, kind="stable")[: max(_PROBES, len(fullness) // 4)]
    probes = table[:, fullest[:: max(len(fullest) // _PROBES, 1)][:_PROBES]]
    tolerances = np.array(list(map(_tolerance, table)))
    varied = np.array([variety[name] >= _FEWEST_VALUES for name in names])
    most_varied = np.argsort(-np.array([variety[name] for name in names]))
    for form in _FORMS:
        if (size := form.count("{}")) > len(names):
            continue
        tried = np.sort(most_varied[: _MOST_COLUMNS[size]])
        choices = tried[_choices(len(tried), size, _FORMS[form].alike)]
        for places in _unrefuted(form, choices[:, varied[choices[0]]], probes, tolerances).T:
            columns, tolerance = tuple(names[n] for n in places), float(tolerances[places[0]])
            rule = RowRule(dataset=dataset, columns=columns, form=form, tolerance=tolerance)
            if _is_telling(rule, [first[name] for name in columns]):
                yield rule


@cache
def _choices(columns: int, size: int, alike: int) -> npt.NDArray[np.intp]:
    """Each way to fill a form, as a column of places: the result's, and then the terms'."""
    places = np.indices((columns,) * size).reshape(size, -1)
    wanted = np.ones(places.shape[1], np.bool_)
    for one, other in combinations(range(size), 2):
        are_alike = one > 0 and other <= alike
        wanted &= places[one] < places[other] if are_alike else places[one] != places[other]
    return places[:, wanted]


def _unrefuted(
    form: str, choices: npt.NDArray[np.intp], probes: Numbers, tolerances: Numbers
) -> npt.NDArray[np.intp]:
    """Those that hold in the most probes come first."""
    hits = np.zeros(0)
    for rows, most_misses in ((probes[:, :4], 1), (probes, _MOST_MISSES)):
        values = rows[choices]
        hits = _keeps(form, tolerances[choices[0], None], list(values)).sum(axis=1)
        misses = (~np.isnan(values).any(axis=0)).sum(axis=1) - hits
        survives = (misses <= most_misses) & (hits > misses)
        choices, hits = choices[:, survives], hits[survives]
    return choices[:, np.argsort(-hits, kind="stable")[:_MOST_WEIGHED]]


def _tolerance(result: Numbers) -> float:
    """None for whole numbers, and otherwise a little over one in the last decimal place."""
    known = result[np.isfinite(result)]
    places = next((p for p in (0, 2, 3, 4) if abs(known.round(p) - known).max(initial=0) < 1e-7), 4)
    return round(1.5 * 10.0**-places, places + 1) if places else 0.0


def _orders(
    dataset: str, first: Mapping[str, Numbers], dates: Mapping[str, ColumnType]
) -> Iterator[RowRule]:
    for columns in permutations(list(dates)[:_MOST_DATES], 2):
        # When a row was last touched says nothing of its other dates, but for when it was made.
        is_by_chance = any(map(_TOUCHED.search, columns)) and not _MADE.search(columns[0])
        if is_by_chance or dates[columns[0]] is not dates[columns[1]]:
            continue
        rule = RowRule(dataset=dataset, columns=columns, form=ORDER)
        earlier, later = (first[name] for name in columns)
        is_often_earlier = (earlier < later).sum() > 10 * (earlier > later).sum() + _FEWEST_VALUES
        if is_often_earlier and _is_telling(rule, [earlier, later]):
            yield rule


def _is_telling(rule: RowRule, values: Sequence[Numbers]) -> bool:
    """Whether the rule depends on each of its columns: it breaks with values from other rows.

    `paid = due + fee` is no rule where nearly all fees are 0 and the others do not add up. Nor is
    the order of two columns whose dates lie decades apart.
    """
    table = np.array(values)
    table = table[:, ~np.isnan(table).any(axis=0)]
    kept = _keeps(rule.form, rule.tolerance, list(table))
    if len(kept) < _FEWEST_ROWS or np.count_nonzero(kept) / len(kept) < 0.9:
        return False
    if rule.is_formula and _rests_on_copy(table, kept, rule.tolerance):
        return False
    others = np.random.default_rng(0).permutation(len(kept))
    for place, column in enumerate(table):
        distinct, counts = np.unique(column, return_counts=True)
        unusual = column != distinct[counts.argmax()]
        mixed = [*table[:place], column[others], *table[place + 1 :]]
        if not _bear_out(kept[unusual]):
            return False
        if _keeps(rule.form, rule.tolerance, mixed)[unusual].mean() > 0.9 - 0.3 * rule.is_formula:
            return False
    return True


def _rests_on_copy(table: Numbers, kept: npt.NDArray[np.bool_], tolerance: float) -> bool:
    """Whether a formula holds only where its result repeats one of its terms.

    `net = gross + net_eur - gross_eur` holds for every invoice in euros, and says nothing.
    """
    return not all(_bear_out(kept[abs(table[0] - term) > tolerance]) for term in table[1:])


def _bear_out(kept: npt.NDArray[np.bool_]) -> bool:
    """Whether enough rows put a part of a rule to the test, and keep it."""
    keeping = int(np.count_nonzero(kept))
    return len(kept) >= _FEWEST_WITNESSES and keeping / len(kept) >= _WITNESS_SHARE


@dataclass(frozen=True)
class _Exceptions(SimpleFold[pa.RecordBatch, npt.NDArray[np.int64]]):
    """For each rule, the rows that it applies to and those that break it."""

    rules: tuple[RowRule, ...]

    def summarise(self, batch: pa.RecordBatch) -> npt.NDArray[np.int64]:
        numbers = {name: as_numbers(batch[name]) for name in batch.schema.names}
        nulls = {name: np.isnan(values) for name, values in numbers.items()}
        counts = []
        with np.errstate(all="ignore"):
            for rule in self.rules:
                rows = len(batch) - np.count_nonzero(np.any([nulls[c] for c in rule.columns], 0))
                kept = _keeps(rule.form, rule.tolerance, [numbers[c] for c in rule.columns])
                counts.append((rows, rows - np.count_nonzero(kept)))
        return np.array(counts, np.int64)

    def merge(
        self, left: npt.NDArray[np.int64], right: npt.NDArray[np.int64]
    ) -> npt.NDArray[np.int64]:
        return left + right


def _counted(rule: RowRule, rows: int, broken: int) -> RowRule:
    kept = f"{rows - broken:,} of {rows:,}" if broken else f"all {rows:,}"
    evidence = (f"It holds in {kept} rows that have these values",)
    score = 1 - broken / max(rows, 1)
    return replace(rule, rows=rows, broken_rows=broken, score=score, evidence=evidence)


def _essential(rules: Sequence[RowRule]) -> Iterator[RowRule]:
    """Without those that restate another, or follow from two others."""
    orders = {rule.columns for rule in rules if not rule.is_formula}
    stated: set[str] = set()
    forms = [*_FORMS, ORDER]
    # A near-copy of a term fits too, with more broken rows, so the formula with fewer goes first.
    for rule in sorted(rules, key=lambda rule: (forms.index(rule.form), rule.broken_rows)):
        columns = set(rule.columns)
        if not rule.is_formula:
            earlier, later = rule.columns
            if not any(one == earlier and (other, later) in orders for one, other in orders):
                yield rule
        elif not columns <= stated:
            stated |= columns
            if not any(_is_poor_copy(rule, other) for other in rules):
                yield rule


def _is_poor_copy(rule: RowRule, other: RowRule) -> bool:
    """`gross = quantity * price` breaks where there is tax, and only echoes `net` elsewhere."""
    has_same_terms = rule.form == other.form and rule.columns[1:] == other.columns[1:]
    return has_same_terms and rule.broken_rows > other.broken_rows
