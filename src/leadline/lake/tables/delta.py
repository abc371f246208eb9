"""Delta tables. delta-rs reads the log and makes its checkpoints, and the commits are made here.

Its own commit of finished files cannot change partition columns, properties or the protocol,
and a load needs them all to change together with the data. A short log that holds only such commits
is read here too, in a tenth of the time that delta-rs needs to start.
"""

import json
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, Self
from urllib.parse import quote, unquote

import deltalake
import pyarrow as pa
from deltalake.exceptions import DeltaError

from leadline.lake.tables.state import Content, DataFile, TableState, decode, encode
from leadline.lake.tables.table import ConflictError, TargetTable
from leadline.model.loads import LakeError, TableFormat
from leadline.storage.folders import Folder

LOG = "_delta_log"
_ENGINE = "leadline"
_STATE = "leadline.state"
_WRITTEN_AS = "leadline.version"
_TOMBSTONES_LAST = "delta.deletedFileRetentionDuration"
_CHECKPOINT_EVERY = 20
_LOCAL_TIME = "timestampNtz"
_SAFE_FEATURES = {_LOCAL_TIME, "appendOnly", "invariants"}

Action = dict[str, Any]


class _Version(NamedTuple):
    """What the log says of one version of a table."""

    number: int
    identity: Action
    properties: dict[str, str]
    writer_version: int
    features: set[str]
    schema: deltalake.Schema
    files: Iterable[DataFile]


