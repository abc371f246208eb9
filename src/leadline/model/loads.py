"""Loads into a lake: what is planned, what came of it, and how a loaded table stands."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum

from leadline.model.errors import LeadlineError
from leadline.model.fields import FieldMask
from leadline.model.findings import Finding
from leadline.model.profiles import Scalar
from leadline.model.records import Records, ShortRepr


class LakeError(LeadlineError):
    """A lake, or one of its tables, cannot be read or changed."""


class Mode(StrEnum):
    FULL = "full"
    INCREMENTAL = "incremental"


@dataclass(frozen=True, kw_only=True)
class FormatCapabilities:
    """What a table format can do. Code asks this record, and never which format it has."""

    file_type: str
    """Of the data files: `parquet` or `orc`."""
    own_schema: bool = False
    """Readers take the schema from the table and not from its files, which may lack columns."""
    old_versions: bool = False
    """Earlier versions of a table stay readable until a vacuum."""
    duckdb_views: bool = True
    """DuckDB can read the data files by itself."""
    hive_handler: str | None = None
    """The storage handler that Hive needs, if it cannot read the table's folder as it lies."""


class TableFormat(StrEnum):
    DELTA = "delta"
    PARQUET = "parquet"
    ORC = "orc"

    @property
    def capabilities(self) -> FormatCapabilities:
        return _CAPABILITIES[self]


_CAPABILITIES = {
    TableFormat.DELTA: FormatCapabilities(
        file_type="parquet",
        own_schema=True,
        old_versions=True,
        hive_handler="io.delta.hive.DeltaStorageHandler",
    ),
    TableFormat.PARQUET: FormatCapabilities(file_type="parquet"),
    TableFormat.ORC: FormatCapabilities(file_type="orc", duckdb_views=False),
}


class Treatment(StrEnum):
    HASH = "hash"
    DROP = "drop"
    KEEP = "keep"


class SegmentStatus(StrEnum):
    WAITING = "waiting"
    DONE = "done"
    FAILED = "failed"


@dataclass(frozen=True, kw_only=True)
class Lineage(Finding):
    """`dataset` is a lake's table, loaded from `origin`. With a column, it is about that one."""

    kind = "lineage"

    origin: str
    origin_column: str | None = None
    masked: bool = False

    @property
    def target(self) -> str:
        return self.origin


@dataclass(frozen=True)
class ColumnMasks:
    """What discovery says of one dataset's columns, for a load."""

    sensitive: Collection[str] = ()
    """Those that hold personal data, and all that relationships join to them."""
    unexplained: Mapping[str, str] = field(default_factory=dict)
    """The others that `--mask` hides, each with why it may be personal."""
    harmless: Mapping[str, str] = field(default_factory=dict)
    """The text that `--mask` leaves in the clear, each column with its reason."""
    as_numbers: Collection[str] = ()
    """Text that relationships join to numbers, as `007` to 7."""
    fields: Mapping[str, FieldMask] = field(default_factory=dict)
    """The masked columns of which some fields may stay."""

    def renamed(self, names: Mapping[str, str]) -> "ColumnMasks":
        """Under their names in the lake."""
        return ColumnMasks(
            [names[name] for name in self.sensitive if name in names],
            {names[name]: why for name, why in self.unexplained.items() if name in names},
            {names[name]: why for name, why in self.harmless.items() if name in names},
            [names[name] for name in self.as_numbers if name in names],
            {names[n]: _renamed(mask, names) for n, mask in self.fields.items() if n in names},
        )


def _renamed(mask: FieldMask, names: Mapping[str, str]) -> FieldMask:
    by = mask.layout.attribute_column
    return replace(mask, layout=replace(mask.layout, attribute_column=by and names.get(by, by)))


@dataclass(frozen=True)
class Segment:
    number: int
    label: str
    status: SegmentStatus = SegmentStatus.WAITING
    rows: int | None = None
    error: str | None = None


