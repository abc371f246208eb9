"""Measures the checks that the settings list under a dataset."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

import numpy as np
import pyarrow as pa

from leadline.arrays.text import json_values
from leadline.arrays.types import as_numbers, is_finite
from leadline.discovery.checks.checker import rows_of
from leadline.discovery.checks.inclusion import default_comparisons
from leadline.discovery.checks.row_tests import BrokenRows, BrokenValues, in_days
from leadline.discovery.plugin import Check, Toolkit
from leadline.discovery.profile.counts import top_values
from leadline.engines import measures
from leadline.engines.base import Values
from leadline.engines.folds import SimpleFold
from leadline.model.checks import Figures, Measurement
from leadline.model.datasets import ColumnType
from leadline.model.errors import DatasetError
from leadline.model.listed_checks import ListedCheck
from leadline.model.listed_checks import ListedKind as Kind
from leadline.model.measures import Violation
from leadline.model.reports import Report

_OF_VALUES = (Kind.VALUES, Kind.PATTERN, Kind.RANGE)


class ListedRequest(Check):
    listed: ListedCheck
    max_violations: int = 10

    @classmethod
    def of(cls, listed: ListedCheck) -> "ListedRequest":
        return cls.model_construct(listed=listed, gate=listed.gate)

    @property
    def kind(self) -> str:
        return self.listed.kind.value

    @property
    def dataset(self) -> str:
        return self.listed.dataset

    @property
    def other_dataset(self) -> str | None:
        return self.listed.parent

    @property
    def as_listed(self) -> ListedCheck:
        return self.listed

    def columns_read(self, report: Report) -> tuple[tuple[str, ...], tuple[str, ...]]:
        own = self._on(report).columns or report.dataset.column_names[:1]
        key = (report.primary_key or ()) if self.max_violations else ()
        tag = [self.listed.when.column] if self.listed.when else []
        return (*key, *own, *tag), self.listed.parent_columns

    def measure(self, toolkit: Toolkit, report: Report, other: Report | None) -> list[Measurement]:
        check = self._on(report)
        if check.kind is Kind.ROWS:
            count = rows_of(toolkit, report, self.columns_read(report)[0]).count
            return [Measurement(_whole(check, count, _is_between(count, check)))]
        if check.kind is Kind.FRESH:
            return [_freshness(toolkit, report, check)]
        if check.kind in (Kind.UNIQUE, Kind.LINK):
            # Counting is much quicker than listing, and most checks hold.
            found = _across_rows(toolkit, check, report, other, 0)
            if self.max_violations and not found.figures.holds:
                found = _across_rows(toolkit, check, report, other, self.max_violations)
            return [found]
        is_of_values = check.kind in (*_OF_VALUES, Kind.DISTINCT)
        if is_of_values and report.type_of(check.columns[0]) is ColumnType.LIST:
            raise DatasetError(f"{check.columns[0]!r} holds lists. Check it with `sql`.")
        if check.kind is Kind.DISTINCT:
            rows = rows_of(toolkit, report, check.columns)
            return rows.each_column(check.columns, partial(_surplus, check, self.max_violations))
        names = tuple(dict.fromkeys(self.columns_read(report)[0]))
        rows = rows_of(toolkit, report, names)
        broken, first = rows.fold(names, BrokenRows(check, self.max_violations))
        figures = counted_figures(check, rows.count, broken)
        return [Measurement(figures, () if figures.holds else first, row_columns=names)]

    def _on(self, report: Report) -> ListedCheck:
        """The check, with the columns that its condition names if it has one."""
        if not self.listed.sql:
            return self.listed
        from leadline.model.conditions import columns_in, parse_condition

        names = report.dataset.column_names
        condition = parse_condition(self.listed.sql, names)
        columns = columns_in(condition) or names[:1]
        return replace(self.listed, columns=columns, sql=condition.sql("duckdb", comments=False))


def from_values(check: ListedCheck, values: Values) -> Figures | None:
    """Where the column's table of (value, count) tells."""
    if check.kind is Kind.NOT_NULL:
        return counted_figures(check, values.rows, values.nulls)
    if check.kind is Kind.UNIQUE:
        return counted_figures(check, values.rows, values.total - values.distinct)
    if check.kind is Kind.DISTINCT:
        return _surplus(check, 0, values).figures
    if check.kind in _OF_VALUES:
        return counted_figures(check, values.rows, values.fold(BrokenValues(check)))
    return None


