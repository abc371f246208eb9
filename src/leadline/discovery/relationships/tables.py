"""Datasets as the search for references sees them, built from what inspection stored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from leadline.discovery import naming
from leadline.discovery.naming import Name, Words
from leadline.discovery.relationships.conventions import Conventions
from leadline.discovery.relationships.stored import (
    REFERABLE,
    Columns,
    ColumnSketch,
    TableSketch,
    TaggedSketch,
)
from leadline.discovery.relationships.tags import TagReader
from leadline.discovery.sketches import ValueKind
from leadline.model.datasets import ColumnType, Dataset, DatasetKind
from leadline.model.keys import Relationship, UniqueKey, When
from leadline.model.reports import Report

_NEVER_KEYS = (ColumnType.BOOLEAN, ColumnType.LIST)


def tables_of(sketched: Sequence[tuple[Report, TableSketch]]) -> dict[str, "SketchedTable"]:
    by_source: dict[str, list[tuple[Dataset, TableSketch]]] = defaultdict(list)
    for report, sketch in sketched:
        by_source[report.dataset.source].append((report.dataset, sketch))
    conventions = {name: Conventions([d for d, _ in own]) for name, own in by_source.items()}
    tags = {name: TagReader(own, conventions[name]) for name, own in by_source.items()}
    return {
        r.id: SketchedTable(r, sketch, conventions[r.dataset.source], tags[r.dataset.source])
        for r, sketch in sketched
    }


class SketchedTable:
    def __init__(
        self, report: Report, sketch: TableSketch, conventions: Conventions, tags: TagReader
    ) -> None:
        self.report, self.id, self.sketch, self.conventions = report, report.id, sketch, conventions
        self.tags = tags
        self.name, self.title = naming.table_name(report.dataset.name), conventions.titles[self.id]
        self.prefix = conventions.own_prefix(self.id)
        self.rows = report.rows or 0
        self.share_read = (report.sampled_rows or self.rows) / self.rows if self.rows else 1.0
        self.home = f"{report.dataset.source}/{report.dataset.schema}"
        named = zip(report.dataset.column_names, conventions.columns[self.id], strict=True)
        self.columns = {
            label: SketchedColumn(self, label, place, name, sketch.columns[label])
            for place, (label, name) in enumerate(named)
            if label in sketch.columns
        }
        self.spellings = frozenset(column.name.words for column in self if column.name.words)
        self.is_named = conventions.is_meaningful and bool(self.spellings)
        self.referable = [column for column in self if column.is_referable]
        self.rejected = frozenset(link.identity for link in report.rejected(Relationship))
        """The identities of the references that a person has ruled out."""
        first_guess = report.primary_key or sketch.primary_key
        self.first_guess = first_guess if self.has(first_guess) else ()
        """The primary key that is stated, or that the table's own rows suggest."""
        self.adopt_key(self.first_guess)

    def __iter__(self) -> Iterator["SketchedColumn"]:
        return iter(self.columns.values())

    def adopt_key(self, columns: Columns) -> None:
        """Makes it the primary key, which decides what others may refer to."""
        self.primary_key = columns
        stated = (key.columns for key in self.report.all(UniqueKey))
        targets = {c.label for c in self.referable if c.is_target or c.is_whole_in_sample}
        given = (columns, *self.sketch.keys, *stated)
        usable = {frozenset(key): key for key in given if key and targets.issuperset(key)}
        keys = list(map(self.key, usable.values()))
        singles, composites = [k[0] for k in keys if len(k) == 1], [k for k in keys if len(k) > 1]
        # A part of the primary key that is only nearly unique is referred to with the rest.
        self.single_keys = [
            c for c in singles if c.facts.is_unique or c.is_primary or c.label not in columns
        ]
        # Where the primary key is composite, it is the one that others use.
        self.composite_keys = [k for k in composites if {*labels(k)} == {*columns}] or composites

    @cached_property
    def identifiers(self) -> list["SketchedColumn"]:
        """The columns that are named as its own identifier, like `id` or `order_id` in `orders`."""
        return [c for c in self.referable if c.name.marking and c.names_own_table > 0.75]

    @cached_property
    def merits(self) -> dict[frozenset[str], float]:
        """How much each unique key looks like a chosen one, by the table alone."""
        return {frozenset(key.columns): key.score or 1.0 for key in self.report.all(UniqueKey)}

    @cached_property
    def proved_keys(self) -> list["Key"]:
        """The column sets that are known to be unique, and to hold no null."""
        stated = [self.report.primary_key or ()] if self.first_guess else []
        unique = [key.columns for key in self.report.all(UniqueKey) if not key.is_broken]
        leading = [(c.label,) for c in self.referable[:3] if c.facts.is_unique]
        others = (*unique, *leading, self.sketch.leading_key)
        filled = (k for k in others if self.has(k) and all(c.is_filled for c in self.key(k)))
        return [self.key(key) for key in dict.fromkeys((*stated, *filled)) if key and self.rows]

    @cached_property
    def is_copy(self) -> bool:
        """A view, or a backup, history or translation that is named after another table."""
        rest = [word for word in self.title if word not in naming.COPIES and not word.isdigit()]
        is_named_so = len(rest) < len(self.title) and "".join(rest) in self.conventions.titled
        return is_named_so or self.report.dataset.kind is DatasetKind.VIEW

    @property
    def rank(self) -> tuple[int, int, str]:
        """Of two tables with one key, the parent has more rows or else more columns."""
        return self.rows, len(self.columns), self.id

    @cached_property
    def tagged(self) -> list["SketchedColumn"]:
        """For each value of a type tag, the rows of the column that it tags, as a column."""
        return [self._part(each) for each in self.sketch.tagged if self.tags.may_show(each.tag)]

    def has(self, columns: Columns) -> bool:
        return all(name in self.columns for name in columns)

    def key(self, columns: Iterable[str]) -> "Key":
        return tuple(self.columns[name] for name in columns)

    def by_role(self, key: "Key") -> Iterator["Key"]:
        """Its columns that are named as the key's are, with the same words before or after."""
        first, *others = (part.name.words for part in key)
        for words in self._spelt if first and all(others) else ():
            for start in range(len(words) - len(first) + 1):
                before, after = words[:start], words[start + len(first) :]
                if (before or after) and words == before + first + after:
                    wanted = [before + part.name.words + after for part in key]
                    if all(each in self._spelt for each in wanted):
                        yield tuple(self._spelt[each] for each in wanted)

    @cached_property
    def _spelt(self) -> dict[Words, "SketchedColumn"]:
        return {column.name.words: column for column in self.referable}

    @cached_property
    def namesakes(self) -> dict[Words, list["SketchedColumn"]]:
        """Its columns by what their names are about."""
        found: dict[Words, list[SketchedColumn]] = {}
        for column in self.referable:
            if column.name.subject:
                found.setdefault(column.name.subject, []).append(column)
        return found

    def _part(self, tagged: TaggedSketch) -> "SketchedColumn":
        whole, tag = self.columns[tagged.column], self.columns[tagged.tag_column]
        words = self.tags.table_of(tagged.tag, tag.name, whole.name)
        name = self.conventions.respelt(Name((*words, "id")))
        when = When(tagged.tag_column, (tagged.tag,))
        return SketchedColumn(self, whole.label, whole.place, name, tagged.sketch, when)


