"""Measures relationships on all rows, and reuses an earlier scan's proofs while they hold."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import blake2b
from typing import Any

from leadline.discovery import proofs
from leadline.discovery.plugin import Subject, Toolkit
from leadline.discovery.relationships.links import with_figures
from leadline.discovery.relationships.stored import without_zeros
from leadline.discovery.relationships.tables import (
    SketchedColumn,
    SketchedTable,
    differ_by_zeros,
)
from leadline.discovery.sketches import ValueKind, stored_sketch
from leadline.engines import measures
from leadline.engines.base import Transform
from leadline.model.errors import DatasetError, SourceError
from leadline.model.keys import AS_NUMBERS, InclusionProof, Reference, Relationship, When
from leadline.model.measures import Inclusion
from leadline.model.reports import Report

PURPOSE = "relationships"

_NO_VALUES = "Not proved: there are no values, so only the names speak for it"
_EXACT_BELOW = 2**24
"""Up to here, the ends that a sketch keeps are exact."""


class LinkVerifier:
    def __init__(
        self,
        toolkit: Toolkit,
        subjects: Sequence[Subject[Any]],
        tables: Mapping[str, SketchedTable],
    ) -> None:
        self._toolkit, self._tables = toolkit, tables
        self._subjects = {subject.report.id: subject for subject in subjects}
        self._earlier = {
            finding.full_identity: finding
            for subject in subjects
            for finding in subject.earlier
            if isinstance(finding, InclusionProof)
        }
        self._asked: dict[tuple[tuple[str, ...], When | None], InclusionProof | None] = {}
        self._fingerprints: dict[str, str] = {}

    @property
    def proofs(self) -> list[InclusionProof]:
        """Those to store. A proof has no condition, so it is always one of all rows."""
        return [proof for (_, when), proof in self._asked.items() if proof and not when]

    def prove(self, link: Relationship) -> InclusionProof | None:
        """None where a side cannot be read, and nothing that was proved before still holds."""
        if (identity := (link.full_identity, link.when)) not in self._asked:
            self._asked[identity] = self._prove(link)
        return self._asked[identity]

    def measured(self, link: Relationship) -> Relationship:
        """The relationship with its proved figures, and evidence that explains them."""
        if link.status.awaits_review and any(ours.is_empty for ours, _ in self._pairs(link)):
            return replace(link, evidence=(*link.evidence, _NO_VALUES))
        if any(self._comparisons(link)):
            link = replace(link, evidence=(*link.evidence, AS_NUMBERS))
        return with_figures(link, self.prove(link))

    def _prove(self, link: Relationship) -> InclusionProof | None:
        fingerprint = self._fingerprint(link.dataset) + self._fingerprint(link.parent)
        earlier = None if link.when else self._earlier.get(link.full_identity)
        still_valid = earlier if earlier and earlier.stamp == fingerprint else None
        if still_valid and not any(
            self._subjects[id_].changed for id_ in (link.dataset, link.parent)
        ):
            return still_valid
        with suppress(SourceError, DatasetError, OSError):
            if measure := self._measure(link):
                return _proof(link, measure, fingerprint)
        return still_valid

    def _measure(self, link: Relationship) -> Inclusion | None:
        child, parent = (self._subjects[id_].report for id_ in (link.dataset, link.parent))
        if child.dataset.error or parent.dataset.error:
            return None
        if known := self._by_sketches(link):
            return known
        if link.when:
            return self._measure_where(link, link.when, child, parent)
        return proofs.inclusion(
            self._toolkit,
            (child, link.columns),
            (parent, link.parent_columns),
            self._comparisons(link),
        )

    def _measure_where(
        self, link: Relationship, when: When, child: Report, parent: Report
    ) -> Inclusion | None:
        toolkit = self._toolkit
        if not (
            when.values and toolkit.may_read(child.dataset) and toolkit.may_read(parent.dataset)
        ):
            return None
        return measures.inclusion(
            toolkit.engine,
            (toolkit.all_rows(child, (*link.columns, when.column)), link.columns),
            (toolkit.all_rows(parent, link.parent_columns), link.parent_columns),
            comparisons=self._comparisons(link),
            when=when,
        )

    def _pairs(self, link: Reference) -> list[tuple[SketchedColumn, SketchedColumn]]:
        """None at all where a column has no sketch."""
        child, parent = self._tables.get(link.dataset), self._tables.get(link.parent)
        if not (child and parent and child.has(link.columns) and parent.has(link.parent_columns)):
            return []
        names = zip(link.columns, link.parent_columns, strict=True)
        return [(child.columns[ours], parent.columns[theirs]) for ours, theirs in names]

    def _comparisons(self, link: Reference) -> list[Transform | None]:
        return [without_zeros if differ_by_zeros(*pair) else None for pair in self._pairs(link)]

    def _by_sketches(self, link: Relationship) -> Inclusion | None:
        """Where they leave no room for an orphan, no row need be read."""
        if len(pairs := self._pairs(link)) != 1:
            return None
        [(child, parent)] = pairs
        is_one_source = child.table.report.dataset.source == parent.table.report.dataset.source
        if child.table.share_read < 1 or not is_one_source:
            return None
        if link.when:
            parts = (c for c in child.table.tagged if (c.label, c.when) == (child.label, link.when))
            part = next(parts, None)
            return _all_found(part) if part and _has_every_hash(part, parent) else None
        is_held = _is_within_full_range(child, parent) or _has_every_hash(child, parent)
        return _all_found(child) if is_held else None

    def _fingerprint(self, dataset: str) -> str:
        if dataset not in self._fingerprints:
            sketch = stored_sketch(self._subjects[dataset].report, PURPOSE)
            self._fingerprints[dataset] = blake2b(
                sketch.sealed if sketch else b"", digest_size=6
            ).hexdigest()
        return self._fingerprints[dataset]


def _all_found(child: SketchedColumn) -> Inclusion:
    facts = child.facts
    return Inclusion(
        rows=facts.rows,
        null_rows=facts.rows - facts.filled,
        distinct=facts.distinct,
        found_rows=facts.filled,
        found_distinct=facts.distinct,
    )


def _is_within_full_range(child: SketchedColumn, parent: SketchedColumn) -> bool:
    """A parent that has every integer from its first to its last holds any child between."""
    ours, theirs = child.facts, parent.facts
    return (
        all(facts.kind is ValueKind.WHOLE and not facts.length for facts in (ours, theirs))
        and -_EXACT_BELOW < theirs.low <= ours.low <= ours.high <= theirs.high < _EXACT_BELOW
        and theirs.distinct == theirs.high - theirs.low + 1
    )


def _has_every_hash(child: SketchedColumn, parent: SketchedColumn) -> bool:
    """The sketches of small columns list the hashes of all their values."""
    is_listed = child.is_whole_in_sample and not child.is_empty and child.type is parent.type
    return is_listed and child.values.sample_set <= parent.values.hash_set


def _proof(link: Reference, measure: Inclusion, fingerprint: str) -> InclusionProof:
    return InclusionProof(
        dataset=link.dataset,
        columns=link.columns,
        parent=link.parent,
        parent_columns=link.parent_columns,
        rows=measure.filled_rows,
        distinct=measure.distinct,
        found_rows=measure.found_rows,
        found_distinct=measure.found_distinct,
        stamp=fingerprint,
    )
