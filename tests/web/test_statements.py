"""What the pages say is so, and each refusal leaves a way on."""

import ast
import csv
import html
import re
from html import unescape
from pathlib import Path

import pytest

import leadline
from leadline.model.browsing import Window
from leadline.web.advice import for_a_browser
from tests.support.files import run_sqlite, write, write_csv
from tests.support.web import PASSWORD

pytestmark = pytest.mark.slow  # Many requests to a scanned company.


@pytest.fixture
def owner(company):
    return company.client("owner")


def words(response):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.text)).split())


def scanned(company, client, **form):
    started = client.post("/scans", data=form)
    company.await_scans()
    return words(client.get(started.headers["Location"]))


def query(client, sql, **more):
    return client.post("/api/lake/query", json={"lake": "lake", "sql": sql, **more}).json()


def test_extremes_have_all_their_digits_and_a_rounded_mean_says_so(company, owner, data):
    run_sqlite(
        data / "lab.db",
        "create table t (x real); insert into t values (0.12345678), (0.12345679), (0.9999999)",
    )
    company.workspace.scan(data / "lab.db")

    assert "0.12345678 to 0.9999999" in words(owner.get("/dataset?id=lab/t"))
    assert "Min 0.12345678 Mean ≈0.415638" in words(owner.get("/column?dataset=lab/t&name=x"))


def test_a_scan_shows_its_warnings_but_none_that_names_a_hidden_source(company):
    company.workspace.rules.save(None, {"source": "vaults", "sample": "all"})

    said = scanned(company, company.client("engineer"), sources="office", only="nothing")

    assert "Check the dataset pattern nothing: it matches no dataset" in said
    assert "vault" not in said and "nothing new" not in said
    number = company.workspace.history.runs()[0].number
    assert "(source vaults)" in company.client("owner").get(f"/scan?number={number}").text


def test_a_scan_with_a_failed_source_says_so_each_time(company, owner):
    Path("vault.db").unlink()

    for _ in range(2):
        said = scanned(company, owner, sources=["office", "vault"])
        assert "could not do all its work" in said and "nothing new" not in said
    assert "may be out of date" in owner.get("/dataset?id=vault/zebrafiles").text


@pytest.mark.parametrize("setting", ["exclude", "profile_exclude"])
def test_an_excluded_table_dates_its_figures(company, owner, setting):
    pages = ("/dataset?id=shop/orders", "/column?dataset=shop/orders&name=fruit", "/browse")
    assert not any("out of scans" in owner.get(page).text for page in pages)

    company.workspace.rules.save(None, {"source": "shop", setting: ["orders"]})

    assert all("out of scans" in owner.get(page).text for page in pages)
    assert "Its figures are from 20" in words(owner.get(pages[0]))


def test_an_unreadable_file_is_not_called_clean(company, owner, data):
    write(data / "torn.pdf", "%PDF-1.4 torn")
    company.workspace.scan(data)

    said = words(owner.get("/dataset?id=data/torn.pdf"))

    assert "No domain was found" not in said and "has not been searched" in said
    assert "not searched whole" in owner.get("/browse?source=data").text


@pytest.mark.parametrize(
    ("sql", "logged"),
    [
        ("select fruit from orders -- not customers", False),
        ("select 'customers' as email", False),
        ("select tier, count(*) from customers group by 1", False),
        ("select email, nothing from customers", False),
        ("delete from customers", False),
        ("select upper(c.EMAIL) from shop.customers c", True),
        ('from "shop/customers"', True),
        ("select c from customers c", True),
        ("select #2 from customers", True),
        ("select b from customers t(a, b)", True),
        ("select columns('e.*') from customers", True),
    ],
)
def test_the_log_has_the_queries_that_showed_a_sensitive_column(company, owner, sql, logged):
    answer = query(owner, sql, show_sensitive=True)

    assert ("secretmail" in str(answer).lower()) == logged
    assert [a.column for a in company.accounts.accesses(Window()).items] == ["email"] * logged


def test_a_delete_shows_no_value_and_logs_none(company, owner):
    sql = "select customer_id from customers where email = 'secretmail1@example.org'"
    order = {"id": "lake/shop/customers", "operation": "delete", "sql": sql}

    assert owner.post("/api/lake/operations", json=order).json()["outcome"].endswith(": 1.")
    assert company.accounts.accesses(Window()).items == []


def test_the_viewer_names_what_it_withholds_and_only_the_lakes_tables(company):
    analyst = company.client("analyst")

    assert "Withheld as sensitive: email" in query(analyst, "select email from customers")["error"]
    for sql in ("show tables", "from information_schema.tables", "select orders.x from orders"):
        answer = str(query(analyst, sql))
        assert "orders" in answer and "_table0" not in answer


