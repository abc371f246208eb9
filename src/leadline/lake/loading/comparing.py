"""Compares the source's keys and watermarks with the lake's, and fetches the rows that differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leadline.engines.base import Projection, Selected
from leadline.lake.loading import merging
from leadline.lake.loading.job import Job
from leadline.lake.loading.merging import Spans
from leadline.lake.planning.plan import KeyBasis, WriteMode
from leadline.lake.reading import sql
from leadline.lake.reading.fetching import FetchResult, KeySet, WantedKeys
from leadline.lake.reading.watermarks import (
    WatermarkRange,
    is_ordered,
    number,
    numbers,
    watermark_of,
)
from leadline.lake.rows.rewriter import conformed, key_list, same_keys
from leadline.lake.rows.stored import RowSet, StoredRows
from leadline.lake.tables.state import DataFile, Watermark

_FEW_KEYS = 1000
"""Fewer are asked for by name, without looking for a range that holds them."""
_MOST_KEYS = 200_000
"""For more, reading the table through is quicker than naming them."""


@dataclass(frozen=True)
class Differences:
    """The rows to fetch and the rows to delete."""

    columns: tuple[str, ...]
    """The columns that identify the rows to fetch."""
    keys: pa.Table
    """Their values, as the lake would hold them."""
    source_keys: pa.Table
    """The same, as the source holds them."""
    watermarks: pa.Array
    gone: RowSet
    """The lake's rows that the source no longer has."""
    outdated: RowSet | None
    """In a merge, the lake's rows that have those keys."""
    growth: int | None
    """How many of the rows to fetch are new, where that is known."""
    all_differ: bool
    """Each row to fetch is new or has another watermark."""
    source_rows: int | None = None
    """How many rows the source has, if all were compared."""


@dataclass(frozen=True)
class Suspects:
    """The keys of rows that may have changed, whatever their watermarks say."""

    query: str
    tables: Mapping[str, Projection]


def compare(
    job: Job, files: Sequence[DataFile], spans: Spans, suspects: Suspects | None
) -> Differences:
    plan = job.plan
    files = merging.in_spans(files, plan.key, spans)
    columns = plan.identity
    lake = job.stored(files)
    theirs = _source_side(job, columns, merging.source_condition(job, spans))
    tables = {
        "s": theirs,
        "l": job.rewriter.projection(lake, columns, plan.watermarks),
        **(suspects.tables if suspects else {}),
    }
    query = (
        _pairs_query(job, spans, suspects)
        if plan.write_mode is WriteMode.MERGE
        else _counts_query(job, len(columns))
    )
    found = job.rewriter.engine.query(query, tables)
    job.require_readable(theirs.rows.log)
    gone = lake.rows_at(found.filter(found["copies"].is_null())["place"])
    found = _without_suppressed(job, columns, found.filter(found["copies"].is_valid()))
    if (
        plan.write_mode is WriteMode.MERGE
        and plan.key_basis is KeyBasis.FOUND
        and pc.max(found["copies"]).as_py() not in (None, 1)
    ):
        raise merging.RepeatedKeyError(*plan.key)
    counted = theirs.rows.count if spans is None else None
    return replace(_differences(job, columns, found, lake, gone), source_rows=counted)


def compare_written(job: Job, files: Sequence[DataFile], written: sql.Condition) -> Differences:
    """Compares only the rows that were written, and so finds no deletes. The key is enforced."""
    key, watermarks, lake = job.plan.key, job.plan.watermarks, job.stored(files)
    tables = {
        "s": _source_side(job, key, written),
        "l": job.rewriter.projection(lake, key, watermarks),
    }
    query = f"""select s.*, l.v0 as place, {_differs(job)} as differs
        from s left join l on {same_keys(len(key), "s", "l")}"""
    return _differences(job, key, job.rewriter.engine.query(query, tables), lake, {})


def _differs(job: Job) -> str:
    moved = (f"s.v{n} is distinct from l.v{n + 1}" for n in range(len(job.plan.watermarks)))
    return " or ".join(["l.v0 is null", *moved])


def _without_suppressed(job: Job, columns: Sequence[str], found: pa.Table) -> pa.Table:
    """Rows that their keys alone keep out of the table need not be fetched."""
    if not (job.suppression and len(found)):
        return found
    keys = found.select(_returned(job, len(columns))[-len(columns) :]).rename_columns(columns)
    removed = np.concatenate([job.suppression(batch).removed for batch in keys.to_batches()])
    return found.filter(pc.or_(pa.array(~removed), found["place"].is_valid()))


def _source_side(job: Job, columns: Sequence[str], where: sql.Condition) -> Projection:
    """Keys k0, ... and watermarks v0, ... as the lake would hold them, then both as they are."""
    extract, watermarks = job.extract, job.plan.watermarks
    rows = extract.rows(job.rewriter.engine, (*columns, *watermarks), where)

    def as_stored(names: Sequence[str]) -> tuple[Selected, ...]:
        return tuple(conformed(name, job.target, extract.origins[name]) for name in names)

    as_they_are = (Selected(extract.origins[name]) for name in (*watermarks, *columns))
    return Projection(rows, as_stored(columns), (*as_stored(watermarks), *as_they_are))


def _returned(job: Job, keys: int) -> list[str]:
    watermarks = len(job.plan.watermarks)
    return [f"k{n}" for n in range(keys)] + [
        f"v{n}" for n in range(watermarks, 2 * watermarks + keys)
    ]


