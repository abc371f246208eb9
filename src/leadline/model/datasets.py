"""What a crawl finds: sources, datasets and their columns."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

from leadline.model.errors import AmbiguousNameError, NotFoundError
from leadline.model.records import ShortRepr

OTHER_TEXT = "(other text)"
"""The last part of the path of a document that holds what lies outside a file's tables."""


class ColumnType(StrEnum):
    BOOLEAN = "boolean"
    INTEGER = "integer"
    DECIMAL = "decimal"
    FLOAT = "float"
    TEXT = "text"
    DATE = "date"
    TIME = "time"
    TIMESTAMP = "timestamp"
    BINARY = "binary"
    LIST = "list"
    OTHER = "other"

    @property
    def is_number(self) -> bool:
        return self in (ColumnType.INTEGER, ColumnType.DECIMAL, ColumnType.FLOAT)

    @property
    def has_date(self) -> bool:
        return self in (ColumnType.DATE, ColumnType.TIMESTAMP)

    @property
    def is_temporal(self) -> bool:
        return self in (ColumnType.DATE, ColumnType.TIME, ColumnType.TIMESTAMP)


class DatasetKind(StrEnum):
    TABLE = "table"
    VIEW = "view"
    FILE = "file"
    COLLECTION = "collection"
    DOCUMENT = "document"


@dataclass(frozen=True)
class SourceRecord:
    """A source that the catalog knows. Its location is canonical and holds no password."""

    name: str
    location: str


@dataclass(frozen=True)
class Column(ShortRepr):
    name: str
    type: ColumnType
    native_type: str = ""
    comment: str | None = None
    nullable: bool = True
    collation: str | None = None
    untyped: bool = False
    """The source yields text, and discovery decides the type from all the values."""


@dataclass(frozen=True)
class ForeignKey:
    """A reference that the source declares. `parent` is a dataset's path in the same source."""

    columns: tuple[str, ...]
    parent: tuple[str, ...]
    parent_columns: tuple[str, ...]


@dataclass(frozen=True)
class Member:
    """One file of a collection, by its path in the source."""

    path: str
    size: int = 0


@dataclass(frozen=True)
class HiddenValue:
    """A personal value that stood in a name, a comment or a view's SQL, and is hidden there."""

    domain: str
    place: str
    """Such as "a comment"."""
    column: str | None = None

    @property
    def sentence(self) -> str:
        where = f"{self.place} of {self.column}" if self.column else self.place
        return f"Hidden in {where}"


@dataclass(frozen=True, kw_only=True)
class Dataset(ShortRepr):
    """A table, a view, a file, a collection of files or a document, as its source lists it."""

    _not_in_repr = ("columns", "members", "layout", "foreign_keys")

    source: str
    path: tuple[str, ...]
    """Where it lies in its source: schema and table, or folders, file and sheet."""
    name: str
    kind: DatasetKind
    schema: str = ""
    """Its database schema or its folder, as rules name it."""
    columns: tuple[Column, ...] = ()
    comment: str | None = None
    definition: str | None = None
    """A view's SQL."""
    primary_key: tuple[str, ...] = ()
    unique_keys: tuple[tuple[str, ...], ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    members: tuple[Member, ...] = ()
    layout: Mapping[str, Any] = field(default_factory=dict)
    """What its source detected and needs to read it again, as JSON. It is shown to the user."""
    notes: tuple[str, ...] = ()
    hidden_rows: str | None = None
    """A sentence that says why this login may not see all of its rows, such as row security."""
    hidden_values: tuple[HiddenValue, ...] = ()
    error: str | None = None

    @cached_property
    def id(self) -> str:
        return dataset_id(self.source, self.path)

    @cached_property
    def column_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def order(self) -> tuple[str, ...]:
        """The declared key by which its first rows are the first, if it has one."""
        return self.primary_key or next(iter(self.unique_keys), ())

    def column(self, name: str) -> Column:
        if name not in self._columns_by_name:
            raise NotFoundError.among(f"column of {self.id}", name, self.column_names)
        return self._columns_by_name[name]

    @cached_property
    def _columns_by_name(self) -> dict[str, Column]:
        return dict(zip(self.column_names, self.columns, strict=True))


def dataset_id(source: str, path: tuple[str, ...]) -> str:
    return "/".join(part.replace("/", "%2F") for part in (source, *path))


def source_of(dataset: str) -> str:
    """The name of the source that a dataset's id starts with."""
    return dataset.partition("/")[0].replace("%2F", "/")


def find_dataset(given: str, names: Mapping[str, str], copies: Container[str] = ()) -> str:
    """By its id, else its name, else the last parts of its id. `names` are by id.

    Pages show a folder and a name, as `shop/orders` for `shop/orders.csv`, and that serves too.
    A name that a dataset shares with its `copies` means the dataset.
    """
    if given in names:
        return given
    dotted, loose = given.replace(".", "/"), given.strip().casefold()

    def ends(id_: str) -> tuple[str, str]:
        return f"/{id_}", f"/{id_.rpartition('/')[0]}/{names[id_]}"

    ways: tuple[Callable[[str], bool], ...] = (
        lambda id_: names[id_] == given,
        lambda id_: ends(id_)[1] == f"/{given}",
        lambda id_: any(each.endswith(f"/{given}") for each in ends(id_)),
        lambda id_: f"/{id_}".endswith(f"/{dotted}"),
        lambda id_: names[id_].casefold() == loose,
        lambda id_: any(each.casefold().endswith(f"/{loose}") for each in ends(id_)),
    )
    matches = next(filter(None, (list(filter(way, names)) for way in ways)), [])
    matches = [id_ for id_ in matches if id_ not in copies] or matches
    if not matches:
        raise NotFoundError.among("dataset", given, [*names.values(), *names])
    if len(matches) > 1:
        choices = ", ".join(sorted(matches))
        raise AmbiguousNameError(f"{given!r} names several datasets. Give one of: {choices}.")
    return matches[0]
