"""A file or a folder of files, in any store."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyarrow as pa

from leadline.model.datasets import Dataset, DatasetKind
from leadline.model.encoding import digest
from leadline.model.errors import DatasetError, NotFoundError
from leadline.model.reading import ReadLog, ReadRequest
from leadline.sources.base import Address, CrawlScope, Source, Split
from leadline.sources.documents.formats import is_often_scanned
from leadline.sources.documents.ocr import CORES, Ocr, is_installed
from leadline.sources.files.crawl import Crawl
from leadline.sources.files.dataset import FileDataset, FixedScope
from leadline.sources.files.file import File
from leadline.sources.files.formats.registry import is_known
from leadline.sources.files.grouping import repeat_keys
from leadline.sources.files.members import MEMBER_PATH, MemberTable
from leadline.sources.files.table import SPLIT_BYTES, DocumentText, read_text
from leadline.sources.stores.registry import open_store

_WORTH_REREADING = 500_000
"""Rows. Fewer are sooner held than read again."""
_MOST_FILES_A_SPLIT = 256
_ROWS_A_FILE = 50_000
_UNPICKLED = ("_datasets", "_recorded", "_lock", "on_page")
_UNREAD = "Files that could not be read, and whose rows are left out"
_SNAPSHOTS = (
    "The files repeat each other's keys, as full snapshots do, so a record may count twice."
)


@dataclass(frozen=True)
class RowSplit(Split):
    """One part of a large file, or many small files."""

    parts: Sequence[tuple[MemberTable, Any]]
    schema: pa.Schema
    """Under the names in the files."""
    columns: Sequence[str]
    """The names of the schema's first fields. Any others are read only to check their types."""
    unread: Sequence[str] = ()


@dataclass(frozen=True)
class TextSplit(Split):
    text: DocumentText
    columns: Sequence[str]
    dataset: str
    ocr: Ocr | None


