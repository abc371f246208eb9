"""The grammar of delimited text, and which dialect of it a file is in."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from leadline.sources.files.cells import Row, has_text, kind_of
from leadline.sources.files.formats.fixed_width import FixedWidths, detect_widths
from leadline.sources.files.labels import SURE, header_odds
from leadline.sources.files.options import FileOptions
from leadline.sources.files.roles import HEAD_ROWS

ONE_COLUMN = "\x1f"
"""Stands as the delimiter of a table that has none."""
_DELIMITERS = "\t;|,"
"""Where two fit equally well, the earlier is less likely to stand inside a value."""
_RARE_DELIMITERS = "\x01~^"
"""Believed only where no other fits, and they cut every row alike."""
_LONG_DELIMITER = re.compile(r"\t\|\t|[|~^:#@*!$%]{2,4}")
_LINE = re.compile(r"([^\r\n]*+)(?:\r\n|\n|\r|\Z)")
_SEPARATOR_LINE = re.compile(r'"?sep=([\t -~])"?[\r\n]', re.IGNORECASE)
_SINGLE_QUOTED = re.compile(r"'[^'\r\n]*'(?:[,;|\t ]'[^'\r\n]*')+[\r\n]")
_GUARDED = re.compile(r'(?m)(?:^|[,;|\t])"?=""?[^"]*""{0,2}(?:[,;|\t\r]|$)')
_COMMENTS = re.compile(r"(?:#(?:[ #\t].*|\r?)\n(?=#)){4,}")
_RULE = re.compile(r"(?=.*---)[-+|: ]+")
_FRAME_CHARACTERS = 16 << 10
_EVEN = 1.9
"""Of `_fit`, whose best is 2."""


@dataclass(slots=True)
class Record:
    cells: list[str]
    end: int


@dataclass(frozen=True)
class CsvDialect:
    delimiter: str = ","
    quote: str = '"'
    backslash_escapes: bool = False
    padded: bool = False
    """Spaces around a field are not part of it. If spaces part the fields, a run of them is one."""
    widths: FixedWidths | None = None
    framed: bool = False
    """Lines are drawn around the cells, as SAP and the clients of databases print them."""
    guards_text: bool = False
    """A field may be written `="007"`, so that a spreadsheet keeps it as text."""
    wrapped: bool = False
    """A whole row may stand in quotes, as a spreadsheet saves one that it read as one cell."""

    def records(self, text: str, is_last: bool = True, start: int = 0) -> Iterator[Record]:
        """Stops at a record that may go on past the text, unless there is no more.

        A quote that does not enclose a whole field is an ordinary character, so that a stray one
        swallows no rows.
        """
        while start < len(text) and (line := _LINE.match(text, start)):
            record: Record | None
            if self.framed:
                record = Record(_unframed(line[1]), line.end())
            elif self.widths:
                record = Record(self.widths.cells(line[1]), line.end())
            elif self.quote and self.quote in line[1]:
                record = self._quoted_record(text, start, is_last)
                if self.wrapped and record and len(record.cells) == 1:
                    record = Record(self._unwrapped(record.cells[0]), record.end)
            elif self._is_spaced:
                record = Record(line[1].split() or [""], line.end())
            else:
                cells = line[1].split(self.delimiter)
                record = Record([c.strip(" ") for c in cells] if self.padded else cells, line.end())
            if record is None:
                return
            start = record.end
            yield record

    def after_gaps(self, text: str) -> Iterator[int]:
        """Where each line starts that follows an empty row."""
        blank = rf"[{re.escape(self.delimiter + self.quote)} ]*+"
        ending = "\n" if "\n" in text else "\r"
        gaps = re.finditer(rf"{ending}{blank}\r?{ending}(?=[^\r\n])", text)
        return (gap.end() for gap in gaps)

    def stray_quotes(self, text: str) -> int:
        return sum((found["bare"] or "").count(self.quote) for found in self._field.finditer(text))

    def is_regular(self, chunk: bytes | memoryview) -> bool:
        """Whether every quote opens a field, closes one or is doubled, as Arrow takes for granted.

        The chunk starts a record and ends a line. If it is regular, it ends a record too.
        """
        if not self.quote:
            return True
        content = np.frombuffer(chunk, np.uint8)
        quotes = np.flatnonzero(content == ord(self.quote))
        if not len(quotes):
            return True
        if len(quotes) % 2 or (self.backslash_escapes and (content == ord("\\")).any()):
            return False
        neighbours = np.zeros(256, np.bool_)
        neighbours[list(f"{self.delimiter}{self.quote}\r\n".encode())] = True
        before, after = content[quotes[::2] - 1], content.take(quotes[1::2] + 1, mode="clip")
        return bool(neighbours[before].all() and neighbours[after].all())

    def could_end_field(self, text: bytes) -> bool | None:
        """Whether the text could be the rest of a quoted field. None where it does not yet tell."""
        if not self.quote:
            return False
        if self.quote.encode() not in text or re.fullmatch(self._inside.encode(), text[:-1], re.S):
            return None
        return bool(re.match(f"{self._inside}{self._closing}".encode(), text, re.S))

    @cached_property
    def _is_spaced(self) -> bool:
        return self.padded and self.delimiter == " "

    @cached_property
    def _inside(self) -> str:
        quote = re.escape(self.quote)
        if self.backslash_escapes:
            return rf"(?:[^{quote}\\]++|\\.|{quote}{quote})*+"
        return f"(?:[^{quote}]++|{quote}{quote})*+"

    @cached_property
    def _closing(self) -> str:
        spaces = " *" * (self.delimiter != " ")
        return rf"{re.escape(self.quote)}{spaces}(?={re.escape(self.delimiter)}|[\r\n]|\Z)"

    @cached_property
    def _field(self) -> re.Pattern[str]:
        quote, delimiter = re.escape(self.quote), re.escape(self.delimiter)
        opening = f"{' *' * self.padded}{quote}"
        bare = rf"(?:(?!{delimiter})[^\r\n])*" if self.delimiter[1:] else rf"[^{delimiter}\r\n]*"
        if self._is_spaced:
            bare, delimiter = f" *+{bare}", r" ++(?![\r\n]|\Z)"
        return re.compile(
            rf"(?:{opening}(?P<quoted>{self._inside}){self._closing}"
            rf"|(?P<open>(?={opening}{self._inside}\Z))?(?P<bare>{bare}))"
            rf"(?:(?P<more>{delimiter})| *(?:\r\n|\n|\r|\Z))",
            re.S,
        )

    def _quoted_record(self, text: str, start: int, is_last: bool) -> Record | None:
        cells = []
        for found in self._field.finditer(text, start):
            quoted, is_open, bare, more = found.groups()
            if is_open is not None and not is_last:
                break
            if quoted is None:
                cells.append(bare.strip(" ") if self.padded else bare)
            else:
                cells.append(self._unescaped(quoted))
            if more is None:
                return Record(cells, found.end())
        return None

    def _unwrapped(self, row: str) -> list[str]:
        inner = self._quoted_record(row, 0, is_last=True)
        return inner.cells if inner and inner.end == len(row) else [row]

    def _unescaped(self, quoted: str) -> str:
        quote = self.quote
        if self.backslash_escapes:
            escape = rf"\\([\\{re.escape(quote)}])|{re.escape(quote)}({re.escape(quote)})"
            return re.sub(escape, r"\1\2", quoted)
        return quoted.replace(quote * 2, quote)


def detect_dialect(text: str, options: FileOptions) -> tuple[CsvDialect, int]:
    """The dialect, and where the text starts: after a byte-order mark and Excel's `sep=` line."""
    start = int(text.startswith("\ufeff"))
    declared = _SEPARATOR_LINE.match(text, start)
    if declared and (line := _LINE.match(text, start)):
        start = line.end()
    given = options.delimiter or (declared and declared[1])
    comments = leading_comments(text, start)
    return _best_dialect(text[start + len(comments) :], given, options), start


