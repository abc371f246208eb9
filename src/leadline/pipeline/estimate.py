"""What a scan would read and how long it would take, from statistics and listings."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from leadline.catalog.catalog import Catalog
from leadline.catalog.sources import register
from leadline.discovery.proofs import is_fetched_for_proofs
from leadline.model.datasets import Dataset, DatasetKind, SourceRecord
from leadline.model.errors import DatasetError, LeadlineError, SourceError
from leadline.model.runs import DatasetEstimate, Estimate, Failure
from leadline.pipeline import value_policy
from leadline.pipeline.fetching import sample_for
from leadline.pipeline.open_sources import NO_SOURCE, OpenSources
from leadline.pipeline.session import Session
from leadline.secrets.key import WorkspaceKey
from leadline.settings.sections import ScanOptions
from leadline.settings.settings import Settings
from leadline.settings.types import Patterns, matches_any
from leadline.sources.base import Source, SqlSource

# Rounded from docs/performance.md, which was measured on two cores.
_SECONDS_TO_START = 1.0
_SECONDS_A_DATASET = 0.004
_SECONDS_A_COLUMN = 0.002
_CELLS_A_SECOND = {"typed files": 22e6, "text files": 10e6, "database": 4e6}
_BYTES_A_SECOND = 5e6
"""Of documents, and of files whose rows cannot be told."""


def estimate(
    settings: Settings, catalog: Catalog | None, sources: Sequence[str], only: Sequence[str]
) -> Estimate:
    """A source that cannot be listed stops no other."""
    settings.validated(tuple(only), Patterns, "--only")
    found: dict[str, list[DatasetEstimate]] = {}
    failures: list[Failure] = []
    with _stand_in_for(catalog) as scratch, Session(settings, scratch) as session:
        wanted: list[str | SourceRecord] = [*sources]
        if not (wanted := wanted or list(OpenSources(settings, catalog or scratch).all())):
            raise SourceError(NO_SOURCE)
        for given in wanted:
            name = ""
            try:
                name = session.sources.identify(given)
                found[name] = list(_of_source(session, name, only))
            except LeadlineError as error:
                failures.append(Failure(name, str(error)))
    if not found:
        raise SourceError("\n".join(failure.message for failure in failures))
    datasets = sorted((d for some in found.values() for d in some), key=lambda d: -d.seconds)
    return Estimate(
        sources=tuple(found),
        rows=sum(dataset.rows or 0 for dataset in datasets),
        bytes=sum(dataset.bytes or 0 for dataset in datasets),
        seconds=round(_SECONDS_TO_START + sum(dataset.seconds for dataset in datasets), 1),
        datasets=tuple(datasets),
        failures=tuple(failures),
    )


@contextmanager
def _stand_in_for(catalog: Catalog | None) -> Iterator[Catalog]:
    """Opening a source enters it in the catalog, so a temporary one takes the entry."""
    key = WorkspaceKey(os.urandom(32))
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Catalog(folder, value_policy.enforce, lambda: key, create=True)) as scratch,
    ):
        with scratch.change("copy the sources").commit() as commit:
            for record in catalog.sources() if catalog else ():
                register(commit, record.location, record.name, ())
        yield scratch


def _of_source(session: Session, name: str, only: Sequence[str]) -> Iterator[DatasetEstimate]:
    for dataset in session.list_datasets(name):
        if session.may_read(dataset) and (not only or matches_any(tuple(only), dataset.name)):
            source = session.source(dataset)
            try:
                rows, size = source.guess_rows(dataset), source.estimate_bytes(dataset)
            except DatasetError:
                rows = size = None
            seconds = _SECONDS_A_DATASET + _SECONDS_A_COLUMN * len(dataset.columns)
            if rows is None:
                seconds += (size or 0) / _BYTES_A_SECOND
            else:
                cells = _rows_worth(session, source, dataset, rows) * len(dataset.columns)
                seconds += cells / _CELLS_A_SECOND[_medium(source, dataset)]
            yield DatasetEstimate(dataset.id, rows, size, round(seconds, 3))


def _rows_worth(session: Session, source: Source, dataset: Dataset, rows: int) -> float:
    """A sample leaves a pass over all rows, for the count and the keys. It costs about half."""
    sampling = session.options("", ScanOptions, dataset).sample
    is_table = dataset.kind in (DatasetKind.TABLE, DatasetKind.VIEW)
    if not (sample := sample_for(sampling or (None if is_table else "all"), rows)):
        return rows
    stays_in_place = isinstance(source, SqlSource) and not is_fetched_for_proofs(source)
    return sample.rows if stays_in_place else (rows + sample.rows) / 2


def _medium(source: Source, dataset: Dataset) -> str:
    if dataset.kind in (DatasetKind.TABLE, DatasetKind.VIEW) or not source.is_local:
        return "database"
    return "text files" if any(column.untyped for column in dataset.columns) else "typed files"
