"""The `relationships` plugin: sketches each dataset, then finds and proves references."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from leadline.discovery.keys.ranking import KeyColumn, key_columns
from leadline.discovery.keys.row_sample import SAMPLE_ROWS, RowSample
from leadline.discovery.keys.search import NEAR, KeyParameters, KeySearch
from leadline.discovery.plugin import Parameters, Plugin, Subject
from leadline.discovery.relationships.forest import fitted_model
from leadline.discovery.relationships.links import OUT_OF_REACH, stated_relationships
from leadline.discovery.relationships.search import find_schema
from leadline.discovery.relationships.stored import (
    REFERABLE,
    WIDEST_KEY,
    Columns,
    ColumnSketch,
    TableSketch,
    survey_numbering,
)
from leadline.discovery.relationships.tables import SketchedTable, tables_of
from leadline.discovery.relationships.tags import listed_names, tagged_sketches
from leadline.discovery.relationships.verifier import PURPOSE, LinkVerifier
from leadline.discovery.sketches import (
    SAMPLE_SIZE,
    ColumnFacts,
    ValueKind,
    ValueSketch,
    blurred_facts,
    blurred_values,
    resealed,
    seal,
    sketch_values,
    stored_sketch,
    survey_facts,
    unseal,
)
from leadline.discovery.steps import reuse_if_unchanged
from leadline.engines.base import Rows, Values
from leadline.model.findings import Finding, Status
from leadline.model.keys import NearKey, Relationship, Sketch, UniqueKey
from leadline.model.reports import Report
from leadline.secrets.key import WorkspaceKey

_MOST_COMPOSITE_KEYS = 2
_BEYOND_CHANCE = 30
_FEWEST_ROWS = 4


class RelationshipsPlugin(Plugin[Parameters]):
    name = "relationships"
    label = "relationships"

    def survey(self, values: Values, subject: Subject[Parameters]) -> ColumnSketch:
        facts = survey_facts(values, subject.report)
        if facts.kind not in REFERABLE or not facts.distinct:
            return ColumnSketch(facts, ValueSketch())
        numbering = survey_numbering(values, facts)
        return ColumnSketch(facts, sketch_values(values, facts), numbering=numbering)

    def inspect(
        self, subject: Subject[Parameters], rows: Rows, surveys: Mapping[str, Any]
    ) -> Iterator[Finding]:
        report = subject.report
        sketches: dict[str, ColumnSketch] = {n: surveys[n] for n in report.dataset.column_names}
        facts = {name: sketch.facts for name, sketch in sketches.items()}
        primary_key, proved = self._keys(report, rows, facts)
        primary_key = primary_key or _key_with_duplicates(facts, report)
        keys = _referable_keys([primary_key, *proved], facts, report)
        parts = key_columns(report.dataset, facts)
        leading = _leading_columns(parts, primary_key)
        targets = {name for key in (*keys, leading) for name in key}
        sketch = TableSketch(
            {name: _trimmed(sketch, name in targets) for name, sketch in sketches.items()},
            primary_key,
            keys,
            () if report.sampled_rows else _leading_key(rows, leading, facts),
            tuple(tagged_sketches(rows, parts, sketches)),
            tuple(listed_names(rows, parts, primary_key)),
        )
        yield seal(self.toolkit.key, report, PURPOSE, sketch)

    def conceal(self, finding: Finding, report: Report) -> Finding:
        if not isinstance(finding, Sketch):
            return finding
        sketch, sensitive = unseal(self.toolkit.key, finding, TableSketch), report.sensitive_columns
        columns = {n: _blurred(c) if n in sensitive else c for n, c in sketch.columns.items()}
        tagged = tuple(
            replace(each, sketch=_blurred(each.sketch)) if each.column in sensitive else each
            for each in sketch.tagged
            if each.tag_column not in sensitive
        )
        is_keyed_openly = set(sensitive).isdisjoint(sketch.primary_key)
        listed = tuple(
            each for each in sketch.listed if is_keyed_openly and each[0] not in sensitive
        )
        concealed = replace(sketch, columns=columns, tagged=tagged, listed=listed)
        return resealed(self.toolkit.key, finding, concealed)

    def fingerprint(self) -> str:
        return "sketches with tags and lists of tables"

    def connect(self, subjects: Sequence[Subject[Parameters]]) -> list[Finding]:
        return reuse_if_unchanged(self.name, subjects, lambda: self._links(subjects), _is_final)

    def _links(self, subjects: Sequence[Subject[Parameters]]) -> Iterator[Finding]:
        tables = sketched_tables([subject.report for subject in subjects], self.toolkit.key)
        verifier = LinkVerifier(self.toolkit, subjects, tables)
        thresholds = {subject.report.id: subject.parameters.threshold for subject in subjects}
        keys, links = find_schema(tables, verifier.prove, fitted_model())
        yield from keys
        for link in (link.finding for link in links if not link.is_stated):
            is_likely = (link.score or 0) > thresholds[link.dataset]
            yield verifier.measured(link if is_likely else replace(link, status=Status.PROPOSED))
        for link in stated_relationships(tables):
            bare = replace(link, evidence=link.evidence[:1], inclusion=None, orphans=None)
            yield verifier.measured(bare)
        yield from verifier.proofs

    def count(self, report: Report) -> int:
        return len(report.all(Relationship))

    def _keys(
        self, report: Report, rows: Rows, facts: Mapping[str, ColumnFacts]
    ) -> tuple[Columns, list[Columns]]:
        """The primary key and the others: those of the `keys` plugin, else by a search like its."""
        if any(finding.plugin == "keys" for finding in report.findings) or not rows.count:
            known = [*report.all(UniqueKey), *report.all(NearKey)]
            return report.primary_key or (), [key.columns for key in known]
        search = KeySearch(self.toolkit, report, rows, facts, KeyParameters())
        best = next((key.columns for key in search.keys if key.may_be_primary), ())
        return report.primary_key or best, [key.columns for key in search.keys + search.near_keys]


def sketched_tables(reports: Sequence[Report], key: WorkspaceKey) -> dict[str, SketchedTable]:
    return tables_of(unsealed_sketches(reports, key))


def unsealed_sketches(
    reports: Sequence[Report], key: WorkspaceKey
) -> list[tuple[Report, TableSketch]]:
    """A dataset that has lost columns since it was sketched waits for its next inspection."""
    stored = ((report, stored_sketch(report, PURPOSE)) for report in reports)
    sketches = ((report, unseal(key, each, TableSketch)) for report, each in stored if each)
    current = (pair for pair in sketches if {*pair[1].columns} <= {*pair[0].dataset.column_names})
    return sorted(current, key=lambda pair: pair[0].id)


def _referable_keys(
    proved: Sequence[Columns], facts: Mapping[str, ColumnFacts], report: Report
) -> tuple[Columns, ...]:
    """A column that is unique but for its nulls, or for a few repeats, may be a parent too."""
    unproved = (
        (name,)
        for name, column in facts.items()
        if not report.sampled_rows
        and column.distinct > max(1, NEAR * column.filled)
        and (column.filled >= column.rows / 2 or _is_optional_code(column))
    )
    keys = [
        key
        for key in dict.fromkeys([*proved, *unproved])
        if key and all(facts[name].kind in REFERABLE for name in key)
    ]
    singles = [key for key in keys if len(key) == 1 and facts[key[0]].kind is not ValueKind.MOMENT]
    return (*singles, *[key for key in keys if len(key) > 1][:_MOST_COMPOSITE_KEYS])


def _key_with_duplicates(facts: Mapping[str, ColumnFacts], report: Report) -> Columns:
    """What would be the primary key but for a repeated row, or a few in a larger table."""
    if report.sampled_rows or (report.rows or 0) < _FEWEST_ROWS:
        return ()
    for part in key_columns(report.dataset, facts):
        rows, repeats = part.facts.rows, part.facts.rows - part.facts.distinct
        if part.is_own_identifier and 0 < repeats <= max(1, (1 - NEAR) * rows):
            return (part.column,)
    return ()


def _is_optional_code(column: ColumnFacts) -> bool:
    return column.kind is ValueKind.TEXT and column.is_unique and column.distinct >= _BEYOND_CHANCE


def _is_final(finding: Finding) -> bool:
    """A source that could not be read may be in reach this time."""
    return OUT_OF_REACH not in finding.evidence


def _trimmed(sketch: ColumnSketch, is_target: bool) -> ColumnSketch:
    """Only a possible parent needs more than its sample."""
    if is_target:
        return replace(sketch, is_target=bool(sketch.facts.distinct))
    if sketch.facts.distinct <= SAMPLE_SIZE:
        return sketch
    return replace(sketch, values=sketch.values.sample_only())


def _blurred(sketch: ColumnSketch) -> ColumnSketch:
    values = blurred_values(sketch.values, sketch.facts)
    return replace(sketch, facts=blurred_facts(sketch.facts), values=values)


def _leading_columns(parts: Sequence[KeyColumn], primary_key: Columns) -> Columns:
    """Where no column is named as the table's identifier, its key is likely to be among these."""
    if any(part.is_own_identifier and (part.column,) == primary_key for part in parts):
        return ()
    filled = (p for p in parts if p.facts.kind in REFERABLE and p.facts.filled == p.facts.rows)
    return tuple(part.column for part in islice(filled, WIDEST_KEY))


def _leading_key(rows: Rows, leading: Columns, facts: Mapping[str, ColumnFacts]) -> Columns:
    if len(leading) < 2 or facts[leading[0]].is_unique or not 0 < rows.count <= SAMPLE_ROWS:
        return ()
    whole = RowSample(rows.head(leading, rows.count))
    widths = range(2, len(leading) + 1)
    return next((leading[:width] for width in widths if not whole.repeats(leading[:width])), ())
