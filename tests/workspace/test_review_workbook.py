"""The review workbook, there and back."""

import io
import os
import sys

import openpyxl
import pytest

from leadline import Description, DomainMatch, Owner, SettingsError
from tests.support.exports import output_of
from tests.support.review import add_table, domain, parents
from tests.support.servers import program

AWKWARD = ["=1+1", "+1", "@a", "007", "1-2", "<r>a&b</r>", "_x000D_", "two  spaces", "a\nb", "a, b"]
SORT_AND_FILTER = """
import subprocess, sys, time, uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.sheet import TableFilterField
from com.sun.star.sheet.FilterOperator import EQUAL
from com.sun.star.table import TableSortField

soffice, home, pipe = sys.argv[1:]
given = lambda **own: tuple(PropertyValue(Name=n, Value=v) for n, v in own.items())
profile, accept = f"-env:UserInstallation={home}/user", f"--accept=pipe,name={pipe};urp;"
office = subprocess.Popen([soffice, profile, "--headless", "--norestore", accept])
local = uno.getComponentContext()
resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
while office.poll() is None:
    try:
        context = resolver.resolve(f"uno:pipe,name={pipe};urp;StarOffice.ComponentContext")
        break
    except NoConnectException:
        time.sleep(0.2)
desktop = context.ServiceManager.createInstance("com.sun.star.frame.Desktop")
try:
    book = desktop.loadComponentFromURL(f"{home}/out.xlsx", "_blank", 0, given(Hidden=True))
    answers = [(1, "erp/=odd", 4, "accept"), (1, "code", 2, "=SUM(A1)")]
    for sheet, (known, holds, column, typed) in zip(book.Sheets, answers):
        used = sheet.createCursor()
        used.gotoEndOfUsedArea(True)
        for number, row in enumerate(used.DataArray):
            if row[known] == holds:
                sheet.getCellByPosition(column, number).FormulaLocal = typed
        by = uno.Any("[]com.sun.star.table.TableSortField", (TableSortField(Field=1),))
        used.sort(given(SortFields=by, ContainsHeader=True))
    only = used.createFilterDescriptor(True)
    only.ContainsHeader = True
    only.setFilterFields((TableFilterField(Field=0, Operator=EQUAL, StringValue="erp/staff"),))
    used.filter(only)
    filters = {"xlsx": "Calc MS Excel 2007 XML", "ods": "calc8", "xls": "MS Excel 97"}
    for end, name in filters.items():
        book.storeToURL(f"{home}/back.{end}", given(FilterName=name))
finally:
    desktop.terminate()
    office.wait()
"""


class Book:
    def __init__(self, workspace, **options):
        self.book = openpyxl.load_workbook(io.BytesIO(workspace.review.export_workbook(**options)))

    def rows(self, sheet="Review"):
        head, *rows = self.book[sheet].iter_rows()
        return [{name.value: cell for name, cell in zip(head, row, strict=True)} for row in rows]

    def fill(self, dataset, column, sheet="Review", **typed):
        def holds(row):
            return (row["dataset"].value, row["columns"].value) == (dataset, column)

        [row] = filter(holds, self.rows(sheet))
        for name, text in typed.items():
            row[name].value = text
            row[name].data_type = "s" if isinstance(text, str) else "n"

    def saved(self):
        self.book.save(content := io.BytesIO())
        return content.getvalue()


def described(workspace, dataset, column=None):
    return [each.text for each in workspace.dataset(dataset).about(Description, column)]


def test_it_has_a_row_for_each_question_and_a_drop_down(erp):
    book = Book(erp)

    asked = [row["columns"].value for row in book.rows()]
    assert asked == [
        "pay",
        "made_by\nmade_by",
        "buyer",
        "id",
    ]
    [choices] = book.book["Review"].data_validations.dataValidation
    assert (choices.formula1, str(choices.sqref)) == ('"accept,reject,replace,undo"', "E2:E5")
    assert len(Book(erp, all=True).rows()) == 13
    result = erp.review.import_workbook(book.saved())
    assert (result.changes, result.problems, result.version) == ([], [], None)


