"""What a sheet shows, also where it is a web page or XML under a workbook's name."""

import shutil
import subprocess

import pytest

from leadline.sources import limits
from leadline.sources.files.formats.number_formats import shown
from tests.sources.files.workbooks import xlsb
from tests.support.files import save_workbook, write
from tests.support.reading import crawl, read_all, read_dataset, read_one

CONTACTS = {"id": [1, 2], "Contact Phone": ["555-01", "555-02"], "Contact Town": ["York", "Hull"]}
PAGE = """<html><body><table>
<tr><th rowspan=2>id<th colspan=2>Contact<tr><th>Phone<th>Town
<tr><td>1<td>555-01<td><b>York</b>&nbsp;<tr><td>2<td>555-02<td>Hull</table></body></html>"""
XML = """<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"
xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet ss:Name="t"><Table>
<Row><Cell ss:MergeDown="1"><Data>id</Data></Cell><Cell ss:MergeAcross="1"><Data>Contact</Data>
</Cell></Row><Row><Cell ss:Index="2"><Data>Phone</Data></Cell><Cell><Data>Town</Data></Cell></Row>
<Row><Cell><Data>1</Data></Cell><Cell><Data>555-01</Data></Cell><Cell><Data>York</Data></Cell></Row>
<Row><Cell><Data>2</Data></Cell><Cell><Data>555-02</Data></Cell><Cell><Data>Hull</Data></Cell></Row>
</Table></Worksheet></Workbook>"""


def test_merged_cells_join_a_header_of_two_rows(data):
    head = [["id", "Contact"], [None, "Phone", "Town"]]
    book = save_workbook(data / "t.xlsx", t=[*head, *zip(*CONTACTS.values(), strict=True)])
    book["t"].merge_cells("A1:A2")
    book["t"].merge_cells("B1:C1")
    book.save(data / "t.xlsx")
    assert read_all(data)["t"].columns == CONTACTS


@pytest.mark.parametrize("content", [PAGE, PAGE.encode("utf-16"), XML], ids=["page", "wide", "xml"])
def test_markup_named_as_a_workbook_is_a_table(data, content):
    assert read_all(write(data / "t.xls", content))["t"].columns == CONTACTS


HEAD, ROWS = "<tr><th>town<th>size", "<tr><td>York<td>1.25<tr><td>Hull<td>2"
PAGES = {
    "a footer first": f"<table>{HEAD}<tfoot><tr><td>Total<td>3.25<tbody>{ROWS}</table>",
    "a table in a cell": f"<table>{HEAD}{ROWS}".replace("Hull", "<table><td>Hull</table>"),
    "a table around it": f"<table><tr><td>Menu<td><table>{HEAD}{ROWS}</table></table>",
    "a rounded number": f"<table>{HEAD}{ROWS}".replace("<td>1.25", '<td x:num="1.25">1.3'),
}


@pytest.mark.parametrize("page", PAGES)
def test_the_table_of_a_page_has_all_its_rows_and_digits(data, page):
    found = read_all(write(data / "t.xls", PAGES[page]))
    assert found["t"].columns == {"town": ["York", "Hull"], "size": [1.25, 2]}


def test_the_xml_of_excel_2003_has_zeros_and_empty_rows(data):
    def cells(*values, style=""):
        kinds = ("String" if isinstance(value, str) else "Number" for value in values)
        own = zip(kinds, values, strict=True)
        return "".join(f'<Cell {style}><Data ss:Type="{k}">{v}</Data></Cell>' for k, v in own)

    styles = '<Styles><Style ss:ID="z"><NumberFormat ss:Format="00000"/></Style></Styles>'
    shops = cells("S1", 2035, style='ss:StyleID="z"')
    later = f'<Row ss:Index="9">{cells("shop", "zip")}</Row><Row>{shops}</Row></Table>'
    content = XML.replace("<Worksheet", f"{styles}<Worksheet").replace("</Table>", later)
    found = read_all(write(data / "t.xls", content))
    assert found["t (2)"].columns == {"shop": ["S1"], "zip": ["02035"]}


def test_what_lies_around_the_cells_of_a_page_is_searched(data):
    page = PAGE.replace("<body>", "<body>By bo@x.example").replace(
        "Hull", '<a href="mailto:a@x.example">Hull'
    )
    text = " ".join(read_all(write(data / "t.xls", page))["t (other text)"].columns["text"])
    assert "bo@x.example" in text and "a@x.example" in text and "Hull" not in text


@pytest.mark.parametrize(
    ("number_format", "number", "expected"),
    [
        ("00000", 2035, "02035"),
        (r"000\-00\-0000", 19091234, "019-09-1234"),
        (r"[<=9999999]###\-####;\(###\)\ ###\-####", 2125550100, "(212) 555-0100"),
        ("#,##0", 2035, 2035),
        (r"#\ ##0", 2035, 2035),
    ],
)
def test_a_code_is_read_as_its_cell_shows_it(data, number_format, number, expected):
    book = save_workbook(data / "t.xlsx", t=[[], [None, "shop", "code"], [None, "S1", number]])
    book["t"]["C3"].number_format = number_format
    book.save(data / "t.xlsx")
    assert read_one(data).columns["code"] == [expected]


def test_a_binary_workbook_shows_its_zeros_too(data):
    cells = {(1, 1): "shop", (1, 2): "zip", (2, 1): "S1", (2, 2): 2035}
    found = read_all(write(data / "t.xlsb", xlsb(cells, "00000")))
    assert found["t"].columns == {"shop": ["S1"], "zip": ["02035"]}


def test_a_sheet_is_read_alike_from_the_crawl_and_afresh(data):
    save_workbook(data / "t.xlsx", t=[["item", "n"], ["a", 1], [], ["b", 2], ["Total", 3]])
    source, [dataset] = crawl(data)
    first, second = (read_dataset(source, dataset) for _ in range(2))
    assert first == second and first.columns == {"item": ["a", "b"], "n": [1, 2]}


def test_a_format_hides_no_digit():
    assert shown(123456, "0000") == "123456"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("extension", ["xls", "ods"])
def test_other_workbooks_have_zeros_merged_cells_and_limits(data, tmp_path, monkeypatch, extension):
    merged = [[None, "Contact"], ["id", "Phone", "Town"], *zip(*CONTACTS.values(), strict=True)]
    rows = [["shop", "size", "zip"], ["S1", 7, 2035], ["S2", 8, 12345]]
    book = save_workbook(saved := tmp_path / "t.xlsx", first=merged, t=rows)
    book["first"].merge_cells("B1:C1")
    for cell in book["t"]["C"]:
        cell.number_format = "00000"
    book.save(saved)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", extension, "--outdir", data, saved]
    subprocess.run(["soffice", profile, *convert], check=True, capture_output=True)
    expected = {"shop": ["S1", "S2"], "size": [7, 8], "zip": ["02035", "12345"]}
    found = read_all(data)
    assert (found["first"].columns, found["t"].columns) == (CONTACTS, expected)

    monkeypatch.setattr(limits.EMPTY_CELLS, "most", -1)
    assert "empty cells" in read_one(data).dataset.error
