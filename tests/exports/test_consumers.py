"""Each export of a schema, read by the tool that it is for."""

import json
import os
import subprocess
from pathlib import Path

import duckdb
import pytest
from ruamel.yaml import YAML

from leadline import Workspace
from leadline.exports.formats import render
from leadline.model.datasets import SourceRecord
from leadline.model.export_formats import FORMATS
from leadline.model.keys import PrimaryKey, When
from leadline.model.loads import Lineage
from tests.support.exports import (
    AWKWARD,
    PARENT,
    awkward_reports,
    create_tables,
    finding,
    link,
    output_of,
    owned_table,
    table,
)
from tests.support.files import write
from tests.support.servers import missing, program

SOURCES = [SourceRecord("shop", "postgresql://reader@db/store")]
LINKS = len(AWKWARD) + 2
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "DATAHUB_TELEMETRY_ENABLED": "false"}


def node_file(name):
    """Where Node finds a package's file. `NODE_PATH` names the folder of packages."""
    command = [program("node", "nodejs"), "-p", f"require.resolve({name!r})"]
    found = subprocess.run(command, capture_output=True, text=True).stdout.strip()
    return Path(found or missing(f"{name}, from npm, under NODE_PATH"))


@pytest.mark.slow
def test_dbml_parses_to_the_same_names():
    code = f"""const {{Parser}} = require({str(node_file("@dbml/core"))!r});
        const [schema] = Parser.parse(require('fs').readFileSync(0, 'utf8'), 'dbmlv2').schemas;
        const tables = schema.tables.map(t => [t.name, t.fields.map(f => f.name)]);
        console.log(JSON.stringify([tables, schema.refs.length]))"""
    reports = awkward_reports()

    tables, refs = json.loads(output_of("node", "-e", code, input=render("dbml", reports).decode()))

    assert tables == [[r.dataset.name, list(r.dataset.column_names)] for r in reports]
    assert refs == LINKS


@pytest.mark.slow
def test_mermaid_draws_the_same_names(page):
    page.add_script_tag(path=node_file("mermaid/package.json").parent / "dist/mermaid.min.js")

    page.evaluate(
        "async text => { document.body.innerHTML = (await mermaid.render('d', text)).svg }",
        render("mermaid", awkward_reports()).decode(),
    )

    labels = page.locator("svg text").all_text_contents()
    assert set(labels) >= {PARENT, *AWKWARD}
    assert page.locator("svg .relationshipLine").count() == LINKS
    assert page.locator("svg img, svg b, svg em, svg strong").count() == 0


@pytest.mark.slow
def test_mermaid_draws_owners_and_terms(page):
    page.add_script_tag(path=node_file("mermaid/package.json").parent / "dist/mermaid.min.js")

    page.evaluate(
        "async text => { document.body.innerHTML = (await mermaid.render('d', text)).svg }",
        render("mermaid", [owned_table()]).decode(),
    )

    drawn = " ".join(page.locator("svg text").all_text_contents())
    assert "Owner: O'Neil <b>\\" in drawn and "Terms: Order number." in drawn


def test_a_diagram_too_long_for_mermaid_keeps_only_its_keys():
    wide = table("wide", [f"column_{n}" for n in range(3000)])

    diagram = render("mermaid", [*awkward_reports(), wide]).decode()

    assert "integer id PK" in diagram
    assert "column_1" not in diagram


def test_dbt_gets_a_test_for_each_key_and_link():
    [source] = YAML(typ="safe").load(render("dbt", awkward_reports(), SOURCES))["sources"]

    child, parent = source["tables"]
    tests = {column["name"]: column["data_tests"] for column in child["columns"]}
    assert tests["id"] == ["unique", "not_null"]
    assert tests["lost"][1]["relationships"] == {
        "arguments": {"to": f"source('shop_public', '{parent['name']}')", "field": '"no"'},
        "config": {"severity": "warn"},
    }
    assert parent["config"]["meta"]["composite_keys"] == [["a", "b"]]
    assert [list(test) for test in child["data_tests"]] == [["relationships"]]


@pytest.mark.parametrize("version", [(1, 1), (1, 2)])
def test_names_stay_text_in_both_versions_of_yaml(version):
    names, reader = ["no", "y", "1e3", "0o17", "1:30", "null"], YAML(typ="safe", pure=True)
    reader.version = version

    [source] = reader.load(render("dbt", [table("t", names)], SOURCES))["sources"]

    assert [column["name"] for column in source["tables"][0]["columns"]] == names


def test_dbt_tells_the_rows_of_a_composite_key_apart():
    pairs = table("pairs", ["a", "b"], finding(PrimaryKey, "a", "b"))
    [source] = YAML(typ="safe").load(render("dbt", [pairs], SOURCES))["sources"]
    [test] = source["tables"][0]["data_tests"]

    counted = duckdb.execute(
        f"""select count(distinct {test["unique"]["arguments"]["column_name"]}) from (values
        ('1', '23'), ('12', '3'), ('1:', '2'), ('1', ':2'), ('1', '23'), ('7', null)) pairs(a, b)"""
    )

    assert counted.fetchall() == [(4,)]


