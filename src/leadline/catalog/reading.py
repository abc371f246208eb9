"""Reads datasets and their findings, as they are or as they were."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from leadline.catalog import sealing, tables
from leadline.catalog.codec import INTERNAL_KINDS, SAVE_VALUES, read_dataset
from leadline.model.curation import points_at_nothing
from leadline.model.datasets import Dataset
from leadline.model.findings import Author, Finding, Note, Stage
from leadline.model.kinds import read_finding
from leadline.model.profiles import ValueSummary
from leadline.model.reports import Report

_Dated = tuple[Finding, str]
_DATASETS_AT_ONCE = 200
_SEALED = "Its values are sealed. To see them, point the `secret` setting at the catalog's key."


def read_reports(
    connection: sa.Connection,
    ids: Collection[str] | None = None,
    version: int | None = None,
    kinds: Collection[type[Finding]] | None = None,
    source: str | None = None,
    internal: bool = False,
    key: sealing.KeyLoader | None = None,
) -> list[Report]:
    """In the order of their ids. Naming the `kinds` that are needed saves decoding the rest.

    `internal` adds the findings that scans keep for themselves, such as sketches. Source values
    come only with a `key`.
    """

    def dated(table: sa.Table) -> list[_Dated]:
        if kinds is not None and not any(_may_hold(table, kind) for kind in kinds):
            return []
        query = sa.select(table.c.dataset, table.c.kind, table.c.body, tables.versions.c.made_at)
        query = query.join_from(
            table, tables.versions, table.c.valid_from == tables.versions.c.number
        )
        query = query.where(tables.valid_in(table, version), _among(table, ids, source))
        if kinds is not None:
            query = query.where(table.c.kind.in_([kind.kind for kind in kinds]))
        elif not internal:
            query = query.where(table.c.kind.not_in(INTERNAL_KINDS))
        rows = connection.execute(query.order_by(table.c.row)).all()
        if table is tables.source_values:
            return _unsealed(connection, rows, key) if rows and key else []
        return [(read_finding(kind, body), made_at) for _, kind, body, made_at in rows]

    by_dataset: dict[str, list[_Dated]] = defaultdict(list)
    decisions = _with_targets(connection, dated(tables.decisions), version)
    for each in (*dated(tables.findings), *dated(tables.source_values), *decisions):
        by_dataset[each[0].dataset].append(each)
    inspected = _inspections(connection, _among(tables.fingerprints, ids, source))
    return [
        Report(
            dataset,
            tuple(finding for finding, _ in by_dataset[dataset.id]),
            inspected[dataset.id],
            tuple(made_at for _, made_at in by_dataset[dataset.id]),
        )
        for dataset in _datasets(connection, _among(tables.datasets, ids, source), version)
    ]


def reports_in_batches(
    connection: sa.Connection, ids: Sequence[str], kinds: Collection[type[Finding]]
) -> Iterator[tuple[Sequence[str], list[Report]]]:
    """Some of the ids at a time, with the reports of those that exist."""
    for start in range(0, len(ids), _DATASETS_AT_ONCE):
        some = ids[start : start + _DATASETS_AT_ONCE]
        yield some, read_reports(connection, some, kinds=kinds)


def read_decisions(connection: sa.Connection, ids: Collection[str] | None = None) -> list[Finding]:
    table = tables.decisions
    query = sa.select(table.c.kind, table.c.body).order_by(table.c.row)
    query = query.where(tables.valid_in(table, None), _among(table, ids, None))
    return [read_finding(kind, body) for kind, body in connection.execute(query)]


def read_fingerprints(
    connection: sa.Connection, source: str | None
) -> dict[str, dict[Author, str]]:
    """By dataset."""
    fingerprints: dict[str, dict[Author, str]] = defaultdict(dict)
    for row in connection.execute(
        tables.fingerprints.select().where(_among(tables.fingerprints, None, source))
    ):
        fingerprints[row.dataset][row.plugin, Stage(row.stage)] = row.stamp
    return fingerprints


def read_value_policies(
    connection: sa.Connection, ids: Collection[str] | None = None, source: str | None = None
) -> dict[str, str]:
    """The `save_values` setting that each dataset was last scanned under."""
    table, (plugin, _) = tables.fingerprints, SAVE_VALUES
    query = sa.select(table.c.dataset, table.c.stamp).where(table.c.plugin == plugin)
    rows = connection.execute(query.where(_among(table, ids, source)))
    return {row.dataset: row.stamp for row in rows}


def datasets_with_values(connection: sa.Connection, ids: Collection[str] | None) -> list[str]:
    """Those of which some version holds source values."""
    table = tables.source_values
    query = sa.select(table.c.dataset).where(_among(table, ids, None)).distinct()
    return list(connection.scalars(query))


def holds_values(connection: sa.Connection) -> bool:
    return connection.scalar(sa.select(tables.source_values.c.row).limit(1)) is not None


def datasets_pointing_at(connection: sa.Connection, target: str, version: int | None) -> list[str]:
    queries = (
        sa.select(table.c.dataset).where(table.c.target == target, tables.valid_in(table, version))
        for table in (tables.findings, tables.decisions)
    )
    return list(connection.scalars(sa.union(*queries)))


def dataset_names(connection: sa.Connection, version: int | None) -> dict[str, str]:
    """Each dataset's name, by its id."""
    table = tables.datasets
    query = sa.select(table.c.dataset, table.c.name).where(tables.valid_in(table, version))
    return {row.dataset: row.name for row in connection.execute(query)}


