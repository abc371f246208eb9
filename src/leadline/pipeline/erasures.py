"""Reads a lake's erasures for a load or a verification, and brings them up to date."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace

from leadline.lake.erasures import ErasureList, ErasuresInForce
from leadline.lake.masking import Masker
from leadline.lake.root import LakeRoot
from leadline.model.datasets import Dataset, source_of
from leadline.model.loads import Lineage
from leadline.model.reports import Report
from leadline.person.arrivals import brought_up_to_date
from leadline.person.options import PersonOptions
from leadline.person.ownership import Ownership
from leadline.person.tables import SourceTable
from leadline.pipeline.session import Session
from leadline.sources.base import SqlSource


def erasures_in_force(
    session: Session, lake: LakeRoot, crawled: Sequence[Dataset], loading: Collection[str]
) -> ErasuresInForce:
    """What a load or a verification of some of a source's datasets must keep out."""
    listed = ErasureList(lake.folder)
    listing, masker = listed.listing(), Masker.of(session.key)
    if not (erasures := listed.in_force(session.key)):
        return ErasuresInForce(listed, listing, (), masker)
    reports = {r.id: r for r in session.catalog.reports() if not r.one(Lineage)}
    datasets, sources = {each.id: each for each in crawled}, {each.source for each in crawled}
    renamed = {
        known: each.id
        for each in crawled
        for origin in ["/".join((session.source(each).location, *each.path))]
        for known in {erasure.origins.get(origin, each.id) for erasure in erasures}
    }
    with ExitStack() as stack:
        snapshots: dict[str, str | None] = {}

        def table(id_: str) -> SourceTable | None:
            if id_ not in datasets and source_of(id_) not in sources and id_ in reports:
                sources.add(source_of(id_))
                datasets.update((each.id, each) for each in session.list_datasets(source_of(id_)))
            if not (dataset := datasets.get(id_)):
                return None
            found = source_table(session, dataset, reports.get(id_))
            if isinstance(found.source, SqlSource) and found.source.snapshot_covers(dataset):
                if dataset.source not in snapshots:
                    snapshots[dataset.source] = stack.enter_context(found.source.snapshot())
                found.snapshot = snapshots[dataset.source]
            return found

        known = ownership_of(session, reports.values())
        current = [each.renamed(renamed) for each in erasures]
        return ErasuresInForce(
            listed, listing, brought_up_to_date(current, known, table, masker, loading), masker
        )


def ownership_of(session: Session, reports: Collection[Report]) -> Ownership:
    return Ownership(
        reports, {r.id: session.options("person", PersonOptions, r.dataset) for r in reports}
    )


def source_table(session: Session, dataset: Dataset, report: Report | None) -> SourceTable:
    """Describing a database's table again would read it through, so the scan's word stands."""
    source = session.source(dataset)
    is_same = report and report.dataset.column_names == dataset.column_names
    if not (report and is_same and isinstance(source, SqlSource)):
        dataset = source.describe(dataset)
        report = replace(report, dataset=dataset) if report else Report(dataset)
    return SourceTable(source, report)
