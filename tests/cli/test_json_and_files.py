"""`scan --json`, `show --json` and `query --output`."""

import csv
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.support.files import configure, write, write_csv

pytestmark = pytest.mark.slow  # Whole scans and loads.


def test_scan_prints_its_result_and_nothing_else(cli, scanned_shop, data):
    write(data / "broken.parquet", b"PAR1 nothing")
    configure(checks={"one": {"kind": "key", "dataset": "orders", "columns": "status"}})

    result = cli.json("scan", "shop", data, "--json", status=1)

    assert result["unchanged"] == ["shop/customers", "shop/orders"]
    assert [failure["subject"] for failure in result["failures"]] == ["data/broken.parquet"]
    assert [(c["name"], c["figures"][0]["holds"]) for c in result["checks"]] == [("one", False)]


def test_show_prints_what_the_export_has(cli, scanned_shop):
    export = cli.json("export")
    customers = export["datasets"][0]

    assert cli.json("show", "--json") == export
    assert cli.json("show", "customers", "--json") == customers | {
        "relationships": export["relationships"]
    }
    assert cli.json("show", "customers", "email", "--json") == customers["columns"][1] | {
        "meaning": {"lookup": None, "codes": [], "rules": []}
    }
    assert "Did you mean" in cli("show", "customers", "mail", "--json", status=2).err


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.odcs.yaml", "apiVersion"), ("A.ODCS.YML", "apiVersion"), ("a.b.yaml", "version: 2")],
)
def test_the_whole_ending_of_a_file_chooses_the_export(cli, scanned_shop, name, start):
    cli("export", "-o", name)

    assert Path(name).read_text().startswith(start)


@pytest.fixture
def lake(scanned_shop):
    scanned_shop.lake("lake").load("shop")
    return "lake"


AWKWARD = """select -1 as n, 12.50 as n, '=1+1' as "=t", ' @x' as u, '' as empty,
    null::text as none, date '2024-02-29' as day, [1, 2] as list, interval 1 day as span,
    'a,"b"\n' as text,
    '\\xFF'::blob as bytes,
    '0b0e4b9c-5d6a-4c57-9c3e-000000000001'::uuid as id"""


def test_a_query_is_written_as_csv_in_which_no_text_is_a_formula(cli, lake):
    cli("query", lake, AWKWARD, "--output", "out.csv")

    with Path("out.csv").open(newline="") as file:
        [row] = csv.DictReader(file)
    assert row == {
        "n": "-1",
        "n_2": "12.50",
        "'=t": "'=1+1",
        "u": "' @x",
        "empty": "",
        "none": "",
        "day": "2024-02-29",
        "list": "[1, 2]",
        "span": "P0M1DT0S",
        "text": 'a,"b"\n',
        "bytes": "ff",
        "id": "0b0e4b9c-5d6a-4c57-9c3e-000000000001",
    }
    assert ',"",,' in Path("out.csv").read_text()


def test_a_query_is_written_as_parquet_with_its_exact_values(cli, lake):
    assert "1 row" in cli("query", lake, AWKWARD, "-o", "out.parquet").err

    [row] = pq.read_table("out.parquet").to_pylist()
    assert (row["n_2"], row["=t"], row["list"]) == (Decimal("12.50"), "=1+1", [1, 2])


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_query_with_no_rows_is_written_without_a_catalog(cli, lake, name):
    cli("query", lake, "from orders where false", "-o", name, "--catalog", "none")

    assert b"order_id" in Path(name).read_bytes() and not Path("none").exists()


def test_a_query_that_fails_midway_leaves_the_file_and_quotes_no_value(cli, lake, home):
    cli("query", lake, "from range(300000)", "-o", "out.parquet")
    late = "select if(i < 3000000, '1', 'secret')::int from range(4000000) t(i)"

    said = cli("query", lake, late, "-o", "out.parquet", status=2).err

    assert "does not fit the type" in said and "secret" not in said
    assert pq.read_table("out.parquet")["range"].to_pylist() == list(range(300_000))
    assert not list(home.glob(".leadline-*"))


def test_a_query_overwrites_no_data(cli, lake, scanned_shop, data):
    scanned_shop.scan(write_csv(data / "mine.csv", n=[1]).parent)

    def refusal(output):
        return cli("query", lake, "from orders", "-o", output, status=2).err

    assert "is data of the source data" in refusal(data / "mine.csv")
    assert "lies in the lake" in refusal("lake/shop/orders/more.parquet")
    assert ".csv or .parquet" in refusal("out.xlsx")
