"""The catalog, as the workspace uses it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from leadline.catalog import listings, reading, schema, sealing, search_index, tables
from leadline.catalog.access import AccountStore
from leadline.catalog.changes import Change, ValuePolicy
from leadline.catalog.database import Database
from leadline.catalog.runs import RunLog
from leadline.model.aliases import Aliases
from leadline.model.datasets import SourceRecord
from leadline.model.errors import NotFoundError
from leadline.model.findings import Author, Finding
from leadline.model.reports import Report
from leadline.model.versions import Version
from leadline.secrets.key import WorkspaceKey


class Catalog:
    def __init__(
        self, location: str, value_policy: ValuePolicy, key: sealing.KeyLoader, create: bool = False
    ) -> None:
        """`value_policy` is the last step of every commit, so that no writer can forget it."""
        self._value_policy, self._key = value_policy, key
        self.database = Database(location, create)
        self._upgrade()
        self.runs = RunLog(self.database)
        self.accounts = AccountStore(self.database)

    def close(self) -> None:
        self.database.close()

    def change(self, reason: str) -> Change:
        return Change(self.database, reason, self._value_policy, self._key)

    def reports(
        self,
        ids: Collection[str] | None = None,
        version: int | None = None,
        kinds: Collection[type[Finding]] | None = None,
        source: str | None = None,
        internal: bool = False,
    ) -> list[Report]:
        with self._reading(version) as connection:
            return reading.read_reports(
                connection, ids, version, kinds, source, internal, self._key
            )

    def decisions(self, ids: Collection[str] | None = None) -> list[Finding]:
        """As they were made, and also of datasets and columns that are gone for now."""
        with self.database.reading() as connection:
            return reading.read_decisions(connection, ids)

    def fingerprints(self, source: str | None = None) -> dict[str, dict[Author, str]]:
        with self.database.reading() as connection:
            return reading.read_fingerprints(connection, source)

    def versions(self) -> list[Version]:
        """The oldest first."""
        query = tables.versions.select().order_by(tables.versions.c.number)
        with self.database.reading() as connection:
            return [Version(*row) for row in connection.execute(query)]

    def latest_version(self) -> int:
        with self.database.reading() as connection:
            return tables.latest_version(connection)

    def dataset_names(self, version: int | None = None) -> dict[str, str]:
        with self._reading(version) as connection:
            return reading.dataset_names(connection, version)

    def datasets_pointing_at(self, target: str, version: int | None = None) -> list[str]:
        with self.database.reading() as connection:
            return reading.datasets_pointing_at(connection, target, version)

    def sources(self) -> list[SourceRecord]:
        query = sa.select(tables.sources.c.name, tables.sources.c.location).order_by("name")
        with self.database.reading() as connection:
            return [SourceRecord(*row) for row in connection.execute(query)]

    def require_source(self, name: str) -> None:
        if name not in (names := [record.name for record in self.sources()]):
            raise NotFoundError.among("source", name, names)

    def had_password(self, source: str) -> bool:
        """Whether it was ever given by a URL that held a password."""
        query = sa.select(tables.sources.c.had_password).where(tables.sources.c.name == source)
        with self.database.reading() as connection:
            return bool(connection.scalar(query))

    def recall(self, name: str) -> str | None:
        """A property of the catalog as a whole, which has no versions."""
        table = tables.properties
        with self.database.reading() as connection:
            value = connection.scalar(sa.select(table.c.value).where(table.c.name == name))
        return None if value is None else str(value)

    def remember(self, name: str, value: str) -> None:
        table = tables.properties
        with self.database.writing() as connection:
            connection.execute(table.delete().where(table.c.name == name))
            connection.execute(table.insert(), {"name": name, "value": value})

    def require_key(self) -> WorkspaceKey:
        """The key at hand, unless the catalog was written with another."""
        key = self._key()
        with self.database.writing() as connection:
            sealing.require_key(connection, key)
        return key

    def aliases(self) -> Aliases:
        """Under the key at hand. No scan or load gets far with another than the catalog's."""
        return Aliases(self._key().derive("aliases"))

    def value_policies(self) -> dict[str, str]:
        """The `save_values` setting that each dataset was last scanned under."""
        with self.database.reading() as connection:
            return reading.read_value_policies(connection)

    def _upgrade(self) -> None:
        with self.database.reading() as connection:
            stored = schema.stored_revision(connection)
        if stored != schema.revisions()[-1]:
            with self.database.writing() as connection:
                stale = sorted(schema.upgrade(connection, self._key))
                search_index.refresh(connection, stale)
                listings.refresh(connection, stale)
            # A migration may have hidden what the old rows show.
            self.database.scrub(tables.metadata.sorted_tables if stored else ())

    @contextmanager
    def _reading(self, version: int | None) -> Iterator[sa.Connection]:
        """Version 0 is the empty catalog."""
        with self.database.reading() as connection:
            if version is not None and not 0 <= version <= tables.latest_version(connection):
                raise NotFoundError(f"There is no version {version}. See `leadline versions`.")
            yield connection
