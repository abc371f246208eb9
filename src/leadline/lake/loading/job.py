"""One attempt to load one table: what its steps share, and what it has to commit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from leadline.lake.planning.plan import Plan
from leadline.lake.reading.extract import Extract
from leadline.lake.reading.fetching import Fetch, FetchResult, WantedKeys
from leadline.lake.reading.watermarks import WatermarkRange
from leadline.lake.rows.rewriter import FileRewriter
from leadline.lake.rows.schema import TargetSchema
from leadline.lake.rows.stored import RowSet, StoredRows
from leadline.lake.suppression import Suppression
from leadline.lake.tables.state import Baseline, DataFile
from leadline.model.loads import LakeError, Segment
from leadline.model.reading import ReadLog
from leadline.sources.base import Split


class MismatchError(LakeError):
    def __init__(self, expected: int, found: int) -> None:
        super().__init__(expected, found)

    def __str__(self) -> str:
        expected, found = self.args
        return (
            f"The table should hold {expected:,} rows and would hold {found:,}, so it was left as "
            "it was. Run the load again; if this stays, load in full and without a split column."
        )


@dataclass
class PendingCommit:
    """What an attempt has ready to commit."""

    files: list[DataFile]
    rows_read: int
    rows_written: int
    rows_deleted: int = 0
    source_rows: int | None = None
    highest: int | None = None
    baseline: Baseline | None = None
    segments: tuple[Segment, ...] = ()
    is_complete: bool = True
    follows_watermarks: bool = False
    """Every row that changed has a new key or a new watermark."""

    @property
    def rows(self) -> int:
        return sum(file.rows for file in self.files)


@dataclass(frozen=True)
class Job:
    plan: Plan
    extract: Extract
    rewriter: FileRewriter
    target: TargetSchema
    suppression: Suppression
    """It keeps out the records that were deleted, and the people who were erased."""
    notes: list[str] = field(default_factory=list)
    ties: list[int] = field(default_factory=list)
    """For each removal of repeated keys, how many rows tied with the latest of their key."""
    log: ReadLog = field(default_factory=ReadLog)

    @property
    def stored_target(self) -> TargetSchema:
        """The schema for rewriting this job's files, whose columns are masked already."""
        return self.target.hashing(())

    def stored(self, files: Iterable[DataFile], among: RowSet | None = None) -> StoredRows:
        return StoredRows(self.rewriter.folder, self.target.schema, files, self.plan.columns, among)

    def fetch(
        self,
        splits: Sequence[Split],
        window: WatermarkRange | None = None,
        wanted: WantedKeys | None = None,
        target: TargetSchema | None = None,
    ) -> FetchResult:
        rewriter, extract = self.rewriter, self.extract
        writer = rewriter.writer(target or self.target)
        work = Fetch(extract.mapping, writer, window or self.plan.window, self.suppression, wanted)
        found = rewriter.engine.map_splits(extract.source, splits, work, self.log, rewriter.writers)
        self.require_readable(self.log)
        fetched = FetchResult().absorb(found)
        if fetched.rows != fetched.rows_read - fetched.passed_over:
            raise MismatchError(fetched.rows_read - fetched.passed_over, fetched.rows)
        return fetched

    def require_readable(self, log: ReadLog) -> None:
        if log.lost_rows > self.plan.options.max_bad_rows:
            raise LakeError(
                f"{' '.join(log.sentences())} The table was left as it was. Mend the file, or "
                "allow such rows to be left out with the `load.max_bad_rows` setting."
            )
