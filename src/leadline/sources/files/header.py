"""Finds the tables among rows of cells, one below another, and names their columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, zip_longest
from statistics import mode
from typing import Any

from leadline.sources import limits
from leadline.sources.documents.pieces import may_be_personal
from leadline.sources.files.cells import MERGED, Row, has_text, reach
from leadline.sources.files.names import column_names, name_pattern
from leadline.sources.files.options import FileOptions
from leadline.sources.files.roles import HEAD_ROWS, OPENING, TAIL_ROWS, Role, roles


@dataclass(frozen=True)
class Heading:
    """What lies above a table's rows, and the column names that follow from it."""

    skipped: int
    """How many rows lie above the table."""
    first_row: int
    """How many lie above its data."""
    header: Sequence[Row]
    labels: Row
    """One for each column, or an empty text."""
    titles: Sequence[Row]
    first_cells: Row
    has_units: bool

    @cached_property
    def names(self) -> list[str]:
        return column_names(self.labels)

    @property
    def personal_labels(self) -> Row:
        """A pivot table has values for labels, which no search of its rows would see."""
        return list(filter(may_be_personal, self.labels))

    def has_title(self, row: Row) -> bool:
        """The pages of a printed report repeat one title, but for its numbers."""
        own, *others = (name_pattern(" ".join(" ".join(r).split())) for r in (row, *self.titles))
        return own in others

    @property
    def layout(self) -> dict[str, Any]:
        return {"header": bool(self.header), "skip_rows": self.skipped}

    @property
    def notes(self) -> tuple[str, ...]:
        notes = {
            f"Rows of text above the table, not read as data: {len(self.titles)}.": self.titles,
            f"The names are joined from a header of {len(self.header)} rows.": self.header[1:],
            "The row of dashes or units below the header is not read as data.": self.has_units,
            "The first row looks like data, so the columns are numbered. If it names them,"
            " set `header: true` under `files` in a rule.": self.labels and not self.header,
        }
        return tuple(note for note, holds in notes.items() if holds)


def find_tables(rows: Sequence[Row], options: FileOptions) -> dict[int, Heading]:
    """By the row at which each begins, with its titles. A heading counts its rows from there."""
    top = min(options.skip_rows or 0, len(rows))
    found = [Role.TITLE] * top + roles(rows[top:], options.header)
    used = [(place, role) for place, role in enumerate(found) if role is not Role.BLANK]
    ends = (b for (_, a), (b, then) in pairwise(used) if a is Role.DATA and then in OPENING)
    tables: dict[int, Heading] = {}
    last: Heading | None = None
    for start, end in pairwise([0, *(ends if options.header is not False else ()), len(rows)]):
        own = _heading(rows[start:end], found[start:end], options_at(options, start + 1))
        if not last or last.header != own.header or not all(map(last.has_title, own.titles)):
            tables[start] = last = own
    return tables


def options_at(options: FileOptions, position: int) -> FileOptions:
    """`skip_rows` counts from the top, so it is about the first table."""
    return options if position == 1 else options.model_copy(update={"skip_rows": None})


def footer_start(rows: Sequence[Row]) -> int:
    """Where the remarks below a table's rows begin, with the empty rows before them."""
    end = next((n for n in range(len(rows), 0, -1) if has_text(rows[n - 1])), 0)
    top = max(end - TAIL_ROWS, 0)
    found = roles(rows[top:end], after=Role.DATA)
    if Role.FOOTER not in found:
        return len(rows)
    return top + max(n for n, role in enumerate(found, 1) if role is Role.DATA)


def _heading(rows: Sequence[Row], found: Sequence[Role], options: FileOptions) -> Heading:
    is_above = (Role.BLANK, Role.TITLE)
    skipped = next((n for n, role in enumerate(found) if role not in is_above), len(rows))
    first_row = found.index(Role.DATA) if Role.DATA in found else len(rows)
    header = [rows[n] for n in range(skipped, first_row) if found[n] in (Role.GROUPS, Role.HEADER)]
    if options.skip_rows is not None and any(map(has_text, rows[options.skip_rows : skipped])):
        skipped = next(n for n in range(options.skip_rows, skipped) if has_text(rows[n]))
        header, first_row = [rows[skipped]] * bool(header), skipped + bool(header)
    if options.header is False:
        header, first_row = [], skipped
    while first_row > skipped and not has_text(rows[first_row - 1]):
        first_row -= 1
    table = list(filter(has_text, rows[skipped : skipped + HEAD_ROWS]))
    limits.COLUMNS.check(width := _width(table) if table else 0)
    labels = [*_joined(header), *[""] * width][:width]
    titles, has_units = list(filter(has_text, rows[:skipped])), Role.UNITS in found[:first_row]
    return Heading(skipped, first_row, header, labels, titles, (*table, ())[0], has_units)


def _joined(header: Sequence[Row]) -> list[str]:
    """A group's name goes before each label that it spans: `Contact Phone`, `Contact Town`."""
    labels = list(header[-1]) if header else []
    for upper in reversed(header[:-1]):
        has_merges, group, joined = any(cell is MERGED for cell in upper), "", []
        for cell, label in zip_longest(upper, labels, fillvalue=""):
            if cell.strip() or (has_merges and cell is not MERGED):
                group = cell.strip()
            joined.append(" ".join(dict.fromkeys([group, label.strip()])) if label or cell else "")
            group = group if label.strip() else ""
        labels = joined
    return labels


def _width(table: Sequence[Row]) -> int:
    """A column needs a name or a value. A few rows that are too long do not make one."""
    lengths = list(map(len, table))
    usual = mode(lengths[1:] or lengths)
    longest = max(usual if lengths.count(usual) > 1 else 0, lengths[0])
    columns = zip_longest(*(row for row in table if len(row) <= longest), fillvalue="")
    return reach(list(map("".join, columns)))
