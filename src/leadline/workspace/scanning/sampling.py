"""Opens the rows that an inspection sees: all of them, or a sample."""

from dataclasses import replace

from leadline.discovery.inspection import Reading
from leadline.model.datasets import Dataset, DatasetKind
from leadline.model.reports import Report
from leadline.settings.sampling import Sampling, sample_of
from leadline.sources.base import SqlSource
from leadline.workspace.sessions.session import Session

ALL_ROWS_UP_TO = 20_000_000
"""By default, larger database tables are sampled."""


def open_reading(session: Session, dataset: Dataset, sampling: Sampling | None) -> Reading:
    """With no `sampling`, it follows the default for the kind of dataset."""
    if not _takes_all(session, dataset, sampling):
        counted = count_and_type(session, dataset)
        default: Sampling = "auto" if counted.total > ALL_ROWS_UP_TO else "all"
        if sample := sample_of(sampling or default, counted.total):
            return replace(counted, rows=session.open_rows(dataset, sample))
    rows = session.held.find(dataset.id, dataset.column_names) or session.open_rows(dataset)
    return Reading(rows.count, rows)


def count_and_type(session: Session, dataset: Dataset) -> Reading:
    """Opens no more than the row count and the columns' types need."""
    if dataset.kind is DatasetKind.DOCUMENT:
        return Reading(0)
    source = session.source(dataset)
    total = source.count_rows(dataset)
    untyped = [column.name for column in dataset.columns if column.untyped]
    if total is not None and not untyped:
        return Reading(total)
    if isinstance(source, SqlSource):
        whole = session.all_rows(Report(dataset), untyped or dataset.column_names[:1])
    else:  # It parses whole rows in any case, and proofs will want them.
        whole = session.open_rows(dataset)
    return Reading(whole.count, whole=whole)


def _takes_all(session: Session, dataset: Dataset, sampling: Sampling | None) -> bool:
    """Where that is clear without a count."""
    if sampling is not None or dataset.kind not in (DatasetKind.TABLE, DatasetKind.VIEW):
        return sampling in (None, "all") or dataset.kind is DatasetKind.DOCUMENT
    estimate = session.source(dataset).estimate_rows(dataset) or 0
    return 0 < estimate < ALL_ROWS_UP_TO // 2
