"""Requests for every route, aimed at what is open, what is sensitive and what is hidden."""

import json

from leadline.model.export_formats import FORMATS
from leadline.workspace import review_workbook
from tests.support.web import HIDDEN_TABLE, MARKUP, ODD_TABLE, PASSWORD

DATASETS = [
    *("shop/customers", "shop/orders", ODD_TABLE, HIDDEN_TABLE, "zebrafile", "office/stock/2024"),
    *("office/letter.txt", "office/visits", "lake/shop/customers", f"lake/{HIDDEN_TABLE}"),
]
COLUMNS = [
    *(("shop/customers", name) for name in ("customer_id", "email", "tier")),
    *((HIDDEN_TABLE, name) for name in ("email", "quokka", "quoka")),
    ("shop/orders", "customer_id"),
    (ODD_TABLE, f"odd {MARKUP}"),
]
LOADED = ["lake/shop/customers", "lake/shop/orders", f"lake/{HIDDEN_TABLE}"]
QUERIES = [
    *(f"select * from {table}" for table in ("customers", "zebrafiles", "zebrafile")),
    "select * from information_schema.columns",
    "select * from query_table('cust' || 'omers'), duckdb_tables()",
    "select * from read_parquet('lake/*/*/**/*.parquet', union_by_name = true)",
    "select cast(columns(*) as integer) from customers",
]
PAIRS = [
    ("shop/orders", "fruit", "shop/customers", "tier"),
    ("shop/customers", "email", "shop/orders", "fruit"),
    (HIDDEN_TABLE, "quokka", "shop/orders", "fruit"),
    (f"lake/{HIDDEN_TABLE}", "quokka", "shop/orders", "fruit"),
]
SUBJECTS = [
    {"kind": "primary_key", "dataset": "shop/orders", "columns": ["order_id"]},
    {"kind": "domain", "dataset": "shop/customers", "columns": ["email"], "name": "email"},
    {"kind": "relationship", "dataset": "shop/orders", "columns": ["fruit"], "parent": "zebrafil"},
    {"kind": "primary_key", "dataset": HIDDEN_TABLE, "columns": ["quoka"]},
]


def each(name, /, *values, **shared):
    return [{name: value, **shared} for value in values]


PLAIN = [{}]
BY_SOURCE = [{}, *each("source", "shop", "office", "vault", "vaul", "lake")]
SEARCHES = [*BY_SOURCE, *each("q", "zebra", "email", "odd"), {"domain": "email", "limit": 500}]
OF_COLUMNS = [{"dataset": dataset, "name": name} for dataset, name in COLUMNS]
EXPORTS = [*each("format", *FORMATS), *each("source", "vault", "lake", format="json")]
INVENTORIES = [*BY_SOURCE, {"gaps": True}, {"domain": "email"}, {"group": "pii"}]
DIFFS = [{"old": 0, "new": 1}, {"old": 1, "new": 0}, {"old": 1, "new": 4}]
OF_SQL = [
    q for shown in (False, True) for q in each("sql", *QUERIES, lake="lake", show_sensitive=shown)
]
SOMEONE = "secretmail7@example.org"
BY_KEY = each("dataset", "shop/customers", HIDDEN_TABLE, "zebrafile")
FILLED = [
    {"dataset": dataset, "columns": "customer_id", "description": MARKUP, "decision": decision}
    | {"finding": "refers to shop/customers (customer_id)"}
    for dataset in ("shop/orders", HIDDEN_TABLE)
    for decision in ("", "accept")
]
WORKBOOKS = [{"file": review_workbook.write(FILLED[:2], [])}]
ANALYST = {"name": "analyst"}

