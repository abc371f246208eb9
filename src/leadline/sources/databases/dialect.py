"""What a database does unless its own file says otherwise."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from sqlalchemy import Connection

from leadline.model.datasets import Column, Dataset
from leadline.model.encoding import digest
from leadline.model.quoting import literal, quoted
from leadline.sources.base import CrawlScope, Transactions
from leadline.sources.databases import readings as r
from leadline.sources.databases.connections import Connections
from leadline.sources.databases.connector import Connector
from leadline.sources.databases.listing import Listing, Size, by_name
from leadline.sources.databases.readings import Reading, Readings
from leadline.sources.databases.reflection import reflect
from leadline.sources.databases.row_security import with_their_views
from leadline.sources.databases.sink import Sink

if TYPE_CHECKING:
    from sqlglot import exp


Types = Mapping[str, Reading | Readings]

_FIXED_POINT = re.compile(r"(?:numeric|decimal|dec|number) ?\((\d+)(?:, ?(-?\d+))?\)( .*)?")

FETCH_FIRST = "fetch first {0} rows only"
STANDARD_TYPES: Types = {
    r"bool(ean)?": r.BOOLEAN,
    r"(tiny|small|medium|big|byte)?int(eger)?": r.INTEGER,
    r"real|float|double( precision)?": r.FLOAT,
    r"numeric|decimal|number|decfloat": r.UNTYPED,
    r"date": r.DATE,
    r"time( without time zone)?": r.TIME,
    r"(timestamp|datetime)( without time zone)?": r.TIMESTAMP,
    r"timestamp with (local )?time zone": r.INSTANT,
    r"(var)?binary( varying)?|(tiny|medium|long)?blob": r.BINARY,
    r"n?(var)?char(acter)?( varying)?|(tiny|medium|long)?text|n?clob|string": r.TEXT,
}


class Dialect(Connector):
    """A database's catalog, types and SQL. `Connector` has its URL and its sessions."""

    sqlglot = ""
    url_names_schema = False
    """What its URL calls the database is a schema."""
    quotes = '""'
    escapes_backslashes = False
    system_schemas = "information_schema"
    """A regular expression for the schemas that are the server's own."""
    types: Types = {}
    """By a regular expression for the native type, in lower case and without its sizes."""
    other_type = r.TEXT
    text_cast = "cast({0} as varchar(4000))"
    limit = "limit {0}"
    random = "random()"
    """A number from 0 to 1 that differs for each row."""
    count = "count({0})"
    """It must not overflow at two billion."""
    total = "sum({0})"
    """Nor must a sum of 64-bit integers."""
    sizes: str | None = None
    """SQL for the schema, name, rows and bytes of every table, from statistics."""
    state: str | None = None
    """SQL for a row that changes whenever the table does, as a template for `about`. With a
    `row_version` it need only show what that does not. No row means no promise."""
    part_bytes: int | None = None
    """The size of the parts into which `in_bulk` cuts a table, given a snapshot."""
    outside_snapshots: str | None = None
    """SQL that gives a row if snapshots do not cover the table or view."""
    rebuilt: str | None = None
    """SQL that gives a row, in a snapshot, if the table's rows have left that unannounced."""
    view_definition: str | None = None
    """SQL for a view's own, where SQLAlchemy's dialect cannot be asked. `{0}` is the view."""
    row_security: str | None = None
    """SQL for the schema and name of each table whose rows are filtered for this login."""
    enforces_keys = False
    unenforced: str | None = None
    """SQL for the schema and name of each table that is an exception to `enforces_keys`."""
    is_warehouse = False
    real_name: Callable[[str], str] = str
    """What the database calls that which the catalog knows by an alias. Its source sets this."""

    def path(self, schema: str, table: str) -> tuple[str, ...]:
        is_implied = self.url_names_schema and schema == self.url.database
        return (table,) if is_implied or not schema else (schema, table)

    # What it holds

    def is_system(self, schema: str) -> bool:
        return bool(re.fullmatch(self.system_schemas, schema, re.IGNORECASE))

    def schemas(self, connections: Connections) -> Sequence[str] | None:
        """The only ones to list, where that is not all of them."""
        return None

    def listing(self, connections: Connections, scope: CrawlScope) -> Listing:
        only = self.schemas(connections)

        def is_listed(schema: str) -> bool:
            return schema in only if only is not None else not self.is_system(schema)

        def work(pooled: Any, _: Any) -> Listing:
            view_query = self._view_query if self.view_definition else None
            return reflect(
                Connection(self.engine, pooled), scope, is_listed, view_query, self.cause
            )

        return connections.run(work)

    def filtered(self, connections: Connections, listing: Listing) -> set[tuple[str, str]]:
        """The tables and views that may hide rows from this login, as far as it is told."""
        rows = connections.fetch_if_allowed(self.row_security) if self.row_security else []
        return with_their_views(listing.tables, {*rows, *listing.filtered})

    def _view_query(self, names: Sequence[str]) -> str:
        return str(self.view_definition).format(".".join(map(self.quote, names)))

    def readings(self, native_type: str) -> Readings:
        native = native_type.lower()
        if fixed := _FIXED_POINT.fullmatch(native):
            return self.decimals(int(fixed[1]), int(fixed[2] or 0))
        if (pattern := _first_match(native, (*self.types, *STANDARD_TYPES))) is None:
            return [self.other_type]
        found = self.types.get(pattern) or STANDARD_TYPES[pattern]
        return [found] if isinstance(found, Reading) else found

    def declared_type(self, column: Column) -> pa.DataType:
        return self.readings(column.native_type)[0].arrow

    def decimals(self, precision: int, scale: int) -> Readings:
        return [r.decimal(precision, scale)]

    def statistics(self, connections: Connections) -> dict[tuple[str, str], Size]:
        return by_name(connections.fetch_if_allowed(self.sizes) if self.sizes else ())

    def row_version(self, dataset: Dataset) -> str | None:
        """SQL for an integer that changes whenever its row is written."""
        return None

    def fingerprint(self, connections: Connections, dataset: Dataset) -> str | None:
        """Of a table. A view's rows may change with the clock."""
        rows = connections.fetch(self.about(self.state, dataset)) if self.state else []
        return digest(rows) if rows else None

    def transactions(
        self, connections: Connections, tables: Sequence[Dataset], snapshot: str | None
    ) -> dict[str, Transactions]:
        return {}

    def count_unwritten(
        self,
        connections: Connections,
        horizons: Sequence[tuple[Dataset, int]],
        snapshot: str | None,
    ) -> dict[str, int]:
        return {}

    # Its SQL

    def quote(self, name: str) -> str:
        return self.in_quotes(self.real_name(name))

    def in_quotes(self, name: str) -> str:
        return quoted(name, self.quotes)

    def literal(self, text: str) -> str:
        return literal(text, self.escapes_backslashes)

    def table(self, dataset: Dataset) -> str:
        return ".".join(map(self.quote, filter(None, (dataset.schema, dataset.name))))

    def render(self, expression: exp.Expression) -> str:
        """SQLGlot knows some databases only by a relative, and makes every text a large object."""
        from sqlglot import exp

        copy = expression.transform(self._really_named).transform(self.respelt, copy=False)
        limit = copy.args.pop("limit", None) if isinstance(copy, exp.Select) else None
        sql = copy.sql(self.sqlglot, identify=True, copy=False)
        if limit is None:
            return sql
        return self.limited(f"select{sql.removeprefix('SELECT')}", int(limit.expression.name))

    def _really_named(self, node: exp.Expression) -> exp.Expression:
        if node.key == "identifier":
            node.set("this", self.real_name(node.name))
        return node

    def respelt(self, node: exp.Expression) -> exp.Expression:
        from sqlglot import exp

        if isinstance(node, exp.Count) and isinstance(node.this, exp.Star):
            return exp.Var(this=self.count.format("*"))
        if isinstance(node, exp.Cast) and node.args["to"] == exp.DataType.build("text"):
            return exp.Var(this=self.text_cast.format(self.render(node.this)))
        return node

    def about(self, template: str, dataset: Dataset) -> str:
        """`{table}` is the quoted name. `{schema}`, `{name}` and `{qualified}` are texts."""
        table = self.table(dataset)
        schema, name = map(self.real_name, (dataset.schema, dataset.name))
        texts = {"schema": schema, "name": name, "qualified": table}
        return template.format(table=table, **{k: self.literal(v) for k, v in texts.items()})

    def comparable(self, ours: Column, theirs: Column) -> bool:
        """Whether two columns can be compared without a cast to text."""
        return ours.type is theirs.type or (ours.type.is_number and theirs.type.is_number)

    def row_hash(self, values: Mapping[str, Column]) -> str | None:
        """Of columns, by the SQL that reads them. No digit, capital or null may go unseen."""
        return None

    def limited(self, select: str, rows: int) -> str:
        return f"{select} {self.limit.format(rows)}"

    def shuffled(self, select: str, rows: int) -> str:
        return self.limited(f"{select} order by {self.random}", rows)

    def random_rows(self, columns: str, dataset: Dataset, share: float, rows: int) -> str:
        """Keeping a `share` of the rows leaves a few more than are wanted, and less to sort."""
        thinned = f"select {columns} from {self.table(dataset)} where {self.random} < {share:.12f}"
        return self.shuffled(thinned, rows)

    def in_bulk(
        self, connections: Connections, dataset: Dataset, select: str, snapshot: str | None
    ) -> Sequence[str]:
        """The statements that read a whole table fastest, each row once."""
        return [select]

    # Its rows

    def read(self, cursor: Any, sql: str, sink: Sink) -> None:
        cursor.arraysize = size = sink.batch_rows
        cursor.execute(self.statement(sql))
        while rows := cursor.fetchmany(size):
            sink.add_rows(rows)


@lru_cache(4096)
def _first_match(native_type: str, patterns: tuple[str, ...]) -> str | None:
    bare = re.sub(r" ?\([^)]*\)", "", native_type)
    return next((pattern for pattern in patterns if re.fullmatch(pattern, bare)), None)


def execute(connection: Any, *statements: str) -> None:
    with closing(connection.cursor()) as cursor:
        for statement in statements:
            cursor.execute(statement)
