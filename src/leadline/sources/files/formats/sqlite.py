"""SQLite files in a scanned folder, read by the source for databases."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from leadline.model.datasets import Dataset
from leadline.model.errors import DatasetError, SourceError
from leadline.model.reading import ReadLog, ReadRequest
from leadline.sources.base import Address, WholeScope
from leadline.sources.databases.dialects.sqlite import SQLite
from leadline.sources.databases.source import DatabaseSource
from leadline.sources.files.file import File, stat_fingerprint
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import DocumentText, Field, Found, Table, placed


@dataclass(frozen=True, kw_only=True)
class SqliteTable(Table):
    title = "SQLite"
    is_collectable = False

    inner: Dataset

    @property
    def version(self) -> str:
        """Committed rows may lie in the write-ahead log alone. Readers touch an empty one."""
        log = stat_fingerprint(self.file.store.local_path(f"{self.file.path}-wal"))
        return f"{self.file.version} {log if log and log[0] else ''}"

    @property
    def sql_dialect(self) -> str:
        return SQLite.sqlglot

    def complete(self, room: int) -> Table:
        with _open(self.file) as source:
            inner = source.describe(self.inner)
            return replace(self, inner=inner, fields=_fields(inner, source.arrow_schema(inner)))

    def read(self, part: None, columns: Sequence[str], log: ReadLog) -> Iterator[pa.RecordBatch]:
        with _open(self.file) as source:
            for split in source.splits(self.inner, ReadRequest(columns=tuple(columns) or None)):
                yield from source.read(split, log)

    def declare(self, dataset: Dataset) -> Dataset:
        keys = tuple(replace(key, parent=key.parent[-1:]) for key in self.inner.foreign_keys)
        return replace(placed(self.inner, dataset), foreign_keys=keys)


class _InMemory(SQLite):
    """A file that is packed, or not on this machine."""

    def __init__(self, file: File) -> None:
        super().__init__(Address(file.redacted_path[-1], connections=1))
        self._stored = file

    def open_file(self) -> sqlite3.Connection:
        content = bytearray(self._stored.content())
        content[18:20] = b"\1\1"  # SQLite opens no image that is marked as having a log.
        connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        connection.deserialize(content)
        return connection


def inspect(file: File, options: FileOptions) -> list[Found]:
    try:
        with _open(file) as source:
            listed = list(source.tables(WholeScope()))
    except SourceError as error:
        raise DatasetError(str(error)) from error
    tables = [SqliteTable(file=file, fields=(), sheet=d.name, inner=d) for d in listed]
    return [*tables] or [DocumentText(file)]


def _open(file: File) -> DatabaseSource:
    if file.local_path is None or file.compression:
        return DatabaseSource(_InMemory(file))
    return DatabaseSource(SQLite(Address(str(file.local_path))))


def _fields(dataset: Dataset, schema: pa.Schema) -> tuple[Field, ...]:
    pairs = zip(dataset.columns, schema, strict=True)
    return tuple(Field(c.name, f.type, c.native_type, c.untyped) for c, f in pairs)