class DeltaTable(TargetTable):
    format = TableFormat.DELTA

    def __init__(self, folder: Folder) -> None:
        self.folder, self.content = folder, None
        self._log = set((folder / LOG).entries())
        self._version = -1
        self._identity: Action = {"id": str(uuid.uuid4()), "createdTime": _now()}
        self._properties: dict[str, str] = {}
        self._features: set[str] = set()
        if names := sorted(entry.name for entry in self._log if entry.name[0].isdigit()):
            try:
                self._take(_replayed(folder, names) or _opened(self._handle()))
            except DeltaError as error:
                raise LakeError(f"The Delta log of {folder.location} cannot be read.") from error

    def commit(self, content: Content, operation: str, **properties: str | None) -> Self:
        """A property that is given as None is removed."""
        version = self._version + 1
        ours = {_STATE: encode(content.state).decode(), _WRITTEN_AS: str(version)}
        actions = self._actions(content, operation, self._properties | ours | properties)
        entry = "".join(f"{json.dumps(action)}\n" for action in actions).encode()
        self._append(version, entry)
        committed = self.reopened()
        if committed._version != version:
            committed._take(_opened(self._handle(version)))
        if version and version % _CHECKPOINT_EVERY == 0:
            self._handle(version).create_checkpoint()
            committed.expire_versions()
        return committed

    @property
    def is_unchanged(self) -> bool:
        """Whether it has a log, and that is as it was when the table was opened."""
        return bool(self.content) and set((self.folder / LOG).entries()) == self._log

    @property
    def hive_obstacle(self) -> str | None:
        if _LOCAL_TIME not in self._features:
            return None
        return (
            "a timestamp with no zone needs Delta's protocol 3, and Hive's Delta handler reads "
            "only protocol 1"
        )

    def reopened(self) -> Self:
        return type(self)(self.folder)

    def within(self, name: str) -> Self:
        return type(self)(self.folder / name)

    def expire_versions(self) -> None:
        """Deletes the log's entries of over 30 days, or as `delta.logRetentionDuration` says.

        Those from which a younger version is built stay.
        """
        with suppress(DeltaError, OSError):  # The next checkpoint or vacuum tries again.
            self._handle().cleanup_metadata()

    def removed_since(self, moment: float) -> set[str]:
        log, removed = self.folder / LOG, set()
        for entry in log.entries():
            if entry.name.endswith(".json") and entry.modified >= moment:
                actions = map(json.loads, (log.read(entry.name) or b"").splitlines())
                removed |= {unquote(each["remove"]["path"]) for each in actions if "remove" in each}
        return removed

    def remove_abandoned(self, files: Mapping[str, float]) -> None:
        """Of these files, removes those that other runs wrote since the version before this one.

        Such a run was killed, or else can no longer commit.
        """
        assert self.content
        needed = {file.path for file in (*self.content.files, *self.content.state.own_files)}
        if not (spare := files.keys() - needed):
            return
        times = {entry.name: entry.modified for entry in (self.folder / LOG).entries()}
        until = times.get(_entry(self._version), 0)
        since = times.get(_entry(self._version - 1), until) if self._version else 0
        if recent := {path for path in spare if since < files[path] < until}:
            for path in recent - self.removed_since(0):  # A copy of a table has other times.
                self.folder.delete(path)

    def require_current(self) -> None:
        # After a purge the next number may be free although later ones are taken.
        names = (each.name[:20] for each in (self.folder / LOG).entries())
        if any(name.isdigit() and int(name) > self._version for name in names):
            raise ConflictError

    def forget_versions(self) -> Self:
        """Cuts the log down to the present version: its statistics and paths show values too."""
        assert self.content
        cut = self.commit(self.content, "PURGE", **{_TOMBSTONES_LAST: "interval 0 seconds"})
        time.sleep(0.002)  # A tombstone of this very millisecond would stay in the checkpoint.
        cut._handle(cut._version).create_checkpoint()
        for entry in (self.folder / LOG).entries():
            if entry.name[:20].isdigit() and int(entry.name[:20]) < cut._version:
                self.folder.delete(f"{LOG}/{entry.name}")
        purged = replace(self.content, state=replace(self.content.state, purge_due=False))
        return cut.commit(purged, "PURGE", **{_TOMBSTONES_LAST: None})

    def _append(self, version: int, entry: bytes) -> None:
        self.require_current()
        path = f"{LOG}/{_entry(version)}"
        try:
            self.folder.write(path, entry, overwrite=False)
        except FileExistsError:
            if self.folder.read(path) != entry:  # A request that was retried meets its own file.
                raise ConflictError from None

    def _handle(self, version: int | None = None) -> deltalake.DeltaTable:
        return deltalake.DeltaTable(self.folder.location, version, self.folder.delta_options)

    def _take(self, found: _Version) -> None:
        self._version, self._identity = found.number, found.identity
        self._properties, self._features = found.properties, found.features
        if _STATE not in self._properties:
            raise LakeError(f"Leadline did not write the Delta table at {self.folder.location}.")
        if self._features - _SAFE_FEATURES or found.writer_version not in (1, 2, 7):
            raise LakeError(
                f"Another program turned on Delta features in {self.folder.location} that Leadline "
                "cannot keep to. Load it under another name."
            )
        state = decode(self._properties[_STATE], TableState)
        if self._properties.get(_WRITTEN_AS) != str(self._version):
            state = replace(state, baseline=None)  # Another program may have written.
        files = tuple(sorted(found.files, key=lambda file: file.path))
        self.content = Content(state, pa.schema(found.schema.to_arrow()), files)

    def _actions(
        self, content: Content, operation: str, properties: dict[str, str | None]
    ) -> Iterator[Action]:
        schema = deltalake.Schema.from_arrow(content.schema).to_json()
        info = {"operation": operation, "operationParameters": {}, "engineInfo": _ENGINE}
        yield {"commitInfo": info | {"timestamp": _now(), "txnId": str(uuid.uuid4())}}
        if '"timestamp_ntz"' in schema and _LOCAL_TIME not in self._features:
            yield {"protocol": _LOCAL_TIME_PROTOCOL}
        elif self.content is None:
            yield {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}
        described = {
            "format": {"provider": "parquet", "options": {}},
            "schemaString": schema,
            "partitionColumns": content.state.layout.names,
            "configuration": {name: given for name, given in properties.items() if given},
        }
        yield {"metaData": self._identity | described}
        before = {file.path: file for file in self.content.files} if self.content else {}
        after = {file.path: file for file in content.files}
        changes = {"dataChange": operation != "OPTIMIZE"}
        for path in before.keys() - after.keys():
            yield {"remove": {"path": _url(path), "deletionTimestamp": _now()} | changes}
        for path in sorted(after.keys() - before.keys()):
            yield {"add": _added(after[path]) | changes}


