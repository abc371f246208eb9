"""The sentences that tell a table's reader how it stands to its source."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from leadline.lake.loading.job import Job
from leadline.lake.rows.storable import TEXT, is_text_by_force, storable

_DECIMAL = re.compile(r"(big)?(numeric|decimal|number)\b", re.IGNORECASE)


class Consistency(Enum):
    """Whether a table is read from the same snapshot as the load's other tables."""

    ALONE = auto()
    """The load has no other tables, or is of files."""
    SHARED = auto()
    """It is read from the load's snapshot, if that covers the table."""
    OWN = auto()
    """The source has no snapshot for the whole load, or the settings ask for none."""
    LATER = auto()
    """The load's first snapshot failed the table."""


def on_rows(job: Job, consistency: Consistency, has_snapshot: bool) -> Iterator[str]:
    plan, before = job.plan, job.plan.table.content
    if plan.options.restores_deleted and before and before.state.deleted:
        count = sum(file.rows for file in before.state.deleted)
        yield f"Records deleted from the lake, and now restored if the source has them: {count:,}."
    if job.suppression.mentions and job.suppression.rules:
        yield "The rows of people who were erased from the lake stay out."
    if hidden := plan.extract.dataset.hidden_rows:
        yield f"{hidden} Only the visible rows were loaded."
    if consistency is Consistency.LATER:
        yield "Read from a later snapshot than other tables, as the first could no longer show it."
    elif consistency is Consistency.OWN or (consistency is Consistency.SHARED and not has_snapshot):
        yield "Read without a shared snapshot, so it may show another moment than other tables."


def on_types(job: Job) -> Iterator[str]:
    extract, target = job.plan.extract, job.target
    yield from extract.dataset.notes if extract.is_sql else job.plan.notes
    for name in job.plan.columns:
        kind, stored = extract.schema.field(name).type, target.columns.field(name).type
        declared = extract.dataset.column(extract.origins[name]).native_type
        is_huge = stored == TEXT and _DECIMAL.match(declared)
        is_text = name not in target.to_hash and (is_huge or is_text_by_force(kind, stored))
        if is_text and storable(kind) != job.plan.target.columns.field(name).type:
            yield f"{name} is kept as text, as earlier values needed. A full load types it anew."
        elif is_text:
            yield f"{name} is kept as text, for no {target.format} type holds its values exactly."
        if not extract.origins[name]:
            yield f"The column that has no name is named {name}."
        elif extract.origins[name] != name:
            yield f"{extract.origins[name]} is named {name}, for a lake's names ignore case."
    for level in target.layout.levels:
        if level.is_derived and not (level.part or level.pattern):
            yield f"Folders cannot carry every value of {level.column}, so {level.name} names them."
