"""The best ways to join the datasets that a user sees."""

from collections.abc import Collection, Sequence

from leadline.discovery.joins.routes import Route, warnings
from leadline.discovery.joins.search import RouteSearch
from leadline.discovery.joins.sql import Select
from leadline.model.conversions import Conversion
from leadline.model.domains import DomainMatch
from leadline.model.errors import NotFoundError, SettingsError
from leadline.model.findings import Note, RowCount
from leadline.model.joins import JoinPath, JoinStep
from leadline.model.keys import Leftover, NearKey, PrimaryKey, Relationship, UniqueKey
from leadline.model.loads import Lineage
from leadline.model.profiles import Profile
from leadline.model.records import Records
from leadline.workspace.join_targets import JoinTarget, JoinTargets
from leadline.workspace.policy import UserContext

MOST_DATASETS = 12
_NEEDED = (
    *(Relationship, PrimaryKey, UniqueKey, NearKey, Leftover),
    *(RowCount, Profile, Conversion, DomainMatch, Note),
)


def best_joins(
    context: UserContext, datasets: Sequence[str], via: Sequence[str], lake: str, limit: int
) -> Records[JoinPath]:
    if not 2 <= len(datasets) <= MOST_DATASETS:
        raise SettingsError(f"Name from 2 to {MOST_DATASETS} datasets.")
    if limit < 1:
        raise SettingsError("The limit is at least 1.")
    policy, targets, named = context.policy(), JoinTargets(context), list[str]()
    lake = lake and targets.lake_named(lake)
    for report in (policy.report(name, [Lineage]) for name in datasets):
        # A lake's table stands for its origin, and asks for SQL on that lake.
        origins = [lineage.origin for lineage in report.about(Lineage)]
        lake = lake or report.dataset.source * bool(origins)
        named += origins or [report.id]
    related = policy.queries.graph().connected_to(named)
    reports = {report.id: report for report in policy.reports(related, _NEEDED)}
    for id_ in named:
        if id_ not in reports or (lake and id_ not in targets.loaded[lake]):
            raise NotFoundError(f"{id_} is not among the known tables of {lake}.")
    links = [
        link
        for report in reports.values()
        for link in report.all(Relationship)
        if link.parent in reports
        and {*link.parent_columns} <= {*reports[link.parent].dataset.column_names}
        and not (link.when and not link.when.values)
        and (not lake or targets.can_follow(link, lake))
    ]
    search = RouteSearch(reports, links, named, [_using(column, links) for column in via])
    return Records(_path(route, named, targets.of(route, lake)) for route in search.best(limit))


def _using(column: str, links: Sequence[Relationship]) -> list[Relationship]:
    found = [link for link in links if column.casefold() in map(str.casefold, link.columns)]
    if not found:
        referring = (name for link in links for name in link.columns)
        raise NotFoundError.among("referring column", column, referring)
    return found


def _path(route: Route, named: Collection[str], target: JoinTarget) -> JoinPath:
    select = Select(route, named, target.tables, target.dialect)
    steps = tuple(
        JoinStep(
            dataset=hop.end.id,
            link=hop.link,
            text=str(hop),
            role=hop.role,
            is_outer=select.is_outer(place),
            repeats_rows=hop.repeats_rows,
        )
        for place, hop in enumerate(route.hops, 1)
    )
    return JoinPath(
        datasets=tuple(report.id for report in route.reports),
        sql=str(select),
        dialect=target.dialect.sqlglot,
        runs_on=target.runs_on,
        lake=target.lake,
        repeats_rows=any(step.repeats_rows for step in steps),
        warnings=tuple(dict.fromkeys((*warnings(route), *target.warnings))),
        steps=steps,
    )
