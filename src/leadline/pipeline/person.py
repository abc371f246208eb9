"""One search for a person, and their erasure from a lake: opens what they read."""

import secrets
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, partial

from leadline.arrays.types import column_type
from leadline.catalog.queries import lake_origins
from leadline.discovery.steps import caught
from leadline.lake import history, views
from leadline.lake.erasing import LakeEraser
from leadline.lake.erasures import Erasure, ErasureList
from leadline.lake.loading.committer import Committer
from leadline.lake.masking import Masker, require_key
from leadline.lake.root import LakeRoot, table_name
from leadline.lake.tables.state import Content
from leadline.model.datasets import Column, Dataset, DatasetKind, source_of
from leadline.model.domains import DOMAINS
from leadline.model.errors import NotFoundError
from leadline.model.loads import Lineage
from leadline.model.people import (
    ErasurePlan,
    PersonRequest,
    Receipt,
    SearchGap,
)
from leadline.model.reports import Report
from leadline.model.runs import Progress, ScanRequest
from leadline.person.erasure import erasure_of
from leadline.person.rows import RowFinder, Sought
from leadline.person.search import PersonSearch
from leadline.person.statements import statements_for
from leadline.person.tables import SearchedTable, SourceTable, StoredTable, Unmasker
from leadline.pipeline.erasures import ownership_of, source_table
from leadline.pipeline.lineage import record_table
from leadline.pipeline.scan import PartialScan, Scan
from leadline.pipeline.session import Session
from leadline.settings.sections import ScanOptions

_NEEDED = {DOMAINS, "relationships"}
_NAMED_AFTER_THEM = SearchGap("*", "Something that is named after them was not fully searched.")
_UNSCANNED = "It is new or changed since the scan, so only mentions were looked for. Scan it."


