"""How much columns look like the key that a table's author would have chosen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from leadline.discovery import naming
from leadline.discovery.naming import Name
from leadline.discovery.sketches import ColumnFacts, ValueKind
from leadline.model.datasets import Dataset

_BY_KIND = {
    ValueKind.WHOLE: 0.3,
    ValueKind.TEXT: 0.0,
    ValueKind.DAY: 0.0,
    ValueKind.MOMENT: -0.4,
    ValueKind.FLAG: -2.0,
    ValueKind.PROSE: -4.0,
    ValueKind.FRACTION: -5.0,
    ValueKind.NESTED: -6.0,
}
_PER_EXTRA_COLUMN = 0.7
_IF_BY_CHANCE = 0.4
_PER_DOUBLED_PLACE = 0.7
_MOST_POSITION_PENALTY = 2.5
_LONG_TEXT = 24


@dataclass(frozen=True, eq=False)
class KeyColumn:
    """A column as a possible part of a key."""

    column: str
    place: int
    name: Name
    facts: ColumnFacts
    table: Name

    @cached_property
    def is_own_identifier(self) -> bool:
        """Whether it is named as its table's identifier, like `id` or `order_id` in `orders`."""
        subject, table = self.name.subject, self.table.subject
        if not subject:
            return bool(self.name.marking)
        return bool(self.name.marking) and naming.likeness(subject, table) > 0.6

    @cached_property
    def is_measure(self) -> bool:
        return self.facts.kind in (ValueKind.FRACTION, ValueKind.PROSE, ValueKind.NESTED) or (
            self.name.is_measure and self.facts.kind is ValueKind.WHOLE and not self.name.is_ordinal
        )

    @cached_property
    def merit(self) -> float:
        name, facts = self.name, self.facts
        return (
            _BY_KIND[facts.kind]
            + max(1.2 * name.marking, 1.1 * name.is_ordinal)
            + 1.0 * (facts.is_time and name.has(naming.BEGINNINGS))
            - 2.0 * self.is_measure
            - 1.5 * (name.has(naming.AUDIT) and not name.marking)
            - 0.5 * (facts.length > _LONG_TEXT)
            - 0.3 * min(facts.spaces, 2)
        )

    @property
    def promise(self) -> float:
        return self.merit - _position_penalty(self.place)


def key_columns(dataset: Dataset, facts: Mapping[str, ColumnFacts]) -> list[KeyColumn]:
    table = naming.table_name(dataset.name)
    named = zip(dataset.column_names, naming.column_names(dataset.column_names), strict=True)
    return [
        KeyColumn(column, place, name, facts[column], table)
        for place, (column, name) in enumerate(named)
        if column in facts
    ]


def merit(key: Sequence[KeyColumn], expected_repeats: float = 0.0) -> float:
    """Higher is better. `expected_repeats` is how many repeats chance would have given."""
    if len(key) == 1:
        [part] = key
        own = 2.5 * part.is_own_identifier + 1.0 * (part.facts.is_counter and not part.is_measure)
        return part.promise + own + 0.5
    merits = [part.merit for part in key]
    first = min(part.place for part in key)
    skipped = max(part.place for part in key) + 1 - first - len(key)
    return (
        (sum(merits) / len(key) + min(merits)) / 2
        - (_PER_EXTRA_COLUMN + _IF_BY_CHANCE * math.exp(-expected_repeats / 3)) * (len(key) - 1)
        - min(_position_penalty(skipped) + _position_penalty(first) / 2, _MOST_POSITION_PENALTY)
        + min(math.log1p(expected_repeats) / 3, 1.5)
    )


def score(merit: float) -> float:
    """A proved key scores above a half, however unlikely a choice it is."""
    return round(0.51 + 0.48 / (1 + math.exp(-merit)), 4)


def reasons(key: Sequence[KeyColumn]) -> list[str]:
    found = {
        "Its name marks it as the table's identifier": len(key) == 1 and key[0].is_own_identifier,
        "It numbers the rows": len(key) == 1 and key[0].facts.is_counter,
        "It leads the table": max(part.place for part in key) < len(key),
    }
    return [sentence for sentence, holds in found.items() if holds]


def _position_penalty(place: int) -> float:
    return _PER_DOUBLED_PLACE * math.log2(1 + place)
