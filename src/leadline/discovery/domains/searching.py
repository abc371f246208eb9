"""Runs the search patterns over every value of a column. Only counts come out, never the text."""

from dataclasses import dataclass, field, replace

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.text import canonical_text, plain_bytes, plain_typography
from leadline.arrays.types import is_text
from leadline.discovery.domains.regex import escaped, matching
from leadline.discovery.domains.search_patterns import HitCounts, SearchPattern, SearchPatterns
from leadline.engines.folds import Frequencies, SimpleFold

Mask = npt.NDArray[np.bool_]

EXACT_TESTS = 5_000
"""Where more of a batch's values fit a pattern, its checksum is tried on this many."""

_PLAIN_IN_FULL, _PLAIN_TRIED = 20_000, 2_000
_FEW = 200
_CACHE_SIZED = 1 << 17
_ACCENTED_LEAD = 0xC3
"""From this first byte on, a character may be a capital, a digit, or of a script without case."""
_NEAR = 20
"""The capitals of a title or a given name and of the next name are no further apart."""
_SPARSE = 32
_NO_TEXTS = Frequencies.empty(pa.large_string())


@dataclass(frozen=True)
class PatternCounts:
    """What the values of a column hold of one pattern."""

    hits: HitCounts = field(default_factory=HitCounts)
    valid_rows: int = 0
    named_rows: int = 0
    is_estimate: bool = False

    def __add__(self, other: "PatternCounts") -> "PatternCounts":
        return PatternCounts(
            self.hits + other.hits,
            self.valid_rows + other.valid_rows,
            self.named_rows + other.named_rows,
            self.is_estimate or other.is_estimate,
        )


@dataclass(frozen=True)
class ColumnSearch(SimpleFold[Frequencies, dict[int, PatternCounts]]):
    """What a column of text or numbers holds, by pattern. A row counts once for each domain."""

    search_patterns: SearchPatterns
    known: frozenset[str] = frozenset()
    """Domains that need not be looked for."""

    def summarise(self, batch: Frequencies) -> dict[int, PatternCounts]:
        batch = batch if is_text(batch.values.type) else _long_numbers(batch)
        if not len(batch) or (len(batch) <= _FEW and not self._may_hold_any(batch)):
            return {}
        may_match = batch.where(self._worth_searching(batch))
        may_match = Frequencies(plain_typography(may_match.values), may_match.counts)
        found: dict[int, PatternCounts] = {}
        uncounted: dict[str, Frequencies] = {}
        for number in self.search_patterns.candidates_in(_joined(may_match.values)):
            pattern = self.search_patterns.patterns[number]
            if pattern.domain not in self.known:
                values = uncounted.get(pattern.domain, batch if pattern.is_own else may_match)
                found[number], counted = _search(pattern, values)
                uncounted[pattern.domain] = values.where(~counted)
        return found

    def _may_hold_any(self, batch: Frequencies) -> bool:
        """One pass over a few values costs less than choosing among them."""
        text = plain_bytes("\n".join([*batch.values.to_pylist(), ""]))
        return bool(self.search_patterns.candidates_in(text))

    def _worth_searching(self, batch: Frequencies) -> Mask:
        """Plain words hold nothing but names, so where they are many, a sample decides."""
        marked = _is_marked(batch.values)
        if marked.all():
            return marked
        plain = np.flatnonzero(~marked)
        step = len(plain) // _PLAIN_TRIED if len(plain) > _PLAIN_IN_FULL else 1
        tried = batch.take(plain[::step]).values
        return marked | self.search_patterns.holds_built_in(bytes(_joined(tried)))

    def merge(
        self, left: dict[int, PatternCounts], right: dict[int, PatternCounts]
    ) -> dict[int, PatternCounts]:
        return left | {n: left.get(n, PatternCounts()) + found for n, found in right.items()}


def _search(pattern: SearchPattern, batch: Frequencies) -> tuple[PatternCounts, Mask]:
    holds = matching(batch.values, pattern.regex)
    holding = batch.where(holds)
    if not pattern.is_tested:
        return PatternCounts(HitCounts(len(holding), len(holding)), holding.rows), holds
    if len(holding) > EXACT_TESTS:
        return _estimated(pattern, holding), holds
    found, holds[holds] = _tested(pattern, holding)
    return found, holds


