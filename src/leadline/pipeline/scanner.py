"""Decides what a crawled dataset needs, and does it. Nothing is written here."""

import secrets
from dataclasses import replace
from functools import cache, cached_property, partial
from hashlib import blake2b
from importlib.metadata import distributions

from leadline.catalog.codec import SAVE_VALUES
from leadline.discovery.gate import Gate
from leadline.discovery.inspection import Inspected, Inspection, RowsRead
from leadline.discovery.steps import caught, overrides
from leadline.engines.base import Rows
from leadline.model.datasets import ColumnType, Dataset, DatasetKind
from leadline.model.domains import DOMAINS, DomainMatch
from leadline.model.encoding import digest
from leadline.model.errors import DatasetError
from leadline.model.findings import READ, Author, Stage
from leadline.model.hiding import with_comments_hidden
from leadline.model.reading import ReadRequest, Sample, SampleMethod
from leadline.model.reports import Report
from leadline.pipeline import value_policy
from leadline.pipeline.fetching import Fetcher
from leadline.pipeline.inspectors import Inspectors
from leadline.pipeline.plugin_set import PluginSet
from leadline.pipeline.session import Session
from leadline.pipeline.tasks import LISTED, ScanTask, TaskResult, decisions_fingerprint
from leadline.settings.sampling import Sampling
from leadline.sources.base import SqlSource
from leadline.sources.databases.failures import is_transient

PREVIEW_ROWS = 2_000
"""Enough to name the sensitive columns in a load's plan. Masking takes a full search."""

_PROVING = ("keys", "relationships")
"""The plugins that measure on all rows, whatever the sample."""
_CLEAN_PREVIEW: Author = ("preview", Stage.CRAWL)
"""Its fingerprint is of first rows that showed nothing personal. Those are not searched twice."""
_STALE = ""
"""The fingerprint of work that was done in part, and must be done again."""


