"""Plain Parquet or ORC files in Hive's layout. They are staged aside and switched in whole.

On a disk, the table's folder is replaced. An object store cannot rename a folder, so there each
load gets a folder of its own, and the table's record says which is current. The files that a commit
keeps are not written again: a disk links them into the new folder, and a store copies them.
"""

import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

import pyarrow as pa

from leadline.lake.tables.state import (
    FORMAT_VERSION,
    OWN_FOLDER,
    Content,
    DataFile,
    TableState,
    decode,
    encode,
)
from leadline.lake.tables.table import ConflictError, TargetTable, data_files, files_under
from leadline.model.loads import LakeError, TableFormat
from leadline.storage.folders import DiskFolder, Folder, ObjectFolder
from leadline.storage.locks import folder_lock

RECORD = f"{OWN_FOLDER}/table.json"
_LOAD_PREFIX = "load-"

F = TypeVar("F", bound=Folder)


@dataclass(frozen=True)
class _Record:
    state: TableState
    schema: bytes
    files: tuple[DataFile, ...]
    load: str
    version: int = FORMAT_VERSION
    commits: int = 0

    @property
    def paths(self) -> set[str]:
        return {file.path for file in (*self.files, *self.state.own_files)}


class HiveTable(TargetTable):
    def __init__(self, folder: Folder, format: TableFormat) -> None:
        self.folder, self.format, self.content = folder, format, None
        self._stored = folder.read(RECORD)
        self._record = decode(self._stored, _Record) if self._stored else None
        if record := self._record:
            schema = pa.ipc.read_schema(pa.py_buffer(record.schema))
            self.format = record.state.format
            self.content = Content(record.state, schema, record.files)

    @property
    def data(self) -> Folder:
        if isinstance(self.folder, DiskFolder) or not self._record:
            return self.folder
        return self.folder / self._record.load

    @property
    def staging(self) -> Folder:
        return replace(_aside(self.folder, "staging"), fallback=self.data.location)

    def commit(self, content: Content, operation: str) -> Self:
        last, schema = self._record, bytes(content.schema.serialize())
        load, commits = f"{_LOAD_PREFIX}{secrets.token_hex(8)}", last.commits if last else 0
        record = _Record(content.state, schema, content.files, load, commits=commits + 1)
        if last and record.paths == last.paths:
            record = replace(record, load=last.load)
        try:
            if isinstance(self.folder, ObjectFolder):
                self._repoint(self.folder, record)
            else:
                assert isinstance(self.folder, DiskFolder)
                self._switch(self.folder, record)
        except FileNotFoundError:  # Another run has cleared this one's files away.
            raise ConflictError from None
        return self.reopened()

    def require_current(self) -> None:
        if self.folder.read(RECORD) != self._stored:
            raise ConflictError

    def reopened(self) -> Self:
        return type(self)(self.folder, self.format)

    def within(self, name: str) -> Self:
        finish_switch(self.folder / name)
        return type(self)(self.folder / name, self.format)

    def remove_abandoned(self, files: Mapping[str, float]) -> None:
        """A run that staged them is dead, or read an earlier version and can no longer commit."""
        for path in files:
            self.staging.delete(path)

    def forget_versions(self) -> Self:
        assert self.content
        state = replace(self.content.state, purge_due=False)
        return self.commit(replace(self.content, state=state), "PURGE")

    def expire_versions(self) -> None:
        """No earlier version is kept, but a kill may have left one."""
        if isinstance(self.folder, DiskFolder):
            with folder_lock(self.folder.path.parent):
                _clear_drafts(self.folder)
        elif self.content and len(_loads(self.folder)) > 1:
            self.commit(self.content, "VACUUM")

    def foreign_files(self) -> list[str]:
        ours = self._record.paths if self._record else ()
        return [path for path in _visible_files(self.data) if path not in ours]

    def _has_new_files(self, record: _Record) -> bool:
        return not self._record or record.load != self._record.load

    def _switch(self, folder: DiskFolder, record: _Record) -> None:
        folder.path.parent.mkdir(parents=True, exist_ok=True)
        with folder_lock(folder.path.parent):
            _clear_drafts(folder)
            self.require_current()
            if not self._has_new_files(record):
                folder.write(RECORD, encode(record))
                return
            draft = _aside(folder, "next")
            folder.path.mkdir(exist_ok=True)
            with folder_lock(folder.path):  # Its history's commits take this one.
                _refuse_foreign_files(folder)
                self._gather(record, draft)
                _carry_over(folder, draft)
                draft.write(RECORD, encode(record))
                folder.path.rename(_aside(folder, "previous").location)
                _put_in_place(draft, folder)
            _clear_drafts(folder)

    def _repoint(self, folder: ObjectFolder, record: _Record) -> None:
        # A run that fills one of these read an earlier record, and after this cannot commit.
        earlier = _loads(folder) - {record.load}
        if self._has_new_files(record):
            self._gather(record, folder / record.load)
        try:
            folder.replace(RECORD, self._stored, encode(record))
        except FileExistsError:
            raise ConflictError from None
        for load in (folder / name for name in earlier):
            for path, _ in list(data_files(load)):
                load.delete(path)

    def _gather(self, record: _Record, folder: Folder) -> None:
        held = self._record.paths if self._record else set()
        for path in sorted(record.paths):
            if path in held:
                self.data.copy(path, folder)
            else:
                self.staging.move(path, folder)
                self.staging.delete(path)


