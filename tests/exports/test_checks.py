"""The checks in the dbt export and the data contract, as those tools read and run them."""

import json
import os
import sqlite3
from contextlib import closing
from importlib.resources import files

import duckdb
import jsonschema
import pytest
import yaml
from open_data_contract_standard.model import OpenDataContractStandard

from leadline.exports.formats import render
from tests.support.exports import awkward_reports, output_of, owned_table
from tests.support.files import configure, write
from tests.support.servers import program

DAMAGE = """update orders set status = '???', code = 'x', net = -1, customer_id = 999
    where order_id = 1; delete from orders where order_id > 300"""


def valid(content):
    document = yaml.safe_load(content)
    schema = files("open_data_contract_standard").joinpath("schema.json").read_text()
    jsonschema.validate(document, json.loads(schema))
    OpenDataContractStandard.from_string(content)
    return document


@pytest.fixture
def warehouse(cli, orderly_shop, data, home):
    """The shop in DuckDB with learnt checks. Call it with SQL to change its rows."""

    def run(script):
        config = {"storage_compatibility_version": "v1.0.0"}
        with duckdb.connect(home / "shop.duckdb", config=config) as database:
            database.execute(script)

    cli("check", "--learn")
    with closing(sqlite3.connect(data / "shop.db")) as shop:
        run("\n".join(shop.iterdump()).replace("references customers", ""))
    return run


@pytest.mark.slow
def test_a_contract_with_awkward_names_is_valid():
    child, _ = valid(render("odcs", awkward_reports()).decode())["schema"]

    assert {"no", "pk"} <= {each["name"] for each in child["properties"]}
    assert any(isinstance(link["from"], list) for link in child["relationships"])


def test_a_contract_names_owners_and_terms():
    contract = valid(render("odcs", [owned_table()]).decode())

    [orders], [member] = contract["schema"], contract["team"]["members"]
    assert orders["customProperties"] == [{"property": "owner", "value": member["username"]}]
    assert orders["properties"][0]["businessName"] == "Order number"


@pytest.mark.slow
def test_a_contracts_queries_count_the_rows_that_break_its_checks(cli, orderly_shop, data):
    cli("check", "--learn")
    contract = valid(cli("export", "--format", "odcs").out)
    orders = contract["schema"][1]
    rules = [r for each in (orders, *orders["properties"]) for r in each.get("quality", ())]
    orderly_shop(DAMAGE)

    with closing(sqlite3.connect(data / "shop.db")) as shop:
        queries = [rule for rule in rules if "query" in rule]
        broken = {r["description"] for r in queries if shop.execute(r["query"]).fetchone()[0]}

    assert broken == {
        "total = net + tax",
        "net is in range",
        "customer_id refers to shop/customers",
    }
    assert {"validValues": ["open", "paid"]} in [rule.get("arguments") for rule in rules]
    assert contract["slaProperties"][0]["element"] == "orders.placed"


@pytest.mark.slow
def test_no_export_tells_the_values_of_a_sensitive_column(cli, orderly_shop):
    lines = [{"column": "gender", "values": ["female"]}, {"sql": "EMAIL <> 'p7@example.org'"}]
    configure(checks={"customers": lines})

    for format in ("dbt", "odcs"):
        printed = cli("export", "--format", format).out
        assert "female" not in printed and "p7@" not in printed


@pytest.mark.slow
def test_dbt_runs_the_checks(cli, warehouse, home, no_cloud):
    dbt, quiet = program("dbt", "dbt-duckdb"), os.environ | {"DO_NOT_TRACK": "1"}
    target = {"target": "t", "outputs": {"t": {"type": "duckdb", "path": "shop.duckdb"}}}
    write(home / "profiles.yml", json.dumps({"p": target}))
    write(home / "dbt_project.yml", json.dumps({"name": "p", "profile": "p"}))
    for_sqlite = cli("export", "--format", "dbt").out
    sources = for_sqlite.replace('DATETIME("placed")', 'CAST("placed" AS TIMESTAMP)')
    write(home / "models/sources.yml", sources)

    assert "WARN=0 ERROR=0" in output_of(dbt, "test", "--no-version-check", env=quiet)
    assert "PASS" in output_of(dbt, "source", "freshness", "--no-version-check", env=quiet)

    warehouse(DAMAGE)
    with pytest.raises(AssertionError, match="WARN=0 ERROR=5"):
        output_of(dbt, "test", "--no-version-check", env=quiet)
