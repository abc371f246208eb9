from pathlib import Path

import pytest

from leadline.catalog.tables import source_values
from leadline.model.curation import Description, Owner, Term
from leadline.model.domains import DomainMatch
from leadline.model.keys import Relationship, UniqueKey
from leadline.model.profiles import ValueSummary
from tests.support.files import bytes_under, configure, write_csv, write_parquet
from tests.support.pipeline import scan, write_shop
from tests.support.postgres import run_postgres

EMAILS = [f"user{n}@mail.example.com" for n in range(30)]


@pytest.mark.slow
def test_decisions_record_who_and_when_and_survive_rescans(cli, shared, shop):
    scan(shop)
    cli("reject", "orders", "customer_id", "--refers-to", "customers", "--by", "ana")
    cli("reject", "orders", "order_id", "--key", "--by", "ana")
    cli("describe", "orders", "--text", "All sales", "--owner", "Finance", "--by", "ana")
    cli("describe", "orders", "order_id", "--text", "From the till", "--by", "ana")

    scan(shop, full=True)

    report = shared.dataset("orders")
    assert (report.all(Relationship), report.all(UniqueKey), report.primary_key) == ([], [], None)
    assert [each.text for each in report.all(Description)] == ["All sales", "From the till"]
    assert report.date_of(report.one(Owner)) >= report.date_of(report.one(ValueSummary))
    assert {each["decided"]["by"] for each in cli.json("decisions", "--json")} == {"ana"}
    assert shared.dataset("orders", version=1).all(Relationship)


def test_undo_gives_the_scans_the_say_again(cli, workspace, shop):
    scan(shop)
    cli("reject", "orders", "order_id", "--key")

    cli("undo", "orders", "order_id", "--key")

    assert workspace.dataset("orders").primary_key == ("order_id",)
    assert workspace.curation().decisions() == []
    assert "Nobody has decided" in cli("undo", "orders", "order_id", "--key", status=2).err


def test_to_reject_one_primary_key_says_nothing_of_another(cli, workspace, data):
    write_parquet(data / "t.parquet", id=list(range(50)), code=[f"c{n}" for n in range(50)])
    scan(data)
    cli("reject", "t", "id", "--primary-key")

    cli("assign", "t", "code", "--primary-key")
    scan(data)

    assert workspace.dataset("t").primary_key == ("code",)
    assert len(workspace.curation().decisions()) == 2


def test_an_accepted_link_shows_the_figures_of_the_last_scan(cli, workspace, shop):
    scan(shop)
    cli("accept", "orders", "customer_id", "--refers-to", "customers")
    write_shop(shop, customer_ids=[1, 2, 3, 999] * 50)

    scan(shop)

    link = workspace.dataset("orders").one(Relationship)
    assert (link.status, link.orphans) == ("accepted", 50)


@pytest.mark.slow
def test_a_decision_waits_for_a_dataset_that_is_gone_for_a_while(cli, workspace, shop):
    scan(shop)
    cli("accept", "orders", "customer_id", "--refers-to", "customers")
    cli("assign", "customers", "tier", "--sensitive")
    (shop / "customers.parquet").unlink()
    scan(shop)
    assert workspace.dataset("orders").all(Relationship) == []

    scan(write_shop(shop))

    assert workspace.dataset("orders").one(Relationship).status == "accepted"
    assert workspace.dataset("customers").one(ValueSummary, "tier") is None


def test_a_column_is_of_one_sensitive_domain(cli, workspace, data):
    write_parquet(data / "t.parquet", login=EMAILS)
    scan(data)

    for name in ("phone", "username"):
        cli("assign", "t", "login", "--domain", name)
        assert [found.name for found in workspace.dataset("t").all(DomainMatch, "login")] == [name]


def catalog_bytes(workspace):
    """Without PostgreSQL's write-ahead log, which only the server can recycle."""
    if workspace.catalog.database.is_sqlite:
        return bytes_under(Path(workspace.catalog_location))
    read = "select pg_read_binary_file(pg_relation_filepath(oid)) from pg_class where relkind = 'r'"
    run_postgres(workspace.catalog_location, "checkpoint")
    files = run_postgres(workspace.catalog_location, f"{read} and not relisshared")
    return b"".join(content for (content,) in files)


def test_marking_a_column_sensitive_erases_its_values_from_the_files(cli, shared, shop):
    scan(shop)
    write_parquet(shop / "customers.parquet", customer_id=[1] * 9, tier=["zinfandel"] * 9)
    scan(shop)
    if not shared.catalog.database.is_sqlite:
        run_postgres(shared.catalog_location, "analyze")
    stored = source_values.select().where(source_values.c.column_name == "tier")
    with shared.catalog.database.reading() as connection:
        sealed = [row.body.encode() for row in connection.execute(stored)]
    assert len(sealed) == 2 and all(body in catalog_bytes(shared) for body in sealed)

    cli("assign", "customers", "tier", "--sensitive")
    assert not any(body in catalog_bytes(shared) for body in sealed)
    assert shared.dataset("customers", version=1).one(ValueSummary, "tier") is None

    scan(shop)
    assert not any(body in catalog_bytes(shared) for body in sealed)

    cli("undo", "customers", "tier", "--sensitive")
    scan(shop)
    assert shared.dataset("customers").one(ValueSummary, "tier").top == (("zinfandel", 9),)


