"""Finds the rows that a merge removes: older versions and duplicates."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from leadline.lake.loading.job import Job
from leadline.lake.options import LoadOptions
from leadline.lake.planning.plan import KeyBasis, WriteMode
from leadline.lake.reading import sql
from leadline.lake.reading.fetching import KeySet
from leadline.lake.rows.rewriter import FileRewriter, key_list, same_keys
from leadline.lake.rows.schema import TargetSchema
from leadline.lake.rows.stored import DIGEST, PLACE, RowSet, StoredRows, size_of, union
from leadline.lake.tables.state import BUCKET, DataFile, PartitionLayout
from leadline.model.loads import LakeError

Files = Sequence[DataFile]
Span = tuple[int, int]
"""The first and last value of the key's first column."""
Spans = Sequence[Span] | None
"""None stands for everywhere."""


class RepeatedKeyError(LakeError):
    """Raised with the names of the key's columns."""

    def __str__(self) -> str:
        return f"{', '.join(self.args)} does not tell the rows apart."


def without_repeated(job: Job, files: Files) -> list[DataFile]:
    """The fetched files, with each key once."""
    plan = job.plan
    if plan.write_mode is WriteMode.MERGE and plan.key_basis is not KeyBasis.ENFORCED:
        files = latest_only(job, files, job.stored_target)
    return list(files)


def latest_only(job: Job, files: Files, target: TargetSchema) -> list[DataFile]:
    """The files with only the latest row of each key."""
    stored = StoredRows(job.rewriter.folder, target.schema, files)
    groups = by_buckets(target.layout, job.plan.options, files, files)
    outdated = _in_groups(job, lambda some, _: _outdated(job, stored.only(some)), groups)
    if outdated:
        job.notes.append(f"Rows passed over for a later one of their key: {size_of(outdated):,}.")
    return job.rewriter.without(stored, outdated, target)


def _outdated(job: Job, stored: StoredRows) -> RowSet:
    plan, keys = job.plan, range(len(job.plan.key))
    by_key = f"partition by {key_list(len(keys))}"
    latest = latest_first(job.target, plan.watermarks, 1)
    order = ", ".join(filter(None, (latest, "v0 desc")))
    is_tied = f"rank() over ({by_key} order by {latest}) = 1" if latest else "false"
    query = f"""
        select v0, {" or ".join(f"k{n} is null" for n in keys)} as has_null, {is_tied} as is_tied
        from t qualify row_number() over ({by_key} order by {order}) > 1"""
    side = job.rewriter.projection(stored, plan.key, plan.watermarks)
    found = job.rewriter.engine.query(query, {"t": side})
    if len(found) and (pc.any(found["has_null"]).as_py() or not _may_pass_over(job)):
        raise RepeatedKeyError(*plan.key)
    if plan.key_basis is KeyBasis.GIVEN and (ties := pc.sum(found["is_tied"]).as_py()):
        job.ties.append(ties)
    return stored.rows_at(found["v0"])


def _may_pass_over(job: Job) -> bool:
    """Whether rows that share a key are versions of one row.

    Under an enforced key they are one row that moved while it was read. But a database can declare
    a key that it does not enforce, so it is asked.
    """
    if job.plan.key_basis is not KeyBasis.ENFORCED:
        return job.plan.key_basis is KeyBasis.GIVEN
    key = [sql.column(job.extract.origins[name]) for name in job.plan.key]
    repeated = job.extract.select(exp.convert(1)).group_by(*key)
    return not job.extract.fetch(repeated.having(exp.Count(this=exp.Star()) > 1).limit(1))


def latest_first(target: TargetSchema, watermarks: Sequence[str], start: int) -> str:
    """An ordering by the watermarks, which are the columns from v`start` on."""
    kinds = [target.columns.field(name).type for name in watermarks]
    names = [f"v{start + n}" for n in range(len(kinds))]
    latest = [f"greatest({', '.join(names)})"] if len(set(kinds)) == 1 else []
    return ", ".join(f"{each} desc nulls last" for each in (*latest, *names))


def replaced(job: Job, old: Files, new: Files, among: RowSet | None) -> RowSet:
    """The old rows whose key a new row has. If it is given, they all lie `among` these."""

    def find(some_old: Files, some_new: Files) -> RowSet:
        near = job.stored(_near(some_old, some_new, job.plan.key), among)
        return having_keys(job.rewriter, near, job.stored(some_new), job.plan.key)

    return _in_groups(job, find, by_buckets(job.target.layout, job.plan.options, old, new))


