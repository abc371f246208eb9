"""What can be done to a loaded table. Each change is one commit."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta

import pyarrow as pa

from leadline.lake import history
from leadline.lake.deleted_keys import DeletedKeys
from leadline.lake.loading import segments
from leadline.lake.loading.committer import Committer, vacuum, with_change_time
from leadline.lake.loading.merging import with_keys
from leadline.lake.options import LoadOptions
from leadline.lake.records import loaded_at
from leadline.lake.root import LakeRoot, table_name
from leadline.lake.rows.rewriter import FileRewriter
from leadline.lake.rows.schema import TargetSchema, layout_for, target_for, target_of, until_it_fits
from leadline.lake.rows.stored import StoredRows, size_of
from leadline.lake.rows.writer import FILE_ROWS
from leadline.lake.tables.state import Content, DataFile, TableState
from leadline.lake.tables.table import TargetTable
from leadline.model.errors import NotFoundError, SettingsError
from leadline.model.loads import LakeError, TableStatus


class Operations:
    def __init__(self, table: TargetTable, committer: Committer) -> None:
        self._table, self._committer = committer.catch_up(table), committer
        self._content = loaded(self._table)
        self._stored = StoredRows(self._table.data, self._content.schema, self._content.files)

    def truncate(self) -> None:
        """Removes all rows. The masks and the layout stay, and apply to the next load."""
        old = self._content.state
        state = TableState(
            format=old.format,
            dataset=old.dataset,
            origin=old.origin,
            layout=old.layout,
            policy=old.policy,
            sensitive=old.sensitive,
            asked_mode=old.remembered_mode,
            last_load=old.last_load,
            history=old.history,
            changed_at=old.changed_at,
        )
        empty = with_change_time(Content(state, self._content.schema, ()))
        self._committer.commit(self._table, empty, "TRUNCATE", [])
        segments.note_commit(self._table.staging, was_segmented=False)

    def delete(self, records: pa.Table, key: Sequence[str] = ()) -> int:
        """Deletes the rows that have the keys of these records, and returns how many."""
        content, target = self._content, target_of(self._content)
        key = self._key_for(records, tuple(key))
        keys = pa.Table.from_batches(
            map(target.only(key), records.select(key).to_batches()), target.only(key).schema
        )
        rows = with_keys(self._stored, keys)
        if not rows:
            return 0
        if key != (state := content.state).key:
            content = replace(
                content, state=replace(state, key=key, key_was_given=True, key_is_unique=False)
            )
        with self._rewriting() as (rewriter, kept):
            deleted = DeletedKeys(self._table.data, content, self._committer.masker)
            state = deleted.with_more(rewriter, keys.to_batches())
            left = Content(
                state, content.schema, tuple(rewriter.without(self._stored, rows, target))
            )
            self._committer.commit(self._table, with_change_time(left), "DELETE", kept)
        return size_of(rows)

    def restructure(self, options: LoadOptions) -> bool:
        """Rewrites the table in the options' layout. Returns False if it has that already."""
        content, state = self._content, self._content.state
        names = {name: name for name in content.columns.names}
        for name in (*options.key, *(each.column for each in options.partition_by or ())):
            if name not in names:
                raise NotFoundError.among("column", name, names)
        layout = layout_for(options, state.layout, names, options.key or state.key)
        wanted = target_for(content.columns, content, state.policy, layout, state.format)
        if wanted.layout == state.layout:
            return False
        with self._rewriting() as (rewriter, kept):

            def rewritten(target: TargetSchema) -> Content:
                files = tuple(rewriter.rewrite(self._stored, target))
                return Content(replace(state, layout=target.layout), target.schema, files)

            self._commit_same_rows(until_it_fits(wanted.hashing(()), rewritten), "WRITE", kept)
        return True

    def compact(self) -> int:
        """Joins each partition's small files, in the history too. Returns the files saved."""
        content, past = self._content, history.open_history(self._table)
        saved = Operations(past, self._committer).compact() if past.content else 0
        with self._rewriting() as (rewriter, kept):
            files = rewriter.compacted(self._stored, target_of(content), FILE_ROWS // 2, 2)
            if len(files) < len(content.files):
                self._commit_same_rows(replace(content, files=tuple(files)), "OPTIMIZE", kept)
        return saved + len(content.files) - len(files)

    def vacuum(self, keep: timedelta) -> int:
        past = history.open_history(self._table)
        return vacuum(self._table, keep) + (vacuum(past, keep) if past.content else 0)

    @contextmanager
    def _rewriting(self) -> Iterator[tuple[FileRewriter, list[DataFile]]]:
        rewriter = FileRewriter(self._committer.engine, self._table.staging)
        with rewriter.cleaning_up() as kept:
            yield rewriter, kept

    def _commit_same_rows(self, content: Content, operation: str, kept: list[DataFile]) -> None:
        if content.rows != self._content.rows:
            raise LakeError("The new files hold other rows than the old, so nothing was changed.")
        self._committer.commit(self._table, content, operation, kept)

    def _key_for(self, records: pa.Table, given: tuple[str, ...]) -> tuple[str, ...]:
        state = self._content.state
        key = given or state.key
        if not key:
            raise SettingsError("The table has no known key. Name one with --key.")
        if state.deleted and key != state.key:
            raise SettingsError(f"Records were deleted by {', '.join(state.key)}. Keep that key.")
        for name in key:
            if name not in self._content.columns.names:
                raise NotFoundError.among("column", name, self._content.columns.names)
            if records.column_names.count(name) != 1:
                raise SettingsError(f"The query must return the key, once: {', '.join(key)}.")
        return key


def loaded(table: TargetTable) -> Content:
    if table.content is None:
        raise LakeError(f"No load of {table.folder.location} has finished yet.")
    return table.content


def statuses(lake: LakeRoot, tables: Mapping[str, TargetTable]) -> list[TableStatus]:
    """Of tables by their paths."""
    times = loaded_at(lake.folder, tables)
    return [_status(path, table, times.get(path)) for path, table in tables.items()]


def _status(path: str, table: TargetTable, last_load: datetime | None) -> TableStatus:
    content = loaded(table)
    state, high = content.state, content.state.high_watermark
    return TableStatus(
        name=table_name(path),
        table=path,
        location=table.data.location,
        format=table.format,
        dataset=state.dataset,
        columns=tuple(content.schema.names),
        rows=content.rows,
        files=len(content.files),
        bytes=sum(file.size for file in content.files),
        loaded_at=last_load,
        mode=state.mode,
        key=state.key,
        watermarks=state.watermarks,
        high_watermark=None if high is None else str(high),
        partitions=tuple(state.layout.names),
        history=state.history,
        masked=tuple(sorted(state.policy.hidden)),
        deleted_records=sum(file.rows for file in state.deleted),
    )
