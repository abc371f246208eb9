"""One load: crawl a source, discover what the plans need, and load table after table."""

from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, TypeVar

from leadline.discovery.steps import caught
from leadline.lake import hive, records, views
from leadline.lake.erasures import ErasuresInForce
from leadline.lake.loading.load import load, preview
from leadline.lake.loading.notes import Consistency
from leadline.lake.loading.unchanged import unchanged_tables
from leadline.lake.options import LoadOptions
from leadline.lake.planning.plan import Plan
from leadline.lake.planning.planner import Planner
from leadline.lake.root import CachingLakeRoot, LakeRoot, TablePaths, table_path
from leadline.lake.tables.state import TableState
from leadline.lake.tables.table import TargetTable
from leadline.model.datasets import OTHER_TEXT, Dataset, DatasetKind, find_dataset
from leadline.model.errors import LeadlineError, SettingsError, SourceError
from leadline.model.loads import (
    ColumnMasks,
    LakeError,
    LeftOut,
    LoadRecord,
    LoadResult,
    LoadResults,
)
from leadline.model.reports import Report
from leadline.model.runs import Progress
from leadline.model.wording import some, when
from leadline.pipeline.erasures import erasures_in_force
from leadline.pipeline.lineage import LineageRecorder
from leadline.pipeline.load_discovery import LoadDiscovery
from leadline.pipeline.session import Session
from leadline.sources.base import SnapshotError, SqlSource
from leadline.sources.documents.extract import is_document
from leadline.sources.files.source import FileSource

T = TypeVar("T")

_SHOWN = 3
_OPENED_AT_ONCE = 4
"""Opening a table mostly waits, for delta-rs or for an object store."""
_GONE = (
    "The source no longer lists it, or a rule excludes it. The lake's {path} stays as it was "
    "loaded on {when}, until `leadline lake truncate` empties it."
)
_PROSE = "It is a document, not a table."
_NO_TABLE = "No table was found in it. If it holds one, set `format` under `files` in a rule."


@dataclass(frozen=True)
class LoadRequest:
    source: str
    tables: Sequence[str]
    """With none, all of the source's."""
    overrides: Mapping[str, Any]
    """Settings of the `load` section."""
    segments: Collection[int]
    dry_run: bool
    planned: Callable[[LoadResult], None]
    """It is given each table's plan before that runs."""
    progress: Callable[[Progress], None]


@dataclass(frozen=True)
class _Snapshot:
    """What holds for the tables that are loaded from one snapshot."""

    consistency: Consistency
    is_last: bool
    """No later one is tried for the tables that this one fails."""
    erasures: ErasuresInForce | None = None
    unchanged: Container[str] = ()