def already_held(job: Job, old: Files, new: Files, among: RowSet | None) -> RowSet:
    """The new rows that the old files hold with the same values, and as many times."""
    columns = (*job.plan.key, DIGEST)
    numbered = f"select *, row_number() over (partition by {key_list(len(columns))}) as n from"
    query = f"""select n.v0 from ({numbered} fresh) n
        semi join ({numbered} held) o on {same_keys(len(columns), "n", "o")} and n.n = o.n"""

    def find(some_old: Files, some_new: Files) -> RowSet:
        fresh, near = job.stored(some_new), _near(some_old, some_new, job.plan.key)
        sides = {"fresh": fresh, "held": job.stored(near, among)}
        tables = {name: job.rewriter.projection(stored, columns) for name, stored in sides.items()}
        return fresh.rows_at(job.rewriter.engine.query(query, tables)["v0"])

    return _in_groups(job, find, by_buckets(job.target.layout, job.plan.options, old, new))


def having_keys(
    rewriter: FileRewriter, rows: StoredRows, keys: StoredRows, key: Sequence[str]
) -> RowSet:
    return _joined(rewriter, rows, "semi", keys, key) if keys.files else {}


def with_keys(rows: StoredRows, keys: pa.Table) -> RowSet:
    """The same for keys that are in memory, and may not touch the disk."""
    key, wanted = keys.column_names, KeySet(keys)
    places = [
        batch[PLACE].filter(wanted.find([batch[name] for name in key]).is_valid())
        for batch in (rows.batches([*key, PLACE]) if len(keys) else ())
    ]
    return rows.rows_at(pa.chunked_array(places, pa.int64()))


def lacking_keys(
    rewriter: FileRewriter, rows: StoredRows, keys: StoredRows, key: Sequence[str]
) -> RowSet:
    return _joined(rewriter, rows, "anti", keys, key)


def _joined(
    rewriter: FileRewriter, rows: StoredRows, how: str, keys: StoredRows, key: Sequence[str]
) -> RowSet:
    if not rows.files:
        return {}
    query = f"select t.v0 from t {how} join k on {same_keys(len(key), 't', 'k')}"
    tables = {"t": rewriter.projection(rows, key), "k": rewriter.projection(keys, key)}
    return rows.rows_at(rewriter.engine.query(query, tables)["v0"])


def source_condition(job: Job, spans: Spans) -> sql.Condition:
    """Selects the spans in the source."""
    if spans is None:
        return None
    first = job.extract.operand(job.plan.key[0])
    return sql.any_of([first.value.between(*map(first.literal, span)) for span in spans])


def stored_condition(spans: Spans) -> str:
    """Selects the spans in a query on the lake's files."""
    return " or ".join(f"k0 between {low} and {high}" for low, high in spans or ()) or "true"


def in_spans(files: Files, key: Sequence[str], spans: Spans) -> Files:
    """The files that may hold a row whose first key column lies within the spans."""

    def may_hold(file: DataFile) -> bool:
        if spans is None or key[0] not in file.ranges or file.nulls.get(key[0], 1):
            return True
        first, last = file.ranges[key[0]]
        return any(low <= last and first <= high for low, high in spans)

    return list(filter(may_hold, files))


def _near(old: Files, new: Files, key: Sequence[str]) -> Files:
    if not key or any(key[0] not in file.ranges for file in new):
        return old
    return in_spans(old, key, [file.ranges[key[0]] for file in new])


def by_buckets(
    layout: PartitionLayout, options: LoadOptions, old: Files, new: Files
) -> list[tuple[Files, Files]]:
    """Groups of old and new files that share their keys. Untouched buckets are left out."""
    if not layout.buckets:
        return [(old, new)] if new else []
    touched = sorted({file.partition[BUCKET] or "" for file in new})
    group_of = {bucket: n // options.buckets_in_memory for n, bucket in enumerate(touched)}
    groups: dict[int, tuple[list[DataFile], list[DataFile]]] = defaultdict(lambda: ([], []))
    for side, files in enumerate((old, new)):
        for file in files:
            if (group := group_of.get(file.partition[BUCKET] or "")) is not None:
                groups[group][side].append(file)
    return list(groups.values())


def _in_groups(
    job: Job, find: Callable[[Files, Files], RowSet], groups: list[tuple[Files, Files]]
) -> RowSet:
    with ThreadPoolExecutor(job.plan.options.buckets_at_once) as pool:
        return union(*pool.map(lambda group: find(*group), groups))
