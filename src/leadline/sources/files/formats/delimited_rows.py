"""Reads the rows of delimited text: regular stretches with Arrow, and the others one by one."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from leadline.model.reading import LINES_KEPT, ReadLog, Tally
from leadline.sources import limits
from leadline.sources.encodings import TextEncoding
from leadline.sources.files import regions
from leadline.sources.files.cells import Row, filled, kind_of, reach
from leadline.sources.files.file import last_line_end
from leadline.sources.files.formats.delimited_dialect import ONE_COLUMN, CsvDialect
from leadline.sources.files.header import Heading, footer_start
from leadline.sources.files.labels import are_worded_as_labels, cells_above
from leadline.sources.files.roles import TAIL_ROWS
from leadline.sources.files.table import EMPTY_ROWS, REPEATED_HEADERS, UNPARSED_ROWS

_SHORT_ROWS = "Rows with too few fields, filled up with nulls"
_UNFINISHED = f"{UNPARSED_ROWS} (zero bytes, as an unfinished copy leaves)"
_REMARKS = "Comment and footer lines skipped"
_REMARK = re.compile(
    r"#(?: .*)?|```|\x1a|\(\d+ rows?( affected)?\)|\d+ rows? (selected\.|in set .*)"
    r"|Completion time: .*"
)
_TRAILER = re.compile(r"T|TRL|TRLR|TRAILER|EOF|FOOTER")
_OTHER_HEADERS = "Rows that seem to head a further table, which is read as part of this one"
_NULL = "\\N"
"""As MySQL, PostgreSQL and Hive export it. No text is spelt so."""
_MOST_GAPS = 100
_TYPED_ROWS = 24
_TAIL_BYTES = 32 << 10
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class RowShape:
    """What the rows of a table's head are like."""

    width: int
    """How many cells they usually have, empty ones after the last column included."""
    typed: tuple[int, ...] = ()
    """The places of the columns that hold no words."""
    may_be_padded: bool = False
    """Whether an empty field too many is likelier a needless delimiter than a shifted value."""

    @classmethod
    def of(cls, body: Sequence[Row], columns: int) -> Self:
        width = max(columns, min(map(len, body), default=0))
        even = [row for row in body if len(row) == width]
        is_habit = sum(len(row) > width for row in body) > max(len(body) / 10, 1)
        is_full = all(row[columns - 1].strip() for row in even)
        typed = (n for n, cell in enumerate(cells_above((), even[:_TYPED_ROWS])) if cell.typed > 0)
        return cls(width, tuple(typed), is_habit or is_full)

    def is_shifted(self, cells: Row) -> bool:
        """A stray delimiter pushes an empty last field out of the table."""
        if len(cells) <= self.width:
            return False
        return not self.may_be_padded or any(kind_of(cells[n]) == "text" for n in self.typed)


