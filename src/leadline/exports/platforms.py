"""What kind of system a dataset lies in, as its source's location tells."""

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
_DIALECTS = {"mssql": "tsql", "sybase": "tsql", "mariadb": "mysql"}


@dataclass(frozen=True)
class Platform:
    name: str = "file"
    """In DataHub's words."""
    database: str = ""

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
        return Platform("sqlite") if platform.name == "file" and in_database(dataset) else platform

    def has_twin(self, dataset: Dataset) -> bool:
        """Whether another source is a database of the same kind and name."""
        return list(self._by_source.values()).count(self._by_source[dataset.source]) > 1


def in_database(dataset: Dataset) -> bool:
    return dataset.kind in (DatasetKind.TABLE, DatasetKind.VIEW)


def _platform_at(location: str) -> Platform:
    if "://" not in location:
        return Platform()
    # URL parsers refuse the underscore of some drivers' names.
    scheme, _, rest = location.removeprefix("jdbc:").partition("://")
    name = scheme.replace(":", "+").partition("+")[0]
    database = unquote(urlsplit(f"//{rest}").path.strip("/").partition("/")[0])
    return Platform(_PLATFORMS.get(name, name), "" if name == "sqlite" else database)
