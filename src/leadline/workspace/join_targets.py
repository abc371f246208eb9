"""Where a join can run: in the database that has its datasets, on their files, or on a lake."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from leadline.discovery.joins.routes import Route
from leadline.discovery.joins.sql import SqlTable
from leadline.model.aliases import is_alias
from leadline.model.datasets import Dataset
from leadline.model.errors import LeadlineError, NotFoundError
from leadline.model.keys import Relationship
from leadline.model.loads import Lineage
from leadline.model.quoting import quoted
from leadline.model.reports import Report
from leadline.sources.base import Address
from leadline.sources.databases.dialect import Dialect
from leadline.sources.databases.dialects.registry import dialect_for
from leadline.sources.registry import dialect_at
from leadline.workspace.policy import UserContext

_ALIASES = (
    "Some names in {} are aliases, which the database does not know. "
    "The catalog's owner gets the real ones from `leadline show --real-names`."
)


def _embedded(scheme: str = "duckdb") -> Dialect:
    return dialect_for(scheme)(Address(""))


@dataclass(frozen=True)
class JoinTarget:
    runs_on: str
    tables: Mapping[str, SqlTable]
    dialect: Dialect = field(default_factory=_embedded)
    warnings: tuple[str, ...] = ()
    lake: str | None = None


class JoinTargets:
    def __init__(self, context: UserContext) -> None:
        self._context, self._policy = context, context.policy()
        self._files: dict[str, SqlTable | None] = {}
        self._real_names: dict[str, str] = {}
        self._asked: set[str] = set()

    @cached_property
    def loaded(self) -> dict[str, dict[str, Report]]:
        """Each lake's tables, by the ids of their origins."""
        policy, loaded = self._policy.table_by_table(), dict[str, dict[str, Report]]()
        for copy in policy.reports(policy.queries.loaded_tables(None), [Lineage]):
            for lineage in copy.about(Lineage):
                loaded.setdefault(copy.dataset.source, {})[lineage.origin] = copy
        return loaded

    def lake_named(self, given: str) -> str:
        """The owner may give its folder or URL too."""
        places = (given.rstrip("/"), str(Path(given).resolve()))
        for name in self.loaded if self._policy.is_owner else ():
            if self._policy.sources[name].location in places:
                return name
        if given not in self.loaded:
            raise NotFoundError.among("lake", given, self.loaded)
        return given

    def can_follow(self, link: Relationship, lake: str) -> bool:
        """Whether the lake has its columns, and has masked both ends or neither."""
        copies = self.loaded[lake]
        if not {link.dataset, link.parent} <= copies.keys():
            return False
        child, parent = (_landed(copies[id_]) for id_ in (link.dataset, link.parent))
        if link.when and (link.when.column not in child or child[link.when.column].masked):
            return False
        return all(
            ours in child and theirs in parent and child[ours].masked == parent[theirs].masked
            for ours, theirs in zip(link.columns, link.parent_columns, strict=True)
        )

    def of(self, route: Route, lake: str) -> JoinTarget:
        """The lake that was asked for, else the first place that can run it."""
        if target := not lake and (self._in_database(route) or self._in_files(route)):
            return target
        for each in [lake] if lake else self.loaded:
            if all(self.can_follow(hop.link, each) for hop in route.hops):
                return self._on_lake(route, each)
        return _once_loaded(route)

    def _in_database(self, route: Route) -> JoinTarget | None:
        datasets = [report.dataset for report in route.reports]
        first = datasets[0]
        if any(dataset.source != first.source for dataset in datasets):
            return None
        files = {(dataset.layout.get("format"), dataset.path[:-1]) for dataset in datasets}
        if dialect := dialect_at(self._policy.sources[first.source].location):
            place = first.source
        elif files == {("SQLite", first.path[:-1])}:
            dialect, place = _embedded("sqlite"), first.id.rpartition("/")[0]
            datasets = [replace(dataset, schema="") for dataset in datasets]
        else:
            return None
        real = self._real_name_in(route)
        tables, warnings = {}, []
        for report, dataset in zip(route.reports, datasets, strict=True):
            named = replace(dataset, schema=real(dataset.schema), name=real(dataset.name))
            tables[report.id] = SqlTable.in_database(report, dialect.table(named), real)
            if any(is_alias(real(name)) for name in _names(dataset)):
                warnings.append(_ALIASES.format(dataset.name))
        return JoinTarget(f"Run it on {place}.", tables, dialect, tuple(warnings))

    def _real_name_in(self, route: Route) -> Callable[[str], str]:
        """Only the owner may learn what an alias stands for, and only the source can tell."""
        datasets = (report.dataset for report in route.reports if report.id not in self._asked)
        aliased = [d for d in datasets if any(map(is_alias, (d.id, *_names(d))))]
        if aliased and self._policy.is_owner:
            self._asked.update(dataset.id for dataset in aliased)
            with suppress(LeadlineError), self._context.resources.session() as session:
                for dataset in aliased:
                    self._real_names.update(session.source(dataset).real_names(dataset))
        return lambda name: self._real_names.get(name, name)

    def _in_files(self, route: Route) -> JoinTarget | None:
        """Only the owner is told where a source lies."""
        from leadline.discovery.joins.files import in_place

        sources, is_owner = {r.dataset.source for r in route.reports}, self._policy.is_owner
        locations = {name: self._policy.sources[name].location for name in sources}
        if any("://" in each for each in locations.values()) or (len(sources) > 1 and not is_owner):
            return None
        for report in (each for each in route.reports if each.id not in self._files):
            location = Path(locations[report.dataset.source])
            self._files[report.id] = in_place(report, location, is_owner, self._real_name_in(route))
        tables = {r.id: table for r in route.reports if (table := self._files[r.id])}
        if not all(id_ in tables and name in tables[id_].columns for id_, name in route.columns):
            return None
        where = "" if is_owner else f", in the folder of {min(sources)}"
        return JoinTarget(f"Run it in DuckDB{where}.", tables)

    def _on_lake(self, route: Route, lake: str) -> JoinTarget:
        copies, used, tables, withheld = self.loaded[lake], route.columns, {}, list[str]()
        namesakes = Counter(copy.dataset.path[-1].casefold() for copy in copies.values())
        for id_ in dict.fromkeys(report.id for report in route.reports):
            copy, dataset, seen = copies[id_], copies[id_].dataset, self._seen(copies[id_])
            own = {name: dataset.column(found.columns[0]) for name, found in _landed(copy).items()}
            columns = {n: c for n, c in own.items() if c.name in seen or (id_, n) in used}
            withheld += (column.name for column in columns.values() if column.name not in seen)
            name = dataset.path[-1]
            name = name if namesakes[name.casefold()] == 1 else "/".join(dataset.path)
            tables[id_] = SqlTable(quoted(name), columns)
        closed = f" It needs columns that are withheld: {', '.join(dict.fromkeys(withheld))}."
        runs_on = f"Run it as a query on {lake}.{closed * bool(withheld)}"
        return JoinTarget(runs_on, tables, lake=lake)

    def _seen(self, copy: Report) -> Collection[str]:
        """The columns that the user's queries see."""
        if self._policy.is_owner:
            return copy.dataset.column_names
        from leadline.workspace.lake_tables import LakeTables
        from leadline.workspace.screened_tables import ScreenedTables

        tables = ScreenedTables if self._policy.sends_values_out else LakeTables
        return tables(self._context).open_columns(copy.id)


def _names(dataset: Dataset) -> tuple[str, ...]:
    return dataset.schema, dataset.name, *dataset.column_names


def _once_loaded(route: Route) -> JoinTarget:
    from leadline.lake.root import table_path

    datasets = [report.with_decided_types().dataset for report in route.reports]
    tables = {
        d.id: SqlTable(quoted(table_path(d, d.name)), {column.name: column for column in d.columns})
        for d in datasets
    }
    sources = " and ".join(dict.fromkeys(dataset.source for dataset in datasets))
    return JoinTarget(f"Load {sources} into a lake, and run it as a query there.", tables)


def _landed(copy: Report) -> dict[str, Lineage]:
    """By the origin's columns. A partition's column, which is derived from one, comes after it."""
    landed: dict[str, Lineage] = {}
    for found in (each for name in copy.dataset.column_names for each in copy.all(Lineage, name)):
        landed.setdefault(found.origin_column or "", found)
    return landed
