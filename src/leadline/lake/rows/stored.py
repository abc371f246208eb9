"""A lake's own files as a source, so that engines can read, join and rewrite them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from leadline.arrays.hashing import hash_values, mix
from leadline.lake.tables.state import DataFile
from leadline.model.datasets import Dataset, DatasetKind
from leadline.model.loads import LakeError
from leadline.model.reading import ReadLog, ReadRequest
from leadline.sources.base import CrawlScope, Source, Split
from leadline.storage.folders import Folder

PLACE = "\0place"
"""A column that tells rows apart: the file's number in the upper half, the row's in the lower."""
DIGEST = "\0digest"
"""A column with a hash of the whole row. It is never stored."""
DATASET = Dataset(source="lake", path=("files",), name="files", kind=DatasetKind.TABLE)

Places = npt.NDArray[np.int64]
RowSet = dict[str, Places]
"""The numbers of some rows, by the path of their file."""
_BATCH_ROWS = 65_536


def union(*sets: RowSet) -> RowSet:
    united: RowSet = {}
    for path, rows in (pair for each in sets for pair in each.items()):
        united[path] = _distinct(np.append(united[path], rows)) if path in united else rows
    return united


def _distinct(places: Places) -> Places:
    """Sorted. NumPy's `unique` hashes them first, which takes many times as long."""
    ordered = np.sort(places)
    return np.compress(np.diff(ordered, prepend=-1) != 0, ordered)


def size_of(rows: RowSet) -> int:
    return sum(map(len, rows.values()))


@dataclass(frozen=True)
class FileSlice:
    """A file, perhaps without some of its rows or with only some."""

    file: DataFile
    number: int = 0
    without: Places | None = None
    only: Places | None = None


@dataclass(frozen=True)
class FileSlices(Split):
    pieces: tuple[FileSlice, ...]
    columns: tuple[str, ...]


class StoredRows(Source):
    location = default_name = "lake"

    def __init__(
        self,
        folder: Folder,
        schema: pa.Schema,
        files: Iterable[DataFile],
        digested: Sequence[str] = (),
        among: RowSet | None = None,
    ) -> None:
        """`digested` are the columns that the digest covers. Only rows `among` these are read."""
        self.folder, self.schema, self.is_local = folder, schema, folder.is_local
        self.files = tuple(file for file in files if among is None or file.path in among)
        self._digested, self._among = digested, among

    def crawl(self, scope: CrawlScope) -> Iterator[Dataset]:
        yield DATASET

    def arrow_schema(self, dataset: Dataset) -> pa.Schema:
        return pa.schema([*self.schema, (PLACE, pa.int64()), (DIGEST, pa.int64())])

    def count_rows(self, dataset: Dataset) -> int:
        return sum(p.file.rows if p.only is None else len(p.only) for p in self._slices())

    def rereads_columns(self, dataset: Dataset) -> bool:
        return True

    def splits(self, dataset: Dataset, request: ReadRequest) -> Sequence[Split]:
        columns = request.columns or tuple(self.schema.names)
        return [FileSlices((piece,), columns) for piece in self._slices()]

    def read(self, split: Split, log: ReadLog) -> Iterator[pa.RecordBatch]:
        assert isinstance(split, FileSlices)
        for piece in split.pieces:
            yield from self._read(piece, split.columns)

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        for piece in self._slices():
            yield from self._read(piece, columns)

    def only(self, files: Iterable[DataFile]) -> "StoredRows":
        return StoredRows(self.folder, self.schema, files, self._digested, self._among)

    def rows_at(self, places: pa.ChunkedArray) -> RowSet:
        """The rows that these values of `PLACE` point to. Nulls are ignored."""
        found = _distinct(places.drop_null().to_numpy().astype(np.int64))
        starts = np.flatnonzero(np.diff(found >> 32, prepend=-1))
        paths = (self.files[number].path for number in found[starts] >> 32)
        return dict(zip(paths, np.split(found & 0xFFFFFFFF, starts[1:]), strict=False))

    def _slices(self) -> Iterator[FileSlice]:
        for number, file in enumerate(self.files):
            yield FileSlice(file, number, only=(self._among or {}).get(file.path))

    def _read(self, piece: FileSlice, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        digested = self._digested if DIGEST in columns else ()
        wanted = [c for c in dict.fromkeys([*columns, *digested]) if c not in (PLACE, DIGEST)]
        start = 0
        for batch in file_batches(self.folder, piece.file.path, wanted):
            rows = np.arange(start, start := start + len(batch))
            found = {name: self._column(batch, piece.file, name) for name in wanted}
            if (listed := piece.without if piece.only is None else piece.only) is not None:
                chosen = np.isin(rows, listed, invert=piece.only is None)
                found, rows = {name: found[name].filter(chosen) for name in wanted}, rows[chosen]
            found[PLACE] = rows + (piece.number << 32)
            if DIGEST in columns:
                found[DIGEST] = row_digests({name: found[name] for name in digested}, len(rows))
            yield pa.record_batch({name: found[name] for name in columns})

    def _column(self, batch: pa.RecordBatch, file: DataFile, name: str) -> pa.Array:
        kind = self.schema.field(name).type
        if name in file.partition:
            return pa.repeat(pa.scalar(file.partition[name], pa.string()).cast(kind), len(batch))
        if batch.schema.get_field_index(name) < 0:
            return pa.nulls(len(batch), kind)
        return batch[name].cast(kind)


def file_batches(
    folder: Folder, path: str, columns: list[str] | None = None
) -> Iterator[pa.RecordBatch]:
    try:
        opened = folder.open(path)
    except FileNotFoundError:
        raise LakeError(
            f"A file of {folder.location} is gone. If no other load or vacuum ran at the "
            "same time, load the table in full."
        ) from None
    with closing(opened):
        if path.endswith(".orc"):
            from pyarrow.orc import ORCFile

            orc = ORCFile(opened)
            # With no column, a stripe would not tell how many rows it has.
            present = [
                c for c in orc.schema.names if columns is None or c in columns
            ] or orc.schema.names[:1]
            yield from (orc.read_stripe(n, present) for n in range(orc.nstripes))
        else:
            from pyarrow.parquet import ParquetFile

            parquet = ParquetFile(opened, pre_buffer=False)
            yield from parquet.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False)


def row_digests(columns: dict[str, pa.Array], rows: int) -> Places:
    """Equal values give equal digests in any type, and a null column counts as an absent one."""
    total = np.zeros(rows, np.uint64)
    for name, array in columns.items():
        hashes = hash_values(array) + hash_values(pa.array([name]))
        if pa.types.is_floating(array.type):  # -0 has the text of 0, and is another value.
            floats = array.to_numpy(zero_copy_only=False)
            hashes += (floats == 0) & np.signbit(floats)
        hashes = mix(hashes)
        total += hashes * array.is_valid().to_numpy(zero_copy_only=False)
    return total.view(np.int64)
