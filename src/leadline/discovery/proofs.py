"""Exact measures on all rows: in the database that holds them, else on the engine."""

from collections.abc import Sequence

from leadline.discovery.keys.in_order import uniqueness_in_order
from leadline.discovery.plugin import Toolkit
from leadline.engines import measures
from leadline.engines.base import Transform
from leadline.model.measures import Inclusion, Uniqueness
from leadline.model.reports import Report
from leadline.sources.base import SqlSource

Side = tuple[Report, Sequence[str]]


def uniqueness(toolkit: Toolkit, report: Report, columns: Sequence[str]) -> Uniqueness:
    source = toolkit.source(report.dataset)
    if isinstance(source, SqlSource) and _as_stored((report, columns)):
        return source.uniqueness(report.dataset, columns)
    rows = toolkit.all_rows(report, columns)
    return uniqueness_in_order(rows, columns) or measures.uniqueness(toolkit.engine, rows, columns)


def inclusion(
    toolkit: Toolkit, subset: Side, superset: Side, comparisons: Sequence[Transform | None] = ()
) -> Inclusion | None:
    """None where a side may not be read again."""
    (child, columns), (parent, keys) = subset, superset
    if not (toolkit.may_read(child.dataset) and toolkit.may_read(parent.dataset)):
        return None
    source = toolkit.source(child.dataset)
    if isinstance(source, SqlSource) and _comparable_in_place(subset, superset):
        return source.inclusion(child.dataset, columns, parent.dataset, keys)
    return measures.inclusion(
        toolkit.engine,
        (toolkit.all_rows(child, columns), columns),
        (toolkit.all_rows(parent, keys), keys),
        comparisons=comparisons,
    )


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
