"""Exact measures on all rows. They use the rows that were fetched, to spare the source."""

from collections.abc import Sequence

from leadline.discovery.checks.collations import transform_for
from leadline.discovery.checks.criteria import Comparison
from leadline.discovery.plugin import Toolkit
from leadline.discovery.sketches import ValueKind, survey_facts
from leadline.engines import measures
from leadline.engines.base import Rows, Transform
from leadline.model.datasets import ForeignKey
from leadline.model.keys import Relationship, UniqueKey
from leadline.model.measures import Inclusion, Uniqueness
from leadline.model.reading import ReadRequest, Sample, SampleMethod
from leadline.model.reports import Report
from leadline.sources.base import Source, SqlSource

Side = tuple[Report, Sequence[str]]

TELLING_ROWS = 1000
"""So many of a table's rows tell its `candidate_columns`."""

_NO_KEYS = (ValueKind.FRACTION, ValueKind.PROSE, ValueKind.NESTED)


def uniqueness(toolkit: Toolkit, report: Report, columns: Sequence[str]) -> Uniqueness:
    source, side = toolkit.source(report.dataset), (report, columns)
    if isinstance(source, SqlSource) and _as_stored(side) and _stays_in_place(toolkit, side):
        return source.uniqueness(report.dataset, columns)
    return measures.uniqueness(toolkit.engine, _all_rows(toolkit, side), columns)


def inclusion(
    toolkit: Toolkit, subset: Side, superset: Side, comparisons: Sequence[Transform | None] = ()
) -> Inclusion | None:
    """None where a side may not be read again. Within a database, it compares as that does."""
    (child, columns), (parent, keys) = subset, superset
    if not (toolkit.may_read(child.dataset) and toolkit.may_read(parent.dataset)):
        return None
    source = toolkit.source(child.dataset)
    dialect = toolkit.source(parent.dataset).dialect_of(parent.dataset)
    if dialect is None or not _comparable_in_place(subset, superset):
        return _on_engine(toolkit, subset, superset, comparisons)
    pairs = zip(map(child.dataset.column, columns), map(parent.dataset.column, keys), strict=True)
    collations = [transform_for(Comparison(), *pair, dialect) for pair in pairs]
    if not isinstance(source, SqlSource):
        return _on_engine(toolkit, subset, superset, collations)
    if not (_stays_in_place(toolkit, subset) or _stays_in_place(toolkit, superset)):
        found = _on_engine(toolkit, subset, superset, collations)
        key = ForeignKey(tuple(columns), parent.dataset.path, tuple(keys))
        # The two were read at different moments, which must not make a declared key look broken.
        is_declared = key in child.dataset.foreign_keys and source.enforces_keys(child.dataset)
        if found.found_rows == found.filled_rows or not is_declared:
            return found
    return source.inclusion(child.dataset, columns, parent.dataset, keys)


def is_fetched_for_proofs(source: Source) -> bool:
    """Whether it is a server that stores rows, for which each proof would be another full pass."""
    return isinstance(source, SqlSource) and not (source.is_local or source.is_warehouse)


def candidate_columns(report: Report, first_rows: Rows) -> list[str]:
    """Those that may be part of a key or a relationship, so that one pass can fetch them all."""
    known = (*report.all(UniqueKey), *report.all(Relationship))
    stated = {name for finding in known for name in finding.columns}
    names = report.dataset.column_names
    kinds = first_rows.each_column(names, lambda values: survey_facts(values, report).kind)
    return [n for n, kind in zip(names, kinds, strict=True) if n in stated or kind not in _NO_KEYS]


def _stays_in_place(toolkit: Toolkit, side: Side) -> bool:
    report, columns = side
    if toolkit.holds(report.dataset, columns):
        return False
    is_fetched = is_fetched_for_proofs(toolkit.source(report.dataset))
    return not (is_fetched and toolkit.has_room((report.rows or 0) * len(columns)))


def _on_engine(
    toolkit: Toolkit, subset: Side, superset: Side, comparisons: Sequence[Transform | None]
) -> Inclusion:
    child, parent = ((_all_rows(toolkit, side), side[1]) for side in (subset, superset))
    return measures.inclusion(toolkit.engine, child, parent, comparisons=comparisons)


def _all_rows(toolkit: Toolkit, side: Side) -> Rows:
    """A table that is asked for a second time gives all its candidates, so that no third comes."""
    report, columns = side
    dataset, source = report.dataset, toolkit.source(report.dataset)
    is_second = toolkit.holds(dataset, ()) and not toolkit.holds(dataset, columns)
    if is_second and is_fetched_for_proofs(source):
        request = ReadRequest(sample=Sample(SampleMethod.LIMIT, TELLING_ROWS, TELLING_ROWS))
        more = candidate_columns(report, toolkit.engine.open(source, dataset, request))
        columns = [*columns, *more] if toolkit.has_room((report.rows or 0) * len(more)) else columns
    return toolkit.all_rows(report, columns)


def _comparable_in_place(subset: Side, superset: Side) -> bool:
    (child, columns), (parent, keys) = subset, superset
    return (
        child.dataset.source == parent.dataset.source
        and list(map(child.type_of, columns)) == list(map(parent.type_of, keys))
        and _as_stored(subset)
        and _as_stored(superset)
    )


def _as_stored(side: Side) -> bool:
    """A database knows nothing of the conversions that discovery decided on."""
    report, columns = side
    return report.read_plan.keys().isdisjoint(columns)
