"""The review workbook: how it is written, and how it is read once a spreadsheet has saved it.

A row says in its visible cells what it is about, so rows may be sorted, filtered or deleted.
"""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from leadline.exports.spreadsheets import SHEET_ROWS, write_cell
from leadline.model.browsing import ReviewItem
from leadline.model.curation import DraftDescription, Term
from leadline.model.domains import DomainMatch, Match
from leadline.model.errors import LeadlineError, SettingsError
from leadline.model.keys import Relationship

MOST_LINES = 20
"""A row that lists more findings would be taller than a spreadsheet draws it."""
VERBS = ("accept", "reject", "replace", "undo")
_EXPORTED = ("exported description", "exported owner")
_SHEETS = {
    "Review": {
        "number": 10,
        "dataset": 40,
        "columns": 28,
        "finding": 40,
        "decision": 12,
        "instead": 22,
        "description": 36,
        "status": 11,
        "score": 8,
        "owned by": 16,
        "evidence": 70,
        "why it matters": 36,
        _EXPORTED[0]: 0,
    },
    "Descriptions": {
        "dataset": 40,
        "columns": 28,
        "description": 70,
        "owner": 22,
        "type": 12,
        **dict.fromkeys(_EXPORTED, 0),
    },
}
"""Each sheet's columns with their widths. One of no width is hidden."""
_PLACE = ["dataset", "columns"]
_TO_FILL = ("decision", "instead", "description", "owner")
_HELP = (
    "Fill in the yellow cells, save the workbook, and send it back. Blank cells change nothing.",
    "You may sort, filter and delete rows. Leave the white cells as they are.",
    "decision: accept, reject, replace, or undo for an earlier decision. In a row that lists "
    "several datasets, it holds for each. To leave one out, delete its line from `dataset` and "
    "from `columns`.",
    "instead: what is right, if you replace. For a reference, the dataset that it refers to, as "
    "`customers` or `customers (code)`. For a key, its columns with commas between. For a domain "
    "or a term, its name. For a model-written description, your own text.",
    "description, owner: type over what is there, or clear the cell to remove it.",
)
_LINES_ABOVE_HEADER = 20
_NOT_A_WORKBOOK = "That file cannot be read as a workbook. Save it as .xlsx, without a password."

Cells = dict[str, str | float | None]


@dataclass(frozen=True, kw_only=True)
class FilledRow:
    """A row in which somebody has typed. None stands for a column that the sheet lacks."""

    place: str
    dataset: str = ""
    columns: str = ""
    finding: str = ""
    status: str = ""
    decision: str = ""
    instead: str = ""
    description: str | None = None
    owner: str | None = None
    exported_description: str = ""
    exported_owner: str = ""
    has_error: bool = False
    """A cell holds a formula's error."""

    @property
    def edits(self) -> dict[str, str]:
        """The description and the owner, where they differ from what was exported."""
        return {
            name: typed
            for name in ("description", "owner")
            if (typed := getattr(self, name)) is not None
            and in_one_line(typed) != in_one_line(getattr(self, f"exported_{name}"))
        }


