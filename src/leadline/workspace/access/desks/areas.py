"""Cuts the graph of relationships into areas, each of which fits on a screen."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import heappop, heappush

LARGEST_AREA = 20
_SMALLEST_AREA = 4


@dataclass(frozen=True)
class Area:
    datasets: tuple[str, ...]
    """The most connected first. The area goes by that one's name."""


class Graph:
    def __init__(self, links: Sequence[tuple[str, str]]) -> None:
        self.neighbours: dict[str, set[str]] = defaultdict(set)
        for child, parent in links:
            self.neighbours[child].add(parent)
            self.neighbours[parent].add(child)

    def busiest_first(self, ids: Iterable[str]) -> list[str]:
        return sorted(ids, key=lambda id_: (-len(self.neighbours[id_]), id_))

    def nearest(self, start: str, depth: int) -> list[str]:
        found = {start: None}
        for _ in range(depth):
            reached = {other for id_ in found for other in self.neighbours[id_]}
            found |= dict.fromkeys(self.busiest_first(reached - found.keys()))
        return list(found)

    @cached_property
    def areas(self) -> list[Area]:
        groups = self._pooled(self._clusters())
        areas = (Area(tuple(self.busiest_first(group))) for group in groups)
        return sorted(areas, key=lambda area: (-len(area.datasets), area.datasets))

    def _clusters(self) -> dict[str, list[str]]:
        """Each dataset's cluster, by greedy modularity: those two join that have most links
        beyond what chance would give them, while the result still fits."""
        members = {id_: [id_] for id_ in self.neighbours}
        ties = {id_: Counter(others - {id_}) for id_, others in self.neighbours.items()}
        degree = {id_: len(others) for id_, others in ties.items()}
        total = sum(degree.values())

        def offer(one: str, other: str) -> tuple[float, str, str]:
            return degree[one] * degree[other] / total - ties[one][other], one, other

        offers = sorted(offer(one, other) for one in ties for other in ties[one] if one < other)
        while offers:
            loss, one, other = best = heappop(offers)
            if one not in members or other not in members or best != offer(one, other):
                continue
            sizes = len(members[one]), len(members[other])
            if sum(sizes) <= LARGEST_AREA and (loss < 0 or min(sizes) < _SMALLEST_AREA):
                members[one] += members.pop(other)
                degree[one] += degree[other]
                _move_ties(ties, other, one)
                for neighbour in ties[one]:
                    heappush(offers, offer(one, neighbour))
        return {id_: members[first] for first in sorted(members) for id_ in members[first]}

    def _pooled(self, cluster: dict[str, list[str]]) -> list[list[str]]:
        """Scraps that hang on the same cluster, or on none, share areas."""
        groups: list[list[str]] = []
        filling: dict[str | None, list[str]] = {}
        for members in (each for id_, each in cluster.items() if each[0] == id_):
            if len(members) >= _SMALLEST_AREA:
                groups.append(members)
                continue
            outside = (n for id_ in members for n in self.neighbours[id_] if n not in members)
            hosts = Counter(sorted(cluster[id_][0] for id_ in outside)).most_common(1)
            host = hosts[0][0] if hosts else None
            if host not in filling or len(filling[host]) + len(members) > LARGEST_AREA:
                groups.append([])
                filling[host] = groups[-1]
            filling[host] += members
        return groups


def _move_ties(ties: dict[str, Counter[str]], old: str, new: str) -> None:
    for neighbour, count in ties.pop(old).items():
        del ties[neighbour][old]
        if neighbour != new:
            ties[new][neighbour] += count
            ties[neighbour][new] += count
