"""What the exports of a schema share: its tables, their links, and names for both."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from leadline.model.datasets import DatasetKind
from leadline.model.findings import Status
from leadline.model.keys import Key, PrimaryKey, Relationship, UniqueKey
from leadline.model.loads import Lineage
from leadline.model.names import numbered
from leadline.model.profiles import Profile
from leadline.model.reports import Report

Tables = Mapping[str, Report]


def tables(reports: Iterable[Report]) -> dict[str, Report]:
    """The datasets that have columns, by id."""
    return {
        report.id: report
        for report in reports
        if report.dataset.columns and report.dataset.kind is not DatasetKind.DOCUMENT
    }


def schema_tables(reports: Iterable[Report]) -> dict[str, Report]:
    """Without a lake's copies of those among them, which have neither keys nor links."""
    known = tables(reports)
    return {
        id_: report
        for id_, report in known.items()
        if not any(lineage.origin in known for lineage in report.about(Lineage))
    }


def links(report: Report, known: Tables) -> list[Relationship]:
    """Those whose other end is exported too."""
    whole = (
        link
        for link in report.all(Relationship)
        if link.parent in known
        and set(link.parent_columns) <= set(known[link.parent].dataset.column_names)
    )
    return sorted(whole, key=lambda link: (link.columns, link.parent))


def keys(report: Report) -> list[Key]:
    """Every unique set of columns once, the primary key first."""
    found: dict[frozenset[str], Key] = {}
    for key in (*report.all(PrimaryKey), *report.all(UniqueKey)):
        found.setdefault(frozenset(key.columns), key)
    return list(found.values())


def firm_keys(known: Tables) -> dict[str, list[tuple[str, ...]]]:
    """Each table's keys that are primary, referred to or vouched for, and so are no coincidence."""
    referred = {
        (link.parent, frozenset(link.parent_columns))
        for report in known.values()
        for link in links(report, known)
    }
    return {
        id_: [
            key.columns
            for key in keys(report)
            if (isinstance(key, PrimaryKey) and key.proved)
            or key.status is not Status.INFERRED
            or (key.proved and (id_, frozenset(key.columns)) in referred)
        ]
        for id_, report in known.items()
    }


def ends(link: Relationship) -> tuple[str, str]:
    """How many children a parent has, and how many parents a child: `one` or `many`."""
    children, _, parents = (link.cardinality or "many-to-one").partition("-to-")
    return children, parents


def is_filled(report: Report, column: str) -> bool:
    """Whether it is known to hold no null. A sample does not tell."""
    if not report.dataset.column(column).nullable:
        return True
    if profile := report.one(Profile, column):
        is_proved = report.sampled_rows is None or column in (report.primary_key or ())
        return is_proved and profile.rows > 0 and not profile.nulls
    return False


def description(report: Report, column: str | None = None) -> str:
    """What a person wrote about a column or the dataset, else the source's comment."""
    return report.description(column) or report.comment(column)


def stewardship(report: Report, column: str | None = None) -> list[str]:
    """The owner and the terms in sentences, for a format that has no field for them."""
    said = {"Owner": report.owner(column), "Terms": ", ".join(report.terms(column))}
    return [f"{label}: {text}." for label, text in said.items() if text]


def labels(known: Tables) -> dict[str, str]:
    """Each table's name, or its id where others share that name."""
    uses = Counter(report.dataset.name for report in known.values())
    return {id_: r.dataset.name if uses[r.dataset.name] == 1 else id_ for id_, r in known.items()}


def word(text: str) -> str:
    """The nearest thing that any language takes for a name."""
    return re.sub(r"^(?=\d|$)", "_", re.sub(r"\W+", "_", text))


def ascii_word(text: str) -> str:
    return re.sub("[^A-Za-z0-9_]", "_", word(text))


def without_blanks(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def distinct_names(wanted: Mapping[str, str], spell: Callable[[str], str] = word) -> dict[str, str]:
    """Spells each name, and numbers those that would then be taken for another."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for key, name in wanted.items():
        names[key] = next(each for each in map(spell, numbered(name)) if each.lower() not in taken)
        taken.add(names[key].lower())
    return names
