"""Lists and counts from the listings, limited to the sources that someone may see.

A finding that points at a dataset of any other source is left out.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import fields, replace
from datetime import date, datetime
from typing import Any

import msgspec
import sqlalchemy as sa

from leadline.catalog.database import Database
from leadline.catalog.listings import outlines, review_items
from leadline.catalog.tables import datasets, decisions, findings, fingerprints, valid_in, versions
from leadline.model.browsing import Outline, Page, ReviewFilter, ReviewItem, Totals, Window
from leadline.model.curation import DraftDescription
from leadline.model.datasets import DatasetKind
from leadline.model.domains import DOMAINS, DomainMatch
from leadline.model.encoding import decoded
from leadline.model.findings import Finding, RowCount, Stage, Status
from leadline.model.graph import Edge, RelationshipGraph
from leadline.model.keys import Leftover, Relationship, UniqueKey
from leadline.model.kinds import read_finding
from leadline.model.loads import Lineage
from leadline.model.questions import SURE

Condition = sa.ColumnElement[bool]
_OUTLINE = [outlines.c[field.name] for field in fields(Outline)]

_IS_LINEAGE = (findings.c.kind == Lineage.kind) & valid_in(findings, None)
_IS_SEARCHED = sa.exists().where(
    fingerprints.c.dataset == outlines.c.id,
    fingerprints.c.plugin == DOMAINS,
    fingerprints.c.stage == int(Stage.INSPECT),
)
_PERSONAL = ReviewFilter(kind=DomainMatch.kind, sensitive=True)


class CatalogQueries:
    def __init__(self, database: Database, sources: Collection[str]) -> None:
        self._database, self._sources = database, sorted(sources)

    def totals(self) -> list[Totals]:
        c = outlines.c
        summed = (c["columns"], c.rows, c.personal, sa.cast(c.failed, sa.Integer))
        sums = (sa.func.coalesce(sa.func.sum(each), 0) for each in summed)
        query = self._outlines(c.source, sa.func.count(), *sums).group_by(c.source)
        found = {source: Totals(source, *map(int, rest)) for source, *rest in self._rows(query)}
        return [found.get(source, Totals(source)) for source in self._sources]

    def folders(self, source: str) -> dict[str, int]:
        """How many datasets lie directly in each."""
        query = self._outlines(outlines.c.folder, sa.func.count()).group_by(outlines.c.folder)
        return dict(self._rows(query.where(outlines.c.source == source)))

    def datasets(
        self, window: Window, source: str | None = None, folder: str = ""
    ) -> Page[Outline]:
        """Those in a folder and below it."""
        start = sa.func.substr(outlines.c.folder + "/", 1, len(folder) + 1)
        return self._page(
            window,
            outlines.c.source == source if source else sa.true(),
            start == f"{folder}/" if folder else sa.true(),
        )

    def named(self, ids: Collection[str]) -> dict[str, Outline]:
        found = self._page(Window(limit=len(ids)), outlines.c.id.in_(ids))
        return {outline.id: outline for outline in found.items}

    def empty(self, window: Window) -> Page[Outline]:
        """One with a gap may only look empty."""
        is_table = outlines.c.kind != DatasetKind.DOCUMENT
        return self._page(window, outlines.c.rows == 0, is_table, ~outlines.c.has_gaps)

    def failed(self, window: Window) -> Page[Outline]:
        return self._page(window, outlines.c.failed)

    def personal(
        self, window: Window, source: str | None, gaps: bool, domains: Collection[str] | None = None
    ) -> Page[Outline]:
        """Those that hold personal data or, with `gaps`, were not searched whole."""
        chosen = outlines.c.has_gaps | ~_IS_SEARCHED if gaps else outlines.c.personal > 0
        if domains is not None:
            holders = self._review_items(_PERSONAL, review_items.c.dataset)
            chosen &= outlines.c.id.in_(holders.where(review_items.c.name.in_(domains)))
        return self._page(window, chosen, _in_inventory(source, gaps))

    def personal_counts(self, source: str | None) -> dict[str, int]:
        """The inventory's findings by domain, the commonest first."""
        c, listed = review_items.c, self._outlines(outlines.c.id).where(_in_inventory(source))
        query = self._review_items(_PERSONAL, c.name, sa.func.count()).group_by(c.name)
        rows = self._rows(query.where(c.dataset.in_(listed)))
        return dict(sorted(rows, key=lambda pair: (-pair[1], pair[0])))

    def copies_of(self, ids: Collection[str]) -> list[str]:
        """The lakes' tables that are loaded from these datasets."""
        query = sa.select(findings.c.dataset).where(_IS_LINEAGE, findings.c.target.in_(ids))
        return [dataset for (dataset,) in self._rows(query.distinct())]

    def leftovers(self) -> dict[str, str | None]:
        """The copies with their originals, and the scratch tables with None. Largest first."""
        c, seen = findings.c, self._outlines(outlines.c.id).correlate(None)
        query = self._outlines(c.dataset, c.target).where(c.dataset == outlines.c.id)
        query = query.where(c.kind == Leftover.kind, valid_in(findings, None))
        query = query.where(c.target.is_(None) | c.target.in_(seen))
        return dict(self._rows(query.order_by(outlines.c.rows.desc(), c.dataset)))

    def review_items(self, only: ReviewFilter, window: Window) -> Page[ReviewItem]:
        """The least certain first, but unique keys, which all rows have proved, last."""
        query = self._review_items(only, review_items.c.body)
        is_last = review_items.c.kind == UniqueKey.kind
        query = query.order_by(
            is_last, review_items.c.score, review_items.c.dataset, review_items.c.body
        )
        return window.page([decoded(row.body, ReviewItem) for row in self._rows(query, window)])

    def doubtful_items(self, source: str | None) -> list[ReviewItem]:
        """Those that wait and are not sure. What a lake's table holds is asked at its origin."""
        c, only = review_items.c, ReviewFilter(status=Status.INFERRED, source=source)
        lakes = sa.select(outlines.c.source).where(outlines.c.loaded_from >= "")
        is_copy = c.source.in_(lakes.correlate(None))
        query = self._review_items(only, c.body).where(
            (c.score < SURE) | (c.status == Status.PROPOSED),
            c.kind != UniqueKey.kind,
            ~is_copy | (c.kind == DraftDescription.kind),
        )
        rows = self._rows(query.order_by(c.dataset, c.body))
        return [decoded(row.body, ReviewItem) for row in rows]

    def personal_items(self, ids: Collection[str]) -> list[ReviewItem]:
        query = self._review_items(_PERSONAL, review_items.c.body)
        rows = self._rows(query.where(review_items.c.dataset.in_(ids)))
        return [decoded(row.body, ReviewItem) for row in rows]

    def changes_to_decisions(self, version: int) -> tuple[list[Finding], list[Finding]]:
        """The decisions that one version made, and those that it ended."""
        c = decisions.c
        made, ended = (
            [read_finding(*row) for row in self._rows(sa.select(c.kind, c.body).where(chosen))]
            for chosen in (c.valid_from == version, c.valid_to == version)
        )
        return made, ended

    def review_counts(self, by: str, only: ReviewFilter) -> dict[str, int]:
        """`by` is `kind`, `name` or `status`. The commonest come first."""
        query = self._review_items(only, review_items.c[by], sa.func.count()).group_by(
            review_items.c[by]
        )
        return dict(sorted(self._rows(query), key=lambda pair: (-pair[1], pair[0])))

    def graph(self) -> RelationshipGraph:
        query = self._review_items(ReviewFilter(kind=Relationship.kind), review_items.c.body)
        rows = self._rows(
            query.order_by(review_items.c.dataset, review_items.c.parent, review_items.c.body)
        )
        empty = self._rows(self._outlines(outlines.c.id).where(outlines.c.rows == 0))
        set_aside = {*self.leftovers(), *(row.id for row in empty)}
        return RelationshipGraph((decoded(row.body, Edge) for row in rows), set_aside)

    def recounted(self) -> dict[str, date]:
        """When a scan last found another number of rows in a dataset than the scan before."""
        c = findings.c
        query = sa.select(c.dataset, c.body, versions.c.made_at).where(c.kind == RowCount.kind)
        query = query.join_from(findings, versions, c.valid_from == versions.c.number)
        counts: dict[str, int] = {}
        days = {}
        for dataset, body, made_at in self._rows(query.order_by(c.valid_from)):
            rows = decoded(body, RowCount).rows
            if counts.get(dataset, rows) != rows:
                days[dataset] = datetime.fromisoformat(made_at).date()
            counts[dataset] = rows
        return days

    def links_among(self, ids: Collection[str]) -> list[ReviewItem]:
        query = self._review_items(ReviewFilter(kind=Relationship.kind), review_items.c.body)
        query = query.where(review_items.c.dataset.in_(ids), review_items.c.parent.in_(ids))
        return [
            decoded(row.body, ReviewItem) for row in self._rows(query.order_by(review_items.c.body))
        ]

    def loaded_tables(self, lake: str | None) -> list[str]:
        """The ids of a lake's tables, or of every lake's, whose origins lie in these sources."""
        query = self._outlines(outlines.c.id).where(outlines.c.loaded_from.in_(self._sources))
        query = query.where(outlines.c.source == lake if lake else sa.true())
        return [row.id for row in self._rows(query.order_by(outlines.c.id))]

    def changed_between(self, one: int, other: int) -> list[str]:
        """The ids of the datasets that two versions may differ in."""
        span = (min(one, other) + 1, max(one, other))
        touched = (
            sa.select(t.c.dataset).where(
                t.c.valid_from.between(*span) | t.c.valid_to.between(*span)
            )
            for t in (datasets, findings, decisions)
        )
        ids = sa.union(*(each.correlate(None) for each in touched))
        # A decision goes out of force with the dataset that it points at.
        pointing = sa.select(decisions.c.dataset).where(decisions.c.target.in_(ids))
        query = sa.select(datasets.c.dataset).where(
            datasets.c.source.in_(self._sources),
            datasets.c.dataset.in_(ids) | datasets.c.dataset.in_(pointing.correlate(None)),
        )
        return [row.dataset for row in self._rows(query.distinct())]

    def _outlines(self, *selected: Any) -> sa.Select[Any]:
        return sa.select(*selected).where(outlines.c.source.in_(self._sources))

    def _page(self, window: Window, *chosen: Condition) -> Page[Outline]:
        query = self._outlines(*_OUTLINE).where(*chosen).order_by(outlines.c.id)
        rows = self._rows(query, window)
        return window.page(msgspec.convert(rows, list[Outline], from_attributes=True))

    def _review_items(self, only: ReviewFilter, *selected: Any) -> sa.Select[Any]:
        has_parent = (
            self._outlines(outlines.c.id).where(outlines.c.id == review_items.c.parent).exists()
        )
        return sa.select(*selected).where(
            review_items.c.source.in_(self._sources),
            review_items.c.parent.is_(None) | has_parent,
            *_conditions(only),
        )

    def _rows(self, query: sa.Select[Any], window: Window | None = None) -> Sequence[Any]:
        if window:
            query = query.offset(window.offset).limit(window.limit + 1)
        with self._database.reading() as connection:
            return connection.execute(query).all()


def lake_origins(database: Database) -> dict[str, list[str]]:
    """For each source that is a lake, the sources that it is loaded from."""
    c = outlines.c
    query = sa.select(c.source, c.loaded_from).where(c.loaded_from >= "").distinct()
    origins: dict[str, list[str]] = {}
    with database.reading() as connection:
        for lake, origin in connection.execute(query):
            origins.setdefault(lake, []).append(origin)
    return origins


def _in_inventory(source: str | None, gaps: bool = False) -> Condition:
    """A lake's copy shows under its origin, unless a scan of the lake has had its own say."""
    if source:
        return outlines.c.source == source
    is_copy = sa.exists().where(_IS_LINEAGE, findings.c.dataset == outlines.c.id)
    return ~is_copy if gaps else ~is_copy | _IS_SEARCHED


def _conditions(only: ReviewFilter) -> Iterator[Condition]:
    if only.status is None:
        yield review_items.c.status.not_in([Status.REJECTED, Status.PROPOSED])
    elif only.status is Status.INFERRED:
        yield review_items.c.status.in_([Status.INFERRED, Status.PROPOSED])
        only = replace(only, status=None)
    yield from (
        review_items.c[name] == value for name, value in vars(only).items() if value is not None
    )
