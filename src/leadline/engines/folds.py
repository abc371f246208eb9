"""A fold computes a figure from batches that may never be in one place together."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Generic, TypeVar

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from leadline.arrays.hashing import Hashes, hash_values
from leadline.arrays.types import are_finite, is_finite
from leadline.model.caching import cached_property

Batch = TypeVar("Batch")
Summary = TypeVar("Summary")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Frequencies:
    """Distinct non-null values in a plain type, and how many rows hold each."""

    values: pa.Array
    counts: npt.NDArray[np.int64]

    @classmethod
    def empty(cls, kind: pa.DataType) -> "Frequencies":
        return cls(pa.nulls(0, kind), np.zeros(0, np.int64))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def hashes(self) -> Hashes:
        return hash_values(self.values)

    def with_hashes(self, hashes: Hashes) -> "Frequencies":
        """Spares computing them again."""
        vars(self)["hashes"] = hashes
        return self

    def head(self, size: int) -> "Frequencies":
        if not size:  # An empty slice would keep all the values in memory.
            return Frequencies.empty(self.values.type)
        return self if size >= len(self) else Frequencies(self.values[:size], self.counts[:size])

    def where(self, mask: pa.Array | npt.NDArray[np.bool_]) -> "Frequencies":
        keep = mask if isinstance(mask, np.ndarray) else mask.to_numpy(zero_copy_only=False)
        [places] = keep.nonzero()
        if len(places) in (0, len(keep)):
            return self.head(len(places))
        return self.take(places)

    def finite(self) -> "Frequencies":
        return self if are_finite(self.values) else self.where(is_finite(self.values))

    def take(self, indices: npt.NDArray[np.intp]) -> "Frequencies":
        return Frequencies(self.values.take(indices), self.counts[indices])

    def added_up(self) -> "Frequencies":
        """For values that may repeat or be null: each once, with the sum of its counts."""
        present = self.where(self.values.is_valid())
        distinct = present.values.dictionary_encode()
        counts = np.bincount(distinct.indices.to_numpy(), present.counts, len(distinct.dictionary))
        return Frequencies(distinct.dictionary, counts.astype(np.int64))

    def __add__(self, other: "Frequencies") -> "Frequencies":
        values = pa.concat_arrays([self.values, other.values])
        return Frequencies(values, np.concatenate([self.counts, other.counts]))


class Fold(ABC, Generic[Batch, Summary, Result]):
    """Write one as a frozen dataclass: it and its summaries are pickled on a cluster.

    There is always a batch, though it may be empty. Batches come in no particular order and size,
    and the result must depend on neither. A summary must stay small however many were merged.
    """

    @abstractmethod
    def summarise(self, batch: Batch) -> Summary: ...

    @abstractmethod
    def merge(self, left: Summary, right: Summary) -> Summary: ...

    @abstractmethod
    def finish(self, summary: Summary) -> Result: ...

    def over(self, batches: Iterable[Batch]) -> Result:
        return self.finish(reduce(self.merge, map(self.summarise, batches)))


class SimpleFold(Fold[Batch, Summary, Summary]):
    """A fold whose summary is its result."""

    def finish(self, summary: Summary) -> Summary:
        return summary


@dataclass(frozen=True)
class LowestHashes(SimpleFold[Frequencies, Frequencies]):
    """Up to `size` distinct values in hash order: a fair sample, and the same one on every run."""

    size: int

    def summarise(self, batch: Frequencies) -> Frequencies:
        hashes = batch.hashes
        # Hashes lie evenly, so a bound on them nearly always leaves enough, and few to sort.
        bound = min(2 * self.size * 2**64 // max(len(batch), 1), 2**64 - 1)
        [lowest] = (hashes <= np.uint64(bound)).nonzero()
        if len(lowest) < self.size:
            lowest = np.arange(len(batch))
        lowest = lowest[hashes[lowest].argsort()[: self.size]]
        return batch.take(lowest).with_hashes(hashes[lowest])

    def merge(self, left: Frequencies, right: Frequencies) -> Frequencies:
        if len(left) == self.size and len(right) and left.hashes[-1] < right.hashes[0]:
            return left
        return self.summarise((left + right).with_hashes(np.append(left.hashes, right.hashes)))


FAIR_SAMPLE = LowestHashes(4096)
"""Plugins share this one, so that it is computed once. Its head is a fair sample too."""
