"""What a database is, in short: its tables' roles, its areas, its personal data and problems."""

from dataclasses import dataclass
from enum import StrEnum

from leadline.model.profiles import Scalar
from leadline.model.records import ShortRepr


class TableRole(StrEnum):
    ENTITY = "entity"
    """People or things that last, such as customers."""
    EVENT = "event"
    """What happened, such as orders, and its parts, such as their lines."""
    LINK = "link"
    """It pairs the rows of other tables."""
    LOOKUP = "lookup"
    """The choices for other tables' columns."""
    LOG = "log"
    COPY = "copy"
    EMPTY = "empty"
    OTHER = "other"


class ProblemKind(StrEnum):
    ORPHANS = "orphans"
    REPEATS = "repeats"
    BROKEN_RULE = "broken_rule"
    PLACEHOLDERS = "placeholders"
    SPELLINGS = "spellings"
    MIXED_FORMATS = "mixed_formats"


@dataclass(frozen=True, kw_only=True)
class Problem(ShortRepr):
    """Rows that are probably wrong."""

    kind: ProblemKind
    dataset: str
    columns: tuple[str, ...]
    rows: int
    text: str
    """A sentence. It quotes only values that may leave."""


@dataclass(frozen=True)
class Period:
    """The first and the last day in a column, without placeholders."""

    column: str
    first: str
    last: str


@dataclass(frozen=True, kw_only=True)
class TableBrief(ShortRepr):
    id: str
    name: str
    """With its schema or folder, where another dataset has the same name."""
    role: TableRole
    rows: int | None = None
    one_row: str = ""
    """Such as "one order, with its customer"."""
    key: tuple[str, ...] = ()
    description: str = ""
    """What a person wrote about it, else the source's comment."""
    period: Period | None = None
    last_written: str | None = None
    """The latest day that its dates, or a change in its rows between scans, give evidence of."""
    is_written_to: bool | None = None
    """Whether that lies within 90 days of its scan. None where nothing tells."""
    set_aside: str = ""
    """Why it is of no account, if it is not."""
    original: str | None = None
    """The dataset that it is a copy of."""


@dataclass(frozen=True)
class SubjectArea:
    name: str
    datasets: tuple[str, ...]
    """The most important first."""
    rows: int


@dataclass(frozen=True)
class PersonalData:
    """What one dataset holds."""

    dataset: str
    domains: tuple[str, ...]
    columns: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class SourceBrief(ShortRepr):
    """Of one source, or of several together. It holds only values that may leave."""

    _not_in_repr = ("datasets", "areas", "links", "personal", "problems")

    sources: tuple[str, ...]
    summary: tuple[str, ...]
    """A few sentences."""
    important: tuple[str, ...]
    """The ids of the ten tables that matter most."""
    datasets: tuple[TableBrief, ...]
    """All of them, the most important first."""
    areas: tuple[SubjectArea, ...]
    links: tuple[tuple[str, str], ...]
    """The child and the parent of each relationship in the picture."""
    personal: tuple[PersonalData, ...]
    problems: tuple[Problem, ...]
    """The worst first."""

    @property
    def title(self) -> str:
        return ", ".join(self.sources) or "An empty catalog"

    @property
    def tables(self) -> dict[str, TableBrief]:
        """`datasets`, by their ids."""
        return {each.id: each for each in self.datasets}

    @property
    def pictured(self) -> list[str]:
        """The important tables, and those through which they are related."""
        return list(dict.fromkeys((*self.important, *(id_ for k in self.links for id_ in k))))


@dataclass(frozen=True)
class CodeMeaning:
    code: Scalar
    label: str
    rows: int | None = None
    """How many rows hold the code, where it is among their commonest."""


@dataclass(frozen=True, kw_only=True)
class ColumnMeaning(ShortRepr):
    """What a column's codes stand for, and the rules that it keeps."""

    lookup: str | None = None
    """The dataset that gives the labels."""
    codes: tuple[CodeMeaning, ...] = ()
    """The commonest first."""
    rules: tuple[str, ...] = ()
    """Such as "total = net + tax, in all 1,000 rows". Those that compute the column come first."""