def test_a_loaded_copy_is_neither_drawn_twice_nor_taken_for_sqlite():
    orders = table("orders", ["id"])
    copy = table("copy", ["id"], finding(Lineage, origin=orders.id), source="lake")
    sources = [*SOURCES, SourceRecord("lake", "/srv/lake")]

    for format in ("dbt", "dbml", "mermaid"):
        assert b"copy" not in render(format, [orders, copy], sources)
        assert b"copy" in render(format, [copy], sources)
    assert b"sqlite" not in render("datahub", [orders, copy], sources)


def dbt_test(home, reports, *script):
    """What dbt prints of the export's tests, on a database that the script makes."""
    with duckdb.connect("shop.duckdb", config={"storage_compatibility_version": "v1.0.0"}) as db:
        db.execute(*script)
    target = {"target": "t", "outputs": {"t": {"type": "duckdb", "path": "shop.duckdb"}}}
    write(home / "profiles.yml", json.dumps({"p": target}))
    write(home / "dbt_project.yml", json.dumps({"name": "p", "profile": "p"}))
    write(home / "models/sources.yml", render("dbt", reports, SOURCES))
    dbt = program("dbt", "dbt-duckdb")
    return output_of(dbt, "test", "--no-version-check", env=os.environ | NO_TELEMETRY)


@pytest.mark.slow
def test_dbt_runs_its_tests(home, no_cloud):
    reports = awkward_reports(schema=("main",))

    printed = dbt_test(home, reports, create_tables(reports))

    assert f"PASS={4 * len(AWKWARD) + 7} WARN=1 ERROR=0" in printed


@pytest.mark.slow
def test_dbt_tests_the_rows_of_a_conditional_link_whatever_its_tag_holds(home, no_cloud):
    tags = ("App\\Models\\User", '\\" ~ {{ 1 }}')
    users = table("users", ["id"], schema=("main",))
    polymorphic = link(["owner"], users, ["id"], orphans=2, when=When("kind", tags))
    reports = [table("notes", ["owner", "kind"], polymorphic, schema=("main",)), users]
    script = """create table users as select 'a' as id;
        create table notes as select 'b' as owner, unnest(?) as kind"""

    printed = dbt_test(home, reports, script, [[*tags, "other"]])

    assert "WARN 2 " in printed and "ERROR=0" in printed


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "xlsx"])
def test_terms_and_owners_reach_the_export(company, format):
    company.workspace.glossary.define("Contact address")
    curation = company.workspace.curation()
    curation.describe("shop/customers", owner="Sales team")
    curation.accept(curation.term("shop/customers", ["email"], "Contact address"))

    exported = company.workspace.export(format).decode()

    assert "Sales team" in exported and "Contact address" in exported


def test_datahub_names_a_table_as_its_own_connector_does():
    proposals = json.loads(render("datahub", awkward_reports(), SOURCES))

    schema = next(p for p in proposals if p["aspectName"] == "schemaMetadata")
    urn = "urn:li:dataset:(urn:li:dataPlatform:postgres,store.public.child,PROD)"
    assert schema["entityUrn"] == urn
    assert len(schema["aspect"]["json"]["foreignKeys"]) == LINKS


@pytest.mark.slow
def test_datahub_ingests_every_proposal(home, cli, data, no_cloud):
    datahub = program("datahub", "acryl-datahub")
    write(data / "people.csv", "id,email\n1,ann@example.com\n2,bo@example.org\n")
    cli("scan", data)
    with Workspace() as workspace:
        workspace.glossary.define("Contact, (main)")
        curation = workspace.curation()
        curation.describe("people", owner="Sales (north)")
        curation.accept(*(curation.term("people", c, "Contact, (main)") for c in ([], ["email"])))
    proposals = json.loads(render("datahub", awkward_reports(), SOURCES))
    proposals += cli.json("export", "--format", "datahub")
    write(home / "in.json", json.dumps(proposals))
    ends = {
        "source": {"type": "file", "config": {"path": "in.json"}},
        "sink": {"type": "file", "config": {"filename": "out.json"}},
    }
    # Through its Python API, for its command looks for a newer release on the network.
    code = f"""from datahub.ingestion.run.pipeline import Pipeline
pipeline = Pipeline.create({ends!r}, report_to=None)
pipeline.run()
pipeline.raise_from_status(raise_warnings=True)"""

    output_of(
        Path(datahub).resolve().with_name("python"), "-c", code, env=os.environ | NO_TELEMETRY
    )

    def subjects(found):
        return {(each["entityUrn"], each["aspectName"]) for each in found}

    assert subjects(json.loads((home / "out.json").read_text())) >= subjects(proposals)
