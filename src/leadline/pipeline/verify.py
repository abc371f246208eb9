"""One verification: find each table's dataset in its source, and compare the two."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from leadline.discovery.domains.library import load_library
from leadline.discovery.privacy.masks import MaskChooser
from leadline.discovery.steps import caught
from leadline.lake.erasures import ErasuresInForce
from leadline.lake.operations import loaded
from leadline.lake.options import LoadOptions
from leadline.lake.planning.planner import Planner
from leadline.lake.root import LakeRoot, table_name
from leadline.lake.tables.state import TableState
from leadline.lake.verifying import Verifier
from leadline.model.conversions import Conversion
from leadline.model.datasets import Dataset
from leadline.model.domains import DOMAINS, DomainMatch
from leadline.model.errors import DatasetError, NotFoundError
from leadline.model.keys import PrimaryKey, Relationship
from leadline.model.loads import LakeError, Verification
from leadline.model.reports import Report
from leadline.model.runs import Progress, ScanRequest
from leadline.pipeline.erasures import erasures_in_force
from leadline.pipeline.load_discovery import SOME_ROWS
from leadline.pipeline.scan import PartialScan, Scan
from leadline.pipeline.session import Session


@dataclass(frozen=True)
class Verify:
    session: Session
    lake: LakeRoot
    most_keys: int
    show_sensitive: bool
    progress: Callable[[Progress], None]

    def run(self, tables: Sequence[str], source: str | None) -> list[Verification]:
        """`source` is read in place of the location that the tables record."""
        paths = list(dict.fromkeys(map(self.lake.find, tables))) or self.lake.require_tables()
        results: dict[str, Verification] = {}
        by_location: dict[str, dict[str, TableState]] = defaultdict(dict)
        for path in paths:
            errors: list[str] = []
            with caught(errors.append):
                state = loaded(self.lake.open(path)).state
                by_location[state.source_location][path] = state
            if errors:
                results[path] = Verification(name=table_name(path), table=path, error=errors[0])
        if source and not tables:
            by_location = self._loaded_from(source, by_location)
        for location, states in by_location.items():
            results |= self._of_source(source or location, states)
        return [results[path] for path in paths if path in results]

    def _loaded_from(
        self, source: str, by_location: Mapping[str, dict[str, TableState]]
    ) -> dict[str, dict[str, TableState]]:
        sources = self.session.sources
        location = sources.get(sources.identify(source)).location
        if location not in by_location:
            raise NotFoundError(
                f"No table was loaded from {location}. If it is a copy of their source, name the "
                "tables to compare with it."
            )
        return {location: by_location[location]}

    def _of_source(self, source: str, states: Mapping[str, TableState]) -> dict[str, Verification]:
        datasets: dict[str, Dataset] = {}
        unreachable: list[str] = []
        with caught(unreachable.append):
            datasets = {"/".join(each.path): each for each in self.session.crawl(source)[1]}
            ids = [
                datasets[s.dataset_path].id for s in states.values() if s.dataset_path in datasets
            ]
            erasures = erasures_in_force(self.session, self.lake, list(datasets.values()), ids)
        results = {}
        for done, (path, state) in enumerate(states.items()):
            self.progress(Progress(path, done, len(states)))
            result = Verification(name=table_name(path), table=path, dataset=state.dataset)
            errors = list(unreachable)
            if (dataset := datasets.get(state.dataset_path)) and not errors:
                with caught(errors.append):
                    result = self._verified(result, state, dataset, erasures)
            else:
                errors.append("The source no longer lists it, or a rule leaves it out.")
            results[path] = replace(result, error=errors[0]) if errors else result
        return results

    def _verified(
        self, result: Verification, state: TableState, dataset: Dataset, erasures: ErasuresInForce
    ) -> Verification:
        """The first rows describe a table, unless a later one does not fit or a key is needed."""
        scan = self._scan(dataset, (DOMAINS,), preview=True)
        try:
            found = self._compared(result, state, scan.reports[dataset.id], erasures)
            if found.equal or state.key:
                return found
        except DatasetError:
            if not scan.previewed:
                raise
        scan = self._scan(dataset, (DOMAINS,) if state.key else ("keys", DOMAINS), preview=False)
        return self._compared(result, state, scan.reports[dataset.id], erasures)

    def _scan(self, dataset: Dataset, plugins: tuple[str, ...], preview: bool) -> Scan:
        partial = PartialScan([dataset], "discovery for a verification", SOME_ROWS, preview)
        scan = Scan(self.session, ScanRequest(plugins=plugins), partial=partial)
        scan.run()
        return scan

    def _compared(
        self, result: Verification, state: TableState, report: Report, erasures: ErasuresInForce
    ) -> Verification:
        session, dataset = self.session, report.dataset
        if dataset.error or not dataset.columns:
            raise LakeError(dataset.error or "The source is empty, without even a header.")
        options = session.options("load", LoadOptions, dataset)
        planner = Planner(self.lake, result.table, session.source(dataset), report, options)
        extract, target = planner.as_loaded(session.key)
        names, primary = extract.mapping.names, report.one(PrimaryKey)
        key = state.key or tuple(names[name] for name in (primary.columns if primary else ()))
        found = (names[name] for name in self._sensitive(report) if name in names)
        sensitive = () if self.show_sensitive else {*state.sensitive, *found}
        verifier = Verifier(
            session.engine, planner.table, options, sensitive, key, self.most_keys, erasures
        )
        return verifier.run(result, extract, target)

    def _sensitive(self, report: Report) -> Sequence[str]:
        known = self.session.catalog.reports(kinds=(DomainMatch, Relationship, Conversion))
        chooser = MaskChooser([*known, report], load_library(self.session))
        return list(chooser.choose()[report.id].sensitive)
