"""Finds a table's minimal keys.

Counts and a sample rule out most candidates, and the best that remain are proved on all rows.
"""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Literal

from pydantic import Field, PositiveInt

from leadline.discovery import proofs
from leadline.discovery.keys import ranking
from leadline.discovery.keys.ranking import KeyColumn
from leadline.discovery.keys.row_sample import SAMPLE_ROWS, RowSample
from leadline.discovery.plugin import Parameters, Toolkit
from leadline.discovery.sketches import ColumnFacts, ValueKind
from leadline.engines.base import Rows
from leadline.model.caching import cached_property
from leadline.model.measures import Uniqueness
from leadline.model.reports import Report

NEAR = 0.95
"""The strength that a near-key exceeds."""

_HEAD_ROWS = 4000
_MOST_PAIRED = 150
_BEYOND_CHANCE = 12
"""Where this many repeats are expected, none at all happens by chance once in 160,000 times."""
_MOST_OPTIONS = 11
"""The number of values on a scale from 0 to 10."""
_MOST_PROOFS = 6
_MOST_COMPOSITES = 5
_NEAR_TRIES = 30
_CLEAR_MERIT = 2.0
"""Once a key has this much merit, a set must have at most three columns, and be beyond chance."""
_LEAST_MERIT = -3.5
"""A set that looks less like a key must be beyond chance."""

Parts = tuple[KeyColumn, ...]


class KeyParameters(Parameters):
    max_null_share: float = Field(default=0.0, ge=0, le=1)
    """The largest share of rows with a null that a unique key may have. A primary key has none."""
    skip_known: bool = False
    """Whether to search no further in a table that has a declared or accepted key."""
    search_rows: Literal["all"] | PositiveInt = "all"
    """Search `all` rows, or only this many of the first. The proof always runs on all of them."""
    max_width: int = Field(default=5, ge=1, le=8)
    """The most columns in one key."""
    max_columns: int = Field(default=12, ge=2, le=24)
    """How many of a table's likeliest columns are tried as parts of composite keys."""
    coincidences: bool = False
    """Whether to list every key, even those that chance explains. This can be slow."""


@dataclass(frozen=True)
class KeyCandidate:
    parts: Parts
    measure: Uniqueness
    merit: float
    expected_repeats: float = 0.0

    @property
    def columns(self) -> tuple[str, ...]:
        return _columns(self.parts)

    @property
    def strength(self) -> float:
        return self.measure.distinct / max(self.measure.rows, 1)

    @property
    def may_be_primary(self) -> bool:
        return self.is_fit and not self._is_by_chance

    @property
    def may_identify(self) -> bool:
        """Amounts, long texts and the times of changes all differ without being anyone's key."""
        if len(self.parts) > 1 and self.expected_repeats > _BEYOND_CHANCE:
            return True
        is_lone = len(self.parts) == 1
        return not any(
            part.is_measure or (is_lone and part.facts.kind in (ValueKind.MOMENT, ValueKind.FLAG))
            for part in self.parts
        )

    @property
    def _is_by_chance(self) -> bool:
        """Columns of a few values each, like a survey's answers, that nothing marks as a key."""
        parts = self.parts
        if len(parts) == 1 or self.expected_repeats > _BEYOND_CHANCE or parts[-1].place == 1:
            return False
        if any(part.facts.distinct > _MOST_OPTIONS for part in parts):
            return False
        return not any(p.name.marking or p.name.is_ordinal or p.facts.is_time for p in parts)

    @property
    def is_fit(self) -> bool:
        """It has no nulls, and is no set of measures that happen to differ."""
        is_telling = self.expected_repeats > _BEYOND_CHANCE
        is_measure = any(part.is_measure for part in self.parts)
        return not self.measure.null_rows and (is_telling or not is_measure)


