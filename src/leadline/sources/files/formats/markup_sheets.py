"""Web pages and Excel 2003 XML, which web applications export under a workbook's name."""

import email
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from lxml import etree

from leadline.sources import limits
from leadline.sources.documents.markup import local, xml_tree
from leadline.sources.documents.plain import decode
from leadline.sources.files.cells import MERGED, Row
from leadline.sources.files.formats.number_formats import code_format, shown

_EXCEL = "{urn:schemas-microsoft-com:office:spreadsheet}"
_ROUNDED = re.compile(r"-?(?:[\d,]+\.|[\d.]+,)\d+(?:E[+-]\d+)?")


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
    for table in _data_tables(root):
        # A footer is shown last, wherever it is written.
        in_order = sorted(_own(table, "tr"), key=lambda row: row.getparent().tag == "tfoot")
        rows += [*_grid(map(_page_cells, in_order)), ()]
    return Markup({None: _even(rows)}, "rest.html", etree.tostring(root, method="html"))


def _data_tables(outer: Any) -> Iterator[Any]:
    """A table only lays out the page if most of its cells belong to the tables inside it."""
    for table in _own(outer, "table"):
        inner = table.xpath("count(.//table//td | .//table//th)")
        if 2 * inner <= table.xpath("count(.//td | .//th)"):
            yield table
        else:
            yield from _data_tables(table)


def _own(outer: Any, *tags: str) -> Iterator[Any]:
    """Those inside it, but for the ones in a further table."""
    walk = etree.iterwalk(outer, ("start",), tag=("table", *tags))
    for _, element in walk:
        if element is not outer:
            if element.tag in tags:
                yield element
            if element.tag == "table":
                walk.skip_subtree()


def _page_cells(row: Any) -> Iterator[_Cell]:
    for cell in _own(row, "td", "th"):
        for element in cell.iterdescendants("br", "p", "div", "td", "th"):
            element.tail = f" {element.tail or ''}"
        text = " ".join(_taken_text(cell).split())
        if cell.get("x:num") and _ROUNDED.fullmatch(text):  # Excel keeps all digits there.
            text = cell.attrib.pop("x:num")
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
