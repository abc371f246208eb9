"""Web pages and Excel 2003 XML, which web applications export under a workbook's name."""

import email
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from lxml import etree

from leadline.sources import limits
from leadline.sources.documents.markup import local, xml_tree
from leadline.sources.documents.plain import decode
from leadline.sources.files.cells import MERGED, Row
from leadline.sources.files.formats.number_formats import code_format, shown

_EXCEL = "{urn:schemas-microsoft-com:office:spreadsheet}"


class Markup(NamedTuple):
    sheets: dict[str | None, list[Row]]
    """A page is one sheet without a name, on which its tables lie one below another."""
    name: str
    rest: bytes
    """A document of that name: the file without the cells' text."""


class _Cell(NamedTuple):
    text: str
    width: int = 1
    height: int = 1
    column: int = 0
    """The first that it may lie in."""


def read_markup(content: bytes) -> Markup:
    if content.lstrip().startswith(b"MIME"):
        parts = email.message_from_bytes(content).walk()
        pages: Any = (
            p.get_payload(decode=True) for p in parts if p.get_content_type() == "text/html"
        )
        sheets = _page(b"".join(page for page in pages if b"<td" in page.lower())).sheets
        return Markup(sheets, "page.mht", content)
    if b"<Workbook" not in content[:4096] and b":Workbook " not in content[:4096]:
        return _page(content)
    root = xml_tree(content.lstrip())
    codes = {
        own.getparent().get(f"{_EXCEL}ID"): code_format(own.get(f"{_EXCEL}Format", ""))
        for own in root.iter(f"{_EXCEL}NumberFormat")
    }
    sheets = {
        sheet.get(f"{_EXCEL}Name"): _grid(_excel_rows(sheet, codes))
        for sheet in root.iter(f"{_EXCEL}Worksheet")
    }
    etree.strip_elements(root, f"{_EXCEL}Styles", f"{_EXCEL}Column", "{*}WorksheetOptions")
    for element in root.iter(f"{_EXCEL}Worksheet", f"{_EXCEL}Table", f"{_EXCEL}Row"):
        element.attrib.clear()
    return Markup(sheets, "rest.html", etree.tostring(root))


def _page(content: bytes) -> Markup:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    root = etree.fromstring(decode(content).encode() or b"<p>", parser)
    rows: list[Row] = []
    # A table that holds another only lays out the page.
    for table in [t for t in root.iter("table") if t.find(".//table") is None]:
        rows += [*_grid(map(_page_cells, table.iter("tr"))), ()]
    return Markup({None: _even(rows)}, "rest.html", etree.tostring(root, method="html"))


def _page_cells(row: Any) -> Iterator[_Cell]:
    for cell in row.iter("td", "th"):
        for element in cell.iter("br", "p", "div"):
            element.tail = f" {element.tail or ''}"
        text = " ".join(_taken_text(cell).split())
        yield _Cell(text, _number(cell.get("colspan"), 1), _number(cell.get("rowspan"), 1))


def _excel_rows(sheet: Any, codes: Mapping[str, str]) -> Iterator[Iterable[_Cell]]:
    """A row that follows empty ones has its number. One of them is enough to part two tables."""
    number = 0
    for row in sheet.iter(f"{_EXCEL}Row"):
        following, number = number + 1, _number(row.get(f"{_EXCEL}Index"), number + 1)
        if number > following:
            yield ()
        yield _excel_cells(row, codes)


def _excel_cells(row: Any, codes: Mapping[str, str]) -> Iterator[_Cell]:
    for cell in row.iter(f"{_EXCEL}Cell"):
        data, given = cell.find(f"{_EXCEL}Data"), {local(k): v for k, v in cell.attrib.items()}
        text = "" if data is None else _taken_text(data)
        kind = None if data is None else data.get(f"{_EXCEL}Type")
        if kind == "DateTime":
            text = text.removesuffix(".000").removesuffix("T00:00:00").removeprefix("1899-12-31T")
        elif kind == "Boolean":
            text = str(text == "1")
        elif kind == "Number" and text.isdecimal() and codes.get(style := given.get("StyleID", "")):
            text = shown(int(text), codes[style])
        across, down, index = (
            _number(given.get(k), 0) for k in ("MergeAcross", "MergeDown", "Index")
        )
        yield _Cell(text, across + 1, down + 1, index - 1)


def _taken_text(element: Any) -> str:
    """Links and comments stay behind, to be searched."""
    text = "".join(element.xpath(".//text()")) if len(element) else element.text or ""
    element.text = None
    for inner in element.iterdescendants():
        inner.tail = None
        if isinstance(inner.tag, str):
            inner.text = None
    return text


def _number(given: str | None, least: int) -> int:
    return max(int(given), least) if given and given.isdecimal() else least


def _grid(rows: Iterable[Iterable[_Cell]]) -> list[Row]:
    grid: list[Row] = []
    covered: dict[int, int] = {}  # By column, the first row that a merged cell leaves free.
    meter = limits.Meter(limits.CELLS)
    for number, cells in enumerate(rows):
        row: list[str] = []
        for text, width, height, column in cells:
            limits.COLUMNS.check(max(len(row), column) + width)
            while len(row) < column or covered.get(len(row), 0) > number:
                row.append("")
            if height > 1:
                covered |= dict.fromkeys(range(len(row), len(row) + width), number + height)
            row += [text, *[MERGED] * (width - 1)]
        meter.charge(len(row))
        grid.append(row)
    return _even(grid)


def _even(rows: list[Row]) -> list[Row]:
    """As on a sheet, rows have one length, and empty ones no cells."""
    width = max(map(len, rows), default=0)
    limits.CELLS.check(width * len(rows))
    return [[*row, *[""] * (width - len(row))] if any(row) else () for row in rows]
