"""A dataset before and after a scan has looked at it, and the fingerprints that spare a rescan.

A fingerprint is a digest of all that some findings were concluded from. While it stays the same,
they hold.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from leadline.catalog.changes import Commit
from leadline.catalog.codec import SAVE_VALUES
from leadline.discovery.declared import CRAWLER, declared_findings
from leadline.model.curation import Description, Owner, Term
from leadline.model.datasets import Dataset
from leadline.model.encoding import digest, encoded
from leadline.model.findings import READ, Author, Finding, Removal, Stage
from leadline.model.keys import Relationship
from leadline.model.reports import Report
from leadline.model.runs import Failure
from leadline.pipeline.session import Session
from leadline.settings.sections import ScanOptions

LISTED: Author = (CRAWLER, Stage.CRAWL)

_IRRELEVANT_DECISIONS: dict[Stage, tuple[type[Finding], ...]] = {
    Stage.INSPECT: (Description, Owner, Term, Relationship),
    Stage.CONNECT: (Description, Owner),
}


@dataclass(frozen=True)
class ScanTask:
    """A dataset as the crawl lists it, and what the catalog has on it."""

    dataset: Dataset
    known: Report
    fingerprints: Mapping[Author, str]
    listed: Container[str]
    """The ids that a declared relationship may point at."""
    options: ScanOptions
    is_crawled: bool
    """False where `dataset` is the catalog's, whose error is that of an earlier run."""

    @cached_property
    def listing(self) -> str:
        """The fingerprint of what the crawl says of it."""
        is_recalled = not self.is_crawled and LISTED in self.fingerprints
        return self.fingerprints[LISTED] if is_recalled else digest(encoded(self.dataset))

    @property
    def is_listed_as_before(self) -> bool:
        return self.fingerprints.get(LISTED) == self.listing

    @property
    def was_retyped(self) -> bool:
        """Whether an earlier scan found values that do not fit the declared types."""
        return self.is_listed_as_before and self.known.dataset.columns != self.dataset.columns

    def report_on(self, dataset: Dataset) -> Report:
        dataset = replace(dataset, error=None)
        declared = declared_findings(dataset, self.listed)
        return Report(dataset, (*self.known.without(*LISTED).findings, *declared))

    def failed(self, error: str) -> "TaskResult":
        """All that was known stays. Of a new dataset, what the crawl told is kept."""
        is_new = not self.fingerprints.get(LISTED) and not self.dataset.error
        known = self.report_on(self.dataset) if is_new else self.known
        report = Report(replace(known.dataset, error=error), known.findings)
        return TaskResult(self, report, [LISTED], failures=[Failure(report.id, error)])


@dataclass(frozen=True)
class TaskResult:
    task: ScanTask
    report: Report
    authors: Sequence[Author] = ()
    """Those whose findings are to be saved."""
    fingerprints: dict[Author, str | None] = field(default_factory=dict)
    failures: Sequence[Failure] = ()
    is_unchanged: bool = False
    preview: Report | None = None
    """What its first rows showed. That serves the caller, and is too rough to be saved."""

    @property
    def was_read(self) -> bool:
        return READ in self.authors

    @property
    def is_news(self) -> bool:
        """Whether there is anything to save."""
        task, report = self.task, self.report
        return (
            bool(self.fingerprints)
            or LISTED not in task.fingerprints
            or task.known.dataset != report.dataset
            or set(task.known.made_by(*LISTED)) != set(report.made_by(*LISTED))
            or task.fingerprints.get(SAVE_VALUES) != task.options.save_values
        )

    @property
    def is_removed(self) -> bool:
        return bool(self.report.one(Removal))

    @property
    def is_of_fewer_rows(self) -> bool:
        """Whether it comes from a smaller sample than the findings in the catalog."""
        known, sampled = self.task.known, self.report.sampled_rows
        if sampled is None or known.rows is None:
            return False
        return known.sampled_rows is None or known.sampled_rows > sampled

    def save(self, commit: Commit) -> None:
        id_ = self.report.id
        if self.is_removed:
            commit.remove_dataset(id_, keep_values=False)
            return
        commit.save_value_policy(id_, self.task.options.save_values)
        commit.save_dataset(self.report.dataset)
        commit.save_findings(id_, self.authors, self.report.findings)
        commit.save_fingerprints(id_, {**self._outdated(), **self.fingerprints})

    def _outdated(self) -> dict[Author, None]:
        """A new column must not pass for searched by a plugin that has not run since."""
        if set(self.report.dataset.column_names) <= set(self.task.known.dataset.column_names):
            return {}
        return {author: None for author in self.task.fingerprints if author[1] is Stage.INSPECT}


def tasks_for(session: Session, source: str, crawled: Sequence[Dataset] | None) -> list[ScanTask]:
    """With no crawl, the datasets are those that the catalog lists."""
    catalog = session.catalog
    known = {report.id: report for report in catalog.reports(source=source, internal=True)}
    fingerprints = catalog.fingerprints(source)
    datasets = [report.dataset for report in known.values()] if crawled is None else crawled
    listed = {*known, *(dataset.id for dataset in datasets)}
    waiting = catalog.decisions() if listed - known.keys() else []
    return [
        ScanTask(
            dataset,
            known.get(dataset.id)
            or Report(dataset, tuple(d for d in waiting if d.dataset == dataset.id)),
            fingerprints[dataset.id],
            listed,
            session.options("", ScanOptions, dataset),
            is_crawled=crawled is not None,
        )
        for dataset in datasets
    ]


def decisions_fingerprint(report: Report, stage: Stage) -> str:
    """Of the decisions that bear on the findings of a stage."""
    decisions = (f for f in report.findings if f.stage is Stage.DECIDE)
    bearing = (f for f in decisions if not isinstance(f, _IRRELEVANT_DECISIONS[stage]))
    return digest(*sorted((f.kind, f.identity, f.columns, f.status) for f in bearing))
