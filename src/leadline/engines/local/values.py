"""Counts a column's values on one machine: in memory while they fit, else partitioned by hash."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa

from leadline.arrays.hashing import hash_values
from leadline.arrays.types import elements, is_list, plain
from leadline.engines.base import Transform, Values
from leadline.engines.folds import Fold, Frequencies, SimpleFold
from leadline.engines.local.counting import count, count_by_hash, count_integers
from leadline.engines.local.executor import Executor
from leadline.engines.local.store import (
    Chunk,
    PartitionBuffer,
    drained,
    gather,
    split_rows,
)
from leadline.engines.projection import from_comparable, to_comparable, value_type

T = TypeVar("T")

_BITS = (6, *[3] * 8)
"""Of the hash, for each cut in turn. A part that is still too large is cut by the next ones."""
_FOLD_BATCH = 262_144
_FEW, _FEW_BYTES = 64, 2048
"""Columns this short share their results. Many are alike: empty, all zero, or numbered 1 to 5."""
_UNKNOWN = object()


@dataclass(frozen=True)
class _StoredCounts:
    """Counts of values that are in no other part."""

    chunk: Chunk
    columns: list[str]
    rows: int
    """The sum of the counts."""

    def __len__(self) -> int:
        return self.chunk.rows


_Part = _StoredCounts | Frequencies


@dataclass(frozen=True)
class _Merger:
    executor: Executor
    kind: pa.DataType
    """The plain type of the values."""

    def merge(self, partials: Iterable[pa.RecordBatch], cuts: int = 0) -> list[_Part]:
        """A partial count repeats no value within itself, unless it has hashes."""
        room = self.executor.working_bytes
        held: list[pa.RecordBatch] = []
        size = 0
        rest = filter(len, partials)
        for batch in rest:
            held.append(batch)
            size += batch.nbytes
            if size > room:
                held = self._added(held, cuts)
                size = sum(batch.nbytes for batch in held)
                if size > room / 2 and sum(map(len, held)) > 1 and cuts < len(_BITS):
                    return self._merge_in_parts(chain(drained(held), rest), cuts)
        if not held:
            return []
        held = self._added(held, cuts)
        if not cuts:  # As frequencies, so that hashes, once computed, serve every fold.
            return [batch for counts in held for batch in _frequencies(counts, self.kind)]
        table = pa.Table.from_batches(held)
        rows = int(table["n"].to_numpy().sum())
        return [_StoredCounts(self.executor.store.keep(table), table.column_names, rows)]

    def _merge_in_parts(self, partials: Iterable[pa.RecordBatch], cuts: int) -> list[_Part]:
        # Later cuts already run in the executor's threads, which must not wait for each other.
        each = map if cuts else self.executor.map
        buffer = PartitionBuffer(self.executor.store, 2 ** _BITS[cuts], self.executor.working_bytes)
        for parts in each(partial(self._cut, cuts=cuts), partials):
            buffer.add(parts)
        # Each fold has a cost for each part, so small ones are joined again.
        together = max(2 ** _BITS[cuts] * self.executor.chunk_bytes // buffer.size, 1)
        merged = each(partial(self.merge, cuts=cuts + 1), buffer.drain(together))
        return list(chain.from_iterable(merged))

    def _cut(self, counts: pa.RecordBatch, cuts: int) -> list[pa.RecordBatch]:
        counts = self._hashed(counts)
        unused = counts["hash"].to_numpy() << np.uint64(sum(_BITS[:cuts]))
        return split_rows(counts, unused >> np.uint64(64 - _BITS[cuts]), 2 ** _BITS[cuts])

    def _added(self, partials: list[pa.RecordBatch], cuts: int) -> list[pa.RecordBatch]:
        if not any(map(_has_hashes, partials)):
            added = partials[0] if len(partials) == 1 else count(pa.Table.from_batches(partials))
            if not _has_hashes(added):
                return [added]
            partials = [added]
        table = pa.Table.from_batches(list(map(self._hashed, partials)))
        # Cutting leaves slices that are too short to fold one by one.
        return list(count_by_hash(table.combine_chunks() if cuts else table).to_batches())

    def _hashed(self, counts: pa.RecordBatch) -> pa.RecordBatch:
        if _has_hashes(counts):
            return counts
        hashes = hash_values(from_comparable(counts["value"], self.kind))
        return counts.append_column("hash", pa.array(hashes))


def _has_hashes(counts: pa.RecordBatch) -> bool:
    return bool(counts.num_columns > 2)


class LocalValues(Values):
    def __init__(
        self,
        executor: Executor,
        name: str,
        kind: pa.DataType,
        counts: Iterable[pa.RecordBatch],
        *,
        of_lists: bool = False,
    ) -> None:
        """`counts` are batches of (value, n), as `counting.count` gives them."""
        self.name = name
        self.arrow_type = kind
        self._executor = executor
        self._of_lists = of_lists
        self._parts = _Merger(executor, kind).merge(counts) or [Frequencies.empty(kind)]
        self.distinct = sum(map(len, self._parts))
        self.total = sum(part.rows for part in self._parts)
        content = _content(self._parts)
        self._results: dict[Any, Any] = executor.results_for(content) if content else {}

    @classmethod
    def count(
        cls, executor: Executor, field: pa.Field, arrays: Iterable[pa.Array]
    ) -> "LocalValues":
        rows = nulls = 0

        def comparable() -> Iterator[pa.RecordBatch]:
            nonlocal rows, nulls
            for array in arrays:
                rows, nulls = rows + len(array), nulls + array.null_count
                if array.null_count < len(array):
                    yield _countable(elements(array))

        counts = executor.map(count, gather(comparable(), executor.chunk_bytes))
        kind = value_type(field.type)
        values = cls(executor, field.name, kind, counts, of_lists=is_list(field.type))
        return values._of_rows(rows, nulls)

    def fold(self, fold: Fold[Frequencies, Any, T]) -> T:
        if (result := self._results.get(fold, _UNKNOWN)) is _UNKNOWN:
            result = self._results[fold] = fold.finish(self._summary(fold))
        return cast(T, result)

    def prepare(self, *folds: Fold[Frequencies, Any, Any]) -> None:
        if wanted := [fold for fold in folds if fold not in self._results]:
            summaries = self._summary(_CombinedFolds(wanted))
            self._results |= {f: f.finish(s) for f, s in zip(wanted, summaries, strict=True)}

    def cached(self, derive: Callable[..., T], *arguments: Hashable) -> T:
        if (result := self._results.get((derive, arguments), _UNKNOWN)) is _UNKNOWN:
            result = self._results[derive, arguments] = derive(self, *arguments)
        return cast(T, result)

    def converted(self, transform: Transform) -> Values:
        kind = plain(transform(pa.nulls(0, self.arrow_type))).type
        batches = (batch for part in self._parts for batch in self._batches(part))
        counts = self._executor.map(partial(_count_again, transform), batches)
        values = LocalValues(self._executor, self.name, kind, counts, of_lists=self._of_lists)
        return values._of_rows(self.rows, self.nulls)

    def _summary(self, fold: Fold[Frequencies, T, Any]) -> T:
        def summarise(part: _Part) -> T:
            return reduce(fold.merge, map(fold.summarise, self._batches(part)))

        if len(self._parts) == 1:
            return summarise(self._parts[0])
        return reduce(fold.merge, self._executor.map(summarise, self._parts))

    def _batches(self, part: _Part) -> Iterable[Frequencies]:
        if isinstance(part, Frequencies):
            return [part]
        stored = part.chunk.read(part.columns).to_batches()
        return (batch for counts in stored for batch in _frequencies(counts, self.arrow_type))

    def _of_rows(self, rows: int, null_lists: int) -> "LocalValues":
        self.rows = rows
        self.nulls = null_lists if self._of_lists else rows - self.total
        return self


@dataclass(frozen=True)
class _CombinedFolds(SimpleFold[Frequencies, list[Any]]):
    """The summaries of several folds."""

    folds: list[Fold[Frequencies, Any, Any]]

    def summarise(self, batch: Frequencies) -> list[Any]:
        return [fold.summarise(batch) for fold in self.folds]

    def merge(self, left: list[Any], right: list[Any]) -> list[Any]:
        return [fold.merge(*pair) for fold, *pair in zip(self.folds, left, right, strict=True)]


def _content(parts: Sequence[_Part]) -> Hashable:
    """The same only for the same values and counts. None where it would be long."""
    batch, *others = parts
    if others or not isinstance(batch, Frequencies) or len(batch) > _FEW:
        return None
    values = batch.values
    if values.get_total_buffer_size() > _FEW_BYTES:
        return None
    buffers = (bytes(buffer or b"") for buffer in values.buffers())
    return values.type, values.offset, batch.counts.tobytes(), *buffers


def _countable(array: pa.Array) -> pa.RecordBatch:
    if not pa.types.is_dictionary(array.type):
        return pa.record_batch({"value": to_comparable(array)})
    codes, counts = count_integers(array.indices.drop_null().cast(pa.int32()).to_numpy())
    return pa.record_batch(
        {"value": to_comparable(plain(array.dictionary).take(codes)), "n": counts}
    )


def _frequencies(counts: pa.RecordBatch, kind: pa.DataType) -> Iterator[Frequencies]:
    for start in range(0, len(counts), _FOLD_BATCH):
        some = counts[start : start + _FOLD_BATCH] if len(counts) > _FOLD_BATCH else counts
        values, rows, *hashes = some.columns
        batch = Frequencies(from_comparable(values, kind), rows.to_numpy())
        yield batch.with_hashes(hashes[0].to_numpy()) if hashes else batch


def _count_again(transform: Transform, batch: Frequencies) -> pa.RecordBatch:
    return count(pa.table({"value": to_comparable(transform(batch.values)), "n": batch.counts}))
