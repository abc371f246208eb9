"""Runs the search patterns over a document's text. Only counts and places come out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

import pyarrow as pa

from leadline.discovery.domains.findings import match_of
from leadline.discovery.domains.library import Library
from leadline.discovery.domains.scoring import Basis, score
from leadline.discovery.domains.search_patterns import HitCounts, SearchPattern, SearchPatterns
from leadline.engines.folds import SimpleFold
from leadline.model.domains import DomainMatch, Match, NotSearched, Place
from leadline.model.names import words

_PLACES_KEPT = 100
_PLACES_NAMED = 5


@dataclass(frozen=True)
class DocumentHits:
    seen: Mapping[tuple[int, str], HitCounts]
    """By the pattern's number and the place."""
    problems: frozenset[tuple[str, str]]
    """Places, and why they could not be searched."""


@dataclass(frozen=True)
class DocumentSearch(SimpleFold[pa.RecordBatch, DocumentHits]):
    search_patterns: SearchPatterns

    def summarise(self, batch: pa.RecordBatch) -> DocumentHits:
        seen: dict[tuple[int, str], HitCounts] = defaultdict(HitCounts)
        problems = set()
        for row in batch.to_pylist():
            place = row["place"] or "document"
            if row["problem"]:
                problems.add((place, row["problem"]))
            for number, hits in self._search(row["text"] or ""):
                seen[number, place] += hits
        return DocumentHits(dict(seen), frozenset(problems))

    def merge(self, left: DocumentHits, right: DocumentHits) -> DocumentHits:
        added = {key: left.seen.get(key, HitCounts()) + seen for key, seen in right.seen.items()}
        return DocumentHits({**left.seen, **added}, left.problems | right.problems)

    def _search(self, text: str) -> Iterator[tuple[int, HitCounts]]:
        """A value that two of a domain's patterns find counts once."""
        counted: dict[str, set[int]] = defaultdict(set)
        for number, spelt in self.search_patterns.searches(text):
            pattern = self.search_patterns.patterns[number]
            new = [s for s in pattern.hits(spelt) if s.end not in counted[pattern.domain]]
            counted[pattern.domain].update(each.end for each in new if each.is_valid)
            yield number, HitCounts.of(new)


def domains_seen(
    dataset: str, searched: DocumentHits, search_patterns: SearchPatterns, library: Library
) -> Iterator[DomainMatch]:
    for name, group in groupby(
        _counts_by_place(searched, search_patterns), lambda found: found[0].domain
    ):
        by_label: dict[str, Counter[str]] = defaultdict(Counter)
        for pattern, counts in group:
            by_label[pattern.label] += counts
        total = sum(by_label.values(), Counter[str]())
        yield replace(
            match_of(library.entries[name], dataset, Match.CONTAINS, score(Basis.SEARCH)),
            evidence=tuple(_sentence(label, _places(each)) for label, each in by_label.items()),
            rows=total.total(),
            places=tuple(_places(total)[:_PLACES_KEPT]),
        )


def not_searched(dataset: str, searched: DocumentHits) -> Iterable[NotSearched]:
    for place, problems in groupby(sorted(searched.problems), lambda problem: problem[0]):
        yield NotSearched(dataset=dataset, place=place, reason=" ".join(p for _, p in problems))


def _counts_by_place(
    searched: DocumentHits, search_patterns: SearchPatterns
) -> Iterator[tuple[SearchPattern, Counter[str]]]:
    """Each pattern that the document holds, with how often in each place."""
    for number, keys in groupby(sorted(searched.seen), lambda key: key[0]):
        pattern = search_patterns.patterns[number]
        seen = {place: searched.seen[number, place] for _, place in keys}
        is_chance = pattern.passes_by_chance(sum(seen.values(), HitCounts()))
        if counts := +Counter({p: s.named if is_chance else s.valid for p, s in seen.items()}):
            yield pattern, counts


def _places(counts: Counter[str]) -> list[Place]:
    """Page 9 comes before page 10."""
    names = sorted(
        counts, key=lambda name: [w.zfill(12) if w.isdigit() else w for w in words(name)]
    )
    return [Place(name, counts[name]) for name in names]


def _sentence(label: str, places: list[Place]) -> str:
    named = "; ".join(f"{place.count:,} in {place.name}" for place in places[:_PLACES_NAMED])
    more = len(places) - _PLACES_NAMED
    return f"It holds {label}: {named}" + (f"; and in {more:,} more places" if more > 0 else "")
