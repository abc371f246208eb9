"""Types and judges the fields inside a column, each like a column of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from leadline.arrays.conversion import convert
from leadline.arrays.field_syntaxes import SYNTAXES
from leadline.arrays.fields import Fielded, ParsedTexts, fields_of
from leadline.arrays.types import column_type
from leadline.discovery.column_types.decide import decide_type
from leadline.discovery.domains.criteria import Classification
from leadline.discovery.domains.detector import DomainDetector
from leadline.discovery.domains.findings import table_findings
from leadline.discovery.domains.layouts import MOST_NAMES, names_among, parsed_layout
from leadline.discovery.domains.library import Library
from leadline.discovery.domains.searching import ColumnSearch, PatternCounts
from leadline.engines.base import Rows, Values
from leadline.engines.folds import FAIR_SAMPLE, Frequencies, LowestHashes, SimpleFold
from leadline.engines.held import HeldValues
from leadline.model.conversions import Conversion
from leadline.model.datasets import Column, ColumnType, Dataset
from leadline.model.domains import DomainMatch, Match
from leadline.model.fields import ANY_KEY, ITEMS, KEYS, UNPARSED, ColumnField, FieldLayout, Fields
from leadline.model.wording import some

_SAMPLE = LowestHashes(1000)
_MOST_FIELDS = 2 * MOST_NAMES


@dataclass(frozen=True)
class FieldSummary:
    """One field: how many values it has, a fair sample of them, and what all of them hold."""

    total: int
    sample: Frequencies
    found: dict[int, PatternCounts] = field(default_factory=dict)


Summaries = dict[str, FieldSummary] | None
"""By path. None where there are too many fields to list."""


@dataclass(frozen=True)
class _SummariseFields(SimpleFold[Frequencies | pa.RecordBatch, Summaries]):
    """Texts are parsed from their distinct values. Attributes need the rows."""

    column: str
    layout: FieldLayout
    search: ColumnSearch

    def summarise(self, batch: Frequencies | pa.RecordBatch) -> Summaries:
        if isinstance(batch, Frequencies):
            parsed = ParsedTexts(batch.values, self.layout.syntax, self.layout.names)
            return self._summaries(parsed, batch.counts)
        fielded = fields_of(batch, self.column, self.layout)
        return self._summaries(fielded, np.ones(len(batch), np.int64))

    def merge(self, left: Summaries, right: Summaries) -> Summaries:
        if left is None or right is None or len(left.keys() | right.keys()) > _MOST_FIELDS:
            return None
        return (
            left | right | {p: self._added(left[p], right[p]) for p in left.keys() & right.keys()}
        )

    def _summaries(self, fielded: Fielded, counts: npt.NDArray[np.int64]) -> Summaries:
        if len(fielded.fields) > _MOST_FIELDS:
            return None
        summaries = {}
        for path, found in fielded.fields.items():
            values = Frequencies(found.values, counts[found.rows]).added_up()
            summaries[path] = FieldSummary(
                values.rows, _SAMPLE.summarise(values), self.search.summarise(values)
            )
        return summaries

    def _added(self, left: FieldSummary, right: FieldSummary) -> FieldSummary:
        sample = _SAMPLE.summarise((left.sample + right.sample).added_up())
        found = self.search.merge(left.found, right.found)
        return FieldSummary(left.total + right.total, sample, found)


class FieldDetector:
    def __init__(self, library: Library, detector: DomainDetector, dataset: Dataset) -> None:
        self._library, self._detector, self._dataset = library, detector, dataset

    def parsed(self, values: Values) -> Fields | None:
        """The fields of a column of JSON, XML or other key and value text."""
        if column_type(values.arrow_type) is not ColumnType.TEXT:
            return None
        if not (layout := parsed_layout(values.fold(FAIR_SAMPLE), self._library.names)):
            return None
        summaries = values.fold(_SummariseFields(values.name, layout, self._detector.search))
        # The sample of texts may have lacked a rare key.
        keys = summaries.get(KEYS) if summaries and len(layout.names) < MOST_NAMES else None
        if keys and (rare := names_among(keys.sample, self._library.names)):
            layout = replace(layout, names=tuple(sorted({*layout.names, *rare})))
            summaries = values.fold(_SummariseFields(values.name, layout, self._detector.search))
        return self._judged(values.name, layout, summaries)

    def attributes(self, rows: Rows, column: str, layout: FieldLayout) -> Fields | None:
        """The fields of a column of values, whose attributes another column names."""
        fold = _SummariseFields(column, layout, self._detector.search)
        return self._judged(column, layout, rows.fold([str(layout.attribute_column), column], fold))

    def contained(self, fields: Fields, filled: int) -> Iterator[Classification]:
        """A column contains the sensitive domains of its fields."""
        holders: dict[str, dict[str, DomainMatch]] = {}
        for each in fields.fields:
            for found in (found for found in each.domains if found.sensitive):
                holders.setdefault(found.name, {})[each.name] = found
        kind = "attribute" if fields.layout.attribute_column else "field"
        for name, found_in in holders.items():
            entry, paths = self._library.entries[name], some(list(found_in), 3)
            said = f"The {kind}s {paths} hold" if len(found_in) > 1 else f"The {kind} {paths} holds"
            rows = min(sum(found.rows for found in found_in.values()), filled)
            best = max(found.score or 0.0 for found in found_in.values())
            yield Classification(entry, Match.CONTAINS, best, (f"{said} {entry.label}",), rows)

    def _judged(self, column: str, layout: FieldLayout, summaries: Summaries) -> Fields | None:
        if not summaries:
            return None
        typed = {path: self._typed(path, summary) for path, summary in sorted(summaries.items())}
        surveys = {p: self._classified(column, layout, typed[p], summaries[p]) for p in typed}
        domains: dict[str, list[DomainMatch]] = {path: [] for path in typed}
        lists_people = self._detector.lists_people(self._dataset)
        for found in table_findings(self._dataset.id, surveys, lists_people):
            domains[found.columns[0]].append(replace(found, columns=(column,)))
        by = layout.attribute_column
        said = f"{by} names each value" if by else f"It holds {SYNTAXES[layout.syntax].label}"
        return Fields(
            dataset=self._dataset.id,
            columns=(column,),
            evidence=(said,),
            layout=layout,
            fields=tuple(
                ColumnField(
                    p, column_type(values.arrow_type), summaries[p].total, tuple(domains[p])
                )
                for p, values in typed.items()
            ),
        )

    def _typed(self, path: str, summary: FieldSummary) -> Values:
        values = HeldValues(path, summary.sample)
        alone = replace(self._dataset, columns=(Column(path, ColumnType.TEXT),))
        for found in decide_type(values, alone):
            if isinstance(found, Conversion):
                return values.converted(partial(convert, conversion=found))
        return values

    def _classified(
        self, column: str, layout: FieldLayout, values: Values, summary: FieldSummary
    ) -> list[Classification]:
        name, table = _name_and_table(values.name, column, self._dataset.name, layout)
        found = self._detector.field(values, name, table, summary.found, summary.total)
        # An attribute's values may have fields in their turn, as serialized settings do.
        if layout.attribute_column and (inner := self.parsed(values)):
            found += self.contained(inner, summary.total)
        if summary.sample.rows == summary.total:
            return found
        return [_scaled(classification, summary) for classification in found]


def _name_and_table(path: str, column: str, table: str, layout: FieldLayout) -> tuple[str, str]:
    """`customer.name` is read like the column `name` of a table `customer`.

    >>> _name_and_table("customer.*.name", "body", "orders", FieldLayout("json"))
    ('name', 'orders body customer')
    """
    if path in (KEYS, UNPARSED) or (layout.attribute_column and path == ANY_KEY):
        return "", ""
    if layout.attribute_column:
        return path, table
    *around, name = (key for key in (column, *path.split(".")) if key not in (ANY_KEY, ITEMS))
    return name, " ".join([table, *around])


def _scaled(classification: Classification, summary: FieldSummary) -> Classification:
    """A count among the sample's values becomes an estimate for all."""
    if classification.conformance is None:
        return classification
    return replace(
        classification,
        rows=round(classification.conformance * summary.total),
        evidence=(*classification.evidence, f"These are a sample of {summary.total:,} values"),
    )
