"""CSV and its kin: finds the tables in a text file, and cuts a large one into splits."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice, pairwise
from typing import Any, NamedTuple

import pyarrow as pa

from leadline.model.reading import ReadLog
from leadline.sources import limits
from leadline.sources.documents.pieces import may_be_personal
from leadline.sources.encodings import NOT_TEXT, TextEncoding
from leadline.sources.files.cells import Row, filled, has_text, kind_of, reach
from leadline.sources.files.file import BLOCK_BYTES, HEAD_BYTES, File
from leadline.sources.files.formats.delimited_dialect import (
    ONE_COLUMN,
    CsvDialect,
    Record,
    detect_dialect,
    leading_comments,
)
from leadline.sources.files.formats.delimited_rows import RowReader, RowShape, count_lines
from leadline.sources.files.header import Heading, find_tables
from leadline.sources.files.labels import COMPARED_ROWS, SURE, cells_above, header_odds
from leadline.sources.files.options import FileOptions
from leadline.sources.files.roles import HEAD_ROWS
from leadline.sources.files.table import SPLIT_BYTES, DocumentText, Field, Found, Table, text_rows

_SURE_EXTENSIONS = ("csv", "tsv", "psv", "tab", "tbl")
_COMMENT = re.compile(r"\n(# .*)")
_DECIMALS = {
    ".": re.compile(r"-?(?:\d{1,3}(?:,\d{3})+\.\d+|\d+\.(?:\d\d?|\d{4,})|(?:0|\d{4,})\.\d+)"),
    ",": re.compile(r"-?(?:\d{1,3}(?:\.\d{3})+,\d+|\d+,(?:\d\d?|\d{4,})|(?:0|\d{4,}),\d+)"),
}
"""The numbers whose decimal mark cannot be a thousands separator."""
_SHORT_HEADER = {
    True: "The header lacks a name, so the first column is read as R's row names.",
    False: "The header lacks a name, which is taken to be the last column's.",
}
_LONGEST_LABEL = 6
"""In words."""

Span = tuple[int, int | None]

_MOST_BYTES_READ_WHOLE = 64 << 20
_TAIL_BYTES = 16 << 10
_MOST_GAPS = 100


@dataclass(frozen=True, kw_only=True)
class DelimitedTable(Table):
    title = "delimited text"

    dialect: CsvDialect
    heading: Heading
    shape: RowShape
    start: int
    """Where the rows begin, in bytes of UTF-8."""
    end: int | None
    """Where the next table does."""

    def complete(self, room: int) -> Table:
        encoding = self.file.whole_encoding(self.encoding)
        return replace(self, encoding=encoding, layout={**self.layout, "encoding": encoding.name})

    def named_as(self, first: Table) -> Table:
        heading = replace(self.heading, labels=[field.name for field in first.fields])
        notes = ("No header, so the columns are named as in the first file of the series.",)
        shape = replace(self.shape, width=max(self.shape.width, len(first.fields)))
        layout = {**self.layout, "header": True}
        return replace(
            self, fields=first.fields, heading=heading, shape=shape, layout=layout, notes=notes
        )

    def parts(self) -> Sequence[Span]:
        size = self.file.size
        if (
            self.end
            or self.position > 1
            or self.file.compression
            or not self.encoding.is_utf8
            or size < 2 * SPLIT_BYTES
        ):
            return [(0, None)]
        cuts = map(self._record_after, range(SPLIT_BYTES, size - SPLIT_BYTES // 2, SPLIT_BYTES))
        return list(pairwise([0, *sorted({cut for cut in cuts if cut}), size]))

    def read(self, part: Span, columns: Sequence[str], log: ReadLog) -> Iterator[pa.RecordBatch]:
        def lines_before(offset: int) -> int:
            return count_lines(self._blocks(0, None), offset)

        reader = RowReader(self.dialect, self.heading, self.shape, self.encoding, lines_before, log)
        if self.fields:
            yield from reader.read(self._blocks(*part), part[0], skip=0 if part[0] else self.start)

    def _blocks(self, start: int, end: int | None) -> Iterator[bytes]:
        blocks = self.encoding.to_utf8(self.file.blocks(start, end))
        return _first_bytes(blocks, self.end) if self.end else blocks

    def _record_after(self, offset: int) -> int | None:
        """The start of a line that provably does not lie inside quotes."""
        text = self._range(offset, HEAD_BYTES)
        line = 0
        while line := text.find(b"\n", line) + 1:
            inside = self.dialect.could_end_field(text[line:])
            if inside is None:
                return None if self._has_quote_after(offset + line) else offset + line
            if not inside:
                return offset + line
        return None

    def _has_quote_after(self, offset: int) -> bool:
        blocks = self.file.blocks(offset, offset + limits.RECORD.most + BLOCK_BYTES)
        return any(self.dialect.quote.encode() in block for block in blocks)

    def _range(self, offset: int, size: int) -> bytes:
        return b"".join(self.file.blocks(offset, offset + size))


def _first_bytes(blocks: Iterator[bytes], size: int) -> Iterator[bytes]:
    while size > 0 and (block := next(blocks, None)) is not None:
        yield block[:size]
        size -= len(block)


def inspect(file: File, options: FileOptions) -> list[Found]:
    is_sure = file.extension in _SURE_EXTENSIONS or bool(options.format or options.delimiter)
    if not (decoded := _head_text(file, options)):
        return [DocumentText(file, notes=(NOT_TEXT,) if is_sure else ())]
    encoding, text = decoded
    dialect, start = detect_dialect(text, options)
    comments = leading_comments(text, start).count("\n")
    may_be_stacked = dialect.framed or any(dialect.after_gaps(text))
    most = None if may_be_stacked else HEAD_ROWS + (options.skip_rows or comments)
    records = list(islice(dialect.records(text, start=start), most))
    headings = find_tables([record.cells for record in records], options)
    if is_sure and (whole := _with_late_tables(file, encoding, dialect, records)):
        all_headings = find_tables([record.cells for record in whole.records], options)
        if len(all_headings) > len(headings):
            (encoding, text, records), headings = whole, all_headings
    if not is_sure and dialect.delimiter == " " and len(headings) > 1:  # A printed report.
        return [DocumentText(file)]
    tables: list[Found] = []
    above, body_start = "", 0
    for position, (first, last) in enumerate(pairwise([*headings, None]), 1):
        assert first is not None
        own = records[first:last][: headings[first].first_row + HEAD_ROWS]
        top = records[first - 1].end if first else start
        block = _TableHead(text, dialect, top, own, headings[first])
        block.name_rows(options.row_names)
        if not is_sure and not _is_table(block.rows, block.heading, dialect):
            return [DocumentText(file)]
        tables.append(block.table(file, encoding, position, last and records[last - 1].end))
        above += text[block.start if first else 0 : block.offset(block.heading.skipped)]
        body_start = body_start or block.offset(block.heading.first_row) - 1
        above += "".join(f"{label}\n" for label in block.heading.personal_labels)
    remarks = _COMMENT.findall(text, body_start) if dialect.delimiter != ONE_COLUMN else []
    above += "\n".join(line for line in remarks if dialect.delimiter not in line)
    if may_be_personal(above):
        return [*tables, DocumentText(file, partial(text_rows, "outside the rows", [above]))]
    return tables


class _Whole(NamedTuple):
    encoding: TextEncoding
    text: str
    records: list[Record]


def _with_late_tables(
    file: File, encoding: TextEncoding, dialect: CsvDialect, head: Sequence[Record]
) -> _Whole | None:
    """Only a file whose end hints at a further table is read whole."""
    rows = [record.cells for record in head[-HEAD_ROWS:]]
    if not rows or not _may_end_in_another(file, encoding, dialect, rows):
        return None
    encoding = file.whole_encoding(encoding)
    text = encoding.decode_head(file.content())
    return _Whole(encoding, text, _with_later_records(text, dialect, head))


@dataclass
class _TableHead:
    """The first records of one table in a file's head, with its titles."""

    text: str
    dialect: CsvDialect
    start: int
    records: Sequence[Record]
    heading: Heading
    notes: tuple[str, ...] = ()

    @cached_property
    def rows(self) -> list[Row]:
        return [record.cells for record in self.records]

    @cached_property
    def body(self) -> list[Row]:
        return list(filter(has_text, self.rows[self.heading.first_row :]))

    def name_rows(self, given: bool | None) -> None:
        """A header that is one name short lacks the first, as R writes it, or else the last."""
        header, body = self.heading.header, self.body
        if not header or {len(row) - len(header[-1]) for row in body} != {1}:
            return
        has_row_names = given
        if given is None and any(row[-1] for row in body):
            first, end = (self.offset(self.heading.first_row), self.records[-1].end)
            has_row_names = _has_row_names(self.text[first:end], body, self.dialect)
            self.notes = (f"{_SHORT_HEADER[has_row_names]} If not, set `row_names` in a rule.",)
        if has_row_names:
            self.heading = replace(self.heading, labels=["", *header[-1]])

    def offset(self, row: int) -> int:
        before = self.records[:row]
        return before[-1].end if before else self.start

    def table(
        self, file: File, encoding: TextEncoding, position: int, end: int | None
    ) -> DelimitedTable:
        heading, body = self.heading, self.body
        return DelimitedTable(
            file=file,
            position=position,
            first_cells=heading.first_cells,
            fields=tuple(map(Field, heading.names)),
            layout=_layout(encoding, self.dialect, heading, body),
            notes=(*heading.notes, *self.notes) if heading.labels else ("The file is empty.",),
            encoding=encoding,
            dialect=self.dialect,
            heading=heading,
            shape=RowShape.of(body, len(heading.labels)),
            start=self._in_bytes(self.offset(heading.first_row)),
            end=end and self._in_bytes(end),
        )

    def _in_bytes(self, offset: int) -> int:
        return len(self.text[:offset].encode(errors="surrogateescape"))


