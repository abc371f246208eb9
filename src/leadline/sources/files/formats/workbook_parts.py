"""What calamine does not tell of a workbook: its number formats, and how large its sheets are.

calamine builds the whole range of a sheet, with a copy of a shared text in each of its cells, and
aborts the process where memory runs out. So the sheets are measured first.
"""

import re
import struct
import zipfile
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from io import BytesIO
from itertools import dropwhile, islice, product
from typing import Any, NamedTuple

import olefile
from lxml import etree
from pyxlsb2 import recordtypes as xlsb
from pyxlsb2.recordreader import RecordReader
from pyxlsb2.records import CellRecord

from leadline.model.errors import DatasetError
from leadline.sources import limits
from leadline.sources.documents import xls
from leadline.sources.documents.markup import SAFE_XML, xml_tree
from leadline.sources.files.formats.number_formats import code_format, format_of_shown
from leadline.sources.signatures import identify

Place = tuple[int, int]
"""A row and a column, from 0."""

_CELL_BYTES = 32
"""What calamine takes for any cell."""


class _Size(NamedTuple):
    """Of the cells that calamine holds at once."""

    spanned: int = 0
    filled: int = 0
    text: int = 0

    @classmethod
    def of(cls, rows: Sequence[int], columns: Sequence[int], text: int = 0) -> "_Size":
        """From the row and the column of each filled cell."""
        spanned = (max(rows) - min(rows) + 1) * (max(columns) - min(columns) + 1) if rows else 0
        return cls(spanned, len(rows), text)

    @classmethod
    def total(cls, sizes: Iterable["_Size"]) -> "_Size":
        return cls(*map(sum, zip(*sizes, strict=True)))


class WorkbookParts(ABC):
    def __init__(self, content: bytes) -> None:
        self._content, self._unpacked = content, limits.unpacked(len(content))
        self._text_limit = min(self._unpacked, limits.SHEET_TEXT, key=lambda own: own.most)

    def check_sizes(self) -> None:
        for size in self._sizes():
            self._text_limit.check(size.text)
            self._unpacked.check(size.filled * _CELL_BYTES)
            limits.EMPTY_CELLS.check(size.spanned - size.filled)

    @abstractmethod
    def code_formats(self, sheet: int) -> dict[Place, str]:
        """The cells whose format pads a number with zeros or parts its digits, as of a postcode."""

    def merged_cells(self, sheet: int) -> list[tuple[Place, Place]] | None:
        """The first and the last cell of each range. None where calamine tells them."""
        return None

    @abstractmethod
    def _sizes(self) -> Iterator[_Size]:
        """It may leave out a sheet that is surely small."""


def workbook_parts(content: bytes) -> WorkbookParts:
    if identify(content, ["compound"]):
        return _Xls(content)
    archive = zipfile.ZipFile(BytesIO(content))
    unpacked, names = sum(entry.file_size for entry in archive.infolist()), archive.namelist()
    limits.unpacked(len(content)).check(unpacked)
    limits.WHOLE_FILE.check(unpacked)
    kind = _Ods if "content.xml" in names else _Xlsb if "xl/workbook.bin" in names else _Xlsx
    return kind(content, archive)


class _Zipped(WorkbookParts):
    def __init__(self, content: bytes, archive: zipfile.ZipFile) -> None:
        super().__init__(content)
        self._archive = archive

    def _part(self, ending: str) -> bytes:
        """Nothing if there is none."""
        names = (name for name in self._archive.namelist() if name.lower().endswith(ending))
        return next(map(self._archive.read, names), b"")

    def _sheets(self, extension: str) -> Iterator[bytes]:
        named = re.compile(rf"(?i).*sheets[/\\][^/\\]*\.{extension}")
        return map(self._archive.read, filter(named.fullmatch, self._archive.namelist()))

    def _linked(self, workbook: str, key: str) -> bytes:
        links = xml_tree(self._part(f"/{workbook}.rels"))
        target = next(link.get("Target") for link in links if link.get("Id") == key)
        return self._part(target.lstrip("/").lower())