class ListedSample(NamedTuple):
    hashes: list[int]
    counts: list[float]
    numbers: list[float]


class SketchedColumn:
    def __init__(
        self,
        table: SketchedTable,
        label: str,
        place: int,
        name: Name,
        sketch: ColumnSketch,
        when: When | None = None,
    ) -> None:
        self.table, self.label, self.place, self.name, self.when = table, label, place, name, when
        self.facts, self.values, self.is_target = sketch.facts, sketch.values, sketch.is_target
        self.numbering, self.type = sketch.numbering, table.report.type_of(label)
        self.native_type = table.report.dataset.column(label).native_type
        self.is_empty = not sketch.facts.filled
        self.size = sketch.facts.distinct / table.share_read
        """How many distinct values it has in all the rows, at most."""
        self.about = _without_table(name, table)
        """Its subject without its own table's name: `owner` for `task_owner` in `tasks`."""

    def __repr__(self) -> str:
        return f"{self.table.id}.{self.label}"

    @property
    def alias(self) -> Words:
        """What others may call it: `customer` for `customer_id`, and `pat` for `pat_id`."""
        subject, prefix = self.name.subject, self.name.prefix
        return (prefix,) if prefix and len("".join(subject)) < 2 else subject

    @cached_property
    def sample(self) -> ListedSample:
        values = self.values
        arrays = values.sample, values.sample_counts, values.sample_numbers
        return ListedSample(*(array.tolist() for array in arrays))

    @cached_property
    def names_own_table(self) -> float:
        subject, title = self.name.subject, self.table.title
        if subject in ((), self.table.prefix):
            return float(bool(self.name.marking))
        return naming.likeness(subject, title)

    @property
    def is_referable(self) -> bool:
        if self.is_empty:
            return self.table.is_named and self.type not in _NEVER_KEYS
        return self.facts.kind in REFERABLE

    @property
    def is_whole_in_sample(self) -> bool:
        return self.facts.distinct == len(self.values.sample) and self.table.share_read == 1

    @property
    def is_primary(self) -> bool:
        return self.table.primary_key == (self.label,)

    @property
    def is_filled(self) -> bool:
        """Whether it is known to hold no null."""
        return self.facts.filled == self.facts.rows and self.table.share_read == 1

    @cached_property
    def is_counter(self) -> bool:
        """It numbers the rows. A random sample of such a column is sparse, and begins late."""
        facts = self.facts
        if self.table.share_read == 1 or facts.kind is not ValueKind.WHOLE or not facts.is_unique:
            return facts.is_counter or self.numbering.counts_rows
        starts_low = facts.low <= 1 + 5 * facts.span / facts.distinct
        return starts_low and self.size > 0.7 * facts.span


Key = tuple[SketchedColumn, ...]


def _without_table(name: Name, table: SketchedTable) -> Words:
    for prefix in (table.prefix, table.title):
        if prefix and name.words[: len(prefix)] == prefix:
            return naming.named(name.words[len(prefix) :], "").subject or name.subject
    return name.subject


def labels(columns: Iterable[SketchedColumn]) -> Columns:
    return tuple(column.label for column in columns)


def differ_by_zeros(one: SketchedColumn, other: SketchedColumn) -> bool:
    """One is padded text, and the other is of a type that cannot keep zeros."""
    return (one.numbering.is_padded and other.type.is_number) or (
        other.numbering.is_padded and one.type.is_number
    )


def is_adjacent(columns: Key) -> bool:
    places = [column.place for column in columns]
    return max(places) - min(places) < len(places)
