"""What kind of system a dataset lies in, as its source's location or its file's format tells."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from sqlglot import Dialects, exp

from leadline.model.datasets import Dataset, DatasetKind, SourceRecord
from leadline.model.loads import Lineage
from leadline.model.reports import Report

_PLATFORMS = {
    "postgresql": "postgres",
    "sqlserver": "mssql",
    "ibm_db_sa": "db2",
    "teradatasql": "teradata",
    "hive2": "hive",
    "gs": "gcs",
    "az": "abs",
    "abfs": "abs",
}
_OF_FILES = {
    "SQLite": "sqlite",
    "SQLite dump": "sqlite",
    "PostgreSQL dump": "postgres",
    "MySQL dump": "mysql",
    "SQL Server script": "mssql",
}
"""By the format of a file that holds a database's tables."""
_DIALECTS = {"mssql": "tsql", "sybase": "tsql", "mariadb": "mysql"}


@dataclass(frozen=True)
class Platform:
    name: str = "file"
    """In DataHub's words."""
    database: str = ""
    file: str = ""
    """Where the database lies in its source, if it is a dump or another file."""

    @property
    def dialect(self) -> str:
        """SQLGlot's name for it, which is empty for standard SQL."""
        name = _DIALECTS.get(self.name, self.name)
        return name if name in set(Dialects) else ""

    def quote(self, *names: str) -> str:
        return ".".join(exp.to_identifier(name, quoted=True).sql(self.dialect) for name in names)


class Platforms:
    def __init__(self, sources: Iterable[SourceRecord], reports: Iterable[Report]) -> None:
        self._lakes = {report.dataset.source for report in reports if report.one(Lineage)}
        self._by_source = defaultdict(Platform, {s.name: _platform_at(s.location) for s in sources})

    def of(self, dataset: Dataset) -> Platform:
        platform = self._by_source[dataset.source]
        if dataset.source in self._lakes:  # Its location's path names no database.
            return Platform(platform.name)
        if file := dataset.path[: -len(address(dataset))]:
            name = _OF_FILES.get(dataset.layout["format"], platform.name)
            return Platform(name, file="/".join(file))
        return platform

    def are_together(self, one: Dataset, other: Dataset) -> bool:
        """Whether one statement can name both."""
        return one.source == other.source and self.of(one) == self.of(other)

    def has_twin(self, dataset: Dataset) -> bool:
        """Whether another source is a database of the same kind and name."""
        return list(self._by_source.values()).count(self._by_source[dataset.source]) > 1


def in_database(dataset: Dataset) -> bool:
    return dataset.kind in (DatasetKind.TABLE, DatasetKind.VIEW)


def address(dataset: Dataset) -> tuple[str, ...]:
    """Its path inside its database, which for a dump's table starts after the dump's file.

    Such a table's `schema` has the folders before that file, and the schemas after it.
    """
    path = dataset.path
    if not (in_database(dataset) and "format" in dataset.layout):
        return path
    for place in range(len(path) - 1):
        if "/".join((*path[:place], *path[place + 1 : -1])) == dataset.schema:
            return path[place + 1 :]
    return path[-1:]


def _platform_at(location: str) -> Platform:
    if "://" not in location:
        return Platform()
    # URL parsers refuse the underscore of some drivers' names.
    scheme, _, rest = location.removeprefix("jdbc:").partition("://")
    name = scheme.replace(":", "+").partition("+")[0]
    database = unquote(urlsplit(f"//{rest}").path.strip("/").partition("/")[0])
    return Platform(_PLATFORMS.get(name, name), "" if name == "sqlite" else database)