class _Xlsx(_Zipped):
    _CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')
    _STYLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*? s="(\d+)"')
    _SHARED_CELL = re.compile(rb't="s"[^>]*>\s*<(?:\w+:)?v>(\d+)')
    _FAR_CELL = re.compile(rb' r="(?:[A-Z]{3}\d|[A-Z]+\d{6})')
    _WIDE, _LONG = re.compile(rb' r="[A-Z]{2}\d'), re.compile(rb' r="[A-Z]+\d{5}')
    """With no far cell, and not both of these, a sheet spans at most 7 million cells."""

    def code_formats(self, sheet: int) -> dict[Place, str]:
        if not self._codes:
            return {}
        entry = xml_tree(self._part("xl/workbook.xml")).findall("{*}sheets/*")[sheet]
        [key] = (value for name, value in entry.attrib.items() if name.endswith("}id"))
        cells = (c.groups() for c in self._STYLED_CELL.finditer(self._linked("workbook.xml", key)))
        codes = self._codes
        return {(int(row) - 1, _column(name)): codes[s] for name, row, s in cells if s in codes}

    @cached_property
    def _codes(self) -> dict[bytes, str]:
        """By the number of a style."""
        styles = xml_tree(self._part("xl/styles.xml") or b"<none/>")
        given = {f.get("numFmtId"): f.get("formatCode") for f in styles.iterfind("{*}numFmts/*")}
        formats = (given.get(style.get("numFmtId")) for style in styles.iterfind("{*}cellXfs/*"))
        return {b"%d" % style: code for style, code in _codes(formats).items()}

    def _sizes(self) -> Iterator[_Size]:
        texts = re.split(rb"<(?:\w+:)?si\b", self._part("sharedstrings.xml"))[1:]
        lengths = [len(text) - len("><t></t></si>") for text in texts]
        longest = max(lengths, default=0)
        for sheet in self._sheets("xml"):
            if longest * len(sheet) // len('<c t="s"><v>0</v></c>') > self._text_limit.most:
                shared = (int(cell[1]) for cell in self._SHARED_CELL.finditer(sheet))
                yield _Size(text=_shared_text(shared, lengths))
            if self._FAR_CELL.search(sheet) or (
                self._WIDE.search(sheet) and self._LONG.search(sheet)
            ):
                rows, columns = defaultdict[bytes, int](int), set()
                for cell in self._CELL.finditer(sheet):
                    columns.add(cell[1])
                    rows[cell[2]] += 1
                size = _Size.of(list(map(int, rows)), list(map(_column, columns)))
                yield size._replace(filled=sum(rows.values()))


class _Xlsb(_Zipped):
    def code_formats(self, sheet: int) -> dict[Place, str]:
        records = list(RecordReader(self._part("xl/styles.bin")))
        given = {record.fmtId: record.fmtCode for kind, record in records if kind == xlsb.FMT}
        of_cells = dropwhile(lambda each: each[0] != xlsb.BEGIN_CELL_XFS, records)
        formats = (given.get(record.numFmtId) for kind, record in of_cells if kind == xlsb.XF)
        if not (codes := _codes(formats)):
            return {}
        workbook = RecordReader(self._part("xl/workbook.bin"))
        keys = (record.rId for kind, record in workbook if kind == xlsb.BUNDLE_SH)
        cells = self._cells(self._linked("workbook.bin", next(islice(keys, sheet, None))))
        return {(row, cell.c): codes[cell.style] for row, cell in cells if cell.style in codes}

    def _sizes(self) -> Iterator[_Size]:
        texts = RecordReader(self._part("sharedstrings.bin"))
        lengths = [len(record.t) for kind, record in texts if kind == xlsb.SST_ITEM]
        for sheet in self._sheets("bin"):
            rows, columns, shared = [], [], []
            for row, cell in self._cells(sheet):
                rows.append(row)
                columns.append(cell.c)
                if cell.brt == xlsb.CELL_ISST:
                    shared.append(cell.v)
            yield _Size.of(rows, columns, _shared_text(shared, lengths))

    @staticmethod
    def _cells(sheet: bytes) -> Iterator[tuple[int, CellRecord]]:
        """Each filled one, with its row."""
        row = 0
        for kind, record in RecordReader(sheet):
            if kind == xlsb.ROW_HDR:
                row = record.r
            elif isinstance(record, CellRecord) and kind != xlsb.CELL_BLANK:
                yield row, record
            elif kind == xlsb.END_SHEET_DATA:
                return


class _OdsSurvey(NamedTuple):
    size: _Size
    codes: dict[int, list[tuple[range, range, str]]]
    """By sheet: the rows, the columns and the format of each run of cells that show a code."""
    merged: dict[int, list[tuple[Place, Place]]]


