"""Discovers what the plans of a load need: types, keys and personal data.

A table remembers how its source stood when it was last searched. Where the source can tell that no
row has been written since, the findings of that search serve again.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from leadline.lake.options import LoadOptions
from leadline.lake.tables.state import LastSearch, TableState
from leadline.lake.tables.table import TargetTable
from leadline.model.datasets import Dataset
from leadline.model.domains import DOMAINS, DomainMatch
from leadline.model.encoding import digest
from leadline.model.findings import Stage
from leadline.model.loads import ColumnMasks, Mode
from leadline.model.profiles import Appearance
from leadline.model.reports import Report
from leadline.model.runs import ScanRequest
from leadline.pipeline.masks import MASKING_PLUGINS, MaskSearch
from leadline.pipeline.plugin_set import PluginSet
from leadline.pipeline.scan import PartialScan, Scan
from leadline.pipeline.scanner import PREVIEW_ROWS, release
from leadline.pipeline.session import Session
from leadline.pipeline.tasks import ScanTask, decisions_fingerprint, tasks_for
from leadline.pipeline.written_rows import EarlierSearch, WrittenRows, spare_rows
from leadline.settings.sampling import SampleSize
from leadline.sources.base import SqlSource, Transactions

SOME_ROWS = SampleSize(limit=PREVIEW_ROWS, percent=None)
_KEY_PLUGINS = ("keys", DOMAINS)
_LEAST_PLUGINS = (DOMAINS,)
"""Every plan names the personal data that lands in the clear."""


class LoadDiscovery:
    """`run` fills its attributes, each of which is by dataset id."""

    def __init__(
        self,
        session: Session,
        crawled: Sequence[Dataset],
        options: Callable[[Dataset], LoadOptions],
        state: Callable[[Dataset], TableState | None],
        target: Callable[[Dataset], TargetTable],
    ) -> None:
        self._session, self._options, self._state = session, options, state
        self._masking = MaskSearch(session, crawled, options, state, target)
        self._plugin_set = cache(lambda names: PluginSet(session, names, forced=True))
        self._previewed: set[str] = set()
        self.reports: dict[str, Report] = {}
        self.masks: dict[str, ColumnMasks] = {}
        self.problems = self._masking.problems
        self.searches: dict[str, LastSearch] = {}
        """What each table is to remember."""
        self.changed: set[str] = set()
        """The tables that are known to have changed since their last load."""

    def run(self, chosen: Sequence[Dataset]) -> None:
        self._session.follow_domains()
        now = self._transactions(chosen)
        told = [dataset for dataset in chosen if dataset.id in now]
        tasks = tasks_for(self._session, chosen[0].source, told) if told else []
        subjects = {task.dataset.id: self._subject(task, now[task.dataset.id]) for task in tasks}
        earlier = (self._earlier(task, subjects[task.dataset.id], now) for task in tasks)
        reused = self._reuse(list(filter(None, earlier)), now)
        self._search(chosen)
        for id_, subject in subjects.items():
            report = self.reports[id_]
            search = reused.get(id_) or self._new_search(report, now[id_].horizon)
            if not report.dataset.error:
                self.searches[id_] = replace(search, subject=_with_findings(subject, report))

    def closer_look(self, dataset: Dataset) -> Report | None:
        """A full description, where a preview missed values that need other types."""
        if dataset.id not in self._previewed:
            return None
        self._scan([dataset], _LEAST_PLUGINS)
        self.searches.pop(dataset.id, None)
        report = self.reports[dataset.id]
        return report if report.dataset.columns != dataset.columns else None

    def _search(self, chosen: Sequence[Dataset]) -> None:
        """Those that have no report yet."""

        def waiting(plugins: tuple[str, ...]) -> list[Dataset]:
            return [d for d in chosen if d.id not in self.reports and self._plugins(d) == plugins]

        self._scan(waiting(_KEY_PLUGINS), _KEY_PLUGINS)
        # A segment that fails is recorded, and would not lead to a closer look.
        simple = [each for each in waiting(_LEAST_PLUGINS) if not self._options(each).segment_by]
        self._scan(simple, _LEAST_PLUGINS, preview=True)
        self._scan(waiting(_LEAST_PLUGINS), _LEAST_PLUGINS)
        masked = list(filter(self._masking.is_masked, chosen))
        self.reports |= self._masking.scan(masked, self.reports)
        self.masks = self._masking.masks(self.reports, masked)

    def _plugins(self, dataset: Dataset) -> tuple[str, ...]:
        if self._masking.is_masked(dataset):
            return MASKING_PLUGINS
        options = self._options(dataset).following(self._state(dataset))
        uses_key = options.mode is Mode.INCREMENTAL or options.history or options.buckets
        has_key = options.key or dataset.primary_key
        return _KEY_PLUGINS if uses_key and not has_key else _LEAST_PLUGINS

    def _scan(
        self, datasets: Sequence[Dataset], plugins: tuple[str, ...], preview: bool = False
    ) -> None:
        if not datasets:
            return
        partial = PartialScan(datasets, "discovery for a load", SOME_ROWS, preview)
        scan = Scan(self._session, ScanRequest(plugins=plugins), partial=partial)
        scan.run()
        self.reports |= scan.reports
        self._previewed = (self._previewed - scan.reports.keys()) | scan.previewed

    # Searches that serve again

    def _transactions(self, chosen: Sequence[Dataset]) -> dict[str, Transactions]:
        """Taken before any row is searched, so that the next load sees what is written meanwhile.

        Unless it is masked, a large table is searched sooner than its rows are counted.
        """
        source = self._session.source(chosen[0])
        wanted = [
            dataset
            for dataset in chosen
            if not (dataset.error or dataset.hidden_rows)
            if self._masking.is_masked(dataset) or not source.is_large(dataset)
        ]
        return source.transactions(wanted) if isinstance(source, SqlSource) else {}

    def _subject(self, task: ScanTask, now: Transactions) -> str:
        """A fingerprint of all that a search depends on, besides the rows."""
        plugins = self._plugin_set(self._plugins(task.dataset))
        steps = [
            (plugin.name, plugins.fingerprints[plugin.name], parameters)
            for plugin, parameters in plugins.inspecting(task.dataset)
        ]
        decisions = decisions_fingerprint(task.known, Stage.INSPECT)
        return digest(release(), now.epoch, task.listing, decisions, steps)

    def _earlier(
        self, task: ScanTask, subject: str, now: Mapping[str, Transactions]
    ) -> EarlierSearch | None:
        """The table's last search, if nothing but its rows can have outdated that."""
        dataset, state = task.dataset, self._state(task.dataset)
        if not (state and (last := state.last_search) and task.is_listed_as_before):
            return None
        report = task.report_on(task.known.dataset)
        if (DOMAINS, Stage.INSPECT) not in task.fingerprints:
            report = report.with_findings(last.previewed)
        is_searched_whole = report.one(Appearance) and report.sampled_rows is None
        is_judged = is_searched_whole or not self._masking.is_masked(dataset)
        is_alike = last.subject == _with_findings(subject, report)
        holds = is_alike and is_judged and last.horizon <= now[dataset.id].horizon
        return EarlierSearch(report, state, last) if holds else None

    def _reuse(
        self, earlier: Sequence[EarlierSearch], now: Mapping[str, Transactions]
    ) -> dict[str, LastSearch]:
        """Takes the reports of the searches that still hold, and returns those searches."""
        if not earlier:
            return {}
        source = self._session.source(earlier[0].report.dataset)
        assert isinstance(source, SqlSource)
        small = [each for each in earlier if not each.search.spare_rows]
        counts = source.count_unwritten([(e.report.dataset, e.search.horizon) for e in small])
        large = [each for each in earlier if each.search.spare_rows]
        reused = WrittenRows(self._session, self._masking, now).harmless(large)
        for report, state, search in earlier:
            if counts.get(report.id, -1) == state.source_rows:
                reused[report.id] = search
            if reused.get(report.id) != search:
                self.changed.add(report.id)
            if report.id in reused:
                self.reports[report.id] = report
                if not self._masking.is_masked(report.dataset):
                    self._previewed.add(report.id)
        return reused

    def _new_search(self, report: Report, horizon: int) -> LastSearch:
        if self._masking.is_masked(report.dataset):
            return LastSearch(horizon, spare_rows=spare_rows(report))
        is_previewed = report.id in self._previewed
        return LastSearch(horizon, previewed=_personal(report) if is_previewed else ())


def _personal(report: Report) -> tuple[DomainMatch, ...]:
    found = report.all(DomainMatch)
    return tuple(each for each in found if each.sensitive and each.stage is Stage.INSPECT)


def _with_findings(subject: str, report: Report) -> str:
    """Another catalog, or a later scan, may describe the table otherwise than its last load did."""
    types = [(c.name, c.type) for c in report.dataset.columns]
    converted = sorted((n, c.type, c.precision, c.scale) for n, c in report.read_plan.items())
    personal = sorted(each.identity for each in _personal(report))
    return digest(subject, types, converted, report.primary_key, personal)
