"""A dataset with all that is known about it: what plugins, pages, exports and loads read."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

from leadline.model.conversions import Conversion, ReadPlan
from leadline.model.datasets import ColumnType, Dataset
from leadline.model.decisions import last_words
from leadline.model.domains import DomainMatch
from leadline.model.findings import Finding, Note, RowCount, Stage, Status
from leadline.model.keys import PrimaryKey

F = TypeVar("F", bound=Finding)


@dataclass(frozen=True)
class Report:
    dataset: Dataset
    findings: tuple[Finding, ...] = ()
    """Overridden and rejected ones too, which `all` and `one` leave out."""
    inspected_by: Mapping[str, datetime] = field(default_factory=dict, compare=False)
    """The plugins whose last attempt on the dataset finished, and when. The catalog fills it."""
    found_at: tuple[str, ...] = field(default=(), compare=False)
    """When each of `findings` was first stored. The catalog fills it."""

    def all(self, kind: type[F], column: str | None = None) -> list[F]:
        """Findings of a kind, best first: all of them, or those about one column alone."""
        return list(self._index.get((kind, column), ()))

    def one(self, kind: type[F], column: str | None = None) -> F | None:
        return next(iter(self._index.get((kind, column), ())), None)

    def about(self, kind: type[F], column: str | None = None) -> list[F]:
        """Findings about one column or, with none, about the dataset as a whole."""
        return [f for f in self.all(kind, column) if column is not None or not f.columns]

    def rejected(self, kind: type[F]) -> list[F]:
        """Those that a person ruled out."""
        return [f for f in self.findings if f.status is Status.REJECTED and isinstance(f, kind)]

    def with_findings(self, findings: Iterable[Finding]) -> "Report":
        return Report(self.dataset, (*self.findings, *findings))

    def made_by(self, plugin: str, stage: Stage) -> tuple[Finding, ...]:
        return tuple(f for f in self.findings if (f.plugin, f.stage) == (plugin, stage))

    def without(self, plugin: str, stage: Stage) -> "Report":
        kept = (f for f in self.findings if (f.plugin, f.stage) != (plugin, stage))
        return Report(self.dataset, tuple(kept))

    @cached_property
    def in_force(self) -> tuple[Finding, ...]:
        """The last word on each identity, rejections included, where its columns still exist."""
        return last_words(self.findings, self.dataset.column_names)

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
    def read_plan(self) -> ReadPlan:
        return {conversion.columns[0]: conversion for conversion in self.all(Conversion)}

    def type_of(self, column: str) -> ColumnType:
        """The type that discovery decided on, else the source's."""
        declared = self.dataset.column(column).type
        conversion = self.one(Conversion, column)
        return conversion.type if conversion and declared is not ColumnType.LIST else declared

    def is_sensitive(self, column: str) -> bool:
        return any(domain.sensitive for domain in self.all(DomainMatch, column))

    @property
    def sensitive_columns(self) -> list[str]:
        return list(filter(self.is_sensitive, self.dataset.column_names))

    @property
    def personal_places(self) -> int:
        """Its sensitive columns. Where it is sensitive only as a whole, as a document is, one."""
        return len(self.sensitive_columns) or int(any(d.sensitive for d in self.all(DomainMatch)))

    def notes(self, column: str | None = None) -> list[str]:
        """The sentences about a column, or about the dataset as a whole."""
        if column is not None:
            return [note.text for note in self.all(Note, column)]
        return [*self.dataset.notes, *(note.text for note in self.all(Note) if not note.columns)]

    @cached_property
    def _times(self) -> dict[int, str]:
        return dict(zip(map(id, self.findings), self.found_at, strict=False))

    @cached_property
    def _index(self) -> dict[tuple[type, str | None], list[Any]]:
        index: dict[tuple[type, str | None], list[Any]] = defaultdict(list)
        for finding in sorted(self.in_force, key=_best_first):
            if finding.status is not Status.REJECTED:
                index[type(finding), None].append(finding)
                if len(finding.columns) == 1:
                    index[type(finding), finding.columns[0]].append(finding)
        return index


def _best_first(finding: Finding) -> tuple[float, tuple[str, ...]]:
    return -(1.0 if finding.score is None else finding.score), finding.identity