class Load:
    """Building one lists the source and chooses the tables."""

    def __init__(self, session: Session, lake: LakeRoot, request: LoadRequest) -> None:
        self._session, self._request = session, request
        self._lake = CachingLakeRoot(lake.folder.location)
        given = session.settings.validated(request.overrides, LoadOptions, "load")
        self._overrides = {name: getattr(given, name) for name in given.model_fields_set}
        self._lineage = LineageRecorder(session.catalog, self._lake)
        self._options, self._state = _once(self._resolved), _once(self._stored_state)
        self._unfiled: list[LoadRecord] = []

        request.progress(Progress("Listing datasets"))
        name, listed = session.crawl(request.source)
        listed = [dataset for dataset in listed if not self._is_in_lake(dataset)]
        self._left_out = list(_left_out(listed))
        self._crawled = [each for each in listed if each.kind is not DatasetKind.DOCUMENT]
        if self._left_out and not self._crawled:
            reasons = some([f"{each.dataset}: {each.reason}" for each in self._left_out], _SHOWN)
            raise SourceError(f"{name} holds no table. {reasons}")
        self._chosen = chosen_datasets(name, self._crawled, request.tables)
        self._source = session.source(self._chosen[0])
        self._paths = TablePaths(self._lake, self._crawled)
        self._discovery = LoadDiscovery(
            session, self._crawled, self._options, self._state, self._target
        )

    def run(self) -> LoadResults:
        self._request.progress(Progress("Planning"))
        with ThreadPoolExecutor(_OPENED_AT_ONCE) as pool:
            list(pool.map(self._state, self._chosen))
        self._discovery.run(self._chosen)
        try:
            results = self._from_snapshots()
        finally:
            records.file_unchanged(self._lake.folder, self._unfiled)
            self._lineage.save()
        if not self._request.dry_run:
            views.refresh_views(self._lake)
        if self._request.tables:
            return LoadResults(results)
        return LoadResults(results, (*self._left_behind(results), *self._left_out))

    def _from_snapshots(self) -> list[LoadResult]:
        """Loads the tables from one snapshot, and from another those that it fails.

        A snapshot fails when its connection is lost, and for a table that is rebuilt meanwhile.
        """
        chosen, is_last = self._chosen, False
        results: dict[str, LoadResult] = {}
        while waiting := [dataset for dataset in chosen if dataset.id not in results]:
            with self._snapshot(waiting, is_last) as snapshot:
                for dataset in waiting:
                    self._request.progress(Progress(dataset.id, len(results), len(chosen)))
                    if result := self._load(self._discovery.reports[dataset.id], snapshot):
                        results[dataset.id] = result
            is_last = len(results) + len(waiting) == len(chosen)  # This one served no table.
        return [results[dataset.id] for dataset in chosen]

    @contextmanager
    def _snapshot(self, waiting: Sequence[Dataset], is_last: bool) -> Iterator[_Snapshot]:
        """Holds a standing snapshot, if the source has one and the load has a use for it."""
        source, chosen = self._source, self._chosen
        is_alone = len(chosen) < 2 or isinstance(source, FileSource)
        consistency = Consistency.ALONE if is_alone else Consistency.OWN
        if self._request.dry_run:
            yield _Snapshot(consistency, is_last)
            return
        is_wanted = any(self._options(dataset).snapshot == "load" for dataset in chosen)
        with ExitStack() as stack:
            name, unchanged = None, set[str]()
            if isinstance(source, SqlSource):
                with suppress(LeadlineError):  # Each table will say that the server is gone.
                    if is_wanted and not is_alone:
                        name = stack.enter_context(source.snapshot(standing=True))
                    unchanged = unchanged_tables(source, self._perhaps_unchanged(waiting), name)
            if name:
                is_first = len(waiting) == len(chosen)
                consistency = Consistency.SHARED if is_first else Consistency.LATER
            ids = [dataset.id for dataset in waiting]
            erasures = erasures_in_force(self._session, self._lake, self._crawled, ids)
            yield _Snapshot(consistency, is_last, erasures, unchanged)

    def _perhaps_unchanged(self, datasets: Sequence[Dataset]) -> list[tuple[Dataset, TableState]]:
        return [
            (dataset, state)
            for dataset in datasets
            if (state := self._state(dataset)) and not self._options(dataset).restores_deleted
            if dataset.id not in self._discovery.changed
        ]

    def _left_behind(self, results: Sequence[LoadResult]) -> Iterator[LeftOut]:
        """The source's tables in the lake that it no longer lists."""
        crawled, location = self._crawled, self._source.location
        ids, placed = {dataset.id for dataset in crawled}, {result.table for result in results}
        for path in self._lake.paths(under=table_path(replace(crawled[0], schema=""))):
            content = None
            with suppress(LakeError):  # One that cannot be opened is not this load's concern.
                content = None if path in placed else self._lake.content(path)
            if not content or not (state := content.state).loaded_at or state.dataset in ids:
                continue
            if state.source_location == location:
                yield LeftOut(state.dataset, _GONE.format(path=path, when=when(state.loaded_at)))

    def _is_in_lake(self, dataset: Dataset) -> bool:
        """A lake may lie inside the folder that it is loaded from."""
        source, lake = self._session.source(dataset).location, self._lake.folder.location
        place = "/".join((source, *dataset.path, ""))
        own = f"{lake}/{table_path(replace(dataset, schema=''))}"
        if own == source:
            raise SettingsError(f"The tables would land in {source} itself. Choose another lake.")
        written = lake if lake.startswith(f"{source}/") else own
        return written.startswith(f"{source}/") and place.startswith(f"{written}/")

    def _resolved(self, dataset: Dataset) -> LoadOptions:
        options = self._session.options("load", LoadOptions, dataset)
        return options.model_copy(update=self._overrides)

    def _stored_state(self, dataset: Dataset) -> TableState | None:
        """Of its table, before this load."""
        with suppress(LeadlineError):  # Its plan will say what is wrong.
            if content := self._lake.content(self._path(dataset)):
                return content.state
        return None

    def _path(self, dataset: Dataset) -> str:
        return self._paths.of(dataset, self._options(dataset).table)

    def _target(self, dataset: Dataset) -> TargetTable:
        return self._lake.open(self._path(dataset))

    def _load(self, report: Report, snapshot: _Snapshot) -> LoadResult | None:
        """None if the table needs a new snapshot."""
        session, request, dataset = self._session, self._request, report.dataset
        result, started_at = LoadResult(name=dataset.name, dataset=dataset.id), datetime.now(UTC)
        plan: Plan

        def make_plan() -> Plan:
            nonlocal result
            made = self._plan(report, snapshot)
            request.planned(result := made.described())
            return made

        def replan() -> Plan | None:
            nonlocal report, plan
            if not (closer := self._discovery.closer_look(dataset)):
                return None
            if closer.dataset.error:
                raise LakeError(closer.dataset.error)
            report = closer
            return (plan := make_plan())

        errors: list[str] = []
        with caught(errors.append):
            if problem := dataset.error or self._discovery.problems.get(dataset.id):
                raise LakeError(problem)
            if not dataset.columns:
                return self._of_nothing(result, dataset)
            plan = make_plan()
            if request.dry_run:
                return preview(plan, session.engine)
            if self._source.is_large(dataset):  # The tables before it should not wait for it.
                self._lineage.save()
            try:
                outcome = load(plan, session.engine, request.segments, replan, snapshot.consistency)
            except SnapshotError:
                if snapshot.is_last:
                    raise
                return None
            result = outcome.result
            self._unfiled += filter(None, [outcome.unfiled])
            self._lineage.add(plan, outcome.table, report)
            if plan.options.hive and outcome.table.content:
                hive.declare(outcome.table, plan.options.hive, plan.options.hive_password)
        result = replace(result, error=errors[0]) if errors else result
        if result.error and not request.dry_run:
            self._record_failure(dataset, result, started_at)
        return result

    def _plan(self, report: Report, snapshot: _Snapshot) -> Plan:
        dataset, found = report.dataset, self._discovery
        options, source = self._options(dataset), self._session.source(dataset)
        planner = Planner(self._lake, self._path(dataset), source, report, options)
        plan = planner.plan(found.masks.get(dataset.id, ColumnMasks()), self._session.key)
        # The source was asked about the table's earlier state, and another load may have run since.
        state = plan.table.content and plan.table.content.state
        return replace(
            plan,
            erasures=snapshot.erasures,
            search=found.searches.get(dataset.id),
            is_source_unchanged=dataset.id in snapshot.unchanged and state == self._state(dataset),
        )

    def _record_failure(self, dataset: Dataset, result: LoadResult, started_at: datetime) -> None:
        state = self._state(dataset)
        if state and state.dataset == dataset.id:
            with suppress(LeadlineError):
                path = self._path(dataset)
                record = records.record_of(replace(result, table=path), dataset, started_at)
                records.file_failure(self._lake.open(path), record)

    def _of_nothing(self, result: LoadResult, dataset: Dataset) -> LoadResult:
        """A file that once had rows and now has not even a header may be a failed export."""
        content = self._lake.content(path := self._path(dataset))
        if content and content.rows:
            raise LakeError(
                f"It is empty, without even a header, so {path} was left as it was. If its rows "
                "are gone, truncate the table."
            )
        note = "It is empty, so there is nothing to load."
        return replace(result, mode=self._options(dataset).mode, rows_read=0, rows=0, notes=(note,))


def _once(answer: Callable[[Dataset], T]) -> Callable[[Dataset], T]:
    """Keeps each dataset's first answer."""
    answers: dict[str, T] = {}

    def remembered(dataset: Dataset) -> T:
        if dataset.id not in answers:
            answers[dataset.id] = answer(dataset)
        return answers[dataset.id]

    return remembered


def _left_out(crawled: Sequence[Dataset]) -> Iterator[LeftOut]:
    """The files that give no table."""
    for dataset in crawled:
        if dataset.kind is DatasetKind.DOCUMENT and dataset.path[-1] != OTHER_TEXT:
            usual = _PROSE if is_document(dataset.path[-1]) else _NO_TABLE
            yield LeftOut(dataset.id, " ".join(dataset.notes) or usual)


def chosen_datasets(source: str, crawled: Sequence[Dataset], given: Sequence[str]) -> list[Dataset]:
    if not crawled:
        raise SourceError(f"{source} holds no table.")
    by_id = {dataset.id: dataset for dataset in crawled}
    names = {dataset.id: dataset.name for dataset in crawled}
    ids = dict.fromkeys(find_dataset(name, names) for name in given) or by_id
    return [by_id[id_] for id_ in ids]
