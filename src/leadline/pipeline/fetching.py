"""Fetches what a scan needs of one dataset, in as few passes over its rows as it can.

A table that is read whole costs its database one pass, which also checks the declared types, takes
the fingerprint and serves every later proof. A sampled table costs its sample and one narrower
pass, which does the same.
"""

from collections.abc import Sequence
from dataclasses import replace

from leadline.discovery import proofs
from leadline.discovery.inspection import RowsRead
from leadline.engines.base import Rows
from leadline.engines.local.fetched import FetchedSource
from leadline.engines.local.store import InMemory
from leadline.model.datasets import DatasetKind
from leadline.model.reading import ReadLog, ReadRequest, Sample, SampleMethod
from leadline.model.reports import Report
from leadline.pipeline.session import Session
from leadline.settings.sampling import Sampling, sample_of
from leadline.sources.base import SqlSource

ALL_ROWS_UP_TO = 20_000_000
"""By default, larger database tables are sampled."""

_SMALL_BYTES = 64 << 20
"""A table of this size is read once, and sampled here, sooner than it is asked for twice."""
_MOST_BYTES_FOR_A_TENTH = 512 << 20
"""So is one of this size, if its sample is a tenth of it or more."""
_FIRST_CELLS = 1_000_000
"""What is read of a dataset of unknown size, in the hope that there is no more."""
_MOST_CELLS_TO_SAMPLE = 100_000_000


