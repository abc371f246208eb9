"""Read-only SQL over a lake. DuckDB is handed the tables, and may open no file of its own."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow.fs import LocalFileSystem

from leadline.arrays.text import json_values
from leadline.arrays.types import python_values
from leadline.lake.history import OWN_FIELDS
from leadline.lake.root import LakeRoot, table_name
from leadline.lake.tables.state import Content, DataFile
from leadline.lake.tables.table import TargetTable
from leadline.lake.views import relations, view_statements
from leadline.model.errors import suggestion
from leadline.model.loads import LakeError
from leadline.model.names import free_name
from leadline.model.quoting import quoted
from leadline.storage.folders import DiskFolder

Visible = Mapping[str, Collection[str] | None]
"""The tables that a query may see, by path, each with its columns or with None for all."""
Screen = Callable[[str, pa.Array], pa.Array]
"""Given a column's name and some of its values, returns what a query may see in their place."""

_SCREENED_ROWS, _STREAMED_ROWS = 16_384, 131_072
_CONFIG: dict[str, Any] = {
    "temp_directory": "",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
_FILE_FORMATS = {"parquet": ds.ParquetFileFormat, "orc": ds.OrcFileFormat}
_SEALED = ("timezone = 'UTC'", "enable_external_access = false", "lock_configuration = true")
_LISTS_TABLES = re.compile(r"\bshow\b|information_schema|duckdb_")
_NO_SUCH_TABLE = re.compile(r"^Catalog Error: Table with name (.+) does not exist!")
_QUOTES_NO_VALUE = (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException)
_LATE_ERRORS: Mapping[str, type[duckdb.Error]] = {
    "Conversion": duckdb.ConversionException,
    "Out of Memory": duckdb.OutOfMemoryException,
}


def run_query(
    lake: LakeRoot,
    sql: str,
    visible: Visible | None = None,
    limit: int | None = None,
    seconds: float | None = None,
    memory: int | None = None,
    screen: Screen | None = None,
) -> pa.Table:
    with _answer(lake, sql, visible, seconds, memory, screen) as answer:
        return (answer if limit is None else answer.limit(limit)).to_arrow_table()


def stream_query(lake: LakeRoot, sql: str) -> Iterator[pa.Table]:
    """The answer a part at a time. The first part has only its columns."""
    with _answer(lake, sql) as answer:
        reader = answer.to_arrow_reader(_STREAMED_ROWS)
        yield reader.schema.empty_table()
        try:
            yield from (pa.table(batch) for batch in reader)
        except OSError as error:  # Arrow passes on only the text of DuckDB's error.
            kind = str(error).partition(" Error: ")[0]
            raise _LATE_ERRORS.get(kind, duckdb.Error)(str(error)) from error


@contextmanager
def _answer(
    lake: LakeRoot,
    sql: str,
    visible: Visible | None = None,
    seconds: float | None = None,
    memory: int | None = None,
    screen: Screen | None = None,
) -> Iterator[duckdb.DuckDBPyRelation]:
    paths = lake.require_tables() if visible is None else [p for p in lake.paths() if p in visible]
    paths = _as_spelt(paths, sql)
    config = _CONFIG | ({"memory_limit": f"{memory}B"} if memory else {})
    with duckdb.connect(config=config) as database:
        timer = threading.Timer(seconds or 0, database.interrupt)
        try:
            _require_one_select(sql)
            spelt = sql.casefold().replace('""', '"')
            _register(database, lake, paths, spelt, visible or {}, screen)
            for setting in _SEALED:
                database.execute(f"set {setting}")
            if seconds:
                timer.start()
            yield database.sql(sql)
        except duckdb.Error as error:
            raise _explained(error, paths) from error
        finally:
            timer.cancel()


def json_rows(answer: pa.Table) -> list[dict[str, Any]]:
    """Whole numbers are numbers, other decimals are exact text, and no name is used twice."""
    columns: dict[str, list[Any]] = {}
    for name, column in zip(answer.column_names, answer.columns, strict=True):
        columns[free_name(name, columns) if name in columns else name] = _json(column)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _json(column: pa.ChunkedArray) -> list[Any]:
    if pa.types.is_interval(column.type):
        return [span and _iso_duration(*span) for span in column.to_pylist()]
    if pa.types.is_nested(column.type):
        return [value for chunk in column.chunks for value in python_values(chunk)]
    values = [value for chunk in column.chunks for value in json_values(chunk)]
    is_whole = pa.types.is_decimal(column.type) and column.type.scale <= 0
    return [value and int(value) for value in values] if is_whole else values


def _iso_duration(months: int, days: int, nanoseconds: int) -> str:
    return f"P{months}M{days}DT{Decimal(nanoseconds).scaleb(-9).normalize():f}S"


def _as_spelt(paths: list[str], sql: str) -> list[str]:
    """Of tables whose names differ only in case, keeps the one that the query spells.

    DuckDB ignores case, so it cannot be given both.
    """
    uses = Counter(path.casefold() for path in paths)
    return [
        path
        for path in paths
        if uses[path.casefold()] == 1
        or re.search(rf"(?<!\w){re.escape(table_name(path))}(?!\w)", sql)
    ]


def _require_one_select(sql: str) -> None:
    # Parsing some pragmas reads files, so it too is done where none can be opened.
    with duckdb.connect(config={"enable_external_access": False}) as parser:
        kinds = [statement.type for statement in parser.extract_statements(sql)]
    if kinds != [duckdb.StatementType.SELECT]:
        raise LakeError("A query is one SELECT statement. It cannot change anything.")


def _register(
    database: duckdb.DuckDBPyConnection,
    lake: LakeRoot,
    paths: list[str],
    sql: str,
    visible: Visible,
    screen: Screen | None,
) -> None:
    def is_wanted(name: str) -> bool:
        return name.casefold() in sql or bool(_LISTS_TABLES.search(sql))

    for relation in relations(lake, paths, is_wanted):
        if (dataset := _dataset(relation.table, visible.get(relation.path))).schema.names:
            own = min(relation.names, key=len)
            database.register(own[0], _Screened(dataset, screen) if screen else dataset)
            others = [name for name in relation.names if name != own]
            for statement in view_statements(others, f"from temp.main.{quoted(own[0])}"):
                database.execute(statement)


@dataclass(frozen=True)
class _Screened:
    """A table whose columns pass a screen before DuckDB sees it. Each scan gets a new stream."""

    _dataset: ds.Dataset
    _screen: Screen

    def __arrow_c_schema__(self) -> object:
        return self._dataset.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        reader = pa.RecordBatchReader.from_batches(self._dataset.schema, self._batches())
        return reader.__arrow_c_stream__(requested_schema)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        for batch in self._dataset.to_batches(batch_size=_SCREENED_ROWS):
            columns = map(self._screen, batch.schema.names, batch.columns)
            yield pa.record_batch(list(columns), schema=batch.schema)


def _dataset(table: TargetTable, columns: Collection[str] | None) -> ds.Dataset:
    content, folder = table.content, table.data
    assert content
    schema = content.schema if columns is None else _limited(content, columns)
    format = _FILE_FORMATS[table.capabilities.file_type]()

    def fragment(file: DataFile) -> ds.Fragment:
        partition = _partition(file, schema)
        if isinstance(folder, DiskFolder):
            return format.make_fragment(str(folder.path / file.path), LocalFileSystem(), partition)
        return format.make_fragment(folder.open(file.path), partition_expression=partition)

    return ds.FileSystemDataset(list(map(fragment, content.files)), schema, format)


def _limited(content: Content, columns: Collection[str]) -> pa.Schema:
    derived = (level.name for level in content.state.layout.levels if level.column in columns)
    shown = {*columns, *derived, *(OWN_FIELDS.names if not content.state.source_types else ())}
    return pa.schema(field for field in content.schema if field.name in shown)


def _partition(file: DataFile, schema: pa.Schema) -> ds.Expression:
    known = ds.scalar(True)
    for name, text in file.partition.items():
        if name in schema.names:
            value = pa.scalar(text, pa.string()).cast(schema.field(name).type)
            known &= ds.field(name).is_null() if text is None else ds.field(name) == value
    return known


def _explained(error: duckdb.Error, paths: list[str]) -> LakeError:
    if not (missing := _NO_SUCH_TABLE.search(str(error))):
        return LakeError(_sentence(error))
    name = missing[1]
    namesakes = [path for path in paths if table_name(path).casefold() == name.casefold()]
    if len(namesakes) > 1:
        choices = ", ".join(map(quoted, namesakes))
        return LakeError(f"Several tables are named {name}. Use a path: {choices}.")
    if namesakes:
        return LakeError(f"No load of {namesakes[0]} has finished, or it is not in that schema.")
    hint = suggestion(name, map(table_name, paths))
    return LakeError(f"The lake has no table named {name!r}.{hint}")


def _sentence(error: duckdb.Error) -> str:
    if isinstance(error, _QUOTES_NO_VALUE):
        return " ".join(str(error).partition("\n\nLINE")[0].split())
    if isinstance(error, duckdb.InterruptException):
        return "The query ran out of time. Narrow it."
    if isinstance(error, duckdb.OutOfMemoryException):
        return "The query ran out of memory. Narrow it."
    if isinstance(error, duckdb.PermissionException):
        return "A query can read only the lake's tables."
    if isinstance(error, duckdb.ConversionException):
        return "A value does not fit the type that the query needs. `try_cast` makes it null."
    kind = type(error).__name__.removesuffix("Exception")
    return f"The query failed ({kind}). Set LEADLINE_DEBUG=1 to see why."
