"""A full load in segments. Each is recorded when done, and the table changes when all are."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from hashlib import sha256

import pyarrow as pa
from sqlglot import exp

from leadline.arrays.types import is_text
from leadline.lake.loading import detectors, full
from leadline.lake.loading.job import Job, MismatchError, PendingCommit
from leadline.lake.planning.plan import Plan
from leadline.lake.reading import sql
from leadline.lake.reading.fetching import FetchResult
from leadline.lake.rows.rewriter import FileRewriter
from leadline.lake.rows.schema import TargetSchema
from leadline.lake.rows.storable import UnfitError, is_moment
from leadline.lake.tables.state import (
    FORMAT_VERSION,
    OWN_FOLDER,
    Baseline,
    DataFile,
    PartitionLayout,
    decode,
    encode,
)
from leadline.model.errors import LeadlineError, SettingsError
from leadline.model.loads import Segment, SegmentStatus
from leadline.sources.base import SnapshotError
from leadline.storage.folders import Folder

_RECORD = f"{OWN_FOLDER}/segments.json"
_MOST_VALUES = 1000


@dataclass(frozen=True)
class LoadedSegment:
    segment: Segment
    files: tuple[DataFile, ...] = ()
    highest: int | None = None


@dataclass(frozen=True)
class SegmentLog:
    subject: str
    """A digest of the plan. Under another plan the segments start again."""
    schema: bytes
    layout: PartitionLayout
    values: tuple[str, ...]
    parts: tuple[LoadedSegment, ...]
    baseline: Baseline | None = None
    """From before the first segment was read."""
    is_committed: bool = False
    version: int = FORMAT_VERSION

    @property
    def segments(self) -> tuple[Segment, ...]:
        return tuple(part.segment for part in self.parts)

    @property
    def files(self) -> list[DataFile]:
        return [file for part in self.parts for file in part.files]


def read_progress(folder: Folder) -> SegmentLog | None:
    stored = folder.read(_RECORD)
    return decode(stored, SegmentLog) if stored else None


def waiting_files(folder: Folder) -> list[DataFile]:
    """The files of finished segments whose load has not committed yet."""
    progress = read_progress(folder)
    if not progress or progress.is_committed:
        return []
    return [*progress.files, *(progress.baseline.files if progress.baseline else ())]


def note_commit(folder: Folder, was_segmented: bool) -> None:
    """Marks the segments as committed, or forgets them if another load replaced the table."""
    progress = read_progress(folder)
    if progress and was_segmented:
        folder.write(_RECORD, encode(replace(progress, is_committed=True)))
    elif progress:
        folder.delete(_RECORD)


def resumed_target(plan: Plan) -> TargetSchema:
    """The schema to go on with. Finished segments may have met values that needed other types."""
    progress = read_progress(plan.table.staging)
    if not progress or progress.subject != _subject(plan):
        return plan.target
    columns = pa.ipc.read_schema(pa.py_buffer(progress.schema))
    return replace(plan.target, columns=columns, layout=progress.layout)


def list_segments(job: Job, chosen: Collection[int] = ()) -> SegmentLog:
    """The segments with their status. Choosing some of a finished load reloads only those."""
    folder, target = job.rewriter.folder, job.target
    now = SegmentLog(_subject(job.plan), bytes(target.columns.serialize()), target.layout, (), ())
    found, content = read_progress(folder), job.plan.table.content
    if found and replace(found, values=(), parts=(), baseline=None, is_committed=False) == now:
        live = {file.path for file in content.files} if content else set()
        is_live = bool(live) and live == {file.path for file in found.files}
        if (chosen and is_live) or not (found.is_committed or is_live):
            parts = (_if_intact(part, folder) for part in found.parts)
            baseline = None if is_live else found.baseline
            return replace(found, parts=tuple(parts), baseline=baseline, is_committed=False)
    values = _values(job)
    labels = (label for label, _ in _conditions(job, values))
    parts = (LoadedSegment(Segment(number, label)) for number, label in enumerate(labels, 1))
    return replace(now, values=values, parts=tuple(parts))


def load_segments(job: Job, chosen: Collection[int]) -> PendingCommit:
    progress = list_segments(job, chosen)
    if unknown := set(chosen) - {segment.number for segment in progress.segments}:
        raise SettingsError(f"There is no segment {min(unknown)}. List them with --dry-run.")
    if not progress.files:
        progress = replace(progress, baseline=_baseline(job))
    parts, rows_read, fresh = list(progress.parts), 0, 0
    for place, (_, condition) in enumerate(_conditions(job, progress.values)):
        segment = parts[place].segment
        if segment.number in chosen if chosen else segment.status is not SegmentStatus.DONE:
            parts[place] = _load(job, segment, condition)
            rows_read, fresh = rows_read + (parts[place].segment.rows or 0), fresh + 1
            progress = replace(progress, parts=tuple(parts))
            job.rewriter.folder.write(_RECORD, encode(progress))
    if any(segment.status is not SegmentStatus.DONE for segment in progress.segments):
        return PendingCommit([], rows_read, 0, segments=progress.segments, is_complete=False)
    fetched = FetchResult().absorb(
        FetchResult(list(part.files), highest=part.highest) for part in parts
    )
    fetched.rows_read = rows_read
    at_once = fresh == len(parts) and job.extract.snapshot is not None
    counted = _reconcile(job, fetched.rows, at_once)
    pending = full.finish(job, fetched, at_once)
    pending.source_rows = counted
    baseline = detectors.confirmed(job, progress.baseline, pending.rows, at_once)
    return replace(pending, segments=progress.segments, baseline=baseline)


def _baseline(job: Job) -> Baseline | None:
    with _separate_run(job) as (own, kept):
        baseline = detectors.detect(own).baseline
        kept += baseline.files if baseline else ()
    return baseline


@contextmanager
def _separate_run(job: Job) -> Iterator[tuple[Job, list[DataFile]]]:
    """The job with a run id of its own, so that its files stay if a later step fails."""
    rewriter = FileRewriter(job.rewriter.engine, job.rewriter.folder, job.rewriter.writers)
    with rewriter.cleaning_up() as kept:
        yield replace(job, rewriter=rewriter), kept


def _load(job: Job, segment: Segment, condition: sql.Condition) -> LoadedSegment:
    try:
        with _separate_run(job) as (own, kept):
            fetched = full.read_counted(own, condition)
            own.extract.require_intact()
            kept += fetched.files
    except (UnfitError, SnapshotError):
        raise
    except LeadlineError as error:
        return LoadedSegment(
            Segment(segment.number, segment.label, SegmentStatus.FAILED, error=str(error))
        )
    done = Segment(segment.number, segment.label, SegmentStatus.DONE, fetched.rows)
    return LoadedSegment(done, tuple(fetched.files), fetched.highest)


def _reconcile(job: Job, rows: int, at_once: bool) -> int | None:
    """Returns the source's count, unless only a window of it was read."""
    expected = job.extract.count() if job.plan.window.is_open else None
    if expected is None or expected == rows:
        return expected
    if at_once:
        job.rewriter.folder.delete(_RECORD)
        raise MismatchError(expected, rows)
    job.notes.append(f"The source changed between segments, and now has {expected:,} rows.")
    return expected


