"""The relationships between the datasets that a user sees, in parts small enough to draw."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from leadline.model.browsing import Outline, ReviewItem
from leadline.model.errors import NotFoundError
from leadline.model.graph import Area, RelationshipGraph
from leadline.model.records import Records
from leadline.workspace.policy import UserContext

WHOLE_UP_TO = 120
"""The most datasets that can be drawn all at once."""
_MOST_NEARBY = 24
_MOST_EXITS = 6


@dataclass(frozen=True)
class Exit:
    """Relationships between an area's datasets and another area."""

    area: Area
    through: str
    """The dataset here that has most of them."""
    links: int


@dataclass(frozen=True, kw_only=True)
class Neighbourhood:
    datasets: list[Outline]
    links: list[ReviewItem]
    centre: str | None = None
    exits: tuple[Exit, ...] = ()
    left_out: int = 0
    """Datasets that are as near, and did not fit."""


class Relationships:
    """The relationships as they stand when this is made.

    >>> [edge] = next(workspace.relationships().graph.paths("shop/orders", "shop/customers"))
    >>> edge.columns
    ('customer_id',)
    >>> workspace.relationships().areas()
    [Area(datasets=('shop/customers', 'shop/orders'))]
    """

    def __init__(self, context: UserContext) -> None:
        self._policy = context.policy()

    @cached_property
    def graph(self) -> RelationshipGraph:
        return self._policy.queries.graph()

    def areas(self) -> Records[Area]:
        """Groups of closely related datasets, the largest first."""
        return Records(self.graph.areas)

    def area(self, member: str) -> Neighbourhood:
        """The area that a dataset lies in."""
        area_of = {id_: area for area in self.areas() for id_ in area.datasets}
        if (area := area_of.get(self._policy.find(member, kinds=()).id)) is None:
            raise NotFoundError(f"There is no dataset {member!r} that has relationships.")
        crossings: dict[Area, Counter[str]] = {}
        for id_ in area.datasets:
            for other in self.graph.neighbours(id_) - set(area.datasets):
                crossings.setdefault(area_of[other], Counter())[id_] += 1
        exits = (Exit(to, by.most_common(1)[0][0], by.total()) for to, by in crossings.items())
        strongest = sorted(exits, key=lambda each: (-each.links, each.area.datasets))
        shown = [*area.datasets, *self._anchors(area)]
        return self._among(shown, exits=tuple(strongest[:_MOST_EXITS]))

    def around(self, dataset: str, depth: int = 1) -> Neighbourhood:
        """A dataset, and those within `depth` relationships of it."""
        dataset = self._policy.find(dataset, kinds=()).id
        near = self.graph.nearest(dataset, depth)
        left_out = max(len(near) - _MOST_NEARBY, 0)
        return self._among(near[:_MOST_NEARBY], centre=dataset, left_out=left_out)

    def whole(self) -> Neighbourhood:
        """All related datasets or, of very many, the most connected."""
        ids = self.graph.busiest_first(self.graph.datasets)
        return self._among(ids[:WHOLE_UP_TO], left_out=max(len(ids) - WHOLE_UP_TO, 0))

    def among(self, ids: Collection[str]) -> Neighbourhood:
        """These datasets, with the relationships between them."""
        return self._among(ids)

    def _anchors(self, area: Area) -> list[str]:
        """What its datasets hang on, where they are related to none of the others in it."""
        neighbours = (self.graph.neighbours(id_) for id_ in area.datasets)
        outside = (each for each in neighbours if each.isdisjoint(area.datasets))
        anchors = Counter(self.graph.busiest_first(each)[0] for each in outside)
        return [id_ for id_, _ in anchors.most_common(_MOST_EXITS)]

    def _among(
        self,
        ids: Collection[str],
        centre: str | None = None,
        exits: tuple[Exit, ...] = (),
        left_out: int = 0,
    ) -> Neighbourhood:
        queries = self._policy.queries
        return Neighbourhood(
            datasets=list(queries.named(ids).values()),
            links=list(map(self._policy.screened, queries.links_among(ids))),
            centre=centre,
            exits=exits,
            left_out=left_out,
        )