def test_an_owners_workbook_has_only_what_is_theirs(erp):
    erp.curation().describe("bills", owner="Finance")

    book = Book(erp, owner="finance", all=True)

    for sheet in ("Review", "Descriptions"):
        assert {row["dataset"].value for row in book.rows(sheet)} == {"erp/bills"}


def test_answers_are_shown_first_then_saved_as_one_version_and_only_once(erp, cli, home):
    book, versions = Book(erp), len(erp.history.versions())
    book.fill("erp/staff", "pay", decision=" Reject", description="Gross, a month")
    book.fill("erp/orders\nerp/bills", "made_by\nmade_by", decision="accept")
    book.fill("erp/orders", "buyer", instead="clients")
    book.fill("erp/bills", None, "Descriptions", description=2024, owner="Finance")
    (home / "back.xlsx").write_bytes(book.saved())

    shown = cli("review", "import", "back.xlsx", "--dry-run").out
    assert "Replace: refers to erp/staff (id), with clients" in shown
    assert erp.curation().decisions() == []

    assert cli("review", "import", "back.xlsx", "--by", "ana").out == shown
    assert parents(erp, "orders", "buyer") == {"erp/staff": "rejected", "erp/clients": "accepted"}
    assert parents(erp, "bills", "made_by") == {"erp/staff": "accepted"}
    assert described(erp, "staff", "pay") + described(erp, "bills") == ["Gross, a month", "2024"]
    assert erp.dataset("bills").one(Owner).decided.by == "ana"
    assert "Saved 0 changes." in cli("review", "import", "back.xlsx").err
    assert len(erp.history.versions()) == versions + 1


def test_stale_rows_are_reported_and_overwrite_nothing(erp):
    book, curation = Book(erp), erp.curation("bo")
    book.fill("erp/orders\nerp/bills", "made_by\nmade_by", decision="accept")
    book.fill("erp/staff", "pay", decision="accept")
    book.fill("erp/bills", "id", decision="accept")
    book.fill("erp/clients", None, "Descriptions", description="Mine")
    book.fill("erp/orders", None, "Descriptions", owner="Sales")
    curation.reject(curation.relationship("bills", ["made_by"], "staff"))
    add_table(erp, "staff", 50, "id", "pay")
    for name in ("clients", "orders"):
        curation.describe(name, text="Newer")

    result = erp.review.import_workbook(book.saved())

    assert [(each.stale, each.message) for each in result.problems] == [
        (True, "erp/staff (pay) no longer has the finding 'holds salary'."),
        (True, "The relationship of erp/bills (made_by) was rejected by bo in the meantime."),
        (True, "Its description has changed since the export."),
    ]
    assert [each.change for each in result.changes] == ["Accept: primary key", "Owner: Sales"]
    assert parents(erp, "orders", "made_by") == {"erp/staff": "inferred"}
    assert described(erp, "clients") == described(erp, "orders") == ["Newer"]


def test_rows_that_cannot_be_used_are_named(erp, cli, home):
    book = Book(erp)
    book.fill("erp/staff", "pay", decision="maybe")
    book.fill("erp/orders\nerp/bills", "made_by\nmade_by", decision="accept", columns="made_by")
    book.fill("erp/orders", "buyer", decision="replace")
    book.fill("erp/bills", "id", description="One")
    book.fill("erp/bills", "id", "Descriptions", description="Another")
    (home / "back.xlsx").write_bytes(book.saved())

    said = cli("review", "import", "back.xlsx", status=1).err.splitlines()

    causes = ["'maybe' is no", "a line for each", "Say what is right", *["contradicts"] * 2]
    assert all(cause in line for cause, line in zip(causes, said[:-1], strict=True))
    assert said[0].startswith("Review, row 2 cannot be used.")
    assert erp.curation().decisions() == []


def test_a_title_above_the_header_and_a_merged_decision_are_read(erp):
    book = Book(erp)
    book.fill("erp/orders", "buyer", decision="reject")
    sheet = book.book["Review"]
    sheet.insert_rows(1, 2)
    sheet["B1"] = "Back from Finance"
    sheet.merge_cells("E6:E7")

    result = erp.review.import_workbook(book.saved())

    assert [each.place for each in result.changes] == ["Review, row 6", "Review, row 7"]


