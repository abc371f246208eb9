"""Cuts a script into statements and runs of rows, holding a few megabytes of it at a time."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from leadline.model.errors import DatasetError
from leadline.sources import limits
from leadline.sources.files.dumps.syntax import GO, SqlSyntax, pattern

RUN_BYTES = 4 << 20
_BLOCK_BYTES = 512 << 10
"""Small enough to stay in the processor's cache while it is looked through."""
_LOOKAHEAD = 256 << 10

CUT_SHORT = "The dump is cut short, or a quote in it is never closed."

_COPY = pattern(r"COPY\s.*\bFROM\s+stdin\b")
_END_OF_COPY = re.compile(rb"\n\\\.[ \t]*\r?(?:\n|\Z)")
_LINE = re.compile(rb"[^\n]*\n?")
_DELIMITER = pattern(r"DELIMITER[ \t]+(\S+)")
_HAS_BODY = pattern(
    r"CREATE\s+(?:\w+\s+){0,2}(?:TRIGGER\b[^$]*\bBEGIN\s|RULE\b.*\bDO\s+(?:\w+\s*)?\(.*[^)\s]\s*\Z"
    r"|(?:FUNCTION|PROCEDURE)\b.*\bBEGIN\s+ATOMIC\s++(?!END\b))"
)
_END_OF_BODY = r";\s*(?:END|\))\s*;"
_FILLS_BATCH = pattern(r"(?:CREATE|ALTER)\s+(?:OR\s+ALTER\s+)?(?:PROC|FUNCTION|TRIGGER|VIEW)")
_END_IN_BATCH = (
    rf";|{GO}|\n(?=[ \t]*(?:INSERT|CREATE|USE|EXEC|EXECUTE|PRINT|IF|BEGIN|END|DELETE|TRUNCATE|MERGE"
    r"|UPDATE|(?:ALTER|DROP)\s+(?!COLUMN|CONSTRAINT)\w+|SET\s+\w+(?=\s+[^=\s]))\b)"
)

Span = tuple[int, int]


@dataclass(frozen=True)
class SqlStatement:
    text: bytes
    span: Span
    line: int


@dataclass(frozen=True)
class Comments:
    text: bytes
    span: Span
    line: int


@dataclass(frozen=True)
class RowBlock:
    """Lines of a COPY, or the rows of INSERT statements that all begin alike."""

    head: bytes
    span: Span
    line: int
    width: int
    """How many values its first row has."""
    is_copy: bool = False


Part = SqlStatement | Comments | RowBlock


