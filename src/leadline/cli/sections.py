"""The titled tables that the views of the catalog share. One with no rows is left out."""

from collections.abc import Iterable, Sequence

from leadline.cli.places import place
from leadline.cli.terminal import heading, say, table
from leadline.model.curation import Term
from leadline.model.domains import DomainMatch, Match, NotSearched
from leadline.model.findings import Status
from leadline.model.keys import Relationship
from leadline.model.reports import Report
from leadline.model.wording import counted, percent


def section(
    title: str, headers: Sequence[str], rows: Sequence[Sequence[object]], more: int = 0
) -> None:
    if rows:
        heading(title)
        table(headers, rows)
    if more:
        say(f"  and {more:,} more, which `leadline show` lists", "dim")


def relationships(links: Sequence[Relationship], more: int = 0) -> None:
    rows = [
        (
            place(link.dataset, link.columns, f" where {link.when}" if link.when else ""),
            place(link.parent, link.parent_columns),
            percent(link.inclusion) or "unproved",
            link.orphans or None,
            f"{link.status}, broken" if link.is_broken else link.status,
        )
        for link in sorted(links, key=lambda link: (link.dataset, link.columns))
    ]
    section("Relationships", ("From", "To", "Found", "Orphans", "Status"), rows, more)


def domains(matches: Sequence[DomainMatch]) -> None:
    rows = [
        (domain(found), "yes" if found.sensitive else "no", "; ".join(found.evidence))
        for found in matches
    ]
    section("Domains", ("Domain", "Sensitive", "Evidence"), rows)


def fields(report: Report, columns: Sequence[str], only_with_domains: bool = False) -> None:
    rows = [
        (column, each.name, each.type, each.rows, joined(map(domain, each.domains)))
        for column in columns
        for each in report.fields(column)
        if each.domains or not only_with_domains
    ]
    title = "Fields with a domain" if only_with_domains else "Fields"
    section(title, ("Column", "Field", "Type", "Values", "Holds"), rows)


def curation(report: Report, column: str | None = None) -> None:
    """What the source's comment and people say of a column, or of the dataset."""
    terms = joined(
        f"{term.name} (suggested)" if term.status is Status.INFERRED else term.name
        for term in report.about(Term, column)
    )
    owner = report.owner(column)
    labelled = (owner and f"Owner: {owner}", terms and f"Terms: {terms}")
    for line in filter(None, (report.description(column), report.comment(column), *labelled)):
        say(line)


def notes(sentences: Sequence[str]) -> None:
    if sentences:
        heading("Notes")
    for sentence in sentences:
        say(f"  {sentence}")


def domain(found: DomainMatch) -> str:
    ways = {Match.CONTAINS: f"contains {found.name}", Match.NAME: f"{found.name} (by name)"}
    accepted = " (accepted)" if found.status is Status.ACCEPTED else ""
    return ways.get(found.match, found.name) + accepted


def caveat(report: Report) -> str:
    """Why the dataset's figures are not the whole story, if they are not."""
    if report.dataset.error:
        return "not scanned"
    if report.sampled_rows is not None:
        return f"sampled: {counted(report.sampled_rows, 'row')}"
    return "not fully searched" if report.one(NotSearched) else ""


def joined(names: Iterable[str] | None) -> str:
    return ", ".join(names or ())
