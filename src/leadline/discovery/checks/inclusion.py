"""The value inclusion check, for named columns or for wildcards."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Annotated, Literal, Self

import numpy as np
import numpy.typing as npt
from pydantic import BeforeValidator, model_validator
from pydantic_core import PydanticCustomError

from leadline.arrays.hashing import hash_values
from leadline.arrays.text import canonical_text
from leadline.discovery.checks.collations import transform_for
from leadline.discovery.checks.criteria import Columns, Comparison, Threshold, as_tolerance, passes
from leadline.discovery.plugin import Check, Toolkit
from leadline.engines import measures
from leadline.engines.base import Rows, Selected, Transform, Values
from leadline.engines.folds import Frequencies, SimpleFold
from leadline.model.checks import Figures, Measurement
from leadline.model.conversions import Conversion
from leadline.model.datasets import Column, ColumnType
from leadline.model.errors import SettingsError
from leadline.model.keys import Relationship, When
from leadline.model.listed_checks import ListedCheck, ListedKind
from leadline.model.reports import Report
from leadline.model.wording import percent
from leadline.settings.types import listed

_BUCKETS = 2**14


class InclusionRequest(Check):
    """Are the subset's values among the superset's?"""

    kind: Literal["inclusion"] = "inclusion"
    """The kind of check."""
    subset: str
    """The dataset whose values are looked for."""
    superset: str
    """The dataset in which they are looked for."""
    subset_columns: Columns = ()
    """With none, each column is tried singly."""
    superset_columns: Columns = ()
    """Paired in order with the subset's. With none, each column is tried singly."""
    threshold: Threshold = 0.95
    """The share of the subset's non-null rows that must be found: more than a number, or all."""
    key_threshold: Threshold = 0.95
    """The same for the superset's distinct values divided by its rows."""
    compare: Annotated[tuple[Comparison, ...], BeforeValidator(listed)] = (Comparison(),)
    """One comparison for all, or a list with one for each pair of columns."""

    @property
    def dataset(self) -> str:
        return self.subset

    @property
    def other_dataset(self) -> str:
        return self.superset

    @property
    def exported(self) -> ListedCheck | None:
        if self.has_wildcard or any(each.method == "dictionary" for each in self.compare):
            return None
        sides = self.subset_columns, self.superset, self.superset_columns
        link = ListedCheck(self.subset, ListedKind.LINK, *sides, gate=self.gate)
        return replace(link, tolerance=as_tolerance(self.threshold))

    def measure(self, toolkit: Toolkit, report: Report, other: Report | None) -> list[Measurement]:
        assert other
        return _InclusionCheck(toolkit, self, report, other).run()

    def shortfalls(self, figures: Figures) -> Iterator[str]:
        """Why a pair does not hold: a sentence for each threshold that it misses."""
        if not passes(figures.strength, self.threshold):
            yield (
                f"{percent(figures.strength)} of the rows are found, and the threshold asks for "
                f"{_wanted(self.threshold)}."
            )
        if not passes(figures.key_strength or 0, self.key_threshold):
            yield (
                f"The superset is no key: its distinct values are {percent(figures.key_strength)} "
                f"of its rows, and the key threshold asks for {_wanted(self.key_threshold)}. With "
                "the key threshold `none`, only the values count."
            )

    @property
    def has_wildcard(self) -> bool:
        return not (self.subset_columns and self.superset_columns)

    @model_validator(mode="after")
    def _pairs_up(self) -> Self:
        pairs = 1 if self.has_wildcard else len(self.subset_columns)
        if not self.has_wildcard and pairs != len(self.superset_columns):
            raise PydanticCustomError("pairs", "name as many subset columns as superset columns")
        if len(self.compare) not in (1, pairs):
            raise PydanticCustomError("pairs", "give one comparison, or one for each column pair")
        return self


@dataclass(frozen=True)
class _Pair:
    subset: tuple[str, ...]
    superset: tuple[str, ...]
    transforms: tuple[Transform | None, ...]

    @property
    def ours(self) -> Selected:
        """The subset's side of a pair of single columns."""
        return Selected(self.subset[0], self.transforms[0])

    @property
    def theirs(self) -> Selected:
        return Selected(self.superset[0], self.transforms[0])