def leading_comments(text: str, start: int) -> str:
    """A long run of them, but for the last line, which may be the header."""
    found = _COMMENTS.match(text, start)
    return found[0] if found else ""


def _best_dialect(text: str, given: str | None, options: FileOptions) -> CsvDialect:
    if given in (None, "|") and _is_framed(text):
        return CsvDialect("|", "", padded=True, framed=True)
    if options.quote == '"' and '"' not in text and _SINGLE_QUOTED.match(text):
        options = options.model_copy(update={"quote": "'"})
    candidates = (
        [given] if given else [*_long_delimiters(text), *filter(text.__contains__, _DELIMITERS)]
    )
    readings = [_read(text, CsvDialect(d, options.quote), options) for d in candidates]
    if wrapped := next(filter(None, (_wrapped(text, *each) for each in readings)), None):
        return wrapped
    fits = ((_fit(rows), dialect, rows) for dialect, rows in readings)
    (share, _), dialect, rows = max(fits, key=lambda own: own[0], default=((0.0, 0), None, []))
    has_columns = bool(given) or _has_columns(rows)
    # Aligned text may have a comma in most lines, but hardly as many in each.
    is_even = given or (has_columns and share > _EVEN)
    if not is_even and (widths := detect_widths(text)):
        return CsvDialect(" ", "", padded=True, widths=widths)
    if dialect and has_columns:
        return dialect
    for delimiter in filter(text.__contains__, _RARE_DELIMITERS):
        dialect, rows = _read(text, CsvDialect(delimiter, options.quote), options)
        lengths = {len(row) for row in rows if has_text(row)}
        if len(lengths) == 1 and lengths != {1}:
            return dialect
    for padded in (True, False):
        dialect = CsvDialect(" ", options.quote, padded=padded)
        if _is_parted_by_spaces(_head_rows(text, dialect), f"{options.quote} " in text):
            return dialect
    return _read(text, CsvDialect(ONE_COLUMN, options.quote), options)[0]