def _has_row_names(text: str, body: Sequence[Row], dialect: CsvDialect) -> bool:
    """R quotes the names, which are unique and by default count up, and never quotes a number."""
    names, quote = [row[0] for row in body], dialect.quote
    if dialect.delimiter == " ":
        return len(set(names)) == len(names)
    if len(set(names)) < len(names) or not quote or not text.lstrip().startswith(quote):
        return False
    has_bare_fields = text.count(quote) < 2 * sum(map(filled, body))
    if not all(map(str.isdecimal, names)):
        return has_bare_fields and len({row[-1] for row in body}) > (len(body) > 2)
    return has_bare_fields or all(kind_of(cell) != "number" for row in body for cell in row[1:])


def _head_text(file: File, options: FileOptions) -> tuple[TextEncoding, str] | None:
    """The encoding, and enough whole lines from the file's start. None where it is not text."""
    head = file.head()
    if len(head) == HEAD_BYTES and head.count(b"\n") + head.count(b"\r") < HEAD_ROWS // 4:
        head = b"".join(islice(file.blocks(), 2))
    if not (encoding := options.text_encoding([head])):
        return None
    text = encoding.decode_head(head)
    if len(head) in (HEAD_BYTES, HEAD_BYTES + BLOCK_BYTES):
        text = text[: max(text.rfind("\n"), text.rfind("\r")) + 1] or text
    return encoding, text


