"""One pass over a script: its tables, where their rows lie, and what else it holds."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from leadline.model.errors import DatasetError
from leadline.model.names import has_email
from leadline.sources.documents.pieces import may_be_personal
from leadline.sources.files.dumps.declarations import (
    DeclaredColumn,
    DeclaredTable,
    RowRun,
)
from leadline.sources.files.dumps.flavor import Flavor
from leadline.sources.files.dumps.schema import ABOUT_TABLES, DumpSchema, written_table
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
        self.schema = DumpSchema(flavor)
        self.passages: list[Passage] = []
        self.writes_rows = False
        """Also if they could not be read, or belong to no table."""
        self._heads: dict[bytes, _Head | None] = {}
        self._last_filled: DeclaredTable | None = None
        self._read(script)
        for run in (run for table in self.schema.dropped for run in table.runs):
            for span in run.spans:
                self._add_passage(span, run.line, _REPLACED)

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
        for table in self.schema.tables.values():
            if table is self._last_filled or not (table.runs or table.children):
                table.losses.append((MAY_BE_CUT, line))

    def _add_passage(self, span: Span, line: int, problem: str | None = None) -> None:
        last = self.passages[-1] if self.passages else None
        if last and last.problem == problem and 0 <= span[0] - last.span[1] <= 2:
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
        name = written_table(cursor)
        if self._flavor.is_internal(name[-1]):
            return None
        table = self.schema.find(name) or self.schema.new_table(name, is_created=False)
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
            if ABOUT_TABLES.match(text):
                self._heads.clear()
                self.schema.apply(TokenCursor(tokenize(text, self._flavor.syntax)))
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
            if table := self.schema.find(written_table(cursor)):
                table.losses.append((UNREAD, statement.line))


def _is_worth_searching(comments: Comments) -> bool:
    """MySQL wraps its views and triggers in comments."""
    text = comments.text
    return bool(_HIDDEN_CODE.search(text)) or may_be_personal(text.decode(errors="replace"))


def _unnamed_columns(table: DeclaredTable, width: int) -> tuple[str, ...]:
    """Some dumps leave generated columns out of their rows, and some do not."""
    stored = tuple(name for name, column in table.columns.items() if not column.is_generated)
    if not table.columns:
        raise UnreadableError
    return stored if width == len(stored) else tuple(table.columns)
