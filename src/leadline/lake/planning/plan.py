"""What a load of one table is going to do, and the sentences that explain it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from leadline.lake.erasures import ErasuresInForce
from leadline.lake.masking import Masker
from leadline.lake.options import LoadOptions, SplitBy
from leadline.lake.reading.change_query import ChangeQuery
from leadline.lake.reading.extract import Extract
from leadline.lake.reading.watermarks import WatermarkRange
from leadline.lake.rows.schema import TargetSchema
from leadline.lake.tables.state import LastSearch, MaskPolicy
from leadline.lake.tables.table import TargetTable
from leadline.model.errors import suggestion
from leadline.model.loads import LoadResult, Mode, Treatment


class WriteMode(Enum):
    """What the rows that a load reads do to the rows that the table has."""

    REPLACE = auto()
    """They take the place of all the table's rows."""
    MERGE = auto()
    """Each takes the place of the row that has its key."""
    APPEND = auto()
    """They are added. No row is replaced or deleted."""


class ChangeDetector(Enum):
    """How a load finds the rows to read."""

    NONE = auto()
    """It reads them all."""
    LOOKBACK = auto()
    """It reads the rows with a recent watermark, and compares nothing."""
    WATERMARKS = auto()
    """It compares keys and watermarks with the lake's, for an append or between given bounds."""
    WATERMARK_CHECKSUMS = auto()
    """It compares keys and watermarks in those ranges of the key whose checksums changed."""
    ROW_VERSIONS = auto()
    """It asks the source which rows changed, whether their watermarks moved or not."""

    @property
    def mirrors_source(self) -> bool:
        """Whether it covers the whole source, so that the table ends with the source's keys."""
        return self in (ChangeDetector.WATERMARK_CHECKSUMS, ChangeDetector.ROW_VERSIONS)


class KeyBasis(Enum):
    """Why a key is taken to be unique, which decides what happens where it repeats."""

    ENFORCED = auto()
    """The database enforces it."""
    FOUND = auto()
    """Discovery found it. Every load checks it, and falls back to a full load if it repeats."""
    GIVEN = auto()
    """The user named it. Where it repeats, the latest row wins."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Everything that the loader needs for one table. Columns go by their names in the lake."""

    path: str
    table: TargetTable
    extract: Extract
    options: LoadOptions
    origin: str
    write_mode: WriteMode
    detector: ChangeDetector
    from_scratch: bool
    """None of the table's rows is kept, as in a full load or the first incremental one."""
    key: tuple[str, ...]
    key_basis: KeyBasis
    window: WatermarkRange
    changes: ChangeQuery | None
    policy: MaskPolicy
    masker: Masker
    target: TargetSchema
    """The schema to try first. A column falls back to text if one of its values does not fit."""
    retyped: frozenset[str] = frozenset()
    """Columns whose type changed in the source, and whose values are all read again."""
    history: bool
    sensitive: tuple[str, ...]
    reasons: tuple[str, ...]
    fallbacks: tuple[str, ...] = ()
    """Those of the reasons that say why an incremental load reads all rows."""
    notes: tuple[str, ...]
    """Discovery's notes on the types that it gave to text columns."""
    erasures: ErasuresInForce | None = None
    search: LastSearch | None = None
    """The search that this plan rests on, for the table to remember."""
    is_source_unchanged: bool = False
    """The source has shown that it has the very rows that the last load saw."""

    @property
    def watermarks(self) -> tuple[str, ...]:
        return self.window.columns

    @property
    def mode(self) -> Mode:
        """The write mode as users know it."""
        return Mode.FULL if self.write_mode is WriteMode.REPLACE else Mode.INCREMENTAL

    @property
    def identity(self) -> tuple[str, ...]:
        """The columns that tell the table's rows apart. An append holds many rows of one key."""
        if self.write_mode is WriteMode.MERGE:
            return self.key
        return tuple(dict.fromkeys(self.key + self.watermarks))

    @property
    def is_segmented(self) -> bool:
        return self.from_scratch and self.options.segment_by is not None

    @property
    def columns(self) -> list[str]:
        """The columns that are read from the source."""
        dropped = self.policy.treated(Treatment.DROP)
        return [name for name in self.extract.schema.names if name not in dropped]

    @property
    def in_the_clear(self) -> tuple[str, ...]:
        clear = set(self.sensitive) - self.policy.hidden
        return tuple(name for name in self.target.columns.names if name in clear)

    @property
    def source_types(self) -> dict[str, str]:
        return {name: self.extract.types[name] for name in self.columns}

    @property
    def hidden_types(self) -> dict[str, str]:
        hidden = self.policy.hidden
        return {name: kind for name, kind in self.extract.types.items() if name in hidden}

    def without_unique_key(self, reason: str) -> "Plan":
        """The same plan as a full load that keeps every row, whatever its key."""
        return replace(
            self,
            write_mode=WriteMode.REPLACE,
            detector=ChangeDetector.NONE,
            from_scratch=True,
            key_basis=KeyBasis.FOUND,
            window=WatermarkRange(self.watermarks),
            reasons=(*self.reasons, reason),
            fallbacks=(*self.fallbacks, reason),
        )

    def described(self) -> LoadResult:
        return LoadResult(
            name=self.path.rpartition("/")[2],
            dataset=self.extract.dataset.id,
            table=self.path,
            mode=self.mode,
            key=self.key,
            watermarks=self.watermarks,
            sensitive=self.in_the_clear,
            masked=tuple(self.hidden_types),
            reasons=self.reasons,
        )


