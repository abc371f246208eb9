"""Learns the checks that a dataset keeps today, and that ordinary growth will keep too.

Findings suggest checks. A claim about values must have been true of the older half of the rows
already, for what changed once will change again. Each suggestion is then measured on all rows:
one that a few break is held to no worse, and one that many break is dropped.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from math import ceil, log10
from typing import Any

import numpy as np
import pyarrow as pa

from leadline.arrays.text import json_values
from leadline.arrays.types import as_numbers, plain
from leadline.discovery.checks.checker import Checker
from leadline.discovery.checks.code_patterns import pattern_of
from leadline.discovery.checks.listed import ListedRequest
from leadline.discovery.checks.row_tests import in_days
from leadline.discovery.plugin import Toolkit
from leadline.engines.folds import SimpleFold
from leadline.exports.outline import firm_keys
from leadline.model import vocabulary
from leadline.model.checks import CheckResult
from leadline.model.datasets import ColumnType
from leadline.model.errors import DatasetError
from leadline.model.findings import Status
from leadline.model.keys import NearKey, PrimaryKey, Relationship, When
from leadline.model.listed_checks import ListedCheck, Tolerance
from leadline.model.listed_checks import ListedKind as Kind
from leadline.model.names import words
from leadline.model.profiles import Profile, ValueSummary
from leadline.model.reports import Report
from leadline.model.row_rules import RowRule

_FEW_ROWS = 30
"""With fewer, that no row has a null or a negative number says little."""
_MANY_ROWS = 100
"""What it takes to claim that a column will never hold anything new."""
_MOST_OLDER_ROWS = 50_000
_MOST_VALUES = 12
_MOST_BROKEN = {Kind.LINK: 0.2, Kind.UNIQUE: 0.05, Kind.SQL: 0.05, Kind.NOT_NULL: 0.02}
"""The share of rows past which a claim is untrue, and not broken. For other kinds it is 0.5%."""
_SURE = 0.8
_RECENT_DAYS = 60


@dataclass(frozen=True)
class Learner:
    toolkit: Toolkit
    reports: Mapping[str, Report]
    """All that a link may refer to, by id."""
    fit_to_leave: Callable[[Report], Report]
    """Takes out the values that may not be written into the settings."""

    def learn(self, report: Report) -> list[ListedCheck]:
        """Raises `DatasetError` where the rows cannot all be read."""
        table = _Table(self.toolkit, self.fit_to_leave(report), self._keys[report.id])
        suggested = [check for check in table.checks() if check.parent in (None, *self.reports)]
        requests = {str(n): ListedRequest.of(check) for n, check in enumerate(suggested)}
        checker = Checker(self.toolkit, self.reports.__getitem__)
        runs = checker.attempt_all(requests, with_violations=False)
        kept = map(_held_to_today, suggested, (run.result for run in runs))
        return sorted(filter(None, kept), key=lambda check: list(Kind).index(check.kind))

    @cached_property
    def _keys(self) -> Mapping[str, list[tuple[str, ...]]]:
        return firm_keys(self.reports)


def _held_to_today(check: ListedCheck, result: CheckResult) -> ListedCheck | None:
    if result.holds or not result.figures:
        return check if result.holds else None
    rows, broken = result.figures[0].rows, result.figures[0].violating_rows
    is_nearly_true = 0 < broken <= _MOST_BROKEN.get(check.kind, 0.005) * rows
    return replace(check, tolerance=Tolerance(broken, rows)) if is_nearly_true else None


class _Table:
    """Suggests one dataset's checks."""

    def __init__(self, toolkit: Toolkit, report: Report, keys: Sequence[tuple[str, ...]]) -> None:
        self._report, self._keys = report, keys
        names = [
            n for n in report.dataset.column_names if report.type_of(n) is not ColumnType.BINARY
        ]
        self._rows = toolkit.all_rows(report, names or report.dataset.column_names)
        self._count = self._rows.count
        if lost := self._rows.log.lost_rows:
            raise DatasetError(f"Rows that could not be read: {lost:,}.")
        self._profiles = {name: found for name in names if (found := report.one(Profile, name))}
        self._older = self._rows.head(names, min(self._count // 2, _MOST_OLDER_ROWS))
        self._links = [
            link
            for link in report.all(Relationship)
            if link.status is not Status.INFERRED or (link.score or 0) >= _SURE
            if not link.when or self._may_quote(link.when)
        ]
        possible = (*report.all(Relationship), *report.proposed(Relationship))
        self._referring = {name for link in possible for name in link.columns}
        self._identifying = self._referring.union(*keys)

    def checks(self) -> Iterator[ListedCheck]:
        if not self._count:
            return
        yield self._check(Kind.ROWS, min=_fewest_rows(self._count))
        yield from (self._check(Kind.UNIQUE, *key) for key in self._lasting_keys())
        for link in self._links:
            parent = {"parent": link.parent, "parent_columns": link.parent_columns}
            yield self._check(Kind.LINK, *link.columns, when=link.when, **parent)
        for name, profile in self._profiles.items():
            if self._is_required(name, profile):
                yield self._check(Kind.NOT_NULL, name)
            is_covered = any(name in link.columns for link in self._links)
            if profile.rows - profile.nulls >= _FEW_ROWS and not is_covered:
                found = self._values(name, profile) or self._pattern(name) or self._range(name)
                yield from filter(None, [found])
        for rule in self._report.all(RowRule):
            if rule.rows >= (_FEW_ROWS if rule.is_formula else _MANY_ROWS):
                yield self._check(Kind.SQL, sql=_condition(rule))
        fresh = filter(None, map(self._freshness, self._profiles))
        yield from sorted(fresh, key=lambda check: check.within)[:1]

    def _check(self, kind: Kind, *columns: str, **fields: Any) -> ListedCheck:
        return ListedCheck(self._report.id, kind, columns, **fields)

    def _may_quote(self, when: When) -> bool:
        summary = self._report.one(ValueSummary, when.column)
        known = {str(value) for value, _ in summary.top} if summary else set()
        return bool(when.values) and known.issuperset(when.values)

    def _lasting_keys(self) -> Iterator[tuple[str, ...]]:
        """An inferred key may be unique by chance, unless its names or its links back it up."""
        primary = self._report.one(PrimaryKey)
        for key in self._keys:
            is_inferred = primary and primary.columns == key and primary.status is Status.INFERRED
            is_named = all(map(_is_numbering, key)) and (len(key) == 1 or self._count >= _FEW_ROWS)
            is_of_links = self._count >= _MANY_ROWS and not self._referring.isdisjoint(key)
            is_lone = len(key) == 1 and self._count >= _FEW_ROWS
            if not is_inferred or is_named or is_of_links or is_lone:
                yield key
        near = self._report.one(NearKey)
        if near and not self._keys and all(map(_is_numbering, near.columns)):
            yield near.columns

    def _is_required(self, name: str, profile: Profile) -> bool:
        if not self._report.dataset.column(name).nullable:
            return True
        # An empty date is an event that has yet to come, as the second of two dates may be.
        if any(not r.is_formula and r.columns[1] == name for r in self._report.all(RowRule)):
            return False
        if profile.nulls:
            return not profile.type.has_date and profile.rows >= _MANY_ROWS
        return profile.rows >= _FEW_ROWS or (name,) == self._report.primary_key

    def _values(self, name: str, profile: Profile) -> ListedCheck | None:
        """Categories that may not all be written down are held to their number."""
        summary, kind = self._report.one(ValueSummary, name), self._report.type_of(name)
        is_coded = kind is ColumnType.INTEGER and not vocabulary.SWITCHES.isdisjoint(words(name))
        if not (kind is ColumnType.TEXT or is_coded) or name in self._identifying:
            return None
        if not 1 < profile.distinct <= _MOST_VALUES or profile.rows - profile.nulls < _MANY_ROWS:
            return None
        older = self._older_values(name).value_counts()
        if len(older) < profile.distinct:
            return None
        values = {value for value, _ in summary.top} if summary else set()
        if values == set(json_values(older.field("values"))):
            return self._check(Kind.VALUES, name, values=tuple(sorted(values, key=str)))
        # Where a value has come only once, others are yet to come.
        is_settled = min(older.field("counts").to_pylist()) > 1
        return self._check(Kind.DISTINCT, name, max_distinct=len(older)) if is_settled else None

    def _pattern(self, name: str) -> ListedCheck | None:
        if self._report.type_of(name) is not ColumnType.TEXT:
            return None
        pattern = pattern_of(self._older_values(name))
        return self._check(Kind.PATTERN, name, pattern=pattern) if pattern else None

    def _range(self, name: str) -> ListedCheck | None:
        summary, kind = self._report.one(ValueSummary, name), self._report.type_of(name)
        if kind.has_date:
            earliest = _earliest(summary)
            return self._check(Kind.RANGE, name, min=earliest) if earliest else None
        if not kind.is_number or name in self._identifying:
            return None
        low, high = (
            (None if vocabulary.SIGNED.intersection(words(name)) else 0),
            self._ceiling(name, summary),
        )
        return self._check(Kind.RANGE, name, min=low, max=high) if high or low == 0 else None

    def _ceiling(self, name: str, summary: ValueSummary | None) -> int | None:
        """A power of ten far above a measure, and farther if it rises or has outliers."""
        profile = self._profiles[name]
        filled, older = profile.rows - profile.nulls, as_numbers(self._older_values(name))
        # A few whole numbers may be codes, and many different ones a counter.
        is_measure = (
            profile.type is not ColumnType.INTEGER or _MOST_VALUES < profile.distinct < filled / 2
        )
        if _is_numbering(name) or not is_measure or filled < _MANY_ROWS or len(older) < _FEW_ROWS:
            return None
        highest = float(summary.max) if summary and summary.max is not None else 0
        is_steady = highest <= min(1.5 * older.max(), 20 * np.quantile(older, 0.95))
        return (
            10 ** max(ceil(log10(highest * (5 if is_steady else 30))), 0) if highest > 0 else None
        )

    def _freshness(self, name: str) -> ListedCheck | None:
        """Only for a column that has got new dates on most weeks until now."""
        summary, today = self._report.one(ValueSummary, name), int(in_days(datetime.now(UTC)))
        if not self._report.type_of(name).has_date or not (summary and _is_recent(summary.max)):
            return None
        days = sorted(self._rows.fold([name], _DaysSince(today - _RECENT_DAYS)))
        if len(days) < _RECENT_DAYS / 4 or days[-1] > today + 1:
            return None
        longest_pause = int(np.diff(days).max())
        if today - days[-1] > longest_pause + 1:
            return None
        return self._check(Kind.FRESH, name, within=timedelta(2 * longest_pause + 2))

    def _older_values(self, name: str) -> pa.Array:
        return plain(self._older[name].combine_chunks()).drop_null()


@dataclass(frozen=True)
class _DaysSince(SimpleFold[pa.RecordBatch, frozenset[float]]):
    first: int

    def summarise(self, batch: pa.RecordBatch) -> frozenset[float]:
        days = np.floor(as_numbers(batch[0]))
        return frozenset(np.unique(days[days >= self.first]).tolist())

    def merge(self, left: frozenset[float], right: frozenset[float]) -> frozenset[float]:
        return left | right


def _fewest_rows(rows: int) -> int:
    """A tenth fewer, to two digits. A small table may lose half."""
    fewest = rows * 9 // 10 if rows >= _MANY_ROWS else max(rows // 2, 1)
    return fewest - fewest % int(10 ** max(len(str(fewest)) - 2, 0))


def _is_numbering(name: str) -> bool:
    is_glued = name.lower().endswith(("id", "key"))
    return is_glued or not vocabulary.NUMBERINGS.isdisjoint(words(name))


def _is_recent(newest: object) -> bool:
    return str(newest or "") >= str(date.today() - timedelta(_RECENT_DAYS))


def _earliest(summary: ValueSummary | None) -> date | None:
    """A decade long before the first date, which placeholders such as 1900-01-01 lie under."""
    year = re.match(r"\d{4}(?=-)", str(summary.min)) if summary else None
    decade = (min(int(year[0]), date.today().year) - 20) // 10 * 10 if year else 0
    return date(decade, 1, 1) if decade > 1900 else None


def _condition(rule: RowRule) -> str:
    from sqlglot import Dialect, exp

    keywords = {*Dialect.get_or_raise("duckdb").tokenizer_class.KEYWORDS}

    def spelt(name: str) -> str:
        return exp.to_identifier(name, quoted=name.upper() in keywords or None).sql("duckdb")

    if not rule.tolerance:
        return rule.spelt(spelt)
    result, formula = rule.form.split(" = ")
    form = f"abs({result} - ({formula})) <= {rule.tolerance:.5f}".rstrip("0")
    return replace(rule, form=form).spelt(spelt)
