"""The `similarity` plugin: for each column, the most alike in other datasets."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

from leadline.discovery.naming.names import column_names
from leadline.discovery.plugin import Parameters, Plugin, Subject
from leadline.discovery.similarity.index import likely_pairs
from leadline.discovery.similarity.likeness import (
    Described,
    Likeness,
    Traits,
    compare,
    survey_traits,
)
from leadline.discovery.sketches.blurring import blurred_facts
from leadline.discovery.sketches.sealing import resealed, seal, stored_sketch, unseal
from leadline.discovery.sketches.standing import unless_unchanged
from leadline.engines.base import Rows, Values
from leadline.model.findings import Finding
from leadline.model.keys import Similarity, Sketch
from leadline.model.reading import ReadRequest
from leadline.model.reports import Report
from leadline.settings.sampling import Sampling, sample_of


class SimilarityParameters(Parameters):
    sample: Sampling | None = None
    """The rows to sketch, in a read of their own. By default, those that the profile reads."""
    max_similar: int = Field(5, ge=1, le=15)
    """How many similar columns to keep for each column."""


class SimilarityPlugin(Plugin[SimilarityParameters]):
    name = "similarity"
    label = "similar columns"
    parameters = SimilarityParameters

    def survey(self, values: Values, subject: Subject[SimilarityParameters]) -> Traits | None:
        return None if subject.parameters.sample else survey_traits(values, subject.report)

    def inspect(
        self, subject: Subject[SimilarityParameters], rows: Rows, surveys: Mapping[str, Any]
    ) -> Iterator[Finding]:
        report = subject.report
        if sampling := subject.parameters.sample:
            surveys = self._survey_own_sample(report, sampling)
        traits = {name: found for name, found in surveys.items() if found}
        yield seal(self.toolkit.key, report, self.name, traits)

    def conceal(self, finding: Finding, report: Report) -> Finding:
        if not isinstance(finding, Sketch):
            return finding
        traits = unseal(self.toolkit.key, finding, dict[str, Traits])
        for name in traits.keys() & report.sensitive_columns:
            traits[name] = replace(traits[name], facts=blurred_facts(traits[name].facts))
        return resealed(self.toolkit.key, finding, traits)

    def connect(self, subjects: Sequence[Subject[SimilarityParameters]]) -> list[Finding]:
        return unless_unchanged(self.name, subjects, lambda: self._similar(subjects))

    def _similar(self, subjects: Sequence[Subject[SimilarityParameters]]) -> Iterator[Finding]:
        parameters = {subject.report.id: subject.parameters for subject in subjects}
        columns = [column for subject in subjects for column in self._described(subject.report)]
        alike: dict[Described, list[tuple[Described, Likeness]]] = defaultdict(list)
        for one, other in likely_pairs(columns):
            likeness = compare(one, other)
            alike[one].append((other, likeness))
            alike[other].append((one, likeness))
        for column, found in alike.items():
            own = parameters[column.dataset]
            found.sort(key=lambda pair: (-pair[1].score, pair[0].dataset, pair[0].column))
            for other, likeness in found[: own.max_similar]:
                if likeness.score > own.threshold:
                    yield _finding(column, other, likeness)

    def count(self, report: Report) -> int:
        return len({found.columns for found in report.all(Similarity)})

    def _survey_own_sample(self, report: Report, sampling: Sampling) -> dict[str, Traits | None]:
        dataset, names = report.dataset, report.dataset.column_names
        if sample := sample_of(sampling, report.rows or 0):
            request = ReadRequest(sample=sample)
            rows = self.toolkit.engine.open(self.toolkit.source(dataset), dataset, request)
            rows = rows.with_plan(report.read_plan)
        else:
            rows = self.toolkit.all_rows(report, names)
        found = rows.each_column(names, lambda values: survey_traits(values, report))
        return dict(zip(names, found, strict=True))

    def _described(self, report: Report) -> Iterator[Described]:
        if stored := stored_sketch(report, self.name):
            traits = unseal(self.toolkit.key, stored, dict[str, Traits])
            labels = report.dataset.column_names
            for label, name in zip(labels, column_names(labels), strict=True):
                if label in traits:
                    yield Described(report.id, label, name, traits[label])


def _finding(column: Described, other: Described, likeness: Likeness) -> Similarity:
    parts = {
        "Their names are alike": likeness.by_name,
        "Their values have the same patterns": likeness.by_pattern,
        "They share values": likeness.by_values,
    }
    return Similarity(
        dataset=column.dataset,
        columns=(column.column,),
        other_dataset=other.dataset,
        other_column=other.column,
        evidence=tuple(sentence for sentence, part in parts.items() if part > 0.5),
        **vars(likeness),
    )
