"""The catalog in lists: the overview, sources, folders and personal data."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Literal

from leadline.exports.inventory import CAN_BE_MISSED, NEEDED_KINDS, InventoryRow, inventory
from leadline.model.browsing import Outline, Page, ReviewFilter, Totals, Window
from leadline.model.datasets import Dataset
from leadline.model.keys import Relationship
from leadline.model.records import Records
from leadline.workspace.policy import AccessPolicy, UserContext
from leadline.workspace.review import Review

_FIRST_PAGE = Window()
_FEW = Window(limit=8)
_MOST_COPIES = 12
_ONE_BY_ONE = 60
"""A page that needs more names than these reads them all."""


@dataclass(frozen=True)
class Hub:
    dataset: Outline
    neighbours: int
    """The other datasets that it refers to, or that refer to it."""


@dataclass(frozen=True, kw_only=True)
class Overview:
    sources: list[Totals]
    relationships: int
    to_review: int
    """How many questions are open."""
    most_connected: list[Hub]
    personal_domains: dict[str, int]
    empty: Page[Outline]
    failed: Page[Outline]
    copies: list[list[Outline]]
    """Groups of a dataset and its copies."""


class Browse:
    """Lists that stay quick however large the catalog is, for they read no whole report.

    >>> workspace.browse.overview().personal_domains
    {'email': 1}
    >>> [row.column for row in workspace.browse.inventory().items]
    ['email']
    """

    def __init__(self, context: UserContext) -> None:
        self._context = context

    def overview(self) -> Overview:
        """Totals, and where to start."""
        policy = self._context.policy()
        queries = policy.queries
        graph = queries.graph()
        busiest = graph.busiest_first(graph.datasets)[: _FEW.limit]
        hubs = queries.named(list(filter(graph.degree, busiest)))
        return Overview(
            sources=queries.totals(),
            relationships=queries.review_counts("kind", ReviewFilter()).get(Relationship.kind, 0),
            to_review=len(Review(self._context).questions()),
            most_connected=[Hub(hubs[id_], graph.degree(id_)) for id_ in busiest if id_ in hubs],
            personal_domains=self.personal_domains(),
            empty=queries.empty(_FEW),
            failed=queries.failed(_FEW),
            copies=list(_copies(policy)),
        )

    def sources(self) -> Records[Totals]:
        """Each source, with its numbers of datasets, columns and rows."""
        return Records(self._context.policy().queries.totals())

    def folders(self, source: str) -> dict[str, int]:
        """A source's schemas or folders, each with the number of datasets directly in it."""
        policy = self._context.policy()
        policy.require_source(source)
        return policy.queries.folders(source)

    def datasets(
        self,
        window: Window = _FIRST_PAGE,
        source: str | None = None,
        folder: str = "",
        only: Literal["empty", "failed"] | None = None,
    ) -> Page[Outline]:
        """Those of a source or a folder. With `only`, the empty or failed ones of all sources."""
        policy = self._context.policy()
        policy.require_source(source)
        if only:
            return (policy.queries.empty if only == "empty" else policy.queries.failed)(window)
        return policy.queries.datasets(window, source, folder)

    def personal_domains(self, source: str | None = None) -> dict[str, int]:
        """How many of the inventory's findings each domain has."""
        return self._context.policy().queries.personal_counts(source)

    def personal_groups(self, source: str | None = None) -> dict[str, list[str]]:
        """The groups of those domains, each with the ones that were found."""
        from leadline.discovery.domains.library import load_library

        found = self.personal_domains(source)
        groups = sorted(load_library(self._context.resources.settings).groups.items())
        return {g: known for g, names in groups if (known := [n for n in names if n in found])}

    def names(self) -> Callable[[str], str]:
        """Gives the name of a dataset's id, for a page that lists many."""
        policy, asked = self._context.policy(), count()
        all_names = cache(policy.dataset_names)

        @cache
        def name_of(id_: str) -> str:
            if next(asked) < _ONE_BY_ONE:
                names = {each.id: each.name for each in policy.queries.named([id_]).values()}
            else:
                names = all_names()
            return names.get(id_, id_.rpartition("/")[2])

        return name_of

    def is_left_out(self, dataset: Dataset | Outline) -> bool:
        """Whether the rules keep scans from reading it, so that its figures are old or absent."""
        from leadline.settings.sections import ScanOptions

        folder = dataset.folder if isinstance(dataset, Outline) else dataset.schema
        settings, names = self._context.resources.settings, (dataset.source, folder, dataset.name)
        options, is_view = settings.resolve("", ScanOptions, *names), dataset.kind == "view"
        return not (settings.rules.includes(*names) and options.profiles(dataset.name, is_view))

    @property
    def can_be_missed(self) -> tuple[str, ...]:
        """The kinds of personal data that a search can miss even in what it has read whole."""
        return CAN_BE_MISSED

    def inventory(
        self,
        window: Window = _FIRST_PAGE,
        source: str | None = None,
        unsearched: bool = False,
        domain: str | None = None,
        group: str | None = None,
    ) -> Page[InventoryRow]:
        """Personal data, or else the gaps in the search for it. The window counts datasets."""
        policy = self._context.policy()
        policy.require_source(source)
        domains = None if unsearched else self._chosen_domains(domain, group)
        page = policy.queries.personal(window, source, unsearched, domains)
        ids = {each.id for each in page.items}
        copies = () if unsearched else policy.queries.copies_of(ids)
        reports = policy.reports({*ids, *copies}, NEEDED_KINDS)
        listed = (row for row in inventory(reports) if row.dataset in ids)
        rows = [row for row in listed if bool(row.not_searched) == unsearched]
        rows = [row for row in rows if domains is None or row.domain in domains]
        return Page(rows, page.offset, page.next_offset)

    def _chosen_domains(self, domain: str | None, group: str | None) -> list[str] | None:
        if not group:
            return [domain] if domain else None
        groups = {name.casefold(): names for name, names in self.personal_groups().items()}
        return [name for name in groups.get(group.casefold(), ()) if domain in (None, name)]


def _copies(policy: AccessPolicy) -> Iterator[list[Outline]]:
    groups: dict[str, list[str]] = defaultdict(list)
    for copy, original in policy.queries.leftovers().items():
        if original:
            groups[original].append(copy)
    for original, copies in list(groups.items())[: _FEW.limit]:
        ids = [original, *copies][:_MOST_COPIES]
        outlines = policy.queries.named(ids)
        yield [outlines[id_] for id_ in ids]
