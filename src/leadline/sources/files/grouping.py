"""Decides which files of a folder tree are parts of one table, and so form a collection.

Files are compared by folder, name pattern and schema. Lookup tables that only share a schema stay
apart.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from typing import TypeVar

import pyarrow as pa

from leadline.model.errors import DatasetError
from leadline.model.names import words
from leadline.model.reading import ReadLog
from leadline.sources.files import names
from leadline.sources.files.cells import kind_of
from leadline.sources.files.file import Folder
from leadline.sources.files.members import MemberTable
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import Field, Table

Names = frozenset[str]
_FIRST_KEYS = 1000
_MOST_COMPARED = 12
_LOOKUP_COLUMNS = 3
_IDENTIFIERS = ("id", "key", "code", "no")
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}")
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Collection:
    """Tables that are read as one dataset."""

    folder: Folder
    """The deepest that holds all its tables, and is no partition."""
    tables: Sequence[Table]
    fills_folder: bool
    sheet: str | None
    """Its name among the several sheets of each file."""


class CollectionFinder:
    """Takes the collections that a rule forces, then partitions, whole folders and name series."""

    def __init__(self, tables: Sequence[Table], options: Callable[[Folder], FileOptions]) -> None:
        self._options = options
        self._tables = tables
        self._files: dict[Folder, set[str]] = defaultdict(set)
        for file in (table.file for table in tables):
            for depth in range(len(file.folders) + 1):
                self._files[file.folders[:depth]].add(file.path)
        sheets = group_by((t for t in tables if t.position == 1), lambda table: table.file.path)
        self._several = {path for path, own in sheets.items() if len(own) > 1}

    def collections(self) -> Iterator[Collection]:
        """Each step takes what the one before it left."""
        left = [t for t in self._tables if self._options(_base_folder(t)).collections != "off"]
        for step in (self._forced, self._partitioned, self._whole_folders, self._series):
            taken = list(step(left))
            gone = {id(table) for tables in taken for table in tables}
            left = [table for table in left if id(table) not in gone]
            yield from map(self._collection, taken)

    def _collection(self, tables: Sequence[Table]) -> Collection:
        folders = set(map(_base_folder, tables))
        shared = takewhile(lambda parts: len(set(parts)) == 1, zip(*folders, strict=False))
        folder = tuple(parts[0] for parts in shared)
        fills_folder = len(self._files[folder]) == len(tables)
        return Collection(folder, tables, fills_folder, self._type(tables[0])[1])

    def _type(self, table: Table) -> tuple[str, str | None, int]:
        """Of workbooks with several sheets, those of one name belong together."""
        sheet = table.sheet if table.file.path in self._several else None
        return table.title, sheet, table.position

    def _forced(self, tables: Sequence[Table]) -> Iterator[Sequence[Table]]:
        def forced_folder(table: Table) -> Folder | None:
            folders = (table.file.folders[:depth] for depth in range(len(_base_folder(table)) + 1))
            return next((f for f in folders if self._options(f).collections == "force"), None)

        groups = group_by(tables, lambda table: (forced_folder(table), self._type(table)[1:]))
        return (own for (folder, _), own in groups.items() if folder is not None)

    def _partitioned(self, tables: Sequence[Table]) -> Iterator[Sequence[Table]]:
        inside = (table for table in tables if _base_folder(table) != table.file.folders)
        for own in group_by(
            inside, lambda table: (_base_folder(table), self._type(table))
        ).values():
            series = group_by(own, lambda table: names.name_pattern(table.file.stem))
            folders = {table.file.folders for table in own}
            # Where every partition holds the same few named files, each name is a table.
            are_tables = len(folders) > 1 and all(
                len({t.file.folders for t in alike}) > 1 for alike in series.values()
            )
            found = _group_by_schema(own)
            if len(found) > 1 and are_tables:
                yield from series.values()
            else:
                yield from found if len(series) > 1 else [own]

    def _whole_folders(self, tables: Sequence[Table]) -> Iterator[Sequence[Table]]:
        for folder, own in self._whole(tables, ()):
            if len(own) >= self._options(folder).min_members:
                yield own

    def _whole(
        self, tables: Sequence[Table], folder: Folder
    ) -> list[tuple[Folder, Sequence[Table]]]:
        """The highest folders, from this one down, that hold nothing but parts of one table."""
        depth = len(folder)
        by_child = group_by(tables, lambda table: table.file.folders[: depth + 1])
        own = by_child.pop(folder, [])
        below = [found for child, held in by_child.items() for found in self._whole(held, child)]
        fewest = self._options(folder).min_members
        are_alike = len(below) == len(by_child) and all(
            len(child) == depth + 1 and (len(held) >= fewest or _is_dated(child[-1]))
            for child, held in below
        )
        if not are_alike or len(tables) != len(self._files[folder]):
            return below
        if len(set(map(self._type, tables))) > 1 or len(found := _group_by_schema(tables)) != 1:
            return below
        if own and not _are_parts_of_one_table(own if len(own) >= fewest else [*own, *tables[-1:]]):
            return below
        return [(folder, found[0])]

    def _series(self, tables: Sequence[Table]) -> Iterator[Sequence[Table]]:
        def pattern(table: Table) -> tuple[object, ...]:
            parts = (*table.file.folders, table.file.stem)
            return self._type(table), *(names.name_pattern(part).lower() for part in parts)

        for alike in group_by(tables, pattern).values():
            for family in _group_by_schema(alike):
                if len(family) >= self._options(family[0].file.folders).min_members:
                    yield family


def _base_folder(table: Table) -> Folder:
    return above_partitions(table.file.folders)


def above_partitions(folders: Folder) -> Folder:
    """A file's folders, down to its first partition."""
    return tuple(takewhile(lambda folder: not names.partition(folder), folders))