def _is_table(rows: Sequence[Row], heading: Heading, dialect: CsvDialect) -> bool:
    """Prose, code and logs have commas too, but not in even rows under short labels."""
    table = list(filter(has_text, rows[heading.skipped :]))
    width = len(heading.labels)
    if dialect.delimiter == " ":  # Spaces are believed only of a table, but a page may hold one.
        misfits = sum(len(row) == 1 for row in table[:-3])
        return width > 1 and not misfits and len(heading.titles) <= 3
    if width < 2 or len(table) < 2 or len(heading.titles) > 3:
        return False
    if dialect.framed:  # Its client says how many rows there are.
        table = table[:-1] if len(table[-1]) == 1 else table
    if sum(len(row) == len(table[0]) for row in table) < 0.9 * len(table):
        return False
    if not heading.header:
        return width > 2 and not dialect.padded and not heading.titles
    if any(len(label.split()) > _LONGEST_LABEL or label.endswith("!") for label in heading.labels):
        return False
    is_plain = dialect.framed or not (dialect.padded or heading.titles)
    return is_plain or header_odds(heading.labels, table[len(heading.header) :]) > SURE


def _layout(
    encoding: TextEncoding, dialect: CsvDialect, heading: Heading, body: Sequence[Row]
) -> dict[str, Any]:
    layout = {
        "encoding": encoding.name,
        "delimiter": None
        if dialect.delimiter == ONE_COLUMN or dialect.widths
        else dialect.delimiter,
        "format": dialect.widths and "fixed-width text",
        "backslash_escapes": dialect.backslash_escapes or None,
        "rows_in_quotes": dialect.wrapped or None,
        "decimal_mark": _decimal_mark(body),
    }
    return {key: value for key, value in layout.items() if value} | heading.layout


def _decimal_mark(rows: Sequence[Row]) -> str | None:
    """The mark that the unmistakable numbers agree on."""
    cells = {cell.strip() for row in rows for cell in row if "." in cell or "," in cell}
    marks = [mark for mark, number in _DECIMALS.items() if any(map(number.fullmatch, cells))]
    return marks[0] if len(marks) == 1 else None


def _may_end_in_another(
    file: File, encoding: TextEncoding, dialect: CsvDialect, rows: Sequence[Row]
) -> bool:
    """Whether the file's last rows follow a gap, or are unlike these from its head."""
    if file.compression or dialect.framed or not HEAD_BYTES < file.size <= _MOST_BYTES_READ_WHOLE:
        return False
    tail = b"".join(file.blocks((file.size - _TAIL_BYTES) // 4 * 4))
    text = encoding.decode(tail).partition("\n")[2]
    if any(dialect.after_gaps(text)):
        return True
    late = [record.cells for record in islice(dialect.records(text), COMPARED_ROWS)]
    early = list(filter(has_text, reversed(rows)))
    if max(map(reach, late), default=0) not in map(reach, early):
        return True
    columns = zip(cells_above((), late), cells_above((), early), strict=False)
    return any(a.typed * b.typed < 0 for a, b in columns)


def _with_later_records(text: str, dialect: CsvDialect, head: Sequence[Record]) -> list[Record]:
    """The head's records, and those that follow each later gap. The rows between are left out."""
    records = [*head, *islice(dialect.records(text, start=head[-1].end), HEAD_ROWS)]
    gaps = (gap for gap in _gaps_outside_quotes(text, dialect) if gap >= records[-1].end)
    for gap in islice(gaps, _MOST_GAPS):
        records += [Record([""], gap), *islice(dialect.records(text, start=gap), HEAD_ROWS)]
    return records


def _gaps_outside_quotes(text: str, dialect: CsvDialect) -> Iterator[int]:
    quotes = start = 0
    for gap in dialect.after_gaps(text):
        quotes += text.count(dialect.quote, start, gap) if dialect.quote else 0
        start = gap
        if not quotes % 2:
            yield gap
