"""A lake as the workspace uses it: loads, queries and table operations."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

import pyarrow as pa

from leadline.lake import hive, operations, records, views
from leadline.lake.loading import segments
from leadline.lake.loading.committer import Committer
from leadline.lake.masking import Masker, require_key
from leadline.lake.operations import Operations
from leadline.lake.options import LoadOptions
from leadline.lake.root import LakeRoot
from leadline.lake.tables.table import TargetTable
from leadline.model.errors import NotFoundError, SettingsError
from leadline.model.loads import (
    LoadRecord,
    LoadResult,
    LoadResults,
    Mode,
    Segment,
    TableFormat,
    TableStatus,
    Treatment,
    Verification,
)
from leadline.model.records import Records
from leadline.model.runs import Progress
from leadline.workspace.resources import PathLike, Resources

if TYPE_CHECKING:
    from leadline.lake.query import Screen, Visible


Value = int | float | str | date
ColumnSetting = str | Mapping[str, object]
"""A column, or its settings as the file would write them."""


class LayoutArguments(TypedDict, total=False):
    key: str | Sequence[str]
    partition_by: ColumnSetting | Sequence[ColumnSetting] | None
    buckets: int | None


class LoadArguments(LayoutArguments, total=False):
    """The settings of the `load` section, which docs/settings-reference.md describes."""

    mode: Mode | Literal["full", "incremental"]
    table: str | None
    format: TableFormat | Literal["delta", "parquet", "orc"] | None
    watermark: str | None
    insert_watermark: str | None
    start: Value | None
    end: Value | None
    lookback: int | str | timedelta | None
    trust_watermark: bool
    append: bool | None
    query: str | None
    audit: Mapping[str, str] | None
    history: bool | None
    sync_schema: bool
    visible_rows: bool | None
    snapshot: Literal["load", "table", "none"]
    split_by: ColumnSetting | None
    splits: int | None
    boundary_query: str | None
    segment_by: ColumnSetting | None
    writers: int | None
    buckets_at_once: int
    buckets_in_memory: int
    mask: bool
    columns: Mapping[str, Treatment | Literal["hash", "drop", "keep"]]
    max_bad_rows: int
    hive: str | None
    hive_password: str | None


class Lake:
    """A lake in a folder or an object store.

    A table is given by its name, its path in the lake, or the last parts of that.

    >>> lake = workspace.lake("lake")
    >>> [(table.name, table.rows) for table in lake.load("shop", mode="incremental")]
    [('customers', 20), ('orders', 60)]
    >>> lake.query("select count(*) as n from orders").to_pylist()
    [{'n': 60}]
    """

    def __init__(self, resources: Resources, location: PathLike, engine: str | None = None) -> None:
        """`location` is a folder, or an s3:// or az:// URL."""
        self._resources, self._engine = resources, engine
        self._lake = LakeRoot(str(location))

    def __repr__(self) -> str:
        return f"<Lake {self._lake.folder.location}>"

    def load(
        self,
        source: PathLike,
        tables: Sequence[str] = (),
        *,
        segments: Collection[int] = (),
        dry_run: bool = False,
        planned: Callable[[LoadResult], None] = lambda _: None,
        progress: Callable[[Progress], None] = lambda _: None,
        **options: Unpack[LoadArguments],
    ) -> LoadResults:
        """Loads a source, or these datasets of it. One that fails has an `error` in its result.

        `options` override the settings. `planned` is given each table's plan before it runs.
        """
        from leadline.pipeline.load import Load, LoadRequest

        request = LoadRequest(str(source), tables, options, segments, dry_run, planned, progress)
        with self._resources.session(self._engine) as session:
            return Load(session, self._lake, request).run()

    def verify(
        self,
        *tables: str,
        source: PathLike | None = None,
        keys: int = 20,
        show_sensitive: bool = False,
        progress: Callable[[Progress], None] = lambda _: None,
    ) -> Records[Verification]:
        """Compares these tables, or all, with their sources row by row. It changes neither.

        Up to `keys` keys of each kind of difference are named, a sensitive one by its mask unless
        `show_sensitive`. `source` is where to read, such as a URL with its password.
        """
        from leadline.pipeline.verify import Verify

        if keys < 0:
            raise SettingsError("The number of keys to name cannot be negative.")
        with self._resources.session(self._engine) as session:
            verify = Verify(session, self._lake, keys, show_sensitive, progress)
            return Records(verify.run(tables, None if source is None else str(source)))

    def settings(self, table: str) -> LoadOptions:
        """Those that the rules give the dataset from which the table is loaded."""
        origin = operations.loaded(self._open(table)).state.dataset
        found = self._resources.catalog.reports([origin], kinds=())
        if not found:
            raise NotFoundError(f"This catalog does not know {origin}. Scan its source.")
        dataset = found[0].dataset
        resolve = self._resources.settings.resolve
        return resolve("load", LoadOptions, dataset.source, dataset.schema, dataset.name)

    def tables(self) -> Records[TableStatus]:
        self._lake.require_tables()
        return Records(operations.statuses(self._lake, self._lake.loaded()))

    def status(self, table: str) -> TableStatus:
        path = self._lake.find(table)
        return operations.statuses(self._lake, {path: self._lake.open(path)})[0]

    def loads(self, *tables: str, limit: int | None = None) -> Records[LoadRecord]:
        """The record of these tables' loads, or of all, the latest first. `limit` is for each."""
        paths = map(self._lake.find, tables) if tables else self._lake.require_tables()
        opened = {path: self._lake.open(path) for path in paths}
        return Records(records.read(self._lake.folder, opened, limit))

    def segments(self, table: str) -> tuple[Segment, ...]:
        """Those of the segmented load that is under way, or of the last one."""
        path = self._lake.find(table)
        # Until its first commit a table has no format, and so no one place for its segments.
        found = (segments.read_progress(self._lake.open(path, f).staging) for f in TableFormat)
        progress = next(filter(None, found), None)
        return progress.segments if progress else ()

    def query(
        self,
        sql: str,
        visible: Visible | None = None,
        limit: int | None = None,
        seconds: float | None = None,
        memory: int | None = None,
        screen: Screen | None = None,
    ) -> pa.Table:
        """One SELECT in DuckDB's dialect. It sees no file, and only what is `visible`."""
        from leadline.lake.query import run_query

        return run_query(self._lake, sql, visible, limit, seconds, memory, screen)

    def save_query(self, sql: str, output: PathLike) -> int:
        """Writes a SELECT's result to a `.csv` or a `.parquet` file. Returns the number of rows."""
        from leadline.lake.query import stream_query
        from leadline.workspace.output_files import writing
        from leadline.workspace.query_results import write_result

        path = Path(output)
        if path.resolve().is_relative_to(self._lake.folder.location):
            raise SettingsError(f"{path} lies in the lake. Write to a file outside it.")
        with writing(path, self._resources):
            return write_result(stream_query(self._lake, sql), path)

    def truncate(self, table: str) -> None:
        """Empties the table and its history. It then counts as never loaded."""
        with self._operating(table) as operate:
            operate.truncate()

    def delete(self, table: str, records: pa.Table, key: Sequence[str] = ()) -> int:
        """Deletes the rows with the keys of `records`, such as a query returns, for good."""
        with self._operating(table) as operate:
            return operate.delete(records, key)

    def restructure(self, table: str, **layout: Unpack[LayoutArguments]) -> bool:
        """To the given `partition_by`, `buckets` and `key`, else to those of the settings."""
        given = self._options(layout) if layout else self.settings(table)
        with self._operating(table) as operate:
            return operate.restructure(given)

    def compact(self, table: str) -> int:
        """Returns how many files fewer the table has."""
        with self._operating(table) as operate:
            return operate.compact()

    def vacuum(self, table: str, keep: timedelta = timedelta(days=7)) -> int:
        """Deletes the files that no version of the last `keep` needs, and returns how many."""
        with self._operating(table) as operate:
            return operate.vacuum(keep)

    def ddl(self, table: str) -> list[str]:
        """The statements that declare the table in Hive."""
        opened = self._open(table)
        operations.loaded(opened)
        return hive.ddl(opened)

    def write_views(self) -> str:
        """Writes a DuckDB file of views, which loads then keep current. Returns its location."""
        self._lake.require_tables()
        return views.write_views(self._lake)

    def _open(self, table: str) -> TargetTable:
        return self._lake.open(self._lake.find(table))

    def _options(self, given: Mapping[str, Any]) -> LoadOptions:
        return self._resources.settings.validated(given, LoadOptions, "load")

    @contextmanager
    def _operating(self, table: str) -> Iterator[Operations]:
        from leadline.pipeline.lineage import record_table

        path = self._lake.find(table)
        with self._resources.session(self._engine) as session:
            opened = self._lake.open(path)
            if (state := operations.loaded(opened).state).purge_due:
                require_key(state.policy, session.key)
            yield Operations(opened, Committer(session.engine, Masker.of(session.key)))
            record_table(session.catalog, session.catalog.change("load"), self._lake, path)
        views.refresh_views(self._lake)
