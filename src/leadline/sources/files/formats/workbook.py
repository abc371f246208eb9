"""Excel and OpenDocument workbooks: a table for each sheet, and a document of the other text."""

import datetime as dt
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, compress, groupby, pairwise, repeat
from statistics import median
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, PasswordError, SheetTypeEnum

from leadline.model.errors import DatasetError
from leadline.model.reading import ReadLog
from leadline.sources import limits
from leadline.sources.documents.extract import read_document
from leadline.sources.files import header, regions
from leadline.sources.files.cells import MERGED, Row, filled, has_text, used_columns
from leadline.sources.files.file import File
from leadline.sources.files.formats import delimited
from leadline.sources.files.formats.delimited_rows import text_batch
from leadline.sources.files.formats.markup_sheets import read_markup
from leadline.sources.files.formats.number_formats import shown
from leadline.sources.files.formats.workbook_parts import workbook_parts
from leadline.sources.files.header import Heading
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import (
    BATCH_ROWS,
    EMPTY_ROWS,
    KEPT_BYTES,
    REPEATED_HEADERS,
    DocumentText,
    Field,
    Found,
    KeptRows,
    Table,
    text_rows,
)
from leadline.sources.signatures import identify

_WORDS_OF_A_VALUE = 5
_SIDE_BY_SIDE = "An empty column runs through it. Its two sides are read as one table."


@dataclass(frozen=True)
class _Region:
    """A stretch of a sheet's rows, parted into its table and the rest."""

    heading: Heading
    body: list[Row]
    outside: list[Row]
    skipped: ReadLog
    has_empty_column: bool

    @property
    def is_table(self) -> bool:
        """A page of notes has one column, of sentences or of a line or two."""
        if len(self.heading.names) != 1:
            return bool(self.heading.names)
        words = [len(row[0].split()) for row in self.body]
        label = len(self.heading.names[0].split())
        return bool(words) and max(median(words), label) <= min(len(words) + 1, _WORDS_OF_A_VALUE)

    def batches(self, log: ReadLog) -> Iterator[pa.RecordBatch]:
        log.absorb(self.skipped)
        schema = pa.schema((name, pa.string()) for name in self.heading.names)
        for start in range(0, len(self.body), BATCH_ROWS):
            yield text_batch(self.body[start : start + BATCH_ROWS], schema)


@dataclass(frozen=True, kw_only=True)
class SheetTable(Table):
    title = "workbook"

    options: FileOptions = field(repr=False)
    kept: KeptRows[pa.RecordBatch] = field(default_factory=KeptRows)

    def read(self, part: None, columns: Sequence[str], log: ReadLog) -> Iterator[pa.RecordBatch]:
        if (kept := self.kept.take(log)) is not None:
            return iter(kept)
        sheet = _Book(self.file, self.file.content()).rows(self.sheet)
        return _regions(sheet, self.options)[self.position - 1].batches(log)


def inspect(file: File, options: FileOptions) -> list[Found]:
    content = file.content()
    if not (_is_binary(content) or _is_markup(content)):
        return delimited.inspect(file, options)
    try:
        book = _Book(file, content, is_measured=False)
    except PasswordError:
        return [DocumentText(file)]
    found: list[Found] = []
    has_outside = False
    for name in book.sheet_names:
        for position, region in enumerate(_regions(book.rows(name), options), 1):
            has_outside |= bool(_other_text(region))
            if region.is_table:
                found.append(_table(file, name, position, region, options))
    if not found:
        return [DocumentText(file)]
    if has_outside or any(book.outside_cells()):
        found.append(DocumentText(file, partial(_outside, file, options)))
    return found


def _is_binary(content: bytes) -> bool:
    """Web exports give text a workbook's name. A zip whose signature is damaged is no text."""
    return not content or content.startswith(b"PK") or bool(identify(content, ["compound"]))


def _is_markup(content: bytes) -> bool:
    return content.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"<", b"MIME"))


class _Book:
    """The sheets of a file, as rows of the text that their cells show."""

    def __init__(self, file: File, content: bytes, is_measured: bool = True) -> None:
        self._name, self._content = file.unpacked_name, content
        self._markup = None if _is_binary(content) else read_markup(content)
        self.sheet_names: list[str | None] = list(self._markup.sheets) if self._markup else []
        if not self._markup:
            self._parts = workbook_parts(content)
            if not is_measured:
                self._parts.check_sizes()
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
            sheets = self._book.sheets_metadata
            self.sheet_names += [s.name for s in sheets if s.typ == SheetTypeEnum.WorkSheet]

    def outside_cells(self) -> Iterator[pa.RecordBatch]:
        name, content = self._markup[1:] if self._markup else (self._name, self._content)
        return read_document(name, content, cells=False)

    def rows(self, name: str | None) -> list[Row]:
        """One stray cell may lie a million empty rows below the others. They stay empty here."""
        if self._markup or name is None:
            return self._markup.sheets[name] if self._markup else []
        number = self._book.sheet_names.index(name)
        merged = self._parts.merged_cells(number)
        try:
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=merged is None)
        except CalamineError as error:
            if "Cell limit" not in str(error):
                raise
            raise DatasetError(limits.CELLS.refusal) from None
        if not sheet.start:
            return []
        values = sheet.iter_rows(preserve_errors=True)
        rows: list[Any] = [list(map(_text, r)) if r.count("") < len(r) else () for r in values]
        left, width = sheet.start[1], sheet.width
        for (top, first), (_, last) in sheet.merged_cell_ranges if merged is None else merged:
            for at in range(max(first + 1 - left, 0), min(last + 1 - left, width)):
                if top < len(rows) and rows[top] and not rows[top][at]:
                    rows[top][at] = MERGED
        for (top, column), code in self._parts.code_formats(number).items():
            row, at = rows[top] if top < len(rows) else (), column - left
            if 0 <= at < len(row) and row[at].isdecimal() and row[at] == str(int(row[at])):
                rows[top][at] = shown(int(row[at]), code)
        return rows