def in_one_line(text: str) -> str:
    """As a cell lists it, and as it is compared: spreadsheets change spaces and line ends."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() else " " for c in text)
    return " ".join(text.split())


def finding_in_words(item: ReviewItem) -> str:
    match item.kind:
        case DomainMatch.kind:
            text = f"{'contains' if item.match == Match.CONTAINS else 'holds'} {item.name}"
        case Relationship.kind:
            text = f"refers to {item.parent} ({', '.join(item.parent_columns)})"
        case Term.kind:
            text = f"term {item.name}"
        case DraftDescription.kind:
            text = f"model-written description: {item.text}"
        case _:
            text = item.kind.replace("_", " ")
    return in_one_line(text)


def write(findings: Sequence[Cells], subjects: Sequence[Cells]) -> bytes:
    import xlsxwriter

    if max(len(findings), len(subjects)) >= SHEET_ROWS:
        raise SettingsError("That is longer than a sheet. Choose one source or one owner.")
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        for (name, widths), rows in zip(_SHEETS.items(), (findings, subjects), strict=True):
            _write_sheet(book, name, widths, rows)
        notes = book.add_worksheet("How to fill it in")
        notes.set_column(0, 0, 120, book.add_format({"text_wrap": True, "valign": "top"}))
        notes.write_column(0, 0, [line.replace("`", '"') for line in _HELP])
    return content.getvalue()


def read(content: bytes) -> list[FilledRow]:
    """Those of every sheet that has the header, hidden rows too."""
    from python_calamine import CalamineWorkbook

    from leadline.sources.files.formats.workbook_parts import workbook_parts

    try:
        workbook_parts(content).check_sizes()
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {name: _grid(book, name, content) for name in book.sheet_names}
    except LeadlineError:
        raise
    except Exception:  # Each layer of a damaged file has errors of its own.
        raise SettingsError(_NOT_A_WORKBOOK) from None
    tables = [list(_rows(name, grid)) for name, grid in sheets.items() if _header(grid) is not None]
    if not tables:
        raise SettingsError(
            "No sheet has a header with `dataset`, `columns` and `decision` or `description`. "
            "Start from an exported review workbook."
        )
    rows = (row for table in tables for row in table)
    return [row for row in rows if row.decision or row.instead or row.edits or row.has_error]


def _write_sheet(book: Any, name: str, widths: dict[str, int], rows: Sequence[Cells]) -> None:
    sheet, headers = book.add_worksheet(name), list(widths)
    # In a cell of the text format, what people type becomes neither a formula nor a date.
    text = {"num_format": "@", "text_wrap": True, "valign": "top", "bottom": 7}
    plain, to_fill = book.add_format(text), book.add_format(text | {"bg_color": "#FFF8DC"})
    figure = book.add_format(text | {"num_format": "General", "align": "left"})
    sheet.write_row(0, 0, headers, book.add_format({"bold": True, "bottom": 1}))
    for column, header in enumerate(headers):
        sheet.set_column(column, column, widths[header] or 10, None, {"hidden": not widths[header]})
    for number, row in enumerate(rows, 1):
        for column, header in enumerate(headers):
            style, cell = to_fill if header in _TO_FILL else plain, row.get(header)
            if isinstance(cell, int | float):
                sheet.write_number(number, column, cell, figure)
            elif cell:
                write_cell(sheet, number, column, cell, style)
            else:
                sheet.write_blank(number, column, None, style)
    if "decision" in headers and rows:
        column = headers.index("decision")
        sheet.data_validation(
            1, column, len(rows), column, {"validate": "list", "source": [*VERBS]}
        )
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(rows), len(headers) - 1)


def _grid(book: Any, name: str, content: bytes) -> list[list[Any]]:
    """From the sheet's first row. A merged cell's value stands in each of its rows."""
    has_merges = b"opendocument" not in content[:100]
    sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
    if not sheet.start:
        return []
    grid = list(sheet.iter_rows(preserve_errors=True))
    for (top, first), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
        if 0 <= (column := first - sheet.start[1]) < sheet.width:
            for row in grid[top + 1 : bottom + 1]:
                row[column] = grid[top][column]
    return grid


def _header(grid: list[list[Any]]) -> int | None:
    """Its row. Someone may have put a title above it."""
    for number, row in enumerate(grid[:_LINES_ABOVE_HEADER]):
        names = set(_names(row))
        if names.issuperset(_PLACE) and names & {"decision", "description"}:
            return number
    return None


def _names(row: Iterable[Any]) -> list[str]:
    return [in_one_line(str(cell)).casefold().replace(" ", "_") for cell in row]


def _rows(sheet: str, grid: list[list[Any]]) -> Iterator[FilledRow]:
    from python_calamine import CellError

    start = _header(grid) or 0
    names = _names(grid[start])
    known = FilledRow.__annotations__.keys() - {"place", "has_error"}
    if twice := [name for name in sorted(known) if names.count(name) > 1]:
        raise SettingsError(f"The sheet {sheet} has two columns named `{twice[0]}`. Keep one.")
    for number, row in enumerate(grid[start + 1 :], start + 2):
        cells = {name: cell for name, cell in zip(names, row, strict=False) if name in known}
        if _names(map(cells.get, _PLACE)) != _PLACE:  # Sorting may move a header.
            texts: dict[str, Any] = {name: _text(cell) for name, cell in cells.items()}
            has_error = any(isinstance(cell, CellError) for cell in cells.values())
            yield FilledRow(place=f"{sheet}, row {number}", has_error=has_error, **texts)


def _text(cell: Any) -> str:
    """Line ends stay, for the lines of `dataset` and `columns` belong together."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    text = str(cell).replace("\r\n", "\n").replace("\0", "")
    return text if text.strip() else ""
