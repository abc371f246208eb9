"""Any database with a JDBC driver. Its SQL is that of the dialect that its URL names, if any."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from functools import cached_property
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from leadline.model.datasets import Column, ColumnType
from leadline.model.errors import SettingsError
from leadline.sources.base import Address, CrawlScope
from leadline.sources.databases import readings as r
from leadline.sources.databases import urls
from leadline.sources.databases.connections import Connections
from leadline.sources.databases.dialect import FETCH_FIRST, Dialect
from leadline.sources.databases.dialects import jdbc_bridge
from leadline.sources.databases.dialects.jdbc_bridge import column_type
from leadline.sources.databases.dialects.other import Other
from leadline.sources.databases.dialects.registry import dialect_for
from leadline.sources.databases.listing import (
    FOREIGN,
    PRIMARY,
    UNIQUE,
    ColumnRow,
    KeyRow,
    Listing,
    TableRow,
    not_listed,
)
from leadline.sources.databases.readings import Readings
from leadline.sources.databases.reflection import Cause

_LOGIN_PASSWORD = re.compile(r"(?<=//)([^/:@;?]*):([^;?]*)(?=@)|(?<=:)([^:/@]+)/(.*)(?=@)")
"""As in `//user:password@host`, or Oracle's `user/password@host`."""

_KINDS = ("TABLE", "BASE TABLE", "PARTITIONED TABLE", "EXTERNAL TABLE", "VIEW", "MATERIALIZED VIEW")
_TABLE = ("TABLE_CAT", "TABLE_SCHEM", "TABLE_NAME")
_COLUMN = ("COLUMN_NAME", "TYPE_NAME", "DATA_TYPE", "IS_NULLABLE", "REMARKS")
_REFERENCE = ("FKCOLUMN_NAME", "PKTABLE_CAT", "PKTABLE_SCHEM", "PKTABLE_NAME", "PKCOLUMN_NAME")


class _Standard(Dialect):
    limit = FETCH_FIRST
    random = "{fn rand()}"  # JDBC's escape, which each driver translates.


class _Derby(_Standard):
    def respelt(self, node: Any) -> Any:
        """It has `year(x)` and its kin in the place of EXTRACT."""
        from sqlglot import exp

        if isinstance(node, exp.Extract):
            return exp.Anonymous(this=node.name, expressions=[node.expression])
        return super().respelt(node)


class Jdbc(Dialect):
    title = "JDBC"
    extra = "jdbc"

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        scheme = address.url.split(":")[1]
        named = _Derby if scheme == "derby" else dialect_for(scheme)
        if named.is_local:
            raise SettingsError(f"Give the path of a {named.title} file: it needs no JDBC driver.")
        self._syntax = syntax = (_Standard if named is Other else named)(address)
        syntax.real_name = lambda name: self.real_name(name)
        self.sqlglot, self.system_schemas = syntax.sqlglot, syntax.system_schemas
        self.quotes, self.text_cast, self.count = syntax.quotes, syntax.text_cast, syntax.count
        self.random, self.enforces_keys = syntax.random, syntax.enforces_keys
        self.row_security, self.sizes = syntax.row_security, syntax.sizes
        self.is_warehouse, self.unenforced = syntax.is_warehouse, syntax.unenforced

    @cached_property
    def location(self) -> str:
        bare = urls.without_secret_pairs(self.address.url).rstrip("?&;,")
        return _LOGIN_PASSWORD.sub(lambda found: found[1] or found[3] or "", bare)

    @property
    def default_name(self) -> str:
        named = re.search(r"\bdatabase(?:name)?=(\w+)", self.location, re.IGNORECASE)
        path = re.split("[?;]", self.location)[0].rstrip("/")
        return named[1] if named else re.split("[/:@]", re.sub(r":\d+$", "", path))[-1]

    @property
    def password(self) -> str | None:
        return super().password if self.address.password else None

    def secrets(self) -> Iterator[str]:
        url = self.address.url
        yield self.password or ""
        yield from (found[2] or found[4] for found in _LOGIN_PASSWORD.finditer(url))
        yield from urls.secrets_among({"url": (url, unquote(url)), "options": self.address.options})

    def connect(self) -> Any:
        properties = self.options | ({"password": self.password} if self.password else {})
        jars = properties.pop("jars", None)
        return jdbc_bridge.connect(self.address.url, properties, jars, self.timeout)

    def error_code(self, error: Any) -> str:
        return str(error.getSQLState() or "") if hasattr(error, "getSQLState") else ""

    def listing(self, connections: Connections, scope: CrawlScope) -> Listing:
        def wanted(schema: str, table: str) -> bool:
            return not self.is_system(schema) and scope.includes(schema, table)

        return connections.run(lambda _, cursor: list_tables(cursor.java, wanted, self.cause))

    def readings(self, native_type: str) -> Readings:
        """The listing has typed the columns, by what the driver says of them."""
        return [r.TEXT]

    def declared_type(self, column: Column) -> pa.DataType:
        native = column.native_type.lower() if column.untyped else ""
        if not re.search("date|timestamp", native):
            return r.TEXT.arrow
        is_zoned = re.search("tz|with (local )?time zone|offset", native)
        return (r.INSTANT if is_zoned else r.DATE if native == "date" else r.TIMESTAMP).arrow

    def statement(self, sql: str) -> str:
        return self._syntax.statement(sql)

    def comparable(self, ours: Column, theirs: Column) -> bool:
        return self._syntax.comparable(ours, theirs)

    def respelt(self, node: Any) -> Any:
        return self._syntax.respelt(node)

    def row_hash(self, values: Mapping[str, Column]) -> str | None:
        return self._syntax.row_hash(values)

    def limited(self, select: str, rows: int) -> str:
        return self._syntax.limited(select, rows)

    def shuffled(self, select: str, rows: int) -> str:
        return self._syntax.shuffled(select, rows)


