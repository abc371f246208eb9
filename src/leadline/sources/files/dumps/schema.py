"""The tables that a script has declared so far, and how each further statement changes them."""

from dataclasses import replace

from leadline.sources import limits
from leadline.sources.databases.listing import UNIQUE
from leadline.sources.files.dumps.declarations import DeclaredKey, DeclaredTable, key_columns
from leadline.sources.files.dumps.flavor import Flavor
from leadline.sources.files.dumps.syntax import pattern
from leadline.sources.files.dumps.tokens import (
    TokenCursor,
    UnreadableError,
    parted,
    spelt,
    tokenize,
)

ABOUT_TABLES = pattern(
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


class DumpSchema:
    def __init__(self, flavor: Flavor) -> None:
        self._flavor = flavor
        self.tables: dict[Key, DeclaredTable] = {}
        self.dropped: list[DeclaredTable] = []
        self.domains: dict[str, str] = {}
        """The type that each of the script's own types stands for."""
        self.names_schemas = False
        self._folded: dict[tuple[str, ...], DeclaredTable] = {}
        self._database, self._schema = "", flavor.default_schema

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

    def apply(self, cursor: TokenCursor) -> None:
        """Takes a statement that is `ABOUT_TABLES`. One that would change rows is unreadable."""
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
        if table := self.find(written_table(cursor)):
            return any(each.runs for each in table.family())
        return cursor.sees("SET", "WHERE")

    def new_table(self, name: tuple[str, ...], is_created: bool = True) -> DeclaredTable:
        key = self._key(name)
        self._drop(self.tables.get(key))
        table = self.tables[key] = self._folded[_folded(key)] = DeclaredTable(*key, is_created)
        return table

    def _drop(self, table: DeclaredTable | None) -> None:
        if table:
            key = table.database, table.schema, table.name
            del self.tables[key]
            self._folded.pop(_folded(key), None)
            self.dropped.append(table)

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
        table = self.new_table(name)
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


def written_table(cursor: TokenCursor) -> tuple[str, ...]:
    while cursor.take(*_BEFORE_TABLE):
        pass
    return cursor.dotted_name()


def _folded(key: Key) -> tuple[str, ...]:
    return tuple(map(str.casefold, key))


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