class _InclusionCheck:
    def __init__(
        self, toolkit: Toolkit, request: InclusionRequest, subset: Report, superset: Report
    ) -> None:
        self._toolkit, self._engine, self._request = toolkit, toolkit.engine, request
        self._reports = subset, superset
        self._is_one_dataset = subset.id == superset.id
        self._subset = _columns(subset, request.subset_columns)
        self._superset = _columns(superset, request.superset_columns)
        when = known_condition(
            subset, request.subset_columns, superset.id, request.superset_columns
        )
        self._when = when if when and when.values else None
        tag = [self._when.column] if self._when else []
        self._subset_rows = toolkit.all_rows(subset, [c.name for c in self._subset] + tag)
        self._superset_rows = toolkit.all_rows(superset, [c.name for c in self._superset])

    def run(self) -> list[Measurement]:
        """A named pair is measured whether it holds or not. A wildcard gives those that hold."""
        if self._request.has_wildcard:
            holding = (found for found in self._search() if found.figures.holds)
            return sorted(holding, key=lambda found: -found.figures.strength)
        pair = self._pair(self._subset, self._superset)
        keys = measures.uniqueness(
            self._engine, self._superset_rows, pair.superset, comparisons=pair.transforms
        )
        return [self._measure(pair, keys.distinct)]

    def _search(self) -> Iterator[Measurement]:
        pairs = [
            self._pair([ours], [theirs])
            for ours, theirs in product(self._subset, self._superset)
            if not (self._is_one_dataset and ours.name == theirs.name)
        ]
        keys = _count(self._superset_rows, (pair.theirs for pair in pairs))
        pairs = [pair for pair in pairs if self._is_key(keys[pair.theirs].distinct)]
        values = _count(self._subset_rows, (pair.ours for pair in pairs))
        for pair in pairs:
            ours, theirs = values[pair.ours], keys[pair.theirs]
            # A column of nulls is included in every other, which tells nothing.
            if ours.rows and self._is_enough(ours.most_found_in(theirs) / ours.rows):
                yield self._measure(pair, theirs.distinct)

    def _pair(self, subset: Sequence[Column], superset: Sequence[Column]) -> _Pair:
        given = self._request.compare
        comparisons = given * len(subset) if len(given) == 1 else given
        return _Pair(
            tuple(column.name for column in subset),
            tuple(column.name for column in superset),
            tuple(
                _transform(self._toolkit, *self._reports, comparison, ours, theirs)
                for comparison, ours, theirs in zip(comparisons, subset, superset, strict=True)
            ),
        )

    def _measure(self, pair: _Pair, distinct_keys: int) -> Measurement:
        request = self._request
        found = measures.inclusion(
            self._engine,
            (self._subset_rows, pair.subset),
            (self._superset_rows, pair.superset),
            0 if request.threshold == "exact" else request.max_violations,
            pair.transforms,
            self._when,
        )
        figures = Figures(
            columns=pair.subset,
            other_columns=pair.superset,
            holds=self._is_enough(found.strength) and self._is_key(distinct_keys),
            strength=found.strength,
            rows=found.rows,
            null_rows=found.null_rows,
            distinct=found.distinct,
            violating_rows=found.orphans,
            distinct_strength=found.distinct_strength,
            key_strength=self._key_strength(distinct_keys),
        )
        return Measurement(figures, found.violations)

    def _is_enough(self, strength: float) -> bool:
        return passes(strength, self._request.threshold)

    def _is_key(self, distinct: int) -> bool:
        return passes(self._key_strength(distinct), self._request.key_threshold)

    def _key_strength(self, distinct: int) -> float:
        rows = self._superset_rows.count
        return distinct / rows if rows else 1.0


