"""Brings a loaded table up to date, fetching whole only the rows that changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leadline.lake.loading import checksums, detectors, full, merging
from leadline.lake.loading.comparing import Differences, Retrieval, compare, compare_written
from leadline.lake.loading.detectors import Detection
from leadline.lake.loading.job import Job, MismatchError, PendingCommit
from leadline.lake.planning.plan import ChangeDetector, KeyBasis, WriteMode
from leadline.lake.reading.fetching import FetchResult, KeySet
from leadline.lake.reading.watermarks import WatermarkRange
from leadline.lake.rows.schema import for_stored, must_rewrite
from leadline.lake.rows.stored import RowSet, StoredRows, size_of, union
from leadline.lake.tables.state import Baseline, Content, DataFile, Watermark


def load_changes(job: Job, content: Content) -> PendingCommit:
    """Merges or appends the rows that the plan's change detector finds."""
    files, was_backfilled = _with_schema_changes(job, content)
    state = content.state
    is_unique = state.key_is_unique and state.key == job.plan.key
    if job.plan.write_mode is WriteMode.MERGE and not is_unique:
        files = merging.latest_only(job, files, job.stored_target)
    if job.plan.detector is ChangeDetector.LOOKBACK:
        return _merged(job, files, _fetch_recent(job, state.high_watermark))
    detection = detectors.detect(job, state)
    if not detection.is_conclusive:
        return _reread(job, files, detection)
    if detection.spans == []:
        counted = state.source_rows if detection.rows is None else detection.rows
        return PendingCommit(files, 0, 0, source_rows=counted, baseline=detection.baseline)
    pending = _compared(job, files, detection, state.high_watermark)
    pending.follows_watermarks &= not was_backfilled
    return pending


def _compared(
    job: Job, files: Sequence[DataFile], detection: Detection, high: Watermark | None
) -> PendingCommit:
    differences = _without_deletes(job, files, detection)
    differences = differences or compare(job, files, detection.spans, detection.suspects)
    fetched, missing = Retrieval(job, differences, files, high).run()
    pending = _merged(job, files, fetched, differences)
    pending.source_rows = differences.source_rows if detection.rows is None else detection.rows
    pending.follows_watermarks, baseline = differences.all_differ, detection.baseline
    if missing:
        job.notes.append("Rows left the source while it was read. The next load finds that.")
        baseline = baseline and replace(baseline, checksums=None)
    elif not fetched.suppressed:
        _reconcile(files, differences, pending)
    pending.baseline = detectors.confirmed(job, baseline, pending.rows, bool(job.extract.snapshot))
    return pending


def _without_deletes(job: Job, files: Sequence[DataFile], found: Detection) -> Differences | None:
    """The written rows, if counts prove that none was deleted. That spares reading every key."""
    plan, held = job.plan, sum(file.rows for file in files)
    last = plan.table.content and plan.table.content.state.baseline
    is_keyed = plan.write_mode is WriteMode.MERGE and plan.key_basis is KeyBasis.ENFORCED
    is_whole = plan.window.is_open and job.extract.snapshot and not job.suppression
    if not (is_keyed and is_whole and last and last.checksums) or found.written is None:
        return None
    if found.rows is None or not checksums.total(last.checksums) == held <= found.rows:
        return None
    near = merging.in_spans(files, plan.key, found.spans)
    differences = compare_written(job, near, found.written)
    return differences if differences.growth == found.rows - held else None


def _reread(job: Job, files: Sequence[DataFile], detection: Detection) -> PendingCommit:
    """Reads every row, and writes those that differ."""
    if detection.baseline and detection.baseline.tells_rows:
        job.notes.append(_why_again(job, detection.baseline))
    elif job.extract.is_sql:
        job.notes.append(
            "The database cannot tell which rows changed, so all were read and compared. If "
            "every update moves the watermark, `load.trust_watermark` spares that."
        )
    else:
        job.notes.append(
            "The source cannot tell which rows changed, so all were read and compared."
        )
    whole = full.read_all(job, detection)
    held, read = job.stored(files), job.stored(whole.files)
    gone = merging.lacking_keys(job.rewriter, held, read, job.plan.key)
    pending = _with_rows(job, files, whole.files, gone)
    if pending.rows != whole.rows:
        raise MismatchError(whole.rows, pending.rows)
    written, deleted = pending.rows_written, pending.rows_deleted
    return replace(whole, files=pending.files, rows_written=written, rows_deleted=deleted)


def _why_again(job: Job, now: Baseline) -> str:
    """Why a source that can tell which rows changed could not this time."""
    assert job.plan.table.content
    last = job.plan.table.content.state
    if last.source_types != job.plan.source_types:
        cause = "The table's columns changed"
    elif not (last.baseline and last.baseline.tells_rows):
        cause = "The last load kept nothing to compare with, or another program wrote since"
    elif now.horizon is not None and last.baseline.horizon is not None:
        cause = "The server was restarted or restored, or the table or a type was altered"
    else:
        cause = "The table's key, masks or kind of load changed, or Leadline was upgraded"
    return f"{cause}, so all rows were read this once."