class FileSource(Source):
    _datasets: dict[tuple[str, ...], FileDataset]

    def __init__(self, address: Address) -> None:
        self._store = store = open_store(address)
        self._aliases = address.aliases
        self.location, self.is_local = store.location, store.is_local
        root = File(store, store.name, 0, "")
        # Asking a remote store would need a connection.
        is_file = store.is_file() if store.is_local else is_known(root)
        self.default_name = root.stem if is_file else store.name
        self._forget()

    def crawl(self, scope: CrawlScope) -> Iterator[Dataset]:
        found = Crawl(self._store, scope, self._aliases).datasets()
        self._datasets = {stored.path: stored for stored in found}
        return (stored.to_dataset(scope.source) for stored in found)

    def describe(self, dataset: Dataset) -> Dataset:
        if (stored := self._lookup(dataset)).is_assumed:
            self._datasets[dataset.path] = replace(stored, is_assumed=False)
        return self._completed(dataset).to_dataset(dataset.source)

    def assume_declared_types(self, dataset: Dataset) -> bool:
        stored = self._lookup(dataset)
        if stored.is_complete or {m.table.declares_types for m in stored.members} != {True}:
            return False
        self._datasets[dataset.path] = replace(stored, is_assumed=True)
        return True

    def real_names(self, dataset: Dataset) -> list[tuple[str, str]]:
        stored = self._listed(dataset)
        return (stored if stored.error else self._completed(dataset)).real_names

    def arrow_schema(self, dataset: Dataset) -> pa.Schema:
        return self._completed(dataset).schema

    def splits(self, dataset: Dataset, request: ReadRequest) -> Sequence[Split]:
        stored = self._completed(dataset)
        columns = stored.schema.names if request.columns is None else request.columns
        if stored.text:
            return [TextSplit(stored.text, columns, dataset.id, stored.ocr)]
        checked = [name for name in stored.schema.names if request.checked and name not in columns]
        schema = pa.schema(_field(stored, name) for name in (*columns, *checked))
        first, *others = list(_split_parts(stored.members)) or [[]]
        later = (RowSplit(parts, schema, columns) for parts in others)
        return [RowSplit(first, schema, columns, stored.unread), *later]

    def read(self, split: Split, log: ReadLog) -> Iterator[pa.RecordBatch]:
        if isinstance(split, TextSplit):
            batches = read_text(split.text, split.ocr, partial(self.on_page, split.dataset))
            yield from (batch.select(split.columns) for batch in batches)
            return
        assert isinstance(split, RowSplit)
        if split.unread:
            log.add(_UNREAD, len(split.unread), *split.unread, lost_rows=True)
        names, places = list(split.columns), range(len(split.columns))
        is_as_read = split.schema.names == names
        for member, part in split.parts:
            for batch in member.read(part, split.schema, log):
                yield batch if is_as_read else batch.select(places).rename_columns(names)

    def count_rows(self, dataset: Dataset) -> int | None:
        stored = self._lookup(dataset)
        counts = [member.table.count_rows() for member in stored.members]
        return None if stored.text or None in counts else sum(filter(None, counts))

    def estimate_rows(self, dataset: Dataset) -> int | None:
        return self.count_rows(dataset)

    def guess_rows(self, dataset: Dataset) -> int | None:
        """Rows that are lines of text are taken to be as long as those that a file starts with."""
        stored, counted = self._lookup(dataset), self.count_rows(dataset)
        if counted is not None or stored.text or not stored.members:
            return counted
        table = max((member.table for member in stored.members), key=lambda t: t.file.size)
        with table.file.reading():
            if (guess := table.guess_rows()) is not None:
                return guess
        is_lines = table.title == "delimited text" or table.file.extension in ("jsonl", "ndjson")
        if not is_lines or table.file.compression:
            return None
        with table.file.reading():
            head = table.file.head()
        lines = max(head.count(b"\n"), head.count(b"\r"))
        return lines * self.estimate_bytes(dataset) // max(len(head), 1)

    def estimate_bytes(self, dataset: Dataset) -> int:
        stored = self._lookup(dataset)
        return stored.text.file.size if stored.text else sum(m.table.size for m in stored.members)

    def is_large(self, dataset: Dataset) -> bool:
        size = sum(file.size for file in self._lookup(dataset).files)
        return size > 2 * SPLIT_BYTES or super().is_large(dataset)

    def dialect_of(self, dataset: Dataset) -> str | None:
        return next((m.table.sql_dialect for m in self._lookup(dataset).members), None)

    def cores_for(self, datasets: Sequence[Dataset]) -> int:
        stored = (self._lookup(d) for d in datasets if d.kind is DatasetKind.DOCUMENT)
        scans = sum(is_often_scanned(s.text.file.name) for s in stored if s.text and s.ocr)
        return min(scans, CORES) if scans and is_installed() else 1

    def fingerprint(self, dataset: Dataset) -> str | None:
        stored = self._lookup(dataset)
        versions = [file.version for file in stored.files]
        versions += [member.table.version for member in stored.members]
        state: tuple[object, ...] = (
            [file.path for file in stored.files],
            versions,
            stored.unread,
            stored.options,
        )
        state += (stored.ocr.fingerprint(),) if stored.ocr else ()
        return digest(*state) if all(versions) else None

    def rereads_columns(self, dataset: Dataset) -> bool:
        stored, rows = self._lookup(dataset), self.count_rows(dataset) or 0
        tables = [member.table for member in stored.members if member.table.count_rows()]
        return (
            self.is_local
            and not stored.unread
            and rows >= max(_WORTH_REREADING, _ROWS_A_FILE * len(tables))
            and all(table.is_columnar and not table.file.compression for table in tables)
        )

    def read_codes(
        self, dataset: Dataset, column: str, log: ReadLog
    ) -> Iterator[pa.DictionaryArray] | None:
        stored = self._completed(dataset)
        members, column = stored.members, stored.names_in_files.get(column, column)
        if not all(member.is_coded(column) for member in members):
            return None
        return (codes for member in members for codes in member.read_codes(column, log))

    def close(self) -> None:
        self._forget()
        self._store.close()

    def __getstate__(self) -> dict[str, Any]:
        """A split holds all that reading it needs."""
        return {name: value for name, value in vars(self).items() if name not in _UNPICKLED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget()

    def _forget(self) -> None:
        self._datasets = {}
        self._recorded: dict[FixedScope, dict[tuple[str, ...], FileDataset]] = {}
        self._lock = threading.RLock()

    def _listed(self, dataset: Dataset) -> FileDataset:
        with self._lock:
            if dataset.path not in self._datasets:
                self._find_again(dataset)
            return self._datasets[dataset.path]

    def _lookup(self, dataset: Dataset) -> FileDataset:
        stored = self._listed(dataset)
        if stored.error:
            raise DatasetError(stored.error)
        return stored

    def _find_again(self, dataset: Dataset) -> None:
        """The catalog holds neither each member's dialect nor the paths that are data."""
        scope = FixedScope.of(dataset)
        if scope not in self._recorded:
            self._recorded[scope] = {
                d.path: d for d in Crawl(self._store, scope, self._aliases).datasets()
            }
        if dataset.path not in self._recorded[scope]:
            raise DatasetError(f"{dataset.id} is no longer there. Scan its source again.")
        self._datasets[dataset.path] = self._recorded[scope][dataset.path]

    def _completed(self, dataset: Dataset) -> FileDataset:
        stored = self._lookup(dataset)
        if not (stored.is_complete or stored.is_assumed):
            is_collection = stored.kind is DatasetKind.COLLECTION
            if is_collection and repeat_keys([member.table for member in stored.members[-2:]]):
                stored = replace(stored, notes=(*stored.notes, _SNAPSHOTS))
            self._datasets[dataset.path] = stored = stored.completed()
        return stored


def _field(stored: FileDataset, name: str) -> pa.Field:
    if stored.schema.get_field_index(name) >= 0:
        return stored.schema.field(name).with_name(stored.names_in_files[name])
    if name == MEMBER_PATH:
        return pa.field(name, pa.string())
    raise NotFoundError.among(f"column of {stored.name}", name, stored.schema.names)


def _split_parts(members: Sequence[MemberTable]) -> Iterator[list[tuple[MemberTable, Any]]]:
    """A large file's parts go one to a split, and small files many to one."""
    held: list[tuple[MemberTable, Any]] = []
    size = 0
    for member in members:
        with member.reading():
            parts = member.table.parts()
        for part in parts:
            held.append((member, part))
            size += member.table.file.size if len(parts) == 1 else SPLIT_BYTES
            if size >= SPLIT_BYTES // 4 or len(held) >= _MOST_FILES_A_SPLIT:
                yield held
                held, size = [], 0
    if held:
        yield held
