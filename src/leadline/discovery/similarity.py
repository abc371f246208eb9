"""The `similarity` plugin: for each column, those in other datasets that are most like it.

An index finds the pairs that share a value, a word or a pattern, and only those are compared.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any
from zlib import crc32

import numpy as np
import numpy.typing as npt
from pydantic import Field

from leadline.arrays.text import canonical_text
from leadline.discovery.naming import Name, column_names, mention
from leadline.discovery.plugin import Parameters, Plugin, Subject
from leadline.discovery.profile.counts import shapes
from leadline.discovery.sketches import (
    ColumnFacts,
    ShortHashes,
    ValueKind,
    blurred_facts,
    resealed,
    seal,
    short_hashes,
    stored_sketch,
    survey_facts,
    unseal,
)
from leadline.discovery.steps import reuse_if_unchanged
from leadline.engines.base import Rows, Values
from leadline.engines.folds import FAIR_SAMPLE
from leadline.model.findings import Finding
from leadline.model.keys import Similarity, Sketch
from leadline.model.reading import ReadRequest
from leadline.model.reports import Report
from leadline.settings.sampling import Sampling, sample_of

_KEPT_VALUES = 128
_SHAPED_VALUES = 64
_KEPT_PATTERNS = 6
_LETTERS = re.compile(r"x[x+]*")
_DIGITS = re.compile(r"9+")
_STRUCTURE = re.compile(r"@|9[^9 ]|[^9 ]9|9 9")
_FEW_VALUES = 5
_SPARSE = 0.1


@dataclass(frozen=True)
class SimilaritySketch:
    """What is stored of a column, so its fields are a format."""

    facts: ColumnFacts
    patterns: dict[str, float]
    lowest: bytes

    @cached_property
    def hashes(self) -> ShortHashes:
        return np.frombuffer(self.lowest, "<u4")

    @cached_property
    def hash_set(self) -> frozenset[int]:
        return frozenset(self.hashes.tolist())

    @cached_property
    def outlines(self) -> dict[str, float]:
        """Its patterns, whatever the number of digits."""
        shares: dict[str, float] = defaultdict(float)
        for pattern, share in self.patterns.items():
            shares[_DIGITS.sub("9", pattern)] += share
        return shares

    @cached_property
    def has_distinctive_pattern(self) -> bool:
        """As codes, phone numbers and addresses have. Words, numbers and dates all look alike."""
        distinctive = sum(share for each, share in self.patterns.items() if _STRUCTURE.search(each))
        return self.facts.kind is ValueKind.TEXT and distinctive > 0.5

    @cached_property
    def has_distinctive_values(self) -> bool:
        """Flags, letters, days and small numbers are shared by columns with nothing in common."""
        facts = self.facts
        if facts.kind is ValueKind.WHOLE:
            return facts.distinct > _FEW_VALUES and facts.distinct < _SPARSE * abs(facts.high)
        if facts.kind in (ValueKind.TEXT, ValueKind.PROSE):
            return facts.distinct > 2 and facts.length >= 2
        return facts.kind is not ValueKind.DAY and facts.distinct > 4 * _FEW_VALUES


@dataclass(frozen=True, eq=False)
class DescribedColumn:
    dataset: str
    column: str
    name: Name
    sketch: SimilaritySketch


@dataclass(frozen=True)
class SimilarityScores:
    score: float
    by_name: float
    by_pattern: float
    by_values: float


_Match = tuple[DescribedColumn, SimilarityScores]


def survey_sketch(values: Values, report: Report) -> SimilaritySketch | None:
    if not values.distinct:
        return None
    facts = survey_facts(values, report)
    return SimilaritySketch(facts, *values.cached(_patterns_and_hashes, facts.kind))


def _patterns_and_hashes(values: Values, kind: ValueKind) -> tuple[dict[str, float], bytes]:
    fair, patterns = values.fold(FAIR_SAMPLE), {str(kind): 1.0}
    if kind in (ValueKind.TEXT, ValueKind.WHOLE, ValueKind.FRACTION):
        shaped = shapes(canonical_text(fair.head(_SHAPED_VALUES).values))
        counts = Counter(_LETTERS.sub("x", "\n".join(shaped)).split("\n"))
        patterns = {shape: n / len(shaped) for shape, n in counts.most_common(_KEPT_PATTERNS)}
    return patterns, short_hashes(fair.hashes[:_KEPT_VALUES]).tobytes()


def compare(one: DescribedColumn, other: DescribedColumn) -> SimilarityScores:
    """Name, pattern and values each add to the score, and more where chance cannot explain them."""
    ours, theirs = one.sketch, other.sketch
    by_name = _by_name(one.name, other.name)
    by_pattern = (
        _common(ours.patterns, theirs.patterns) + _common(ours.outlines, theirs.outlines)
    ) / 2
    by_values = _by_values(ours, theirs)
    name_weight = 0.45 if one.name.subject else 0.15
    pattern_weight = (
        0.55 if ours.has_distinctive_pattern and theirs.has_distinctive_pattern else 0.2
    )
    value_weight = 0.9 if ours.has_distinctive_values and theirs.has_distinctive_values else 0.2
    doubt = (
        (1 - name_weight * by_name)
        * (1 - pattern_weight * by_pattern)
        * (1 - value_weight * by_values)
    )
    return SimilarityScores(
        *(round(part, 3) for part in (1 - doubt, by_name, by_pattern, by_values))
    )


@lru_cache(maxsize=65_536)
def _by_name(one: Name, other: Name) -> float:
    return (mention(one.words, other.words) + mention(other.words, one.words)) / 2


def _common(ours: dict[str, float], theirs: dict[str, float]) -> float:
    if not (shared := [min(share, theirs[each]) for each, share in ours.items() if each in theirs]):
        return 0.0
    return sum(shared) / max(sum(ours.values()), sum(theirs.values()))


def _by_values(ours: SimilaritySketch, theirs: SimilaritySketch) -> float:
    """Mostly the share of the smaller column's values, and partly of the larger one's."""
    shared = len(ours.hash_set & theirs.hash_set)
    if not shared:
        return 0.0
    # Both sketches hold every value up to where the first of them ends.
    ends = [each.hashes[-1] for each in (ours, theirs) if each.facts.distinct > len(each.hashes)]
    fewer, more = sorted(
        int(each.hashes.searchsorted(min(ends), "right")) if ends else len(each.hashes)
        for each in (ours, theirs)
    )
    is_weak = bool(ends) and shared < 3
    return (0.75 * shared / fewer + 0.25 * shared / more) * (0.5 if is_weak else 1.0)


_NEIGHBOURS = 5
"""Where many columns share a term, each is paired with only this many on either side."""
_PER_COLUMN = 5

Places = npt.NDArray[np.int64]


def likely_pairs(
    columns: Sequence[DescribedColumn],
) -> list[tuple[DescribedColumn, DescribedColumn]]:
    """Each pair once, and from different datasets."""
    if not columns:
        return []
    ordered = sorted(columns, key=lambda c: (c.name.words, c.sketch.facts.distinct, c.dataset))
    datasets = np.unique([column.dataset for column in ordered], return_inverse=True)[1]
    by_values = [column.sketch.hashes for column in ordered]
    by_words = [_hashed([" ".join(c.name.words), *c.name.subject]) for c in ordered]
    by_patterns = [
        _hashed(c.sketch.outlines if c.sketch.has_distinctive_pattern else ()) for c in ordered
    ]
    found = [_sharing(terms, datasets) for terms in (by_values, by_words, by_patterns)]
    pairs = np.unique(np.sort(np.concatenate(found), axis=1), axis=0)
    return [(ordered[one], ordered[other]) for one, other in pairs.tolist()]


def _hashed(terms: Iterable[str]) -> ShortHashes:
    return np.array(sorted({crc32(term.encode()) for term in terms if term}), np.uint32)


def _sharing(terms: Sequence[ShortHashes], datasets: Places) -> Places:
    """For each column, those that share most terms with it, as rows of two places."""
    count, flat = len(terms), np.concatenate(terms)
    order = np.argsort(flat, kind="stable")
    flat, owners = flat[order], np.repeat(np.arange(count), list(map(len, terms)))[order]
    met = []
    for step in range(1, _NEIGHBOURS + 1):
        one, other = owners[:-step], owners[step:]
        meet = (flat[:-step] == flat[step:]) & (datasets[one] != datasets[other])
        met.append(one[meet] * count + other[meet])
    codes, votes = np.unique(np.concatenate(met), return_counts=True)
    pairs = np.column_stack(np.divmod(codes, count))
    pairs, votes = np.concatenate([pairs, pairs[:, ::-1]]), np.tile(votes, 2)
    pairs = pairs[np.lexsort((-votes, pairs[:, 0]))]
    rank = np.arange(len(pairs)) - pairs[:, 0].searchsorted(pairs[:, 0])
    return pairs[rank < _PER_COLUMN]


class SimilarityParameters(Parameters):
    sample: Sampling | None = None
    """The rows to sketch, in a read of their own. By default, those that the profile reads."""
    max_similar: int = Field(5, ge=1, le=15)
    """How many similar columns to keep for each column."""


class SimilarityPlugin(Plugin[SimilarityParameters]):
    name = "similarity"
    label = "similar columns"
    parameters = SimilarityParameters

    def survey(
        self, values: Values, subject: Subject[SimilarityParameters]
    ) -> SimilaritySketch | None:
        return None if subject.parameters.sample else survey_sketch(values, subject.report)

    def inspect(
        self, subject: Subject[SimilarityParameters], rows: Rows, surveys: Mapping[str, Any]
    ) -> Iterator[Finding]:
        report = subject.report
        if sampling := subject.parameters.sample:
            surveys = self._survey_own_sample(report, sampling)
        sketch = {name: found for name, found in surveys.items() if found}
        yield seal(self.toolkit.key, report, self.name, sketch)

    def conceal(self, finding: Finding, report: Report) -> Finding:
        if not isinstance(finding, Sketch):
            return finding
        sketch = unseal(self.toolkit.key, finding, dict[str, SimilaritySketch])
        for name in sketch.keys() & report.sensitive_columns:
            sketch[name] = replace(sketch[name], facts=blurred_facts(sketch[name].facts))
        return resealed(self.toolkit.key, finding, sketch)

    def connect(self, subjects: Sequence[Subject[SimilarityParameters]]) -> list[Finding]:
        return reuse_if_unchanged(self.name, subjects, lambda: self._similar(subjects))

    def _similar(self, subjects: Sequence[Subject[SimilarityParameters]]) -> Iterator[Finding]:
        parameters = {subject.report.id: subject.parameters for subject in subjects}
        columns = [column for subject in subjects for column in self._described(subject.report)]
        alike: dict[DescribedColumn, list[_Match]] = defaultdict(list)
        for one, other in likely_pairs(columns):
            scores = compare(one, other)
            for column, match in ((one, other), (other, one)):
                if scores.score > parameters[column.dataset].threshold:
                    alike[column].append((match, scores))
        for column, found in alike.items():
            found.sort(key=lambda pair: (-pair[1].score, pair[0].dataset, pair[0].column))
            for match, scores in found[: parameters[column.dataset].max_similar]:
                yield _finding(column, match, scores)

    def count(self, report: Report) -> int:
        return len({found.columns for found in report.all(Similarity)})

    def _survey_own_sample(
        self, report: Report, sampling: Sampling
    ) -> dict[str, SimilaritySketch | None]:
        dataset, names = report.dataset, report.dataset.column_names
        if sample := sample_of(sampling, report.rows or 0):
            request = ReadRequest(sample=sample)
            rows = self.toolkit.engine.open(self.toolkit.source(dataset), dataset, request)
            rows = rows.with_plan(report.read_plan)
        else:
            rows = self.toolkit.all_rows(report, names)
        found = rows.each_column(names, lambda values: survey_sketch(values, report))
        return dict(zip(names, found, strict=True))

    def _described(self, report: Report) -> Iterator[DescribedColumn]:
        if stored := stored_sketch(report, self.name):
            sketch = unseal(self.toolkit.key, stored, dict[str, SimilaritySketch])
            labels = report.dataset.column_names
            for label, name in zip(labels, column_names(labels), strict=True):
                if label in sketch:
                    yield DescribedColumn(report.id, label, name, sketch[label])


def _finding(
    column: DescribedColumn, other: DescribedColumn, scores: SimilarityScores
) -> Similarity:
    parts = {
        "Their names are alike": scores.by_name,
        "Their values have the same patterns": scores.by_pattern,
        "They share values": scores.by_values,
    }
    return Similarity(
        dataset=column.dataset,
        columns=(column.column,),
        other_dataset=other.dataset,
        other_column=other.column,
        evidence=tuple(sentence for sentence, part in parts.items() if part > 0.5),
        **vars(scores),
    )
