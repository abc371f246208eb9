"""Checksums of ranges of rows, which tell where a database's table has changed.

The database computes them with a hash of its own, so the lake cannot. They are stored with the
rows that they were taken from instead, and the next load compares new ones with those.
"""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyarrow import types
from sqlglot import exp

from leadline.lake.loading.job import Job
from leadline.lake.reading import sql
from leadline.lake.tables.state import Checksums
from leadline.model.encoding import digest

Span = tuple[int, int]
"""The first and last value of the key's first column."""
Spans = Sequence[Span] | None
"""None stands for everywhere."""

_RANGES = 512
_MOST_RANGES = 8 * _RANGES
_MOST_SPANS = 64
_MODULUS = 2**32 - 5
"""Sums of two billion such remainders fit in any database's integers."""


def take(job: Job, row_hash: str, stored: Checksums | None) -> Checksums | None:
    """In the ranges of the stored ones, if those still serve. None if the key fits no ranges."""
    asked = (row_hash, job.extract.query, job.plan.key, job.plan.source_types, _has_ranges(job))
    subject = digest(*asked)
    width = stored.width if stored and stored.subject == subject else _width(job)
    found = [row for row in _query(job, row_hash, width) if row[1]]
    if len(found) > _MOST_RANGES or any(start is None for start, *_ in found):
        return None
    # The sum of a few rows would let their masked values be guessed.
    sums = job.plan.masker(pa.array([str(int(total)) for *_, total in found], pa.string()))
    ranges = (
        (int(start), int(rows), mask[:16])
        for (start, rows, _), mask in zip(found, sums.to_pylist(), strict=True)
    )
    return Checksums(subject, width, tuple(sorted(ranges)))


def changed_spans(stored: Checksums | None, now: Checksums | None) -> Spans:
    if not stored or not now or (stored.subject, stored.width) != (now.subject, now.width):
        return None
    starts = sorted({start for start, *_ in set(stored.ranges) ^ set(now.ranges)})
    if starts and not now.width:
        return None
    reach = now.width - 1
    spans = [(start - reach * (start <= 0), start + reach * (start >= 0)) for start in starts]
    gap = 1
    while len(spans := _joined(spans, gap)) > _MOST_SPANS:
        gap = 2 * gap + now.width
    return spans


def total(checksums: Checksums) -> int:
    return sum(rows for _, rows, _ in checksums.ranges)


def within(job: Job, spans: Spans) -> sql.Condition:
    """For the source."""
    if spans is None:
        return None
    first = job.extract.operand(job.plan.key[0])
    return sql.any_of([first.value.between(*map(first.literal, span)) for span in spans])


def within_stored(spans: Spans) -> str:
    """For a query on the lake's files."""
    return " or ".join(f"k0 between {low} and {high}" for low, high in spans or ()) or "true"


def _has_ranges(job: Job) -> bool:
    """Only whole numbers fall into the same ranges in the source and in the lake."""
    first, extract = job.plan.key[0], job.extract
    kinds = (extract.schema.field(first).type, job.shape.columns.field(first).type)
    is_converted = extract.origins[first] in extract.intake.conversions
    return all(map(types.is_integer, kinds)) and not is_converted


def _width(job: Job) -> int:
    if not _has_ranges(job):
        return 0
    first = job.extract.operand(job.plan.key[0])
    ends = job.extract.select(exp.Min(this=first.value), exp.Max(this=first.value))
    [(low, high)] = job.extract.fetch(ends)
    return max((int(high or 0) - int(low or 0)) // _RANGES, 256)


def _query(job: Job, row_hash: str, width: int) -> list[Any]:
    figures = (exp.Count(this=exp.Star()), exp.Sum(this=exp.Var(this=row_hash) % _MODULUS))
    if not width:
        return job.extract.fetch(job.extract.select(exp.convert(0), *figures))
    first = job.extract.operand(job.plan.key[0])
    start = first.value - first.value % width
    query = job.extract.select(start, *figures).group_by(start).limit(_MOST_RANGES + 1)
    return job.extract.fetch(query)


def _joined(spans: list[Span], gap: int) -> list[Span]:
    joined = spans[:1]
    for low, high in spans[1:]:
        if low - joined[-1][1] <= gap:
            joined[-1] = (joined[-1][0], high)
        else:
            joined.append((low, high))
    return joined