def _is_dated(folder: str) -> bool:
    return names.name_pattern(folder) == "*"


def _group_by_schema(tables: Iterable[Table]) -> list[list[Table]]:
    """A table that has a few columns more than those of a group still joins it."""
    by_names = group_by(tables, lambda table: _column_set(table.fields, table.has_optional_fields))
    empty = by_names.pop(frozenset(), [])
    found: dict[Names, list[Table]] = {}
    for own, alike in sorted(by_names.items(), key=lambda item: (len(item[0]), -len(item[1]))):
        # A folder may hold thousands of unlike tables, so most cores are ruled out in C.
        cores = filter(None if alike[0].has_optional_fields else own.__gt__, reversed(found))
        core = next((c for c in cores if _extends(own, c, alike[0], found[c])), own)
        found.setdefault(core, []).extend(alike)
    largest_first = sorted(found.values(), key=len, reverse=True) or [[]]
    largest_first[0] += empty
    return [sorted(family, key=_natural_order) for family in largest_first if family]


def with_first_header(tables: Sequence[Table]) -> list[Table]:
    """Where a text was cut into a series of files, only the first of them has its header."""
    if all(table.layout.get("header") is not False for table in tables):
        return list(tables)
    texts = (table for table in tables if table.position == 1 and table.layout.get("delimiter"))
    named: dict[int, Table] = {}
    for first, *later in (
        sorted(own, key=_natural_order) for own in group_by(texts, _series).values()
    ):
        if len(later) > 1 and _continue_table(first, later):
            named |= {id(table): table.named_as(first) for table in later}
    return [named.get(id(table), table) for table in tables]


def _series(table: Table) -> object:
    stem = re.sub(r"a[a-z]$", "*", names.name_pattern(table.file.stem))  # As `split` counts.
    return table.file.folders, stem, table.layout["delimiter"]