def _table(
    file: File, name: str | None, position: int, region: _Region, options: FileOptions
) -> Table:
    heading = region.heading
    table = SheetTable(
        file=file,
        sheet=name,
        position=position,
        first_cells=heading.first_cells,
        fields=tuple(map(Field, heading.names)),
        layout=heading.layout,
        notes=(*heading.notes, *[_SIDE_BY_SIDE] * region.has_empty_column),
        options=options,
    )
    if pa.total_allocated_bytes() < KEPT_BYTES:  # A crawl may meet thousands of workbooks.
        table.kept.keep(list(region.batches(log := ReadLog())), log)
    return table


def _regions(sheet: list[Row], options: FileOptions) -> list[_Region]:
    found: list[_Region] = []
    for rows in regions.side_by_side(sheet, options):
        headings = header.find_tables(rows, options)
        for position, (start, end) in enumerate(pairwise([*headings, len(rows)]), 1):
            own = header.options_at(options, position)
            bands = regions.side_by_side(rows[start:end], own)
            for band in bands:
                heading = header.find_tables(band, own)[0] if bands[1:] else headings[start]
                found.append(_region(band, heading))
    return found


def _region(rows: list[Row], heading: Heading) -> _Region:
    start, end = heading.skipped, _end_of_table(rows, heading)
    used = used_columns(rows[start:end])
    labels = list(compress(chain(heading.labels, repeat("")), used))
    body = rows[heading.first_row : end]
    repeated = sum(body.count(row) for row in heading.header if filled(row) > 1)
    page_titles = []
    if repeated:
        page_titles = [row for row in body if row and heading.has_title(row)]
        dropped = set(map(tuple, (*heading.header, *page_titles)))
        body = [row for row in body if tuple(row) not in dropped]
    with_text = list(filter(has_text, body))
    if not all(used):
        with_text = [list(compress(row, used)) for row in with_text]
    totals, skipped = regions.totals_among(with_text), ReadLog()
    if empty := len(body) - len(with_text):
        skipped.add(EMPTY_ROWS, empty)
    if repeated:
        skipped.add(REPEATED_HEADERS, repeated)
    if totals:
        skipped.add(regions.TOTALS_ROW, len(totals), "the last row")
    for number in reversed(totals):
        del with_text[number]
    return _Region(
        replace(heading, labels=labels, first_cells=list(compress(heading.first_cells, used))),
        with_text,
        [*heading.titles, *page_titles, *rows[end:]],
        skipped,
        has_empty_column=sum(is_used for is_used, _ in groupby(used)) > 1,
    )


def _end_of_table(rows: Sequence[Row], heading: Heading) -> int:
    """A line of text below a gap is searched apart, so here it may hold personal values too."""
    start, end = heading.first_row, len(rows)
    if filled(heading.first_cells) > 1:
        for number in range(len(rows) - 1, start - 1, -1):
            if not has_text(rows[number]):
                end = number
            elif filled(rows[number]) > 1 or len("".join(rows[number]).split()) < 2:
                break
    top = max(heading.skipped, start - 1)
    return max(start, top + header.footer_start(rows[top:end]))


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**53 else repr(cell)
    if isinstance(cell, dt.timedelta):
        minutes, seconds = divmod(abs(cell).total_seconds(), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:02g}"
    return cell.value if isinstance(cell, CellError) else str(cell)


def _other_text(region: _Region) -> str:
    rows = region.outside
    if not region.is_table:
        rows = [*rows, *region.heading.header, *region.body]
    else:
        rows = [*rows, region.heading.personal_labels]
    return "\n".join("\t".join(filter(None, row)) for row in rows if has_text(row))


def _outside(file: File, options: FileOptions) -> Iterator[pa.RecordBatch]:
    book = _Book(file, file.content())
    for number, name in enumerate(book.sheet_names, 1):
        if text := "\n".join(filter(None, map(_other_text, _regions(book.rows(name), options)))):
            yield from text_rows(f"sheet {number}", [text])
    yield from book.outside_cells()
