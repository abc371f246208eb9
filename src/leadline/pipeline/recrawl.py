"""Reads a source's columns again, and says how they differ from those that the catalog knew."""

from collections.abc import Sequence

from leadline.model.datasets import Dataset, DatasetKind
from leadline.model.loads import Recrawled
from leadline.model.runs import ScanRequest
from leadline.pipeline.load import chosen_datasets
from leadline.pipeline.scan import PartialScan, Scan
from leadline.pipeline.session import Session


def recrawl(session: Session, source: str, tables: Sequence[str]) -> list[Recrawled]:
    """Of these tables, or of all. No row is read, and no lake touched."""
    name, crawled = session.crawl(source)
    tabular = [dataset for dataset in crawled if dataset.kind is not DatasetKind.DOCUMENT]
    chosen = chosen_datasets(name, tabular, tables)
    known = {r.id: r.dataset for r in session.catalog.reports(kinds=(), source=name)}
    scan = Scan(session, ScanRequest(crawl_only=True), partial=PartialScan(chosen, "recrawl"))
    scan.run()
    return [_compared(known.get(each.id), scan.reports[each.id].dataset) for each in chosen]


def _compared(before: Dataset | None, after: Dataset) -> Recrawled:
    if before is None or after.error:
        return Recrawled(after.id, is_new=before is None, error=after.error)
    old, new = ({c.name: c.native_type for c in each.columns} for each in (before, after))
    return Recrawled(
        after.id,
        added=tuple(name for name in new if name not in old),
        removed=tuple(name for name in old if name not in new),
        retyped=tuple(name for name in new if old.get(name, new[name]) != new[name]),
    )
