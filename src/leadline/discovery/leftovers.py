"""The `leftovers` plugin: backups, copies and scratch tables, from names and stored sketches."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from statistics import fmean

import numpy as np

from leadline.discovery import naming
from leadline.discovery.plugin import Parameters, Plugin, Subject, Toolkit
from leadline.discovery.similarity import SimilarityPlugin, SimilaritySketch
from leadline.discovery.sketches import ValueKind, stored_sketch, unseal
from leadline.model import vocabulary
from leadline.model.datasets import DatasetKind
from leadline.model.findings import Status
from leadline.model.keys import Leftover, Relationship
from leadline.model.loads import Lineage
from leadline.model.names import words
from leadline.model.reports import Report
from leadline.model.wording import counted

_MARKS = vocabulary.BACKUPS | vocabulary.OUTDATED | vocabulary.SCRATCH | vocabulary.TRIALS
_MOST_RIVALS = 8
_SHARED_COLUMNS = 0.7
_MANY_ROWS, _NEARLY_ALL_ROWS = 0.5, 0.9
_FEWEST_ROWS, _FEWEST_COLUMNS = 10, 3
"""Smaller tables are alike by chance, so only a name or the same values make one a copy."""
_FEWEST_COMPARED = 3


class LeftoversPlugin(Plugin[Parameters]):
    name = "leftovers"
    label = "copies and scratch tables"

    def connect(self, subjects: Sequence[Subject[Parameters]]) -> Iterator[Leftover]:
        reports = [s.report for s in subjects if s.report.rows and s.report.dataset.columns]
        links = [k for r in reports for k in r.all(Relationship) if k.parent != k.dataset]
        needed = {link.parent for link in links if link.status is not Status.INFERRED}
        parents = {link.parent for link in links if link.cardinality != "one-to-one"}
        tables = [
            _Table(report, self.toolkit, report.id in needed)
            for report in reports
            if report.dataset.kind is not DatasetKind.VIEW and not report.one(Lineage)
        ]
        tables.sort(key=lambda table: (table.rank, table.report.id not in parents, table.report.id))
        copies = {found.dataset: found for found in _copies(tables)}
        yield from copies.values()
        yield from (found for found in _scratch(tables, parents) if found.dataset not in copies)


class _Table:
    def __init__(self, report: Report, toolkit: Toolkit, is_needed: bool) -> None:
        """It `is_needed` where a declared or accepted relationship refers to it."""
        dataset = report.dataset
        self.report, self.rows, self.is_needed = report, report.rows or 0, is_needed
        self.words, self.folder = words(dataset.name), words(dataset.schema.rpartition("/")[2])
        self.stems = tuple(map(naming.stem, self.words))
        self.columns = frozenset(name.casefold() for name in dataset.column_names)
        self._toolkit = toolkit

    @property
    def rank(self) -> tuple[bool, bool, bool, int, bool]:
        """An original comes before its copies."""
        dataset = self.report.dataset
        is_dated = any(word.isdigit() and len(word) > 3 for word in self.words)
        is_marked = is_dated or not _MARKS.isdisjoint((*self.words, *self.folder))
        is_file = dataset.kind is not DatasetKind.TABLE
        return not self.is_needed, is_marked, is_file, -self.rows, not dataset.primary_key

    @property
    def shorter_names(self) -> Iterator[tuple[str, ...]]:
        """Its name, and all that are left of it without words at either end."""
        size = len(self.stems)
        return (self.stems[a:b] for a in range(size) for b in range(a + 1, size + 1))

    @cached_property
    def sketches(self) -> dict[str, SimilaritySketch]:
        stored = stored_sketch(self.report, SimilarityPlugin.name)
        found = unseal(self._toolkit.key, stored, dict[str, SimilaritySketch]) if stored else {}
        return {name.casefold(): sketch for name, sketch in found.items()}

    @cached_property
    def content(self) -> frozenset[tuple[str, int, int, bytes]]:
        """Equal for tables with the same values."""
        own = self.sketches.items()
        return frozenset((name, s.facts.rows, s.facts.distinct, s.lowest) for name, s in own)

    @property
    def is_distinctive(self) -> bool:
        """Whether it holds more than small numbers and flags, which any table may share."""
        return any(
            each.facts.kind is not ValueKind.WHOLE and each.has_distinctive_values
            for each in self.sketches.values()
        )


def _copies(tables: Sequence[_Table]) -> Iterator[Leftover]:
    """Each table meets those before it that have its columns, or a part of its name."""
    by_name: dict[tuple[str, ...], list[_Table]] = defaultdict(list)
    by_columns: dict[frozenset[str], list[_Table]] = defaultdict(list)
    by_size: dict[tuple[frozenset[str], int], list[_Table]] = defaultdict(list)
    for table in tables:
        homes = by_name[table.stems], by_columns[table.columns], by_size[table.columns, table.rows]
        groups = (*(by_name.get(name, []) for name in table.shorter_names), *homes[1:])
        rivals = dict.fromkeys(each for group in groups for each in group[:_MOST_RIVALS])
        reasons = ((each, _why_a_copy(table, each)) for each in rivals if not table.is_needed)
        if found := next(((each, reason) for each, reason in reasons if reason), None):
            original, reason = found
            yield Leftover(dataset=table.report.id, original=original.report.id, evidence=(reason,))
        else:
            for home in homes:
                home.append(table)


def _why_a_copy(table: _Table, original: _Table) -> str | None:
    shared = table.columns & original.columns
    if len(shared) < _SHARED_COLUMNS * max(len(table.columns), len(original.columns) / 2):
        return None
    added = {*table.words, *table.folder} - {*original.words, *original.folder}
    if not added.isdisjoint(vocabulary.LOGS):
        return None
    ours, theirs = table.report.dataset, original.report.dataset
    if table.rows == original.rows and table.is_distinctive and table.content == original.content:
        return "It has the same columns and values"
    is_export = theirs.kind is DatasetKind.TABLE and ours.kind is not DatasetKind.TABLE
    if ours.source != theirs.source and not is_export:
        return None
    sizes = f"{counted(table.rows, 'row')} against {original.rows:,}"
    is_named_after = original.stems in table.shorter_names
    if is_named_after and not added.isdisjoint(vocabulary.BACKUPS | vocabulary.SCRATCH):
        return f"It is named as a backup, and has {sizes}"
    is_large = table.rows >= _FEWEST_ROWS and len(shared) >= _FEWEST_COLUMNS
    if is_named_after and (any(map(str.isdigit, added)) or not added.isdisjoint(_MARKS)):
        needed = _MANY_ROWS
    elif is_large and table.columns == original.columns:
        needed = _NEARLY_ALL_ROWS
    else:
        return None
    if table.is_distinctive and _share_found(table, original) >= needed:
        return f"It repeats the other's rows, and has {sizes}"
    return None


def _share_found(table: _Table, original: _Table) -> float:
    """Roughly, of its rows. The columns with most values tell, for any rows share a status.

    Two tables may each count their rows from 1, so such numbers can only refute.
    """
    most = max(sketch.facts.distinct for sketch in table.sketches.values())
    shares: dict[bool, list[float]] = {True: [], False: []}
    for name, ours in table.sketches.items():
        if name in original.sketches and ours.facts.distinct * 2 >= most:
            theirs = original.sketches[name]
            is_whole = theirs.facts.distinct <= len(theirs.hashes)
            compared = ours.hashes if is_whole else ours.hashes[ours.hashes <= theirs.hashes[-1]]
            if len(compared) >= _FEWEST_COMPARED:
                share = float(np.isin(compared, theirs.hashes).mean())
                shares[ours.facts.kind is ValueKind.WHOLE].append(share)
    numbers, others = shares[True], shares[False]
    return min(fmean(others or numbers or [0]), min(numbers, default=1))


def _scratch(tables: Sequence[_Table], parents: Container[str]) -> Iterator[Leftover]:
    """A name such as `tests` may be meant, if others refer to the table."""
    names = {(table.report.dataset.source, table.stems) for table in tables}
    sizes = Counter(table.report.dataset.source for table in tables)
    uses = Counter(
        (t.report.dataset.source, word) for t in tables for word in {*t.words, *t.folder}
    )
    for table in (table for table in tables if not table.is_needed):
        source = table.report.dataset.source
        # A word that most of a source's tables carry is a convention.
        own = {w for w in (*table.words, *table.folder) if uses[source, w] <= sizes[source] / 2}
        rest = tuple(naming.stem(w) for w in table.words if w not in _MARKS and not w.isdigit())
        is_bare = not rest or (source, rest) in names or any(map(str.isdigit, table.words))
        is_trial = "temp" in own.intersection(table.words[:1]) or (
            is_bare and bool(own.intersection(table.words) & vocabulary.TRIALS)
        )
        if own & vocabulary.SCRATCH or (is_trial and table.report.id not in parents):
            yield Leftover(dataset=table.report.id, evidence=("It is named as a scratch table",))
        elif any(word.startswith("cache") for word in own.intersection(table.words[-1:])):
            yield Leftover(dataset=table.report.id, evidence=("It is named as a cache",))
