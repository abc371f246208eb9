"""Db2 for Linux, Unix and Windows, and for z/OS. SQLAlchemy's dialect tells them apart."""

import re
from typing import Any

from leadline.sources.databases import readings as r
from leadline.sources.databases.dialect import FETCH_FIRST, Dialect

_READ_ONLY = 1


class Db2(Dialect):
    title = "Db2"
    extra = "db2"
    driver = "db2+ibm_db"
    system_schemas = "sys(ibm.*|cat|fun|proc|public|stat|tools|accel)|nullid|sqlj"
    random = "rand()"
    limit = FETCH_FIRST
    count = "count_big({0})"
    sizes = """select rtrim(tabschema), tabname, card, greatest(card, 0) * avgrowsize
        from syscat.tables"""
    row_security = "select rtrim(tabschema), tabname from syscat.tables where control in ('R', 'B')"
    types = {
        "time": (
            r.TIME.unless("hour({0}) = 24", "the time 24:00"),
            r.TEXT.through("char({0}, jis)"),
        ),
        "timestamp": (
            r.TIMESTAMP.unless(
                "(hour({0}) = 24 or {0} <> cast({0} as timestamp(6)))",
                "fractions of a microsecond, or the time 24:00",
            ),
            r.TEXT.through("char({0})"),
        ),
        ".* for bit data": r.BINARY,
        "xml": r.TEXT.through("xmlserialize({0} as clob)"),
    }

    def connect(self) -> Any:
        from ibm_db import SQL_ATTR_ACCESS_MODE

        connection = super().connect()
        connection.set_option({SQL_ATTR_ACCESS_MODE: _READ_ONLY})
        return connection

    def cursor(self, connection: Any) -> Any:
        """A timeout belongs to a prepared statement, and the driver has no public way to it."""
        import ibm_db

        cursor = connection.cursor()
        prepare = cursor._prepare_helper

        def prepare_with_timeout(*arguments: Any) -> None:
            prepare(*arguments)
            ibm_db.set_option(cursor.stmt_handler, {ibm_db.SQL_ATTR_QUERY_TIMEOUT: self.timeout}, 0)

        cursor._prepare_helper = prepare_with_timeout
        return cursor

    def error_code(self, error: BaseException) -> str:
        found = re.search(r"SQLSTATE=(\w{5})", str(error))
        return found[1] if found else ""
