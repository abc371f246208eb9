"""Counts the rows that conform to a format: on a sample first, and then on all values."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.text import canonical_text, is_plain_ascii, plain_typography
from leadline.arrays.types import column_type
from leadline.discovery.domains.checksums import checksum
from leadline.discovery.domains.definitions import ValueFormat
from leadline.discovery.domains.regex import compiled, matching, whole
from leadline.engines.base import Values
from leadline.engines.folds import FAIR_SAMPLE, Frequencies, SimpleFold
from leadline.model import vocabulary
from leadline.model.caching import cached_property
from leadline.model.datasets import ColumnType
from leadline.model.reference_lists import reference_list

SAMPLE_SIZE = 200
EXACT_CHECKSUMS = 50_000
"""Of more distinct values than this, a built-in checksum is tried on the sample alone."""

_LOST_ZEROS = 3
_PLACEHOLDERS = ValueFormat(values=tuple(sorted(vocabulary.PLACEHOLDERS)))
_TEMPLATE = re.compile(r"[$#]?\{+ ?[a-zA-Z][\w.]* ?\}+|%\w+%|\[[a-zA-Z][\w.]*\]")


@dataclass(frozen=True)
class Conformance:
    rows: int = 0
    distinct: int = 0
    candidates: int = 0
    """The distinct values that fit the pattern, whether or not they pass the rest."""
    is_estimate: bool = False


@dataclass(frozen=True)
class Conforming(SimpleFold[Frequencies, Conformance]):
    """The values that conform to any of the formats."""

    formats: tuple[ValueFormat, ...]

    def summarise(self, batch: Frequencies) -> Conformance:
        is_number = column_type(batch.values.type).is_number
        written = _trimmed(canonical_text(batch.values))
        plain = plain_typography(written)
        # A user's rule may ask for the very dash that is written.
        spellings = [written] if plain is written else [_trimmed(plain), written]
        fits, passes = np.zeros((2, len(batch)), np.bool_)
        for each, texts in product(self.formats, spellings):
            spelt = _with_zeros(texts, each.digits) if is_number and each.digits else texts
            places = np.arange(len(batch))
            if each.pattern:
                places = np.flatnonzero(matching(spelt, whole(each.pattern)))
            fits[places] = True
            places = places[~passes[places]]
            passes[_passing(each, spelt, places)] = True
        return Conformance(int(batch.counts[passes].sum()), int(passes.sum()), int(fits.sum()))

    def merge(self, left: Conformance, right: Conformance) -> Conformance:
        return Conformance(
            left.rows + right.rows,
            left.distinct + right.distinct,
            left.candidates + right.candidates,
        )


@dataclass(frozen=True)
class SampledValues:
    """Some distinct values of a column, also as text."""

    frequencies: Frequencies
    texts: Sequence[str] = ()
    """Trimmed, and without those that only stand for a missing value."""
    counts: Sequence[int] = ()
    """The rows that hold each of `texts`."""
    are_flags: bool = False
    """They are switches such as `email = Y`, or a template's gaps such as `${email}`."""

    @classmethod
    def of(cls, frequencies: Frequencies) -> "SampledValues":
        spelt = canonical_text(frequencies.values)
        written = spelt.to_pylist()
        if not is_plain_ascii("".join(written)):
            written = plain_typography(spelt).to_pylist()
        pairs = zip(map(str.strip, written), frequencies.counts.tolist(), strict=True)
        real = [pair for pair in pairs if pair[0].lower() not in vocabulary.PLACEHOLDERS]
        texts, counts = [text for text, _ in real], [count for _, count in real]
        are_flags = all(t.lower() in vocabulary.FLAGS or _TEMPLATE.fullmatch(t) for t in texts)
        return cls(frequencies, texts, counts, bool(texts) and are_flags)


_NO_VALUES = SampledValues(Frequencies.empty(pa.large_string()))


def _fair_sample(values: Values, size: int) -> SampledValues:
    return SampledValues.of(values.fold(FAIR_SAMPLE).head(size))