def finish_switch(folder: Folder) -> None:
    """Completes a switch that was killed between its two renames."""
    if isinstance(folder, DiskFolder) and _is_half_switched(folder):
        with folder_lock(folder.path.parent):
            _clear_drafts(folder)


def _is_half_switched(folder: DiskFolder) -> bool:
    return bool(_aside(folder, "next").size(RECORD) and not folder.size(RECORD))


def _clear_drafts(folder: DiskFolder) -> None:
    """Finishes or removes what a switch left beside the folder. It needs the parent's lock."""
    if _is_half_switched(folder):
        _put_in_place(_aside(folder, "next"), folder)
    for purpose in ("next", "previous"):
        shutil.rmtree(_aside(folder, purpose).location, ignore_errors=True)


def _loads(folder: Folder) -> set[str]:
    return {each.name for each in folder.entries() if each.name.startswith(_LOAD_PREFIX)}


def _put_in_place(draft: Folder, folder: DiskFolder) -> None:
    """Another run may have made the folder anew, for a file that it can no longer commit."""
    shutil.rmtree(folder.path, ignore_errors=True)
    Path(draft.location).rename(folder.path)


def _carry_over(folder: DiskFolder, draft: DiskFolder) -> None:
    """Takes along what lies in a table's folder besides its content: its history and its loads."""
    content = {RECORD, *(path for path, _ in data_files(folder))}
    for path, _ in files_under(folder):
        if path not in content and _is_own(path):
            with suppress(FileNotFoundError):
                folder.copy(path, draft)


def switching(name: str) -> str:
    """The folder that one of this name is about to become, else the name itself."""
    return name[1:].removesuffix(".leadline-next") if name.endswith(".leadline-next") else name


def _aside(folder: F, purpose: str) -> F:
    return folder.sibling(f".{folder.name}.leadline-{purpose}")


def _is_own(path: str) -> bool:
    """Whether it lies in a folder that readers pass over, and that is no partition."""
    top, is_in_folder, _ = path.partition("/")
    return bool(is_in_folder) and top[0] in "._" and "=" not in top


def _visible_files(folder: Folder) -> Iterator[str]:
    """The files that a reader of the folder takes for data."""
    found = files_under(folder, lambda name: name[0] not in "._" or "=" in name)
    return (path for path, file in found if file.name[0] not in "._")


def _refuse_foreign_files(folder: DiskFolder) -> None:
    ours = {path for path, _ in data_files(folder)}
    for path in _visible_files(folder):
        if path not in ours:
            raise LakeError(
                f"Leadline did not write {folder.path / path}. Move it out of the table's folder."
            )
