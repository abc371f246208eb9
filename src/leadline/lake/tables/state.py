"""What Leadline records about a table. It commits with the data, and is a stored format."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self, TypeVar

import msgspec
import pyarrow as pa

from leadline.model.domains import DomainMatch
from leadline.model.encoding import decoded, encoded
from leadline.model.fields import FieldMask
from leadline.model.loads import LakeError, LoadRecord, Mode, TableFormat, Treatment

T = TypeVar("T")

FORMAT_VERSION = 1
OWN_FOLDER = "_leadline"
"""In a table's folder. It marks the folder as Leadline's, and holds what is not table data."""
BUCKET = "_bucket"

Watermark = int | datetime
"""A watermark's value: a batch id, or a moment in UTC where it has a zone."""


@dataclass(frozen=True)
class DataFile:
    path: str
    size: int
    rows: int
    partition: dict[str, str | None] = field(default_factory=dict)
    ranges: dict[str, tuple[int, int]] = field(default_factory=dict)
    """The lowest and highest value of each integer column."""
    nulls: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class PartitionLevel:
    """One level of partitions: a column, a part of a date, or the match of a pattern.

    With a name of its own and no part or pattern, it is the column's text made safe for a folder.
    """

    name: str
    column: str
    part: str | None = None
    epoch: str | None = None
    pattern: str | None = None
    template: str | None = None

    @property
    def is_derived(self) -> bool:
        return self.name != self.column


@dataclass(frozen=True)
class PartitionLayout:
    levels: tuple[PartitionLevel, ...] = ()
    buckets: int = 0
    bucket_key: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [level.name for level in self.levels] + [BUCKET] * bool(self.buckets)

    @property
    def derived_names(self) -> list[str]:
        plain = {level.name for level in self.levels if not level.is_derived}
        return [name for name in self.names if name not in plain]


@dataclass(frozen=True)
class MaskPolicy:
    """Which columns are hashed or dropped. It holds for every later load."""

    automatic: bool = False
    """Whether columns that turn out sensitive later are masked too."""
    columns: dict[str, Treatment] = field(default_factory=dict)
    key_fingerprint: str | None = None
    as_numbers: frozenset[str] = frozenset()
    """Text that joins to numbers, and so loses its leading zeros before it is hashed."""
    is_judged: bool = False
    """Every value that the table and its history hold has been judged for masking."""
    fields: dict[str, FieldMask] = field(default_factory=dict)
    """The hashed columns in which only some fields are replaced."""

    def hides_more_than(self, earlier: "MaskPolicy") -> bool:
        """Whether versions that were written under `earlier` may show what this one hides."""
        starts = self.automatic and not earlier.automatic
        narrowed = (n for n, mask in earlier.fields.items() if self.fields.get(n) != mask)
        return starts or bool(self.hidden - earlier.hidden or self.hidden.intersection(narrowed))

    def treated(self, treatment: Treatment) -> frozenset[str]:
        return frozenset(name for name, given in self.columns.items() if given is treatment)

    @property
    def hidden(self) -> frozenset[str]:
        return frozenset(name for name, how in self.columns.items() if how is not Treatment.KEEP)


@dataclass(frozen=True)
class Checksums:
    """The source's own checksums of ranges of its rows."""

    subject: str
    """A digest of the query that gave them."""
    width: int
    """How many values of the key's first column a range spans. With 0, there is one range."""
    ranges: tuple[tuple[int, int, str], ...]
    """Each range's end that is nearest to zero, its rows, and a mask of their checksum."""


@dataclass(frozen=True)
class Baseline:
    """How the source stood when the table was made equal to it."""

    subject: str
    """A digest of what must stay the same for the rest to tell which rows have changed."""
    checksums: Checksums | None = None
    horizon: int | None = None
    """The table has all that transactions with lower numbers wrote."""
    digests: tuple[DataFile, ...] | None = None
    """Files with each row's key and the source's hash of it, by their paths in the own folder."""

    @property
    def tells_rows(self) -> bool:
        """Whether it can tell which rows have changed, and not only whether any has."""
        return self.horizon is not None or self.digests is not None

    @property
    def files(self) -> list[DataFile]:
        return [in_own_folder(file) for file in self.digests or ()]


