"""Microsoft Access databases, with their descriptions, keys and relationships."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa

from leadline.arrays.types import json_text
from leadline.model.datasets import Dataset, DatasetKind, ForeignKey
from leadline.model.errors import MissingExtraError
from leadline.model.reading import ReadLog
from leadline.sources.files.file import File
from leadline.sources.files.formats.decoded import MISSING_ROWS, DecodedTable, by_column
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import DocumentText, Field, Found

try:
    from pyopenvba.access import AccessDatabase
except ImportError:
    raise MissingExtraError("Reading Access databases", "access") from None

_TYPES = {
    **dict.fromkeys(("Byte", "Integer", "Long", "BigInt"), pa.int64()),
    **dict.fromkeys(("Text", "Memo", "GUID", "Complex"), pa.string()),
    "Boolean": pa.bool_(),
    "Currency": pa.decimal128(19, 4),
    "Single": pa.float32(),
    "Double": pa.float64(),
    "DateTime": pa.timestamp("us"),
}
_DECIMAL_DIGITS = 28
_VERSION_AT = 20
_ACCESS_97 = "It is from Access 97 or earlier. Save it in a later format."
_ATTACHMENTS = "Rows with files attached in {}, of which only the names are read"


@dataclass(frozen=True, kw_only=True)
class AccessTable(DecodedTable):
    title = "Access"
    is_collectable = False

    comment: str | None
    primary_key: tuple[str, ...]
    unique_keys: tuple[tuple[str, ...], ...]
    foreign_keys: tuple[ForeignKey, ...]

    def decode(self, log: ReadLog) -> Iterator[Sequence[pa.Array]]:
        table, done = _open(self.file).table(self.sheet), 0
        kinds = [_type(column) for column in table.columns]
        spell = {column.name: str for column in table.columns if column.type_name == "GUID"}
        rows = (
            [spell[n](v) if v is not None and n in spell else v for n, v in row.items()]
            for row in map(partial(_with_lists, table, table.complex_columns(), log), table.rows())
        )
        for columns in by_column(rows):
            done += len(columns[0])
            yield list(map(pa.array, columns, kinds))
        if done < table.row_count:
            log.add(MISSING_ROWS, table.row_count - done, lost_rows=True)

    def declare(self, dataset: Dataset) -> Dataset:
        return replace(
            dataset,
            kind=DatasetKind.TABLE,
            comment=self.comment,
            primary_key=self.primary_key,
            unique_keys=self.unique_keys,
            foreign_keys=self.foreign_keys,
        )


def inspect(file: File, options: FileOptions) -> list[Found]:
    if file.head()[_VERSION_AT] == 0:
        return [DocumentText.unread(file, _ACCESS_97)]
    database = _open(file)
    relationships = database.relationships()
    tables: list[Found] = [_table(file, table, relationships) for table in database.tables()]
    return tables or [DocumentText(file)]


@lru_cache(1)
def _open(file: File) -> Any:
    return AccessDatabase(file.content())


def _table(file: File, table: Any, relationships: Sequence[Any]) -> AccessTable:
    primary = tuple(table.primary_key.column_names) if table.primary_key else ()
    unique = {tuple(index.column_names) for index in table.indexes if index.unique}
    lists = {column.name for column in table.columns if column.type_name == "Complex"}
    return AccessTable(
        file=file,
        sheet=table.name,
        fields=tuple(_field(table, column) for column in table.columns),
        comment=table.properties().get("Description") or None,
        primary_key=primary,
        unique_keys=tuple(sorted(key for key in unique - {primary} if lists.isdisjoint(key))),
        foreign_keys=tuple(
            ForeignKey(each.columns, (each.referenced_table,), each.referenced_columns)
            for each in relationships
            if each.table == table.name
        ),
    )


def _field(table: Any, column: Any) -> Field:
    comment = table.column_properties(column.name).get("Description") or None
    return Field(column.name, _type(column), column.type_name, False, comment)


def _type(column: Any) -> pa.DataType:
    if column.type_name == "Decimal":
        return pa.decimal128(max(column.precision, _DECIMAL_DIGITS), column.scale)
    return _TYPES.get(column.type_name, pa.binary())


def _with_lists(
    table: Any, lists: Sequence[Any], log: ReadLog, row: dict[str, Any]
) -> dict[str, Any]:
    """A column of several values holds only a key to them. They become a JSON list."""
    for column in lists:
        name, key = column.column, row[column.column]
        if key is None:
            continue
        if not column.is_attachment:
            values = table.multi_values(name, key)
        elif values := [attached.name for attached in table.attachments(name, key)]:
            log.add(_ATTACHMENTS.format(name), lost_rows=True)
        row[name] = json_text(values) if values else None
    return row
