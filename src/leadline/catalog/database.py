"""Connects to the catalog's database, SQLite or PostgreSQL."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from leadline.model.errors import CatalogError, NoCatalogError

_WRITER_LOCK = 0x4C454144
_WAIT_SECONDS = 120


class Database:
    """Writers take turns, so two scans at once interleave whole transactions."""

    def __init__(self, location: str, create: bool) -> None:
        is_url = "://" in location
        self._engine = _postgresql(location) if is_url else _sqlite(Path(location), create)
        self.is_sqlite = not is_url
        self.file = None if is_url else Path(str(self._engine.url.database))
        shown = self._engine.url.set(drivername="postgresql", query={})
        self.name = shown.render_as_string() if is_url else location

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Sees one state of the catalog throughout."""
        with self._connection() as connection:
            repeatable = "set transaction isolation level repeatable read"
            connection.exec_driver_sql("begin" if self.is_sqlite else repeatable)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with self._connection() as connection:
            lock = f"select pg_advisory_xact_lock({_WRITER_LOCK})"
            connection.exec_driver_sql("begin immediate" if self.is_sqlite else lock)
            yield connection

    def scrub(self, tables: Collection[sa.Table]) -> None:
        """PostgreSQL keeps deleted rows in a table's file until that is written anew, and
        samples of them in its statistics."""
        if tables and not self.is_sqlite:
            with self._connection(isolation_level="AUTOCOMMIT") as connection:
                names = ", ".join(table.name for table in tables)
                connection.exec_driver_sql(f"vacuum (full, analyze) {names}")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _connection(self, **options: Any) -> Iterator[sa.Connection]:
        try:
            with (
                self._engine.connect().execution_options(**options) as connection,
                connection.begin(),
            ):
                yield connection
        except sa.exc.DBAPIError as error:
            cause = str(error.orig).partition("\n")[0]
            raise CatalogError(f"The catalog {self.name} cannot be used: {cause}.") from None


def insert_rows(
    connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]
) -> None:
    """SQLAlchemy would take longer to hand rows to SQLite than that takes to store them."""
    if not rows:
        return
    if connection.dialect.name == "sqlite":
        names, places = '", "'.join(rows[0]), ", ".join("?" * len(rows[0]))
        values = list(map(itemgetter(*rows[0]), rows))
        connection.exec_driver_sql(
            f'insert into {table.name} ("{names}") values ({places})', values
        )
    else:
        connection.execute(table.insert(), rows)


def _sqlite(path: Path, create: bool) -> sa.Engine:
    is_file = path.is_file() or (path.suffix in (".db", ".sqlite") and not path.is_dir())
    file = path if is_file else path / "catalog.db"
    if not file.exists():
        if not create:
            raise NoCatalogError(
                f"There is no catalog at {path}. Run `leadline scan SOURCE` first."
            )
        file.parent.mkdir(parents=True, exist_ok=True)
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=os.fspath(file.resolve())),
        connect_args={"timeout": _WAIT_SECONDS, "isolation_level": None},
        hide_parameters=True,
    )
    # Erased values must leave the file's free pages too. The journal goes with each commit.
    sa.event.listen(engine, "connect", lambda raw, _: raw.execute("pragma secure_delete = on"))
    return engine


def _postgresql(location: str) -> sa.Engine:
    scheme, _, rest = location.partition("://")
    if not scheme.startswith("postgres"):
        raise CatalogError("A catalog is a folder, a SQLite file or a postgresql:// URL.")
    try:
        return sa.create_engine(f"postgresql+psycopg2://{rest}", hide_parameters=True)
    except (ValueError, sa.exc.ArgumentError):
        raise CatalogError(
            "The catalog's URL should be postgresql://USER@HOST:PORT/NAME."
        ) from None
