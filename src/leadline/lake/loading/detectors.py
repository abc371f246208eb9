"""Finds which rows have changed since the last load, and records a baseline for the next.

Watermarks alone cannot tell, because an update need not move one. So `ROW_VERSIONS` takes the first
of these that the source has: the transaction that wrote each row, a hash of each row, or one
fingerprint of all. A baseline is taken before the rows are read, so a change meanwhile shows later.
"""

from dataclasses import dataclass, replace

from sqlglot import exp

from leadline.engines.base import Projection
from leadline.lake.loading import checksums, merging
from leadline.lake.loading.checksums import Digests
from leadline.lake.loading.comparing import Suspects
from leadline.lake.loading.job import Job, MismatchError
from leadline.lake.loading.merging import Spans
from leadline.lake.planning.plan import ChangeDetector, KeyBasis
from leadline.lake.reading import sql
from leadline.lake.rows.rewriter import conformed
from leadline.lake.tables.state import Baseline, TableState
from leadline.model.encoding import digest
from leadline.model.errors import DatasetError
from leadline.model.loads import Mode
from leadline.sources.base import Transactions


@dataclass(frozen=True)
class Detection:
    """What a change detector found."""

    baseline: Baseline | None = None
    is_conclusive: bool = False
    """If so, only suspects and rows with new watermarks have changed, all within the spans."""
    spans: Spans = None
    suspects: Suspects | None = None
    written: sql.Condition = None
    """Selects all the rows that the source has written since the table was equal to it."""

    @property
    def rows(self) -> int | None:
        sums = self.baseline and self.baseline.checksums
        return checksums.total(sums) if sums else None


def detect(job: Job, last: TableState | None = None) -> Detection:
    """Runs the plan's change detector. `last` is the table's state, if its rows are kept."""
    stored = (last.baseline if last else None) or Baseline("none")
    match job.plan.detector:
        case ChangeDetector.LOOKBACK | ChangeDetector.WATERMARKS:
            return Detection(is_conclusive=True)
        case ChangeDetector.WATERMARK_CHECKSUMS:
            return _by_watermarks(job, stored)
        case ChangeDetector.ROW_VERSIONS | ChangeDetector.NONE:
            return _by_row_versions(job, stored, last)


def confirmed(job: Job, taken: Baseline | None, rows: int, at_once: bool) -> Baseline | None:
    """The part of a baseline that is sure to describe the rows that the table will hold.

    Unless all was read `at_once`, from a snapshot, a row may have changed after the baseline was
    taken, and may yet change back.
    """
    if taken is None:
        return None
    sums = taken.checksums
    if at_once:
        is_one_for_one = job.plan.key_basis is KeyBasis.ENFORCED and not job.suppression
        if sums and is_one_for_one and checksums.total(sums) != rows:
            raise MismatchError(checksums.total(sums), rows)
        return taken
    if taken.digests is None:
        # A row that came and went would leave the sums as they were.
        may_stay = sums and taken.horizon is None and checksums.total(sums) == rows
        return taken if may_stay else replace(taken, checksums=None)
    row_hash = _row_hash(job)
    assert row_hash
    if sums and checksums.take(job, row_hash, sums) == sums:
        return taken
    return Baseline(taken.subject, digests=tuple(Digests(job, row_hash).still_true(taken.digests)))


def _by_row_versions(job: Job, stored: Baseline, last: TableState | None) -> Detection:
    """A full load takes a baseline too, but only where that costs no pass over the rows."""
    # When one of two tied rows is deleted, no transaction and no watermark points at the other.
    has_ties = bool(job.ties or (last and last.has_ties))
    if not has_ties and (transactions := _transactions(job)):
        return _by_transactions(job, stored, transactions)
    if job.extract.is_sql and job.plan.detector is ChangeDetector.NONE:
        return Detection()
    try:
        if row_hash := _row_hash(job):
            return _by_digests(job, stored, row_hash, has_ties)
    except DatasetError:  # An older server, or a type that it cannot hash.
        pass
    return _by_fingerprint(job, last)


def _by_transactions(job: Job, stored: Baseline, now: Transactions) -> Detection:
    earlier = stored.checksums
    sums = checksums.take(job, now.row_hash, earlier) if job.plan.detector.mirrors_source else None
    baseline = Baseline(now.epoch, sums, now.horizon)
    if (horizon := stored.horizon) is None or not now.follows(stored.subject, horizon):
        return Detection(baseline)
    spans, key = checksums.changed_spans(earlier, sums), job.plan.key
    where = sql.both(merging.source_condition(job, spans), exp.Var(this=now.written_since(horizon)))
    rows = job.extract.rows(job.rewriter.engine, key, where)
    keys = tuple(conformed(name, job.target, job.extract.origins[name]) for name in key)
    suspects = Suspects("select * from written", {"written": Projection(rows, keys)})
    is_alike = bool(earlier and sums and earlier.subject == sums.subject)
    return Detection(baseline, True, spans, suspects, where if is_alike else None)


def _by_digests(job: Job, stored: Baseline, row_hash: str, has_ties: bool) -> Detection:
    digests, earlier = Digests(job, row_hash), stored.checksums
    layout = (str(digests.target.columns), sorted(digests.target.to_hash))
    baseline = Baseline(
        digest(row_hash, job.extract.query, *layout), checksums.take(job, row_hash, earlier)
    )
    held = stored.digests if stored.subject == baseline.subject else None
    if held is None:
        return Detection(replace(baseline, digests=tuple(digests.read(None))))
    if (spans := checksums.changed_spans(earlier, baseline.checksums)) == []:
        return Detection(stored, True, spans)
    fresh = digests.read(spans)
    baseline = replace(baseline, digests=tuple(digests.merged(held, fresh, spans)))
    return Detection(baseline, True, spans, digests.suspects(fresh, held, spans, has_ties))


def _by_fingerprint(job: Job, last: TableState | None) -> Detection:
    if not (fingerprint := job.extract.fingerprint()):
        return Detection()
    baseline = Baseline(digest(fingerprint, job.plan.source_types))
    if not last or last.baseline != baseline:
        return Detection(baseline)
    is_same_merge = last.mode is Mode.INCREMENTAL and last.key == job.plan.key
    return Detection(baseline, True, [] if is_same_merge else None)


def _by_watermarks(job: Job, stored: Baseline) -> Detection:
    row_hash, earlier = _row_hash(job, *job.plan.key, *job.plan.watermarks), stored.checksums
    try:
        sums = checksums.take(job, row_hash, earlier) if row_hash else None
    except DatasetError:
        sums = None
    return Detection(Baseline("watermarks", sums), True, checksums.changed_spans(earlier, sums))


def _transactions(job: Job) -> Transactions | None:
    extract = job.extract
    if not extract.is_sql or extract.query:
        return None
    told = extract.database.transactions([extract.dataset], extract.snapshot)
    return told.get(extract.dataset.id)


def _row_hash(job: Job, *names: str) -> str | None:
    """The SQL for a hash of these columns, or of all that are read, if the source has one."""
    extract = job.extract
    columns = [extract.dataset.column(extract.origins[name]) for name in names or job.plan.columns]
    return extract.database.row_hash(columns) if extract.is_sql else None