def _with_schema_changes(job: Job, content: Content) -> tuple[list[DataFile], bool]:
    """The table's files in the job's schema, and whether columns had to be read again."""
    plan, files, before = job.plan, list(content.files), content.state.source_types
    if must_rewrite(content, job.target):
        lasting = pa.schema(field for field in content.schema if field.name not in plan.retyped)
        stored = StoredRows(job.rewriter.folder, lasting, files)
        files = job.rewriter.rewrite(stored, for_stored(job.target, content))
    now = plan.source_types
    if gone := [name for name in before if name not in now and name in job.target.columns.names]:
        job.notes.append(f"Gone from the source, and null in new rows: {', '.join(gone)}.")
    compared = (*plan.key, *plan.watermarks)
    changed = [name for name in now if now[name] != before.get(name) and name not in compared]
    if not changed or not files:
        return files, False
    if not plan.key:
        job.notes.append(f"Without a key, old rows cannot be filled in: {', '.join(changed)}.")
        return files, False
    job.notes.append(f"New or retyped, and filled in for old rows: {', '.join(changed)}.")
    return backfill(job, files, changed), True


def _merged(
    job: Job, files: Sequence[DataFile], fetched: FetchResult, found: Differences | None = None
) -> PendingCommit:
    """`found` is the comparison that asked for these rows, if there was one."""
    new, gone = merging.without_repeated(job, fetched.files), found.gone if found else {}
    if fetched.suppressed and job.plan.write_mode is WriteMode.MERGE:
        # A row that the table holds may have become an erased person's.
        keys = pa.Table.from_batches(fetched.suppressed)
        gone = union(gone, merging.with_keys(job.stored(files), keys))
    pending = _with_rows(job, files, new, gone, found)
    return replace(pending, rows_read=fetched.rows_read, highest=fetched.highest)


def _with_rows(
    job: Job,
    files: Sequence[DataFile],
    new: list[DataFile],
    gone: RowSet,
    found: Differences | None = None,
) -> PendingCommit:
    """The table with those of the new rows that it does not hold already."""
    among = found.outdated if found else None
    if not (found and found.all_differ):
        held = merging.already_held(job, files, new, among)
        new = job.rewriter.without(job.stored(new), held, job.stored_target)
    written = sum(file.rows for file in new)
    if job.plan.write_mode is not WriteMode.MERGE:
        replaced = {}
    elif found and among is not None and written == len(found.keys):
        replaced = among
    else:
        replaced = merging.replaced(job, files, new, among)
    kept = job.rewriter.without(job.stored(files), union(gone, replaced), job.stored_target)
    return PendingCommit(kept + new, 0, written, size_of(gone))


def _reconcile(
    before: Sequence[DataFile], differences: Differences, pending: PendingCommit
) -> None:
    if differences.growth is not None:
        expected = sum(file.rows for file in before) + differences.growth - pending.rows_deleted
        if pending.rows != expected:
            raise MismatchError(expected, pending.rows)


def _fetch_recent(job: Job, high: Watermark | None) -> FetchResult:
    plan, extract, window = job.plan, job.extract, job.plan.window
    if high is not None and window.start is None:
        window = replace(window, start=_before(high, plan.options.lookback or 0))
    if plan.changes:
        extract = replace(extract, query=plan.changes.between(window.start, window.end))
    return job.fetch(extract.splits(plan.columns, extract.within(window)), window)


def _before(high: Watermark, lookback: int | timedelta) -> Watermark:
    if not isinstance(high, datetime):
        return high - (lookback if isinstance(lookback, int) else 0)
    # One row dated in the future must not hide the changes until then. No zone lies further back.
    now = datetime.now(UTC).replace(tzinfo=None)
    high = now - timedelta(hours=12) if high > now + timedelta(hours=14) else high
    return high - (lookback if isinstance(lookback, timedelta) else timedelta())


def backfill(job: Job, files: Sequence[DataFile], columns: Sequence[str]) -> list[DataFile]:
    """Fills new and retyped columns of the table's rows. Only these and the key are read."""
    plan = job.plan
    target = job.target.only(dict.fromkeys([*plan.key, *plan.watermarks, *columns]))
    splits = job.extract.splits(target.columns.names)
    patches = job.fetch(splits, WatermarkRange(), target=target).files
    if plan.write_mode is WriteMode.MERGE and plan.key_basis is not KeyBasis.ENFORCED:
        patches = merging.latest_only(job, patches, target.hashing(()))
    edit = _Patch(StoredRows(job.rewriter.folder, target.schema, patches), plan.identity, columns)
    return job.rewriter.rewrite(job.stored(files), job.stored_target, edit=edit)


@dataclass(frozen=True)
class _Patch:
    """Sets the columns in one file's rows, from those patch files that may have their keys."""

    patches: StoredRows
    key: Sequence[str]
    columns: Sequence[str]

    def __call__(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        held = list(batches)
        patch = self._patch_for(pa.Table.from_batches([b.select(self.key) for b in held]))
        keys = KeySet(patch.select(self.key))
        for batch in held:
            found = keys.find([batch[name] for name in self.key])
            for name in self.columns:
                values = pa.chunked_array([*patch[name].chunks, batch[name]])
                chosen = pc.coalesce(found, pa.array(np.arange(len(batch)) + len(patch)))
                place = batch.schema.get_field_index(name)
                batch = batch.set_column(place, name, values.take(chosen).combine_chunks())
            yield batch

    def _patch_for(self, keys: pa.Table) -> pa.Table:
        near, names, wanted = self.patches, [*self.key, *self.columns], KeySet(keys)
        if pa.types.is_integer(keys[0].type) and not keys[0].null_count:
            span = tuple(pc.min_max(keys[0]).as_py().values())
            near = near.only(merging.in_spans(near.files, self.key, [span]))
        parts = [
            batch.filter(wanted.find([batch[name] for name in self.key]).is_valid())
            for batch in near.batches(names)
        ]
        return pa.Table.from_batches(parts, pa.schema(map(near.schema.field, names)))
