"""Where personal data lives, and where nobody has looked for it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from leadline.model.curation import Owner, Term
from leadline.model.domains import DOMAINS, DomainMatch, NotSearched
from leadline.model.findings import RowCount
from leadline.model.loads import Lineage
from leadline.model.reports import Report

NEEDED_KINDS = (DomainMatch, NotSearched, RowCount, Lineage, Owner, Term)
NOT_SEARCHED = "not searched"
PARTLY_SEARCHED = "partly searched"
CAN_BE_MISSED = (
    "People's names that no list knows, in a column whose name does not say what it holds",
    "Phone, account and id numbers that are only digits, with no checksum and no telling name",
    "Names and addresses in prose that has no title, label or other sign beside them",
    "Facts that are personal only by their meaning, such as an illness that a note describes",
    "Values that are encrypted, compressed or encoded, and binary values that are not text",
    "Harmless columns that single a person out when they are put together",
)
"""What a search can miss even in what it has read whole."""


@dataclass(frozen=True, kw_only=True)
class InventoryRow:
    """A sensitive finding or, with `not_searched`, a gap in the search."""

    source: str
    dataset: str
    column: str = ""
    domain: str = ""
    evidence: str = ""
    status: str
    date: datetime | None = None
    not_searched: str = ""
    match: str = ""
    rows: int | None = None
    groups: str = ""
    copies: str = ""
    """The tables of lakes that it was loaded into."""
    owner: str = ""
    """The column's, or else the dataset's."""
    terms: str = ""


def inventory(reports: Iterable[Report]) -> list[InventoryRow]:
    """Dataset by dataset: what was found, and then what was not searched.

    A lake's copy shows under its origin. It has rows of its own only for what the origin lacks.
    """
    by_id = {report.id: report for report in reports}
    copies: dict[str, list[Report]] = defaultdict(list)
    origins: dict[str, Report] = {}
    for report in by_id.values():
        for lineage in report.about(Lineage):
            if lineage.origin in by_id:
                copies[lineage.origin].append(report)
                origins[report.id] = by_id[lineage.origin]
    rows: list[InventoryRow] = []
    for id_, report in by_id.items():
        sensitive = (found for found in report.all(DomainMatch) if found.sensitive)
        own = (found for found in sensitive if not _is_inherited(found, report, origins.get(id_)))
        rows += _findings(report, own, copies[id_])
        rows += () if id_ in origins else _gaps(report)
    return rows


def _is_inherited(found: DomainMatch, copy: Report, origin: Report | None) -> bool:
    if origin is None:
        return False
    lineages = [copy.one(Lineage, name) for name in found.columns]
    theirs = tuple(lineage and lineage.origin_column for lineage in lineages)
    return any(
        (each.name, each.columns) == (found.name, theirs) for each in origin.all(DomainMatch)
    )


def _copied_to(found: DomainMatch, copies: Iterable[Report]) -> Iterator[str]:
    for copy in copies:
        landed = [each for each in copy.all(Lineage) if each.origin_column in found.columns]
        if landed:
            is_masked = all(each.masked for each in landed)
            yield f"{copy.id} ({'masked' if is_masked else 'in the clear'})"
        elif any(each.identity == found.identity for each in copy.all(DomainMatch)):
            yield copy.id


def _findings(
    report: Report, sensitive: Iterable[DomainMatch], copies: Sequence[Report]
) -> Iterator[InventoryRow]:
    places = {name: place for place, name in enumerate(report.dataset.column_names)}
    for found in sorted(sensitive, key=lambda found: [places[name] for name in found.columns]):
        column = next(iter(found.columns), None)
        yield InventoryRow(
            source=report.dataset.source,
            dataset=report.id,
            column=", ".join(found.columns),
            domain=found.name,
            evidence="; ".join(found.evidence),
            status=found.status,
            date=report.date_of(found),
            match=found.match,
            rows=found.rows or None,
            groups=", ".join(found.groups),
            copies="; ".join(_copied_to(found, copies)),
            owner=report.owner(column) or report.owner(),
            terms=", ".join(report.terms(column)),
        )


def _gaps(report: Report) -> Iterator[InventoryRow]:
    dataset, searched = report.dataset, report.inspected_by.get(DOMAINS)
    gap = partial(InventoryRow, source=dataset.source, dataset=report.id, status=NOT_SEARCHED)
    if dataset.error:
        yield gap(not_searched=f"The last scan could not read it. {dataset.error}")
    elif searched is None:
        yield gap(not_searched=f"The {DOMAINS} plugin has not finished a search of it.")
    elif report.sampled_rows is not None:
        reason = f"Only a sample was read: {report.sampled_rows:,} of {report.rows:,} rows."
        for name in dataset.column_names:
            yield gap(column=name, status=PARTLY_SEARCHED, date=searched, not_searched=reason)
    for missed in report.all(NotSearched):
        yield gap(
            column=", ".join(missed.columns),
            date=report.date_of(missed),
            not_searched=": ".join(filter(None, (missed.place, missed.reason))),
        )
