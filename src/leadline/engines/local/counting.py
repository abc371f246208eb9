"""Counts the values of a table that fits in memory, in the way that suits them best.

A table has a column `value` in comparable form. It may have `n`, how many rows each stands for, and
`hash`, which is kept once it is known because later folds want it too.
"""

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.hashing import Hashes, hash_values
from leadline.arrays.number_text import as_mask, has_leading_zero
from leadline.arrays.types import is_text, plain

Integers = npt.NDArray[np.signedinteger]
Places = npt.NDArray[np.intp]
Counts = npt.NDArray[np.int64]

MANY = 20_000
"""With fewer values than this, the plain way of counting is quick enough."""
_HEAD_SIZE = 4096
_ALL = np.uint64(2**64 - 1)


def count(table: pa.Table) -> pa.RecordBatch:
    """The same values without a null, and with `n`.

    Text that seldom repeats is only given its `hash`, and `count_by_hash` finishes it.
    """
    if table["value"].null_count:
        table = table.set_column(0, "value", _joined(table["value"])).drop_null()
    values = table["value"]
    weights = table["n"].to_numpy() if "n" in table.column_names else None
    if pa.types.is_signed_integer(values.type):
        return _batch(*count_integers(values.to_numpy(), weights))
    if len(values) >= MANY and is_text(values.type):
        if _spells_integers(values):
            numbers, counts = count_integers(values.cast(pa.int64()).to_numpy(), weights)
            return _batch(pa.array(numbers).cast(pa.large_string()), counts)
        if _seldom_repeats(values):
            text = _joined(values)
            counts = np.ones(len(text), np.int64) if weights is None else weights
            return pa.record_batch({"value": text, "n": counts, "hash": hash_values(text)})
    if weights is None:
        distinct, counts = pc.value_counts(values).flatten()
        return _batch(plain(distinct), counts)
    return _count_codes(_joined(values), weights)


def count_integers(numbers: Integers, weights: Counts | None = None) -> tuple[Integers, Counts]:
    """In order. Tallying or sorting integers is several times quicker than hashing them."""
    if not len(numbers):
        return numbers, np.zeros(0, np.int64)
    low = int(numbers.min())
    low = 0 if 0 < low < len(numbers) // 8 else low  # A few empty places spare a subtraction.
    if int(numbers.max()) - low < 2 * len(numbers):
        tally = np.bincount(np.subtract(numbers, low, dtype=np.int64) if low else numbers, weights)
        seen = np.flatnonzero(tally != 0)
        return (seen + low).astype(numbers.dtype, copy=False), tally[seen].astype(np.int64)
    if weights is None:
        ordered = numbers if (numbers[1:] >= numbers[:-1]).all() else np.sort(numbers)
        starts = _run_starts(ordered)
        return ordered[starts], np.diff(starts, append=len(ordered))
    order = np.argsort(numbers, kind="stable")  # Partial counts are in order, and this merges them.
    ordered = numbers[order]
    starts = _run_starts(ordered)
    return ordered[starts], np.add.reduceat(weights[order], starts)


def _run_starts(ordered: Integers) -> Places:
    return np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))


def _count_codes(values: pa.Array, weights: Counts) -> pa.RecordBatch:
    coded = values.dictionary_encode()
    return _batch(coded.dictionary, np.bincount(coded.indices.to_numpy(), weights).astype(np.int64))


def count_by_hash(table: pa.Table) -> pa.Table:
    """Only values that share a hash are compared, so one that stands alone is never looked at.

    The values stay in their chunks, for one long array would take fresh pages to copy into.
    """
    values, hashes, counts = table["value"], table["hash"].to_numpy(), table["n"].to_numpy()
    repeats, firsts = _repeats(values, hashes)
    if not len(repeats):
        return table
    is_first = np.ones(len(values), np.bool_)
    is_first[repeats] = False
    counts = np.require(counts, requirements="W")
    np.add.at(counts, firsts, counts[repeats])
    [kept] = is_first.nonzero()
    return pa.table({"value": values.filter(is_first), "n": counts[kept], "hash": hashes[kept]})


def _repeats(values: pa.ChunkedArray, hashes: Hashes) -> tuple[Places, Places]:
    """The rows that repeat a value, and for each the first row with that value."""
    # Sorting is quickest with no payload, so each row's number takes the place of some bits.
    bits = np.uint64(len(hashes).bit_length())
    numbered = hashes << bits
    numbered |= np.arange(len(hashes), dtype=np.uint64)
    numbered.sort()
    [tied] = ((numbered[1:] ^ numbered[:-1]) >> bits == 0).nonzero()
    if not len(tied):
        return tied, tied
    starts = np.maximum.accumulate(np.where(np.diff(tied, prepend=-2) > 1, tied, 0))
    repeats, firsts = ((numbered[n] & ~(_ALL << bits)).astype(np.intp) for n in (tied + 1, starts))
    is_tied = np.zeros(len(values), np.bool_)
    is_tied[repeats] = is_tied[firsts] = True
    compared, places = _joined(values.filter(is_tied)), is_tied.cumsum(dtype=np.int32) - 1
    later, earlier = compared.take(places[repeats]), compared.take(places[firsts])
    if later.equals(earlier):
        return repeats, firsts
    # A few have only those bits of their hash in common with the first.
    differs = as_mask(pc.not_equal(later, earlier))
    if pa.types.is_floating(later.type):
        differs = differs & ~as_mask(pc.and_(pc.is_nan(later), pc.is_nan(earlier)))
    codes = later.filter(differs).dictionary_encode().indices.to_numpy()
    firsts[differs] = repeats[differs][np.unique(codes, return_index=True)[1][codes]]
    return repeats[repeats != firsts], firsts[repeats != firsts]


def _seldom_repeats(text: pa.ChunkedArray) -> bool:
    return len(pc.unique(text[:_HEAD_SIZE])) > 0.97 * _HEAD_SIZE


def _spells_integers(text: pa.ChunkedArray) -> bool:
    """Whether it comes back unchanged from a cast to integers."""
    return text.type != pa.string_view() and all(
        not pc.ascii_is_decimal(chunk).false_count
        and not has_leading_zero(chunk).any()
        and (pc.max(pc.binary_length(chunk)).as_py() or 0) <= 18
        for chunk in text.chunks
    )


def _joined(values: pa.ChunkedArray) -> pa.Array:
    values = values.cast(pa.large_string()) if is_text(values.type) else values
    return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()


def _batch(values: pa.Array | Integers, counts: pa.Array | Counts) -> pa.RecordBatch:
    return pa.record_batch({"value": values, "n": counts})
