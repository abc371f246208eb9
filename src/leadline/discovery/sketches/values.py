"""A column's values in little room: a fair sample to ask with, and a set to be asked.

Sketches are stored, so their fields and constants are a format.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import numpy.typing as npt

from leadline.arrays.hashing import Hashes
from leadline.discovery.sketches.facts import Facts, Kind, whole_numbers
from leadline.engines.base import Values
from leadline.engines.folds import FAIR_SAMPLE, Fold, Frequencies

Prints = npt.NDArray[np.uint32]
"""The upper halves of hashes, which sort as the hashes do."""
Mask = npt.NDArray[np.bool_]

SAMPLE_SIZE = 64
_MOST_BITS = 2**20
_BITS_PER_VALUE = (2, 8)


@dataclass(frozen=True)
class ValueSketch:
    lowest: bytes = b""
    """The prints of the sample or, where there is no bitmap, perhaps of all the values."""
    counts: bytes = b""
    numbers: bytes = b""
    """The sample's whole numbers, to seven digits."""
    bitmap: bytes = b""
    """A bit for each of the first `slots`, set where a value's print falls in it."""
    slots: int = 0

    @cached_property
    def prints(self) -> Prints:
        return np.frombuffer(self.lowest, "<u4")

    @cached_property
    def sample(self) -> Prints:
        return self.prints[:SAMPLE_SIZE]

    @cached_property
    def sample_counts(self) -> npt.NDArray[np.float32]:
        return np.frombuffer(self.counts, "<f4")

    @cached_property
    def sample_numbers(self) -> npt.NDArray[np.float32]:
        return np.frombuffer(self.numbers, "<f4")

    @cached_property
    def false_rate(self) -> float:
        """How often `holds` says yes to a value that is not there."""
        return float(np.bitwise_count(self._bytes).mean()) / 8 if self.bitmap else 0.0

    def knows(self, prints: Prints) -> Mask:
        """The bitmap of a huge column covers only the lower prints."""
        if not self.bitmap:
            return np.ones(len(prints), np.bool_)
        return _slots(prints, self.slots) < 8 * len(self.bitmap)

    def holds(self, prints: Prints) -> Mask:
        """It says yes to what it does not know."""
        if not self.bitmap:
            found: Mask = self.prints.take(self.prints.searchsorted(prints), mode="clip") == prints
            return found
        slots = _slots(prints, self.slots)
        bits = self._bytes.take(slots >> 3, mode="clip") >> (slots & 7) & 1
        return bits.astype(np.bool_) | (slots >= 8 * len(self.bitmap))

    def sample_only(self) -> "ValueSketch":
        return replace(self, lowest=self.sample.tobytes(), bitmap=b"", slots=0)

    @cached_property
    def _bytes(self) -> npt.NDArray[np.uint8]:
        return np.frombuffer(self.bitmap, np.uint8)


def sketch_values(values: Values, facts: Facts) -> ValueSketch:
    fair = values.fold(FAIR_SAMPLE)
    is_ordered = facts.kind in (Kind.WHOLE, Kind.DAY)
    numbers = whole_numbers(fair.values[:SAMPLE_SIZE]) if is_ordered else None
    sketch = ValueSketch(
        lowest=prints_of(fair.hashes).tobytes(),
        counts=fair.counts[:SAMPLE_SIZE].astype("<f4").tobytes(),
        numbers=b"" if numbers is None else numbers.astype("<f4").tobytes(),
    )
    if len(fair) == values.distinct:
        return sketch
    fewest, most = (bits * values.distinct for bits in _BITS_PER_VALUE)
    slots = min(max(fewest, min(most, _MOST_BITS)), 2**31) // 8 * 8
    return replace(sketch.sample_only(), bitmap=values.fold(_Bitmap(slots)), slots=slots)


def prints_of(hashes: Hashes) -> Prints:
    return (hashes >> np.uint64(32)).astype("<u4")


def _slots(prints: Prints, slots: int) -> npt.NDArray[np.int64]:
    return prints.astype(np.int64) * slots >> 32


@dataclass(frozen=True)
class _Bitmap(Fold[Frequencies, npt.NDArray[np.uint8], bytes]):
    slots: int

    def summarise(self, batch: Frequencies) -> npt.NDArray[np.uint8]:
        bits = np.zeros(min(self.slots, _MOST_BITS), np.bool_)
        slots = _slots(prints_of(batch.hashes), self.slots)
        bits[slots[slots < len(bits)]] = True
        return np.packbits(bits, bitorder="little")

    def merge(
        self, left: npt.NDArray[np.uint8], right: npt.NDArray[np.uint8]
    ) -> npt.NDArray[np.uint8]:
        return left | right

    def finish(self, summary: npt.NDArray[np.uint8]) -> bytes:
        return summary.tobytes()
