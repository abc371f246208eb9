"""Finds the ways to join datasets that a person most likely means.

Each hop costs 1, and more where its link is doubtful, mostly null or only says who wrote the row.
A link from a column of nothing but nulls matches no row, so a detour of two hops is better.
Going up to a parent and down to its other children costs more still, since that pairs every row on
one side with every row on the other. Through a lookup it is no way at all: an order and a supplier
are not related by having the same country.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from math import inf, log10

from leadline.discovery.brief.roles import role_of
from leadline.discovery.brief.tables import briefed_tables
from leadline.discovery.joins.routes import Hop, Route
from leadline.model.brief import TableRole
from leadline.model.datasets import DatasetKind
from leadline.model.errors import NotFoundError
from leadline.model.findings import Status
from leadline.model.graph import Edge, RelationshipGraph
from leadline.model.keys import Relationship, When
from leadline.model.reports import Report

LONGEST = 6
"""The most hops that lead to one dataset."""
_KEPT = 12
_MUCH_WORSE = 2.5

# What is added to a hop's cost
_DOUBT = 1.0
_NULLS = 0.4
_NO_VALUES = 2.0
_AUDIT = 0.5
_THROUGH_AN_AUTHOR = 1.0
_ROLE = 0.05
_ANOTHER_THING = 0.15
_THROUGH_NOTHING = 1.5
_THROUGH_A_CHILD = 0.3
_THROUGH_A_PARENT = 1.2
_TENFOLD_PAIRS = 0.3


class RouteSearch:
    """`named` are the datasets to join, and `via` some of the links to take."""

    def __init__(
        self,
        reports: Mapping[str, Report],
        links: Collection[Relationship],
        named: Sequence[str],
        via: Collection[Collection[Relationship]] = (),
    ) -> None:
        self._reports, self._named, self._via = reports, named, via
        self._parallel: dict[tuple[str, str], list[Relationship]] = defaultdict(list)
        for link in links:
            self._parallel[link.dataset, link.parent].append(link)
        wanted = [link for choices in via for link in choices]
        passed_over = {(k.dataset, k.parent) for k in wanted if named.count(k.parent) < 2}
        self._links = {
            Edge.of(link): link
            for link in links
            if (link.dataset, link.parent) not in passed_over or link in wanted
        }
        self._graph = RelationshipGraph(self._links)
        self._tables = briefed_tables(list(reports.values()))
        self._hop, self._role = cache(self._new_hop), cache(lambda id_: role_of(self._tables[id_]))

    def best(self, most: int) -> list[Route]:
        """Joins the datasets one by one, and keeps the cheapest few routes each time."""
        routes = [Route()]
        for count, target in enumerate(self._named[1:], 2):
            times = self._named[:count].count(target)
            found = (each for route in routes for each in self._reaching(route, target, times))
            distinct: dict[frozenset[Hop], Route] = {}
            for route in sorted(found, key=lambda each: each.cost):
                distinct.setdefault(frozenset(route.hops), route)
            if not (routes := list(distinct.values())[: max(most, _KEPT)]):
                raise self._no_way(target, self._named[: count - 1])
        if not (routes := list(filter(self._takes_all_wanted, routes))):
            raise NotFoundError("No likely way uses that column. Name its dataset too.")
        return [route for route in routes[:most] if route.cost <= routes[0].cost + _MUCH_WORSE]

    def _takes_all_wanted(self, route: Route) -> bool:
        return all(any(hop.link in choices for hop in route.hops) for choices in self._via)

    def _reaching(self, route: Route, target: str, times: int) -> Iterator[Route]:
        """The cheapest ways to grow a route, so that it has the target so many times."""
        joined = [self._named[0], *(hop.end.id for hop in route.hops)]
        if joined.count(target) >= times:
            yield route
            return
        for place, start in enumerate(joined):
            before = route.leading_to(place)
            if target in joined:
                taken = [hop.link for hop in route.hops]
                edges = (e for e in self._graph.edges_at(start) if e.other_end(start) == target)
                paths: Iterator[tuple[Edge, ...]] = (
                    (edge,) for edge in edges if start == target or self._links[edge] not in taken
                )
            else:
                cost = partial(self._cost, before, start)
                paths = self._graph.paths(start, target, LONGEST, cost, avoiding=joined)
            for path in islice(paths, _KEPT):
                if (total := sum(self._costs(before, start, path))) < inf:
                    yield route.with_hops(place, self._hops(start, path), total)

    def _hops(self, start: str, path: Sequence[Edge]) -> list[Hop]:
        hops: list[Hop] = []
        for edge in path:
            hops.append(self._hop(edge, edge.dataset == (hops[-1].end.id if hops else start)))
        return hops

    def _new_hop(self, edge: Edge, goes_up: bool) -> Hop:
        link = self._links[edge]
        child, parent = self._reports[link.dataset], self._reports[link.parent]
        rivals = tuple(each for each in self._parallel[child.id, parent.id] if each is not link)
        return Hop(link, *((child, parent) if goes_up else (parent, child)), goes_up, rivals)

    def _costs(self, before: Sequence[Hop], start: str, path: Sequence[Edge]) -> list[float]:
        return [self._cost(before, start, path[: last + 1]) for last in range(len(path))]

    def _cost(self, before: Sequence[Hop], start: str, path: Sequence[Edge]) -> float:
        """Of the path's last edge."""
        *earlier, hop = *before, *self._hops(start, path)
        link, end = hop.link, hop.end
        is_stated = link.status is not Status.INFERRED or link.score is None
        cost = 1 + _DOUBT * (0 if is_stated else 1 - (link.score or 0))
        cost += _NULLS * (1 - hop.filled) + _AUDIT * hop.is_audit + _ROLE * (not hop.is_plain)
        cost += _NO_VALUES * (bool(hop.child.rows) and not hop.filled)
        cost += _THROUGH_AN_AUTHOR * (hop.is_audit and hop.parent.id not in self._named)
        # Rows that share their primary key are one thing, as a person and an employee are.
        cost += _ANOTHER_THING * ({*link.columns} != {*(hop.child.primary_key or ())})
        is_aside = self._tables[end.id].set_aside or end.dataset.kind is DatasetKind.VIEW
        if is_aside and end.id not in self._named:
            cost += _THROUGH_NOTHING
        return cost + (self._turning(earlier, hop) if earlier else 0)

    def _turning(self, earlier: Sequence[Hop], hop: Hop) -> float:
        """The cost of changing direction. A hop that is one to one has none of its own."""
        last, here = earlier[-1], hop.start
        if not last.goes_up and hop.goes_up and _exclude_each_other(last.link.when, hop.link.when):
            return inf
        if last.goes_up and not hop.goes_up and here.id not in self._named:
            is_lookup = self._role(here.id) is TableRole.LOOKUP
            is_shared = is_lookup and not (_details(last) or _details(hop))
            if is_shared or (last.is_audit and hop.is_audit):
                return inf
        heading = next((each for each in reversed(earlier) if not each.is_one_to_one), None)
        if heading is None or hop.is_one_to_one or heading.goes_up == hop.goes_up:
            return 0
        if hop.goes_up:
            return _THROUGH_A_CHILD * (not (_details(heading) or _details(hop)))
        fewest = min(each.child.rows or 0 for each in (heading, hop))
        return _THROUGH_A_PARENT + _TENFOLD_PAIRS * log10(max(fewest / (here.rows or 1), 1))

    def _no_way(self, target: str, others: Sequence[str]) -> NotFoundError:
        ours, theirs = self._name(target), " or ".join(map(self._name, dict.fromkeys(others)))
        if target in others:
            return NotFoundError(f"No other relationship leads to {ours}. Name it only once.")
        for start in others:
            for path in islice(self._graph.paths(start, target, LONGEST), 1):
                costs = self._costs((), start, path)
                shared = self._name(path[costs.index(max(costs))].parent)
                return NotFoundError(
                    f"{ours} meets {theirs} only in {shared}, which many unrelated rows share. To "
                    f"join through it anyway, name {shared} between them."
                )
        return NotFoundError(
            f"No chain of up to {LONGEST} relationships leads from {theirs} to {ours}. One that is "
            "only proposed counts once a person accepts it in review."
        )

    def _name(self, dataset: str) -> str:
        return self._reports[dataset].dataset.name


def _details(hop: Hop) -> bool:
    """Whether the child's rows belong to the parent's, as its translations or its members do."""
    key, columns = {*(hop.child.primary_key or ())}, {*hop.link.columns}
    return columns <= key and len(key - columns) <= 1


def _exclude_each_other(one: When | None, other: When | None) -> bool:
    """No comment is both a post's and a photo's."""
    if not (one and other and one.column == other.column):
        return False
    return {*one.values}.isdisjoint(other.values)
