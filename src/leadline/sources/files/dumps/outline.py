"""One pass over a script: its tables, where their rows lie, and what else it holds."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from leadline.model.errors import DatasetError
from leadline.model.names import has_email
from leadline.sources import limits
from leadline.sources.databases.listing import UNIQUE
from leadline.sources.documents.pieces import may_be_personal
from leadline.sources.files.dumps.declarations import (
    DeclaredColumn,
    DeclaredKey,
    DeclaredTable,
    RowRun,
    key_columns,
)
from leadline.sources.files.dumps.flavor import Flavor
from leadline.sources.files.dumps.script import DumpScript
from leadline.sources.files.dumps.statements import (
    RUN_BYTES,
    Comments,
    RowBlock,
    Span,
    Splitter,
    SqlStatement,
)
from leadline.sources.files.dumps.syntax import pattern
from leadline.sources.files.dumps.tokens import (
    TokenCursor,
    UnreadableError,
    parted,
    spelt,
    tokenize,
)

UNREAD = "Statements that could not be read, or that only a database can carry out"
MAY_BE_CUT = "The dump breaks off where rows of this table may have followed"

_NO_END = "The dump is cut short: the lines that end such a dump are missing."
_NOT_RUN = "A statement could not be read, or only a database can carry it out."
_REPLACED = "A later statement drops or replaces the table of these rows, so they are left out."
_LARGE_OBJECT = "Large objects are not searched."

_ROUTINE = pattern(
    r"(?:SET|USE|GRANT|REVOKE|LOCK|UNLOCK|BEGIN|START|COMMIT|END|PRAGMA|ANALYZE|VACUUM|PRINT|IF"
    r"|ELSE|FLUSH|CHANGE|RESET|DBCC|CLUSTER|REINDEX|SAVEPOINT|RELEASE|REFRESH|DROP|COMMENT)\b"
    r"|SELECT\s+(?:\*\s+FROM\s+)?(?:pg_catalog\.|setval)|DO\s+SETVAL"
    r"|ALTER\b.*\bOWNER\s+TO\b|\\(?!i|copy)"
    r"|(?:CREATE|ALTER)\s+(?:\w+\s+){0,2}"
    r"(?:INDEX|SEQUENCE|SCHEMA|DATABASE|EXTENSION|TYPE|COLLATION|STATISTICS|PRIVILEGES)\b"
)
"""Statements that hold nothing to search."""
_WRITES_NO_ROWS = pattern(
    r"(?:CREATE|ALTER|DECLARE|SECURITY)\b|SELECT\b(?!.*\bINTO\b)|EXEC\w*\s+[\w.\[\]]*\bsp_(?!execu)"
    r"|EXEC\w*\s+[\w.\[\]]*\bsp_executesql\s+(?:@\w+\s*=\s*)?N'(?:\s|--[^\n]*|/\*.*?\*/)*+"
    r"(?:CREATE|ALTER)\s+(?:PROC|FUNCTION|TRIGGER|VIEW)"
)
_HIDDEN_CODE = pattern(r"/\*M?!\d+\s+(?:VIEW|TRIGGER|EVENT|PROCEDURE|FUNCTION)\b")
_WRITES_LARGE_OBJECT = pattern(r"SELECT\s+(?:pg_catalog\.)?lowrite\b")
_ABOUT_TABLES = pattern(
    r"(?:CREATE\s+(?:\w+\s+){0,2}(?:TABLE|DOMAIN|TYPE)|CREATE\s+UNIQUE|(?:ALTER|DROP)\s+TABLE"
    r"|COMMENT\s+ON\s+(?:TABLE|COLUMN)|USE|\\c|\\connect|SET\s+search_path|EXEC.{,30}sp_addextended"
    r"property|INSERT|REPLACE|UPDATE|DELETE|TRUNCATE|MERGE|\\?COPY|LOAD\s+DATA|BULK)\b"
)
_BEFORE_TABLE = (
    *("INSERT", "REPLACE", "UPDATE", "DELETE", "TRUNCATE", "MERGE", "\\", "COPY", "BULK"),
    *("OR REPLACE", "OR IGNORE", "OR ABORT", "OR FAIL", "OR ROLLBACK", "IGNORE", "DELAYED"),
    *("LOW_PRIORITY", "HIGH_PRIORITY", "INTO", "FROM", "TABLE", "ONLY"),
)
_CHANGES_NO_COLUMN = (
    *("DROP CONSTRAINT", "DROP INDEX", "DROP KEY", "DROP FOREIGN KEY", "DROP PRIMARY KEY"),
    *("RENAME CONSTRAINT", "RENAME INDEX", "RENAME KEY"),
)

Key = tuple[str, str, str]
"""A table's database, schema and name."""