def _long_delimiters(text: str) -> list[str]:
    """Such as `||` or `~|~`, if its signs do not also stand alone in the first line that has it."""
    found = Counter(_LONG_DELIMITER.findall(text, 0, _FRAME_CHARACTERS)).most_common(1)
    if not found:
        return []
    [(signs, _)] = found
    line = next(line for line in text[:_FRAME_CHARACTERS].splitlines() if signs in line)
    return [] if set(signs) & set(line.replace(signs, "")) & set(_DELIMITERS) else [signs]


def _is_parted_by_spaces(rows: Sequence[Row], has_quotes: bool) -> bool:
    """Names, streets and phone numbers have spaces too, but not between even columns of values."""
    table = [row for row in rows if has_text(row) and not row[0].startswith("#")]
    if len(table) < 3 or len(set(map(len, table[1:]))) > 1:
        return False
    first, *body = table
    width = len(body[0])
    if width < 2 or width - len(first) not in (0, 1) or kind_of(" ".join(body[0])) == "date":
        return False
    columns = list(zip(*body, strict=True))
    typed = sum("text" not in map(kind_of, column) for column in columns)
    odds = header_odds([*[""] * (width - len(first)), *first], body)
    if has_quotes:
        return odds > 0 or typed > 0
    has_fractions = any("." in cell and kind_of(cell) == "number" for cell in (*body[0], *body[1]))
    is_ragged = sum(len(set(map(len, column))) > 1 for column in columns) > 1
    if odds > SURE:
        return typed > 0 and (width > 3 or typed > 1 or has_fractions)
    return 2 * typed > width and (has_fractions or (is_ragged and width > 4))


