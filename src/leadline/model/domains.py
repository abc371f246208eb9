"""What kind of data a column or a document holds."""

from dataclasses import dataclass
from enum import StrEnum

from leadline.model.findings import Finding

DOMAINS = "domains"
"""The plugin that searches for personal data. Nothing counts as clean until it has finished."""
SENSITIVE = "sensitive_data"
"""The domain of a column that is marked sensitive without saying what it holds."""
INSTALL_TESSERACT = "Install the tesseract program to search it."
"""Ends the reason for a gap that OCR would close."""


class Match(StrEnum):
    VALUES = "values"
    NAME = "name"
    CONTAINS = "contains"


@dataclass(frozen=True)
class Place:
    """A page, sheet or part of a document, and how many values of a domain it holds."""

    name: str
    count: int


@dataclass(frozen=True, kw_only=True)
class DomainMatch(Finding):
    """With no column, it is what a document contains, or a composite domain."""

    kind = "domain"

    name: str
    sensitive: bool
    match: Match
    groups: tuple[str, ...] = ()
    rows: int = 0
    """The rows that conform or hold one. In a document, how many values were seen."""
    conformance: float | None = None
    places: tuple[Place, ...] = ()

    @property
    def identity(self) -> tuple[str, ...]:
        return (*self.columns, self.name)


@dataclass(frozen=True, kw_only=True)
class NotSearched(Finding):
    """A document, or a place in it, that could not be searched, so does not count as clean."""

    kind = "not_searched"

    place: str = ""
    reason: str

    @property
    def identity(self) -> tuple[str, ...]:
        return (*self.columns, self.place)