def _unsealed(
    connection: sa.Connection, rows: Sequence[Any], load: sealing.KeyLoader
) -> list[_Dated]:
    """Without the key, a note for each dataset takes the place of its values."""
    if key := sealing.key_to_read(connection, load):
        return [(sealing.unsealed(row.body, row.dataset, key), row.made_at) for row in rows]
    times = {row.dataset: row.made_at for row in rows}
    return [(Note(dataset=id_, text=_SEALED), made_at) for id_, made_at in times.items()]


def _may_hold(table: sa.Table, kind: type[Finding]) -> bool:
    return (table is tables.source_values) == (kind is ValueSummary)


def _among(
    table: sa.Table, ids: Collection[str] | None, source: str | None
) -> sa.ColumnElement[bool]:
    if ids is not None:
        return table.c.dataset.in_(ids)
    return sa.true() if source is None else tables.in_source(table.c.dataset, source)


def _datasets(
    connection: sa.Connection, chosen: sa.ColumnElement[bool], version: int | None
) -> list[Dataset]:
    table = tables.datasets
    query = sa.select(table.c.body).where(tables.valid_in(table, version), chosen)
    return sorted(map(read_dataset, connection.scalars(query)), key=lambda dataset: dataset.id)


def _inspections(
    connection: sa.Connection, chosen: sa.ColumnElement[bool]
) -> dict[str, dict[str, datetime]]:
    inspected: dict[str, dict[str, datetime]] = defaultdict(dict)
    query = tables.fingerprints.select().where(
        tables.fingerprints.c.stage == int(Stage.INSPECT), chosen
    )
    for row in connection.execute(query):
        inspected[row.dataset][row.plugin] = datetime.fromisoformat(row.made_at)
    return inspected


def _with_targets(
    connection: sa.Connection, decisions: list[_Dated], version: int | None
) -> list[_Dated]:
    """A decision outlives what it points at, and shows again if that comes back."""
    if not (targets := {decision.target for decision, _ in decisions if decision.target}):
        return decisions
    found = _datasets(connection, tables.datasets.c.dataset.in_(targets), version)
    columns = {dataset.id: dataset.column_names for dataset in found}
    return [d for d in decisions if not points_at_nothing(d[0], columns.get(d[0].target or ""))]
