"""Reads a document, and every file inside it, as rows of place, text and problem."""

import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import filterfalse

import pyarrow as pa

from leadline.model.errors import DatasetError, LeadlineError, is_debugging
from leadline.sources.base import DOCUMENT_SCHEMA
from leadline.sources.documents import limits
from leadline.sources.documents.formats import EXTENSIONS, extension, reader_for
from leadline.sources.documents.pieces import (
    CELLS,
    DAMAGED,
    METADATA,
    PICTURE,
    Inner,
    Part,
    Piece,
    Text,
    Unread,
    may_be_personal,
    within,
)

_BATCH_CHARACTERS = 4 << 20
_BATCH_ROWS = 4096
_WHOLE = "document"
# Typesetting that a reader does not see, and that would hide a value from a pattern.
_PLAIN = str.maketrans(
    dict.fromkeys("\xa0\u2007\u2009\u202f\0", " ")
    | dict.fromkeys("\u2010\u2011\u2012", "-")
    | dict.fromkeys("\v\f\r\u2028\u2029", "\n")
    | dict.fromkeys("\xad\u200b\u2060\ufeff", "")
)

Row = Text | Unread


def is_document(name: str) -> bool:
    """Whether the name is that of a format that is read. Workbooks are also tables."""
    return extension(name) in EXTENSIONS


def read_document(name: str, content: bytes, *, cells: bool = True) -> Iterator[pa.RecordBatch]:
    """Never raises: what could not be searched is a row with a problem.

    Without `cells`, a workbook gives only what lies outside its cells, and of its properties
    only those that may be personal.
    """
    if len(content) > limits.MAX_FILE_BYTES:
        return refuse_document(limits.TOO_LARGE)
    reading = _Reading(limits.Budget(len(content)), name, cells=cells)
    rows = _guarded("", reading.file(Inner.of("", name, content)))
    return _batches(rows if cells else filterfalse(_is_plain_property, rows))


def refuse_document(reason: str) -> Iterator[pa.RecordBatch]:
    """The rows of a document that is not even fetched."""
    return _batches([Unread("", reason)])


@dataclass
class _Reading:
    """Flattens the pieces of one file."""

    budget: limits.Budget
    name: str
    depth: int = 0
    cells: bool = True
    has_text: bool = False
    has_illustration: bool = False
    has_problem: bool = False

    def file(self, file: Inner) -> Iterator[Row]:
        if self.depth > limits.MAX_NESTING:
            raise DatasetError(limits.TOO_DEEP)
        content = file.unpack()
        read = reader_for(self.name, content, file.is_illustration)
        for row in self._rows(read(content, self.budget), self.cells):
            self.has_problem |= isinstance(row, Unread)
            self.has_text |= isinstance(row, Text) and not row.place.endswith(METADATA)
            yield row
        if self.has_illustration and not (self.has_text or self.has_problem):
            yield Unread("", PICTURE)

    def _rows(self, pieces: Iterable[Piece], cells: bool) -> Iterator[Row]:
        for piece in pieces:
            if isinstance(piece, Inner):
                yield from self._inner(piece)
            elif not cells and piece.place.endswith(CELLS):
                self.has_text = True
            elif isinstance(piece, Part):
                is_embedded = piece.place.startswith("embedded")
                yield from _guarded(piece.place, self._rows(piece.pieces, cells or is_embedded))
            elif isinstance(piece, Unread) or piece.text.strip():
                yield piece

    def _inner(self, file: Inner) -> Iterator[Row]:
        self.budget.count_file()
        self.has_illustration |= file.is_illustration
        name = self.name.rpartition(".")[0] if file.name is None else file.name
        # A known extension helps to find the file, and tells nothing of a person.
        is_typed = file.name and file.place and is_document(name)
        place = f"{file.place} ({extension(name)})" if is_typed else file.place
        return _guarded(place, _Reading(self.budget, name, self.depth + 1).file(file))


def _is_plain_property(row: Row) -> bool:
    return row.place.endswith(METADATA) and not (
        isinstance(row, Text) and may_be_personal(row.text)
    )


def _guarded(place: str, rows: Iterator[Row]) -> Iterator[Row]:
    try:
        for row in rows:
            yield replace(row, place=within(place, row.place))
    except LeadlineError as error:
        yield Unread(place, str(error))
    except Exception:  # Parsers of foreign bytes fail in every way, and quote what they read.
        if is_debugging():
            traceback.print_exc()
        yield Unread(place, DAMAGED)


def _batches(rows: Iterable[Row]) -> Iterator[pa.RecordBatch]:
    held: list[tuple[str, bytes | None, str | None]] = []
    characters = 0
    for row in rows:
        if isinstance(row, Unread):
            held.append((row.place or _WHOLE, None, row.reason))
        else:
            text = row.text.replace("\r\n", "\n").translate(_PLAIN)
            held.append((row.place or _WHOLE, text.encode(errors="replace"), None))
            characters += len(text)
        if characters >= _BATCH_CHARACTERS or len(held) >= _BATCH_ROWS:
            yield pa.record_batch(list(zip(*held, strict=True)), schema=DOCUMENT_SCHEMA)
            held, characters = [], 0
    if held:
        yield pa.record_batch(list(zip(*held, strict=True)), schema=DOCUMENT_SCHEMA)
