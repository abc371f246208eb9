"""Enters a lake's table in the catalog, with where it came from and what is sensitive in it."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from leadline.arrays.types import column_type
from leadline.catalog import sources
from leadline.catalog.catalog import Catalog
from leadline.catalog.changes import Change, Commit
from leadline.lake.planning.plan import Plan
from leadline.lake.root import LakeRoot
from leadline.lake.tables.state import Content
from leadline.lake.tables.table import TargetTable
from leadline.model.datasets import Column, Dataset, DatasetKind
from leadline.model.domains import DomainMatch
from leadline.model.findings import READ, Author, Finding, RowCount, Stage, Status
from leadline.model.loads import LakeError, Lineage
from leadline.model.reports import Report

_LOAD: Author = ("load", Stage.CRAWL)
_UNSAVED_SECONDS = 1.0


@dataclass(frozen=True)
class _Entry:
    path: str
    content: Content
    origin: Report | None = None
    """Without one, the lineage and the tags that the catalog has stay as they are."""
    origin_columns: Mapping[str, str] = field(default_factory=dict)


class LineageRecorder:
    """Enters a load's tables, a second's worth in each commit.

    If a kill loses some, the next load enters them, because it adds unchanged tables too.
    """

    def __init__(self, catalog: Catalog, lake: LakeRoot) -> None:
        self._catalog, self._change, self._lake = catalog, catalog.change("load"), lake
        self._waiting: list[tuple[TargetTable, _Entry]] = []
        self._saved_at = time.monotonic()

    def add(self, plan: Plan, table: TargetTable, origin: Report) -> None:
        """New columns and tags are saved at once, since they decide what users may see."""
        if not (now := table.content):
            return
        self._waiting.append((table, _Entry(plan.path, now, origin, plan.extract.origins)))
        before = plan.table.content
        is_urgent = before is not None and _exposure(before) != _exposure(now)
        if is_urgent or time.monotonic() - self._saved_at > _UNSAVED_SECONDS:
            self.save()

    def save(self) -> None:
        waiting, self._waiting, entries = self._waiting, [], []
        for table, entry in waiting:
            with suppress(LakeError):  # Whoever has written the table since has entered it.
                table.require_current()
                entries.append(entry)
        if entries:
            _record(self._catalog, self._change, self._lake, entries)
        self._saved_at = time.monotonic()


def _exposure(content: Content) -> object:
    return content.schema, content.state.sensitive, content.state.policy


def record_table(catalog: Catalog, change: Change, lake: LakeRoot, path: str) -> None:
    if content := lake.open(path).content:
        _record(catalog, change, lake, [_Entry(path, content)])


def _record(catalog: Catalog, change: Change, lake: LakeRoot, entries: Sequence[_Entry]) -> None:
    with change.commit() as commit:
        source = sources.register(commit, lake.folder.location, lake.folder.name, ())
    datasets = [_dataset(source, entry.path, entry.content) for entry in entries]
    known = {report.id: report for report in catalog.reports([each.id for each in datasets])}
    with change.commit() as commit:
        for dataset, entry in zip(datasets, entries, strict=True):
            _save(commit, dataset, entry, known.get(dataset.id, Report(dataset)))


def _save(commit: Commit, dataset: Dataset, entry: _Entry, known: Report) -> None:
    authors = [READ, _LOAD] if entry.origin else [READ]
    findings = list(_findings(dataset, entry, known.made_by(*_LOAD)))
    held = {found for author in authors for found in known.made_by(*author)}
    if (dataset, set(findings)) != (known.dataset, held):
        commit.save_dataset(dataset)
        commit.save_findings(dataset.id, authors, findings)


def _findings(dataset: Dataset, entry: _Entry, known: Iterable[Finding]) -> Iterator[Finding]:
    content, columns = entry.content, entry.origin_columns
    yield RowCount(dataset=dataset.id, rows=content.rows, plugin=READ[0])
    if entry.origin:
        yield from _inherited(dataset, content, entry.origin, columns)
        yield from (found for found in known if _outlives(found, content, columns))


def _dataset(source: str, path: str, content: Content) -> Dataset:
    *folders, name = path.split("/")
    return Dataset(
        source=source,
        path=(*folders, name),
        name=f"{source}.{name}",  # The bare name goes on meaning the source's dataset.
        kind=DatasetKind.TABLE,
        schema="/".join(folders),
        columns=tuple(Column(f.name, column_type(f.type), str(f.type)) for f in content.schema),
    )


def _inherited(
    dataset: Dataset, content: Content, origin: Report, columns: Mapping[str, str]
) -> Iterator[Finding]:
    plugin, stage = _LOAD
    ours: dict[str, Any] = {"dataset": dataset.id, "plugin": plugin, "stage": stage}
    yield Lineage(origin=origin.id, status=Status.DECLARED, **ours)
    landed = {columns.get(name) for name in content.columns.names}
    if landed.issuperset(origin.sensitive_columns):
        whole = (d for d in origin.all(DomainMatch) if d.sensitive and not d.columns)
        yield from (replace(d, evidence=(f"Loaded from {origin.id}",), **ours) for d in whole)
    derived = {level.name: level.column for level in content.state.layout.levels}
    for name in dataset.column_names:
        own = derived.get(name, name)
        if (theirs := columns.get(own)) not in origin.dataset.column_names:
            continue
        masked = own in content.state.policy.hidden
        about: dict[str, Any] = {**ours, "columns": (name,)}
        yield Lineage(
            origin=origin.id, origin_column=theirs, masked=masked, status=Status.DECLARED, **about
        )
        how = "Masked on its way from" if masked else "Loaded from"
        for domain in origin.all(DomainMatch, theirs):
            if domain.sensitive:
                yield replace(domain, evidence=(f"{how} {theirs} of {origin.id}",), **about)


def _outlives(finding: Finding, content: Content, columns: Mapping[str, str]) -> bool:
    """A column that the source dropped stays in the lake, and as sensitive as it was."""
    left = set(content.columns.names) - set(columns)
    return isinstance(finding, DomainMatch) and bool(left.intersection(finding.columns))
