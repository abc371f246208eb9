"""Lists of the catalog, searches of it, and the pages that they are cut into."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import islice
from typing import TYPE_CHECKING, Generic, TypeVar

from leadline.model.datasets import DatasetKind
from leadline.model.domains import DomainMatch
from leadline.model.findings import Finding, Signature, Status
from leadline.model.keys import Relationship, When
from leadline.model.records import Records, ShortRepr

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    offset: int
    next_offset: int | None
    """Where the next page starts, or None on the last."""

    def to_arrow(self) -> "pa.Table":
        return Records(self.items).to_arrow()

    def _repr_html_(self) -> str:
        return Records(self.items)._repr_html_()


@dataclass(frozen=True)
class Window:
    offset: int = 0
    limit: int = 50

    def page(self, items: Sequence[T]) -> Page[T]:
        """`items` start at the offset, and go one past the limit where there are more."""
        more = self.offset + self.limit if len(items) > self.limit else None
        return Page(list(items[: self.limit]), self.offset, more)

    def fetch(self, items: Callable[..., Sequence[T]]) -> Page[T]:
        """From a function that takes a `limit` and an `offset`."""
        return self.page(items(limit=self.limit + 1, offset=self.offset))

    def cut(self, everything: Iterable[T]) -> Page[T]:
        return self.page(list(islice(everything, self.offset, self.offset + self.limit + 1)))


@dataclass(frozen=True, kw_only=True)
class Outline:
    """A dataset in one line."""

    id: str
    source: str
    folder: str
    """Its schema or folder."""
    name: str
    kind: DatasetKind
    rows: int | None
    columns: int
    members: int
    personal: int
    """Its sensitive columns. A document that holds personal data counts as one."""
    failed: bool
    has_gaps: bool = False
    """Some of it was not searched for personal data."""


@dataclass(frozen=True)
class Totals:
    source: str
    datasets: int = 0
    columns: int = 0
    rows: int = 0
    personal: int = 0
    failed: int = 0


@dataclass(frozen=True, kw_only=True)
class FindingRef(ShortRepr):
    """What a decision is about."""

    kind: str
    """`domain`, `term`, `primary_key`, `unique_key`, `relationship` or `draft_description`."""
    dataset: str
    columns: tuple[str, ...] = ()
    name: str = ""
    """The domain's or the term's."""
    parent: str | None = None
    parent_columns: tuple[str, ...] = ()
    text: str = ""
    """The draft's."""


@dataclass(frozen=True, kw_only=True)
class SeenFinding(FindingRef):
    """With the status that a person saw, so that they overrule no newer decision unawares."""

    seen: Status | None = None

    @classmethod
    def of(cls, ref: FindingRef, seen: Status) -> "SeenFinding":
        return cls(seen=seen, **{each.name: getattr(ref, each.name) for each in fields(FindingRef)})


@dataclass(frozen=True, kw_only=True)
class ReviewItem(FindingRef):
    """A finding that a person may accept or reject, as it stands."""

    status: Status
    score: float | None = None
    evidence: tuple[str, ...] = ()
    decided: Signature | None = None
    sensitive: bool = False
    match: str | None = None
    share: float | None = None
    """Of the rows that conform to the domain, or that find their parent."""
    violations: int | None = None
    """A relationship's orphans, or a key's repeated rows."""
    when: When | None = None

    @classmethod
    def of(cls, finding: Finding) -> "ReviewItem":
        is_domain, is_link = isinstance(finding, DomainMatch), isinstance(finding, Relationship)
        own = vars(finding)
        return cls(
            kind=finding.kind,
            dataset=finding.dataset,
            columns=finding.columns,
            name=own.get("name", ""),
            parent=finding.target,
            parent_columns=own.get("parent_columns", ()),
            text=own.get("text", ""),
            status=finding.status,
            score=finding.score,
            evidence=finding.evidence,
            decided=finding.decided,
            sensitive=own.get("sensitive", False),
            match=own.get("match"),
            share=own.get("conformance" if is_domain else "inclusion"),
            violations=own.get("orphans" if is_link else "duplicates"),
            when=own.get("when"),
        )


@dataclass(frozen=True, kw_only=True)
class ReviewFilter:
    kind: str | None = None
    status: Status | None = None
    """By default, all but the rejected and the proposed. `inferred` includes the proposed."""
    source: str | None = None
    dataset: str | None = None
    parent: str | None = None
    name: str | None = None
    sensitive: bool | None = None


@dataclass(frozen=True, kw_only=True)
class SearchFilter:
    sources: Collection[str] | None = None
    kind: str | None = None
    """`column`, `dataset`, or one kind of dataset."""
    domain: str | None = None
    sensitive: bool | None = None


@dataclass(frozen=True)
class Hit:
    dataset: str
    column: str | None
    kind: str
    """`column`, or the kind of dataset."""
    sensitive: bool
    labels: tuple[str, ...]
    """Its domains and business terms."""
    description: str
    owner: str = ""
    copies: tuple[str, ...] = ()
    """The lakes' tables that it is loaded into."""
