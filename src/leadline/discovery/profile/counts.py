"""The figures that need no arithmetic: top values, extremes, lengths and text patterns."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.types import is_text
from leadline.arrays.utf8 import bytes_of
from leadline.engines.base import Values
from leadline.engines.folds import FAIR_SAMPLE, Fold, Frequencies, SimpleFold
from leadline.engines.local.counting import count_integers
from leadline.model.profiles import Bin, Lengths, Share

_LENGTH_BINS = 20


@dataclass(frozen=True)
class TopValues(SimpleFold[Frequencies, Frequencies]):
    """Most frequent first, and the lower value first among equals."""

    size: int

    def summarise(self, batch: Frequencies) -> Frequencies:
        if len(batch) > self.size:
            batch = batch.where(batch.counts >= np.sort(batch.counts)[-self.size])
        if len(batch) <= 1:
            return batch
        table = pa.record_batch({"n": batch.counts, "value": batch.values})
        order = [("n", "descending"), ("value", "ascending")]
        if len(batch) > 100 * self.size and not pa.types.is_floating(batch.values.type):
            return batch.take(pc.select_k_unstable(table, self.size, order).to_numpy())
        return batch.take(pc.sort_indices(table, order)[: self.size].to_numpy())

    def merge(self, left: Frequencies, right: Frequencies) -> Frequencies:
        return self.summarise(left + right)


FREQUENT = TopValues(256)


def top_values(values: Values, size: int) -> Frequencies:
    """From the fold that patterns need too, where that is enough."""
    return values.fold(FREQUENT if size <= FREQUENT.size else TopValues(size)).head(size)


@dataclass(frozen=True)
class Extremes(SimpleFold[Frequencies, Frequencies]):
    """The lowest and the highest finite value, or nothing where there is none."""

    def summarise(self, batch: Frequencies) -> Frequencies:
        finite = batch.finite()
        if len(finite) <= 1:
            return finite + finite
        ends = pc.min_max(finite.values).values()
        return finite.take(np.array([pc.index(finite.values, end).as_py() for end in ends]))

    def merge(self, left: Frequencies, right: Frequencies) -> Frequencies:
        return self.summarise(left + right)


@dataclass(frozen=True)
class NonFiniteRows(SimpleFold[Frequencies, int]):
    def summarise(self, batch: Frequencies) -> int:
        return batch.rows - batch.finite().rows

    def merge(self, left: int, right: int) -> int:
        return left + right


@dataclass(frozen=True)
class LengthCounts(Fold[Frequencies, Counter[int], Lengths]):
    """For text or binary values, of which there is at least one."""

    def summarise(self, batch: Frequencies) -> Counter[int]:
        content, bounds = bytes_of(batch.values)
        is_in_bytes = not is_text(batch.values.type) or content.max(initial=0) < 0x80
        sizes = np.diff(bounds) if is_in_bytes else pc.utf8_length(batch.values).to_numpy()
        lengths, rows = count_integers(sizes, batch.counts)
        return Counter(dict(zip(lengths.tolist(), rows.tolist(), strict=True)))

    def merge(self, left: Counter[int], right: Counter[int]) -> Counter[int]:
        return left + right

    def finish(self, summary: Counter[int]) -> Lengths:
        shortest, longest = min(summary), max(summary)
        width = (longest - shortest) // _LENGTH_BINS + 1
        binned: Counter[int] = Counter()
        for length, rows in summary.items():
            binned[length - (length - shortest) % width] += rows
        return Lengths(
            min=shortest,
            max=longest,
            mean=sum(length * rows for length, rows in summary.items()) / summary.total(),
            histogram=tuple(
                Bin(low, min(low + width - 1, longest), binned[low])
                for low in range(shortest, longest + 1, width)
            ),
        )


EXACT_UP_TO = FAIR_SAMPLE.size
"""Distinct values. Beyond this, patterns come from a sample of that many."""

_SHOWN = 10
_LONGEST = 40


class _Masks(dict[int, str]):
    """A table for `str.translate` that learns each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if category[0] in "LM":
            self[code] = "X" if category == "Lu" else "x"
        elif category[0] == "N":
            self[code] = "9"
        else:
            self[code] = character if character.isascii() and character.isprintable() else "?"
        return self[code]


_MASKS = _Masks({ord("\n"): "\n"})
_WORD = re.compile("x{4,}")


def patterns(values: Values) -> tuple[Share, ...]:
    sample = values.fold(FAIR_SAMPLE)
    if values.distinct <= EXACT_UP_TO:
        return _commonest(sample.values, sample.counts / values.total)
    # A sample of distinct values may miss those that most rows hold, so these count exactly.
    frequent = values.fold(FREQUENT)
    rest = sample.where(pc.invert(pc.is_in(sample.values, frequent.values)))
    weights = np.append(frequent.counts, rest.counts * (values.total - frequent.rows) / rest.rows)
    return _commonest((frequent + rest).values, weights / values.total)


def shapes(text: pa.Array) -> list[str]:
    """`X` and `x` stand for letters, `9` for digits, and `x+` for four or more small letters."""
    # No shape holds a line break, so one pass serves them all.
    heads = pc.utf8_slice_codeunits(text, 0, _LONGEST).to_pylist()
    lines = "\n".join(head.replace("\n", "?") for head in heads)
    return _WORD.sub("x+", lines.translate(_MASKS)).split("\n")


def _commonest(text: pa.Array, shares: npt.ArrayLike) -> tuple[Share, ...]:
    numbers: dict[str, int] = {}
    numbered = [numbers.setdefault(shape, len(numbers)) for shape in shapes(text)]
    totals = np.bincount(numbered, np.asarray(shares)).round(9).tolist()
    ranked = sorted(zip(numbers, totals, strict=True), key=lambda pair: (-pair[1], pair[0]))
    return tuple(Share(*pair) for pair in ranked[:_SHOWN])