_LOCAL_TIME_PROTOCOL = {
    "minReaderVersion": 3,
    "minWriterVersion": 7,
    "readerFeatures": [_LOCAL_TIME],
    "writerFeatures": sorted(_SAFE_FEATURES),
}


def _opened(table: deltalake.DeltaTable) -> _Version:
    metadata, protocol = table.metadata(), table.protocol()
    identity = {
        "id": metadata.id,
        "name": metadata.name,
        "description": metadata.description,
        "createdTime": metadata.created_time,
    }
    return _Version(
        table.version(),
        identity,
        metadata.configuration,
        protocol.min_writer_version,
        set(protocol.writer_features or ()),
        table.schema(),
        map(_listed_file, pa.table(table.get_add_actions()).to_pylist()),
    )


def _replayed(folder: Folder, names: list[str]) -> _Version | None:
    """None unless the log lies on this machine, has no checkpoint, and is all Leadline's own."""
    if not folder.is_local or names != [_entry(number) for number in range(len(names))]:
        return None
    latest: Action = {}
    added: dict[str, Action] = {}
    with suppress(ValueError, KeyError):  # delta-rs will say what is wrong with it.
        for name in names:
            info, *actions = map(json.loads, (folder.read(f"{LOG}/{name}") or b"").splitlines())
            if info["commitInfo"]["engineInfo"] != _ENGINE:
                return None
            for action in actions:
                latest |= action
                if "add" in action:
                    added[action["add"]["path"]] = action["add"]
                elif "remove" in action:
                    del added[action["remove"]["path"]]
        metadata, protocol = latest["metaData"], latest["protocol"]
        return _Version(
            len(names) - 1,
            {name: metadata[name] for name in ("id", "createdTime")},
            metadata["configuration"],
            protocol["minWriterVersion"],
            set(protocol.get("writerFeatures", ())),
            deltalake.Schema.from_json(metadata["schemaString"]),
            [_added_file(action) for action in added.values()],
        )
    return None


def _entry(version: int) -> str:
    return f"{version:020}.json"


def _added(file: DataFile) -> Action:
    stats = {
        "numRecords": file.rows,
        "minValues": {name: low for name, (low, _) in file.ranges.items()},
        "maxValues": {name: high for name, (_, high) in file.ranges.items()},
        "nullCount": file.nulls,
    }
    return {
        "path": _url(file.path),
        "partitionValues": file.partition,
        "size": file.size,
        "modificationTime": _now(),
        "stats": json.dumps(stats),
    }


def _added_file(added: Action) -> DataFile:
    """The reverse of `_added`."""
    stats = json.loads(added["stats"])
    ranges = {name: (low, stats["maxValues"][name]) for name, low in stats["minValues"].items()}
    path, partition = unquote(added["path"]), added["partitionValues"]
    return DataFile(path, added["size"], stats["numRecords"], partition, ranges, stats["nullCount"])


def _listed_file(added: Action) -> DataFile:
    """From a row of delta-rs's list of files."""
    lows, highs = added.get("min") or {}, added.get("max") or {}
    return DataFile(
        unquote(added["path"]),
        added["size_bytes"],
        added["num_records"],
        {name: _text(value) for name, value in (added.get("partition") or {}).items()},
        {name: (low, highs[name]) for name, low in lows.items() if type(low) is int},
        {name: n for name, n in (added.get("null_count") or {}).items() if type(n) is int},
    )


def _text(value: object) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value)


def _url(path: str) -> str:
    return quote(path, safe="/=")


def _now() -> int:
    return time.time_ns() // 1_000_000
