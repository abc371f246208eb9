"""Detects domains: in a scan's columns and documents, in a few values, or as a user's trial."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby

from leadline.arrays.utf8 import readable_text
from leadline.discovery.domains.classification import classify
from leadline.discovery.domains.conformance import (
    ColumnSample,
    Conforming,
    SampledValues,
    frequencies_of,
)
from leadline.discovery.domains.criteria import Classification, DomainsParameters, estimated
from leadline.discovery.domains.definitions import ValueFormat
from leadline.discovery.domains.documents import DocumentSearch, domains_seen, not_searched
from leadline.discovery.domains.findings import table_findings
from leadline.discovery.domains.library import Library, NamedDomain
from leadline.discovery.domains.resemblance import resemblance
from leadline.discovery.domains.scoring import Basis, score
from leadline.discovery.domains.search_patterns import SearchPatterns
from leadline.discovery.domains.searching import ColumnSearch, PatternCounts
from leadline.engines.base import Rows, Values
from leadline.model.datasets import ColumnType, Dataset
from leadline.model.domains import DomainMatch, Match, NotSearched
from leadline.model.findings import Finding
from leadline.model.profiles import Scalar
from leadline.model.reports import Report
from leadline.sources.base import DOCUMENT_SCHEMA

_LONG_NUMBER = r"[\d -]{13,23}"
_GROUPED_AS_ID = r"\d{3}-\d\d-\d{4}"
_DOTTED = r"\d+(?:\.\d+)+"
_MORE_THAN_LUCK = 3
"""In a column of long numbers, one or two pass for cards by chance."""


class DomainDetector:
    """Looks at one column or document for the domains that the settings ask for."""

    def __init__(self, library: Library, parameters: DomainsParameters) -> None:
        self._library, self._parameters = library, parameters
        self.chosen = parameters.chosen(library)
        self._in_columns = SearchPatterns(library, self.chosen)
        self._in_documents = SearchPatterns(library, self.chosen, documents=True)
        self.search = ColumnSearch(self._in_columns)
        self.reads_content = parameters.discover_by in ("both", "values")

    def column(self, values: Values, dataset: Dataset) -> list[Classification]:
        name = self._library.names.without_table_prefix(values.name, dataset)
        sample = ColumnSample.of(values, name, dataset.name)
        classifications = classify(sample, self._library, self._parameters, self.chosen)
        if sample.type is ColumnType.BINARY and self.reads_content:
            return self._in_bytes(values, dataset) or classifications
        is_searchable = sample.type is ColumnType.TEXT or sample.type.is_number
        if not (is_searchable and self.reads_content and values.total):
            return classifications
        known = frozenset(best.entry.name for best in classifications[:1] if best.is_settled)
        found = values.fold(ColumnSearch(self._in_columns, known))
        return [*classifications, *self._contained(sample, found, values.total)]

    def field(
        self, values: Values, name: str, table: str, found: Mapping[int, PatternCounts], total: int
    ) -> list[Classification]:
        """From a sample of a field's values, and what the search `found` in all `total` of them."""
        sample = ColumnSample.of(values, name, table)
        classifications = classify(sample, self._library, self._parameters, self.chosen)
        return [*classifications, *self._contained(sample, found, total)]

    def lists_people(self, dataset: Dataset) -> bool:
        is_blind = self._parameters.discover_by == "values"
        return not is_blind and self._library.names.lists_people(dataset.name)

    def document(self, dataset: str, rows: Rows) -> Iterator[Finding]:
        if not self.reads_content:
            reason = "The setting discover_by goes by column names, and a document has none."
            yield NotSearched(dataset=dataset, reason=reason)
            return
        searched = rows.fold(DOCUMENT_SCHEMA.names, DocumentSearch(self._in_documents))
        for found in domains_seen(dataset, searched, self._in_documents, self._library):
            if found.rows >= self._parameters.least_rows(self._library.entries[found.name]):
                yield found
        yield from not_searched(dataset, searched)

    def _in_bytes(self, values: Values, dataset: Dataset) -> list[Classification]:
        """Some writers store all text as bytes. Among other bytes, a few read as text by luck."""
        text = values.converted(readable_text)
        found = self.column(text, dataset) if text.total else []
        is_mostly_text = 2 * text.total > values.total
        believed = (Match.VALUES, Match.CONTAINS) if is_mostly_text else (Match.CONTAINS,)
        return [classification for classification in found if classification.match in believed]

    def _lookalike_domains(self, sample: ColumnSample) -> frozenset[str]:
        """Domains that the values only look like, as version numbers look like IP addresses."""
        if self._parameters.discover_by != "both":
            return frozenset()
        name = self._library.names.read(sample.name, sample.table)
        if name.is_about_things and sample.share(sample.fitting(_GROUPED_AS_ID)) == 1:
            return frozenset({"national_id", "tax_id"})
        is_version = sample.share(sample.fitting(_DOTTED)) == 1
        return name.ruled_out if is_version else frozenset()

    def _contained(
        self, sample: ColumnSample, found: Mapping[int, PatternCounts], total: int
    ) -> Iterator[Classification]:
        patterns = self._in_columns.patterns
        if found and sample.share(sample.fitting(_LONG_NUMBER)) > 0.5:
            found = {n: f for n, f in found.items() if f.hits.valid >= _MORE_THAN_LUCK}
        if found and (lookalikes := self._lookalike_domains(sample)):
            found = {n: f for n, f in found.items() if patterns[n].domain not in lookalikes}
        for name, numbers in groupby(sorted(found), lambda number: patterns[number].domain):
            rows, is_estimate = Counter[str](), False
            for pattern, seen in ((patterns[number], found[number]) for number in numbers):
                is_chance = pattern.passes_by_chance(seen.hits)
                rows[pattern.label] += seen.named_rows if is_chance else seen.valid_rows
                is_estimate |= seen.is_estimate
            entry = self._library.entries[name]
            if rows.total() >= self._parameters.least_rows(entry):
                said = (f"{n:,} of {total:,} values hold {label}" for label, n in rows.items() if n)
                evidence = tuple(map(estimated, said) if is_estimate else said)
                yield Classification(
                    entry, Match.CONTAINS, score(Basis.SEARCH), evidence, rows.total()
                )


