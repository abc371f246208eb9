"""SAS, SPSS and Stata files, read by ReadStat. Their labels become comments."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import pyarrow as pa

from leadline.model.datasets import Dataset
from leadline.model.errors import DatasetError, MissingExtraError
from leadline.model.reading import ReadLog
from leadline.model.wording import some
from leadline.sources import limits
from leadline.sources.files.file import File
from leadline.sources.files.formats.decoded import MISSING_ROWS, DecodedTable
from leadline.sources.files.names import column_names
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import Field, Found, Table
from leadline.sources.signatures import identify

try:
    import pyreadstat
except ImportError:
    raise MissingExtraError("Reading SAS, SPSS and Stata files", "statistics") from None

_KINDS = {
    "sas7bdat": "SAS",
    "xport": "SAS transport",
    "sav": "SPSS",
    "por": "SPSS portable",
    "dta": "Stata",
}
"""By the names of their signatures, which are also those of pyreadstat's readers."""
_CHUNK_CELLS = 4_000_000
_CHUNK_BYTES = 256 << 20
"""A compressed file is decoded from its start for each chunk, so chunks are large."""
_SHOWN = 5
_LOCK = threading.Lock()
"""pyreadstat keeps the file that it reads in a global."""
_ENCODING = "Its text is not in the encoding that it declares. Set `encoding` under `files`."


@dataclass(frozen=True)
class _Reader:
    file: File
    kind: str
    encoding: str | None

    def read(self, **options: Any) -> tuple[dict[str, Any], Any]:
        """Codes that SPSS declares missing, such as 99 for "refused", are kept."""
        options |= {"user_missing": True} if self.kind == "sav" else {}
        options |= {"encoding": self.encoding} if self.encoding and self.kind != "por" else {}
        read = getattr(pyreadstat, f"read_{self.kind}")
        try:
            with _LOCK, self.file.open() as stream:
                return read(stream, output_format="dict", **options)  # type: ignore[no-any-return]
        except pyreadstat.ReadstatError as error:
            if "encoding" in str(error):
                raise DatasetError(_ENCODING) from None
            raise


@dataclass(frozen=True, kw_only=True)
class StatisticsTable(DecodedTable):
    title = "SAS, SPSS or Stata"

    reader: _Reader
    rows: int | None
    """As its header counts them."""
    chunk_rows: int
    comment: str | None

    def decode(self, log: ReadLog) -> Iterator[Sequence[pa.Array]]:
        done = 0
        for offset in count(0, self.chunk_rows):
            columns, _ = self.reader.read(row_offset=offset, row_limit=self.chunk_rows)
            arrays = list(map(_array, columns.values()))
            if rows := len(arrays[0]):
                yield arrays
            done += rows
            if rows < self.chunk_rows or done == self.rows:
                break
        if self.rows and done < self.rows:
            log.add(MISSING_ROWS, self.rows - done, lost_rows=True)

    def declare(self, dataset: Dataset) -> Dataset:
        return replace(dataset, comment=self.comment)


@dataclass(frozen=True, kw_only=True)
class ValueLabels(Table):
    """What codes stand for. These are data, and may be people's names, so they are no comments."""

    title = StatisticsTable.title
    is_collectable = False

    labels: pa.RecordBatch

    def read(self, part: None, columns: Sequence[str], log: ReadLog) -> Iterator[pa.RecordBatch]:
        yield self.labels


def inspect(file: File, options: FileOptions) -> list[Found]:
    if not (kind := identify(file.head(), _KINDS)):
        raise DatasetError("The file is damaged or encrypted, or is not from SAS, SPSS or Stata.")
    reader = _Reader(file, kind, options.encoding)
    _, about = reader.read(metadataonly=True)
    own = about.column_names
    limits.COLUMNS.check(len(own))
    width = sum(about.variable_storage_width.get(name) or 8 for name in own)
    names = dict(zip(own, column_names(own), strict=True))
    table = StatisticsTable(
        file=file,
        fields=tuple(_field(about, *pair) for pair in names.items()),
        layout={"format": _KINDS[kind]},
        notes=tuple(_notes(about)),
        reader=reader,
        rows=about.number_rows,
        chunk_rows=max(min(_CHUNK_CELLS // len(own), _CHUNK_BYTES // width), 1),
        comment=_comment(about.file_label),
    )
    labels = [
        {"variable": names[name], "value": _code(value), "label": label}
        for name, labelled in about.variable_value_labels.items()
        for value, label in labelled.items()
    ]
    if not labels:
        return [table]
    batch = pa.RecordBatch.from_pylist(labels)
    fields = tuple(Field(name, untyped=False) for name in batch.schema.names)
    sheet = f"{file.stem}_labels"
    return [table, ValueLabels(file=file, fields=fields, sheet=sheet, labels=batch)]


def _field(about: Any, own: str, name: str) -> Field:
    stored = about.readstat_variable_types[own]
    kind = pa.string() if stored == "string" else pa.float64()
    native = about.original_variable_types.get(own) or stored
    return Field(name, kind, native, False, _comment(about.column_names_to_labels.get(own)))


def _comment(label: str | None) -> str | None:
    return (label or "").strip() or None


def _notes(about: Any) -> Iterator[str]:
    if coded := list(about.missing_ranges):
        yield f"Codes that SPSS counts as missing are kept as values, in {some(coded, _SHOWN)}."


def _code(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _array(values: Any) -> pa.Array:
    """These programs keep whole numbers as floats, and a missing text as an empty one."""
    array = pa.array(values, from_pandas=True)
    if pa.types.is_string(array.type):
        return pa.array([value or None for value in array.to_pylist()], pa.string())
    if pa.types.is_floating(array.type):
        with suppress(pa.ArrowInvalid):
            whole = array.cast(pa.int64())
            whole.cast(pa.float64())  # It fails past the integers that a float holds exactly.
            return whole
    return array
