"""Fetches the few rows that have some keys or may hold some identifiers.

A database filters them itself. Anything else is read in the columns that can match, and in full
only where they do.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.conversion import convert
from leadline.arrays.identifiers import Flags, Identifier
from leadline.arrays.text import canonical_text
from leadline.arrays.types import plain
from leadline.lake.masking import Masker
from leadline.lake.reading import sql
from leadline.lake.reading.extract import ColumnMapping, Extract
from leadline.lake.rows.stored import StoredRows
from leadline.lake.tables.table import TargetTable
from leadline.model.errors import DatasetError, SettingsError
from leadline.model.graph import Edge
from leadline.model.loads import Treatment
from leadline.model.reading import ReadLog
from leadline.model.reports import Report
from leadline.person.filters import may_hold
from leadline.sources.base import Source, Split

Key = tuple[str, ...]
"""Values in their canonical text."""
Test = Callable[[pa.RecordBatch], Flags]

_KEYS_BY_NAME = 20_000
"""For more, reading the columns through is quicker than naming them."""


class Masked(str):
    """A value that is known only by its mask."""

    __slots__ = ()


def selecting(edge: Edge, keys: Collection[Key]) -> tuple[tuple[str, ...], set[Key]]:
    """The columns and values of the rows that refer to these keys, under the edge's condition."""
    if not edge.when:
        return edge.columns, set(keys)
    tagged = {(*key, value) for key in keys for value in edge.when.values}
    return (*edge.columns, edge.when.column), tagged


def keys_in(batch: pa.RecordBatch, columns: Sequence[str]) -> list[Key]:
    return list(zip(*(canonical_text(batch[c]).to_pylist() for c in columns), strict=True))


def _has_keys(columns: Sequence[str], keys: Collection[Key]) -> Test:
    def test(batch: pa.RecordBatch) -> Flags:
        near = np.ones(len(batch), np.bool_)
        for name, values in zip(columns, zip(*keys, strict=True), strict=True):
            listed = pc.is_in(canonical_text(batch[name]), pa.array(set(values), pa.large_string()))
            near &= listed.to_numpy(zero_copy_only=False)
        if len(columns) > 1:
            near[near] = [key in keys for key in keys_in(batch.filter(near), columns)]
        return near

    return test


class SearchedTable(ABC):
    """A dataset's rows in one place."""

    is_current = False
    masked: frozenset[str] = frozenset()
    columns: Sequence[str]

    def having(self, columns: Sequence[str], keys: Collection[Key]) -> Iterator[pa.RecordBatch]:
        if keys and set(columns) <= set(self.columns):
            yield from self._passing(columns, _has_keys(columns, keys))

    def holding(
        self, columns: Sequence[str], identifiers: Collection[Identifier], test: Test
    ) -> Iterator[pa.RecordBatch]:
        """The rows that pass a test, which none passes without an identifier in those columns."""
        return self._passing(columns, test)

    @abstractmethod
    def _parts(self, columns: Sequence[str]) -> Iterator[Iterator[pa.RecordBatch]]:
        """The same parts in the same order, whatever the columns. Each is read when iterated."""

    def _passing(self, columns: Sequence[str], test: Test) -> Iterator[pa.RecordBatch]:
        parts = zip(self._parts(columns), self._parts(self.columns), strict=True)
        for narrow, whole in parts:
            if len(set(columns)) == len(self.columns) or any(test(b).any() for b in narrow):
                yield from filter(len, (batch.filter(test(batch)) for batch in whole))


