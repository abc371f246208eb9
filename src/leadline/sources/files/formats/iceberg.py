"""Iceberg tables: the current snapshot, as PyIceberg reads it.

PyIceberg is given only the files that the crawl found under the table's folder. So a table that was
copied or moved is read where it now lies, and no address in its metadata is ever called.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn
from urllib.parse import unquote

import pyarrow as pa

from leadline.model.errors import DatasetError, MissingExtraError
from leadline.model.reading import ReadLog
from leadline.sources import limits
from leadline.sources.files.file import File, Folder
from leadline.sources.files.formats.nesting import Flattening
from leadline.sources.files.members import MemberTable
from leadline.sources.files.table import Table

try:
    from pyiceberg.expressions import AlwaysTrue
    from pyiceberg.io import FileIO, InputFile
    from pyiceberg.io import pyarrow as arrow_io
    from pyiceberg.table import DataScan
    from pyiceberg.table.metadata import TableMetadataUtil
except ImportError:
    raise MissingExtraError("Reading Iceberg tables", "iceberg") from None

_MISSING = "A file that the Iceberg table lists is missing, or lies outside its folder."
_EQUALITY = "It has equality deletes, which PyIceberg cannot apply. Compact the table first."


class _Input(InputFile):
    def __init__(self, file: File) -> None:
        super().__init__(file.path)
        self._file = file

    def __len__(self) -> int:
        return self._file.size

    def exists(self) -> bool:
        return True

    def open(self, seekable: bool = True) -> Any:
        return self._file.open_native()


class _FolderIO(FileIO):
    def __init__(self, files: Mapping[str, File]) -> None:
        super().__init__()
        self._files = files

    def file(self, location: str) -> File:
        """By the longest end of the location that is a path within the folder."""
        parts = location.split("/")
        ends = ("/".join(parts[n:]) for n in range(len(parts)))
        paths = (path for end in ends for path in (end, unquote(end)) if path in self._files)
        if (path := next(paths, None)) is None:
            raise DatasetError(_MISSING)
        return self._files[path]

    def new_input(self, location: str) -> InputFile:
        return _Input(self.file(location))

    def new_output(self, location: str) -> NoReturn:
        raise PermissionError

    def delete(self, location: object) -> NoReturn:
        raise PermissionError


@dataclass(frozen=True, kw_only=True)
class IcebergFile(Table):
    """One live data file, without its deleted rows. With no task, it is the declared columns."""

    title = "Iceberg"

    flattening: Flattening
    metadata: Any = field(repr=False)
    io: _FolderIO | None = None
    task: Any = None

    def parts(self) -> Sequence[None]:
        return [None] if self.task else []

    def read(self, part: None, columns: Sequence[str], log: ReadLog) -> Iterator[pa.RecordBatch]:
        assert self.io
        positions, schema = self.flattening.needed(columns), self.metadata.schema()
        wanted = type(schema)(*(schema.fields[n] for n in positions))
        scan = arrow_io.ArrowScan(self.metadata, self.io, wanted, AlwaysTrue())
        # Its public methods hold all rows of a file at once.
        deletes = arrow_io._read_all_delete_files(self.io, [self.task])
        batches = scan._record_batches_from_scan_tasks_and_deletes([self.task], deletes)
        for batch in limits.metered(batches, self.file.stored_size):
            yield self.flattening.apply(batch, positions, log)

    def count_rows(self) -> int | None:
        if not self.task:
            return 0
        return None if self.task.delete_files else int(self.task.file.record_count)


def inspect(folder: Folder, files: Sequence[File]) -> tuple[list[MemberTable], list[File]]:
    """The table's members, and the file of metadata that decides them."""
    by_path = {file.path_from(folder): file for file in files}
    current = _current(by_path)
    with current.reading("Iceberg's metadata"):
        metadata, io = _metadata(current), _FolderIO(by_path)
        schema = metadata.schema()
        flattening = Flattening(arrow_io.schema_to_pyarrow(schema, include_field_ids=False))
        comments = {each.name: each.doc for each in schema.fields}
        fields = tuple(replace(f, comment=comments.get(f.name)) for f in flattening.fields)
        table = IcebergFile(file=current, fields=fields, flattening=flattening, metadata=metadata)
        try:
            tasks = list(DataScan(metadata, io).plan_files())
        except ValueError as error:
            if "equality" in str(error):
                raise DatasetError(_EQUALITY) from None
            raise
    tables = (replace(table, file=io.file(t.file.file_path), io=io, task=t) for t in tasks)
    in_order = sorted(tables, key=lambda each: each.file.path)
    return [MemberTable(each) for each in (table, *in_order)], [current]


def _current(files: Mapping[str, File]) -> File:
    """Only a catalog knows it for sure. It has the highest number, or is the newest of such."""
    versions = {
        file: int(found[1])
        for path, file in files.items()
        if (found := re.fullmatch(r"metadata/v?(\d+)[^/]*\.metadata\.json[^/]*", path))
    }
    last = max(versions.values())
    rivals = [file for file, version in versions.items() if version == last]
    return max(rivals, key=_updated) if len(rivals) > 1 else rivals[0]


def _updated(file: File) -> int:
    with file.reading("Iceberg's metadata"):
        return int(_metadata(file).last_updated_ms)


def _metadata(file: File) -> Any:
    unpacked = file if file.compression else file.with_detected_compression(file.first_bytes())
    return TableMetadataUtil.parse_raw(unpacked.content().decode())
