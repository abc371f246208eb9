"""Puts the settled parts of a plan into sentences."""

from collections.abc import Iterator

from leadline.lake.options import SplitBy
from leadline.lake.planning.plan import Plan
from leadline.model.errors import suggestion
from leadline.model.loads import Mode, Treatment


def reasons(plan: Plan) -> Iterator[str]:
    yield from _reading(plan) if plan.is_afresh else _finding_changes(plan)
    layout = plan.shape.layout
    if layout.levels:
        yield f"Partitions: {' / '.join(level.name for level in layout.levels)}."
    if layout.buckets:
        yield f"Secondary partitions: {layout.buckets}, by {', '.join(layout.bucket_key)}."
    if plan.history:
        yield "Every version of a row is kept in the history."
    yield from _masking(plan)


def _reading(plan: Plan) -> Iterator[str]:
    options = plan.options
    if options.segment_by:
        yield f"Read in segments of {_spelt(options.segment_by)}."
    if options.split_by and plan.extract.is_sql:
        yield f"Read in parallel, by ranges of {_spelt(options.split_by)}."
    elif options.split_by:
        yield "Files are read in parallel as they lie, so the split column is not needed."
    content = plan.table.content
    was_incremental = content and content.state.mode is Mode.INCREMENTAL
    if was_incremental and "mode" not in options.model_fields_set:
        yield "The last load was incremental. Without --mode incremental, this one is full."
    if options.mode is Mode.FULL and content and content.state.deleted:
        yield "A full load brings back the records that were deleted from the lake."


def _finding_changes(plan: Plan) -> Iterator[str]:
    if not plan.compares:
        yield "Only the lookback is fetched, so deletes and earlier commits go unseen."
    elif plan.mirrors and not plan.options.trust_watermark:
        yield "Rows that changed are merged, whether their watermarks moved or not."
    elif plan.merges:
        yield "Keys and watermarks are compared, so an update that moves no watermark goes unseen."
    else:
        yield "Watermarks are compared with the lake's, and the rows that it lacks are appended."


def _masking(plan: Plan) -> Iterator[str]:
    columns, policy = plan.extract.schema.names, plan.policy
    if hashed := [name for name in columns if name in policy.treated(Treatment.HASH)]:
        yield f"Masked: {', '.join(hashed)}."
    if dropped := [name for name in columns if name in policy.treated(Treatment.DROP)]:
        yield f"Left out: {', '.join(dropped)}."
    known = {name.casefold() for name in (*plan.extract.dataset.column_names, *policy.columns)}
    for name in plan.options.columns:
        if name.casefold() not in known:
            yield f"The settings name a column {name} that it lacks.{suggestion(name, columns)}"
    if clear := plan.in_the_clear:
        hint = "" if policy.automatic else " Use --mask to hash them."
        yield f"Sensitive, and landing in the clear: {', '.join(clear)}.{hint}"


def _spelt(by: SplitBy) -> str:
    derived = by.part or ("substring" if by.substring else None)
    return f"{derived}({by.column})" if derived else by.column
