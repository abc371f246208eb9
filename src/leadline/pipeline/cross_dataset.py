"""Runs the plugins' last step, across all of the catalog's datasets."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Sequence
from typing import Any

from leadline.catalog.changes import Change
from leadline.discovery import steps
from leadline.discovery.plugin import Plugin, Subject
from leadline.model.curation import points_at_nothing
from leadline.model.encoding import digest, encoded
from leadline.model.errors import LeadlineError
from leadline.model.findings import READ, Author, Finding, Removal, Stage
from leadline.model.loads import Lineage
from leadline.model.profiles import PendingValues
from leadline.model.reports import Report
from leadline.model.runs import Failure
from leadline.pipeline import value_policy
from leadline.pipeline.plugin_set import PluginSet
from leadline.pipeline.session import Session
from leadline.pipeline.tasks import decisions_fingerprint

_FINDS_REFERENCES = "relationships"
_UNSAVED_SECONDS = 5
"""A commit costs more than most plugins' step, so they share one unless a kill would lose much."""


class CrossDatasetPass:
    def __init__(
        self, session: Session, plugins: PluginSet, change: Change, inspected: Container[str]
    ) -> None:
        """It reads the catalog afresh, for people and other scans may have written to it."""
        self._session = session
        self._plugins = plugins
        self._change = change
        self._inspected = inspected
        self._fingerprints = session.catalog.fingerprints()
        self.reports = {report.id: report for report in session.catalog.reports(internal=True)}
        self._inputs = {id_: self._input_digests(report) for id_, report in self.reports.items()}
        self._unsaved: dict[str, set[Author]] = defaultdict(set)
        self._unsaved_fingerprints: dict[str, dict[Author, str | None]] = defaultdict(dict)

    def run(
        self, scanned: Collection[str], starting: Callable[[Plugin[Any]], None] = lambda _: None
    ) -> list[Failure]:
        """It ends by releasing the pending values of the `scanned` datasets."""
        self._drop_dangling_findings()
        failures, saved_at = [], time.monotonic()
        for plugin in self._plugins.connecting:
            errors: list[str] = []
            with steps.caught(errors.append):
                self._connect(plugin, starting)
            self._session.checkpoint()
            failures += [Failure("", error, plugin.name) for error in errors]
            if time.monotonic() - saved_at > _UNSAVED_SECONDS:
                self._save()
                saved_at = time.monotonic()
        self._session.held.release_all()
        self._save()
        if not any(failure.plugin == _FINDS_REFERENCES for failure in failures):
            self._release_values(scanned)
        return failures

    def _release_values(self, datasets: Collection[str]) -> None:
        """Those that the plugins of this set took, in whichever scan."""
        pending = [
            found
            for id_ in self.reports.keys() & datasets
            for found in self.reports[id_].findings
            if isinstance(found, PendingValues) and found.plugin in self._plugins.fingerprints
        ]
        if pending:
            key = self._session.key
            with self._change.commit() as commit:
                value_policy.release(commit, pending, key)

    def _drop_dangling_findings(self) -> None:
        columns = {id_: set(report.dataset.column_names) for id_, report in self.reports.items()}

        def dangles(finding: Finding) -> bool:
            return points_at_nothing(finding, columns.get(finding.target or ""))

        for id_, report in self.reports.items():
            if authors := {(f.plugin, f.stage) for f in report.findings if dangles(f)}:
                kept = tuple(finding for finding in report.findings if not dangles(finding))
                self.reports[id_] = Report(report.dataset, kept)
                self._unsaved[id_] |= authors

    def _connect(self, plugin: Plugin[Any], starting: Callable[[Plugin[Any]], None]) -> None:
        author: Author = (plugin.name, Stage.CONNECT)
        subjects, new_fingerprints = self._subjects(plugin, author)
        if not subjects:
            return
        if plugin.has_work():
            starting(plugin)
        found = steps.connect(plugin, subjects)
        self._session.checkpoint()
        if any(isinstance(finding, Removal) for each in found.values() for finding in each):
            raise LeadlineError("A Removal must come from `inspect`.")
        for id_, findings in found.items():
            if _differ(self.reports[id_].made_by(*author), findings):
                self._revise(id_, author, findings)
        for id_, fingerprint in new_fingerprints.items():
            self._unsaved_fingerprints[id_][author] = fingerprint

    def _revise(self, id_: str, author: Author, findings: Sequence[Finding]) -> None:
        before = self.reports[id_]
        after = self.reports[id_] = before.without(*author).with_findings(findings)
        self._unsaved[id_].add(author)
        if not all(map(after.is_sensitive, before.sensitive_columns)):
            self._unsaved_fingerprints[id_][READ] = None  # So that its values come back.

    def _subjects(
        self, plugin: Plugin[Any], author: Author
    ) -> tuple[list[Subject[Any]], dict[str, str]]:
        """The datasets that the plugin is on for, and new fingerprints for those that changed."""
        subjects, new_fingerprints = [], {}
        settings: dict[int, str] = {}  # Most datasets share one object, which is slow to spell.
        for id_, report in self.reports.items():
            stored = self._fingerprints[id_]
            is_only_loaded = report.one(Lineage) and READ not in stored
            parameters = self._plugins.parameters(plugin, report.dataset)
            if parameters and not is_only_loaded:  # Such a table has what its origin had.
                if id(parameters) not in settings:
                    settings[id(parameters)] = digest(
                        parameters, self._plugins.fingerprints[plugin.name]
                    )
                fingerprint = digest(*self._inputs[id_], settings[id(parameters)])
                if fingerprint != stored.get(author):
                    new_fingerprints[id_] = fingerprint
                changed = id_ in new_fingerprints or id_ in self._inspected
                subjects.append(
                    steps.subject_for(report, plugin, parameters, Stage.CONNECT, changed)
                )
        return subjects, new_fingerprints

    def _input_digests(self, report: Report) -> tuple[str, str]:
        """Of its inspection and of its decisions, on which every plugin's step depends."""
        inspected = (f for f in self._fingerprints[report.id].items() if f[0][1] <= Stage.INSPECT)
        return digest(*sorted(inspected)), decisions_fingerprint(report, Stage.CONNECT)

    def _save(self) -> None:
        if self._unsaved or self._unsaved_fingerprints:
            with self._change.commit() as commit:
                for id_, authors in self._unsaved.items():
                    commit.save_findings(id_, authors, self.reports[id_].findings)
                for id_, fingerprints in self._unsaved_fingerprints.items():
                    commit.save_fingerprints(id_, fingerprints)
            self._unsaved.clear()
            self._unsaved_fingerprints.clear()


def _differ(earlier: Sequence[Finding], later: Sequence[Finding]) -> bool:
    if not (earlier and later):
        return bool(earlier or later)
    return {(f.kind, encoded(f)) for f in earlier} != {(f.kind, encoded(f)) for f in later}
