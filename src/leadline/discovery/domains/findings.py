"""Turns the classifications of a table's columns into findings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from leadline.discovery.domains.criteria import Classification
from leadline.discovery.domains.library import NamedDomain
from leadline.model.domains import DomainMatch, Match

_SUPPORT_PASSES = 2
_OF_PEOPLE = (
    *("full_name", "last_name", "first_name", "birth_date", "email", "phone"),
    *("street_address", "postal_code", "username", "password", "credit_card"),
)
"""Beside any of these, a column's name is believed although its values have the wrong shape."""


def match_of(entry: NamedDomain, dataset: str, match: Match, score: float) -> DomainMatch:
    return DomainMatch(
        dataset=dataset,
        name=entry.name,
        sensitive=entry.domain.is_sensitive,
        groups=entry.domain.groups,
        match=match,
        score=score,
    )


def table_findings(
    dataset: str, surveys: Mapping[str, Sequence[Classification]], lists_people: bool = False
) -> Iterator[DomainMatch]:
    """Gives each column its domains, now that the other columns' classifications are known."""
    settled = {c: _resolved(f for f in found if not f.needs_table) for c, found in surveys.items()}
    taken = _held(settled)
    open_columns = [c for c, found in surveys.items() if any(f.needs_table for f in found)]
    # Names support a street, and then the street supports a postal code.
    for _ in range(_SUPPORT_PASSES):
        present = _held(settled)
        for column in open_columns:
            others = _of_others(present, column), _of_others(taken, column)
            supported = (_with_table_support(f, *others, lists_people) for f in surveys[column])
            settled[column] = _resolved(filter(None, supported))
    for column, classifications in settled.items():
        for each in classifications:
            yield replace(
                match_of(each.entry, dataset, each.match, each.score),
                columns=(column,),
                evidence=each.evidence,
                rows=each.rows,
                conformance=each.conformance,
            )


def _held(settled: Mapping[str, Sequence[Classification]]) -> list[tuple[str, str]]:
    """Each column with each domain that it is of."""
    pairs = ((column, each) for column, found in settled.items() for each in found)
    return [(column, each.entry.name) for column, each in pairs if each.match is Match.VALUES]


def _of_others(held: Iterable[tuple[str, str]], column: str) -> set[str]:
    return {domain for other, domain in held if other != column}


def _with_table_support(
    classification: Classification, present: set[str], taken: set[str], lists_people: bool
) -> Classification | None:
    """One that needs support holds if the table has a related domain, and not yet this one."""
    if not classification.needs_table:
        return classification
    entry, is_named = classification.entry, classification.match is Match.NAME
    related = _OF_PEOPLE if is_named else entry.domain.beside
    reasons = [f"The table also has {name}" for name in related if name in present]
    if lists_people and "full_name" in related:
        reasons.append("The table's name says that it lists people")
    if not reasons or (entry.name in taken and not is_named):
        return None
    return replace(classification, evidence=(*classification.evidence, reasons[0]))


def _resolved(classifications: Iterable[Classification]) -> list[Classification]:
    """A column is of one built-in domain at most, and of one sensitive domain.

    A second sensitive domain whose criteria are met is still reported, as `contains`.
    """
    kept: dict[str, Classification] = {}
    for classification in sorted(classifications, key=_rank):
        entry = classification.entry
        whole = [each.entry for each in kept.values() if each.match is not Match.CONTAINS]
        is_beaten = not entry.is_own and any(not other.is_own for other in whole)
        is_second = entry.domain.is_sensitive and any(other.domain.is_sensitive for other in whole)
        if classification.match is Match.CONTAINS or not (is_beaten or is_second):
            kept.setdefault(entry.name, classification)
        elif classification.match is Match.VALUES and not is_beaten:
            kept.setdefault(entry.name, replace(classification, match=Match.CONTAINS))
    return list(kept.values())


def _rank(classification: Classification) -> tuple[bool, bool, float, int]:
    is_own_rule = classification.entry.is_own and classification.match is Match.VALUES
    return (
        classification.match is Match.CONTAINS,
        not is_own_rule,
        -classification.score,
        -classification.rows,
    )
