"""The record of a table's loads.

The latest commits with the table's state, so that no kill can part the two. It is filed in the own
folder before the next takes its place. A load that fails is filed at once. The tables that a load
leaves unchanged get no commit, and share one file in the lake's own folder.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from secrets import token_hex

from leadline.lake.tables.state import FORMAT_VERSION, OWN_FOLDER, decode, encode
from leadline.lake.tables.table import TargetTable
from leadline.model.datasets import Dataset
from leadline.model.loads import LakeError, LoadRecord, LoadResult
from leadline.storage.folders import Folder

FOLDER = f"{OWN_FOLDER}/loads"


@dataclass(frozen=True)
class _Unchanged:
    """This is a stored format."""

    records: Sequence[LoadRecord]
    version: int = FORMAT_VERSION


def record_of(result: LoadResult, dataset: Dataset, started_at: datetime) -> LoadRecord:
    assert result.table
    return LoadRecord(
        table=result.table,
        started_at=started_at,
        seconds=round((datetime.now(UTC) - started_at).total_seconds(), 3),
        mode=result.mode,
        rows_read=result.rows_read,
        rows_written=result.rows_written,
        rows_deleted=result.rows_deleted,
        rows=result.rows,
        source_rows=result.source_rows,
        notes=tuple(_without_members(note, dataset) for note in result.notes),
        error=result.error and _without_members(result.error, dataset),
    )


def file_last(table: TargetTable) -> None:
    if table.content and (last := table.content.state.last_load):
        _file(table, last)


def file_failure(table: TargetTable, record: LoadRecord) -> None:
    """Only beside a table that a load has committed, and only if the lake can be written."""
    if table.content:
        with suppress(OSError, LakeError):
            _file(table, replace(record, rows=table.content.rows))


def file_unchanged(lake: Folder, records: Sequence[LoadRecord]) -> None:
    """The file is named after a moment by which all these loads had started."""
    if records:
        name = f"{_time(datetime.now(UTC))}-{token_hex(4)}.json"
        lake.write(f"{FOLDER}/{name}", encode(_Unchanged(records)))


def read(
    lake: Folder, tables: Mapping[str, TargetTable], limit: int | None = None
) -> list[LoadRecord]:
    """Of tables by their paths, the latest first. `limit` is for each."""
    own = {path: _read_own(table, limit) for path, table in tables.items()}
    since = {path: found[-1].started_at for path, found in own.items() if found}
    unchanged = _read_unchanged(lake, since, limit)
    chosen = (_latest_first([*own[path], *unchanged[path]])[:limit] for path in since)
    return _latest_first([record for records in chosen for record in records])


def loaded_at(lake: Folder, tables: Mapping[str, TargetTable]) -> dict[str, datetime]:
    """When a load last wrote each table, or found it unchanged. A truncated one has no time."""
    states = {path: table.content.state for path, table in tables.items() if table.content}
    written = {path: state.loaded_at for path, state in states.items() if state.loaded_at}
    unchanged = _read_unchanged(lake, written, 1)
    return written | {path: found[0].started_at for path, found in unchanged.items() if found}


def _read_own(table: TargetTable, limit: int | None) -> list[LoadRecord]:
    folder = table.folder / FOLDER
    last = table.content and table.content.state.last_load
    known = {_name(last): last} if last else {}
    return [
        known.get(name) or decode(folder.read(name) or b"", LoadRecord)
        for name in sorted({*_names(folder), *known}, reverse=True)[:limit]
    ]


def _read_unchanged(
    lake: Folder, since: Mapping[str, datetime], limit: int | None
) -> dict[str, list[LoadRecord]]:
    """For each table, the latest loads after its given time that left it unchanged."""
    folder, wanted = lake / FOLDER, dict(since)
    found: dict[str, list[LoadRecord]] = {path: [] for path in since}
    for name in sorted(_names(folder), reverse=True):
        if not wanted or name < _time(min(wanted.values())):
            break
        for record in decode(folder.read(name) or b"", _Unchanged).records:
            if record.table in wanted and record.started_at > wanted[record.table]:
                found[record.table].append(record)
                if len(found[record.table]) == limit:
                    del wanted[record.table]
    return found


def _latest_first(records: Sequence[LoadRecord]) -> list[LoadRecord]:
    return sorted(records, key=lambda record: record.started_at, reverse=True)


def _file(table: TargetTable, record: LoadRecord) -> None:
    table.folder.write(f"{FOLDER}/{_name(record)}", encode(record))


def _names(folder: Folder) -> list[str]:
    return [entry.name for entry in folder.entries() if entry.name[0].isdigit()]


def _name(record: LoadRecord) -> str:
    return f"{_time(record.started_at)}.json"


def _time(moment: datetime) -> str:
    return f"{moment:%Y%m%dT%H%M%S.%fZ}"


def _without_members(text: str, dataset: Dataset) -> str:
    """The paths of a collection's files can hold values that are masked, now or later."""
    for member in dataset.members:
        text = text.replace(member.path, "one of its files")
    return text
