"""Delta tables: the files that their log says are live.

The log is replayed here, so that a table can be read from any store. Only the features that change
how a file's rows are read need the `deltalake` library, and so a local table.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from leadline.model.errors import DatasetError
from leadline.model.reading import ReadLog
from leadline.sources.files.file import File, Folder
from leadline.sources.files.formats.nesting import Flattening
from leadline.sources.files.formats.parquet import parquet_table
from leadline.sources.files.members import MemberTable
from leadline.sources.files.table import Table

_LOG = "_delta_log"
_COMMIT = re.compile(r"(\d{20})\.json")
_CHECKPOINT = re.compile(
    r"(\d{20})\.checkpoint(?:\.\d{10}\.(\d{10})|\.[-\da-f]+)?\.(?:parquet|json)"
)
_PLAIN_FEATURES = {"timestampNtz", "deletionVectors", "columnMapping", "vacuumProtocolCheck"}


@dataclass(frozen=True, kw_only=True)
class DeltaSnapshot(Table):
    """The declared columns, and the rows too where the library must read them."""

    title = "Delta"

    flattening: Flattening
    commit: int
    location: str | None = None

    def parts(self) -> Sequence[None]:
        return [None] if self.location else []

    def read(self, part: None, columns: Sequence[str], log: ReadLog) -> Iterator[pa.RecordBatch]:
        import deltalake

        scan = deltalake.DeltaTable(str(self.location), self.commit).scan()
        for batch in pa.RecordBatchReader.from_stream(scan):
            yield self.flattening.apply(batch, range(batch.num_columns), log)

    def count_rows(self) -> int | None:
        return None if self.location else 0


def inspect(folder: Folder, files: Sequence[File]) -> tuple[list[MemberTable], list[File]]:
    """The table's members, and the files of its log that decide them."""
    version, log = _log_files([file for file in files if file.folders == (*folder, _LOG)])
    with log[-1].reading("a Delta log"):
        return _members(folder, files, version, log), log


def _members(
    folder: Folder, files: Sequence[File], version: int, log: Sequence[File]
) -> list[MemberTable]:
    state, live = _replay(log)
    flattening = Flattening(_schema(state["metaData"]["schemaString"]))
    table = DeltaSnapshot(
        file=log[-1], fields=flattening.fields, flattening=flattening, commit=version
    )
    by_path = {file.path_from(folder): file for file in files}
    if _needs_library(state, live):
        if not (local := table.file.local_path):
            raise DatasetError(
                "A Delta table with deletion vectors or column mapping must be on local disk."
            )
        return [MemberTable(replace(table, location=str(local.parent.parent)), is_alone=True)]
    members = [MemberTable(table)]
    for path, added in live.items():
        if not (file := by_path.get(unquote(path))):
            raise DatasetError("A file that the Delta log lists is missing.")
        values = {key: value or None for key, value in dict(added["partitionValues"]).items()}
        with file.reading("Parquet"):
            members.append(MemberTable(parquet_table(file), values))
    return members


def _log_files(files: Sequence[File]) -> tuple[int, list[File]]:
    """The last version, and the last whole checkpoint with the commits after it."""
    commits = {int(found[1]): f for f in files if (found := _COMMIT.fullmatch(f.name))}
    checkpoints: dict[tuple[int, int], list[File]] = defaultdict(list)
    for file in files:
        if found := _CHECKPOINT.fullmatch(file.name):
            checkpoints[int(found[1]), int(found[2] or 1)].append(file)
    whole = {version: own for (version, parts), own in checkpoints.items() if len(own) >= parts}
    start, last = max(whole, default=-1), max([*commits, *whole], default=-1)
    later = range(start + 1, last + 1)
    if last < 0 or not all(version in commits for version in later):
        raise DatasetError("The Delta log has a gap, so the table's live files are not known.")
    return last, [*whole.get(start, []), *(commits[version] for version in later)]


def _replay(log: Sequence[File]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The last action of each kind, and the live files by path."""
    state: dict[str, Any] = {}
    live: dict[str, Any] = {}
    for file in log:
        actions = [{k: v for k, v in action.items() if v} for action in _actions(file)]
        for action in actions:
            state |= action
            live.pop(action.get("remove", {}).get("path"), None)
        live |= {action["add"]["path"]: action["add"] for action in actions if "add" in action}
    return state, live


def _actions(file: File) -> list[dict[str, Any]]:
    if file.extension == "json":
        return [json.loads(line) for line in file.content().splitlines() if line.strip()]
    with file.open_native() as stream:
        wanted = ["add.path", "add.partitionValues", "add.deletionVector", "metaData", "protocol"]
        return list(pq.ParquetFile(stream).read(wanted).to_pylist())


def _schema(declared: str) -> pa.Schema:
    from deltalake import Schema

    return pa.schema(Schema.from_json(declared).to_arrow())


def _needs_library(state: dict[str, Any], live: dict[str, Any]) -> bool:
    settings = dict(state["metaData"].get("configuration") or {})
    return (
        not _PLAIN_FEATURES.issuperset(state["protocol"].get("readerFeatures") or ())
        or settings.get("delta.columnMapping.mode", "none") != "none"
        or any(added.get("deletionVector") or "://" in path for path, added in live.items())
    )
