"""Writes to the catalog. Only what differs is stored, so storage grows with the changes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import sqlalchemy as sa

from leadline.catalog import listings, sealing, search_index, tables
from leadline.catalog.codec import INTERNAL_KINDS, SAVE_VALUES, Row, dataset_row, finding_row
from leadline.catalog.database import Database, insert_rows
from leadline.catalog.reading import read_decisions, read_value_policies
from leadline.model.datasets import Dataset
from leadline.model.findings import READ, Author, Finding, Stage
from leadline.model.profiles import PendingValues, ValueSummary
from leadline.model.reports import Report
from leadline.model.versions import now

StoredRow = sa.Row[*tuple[Any, ...]]
StoredFinding = tuple[str | None, str]
"""Its kind and its body. A dataset's own row has no kind."""

ValuePolicy = Callable[["Commit"], None]
"""Erases the source values that a commit has made unfit to keep."""

_MOST_QUEUED = 500
"""Datasets of one table, which one statement names."""
_FORGET_FINDING = tables.findings.delete().where(
    *(tables.findings.c[name] == sa.bindparam(name) for name in ("dataset", "kind", "body"))
)
_FORGET_FINGERPRINT = tables.fingerprints.delete().where(
    *(column == sa.bindparam(column.name) for column in tables.fingerprints.primary_key)
)


class Change:
    """One run or edit. It makes a version when it first changes something."""

    def __init__(
        self, database: Database, reason: str, value_policy: ValuePolicy, key: sealing.KeyLoader
    ) -> None:
        self._database, self._key = database, key
        self._value_policy = value_policy
        self._reason = reason
        self.version: int | None = None

    @contextmanager
    def commit(self) -> Iterator["Commit"]:
        """All that is done inside lands together, or not at all."""
        with self._database.writing() as connection:
            commit = Commit(connection, self._reason, self.version, self._key)
            yield commit
            commit.flush()
            self._value_policy(commit)
            commit.flush()
            search_index.refresh(connection, commit.changed_in(search_index.NEEDED_KINDS))
            listings.refresh(connection, commit.changed_in(listings.NEEDED_KINDS))
        self.version = commit.version
        self._database.scrub(commit.erased)


@dataclass(frozen=True)
class _Replacement:
    """Rows that are to take the place of a dataset's chosen ones."""

    rows: Sequence[Row]
    is_chosen: Callable[[StoredRow], bool]