def _continue_table(first: Table, later: Sequence[Table]) -> bool:
    """They have its width and no header, and words only in the columns where it has."""
    if not first.layout["header"] or any(
        table.layout["header"] or len(table.first_cells) != len(first.first_cells)
        for table in later
    ):
        return False
    own = [{*map(kind_of, c[:_MOST_COMPARED])} for c in _first_values(first, first.fields)]
    rows = [table.first_cells for table in later]
    theirs = [{*map(kind_of, cells)} for cells in zip(*rows, strict=True)]
    return bool(own) and all(
        a & b - {""} or a <= {""} or b <= {""} or "text" not in a | b
        for a, b in zip(own, theirs, strict=False)
    )


def _are_parts_of_one_table(tables: Sequence[Table]) -> bool:
    """Whether tables of one family are more than lookup tables or neighbours of one shape."""
    if len({names.name_pattern(table.file.stem).lower() for table in tables}) == 1:
        return True
    shapes = [_column_set(table.fields, table.has_optional_fields) for table in tables]
    if not tables[0].has_optional_fields and 2 * len(set(shapes)) > len(shapes) + 1:
        return False
    if _refer_to_each_other(tables[:_MOST_COMPARED]):
        return False
    stems = [set(re.findall(r"[^\W\d_]{2,}", table.file.stem.lower())) for table in tables]
    is_related = set.intersection(*stems) and len(shapes[0]) > _LOOKUP_COLUMNS
    return bool(is_related) or not repeat_keys(tables[:_MOST_COMPARED])


def repeat_keys(tables: Sequence[Table]) -> bool:
    """Whether the first column is a key in each table, and most of them repeat another's keys."""
    column = next((table.fields[0] for table in tables if table.fields), None)
    if column is None or len(tables) < 2 or pa.types.is_nested(column.type):
        return False
    seen: set[str] = set()
    repeating = 0
    for keys in (_first_keys(table, column) for table in tables):
        if len(set(keys)) < len(keys) or any(map(_DATE.match, keys[:1])):
            return False
        repeating += 2 * len(seen.intersection(keys)) > min(len(keys), len(seen))
        seen.update(keys)
    return 2 * repeating >= len(tables) - 1


def _refer_to_each_other(tables: Sequence[Table]) -> bool:
    """As `orders.customer_id` names `customers`. Parts of one table do not."""
    nouns = [_nouns(table.file.stem) for table in tables]
    columns = {_nouns(field.name) for table in tables for field in table.fields}
    named = {column[:-1] for column in columns if column and column[-1] in _IDENTIFIERS}
    return any(noun and noun in named and nouns.count(noun) == 1 for noun in nouns)


def _nouns(name: str) -> tuple[str, ...]:
    return tuple(word.removesuffix("s") for word in words(name))


def _first_keys(table: Table, column: Field) -> list[str]:
    return next(iter(_first_values(table, [column])), [])


def _first_values(table: Table, columns: Sequence[Field]) -> list[list[str]]:
    schema = pa.schema((column.name, pa.string()) for column in columns)
    with suppress(DatasetError):
        for part in table.parts()[:1]:
            for batch in MemberTable(table).read(part, schema, ReadLog()):
                return [column[:_FIRST_KEYS].drop_null().to_pylist() for column in batch.columns]
    return []


@lru_cache(64)
def _column_set(fields: tuple[Field, ...], top_only: bool) -> Names:
    own = (field.name.casefold() for field in fields)
    return frozenset(name.partition(".")[0] if top_only else name for name in own)


def _extends(own: Names, core: Names, table: Table, family: Sequence[Table]) -> bool:
    if table.has_optional_fields and _are_named_alike(table, family[0]):
        return 2 * len(own & core) > len(core) and 3 * len(own & core) >= len(own)
    few = min(max(3, len(core) // 3), len(core))
    return core < own and len(own - core) <= few and table.layout.get("header", True)


def _are_named_alike(one: Table, other: Table) -> bool:
    return names.name_pattern(one.file.stem) == names.name_pattern(other.file.stem)


def _natural_order(table: Table) -> list[str]:
    """Part 2 comes before part 10."""
    return [p.zfill(20) if p.isdigit() else p for p in re.split(r"(\d+)", table.file.path)]


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