def _if_intact(part: LoadedSegment, folder: Folder) -> LoadedSegment:
    if all(folder.size(file.path) == file.size for file in part.files):
        return part
    return LoadedSegment(Segment(part.segment.number, part.segment.label))


def _subject(plan: Plan) -> str:
    read = (plan.origin, plan.source_types, plan.window, repr(plan.options.segment_by))
    written = (plan.policy, plan.target.layout, str(plan.target.columns.types))
    baseline = (plan.mode, plan.key, plan.options.trust_watermark)
    return sha256(encode((read, written, baseline))).hexdigest()


def _operand(job: Job) -> sql.Operand:
    by = job.plan.options.segment_by
    assert by
    extract, name = job.extract, job.extract.mapping.names[by.column]
    is_ranged = by.part or by.boundaries
    operand = extract.ordered(name, by) if is_ranged else extract.operand(name).derived(by)
    return (
        operand if sql.is_number(operand.kind) or sql.can_spell(operand.kind) else operand.as_text()
    )


def _values(job: Job) -> tuple[str, ...]:
    by, operand = job.plan.options.segment_by, _operand(job)
    assert by
    if by.boundaries and not is_text(operand.kind):
        order = sql.as_datetime if is_moment(operand.kind) else sql.as_number
        return tuple(sorted(map(str, by.boundaries), key=order))
    if by.boundaries or by.values:
        return tuple(dict.fromkeys(map(str, by.boundaries or by.values)))
    # Teradata limits no DISTINCT.
    query = (
        job.extract.select(operand.expression).group_by(operand.expression).limit(_MOST_VALUES + 1)
    )
    found = [value for (value,) in job.extract.fetch(query) if value is not None]
    if len(found) >= _MOST_VALUES:
        raise SettingsError(
            f"{by.column} has too many values for a segment each. Give `boundaries` instead."
        )
    return tuple(map(str, sorted(found, key=lambda value: (str(type(value)), value))))


def _conditions(job: Job, values: tuple[str, ...]) -> list[tuple[str, sql.Condition]]:
    by, operand = job.plan.options.segment_by, _operand(job)
    assert by
    if by.boundaries:
        labels = [*(f"below {value}" for value in values), f"from {values[-1]}", "null"]
        return list(zip(labels, full.ranges(operand, values), strict=True))
    listed = [operand.literal(value) for value in values]
    others = exp.or_(~operand.value.isin(*listed), operand.is_null()) if listed else None
    each = [(value, operand.value.eq(operand.literal(value))) for value in values]
    return [*each, ("all others", others)]