@dataclass(frozen=True, kw_only=True)
class LoadResult(ShortRepr):
    """One table's plan and, once it has run, its outcome."""

    _not_in_repr = ("reasons",)

    name: str
    dataset: str
    table: str | None = None
    """Its path in the lake."""
    mode: Mode | None = None
    key: tuple[str, ...] = ()
    watermarks: tuple[str, ...] = ()
    sensitive: tuple[str, ...] = ()
    """The sensitive columns that land in the clear."""
    masked: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    rows_read: int | None = None
    """Whole rows fetched from the source."""
    rows: int | None = None
    """Rows now in the lake."""
    rows_written: int | None = None
    """New and changed rows."""
    rows_deleted: int | None = None
    source_rows: int | None = None
    """Rows that the source had. None if the load looked at only a part of it."""
    notes: tuple[str, ...] = ()
    segments: tuple[Segment, ...] = ()
    error: str | None = None


@dataclass(frozen=True)
class LeftOut:
    """A file that gives no table, or a table of the lake that its source no longer lists."""

    dataset: str
    reason: str


class LoadResults(Records[LoadResult]):
    """A result for each table. A load of a whole source also says what it has `left_out`."""

    def __init__(self, results: Iterable[LoadResult], left_out: Iterable[LeftOut] = ()) -> None:
        super().__init__(results)
        self.left_out = Records(left_out)


@dataclass(frozen=True, kw_only=True)
class LoadRecord(ShortRepr):
    """What a lake keeps of one load of a table. This is a stored format."""

    table: str
    started_at: datetime
    seconds: float
    mode: Mode | None = None
    """The mode that was used."""
    rows_read: int | None = None
    rows_written: int | None = None
    rows_deleted: int | None = None
    rows: int | None = None
    """Rows in the lake after it."""
    source_rows: int | None = None
    """Rows that the source had. None if the load looked at only a part of it."""
    notes: tuple[str, ...] = ()
    error: str | None = None
    """Why it failed."""


class Discrepancy(StrEnum):
    MISSING = "missing"
    """The source has the row, and the lake does not."""
    EXTRA = "extra"
    DIFFERENT = "different"


@dataclass(frozen=True)
class DifferingKey:
    how: Discrepancy
    values: tuple[Scalar | None, ...]
    """One for each column of the key."""


@dataclass(frozen=True, kw_only=True)
class Verification(ShortRepr):
    """How one table of a lake compares with its source. The counts are of rows."""

    name: str
    table: str
    """Its path in the lake."""
    dataset: str | None = None
    equal: bool = False
    missing: int = 0
    extra: int = 0
    different: int = 0
    rows: int | None = None
    """In the lake."""
    source_rows: int | None = None
    deleted: int = 0
    """Rows of the source that were deleted or erased on purpose. They are not `missing`."""
    key: tuple[str, ...] = ()
    concealed: tuple[str, ...] = ()
    """The key's columns whose values `keys` does not show in the clear."""
    keys: tuple[DifferingKey, ...] = ()
    """The first few of each kind."""
    notes: tuple[str, ...] = ()
    error: str | None = None
    """Why it could not be compared."""


@dataclass(frozen=True, kw_only=True)
class TableStatus(ShortRepr):
    name: str
    table: str
    """Its path in the lake."""
    location: str
    """Where a reader finds it."""
    format: TableFormat
    dataset: str
    """The id of the dataset that it is loaded from."""
    columns: tuple[str, ...]
    rows: int
    files: int
    bytes: int
    loaded_at: datetime | None
    """None if it was never loaded, or truncated since."""
    mode: Mode | None
    key: tuple[str, ...]
    watermarks: tuple[str, ...]
    high_watermark: str | None
    partitions: tuple[str, ...]
    history: bool
    masked: tuple[str, ...]
    deleted_records: int


@dataclass(frozen=True)
class Recrawled:
    """How a dataset's columns differ from those that the catalog knew."""

    dataset: str
    is_new: bool = False
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    retyped: tuple[str, ...] = ()
    error: str | None = None
