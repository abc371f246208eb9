"""Works out who is meant, and which rows say who they are.

Rows are one person where a link says so, or where they share an identifier and nothing speaks
against it. A name alone joins no two rows, and a value that different people share joins none.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from leadline.arrays.identifiers import (
    EMAIL,
    NAME,
    NUMBER,
    PHONE,
    Identifier,
    folded,
    identifiers_of,
    typed_identifiers,
    words_of,
)
from leadline.lake.masking import Masker
from leadline.model.errors import NotFoundError, SettingsError
from leadline.model.graph import Edge
from leadline.model.people import PersonMatch, PersonRequest
from leadline.person.matches import MatchDescriber
from leadline.person.ownership import Tie
from leadline.person.parties import Party, grouped_by_person, holders_of
from leadline.person.rows import Row, RowFinder, Sought, by_dataset, comparable

_MOST_TO_FOLLOW = 25
"""With more namesakes, their other identifiers are looked up only once one is picked."""
_MOST_USERS = 1000
_WHAT = {EMAIL: "e-mail address", PHONE: "phone number", NUMBER: "id number", NAME: "name"}
_IN_OTHER_ORDER = "The parts of the name stand in another order."
_ONLY_IN_ENTRIES = "The value stands only in rows of theirs that may name someone else."

Way = Edge | str
"""How a row was reached: by a link, or as a sentence says."""


@dataclass(frozen=True)
class Resolution:
    people: int
    matches: list[PersonMatch]
    rows: dict[Row, Way]
    """Those that say who the chosen person is."""
    exclusive: list[Identifier]
    """The identifiers that, as far as the search can tell, nobody else has."""
    shared: list[Identifier]
    spellings: list[str]


class Resolver:
    def __init__(self, reader: RowFinder, masker: Masker, request: PersonRequest) -> None:
        self._reader, self._request = reader, request
        self._describer = MatchDescriber(reader.ownership, masker)
        self._ownership = reader.ownership
        self._given = [Sought(_understood(value)) for value in request.values]
        self._swapped = Sought(name for value in request.values for name in _in_other_orders(value))
        self._ways: dict[Row, Way] = {}
        self._same: list[tuple[Row, Row]] = []
        self._uses: dict[Row, list[Row]] = defaultdict(list)
        """The addresses and accounts that a person's row points at."""
        self._owners: dict[Row, list[Row]] = defaultdict(list)
        self._searched: set[Identifier] = set()
        self._by_key: list[Row] = []

    def run(self) -> Resolution:
        spellings = [s for value in self._request.values for s in _spellings(value)]
        self._reader.unmasker.learn(spellings)
        self._look_up_key()
        waiting = {i for sought in (*self._given, self._swapped) for i in sought.identifiers}
        while True:
            self._search(waiting)
            parties = self._parties()
            matched, picked = self._matched(parties), list(filter(self._is_picked, parties))
            followed = picked or (matched if len(matched) <= _MOST_TO_FOLLOW else [])
            if not (waiting := {i for p in followed for i in p.identifiers} - self._searched):
                return self._resolution(parties, matched, picked, spellings)

    # Gathering rows

    def _look_up_key(self) -> None:
        dataset, key = self._request.dataset, self._request.key
        if dataset is None:
            return
        columns = self._ownership.datasets[dataset].report.primary_key
        if not columns:
            raise SettingsError(f"{dataset} has no known key. Give one of the person's values.")
        if len(key) != len(columns):
            raise SettingsError(f"Give one value for each column of the key: {', '.join(columns)}.")
        self._by_key = self._reader.having(dataset, columns, {key})
        if not self._by_key:
            raise NotFoundError(f"{dataset} has no row with that key.")
        self._gather(dict.fromkeys(self._by_key, "by its key"))

    def _search(self, identifiers: set[Identifier]) -> None:
        if identifiers:
            self._searched |= identifiers
            sought = Sought(identifiers)
            self._gather({row: _found_by(row, sought) for row in self._reader.holding(sought)})

    def _gather(self, found: dict[Row, Way]) -> None:
        """Adds these rows, and those that links show to be of the same people."""
        while new := {row: way for row, way in found.items() if row not in self._ways}:
            self._ways |= new
            found = {
                other: edge
                for dataset, rows in by_dataset(new).items()
                for edge, other in self._neighbours(dataset, rows)
            }

    def _neighbours(self, dataset: str, rows: list[Row]) -> Iterator[tuple[Edge, Row]]:
        known, reader = self._ownership, self._reader
        for edge in known.up[dataset]:
            is_used = dataset in known.people and edge.parent in known.belongings
            if known.ties[edge] in (Tie.SAME, Tie.OWNED) or (
                is_used and known.is_contact(edge.parent)
            ):
                parents = reader.parents(edge, rows)
                self._pair(edge, rows, parents)
                yield from ((edge, row) for row in parents)
        for edge in known.down[dataset]:
            is_detail = known.ties[edge] is Tie.OWNED and known.is_contact(edge.dataset)
            is_user = dataset in known.belongings and edge.dataset not in known.things
            if is_user and reader.count(edge.dataset, *reader.referring(edge, rows)) > _MOST_USERS:
                continue
            if is_user or (dataset in known.people and (is_detail or known.ties[edge] is Tie.SAME)):
                children = reader.children(edge, rows)
                self._pair(edge, children, rows)
                yield from ((edge, row) for row in children)

    def _pair(self, edge: Edge, children: Iterable[Row], parents: Iterable[Row]) -> None:
        known, exactly, loosely = self._ownership, defaultdict(list), defaultdict(list)
        for parent in parents:
            exactly[key := parent.key(edge.parent_columns) or ()].append(parent)
            loosely[comparable(key)].append(parent)
        for child in (child for child in children if child.refers(edge)):
            key = child.refers(edge) or ()
            for parent in exactly.get(key) or loosely[comparable(key)]:
                if edge.parent in known.belongings and edge.dataset in known.people:
                    self._uses[child].append(parent)
                elif edge.parent in known.belongings:
                    self._owners[parent].append(child)
                elif known.ties[edge] is Tie.SAME or (
                    known.is_contact(edge.dataset) and edge.parent in known.people
                ):
                    self._same.append((child, parent))
                else:
                    self._owners[child].append(parent)

    # Telling people apart

    def _party(self, row: Row) -> Party:
        outline = self._ownership.datasets[row.dataset]
        used = (each for other in self._uses.get(row, ()) for each in other.identifiers)
        party = Party([row], {*row.identifiers, *(each for each in used if each.kind is not NAME)})
        if row.dataset in self._ownership.people:
            party.tables = {row.dataset}
            party.names = {each for each in row.identifiers if each.kind is NAME}
            dates = (row.values.get(s.column) for s in outline.own("birth_date") if not s.path)
            party.births = {date[:10] for date in dates if type(date) is str and date[4:5] == "-"}
        elif self._ownership.owners(row.dataset):  # The name on an address may be a friend's.
            party.identifiers = {each for each in party.identifiers if each.kind is not NAME}
        return party

    def _parties(self) -> list[Party]:
        known = self._ownership
        # An order is whose its links say, whoever it names.
        rows = (
            r for r in self._ways if r not in self._owners and r.dataset not in known.belongings
        )
        of = {row: self._party(row) for row in dict.fromkeys([*self._by_key, *rows])}

        def join(one: Row, other: Row) -> None:
            if one in of and other in of and of[one] is not of[other]:
                small, large = sorted((of[one], of[other]), key=lambda party: len(party.rows))
                large.absorb(small)
                of.update(dict.fromkeys(small.rows, large))

        # Rows without names first, so that any two names which meet are compared.
        for one, other in sorted(
            self._same, key=lambda pair: bool(known.datasets[pair[0].dataset].names)
        ):
            if one in of and other in of and of[one].may_be(of[other], EMAIL):
                join(one, other)
        first: dict[object, Row] = {}
        for row in of:
            for key in self._duplicate_keys(row):
                # An old version with another name and nothing else in common is someone who once
                # had that key.
                other = first.setdefault(key, row)
                shares_one = not set(row.identifiers).isdisjoint(other.identifiers)
                if shares_one or of[row].may_be(of[other], EMAIL):
                    join(row, other)
        for kind in (NUMBER, EMAIL, PHONE):
            for holders in holders_of(kind, dict.fromkeys(of.values())):
                sharing = list(dict.fromkeys(of[row] for row in holders))
                for group in grouped_by_person(kind, sharing):
                    for party in group[1:]:
                        join(party.rows[0], group[0].rows[0])
        return sorted(dict.fromkeys(of.values()), key=self._describer.rank)

    def _duplicate_keys(self, row: Row) -> Iterator[object]:
        """Rows that share one are versions of one row, or repeat one person's details."""
        known = self._ownership
        outline = known.datasets[row.dataset]
        if outline.report.primary_key and (key := row.key(outline.report.primary_key)):
            yield row.dataset, key
        elif row.dataset in known.people:
            yield row.dataset, None, tuple(row.values.values())
        if row.identifiers and not (row.dataset in known.people or known.owners(row.dataset)):
            slots = (slot.column for slot in outline.found if not outline.is_of_others(slot))
            yield row.dataset, None, tuple(map(row.values.get, slots))

    def _matched(self, parties: Sequence[Party]) -> list[Party]:
        """Those that have the most of what was given. A row in a table of people breaks a tie."""

        def evidence(party: Party) -> set[int]:
            """The places of the given values that it has, and -1 for the given key."""
            named = () if party.tables else (i for row in party.rows for i in row.identifiers)
            held = [*party.identifiers, *named]
            found = {n for n, sought in enumerate(self._given) if sought.is_among(held)}
            return found | ({-1} if set(party.rows) & set(self._by_key) else set())

        held = {party: found for party in parties if (found := evidence(party))}
        kinds = {(frozenset(found), bool(party.tables)) for party, found in held.items()}
        best = [
            party
            for party, ours in held.items()
            if not any(
                ours < found or (ours == found and is_listed > bool(party.tables))
                for found, is_listed in kinds
            )
        ]
        return best or self._doubtful(parties)

    def _doubtful(self, parties: Sequence[Party]) -> list[Party]:
        rows = {r for r in self._owners if any(s.is_among(r.identifiers) for s in self._given)}
        while above := {owner for row in rows for owner in self._owners.get(row, ())} - rows:
            rows |= above
        for party in parties:
            if self._swapped.is_among(party.identifiers):
                party.doubt = _IN_OTHER_ORDER
            elif not rows.isdisjoint(party.rows):
                party.doubt = _ONLY_IN_ENTRIES
        return [party for party in parties if party.doubt]

    def _resolution(
        self, parties: list[Party], matched: list[Party], picked: list[Party], spellings: list[str]
    ) -> Resolution:
        labels = {self._describer.label(row) for party in picked for row in party.rows}
        if unknown := [label for label in self._request.pick if label not in labels]:
            raise NotFoundError(f"No match has the label {unknown[0]!r}. Search again without it.")
        chosen = picked or (matched if len(matched) == 1 else [])
        # A review that was written from their address may bear someone else's name.
        theirs = dict.fromkeys(
            each
            for party in chosen
            for each in party.identifiers
            if each.kind is not NAME or each in party.names or not party.names
        )
        for sought in self._given if chosen or not matched else ():
            # A value of unknown kind is of the kind that their rows show.
            theirs |= dict.fromkeys(() if sought.is_among(theirs) else sought.identifiers)
        sought = Sought(theirs)
        others = [
            p for p in parties if p not in chosen and p.tables and sought.is_among(p.identifiers)
        ]
        taken = [each for party in others for each in party.identifiers]
        shared = [each for each in theirs if any(map(each.meets, taken))]
        listed = dict.fromkeys([*chosen, *matched, *others])
        return Resolution(
            people=1 if chosen else len(matched),
            matches=[self._describer.match(p, p in chosen, p in picked) for p in listed],
            rows={row: self._ways[row] for party in chosen for row in party.rows},
            exclusive=[each for each in theirs if each not in shared],
            shared=shared,
            spellings=spellings,
        )

    def _is_picked(self, party: Party) -> bool:
        pick = self._request.pick
        return bool(pick) and any(self._describer.label(row) in pick for row in party.rows)


def _understood(value: str) -> list[Identifier]:
    if found := typed_identifiers(value):
        return found
    raise SettingsError(
        "One of the values is no e-mail address, phone number, id or name. To find a person by "
        "the key of their row, name its dataset with --dataset."
    )


def _in_other_orders(value: str) -> Iterator[Identifier]:
    words = words_of(folded(value))
    if len(words) > 1 and "@" not in value and all(map(str.isalpha, words)):
        for turned in (words[1:] + words[:1], words[-1:] + words[:-1]):
            yield from identifiers_of(NAME, " ".join(turned))


def _spellings(value: str) -> list[str]:
    """How a masked table may have spelt a value that its source no longer has."""
    parts = [value.strip(), *value.split()]
    return [each for part in parts for each in (part, part.lower(), part.upper(), part.title())]


def _found_by(row: Row, sought: Sought) -> str:
    kinds = {each.kind for each in row.identifiers if sought.is_among([each])}
    return f"by their {next(what for kind, what in _WHAT.items() if kind in kinds)}"
