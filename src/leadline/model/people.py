"""What a search for one person finds, and what their erasure leaves on record."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from leadline.model.datasets import source_of
from leadline.model.errors import LeadlineError
from leadline.model.fields import FieldLayout
from leadline.model.records import ShortRepr


class SeveralPeopleError(LeadlineError):
    """It is not clear who is meant."""


class IdentifierKind(StrEnum):
    EMAIL = "email"
    PHONE = "phone"
    NUMBER = "number"
    """One that an authority gave, such as a national id or a passport's."""
    NAME = "name"
    MASK = "mask"
    """What a masked table holds in place of a value."""


@dataclass(frozen=True)
class Slot:
    """A column, or a field inside its values."""

    column: str
    path: str | None = None
    layout: FieldLayout | None = None

    def __str__(self) -> str:
        return f"{self.column}.{self.path}" if self.path else self.column

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that must be read for it."""
        attribute = self.layout.attribute_column if self.layout else None
        return (self.column, attribute) if attribute else (self.column,)


@dataclass(frozen=True, kw_only=True)
class PersonRequest:
    """Who is meant: by values, or by one row."""

    values: tuple[str, ...] = field(default=(), repr=False)
    """E-mail addresses, phone numbers, national ids or names, all of one person."""
    dataset: str | None = None
    key: tuple[str, ...] = field(default=(), repr=False)
    """The primary key of a row of `dataset`, column by column."""
    pick: tuple[str, ...] = ()
    """The labels of the matches that are this person."""


@dataclass(frozen=True, kw_only=True)
class PersonMatch(ShortRepr):
    """One person whom the values may mean."""

    label: str
    """What `pick` takes. It is a keyed hash, and the same in each search."""
    dataset: str
    details: dict[str, str]
    """A few values of their row there, to tell them from namesakes."""
    details_elsewhere: dict[str, dict[str, str]] = field(default_factory=dict)
    """By dataset, a name, e-mail address or phone number that the row lacks."""
    is_chosen: bool = False
    doubt: str | None = None
    """Why it may be someone else."""


@dataclass(frozen=True, kw_only=True)
class Holding(ShortRepr):
    """What one dataset holds of a person."""

    id: str
    name: str
    rows: int = 0
    """Their own."""
    reached: tuple[str, ...] = ()
    """Each way in which those rows were found."""
    mentions: int = 0
    """Other rows that name them in their text or, in a document, the places that do."""
    places: tuple[str, ...] = ()
    """The columns, or the pages and parts, with those mentions."""


@dataclass(frozen=True, kw_only=True)
class ReferringRows(ShortRepr):
    """Rows that point at the person and are not theirs, such as the orders that they handled."""

    dataset: str
    columns: tuple[str, ...]
    rows: int
    why: str


@dataclass(frozen=True)
class SearchGap:
    """Where more of the person may lie."""

    dataset: str
    """A dataset's id, or a source's name."""
    reason: str


@dataclass(frozen=True, kw_only=True)
class PersonReport(ShortRepr):
    people: int
    """How many distinct people match. With several, nothing is followed until one is picked."""
    matches: tuple[PersonMatch, ...] = ()
    """Those people, and any others who share a name or a number with the chosen one."""
    datasets: tuple[Holding, ...] = ()
    references: tuple[ReferringRows, ...] = ()
    not_searched: tuple[SearchGap, ...] = ()
    """Also links that await review, and so were not followed."""


@dataclass(frozen=True, kw_only=True)
class ErasedTable(ShortRepr):
    """This is a stored format."""

    table: str
    """Its path in the lake."""
    rows: int = 0
    """Removed from it."""
    history_rows: int = 0
    blanked_rows: int = 0
    """Rows that stay, in it or its history, with some cells blanked."""


@dataclass(frozen=True, kw_only=True)
class ErasurePlan(ShortRepr):
    found: PersonReport
    tables: tuple[ErasedTable, ...]
    statements: dict[str, tuple[str, ...]] = field(repr=False)
    """By source, the SQL that would do the same there. It quotes keys, and is never stored."""

    @property
    def by_hand(self) -> list[str]:
        """The datasets that hold the person, and for which there is no SQL."""
        ids = (each.id for each in self.found.datasets)
        return [id_ for id_ in ids if source_of(id_) not in self.statements]


@dataclass(frozen=True, kw_only=True)
class Receipt(ShortRepr):
    """The record of one erasure, with none of the person's values. This is a stored format."""

    id: str
    by: str
    started_at: datetime
    finished_at: datetime | None = None
    """None if it was interrupted. The next erasure finishes it."""
    tables: tuple[ErasedTable, ...] = ()
    tables_searched: int = 0
    files_searched: int = 0
    """In the search that followed, which read the lake again."""
    remains: tuple[str, ...] = ()
    """Where that search still found the person, or could not look."""
    not_searched: tuple[SearchGap, ...] = ()
    lifted_at: datetime | None = None
    lifted_by: str | None = None

    @property
    def status(self) -> str:
        if self.lifted_at:
            return "lifted"
        return "unfinished" if not self.finished_at else "incomplete" if self.remains else "erased"


@dataclass(frozen=True, kw_only=True)
class ErasureResult(ShortRepr):
    plan: ErasurePlan
    receipt: Receipt