class DatasetScanner:
    """Serves a whole run, from several threads."""

    def __init__(self, session: Session, plugins: PluginSet) -> None:
        self._session = session
        self._plugins = plugins
        self.inspectors: Inspectors | None = None
        """While a source of many datasets is scanned."""

    def list_only(self, task: ScanTask) -> TaskResult:
        """Reads no rows."""
        if task.dataset.error and task.is_crawled:
            return task.failed(task.dataset.error)
        if task.is_listed_as_before:
            return TaskResult(task, task.report_on(task.known.dataset), [LISTED])
        new: dict[Author, str | None] = {LISTED: task.listing, READ: None}
        return TaskResult(task, task.report_on(task.dataset), [LISTED], new)

    def scan(self, task: ScanTask, reuse: bool, sampling: Sampling | None = None) -> TaskResult:
        """`reuse` skips a dataset whose findings hold. `sampling` overrides the settings'."""
        if task.dataset.error and task.is_crawled:
            return task.failed(task.dataset.error)
        errors: list[str] = []
        with caught(errors.append):
            return self._scan(task, reuse, sampling)
        self._session.held.release(task.dataset.id)
        return task.failed(errors[0])

    def preview(self, task: ScanTask) -> TaskResult | None:
        """Finds personal data from a table's first rows. None where it needs a scan instead.

        A scan also counts the rows, and checks that each value fits its declared type. A load can
        do without that check only where its own read would fail on such a value.
        """
        session, dataset = self._session, task.dataset
        if task.was_retyped or not self._is_read_strictly(dataset):
            return None
        report = task.report_on(dataset).without(*READ)
        listed = replace(self.list_only(task), preview=report)
        if task.is_listed_as_before and (DOMAINS, Stage.INSPECT) in task.fingerprints:
            return listed
        request = ReadRequest(sample=Sample(SampleMethod.LIMIT, PREVIEW_ROWS, PREVIEW_ROWS))
        try:
            rows = session.engine.open(session.source(dataset), dataset, request)
            fingerprint = self._preview_fingerprint(task, rows)
            if task.fingerprints.get(_CLEAN_PREVIEW) == fingerprint:
                return listed
            inspection = Inspection(report, RowsRead(rows.count, rows), session.checkpoint)
            seen = inspection.run(self._plugins.inspecting(dataset), self._gate, "none")
        except DatasetError:
            return None
        found = seen.report.all(DomainMatch)
        is_clean = not (seen.failures or any(match.sensitive for match in found))
        new = listed.fingerprints | ({_CLEAN_PREVIEW: fingerprint} if is_clean else {})
        return replace(listed, fingerprints=new, preview=report.with_findings(found))

    def _preview_fingerprint(self, task: ScanTask, rows: Rows) -> str:
        """It is keyed, for the values of a few rows could be guessed from their digest."""
        of_rows = blake2b(key=self._session.key.derive("preview"))
        for batch in rows.head(task.dataset.column_names, rows.count).to_batches():
            of_rows.update(batch.serialize())
        return digest(*self._fingerprints(task, of_rows.hexdigest(), None).values())

    @cached_property
    def _gate(self) -> Gate:
        return Gate(self._session)

    def _is_read_strictly(self, dataset: Dataset) -> bool:
        """PostgreSQL's rows are parsed into the declared types, but for its arrays."""
        source = self._session.source(dataset)
        is_plain = not any(c.untyped or c.type is ColumnType.LIST for c in dataset.columns)
        is_postgres = isinstance(source, SqlSource) and source.dialect == "postgres"
        return is_postgres and is_plain and not dataset.error

    def _scan(self, task: ScanTask, reuse: bool, sampling: Sampling | None) -> TaskResult:
        dataset, options = replace(task.dataset, error=None), task.options
        source = self._session.source(dataset)
        of_rows = pending = None
        if options.incremental and (sampling in (None, "all") or READ in task.fingerprints):
            may_be_skipped = reuse and READ in task.fingerprints and task.is_listed_as_before
            if isinstance(source, SqlSource) and not may_be_skipped:
                pending = source.pending_fingerprint(dataset)
            # Taken before the read, so that a change during the read shows next time.
            of_rows = None if pending else source.fingerprint(dataset)
        sampling = sampling or options.sample
        reuse = reuse and (sampling != "all" or task.known.sampled_rows is None)
        for each in (options.sample, sampling) if reuse and of_rows else ():
            if self._fingerprints(task, of_rows, each).items() <= task.fingerprints.items():
                report = task.report_on(task.known.dataset)
                return TaskResult(task, report, [LISTED], is_unchanged=True)
        report, read, checksum = self._fetch(task, sampling, ReadRequest(versioned=bool(pending)))
        of_rows = pending(read.total, checksum) if pending else of_rows
        inspection = self._inspect(task, report, read)
        as_asked = options.sample if sampling == "all" else sampling  # All rows serve a scan.
        new: dict[Author, str | None] = {**self._fingerprints(task, of_rows, as_asked)}
        for failure in inspection.failures:
            is_partial = failure.plugin in inspection.finished
            new[failure.plugin or "", Stage.INSPECT] = _STALE if is_partial else None
        authors = [LISTED, *((plugin, Stage.INSPECT) for plugin in inspection.finished)]
        report = inspection.report
        if options.save_values != "all":
            report = value_policy.held_back(report, authors, lambda: self._session.key)
        return TaskResult(task, report, authors, new, inspection.failures)

    def _fetch(
        self, task: ScanTask, sampling: Sampling | None, request: ReadRequest
    ) -> tuple[Report, RowsRead, int]:
        """Returns the described dataset's report, its rows, and the checksum of their versions.

        Describing a table of a server or a dump takes a pass of its own, and few hold a value that
        does not fit its declared type. So the read goes first, and fails if it meets one.
        """
        session, dataset = self._session, task.dataset
        source, steps = session.source(dataset), self._plugins.inspecting(dataset)
        for_proofs = any(plugin.name in _PROVING for plugin, _ in steps)
        is_on_server = isinstance(source, SqlSource) and not source.is_local

        def fetch(report: Report, request: ReadRequest) -> tuple[Report, RowsRead, int]:
            if is_on_server:
                session.held.release(dataset.id)  # An earlier read may have had other types.
            fetcher = Fetcher(session, report, request)
            read = fetcher.rows(sampling, for_proofs) if steps else fetcher.count()
            return report, read, fetcher.checksum

        if not task.was_retyped and (
            is_on_server or (task.is_crawled and source.assume_declared_types(dataset))
        ):
            try:
                return fetch(task.report_on(dataset), replace(request, checked=True))
            except DatasetError as error:
                if is_transient(error):
                    raise
        described = with_comments_hidden(source.describe(replace(dataset, error=None)))
        return fetch(task.report_on(described), request)

    def _inspect(self, task: ScanTask, report: Report, read: RowsRead) -> Inspected:
        session, dataset = self._session, report.dataset
        steps, policy = self._plugins.inspecting(dataset), task.options.save_values
        run = partial(Inspection(report, read, session.checkpoint).run, steps, self._gate, policy)
        others = self.inspectors
        inspection = others.inspect(report, read, steps, policy, run) if others else run()
        if dataset.kind is DatasetKind.DOCUMENT or not self._plugins.connecting:
            session.held.release(dataset.id)
        else:
            session.held.keep_within_bounds(dataset.id, read.total)
        return inspection

    def _fingerprints(
        self, task: ScanTask, of_rows: str | None, sampling: Sampling | None
    ) -> dict[Author, str]:
        """Where a source cannot prove that the rows are the same, no two fingerprints are."""
        dataset, session, policy = task.dataset, self._session, task.options.save_values
        layers = session.settings.layers("files", dataset.source, dataset.schema, dataset.name)
        how = (session.source(dataset).location, [layer for _, layer in layers if layer], sampling)
        read = digest(task.listing, of_rows or secrets.token_hex(), release(), *how)
        shared = (read, decisions_fingerprint(task.known, Stage.INSPECT), policy)
        return {LISTED: task.listing, READ: read, SAVE_VALUES: policy} | {
            (plugin.name, Stage.INSPECT): digest(
                *shared, parameters, self._plugins.fingerprints[plugin.name]
            )
            for plugin, parameters in self._plugins.inspecting(dataset)
            if overrides(plugin, "inspect")  # One that only surveys leaves nothing to go stale.
        }


@cache
def release() -> list[str]:
    return [installed.version for installed in distributions(name="leadline")]