class Passage(NamedTuple):
    """A part of the script that is no table's: text to search, a gap in the search, or both."""

    span: Span
    line: int
    problem: str | None = None


@dataclass
class _Head:
    table: DeclaredTable
    columns: tuple[str, ...] | None


class DumpOutline:
    def __init__(self, script: DumpScript, flavor: Flavor) -> None:
        self._flavor = flavor
        self.tables: dict[Key, DeclaredTable] = {}
        self.passages: list[Passage] = []
        self.domains: dict[str, str] = {}
        """The type that each of the script's own types stands for."""
        self.names_schemas = False
        self.writes_rows = False
        """Also if they could not be read, or belong to no table."""
        self._folded: dict[tuple[str, ...], DeclaredTable] = {}
        self._heads: dict[bytes, _Head | None] = {}
        self._database, self._schema = "", flavor.default_schema
        self._last_filled: DeclaredTable | None = None
        self._read(script)

    def find(
        self, name: tuple[str, ...], near: DeclaredTable | None = None
    ) -> DeclaredTable | None:
        """By its exact name, or else in any case. `near` is a table that refers to it."""
        key = self._key(name, near)
        return self.tables.get(key) or self._folded.get(_folded(key))

    def _key(self, name: tuple[str, ...], near: DeclaredTable | None = None) -> Key:
        database, schema = (near.database, near.schema) if near else (self._database, self._schema)
        *above, own = name
        if self._flavor.default_schema and above:
            schema, self.names_schemas = above.pop() or schema, True
        return above[-1] if above else database, schema, own

    def _read(self, script: DumpScript) -> None:
        splitter = Splitter(script.read, self._flavor.syntax)
        try:
            for part in splitter:
                if isinstance(part, RowBlock):
                    self._add_rows(part)
                elif isinstance(part, SqlStatement):
                    self._add_statement(part)
                elif _is_worth_searching(part):
                    self._add_passage(part.span, part.line)
            if not self._flavor.is_whole(script.head, script.tail(splitter.offset)):
                raise DatasetError(_NO_END)
        except DatasetError as error:
            if not splitter.offset:
                raise
            self._break_off(splitter.offset, splitter.line, str(error))

    def _break_off(self, offset: int, line: int, reason: str) -> None:
        self._add_passage((offset, offset), line, reason)
        for table in self.tables.values():
            if table is self._last_filled or not (table.runs or table.children):
                table.losses.append((MAY_BE_CUT, line))

    def _add_passage(self, span: Span, line: int, problem: str | None = None) -> None:
        last = self.passages[-1] if self.passages else None
        if last and last.problem == problem and (span[0] <= last.span[1] + 2):
            self.passages[-1] = last._replace(span=(last.span[0], span[1]))
        else:
            self.passages.append(Passage(span, line, problem))

    # Rows

    def _add_rows(self, rows: RowBlock) -> None:
        self.writes_rows = True
        try:
            if rows.head not in self._heads:
                self._heads[rows.head] = self._head(rows)
            if not (head := self._heads[rows.head]):
                return
            columns = head.columns or _unnamed_columns(head.table, rows.width)
        except UnreadableError:
            self._add_unread(SqlStatement(rows.head, rows.span, rows.line))
            return
        self._last_filled = head.table
        runs, size = head.table.runs, rows.span[1] - rows.span[0]
        if not size:
            return
        is_alike = runs and (runs[-1].head, runs[-1].columns) == (rows.head, columns)
        if not is_alike or runs[-1].size + size > RUN_BYTES:
            runs.append(RowRun(rows.head, rows.line, columns, rows.is_copy))
        runs[-1].add(rows.span)

    def _head(self, rows: RowBlock) -> _Head | None:
        cursor = TokenCursor(tokenize(rows.head, self._flavor.syntax))
        name = _written_table(cursor)
        if self._flavor.is_internal(name[-1]):
            return None
        table = self.find(name) or self._new_table(name, is_created=False)
        named = [part.name() for part in cursor.items()] if cursor.peek().kind == "group" else None
        if rows.is_copy and len(cursor.until()) > 2:  # Its options may name another format.
            raise UnreadableError
        if not table.is_created:
            numbered = () if table.columns else (f"column_{n + 1}" for n in range(rows.width))
            new = (name for name in named or numbered if not table.column(name))
            table.columns |= {name: DeclaredColumn(name) for name in new}
        columns = named and table.spelling(named)
        if columns and not all(columns):
            raise UnreadableError
        return _Head(table, columns or None)

    # Other statements

    def _add_statement(self, statement: SqlStatement) -> None:
        text = statement.text
        try:
            if _ABOUT_TABLES.match(text):
                self._heads.clear()
                self._declare(TokenCursor(tokenize(text, self._flavor.syntax)))
            elif _WRITES_LARGE_OBJECT.match(text):
                self._add_large_object(statement)
            elif _ROUTINE.match(text):
                if has_email(text.decode(errors="replace")):
                    self._add_passage(statement.span, statement.line)
            elif _WRITES_NO_ROWS.match(text):
                self._add_passage(statement.span, statement.line)
            else:
                raise UnreadableError
        except UnreadableError:
            self._add_unread(statement)

    def _add_large_object(self, statement: SqlStatement) -> None:
        if not self.passages or self.passages[-1].problem != _LARGE_OBJECT:
            self._add_passage((statement.span[0],) * 2, statement.line, _LARGE_OBJECT)

    def _add_unread(self, statement: SqlStatement) -> None:
        self._add_passage(statement.span, statement.line, _NOT_RUN)
        with suppress(UnreadableError):
            start = statement.text.partition(b"(")[0]
            cursor = TokenCursor(tokenize(start, self._flavor.syntax))
            cursor.take("ALTER TABLE IF EXISTS", "ALTER TABLE")
            if cursor.take("LOAD DATA"):
                cursor.until("INTO")
            if table := self.find(_written_table(cursor)):
                table.losses.append((UNREAD, statement.line))

    def _declare(self, cursor: TokenCursor) -> None:
        if cursor.take("CREATE UNIQUE"):
            self._create_index(cursor)
        elif cursor.take("CREATE DOMAIN", "CREATE TYPE"):
            self._create_type(cursor)
        elif cursor.take("CREATE"):
            self._create_table(cursor)
        elif cursor.take("ALTER TABLE"):
            self._alter_table(cursor)
        elif cursor.take("DROP TABLE IF EXISTS", "DROP TABLE"):
            for name in parted(cursor.until(), ","):
                self._drop(self.find(TokenCursor(name).dotted_name()))
        elif cursor.take("COMMENT ON"):
            self._comment_on(cursor)
        elif cursor.take("EXEC", "EXECUTE"):
            self._add_property(cursor)
        elif cursor.take("USE", "\\ CONNECT", "\\ C"):
            self._database = cursor.until(";")[-1].text.removeprefix("dbname=").strip("'")
        elif cursor.take("SET SEARCH_PATH =", "SET SEARCH_PATH TO"):
            self._schema, self.names_schemas = cursor.name(), True
        elif not cursor.sees("DELETE", "TRUNCATE", "UPDATE") or self._changes_rows(cursor):
            raise UnreadableError

    def _changes_rows(self, cursor: TokenCursor) -> bool:
        """Before a table's first rows, an UPDATE or a DELETE changes nothing."""
        if table := self.find(_written_table(cursor)):
            return any(each.runs for each in table.family())
        return cursor.sees("SET", "WHERE")

    def _new_table(self, name: tuple[str, ...], is_created: bool = True) -> DeclaredTable:
        key = self._key(name)
        self._drop(self.tables.get(key))
        table = self.tables[key] = self._folded[_folded(key)] = DeclaredTable(*key, is_created)
        return table

    def _drop(self, table: DeclaredTable | None) -> None:
        if table:
            key = table.database, table.schema, table.name
            del self.tables[key]
            self._folded.pop(_folded(key), None)
            for run in table.runs:
                for span in run.spans:
                    self._add_passage(span, run.line, _REPLACED)

    def _create_table(self, cursor: TokenCursor) -> None:
        if {token.word for token in cursor.until("TABLE")} & {"FOREIGN", "VIRTUAL"}:
            return  # Its rows lie elsewhere.
        is_optional = cursor.take("TABLE") and cursor.take("IF NOT EXISTS")
        name = cursor.dotted_name()
        if (is_optional and self.find(name)) or self._flavor.is_internal(name[-1]):
            return
        parent = self.find(cursor.dotted_name()) if cursor.take("PARTITION OF") else None
        items = [] if parent else list(cursor.items())
        parents = [self.find(part.dotted_name()) for part in _inherited(cursor)]
        if cursor.sees("AS", "SELECT") or any(item.sees("LIKE") for item in items):
            raise UnreadableError
        table = self._new_table(name)
        for each in filter(None, [parent, *parents]):
            if each is not table:
                table.columns |= {name: replace(c) for name, c in each.columns.items()}
                each.children.append(table)
        table.is_partition = bool(parent)
        for item in items:
            table.add(item, self._flavor.lists_indexes)
        limits.COLUMNS.check(len(table.columns))
        _set_options(table, cursor)

    def _alter_table(self, cursor: TokenCursor) -> None:
        cursor.take("IF EXISTS")
        cursor.take("ONLY")
        table = self.find(cursor.dotted_name())
        if not (table and table.is_created):
            return  # It may be a view or a sequence.
        is_adding = False
        for action in map(TokenCursor, parted(cursor.until(), ",")):
            action.take("WITH CHECK", "WITH NOCHECK")
            # SQL Server says ADD once for a whole list.
            is_adding = action.take("ADD") or (is_adding and action.sees("CONSTRAINT"))
            if is_adding or action.take("MODIFY"):
                action.take("COLUMN")
                action.take("IF NOT EXISTS")
                table.add(action, self._flavor.lists_indexes)
            elif action.take("ATTACH PARTITION"):
                child = self.find(action.dotted_name())
                if child and table not in child.family() and not child.is_partition:
                    child.is_partition = True
                    table.children.append(child)
            elif action.take("ALTER COLUMN", "ALTER"):
                _alter_column(table, action)
            elif action.sees("DROP", "RENAME", "CHANGE") and not action.sees(*_CHANGES_NO_COLUMN):
                raise UnreadableError

    def _create_index(self, cursor: TokenCursor) -> None:
        cursor.until("ON")
        cursor.take("ON ONLY", "ON")
        table, columns = self.find(cursor.dotted_name()), key_columns(cursor)
        cursor.until("WHERE")
        if table and not cursor:
            table.keys.append(DeclaredKey(UNIQUE, columns))

    def _create_type(self, cursor: TokenCursor) -> None:
        name = ".".join(cursor.dotted_name())
        is_alias = cursor.take("FROM") or (cursor.take("AS") and cursor.peek().kind != "group")
        if is_alias and not cursor.sees("ENUM", "RANGE", "TABLE"):
            holder = DeclaredTable("", "", "")
            holder.add_column(
                TokenCursor(tokenize(b"x " + spelt(cursor.until()), self._flavor.syntax))
            )
            base = holder.columns["x"].native_type
            self.domains[name] = self.domains.get(base, base)

    def _comment_on(self, cursor: TokenCursor) -> None:
        is_of_column = cursor.next().word == "COLUMN"
        name = cursor.dotted_name()
        cursor.take("IS")
        text = cursor.next()
        if is_of_column and len(name) > 1:
            self._set_comment(name[:-1], name[-1], text.text * (text.kind == "text"))
        else:
            self._set_comment(name, None, text.text * (text.kind == "text"))

    def _add_property(self, cursor: TokenCursor) -> None:
        """SQL Server's comments. Their arguments are in a fixed order, whether named or not."""
        cursor.dotted_name()
        match [part[-1].text for part in parted(cursor.until(), ",")]:
            case ["MS_Description", text, _, schema, "TABLE" | "table", table, *rest]:
                if not rest or rest[0].upper() in ("COLUMN", "NULL"):
                    column = rest[-1] if rest and rest[0].upper() == "COLUMN" else None
                    self._set_comment((schema, table), column, text)

    def _set_comment(self, name: tuple[str, ...], column: str | None, text: str) -> None:
        table = self.find(name)
        if described := table and column is not None and table.column(column):
            described.comment = text
        elif table and column is None:
            table.comment = text


