"""A person's rows as one file to send to them: a workbook, JSON, or a page without scripts."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from leadline.exports.html_report import templates
from leadline.exports.spreadsheets import SHEET_ROWS, write_cell
from leadline.model.encoding import indented
from leadline.model.errors import SettingsError
from leadline.model.names import numbered

_LONGEST_CELL = 32_767
_EXACT_DIGITS = 15


@dataclass(frozen=True)
class Disclosed:
    source: str
    name: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


def _json(datasets: Sequence[Disclosed]) -> bytes:
    listed = [
        {
            "source": each.source,
            "name": each.name,
            "rows": [dict(zip(each.columns, row, strict=True)) for row in each.rows],
        }
        for each in datasets
    ]
    document = {"made_at": datetime.now(UTC), "datasets": listed}
    return indented(document)


def _html(datasets: Sequence[Disclosed]) -> bytes:
    page = templates().get_template("person.html")
    return page.render(datasets=datasets, made_at=datetime.now(UTC)).encode()


def _workbook(datasets: Sequence[Disclosed]) -> bytes:
    import xlsxwriter

    content, taken = io.BytesIO(), {"history"}  # Excel keeps that name for itself.
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        as_text = book.add_format({"num_format": "@"})
        bold = book.add_format({"num_format": "@", "bold": True, "bottom": 1})
        for each in datasets:
            cells = (cell for row in each.rows for cell in row)
            if len(each.rows) >= SHEET_ROWS or any(len(str(c)) > _LONGEST_CELL for c in cells):
                raise SettingsError(
                    f"{each.name} does not fit a sheet. Write JSON or HTML instead."
                )
            names = numbered(re.sub(r"[][:*?/\\']", "_", each.name)[:26] or "rows")
            taken.add((title := next(n for n in names if n.casefold() not in taken)).casefold())
            sheet = book.add_worksheet(title)
            for number, row in enumerate([each.columns, *each.rows]):
                for place, cell in enumerate(row):
                    is_long = type(cell) is int and len(str(cell)) > _EXACT_DIGITS
                    shown = str(cell) if is_long else cell
                    write_cell(sheet, number, place, shown, as_text if number else bold)
            sheet.freeze_panes(1, 0)
            sheet.autofit(480)
    return content.getvalue()


def renderer(format: str) -> Callable[[Sequence[Disclosed]], bytes]:
    known = {"xlsx": _workbook, "json": _json, "html": _html}
    if format not in known:
        raise SettingsError("A person's rows are written as .xlsx, .json or .html. Choose one.")
    return known[format]