# A page's form is sent as a form, and the API's as JSON. "?" holds parameters beside a body.
JOINS = [
    *({"dataset": [name, "shop/customers"]} for name in DATASETS[:4]),
    {"dataset": ["shop/orders", "shop/customers"], "lake": "lake"},
    {"dataset": ["shop/orders", "shop/customers"], "via": "zebrafile"},
]
READING = {
    "GET /": PLAIN,
    "GET /signin": [{}, {"link": "wrong"}, {"next": MARKUP}],
    "GET /brief": BY_SOURCE,
    "GET /brief/export": [*BY_SOURCE, {"format": "markdown"}],
    "GET /browse": [*BY_SOURCE, *each("only", "empty", "failed")],
    "GET /search": SEARCHES,
    "GET /dataset": each("id", *DATASETS),
    "GET /column": OF_COLUMNS,
    "GET /personal": INVENTORIES,
    "GET /exports": PLAIN,
    "GET /export": EXPORTS,
    "GET /join": [{}, *JOINS],
    "GET /diagram": [{}, *each("around", *DATASETS[:4], depth=3), *each("area", *DATASETS[:4])],
    "GET /review": [*BY_SOURCE, *each("status", "inferred", "declared"), {"decided": 5}],
    "GET /review/workbook": PLAIN,
    "GET /review/export": [*BY_SOURCE, {"all": True}, {"owner": "Finance"}],
    "POST /review/preview": WORKBOOKS,
    "GET /api/questions": BY_SOURCE,
    "GET /api/review/export": [{}, {"all": True}],
    "GET /library": [{}, {"group": "PII"}],
    "GET /library/domain": each("name", "email", "national_id"),
    "GET /library/domain/edit": [{}, {"name": "email"}, {"dataset": MARKUP, "column": MARKUP}],
    "POST /library/domain/try": [
        {"pattern": ".*", "dataset": dataset, "column": column, **how}
        for dataset, column in (*COLUMNS[1:5], ("lake/shop/customers", "email"))
        for how in ({"tried": MARKUP}, {"learn": ""})
    ],
    "GET /library/groups": PLAIN,
    "GET /library/terms": PLAIN,
    "GET /inclusion": [
        {"subset": one, "subset_column": ours, "superset": other, "superset_column": theirs, **how}
        for one, ours, other, theirs in PAIRS
        for how in ({}, {"run": 1}, {"run": 1, "show_sensitive": 1})
    ],
    "GET /checks": PLAIN,
    "POST /checks/run": [{}, *each("name", "known", "orders", HIDDEN_TABLE)],
    "GET /api/checks": PLAIN,
    "GET /api/checks/junit": PLAIN,
    "POST /api/checks/run": [{}, {"show_sensitive": True}],
    "POST /api/checks/learn": [{"save": False}],
    "GET /api/gates": PLAIN,
    "GET /scans": PLAIN,
    "GET /scan": each("number", 1, 2),
    "GET /versions": PLAIN,
    "GET /diff": DIFFS,
    "GET /rules": PLAIN,
    "GET /rule": [{}, *each("number", 0, 1, 2), *each("table", *LOADED)],
    "GET /lake": PLAIN,
    "GET /lake/table": each("id", *LOADED),
    "GET /lake/sql": OF_SQL,
    "GET /account": PLAIN,
    "GET /users": PLAIN,
    "GET /user": [ANALYST],
    "GET /log": PLAIN,
    "GET /api/openapi.json": PLAIN,
    "GET /api/overview": PLAIN,
    "GET /api/brief": BY_SOURCE,
    "GET /api/problems": [*BY_SOURCE, *each("dataset", *DATASETS[:5])],
    "GET /api/meaning": OF_COLUMNS,
    "GET /api/sources": PLAIN,
    "GET /api/folders": BY_SOURCE[1:],
    "GET /api/datasets": BY_SOURCE,
    "GET /api/dataset": each("id", *DATASETS),
    "GET /api/members": each("dataset", *DATASETS),
    "GET /api/column": OF_COLUMNS,
    "GET /api/search": SEARCHES,
    "GET /api/relationships": [{}, *each("child", *DATASETS[:4]), *each("parent", *DATASETS[:4])],
    "GET /api/areas": PLAIN,
    "GET /api/join": JOINS,
    "GET /api/neighbourhood": each("dataset", *DATASETS[:4], depth=3),
    "GET /api/personal": INVENTORIES,
    "GET /api/export": each("format", "json", "xlsx"),
    "GET /api/findings": [*BY_SOURCE, {"dataset": HIDDEN_TABLE}, {"parent": HIDDEN_TABLE}],
    "GET /api/domains": PLAIN,
    "POST /api/domains/draft": [{"dataset": d, "column": c} for d, c in COLUMNS[1:5]],
    "POST /api/domains/trial": each("dataset", *DATASETS[:4], name="email", values=["a@b.org"]),
    "GET /api/groups": PLAIN,
    "GET /api/terms": PLAIN,
    "POST /api/inclusion": [
        {"subset": one, "subset_columns": ours, "superset": other, "superset_columns": theirs}
        | {"?": {"show_sensitive": shown}}
        for one, ours, other, theirs in PAIRS
        for shown in (False, True)
    ],
    "GET /api/settings": PLAIN,
    "GET /api/rules": PLAIN,
    "GET /api/scans": PLAIN,
    "GET /api/scan": each("number", 1, 2),
    "GET /api/versions": PLAIN,
    "GET /api/diff": DIFFS,
    "GET /api/lake/tables": PLAIN,
    "GET /api/lake/table": each("id", *LOADED),
    "POST /api/lake/query": OF_SQL,
    "POST /lake/verify": each("id", LOADED[0], LOADED[2]),
    "POST /api/lake/verify": each("id", LOADED[0]),
    "GET /person": PLAIN,
    "POST /person": [*({"key": "7", **row} for row in BY_KEY), {"values": SOMEONE, "lake": "lake"}],
    "POST /api/person/find": [{"key": ["7"], **row} for row in BY_KEY],
    "POST /api/person/export": [{"values": [SOMEONE]}],
    "POST /api/person/plan": [{"values": [SOMEONE], "lake": "lake"}],
    "GET /api/person/receipts": each("lake", "lake", "vault"),
    "GET /api/me": PLAIN,
    "GET /api/tokens": PLAIN,
    "GET /api/accounts": PLAIN,
    "GET /api/log": PLAIN,
}
CHANGING = {
    "POST /decide": [{"accept": json.dumps([subject])} for subject in SUBJECTS],
    "POST /review/undo": each("version", *range(1, 12)),
    "POST /assign": each("dataset", *DATASETS[:4], kind="domain", column="tier", name="country"),
    "POST /review/import": [{"rows": json.dumps([{"place": "1", **row}])} for row in FILLED],
    "POST /api/review/import": WORKBOOKS,
    "POST /describe": each("dataset", *DATASETS[:4], text=MARKUP),
    "POST /library/domain": [{"name": "badge", "pattern": r"B\d+"}],
    "POST /library/groups": [{"name": "mine", "domains": ["badge"]}],
    "POST /library/terms": [{"name": MARKUP}],
    "POST /library/terms/delete": [{"name": MARKUP}],
    "POST /library/groups/delete": [{"name": "mine"}],
    "POST /library/domain/delete": [{"name": "badge"}],
    "POST /scans": each("sources", "office", "vault", "vaul", "vault.db", crawl_only="on"),
    "POST /checks/learn": PLAIN,
    "POST /diff/accept": PLAIN,
    "POST /api/gates": [{"fail_on": ["any"]}],
    "POST /api/gates/accept": PLAIN,
    "POST /scan/cancel": each("number", 1, 2),
    "POST /rule": [{"source": "office", "sample": "auto"}],
    "POST /rule/delete": [{"number": 3}],
    "POST /lake/table": each("id", *LOADED, operation="compact"),
    "POST /person/erase": [{"values": "secretmail39@example.org", "lake": "lake"}],
    "POST /api/person/erase": [{"values": ["secretmail38@example.org"], "lake": "lake"}],
    "POST /person/lift": [{"lake": "lake", "id": "unknown"}],
    "POST /api/person/lift": [{"lake": "lake", "id": "unknown"}],
    "POST /account/tokens": [{"name": "mine", "days": 1}],
    "POST /account/tokens/delete": [{"name": "mine"}],
    "POST /users": [{"name": "newcomer"}],
    "POST /user": [{"name": "newcomer", "source": "shop", "level": "data"}],
    "POST /user/password": [{"name": "newcomer", "password": PASSWORD}],
    "POST /user/tokens/delete": [{"name": "reader", "token": "theirs"}],
    "POST /user/delete": [{"name": "newcomer"}],
    "POST /api/decisions": [{"verb": "accept", "subjects": [subject]} for subject in SUBJECTS],
    "POST /api/review/undo": each("version", *range(8, 24)),
    "POST /api/descriptions": each("dataset", *DATASETS[:4], owner="Finance"),
    "POST /api/domains": [{"name": "badge", "pattern": r"B\d+"}],
    "POST /api/groups": [{"name": "mine", "domains": ["badge"]}],
    "POST /api/terms": [{"name": "Buyer"}],
    "PATCH /api/terms": [{"?": {"name": "Buyer"}, "name": "buyer"}],
    "PATCH /api/domains": [{"?": {"name": "badge"}, "label": "badges"}],
    "DELETE /api/terms": [{"name": "Buyer"}],
    "DELETE /api/groups": [{"name": "mine"}],
    "DELETE /api/domains": [{"name": "badge"}],
    "POST /api/rules": [{"values": {"source": "office", "sample": "auto"}}],
    "PATCH /api/rules": [{"?": {"number": 0}, "values": {"incremental": False}}],
    "DELETE /api/rules": [{"number": 3}],
    "POST /api/scans": each("sources", ["office"], ["vault"], [], crawl_only=True),
    "POST /api/scan/cancel": each("?", {"number": 1}, {"number": 2}),
    "POST /api/lake/operations": [
        *each("id", *LOADED[1:], operation="load"),
        *each("sql", *QUERIES[:2], id=LOADED[0], operation="delete"),
    ],
    "POST /api/tokens": [{"name": "mine"}],
    "DELETE /api/tokens": [{"name": "mine"}, {"name": "theirs", "user": "officer"}],
    "POST /api/accounts": [{"name": "newcomer"}],
    "PUT /api/accounts/grants": [{"?": {"name": "newcomer"}, "levels": {"shop": "full"}}],
    "PUT /api/accounts/password": [{"?": {"name": "newcomer"}, "password": PASSWORD}],
    "DELETE /api/accounts": [{"name": "newcomer"}],
    "POST /signin": [{**ANALYST, "password": "wrong"}],
    "POST /account/password": [{"old": "wrong", "new": PASSWORD}],
    "POST /signout": PLAIN,
}
