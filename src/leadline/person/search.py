"""From the rows that say who a person is, finds all that is theirs, and their mentions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from leadline.arrays.identifiers import NAME, Flags
from leadline.discovery.steps import caught
from leadline.lake.masking import Masker
from leadline.model.datasets import ColumnType, DatasetKind
from leadline.model.findings import Status
from leadline.model.graph import Edge
from leadline.model.people import (
    Holding,
    PersonReport,
    PersonRequest,
    ReferringRows,
    SeveralPeopleError,
)
from leadline.model.wording import counted, some
from leadline.person.columns import PersonalColumns
from leadline.person.identity import Resolution, Resolver, Way
from leadline.person.ownership import Tie
from leadline.person.rows import (
    Row,
    RowFinder,
    Sought,
    by_dataset,
    comparable,
    keys_of,
    side_by_side,
)

_MOST_USERS = 10_000
_NAMED = 5
_TEXTS = (ColumnType.TEXT, ColumnType.LIST, ColumnType.OTHER)


@dataclass
class PersonSearch:
    """One search. When it has run, it holds the rows themselves, for an export or an erasure."""

    reader: RowFinder
    masker: Masker
    request: PersonRequest
    own: dict[Row, Way] = field(default_factory=dict)
    mentions: dict[Row, tuple[str, ...]] = field(default_factory=dict)
    """Other people's rows, each with its columns that name the person."""
    former: set[Row] = field(default_factory=set)
    """Old versions of rows that are someone else's now."""
    who: Resolution = field(init=False)
    report: PersonReport = field(init=False)

    def run(self) -> PersonReport:
        self.who = Resolver(self.reader, self.masker, self.request).run()
        self._follow(self.who.rows)
        references = [*self._references(), *self._shared_belongings()]
        holdings = self._holdings()
        self._note_gaps()
        self.report = PersonReport(
            people=self.who.people,
            matches=tuple(self.who.matches),
            datasets=tuple(holdings),
            references=tuple(references),
            not_searched=tuple(sorted(self.reader.gaps, key=lambda gap: gap.dataset)),
        )
        return self.report

    def require_one(self) -> None:
        """Before rows leave, or are erased."""
        matches = self.report.matches
        labels = some([each.label for each in matches], _NAMED)
        if (people := self.report.people) > 1:
            raise SeveralPeopleError(
                f"{people:,} people match: {labels}. Find them first, and pick one."
            )
        if doubt := next((each.doubt for each in matches if each.is_chosen and each.doubt), None):
            raise SeveralPeopleError(f"{doubt} If it is the person, pick {matches[0].label}.")

    def leading(self, dataset: str) -> list[Row]:
        """Their rows there, to which others may belong."""
        return [row for row in self.own if row.dataset == dataset and row not in self.former]

    # What is theirs

    def _follow(self, found: dict[Row, Way]) -> None:
        """Each row is taken once, so cycles end."""
        known = self.reader.ownership
        while new := {r: w for r, w in found.items() if r not in self.own} or self._belongings():
            self.own |= new
            found = {}
            for dataset, rows in by_dataset(new).items():
                self.former.update(self._given_away(dataset, rows))
                rows = [row for row in rows if row not in self.former]
                for edge in (e for e in known.down[dataset] if known.ties[e] is Tie.OWNED):
                    found = dict.fromkeys(self.reader.children(edge, rows), edge) | found

    def _given_away(self, dataset: str, rows: Sequence[Row]) -> list[Row]:
        """The old versions among them whose key someone else's row has now."""
        key = self.reader.ownership.datasets[dataset].report.primary_key
        old = [row for row in rows if not row.is_current and row not in self.who.rows]
        if not (key and old and self.reader.ownership.down[dataset]):
            return []
        theirs = keys_of((r for r in self.own if r.dataset == dataset and r.is_current), key)
        now = self.reader.having(dataset, key, keys_of(old, key) - theirs)
        taken = keys_of((row for row in now if row.is_current), key)
        return [row for row in old if row.key(key) in taken]

    def _used(self) -> Iterator[tuple[Edge, list[Row]]]:
        """The addresses and cards that their rows point at, and that are not yet theirs."""
        known = self.reader.ownership
        for dataset in by_dataset(self.own):
            for edge in known.up[dataset]:
                if edge.parent in known.belongings and known.ties[edge] is not Tie.IGNORED:
                    taken = keys_of(self.leading(edge.parent), edge.parent_columns)
                    rows = [row for row in self.leading(dataset) if row.refers(edge) not in taken]
                    yield edge, [r for r in self.reader.parents(edge, rows) if r not in self.own]

    def _belongings(self) -> dict[Row, Way]:
        """Those that nobody else uses."""
        known, found = self.reader.ownership, dict[Row, Way]()
        for edge, rows in self._used():
            found = dict.fromkeys(rows, edge) | found
        for dataset, rows in by_dataset(found).items():
            for edge in (e for e in known.down[dataset] if known.ties[e] is not Tie.OWNED):
                for row in self._used_by_others(edge, rows):
                    found.pop(row, None)
        return found

    def _used_by_others(self, edge: Edge, rows: list[Row]) -> list[Row]:
        reader = self.reader
        if reader.count(edge.dataset, *reader.referring(edge, rows)) > len(self.own) + _MOST_USERS:
            alone = (self._used_by_others(edge, [row]) for row in rows)
            return [row for each in alone for row in each] if len(rows) > 1 else rows
        users = (row.refers(edge) for row in reader.children(edge, rows) if row not in self.own)
        taken = {comparable(key) for key in users if key}
        if edge.dataset in reader.failed:
            return rows
        return [row for row in rows if comparable(row.key(edge.parent_columns) or ()) in taken]

    # What only points at them

    def _references(self) -> Iterator[ReferringRows]:
        known, own = self.reader.ownership, by_dataset(self.own)
        for edge in (edge for dataset in list(own) for edge in known.down[dataset]):
            if (tie := known.ties[edge]) is Tie.OWNED or edge.parent in known.belongings:
                continue
            columns, keys = self.reader.referring(edge, self.leading(edge.parent))
            loose = set(map(comparable, keys))
            referring = (row.key(columns) for row in own[edge.dataset] if row.is_current)
            theirs = sum(key is not None and comparable(key) in loose for key in referring)
            if (count := self.reader.count(edge.dataset, columns, keys) - theirs) > 0:
                why = Tie.OTHER_PEOPLE if tie is Tie.SAME else tie
                yield ReferringRows(
                    dataset=edge.dataset, columns=edge.columns, rows=count, why=why.value
                )

    def _shared_belongings(self) -> Iterator[ReferringRows]:
        shared = {row for _, rows in self._used() for row in rows if row.is_current}
        for dataset, count in sorted(Counter(row.dataset for row in shared).items()):
            why = "they use these rows, and so does someone else"
            yield ReferringRows(dataset=dataset, columns=(), rows=count, why=why)

    # Mentions

    def _holdings(self) -> Iterator[Holding]:
        known, own = self.reader.ownership, by_dataset(self.own)
        datasets = sorted(self.reader.tables)
        mentions = side_by_side(self._mentions_of, datasets)
        for dataset, (count, places) in zip(datasets, mentions, strict=True):
            rows = [row for row in own.get(dataset, ()) if row.is_current]
            ways = dict.fromkeys(self._described(dataset, self.own[row]) for row in rows)
            if rows or count:
                name = known.datasets[dataset].report.dataset.name
                yield Holding(
                    id=dataset,
                    name=name,
                    rows=len(rows),
                    reached=tuple(ways),
                    mentions=count,
                    places=places,
                )

    def _mentions_of(self, dataset: str) -> tuple[int, tuple[str, ...]]:
        """In it, and in the names of its files, which the catalog holds only with them hidden."""
        count, places = self._mentions_in(dataset)
        table, identifiers = self.reader.source(dataset), [*self.who.exclusive, *self.who.shared]
        if table and identifiers and not table.extract.is_sql and dataset not in self.reader.failed:
            listed = table.report.dataset
            names = [dataset, *(member.path for member in listed.members)]
            names += (real for _, real in table.source.real_names(listed))
            # An address would run on into the file's extension.
            bare = pa.array([re.sub(r"\.\w{1,7}$", "", name) + f" {name}" for name in names])
            if Sought(identifiers).mentioned(bare).any():
                return count + 1, (*places, "a file's name")
        return count, places

    def _mentions_in(self, dataset: str) -> tuple[int, tuple[str, ...]]:
        outline, who = self.reader.ownership.datasets[dataset], self.who
        if not (who.exclusive or who.shared) or not self.reader.source(dataset):
            return 0, ()
        sure, either = Sought(who.exclusive), Sought([*who.exclusive, *who.shared])
        if outline.report.dataset.kind is DatasetKind.DOCUMENT:
            return self._mentions_in_document(dataset, either)
        columns = _searched_columns(outline)
        # The row of a namesake, or of someone who shares their phone, is no mention.
        known = self.reader.ownership
        is_listed = dataset in known.people
        of_others = set(outline.identity_columns if is_listed or known.is_contact(dataset) else ())
        names = Sought(each for each in who.exclusive if each.kind is NAME)

        def cells(batch: pa.RecordBatch, sought: Sought) -> dict[str, Flags]:
            found = {c: (sure if c in of_others else sought).mentioned(batch[c]) for c in columns}
            if outline.names and not is_listed:  # A name over two columns.
                whole = names.held(outline, batch)
                for column in {slot.column for name in outline.names for slot in name}:
                    found[column] |= whole
            return found

        def test(batch: pa.RecordBatch) -> Flags:
            return np.asarray(np.any(list(cells(batch, either).values()), axis=0), np.bool_)

        passing = self.reader.passing(dataset, columns, either, test, only_current=True)
        rows = [row for row in passing if row not in self.own]
        if not rows:
            return 0, ()
        whole = pa.Table.from_batches([row.cells for row in rows]).combine_chunks().to_batches()[0]
        places = (name for name, held in cells(whole, either).items() if held.any())
        certain = cells(whole, sure)
        for number, row in enumerate(rows):
            if naming := tuple(name for name in columns if certain[name][number]):
                self.mentions[row] = naming
        if doubtful := sum(row not in self.mentions for row in rows):
            self.reader.gap(
                dataset,
                f"In {counted(doubtful, 'row')} the mention is of a name or a number that someone "
                "else has too. An erasure leaves those.",
            )
        return len(rows), tuple(dict.fromkeys(places))

    def _mentions_in_document(self, dataset: str, sought: Sought) -> tuple[int, tuple[str, ...]]:
        table, places, problems = self.reader.source(dataset), list[str](), defaultdict(list)
        assert table
        with caught(partial(self.reader.gap, dataset)):
            for batch in table.batches(table.columns):
                places += batch["place"].filter(sought.mentioned(batch["text"])).to_pylist()
                for each in batch.filter(batch["problem"].is_valid()).to_pylist():
                    problems[each["problem"]].append(each["place"] or "")
        for problem, where in problems.items():
            self.reader.gap(dataset, f"{some(where, _NAMED)}: {problem}".removeprefix(": "))
        return len(set(places)), tuple(filter(None, dict.fromkeys(places)))

    # Saying how, and what is missing

    def _described(self, dataset: str, way: Way) -> str:
        if isinstance(way, str):
            return way
        known = self.reader.ownership
        child, parent = (
            known.datasets[id_].report.dataset.name for id_ in (way.dataset, way.parent)
        )
        columns = ", ".join(way.columns)
        how = (
            f"by {columns}, from {parent}" if dataset == way.dataset else f"by {columns} of {child}"
        )
        how += f" where {way.when}" if way.when else ""
        how += ", and nobody else uses it" if dataset in known.belongings else ""
        return how + (" (an inferred link)" if known.links[way].status is Status.INFERRED else "")

    def _note_gaps(self) -> None:
        known, held = self.reader.ownership, {row.dataset for row in self.own}
        for link in known.doubtful:
            leads_up = link.parent in known.people | known.belongings and link.dataset in held
            if link.parent in held or leads_up:
                what = f"The link from {', '.join(link.columns)} to {link.parent}"
                self.reader.gap(link.dataset, f"{what} awaits review, and was not followed.")
        for dataset, outline in known.datasets.items():
            report, table = outline.report, self.reader.source(dataset)
            if table and table.log.lost_rows:
                self.reader.gap(dataset, "Some of its rows cannot be read.")
            binary = [c.name for c in report.dataset.columns if c.type is ColumnType.BINARY]
            if binary := [name for name in binary if name not in (report.primary_key or ())]:
                self.reader.gap(
                    dataset, f"Binary columns are not searched: {some(binary, _NAMED)}."
                )


def _searched_columns(outline: PersonalColumns) -> list[str]:
    """Any text can mention someone, unless it is declared too short. Numbers only where they are
    known to be phones or ids."""
    report = outline.report
    personal = {slot.column for slot in outline.found}
    return [
        column.name
        for column in report.dataset.columns
        if column.name in outline.identity_columns
        or (report.type_of(column.name) in _TEXTS and not _is_a_code(column.native_type))
        or (column.name in personal and report.type_of(column.name) is ColumnType.INTEGER)
    ]


def _is_a_code(native_type: str) -> bool:
    size = native_type.rstrip(")").rpartition("(")[2]
    return native_type.lower() == "uuid" or (
        "char" in native_type.lower() and size in ("1", "2", "3", "4")
    )
