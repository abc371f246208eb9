"""Groups the tables of a folder tree into collections."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from leadline.sources.files import names
from leadline.sources.files.buckets import by_key
from leadline.sources.files.likeness import are_parts, families
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import Table

Folder = tuple[str, ...]


@dataclass(frozen=True)
class Collection:
    folder: Folder
    """The deepest that holds all its tables, and is no partition."""
    tables: Sequence[Table]
    fills_folder: bool
    sheet: str | None
    """Its name among the several sheets of each file."""


class Collector:
    def __init__(self, tables: Sequence[Table], options: Callable[[Folder], FileOptions]) -> None:
        self._options = options
        self._tables = tables
        self._files: dict[Folder, set[str]] = defaultdict(set)
        for file in (table.file for table in tables):
            for depth in range(len(file.folders) + 1):
                self._files[file.folders[:depth]].add(file.path)
        sheets = by_key((t for t in tables if t.position == 1), lambda table: table.file.path)
        self._several = {path for path, own in sheets.items() if len(own) > 1}

    def collections(self) -> Iterator[Collection]:
        """Each step takes what the one before it left."""
        left = [t for t in self._tables if self._options(home(t)).collections != "off"]
        for step in (self._forced, self._partitioned, self._whole_folders, self._series):
            taken = list(step(left))
            gone = {id(table) for tables in taken for table in tables}
            left = [table for table in left if id(table) not in gone]
            yield from map(self._collection, taken)

    def _collection(self, tables: Sequence[Table]) -> Collection:
        homes = set(map(home, tables))
        shared = takewhile(lambda parts: len(set(parts)) == 1, zip(*homes, strict=False))
        folder = tuple(parts[0] for parts in shared)
        fills_folder = len(self._files[folder]) == len(tables)
        return Collection(folder, tables, fills_folder, self._type(tables[0])[1])

    def _type(self, table: Table) -> tuple[str, str | None, int]:
        """Of workbooks with several sheets, those of one name belong together."""
        sheet = table.sheet if table.file.path in self._several else None
        return table.title, sheet, table.position

    def _forced(self, tables: Sequence[Table]) -> Iterator[Sequence[Table]]:
        def forced_folder(table: Table) -> Folder | None:
            folders = (table.file.folders[:depth] for depth in range(len(home(table)) + 1))
            return next((f for f in folders if self._options(f).collections == "force"), None)

        groups = by_key(tables, lambda table: (forced_folder(table), self._type(table)[1:]))
        return (own for (folder, _), own in groups.items() if folder is not None)

    def _partitioned(self, tables: Sequence[Table]) -> Iterator[Sequence[Table]]:
        inside = (table for table in tables if home(table) != table.file.folders)
        for own in by_key(inside, lambda table: (home(table), self._type(table))).values():
            series = by_key(own, lambda table: names.template(table.file.stem))
            folders = {table.file.folders for table in own}
            # Where every partition holds the same few named files, each name is a table.
            are_tables = len(folders) > 1 and all(
                len({t.file.folders for t in alike}) > 1 for alike in series.values()
            )
            found = families(own)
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
        by_child = by_key(tables, lambda table: table.file.folders[: depth + 1])
        own = by_child.pop(folder, [])
        below = [found for child, held in by_child.items() for found in self._whole(held, child)]
        fewest = self._options(folder).min_members
        are_alike = len(below) == len(by_child) and all(
            len(child) == depth + 1 and (len(held) >= fewest or _is_dated(child[-1]))
            for child, held in below
        )
        if not are_alike or len(tables) != len(self._files[folder]):
            return below
        if len(set(map(self._type, tables))) > 1 or len(found := families(tables)) != 1:
            return below
        if own and not are_parts(own if len(own) >= fewest else [*own, *tables[-1:]]):
            return below
        return [(folder, found[0])]

    def _series(self, tables: Sequence[Table]) -> Iterator[Sequence[Table]]:
        def pattern(table: Table) -> tuple[object, ...]:
            parts = (*table.file.folders, table.file.stem)
            return self._type(table), *(names.template(part).lower() for part in parts)

        for alike in by_key(tables, pattern).values():
            for family in families(alike):
                if len(family) >= self._options(family[0].file.folders).min_members:
                    yield family


def home(table: Table) -> Folder:
    return home_of(table.file.folders)


def home_of(folders: Folder) -> Folder:
    """A file's folders, down to its first partition."""
    return tuple(takewhile(lambda folder: not names.partition(folder), folders))


def _is_dated(folder: str) -> bool:
    return names.template(folder) == "*"
