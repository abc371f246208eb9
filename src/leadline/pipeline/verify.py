"""One verification: find each table's dataset in its source, and compare the two."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from leadline.discovery.steps import caught
from leadline.lake.operations import loaded
from leadline.lake.options import LoadOptions
from leadline.lake.planning.planner import Planner
from leadline.lake.root import LakeRoot, table_name
from leadline.lake.tables.state import TableState
from leadline.lake.verifying import Verifier
from leadline.model.datasets import Dataset
from leadline.model.domains import DOMAINS
from leadline.model.errors import DatasetError, NotFoundError
from leadline.model.keys import PrimaryKey
from leadline.model.loads import ColumnMasks, LakeError, Verification
from leadline.model.reports import Report
from leadline.model.runs import Progress, ScanRequest
from leadline.pipeline.erasures import erasures_in_force
from leadline.pipeline.load_discovery import SOME_ROWS
from leadline.pipeline.masks import mask_chooser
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
        comparison, unreachable = None, list[str]()
        with caught(unreachable.append):
            comparison = _SourceComparison(self, source, states.values())
        results = {}
        for done, (path, state) in enumerate(states.items()):
            self.progress(Progress(path, done, len(states)))
            result = Verification(name=table_name(path), table=path, dataset=state.dataset)
            errors = list(unreachable)
            if comparison:
                with caught(errors.append):
                    result = comparison.verified(result, state)
            results[path] = replace(result, error=errors[0]) if errors else result
        return results


class _SourceComparison:
    """Building one lists a source, and describes in one scan the datasets that are compared."""

    def __init__(self, verify: Verify, source: str, states: Iterable[TableState]) -> None:
        self._verify, self._session = verify, verify.session
        crawled = self._session.crawl(source)[1]
        self._listed = {"/".join(each.path): each for each in crawled}
        paths = dict.fromkeys(state.dataset_path for state in states)
        wanted = [self._listed[path] for path in paths if path in self._listed]
        ids = [dataset.id for dataset in wanted]
        self._erasures = erasures_in_force(self._session, verify.lake, crawled, ids)
        self._first = self._scan(wanted, (DOMAINS,), preview=True)
        self._masks = self._masks_of(self._first)

    def verified(self, result: Verification, state: TableState) -> Verification:
        """The first rows describe a table, unless a later one does not fit or a key is needed."""
        if not (dataset := self._listed.get(state.dataset_path)):
            raise LakeError("The source no longer lists it, or a rule leaves it out.")
        try:
            found = self._compared(result, state, self._first.reports[dataset.id], self._masks)
            if found.equal or state.key:
                return found
        except DatasetError:
            if dataset.id not in self._first.previewed:
                raise
        scan = self._scan([dataset], (DOMAINS,) if state.key else ("keys", DOMAINS), preview=False)
        return self._compared(result, state, scan.reports[dataset.id], self._masks_of(scan))

    def _scan(self, datasets: Sequence[Dataset], plugins: tuple[str, ...], preview: bool) -> Scan:
        partial = PartialScan(datasets, "discovery for a verification", SOME_ROWS, preview)
        scan = Scan(self._session, ScanRequest(plugins=plugins), partial=partial)
        scan.run()
        self._session.held.release_all()
        return scan

    def _masks_of(self, scan: Scan) -> Mapping[str, ColumnMasks]:
        return mask_chooser(self._session, scan.reports).choose()

    def _compared(
        self,
        result: Verification,
        state: TableState,
        report: Report,
        masks: Mapping[str, ColumnMasks],
    ) -> Verification:
        verify, session, dataset = self._verify, self._session, report.dataset
        if dataset.error or not dataset.columns:
            raise LakeError(dataset.error or "The source is empty, without even a header.")
        options = session.options("load", LoadOptions, dataset)
        planner = Planner(verify.lake, result.table, session.source(dataset), report, options)
        extract, target = planner.as_loaded(session.key)
        names, primary = extract.mapping.names, report.one(PrimaryKey)
        key = state.key or tuple(names[name] for name in (primary.columns if primary else ()))
        found = masks[report.id].renamed(names).sensitive
        sensitive = () if verify.show_sensitive else {*state.sensitive, *found}
        verifier = Verifier(
            session.engine, planner.table, options, sensitive, key, verify.most_keys, self._erasures
        )
        return verifier.run(result, extract, target)