def _folded(key: Key) -> tuple[str, ...]:
    return tuple(map(str.casefold, key))


def _is_worth_searching(comments: Comments) -> bool:
    """MySQL wraps its views and triggers in comments."""
    text = comments.text
    return bool(_HIDDEN_CODE.search(text)) or may_be_personal(text.decode(errors="replace"))


def _written_table(cursor: TokenCursor) -> tuple[str, ...]:
    while cursor.take(*_BEFORE_TABLE):
        pass
    return cursor.dotted_name()


def _unnamed_columns(table: DeclaredTable, width: int) -> tuple[str, ...]:
    """Some dumps leave generated columns out of their rows, and some do not."""
    stored = tuple(name for name, column in table.columns.items() if not column.is_generated)
    if not table.columns:
        raise UnreadableError
    return stored if width == len(stored) else tuple(table.columns)


def _inherited(cursor: TokenCursor) -> list[TokenCursor]:
    return list(cursor.items()) if cursor.take("INHERITS") else []


def _set_options(table: DeclaredTable, cursor: TokenCursor) -> None:
    while cursor:
        if cursor.take("COMMENT =", "COMMENT"):
            table.comment = cursor.next().text
        elif cursor.take("COLLATE =", "COLLATE"):
            table.collation = cursor.name()
        elif cursor.take("CHARSET", "CHARACTER SET"):
            cursor.take("=")
            table.charset = cursor.name()
        else:
            cursor.next()


def _alter_column(table: DeclaredTable, action: TokenCursor) -> None:
    if not (column := table.column(action.name())):
        return
    if action.take("SET NOT NULL"):
        column.nullable = False
    elif action.take("SET DEFAULT"):
        column.default = spelt(action.until())
    elif action.take("ADD GENERATED"):
        column.is_counter = True
    elif action.sees("SET DATA") or not action.sees("SET", "DROP", "RESET", "RESTART"):
        raise UnreadableError  # It gets another type.