class KeySearch:
    def __init__(
        self,
        toolkit: Toolkit,
        report: Report,
        rows: Rows,
        facts: Mapping[str, ColumnFacts],
        parameters: KeyParameters,
        rejected: Container[frozenset[str]] = (),
    ) -> None:
        self._toolkit, self._report, self._rows = toolkit, report, rows
        self._parameters, self._rejected = parameters, rejected
        self._parts = {part.column: part for part in ranking.key_columns(report.dataset, facts)}
        self._count = rows.count
        self._is_whole = report.sampled_rows is None
        self._measures: dict[frozenset[str], Uniqueness] = {}
        self._proofs = 0

    @cached_property
    def keys(self) -> list[KeyCandidate]:
        """Minimal and proved on all rows, best first."""
        singles = [self._found((part,)) for part in self._singles if self._is_key((part,))]
        singles = [key for key in singles if frozenset(key.columns) not in self._rejected]
        return _best_first([*singles, *self._composites(singles)])

    @cached_property
    def near_keys(self) -> list[KeyCandidate]:
        singles = (self._found((part,)) for part in self._singles if not part.is_measure)
        near = [key for key in singles if key.strength > NEAR and not self._holds(key.measure)]
        if not near and not any(key.may_be_primary for key in self.keys):
            near += islice(self._near_composites(), 1)
        return _best_first(near)

    def measure(self, columns: Sequence[str]) -> Uniqueness:
        """On all rows."""
        if (known := frozenset(columns)) not in self._measures:
            self._measures[known] = self._measure(columns)
        return self._measures[known]

    def _measure(self, columns: Sequence[str]) -> Uniqueness:
        if self._is_whole and len(columns) == 1:
            return _counted(self._parts[columns[0]].facts)
        if self._is_whole and self._sample.holds_all(columns, self._count):
            return self._sample.measure(columns)
        self._proofs += len(columns) > 1
        return proofs.uniqueness(self._toolkit, self._report, columns)

    @cached_property
    def _singles(self) -> list[KeyColumn]:
        """The columns that the rows at hand leave as possible keys or near-keys."""
        possible = [
            part
            for part in self._parts.values()
            if part.facts.kind is not ValueKind.NESTED
            and part.facts.distinct
            and (self._holds(_counted(part.facts)) or part.facts.distinct > NEAR * part.facts.rows)
        ]
        if self._parameters.coincidences:
            return possible
        if self._report.rows == 1:
            # In one row every column is unique, so only a name can make a key.
            leading = [part for part in possible if not part.place and part.name.marking == 1]
            return ([part for part in possible if part.is_own_identifier] or leading)[:1]
        if self._is_whole:
            return possible
        # Each costs a query on the whole table, and a sample leaves many measures unique.
        likely = (part for part in possible if not part.is_measure)
        return sorted(likely, key=lambda part: -ranking.merit([part]))[:_MOST_PROOFS]

    @cached_property
    def _pool(self) -> list[KeyColumn]:
        """The likeliest parts of composite keys, in the table's order."""
        parameters = self._parameters
        usable = [
            part
            for part in self._parts.values()
            if part.facts.distinct > (1 if self._is_whole else 0)
            and part.facts.kind is not ValueKind.NESTED
            and (parameters.coincidences or part.facts.kind is not ValueKind.PROSE)
            and self._few_nulls(_counted(part.facts))
            and not self._is_single_key(part)
        ]
        usable.sort(key=lambda part: -part.promise)
        plain = (
            p for p in usable if parameters.coincidences or p.facts.kind is not ValueKind.FRACTION
        )
        likeliest = list(islice(plain, parameters.max_columns))
        if len(likeliest) < len(usable) and not any(map(self._is_identifier, self._singles)):
            likeliest += [part for part in self._telling_pair(usable) if part not in likeliest]
        return sorted(likeliest, key=lambda part: part.place)

    def _telling_pair(self, parts: Sequence[KeyColumn]) -> Parts:
        """Two columns, however unlikely, that the first rows show to be unique beyond chance."""
        parts = parts[:_MOST_PAIRED]
        head = RowSample(self._rows.head(_columns(parts), _HEAD_ROWS))
        pairs = (pair for pair in combinations(parts, 2) if self._has_room(pair))
        telling = (pair for pair in pairs if head.expected_repeats(_columns(pair)) > _BEYOND_CHANCE)
        return next((pair for pair in telling if not head.repeats(_columns(pair))), ())

    def _is_identifier(self, part: KeyColumn) -> bool:
        return not part.is_measure and self._is_single_key(part)

    @cached_property
    def _sample(self) -> RowSample:
        wanted = self._parameters.search_rows
        size = SAMPLE_ROWS if wanted == "all" else wanted
        return RowSample(self._rows.head(_columns(self._pool), size))

    def _composites(self, singles: list[KeyCandidate]) -> Iterator[KeyCandidate]:
        """Best first. It stops proving where the rest could only be coincidence."""
        best = max((key.merit for key in singles if key.may_be_primary), default=_LEAST_MERIT)
        every = self._parameters.coincidences
        found: list[KeyCandidate] = []
        for merit, expected_repeats, parts in self._sets(narrow=best > _CLEAR_MERIT and not every):
            if not every and (self._proofs >= _MOST_PROOFS or len(found) >= _MOST_COMPOSITES):
                return
            is_wanted = every or merit > best or expected_repeats > _BEYOND_CHANCE
            if is_wanted and self._is_minimal_key(parts):
                key = KeyCandidate(parts, self.measure(_columns(parts)), merit, expected_repeats)
                found.append(key)
                best = max(best, merit) if key.is_fit else best
                yield key

    def _sets(self, narrow: bool) -> list[tuple[float, float, Parts]]:
        """(merit, expected repeats, columns) for each set with enough values to be unique."""
        if narrow and self._count * (self._count - 1) / 2 <= _BEYOND_CHANCE:
            return []
        if len(self._pool) < 2 or self._sample.repeats(_columns(self._pool)):
            return []
        widest = min(self._parameters.max_width, 3) if narrow else self._parameters.max_width
        ranked = [
            (ranking.merit(parts, expected_repeats), expected_repeats, parts)
            for parts in filter(self._has_room, _subsets(self._pool, widest))
            if (expected_repeats := self._expected_repeats(parts)) > _BEYOND_CHANCE or not narrow
        ]
        return sorted(ranked, key=lambda each: -each[0])

    def _is_minimal_key(self, parts: Parts) -> bool:
        return (
            frozenset(_columns(parts)) not in self._rejected
            and self._may_be_key(parts)
            and not any(map(self._is_key, _subsets(parts, len(parts) - 1)))
            and self._is_key(parts)
        )

    def _is_single_key(self, part: KeyColumn) -> bool:
        return self._may_be_key((part,)) and part in self._singles and self._is_key((part,))

    def _is_key(self, parts: Parts) -> bool:
        return self._may_be_key(parts) and self._holds(self.measure(_columns(parts)))

    def _may_be_key(self, parts: Parts) -> bool:
        if len(parts) == 1:
            return self._holds(_counted(parts[0].facts))
        return self._has_room(parts) and not self._sample.repeats(_columns(parts))

    def _has_room(self, parts: Parts) -> bool:
        """Whether they have enough values to tell all rows apart."""
        nulls = sum([part.facts.rows - part.facts.filled for part in parts])
        return math.prod([part.facts.distinct for part in parts]) >= self._count - nulls

    def _near_composites(self) -> Iterator[KeyCandidate]:
        sets = _subsets(self._pool, 3)
        for parts in sorted(sets, key=lambda parts: -ranking.merit(parts))[:_NEAR_TRIES]:
            seen = self._sample.measure(_columns(parts))
            is_telling = self._expected_repeats(parts) > _BEYOND_CHANCE + 2 * (
                seen.rows - seen.distinct
            )
            if is_telling and seen.distinct > NEAR * seen.rows and self._proofs < 2 * _MOST_PROOFS:
                found = self._found(parts)
                if found.strength > NEAR and not self._holds(found.measure):
                    yield found

    def _found(self, parts: Parts) -> KeyCandidate:
        return KeyCandidate(parts, self.measure(_columns(parts)), ranking.merit(parts))

    def _expected_repeats(self, parts: Parts) -> float:
        return self._sample.expected_repeats(_columns(parts))

    def _holds(self, measure: Uniqueness) -> bool:
        return measure.distinct == measure.filled_rows > 0 and self._few_nulls(measure)

    def _few_nulls(self, measure: Uniqueness) -> bool:
        return measure.null_rows / max(measure.rows, 1) <= self._parameters.max_null_share


def _subsets(parts: Sequence[KeyColumn], widest: int) -> Iterator[Parts]:
    """Of two or more parts, the narrowest first."""
    return (subset for width in range(2, widest + 1) for subset in combinations(parts, width))


def _counted(facts: ColumnFacts) -> Uniqueness:
    return Uniqueness(rows=facts.rows, null_rows=facts.rows - facts.filled, distinct=facts.distinct)


def _columns(parts: Sequence[KeyColumn]) -> tuple[str, ...]:
    return tuple(part.column for part in parts)


def _best_first(keys: list[KeyCandidate]) -> list[KeyCandidate]:
    return sorted(keys, key=lambda key: -key.merit)