def _surplus(check: ListedCheck, shown: int, values: Values) -> Measurement:
    """The commonest values are taken for the allowed ones, and rows with another break it."""
    top, allowed = top_values(values, check.max_distinct + shown), check.max_distinct
    figures = counted_figures(check, values.rows, values.total - int(top.counts[:allowed].sum()))
    others = zip(json_values(top.values[allowed:]), top.counts[allowed:].tolist(), strict=True)
    return Measurement(
        figures, () if figures.holds else tuple(Violation((v,), n) for v, n in others)
    )


def counted_figures(check: ListedCheck, rows: int, broken: int) -> Figures:
    allowed = check.tolerance.allowed(rows)
    return Figures(
        columns=check.columns,
        other_columns=check.parent_columns,
        holds=broken <= allowed,
        strength=1 - broken / max(rows, 1),
        rows=rows,
        violating_rows=broken,
        tolerated_rows=allowed or None,
    )


def _whole(check: ListedCheck, rows: int, holds: bool) -> Figures:
    """For a claim about the dataset, which no single row breaks."""
    return Figures(
        columns=check.columns, holds=holds, strength=float(holds), rows=rows, violating_rows=0
    )


def _is_between(count: int, check: ListedCheck) -> bool:
    low, high = (bound if isinstance(bound, int) else count for bound in (check.min, check.max))
    return low <= count <= high


def _across_rows(
    toolkit: Toolkit, check: ListedCheck, report: Report, parent: Report | None, shown: int
) -> Measurement:
    columns, keys, when = check.columns, check.parent_columns, check.when
    rows = rows_of(toolkit, report, (*columns, when.column) if when else columns)
    if parent:
        sides = (rows, columns), (rows_of(toolkit, parent, keys), keys)
        comparisons = default_comparisons(toolkit, (report, columns), (parent, keys))
        linked = measures.inclusion(toolkit.engine, *sides, shown, comparisons, when)
        return Measurement(counted_figures(check, linked.rows, linked.orphans), linked.violations)
    found = measures.uniqueness(toolkit.engine, rows, columns, shown)
    repeats = found.filled_rows - found.distinct
    return Measurement(counted_figures(check, rows.count, repeats), found.violations)


def _freshness(toolkit: Toolkit, report: Report, check: ListedCheck) -> Measurement:
    [column] = check.columns
    rows, kind = rows_of(toolkit, report, check.columns), report.type_of(column)
    if not kind.has_date and rows.count:
        raise DatasetError(f"{column!r} should hold dates, but is of type {kind}.")
    now = in_days(datetime.now(UTC))
    newest = rows.fold(check.columns, _Newest(now + 1)) if rows.count else -np.inf
    # A date stands for its whole day.
    age = now - newest - (kind is ColumnType.DATE)
    figures = _whole(check, rows.count, bool(age * 86_400 <= check.within.total_seconds()))
    if figures.holds or newest == -np.inf:
        return Measurement(figures)
    moment = np.datetime64(round(newest * 86_400), "s")
    shown = np.datetime_as_string(moment, "D" if kind is ColumnType.DATE else "s")
    return Measurement(figures, (Violation((str(shown),), 1),))


@dataclass(frozen=True)
class _Newest(SimpleFold[pa.RecordBatch, float]):
    """In days. One row with a date in the future must not keep a table fresh."""

    until: float

    def summarise(self, batch: pa.RecordBatch) -> float:
        days = as_numbers(batch[0].filter(is_finite(batch[0])))
        return float(days[days <= self.until].max(initial=-np.inf))

    def merge(self, left: float, right: float) -> float:
        return max(left, right)
