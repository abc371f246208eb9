"""What a browser may not name, and rules of permission that a walk would not show."""

from pathlib import Path

import pytest

from leadline.model.access import Level
from leadline.model.browsing import Window
from tests.support.web import HIDDEN_TABLE, SETTINGS

pytestmark = pytest.mark.slow  # Many requests to a scanned company.

EMAIL = {"kind": "domain", "dataset": "shop/customers", "columns": ["email"], "name": "email"}


@pytest.fixture
def owner(company):
    return company.client("owner")


def query(client, sql, **more):
    return client.post("/api/lake/query", json={"lake": "lake", "sql": sql, **more})


def test_not_even_the_owner_names_code_a_secret_a_place_or_sql(owner, data):
    forbidden = {
        "load.query": "select 1",
        "load.boundary_query": "select 1",
        "load.hive": "hive://127.0.0.1:1",
        "load.hive_password": "env:HOME",
        "load.table": "elsewhere",
        "load": {"query": "select 1"},
        "plugins.sql_joins.files": [str(data)],
        "plugins": {"sql_joins": {"files": [str(data)]}},
        "pipeline.plugins": ["os:getcwd"],
    }
    for name, value in forbidden.items():
        assert owner.post("/api/rules", json={"values": {name: value}}).status_code == 403, name
    assert owner.patch("/api/rules?number=2", json={"values": {"dataset": "x"}}).status_code == 403
    assert owner.delete("/api/rules?number=2").status_code == 403
    assert owner.post("/api/domains", json={"name": "x", "checksum": "nl.bsn"}).status_code == 422
    for fields in ({"checksum": "os:system"}, {"shape": ".*"}):
        assert owner.patch("/api/domains?name=uuid", json=fields).status_code == 403
        trial = {"name": "x", "unsaved": fields}
        assert owner.post("/api/domains/trial", json=trial).status_code == 403
    for source in (str(data), "shop.db", "sqlite:///shop.db"):
        assert owner.post("/api/scans", json={"sources": [source]}).status_code == 404
    asked = {"sources": ["shop"], "plugins": ["os:getcwd"]}
    assert "no plugin" in owner.post("/api/scans", json=asked).json()["error"]
    assert query(owner, "select 1", lake=str(Path("lake").resolve())).status_code == 404

    assert Path("leadline.yaml").read_text() == SETTINGS


def test_the_settings_file_can_allow_more_and_switch_the_viewer_off(owner):
    web = "web: {editable: [load.table], sql: false, superset: 'https://bi.example'}\n"
    Path("leadline.yaml").write_text(SETTINGS + web)

    assert owner.post("/api/rules", json={"values": {"load.table": "t"}}).status_code == 201
    assert query(owner, "select 1").status_code == 403
    assert 'href="https://bi.example"' in owner.get("/lake").text


def test_a_rule_that_changed_meanwhile_is_not_overwritten(owner):
    stamp = owner.get("/api/rules").json()["items"][1]["stamp"]
    changes = ({"values": {"sample": size}, "stamp": stamp} for size in ("auto", None))

    statuses = [owner.patch("/api/rules?number=1", json=each).status_code for each in changes]

    assert statuses == [200, 400]


def test_what_is_hidden_answers_like_what_is_not_there(company):
    client = company.client("officer")
    hidden, absent = (client.get(f"/api/dataset?id={i}") for i in (HIDDEN_TABLE, "vault/none"))

    assert hidden.status_code == absent.status_code == 404
    assert hidden.text.replace("zebrafiles", "none") == absent.text


def test_only_who_may_see_sensitive_values_can_declare_them_harmless(company):
    def decide(verb):
        given = {"verb": verb, "subjects": [EMAIL]}
        return company.client("steward").post("/api/decisions", json=given).status_code

    assert [decide(verb) for verb in ("reject", "accept", "undo")] == [403, 204, 403]


def test_a_column_marked_after_its_load_leaves_the_viewer_at_once(company, owner):
    marked = EMAIL | {"columns": ["tier"], "name": "sensitive_data"}
    owner.post("/api/decisions", json={"verb": "accept", "subjects": [marked]})

    answer = query(company.client("analyst"), "from customers").json()

    assert (answer["columns"], answer["withheld"]) == (["customer_id"], ["email", "tier"])


def test_the_log_says_who_saw_which_column_and_holds_no_value(company):
    client = company.client("officer")
    client.get("/dataset?id=shop/customers")
    client.get("/column?dataset=shop/customers&name=tier")
    client.get("/column?dataset=shop/customers&name=email")
    query(client, "from customers where email = 'secretmail1@example.org'", show_sensitive=True)

    logged = company.accounts.accesses(Window()).items

    assert [(each.user, each.action, each.dataset, each.column) for each in logged] == [
        ("officer", "SQL", "lake/shop/customers", "email"),
        ("officer", "column", "shop/customers", "email"),
    ]


