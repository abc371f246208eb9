"""The `domains` plugin: what kind of data each column and document holds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from leadline.discovery.domains.criteria import Classification, DomainsParameters
from leadline.discovery.domains.detector import DomainDetector
from leadline.discovery.domains.fields import FieldDetector
from leadline.discovery.domains.findings import table_findings
from leadline.discovery.domains.layouts import attribute_pairs, attribute_rank
from leadline.discovery.domains.library import load_library
from leadline.discovery.domains.spreading import composites, spread
from leadline.discovery.plugin import Plugin, Subject, Toolkit
from leadline.engines.base import Rows, Values
from leadline.engines.folds import FAIR_SAMPLE, Frequencies
from leadline.model.datasets import ColumnType, DatasetKind
from leadline.model.domains import DOMAINS, DomainMatch
from leadline.model.fields import FieldLayout, Fields
from leadline.model.findings import Finding, Stage
from leadline.model.reports import Report


@dataclass(frozen=True)
class ColumnSurvey:
    classifications: Sequence[Classification]
    filled: int
    fields: Fields | None = None
    attributes: Frequencies | None = None
    """All its values, where its name says that they may be attributes."""

    @property
    def is_sensitive(self) -> bool:
        found = self.classifications
        return any(each.entry.domain.is_sensitive and not each.needs_table for each in found)


class DomainsPlugin(Plugin[DomainsParameters]):
    name = DOMAINS
    label = "personal columns and documents"
    parameters = DomainsParameters
    reads_documents = True

    def __init__(self, toolkit: Toolkit) -> None:
        super().__init__(toolkit)
        self._library = load_library(toolkit)
        self._detectors: dict[DomainsParameters, DomainDetector] = {}

    def survey(self, values: Values, subject: Subject[DomainsParameters]) -> ColumnSurvey:
        detector, dataset = self._detector(subject), subject.report.dataset
        found = detector.column(values, dataset)
        if not (detector.reads_content and values.total):
            return ColumnSurvey(found, values.total)
        fields = FieldDetector(self._library, detector, dataset).parsed(values)
        may_name = values.distinct <= FAIR_SAMPLE.size and attribute_rank(values.name) is not None
        attributes = values.fold(FAIR_SAMPLE) if may_name else None
        return ColumnSurvey(found, values.total, fields, attributes)

    def inspect(
        self, subject: Subject[DomainsParameters], rows: Rows, surveys: Mapping[str, Any]
    ) -> Iterator[Finding]:
        report, detector = subject.report, self._detector(subject)
        if report.dataset.kind is DatasetKind.DOCUMENT:
            yield from detector.document(report.id, rows)
        else:
            yield from self._in_table(report, detector, rows, surveys)
        not_looked_for = self._library.entries.keys() - detector.chosen
        earlier = (found for found in subject.earlier if isinstance(found, DomainMatch))
        yield from (found for found in earlier if found.name in not_looked_for)

    def connect(self, subjects: Sequence[Subject[DomainsParameters]]) -> Iterator[Finding]:
        suggested: dict[str, list[Finding]] = defaultdict(list)
        for found in spread({subject.report.id: subject.report for subject in subjects}):
            suggested[found.dataset].append(replace(found, stage=Stage.CONNECT))
        for subject in subjects:
            gained = suggested[subject.report.id]
            report = subject.report.with_findings(gained) if gained else subject.report
            yield from gained
            kept = {found.name for found in subject.earlier if isinstance(found, DomainMatch)}
            wanted = self._detector(subject).chosen | kept
            yield from composites(report, self._library, wanted)

    def count(self, report: Report) -> int:
        return report.personal_places

    def fingerprint(self) -> str:
        return self._library.fingerprint()

    def _in_table(
        self,
        report: Report,
        detector: DomainDetector,
        rows: Rows,
        surveys: Mapping[str, ColumnSurvey],
    ) -> Iterator[Finding]:
        inside = FieldDetector(self._library, detector, report.dataset)
        fields = {name: survey.fields for name, survey in surveys.items()}
        for column, layout in self._attribute_pairs(report, surveys):
            fields[column] = inside.attributes(rows, column, layout)
        found = {name: list(survey.classifications) for name, survey in surveys.items()}
        for name, each in fields.items():
            if each:
                yield each
                found[name] += inside.contained(each, surveys[name].filled)
        yield from table_findings(report.id, found, detector.lists_people(report.dataset))

    def _attribute_pairs(
        self, report: Report, surveys: Mapping[str, ColumnSurvey]
    ) -> Iterator[tuple[str, FieldLayout]]:
        """Attributes are shown as names are, so a sensitive column does not serve."""
        attributes = {
            name: survey.attributes
            for name, survey in surveys.items()
            if survey.attributes
            and report.type_of(name) in (ColumnType.TEXT, ColumnType.INTEGER)
            and not survey.is_sensitive
        }
        unparsed = (name for name, survey in surveys.items() if survey.filled and not survey.fields)
        texts = [name for name in unparsed if report.type_of(name) is ColumnType.TEXT]
        return attribute_pairs(attributes, texts if attributes else (), self._library.names)

    def _detector(self, subject: Subject[DomainsParameters]) -> DomainDetector:
        if not (detector := self._detectors.get(given := subject.parameters)):
            detector = self._detectors[given] = DomainDetector(self._library, given)
        return detector
