"""Excel 5 to 2003, after [MS-XLS]."""

import struct
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from leadline.model.errors import DatasetError
from leadline.sources.documents.pieces import (
    AUTHOR,
    CELLS,
    ENCRYPTED,
    METADATA,
    Part,
    Piece,
    Text,
    labelled,
)
from leadline.sources.documents.sheets import header_text, number_text, row_texts
from leadline.sources.documents.storage import Storage, loose_text, old_text, pictures

_BEGIN, _END, _CONTINUE, _PASSWORD = 0x809, 0x0A, 0x3C, 0x2F
_SHEET, STRINGS, _DRAWINGS = 0x85, 0xFC, 0xEB
SHARED, _LABEL, _RICH_LABEL, _RESULT = 0xFD, 0x204, 0xD6, 0x207
_NUMBER, _SHORT, SHORTS, _FORMULA, _FLAG_OR_ERROR = 0x203, 0x27E, 0xBD, 6, 0x205
_HEADER, _FOOTER, _NOTE, _TEXT_BOX, _CHART_TEXT = 0x14, 0x15, 0x1C, 0x1B6, 0x100D
_LINK, _MORE_HEADERS, _LINKED_CELLS, _OBJECT = 0x1B8, 0x89C, 0x5A, 0x5D
CELLS_WITH_VALUES = (SHARED, _LABEL, _RICH_LABEL, _NUMBER, _SHORT, _FORMULA, _FLAG_OR_ERROR)
_IS_WIDE, _HAS_PHONETICS, _HAS_RUNS = 1, 4, 8


class BiffRecord(NamedTuple):
    kind: int
    chunks: list[bytes]
    """Its body, and those of the records that continue it."""