class Fetcher:
    """`request` says what the one pass over all rows is to check and to sum up."""

    def __init__(self, session: Session, report: Report, request: ReadRequest) -> None:
        self._session, self._report, self._request = session, report, request
        self._dataset = report.dataset
        self._source = session.source(report.dataset)
        self.checksum = 0
        """Of the versions of all rows, if the request asks for those."""

    def rows(self, sampling: Sampling | None, for_proofs: bool) -> RowsRead:
        """With no `sampling`, it follows the default for the kind of dataset."""
        if self._takes_all(sampling):
            return self._all()
        if not proofs.is_fetched_for_proofs(self._source) or (sampling and not for_proofs):
            return self._sampled(self.count(is_needed_again=for_proofs), sampling)
        if sampling and self._is_sooner_read_whole(sampling):
            return self._sampled_here(self._all(), sampling)
        limit = self._first_rows_to_read(sampling)
        first = self._open(replace(self._request, sample=Sample(SampleMethod.LIMIT, limit, limit)))
        if first.count < limit:
            return self._sampled_here(self._held(first), sampling)
        counted = self.count(self._candidates(first) if for_proofs else ())
        sample = sample_for(sampling, counted.total)
        if sample and sample.method is SampleMethod.LIMIT and sample.rows <= limit:
            return replace(counted, rows=self._taken_from(first, sample))
        return self._sampled(counted, sampling)

    def count(self, keep: Sequence[str] = (), is_needed_again: bool = True) -> RowsRead:
        """Fetches no more than the row count, the columns' types and `keep` need.

        A file's rows are parsed whole in any case, so they are held if `is_needed_again`.
        """
        source, dataset = self._source, self._dataset
        if dataset.kind is DatasetKind.DOCUMENT:
            return RowsRead(0)
        names = tuple(c.name for c in dataset.columns if c.untyped or c.name in keep)
        if isinstance(source, SqlSource) and not names:
            total, self.checksum = source.census(dataset, self._request)
            return RowsRead(total)
        is_only_checked = self._request.checked and not is_needed_again and self._is_large()
        if isinstance(source, SqlSource) or is_only_checked:
            names = names or (dataset.columns[0].name,)
            whole = self._held(self._open(replace(self._request, columns=names)))
            return RowsRead(whole.total, whole=whole.rows)
        if not names and (known := source.count_rows(dataset)) is not None:
            return RowsRead(known)
        whole = self._all()
        return RowsRead(whole.total, whole=whole.rows)

    def _takes_all(self, sampling: Sampling | None) -> bool:
        """Where that is clear without a count."""
        kind = self._dataset.kind
        if sampling is not None or kind not in (DatasetKind.TABLE, DatasetKind.VIEW):
            return sampling in (None, "all") or kind is DatasetKind.DOCUMENT
        return 0 < (self._source.estimate_rows(self._dataset) or 0) <= ALL_ROWS_UP_TO

    def _is_large(self) -> bool:
        return (self._source.estimate_bytes(self._dataset) or 0) > _SMALL_BYTES

    def _is_sooner_read_whole(self, sampling: Sampling) -> bool:
        rows = self._source.estimate_rows(self._dataset)
        size = self._source.estimate_bytes(self._dataset)
        if not (rows and size):
            return False
        sample = sample_of(sampling, rows)
        is_a_tenth = sample is not None and sample.rows * 10 >= rows
        return not sample or size <= (_MOST_BYTES_FOR_A_TENTH if is_a_tenth else _SMALL_BYTES)

    def _first_rows_to_read(self, sampling: Sampling | None) -> int:
        """They show the candidates and, where the size is not known, may prove to be all."""
        estimate = self._source.estimate_rows(self._dataset)
        if not estimate and not sampling:
            return ALL_ROWS_UP_TO + 1
        asked = 0 if sampling is None or isinstance(sampling, str) else sampling.limit or 0
        hoped = 0 if estimate else _FIRST_CELLS // len(self._dataset.columns)
        return max(asked, hoped, proofs.TELLING_ROWS)

    def _candidates(self, first: Rows) -> list[str]:
        """None where they would not fit on the disk. The database then proves each by itself."""
        names = proofs.candidate_columns(self._report, first)
        rows = self._source.estimate_rows(self._dataset) or 0
        return names if self._session.has_room(rows * len(names)) else []

    def _all(self) -> RowsRead:
        dataset = self._dataset
        held = self._session.held.find(dataset.id, dataset.column_names)
        return RowsRead(held.count, held) if held else self._held(self._open(self._request))

    def _held(self, rows: Rows) -> RowsRead:
        """Keeps a pass over all rows for later proofs."""
        total = rows.count
        self._session.held.add(self._dataset.id, rows)
        self.checksum = rows.log.checksum if self._request.versioned else 0
        return RowsRead(total, rows)

    def _sampled(self, counted: RowsRead, sampling: Sampling | None) -> RowsRead:
        sample = sample_for(sampling, counted.total)
        if sample is None:
            return self._all()
        whole, taken = counted.whole, None
        is_own = isinstance(self._source, SqlSource)  # A database takes its own sample.
        if whole and not is_own and len(whole.schema) == len(self._dataset.columns):
            taken = whole.sampled(sample)
        return replace(counted, rows=taken or self._open(ReadRequest(sample=sample)))

    def _sampled_here(self, whole: RowsRead, sampling: Sampling | None) -> RowsRead:
        assert whole.rows
        sample = sample_for(sampling, whole.total)
        if sample is None:
            return whole
        counted = RowsRead(whole.total, whole=whole.rows)
        if whole.total * len(self._dataset.columns) > _MOST_CELLS_TO_SAMPLE:  # Stale statistics.
            return self._sampled(counted, sampling)
        return replace(counted, rows=self._taken_from(whole.rows, sample))

    def _taken_from(self, rows: Rows, sample: Sample) -> Rows:
        dataset = self._dataset
        is_any = sample.method is SampleMethod.LIMIT
        table = rows.head(dataset.column_names, sample.rows if is_any else rows.count)
        if sample.method is SampleMethod.FIRST and dataset.order:
            table = table.sort_by([(name, "ascending") for name in dataset.order])
        fetched = FetchedSource(table.schema, [InMemory(table)], ReadLog())
        return self._session.engine.open(fetched, dataset, ReadRequest(sample=sample))

    def _open(self, request: ReadRequest) -> Rows:
        self._session.checkpoint()
        return self._session.engine.open(self._source, self._dataset, request)


def sample_for(sampling: Sampling | None, total: int) -> Sample | None:
    """Of a table of `total` rows. With no `sampling`, it follows the default for tables."""
    return sample_of(sampling or ("auto" if total > ALL_ROWS_UP_TO else "all"), total)
