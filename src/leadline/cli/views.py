"""The catalog at a glance, and the summary that ends a scan."""

import shlex
from collections.abc import Callable, Sequence
from heapq import nlargest
from typing import Any, TypeVar

from leadline.cli import sections
from leadline.cli.places import place
from leadline.cli.sections import joined, section
from leadline.cli.terminal import heading, say
from leadline.model.domains import DomainMatch, NotSearched
from leadline.model.findings import RowCount
from leadline.model.keys import PrimaryKey, Relationship
from leadline.model.reports import Report
from leadline.model.runs import Estimate, Failure, ScanResult
from leadline.model.wording import counted, duration, size

T = TypeVar("T")

OVERVIEW_KINDS = (DomainMatch, NotSearched, PrimaryKey, Relationship, RowCount)
_SUMMARY_ROWS = 25
_HEAVIEST = 10


def scan_summary(result: ScanResult, reports: Sequence[Report]) -> None:
    sizes = (
        counted(len(reports), "dataset"),
        f"{len(result.unchanged):,} of them unchanged" if result.unchanged else "",
        counted(sum(report.rows or 0 for report in reports), "row"),
        f"{result.seconds:.1f} s",
    )
    say(f"Scanned {joined(result.sources)}: {joined(filter(None, sizes))}", "bold")
    if found := [f"{label}: {count:,}" for label, count in result.counts.items() if count]:
        say(" · ".join(found))
    overview(reports, _SUMMARY_ROWS)
    section("Removed", ("Dataset", "By the plugin"), sorted(result.removed.items()))
    if reports and not result.read_nothing:
        _next_steps(max(reports, key=lambda report: report.rows or 0))


def estimate(expected: Estimate) -> None:
    datasets = expected.datasets
    sizes = (counted(len(datasets), "dataset"), f"about {counted(expected.rows, 'row')}")
    stored = [size(expected.bytes)] if expected.bytes else []
    say(f"To scan {joined(expected.sources)}: {joined((*sizes, *stored))}", "bold")
    say(f"That takes roughly {duration(expected.seconds)}.")
    if unknown := sum(dataset.rows is None for dataset in datasets):
        say(f"The rows of {counted(unknown, 'dataset')} are not known, and are left out.")
    heaviest = [
        (place(d.id), d.rows, d.bytes and size(d.bytes), duration(d.seconds)) for d in datasets
    ]
    section("Heaviest", ("Dataset", "Rows", "Size", "Time"), heaviest[:_HEAVIEST])


def failures(failed: Sequence[Failure]) -> None:
    if failed:
        say(stderr=True)
    for failure in failed:
        say(_failure(failure), "red", stderr=True)


def scan_problems(result: ScanResult) -> None:
    failures(result.failures)
    for warning in result.warnings:
        say(warning, "yellow", stderr=True)


def overview(reports: Sequence[Report], limit: int | None = None) -> None:
    """With a `limit`, each table keeps its rows about the most data, and any dataset with a gap."""
    if not reports:
        say("There are no datasets.")
    sizes = {report.id: report.rows or 0 for report in reports}
    shown, more = _largest(reports, limit, lambda r: (bool(sections.caveat(r)), sizes[r.id]))
    headers = ("Dataset", "Kind", "Rows", "Columns", "Primary key")
    section("Datasets", headers, list(map(_dataset_row, shown)), more)
    domains = (sorted(r.all(DomainMatch), key=lambda found: found.identity) for r in reports)
    sensitive = [found for own in domains for found in own if found.sensitive]
    found, more = _largest(sensitive, limit, lambda each: each.rows)
    rows = [
        (place(f.dataset), joined(f.columns), sections.domain(f), f.rows or None) for f in found
    ]
    section("Personal data", ("Dataset", "Column", "Holds", "Rows"), rows, more)
    links = [link for report in reports for link in report.all(Relationship)]
    sections.relationships(*_largest(links, limit, lambda k: (bool(k.inclusion), sizes[k.dataset])))


def _largest(items: Sequence[T], limit: int | None, by: Callable[[T], Any]) -> tuple[list[T], int]:
    """In their own order, and how many are left out."""
    kept = sorted(nlargest(limit or len(items), range(len(items)), lambda n: by(items[n])))
    return [items[n] for n in kept], len(items) - len(kept)


def _dataset_row(report: Report) -> tuple[object, ...]:
    dataset, key = report.dataset, report.one(PrimaryKey)
    named = joined(key.columns) + " (broken)" * key.is_broken if key else ""
    caveat = sections.caveat(report)
    last = " ".join(filter(None, (named, caveat and f"({caveat})")))
    return place(dataset.id), dataset.kind, report.rows, len(dataset.columns) or None, last


def _next_steps(example: Report) -> None:
    heading("Next")
    steps = {
        "leadline brief": "what it is, on one screen",
        f"leadline show {shlex.quote(example.id)}": "its columns, keys and evidence",
        "leadline search WORD": "find a dataset or a column",
        "leadline serve": "browse and review it all",
        "leadline export -o inventory.xlsx": "where personal data lives",
    }
    for command, purpose in steps.items():
        say(f"  {command:{max(map(len, steps))}}  # {purpose}")


def _failure(failure: Failure) -> str:
    plugin = failure.plugin and f"the {failure.plugin} plugin"
    where = " on ".join(filter(None, (plugin, failure.subject)))
    return ": ".join(filter(None, ("Failed", where, failure.message)))
