"""The one driver of scans: crawl each source, scan and commit each dataset, then connect them."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from leadline.discovery.steps import caught
from leadline.model.datasets import Dataset, SourceRecord
from leadline.model.domains import INSTALL_TESSERACT, DomainMatch, NotSearched
from leadline.model.errors import LeadlineError, SettingsError, SourceError
from leadline.model.findings import Removal, Stage
from leadline.model.reports import Report
from leadline.model.runs import Failure, Progress, ScanRequest, ScanResult
from leadline.pipeline import removed_datasets, scan_warnings
from leadline.pipeline.cross_dataset import CrossDatasetPass
from leadline.pipeline.inspectors import MANY_COLUMNS, PROCESSES, Inspectors
from leadline.pipeline.monitor import Monitor
from leadline.pipeline.open_sources import NO_SOURCE
from leadline.pipeline.plugin_set import PluginSet
from leadline.pipeline.scanner import DatasetScanner
from leadline.pipeline.session import Session
from leadline.pipeline.tasks import ScanTask, TaskResult, tasks_for
from leadline.settings.sampling import Sampling
from leadline.settings.sections import PipelineSettings
from leadline.settings.types import Patterns, matches_any
from leadline.sources.base import Source

_REMOTE_WORKERS = 4
_UNSAVED_SECONDS = 1.0
_UNSAVED_SHARE = 0.1
"""A kill loses no more finished work than those seconds, or this share of the datasets done."""


@dataclass(frozen=True)
class PartialScan:
    """The options of a scan that serves another job, such as a load's plan.

    It takes datasets that are crawled already, and runs the request's plugins on them even where
    a rule turns those off. It is not listed among the runs, removes nothing from the catalog, and
    saves nothing where the catalog holds findings from more rows.
    """

    datasets: Sequence[Dataset]
    reason: str
    """Why the catalog has a new version, if it gets one."""
    sample: Sampling | None = None
    preview: bool = False
    """Read only the first rows of the tables for which that will do."""


class Scan:
    """Building one checks the request and records the run, so `number` is known before `run`."""

    def __init__(
        self,
        session: Session,
        request: ScanRequest,
        progress: Callable[[Progress], None] = lambda _: None,
        partial: PartialScan | None = None,
    ) -> None:
        if request.crawl_only and not request.crawl:
            raise SettingsError("With both --crawl-only and --no-crawl, nothing is left to do.")
        session.settings.validated(request.only, Patterns, "--only")
        if not (partial or request.sources or any(session.sources.all())):
            raise SourceError(NO_SOURCE)
        self._session, self._request = session, request
        self._progress, self._partial = progress, partial
        plugins = () if request.crawl_only else request.plugins
        self._plugins = PluginSet(session, plugins, forced=bool(partial))
        self._scanner = DatasetScanner(session, self._plugins)
        self._change = session.catalog.change(partial.reason if partial else "scan")
        self._sources: list[str] = []
        self._failures = list(self._plugins.failures)
        self._datasets: set[str] = set()
        self._unchanged: set[str] = set()
        self._removed: dict[str, str] = {}
        self._inspected: set[str] = set()
        self._counts: Counter[str] = Counter()
        self._needing_ocr: set[str] = set()
        self._announcing = threading.Lock()
        self._monitor = Monitor(None if partial else session.catalog.runs, session.cancel)
        self.number = self._monitor.run.number
        self.reports: dict[str, Report] = {}
        """What a partial scan found, by id. One that could not be read has an error."""
        self.previewed: set[str] = set()

    def run(self) -> ScanResult:
        with self._monitor:
            self._session.follow_domains()
            if self._partial:
                self._scan_crawled(self._partial.datasets)
            else:
                self._scan_sources()
            datasets = self._connect()
            warnings = () if self._partial else self._warnings(datasets)
            self._monitor.update(warnings=warnings)
        return ScanResult(
            sources=tuple(self._sources),
            datasets=tuple(sorted(self._datasets)),
            failures=tuple(dict.fromkeys(self._failures)),
            seconds=self._monitor.seconds,
            unchanged=tuple(sorted(self._unchanged)),
            removed=self._removed,
            counts=dict(self._counts),
            warnings=warnings,
            version=self._change.version,
        )

    def _scan_sources(self) -> None:
        for given in self._request.sources or self._session.sources.all():
            self._try_source(given)
        if not self._sources:
            raise SourceError("\n".join(map(_sentence, self._failures)))

    def _scan_crawled(self, datasets: Sequence[Dataset]) -> None:
        for name in dict.fromkeys(dataset.source for dataset in datasets):
            listed = [dataset for dataset in datasets if dataset.source == name]
            if any(dataset.members for dataset in listed):
                missing = removed_datasets.missing_from(self._session.catalog, name, listed)
                with self._change.commit() as commit:
                    removed_datasets.move_decisions_up(commit, missing, listed)
            self._run_tasks(name, tasks_for(self._session, name, listed))

    def _try_source(self, given: str | SourceRecord) -> None:
        errors: list[str] = []
        name = given if isinstance(given, str) and given in self._session.settings.sources else ""
        with caught(errors.append):
            name = self._session.sources.identify(given)
            if name not in self._sources:
                self._scan_source(name)
        self._session.checkpoint()
        if errors:
            self._failures.append(Failure(name, errors[0]))
            with self._change.commit() as commit:
                for report in self._session.catalog.reports(kinds=(), source=name) if name else ():
                    commit.save_dataset(replace(report.dataset, error=errors[0]))
            if name:
                self._announce(f"Could not scan {name}")

    def _scan_source(self, name: str) -> None:
        self._announce(f"Listing {name}")
        tasks, left_out = self._crawl(name) if self._request.crawl else (self._recall(name), [])
        self._run_tasks(name, tasks)
        unread = [*left_out, *(task.dataset for task in tasks if not self._is_wanted(task))]
        with self._change.commit() as commit:
            removed_datasets.purge_profiles(commit, self._session, unread, self._request.full)

    def _crawl(self, name: str) -> tuple[list[ScanTask], list[Dataset]]:
        """Returns what is listed now, and the catalog's datasets that a rule left out."""
        session = self._session
        removed_datasets.require_mounted(session, name)
        datasets = session.list_datasets(name)
        missing = removed_datasets.missing_from(session.catalog, name, datasets)
        with self._change.commit() as commit:
            left_out = removed_datasets.settle(commit, missing, datasets, session.scope(name))
            removed_datasets.update_value_policies(commit, session, name, datasets, left_out)
        return tasks_for(session, name, datasets), left_out

    def _recall(self, name: str) -> list[ScanTask]:
        self._session.take_up(name)
        if tasks := tasks_for(self._session, name, None):
            return tasks
        raise SourceError("It has not been crawled yet. Scan it without --no-crawl.")

    def _run_tasks(self, source: str, tasks: Sequence[ScanTask]) -> None:
        """A commit costs as much as reading a small dataset, so quick ones share it."""
        self._sources.append(source)
        self._announce(f"Scanning {source}", 0, len(tasks))
        unsaved: list[TaskResult] = []
        saved_at = time.monotonic()
        with closing(self._results(source, tasks)) as results:
            for done, result in enumerate(results, 1):
                self._session.checkpoint()  # What failed because of a cancellation is no result.
                self._count(result)
                unsaved += [result] if result.is_news else []
                is_late = time.monotonic() - saved_at > _UNSAVED_SECONDS
                is_due = result.was_read and (is_late or len(unsaved) > _UNSAVED_SHARE * done)
                if is_due or result.failures or done == len(tasks):
                    self._save(unsaved)
                    unsaved, saved_at = [], time.monotonic()
                self._announce(result.report.id, done, len(tasks))

    def _results(self, name: str, tasks: Sequence[ScanTask]) -> Generator[TaskResult, None, None]:
        session = self._session
        source = session.sources.get(name)
        source.on_page = self._announce_page
        workers = session.section("pipeline", PipelineSettings).workers or _workers(source, tasks)
        if source.is_local and workers == 1:
            yield from map(self._result, tasks)
            return
        others = min(workers, PROCESSES) - 1 if _are_many(tasks) else 0
        self._scanner.inspectors = inspectors = Inspectors(session, others)
        with closing(inspectors), ThreadPoolExecutor(workers) as pool:
            try:
                futures = as_completed([pool.submit(self._result, task) for task in tasks])
                yield from (future.result() for future in futures)
            except BaseException:
                session.cancel()
                pool.shutdown(cancel_futures=True)
                raise

    def _result(self, task: ScanTask) -> TaskResult:
        self._session.checkpoint()
        partial = self._partial
        if self._request.crawl_only or not (partial or self._is_wanted(task)):
            return self._scanner.list_only(task)
        if partial and partial.preview and (previewed := self._scanner.preview(task)):
            return previewed
        reuse = task.options.incremental and not self._request.full
        return self._scanner.scan(task, reuse, partial.sample if partial else None)

    def _is_wanted(self, task: ScanTask) -> bool:
        dataset, only = task.dataset, self._request.only
        is_chosen = not only or matches_any(only, dataset.name)
        return is_chosen and self._session.may_read(dataset)

    def _save(self, results: Sequence[TaskResult]) -> None:
        """In one commit or, if that fails, one by one: a dataset that fails stops no other."""
        errors: list[str] = []
        if not results:
            return
        with caught(errors.append), self._change.commit() as commit:
            for result in results:
                if self._partial and result.is_of_fewer_rows:
                    commit.unsaved.append(result.report)
                else:
                    result.save(commit)
        if errors and len(results) > 1:
            for result in results:
                self._save([result])
        elif errors:
            self._count(results[0].task.failed(errors[0]))

    def _count(self, result: TaskResult) -> None:
        id_ = result.report.id
        self._failures += result.failures
        if self._partial:
            self.reports[id_] = result.preview or _with_earlier_domains(result)
            self.previewed |= {id_} if result.preview else set()
        if result.is_removed:
            self._removed[id_] = result.report.all(Removal)[0].plugin
            return
        self._datasets.add(id_)
        if result.is_unchanged:
            self._unchanged.add(id_)
        if result.was_read:
            self._inspected.add(id_)
        if any(INSTALL_TESSERACT in gap.reason for gap in result.report.all(NotSearched)):
            self._needing_ocr.add(id_)
        self._counts.update(self._plugins.counts([result.report]))

    def _connect(self) -> list[Dataset]:
        """Returns all the catalog's datasets."""
        if self._partial and not (self._plugins.connecting and self._datasets - self.previewed):
            return []
        across = CrossDatasetPass(self._session, self._plugins, self._change, self._inspected)

        def announce(activity: str) -> None:
            scanned = [r for id_, r in across.reports.items() if id_ in self._datasets]
            self._counts = Counter(self._plugins.counts(scanned))
            self._announce(activity)

        scanned = self._inspected | self._unchanged
        self._failures += across.run(scanned, lambda p: announce(f"Finding {p.label}"))
        announce("Done")
        for id_ in self.reports.keys() & across.reports.keys() - self.previewed:
            own = (f for f in self.reports[id_].findings if f.stage is not Stage.CONNECT)
            links = (f for f in across.reports[id_].findings if f.stage is Stage.CONNECT)
            self.reports[id_] = Report(self.reports[id_].dataset, (*own, *links))
        return [report.dataset for report in across.reports.values()]

    def _warnings(self, datasets: Sequence[Dataset]) -> tuple[str, ...]:
        settings = self._session.settings
        scanned = [dataset for dataset in datasets if dataset.id in self._datasets]
        return (
            *scan_warnings.hidden_rows(scanned),
            *scan_warnings.unmatched_rules(settings, self._sources, datasets),
            *scan_warnings.missed_exclusions(settings, scanned),
            *scan_warnings.unmatched_patterns(self._request.only, scanned),
            *(f"The settings turn off the {n} plugin." for n in self._plugins.turned_off(scanned)),
            *scan_warnings.unread_pictures(len(self._needing_ocr)),
        )

    def _announce_page(self, dataset: str, done: int, total: int) -> None:
        self._session.checkpoint()
        self._announce(f"Reading pictures in {dataset}", done, total)

    def _announce(self, activity: str, done: int = 0, total: int | None = None) -> None:
        progress = Progress(activity, done, total, dict(self._counts))
        self._monitor.update(
            progress=progress,
            sources=tuple(self._sources),
            failures=tuple(self._failures),
            version=self._change.version,
        )
        with self._announcing:
            self._progress(progress)