class Commit:
    """One transaction. It keeps track of what it wrote, for the indexes and the value policy.

    Writes are queued, so that a few statements serve many datasets. Whoever takes the `connection`
    sees them all.
    """

    def __init__(
        self, connection: sa.Connection, reason: str, version: int | None, key: sealing.KeyLoader
    ) -> None:
        self.version = version
        self.values_written: set[str] = set()
        self.added: list[StoredFinding] = []
        self.withdrawn: list[StoredFinding] = []
        self.policy_changes: list[tuple[str, str | None, str]] = []
        """A dataset, with its `save_values` setting before and after."""
        self.unsaved: list[Report] = []
        """What was found and is not stored. The value policy takes it into account as well."""
        self.erased: set[sa.Table] = set()
        self._connection, self._reason, self._key = connection, reason, key
        self._latest_version = tables.latest_version(connection)  # No other writer comes between.
        self._changed_kinds: dict[str, set[str | None]] = defaultdict(set)
        self._queued: dict[sa.Table, dict[str, _Replacement]] = defaultdict(dict)
        self._queued_fingerprints: dict[str, list[tuple[Author, str | None]]] = defaultdict(list)

    @property
    def connection(self) -> sa.Connection:
        self.flush()
        return self._connection

    @property
    def changed(self) -> set[str]:
        """The datasets whose description, findings or decisions differ."""
        return set(self._changed_kinds)

    def changed_in(self, kinds: Iterable[type[Finding]]) -> list[str]:
        """Those of them that differ in their description, or in findings of these kinds."""
        wanted = {None, *(kind.kind for kind in kinds)}
        return sorted(id_ for id_, changed in self._changed_kinds.items() if changed & wanted)

    def flush(self) -> None:
        for table, replacements in self._queued.items():
            self._write_rows(table, replacements)
        self._queued.clear()
        if self._queued_fingerprints:
            self._write_fingerprints(self._queued_fingerprints)
            self._queued_fingerprints.clear()

    def save_dataset(self, dataset: Dataset) -> None:
        self._replace(tables.datasets, dataset.id, [dataset_row(dataset)])

    def save_findings(
        self, dataset: str, authors: Collection[Author], findings: Iterable[Finding]
    ) -> None:
        """Replaces what these authors said of the dataset with their part of `findings`.

        The stored values of one whose new ones are pending stay, until `release_values`.
        """
        theirs = [finding for finding in findings if (finding.plugin, finding.stage) in authors]
        rows = [finding_row(f) for f in theirs if not isinstance(f, ValueSummary)]
        self._replace(tables.findings, dataset, rows, _by(authors))
        waiting = {(f.plugin, f.stage) for f in theirs if isinstance(f, PendingValues)}
        settled = set(authors) - waiting
        values = (f for f in theirs if isinstance(f, ValueSummary))
        self._save_values(dataset, settled, (f for f in values if (f.plugin, f.stage) in settled))

    def release_values(self, pending: PendingValues, values: Iterable[ValueSummary]) -> None:
        """Stores `values` in its place, unless another scan has replaced it meanwhile."""
        if tables.findings in self._queued:
            self.flush()
        if self._connection.execute(_FORGET_FINDING, finding_row(pending)).rowcount:
            self._save_values(pending.dataset, [(pending.plugin, pending.stage)], values)

    def decisions(self, dataset: str | None = None) -> list[Finding]:
        return read_decisions(self.connection, None if dataset is None else [dataset])

    def save_decisions(self, dataset: str, decisions: Iterable[Finding]) -> None:
        """Replaces all of the dataset's decisions."""
        self._replace(tables.decisions, dataset, [finding_row(d) for d in decisions])

    def save_fingerprints(self, dataset: str, fingerprints: Mapping[Author, str | None]) -> None:
        """None takes one away."""
        if len(self._queued_fingerprints) >= _MOST_QUEUED:
            self.flush()
        self._queued_fingerprints[dataset] += fingerprints.items()

    def save_value_policy(self, dataset: str, policy: str) -> None:
        """Records a dataset's `save_values`. After a change, the next scan reads it again."""
        self.save_fingerprints(dataset, {SAVE_VALUES: policy})

    def erase_values(self, dataset: str, columns: Collection[str] | None = None) -> None:
        """From every version: those of some columns, or all. Only the value policy calls this."""
        table = tables.source_values
        chosen = sa.true() if columns is None else table.c.column_name.in_(columns)
        self.erase(table, (table.c.dataset == dataset) & chosen)

    def erase(self, table: sa.Table, chosen: sa.ColumnElement[bool]) -> None:
        if self.connection.execute(table.delete().where(chosen)).rowcount:
            self.erased.add(table)

    def remove_dataset(self, dataset: str, keep_values: bool = True) -> None:
        """It stays in the versions that had it, and its decisions wait for it to come back.

        Without `keep_values`, those versions lose its source values. That is for one whose data
        is still there, since no later scan would notice that a column of it is sensitive.
        """
        if not keep_values:
            self.save_value_policy(dataset, "none")
        for table in (tables.datasets, tables.findings, tables.source_values):
            self._replace(table, dataset, [])
        of_work = (tables.fingerprints.c.dataset == dataset) & (
            tables.fingerprints.c.stage < int(Stage.DECIDE)
        )
        self.connection.execute(tables.fingerprints.delete().where(of_work))
        self.remove_references(dataset)

    def remove_references(self, dataset: str, plugin: str | None = None) -> None:
        """Removes the findings that point at a dataset: one plugin's, or all."""

        def points(row: StoredRow) -> bool:
            return row.target == dataset and (not plugin or row.plugin == plugin)

        pointing = tables.findings.c.target == dataset
        referrers = sa.select(tables.findings.c.dataset).where(pointing).distinct()
        for referrer in self.connection.scalars(referrers).all():
            self._replace(tables.findings, referrer, [], points)

    def note_change(self, dataset: str, makes_version: bool = True) -> None:
        """Of rows that were written through the `connection`."""
        self._changed_kinds[dataset].add(None)
        if makes_version:
            self._own_version()

    def _save_values(
        self, dataset: str, authors: Collection[Author], values: Iterable[ValueSummary]
    ) -> None:
        rows = [finding_row(each, sealing.sealed(each, self._key())) for each in values]
        self._replace(tables.source_values, dataset, rows, _by(authors))

    def _replace(
        self,
        table: sa.Table,
        dataset: str,
        rows: Sequence[Row],
        is_chosen: Callable[[StoredRow], bool] = lambda _: True,
    ) -> None:
        if dataset in self._queued[table] or len(self._queued[table]) >= _MOST_QUEUED:
            self.flush()
        self._queued[table][dataset] = _Replacement(rows, is_chosen)

    def _write_rows(self, table: sa.Table, replacements: Mapping[str, _Replacement]) -> None:
        stored: dict[str, dict[StoredFinding, int]] = {dataset: {} for dataset in replacements}
        for row in self._connection.execute(_current_rows(table), {"ids": [*stored]}).all():
            dataset, kind, body, number, *_ = row
            if replacements[dataset].is_chosen(row):
                stored[dataset][kind, body] = number
        gone: list[int] = []
        new: list[Row] = []
        is_news = False
        for dataset, before in stored.items():
            after = {(row.get("kind"), row["body"]): row for row in replacements[dataset].rows}
            gone += (number for key, number in before.items() if key not in after)
            new += (row for key, row in after.items() if key not in before)
            is_news |= self._note_difference(table, dataset, before.keys(), after.keys())
        if new and table is tables.source_values:
            sealing.require_key(self._connection, self._key())
        version = self._own_version() if is_news else self._latest_version
        self._withdraw(table, gone, version)
        insert_rows(self._connection, table, [row | {"valid_from": version} for row in new])

    def _note_difference(
        self, table: sa.Table, dataset: str, before: Set[StoredFinding], after: Set[StoredFinding]
    ) -> bool:
        """Returns whether it is one that makes a version."""
        if not (kinds := {kind for kind, _ in before ^ after}.difference(INTERNAL_KINDS)):
            return False
        if table is tables.source_values:  # No index holds a value.
            self.values_written.add(dataset)
        else:
            self._changed_kinds[dataset] |= kinds
            self.added += after - before
            self.withdrawn += before - after
        return True

    def _withdraw(self, table: sa.Table, numbers: Sequence[int], version: int) -> None:
        """The rows that no earlier version shows are deleted."""
        if gone := [{"gone": number} for number in numbers]:
            each = table.c.row == sa.bindparam("gone")
            kind = table.c.get("kind", sa.null())
            unseen = sa.or_(table.c.valid_from == version, *(kind == k for k in INTERNAL_KINDS))
            self._connection.execute(table.delete().where(each, unseen), gone)
            self._connection.execute(table.update().where(each).values(valid_to=version), gone)

    def _write_fingerprints(self, queued: Mapping[str, list[tuple[Author, str | None]]]) -> None:
        policies = read_value_policies(self._connection, queued)
        latest: dict[tuple[str, Author], str | None] = {}
        for dataset, fingerprints in queued.items():
            for author, stamp in fingerprints:
                if author == SAVE_VALUES and stamp and stamp != (before := policies.get(dataset)):
                    self.policy_changes.append((dataset, before, stamp))
                    policies[dataset] = stamp
                    latest |= {(dataset, READ): None} if before else {}
                latest[dataset, author] = stamp
        at = now()
        rows = [
            {"dataset": id_, "plugin": plugin, "stage": int(stage), "stamp": stamp, "made_at": at}
            for (id_, (plugin, stage)), stamp in latest.items()
        ]
        if rows:
            self._connection.execute(_FORGET_FINGERPRINT, rows)
        insert_rows(
            self._connection, tables.fingerprints, [r for r in rows if r["stamp"] is not None]
        )

    def _own_version(self) -> int:
        """A new one where another writer has come between, so that history only moves forward."""
        if self.version is None or self.version != self._latest_version:
            self.version = self._latest_version = self._latest_version + 1
            row = {"number": self.version, "made_at": now(), "reason": self._reason}
            self._connection.execute(tables.versions.insert(), row)
        return self.version


@cache
def _current_rows(table: sa.Table) -> sa.Select[*tuple[Any, ...]]:
    """Of some datasets. Building a statement takes longer than running it."""
    c = table.c
    makers = (c[name] for name in ("plugin", "stage", "target") if name in c)
    query = sa.select(c.dataset, c.get("kind", sa.null()), c.body, c.row, *makers)
    return query.where(c.dataset.in_(sa.bindparam("ids")), tables.valid_in(table, None))


def _by(authors: Collection[Author]) -> Callable[[StoredRow], bool]:
    chosen = frozenset(authors)
    return lambda row: (row.plugin, row.stage) in chosen
