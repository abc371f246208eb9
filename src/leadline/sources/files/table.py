"""What a format finds in a file: tables, and the text outside them, which is a document."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, ClassVar, Generic, TypeVar

import pyarrow as pa

from leadline.arrays.types import column_type
from leadline.model.datasets import Column, Dataset
from leadline.model.errors import DatasetError
from leadline.model.reading import ReadLog
from leadline.sources.base import DOCUMENT_SCHEMA
from leadline.sources.documents import limits
from leadline.sources.documents.extract import read_document, refuse_document
from leadline.sources.documents.ocr import Ocr, OnPage
from leadline.sources.encodings import TextEncoding
from leadline.sources.files.file import File
from leadline.sources.limits import Limit

BatchT = TypeVar("BatchT")

BATCH_ROWS = 131_072
KEPT_BYTES = 256 << 20
"""Of the rows that are held from one pass over a file to the next."""
SPLIT_BYTES = 48 << 20
_LINES_A_ROW = 10_000
_UTF8 = TextEncoding("utf-8")
EMPTY_ROWS = "Empty rows skipped"
REPEATED_HEADERS = "Repeated header rows skipped"
UNPARSED_ROWS = "Rows that could not be parsed, and are left out"
OUTSIDE_RECORDS = "outside the records"

NEVER_FILLED = "null"
"""The native type of a field of records that has no value anywhere."""


@dataclass(frozen=True)
class Field:
    """A column as a file has it."""

    name: str
    type: pa.DataType = field(default_factory=pa.string)
    native_type: str = ""
    untyped: bool = True
    comment: str | None = field(default=None, compare=False)

    @cached_property
    def column(self) -> Column:
        kind = column_type(self.type)
        return Column(self.name, kind, self.native_type, self.comment, untyped=self.untyped)


@dataclass(frozen=True, kw_only=True)
class Table(ABC):
    """Picklable, and all that is needed to read its rows."""

    title: ClassVar[str]
    """The format's name, for people."""
    is_columnar: ClassVar[bool] = False
    is_collectable: ClassVar[bool] = True
    declares_types: ClassVar[bool] = False
    """`complete` only checks them, and without it `read` fails on a value that is unfit."""
    has_optional_fields: ClassVar[bool] = False
    """Files of one kind may differ widely in the fields that they happen to hold."""

    file: File
    fields: tuple[Field, ...]
    sheet: str | None = None
    """Its name in a file that can hold several."""
    namespace: tuple[str, ...] = ()
    """Its database and schema, in a file that has such."""
    position: int = 1
    """Among the tables that lie below or beside each other in its sheet or text."""
    first_cells: Sequence[str] = ()
    """Its header or its first row of data, where it could be either."""
    layout: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    encoding: TextEncoding = _UTF8
    """Of a table that is stored as text."""

    @property
    def all_notes(self) -> tuple[str, ...]:
        return (*self.notes, *self.encoding.notes)

    @property
    def version(self) -> str:
        """Changes when the rows do."""
        return self.file.version

    @property
    def size(self) -> int:
        """In bytes: its own share of the file, where that is known."""
        return self.file.size

    @property
    def sql_dialect(self) -> str | None:
        """SQLGlot's name for the database that it comes from."""
        return None

    def complete(self, room: int) -> Table:
        """Adds what only a full read can tell. Up to `room` bytes of rows may be cached."""
        return self

    def named_as(self, first: Table) -> Table:
        """For a table without a header: takes the column names of the file that it continues."""
        return self

    def parts(self) -> Sequence[Any]:
        """Picklable stretches that hold each row once, in order."""
        return [None]

    @abstractmethod
    def read(self, part: Any, columns: Sequence[str], log: ReadLog) -> Iterator[pa.RecordBatch]:
        """The caller picks, orders and casts the columns, and fills in those that a batch lacks."""

    def is_coded(self, column: str) -> bool:
        """Whether the column is text that is stored as numbers into a short list of values."""
        return False

    def read_codes(self, column: str, log: ReadLog) -> Iterator[pa.DictionaryArray]:
        """All rows of a column that `is_coded`."""
        raise NotImplementedError

    def count_rows(self) -> int | None:
        return None

    def guess_rows(self) -> int | None:
        return None

    def declare(self, dataset: Dataset) -> Dataset:
        """Adds the keys and comments that the file declares. A parent's path starts in the file."""
        return dataset


class KeptRows(Generic[BatchT]):
    """What a pass over a table has read, held for the next read in this process."""

    def __init__(self) -> None:
        self._passes: list[tuple[list[BatchT], ReadLog]] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return KeptRows, ()

    def keep(self, batches: list[BatchT], log: ReadLog) -> None:
        self._passes = [(batches, log)]

    def take(self, log: ReadLog) -> list[BatchT] | None:
        """Only the first to ask gets them."""
        try:
            batches, own_log = self._passes.pop()
        except IndexError:
            return None
        log.absorb(own_log)
        return batches


def placed(inner: Dataset, dataset: Dataset) -> Dataset:
    """A table as its own database lists it, at the place that its file gives it."""
    return replace(
        inner,
        source=dataset.source,
        path=dataset.path,
        name=dataset.name,
        schema=dataset.schema,
        layout={**inner.layout, **dataset.layout},
        hidden_values=dataset.hidden_values,
    )


@dataclass(frozen=True)
class DocumentText:
    """A document: a whole file, or what lies outside its tables."""

    file: File
    outside: Callable[[], Iterator[pa.RecordBatch]] | None = None
    """Picklable. Without it, the whole file is read."""
    notes: tuple[str, ...] = ()
    problem: str | None = None
    """Why it cannot be searched at all."""

    @classmethod
    def unread(cls, file: File, reason: str) -> DocumentText:
        return cls(file, notes=(reason,), problem=reason)


Found = Table | DocumentText


def read_text(text: DocumentText, ocr: Ocr | None, on_page: OnPage) -> Iterator[pa.RecordBatch]:
    file = text.file
    if text.problem:
        yield from refuse_document(text.problem)
    elif text.outside:
        with file.reading():
            yield from text.outside()
    elif file.size > limits.MAX_FILE_BYTES:
        yield from refuse_document(limits.TOO_LARGE)
    else:
        try:
            with file.reading():
                content = b"".join(
                    Limit(limits.MAX_FILE_BYTES, limits.TOO_LARGE).capped(file.blocks())
                )
        except DatasetError as error:
            yield from refuse_document(str(error))
        else:
            yield from read_document(file.unpacked_name, content, ocr=ocr, on_page=on_page)


def text_rows(place: str, lines: Iterable[str]) -> Iterator[pa.RecordBatch]:
    """The lines of one place, as a document's rows."""
    left = iter(lines)
    while some := list(islice(left, _LINES_A_ROW)):
        columns = [[place], ["\n".join(some).encode(errors="replace")], [None]]
        yield pa.record_batch(columns, schema=DOCUMENT_SCHEMA)
