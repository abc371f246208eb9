"""What discovery learns about a dataset. Findings are stored as JSON, so fields are a format."""

from dataclasses import dataclass, fields
from enum import IntEnum, StrEnum
from typing import ClassVar

from leadline.model.records import ShortRepr


class Status(StrEnum):
    DECLARED = "declared"
    INFERRED = "inferred"
    PROPOSED = "proposed"
    """Possible, but not likely. It waits for review, and nothing takes it as a fact."""
    ACCEPTED = "accepted"
    REJECTED = "rejected"

    @property
    def awaits_review(self) -> bool:
        return self in (Status.INFERRED, Status.PROPOSED)


class Stage(IntEnum):
    """When a finding was made. It overrides an earlier stage's finding of the same identity."""

    CRAWL = 0
    INSPECT = 1
    CONNECT = 2
    DECIDE = 3


Author = tuple[str, Stage]
"""A plugin and its stage. Each author's findings about a dataset are replaced together."""

READ: Author = ("reader", Stage.INSPECT)
"""The author of what reading itself finds: row counts, types and notes."""


@dataclass(frozen=True)
class Signature:
    """Who decided, and when: an ISO time in UTC."""

    by: str
    at: str


@dataclass(frozen=True, kw_only=True)
class Finding(ShortRepr):
    """One fact about a dataset, or about some of its columns, with the evidence for it.

    A plugin adds a kind by subclassing this as a frozen, keyword-only dataclass with a `kind`.
    """

    kind: ClassVar[str]
    """The name under which it is stored."""
    _not_in_repr = ("evidence", "plugin", "stage")

    dataset: str
    columns: tuple[str, ...] = ()
    score: float | None = None
    evidence: tuple[str, ...] = ()
    """Sentences for the reader. They never quote a value."""
    status: Status = Status.INFERRED
    plugin: str = ""
    stage: Stage = Stage.INSPECT
    """The pipeline fills in the plugin and the stage."""
    decided: Signature | None = None

    @property
    def identity(self) -> tuple[str, ...]:
        """What tells this finding from others of its kind and dataset, from scan to scan."""
        return self.columns

    @property
    def target(self) -> str | None:
        """The other dataset that the finding points at, if any."""
        return None

    def as_row(self) -> dict[str, object]:
        shown = (each.name for each in fields(self) if each.repr and each.name != "stage")
        return {"kind": self.kind, **{name: getattr(self, name) for name in shown}}


@dataclass(frozen=True, kw_only=True)
class Note(Finding):
    """A sentence about a column or, with no column, about the dataset."""

    kind = "note"

    text: str

    @property
    def identity(self) -> tuple[str, ...]:
        return (*self.columns, self.text)


@dataclass(frozen=True, kw_only=True)
class Removal(Finding):
    """From a plugin's `inspect`: the dataset is to be taken out of the catalog."""

    kind = "removal"


@dataclass(frozen=True, kw_only=True)
class RowCount(Finding):
    kind = "row_count"

    rows: int
    sampled_rows: int | None = None
    """How many rows were read, or None where all were."""