def test_the_overview_counts_the_inventorys_rows_and_the_filters_part_them(company, owner):
    curation = company.workspace.curation()
    curation.accept(curation.domain("shop/orders", ["fruit"], "password"))
    curation.accept(curation.domain("shop/customers", ["email"], "sensitive_data"))

    def listed(**only):
        return [row["domain"] for row in owner.get("/api/personal", params=only).json()["items"]]

    assert f"Findings of personal data {len(listed())} " in words(owner.get("/"))
    assert listed(domain="password") == listed(group="Secrets") == ["password"]
    assert listed(domain="password", group="PCI") == []

    def downloaded(**only):
        link = re.search(
            r'href="(/export\?format=csv[^"]*)"', owner.get("/personal", params=only).text
        )
        rows = csv.DictReader(owner.get(unescape(link[1])).text.splitlines())
        return [row["domain"] for row in rows if row["domain"]]

    assert downloaded(domain="password") == downloaded(group="Secrets") == ["password"]
    assert downloaded(domain="password", group="PCI") == []
    assert downloaded() == listed()


def test_an_inclusion_says_where_its_list_stops_and_which_threshold_it_misses(owner):
    def said(subset, superset, **more):
        sides = {"subset": "shop/orders", "subset_column": subset, "superset": "shop/orders"}
        return words(owner.get("/inclusion", params=sides | {"superset_column": superset, **more}))

    cut = said("order_id", "customer_id", run=1)
    assert "stops after 100 values, which cover 100 of the 200" in cut
    whole = said("fruit", "fruit", run=1)
    assert "the key threshold asks for more than 95%" in whole and "stops after" not in whole


def test_a_file_has_one_name_on_every_page(company, owner, data):
    write_csv(data / "buyers.csv", buyer_id=range(1, 41), mail=[f"b{n}@a.org" for n in range(40)])
    write_csv(data / "sales.csv", buyer_id=[n % 40 + 1 for n in range(200)])
    company.workspace.scan(data)

    for page in ("/browse", "/personal", "/dataset?id=data/sales.csv", "/search?q=buyers"):
        said = words(owner.get(page))
        assert "buyers" in said and "buyers.csv" not in said, page


def test_no_message_sends_a_browsers_user_to_a_terminal():
    """Each sentence that ends a message anywhere below the command, with a cause before it."""
    root, hint = Path(leadline.__file__).parent, re.compile(r"LEADLINE_DEBUG|`leadline | --[a-z]")
    files = (
        file
        for file in root.rglob("*.py")
        if {"cli", "web"}.isdisjoint(file.relative_to(root).parts)
    )
    texts = (
        node.value
        for file in files
        if hint.search(source := file.read_text())
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Constant) and hint.search(str(node.value))
    )

    said = [for_a_browser(f"It failed. So {' '.join(text.split('.')[-2:])}") for text in texts]

    assert len(said) > 20 and list(filter(hint.search, said)) == []


def test_a_new_password_lifts_a_lock_out(company):
    def sign_in(password):
        form = {"name": "analyst", "password": password}
        return company.client().post("/signin", data=form).status_code

    assert [sign_in("wrong") for _ in range(6)][-1] == 429
    company.accounts.set_password("analyst", f"new {PASSWORD}")

    assert sign_in(f"new {PASSWORD}") == 303


def test_a_domain_is_tried_only_on_values_that_the_user_may_see(company):
    def tried(user, column=""):
        form = {"pattern": ".*", "dataset": "shop/customers", "column": column}
        return company.client(user).post("/library/domain/try", data=form)

    assert tried("steward").status_code == tried("analyst", "email").status_code == 403
    assert tried("analyst").text.count("40 of 40") == 2
    assert company.accounts.accesses(Window()).items == []
    assert tried("officer").text.count("40 of 40") == 3
    assert [each.column for each in company.accounts.accesses(Window()).items] == ["email"]


def test_a_join_on_a_lake_leads_to_its_rows(owner):
    page = owner.get("/join", params={"dataset": ["orders", "customers"], "lake": "lake"})

    [link] = re.findall(r'href="(/lake/sql[^"]*)">Run it', page.text)
    assert "200 rows" in words(owner.get(unescape(link)))
    assert "Run it</a>" not in owner.get("/join?dataset=orders&dataset=customers").text


def test_a_check_that_no_scan_has_run_does_not_count_as_failed(company, owner):
    with company.workspace.settings_file.edit() as document:
        document["checks"]["orders"] = [{"min_rows": 1}]

    said = words(owner.get("/checks"))

    assert "1 check that no scan has run yet" in said and "of 4 held" in said


def test_a_download_is_named_for_what_it_holds(owner):
    names = [
        owner.get("/export?format=csv"),
        owner.post("/api/person/export", json={"values": ["secretmail7@example.org"]}),
    ]

    assert [each.headers["Content-Disposition"].split('"')[1] for each in names] == [
        "leadline-inventory.csv",
        "leadline-person.json",
    ]
