"""Finds the table among rows of cells, as delimited text and worksheets hold them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from leadline.model.errors import DatasetError
from leadline.sources.documents.pieces import may_be_personal
from leadline.sources.files import limits
from leadline.sources.files.cells import Row, filled, kind_of, reach
from leadline.sources.files.header import column_kinds, has_labels, is_header
from leadline.sources.files.names import column_names
from leadline.sources.files.options import FileOptions

HEAD_ROWS = 100
MOST_TITLE_ROWS = 3
_RULE = re.compile("-+|=+")
_UNIT = re.compile(r"[$€£¥%]|°[CF]?|EUR|USD|GBP|[mkc]?[gmls]|[(\[][^\d@]{1,12}[)\]]")


@dataclass(frozen=True)
class Heading:
    skipped: int
    """How many rows lie above the table."""
    labels: Row | None
    """The header's cells, where there is one."""
    names: Sequence[str]
    titles: int
    """How many of the rows above hold text."""
    first_cells: Row = ()
    is_underlined: bool = False
    """A row of dashes or of units follows the header."""

    @property
    def first_row(self) -> int:
        return self.skipped + (self.labels is not None) + self.is_underlined

    @property
    def personal_labels(self) -> Row:
        """A pivot table has values for labels, which no search of its rows would see."""
        return list(filter(may_be_personal, self.labels or ()))

    @property
    def layout(self) -> dict[str, Any]:
        return {"header": self.labels is not None, "skip_rows": self.skipped}

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if self.titles:
            notes.append(f"Rows of text above the table, not read as data: {self.titles}.")
        if self.is_underlined:
            notes.append("The row of dashes or units below the header is not read as data.")
        if self.labels is None and self.names:
            notes.append(
                "The first row looks like data, so the columns are numbered."
                " If it names them, set `header: true` under `files` in a rule."
            )
        return tuple(notes)


def find_heading(rows: Sequence[Row], options: FileOptions) -> Heading:
    skipped = _rows_above(rows) if options.skip_rows is None else options.skip_rows
    while skipped < len(rows) and not filled(rows[skipped]):
        skipped += 1
    table = [row for row in rows[skipped:] if filled(row)]
    has_header = bool(table) and (is_header(table) if options.header is None else options.header)
    labels = table[0] if has_header else None
    width = _width(table)
    if width > limits.MAX_COLUMNS:
        raise DatasetError(limits.TOO_WIDE)
    names = column_names([*(labels or ()), *[""] * width][:width])
    titles = sum(bool(filled(row)) for row in rows[:skipped])
    is_underlined = has_header and _is_underline(rows[skipped + 1 :])
    return Heading(skipped, labels, names, titles, table[0] if table else (), is_underlined)


def sheet_head(rows: Sequence[Row], options: FileOptions) -> Sequence[Row]:
    """The rows that a heading is sought in. Any number of empty ones may come first."""
    top = options.skip_rows or next((number for number, row in enumerate(rows) if row), 0)
    return rows[: top + HEAD_ROWS]


def _is_underline(body: Sequence[Row]) -> bool:
    """Whether the first row rules the header off, or names the units of the numbers below it."""
    if len(body) < 2 or len(body[0]) < 2 or not filled(body[0]):
        return False
    if all(_RULE.fullmatch(cell.strip()) for cell in body[0]):
        return any(len(cell.strip()) > 2 for cell in body[0])
    units = {place: cell.strip() for place, cell in enumerate(body[0]) if cell.strip()}
    if not all(map(_UNIT.fullmatch, units.values())):
        return False
    kinds = column_kinds(body)
    return all(kinds[place][1] == "number" for place in units)


def _width(table: Sequence[Row]) -> int:
    """A column needs a name or a value. A few rows that are too long do not make one."""
    if not table:
        return 0
    usual = Counter(map(len, table[1:] or table)).most_common(1)[0][0]
    longest = usual if sum(len(row) == usual for row in table) > 1 else 0
    return max(reach(row) for row in table if len(row) <= max(longest, len(table[0])))


def _rows_above(rows: Sequence[Row]) -> int:
    return _narrow_rows_above(rows) or _remarks_above(rows) or _groups_above(rows)


def _groups_above(rows: Sequence[Row]) -> int:
    """pandas repeats a group's name above each of its columns."""
    repeats = len(rows) > 2 and any(a and a == b for a, b in pairwise(rows[0]))
    return int(repeats and _is_labels_alone(rows[1:]))


def _remarks_above(rows: Sequence[Row]) -> int:
    """A title or a comment may have as many cells as the table, by its commas."""
    used = [number for number, row in enumerate(rows) if filled(row)]
    table = [rows[number] for number in used]
    comments = next((n for n, row in enumerate(table) if not row[0].startswith("# ")), 0)
    if comments > 1 and is_header(table[comments:]):
        return used[comments]
    for count in range(1, min(MOST_TITLE_ROWS + 1, len(used) - 1)):
        is_apart = used[count] > used[count - 1] + 1 and used[count + 1] == used[count] + 1
        is_prose = all(map(_is_prose, table[:count])) and not _is_prose(table[count])
        is_table = has_labels(table[:count]) or table[count] == table[0]
        if (is_apart or is_prose) and not is_table and _is_labels_alone(table[count:]):
            return used[count]
    return 0


def _is_prose(row: Row) -> bool:
    return row[0].startswith("# ") or (len(row) > 1 and all(c.startswith(" ") for c in row[1:]))


def _is_labels_alone(table: Sequence[Row]) -> bool:
    """A row of data with a word among its numbers has labels too, but not only labels."""
    return has_labels(table) and all(kind_of(cell) == "text" for cell in table[0])


def _narrow_rows_above(rows: Sequence[Row]) -> int:
    """Titles, export details and group names are narrower than the table that follows them."""
    used = [number for number, row in enumerate(rows) if filled(row)]
    if len(used) < 2:
        return 0
    counts = [filled(rows[number]) for number in used]
    widest = max(sorted(counts)[len(used) * 4 // 5], min(counts[-3:]))
    narrow = 0
    while narrow + 1 < len(used) and _is_narrow(rows, used[narrow], used[narrow + 1], widest):
        narrow += 1
    if not narrow:
        return 0
    table = [rows[number] for number in used[narrow:]]
    above = rows[used[narrow - 1]]
    is_title = filled(above) == 1 or used[narrow] > used[narrow - 1] + 1
    if has_labels(table) or (is_title and is_header(table)):
        return used[narrow]
    # No header follows, so the narrow rows are a header with gaps, or data.
    return used[narrow] if is_title and len(above) == 1 and narrow == 1 else 0


def _is_narrow(rows: Sequence[Row], number: int, following: int, widest: int) -> bool:
    row, count = rows[number], filled(rows[number])
    widest = max(widest, filled(rows[following])) if count == 1 else widest
    if count == 1 and widest == 2:
        return bool(row[0].strip()) or following > number + 1 or len(row) > 2
    return count < widest and (
        count * 2 <= widest + 1
        or following > number + 1
        or row[0].rstrip().endswith(":")
        or row[0].startswith("#")
        or (count <= 2 and len(row) < widest)
    )