@dataclass
class PersonTask:
    session: Session
    sources: Collection[str] | None = None
    """Those that may be searched. With None, all."""
    may_scan: bool = True
    """Whether tables that no scan has covered as they now are may be scanned first."""
    progress: Callable[[Progress], None] = lambda _: None

    @cached_property
    def _masker(self) -> Masker:
        return Masker.of(self.session.key)

    def find(self, request: PersonRequest, lake: LakeRoot | None = None) -> PersonSearch:
        """With a lake, also in the rows that only it still has."""
        gaps: list[SearchGap] = []
        reports, tables = self._open_sources(gaps)
        unmasker = Unmasker(self._masker)
        if lake:
            self._open_lake(lake, reports, tables, unmasker, gaps)
        self.progress(Progress("Searching"))
        reader = RowFinder(
            ownership_of(self.session, reports.values()), tables, unmasker, dict.fromkeys(gaps)
        )
        search = PersonSearch(reader, self._masker, request)
        search.run()
        return search

    def plan(
        self, request: PersonRequest, lake: LakeRoot, by: str
    ) -> tuple[ErasurePlan, LakeEraser]:
        """What an erasure would do, and what `erase` takes to do it."""
        lake.require_tables()
        earlier = {
            each.receipt.id: each for each in ErasureList(lake.folder).in_force(self.session.key)
        }
        search = self.find(request, lake)
        search.require_one()
        erasure = self._erasure(search, earlier, by)
        eraser = replace(self._eraser(lake, erasure), values=search.reader.unmasker.by_mask)
        statements = statements_for(search, erasure.kept)
        plan = ErasurePlan(found=search.report, tables=tuple(eraser.plan()), statements=statements)
        if not (
            search.own or search.report.datasets or plan.tables or erasure.receipt.id in earlier
        ):
            raise NotFoundError(
                "Nobody matches, in the sources or in the lake. Nothing was changed."
            )
        return plan, eraser

    def erase(self, eraser: LakeEraser) -> Receipt:
        """It first finishes any other erasure that was interrupted."""
        catalog, lake = self.session.catalog, eraser.lake
        others = (
            e for e in ErasureList(lake.folder).all() if e.receipt.id != eraser.erasure.receipt.id
        )
        unfinished = [self._eraser(lake, e) for e in others if e.receipt.status == "unfinished"]
        receipts = [each.run() for each in (*unfinished, eraser)]
        change = catalog.change("load")
        for path in {table.table for receipt in receipts for table in receipt.tables}:
            record_table(catalog, change, lake, path)
        views.refresh_views(lake)
        return receipts[-1]

    def _eraser(self, lake: LakeRoot, erasure: Erasure) -> LakeEraser:
        committer = Committer(self.session.engine, self._masker)
        return LakeEraser(lake, erasure, committer, self.progress)

    def _erasure(self, search: PersonSearch, earlier: dict[str, Erasure], by: str) -> Erasure:
        """A second erasure of one person goes on with the first one's entry."""
        sought = Sought([*search.who.exclusive, *search.who.shared])
        gaps = tuple(
            _NAMED_AFTER_THEM if sought.is_in(f"{gap.dataset} {gap.reason}") else gap
            for gap in search.report.not_searched
        )
        receipt = Receipt(
            id=secrets.token_hex(5), by=by, started_at=datetime.now(UTC), not_searched=gaps
        )
        tables = filter(None, map(search.reader.source, search.reader.tables))
        origins = {
            table.origin: table.report.id for table in tables if table.report.dataset.columns
        }
        erasure = erasure_of(search, receipt, self.session.key.fingerprint, origins)
        for each in earlier.values():
            if each.labels & erasure.labels:
                same = replace(each.receipt, not_searched=gaps)
                return replace(erasure.including(each), receipt=same)
        return erasure

    # Opening the sources

    def _open_sources(
        self, gaps: list[SearchGap]
    ) -> tuple[dict[str, Report], dict[str, list[SearchedTable]]]:
        session = self.session
        lakes = lake_origins(session.catalog.database)
        known = {*(record.name for record in session.catalog.sources()), *session.settings.sources}
        names = sorted(n for n in known - lakes.keys() if self.sources is None or n in self.sources)
        crawled: list[Dataset] = []
        for name in names:
            self.progress(Progress(f"Listing {name}"))
            with caught(partial(_add_gap, gaps, name)):
                is_configured = name in session.settings.sources
                crawled += session.crawl(name)[1] if is_configured else session.list_datasets(name)
        reports = self._reports(names)
        readable = [each for each in crawled if self._is_readable(each, gaps)]
        if self.may_scan and (due := [d for d in readable if _is_due(d, reports.get(d.id))]):
            partial_scan = PartialScan(due, "discovery for a search")
            Scan(session, ScanRequest(), self.progress, partial=partial_scan).run()
            reports = self._reports(names)
        tables: dict[str, list[SearchedTable]] = {}
        for dataset in readable:
            with caught(partial(_add_gap, gaps, dataset.id)):
                if _is_due(dataset, reports.get(dataset.id)):
                    gaps.append(SearchGap(dataset.id, _UNSCANNED))
                table = source_table(session, dataset, reports.get(dataset.id))
                reports[dataset.id], tables[dataset.id] = table.report, [table]
        return reports, tables

    def _reports(self, sources: Collection[str]) -> dict[str, Report]:
        return {r.id: r for name in sources for r in self.session.catalog.reports(source=name)}

    def _is_readable(self, dataset: Dataset, gaps: list[SearchGap]) -> bool:
        options = self.session.options("", ScanOptions, dataset)
        is_allowed = options.profiles(dataset.name, dataset.kind is DatasetKind.VIEW)
        problem = dataset.error or (
            not is_allowed and "The settings keep its rows from being read."
        )
        gaps += (SearchGap(dataset.id, each) for each in (problem, dataset.hidden_rows) if each)
        return not problem

    def _open_lake(
        self,
        lake: LakeRoot,
        reports: dict[str, Report],
        tables: dict[str, list[SearchedTable]],
        unmasker: Unmasker,
        gaps: list[SearchGap],
    ) -> None:
        origins = {t.origin: id_ for id_, (t,) in tables.items() if isinstance(t, SourceTable)}
        for table in lake.loaded().values():
            assert table.content
            require_key((state := table.content.state).policy, self.session.key)
            id_ = origins.get(state.origin, state.dataset)
            if id_ not in reports:
                reports[id_] = self._from_copy(table.content)
                gaps.append(SearchGap(id_, "Only the lake has it, and its links are not known."))
            names = reports[id_].dataset.column_names
            copies = (each for each in (table, history.open_history(table)) if each.content)
            tables.setdefault(id_, []).extend(StoredTable(each, names, unmasker) for each in copies)

    def _from_copy(self, content: Content) -> Report:
        """For a table whose dataset has left the catalog, the domains that its load entered."""
        id_ = content.state.dataset
        dataset = Dataset(
            source=source_of(id_),
            path=tuple(part.replace("%2F", "/") for part in id_.split("/")[1:]),
            name=table_name(id_).partition(".")[0],
            kind=DatasetKind.TABLE,
            columns=tuple(Column(each.name, column_type(each.type)) for each in content.columns),
            primary_key=content.state.key,
        )
        catalog = self.session.catalog
        copies = (
            r.id
            for r in catalog.reports(kinds=[Lineage])
            if any(k.origin == id_ for k in r.about(Lineage))
        )
        return Report(
            dataset, tuple(f for copy in catalog.reports(list(copies)) for f in copy.findings)
        )


def _is_due(dataset: Dataset, report: Report | None) -> bool:
    if dataset.kind is DatasetKind.DOCUMENT:
        return False
    if report is None or not report.inspected_by.keys() >= _NEEDED:
        return True
    return not set(dataset.column_names) <= set(report.dataset.column_names)


def _add_gap(gaps: list[SearchGap], subject: str, message: str) -> None:
    gaps.append(SearchGap(subject, f"It could not be read. {message}"))
