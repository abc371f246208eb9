"""Keeps one name for each source's location, and erases what was found in a source."""

from collections.abc import Collection

import msgspec
import sqlalchemy as sa

from leadline.catalog import tables
from leadline.catalog.access import move_grants
from leadline.catalog.changes import Commit
from leadline.catalog.reading import read_value_policies
from leadline.catalog.tables import in_source, sources
from leadline.model.datasets import dataset_id
from leadline.model.names import numbered


def register(commit: Commit, location: str, wanted: str, reserved: Collection[str]) -> str:
    """The name of the source at a location. A new one gets `wanted`, numbered if that is taken."""
    connection = commit.connection
    name = connection.scalar(sa.select(sources.c.name).where(sources.c.location == location))
    if name is None:
        name = _free_name(connection, wanted, reserved)
        connection.execute(sources.insert().values(name=name, location=location))
    return str(name)


def register_configured(
    commit: Commit, location: str, name: str, reserved: Collection[str]
) -> None:
    """The settings decide: the source gets this name, and one that had it by chance steps aside."""
    connection, named = commit.connection, sources.c.name == name
    holder = connection.execute(sources.select().where(named)).first()
    here = connection.scalar(sa.select(sources.c.name).where(sources.c.location == location))
    has_moved = holder is not None and holder.configured and here is None
    if here != name and not has_moved:
        if holder is not None:
            _rename(commit, name, _free_name(connection, name, reserved))
        if here is None:
            connection.execute(sources.insert().values(name=name, location=location))
        else:
            _rename(commit, here, name)
    connection.execute(sources.update().where(named).values(location=location, configured=True))


def note_password(commit: Commit, name: str) -> None:
    commit.connection.execute(
        sources.update().where(sources.c.name == name).values(had_password=True)
    )


def forget_if_unused(commit: Commit, name: str) -> None:
    used = sa.exists().where(tables.datasets.c.source == name)
    decided = sa.exists().where(in_source(tables.decisions.c.dataset, name))
    commit.connection.execute(sources.delete().where(sources.c.name == name, ~used, ~decided))


def purge(commit: Commit, name: str) -> None:
    """Erases all that was found in a source, from every version. Decisions stay."""
    _erase(
        commit, name, tables.datasets, tables.findings, tables.source_values, tables.fingerprints
    )


def delete(commit: Commit, name: str) -> None:
    purge(commit, name)
    _erase(commit, name, tables.decisions)
    move_grants(commit.connection, name, None)
    commit.connection.execute(sources.delete().where(sources.c.name == name))


def _erase(commit: Commit, name: str, *erased: sa.Table) -> None:
    for table in erased:
        touched = _touching(table, name)
        query = sa.select(table.c.dataset).where(touched).distinct()
        for dataset in commit.connection.scalars(query).all():
            commit.note_change(dataset)
        commit.erase(table, touched)


def _free_name(connection: sa.Connection, wanted: str, reserved: Collection[str]) -> str:
    taken = {*connection.scalars(sa.select(sources.c.name)), *reserved}
    return next(name for name in numbered(wanted, "-") if name not in taken)


def _rename(commit: Commit, old: str, new: str) -> None:
    """In every version, so that history and decisions stay with their datasets."""
    connection, start = commit.connection, len(dataset_id(old, ()))
    listed = sa.select(tables.datasets.c.dataset).where(tables.datasets.c.source == old)
    decided = sa.select(tables.decisions.c.dataset).where(
        in_source(tables.decisions.c.dataset, old)
    )
    ids = {i: dataset_id(new, ()) + i[start:] for i in connection.scalars(listed.union(decided))}
    for table in (tables.datasets, *tables.FINDING_TABLES):
        for row in connection.execute(table.select().where(_touching(table, old))).all():
            values = _with_new_ids(row._asdict(), ids)
            if table is not tables.source_values:  # A sealed body holds no id.
                body = _with_new_ids(msgspec.json.decode(row.body), ids)
                if table is tables.datasets:
                    body["source"] = values["source"] = new
                values["body"] = msgspec.json.encode(body).decode()
            connection.execute(table.update().where(table.c.row == row.row).values(values))
            commit.note_change(str(values["dataset"]), makes_version=False)
    policies = read_value_policies(connection, source=old)
    connection.execute(tables.fingerprints.delete().where(_touching(tables.fingerprints, old)))
    for id_ in policies.keys() & ids.keys():
        commit.save_value_policy(ids[id_], policies[id_])
    connection.execute(
        sources.update().where(sources.c.name == old).values(name=new, configured=False)
    )
    move_grants(connection, old, new)
    for id_ in (*ids, *ids.values()):
        commit.note_change(id_, makes_version=False)


def _with_new_ids(fields: dict[str, object], ids: dict[str, str]) -> dict[str, object]:
    return {name: ids.get(v, v) if isinstance(v, str) else v for name, v in fields.items()}


def _touching(table: sa.Table, source: str) -> sa.ColumnElement[bool]:
    return sa.or_(*(in_source(c, source) for c in table.c if c.name in ("dataset", "target")))
