"""Which findings are worth a person's time, which are one decision, and which come first."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from math import log10

from leadline.model.browsing import Outline, ReviewItem
from leadline.model.curation import DraftDescription, Term
from leadline.model.datasets import DatasetKind, source_of
from leadline.model.domains import DomainMatch, Match
from leadline.model.findings import Status
from leadline.model.graph import ColumnId
from leadline.model.keys import PrimaryKey, Relationship
from leadline.model.records import ShortRepr

SURE = 0.9
"""Nobody is asked about a finding with this score or more."""


@dataclass(frozen=True, kw_only=True)
class Question(ShortRepr):
    """Like findings, which one answer can settle."""

    kind: str
    text: str
    why: str
    """What depends on the answer."""
    items: tuple[ReviewItem, ...]


@dataclass(frozen=True)
class _Stake:
    weight: float
    why: str


_MASK = _Stake(8, "It decides what is masked, withheld and listed as personal data.")
_JOIN = _Stake(2, "Joins, the diagram and exported constraints follow it.")
_MERGE = _Stake(1, "A load merges rows by it.")
_WORDING = _Stake(0.2, "People read and search by it.")


def questions(
    waiting: Iterable[ReviewItem],
    personal: Collection[ReviewItem],
    datasets: Mapping[str, Outline],
    leftovers: Mapping[str, str | None],
) -> list[Question]:
    """The most consequential first: by what is at stake, the doubt, and the size of the tables.

    `personal` are the sensitive domains in force, and `datasets` those that the items name.
    `leftovers` are the copies with their originals, and the scratch tables with None.
    """
    sensitive = {column for item in personal for column in _columns(item)}
    settled = {column for item in personal if _is_sure(item) for column in _columns(item)}
    groups: dict[tuple[object, ...], list[tuple[float, _Stake, ReviewItem]]] = defaultdict(list)
    for item in waiting:
        dataset = datasets[item.dataset]
        stake = None if _is_sure(item) else _stake(item, dataset, sensitive, settled)
        if stake and not _is_of_leftover(item, stake, leftovers):
            weight = stake.weight * _doubt(item) * log10(10 + (dataset.rows or 0))
            groups[_likeness(item)].append((weight, stake, item))
    ranked = [sorted(group, key=lambda each: -each[0]) for group in groups.values()]
    ranked.sort(key=lambda group: -sum(each[0] / n for n, each in enumerate(group, 1)))
    return [
        _question(tuple(item for _, _, item in group), group[0][1], datasets) for group in ranked
    ]


def _is_sure(item: ReviewItem) -> bool:
    if item.status is Status.INFERRED:
        return item.score is None or item.score >= SURE
    return item.status is not Status.PROPOSED


def _doubt(item: ReviewItem) -> float:
    """The chance that the catalog is wrong as it stands. A proposal is not in force."""
    score = 0.5 if item.score is None else item.score
    return score if item.status is Status.PROPOSED else 1 - score


def _stake(
    item: ReviewItem, dataset: Outline, sensitive: set[ColumnId], settled: set[ColumnId]
) -> _Stake | None:
    """None where no answer would change much."""
    if item.kind in (Term.kind, DraftDescription.kind):
        return _WORDING
    if dataset.kind is DatasetKind.DOCUMENT:
        return _MASK if item.sensitive else None
    if dataset.rows == 0:
        return None
    if item.kind == DomainMatch.kind:  # One without a column follows from those with one.
        return _MASK if item.sensitive and not settled.issuperset(_columns(item)) else None
    if item.kind == Relationship.kind:
        theirs = {(item.parent, name) for name in item.parent_columns}
        return _JOIN if sensitive.isdisjoint(theirs) else _MASK
    return _MERGE if item.kind == PrimaryKey.kind else None


def _is_of_leftover(item: ReviewItem, stake: _Stake, leftovers: Mapping[str, str | None]) -> bool:
    """A copy holds its original's ids without referring to it, and joins avoid all leftovers."""
    if item.kind != Relationship.kind or not leftovers.keys() & {item.dataset, item.parent}:
        return False
    originals = {leftovers.get(id_) or id_ for id_ in (item.dataset, item.parent or "")}
    return len(originals) == 1 or (stake is _JOIN and item.dataset in leftovers)


def _likeness(item: ReviewItem) -> tuple[object, ...]:
    shared = (source_of(item.dataset), item.kind, item.status)
    if item.kind == PrimaryKey.kind:
        return (*shared, frozenset(name.casefold() for name in item.columns))
    if item.kind == DraftDescription.kind:
        return (*shared, item.dataset)
    return (*shared, item.name, item.match, bool(item.columns), item.parent, item.parent_columns)


def _question(
    items: tuple[ReviewItem, ...], stake: _Stake, datasets: Mapping[str, Outline]
) -> Question:
    first, count = items[0], len(items)
    noun = "dataset" if first.kind == PrimaryKey.kind or not first.columns else "column"
    noun = "column set" if first.kind == Relationship.kind and first.columns[1:] else noun
    these = f"this {noun}" if count == 1 else f"these {count:,} {noun}s"
    do = "Does" if count == 1 else "Do"
    match first.kind:
        case DomainMatch.kind if first.match == Match.CONTAINS:
            text = f"{do} {these} contain {first.name} among other text?"
        case DomainMatch.kind:
            text = f"{do} {these} hold {first.name}?"
        case Relationship.kind:
            text = f"{do} {these} refer to {datasets[first.parent or ''].name}?"
        case PrimaryKey.kind:
            key = f"({', '.join(first.columns)})" if first.columns[1:] else first.columns[0]
            text = f"Is {key} the primary key of {these}?"
        case Term.kind:
            text = f"Does the term {first.name} fit {these}?"
        case _:
            text = f"Is what a model wrote about {datasets[first.dataset].name} right?"
    return Question(kind=first.kind, text=text, why=stake.why, items=items)


def _columns(item: ReviewItem) -> list[ColumnId]:
    return [(item.dataset, name) for name in item.columns]