class Splitter:
    """Iterating raises a `DatasetError` where the rest of the script cannot be reached."""

    def __init__(self, read: Callable[[int, int], bytes], syntax: SqlSyntax) -> None:
        """`read` gives the script from one offset to another."""
        self._read, self._syntax = read, syntax
        self._text = b""
        self._at = self._dropped = 0
        self._counted, self._line = 0, 1
        self._delimiter = ";"
        self._failure: DatasetError | None = None

    @property
    def offset(self) -> int:
        return self._dropped + self._at

    @property
    def line(self) -> int:
        passed = np.frombuffer(self._text, np.uint8, self._at - self._counted, self._counted)
        self._counted, self._line = self._at, self._line + int(np.count_nonzero(passed == 10))
        return self._line

    def __iter__(self) -> Iterator[Part]:
        while True:
            self._look_ahead()
            start, line, gap = self.offset, self.line, self._take(self._syntax.gap)
            if gap.strip():
                yield Comments(gap, (start, self.offset), line)
            if not self._look_ahead():
                break
            head = self._delimiter == ";" and self._syntax.head.match(self._text, self._at)
            yield from self._inserts(head) if head else self._other()
        if self._failure:
            raise self._failure

    def _other(self) -> Iterator[Part]:
        syntax, start, line = self._syntax, self.offset, self.line
        if found := _DELIMITER.match(self._text, self._at):  # Adminer writes it in any dialect.
            self._delimiter = re.escape(found[1].decode("latin-1"))
            self._take(_LINE)
            return
        is_command = syntax.is_postgresql and self._text.startswith(b"\\", self._at)
        text = self._take(_LINE) if is_command else self._statement()
        if _COPY.match(text):
            yield from self._copy(text, line)
        else:
            yield SqlStatement(text, (start, self.offset), line)

    def _statement(self) -> bytes:
        """Takes it with its end, and returns it without."""
        if self._syntax.has_batches:
            end = self._find(GO if _FILLS_BATCH.match(self._text, self._at) else _END_IN_BATCH)
        else:
            end = self._find(self._delimiter)
            if self._delimiter == ";" and _HAS_BODY.match(self._text, self._at, end[0]):
                end = self._find(_END_OF_BODY)
        text, self._at = self._text[self._at : end[0]], end[1]
        return text

    def _find(self, ending: str) -> Span:
        """The next `ending` outside quotes and comments, or else the end of the script."""
        marks = self._syntax.marks(ending)
        while True:
            at, is_open = self._at, False
            while not is_open and (found := marks.search(self._text, at)):
                at, is_open = found.end(), found.lastgroup == "unclosed"
                if found.lastgroup == "end":
                    return found.span()
                if found.lastgroup == "dollars":
                    closing = self._text.find(found[0], at)
                    at, is_open = closing + len(found[0]), closing < 0
            if self._read_on():
                continue
            if is_open or self._failure:
                raise self._failure or DatasetError(CUT_SHORT)
            return len(self._text), len(self._text)

    def _copy(self, head: bytes, line: int) -> Iterator[RowBlock]:
        """It stands at the line break before the next row, for the end begins with one too."""
        self._look_ahead()
        if (first := self._text.find(b"\n", self._at)) < 0:
            yield RowBlock(head, (self.offset, self.offset), line, 0, is_copy=True)
            raise self._failure or DatasetError(CUT_SHORT)
        self._at = first
        width = self._text.count(b"\t", first, self._text.find(b"\n", first + 1)) + 1
        while True:
            backslash = self._text.find(b"\\", self._at)  # Far quicker than the pattern.
            last = _END_OF_COPY.search(self._text, backslash - 1) if backslash > 0 else None
            is_last = last and (last[0].endswith(b"\n") or not self._read_on())
            if last and not is_last:
                continue
            start, line = self.offset + 1, self.line + 1
            self._at = last.start() if last else self._text.rindex(b"\n")
            yield RowBlock(head, (start, self.offset + 1), line, width, is_copy=True)
            if last:
                self._at = last.end()
                return
            if not self._read_on():
                raise self._failure or DatasetError(CUT_SHORT)

    def _inserts(self, found: re.Match[bytes]) -> Iterator[Part]:
        """One run. Where a statement goes on with other than rows, its rest is a statement."""
        syntax, head, line = self._syntax, found[0], self.line
        self._at = found.end()
        start = end = self.offset
        width, is_whole, next_head = None, False, head + b"("
        try:
            while rows := self._rows():
                if width is None and (first := syntax.row.match(self._text, self._at)):
                    width = len(syntax.value.findall(first[0], 1))
                self._at = rows.end()
                end = self.offset
                self._look_ahead()
                if not (after := syntax.after_rows.match(self._text, self._at)):
                    break
                self._at = after.end()
                if not after["comma"]:
                    if is_whole := not self._text.startswith(next_head, self._at):
                        break
                    self._at += len(head)
                if end - start >= RUN_BYTES:
                    yield RowBlock(head, (start, end), line, width or 0)
                    start = end = self.offset
                    line = self.line
        except DatasetError:
            yield RowBlock(head, (start, end), line, width or 0)
            raise
        yield RowBlock(head, (start, end), line, width or 0)
        if not is_whole:
            start, line = self.offset, self.line
            self._statement()
            yield SqlStatement(head, (start, self.offset), line)

    def _rows(self) -> re.Match[bytes] | None:
        self._look_ahead()
        while not (rows := self._syntax.rows.match(self._text, self._at)):
            # More of the script helps a row that is long, and not one that is malformed.
            if not self._text.startswith(b"(", self._at) or not self._read_on(is_needed=False):
                break
        return rows

    def _take(self, wanted: re.Pattern[bytes]) -> bytes:
        while (found := wanted.match(self._text, self._at)) and found.end() == len(self._text):
            if not self._read_on():
                break
        assert found
        self._at = found.end()
        return found[0]

    def _look_ahead(self) -> bool:
        """Whether anything is left."""
        while len(self._text) - self._at < _LOOKAHEAD and self._read_on():
            pass
        return self._at < len(self._text)

    def _read_on(self, is_needed: bool = True) -> bool:
        """Adds a block. A failure to read waits until all that came before it is used."""
        held = len(self._text) - self._at
        if held > limits.RECORD.most and not is_needed:
            return False
        limits.RECORD.check(held, "If there is none so large, a quote is never closed.")
        start = self._dropped + len(self._text)
        try:
            size = min(max(_BLOCK_BYTES, held), RUN_BYTES)
            block = b"" if self._failure else self._read(start, start + size)
        except DatasetError as error:
            self._failure, block = error, b""
        if block:
            kept = max(self._at - 2, 0)  # Patterns look behind.
            self._line, self._counted = self.line, self._at - kept
            self._text, self._dropped = self._text[kept:] + block, self._dropped + kept
            self._at -= kept
        return bool(block)