@dataclass(frozen=True)
class LastSearch:
    """How the source stood when a load last searched it for types, keys and personal data."""

    horizon: int
    """The search saw all that transactions with lower numbers wrote."""
    subject: str = ""
    """A digest of what must stay the same for the findings to hold."""
    spare_rows: int = 0
    """How many more written rows may be searched by themselves, before all rows are."""
    previewed: tuple[DomainMatch, ...] = ()
    """The personal data in the first rows. No catalog stores what only those have shown."""


@dataclass(frozen=True, kw_only=True)
class TableState:
    """What a table remembers between loads."""

    version: int = FORMAT_VERSION
    format: TableFormat = TableFormat.DELTA
    dataset: str
    origin: str
    """The source's location and the dataset's path. No other dataset may write the table."""
    source_types: dict[str, str] = field(default_factory=dict)
    """The columns that the source had at the last load."""
    hidden_types: dict[str, str] = field(default_factory=dict)
    """Those that were masked or left out."""
    layout: PartitionLayout = PartitionLayout()
    policy: MaskPolicy = MaskPolicy()
    sensitive: tuple[str, ...] = ()
    """A column may stay in the lake, or its history, when the source has it no more."""
    mode: Mode | None = None
    """The mode that the last load used."""
    asked_mode: Mode | None = None
    """The mode that it was asked for, which a load without one takes."""
    visible_rows: bool = False
    """The source hides rows from the login, and the user said that the visible ones are meant."""
    appends: bool = False
    """It may hold rows that the source has let go."""
    key: tuple[str, ...] = ()
    key_was_given: bool = False
    key_is_unique: bool = False
    has_ties: bool = False
    """Rows of the source have shared both key and watermarks."""
    watermarks: tuple[str, ...] = ()
    high_watermark: Watermark | None = None
    baseline: Baseline | None = None
    last_search: LastSearch | None = None
    deleted: tuple[DataFile, ...] = ()
    """Files in the own folder, with the keys that only a load asked to be full brings back."""
    deleted_with: str | None = None
    """Where those files hold the keys' masks, a fingerprint of the secret that made them."""
    history: bool = False
    loaded_at: datetime | None = None
    last_load: LoadRecord | None = None
    changed_at: datetime | None = None
    """When the rows last changed. A history with the same time is up to date."""
    purge_due: bool = False
    """Old versions may still hold values that are now masked."""

    @property
    def dataset_path(self) -> str:
        """Where the dataset lies in its source."""
        return self.dataset.partition("/")[2].replace("%2F", "/")

    @property
    def source_location(self) -> str:
        return self.origin.removesuffix(f"/{self.dataset_path}")

    @property
    def source_rows(self) -> int | None:
        """How many rows the last load counted in the source."""
        return self.last_load.source_rows if self.last_load else None

    @property
    def remembered_mode(self) -> Mode | None:
        return self.asked_mode or self.mode

    @property
    def personal(self) -> set[str]:
        """The columns that are sensitive, masked or dropped."""
        return {*self.sensitive, *self.policy.hidden}

    def without_digests(self) -> Self:
        """The source's hashes of its rows are filed under their keys, which may have to go."""
        return replace(self, baseline=None) if self.baseline and self.baseline.digests else self

    @property
    def own_files(self) -> list[DataFile]:
        return [*self.deleted, *(self.baseline.files if self.baseline else ())]


@dataclass(frozen=True)
class Content:
    """One version of a table. The schema has the partition columns too."""

    state: TableState
    schema: pa.Schema
    files: tuple[DataFile, ...]

    @property
    def rows(self) -> int:
        return sum(file.rows for file in self.files)

    @property
    def columns(self) -> pa.Schema:
        """The schema without derived partitions."""
        derived = self.state.layout.derived_names
        return pa.schema(field for field in self.schema if field.name not in derived)


@dataclass(frozen=True)
class _Versioned:
    version: int = FORMAT_VERSION


def in_own_folder(file: DataFile) -> DataFile:
    return replace(file, path=f"{OWN_FOLDER}/{file.path}")


def encode(record: object) -> bytes:
    return encoded(record).encode()


def decode(stored: bytes | str, kind: type[T]) -> T:
    try:
        text = stored if isinstance(stored, str) else stored.decode()
        if decoded(text, _Versioned).version > FORMAT_VERSION:
            raise LakeError("A later Leadline wrote this table. Upgrade Leadline to use it.")
        return decoded(text, kind)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise LakeError("Leadline's record of this table is damaged. Load it anew.") from None