def _with_earlier_domains(result: TaskResult) -> Report:
    """A sample may miss what an earlier search found, so no sensitive domain is lost."""
    known = result.task.known.all(DomainMatch) if result.report.sampled_rows else ()
    earlier = (found for found in known if found.sensitive and found.stage is Stage.INSPECT)
    return Report(result.report.dataset, (*earlier, *result.report.findings))


def _sentence(failure: Failure) -> str:
    return f"{failure.subject}: {failure.message}" if failure.subject else failure.message


def _workers(source: Source, tasks: Sequence[ScanTask]) -> int:
    """How many datasets to take at once.

    A remote source gets a thread for each connection, to hide its waits. On this machine, two
    large datasets fill each other's pauses. Small ones would only contend for Python, unless they
    are enough for other processes: each process then has a thread, and one more fetches ahead.
    """
    if not source.is_local:
        return source.max_readers or _REMOTE_WORKERS
    with suppress(LeadlineError):  # Reading the dataset meets the same error, and reports it.
        readable = [task.dataset for task in tasks if not task.dataset.error]
        if any(map(source.is_large, readable)):
            return 2
        is_shared = PROCESSES > 1 and _are_many(tasks)
        return max(source.cores_for(readable), PROCESSES + 1 if is_shared else 1)
    return 1


def _are_many(tasks: Sequence[ScanTask]) -> bool:
    return sum(len(task.dataset.columns) or 1 for task in tasks) >= MANY_COLUMNS