def explain(plan: Plan) -> Iterator[str]:
    """The sentences that tell a user how the table is read, laid out and masked."""
    yield from _reading(plan) if plan.from_scratch else _finding_changes(plan)
    layout = plan.target.layout
    if layout.levels:
        yield f"Partitions: {' / '.join(level.name for level in layout.levels)}."
    if layout.buckets:
        yield f"Secondary partitions: {layout.buckets}, by {', '.join(layout.bucket_key)}."
    if plan.history:
        yield "Every version of a row is kept in the history."
    yield from _masking(plan)


def _reading(plan: Plan) -> Iterator[str]:
    options = plan.options
    if options.segment_by:
        yield f"Read in segments of {_spelt(options.segment_by)}."
    if options.split_by and plan.extract.is_sql:
        yield f"Read in parallel, by ranges of {_spelt(options.split_by)}."
    elif options.split_by:
        yield "Files are read in parallel as they lie, so the split column is not needed."
    content = plan.table.content
    if content and content.state.deleted and options.restores_deleted:
        yield "A load that is asked to be full brings back the records deleted from the lake."
    elif content and content.state.deleted:
        yield "The records that were deleted from the lake stay out. --mode full brings them back."


def _finding_changes(plan: Plan) -> Iterator[str]:
    if plan.detector is ChangeDetector.LOOKBACK:
        yield "Only the lookback is fetched, so deletes and earlier commits go unseen."
    elif plan.detector is ChangeDetector.ROW_VERSIONS:
        yield "Rows that changed are merged, whether their watermarks moved or not."
    elif plan.write_mode is WriteMode.MERGE:
        yield "Keys and watermarks are compared, so an update that moves no watermark goes unseen."
    else:
        yield "Watermarks are compared with the lake's, and the rows that it lacks are appended."


def _masking(plan: Plan) -> Iterator[str]:
    columns, policy = plan.extract.schema.names, plan.policy
    by_value = {name for name, mask in policy.fields.items() if mask.is_by_value}
    if hashed := [name for name in columns if name in policy.treated(Treatment.HASH) - by_value]:
        yield f"Masked: {', '.join(hashed)}."
    if dropped := [name for name in columns if name in policy.treated(Treatment.DROP)]:
        yield f"Left out: {', '.join(dropped)}."
    known = {name.casefold() for name in (*plan.extract.dataset.column_names, *policy.columns)}
    for name in plan.options.columns:
        if name.casefold() not in known:
            yield f"The settings name a column {name} that it lacks.{suggestion(name, columns)}"
    if clear := plan.in_the_clear:
        hint = "" if policy.automatic else " Use --mask to hash them."
        yield f"Sensitive, and landing in the clear: {', '.join(clear)}.{hint}"


def _spelt(by: SplitBy) -> str:
    derived = by.part or ("substring" if by.substring else None)
    return f"{derived}({by.column})" if derived else by.column
