"""How a child's values lie among a parent's, as far as their sketches tell."""

from collections.abc import Sequence
from itertools import compress
from operator import mul
from typing import NamedTuple

from leadline.discovery.relationships.tables import SketchedColumn
from leadline.discovery.sketches import Mask
from leadline.model.keys import InclusionProof

_TOO_FEW_TO_TELL = 4

Flags = Sequence[bool]
"""One for each value of the child's sample. That is so short that lists beat arrays."""


class Overlap(NamedTuple):
    distinct: float
    """The child's distinct values."""
    share: float
    """The share of them that the parent holds."""
    row_share: float
    low: float = 0.0
    high: float = 0.0
    """The ends of the numbers that are found."""
    lean: float = 0.0
    """From 0 to 1: how much the rows crowd at the lowest numbers, as quantities do."""
    is_guess: bool = False
    """The parent is so large, or so little of it was read, that only a proof can tell."""
    is_proved: bool = False

    @property
    def found(self) -> float:
        return self.distinct * self.share

    def proved(self, proof: InclusionProof) -> "Overlap":
        return self._replace(
            distinct=proof.distinct,
            share=proof.found_distinct / max(proof.distinct, 1),
            row_share=proof.found_rows / max(proof.rows, 1),
            is_proved=True,
        )


NO_OVERLAP = Overlap(0, 0, 0)


def estimate(child: SketchedColumn, parent: SketchedColumn) -> Overlap:
    ours, theirs, distinct = child.values, parent.values, child.facts.distinct
    is_exact = not theirs.bitmap and parent.table.share_read == 1
    if (
        child.is_empty
        or parent.is_empty
        or (is_exact and theirs.hash_set.isdisjoint(ours.sample_set))
    ):
        return Overlap(distinct, 0.0, 0.0)
    is_ordered = bool(ours.numbers and theirs.numbers)
    held: Flags
    if is_exact:
        held = list(map(theirs.hash_set.__contains__, child.sample.hashes))
        share, is_guess = sum(held) / len(held), False
    else:
        held, share, is_guess = _guessed(child, parent, is_ordered)
    if is_ordered and _lacks_only_none(child, parent, held):
        share = max(share, 1 - 1 / distinct)
    counts = child.sample.counts
    row_share = sum(compress(counts, held)) / sum(counts) if is_exact else share
    low, high, lean = _placed(child, parent, held) if is_ordered else (0.0, 0.0, 0.0)
    return Overlap(distinct, share, row_share, low, high, lean, is_guess)


def by_range(child: SketchedColumn, parent: SketchedColumn) -> Overlap:
    """As if the parent held every number between its ends."""
    inside = _within_ends(child, parent).tolist()
    share = sum(inside) / max(len(inside), 1)
    return Overlap(child.facts.distinct, share, share, *_placed(child, parent, inside), True)


def _guessed(
    child: SketchedColumn, parent: SketchedColumn, is_ordered: bool
) -> tuple[Flags, float, bool]:
    """What a bitmap or a sampled parent may hold, the share of that, and whether it is a guess."""
    sample, theirs, is_sampled = child.values.sample, parent.values, parent.table.share_read < 1
    held, known = theirs.holds(sample), theirs.covers(sample)
    if is_ordered:
        inside = _within_ends(child, parent)
        held, known = inside if is_sampled else held & inside, known | ~inside
    hits = int((held & known).sum())
    share = _corrected(hits, int(known.sum()), parent, is_ordered)
    is_guess = is_sampled or theirs.false_rate**hits > 0.001
    if theirs.bitmap:  # Its false hits must not send a large child to a small parent for proof.
        share = min(share, parent.size / child.facts.distinct)
    is_unlike = is_guess and child.facts.kind is not parent.facts.kind
    return held.tolist(), 0.0 if is_unlike else share, is_guess


def _lacks_only_none(child: SketchedColumn, parent: SketchedColumn, held: Flags) -> bool:
    """A 0 or a -1 in the sample is one stray value, and stands for no others."""
    is_one_missed = held.count(False) == 1
    return is_one_missed and child.sample.numbers[held.index(False)] <= 0 < parent.facts.low


def _placed(
    child: SketchedColumn, parent: SketchedColumn, held: Flags
) -> tuple[float, float, float]:
    """The ends and the lean of the numbers that are found."""
    if not (found := list(compress(child.sample.numbers, held))):
        return 0.0, 0.0, 0.0
    counts = list(compress(child.sample.counts, held))
    low, high = _ends(child, parent, min(found), max(found))
    middle, by_rows = sum(found) / len(found), sum(map(mul, found, counts)) / sum(counts)
    lean = max(0.0, (middle - by_rows) / (middle - low)) if middle > low else 0.0
    return low, high, min(lean, 1.0)


def _within_ends(child: SketchedColumn, parent: SketchedColumn) -> Mask:
    """A sample, above all of the first rows, may end well short of the whole column."""
    facts, numbers = parent.facts, child.values.sample_numbers
    unread = facts.span * (1 / parent.table.share_read - 1)
    return (numbers >= facts.low - unread / facts.distinct) & (numbers <= facts.high + unread)


def _corrected(hits: int, asked: int, parent: SketchedColumn, is_ordered: bool) -> float:
    """Allows for the bitmap's false hits, and for a sampled parent's unread rows."""
    share_read, chance = parent.table.share_read, parent.values.false_rate
    if share_read < 1 and not is_ordered:
        is_telling = asked * share_read >= _TOO_FEW_TO_TELL
        return float(not is_telling or hits > asked * (chance + share_read * (1 - chance) / 4))
    if not asked:
        return 1.0
    return max(0.0, (hits / asked - chance) / (1 - chance))


def _ends(
    child: SketchedColumn, parent: SketchedColumn, low: float, high: float
) -> tuple[float, float]:
    """The child's own ends where they fit, for its sample may miss them."""
    ours, theirs = child.facts, parent.facts
    if ours.distinct == len(child.values.sample):
        return low, high
    return (
        ours.low if ours.low >= theirs.low else low,
        ours.high if ours.high <= theirs.high else high,
    )