def list_tables(connection: Any, wanted: Callable[[str, str], bool], cause: Cause) -> Listing:
    """A database without schemas, such as MySQL, has its catalog stand for one."""
    metadata, listing = connection.getMetaData(), Listing()
    everything = connection.getCatalog() or None, None, "%"
    tables = _rows(metadata.getTables(*everything, None), *_TABLE, "TABLE_TYPE", "REMARKS")
    for catalog, schema, table, kind, comment in tables:
        place = schema or catalog or "", table
        if kind in _KINDS and wanted(*place):
            notes = []
            try:
                listing.keys += _keys(metadata, place, catalog, schema, table)
            except Exception as error:  # Not every driver tells of keys.
                notes += [] if "VIEW" in kind else [not_listed("keys", cause(error))]
            listing.tables.append(TableRow(*place, "VIEW" in kind, comment, notes=tuple(notes)))
    columns = _rows(metadata.getColumns(*everything, "%"), *_TABLE, *_COLUMN)
    for catalog, schema, table, name, native, code, nullable, comment in columns:
        kind = column_type(int(code), native)
        # Drivers differ on precision and zones. The text is exact, and discovery types it.
        untyped = kind in (ColumnType.DECIMAL, ColumnType.TIMESTAMP)
        row = ColumnRow(schema or catalog or "", table, name, native, nullable != "NO", comment)
        listing.columns.append(
            row._replace(type=ColumnType.TEXT if untyped else kind, untyped=untyped)
        )
    return listing


def _keys(metadata: Any, place: tuple[str, str], *table: str) -> Iterator[KeyRow]:
    primary = _rows(metadata.getPrimaryKeys(*table), "KEY_SEQ", "COLUMN_NAME")
    for _, column in sorted(primary, key=lambda row: int(row[0])):
        yield KeyRow(*place, "", PRIMARY, column)
    references = _rows(metadata.getImportedKeys(*table), "FK_NAME", *_REFERENCE)
    for name, column, catalog, schema, parent, key in references:
        yield KeyRow(*place, name or parent, FOREIGN, column, schema or catalog or "", parent, key)
    indexes = metadata.getIndexInfo(*table, True, True)
    for name, column, condition in _rows(indexes, "INDEX_NAME", "COLUMN_NAME", "FILTER_CONDITION"):
        if name and not condition:
            yield KeyRow(*place, name, UNIQUE, column)


def _rows(results: Any, *names: str) -> list[list[Any]]:
    with closing(results):
        return [list(map(results.getString, names)) for _ in iter(results.next, False)]