class _Cursor:
    """Reads across chunks. A string that is cut says anew how wide its characters are."""

    def __init__(self, chunks: list[bytes], at: int) -> None:
        self._chunks = iter(chunks)
        self._chunk, self._at = next(self._chunks), at

    def has_more(self) -> bool:
        while self._at >= len(self._chunk):
            if (following := next(self._chunks, None)) is None:
                return False
            self._chunk, self._at = following, self._at - len(self._chunk)
        return True

    def number(self, size: int) -> int:
        if not self.has_more():
            raise EOFError
        self._at += size
        return int.from_bytes(self._chunk[self._at - size : self._at], "little")

    def string(self, length: int | None = None) -> str:
        length = self.number(2) if length is None else length
        flags = self.number(1)
        runs = self.number(2) if flags & _HAS_RUNS else 0
        phonetics = self.number(4) if flags & _HAS_PHONETICS else 0
        text = self._characters(length, flags)
        while len(text) < 2 * length:
            text += self._characters(length - len(text) // 2, self.number(1))
        self._at += 4 * runs + phonetics
        return text.decode("utf-16-le", "replace")

    def _characters(self, most: int, flags: int) -> bytes:
        found = self._chunk[self._at : self._at + (most << (flags & _IS_WIDE))]
        self._at += len(found)
        return found if flags & _IS_WIDE else found.decode("latin-1").encode("utf-16-le")


def read(storage: Storage) -> Iterator[Piece]:
    workbook, *sheets = substreams(storage.read("Workbook"))
    strings: list[str] = []
    for kind, chunks in workbook:
        if kind == STRINGS:
            strings += shared_texts(chunks)
        elif kind == _SHEET:
            yield Text(METADATA, _Cursor(chunks, 7).string(chunks[0][6]))
    for number, sheet in enumerate(sheets, 1):
        rows = ((text for _, text in row) for _, row in groupby(_cells(sheet, strings), _row))
        yield Part(f"sheet {number}", [Part(CELLS, row_texts(rows, storage.budget))])
        yield Part(f"sheet {number}", _around_cells(sheet))
    yield Part("cached data", _around_cells(workbook))
    yield from pictures(b"".join(b"".join(r.chunks) for r in workbook if r.kind == _DRAWINGS))


def shared_texts(chunks: list[bytes]) -> Iterator[str]:
    cursor = _Cursor(chunks, 8)
    while cursor.has_more():
        yield cursor.string()


def read_before_97(storage: Storage) -> Iterator[Piece]:
    """The records are the same, but each holds its own text, in a code page."""
    workbook, *sheets = substreams(storage.read("Book"))
    names = (chunks[0][7:] for kind, chunks in workbook if kind == _SHEET)
    yield Text(METADATA, old_text(b"\n".join(names)))
    for number, sheet in enumerate(sheets, 1):
        rows = (b"\t".join(text for _, text in row) for _, row in groupby(_old_cells(sheet), _row))
        yield Part(f"sheet {number}", [Text(CELLS, old_text(b"\n".join(rows)))])
        yield Part(f"sheet {number}", _old_around_cells(sheet))


def _old_cells(sheet: list[BiffRecord]) -> Iterator[tuple[bytes, bytes]]:
    row = b""
    for kind, (body, *_) in sheet:
        if kind == _RESULT:
            yield row, body[2:]
        elif kind in (_LABEL, _RICH_LABEL):
            yield (row := body[:2]), body[8 : 8 + int.from_bytes(body[6:8], "little")]
        elif kind in (_NUMBER, _FORMULA, _SHORT, SHORTS):
            yield (row := body[:2]), "\t".join(map(number_text, _numbers(kind, body))).encode()


def _old_around_cells(sheet: list[BiffRecord]) -> Iterator[Piece]:
    for kind, chunks in sheet:
        if kind in (_HEADER, _FOOTER):
            yield header_text(old_text(chunks[0][1:]))
        elif kind == _NOTE:
            yield Text("comments and text boxes", old_text(chunks[0][6:]))
        elif kind in (_OBJECT, _CHART_TEXT):
            yield Text("comments and text boxes", loose_text(b"".join(chunks)))


def substreams(content: bytes) -> Iterator[list[BiffRecord]]:
    """The workbook's own records, then each sheet's. A chart nests inside its sheet."""
    records: list[BiffRecord] = []
    at = depth = 0
    while depth or content[at : at + 2] == b"\x09\x08":
        kind, length = struct.unpack_from("<HH", content, at)
        body, at = content[at + 4 : at + 4 + length], at + 4 + length
        if kind == _PASSWORD:
            raise DatasetError(ENCRYPTED)
        if kind == _CONTINUE:
            records[-1].chunks.append(body)
        else:
            records.append(BiffRecord(kind, [body]))
        depth += (kind == _BEGIN) - (kind == _END)
        if not depth:
            yield records
            records = []
    if b"\x09\x08\x10\0\0\x06" in content[at:]:
        raise ValueError("a sheet lies out of line")


def _row(cell: tuple[bytes, object]) -> bytes:
    return cell[0]


def _cells(sheet: list[BiffRecord], strings: list[str]) -> Iterator[tuple[bytes, str]]:
    row = b""
    for kind, chunks in sheet:
        body = chunks[0]
        if kind == _RESULT:  # It follows its formula.
            yield row, _Cursor(chunks, 0).string()
        elif kind in (SHARED, _LABEL, _NUMBER, _FORMULA, _SHORT, SHORTS):
            row = body[:2]
            if kind == SHARED:
                yield row, strings[struct.unpack_from("<I", body, 6)[0]]
            elif kind == _LABEL:
                yield row, _Cursor(chunks, 6).string()
            else:
                yield row, "\t".join(map(number_text, _numbers(kind, body)))


def _numbers(kind: int, body: bytes) -> list[float]:
    if kind in (_SHORT, SHORTS):
        return [_short_number(body[at : at + 4]) for at in range(6, len(body) - 3, 6)]
    return [] if body[12:14] == b"\xff\xff" else list(struct.unpack_from("<d", body, 6))


def _short_number(content: bytes) -> float:
    bits = int.from_bytes(content, "little", signed=True)
    number = bits >> 2 if bits & 2 else struct.unpack("<d", struct.pack("<4xi", bits & ~3))[0]
    return float(number) / (100 if bits & 1 else 1)


def _around_cells(records: list[BiffRecord]) -> Iterator[Piece]:
    for kind, chunks in records:
        if kind in (_HEADER, _FOOTER) and chunks[0]:
            yield header_text(_Cursor(chunks, 0).string())
        elif kind == _MORE_HEADERS:
            yield header_text(loose_text(chunks[0][38:]))
        elif kind == _TEXT_BOX and len(chunks) > 1:
            (length,) = struct.unpack_from("<H", chunks[0], 10)
            yield Text("comments and text boxes", _Cursor(chunks[1:], 0).string(length))
        elif kind == _NOTE:
            yield labelled([(AUTHOR, _Cursor(chunks, 8).string())])
        elif kind == _CHART_TEXT:
            yield Text("charts", _Cursor(chunks, 3).string(chunks[0][2]))
        elif kind in (_LINK, _LINKED_CELLS):
            yield Text("links", loose_text(chunks[0]))
