"""Tells which tables a load can leave alone, so that it neither reads nor commits them."""

from collections.abc import Sequence
from dataclasses import replace

from leadline.lake.loading.job import PendingCommit
from leadline.lake.planning.plan import ChangeDetector, Plan
from leadline.lake.reading.watermarks import number
from leadline.lake.tables.state import Content, TableState
from leadline.model.datasets import Dataset
from leadline.model.loads import Mode
from leadline.sources.base import SqlSource


def unchanged_tables(
    source: SqlSource, loaded: Sequence[tuple[Dataset, TableState]], snapshot: str | None
) -> set[str]:
    """The ids of the datasets that have the very rows that their last load saw.

    If no row was written since a horizon, each row that is there now was there then. If the count
    is the same too, none was deleted. Neither is taken from statistics, which lag.
    """
    asked = [
        (dataset, state, state.baseline.subject, state.baseline.horizon)
        for dataset, state in loaded
        if state.baseline and state.baseline.horizon is not None
        # Row security can show other rows with none written.
        if not (dataset.hidden_rows or state.visible_rows)
        # The checksums of a large table tell the same, and also where it has changed.
        if state.mode is Mode.FULL or not source.is_large(dataset)
    ]
    now = source.transactions([dataset for dataset, *_ in asked], snapshot)
    horizons = [
        (dataset, horizon)
        for dataset, _, epoch, horizon in asked
        if dataset.id in now and now[dataset.id].follows(epoch, horizon)
    ]
    counts = source.count_unwritten(horizons, snapshot)
    return {d.id for d, state, *_ in asked if counts.get(d.id, -1) == state.source_rows}


def as_it_stands(plan: Plan) -> PendingCommit | None:
    """The table's own files, if reading its unchanged source would only give their rows again."""
    content, options = plan.table.content, plan.options
    if not (content and plan.is_source_unchanged and content.rows == content.state.source_rows):
        return None
    if plan.changes or plan.is_segmented or options.restores_deleted:
        return None
    if plan.from_scratch:
        # A full load also applies erasures anew, and replaces files that are lost.
        is_whole = all(plan.table.data.size(file.path) == file.size for file in content.files)
        if not is_whole or (plan.erasures and plan.erasures.listing):
            return None
    elif plan.detector is not ChangeDetector.ROW_VERSIONS:
        return None
    state, high = content.state, content.state.high_watermark
    return PendingCommit(
        list(content.files),
        rows_read=0,
        rows_written=0,
        source_rows=state.source_rows,
        highest=None if high is None else number(high),
        baseline=state.baseline,
    )


def is_same(before: Content | None, after: Content) -> bool:
    """Whether a commit would record no more than that a load has run."""
    return before is not None and _essence(before) == _essence(after)


def _essence(content: Content) -> object:
    """An earlier horizon serves as well as a later one, if nothing was written between them."""
    state = content.state
    baseline = state.baseline and replace(state.baseline, horizon=None)
    timeless = replace(state, loaded_at=None, last_load=None, baseline=baseline)
    paths = {file.path for file in content.files}
    return timeless, bool(state.loaded_at), state.source_rows, content.schema, paths
