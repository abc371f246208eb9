"""How alike two columns are, by name, by pattern and by shared values."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from leadline.arrays.text import canonical_text
from leadline.discovery.naming.names import Name, mention
from leadline.discovery.profile.patterns import shapes
from leadline.discovery.sketches.facts import Facts, Kind, survey_facts
from leadline.discovery.sketches.values import Prints, prints_of
from leadline.engines.base import Values
from leadline.engines.folds import FAIR_SAMPLE
from leadline.model.reports import Report

_KEPT_VALUES = 128
_SHAPED_VALUES = 64
_KEPT_PATTERNS = 6
_LETTERS = re.compile(r"x[x+]*")
_DIGITS = re.compile(r"9+")
_STRUCTURE = re.compile(r"@|9[^9 ]|[^9 ]9|9 9")
_FEW_VALUES = 5
_SPARSE = 0.1


@dataclass(frozen=True)
class Traits:
    """What is stored of a column. It is a format."""

    facts: Facts
    patterns: dict[str, float]
    lowest: bytes

    @cached_property
    def prints(self) -> Prints:
        return np.frombuffer(self.lowest, "<u4")

    @cached_property
    def print_set(self) -> frozenset[int]:
        return frozenset(self.prints.tolist())

    @cached_property
    def outlines(self) -> dict[str, float]:
        """Its patterns, whatever the number of digits."""
        shares: dict[str, float] = defaultdict(float)
        for pattern, share in self.patterns.items():
            shares[_DIGITS.sub("9", pattern)] += share
        return shares

    @cached_property
    def has_telling_pattern(self) -> bool:
        """As codes, phone numbers and addresses have. Words, numbers and dates all look alike."""
        telling = sum(share for each, share in self.patterns.items() if _STRUCTURE.search(each))
        return self.facts.kind is Kind.TEXT and telling > 0.5

    @cached_property
    def has_telling_values(self) -> bool:
        """Flags, days and small numbers are shared by columns that have nothing else in common."""
        facts = self.facts
        if facts.kind is Kind.WHOLE:
            return facts.distinct > _FEW_VALUES and facts.distinct < _SPARSE * abs(facts.high)
        if facts.kind in (Kind.TEXT, Kind.PROSE):
            return facts.distinct > 2
        return facts.kind is not Kind.DAY and facts.distinct > 4 * _FEW_VALUES


@dataclass(frozen=True, eq=False)
class Described:
    dataset: str
    column: str
    name: Name
    traits: Traits


@dataclass(frozen=True)
class Likeness:
    score: float
    by_name: float
    by_pattern: float
    by_values: float


def survey_traits(values: Values, report: Report) -> Traits | None:
    if not values.distinct:
        return None
    facts, fair = survey_facts(values, report), values.fold(FAIR_SAMPLE)
    patterns = {str(facts.kind): 1.0}
    if facts.kind in (Kind.TEXT, Kind.WHOLE, Kind.FRACTION):
        shaped = shapes(canonical_text(fair.values[:_SHAPED_VALUES]))
        counts = Counter(_LETTERS.sub("x", "\n".join(shaped)).split("\n"))
        patterns = {shape: n / len(shaped) for shape, n in counts.most_common(_KEPT_PATTERNS)}
    return Traits(facts, patterns, prints_of(fair.hashes[:_KEPT_VALUES]).tobytes())


def compare(one: Described, other: Described) -> Likeness:
    """Each part removes some of the doubt, and more of it where chance could not explain it."""
    ours, theirs = one.traits, other.traits
    by_name = _by_name(one.name, other.name)
    by_pattern = (
        _common(ours.patterns, theirs.patterns) + _common(ours.outlines, theirs.outlines)
    ) / 2
    by_values = _by_values(ours, theirs)
    name_weight = 0.45 if one.name.subject else 0.15
    pattern_weight = 0.55 if ours.has_telling_pattern and theirs.has_telling_pattern else 0.2
    value_weight = 0.9 if ours.has_telling_values and theirs.has_telling_values else 0.2
    doubt = (
        (1 - name_weight * by_name)
        * (1 - pattern_weight * by_pattern)
        * (1 - value_weight * by_values)
    )
    return Likeness(*(round(part, 3) for part in (1 - doubt, by_name, by_pattern, by_values)))


@lru_cache(maxsize=65_536)
def _by_name(one: Name, other: Name) -> float:
    return (mention(one.words, other.words) + mention(other.words, one.words)) / 2


def _common(ours: dict[str, float], theirs: dict[str, float]) -> float:
    shared = sum(min(share, theirs.get(pattern, 0.0)) for pattern, share in ours.items())
    return shared / max(sum(ours.values()), sum(theirs.values()))


def _by_values(ours: Traits, theirs: Traits) -> float:
    """Mostly the share of the smaller column's values, and partly of the larger one's."""
    shared = len(ours.print_set & theirs.print_set)
    if not shared:
        return 0.0
    # Both sketches hold every value up to where the first of them ends.
    ends = [each.prints[-1] for each in (ours, theirs) if each.facts.distinct > len(each.prints)]
    fewer, more = sorted(
        int(each.prints.searchsorted(min(ends), "right")) if ends else len(each.prints)
        for each in (ours, theirs)
    )
    is_glimpse = bool(ends) and shared < 3
    return (0.75 * shared / fewer + 0.25 * shared / more) * (0.5 if is_glimpse else 1.0)
