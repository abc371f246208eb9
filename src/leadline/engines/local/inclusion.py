"""Measures the commonest inclusions with no join and no spilling: integers, and few texts."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.types import is_text
from leadline.engines.local.counting import MANY, count, count_integers
from leadline.engines.local.executor import Executor
from leadline.engines.local.rows import LocalRows
from leadline.engines.local.store import gather
from leadline.model.measures import Inclusion

Codes = npt.NDArray[np.int64]
Side = tuple[LocalRows, list[str]]

_CODE_BYTES = 8
_FEW = MANY // 4
"""Below `MANY`, `count` adds two counts up by itself, and leaves nothing to `count_by_hash`."""


class _TooWideError(Exception):
    """A key does not fit in one code."""


def quick_inclusion(executor: Executor, subset: Side, superset: Side) -> Inclusion | None:
    kinds = [rows.schema.field(name).type for rows, names in (subset, superset) for name in names]
    if all(map(pa.types.is_signed_integer, kinds)):
        return _of_integers(executor, subset, superset)
    if len(kinds) == 2 and all(map(is_text, kinds)):
        return _of_few_texts(executor, subset, superset)
    return None


def _of_few_texts(executor: Executor, subset: Side, superset: Side) -> Inclusion | None:
    """None as soon as the child shows many values."""
    counts = pa.record_batch({"value": pa.nulls(0, pa.large_string()), "n": pa.nulls(0, "int64")})
    tables = (chunk.rename_columns(["value"]) for chunk in _chunks(executor, subset))
    for more in executor.map(count, tables):
        if len(more) > _FEW:
            return None
        if len(counts := count(pa.Table.from_batches([counts, more]))) > _FEW:
            return None
    is_found = np.zeros(len(counts), np.bool_)
    for chunk in _chunks(executor, superset):
        places = pc.index_in(chunk[0].cast(pa.large_string()), counts["value"])
        is_found[places.drop_null().to_numpy()] = True
    rows = counts["n"].to_numpy()
    return Inclusion(
        rows=subset[0].count,
        null_rows=subset[0].count - int(rows.sum()),
        distinct=len(counts),
        found_rows=int(rows[is_found].sum()),
        found_distinct=int(is_found.sum()),
    )


def _of_integers(executor: Executor, subset: Side, superset: Side) -> Inclusion | None:
    """None unless each key fits in 64 bits, and the parent's keys and the orphans in memory."""
    room = 3 * executor.working_bytes // _CODE_BYTES
    if superset[0].count > room:
        return None
    try:
        parents = _distinct(executor.map(_codes, _chunks(executor, superset)))
        return _measure(executor, subset, parents, room // 2) if len(parents) else None
    except _TooWideError:
        return None


def _measure(executor: Executor, subset: Side, parents: Codes, room: int) -> Inclusion | None:
    is_found = np.zeros(len(parents), np.bool_)
    orphans: list[Codes] = []
    filled = found_rows = 0
    looked_up = executor.map(partial(_look_up, parents), _chunks(executor, subset))
    for places, missing, rows, rows_found in looked_up:
        is_found[places] = True
        filled, found_rows = filled + rows, found_rows + rows_found
        orphans.append(missing)
        if (room := room - len(missing)) < 0:
            return None
    found = int(np.count_nonzero(is_found))
    return Inclusion(
        rows=subset[0].count,
        null_rows=subset[0].count - filled,
        distinct=found + len(_distinct(orphans)),
        found_rows=found_rows,
        found_distinct=found,
    )


def _look_up(parents: Codes, chunk: pa.Table) -> tuple[npt.NDArray[np.intp], Codes, int, int]:
    """The places of the keys found, the keys not found, and the rows with a key and a found one."""
    codes, counts = count_integers(_codes(chunk))
    places = np.searchsorted(parents, codes)
    hit = parents.take(places, mode="clip") == codes
    return places[hit], codes[~hit], int(counts.sum()), int(counts[hit].sum())


def _chunks(executor: Executor, side: Side) -> Iterable[pa.Table]:
    rows, columns = side
    batches = (batch.select(columns) for batch in rows.batches(list(dict.fromkeys(columns))))
    # Short ones, so that other threads look keys up while this one reads.
    return gather(batches, executor.chunk_bytes // 4 * len(columns))


def _codes(chunk: pa.Table) -> Codes:
    """One for each row without a null. The parts of a composite key share the bits evenly."""
    first, *others = (c.to_numpy().astype(np.int64, copy=False) for c in chunk.drop_null().columns)
    bits = 64 // chunk.num_columns
    if others and any((part.view(np.uint64) >> np.uint64(bits)).any() for part in (first, *others)):
        raise _TooWideError
    codes: Codes = first
    for part in others:
        codes = codes << bits | part
    return codes


def _distinct(codes: Iterable[Codes]) -> Codes:
    joined = np.concatenate([np.zeros(0, np.int64), *codes])
    if not (joined[1:] >= joined[:-1]).all():
        joined.sort()
    is_repeat = joined[1:] == joined[:-1]
    return joined[np.append(True, ~is_repeat)] if is_repeat.any() else joined
