"""Runs the plugins over one dataset, and collects their findings and failures."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from leadline.arrays.conversion import convert
from leadline.discovery.column_types.decide import decide_type
from leadline.discovery.gate import Gate, SaveValues
from leadline.discovery.plugin import Parameters, Plugin
from leadline.discovery.steps import (
    above_threshold,
    attributed,
    caught,
    failure_message,
    overrides,
    subject_for,
)
from leadline.engines.base import Rows, Values
from leadline.model.conversions import Conversion
from leadline.model.datasets import DatasetKind
from leadline.model.domains import DOMAINS, NotSearched
from leadline.model.findings import READ, Finding, Note, RowCount, Stage
from leadline.model.profiles import ValueSummary
from leadline.model.reading import ReadLog
from leadline.model.reports import Report
from leadline.model.runs import Failure
from leadline.model.wording import some

READER, _ = READ

Step = tuple[Plugin[Any], Parameters]


@dataclass(frozen=True)
class RowsRead:
    total: int
    rows: Rows | None = None
    """What the plugins see, all rows or a sample. None where no plugin needs any."""
    whole: Rows | None = None
    """All rows of the untyped columns, where `rows` are not: a type must hold for them all."""

    @property
    def log(self) -> ReadLog:
        """The log of the read that saw the most rows."""
        read = self.whole or self.rows
        return read.log if read else ReadLog()


@dataclass(frozen=True)
class Inspected:
    report: Report
    finished: Sequence[str]
    """The plugins whose findings are new. What one failed on keeps its earlier findings."""
    failures: Sequence[Failure]


class Inspection:
    def __init__(self, report: Report, reading: RowsRead, checkpoint: Callable[[], None]) -> None:
        """`checkpoint` raises once the scan is cancelled."""
        self.report = report
        self.finished: list[str] = []
        self._reading = reading
        self._checkpoint = checkpoint
        self._types: dict[str, list[Finding]] = {}
        self._problems: dict[str, dict[str | None, str]] = defaultdict(dict)
        """By plugin and column. None stands for the whole dataset."""

    def run(self, steps: Sequence[Step], gate: Gate, policy: SaveValues) -> Inspected:
        rows, whole = self._reading.rows, self._reading.whole
        untyped = [column.name for column in self.report.dataset.columns if column.untyped]
        if whole and untyped:
            whole.each_column(untyped, self._type)
        surveys = self._survey(steps, rows) if rows else {}
        types = (f for name in untyped for f in self._types.get(name, ()))
        self._replace(READER, attributed([*self._read_findings(steps), *types], *READ))
        for step in steps:
            self._checkpoint()
            with caught(partial(self._problems[step[0].name].setdefault, None)):
                self._conclude(step, surveys[step[0].name])
        self._note_lost_rows()
        self._note_what_was_not_searched()
        if self.report.sensitive_columns:
            self._conceal([plugin for plugin, _ in steps if plugin.name in self.finished])
        self._pass_gate(gate, policy)
        failed = ((name, found) for name, found in self._problems.items() if found)
        failures = [Failure(self.report.id, _summary(found), name) for name, found in failed]
        return Inspected(self.report, self.finished, failures)

    def _survey(self, steps: Sequence[Step], rows: Rows) -> dict[str, dict[str, Any]]:
        """Counts each column's values once, types them, and shows them to every plugin."""
        columns = self.report.dataset.column_names
        subjects = [
            (plugin, subject_for(self.report, plugin, parameters, Stage.INSPECT))
            for plugin, parameters in steps
            if overrides(plugin, "survey")
        ]
        surveys = {plugin.name: dict.fromkeys(columns) for plugin, _ in steps}

        def visit(values: Values) -> None:
            for conversion in (f for f in self._type(values) if isinstance(f, Conversion)):
                values = values.converted(partial(convert, conversion=conversion))
            for plugin, subject in subjects:
                try:
                    surveys[plugin.name][values.name] = plugin.survey(values, subject)
                except Exception as error:
                    self._problems[plugin.name][values.name] = failure_message(error)

        rows.each_column(columns, visit)
        return surveys

    def _type(self, values: Values) -> list[Finding]:
        """An untyped column's type. It is decided once, from the first values that are given."""
        self._checkpoint()
        dataset, name = self.report.dataset, values.name
        if dataset.column(name).untyped and name not in self._types:
            self._types[name] = []
            with caught(partial(self._problems[READER].setdefault, name)):
                self._types[name] += decide_type(values, dataset)
        return self._types.get(name, [])

    def _read_findings(self, steps: Sequence[Step]) -> Iterator[Finding]:
        dataset, reading = self.report.dataset, self._reading
        if dataset.kind is not DatasetKind.DOCUMENT:
            count = reading.rows.count if reading.rows else reading.total
            sampled = count if count < reading.total else self._earlier_sample(steps)
            yield RowCount(dataset=dataset.id, rows=reading.total, sampled_rows=sampled)
        yield from (Note(dataset=dataset.id, text=text) for text in reading.log.sentences())

    def _earlier_sample(self, steps: Sequence[Step]) -> int | None:
        """Figures that an earlier run took from a sample keep their label while they last."""
        kept = {"profile", DOMAINS} - {plugin.name for plugin, _ in steps}
        return self.report.sampled_rows if kept & {f.plugin for f in self.report.findings} else None

    def _conclude(self, step: Step, surveys: dict[str, Any]) -> None:
        plugin, parameters = step
        assert self._reading.rows
        subject = subject_for(self.report, plugin, parameters, Stage.INSPECT)
        failed = self._problems[plugin.name].keys()
        kept = [finding for finding in subject.earlier if failed & set(finding.columns)]
        if failed:
            if len(failed) == len(surveys):
                return
            surveys = {name: survey for name, survey in surveys.items() if name not in failed}
            subject = replace(subject, report=_narrowed(subject.report, surveys))
        rows = self._reading.rows.with_plan(self.report.read_plan)
        found = attributed(plugin.inspect(subject, rows, surveys), plugin.name, Stage.INSPECT)
        own = [finding for finding in found if finding.dataset == self.report.id]
        self._replace(plugin.name, [*kept, *above_threshold(own, parameters)])

    def _note_what_was_not_searched(self) -> None:
        """Where the search for personal data failed, nothing may count as clean."""
        if problems := self._problems[DOMAINS]:
            columns = [None] if None in problems else list(problems)
            gaps = [
                NotSearched(dataset=self.report.id, columns=(c,) if c else (), reason=problems[c])
                for c in columns
            ]
            self._add_gaps(gaps)

    def _note_lost_rows(self) -> None:
        """Rows that the reader left out were not searched either."""
        log = self._reading.log
        if log.lost_rows and DOMAINS in self.finished:
            lost = {what: tally for what, tally in log.tallies.items() if tally.lost_rows}
            reason = " ".join(ReadLog(lost).sentences())
            self._add_gaps([NotSearched(dataset=self.report.id, place="some rows", reason=reason)])

    def _add_gaps(self, gaps: Sequence[NotSearched]) -> None:
        found = self.report.made_by(DOMAINS, Stage.INSPECT)
        self._replace(DOMAINS, [*found, *attributed(gaps, DOMAINS, Stage.INSPECT)])

    def _conceal(self, plugins: Sequence[Plugin[Any]]) -> None:
        report, authors = self.report, {(plugin.name, Stage.INSPECT): plugin for plugin in plugins}

        def concealed(finding: Finding) -> Finding:
            author = authors.get((finding.plugin, finding.stage))
            return author.conceal(finding, report) if author else finding

        self.report = Report(report.dataset, tuple(map(concealed, report.findings)))

    def _pass_gate(self, gate: Gate, policy: SaveValues) -> None:
        unsearched = self._problems[DOMAINS].keys() if policy != "all" else set()

        def admitted(finding: Finding) -> Finding | None:
            if not isinstance(finding, ValueSummary) or finding.plugin not in self.finished:
                return finding
            if unsearched & {None, *finding.columns}:
                return None
            return gate.admit(finding, self.report, policy)

        passed = filter(None, map(admitted, self.report.findings))
        self.report = Report(self.report.dataset, tuple(passed))

    def _replace(self, plugin: str, findings: Sequence[Finding]) -> None:
        self.report = self.report.without(plugin, Stage.INSPECT).with_findings(findings)
        if plugin not in self.finished:
            self.finished.append(plugin)


def _narrowed(report: Report, columns: dict[str, Any]) -> Report:
    kept = tuple(column for column in report.dataset.columns if column.name in columns)
    return Report(replace(report.dataset, columns=kept), report.findings)


def _summary(problems: dict[str | None, str]) -> str:
    if None in problems:
        return problems[None]
    columns = sorted(map(str, problems))
    return f"Column {some(columns, 1)}: {problems[columns[0]]}"
