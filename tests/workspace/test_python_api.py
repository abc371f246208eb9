"""What `import leadline` offers, and how its results show themselves."""

import doctest
import subprocess
import sys
from importlib import import_module
from inspect import getsource
from pathlib import Path

import pytest

import leadline
from leadline import ColumnType, DomainMatch, Profile, Records
from leadline.lake.options import LoadOptions
from leadline.workspace.lake import LoadArguments
from tests.support.files import write_csv

PACKAGE = Path(leadline.__file__).parent
REFERENCE = Path(__file__).parents[2] / "docs/python-reference.md"
WITH_EXAMPLES = [
    ".".join(("leadline", *file.relative_to(PACKAGE).with_suffix("").parts))
    for file in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in file.read_text()
]


def public_names():
    return {name: getattr(leadline, name) for name in leadline.__all__}


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_in_docstrings_run(request, module):
    names = public_names()
    if "workspace" in getsource(import_module(module)):
        names["workspace"] = request.getfixturevalue("scanned_shop")

    result = doctest.testmod(import_module(module), extraglobs=names)

    assert result.attempted and not result.failed


def test_the_reference_names_all_that_is_public():
    text = REFERENCE.read_text()
    members = (name for name in vars(leadline.Workspace) if not name.startswith("_"))

    assert [n for n in (*leadline.__all__, *members) if f"`{n}" not in text] == []


@pytest.mark.slow
def test_importing_the_package_loads_nothing_until_it_is_used():
    code = """if True:
        import sys, leadline
        print(len([name for name in sys.modules if name.startswith("leadline.")]))
        print(leadline.Workspace.__name__, *{"duckdb", "pyarrow", "pydantic"} & sys.modules.keys())
        print(leadline.__version__)
    """

    loaded, name, version = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert (loaded, name, version) == ("0", "Workspace", leadline.__version__)


def test_type_checkers_are_told_of_every_public_name():
    source = Path(leadline.__file__).read_text()

    assert [name for name in leadline.__all__ if f"{name} as {name}" not in source] == []
    assert not hasattr(leadline, "Nothing")


def test_load_declares_each_of_its_settings_as_an_argument():
    assert LoadArguments.__optional_keys__ == set(LoadOptions.model_fields)


def test_the_columns_of_a_csv_file_have_the_types_that_were_found(workspace, data):
    write_csv(data / "stock.csv", sku=["a", "b"], count=[1, 2], day=["2024-01-02", "2024-01-03"])
    workspace.scan(data)
    expected = [ColumnType.TEXT, ColumnType.INTEGER, ColumnType.DATE]

    for report in (workspace.dataset("stock"), *workspace.datasets()):
        assert [column.type for column in report.dataset.columns] == expected
        assert [column.type for column in report.columns] == expected


def test_reprs_are_short(scanned_shop):
    report = scanned_shop.dataset("customers")
    shown = (scanned_shop, report, report.dataset, *report.findings, scanned_shop.scan())

    assert max(len(repr(each)) for each in shown) < 500
    assert len(repr(Records(report.findings * 50)).splitlines()) == 11
    assert "name='email'" in repr(report.one(DomainMatch))


def test_whatever_is_tabular_becomes_an_arrow_table(scanned_shop):
    workspace, report = scanned_shop, scanned_shop.dataset("orders")
    lake = workspace.lake("lake")
    lists = (
        *(workspace.datasets(), report.columns, report.all(Profile), Records(report.findings)),
        *(workspace.search("id"), workspace.sources(), workspace.browse.sources()),
        *(workspace.history.runs(), workspace.history.versions(), workspace.history.diff()),
        *(workspace.domains.summaries(), lake.load("shop"), lake.tables()),
    )

    assert [each.to_arrow().num_rows for each in lists] == list(map(len, lists))
    assert all(lists) and all("<table>" in each._repr_html_() for each in lists)
    assert report.to_arrow().column("max").to_pylist() == ["1060", "20", "paid"]
    assert workspace.browse.inventory(source="shop").to_arrow()["column"].to_pylist() == ["email"]


def test_names_and_values_stay_text_in_a_notebook(workspace, data):
    write_csv(data / "<i>.csv", **{"<b>x": ["<script>"] * 6, "n": range(6)})
    workspace.scan(data)
    [report] = reports = workspace.datasets()

    html = report._repr_html_() + reports._repr_html_()

    assert "&lt;script&gt;" in html and not any(tag in html for tag in ("<i>", "<b>", "<script"))