@pytest.mark.slow
def test_decisions_move_up_when_a_file_becomes_a_member(cli, workspace, data, home):
    def write_day(day):
        write_csv(
            data / f"log/day_{day}.csv", id=range(day * 9, day * 9 + 9), tier=["zinfandel"] * 9
        )

    write_day(1)
    write_day(2)
    scan(data)
    cli("assign", "day_1", "tier", "--sensitive")
    cli("describe", "day_2", "--text", "Visits")
    write_day(3)

    scan(data)

    [report] = workspace.datasets()
    assert (report.is_sensitive("tier"), report.one(Description).text) == (True, "Visits")
    assert b"zinfandel" not in bytes_under(home)


@pytest.mark.slow
def test_terms_are_suggested_from_domains_and_from_similar_columns(cli, workspace, data):
    codes = [f"K-{n:04}" for n in range(30)]
    write_parquet(data / "a.parquet", email=EMAILS, plan_code=codes)
    write_parquet(data / "b.parquet", plan_code=codes)
    configure(glossary={"Plan": None})
    cli("glossary", "add", "Contact", "--domain", "email")
    scan(data)
    cli("assign", "a", "plan_code", "--term", "plan")

    scan(data)

    terms = [(t.dataset, t.name, t.status) for r in workspace.datasets() for t in r.all(Term)]
    assert sorted(terms) == [
        ("data/a.parquet", "Contact", "inferred"),
        ("data/a.parquet", "Plan", "accepted"),
        ("data/b.parquet", "Plan", "inferred"),
    ]
    assert "There is a term named" in cli("glossary", "rename", "plan", "contact", status=2).err
    cli("glossary", "rename", "contact", "Address")
    assert workspace.dataset("a").terms("email") == ["Address"]
    cli("glossary", "remove", "Address")
    assert [term["name"] for term in cli.json("glossary", "list", "--json")] == ["Plan"]


def test_a_decision_that_makes_no_sense_is_refused(cli, shop):
    refusals = {
        "accept orders order_id": "Give one of",
        "accept orders customer_id --key": "leadline assign",
        "assign orders ordr_id --key": "Did you mean 'order_id'",
        "assign orders order_id --domain emial": "Did you mean 'email'",
        "assign orders order_id --term Churn": "glossary add",
        "assign orders order_id --refers-to customers": "--to",
        "assign orders order_id --key --to customer_id": "--refers-to",
        "assign orders order_id order_id --key": "named twice",
        "assign orders order_id --refers-to orders --to order_id": "refer to itself",
        "undo orders order_id --key": "No scan found",
        "assign orders --sensitive": "Name the column",
    }
    scan(shop, crawl_only=True)

    for arguments, said in refusals.items():
        assert said in cli(*arguments.split(), status=2).err


@pytest.mark.slow
def test_undoing_an_assigned_key_or_link_leaves_no_copy_behind(cli, workspace, shop):
    claims = [
        ("orders", "customer_id", "--primary-key"),
        ("orders", "order_id", "--refers-to", "customers"),
    ]
    scan(shop)
    assert "is no key" in cli("assign", *claims[0], status=2).err
    for claim in claims:
        cli("assign", *claim, "--broken")
    scan(shop)

    for claim in claims:
        cli("undo", *claim)

    report = workspace.dataset("orders")
    assert report.primary_key != ("customer_id",)
    assert [link.columns for link in report.all(Relationship)] == [("customer_id",)]
    scan(shop)
    assert workspace.dataset("orders").primary_key == ("order_id",)


def test_a_sensitive_key_is_erased_at_once_from_columns_that_refer_to_it(cli, workspace, shop):
    scan(shop)

    cli("assign", "customers", "customer_id", "--sensitive")

    assert workspace.dataset("orders", version=1).one(ValueSummary, "customer_id") is None
    assert workspace.dataset("orders").one(ValueSummary, "order_id")
    scan(shop, plugins=["profile"], full=True)
    orders = workspace.dataset("orders")
    assert orders.is_sensitive("customer_id") and not orders.one(ValueSummary, "customer_id")


def test_values_come_back_to_a_referring_column_that_is_no_longer_sensitive(cli, workspace, shop):
    scan(shop)
    cli("assign", "customers", "customer_id", "--sensitive")
    scan(shop)
    cli("undo", "customers", "customer_id", "--sensitive")

    assert not workspace.dataset("orders").is_sensitive("customer_id")
    scan(shop)

    assert workspace.dataset("orders").one(ValueSummary, "customer_id").max == 40
