"""What CREATE TABLE and ALTER TABLE declare of a table: its columns and its keys."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from leadline.sources.databases.listing import FOREIGN, PRIMARY, UNIQUE
from leadline.sources.files.dumps.statements import Span
from leadline.sources.files.dumps.tokens import SqlToken, TokenCursor, spelt

_AFTER_TYPE = (
    *("NOT", "NULL", "DEFAULT", "PRIMARY", "UNIQUE", "FOREIGN", "REFERENCES", "CHECK", "ON"),
    *("CONSTRAINT", "COLLATE", "CHARACTER SET", "CHARSET", "COMMENT", "GENERATED", "AS"),
    *("AUTO_INCREMENT", "AUTOINCREMENT", "IDENTITY", "ROWGUIDCOL", "SPARSE", "FILESTREAM"),
    *("INVISIBLE", "MASKED", "ENCRYPTED", "SRID", "COMPRESSION", "WITHOUT SYSTEM"),
)
_KEYS = ("PRIMARY KEY", "UNIQUE", "FOREIGN KEY")
_NO_COLUMNS = ("CONSTRAINT", "CHECK", "EXCLUDE USING", "PERIOD FOR", "NOT NULL", "DEFAULT", *_KEYS)
_INDEXES = ("KEY", "INDEX", "FULLTEXT", "SPATIAL", "VECTOR KEY", "VECTOR INDEX")


@dataclass
class DeclaredColumn:
    name: str
    native_type: str = ""
    nullable: bool = True
    comment: str | None = None
    collation: str | None = None
    charset: str | None = None
    default: bytes = b"NULL"
    """In SQL."""
    is_counter: bool = False
    is_generated: bool = False


class DeclaredKey(NamedTuple):
    kind: str
    columns: tuple[str, ...]
    """With an empty name for an expression."""
    parent: tuple[str, ...] = ()
    parent_columns: tuple[str, ...] = ()
    """Where there are none, it is the parent's primary key."""


@dataclass
class RowRun:
    """A few megabytes of a table's rows, from statements that all begin alike."""

    head: bytes
    line: int
    columns: tuple[str, ...]
    is_copy: bool
    spans: list[Span] = field(default_factory=list)
    """Where the rows lie in the script. Comments and other statements may stand between them."""
    size: int = 0

    def add(self, span: Span) -> None:
        start, end = span
        self.size += end - start
        if self.spans and self.spans[-1][1] == start:
            start = self.spans.pop()[0]
        self.spans.append((start, end))


@dataclass(eq=False)
class DeclaredTable:
    database: str
    schema: str
    name: str
    is_created: bool = True
    """False where the script has only its rows."""
    columns: dict[str, DeclaredColumn] = field(default_factory=dict)
    keys: list[DeclaredKey] = field(default_factory=list)
    comment: str | None = None
    collation: str | None = None
    charset: str | None = None
    is_partition: bool = False
    children: list["DeclaredTable"] = field(default_factory=list)
    """Its partitions, or the tables that inherit from it. Their rows are its rows too."""
    runs: list[RowRun] = field(default_factory=list)
    losses: list[tuple[str, int]] = field(default_factory=list)
    """Why its rows may not be the database's, each with a line of the script."""

    def column(self, name: str) -> DeclaredColumn | None:
        """By its exact name, or else in any case."""
        alike = (c for c in self.columns.values() if c.name.casefold() == name.casefold())
        return self.columns.get(name) or next(alike, None)

    def spelling(self, names: Iterable[str]) -> tuple[str, ...]:
        """As its columns spell them. A name that it lacks is empty."""
        return tuple(column.name if (column := self.column(name)) else "" for name in names)

    def family(self) -> Iterator["DeclaredTable"]:
        yield self
        for child in self.children:
            yield from child.family()

    def add(self, item: TokenCursor, has_indexes: bool) -> None:
        """A column or a constraint. Only some dialects list indexes among them."""
        if item.sees(*_NO_COLUMNS) or (has_indexes and item.sees(*_INDEXES)):
            self._add_constraint(item)
        else:
            self.add_column(item)

    def add_column(self, item: TokenCursor) -> None:
        """One of the same name is replaced."""
        name = item.name()
        native_type = spelt(list(map(_unquoted, item.until(*_AFTER_TYPE))))
        known = self.column(name)
        column = DeclaredColumn(known.name if known else name, native_type.decode(errors="replace"))
        column.is_counter = "serial" in column.native_type.lower()
        self.columns[column.name] = column
        while item:
            self._add_option(column, item)

    def _add_option(self, column: DeclaredColumn, item: TokenCursor) -> None:
        own = (column.name,)
        if item.take("NOT NULL"):
            column.nullable = False
        elif item.take("PRIMARY KEY"):
            self.keys.append(DeclaredKey(PRIMARY, own))
        elif item.take("UNIQUE"):
            self.keys.append(DeclaredKey(UNIQUE, own))
        elif item.take("REFERENCES"):
            self.keys.append(_reference(own, item))
        elif item.take("COLLATE"):
            column.collation = item.dotted_name()[-1]
        elif item.take("CHARACTER SET", "CHARSET"):
            column.charset = item.name()
        elif item.take("COMMENT"):
            column.comment = item.next().text
        elif item.take("AUTO_INCREMENT", "AUTOINCREMENT", "IDENTITY", "AS IDENTITY"):
            column.is_counter = True
        elif item.take("AS"):
            column.is_generated = True
        elif item.take("DEFAULT"):
            column.default = spelt([item.next(), *item.until(*_AFTER_TYPE)])
        elif not item.take("SET DEFAULT", "BY DEFAULT"):
            item.next()

    def _add_constraint(self, item: TokenCursor) -> None:
        if item.take("CONSTRAINT") and not item.sees(*_KEYS):
            item.next()
        if item.take("PRIMARY KEY"):
            self.keys.append(DeclaredKey(PRIMARY, key_columns(item)))
        elif item.take("UNIQUE"):
            self.keys.append(DeclaredKey(UNIQUE, key_columns(item)))
        elif item.take("FOREIGN KEY"):
            columns = key_columns(item)
            item.take("REFERENCES")
            self.keys.append(_reference(columns, item))
        elif item.take("DEFAULT"):  # As SQL Server adds them.
            default = spelt(item.until("FOR"))
            if item.take("FOR") and (column := self.column(item.name())):
                column.default = default


def key_columns(item: TokenCursor) -> tuple[str, ...]:
    """Those in the next brackets. A key that is made from an index has none."""
    while item and item.peek().kind != "group":
        item.next()
    return tuple(map(_key_column, item.items())) if item else ("",)


def _key_column(part: TokenCursor) -> str:
    """After its name may come an order, a collation, or the length of a prefix."""
    first, second = part.peek(), part.peek(1)
    is_call = second.kind == "group" and [token.kind for token in second.items] != ["number"]
    return "" if first.kind == "group" or second.kind == "sign" or is_call else first.text


def _reference(columns: tuple[str, ...], item: TokenCursor) -> DeclaredKey:
    parent = item.dotted_name()
    named = key_columns(item) if item.peek().kind == "group" else ()
    return DeclaredKey(FOREIGN, columns, parent, named)


def _unquoted(token: SqlToken) -> SqlToken:
    """SQL Server puts the names of types in square brackets."""
    is_bracketed = token.source.startswith(b"[") and token.kind == "name"
    return SqlToken("word", token.value, is_spaced=token.is_spaced) if is_bracketed else token