class RowReader:
    """Turns one split's UTF-8 into batches of text, and logs each row that it leaves out."""

    def __init__(
        self,
        dialect: CsvDialect,
        heading: Heading,
        shape: RowShape,
        encoding: TextEncoding,
        lines_before: Callable[[int], int],
        log: ReadLog,
    ) -> None:
        """`lines_before` counts the lines up to an offset. It is called only to report one."""
        self._dialect, self._heading, self._encoding = dialect, heading, encoding
        self._shape, self._width = shape, shape.width
        self._lines_before, self._log = lines_before, log
        self._schema = pa.schema((name, pa.string()) for name in heading.names)
        self._blanks = f"{dialect.delimiter}{dialect.quote} \r\n".encode()
        self._offset = 0
        self._line: int | None = None
        """How many lines lie before the offset, once that was needed."""

    def read(self, blocks: Iterable[bytes], offset: int, skip: int) -> Iterator[pa.RecordBatch]:
        self._offset, pending = offset + skip, b""
        is_whole = not offset
        for block, is_last in _with_last(blocks):
            pending, skip = pending + block[skip:], max(skip - len(block), 0)
            end = len(pending) if is_last else last_line_end(pending)
            footer = self._footer(pending) if is_last else []
            end -= sum(map(len, footer))
            used = yield from self._read_chunk(pending, end, is_last, is_whole)
            self._report_footer(footer)
            is_whole &= not used
            self._offset, pending = self._offset + used, pending[used:]
            limits.RECORD.check(len(pending), "A quote may be left open.")

    def _footer(self, text: bytes) -> list[bytes]:
        """The lines at the end that are set apart from the table, and are none of its rows."""
        lines = text[-_TAIL_BYTES:].splitlines(keepends=True)[1:][-TAIL_ROWS:]
        if all(line.strip(self._blanks) for line in lines) and not self._is_lone(lines[-1:]):
            return []
        footer = lines[footer_start(list(map(self._cells, lines))) :]
        # A quote left over closes a field, whose paragraphs these lines are.
        quote = self._dialect.quote.encode()
        return [] if quote and any(line.count(quote) % 2 for line in footer) else footer

    def _is_lone(self, lines: list[bytes]) -> bool:
        return self._width > 1 and any(filled(self._cells(line)) == 1 for line in lines)

    def _report_footer(self, lines: list[bytes]) -> None:
        remarks = sum(bool(filled(self._cells(line))) for line in lines)
        if remarks:
            self._log.add(_REMARKS, remarks)
        if remarks < len(lines):
            self._log.add(EMPTY_ROWS, len(lines) - remarks)

    def _cells(self, line: bytes) -> Row:
        return next(self._dialect.records(line.decode(errors="replace"))).cells

    def _read_chunk(
        self, text: bytes, end: int, is_last: bool, is_whole: bool
    ) -> Generator[pa.RecordBatch, None, int]:
        """Returns how many bytes it used."""
        if not (chunk := memoryview(text)[:end]):
            return 0
        empty_rows = self._empty_rows
        batch, used = self._parse_regular(chunk), len(chunk)
        if batch is None:
            batch, used = self._parse_each(str(chunk, errors="surrogateescape"), is_last)
        elif self._line is not None:
            self._line += count_lines([bytes(chunk)])
        if self._dialect.guards_text:
            batch = pa.record_batch(list(map(_unguarded, batch.columns)), schema=self._schema)
        batch = self._without_empty(batch)
        batch = reduce(self._without_header, self._heading.header, batch)
        if b"\\" in text and _NULL.encode() in text:
            batch = pa.record_batch(
                [_null_where(c, _NULL) for c in batch.columns], schema=self._schema
            )
        if self._empty_rows > empty_rows:
            self._report_other_headers(str(chunk[:used], errors="replace"))
        yield self._without_totals(batch) if is_last and is_whole else batch
        return used

    @property
    def _empty_rows(self) -> int:
        return self._log.tallies.get(EMPTY_ROWS, Tally()).count

    def _report_other_headers(self, text: str) -> None:
        """A crawl may miss a table that begins past a file's head."""
        for start in islice(self._dialect.after_gaps(text), _MOST_GAPS):
            row = next(self._dialect.records(text, start=start)).cells
            is_other = self._heading.header and row not in self._heading.header
            is_words = filled(row) > 1 and {*map(kind_of, row)} <= {"", "text"}
            if is_other and is_words and are_worded_as_labels(row):
                self._log.add(_OTHER_HEADERS)

    def _parse_regular(self, chunk: memoryview) -> pa.RecordBatch | None:
        dialect, names = self._dialect, self._schema.names
        if dialect.delimiter[1:]:  # Arrow takes one character.
            text = bytes(chunk)
            if ONE_COLUMN.encode() in text or (dialect.quote and dialect.quote.encode() in text):
                return None
            chunk = memoryview(text.replace(dialect.delimiter.encode(), ONE_COLUMN.encode()))
            dialect = CsvDialect(ONE_COLUMN, "", padded=dialect.padded)
        if dialect.padded or dialect.wrapped or not dialect.is_regular(chunk):
            return None
        with suppress(pa.ArrowInvalid):
            table = csv.read_csv(
                pa.BufferReader(pa.py_buffer(chunk)),
                csv.ReadOptions(
                    use_threads=False,
                    block_size=len(chunk) + 1,  # In one block, line breaks in quotes are safe.
                    column_names=list(map(str, range(self._width))),
                ),
                csv.ParseOptions(
                    delimiter=dialect.delimiter,
                    quote_char=dialect.quote or False,
                    ignore_empty_lines=False,
                ),
                csv.ConvertOptions(
                    default_column_type=pa.string(), null_values=[""], strings_can_be_null=True
                ),
            )
            if all(extra.null_count == len(table) for extra in table.columns[len(names) :]):
                columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table]
                return pa.record_batch(columns[: len(names)], schema=self._schema)
        return None

    def _parse_each(self, text: str, is_last: bool) -> tuple[pa.RecordBatch, int]:
        rows: list[Row] = []
        width, start = len(self._schema), 0
        has_undecoded = bool(_UNDECODED.search(text))
        for record in self._dialect.records(text, is_last):
            cells, end = record.cells, record.end
            if has_undecoded and _UNDECODED.search(text, start, end):
                if text[end - 1] in "\r\n":  # A file may be cut short within a character.
                    self._encoding.refuse_mixture()
                self._report(f"{UNPARSED_ROWS} (not UTF-8)", text, start, is_lost=True)
            elif len(cells) == width:
                rows.append(cells)
            elif not filled(cells):
                self._log.add(EMPTY_ROWS)
            elif len(cells) < width and _is_remark(cells, is_last and end == len(text)):
                self._report(_REMARKS, text, start)
            elif len(cells) < width and cells[-1].endswith("\0\0"):
                self._report(_UNFINISHED, text, start, is_lost=True)
            elif (
                reach(cells) > width or len(cells) == 1 < width - 1 or self._shape.is_shifted(cells)
            ):
                self._report(UNPARSED_ROWS, text, start, is_lost=True)
            else:
                if len(cells) < width:
                    self._report(_SHORT_ROWS, text, start)
                rows.append([*cells, *[""] * width][:width])
            start = end
        used = text[:start].encode(errors="surrogateescape")
        if self._line is not None:
            self._line += count_lines([used])
        return text_batch(rows, self._schema), len(used)

    def _report(self, what: str, text: str, start: int, is_lost: bool = False) -> None:
        tally = self._log.tallies.get(what)
        places = []
        if not tally or len(tally.lines) < LINES_KEPT:
            if self._line is None:
                self._line = self._lines_before(self._offset)
            before = count_lines([text[:start].encode(errors="replace")])
            places.append(f"line {self._line + before + 1}")
        self._log.add(what, 1, *places, lost_rows=is_lost)

    def _without_empty(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        if not all(column.null_count for column in batch.columns):
            return batch
        return self._without(batch, reduce(pc.and_, map(pc.is_null, batch.columns)), EMPTY_ROWS)

    def _without_header(self, batch: pa.RecordBatch, header: Row) -> pa.RecordBatch:
        """Files that were joined end to end repeat their header."""
        cells = enumerate(header)
        labels = [(n, cell) for n, cell in cells if cell.strip() and not _UNDECODED.search(cell)]
        if len(labels) < 2 or not pc.equal(batch[labels[1][0]], labels[1][1]).true_count:
            return batch
        same = (pc.ends_with(batch[n], label) for n, label in labels[:1])
        equal = (pc.equal(batch[n], label) for n, label in labels[1:])
        return self._without(batch, reduce(pc.and_, [*same, *equal]), REPEATED_HEADERS)

    def _without_totals(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        last = [column[-1].as_py() or "" for column in batch.columns[:3]] if batch else []
        if not regions.is_totals_label(last):
            return batch
        rows = zip(*(column.fill_null("").to_pylist() for column in batch.columns), strict=True)
        if not (totals := set(regions.totals_among(list(rows)))):
            return batch
        self._log.add(regions.TOTALS_ROW, len(totals), "the last row")
        return batch.filter(pa.array(number not in totals for number in range(len(batch))))

    def _without(self, batch: pa.RecordBatch, unwanted: pa.Array, what: str) -> pa.RecordBatch:
        if not unwanted.true_count:
            return batch
        self._log.add(what, unwanted.true_count)
        return batch.filter(pc.invert(unwanted.fill_null(False)))


def _is_remark(cells: Row, is_last: bool) -> bool:
    """A mainframe's extract ends in a record of counts and sums."""
    if is_last and _TRAILER.fullmatch(cells[0]):
        return all(kind_of(cell) != "text" for cell in cells[1:])
    return len(cells) == 1 and bool(_REMARK.fullmatch(cells[0].strip(" ")))


def _null_where(column: pa.Array, text: str) -> pa.Array:
    return pc.if_else(pc.equal(column, text), None, column)


def _unguarded(column: pa.Array) -> pa.Array:
    return _null_where(pc.replace_substring_regex(column, '^="([^"]*)"$', r"\1"), "")


def text_batch(rows: list[Row], schema: pa.Schema) -> pa.RecordBatch:
    """Rows of cells as columns, in which an empty cell is null."""
    cells = zip(*rows, strict=True) if rows else [()] * len(schema)
    columns = (pa.array(column, pa.string()) for column in cells)
    return pa.record_batch([_null_where(column, "") for column in columns], schema=schema)


def count_lines(blocks: Iterable[bytes], size: int | None = None) -> int:
    """How many lines end in the first `size` bytes."""
    lines, after_return = 0, False
    for block in blocks:
        text = block[:size]
        lines += text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")
        lines -= after_return and text.startswith(b"\n")
        after_return = text.endswith(b"\r")
        if size is not None and (size := size - len(block)) <= 0:
            break
    return lines


def _with_last(blocks: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Joins the head to the block after it, so that a small file is one chunk."""
    remaining = iter(blocks)
    held = next(remaining, b"") + next(remaining, b"")
    for block in remaining:
        yield held, False
        held = block
    yield held, True
