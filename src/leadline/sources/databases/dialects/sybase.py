"""Sybase, now SAP Adaptive Server Enterprise."""

from typing import Any

from leadline.sources.base import CrawlScope
from leadline.sources.databases import readings as r
from leadline.sources.databases.connections import Connections
from leadline.sources.databases.dialect import execute
from leadline.sources.databases.dialects.sybase_listing import list_tables
from leadline.sources.databases.dialects.transact import TRANSACT_TYPES, TransactSql
from leadline.sources.databases.listing import Listing


class Sybase(TransactSql):
    title = "Sybase"
    extra = "sybase"
    driver = "sybase+pyodbc"
    port = 5000
    enforces_keys = True
    text_cast = "convert(varchar(1000), {0})"
    random = "rand2()"  # rand() gives all rows one number.
    estimate = "select row_count(db_id(), object_id({schema} + '.' + {name}))"
    types = {
        **TRANSACT_TYPES,
        "u(nsigned )?(small)?int": r.INTEGER,
        "u(nsigned )?bigint": r.decimal(20),
        "bigdatetime": r.TIMESTAMP,
        "bigtime": r.TIME,
    }

    def connect(self) -> Any:
        connection = super().connect()
        execute(connection, f"set textsize {2**31 - 1}")  # Or it cuts long values at 32 KB.
        return connection

    def listing(self, connections: Connections, scope: CrawlScope) -> Listing:
        return list_tables(connections.fetch)

    def respelt(self, node: Any) -> Any:
        if node.key == "var" and node.name == "datetime2":
            node.set("this", "bigdatetime")
        return super().respelt(node)