class SensitivityCheck:
    """A cautious check of a column's name and a few values, before they are stored or shown."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._parameters = DomainsParameters()
        entries = library.entries.values()
        self._sensitive = frozenset(entry.name for entry in entries if entry.domain.is_sensitive)
        self._search_patterns = SearchPatterns(library, self._sensitive)

    def looks_sensitive(self, report: Report, column: str, values: Sequence[Scalar]) -> bool:
        rejected = {d.name for d in report.rejected(DomainMatch) if d.columns == (column,)}
        names = self._library.names
        name = names.without_table_prefix(column, report.dataset)
        sample = _sample_of(name, report.dataset.name, report.type_of(column), values)
        if self._holds_one(sample, self._sensitive - rejected if rejected else self._sensitive):
            return True
        wanted = self._sensitive.union(names.read(name, sample.table).support) - rejected
        classifications = classify(sample, self._library, self._parameters, wanted)
        best = next(filter(_is_decisive, classifications), None)
        return best is not None and best.entry.domain.is_sensitive

    def _holds_one(self, sample: ColumnSample, wanted: frozenset[str]) -> bool:
        """One value is enough here, whatever a domain's criteria ask of a column."""
        if not wanted.isdisjoint(self._search_patterns.domains_in("\n\n".join(sample.texts))):
            return True
        own = (self._library.entries[name] for name in wanted & self._library.given.keys())
        formats = tuple(f for e in own if e.is_own for f in e.domain.rules if f.is_distinctive)
        return bool(formats) and Conforming(formats).over([sample.frequencies]).rows > 0


def _is_decisive(classification: Classification) -> bool:
    """A user's harmless domain does not outweigh a sensitive one: a column may have both."""
    entry = classification.entry
    return not classification.needs_table and (entry.domain.is_sensitive or not entry.is_own)


def _sample_of(name: str, table: str, kind: ColumnType, values: Sequence[Scalar]) -> ColumnSample:
    if kind in (ColumnType.LIST, ColumnType.OTHER):
        kind = ColumnType.TEXT if any(isinstance(v, str) for v in values) else ColumnType.INTEGER
    texts = tuple(dict.fromkeys(_text(value, kind) for value in values))
    return ColumnSample(name, table, kind, _sampled(texts))


@lru_cache(maxsize=128)
def _sampled(texts: tuple[str, ...]) -> SampledValues:
    """Many columns hold the same few values, such as 0 and 1."""
    return SampledValues.of(frequencies_of(texts))


def _text(value: Scalar, kind: ColumnType) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = str(value)
    return text.rstrip("0").rstrip(".") if kind is ColumnType.DECIMAL and "." in text else text


def conforms(entry: NamedDomain, value: str) -> bool:
    one = frequencies_of([value])
    formats = (f for f in _formats(entry) if not f.likeness or resemblance(f.likeness, [value]))
    return Conforming(tuple(formats)).over([one]).rows > 0


def contains(library: Library, entry: NamedDomain, value: str) -> bool:
    return any(SearchPatterns(library, {entry.name}, documents=True).domains_in(value))


class Trial:
    """Tries one domain on a column, outside a scan."""

    def __init__(
        self, library: Library, entry: NamedDomain, parameters: DomainsParameters, report: Report
    ) -> None:
        alone = parameters.model_copy(update={"domains": (entry.name,), "groups": ()})
        self._detector, self._entry, self._report = DomainDetector(library, alone), entry, report

    def finding(self, values: Values) -> DomainMatch | None:
        classifications = self._detector.column(values, self._report.dataset)
        found = table_findings(self._report.id, {values.name: classifications})
        return next((each for each in found if each.name == self._entry.name), None)

    def conforming_rows(self, values: Values) -> int:
        return values.fold(Conforming(_formats(self._entry))).rows


def _formats(entry: NamedDomain) -> tuple[ValueFormat, ...]:
    """The domain's strictest formats, or its shape if it is known only by a column's name."""
    rules, shape = entry.domain.rules, entry.domain.shape
    strict = tuple(each for each in rules if each.checksum or each.needs in ("nothing", "name"))
    return strict or rules or ((ValueFormat(pattern=shape),) if shape else ())
