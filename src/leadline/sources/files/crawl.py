"""Walks a store, looks into each file, and settles which datasets there are."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from operator import attrgetter
from typing import TypeVar

from leadline.model.aliases import Aliases
from leadline.model.datasets import OTHER_TEXT, DatasetKind
from leadline.model.errors import DatasetError, MissingExtraError
from leadline.sources.base import CrawlScope
from leadline.sources.files import names
from leadline.sources.files.companions import with_companions
from leadline.sources.files.containers import Contents, is_attached, without_archive_suffix
from leadline.sources.files.copies import find_copies
from leadline.sources.files.dataset import FileDataset
from leadline.sources.files.file import File, Folder, stat_fingerprint, wait_for_clock_tick
from leadline.sources.files.formats import registry, table_folders
from leadline.sources.files.grouping import (
    Collection,
    CollectionFinder,
    above_partitions,
    with_first_header,
)
from leadline.sources.files.members import MemberTable
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import DocumentText, Found, Table
from leadline.sources.stores.base import Store, Unlisted

_HIDDEN = re.compile(
    r"\..*|~\$.*|__MACOSX|_temporary|_spark_metadata|_leadline|\$RECYCLE\.BIN"
    r"|_(?:SUCCESS|DONE|metadata|common_metadata|(?:started|committed)_\w+)|.*_\$folder\$"
    r"|Icon\r|.*[:\uf03a]Zone\.Identifier|.*\.laccdb"
    r"|(?i:thumbs\.db|desktop\.ini)|.*\.(?:db|sqlite3?)-(?:wal|shm|journal)",
    re.S,
)
_REMOTE_READERS = 8
"""The time to read a remote head is nearly all waiting."""

T = TypeVar("T")


class Crawl:
    """One pass over a store. It reads each file's head or footer, and most files no further."""

    def __init__(self, store: Store, scope: CrawlScope, aliases: Aliases) -> None:
        self._store, self._scope, self._aliases = store, scope, aliases
        self._aliased = partial(names.aliased, aliases=aliases)
        self._is_open = scope.includes("")
        """False under a list of folders to include. One that is not on it may hold one that is."""
        self._folder_options = cache(self._options_of_folder)
        self._includes_folder = cache(
            lambda folders: scope.includes(self._schema(above_partitions(folders)))
        )
        self._file_options: dict[str, FileOptions] = {}
        """The settings that each file was inspected with."""

    def datasets(self) -> list[FileDataset]:
        files, datasets = self._walk()
        wait_for_clock_tick(files)
        opened = self._each(self._contents, files)
        files = with_companions([file for contents in opened for file in contents.files])
        failures = (failure for contents in opened for failure in contents.failures)
        datasets += (replace(self._file_dataset(file), error=reason) for file, reason in failures)
        folders, files = table_folders.separate(files)
        datasets += map(self._folder_dataset, folders)
        found: list[Found] = []
        broken: list[File] = []
        files = list(filter(self._includes_file, files))
        for file, result in zip(files, self._inspect_all(files), strict=True):
            if isinstance(result, DatasetError):
                datasets.append(replace(self._file_dataset(file), error=str(result)))
                broken.append(file)
            else:
                found += result
        datasets += self._datasets_of(found, broken)
        included = (replace(d, aliases=self._aliases) for d in datasets if self._includes(d))
        return sorted(_with_unique_paths(included), key=lambda dataset: dataset.path)

    def _walk(self) -> tuple[list[File], list[FileDataset]]:
        def enters(path: str) -> bool:
            folders = tuple(path.split("/"))
            return not _HIDDEN.fullmatch(folders[-1]) and (
                not self._is_open or self._includes_folder(folders)
            )

        files, unlisted, store = [], [], self._store
        for entry in store.walk(enters):
            if not store.is_file() and _HIDDEN.fullmatch(entry.path.rpartition("/")[2]):
                continue
            if isinstance(entry, Unlisted):
                dataset = self._file_dataset(File(store, entry.path, 0, ""))
                unlisted.append(replace(dataset, error=entry.reason))
            else:
                fingerprint = stat_fingerprint(store.local_path(entry.path))
                files.append(File(store, entry.path, entry.size, entry.version, fingerprint))
        return files, unlisted

    def _inspect_all(self, files: Sequence[File]) -> list[list[Found] | DatasetError]:
        self._file_options = {file.path: self._options(file.folders, file.stem) for file in files}
        return self._each(self._inspect, files)

    def _each(self, work: Callable[[File], T], files: Sequence[File]) -> list[T]:
        if self._store.is_local:
            return list(map(work, files))
        with ThreadPoolExecutor(_REMOTE_READERS) as pool:
            return list(pool.map(work, files))

    def _contents(self, file: File) -> Contents:
        """A rule may leave an archive out by its name, or call it a document."""
        folder = self._schema(above_partitions(file.folders))
        is_closed = (
            (self._scope.includes(folder, "") and not self._scope.includes(folder, file.stem))
            or not self._includes_folder(file.folders)
            or self._options(file.folders, file.stem).format == "document"
        )
        return (
            Contents(_HIDDEN.fullmatch, [file])
            if is_closed
            else Contents(_HIDDEN.fullmatch).add(file)
        )

    def _inspect(self, file: File) -> list[Found] | DatasetError:
        try:
            found = registry.inspect(file, self._file_options[file.path])
        except DatasetError as error:
            return error
        return [each for each in found if isinstance(each, Table)] if is_attached(file) else found

    def _options(self, folders: Folder, name: str | None) -> FileOptions:
        return self._scope.options(
            "files", FileOptions, self._schema(above_partitions(folders)), name
        )

    def _options_of_folder(self, folder: Folder) -> FileOptions:
        """A rule may name a folder as a schema, or as the dataset that it would be."""
        as_dataset = self._options(folder[:-1], self._folder_name(folder))
        is_named = as_dataset != self._options(folder[:-1], None)
        return as_dataset if is_named else self._options(folder, None)

    def _folder_name(self, folder: Folder) -> str:
        return self._aliased(without_archive_suffix(folder[-1] if folder else self._store.name))

    def _includes_file(self, file: File) -> bool:
        """An archive's folder decides for what it holds, unless a rule excludes a part."""
        return self._includes_folder(file.folders) or bool(file.container and not self._is_open)

    def _includes(self, dataset: FileDataset) -> bool:
        if not dataset.files:
            return self._scope.includes(dataset.folder, dataset.name)
        file = dataset.files[0]
        schemas = {self._schema(above_partitions(f.folders)) for f in (*file.containers[:1], file)}
        if any(member.table.namespace for member in dataset.members[:1]):
            schemas.add(dataset.folder)
        verdicts = (self._scope.includes(schema, dataset.name) for schema in schemas)
        return all(verdicts) if self._is_open else any(verdicts)

    def _datasets_of(self, found: Sequence[Found], broken: Sequence[File]) -> Iterator[FileDataset]:
        tables = self._with_shared_headers([table for table in found if isinstance(table, Table)])
        loose = {id(table): table for table in tables}
        copies = find_copies(table.file for table in tables if table.is_collectable)
        if not self._store.is_file() or any(table.file.container for table in tables):
            collectable = [t for t in tables if t.is_collectable and t.file.path not in copies]
            for collection in CollectionFinder(collectable, self._folder_options).collections():
                yield self._with_rule(_numbered(self._collection_dataset(collection, broken)))
                for table in collection.tables:
                    del loose[id(table)]
        for table in loose.values():
            dataset = self._with_rule(_numbered(self._table_dataset(table)))
            if original := copies.get(table.file.path):
                dataset = replace(
                    dataset, notes=(f"The file is a copy of {original.redacted_path[-1]}.",)
                )
            yield dataset
        yield from (self._text_dataset(text) for text in found if isinstance(text, DocumentText))

    def _with_shared_headers(self, tables: Sequence[Table]) -> list[Table]:
        """A short file may not show that its first row is a header, where its neighbour does."""
        headers = {(t.file.folders, *t.first_cells) for t in tables if t.layout.get("header")}

        def headed(table: Table) -> Table:
            options = self._file_options[table.file.path]
            is_guess = options.header is None and table.layout.get("header") is False
            if is_guess and (table.file.folders, *table.first_cells) in headers:
                with suppress(DatasetError):
                    options = options.model_copy(update={"header": True})
                    return _same(table, registry.inspect(table.file, options))
            return table

        return with_first_header(list(map(headed, tables)))

    def _text_dataset(self, text: DocumentText) -> FileDataset:
        dataset = replace(self._file_dataset(text.file), kind=DatasetKind.DOCUMENT, text=text)
        if text.outside:
            dataset = replace(
                dataset, path=(*dataset.path, OTHER_TEXT), name=f"{dataset.name} {OTHER_TEXT}"
            )
        return replace(dataset, options=self._file_options[text.file.path], notes=text.notes)

    def _collection_dataset(self, collection: Collection, broken: Sequence[File]) -> FileDataset:
        folder, tables = collection.folder, collection.tables
        path, name = self._collection_name(collection)
        # A rule that passes some members by name and not others is about members.
        included = [t for t in tables if self._scope.includes(self._schema(folder), t.file.stem)]
        patterns = {(names.name_pattern(t.file.stem), t.file.extension) for t in tables}
        unread = [
            "/".join(file.redacted_path)
            for file in broken
            if file.folders[: len(folder)] == folder
            and file.extension == tables[0].file.extension
            and (
                collection.fills_folder
                or (names.name_pattern(file.stem), file.extension) in patterns
            )
        ]
        return FileDataset(
            path=path,
            name=name,
            folder=self._schema(
                folder[:-1] if path == tuple(map(self._aliased, folder)) else folder
            ),
            kind=DatasetKind.COLLECTION,
            members=[MemberTable(table, _partitions(table)) for table in included or tables],
            unread=unread,
        )

    def _collection_name(self, collection: Collection) -> tuple[tuple[str, ...], str]:
        folder, first = tuple(map(self._aliased, collection.folder)), collection.tables[0]
        name = self._folder_name(collection.folder)
        sheet = collection.sheet and self._aliased(collection.sheet, is_folder=False)
        if collection.fills_folder and not (sheet or is_attached(first.file)):
            return folder or (name,), name
        stems = {names.name_pattern(table.file.stem) for table in collection.tables}
        pattern = stems.pop() if len(stems) == 1 else "*"
        stem = re.sub(r"[-_. (\[]*\*[-_. )\]]*", "_", pattern).strip("_")
        between = [names.name_pattern(names.redacted(f)) for f in first.file.folders[len(folder) :]]
        named = next((f for f in reversed(between) if "*" not in f and "=" not in f), name)
        path = (*folder, *between, f"{pattern}.{first.file.extension}".rstrip("."))
        return ((*path, sheet), sheet) if sheet else (path, stem or named)

    def _with_rule(self, dataset: FileDataset) -> FileDataset:
        """Reads members again where a rule names their collection or their sheet."""
        folder = tuple(filter(None, dataset.folder.split("/")))
        options = self._options(folder, dataset.name)
        if options == self._options(folder, None):
            return replace(dataset, options=self._file_options[dataset.files[0].path])
        try:
            members = [self._reinspected(member, options) for member in dataset.members]
        except DatasetError as error:
            return replace(dataset, error=str(error))
        tables = with_first_header([member.table for member in members])
        members = [replace(m, table=table) for m, table in zip(members, tables, strict=True)]
        return replace(dataset, members=members, options=options)

    def _reinspected(self, member: MemberTable, options: FileOptions) -> MemberTable:
        table = member.table
        if self._file_options[table.file.path] == options:
            return member
        found = registry.inspect(table.file, options)
        return replace(member, table=_same(table, found))

    def _folder_dataset(self, table: table_folders.TableFolder) -> FileDataset:
        folder = table.folder
        name = self._folder_name(folder)
        dataset = FileDataset(
            path=tuple(map(self._aliased, folder)) or (name,),
            name=name,
            folder=self._schema(folder[:-1]),
            kind=DatasetKind.TABLE,
        )
        try:
            members, log_files = table.inspect()
        except MissingExtraError as error:
            text = DocumentText.unread(table.files[0], str(error))
            return replace(dataset, kind=DatasetKind.DOCUMENT, text=text, notes=text.notes)
        except DatasetError as error:
            return replace(dataset, error=str(error))
        return replace(dataset, members=members, log_files=log_files)

    def _schema(self, folders: Folder) -> str:
        return "/".join(map(self._aliased, folders))

    def _file_dataset(self, file: File) -> FileDataset:
        path = file.aliased_path(self._aliases)
        name = self._aliased(file.real_stem, is_folder=False)
        return FileDataset(path=path, name=name, folder=self._schema(file.folders), file=file)

    def _table_dataset(self, table: Table) -> FileDataset:
        members = [MemberTable(table, is_alone=True)]
        dataset = replace(self._file_dataset(table.file), members=members)
        if table.sheet is None:
            return dataset
        inside = [self._aliased(part, is_folder=False) for part in (*table.namespace, table.sheet)]
        folder = "/".join(filter(None, (dataset.folder, *inside[:-1])))
        return replace(dataset, path=(*dataset.path, *inside), name=inside[-1], folder=folder)


def _partitions(table: Table) -> dict[str, str | None]:
    return dict(filter(None, map(names.partition, table.file.folders)))


def _numbered(dataset: FileDataset) -> FileDataset:
    """The second table of a sheet is `Sheet (2)`."""
    if (position := dataset.members[0].table.position) == 1:
        return dataset
    path = (*dataset.path[:-1], f"{dataset.path[-1]} ({position})")
    return replace(dataset, path=path, name=f"{dataset.name} ({position})")


def _same(table: Table, found: Iterable[Found]) -> Table:
    """As another inspection of its file found it."""
    place = attrgetter("namespace", "sheet", "position")
    same = (t for t in found if isinstance(t, Table) and place(t) == place(table))
    return next(same, table)


def _with_unique_paths(datasets: Iterable[FileDataset]) -> Iterator[FileDataset]:
    """Paths that differ only in bytes that are no text are numbered."""
    seen: Counter[tuple[str, ...]] = Counter()
    for dataset in datasets:
        seen[dataset.path] += 1
        *folders, last = dataset.path
        count = seen[dataset.path]
        yield dataset if count == 1 else replace(dataset, path=(*folders, f"{last} ({count})"))
