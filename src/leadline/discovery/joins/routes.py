"""Relationships as a join follows them, and what that does to the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from leadline.discovery import naming
from leadline.discovery.brief.tables import is_bookkeeping
from leadline.model import vocabulary
from leadline.model.findings import Status
from leadline.model.graph import ColumnId
from leadline.model.keys import NearKey, PrimaryKey, Relationship, UniqueKey
from leadline.model.names import words
from leadline.model.profiles import Profile
from leadline.model.reports import Report
from leadline.model.wording import counted, percent, some

_SURE = 0.8
_TELLING_ROWS = 20
"""Fewer values may be unique by chance."""


@dataclass(frozen=True, eq=False)
class Hop:
    """From `start` to `end`, which are the link's child and parent if it goes up."""

    link: Relationship
    start: Report
    end: Report
    goes_up: bool
    rivals: tuple[Relationship, ...] = ()
    """The child's other links to the same parent."""

    def __str__(self) -> str:
        link = self.link
        where = f", where {link.when}" if link.when else ""
        child = f"{self.child.dataset.name} ({', '.join(link.columns)}{where})"
        parent = f"{self.parent.dataset.name} ({', '.join(link.parent_columns)})"
        return f"{child} → {parent}" if self.goes_up else f"{parent} ← {child}"

    @property
    def child(self) -> Report:
        return self.start if self.goes_up else self.end

    @property
    def parent(self) -> Report:
        return self.end if self.goes_up else self.start

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each column of `start`, and the one of `end` that it must equal."""
        pairs = zip(self.link.columns, self.link.parent_columns, strict=True)
        return [(ours, theirs) if self.goes_up else (theirs, ours) for ours, theirs in pairs]

    @cached_property
    def role(self) -> str | None:
        """What tells it from its rivals, or a parent from a child of the same table."""
        if not self.rivals and self.child is not self.parent:
            return None
        shared = {name for rival in self.rivals for name in rival.columns}
        own = [name for name in self.link.columns if name not in shared] or self.link.columns
        named = words(own[0])
        return "_".join([word for word in named if word not in vocabulary.MARKERS] or named) or None

    @cached_property
    def is_plain(self) -> bool:
        """Its columns are named after the parent or its key, and after nothing else."""
        title = naming.table_name(self.parent.dataset.name).words
        known = {*title, *naming.table_name(" ".join(self.link.parent_columns)).words}
        return known.issuperset(naming.table_name(" ".join(self.link.columns)).subject)

    @cached_property
    def is_audit(self) -> bool:
        """It says who wrote the row, which is seldom what the row is about."""
        return any(map(is_bookkeeping, self.link.columns)) and not self.is_plain

    @cached_property
    def filled(self) -> float:
        """The share of the child's rows that have a reference."""
        found = filter(None, (self.child.one(Profile, name) for name in self.link.columns))
        return min((1 - each.nulls / each.rows if each.rows else 0 for each in found), default=1)

    @cached_property
    def is_one_to_one(self) -> bool:
        child, columns = self.child, {*self.link.columns}
        keys = (child.primary_key, *child.dataset.unique_keys)
        is_meant = any(key and columns.issuperset(key) for key in keys)
        if is_meant or self.filled * (child.rows or 0) >= _TELLING_ROWS:
            is_measured = self.link.cardinality == "one-to-one"
            return is_measured or bool(_is_unique(child, self.link.columns))
        return False

    @cached_property
    def repeats_rows(self) -> bool:
        if self.goes_up:
            return _is_unique(self.parent, self.link.parent_columns) is False
        return not self.is_one_to_one

    @cached_property
    def loses_rows(self) -> bool:
        """Whether some row of `start` may have no match. What was not measured may be so."""
        link, child = self.link, self.child
        if link.when:
            return True
        if self.goes_up and not child.rows:
            is_required = not any(child.dataset.column(name).nullable for name in link.columns)
            return not (is_required and link.status is Status.DECLARED)
        profiles = [child.one(Profile, name) for name in link.columns]
        if link.orphans != 0 or child.sampled_rows or not all(profiles):
            return True
        if self.goes_up:
            return self.filled < 1
        if self.filled == 1 and link.cardinality == "one-to-one":
            return child.rows != self.parent.rows
        return [profile and profile.distinct for profile in profiles] != [self.parent.rows]


@dataclass(frozen=True)
class Route:
    """A tree of hops. The first dataset has place 0, and each hop adds the next place."""

    hops: tuple[Hop, ...] = ()
    origins: tuple[int, ...] = ()
    """The place at which each hop starts."""
    cost: float = 0

    def leading_to(self, place: int) -> tuple[Hop, ...]:
        return (*self.leading_to(self.origins[place - 1]), self.hops[place - 1]) if place else ()

    def with_hops(self, place: int, hops: Sequence[Hop], cost: float) -> "Route":
        onwards = range(len(self.hops) + 1, len(self.hops) + len(hops))
        return Route((*self.hops, *hops), (*self.origins, place, *onwards), self.cost + cost)

    @property
    def reports(self) -> list[Report]:
        """Place by place."""
        return [self.hops[0].start, *(hop.end for hop in self.hops)]

    @property
    def columns(self) -> list[ColumnId]:
        """Those in its conditions."""
        links = [hop.link for hop in self.hops]
        return [
            *((link.dataset, name) for link in links for name in link.columns),
            *((link.dataset, link.when.column) for link in links if link.when),
            *((link.parent, name) for link in links for name in link.parent_columns),
        ]


def warnings(route: Route) -> Iterator[str]:
    """What to know before one trusts its result."""
    first, taken = route.hops[0].start.dataset.name, [hop.link for hop in route.hops]
    for hop in route.hops:
        link, child, parent = hop.link, hop.child.dataset.name, hop.parent.dataset.name
        columns = f"{child} ({', '.join(link.columns)})"
        if hop.repeats_rows and hop.goes_up:
            key = ", ".join(link.parent_columns)
            yield f"Rows of {first} may repeat, because {key} is not unique in {parent}."
        elif hop.repeats_rows:
            yield f"Rows of {first} repeat, once for each matching row of {child}."
        if others := ["+".join(each.columns) for each in hop.rivals if each not in taken]:
            yield f"{child} also refers to {parent} by {some(others, 5)}."
        if link.orphans and hop.goes_up:
            yield f"{columns} has {counted(link.orphans, 'row')} without a parent."
        if link.status is Status.INFERRED and (link.score or 1) < _SURE:
            yield f"The link from {columns} is a guess, with a score of {percent(link.score)}."
    repeating = {place: hop for place, hop in enumerate(route.hops, 1) if hop.repeats_rows}
    on_the_way = {hop for place in repeating for hop in route.leading_to(place)[:-1]}
    if (ends := [hop.end.dataset.name for hop in repeating.values() if hop not in on_the_way])[1:]:
        yield f"The rows of {' and '.join(ends)} multiply each other, so sums come out too high."


def _is_unique(report: Report, columns: Sequence[str]) -> bool | None:
    """None where nothing tells. Nulls do not count, for they match nothing."""
    keys = (*report.all(PrimaryKey), *report.all(UniqueKey))
    if any({*key.columns} <= {*columns} and not key.is_broken for key in keys):
        return True
    near = (*keys, *report.all(NearKey))
    profile = report.one(Profile, columns[0]) if len(columns) == 1 else None
    if profile and (profile.non_distinct or not report.sampled_rows):
        return not profile.non_distinct
    return False if any({*columns} <= {*key.columns} for key in near) else None