class _Ods(_Zipped):
    """calamine reads all its sheets at once."""

    _TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
    _OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
    _TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"

    def code_formats(self, sheet: int) -> dict[Place, str]:
        runs = self._survey.codes[sheet]
        return {place: code for rows, columns, code in runs for place in product(rows, columns)}

    def merged_cells(self, sheet: int) -> list[tuple[Place, Place]]:
        return self._survey.merged[sheet]

    def _sizes(self) -> Iterator[_Size]:
        yield self._survey.size

    @cached_property
    def _survey(self) -> _OdsSurvey:
        edges: dict[int, tuple[set[int], set[int]]] = defaultdict(lambda: (set(), set()))
        codes, merged, filled, text = defaultdict(list), defaultdict(list), 0, 0
        for sheet, rows, columns, cell in self._runs():
            edges[sheet][0].update((rows[0], rows[-1]))
            edges[sheet][1].update((columns[0], columns[-1]))
            shown, count = "".join(cell.itertext()), len(rows) * len(columns)
            spaces = (int(s.get(f"{self._TEXT}c", 1)) for s in cell.iter(f"{self._TEXT}s"))
            own = len(shown) + len(cell.get(f"{self._OFFICE}string-value", "")) + sum(spaces)
            filled, text = filled + count, text + own * count
            if "float" in cell.values() and (code := format_of_shown(shown)):
                codes[sheet].append((rows, columns, code))
            if width := int(cell.get(f"{self._TABLE}number-columns-spanned", 0)):
                merged[sheet].append(((rows[0], columns[0]), (rows[0], columns[0] + width - 1)))
        spanned = sum(_Size.of(list(rows), list(columns))[0] for rows, columns in edges.values())
        return _OdsSurvey(_Size(spanned, filled, text), codes, merged)

    def _runs(self) -> Iterator[tuple[int, range, range, Any]]:
        """Each filled cell, with its sheet and the rows and columns that repeat it."""
        sheet = top = 0
        tags = f"{self._TABLE}table-row", f"{self._TABLE}table"
        with self._archive.open("content.xml") as stream:
            for _, row in etree.iterparse(stream, tag=tags, **SAFE_XML):
                if row.tag == tags[1]:
                    sheet, top = sheet + 1, 0
                    continue
                repeats = int(row.get(f"{self._TABLE}number-rows-repeated", 1))
                rows, left = range(top, top := top + repeats), 0
                for cell in row:
                    repeats = int(cell.get(f"{self._TABLE}number-columns-repeated", 1))
                    columns = range(left, left := left + repeats)
                    if rows and columns and (len(cell) or cell.get(f"{self._OFFICE}value-type")):
                        yield sheet, rows, columns, cell
                row.clear()


class _Xls(WorkbookParts):
    """Excel 97 to 2003. calamine reads all its sheets at once."""

    _FORMAT, _STYLE = 0x41E, 0xE0

    def code_formats(self, sheet: int) -> dict[Place, str]:
        workbook, *sheets = self._substreams
        given = {
            body[:2]: body[5:].decode("utf-16-le" if body[4] & 1 else "latin-1", "replace")
            for kind, (body, *_) in workbook
            if kind == self._FORMAT and body[4:]
        }
        styles = (body[2:4] for kind, (body, *_) in workbook if kind == self._STYLE)
        if not (codes := _codes(map(given.get, styles))) or sheet >= len(sheets):
            return {}
        return {(r, c): codes[style] for r, c, style in _cells(sheets[sheet]) if style in codes}

    def _sizes(self) -> Iterator[_Size]:
        workbook, *sheets = self._substreams
        tables = (chunks for kind, chunks in workbook if kind == xls.STRINGS)
        lengths = [len(text) for chunks in tables for text in xls.shared_texts(chunks)]

        def size(sheet: list[xls.BiffRecord]) -> _Size:
            bodies = (chunks[0] for kind, chunks in sheet if kind == xls.SHARED)
            shared = (int.from_bytes(body[6:10], "little") for body in bodies)
            rows, columns, _ = list(zip(*_cells(sheet), strict=True)) or ((), (), ())
            return _Size.of(rows, columns, _shared_text(shared, lengths))

        yield _Size.total(map(size, sheets))

    @cached_property
    def _substreams(self) -> list[list[xls.BiffRecord]]:
        """The workbook's own records, and then each sheet's. Other files have none."""
        with olefile.OleFileIO(BytesIO(self._content)) as storage:
            stream = storage.openstream("Workbook").read() if storage.exists("Workbook") else b""
        found: list[list[xls.BiffRecord]] = []
        with suppress(DatasetError, ValueError, struct.error):  # calamine names what is wrong.
            found.extend(xls.substreams(stream))
        return found or [[]]


def _cells(sheet: list[xls.BiffRecord]) -> Iterator[tuple[int, int, int]]:
    """Each filled one's row, column and style."""
    for kind, chunks in sheet:
        if kind == xls.SHORTS:
            row, first = struct.unpack_from("<HH", chunks[0])
            for n, (style,) in enumerate(struct.iter_unpack("<H4x", chunks[0][4:-2])):
                yield row, first + n, style
        elif kind in xls.CELLS_WITH_VALUES:
            yield struct.unpack_from("<HHH", chunks[0])


def _codes(formats: Iterable[str | None]) -> dict[int, str]:
    """By the number of each style whose format is a code's."""
    return {style: code for style, own in enumerate(formats) if (code := code_format(own or ""))}


def _shared_text(numbers: Iterable[int], lengths: Sequence[int]) -> int:
    return sum(lengths[number] for number in numbers if number < len(lengths))


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1
