"""SQL dumps: a dataset for each table, and a document of the other statements."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa

from leadline.model.errors import DatasetError
from leadline.model.wording import some
from leadline.sources.base import DOCUMENT_SCHEMA
from leadline.sources.databases.listing import (
    FOREIGN,
    PRIMARY,
    ColumnRow,
    KeyRow,
    Listing,
    TableRow,
)
from leadline.sources.encodings import NOT_TEXT
from leadline.sources.files.dumps.cells import Notation
from leadline.sources.files.dumps.declarations import DeclaredColumn, DeclaredTable, RowRun
from leadline.sources.files.dumps.flavor import Flavor
from leadline.sources.files.dumps.literals import evaluate
from leadline.sources.files.dumps.mysql import MysqlDump
from leadline.sources.files.dumps.outline import DumpOutline, Passage
from leadline.sources.files.dumps.postgresql import PostgresqlDump
from leadline.sources.files.dumps.schema import DumpSchema
from leadline.sources.files.dumps.script import DumpScript
from leadline.sources.files.dumps.sqlite import SqliteDump
from leadline.sources.files.dumps.sqlserver import SqlServerDump
from leadline.sources.files.dumps.table import DumpTable
from leadline.sources.files.file import BLOCK_BYTES, File
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import DocumentText, Found

_FLAVORS = (PostgresqlDump, MysqlDump, SqlServerDump, SqliteDump)
_SHOWN = 5


def inspect(file: File, options: FileOptions) -> list[Found]:
    """A script that writes no rows is a document, unless a dump program wrote it."""
    try:
        script = DumpScript.of(file, options.encoding)
    except DatasetError as error:
        if str(error) != NOT_TEXT:
            raise
        return [DocumentText(file)]
    flavor = _flavor(script.head)
    outline = DumpOutline(script, flavor)
    if not (outline.writes_rows or any(start.search(script.head) for start, _ in flavor.frames)):
        return [DocumentText(file)]
    found: list[Found] = [*_Tables(script, flavor, outline.schema)]
    if outline.passages or not found:
        found.append(DocumentText(file, partial(_other_text, script, outline.passages)))
    return found


def _flavor(head: bytes) -> Flavor:
    """The one whose sign comes first, since later ones may be within values."""
    places = {each: found.start() for each in _FLAVORS if (found := each.signs.search(head))}
    return min(places, key=places.__getitem__, default=PostgresqlDump)(head)


class _Tables:
    def __init__(self, script: DumpScript, flavor: Flavor, schema: DumpSchema) -> None:
        self._script, self._flavor, self._schema = script, flavor, schema
        is_system = flavor.dialect.is_system
        self._tables = [t for t in schema.tables.values() if t.columns and not t.is_partition]
        self._has_databases = len({t.database for t in self._tables if not is_system(t.schema)}) > 1

    def __iter__(self) -> Iterator[DumpTable]:
        return map(self._table, self._tables)

    def _namespace(self, table: DeclaredTable) -> tuple[str, ...]:
        parts = table.database * self._has_databases, table.schema * self._schema.names_schemas
        return tuple(filter(None, parts))

    def _table(self, table: DeclaredTable) -> DumpTable:
        family = list(table.family())
        runs = [run for each in family for run in each.runs]
        given = set().union(*{run.columns for run in runs} or [table.columns])
        absent = [n for n, c in table.columns.items() if n not in given and self._is_computed(c)]
        kept = [name for name in table.columns if name not in absent]
        [inner] = self._listing(table, kept).datasets("", _path)
        return DumpTable(
            file=self._script.file,
            fields=(),
            sheet=table.name,
            namespace=self._namespace(table),
            layout={"format": self._flavor.title, "encoding": self._script.encoding.name},
            encoding=self._script.encoding,
            notes=tuple(self._notes(table, absent, runs)),
            script=self._script,
            flavor=self._flavor,
            inner=inner,
            runs=runs,
            defaults={n: c.default for n, c in table.columns.items() if not c.is_counter},
            losses=[loss for each in family for loss in each.losses],
        ).typed({})

    def _is_computed(self, column: DeclaredColumn) -> bool:
        """Whether only the database knows its value in a row that leaves it out."""
        notation, default = evaluate(column.default, self._flavor.syntax)
        is_unknown = notation is Notation.EXPRESSION or (default is None and not column.nullable)
        return column.is_generated or column.is_counter or is_unknown

    def _notes(self, table: DeclaredTable, absent: list[str], runs: list[RowRun]) -> Iterator[str]:
        if absent:
            listed = some(absent, _SHOWN)
            yield f"Columns that the database computes, and the dump does not hold: {listed}."
        for name, column in table.columns.items() if runs else ():
            yield from self._flavor.type_notes(name, self._native_type(column.native_type))

    def _native_type(self, declared: str) -> str:
        name = re.sub(r'["\[\]]', "", declared) if not declared.endswith("[]") else declared
        return self._flavor.native_type(self._schema.domains.get(name, declared))

    def _listing(self, table: DeclaredTable, kept: Sequence[str]) -> Listing:
        primary = _primary_key(table) if self._flavor.keys_forbid_nulls else ()
        columns = [
            ColumnRow(
                "",
                table.name,
                column.name,
                self._native_type(column.native_type),
                column.nullable and column.name not in primary,
                column.comment,
                self._flavor.collation(column, table),
            )
            for column in map(table.columns.__getitem__, kept)
        ]
        row = TableRow("", table.name, False, table.comment)
        return Listing([row], columns, list(self._keys(table)))

    def _keys(self, table: DeclaredTable) -> Iterator[KeyRow]:
        """A unique key does not cover the rows of tables that inherit from its table."""
        is_inherited = any(not child.is_partition for child in table.children)
        for number, key in enumerate(table.keys):
            row = KeyRow("", table.name, str(number), key.kind, "")
            own = table.spelling(key.columns)
            if key.kind != FOREIGN:
                yield from (row._replace(column=name) for name in own if not is_inherited)
            elif parent := self._schema.find(key.parent, table):
                theirs = parent.spelling(key.parent_columns) or _primary_key(parent)
                schema = "\0".join(self._namespace(parent))
                row = row._replace(parent_schema=schema, parent_table=parent.name)
                if len(theirs) == len(own) and all(theirs):
                    pairs = zip(own, theirs, strict=True)
                    yield from (row._replace(column=a, parent_column=b) for a, b in pairs)


def _primary_key(table: DeclaredTable) -> tuple[str, ...]:
    return next((table.spelling(key.columns) for key in table.keys if key.kind == PRIMARY), ())


def _path(namespace: str, table: str) -> tuple[str, ...]:
    return (*filter(None, namespace.split("\0")), table)


def _other_text(script: DumpScript, passages: Sequence[Passage]) -> Iterator[pa.RecordBatch]:
    rows: list[tuple[str, str | None, str | None]] = []
    size = 0
    for span, line, problem in passages:
        rows += [(f"line {line}", None, problem)] if problem else []
        for block in script.lines(*span):
            rows.append((f"line {line}", block.decode(errors="replace"), None))
            if (size := size + len(block)) >= BLOCK_BYTES:
                yield pa.record_batch(list(zip(*rows, strict=True)), schema=DOCUMENT_SCHEMA)
                rows, size = [], 0
    if rows:
        yield pa.record_batch(list(zip(*rows, strict=True)), schema=DOCUMENT_SCHEMA)