def _head_rows(text: str, dialect: CsvDialect) -> list[Row]:
    return [record.cells for record in islice(dialect.records(text), HEAD_ROWS)]


def _read(text: str, dialect: CsvDialect, options: FileOptions) -> tuple[CsvDialect, list[Row]]:
    """The variant of a dialect that the text is in, with the text's first rows."""
    escapes = options.backslash_escapes
    if escapes is None and dialect.quote and f"\\{dialect.quote}" in text:
        escaping = replace(dialect, backslash_escapes=True)
        escapes = escaping.stray_quotes(text) < dialect.stray_quotes(text)
    guards_text = '="' in text and bool(_GUARDED.search(text))
    dialect = replace(dialect, backslash_escapes=bool(escapes), guards_text=guards_text)
    rows = _head_rows(text, dialect)
    if dialect.delimiter != " " and _is_padded(rows):
        dialect = replace(dialect, padded=True)
        rows = _head_rows(text, dialect)
    return dialect, rows


def _wrapped(text: str, dialect: CsvDialect, rows: Sequence[Row]) -> CsvDialect | None:
    """Only an even table under a header tells such rows from one column's, such as `Lee, Ann`."""
    if not any(len(row) == 1 and dialect.delimiter in row[0] for row in rows):
        return None
    dialect = replace(dialect, wrapped=True)
    table = list(filter(has_text, _head_rows(text, dialect)))
    widths = set(map(len, table))
    if len(table) < 2 or len(widths) > 1 or widths == {1} or _is_padded(table):
        return None
    return dialect if header_odds(table[0], table[1:]) > SURE else None


def _is_framed(text: str) -> bool:
    """Whether the first line with cells has a rule below it."""
    lines = text[:_FRAME_CHARACTERS].splitlines() if "--" in text[:_FRAME_CHARACTERS] else []
    first = next((n for n, line in enumerate(lines[:-1]) if "|" in line), None)
    if first is None or not _RULE.fullmatch(rule := lines[first + 1]):
        return False
    return lines[first].startswith("|") or "-+-" in rule


def _unframed(line: str) -> list[str]:
    if _RULE.fullmatch(line):
        return [""]
    if line.startswith("|"):
        line = line[1:].rstrip(" ").removesuffix("|")
    return [cell.strip(" ") for cell in line.split("|")]


def _is_padded(rows: Sequence[Row]) -> bool:
    wide = [row for row in rows if len(row) > 1]
    if sum(row[1].startswith(" ") for row in wide) <= 0.8 * len(wide):
        return False
    later = [cell for row in wide for cell in row[1:] if cell]
    return sum(cell[0] == " " for cell in later) > 0.7 * len(later)


def _fit(rows: Sequence[Row]) -> tuple[float, int]:
    """How many rows have one width, and then how few cells were cut inside their quotes."""
    used = [row for row in rows if has_text(row)]
    widths = Counter(len(row) for row in used if len(row) > 1)
    share = (sum(widths.values()) + max(widths.values(), default=0)) / max(len(used), 1)
    quoted = (row for row in used if '"' in "".join(row))
    return share, -sum(cell.count('"') % 2 for row in quoted for cell in row)


def _has_columns(rows: Sequence[Row]) -> bool:
    """A delimiter in the values of a table's only column does not make more columns."""
    first = next((n for n, row in enumerate(rows) if len(row) > 1), None)
    if first is None:
        return False
    if not any(map(has_text, rows[:first])):
        return True
    table = list(filter(has_text, rows[first:]))
    if len(table) < 2 or sum(len(row) > 1 for row in table) < 0.6 * len(table):
        return False
    is_apart = not has_text(rows[first - 1]) or rows[first - 1][0].startswith(("#", "```"))
    is_even = len(table[0]) > 2 and len(set(map(len, table))) == 1
    return is_apart or header_odds(table[0], table[1:]) > (0 if is_even else SURE)