@dataclass
class SourceTable(SearchedTable):
    source: Source
    report: Report
    snapshot: str | None = None
    log: ReadLog = field(default_factory=ReadLog)
    is_current = True

    def __post_init__(self) -> None:
        dataset = self.report.dataset
        self.columns = dataset.column_names or self.source.arrow_schema(dataset).names

    @property
    def origin(self) -> str:
        """As a lake records it."""
        return "/".join((self.source.location, *self.report.dataset.path))

    @cached_property
    def extract(self) -> Extract:
        mapping = ColumnMapping(self.report.read_plan, {name: name for name in self.columns})
        return Extract(self.source, self.report.dataset, mapping, snapshot=self.snapshot)

    def batches(
        self, columns: Sequence[str], where: sql.Condition = None
    ) -> Iterator[pa.RecordBatch]:
        for part in self._parts(columns, where):
            yield from part

    def having(self, columns: Sequence[str], keys: Collection[Key]) -> Iterator[pa.RecordBatch]:
        conditions = self.conditions(columns, keys) if len(keys) <= _KEYS_BY_NAME else None
        if conditions is None:
            yield from super().having(columns, keys)
        elif conditions:  # The database compares as it does for its own foreign keys.
            yield from self.batches(self.columns, sql.any_of(conditions))

    def count(self, columns: Sequence[str], keys: Collection[Key]) -> int:
        conditions = self.conditions(columns, keys) if len(keys) <= _KEYS_BY_NAME else None
        if conditions is None:
            test = _has_keys(columns, keys)
            return sum(int(test(batch).sum()) for batch in self.batches(columns)) if keys else 0
        return (self.extract.count(sql.any_of(conditions)) or 0) if conditions else 0

    def conditions(
        self, columns: Sequence[str], keys: Collection[Key]
    ) -> list[sql.Condition] | None:
        """Between them they select the rows with these keys. None where SQL cannot say that."""
        if not self.extract.is_sql:
            return None
        operands = [self.extract.operand(name) for name in columns]
        if not all(sql.can_spell(each.kind) for each in operands):
            return None

        def fits(key: Key) -> bool:
            with suppress(SettingsError):  # A text is no value of a column of numbers.
                for operand, value in zip(operands, key, strict=True):
                    if isinstance(value, Masked) or "\0" in (value or ""):
                        return False
                    if value is not None:
                        operand.literal(value)
                return True
            return False

        return list(sql.among(operands, sorted(filter(fits, keys), key=repr)))

    def holding(
        self, columns: Sequence[str], identifiers: Collection[Identifier], test: Test
    ) -> Iterator[pa.RecordBatch]:
        if not self.extract.is_sql:
            return super().holding(columns, identifiers, test)
        database, described = self.extract.database, map(self.report.dataset.column, columns)
        where = sql.any_of([may_hold(database, column, identifiers) for column in described])
        return filter(len, (b.filter(test(b)) for b in self.batches(self.columns, where)))

    def _parts(
        self, columns: Sequence[str], where: sql.Condition = None
    ) -> Iterator[Iterator[pa.RecordBatch]]:
        def read(split: Split) -> Iterator[pa.RecordBatch]:
            yield from map(self._typed, filter(len, self.source.read(split, self.log)))

        return map(read, self.extract.splits(columns, where))

    def _typed(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """As a load would read it. A column that has outgrown its scanned type stays text."""
        columns = dict(zip(batch.schema.names, map(plain, batch.columns), strict=True))
        for name, conversion in self.report.read_plan.items():
            with suppress(DatasetError, KeyError):
                columns[name] = convert(columns[name], conversion)
        return pa.record_batch(columns)


class Unmasker:
    """Remembers the masks of the values that a search has met, to know them again in a lake."""

    def __init__(self, masker: Masker) -> None:
        self._masker, self._lock = masker, threading.Lock()
        self.by_mask: dict[str, str] = {}
        self.known = set[str]()

    def learn(self, values: Collection[str | None]) -> None:
        with self._lock:
            new = list({v for v in values if v and not isinstance(v, Masked)} - self.known)
            self.known.update(new)
            masks = self._masker(pa.array(new, pa.string())).to_pylist()
            self.by_mask.update(zip(masks, new, strict=True))

    def __call__(self, masks: pa.Array) -> pa.Array:
        with self._lock:
            known, values = list(self.by_mask), list(self.by_mask.values())
        places = pc.index_in(masks, pa.array(known, masks.type))
        return pc.coalesce(pa.array(values, masks.type).take(places), masks)


class StoredTable(SearchedTable):
    """A lake's table or its history, which may hold rows that the source has let go."""

    def __init__(self, table: TargetTable, names: Sequence[str], unmasker: Unmasker) -> None:
        """`names` are the source's for the columns."""
        content = table.content
        assert content
        self._stored = StoredRows(table.data, content.schema, content.files)
        self._unmasker = unmasker
        held = content.columns.names
        by_case = {name.casefold(): name for name in held}
        found = {name: name if name in held else by_case.get(name.casefold()) for name in names}
        self._names = {name: ours for name, ours in found.items() if ours}
        self.columns = list(self._names)
        hashed = content.state.policy.treated(Treatment.HASH)
        self.masked = frozenset(name for name, ours in self._names.items() if ours in hashed)

    def _parts(self, columns: Sequence[str]) -> Iterator[Iterator[pa.RecordBatch]]:
        def read(stored: StoredRows) -> Iterator[pa.RecordBatch]:
            for batch in stored.batches([self._names[name] for name in columns]):
                found = {name: batch[self._names[name]] for name in columns}
                unmasked = {n: self._unmasker(found[n]) for n in self.masked.intersection(columns)}
                yield pa.record_batch(found | unmasked)

        return (read(self._stored.only([file])) for file in self._stored.files)