def _pairs_query(job: Job, spans: Spans, suspects: Suspects | None) -> str:
    keys, differs = len(job.plan.key), _differs(job)
    source = "select *, 1 as copies from s"
    if job.plan.key_basis is not KeyBasis.ENFORCED:
        by_key = f"partition by {key_list(keys)}"
        latest = merging.latest_first(job.target, job.plan.watermarks, 0)
        source = f"""select *, count(*) over ({by_key}) as copies from s
            qualify row_number() over ({by_key} order by {latest}) = 1"""
    wanted, suspected = ["copies is null", differs], ""
    # A repeated key is no key, and of one that is given an earlier row may lie in the window.
    if job.plan.key_basis is KeyBasis.FOUND or not job.plan.window.is_open:
        wanted.append("copies > 1")
    if suspects:
        wanted.append("suspected is not null")
        suspected = f"""
            left join (select distinct {key_list(keys)}, 1 as suspected from ({suspects.query}) q) w
            on {same_keys(keys, "s", "w")}"""
    return f"""
        select {", ".join(f"s.{name}" for name in _returned(job, keys))}, copies, l.v0 as place,
            {differs} as differs
        from ({source}) s
        full join (select * from l where {merging.stored_condition(spans)}) l
            on {same_keys(keys, "s", "l")}
        {suspected}
        where {" or ".join(wanted)}"""


def _counts_query(job: Job, keys: int) -> str:
    returned = ", ".join(_returned(job, keys))
    return f"""
        select s.*, null::bigint as place, false as differs
        from (select {returned}, count(*) as copies from s group by all) s
        left join (select {key_list(keys)}, count(*) as held from l group by all) l
            on {same_keys(keys, "s", "l")}
        where copies > coalesce(held, 0)"""


def _differences(
    job: Job, columns: tuple[str, ...], found: pa.Table, lake: StoredRows, gone: RowSet
) -> Differences:
    window, names = job.plan.window, _returned(job, len(columns))
    keys, source_keys = names[: len(columns)], names[-len(columns) :]
    watermarks = numbers([found[name].combine_chunks() for name in names[len(keys) : -len(keys)]])
    if not window.is_open:
        wanted = pc.or_(window.holds(watermarks), pc.greater(found["copies"], 1).combine_chunks())
        found, watermarks = found.filter(wanted), watermarks.filter(wanted)
    growth = found["place"].null_count if job.plan.detector.mirrors_source else None
    all_differ = job.plan.detector.mirrors_source and pc.all(found["differs"], min_count=0).as_py()
    named = found.select(keys), found.select(source_keys)
    # A suppression may blank a key, and the row then lands under another.
    is_by_key = job.plan.write_mode is WriteMode.MERGE and not job.suppression
    outdated = lake.rows_at(found["place"]) if is_by_key else None
    return Differences(columns, *named, watermarks, gone, outdated, growth, all_differ)


class Retrieval:
    """Fetches the rows that differ: by a range of keys, by watermark, by key, and last by a scan.

    Each way looks for what the cheaper ones missed. So no result depends on the source comparing
    or spelling values as Leadline does.
    """

    def __init__(
        self, job: Job, differences: Differences, held: Sequence[DataFile], high: Watermark | None
    ) -> None:
        self._job, self._differences, self._held, self._high = job, differences, held, high
        self._pending = np.arange(len(differences.keys))
        self._fetched = FetchResult()

    def run(self) -> tuple[FetchResult, int]:
        """Also returns how many keys the source no longer has."""
        if self._job.extract.is_sql:
            for way in (self._above_keys, self._above_watermark, self._by_name):
                self._fetch(list(way()))
        self._fetch([None])
        return self._fetched, len(self._pending)

    def _fetch(self, conditions: list[sql.Condition]) -> None:
        job, pending = self._job, self._pending
        if conditions and len(pending):
            splits = [s for c in conditions for s in job.extract.splits(job.plan.columns, c)]
            keys = KeySet(self._differences.keys.take(pending))
            found = job.fetch(splits, wanted=WantedKeys(self._differences.columns, keys))
            self._pending = np.delete(pending, np.concatenate([pending[:0], *found.seen]))
            self._fetched.absorb([found])

    def _above_keys(self) -> Iterator[sql.Condition]:
        name, values = self._differences.columns[0], self._differences.keys[0]
        tops = [file.ranges[name][1] for file in self._held if name in file.ranges]
        operand = self._job.extract.operand(name)
        above = values.filter(pc.greater(values, max(tops))) if tops else ()
        if is_ordered(operand.kind) and len(above) >= _FEW_KEYS:
            yield operand.value > operand.literal(max(tops))

    def _above_watermark(self) -> Iterator[sql.Condition]:
        extract, columns = self._job.extract, self._job.plan.watermarks
        watermarks = self._differences.watermarks.take(self._pending)
        later = (
            watermarks.filter(pc.greater(watermarks, number(self._high)))
            if self._high
            else watermarks[:0]
        )
        if len(later) >= _FEW_KEYS:
            start = watermark_of(pc.min(later).as_py(), extract.schema.field(columns[0]).type)
            if (
                where := extract.within(WatermarkRange(columns, start), with_nulls=False)
            ) is not None:
                yield where

    def _by_name(self) -> Iterator[sql.Condition]:
        operands = [self._job.extract.operand(name) for name in self._differences.columns]
        # Without an index on the key, each condition costs the source a pass over the table.
        most = _MOST_KEYS if self._job.plan.key_basis is KeyBasis.ENFORCED else _MOST_KEYS // 10
        if len(self._pending) <= most and all(sql.can_spell(each.kind) for each in operands):
            keys = self._differences.source_keys.take(self._pending)
            yield from sql.among(operands, sql.spellable(keys))