@dataclass(frozen=True)
class ValueCounts:
    """A column's counts. They bound an inclusion from above, so a wildcard joins few pairs."""

    values_by_rows: Counter[int]
    """How many values are held by one row, by two rows, and so on."""
    rows_by_hash: npt.NDArray[np.int64]

    @property
    def distinct(self) -> int:
        return self.values_by_rows.total()

    @property
    def rows(self) -> int:
        return int(self.rows_by_hash.sum())

    def most_found_in(self, superset: "ValueCounts") -> int:
        """No more of these rows can find their value in the superset."""
        in_shared_buckets = int(self.rows_by_hash[superset.rows_by_hash > 0].sum())
        return min(in_shared_buckets, self._rows_of_commonest(superset.distinct))

    def _rows_of_commonest(self, wanted: int) -> int:
        total = 0
        for rows, values in sorted(self.values_by_rows.items(), reverse=True):
            taken = min(values, wanted)
            total += rows * taken
            wanted -= taken
        return total


@dataclass(frozen=True)
class Counting(SimpleFold[Frequencies, ValueCounts]):
    def summarise(self, batch: Frequencies) -> ValueCounts:
        rows, values = np.unique(batch.counts, return_counts=True)
        buckets = hash_values(canonical_text(batch.values)) % np.uint64(_BUCKETS)
        return ValueCounts(
            Counter(dict(zip(rows.tolist(), values.tolist(), strict=True))),
            np.bincount(buckets.astype(np.intp), batch.counts, _BUCKETS).astype(np.int64),
        )

    def merge(self, left: ValueCounts, right: ValueCounts) -> ValueCounts:
        return ValueCounts(
            left.values_by_rows + right.values_by_rows, left.rows_by_hash + right.rows_by_hash
        )


def _wanted(threshold: Threshold) -> str:
    return "all" if isinstance(threshold, str) else f"more than {threshold * 100:g}%"


def default_comparisons(
    toolkit: Toolkit, subset: tuple[Report, Sequence[str]], superset: tuple[Report, Sequence[str]]
) -> list[Transform | None]:
    pairs = zip(_columns(*subset), _columns(*superset), strict=True)
    return [_transform(toolkit, subset[0], superset[0], Comparison(), *pair) for pair in pairs]


def _transform(
    toolkit: Toolkit,
    subset: Report,
    superset: Report,
    comparison: Comparison,
    ours: Column,
    theirs: Column,
) -> Transform | None:
    dialect = toolkit.source(superset.dataset).dialect_of(superset.dataset)
    report, typed = (superset, theirs) if ours.type is ColumnType.TEXT else (subset, ours)
    return transform_for(comparison, ours, theirs, dialect, report.one(Conversion, typed.name))


def _columns(report: Report, names: Sequence[str]) -> list[Column]:
    """With the types that discovery decided on. The wildcard passes over lists."""
    dataset = report.dataset
    columns = [
        replace(dataset.column(name), type=report.type_of(name))
        for name in names or dataset.column_names
    ]
    for column in columns:
        if names and column.type is ColumnType.LIST:
            raise SettingsError(f"{column.name!r} holds lists. Inclusion compares single values.")
    return [column for column in columns if column.type is not ColumnType.LIST]


def known_condition(
    report: Report, columns: Sequence[str], parent: str, keys: Sequence[str]
) -> When | None:
    """Where these columns are known to refer into several tables, the rows that mean `parent`."""
    asked = tuple(columns), parent, tuple(keys)
    known = (
        k for k in report.all(Relationship) if (k.columns, k.parent, k.parent_columns) == asked
    )
    return next((link.when for link in known if link.when), None)


def _count(rows: Rows, wanted: Iterable[Selected]) -> dict[Selected, ValueCounts]:
    """Reads each column once, in however many ways it is compared."""
    ways: dict[str, set[Transform | None]] = defaultdict(set)
    for selected in wanted:
        ways[selected.column].add(selected.transform)

    def visit(values: Values) -> dict[Selected, ValueCounts]:
        return {
            Selected(values.name, way): (values.converted(way) if way else values).fold(Counting())
            for way in ways[values.name]
        }

    counted = rows.each_column(list(ways), visit)
    return {key: counts for column in counted for key, counts in column.items()}
