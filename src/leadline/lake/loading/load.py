"""Carries out a table's plan, and makes the one commit."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from leadline.engines.base import Engine
from leadline.lake import records
from leadline.lake.deleted_keys import DeletedKeys
from leadline.lake.loading import notes, segments, unchanged
from leadline.lake.loading.committer import Committer, clean_up, with_change_time
from leadline.lake.loading.full import load_all
from leadline.lake.loading.incremental import load_changes
from leadline.lake.loading.job import Job, PendingCommit
from leadline.lake.loading.merging import RepeatedKeyError
from leadline.lake.loading.notes import Consistency
from leadline.lake.planning.plan import ChangeDetector, KeyBasis, Plan, WriteMode
from leadline.lake.reading.extract import Extract
from leadline.lake.reading.watermarks import is_ordered, number, watermark_of
from leadline.lake.rows.rewriter import FileRewriter
from leadline.lake.rows.schema import TargetSchema
from leadline.lake.rows.storable import UnfitError
from leadline.lake.suppression import Suppression
from leadline.lake.tables.state import Content, DataFile, MaskPolicy, TableState, Watermark
from leadline.lake.tables.table import TargetTable
from leadline.model.errors import DatasetError, SettingsError
from leadline.model.loads import LoadRecord, LoadResult, SegmentStatus
from leadline.sources.base import SnapshotError


@dataclass(frozen=True)
class LoadedTable:
    result: LoadResult
    table: TargetTable
    """As the load left it."""
    unfiled: LoadRecord | None = None
    """Its record, where the table is unchanged and so had no commit to carry that."""


@dataclass(frozen=True)
class _Run:
    """What the attempts at one table share."""

    engine: Engine
    chosen_segments: Collection[int]
    consistency: Consistency
    started_at: datetime


def preview(plan: Plan, engine: Engine) -> LoadResult:
    """The plan, with the status of its segments. Nothing is written."""
    if not plan.is_segmented:
        return plan.described()
    rewriter = FileRewriter(engine, plan.table.staging)
    job = _job(plan, plan.extract, rewriter, segments.resumed_target(plan))
    return replace(plan.described(), segments=segments.list_segments(job).segments)


def load(
    plan: Plan,
    engine: Engine,
    chosen_segments: Collection[int] = (),
    replan: Callable[[], Plan | None] = lambda: None,
    consistency: Consistency = Consistency.ALONE,
) -> LoadedTable:
    """Loads a table, and tries again wherever the rows prove a guess of the plan wrong.

    `replan` is asked for a better plan if the source cannot be read as this one describes it.
    """
    if chosen_segments and not plan.is_segmented:
        raise SettingsError("Only a full load with `segment_by` has segments to choose from.")
    target, run = None, _Run(engine, chosen_segments, consistency, datetime.now(UTC))
    while True:
        plan.table.claim()
        plan = replace(plan, table=Committer(engine, plan.masker).catch_up(plan.table))
        target = target or segments.resumed_target(plan)
        try:
            return _left_alone(plan, target, run) or _attempt(plan, target, run)
        except UnfitError as error:
            target = target.avoiding(error)
        except RepeatedKeyError as error:
            if plan.write_mode is WriteMode.REPLACE and plan.key_basis is not KeyBasis.ENFORCED:
                raise
            plan, target = plan.without_unique_key(f"Loading in full, because {error}"), None
        except DatasetError as error:
            if isinstance(error, SnapshotError) or not (better := replan()):
                raise
            plan, target = better, None


def _left_alone(plan: Plan, target: TargetSchema, run: _Run) -> LoadedTable | None:
    """Where neither the source nor the plan has changed, no row is read and no file written."""
    if not (pending := unchanged.as_it_stands(plan)):
        return None
    job = _job(plan, plan.extract, FileRewriter(run.engine, plan.table.staging), target)
    job.notes.extend(notes.on_rows(job, run.consistency, has_snapshot=True))
    result, content = _concluded(job, pending, run)
    is_same = unchanged.is_same(plan.table.content, content)
    return LoadedTable(result, plan.table, content.state.last_load) if is_same else None


def _attempt(plan: Plan, target: TargetSchema, run: _Run) -> LoadedTable:
    """One try, from one snapshot. If it fails, it removes the files that it wrote."""
    rewriter = FileRewriter(run.engine, plan.table.staging, plan.options.writers)
    reading = plan.extract.in_snapshot(plan.options.snapshot != "none")
    with rewriter.cleaning_up(others := dict[str, float]()) as kept:
        with plan.table.explaining_conflicts(), reading as extract:
            job = _job(plan, extract, rewriter, target)
            pending = _write_files(job, run.chosen_segments)
        if not pending.is_complete:
            return LoadedTable(_unfinished(job, pending), plan.table)
        job.notes.extend(notes.on_rows(job, run.consistency, bool(extract.snapshot)))
        result, content = _concluded(job, pending, run)
        if unchanged.is_same(plan.table.content, content) and not plan.is_segmented:
            return LoadedTable(result, plan.table, content.state.last_load)
        table = _commit(job, content, kept, pending.follows_watermarks)
    if plan.from_scratch:
        segments.note_commit(plan.table.staging, plan.is_segmented)
    clean_up(table, others)
    return LoadedTable(result, table)


def _concluded(job: Job, pending: PendingCommit, run: _Run) -> tuple[LoadResult, Content]:
    result = _result(job, pending)
    record = records.record_of(result, job.extract.dataset, run.started_at)
    return result, _content(job, pending, record)


def _commit(
    job: Job, content: Content, kept: list[DataFile], follows_watermarks: bool
) -> TargetTable:
    plan, before = job.plan, job.plan.table.content
    was_alike = before and before.state.history and before.state.watermarks == plan.watermarks
    records.file_last(plan.table)
    if plan.erasures:
        plan.erasures.require_current()
    operation = "WRITE" if plan.from_scratch else "MERGE"
    committer = Committer(job.rewriter.engine, plan.masker)
    return committer.commit(
        plan.table, content, operation, kept, follows_watermarks and bool(was_alike)
    )


def _write_files(job: Job, chosen_segments: Collection[int]) -> PendingCommit:
    if job.plan.is_segmented:
        return segments.load_segments(job, chosen_segments)
    if job.plan.table.content and not job.plan.from_scratch:
        return load_changes(job, job.plan.table.content)
    return load_all(job)


def _deleted(plan: Plan) -> DeletedKeys | None:
    content = None if plan.options.restores_deleted else plan.table.content
    return DeletedKeys(plan.table.data, content, plan.masker) if content else None


def _job(plan: Plan, extract: Extract, rewriter: FileRewriter, target: TargetSchema) -> Job:
    suppression, deleted = Suppression(plan.masker), _deleted(plan)
    if plan.erasures:
        suppression = plan.erasures.suppression(
            extract.dataset.id, plan.origin, extract.mapping.names
        )
    suppression = suppression.for_table(plan.key, plan.policy, *(deleted.rules if deleted else ()))
    # A window must compare watermarks, so there text such as `n/a` in one may become a null.
    is_bounded = not plan.window.is_open or plan.detector is ChangeDetector.LOOKBACK
    exact = set(plan.columns) - target.to_hash - set(plan.watermarks if is_bounded else ())
    return Job(plan, extract.exactly(target.only(exact).columns), rewriter, target, suppression)


def _content(job: Job, pending: PendingCommit, record: LoadRecord) -> Content:
    plan, before = job.plan, job.plan.table.content
    last = before.state if before else None
    earlier = last.policy if last else MaskPolicy()
    # An old version may hold sensitive values in a column that has none now.
    hides_more = plan.policy.hides_more_than(earlier)
    is_enforced = plan.from_scratch and plan.key_basis is KeyBasis.ENFORCED
    deleted, personal = _deleted(plan), {*plan.sensitive, *plan.policy.hidden}
    carried = deleted and deleted.carried(job.rewriter, job.target.columns, personal)
    state = TableState(
        format=plan.table.format,
        dataset=plan.extract.dataset.id,
        origin=plan.origin,
        source_types=plan.source_types,
        hidden_types=plan.hidden_types,
        layout=job.target.layout,
        policy=plan.policy,
        sensitive=plan.sensitive,
        mode=plan.mode,
        asked_mode=plan.options.mode,
        visible_rows=bool(plan.extract.dataset.hidden_rows),
        appends=plan.write_mode is WriteMode.APPEND,
        key=plan.key,
        key_was_given=plan.key_basis is KeyBasis.GIVEN,
        key_is_unique=plan.write_mode is WriteMode.MERGE or is_enforced,
        has_ties=bool(job.ties or (last and last.has_ties and not plan.from_scratch)),
        watermarks=plan.watermarks,
        high_watermark=_high_watermark(plan, pending, last),
        baseline=pending.baseline,
        last_search=plan.search,
        deleted=carried.deleted if carried else (),
        deleted_with=carried.deleted_with if carried else None,
        history=plan.history,
        loaded_at=datetime.now(UTC),
        last_load=record,
        changed_at=last.changed_at if last else None,
        purge_due=hides_more and (before is not None or plan.table.capabilities.old_versions),
    )
    content = Content(state, job.target.schema, tuple(pending.files))
    paths = {file.path for file in content.files}
    is_same = before and paths == {file.path for file in before.files}
    return content if is_same and state.changed_at else with_change_time(content)


def _high_watermark(
    plan: Plan, pending: PendingCommit, last: TableState | None
) -> Watermark | None:
    kinds = [plan.extract.schema.field(name).type for name in plan.watermarks]
    reached = [] if pending.highest is None else [pending.highest]
    goes_on = last and not plan.from_scratch and last.watermarks == plan.watermarks
    if last and goes_on and last.high_watermark is not None:
        reached.append(number(last.high_watermark))
    kind = next(filter(is_ordered, kinds), None)
    return watermark_of(max(reached), kind) if reached and kind is not None else None


def _result(job: Job, pending: PendingCommit) -> LoadResult:
    sentences = [*job.plan.fallbacks, *job.notes, *job.log.sentences(), *notes.on_types(job)]
    return replace(
        job.plan.described(),
        rows_read=pending.rows_read,
        rows=pending.rows,
        rows_written=pending.rows_written,
        rows_deleted=pending.rows_deleted,
        source_rows=pending.source_rows,
        notes=tuple(dict.fromkeys(sentences)),
        segments=pending.segments,
    )


def _unfinished(job: Job, pending: PendingCommit) -> LoadResult:
    content = job.plan.table.content
    left = [segment for segment in pending.segments if segment.status is not SegmentStatus.DONE]
    failed = [segment for segment in left if segment.error]
    waiting = f"Segments still to load: {len(left):,}. The table changes when all are done."
    error = f"Segment {failed[0].number} failed: {failed[0].error}" if failed else None
    rows = content.rows if content else 0
    return replace(_result(job, pending), rows=rows, notes=(waiting,), error=error)