@pytest.mark.slow
def test_changes_are_listed_in_a_locale_that_lacks_their_letters(erp, home):
    book = Book(erp)
    book.fill("erp/staff", "pay", description="Gehälter")
    (home / "back.xlsx").write_bytes(book.saved())

    command = (sys.executable, "-m", "leadline", "review", "import", "back.xlsx", "--yes")

    assert "Geh\\xe4lter" in output_of(*command, env=os.environ | {"PYTHONIOENCODING": "ascii"})


def test_a_models_description_is_marked_and_can_be_accepted(erp):
    erp.review.propose_description("clients", "Those who\nbuy", model="m1")
    book = Book(erp)
    assert book.rows()[-1]["finding"].value == "model-written description: Those who buy"
    book.fill("erp/clients", None, decision="accept")

    erp.review.import_workbook(book.saved())

    assert erp.dataset("clients").one(Description).model == "m1"


def test_what_is_no_review_workbook_is_refused(erp):
    other = io.BytesIO()
    openpyxl.Workbook().save(other)

    for content in (b"", b"dataset,columns,decision\n", Book(erp).saved()[:900]):
        with pytest.raises(SettingsError, match="cannot be read as a workbook"):
            erp.review.import_workbook(content)
    with pytest.raises(SettingsError, match="No sheet has a header"):
        erp.review.import_workbook(other.getvalue())


@pytest.mark.slow
def test_libreoffice_fills_sorts_filters_and_saves_it_and_text_stays_text(erp, home):
    found = [domain("=odd", name, "phone", 0.6) for name in AWKWARD]
    add_table(erp, "=odd", 9, *AWKWARD, findings=found)
    for name in AWKWARD:
        erp.curation().describe("=odd", name, name)
    erp.review.export_workbook(home / "out.xlsx", all=True)

    soffice = program("soffice", "libreoffice-calc")
    output_of("/usr/bin/python3", "-c", SORT_AND_FILTER, soffice, home.as_uri(), home.name)

    back = openpyxl.load_workbook(home / "back.xlsx")
    assert [cell.value for cell in back["Review"]["B"][1:3]] == ["erp/unused", "erp/staff"]
    cells = [cell for sheet in back for row in sheet.iter_rows() for cell in row]
    assert "f" not in {cell.data_type for cell in cells}
    assert any(row.hidden for row in back["Descriptions"].row_dimensions.values())
    for end in ("ods", "xls", "xlsx"):
        result = erp.review.import_workbook(home / f"back.{end}", dry_run=end != "xlsx")
        assert result.problems == [] and len(result.changes) == len(AWKWARD) + 1, end
    assert {each.status for each in erp.dataset("=odd").all(DomainMatch)} == {"accepted"}
    assert described(erp, "clients", "code") == ["=SUM(A1)"]


def test_undo_takes_back_a_whole_import_but_not_what_was_changed_since(erp, cli, home):
    curation = erp.curation()
    curation.describe("bills", text="Ours", owner="Finance")
    curation.reject(curation.relationship("orders", ["made_by"], "staff"))
    book = Book(erp, all=True)
    book.fill("erp/bills", None, "Descriptions", description="Theirs", owner=None)
    for name in ("staff", "clients"):
        book.fill(f"erp/{name}", None, "Descriptions", description="New")
    book.fill("erp/orders", "made_by", decision="accept")
    book.fill("erp/bills", "made_by", instead="clients")
    version = erp.review.import_workbook(book.saved()).version
    curation.describe("clients", text="Newer")

    assert cli("review", "undo", version).out == "Took back 6 changes.\n"

    assert curation.written("bills") == {"description": "Ours", "owner": "Finance"}
    assert (described(erp, "staff"), described(erp, "clients")) == ([], ["Newer"])
    assert parents(erp, "orders", "made_by") == {"erp/staff": "rejected"}
    assert parents(erp, "bills", "made_by") == {"erp/staff": "inferred"}
    for number in (version, 1):
        assert "no decision that still stands" in cli("review", "undo", number, status=2).err
