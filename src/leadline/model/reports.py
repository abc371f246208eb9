"""A dataset with all that is known about it: what plugins, pages, exports and loads read."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, TypeVar

from leadline.model.conversions import Conversion, ReadPlan
from leadline.model.curation import Description, Owner, Term, findings_in_force
from leadline.model.datasets import ColumnType, Dataset
from leadline.model.domains import DOMAINS, DomainMatch, NotSearched
from leadline.model.fields import ColumnField, Fields
from leadline.model.findings import Finding, Note, RowCount, Stage, Status
from leadline.model.keys import PrimaryKey
from leadline.model.profiles import Profile, Scalar, ValueSummary
from leadline.model.records import Records, ShortRepr
from leadline.model.wording import counted

if TYPE_CHECKING:
    import pyarrow as pa

F = TypeVar("F", bound=Finding)


@dataclass(frozen=True)
class ColumnReport(ShortRepr):
    """A column's main figures. Those that no scan has measured, or that are withheld, are None."""

    name: str
    type: ColumnType
    nulls: int | None = None
    distinct: int | None = None
    min: Scalar | None = None
    max: Scalar | None = None
    domains: tuple[str, ...] = ()
    sensitive: bool = False


@dataclass(frozen=True)
class Report:
    """A dataset with all its findings.

    >>> orders = workspace.dataset("orders")
    >>> orders
    <Report shop/orders: table, 60 rows, 3 columns>
    >>> orders.primary_key
    ('order_id',)
    >>> orders.one(Relationship).parent
    'shop/customers'
    >>> orders.columns.to_arrow().column("type").to_pylist()
    ['integer', 'integer', 'text']
    """

    dataset: Dataset
    findings: tuple[Finding, ...] = ()
    """Overridden, proposed and rejected ones too, which `all` and `one` leave out."""
    inspected_by: Mapping[str, datetime] = field(default_factory=dict, compare=False)
    """The plugins whose last attempt on the dataset finished, and when. The catalog fills it."""
    found_at: tuple[str, ...] = field(default=(), compare=False)
    """When each of `findings` was first stored. The catalog fills it."""

    def all(self, kind: type[F], column: str | None = None) -> Records[F]:
        """Findings of a kind, best first: all of them, or those about one column alone."""
        return Records(self._index.get((kind, column), ()))

    def one(self, kind: type[F], column: str | None = None) -> F | None:
        """The best of `all`, or None."""
        return next(iter(self._index.get((kind, column), ())), None)

    def about(self, kind: type[F], column: str | None = None) -> list[F]:
        """Findings about one column or, with none, about the dataset as a whole."""
        found = self._index.get((kind, column), ())
        return [f for f in found if column is not None or not f.columns]

    def proposed(self, kind: type[F]) -> Records[F]:
        """Those that are too doubtful for `all` and wait for review, best first."""
        found = (f for f in self.in_force if f.status is Status.PROPOSED and isinstance(f, kind))
        return Records(sorted(found, key=_best_first))

    def rejected(self, kind: type[F]) -> list[F]:
        """Those that a person ruled out."""
        return [found for found in self._rejected if isinstance(found, kind)]

    @cached_property
    def _rejected(self) -> list[Finding]:
        return [found for found in self.findings if found.status is Status.REJECTED]

    def with_findings(self, findings: Iterable[Finding]) -> "Report":
        return Report(self.dataset, (*self.findings, *findings))

    def made_by(self, plugin: str, stage: Stage) -> tuple[Finding, ...]:
        return tuple(f for f in self.findings if f.plugin == plugin and f.stage == stage)

    def without(self, plugin: str, stage: Stage) -> "Report":
        kept = (f for f in self.findings if f.plugin != plugin or f.stage != stage)
        return Report(self.dataset, tuple(kept))

    @cached_property
    def in_force(self) -> tuple[Finding, ...]:
        """The last word on each identity, rejections included, where its columns still exist."""
        return findings_in_force(self.findings, self.dataset.column_names)

    def date_of(self, finding: Finding) -> datetime | None:
        """When it was decided, or else first stored as it now stands."""
        time = finding.decided.at if finding.decided else self._times.get(id(finding))
        return datetime.fromisoformat(time) if time else None

    @property
    def id(self) -> str:
        return self.dataset.id

    @property
    def rows(self) -> int | None:
        count = self.one(RowCount)
        return count.rows if count else None

    @property
    def sampled_rows(self) -> int | None:
        count = self.one(RowCount)
        return count.sampled_rows if count else None

    @property
    def primary_key(self) -> tuple[str, ...] | None:
        key = self.one(PrimaryKey)
        return key.columns if key else None

    @property
    def columns(self) -> Records[ColumnReport]:
        """One row for each column, in the source's order."""
        return Records(map(self._column, self.dataset.column_names))

    def to_arrow(self) -> "pa.Table":
        """The table of `columns`."""
        return self.columns.to_arrow()

    def with_decided_types(self) -> "Report":
        """A source lists a CSV file's columns as text. Here they have the types that were found."""
        if not self.all(Conversion):
            return self
        columns = tuple(replace(c, type=self.type_of(c.name)) for c in self.dataset.columns)
        return replace(self, dataset=replace(self.dataset, columns=columns))

    @property
    def read_plan(self) -> ReadPlan:
        if Conversion not in map(type, self.findings):  # Spares building the index.
            return {}
        return {conversion.columns[0]: conversion for conversion in self.all(Conversion)}

    def type_of(self, column: str) -> ColumnType:
        """The type that discovery decided on, else the source's."""
        declared = self.dataset.column(column).type
        conversion = self.one(Conversion, column)
        return conversion.type if conversion and declared is not ColumnType.LIST else declared

    def fields(self, column: str) -> list[ColumnField]:
        """Those inside a column's values, without the domains that a person rejected for it."""
        found = self.one(Fields, column)
        rejected = (
            {d.name for d in self.rejected(DomainMatch) if d.columns == (column,)} if found else ()
        )
        return [
            replace(each, domains=tuple(d for d in each.domains if d.name not in rejected))
            for each in (found.fields if found else ())
        ]

    def is_sensitive(self, column: str) -> bool:
        return any(domain.sensitive for domain in self.all(DomainMatch, column))

    @property
    def sensitive_columns(self) -> list[str]:
        found = {match.columns for match in self.all(DomainMatch) if match.sensitive}
        return [name for name in self.dataset.column_names if (name,) in found] if found else []

    def is_cleared(self, column: str) -> bool:
        """Whether it was searched for personal data and has none. Any other counts as sensitive."""
        gaps = (*self.about(NotSearched), *self.about(NotSearched, column))
        is_searched = DOMAINS in self.inspected_by and all(gap.place for gap in gaps)
        return is_searched and not self.is_sensitive(column)

    @property
    def personal_places(self) -> int:
        """Its sensitive columns. Where it is sensitive only as a whole, as a document is, one."""
        return len(self.sensitive_columns) or int(any(d.sensitive for d in self.all(DomainMatch)))

    def notes(self, column: str | None = None) -> list[str]:
        """The sentences about a column, or about the dataset as a whole."""
        if column is not None:
            return [note.text for note in self.all(Note, column)]
        return [*self.dataset.notes, *(note.text for note in self.all(Note) if not note.columns)]

    def description(self, column: str | None = None) -> str:
        """What a person wrote about a column, or about the dataset."""
        return next((found.text for found in self.about(Description, column)), "")

    def comment(self, column: str | None = None) -> str:
        """What the source says about it."""
        return (self.dataset if column is None else self.dataset.column(column)).comment or ""

    def owner(self, column: str | None = None) -> str:
        return next((found.name for found in self.about(Owner, column)), "")

    def terms(self, column: str | None = None) -> list[str]:
        return [found.name for found in self.about(Term, column)]

    def as_row(self) -> dict[str, object]:
        dataset = self.dataset
        return {
            "id": self.id,
            "name": dataset.name,
            "kind": dataset.kind,
            "rows": self.rows,
            "columns": len(dataset.columns),
            "primary_key": self.primary_key,
            "sensitive_columns": self.sensitive_columns,
            "error": dataset.error,
        }

    def __repr__(self) -> str:
        return f"<Report {self._title}>"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self._title)}</p>{self.columns._repr_html_()}"

    @property
    def _title(self) -> str:
        sizes = [counted(self.rows, "row")] if self.rows is not None else []
        sizes += [counted(len(self.dataset.columns), "column")] if self.dataset.columns else []
        return f"{self.id}: {', '.join([self.dataset.kind, *sizes])}"

    def _column(self, name: str) -> ColumnReport:
        profile, values = self.one(Profile, name), self.one(ValueSummary, name)
        return ColumnReport(
            name,
            self.type_of(name),
            nulls=profile.nulls if profile else None,
            distinct=profile.distinct if profile else None,
            min=values.min if values else None,
            max=values.max if values else None,
            domains=tuple(found.name for found in self.all(DomainMatch, name)),
            sensitive=self.is_sensitive(name),
        )

    @cached_property
    def _times(self) -> dict[int, str]:
        return dict(zip(map(id, self.findings), self.found_at, strict=False))

    @cached_property
    def _index(self) -> dict[tuple[type, str | None], list[Any]]:
        index: dict[tuple[type, str | None], list[Any]] = defaultdict(list)
        for finding in sorted(self.in_force, key=_best_first):
            if finding.status not in (Status.REJECTED, Status.PROPOSED):
                index[type(finding), None].append(finding)
                if len(finding.columns) == 1:
                    index[type(finding), finding.columns[0]].append(finding)
        return index


def _best_first(finding: Finding) -> tuple[float, tuple[str, ...]]:
    return -(1.0 if finding.score is None else finding.score), finding.identity