class ColumnSample:
    """A column as it is classified: its name and type, and a fair sample of its distinct values."""

    def __init__(
        self,
        name: str,
        table: str,
        kind: ColumnType,
        sampled: SampledValues,
        nulls: int = 0,
        values: Values | None = None,
    ) -> None:
        self.name, self.table, self.type, self.nulls = name, table, kind, nulls
        self.frequencies, self.are_flags = sampled.frequencies, sampled.are_flags
        self.texts, self.counts = sampled.texts, sampled.counts
        self.values = values
        """All its values, where the sample is not all of them."""
        # Spreadsheets and data frames turn whole numbers into floats.
        is_whole = kind.is_number and all(map(str.isdecimal, self.texts))
        self.types = frozenset([kind, ColumnType.INTEGER] if is_whole else [kind])

    @classmethod
    def of(cls, values: Values, name: str, table: str, size: int = SAMPLE_SIZE) -> "ColumnSample":
        kind = column_type(values.arrow_type)
        if kind is ColumnType.BINARY:  # Only its name is looked at.
            return cls(name, table, kind, _NO_VALUES)
        sampled = values.cached(_fair_sample, size) if values.total else _NO_VALUES
        rest = values if values.distinct > len(sampled.frequencies) else None
        return cls(name, table, kind, sampled, values.nulls, rest)

    @property
    def filled(self) -> int:
        return self.values.total if self.values else self.frequencies.rows

    @cached_property
    def placeholders(self) -> int:
        """The rows that are blank or say "unknown", as many applications write a null."""
        return self.count(_PLACEHOLDERS).rows

    def fitting(self, pattern: str) -> list[int]:
        fits = compiled(pattern).fullmatch
        return [place for place, text in enumerate(self.texts) if fits(text.encode())]

    def share(self, places: Collection[int]) -> float:
        """The share of the sample at these places, by values or by rows, whichever is more."""
        if not places:
            return 0.0
        by_rows = sum(self.counts[place] for place in places) / sum(self.counts)
        return max(len(places) / len(self.texts), 0.0 if self.values else by_rows)

    def count(self, *formats: ValueFormat) -> Conformance:
        fold = Conforming(formats)
        return self.values.fold(fold) if self.values else fold.over([self.frequencies])

    def count_or_estimate(self, *formats: ValueFormat) -> Conformance:
        is_slow = any(each.checksum for each in formats)
        if not (is_slow and self.values and self.values.distinct > EXACT_CHECKSUMS):
            return self.count(*formats)
        tried = Conforming(formats).over([self.frequencies])
        if tried.candidates < SAMPLE_SIZE / 10:
            return self.count(*formats)
        fitting = self.count(*(each.model_copy(update={"checksum": None}) for each in formats))
        passing = tried.distinct / tried.candidates
        rows, distinct = round(fitting.rows * passing), round(fitting.distinct * passing)
        return replace(fitting, rows=rows, distinct=distinct, is_estimate=True)


def frequencies_of(texts: Sequence[str]) -> Frequencies:
    return Frequencies(pa.array(texts, pa.large_string()), np.ones(len(texts), np.int64))


def value_test(each: ValueFormat) -> Callable[[str], bool] | None:
    """What a value must pass besides the pattern, if anything."""
    listed, passes = _listed(each.values, each.reference), each.checksum and checksum(each.checksum)
    if not listed:
        return passes or None
    return lambda text: text.lower() in listed and (not passes or passes(text))


def _trimmed(texts: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(texts)


def _passing(each: ValueFormat, texts: pa.Array, places: np.ndarray) -> np.ndarray:
    if len(places) and (each.values or each.reference):
        listed = _listed_array(each.values, each.reference)
        among = pc.is_in(pc.utf8_lower(texts.take(places)), listed)
        places = places[among.to_numpy(zero_copy_only=False)]
    if each.checksum:
        passed = map(checksum(each.checksum), texts.take(places).to_pylist())
        places = places[np.fromiter(passed, np.bool_, len(places))]
    return places


@lru_cache(maxsize=256)
def _listed(values: tuple[str, ...], reference: str | None) -> frozenset[str]:
    own = frozenset(value.strip().lower() for value in values)
    return own | reference_list(reference) if reference else own


@lru_cache(maxsize=256)
def _listed_array(values: tuple[str, ...], reference: str | None) -> pa.Array:
    return pa.array(_listed(values, reference), pa.large_string())


def _with_zeros(texts: pa.Array, digits: int) -> pa.Array:
    is_near = pc.greater_equal(pc.binary_length(texts), digits - _LOST_ZEROS)
    return pc.if_else(is_near, pc.ascii_lpad(texts, digits, "0"), texts)
