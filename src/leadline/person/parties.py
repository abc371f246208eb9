"""Tells whether rows that share an identifier are of one person."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations

from leadline.arrays.identifiers import EMAIL, NAME, NUMBER, PHONE, Identifier
from leadline.model.people import IdentifierKind
from leadline.person.rows import Row

_MOST_TO_COMPARE = 20
_MOST_ACCOUNTS = 3
"""An address that more nameless rows of a table of people have is a placeholder."""


@dataclass(eq=False)
class Party:
    """Rows that are of one person."""

    rows: list[Row] = field(default_factory=list)
    identifiers: set[Identifier] = field(default_factory=set)
    tables: set[str] = field(default_factory=set)
    """The tables of people in which it has a row."""
    names: set[Identifier] = field(default_factory=set)
    """As those tables give them."""
    births: set[str] = field(default_factory=set)
    doubt: str | None = None

    def absorb(self, other: "Party") -> None:
        self.rows += other.rows
        self.identifiers |= other.identifiers
        self.tables |= other.tables
        self.names |= other.names
        self.births |= other.births

    def differs_in(self, kind: IdentifierKind, other: "Party") -> bool:
        ours, theirs = ([i for i in each.identifiers if i.kind is kind] for each in (self, other))
        return bool(ours and theirs) and not any(a.meets(b) for a in ours for b in theirs)

    def may_be(self, other: "Party", sharing: IdentifierKind) -> bool:
        """Whether two parties that share an identifier of a kind are one person."""
        if self.births and other.births and self.births.isdisjoint(other.births):
            return False
        in_one_table = not self.tables.isdisjoint(other.tables)
        if in_one_table and self.differs_in(NUMBER, other):
            return False
        if not (self.names and other.names):
            is_apart = in_one_table or self.differs_in(EMAIL, other) or self.differs_in(NAME, other)
            return sharing is not PHONE or not is_apart
        if any(a.meets(b) for a in self.names for b in other.names):
            return sharing is not PHONE or not (in_one_table and self.differs_in(EMAIL, other))
        # A family name changes with marriage, and another system may know Robert as Rob.
        return sharing is not PHONE and any(
            a == b or (x == y and not in_one_table and (a.startswith(b) or b.startswith(a)))
            for a, x in (name.ends for name in self.names)
            for b, y in (name.ends for name in other.names)
        )


def holders_of(kind: IdentifierKind, parties: Iterable[Party]) -> list[list[Row]]:
    """For each identifier of a kind that several parties have, a row of each."""
    holders: dict[str, list[Row]] = defaultdict(list)
    distinct: set[Identifier] = set()
    for party in parties:
        for each in (each for each in party.identifiers if each.kind is kind):
            distinct.add(each)
            for form in each.forms:
                holders[form].append(party.rows[0])
    in_order = sorted(distinct, key=lambda each: sorted(each.forms))
    found = (
        [row for probe in sorted(i.probes) for row in holders.get(probe, ())] for i in in_order
    )
    return [rows for rows in found if len(set(rows)) > 1]


def grouped_by_person(kind: IdentifierKind, parties: list[Party]) -> list[list[Party]]:
    """The groups into which the holders of one identifier fall."""
    listed = [party for party in parties if party.tables]
    nameless = Counter(table for party in listed if not party.names for table in party.tables)
    if max(nameless.values(), default=0) <= (1 if kind is PHONE else _MOST_ACCOUNTS):
        sorts = {
            (frozenset(p.identifiers), frozenset(p.births), frozenset(p.tables)): p for p in parties
        }
        pairs = combinations(sorts.values(), 2)
        if kind is not PHONE and len(listed) <= 1:
            return [parties]
        if len(sorts) <= _MOST_TO_COMPARE and all(a.may_be(b, kind) for a, b in pairs):
            return [parties]
    namesakes: dict[frozenset[Identifier], list[Party]] = defaultdict(list)
    for party in (party for party in listed if party.names):
        group = namesakes[frozenset(party.names)]
        if all(party.may_be(other, kind) for other in group[:_MOST_TO_COMPARE]):
            group.append(party)
    return list(namesakes.values())
