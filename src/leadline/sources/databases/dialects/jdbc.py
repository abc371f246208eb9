"""Any database with a JDBC driver. Its SQL is that of the dialect that its URL names, if any."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from leadline.model.datasets import Column
from leadline.model.errors import SettingsError
from leadline.sources.base import Address, CrawlScope
from leadline.sources.databases import readings as r
from leadline.sources.databases import urls
from leadline.sources.databases.connections import Connections
from leadline.sources.databases.dialect import Dialect
from leadline.sources.databases.dialects import jdbc_bridge, jdbc_listing
from leadline.sources.databases.dialects.other import Other
from leadline.sources.databases.dialects.registry import dialect_for
from leadline.sources.databases.listing import Listing
from leadline.sources.databases.readings import Readings

_LOGIN_PASSWORD = re.compile(r"(?<=//)([^/:@;?]*):([^;?]*)(?=@)|(?<=:)([^:/@]+)/(.*)(?=@)")
"""As in `//user:password@host`, or Oracle's `user/password@host`."""


class _Standard(Dialect):
    random = "{fn rand()}"  # JDBC's escape, which each driver translates.

    def limited(self, select: str, rows: int) -> str:
        return f"{select} fetch first {rows} rows only"


class Jdbc(Dialect):
    title = "JDBC"
    extra = "jdbc"

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        named = dialect_for(address.url.split(":")[1])
        if named.is_local:
            raise SettingsError(f"Give the path of a {named.title} file: it needs no JDBC driver.")
        self._syntax = syntax = (_Standard if named is Other else named)(address)
        self.sqlglot, self.system_schemas = syntax.sqlglot, syntax.system_schemas
        self.quotes, self.text_cast, self.count = syntax.quotes, syntax.text_cast, syntax.count
        self.random, self.enforces_keys = syntax.random, syntax.enforces_keys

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

        return connections.run(lambda _, cursor: jdbc_listing.list_tables(cursor.java, wanted))

    def readings(self, native_type: str) -> Readings:
        """The listing has typed the columns, by what the driver says of them."""
        return [r.TEXT]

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