def test_grants_follow_a_source_that_is_renamed(company):
    company.accounts.grant("nobody", {"shop": Level.METADATA})
    company.workspace.settings_file.put("sources", "shop", {"url": "vault.db"})
    company.workspace.scan("shop", crawl_only=True)

    listed = company.client("nobody").get("/api/datasets").text

    assert "shop-2/orders" in listed and "zebrafiles" not in listed


def test_the_viewer_cuts_long_answers_and_keeps_any_type(company, owner):
    company.workspace.settings_file.put("web", "sql_rows", 2)
    odd = "'nan'::double, 'a'::blob, [1.5::decimal], {'d': date '2020-01-01'}, interval 1 day, null"

    answer = query(owner, f"select 1 a, 2 a, {odd} from range(9)").json()

    assert answer["is_cut"] and [row[:2] for row in answer["rows"]] == [[1, 2]] * 2
    assert owner.get("/lake/sql", params={"lake": "lake", "sql": f"select {odd}"}).is_success


def test_the_viewer_stops_a_query_that_needs_too_much_memory(company, owner):
    sql = "select count(distinct range) from range(3_000_000)"
    assert query(owner, sql).json()["rows"] == [[3_000_000]]
    company.workspace.settings_file.put("web", "sql_memory", "10MB")

    assert "out of memory" in query(owner, sql).json()["error"]


def test_the_api_is_described_and_paged(owner):
    from openapi_spec_validator import validate

    validate(owner.get("/api/openapi.json").json())
    found, offset = [], 0
    while offset is not None:
        page = owner.get("/api/datasets", params={"limit": 5, "offset": offset}).json()
        found, offset = found + page["items"], page["next_offset"]

    assert len(found) > 10 and found == owner.get("/api/datasets").json()["items"]


def test_bad_input_gets_a_sentence_and_changes_nothing(owner):
    far = 2**31 - 1
    pages = [
        *(f"/diagram?offset={far}", f"/dataset?id=shop/orders&columns={far}", "/dataset?id=%00"),
        *(
            f"/diff?old={far}&new=1",
            f"/scan?number={far + 1}",
            "/rule?number=9",
            "/review?status=x",
        ),
        *(
            "/search?q=%25&kind=%ff",
            "/search?q=" + "a+b+" * 900,
            "/column?dataset=shop/orders&name=",
        ),
        *("/inclusion?run=1", "/inclusion?run=1&subset=a&threshold=9", "/export?format=%0d%0a"),
        *("/lake/sql?lake=&sql=from", "/library?group=none", "/diagram?area=shop/unused"),
    ]
    forms = [
        *(("/decide", {"accept": text}) for text in ("", "{", '{"kind": "x", "dataset": "y"}')),
        *(("/rule", {"number": "0", name: "{a: ["}) for name in ("sample", "source")),
        ("/rule", {"number": "one"}),
        ("/rule", {"exclude": "("}),
        ("/assign", {"kind": "primary_key", "dataset": "shop/orders"}),
        ("/library/domain", {"name": "x", "pattern": "("}),
        ("/library/domain", {"name": "x", "min_percent": "many"}),
        ("/library/terms", {"name": "a\0b"}),
        ("/scans", {"sources": "shop", "only": "("}),
        ("/lake/table", {"id": "lake/shop/orders", "operation": "drop"}),
        ("/user", {"name": "analyst", "source": "shop", "level": "most"}),
        ("/users", {"name": "ANALYST"}),
        ("/account/tokens", {"name": "x", "days": "9" * 30}),
    ]

    assert [page for page in pages if owner.get(page).is_server_error] == []
    assert [form for form in forms if not owner.post(form[0], data=form[1]).is_client_error] == []
    assert Path("leadline.yaml").read_text() == SETTINGS


def test_each_lake_operation_does_its_work(owner):
    def rows_after(operation, sql=""):
        order = {"id": "lake/shop/orders", "operation": operation, "sql": sql}
        assert "outcome" in owner.post("/api/lake/operations", json=order).json()
        return owner.get("/api/lake/table?id=lake/shop/orders").json()["status"]["rows"]

    assert [rows_after(each) for each in ("compact", "vacuum", "restructure")] == [200] * 3
    assert rows_after("delete", "select order_id from orders where fruit = 'plainplum'") == 100
    assert [rows_after(each) for each in ("truncate", "load")] == [0, 200]


def test_the_review_queue_asks_nothing_twice_for_a_lakes_copy(company):
    client = company.client("owner")

    def datasets(**only):
        found = client.get("/api/findings", params={"name": "email", **only}).json()["items"]
        return {each["dataset"] for each in found}

    assert {"shop/customers", "lake/shop/customers"} <= datasets()
    assert datasets(status="inferred") & {"shop/customers", "lake/shop/customers"} == {
        "shop/customers"
    }


def test_a_load_keeps_the_mode_of_the_last(company):
    order = {"id": "lake/shop/orders", "operation": "load"}

    answer = company.client("engineer").post("/api/lake/operations", json=order)

    assert answer.json() == {
        "outcome": "Loaded. The table has 200 rows. Rows: 0 read, 0 written, 0 deleted."
    }