def _tested(pattern: SearchPattern, holding: Frequencies) -> tuple[PatternCounts, Mask]:
    texts = holding.values.view(pa.large_binary()).to_pylist()
    seen = [HitCounts.of(pattern.hits(text)) for text in texts]
    valid = np.array([each.valid for each in seen], np.bool_)
    named = np.array([each.named for each in seen], np.bool_)
    rows = (int(holding.counts[mask].sum()) for mask in (valid, named))
    return PatternCounts(sum(seen, HitCounts()), next(rows), next(rows)), valid


def _estimated(pattern: SearchPattern, holding: Frequencies) -> PatternCounts:
    tried = holding.take(np.linspace(0, len(holding) - 1, EXACT_TESTS).astype(np.intp))
    found, scale = _tested(pattern, tried)[0], holding.rows / tried.rows
    rows = round(found.valid_rows * scale), round(found.named_rows * scale)
    found = PatternCounts(found.hits, *rows, is_estimate=True)
    if not (pattern.passes_by_chance(found.hits) and pattern.names):
        return found
    # Only those that are named will count, and a sample could miss the one that is.
    named = holding.where(matching(holding.values, f"(?i){'|'.join(map(escaped, pattern.names))}"))
    if len(named) > EXACT_TESTS:
        return found
    return replace(found, named_rows=_tested(pattern, named)[0].named_rows, is_estimate=False)


def _long_numbers(batch: Frequencies) -> Frequencies:
    """As text. Nothing shorter than a card number is distinctive by its digits alone."""
    sizes = batch.values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    if not (is_long := (sizes > 1e13) & (sizes < 1e19)).any():
        return _NO_TEXTS
    long = batch.where(is_long)
    return Frequencies(canonical_text(long.values), long.counts)


def _is_marked(texts: pa.Array) -> Mask:
    """Which texts have a digit, a symbol or two near capitals, as nearly all patterns need."""
    _, offset_buffer, data = texts.buffers()
    may_match = np.zeros(len(texts), np.bool_)
    if not len(texts) or data is None:
        return may_match
    offsets = np.frombuffer(offset_buffer, np.int64, len(texts) + 1, texts.offset * 8)
    content = np.frombuffer(data, np.uint8)
    for start in range(offsets[0], offsets[-1], _CACHE_SIZED):
        block = content[start : min(start + _CACHE_SIZED + _NEAR, offsets[-1])]
        unusual = ((block - np.uint8(ord("0"))) <= ord("_") - ord("0")) | (block == ord('"'))
        unusual |= block >= _ACCENTED_LEAD
        if np.count_nonzero(unusual) * _SPARSE < len(block):
            places = np.flatnonzero(unusual)
            found = block[places]
            places = np.append(
                places[_is_digit_or_symbol(found)], _paired(places[_is_capital(found)])
            )
            may_match[np.searchsorted(offsets, start + places, "right") - 1] = True
        else:
            marks = _is_digit_or_symbol(block)
            marks[_paired(np.flatnonzero(_is_capital(block)))] = True
            first = np.searchsorted(offsets, start, "right") - 1
            last = np.searchsorted(offsets, start + len(block), "left")
            starts = np.maximum(offsets[first:last] - start, 0)
            may_match[first:last] |= np.logical_or.reduceat(marks, starts)
    return may_match


def _is_digit_or_symbol(content: npt.NDArray[np.uint8]) -> Mask:
    found: Mask = (content - np.uint8(ord("0"))) < 10
    found |= content >= _ACCENTED_LEAD
    for symbol in b'"=>@_':
        found |= content == symbol
    return found


def _is_capital(content: npt.NDArray[np.uint8]) -> Mask:
    return (content - np.uint8(ord("A"))) < 26


def _paired(capitals: npt.NDArray[np.intp]) -> npt.NDArray[np.intp]:
    """A lone capital only begins a sentence."""
    return capitals[:-1][np.diff(capitals) <= _NEAR]


def _joined(texts: pa.Array) -> memoryview:
    empty, line_break = (pa.scalar(text, texts.type) for text in ("", "\n"))
    lines = pc.binary_join_element_wise(texts, empty, line_break)
    _, offsets, data = lines.buffers()
    return memoryview(data or b"")[: np.frombuffer(offsets, np.int64)[len(lines)]]
