"""The rows that a search has met, from a dataset's source and from a lake's copies of it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.identifiers import (
    NAME,
    Flags,
    Identifier,
    forms_in,
    identifiers_of,
    leaf_texts,
    pattern_for,
    rows_where,
    texts_at,
)
from leadline.arrays.text import canonical_text
from leadline.discovery.steps import caught
from leadline.lake.masking import MASK
from leadline.model.datasets import ColumnType
from leadline.model.graph import Edge
from leadline.model.people import SearchGap, Slot
from leadline.person.columns import PersonalColumns
from leadline.person.ownership import Ownership
from leadline.person.tables import (
    Key,
    Masked,
    SearchedTable,
    SourceTable,
    Test,
    Unmasker,
    selecting,
)

T = TypeVar("T")

_MASK = re.compile(MASK)
_WIDEST_PADDING = 12
_AT_ONCE = 4


@dataclass(eq=False, repr=False)
class Row:
    dataset: str
    values: dict[str, str | None]
    """In their canonical text."""
    identifiers: list[Identifier]
    """Those of its own person, names too."""
    is_current: bool
    """The source has it now."""
    cells: pa.RecordBatch

    def key(self, columns: Iterable[str]) -> Key | None:
        """None if it has a null."""
        key = tuple(self.values.get(name) for name in columns)
        return None if None in key else key  # type: ignore[return-value]

    def refers(self, edge: Edge) -> Key | None:
        holds = not edge.when or self.values.get(edge.when.column) in edge.when.values
        return self.key(edge.columns) if holds else None


def by_dataset(rows: Iterable[Row]) -> dict[str, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.dataset].append(row)
    return grouped


def keys_of(rows: Iterable[Row], columns: Sequence[str]) -> set[Key]:
    return set(filter(None, (row.key(columns) for row in rows)))


def comparable(key: Key) -> Key:
    """Loosely, to pair rows that a database has already found equal."""
    return tuple(value.rstrip().lstrip("0").casefold() for value in key)


def spellings(known: Ownership, edge: Edge, keys: set[Key]) -> set[Key]:
    """Where a link joins text to numbers, `007` refers to 7."""
    if len(edge.columns) > 1 or edge not in known.links:
        return keys
    ends = (edge.dataset, edge.columns[0]), (edge.parent, edge.parent_columns[0])
    kinds = {known.datasets[id_].report.type_of(name) for id_, name in ends}
    if kinds != {ColumnType.TEXT, ColumnType.INTEGER}:
        return keys
    numbers = [v.lstrip("0") or "0" for (v,) in keys if v.isdigit() and not isinstance(v, Masked)]
    return keys | {(n.zfill(width),) for n in numbers for width in range(_WIDEST_PADDING + 1)}


def own_identifiers(outline: PersonalColumns, batch: pa.RecordBatch) -> list[list[Identifier]]:
    """For each row, those that it gives of its own person."""
    found: list[list[Identifier]] = [[] for _ in range(len(batch))]
    present = set(batch.schema.names)
    single = [(kind, (slot,)) for kind, slot in outline.slots]
    for kind, slots in (*single, *((NAME, name) for name in outline.names)):
        if all(present.issuperset(slot.columns) for slot in slots):
            parts = zip(*(texts_at(batch, slot).to_pylist() for slot in slots), strict=True)
            for own, texts in zip(found, parts, strict=True):
                if all(text and text.strip() and not _MASK.fullmatch(text) for text in texts):
                    whole = " ".join(texts).replace(",", " ") if len(texts) > 1 else texts[0]
                    listed = identifiers_of(kind, whole)
                    # Several in one cell, such as a meeting's guests, are several people's.
                    own += listed if len(listed) == 1 or outline.is_named_for_people else ()
    return list(map(_without_halves, found))


def _without_halves(identifiers: list[Identifier]) -> list[Identifier]:
    """Beside a whole name, a family name alone would make relatives look alike."""
    halves = [each for each in identifiers if each.kind is NAME and each.is_one_word]
    is_alone = len(halves) == sum(each.kind is NAME for each in identifiers)
    return identifiers if is_alone else [each for each in identifiers if each not in halves]


class Sought:
    """Some identifiers, and the tests for them."""

    def __init__(self, identifiers: Iterable[Identifier]) -> None:
        self.identifiers = list(dict.fromkeys(identifiers))
        self.probes = {probe for each in self.identifiers for probe in each.probes}
        self._pattern = pattern_for(self.identifiers)

    def is_among(self, identifiers: Iterable[Identifier]) -> bool:
        return any(not self.probes.isdisjoint(each.forms) for each in identifiers)

    def is_in(self, text: str) -> bool:
        return not self.probes.isdisjoint(forms_in(text))

    def mentioned(self, array: pa.Array) -> Flags:
        return rows_where(_as_text(array), self._may_hold, self.is_in)

    def held(self, outline: PersonalColumns, batch: pa.RecordBatch) -> Flags:
        near = np.zeros(len(batch), np.bool_)
        for name in set(outline.identity_columns).intersection(batch.schema.names):
            for rows, texts in leaf_texts(_as_text(batch[name])):
                near[rows[self._may_hold(texts)]] = True
        near[near] = list(map(self.is_among, own_identifiers(outline, batch.filter(near))))
        return near

    def _may_hold(self, texts: pa.Array) -> Flags:
        if not self.identifiers:
            return np.zeros(len(texts), np.bool_)
        found = pc.match_substring_regex(texts, self._pattern).fill_null(False)
        return np.asarray(found.to_numpy(zero_copy_only=False), np.bool_)


def _as_text(array: pa.Array) -> pa.Array:
    return array if pa.types.is_nested(array.type) else canonical_text(array)


@dataclass
class RowFinder:
    """Gives the same object for a row each time. What cannot be read becomes a gap."""

    ownership: Ownership
    tables: Mapping[str, Sequence[SearchedTable]]
    """By dataset, the source's first."""
    unmasker: Unmasker
    gaps: dict[SearchGap, None] = field(default_factory=dict)
    failed: set[str] = field(default_factory=set)
    _rows: dict[object, Row] = field(default_factory=dict)

    def gap(self, dataset: str, reason: str) -> None:
        self.gaps[SearchGap(dataset, reason)] = None

    def source(self, dataset: str) -> SourceTable | None:
        return next((t for t in self.tables.get(dataset, ()) if isinstance(t, SourceTable)), None)

    def having(self, dataset: str, columns: Sequence[str], keys: Collection[Key]) -> list[Row]:
        self.unmasker.learn([value for key in keys for value in key])
        return self._read(dataset, lambda table: table.having(columns, keys)) if keys else []

    def children(self, edge: Edge, parents: Iterable[Row]) -> list[Row]:
        return self.having(edge.dataset, *self.referring(edge, parents))

    def parents(self, edge: Edge, children: Iterable[Row]) -> list[Row]:
        keys = set(filter(None, (row.refers(edge) for row in children)))
        return self.having(edge.parent, edge.parent_columns, spellings(self.ownership, edge, keys))

    def referring(self, edge: Edge, parents: Iterable[Row]) -> tuple[tuple[str, ...], set[Key]]:
        """The columns and values by which rows refer to these."""
        return selecting(
            edge, spellings(self.ownership, edge, keys_of(parents, edge.parent_columns))
        )

    def count(self, dataset: str, columns: Sequence[str], keys: Collection[Key]) -> int:
        """In the source."""
        if (table := self.source(dataset)) and keys:
            with caught(partial(self._fail, dataset)):
                return table.count(columns, keys)
        return 0

    def holding(self, sought: Sought) -> list[Row]:
        """The rows, of any dataset, that give one of them as their own person's."""

        def search(dataset: str) -> list[Row]:
            outline = self.ownership.datasets[dataset]
            return self.passing(
                dataset, outline.identity_columns, sought, partial(sought.held, outline)
            )

        datasets = (id_ for id_ in self.tables if id_ not in self.ownership.things)
        return [row for rows in side_by_side(search, datasets) for row in rows]

    def passing(
        self,
        dataset: str,
        columns: Sequence[str],
        sought: Sought,
        test: Test,
        only_current: bool = False,
    ) -> list[Row]:
        """The rows that pass a test, which none passes without something `sought` in `columns`."""

        def batches(table: SearchedTable) -> Iterable[pa.RecordBatch]:
            present = [name for name in columns if name in table.columns]
            is_wanted = present and (table.is_current or not only_current)
            return table.holding(present, sought.identifiers, test) if is_wanted else ()

        return self._read(dataset, batches)

    def _read(
        self, dataset: str, batches: Callable[[SearchedTable], Iterable[pa.RecordBatch]]
    ) -> list[Row]:
        found: list[Row] = []
        for table in self.tables.get(dataset, ()):
            if not table.is_current:  # A lake that cannot be read cannot be erased from.
                found += self._rows_of(dataset, table, batches(table))
                continue
            with caught(partial(self._fail, dataset)):
                found += self._rows_of(dataset, table, batches(table))
        return found

    def _fail(self, dataset: str, message: str) -> None:
        self.failed.add(dataset)
        self.gap(dataset, f"It could not be read. {message}")

    def _rows_of(
        self, dataset: str, table: SearchedTable, batches: Iterable[pa.RecordBatch]
    ) -> Iterator[Row]:
        copies: Counter[object] = Counter()  # Equal rows are always fetched together.
        known = self.unmasker.known
        for batch in batches:
            names = batch.schema.names
            columns = [texts_at(batch, Slot(name)).to_pylist() for name in names]
            identifiers = own_identifiers(self.ownership.datasets[dataset], batch)
            if table.is_current and len(self.tables[dataset]) > 1:
                self.unmasker.learn([text for texts in columns for text in texts])
            for number, texts in enumerate(zip(*columns, strict=True)):
                values = dict(zip(names, texts, strict=True))
                for name in table.masked:
                    if _MASK.fullmatch(text := values[name] or "") and text not in known:
                        values[name] = Masked(text)
                copies[texts] += 1
                row = Row(
                    dataset, values, identifiers[number], table.is_current, batch.slice(number, 1)
                )
                yield self._rows.setdefault((id(table), texts, copies[texts]), row)


def side_by_side(work: Callable[[str], T], datasets: Iterable[str]) -> list[T]:
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return list(pool.map(work, datasets))
