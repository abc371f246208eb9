"""The demo company, from its scan to what the terminal and the catalog show of it."""

import sqlite3
from contextlib import closing

import pytest

from demo.company import generate
from leadline.catalog.queries import CatalogQueries
from leadline.workspace import Workspace
from tests.support.files import bytes_under, write_csv

pytestmark = pytest.mark.slow  # It generates and scans the whole company.


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    folder = tmp_path_factory.mktemp("company")
    generate(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
        patch.chdir(folder)
        with Workspace() as workspace:
            assert not workspace.scan("shop.db", "office").failures
    return folder


@pytest.fixture
def run(cli, company, monkeypatch):
    monkeypatch.setenv("LEADLINE_CATALOG", str(company / ".leadline"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(company / "config"))
    return cli


def test_keys_and_relationships_are_found_across_sources(run):
    export = run.json("export")

    keys = {dataset["name"]: dataset["primary_key"] for dataset in export["datasets"]}
    links = {(r["from"], *r["from_columns"], r["to"]): r for r in export["relationships"]}
    assert (keys["order_lines"], keys["products"]) == (["order_id", "line_no"], ["sku"])
    assert set(links) == {
        ("office/parcels.parquet", "order_id", "shop/orders"),
        ("office/stock", "sku", "shop/products"),
        ("office/tickets.jsonl", "order_id", "shop/orders"),
        ("shop/employees", "manager_id", "shop/employees"),
        ("shop/order_lines", "order_id", "shop/orders"),
        ("shop/order_lines", "sku", "shop/products"),
        ("shop/orders", "customer_id", "shop/customers"),
        ("shop/orders", "employee_id", "shop/employees"),
    }
    assert links["shop/orders", "customer_id", "shop/customers"]["orphans"] > 0


def test_the_pages_count_personal_data_as_the_scan_does(company):
    with Workspace(company / ".leadline") as workspace:
        totals = CatalogQueries(workspace.catalog.database, ["shop", "office"]).totals()
        counts = workspace.history.run(1).progress.counts

    assert sum(each.personal for each in totals) == counts["personal columns and documents"] > 0


def test_no_personal_value_is_in_the_catalog(company, run):
    with closing(sqlite3.connect(company / "shop.db")) as database:
        people = database.execute(
            "select contact, street from customers union select iban, dob from employees"
        ).fetchall()

    stored = bytes_under(company / ".leadline")

    assert [value for row in people for value in row if value.encode() in stored] == []


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((), ["shop/*", "contains credit_card", "  orders (customer_id)"]),
        (("orders",), ["6,000 rows", "primary", "  order_lines (order_id)"]),
        (("stock",), ["collection", "6 files", "2024-03.csv"]),
        (("shop.orders", "status"), ["delivered", "A small set of options", "x+"]),
        (("products", "price"), ["50% quantile", "Histogram"]),
    ],
)
def test_show(run, arguments, expected):
    printed = run("show", *arguments).out

    assert [text for text in expected if text not in printed] == []


def test_a_misspelt_name_gets_the_nearest(run):
    assert "Did you mean 'orders'?" in run("show", "ordres", status=2).err
    assert "Did you mean 'status'?" in run("show", "orders", "state", status=2).err


def test_a_search_in_a_misspelt_source_or_domain_says_so(run):
    assert "Did you mean 'shop'?" in run("search", "--source", "shpo", status=2).err
    assert "Did you mean 'email'?" in run("search", "--domain", "emial", status=2).err


def test_an_export_goes_by_its_suffix_or_is_refused(run, home):
    assert "Wrote sources.yaml" in run("export", "-o", "sources.yaml").err
    assert "data_tests" in (home / "sources.yaml").read_text()

    assert ".xlsx" in run("export", "-o", "inventory.xls", status=2).err
    assert not (home / "inventory.xls").exists()


def test_a_piped_table_has_one_line_a_row_and_no_padding(run):
    lines = run("show", "order_lines").out.splitlines()

    assert [line for line in lines if line != line.rstrip() or line.startswith(" " * 5)] == []


def test_the_list_of_commands_cuts_no_summary(cli):
    assert "...\n" not in cli("--help").out.partition("Commands:")[2]


def test_an_ambiguous_name_lists_the_choices(cli, data):
    write_csv(data / "a" / "t.csv", x=[1])
    write_csv(data / "b" / "t.csv", y=[1])
    cli("scan", data)

    assert "data/a/t.csv, data/b/t.csv" in cli("show", "t", status=2).err


def test_names_from_the_data_cannot_steer_the_terminal(cli, data):
    write_csv(data / "t.csv", **{"[bold]x[/bold]": [1], "\x1b[2Jy": [2]})
    cli("scan", data)

    printed = cli("show", "t").out

    assert "[bold]x[/bold]" in printed
    assert "\x1b" not in printed


def test_without_a_catalog_the_way_out_is_named(cli, home):
    assert "leadline scan" in cli("show", status=2).err
    assert not list(home.iterdir())
