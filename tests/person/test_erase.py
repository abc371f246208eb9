import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import pytest

from leadline import LakeError, NotFoundError, SeveralPeopleError
from leadline.lake import erasing
from tests.person import shop as the_shop
from tests.person.shop import EMAIL, traces
from tests.support.files import configure, run_sqlite, write_csv
from tests.support.postgres import run_postgres

pytestmark = pytest.mark.slow
LEFT = {"customers": 42, "addresses": 42, "orders": 84, "order_lines": 168, "payments": 1}
LEFT |= {"tickets": 9, "products": 5, "employees": 3}
LATER = f"""
    insert into addresses values (399, '1 Larkspur Close');
    update customers set address_id = 399, email = 'z@example.net' where customer_id = 120;
    insert into customers (customer_id, last_name, email) values (199, 'Quillfeather', '{EMAIL}');
    insert into orders values (2998, 199, 1, 5, '2024-03-01'), (2999, 120, 1, 5, '2024-03-01');
    insert into order_lines values (2998, 1, 700), (2999, 1, 700);
    update tickets set note = 'Zoe Quillfeather rang again' where ticket_id = 7"""


@pytest.fixture
def lake(workspace, home):
    return workspace.lake(home / "lake")


def counts(lake):
    return {table.name: table.rows for table in lake.tables()}


def load(lake, source, *tables, **options):
    results = lake.load(source, *tables, **options)
    assert [each.error for each in results if each.error] == []


def assert_equal(lake):
    assert [each for each in lake.verify() if not each.equal] == []


@pytest.mark.parametrize(
    "options", [{}, {"format": "parquet"}, {"format": "orc"}, {"mask": True}], ids=str
)
def test_she_is_gone_from_every_file_and_stays_gone(workspace, shop, lake, home, options):
    load(lake, shop, mode="incremental", history=True, **options)
    run_sqlite(
        shop,
        "update orders set total = -1, updated_at = '2024-02-01' where order_id in (2001, 2020)",
    )
    load(lake, shop)

    receipt = workspace.people.erase(EMAIL, "lake").receipt

    assert (receipt.status, receipt.remains, traces(home / "lake")) == ("erased", (), set())
    assert counts(lake) == LEFT
    assert len(lake.query("select * from orders_history")) == 85
    assert len(lake.query("select * from tickets where note is null")) == 3
    assert_equal(lake)
    run_sqlite(shop, LATER)
    for mode in ("incremental", "full"):
        load(lake, shop, ["order_lines"], mode=mode)
        load(lake, shop, mode=mode)
        assert (counts(lake), traces(home / "lake")) == (LEFT, set())
    assert_equal(lake)


def test_the_same_from_postgresql_whose_statements_then_run(workspace, postgres, lake, home):
    run_postgres(postgres, the_shop.script())
    load(lake, postgres, mode="incremental", history=True)

    [statements] = workspace.people.erase(EMAIL, "lake").plan.statements.values()

    run_postgres(postgres, "update orders set customer_id = 120 where order_id = 2001")
    load(lake, postgres)
    assert (counts(lake)["orders"], traces(home / "lake")) == (83, set())
    run_postgres(postgres, "update orders set customer_id = 101 where order_id = 2001")
    run_postgres(postgres, "\n".join(statements))
    found = workspace.people.find([EMAIL, the_shop.PHONE, "Zoe Quillfeather"])
    assert (found.people, found.datasets) == (0, ())


def test_in_an_object_store(workspace, shop, s3):
    lake = workspace.lake(location := f"{s3.url}/lake")
    load(lake, shop, ["customers"], history=True)
    load(lake, shop, ["tickets"], format="parquet")

    receipt = workspace.people.erase(EMAIL, location).receipt

    load(lake, shop, ["customers", "tickets"])
    assert (receipt.status, counts(lake)) == ("erased", {"customers": 42, "tickets": 9})


@pytest.mark.parametrize("mask", [False, True])
def test_she_is_found_in_the_lake_when_the_source_has_let_her_go(workspace, shop, lake, home, mask):
    load(lake, shop, mode="incremental", history=True, mask=mask)
    [statements] = workspace.people.plan(EMAIL, "lake").statements.values()
    with closing(sqlite3.connect(shop)) as connection:
        connection.executescript("\n".join(["pragma foreign_keys = on;", *statements]))
    load(lake, shop)

    receipt = workspace.people.erase(EMAIL, "lake").receipt

    assert (receipt.status, traces(home / "lake")) == ("erased", set())
    for table in ("customers", "addresses", "orders", "order_lines"):
        assert len(lake.query(f"select * from {table}_history where _deleted")) == 0


def test_an_order_that_was_once_hers_keeps_its_lines(workspace, shop, lake):
    load(lake, shop, mode="incremental", history=True)
    run_sqlite(
        shop, "update orders set customer_id = 101, updated_at = '2024-02-01' where order_id = 2020"
    )
    load(lake, shop)

    workspace.people.erase(EMAIL, "lake")

    assert len(lake.query("select * from orders_history where order_id = 2020")) == 1
    assert len(lake.query("select * from order_lines where order_id = 2020")) == 2


def test_keys_partition_folders_and_side_files_lose_her_too(workspace, tmp_path, lake, home):
    addresses = [EMAIL, *(f"s{n}@example.net" for n in range(9))]
    values = ", ".join(f"('{each}', {n})" for n, each in enumerate(addresses))
    run_sqlite(
        source := tmp_path / "mail.db",
        "create table subscribers (email text primary key, opens int);"
        f"insert into subscribers values {values}",
    )
    load(lake, source, mode="incremental", partition_by="email", history=True)

    assert workspace.people.erase(EMAIL, "lake").receipt.remains == ()

    for mode in ("incremental", "incremental", "full"):
        assert (counts(lake), traces(home / "lake")) == ({"subscribers": 9}, set())
        load(lake, source, mode=mode)


def test_a_table_that_is_first_loaded_later_does_not_bring_her_in(
    workspace, shop, data, lake, home
):
    load(lake, shop, ["products"])
    workspace.people.erase(EMAIL, "lake")
    write_csv(data / "news.csv", email=[EMAIL.upper(), *(f"s{n}@example.net" for n in range(20))])

    load(lake, shop)
    load(lake, data)

    assert (counts(lake), traces(home / "lake")) == (LEFT | {"news": 20}, set())


def test_a_rule_keeps_her_rows_without_their_personal_columns(workspace, shop, lake, home):
    configure(rules=[{"dataset": "customers|orders", "person": {"keep": True}}])
    workspace.reload_settings()
    load(lake, shop, mode="incremental", history=True)

    assert workspace.people.erase(EMAIL, "lake").receipt.status == "erased"

    for mode in ("incremental", "full"):
        assert counts(lake) == LEFT | {"customers": 43, "orders": 86}
        assert traces(home / "lake") == set()
        load(lake, shop, mode=mode)
    assert_equal(lake)


def test_an_interrupted_erasure_is_finished_by_the_next(workspace, shop, lake, home, monkeypatch):
    load(lake, shop, history=True)
    purge, calls = erasing.purge, []

    def dying(table):
        calls.append(table)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return purge(table)

    monkeypatch.setattr(erasing, "purge", dying)
    with pytest.raises(KeyboardInterrupt):
        workspace.people.erase(EMAIL, "lake")
    assert [each.status for each in workspace.people.receipts("lake")] == ["unfinished"]

    workspace.people.erase(EMAIL, "lake")

    [receipt] = workspace.people.receipts("lake")
    assert (receipt.status, counts(lake), traces(home / "lake")) == ("erased", LEFT, set())
    assert sum(table.rows for table in receipt.tables) == sum(the_shop.HERS.values())


KILLED_AFTER_ONE_TABLE = f"""
import os, signal
from leadline import Workspace
from leadline.lake import erasing

erasing.purge = lambda table: os.kill(os.getpid(), signal.SIGKILL)
Workspace().people.erase("{EMAIL}", "lake")"""


def test_so_is_one_that_was_killed_and_it_loses_nobody_else(workspace, shop, lake, home):
    load(lake, shop, ["customers", "orders"], history=True)

    killed = subprocess.run([sys.executable, "-c", KILLED_AFTER_ONE_TABLE], cwd=home, check=False)

    assert (killed.returncode, counts(lake)) == (-signal.SIGKILL, {"customers": 42, "orders": 86})
    assert workspace.people.erase(EMAIL, "lake").receipt.status == "erased"
    assert (counts(lake), traces(home / "lake")) == ({"customers": 42, "orders": 84}, set())


def test_her_row_is_found_by_a_column_that_is_masked_in_part(workspace, data, lake, home):
    people = ["Zoe Quillfeather", *(f"{g} {f}" for g in the_shop.GIVEN for f in the_shop.FAMILY)]
    states = [*(f"open {n}" for n in range(42)), "Zewdu Tuhiwai"]
    write_csv(data / "guests.csv", full_name=people, status=states[:1] * 2 + states[2:])
    load(lake, data, mask=True)

    assert workspace.people.erase("Zoe Quillfeather", "lake").receipt.status == "erased"
    assert counts(lake) == {"guests": 42}


def test_a_stray_file_that_names_her_is_reported_and_left(workspace, shop, lake, home):
    load(lake, shop, ["customers"])
    (home / "lake/notes.txt").write_text(f"Ask {EMAIL}")

    receipt = workspace.people.erase(EMAIL, "lake").receipt

    assert (receipt.status, receipt.remains[0].split()[0]) == ("incomplete", "notes.txt")


def test_a_lifted_erasure_lets_her_back_and_another_key_cannot(workspace, shop, lake, monkeypatch):
    load(lake, shop, ["customers"])
    receipt = workspace.people.erase(EMAIL, "lake").receipt
    monkeypatch.setenv("OTHER", "another secret " * 3)
    configure(secret="env:OTHER")
    with (
        type(workspace)(catalog="other") as stranger,
        pytest.raises(LakeError, match="another key"),
    ):
        stranger.lake("lake").load(shop, ["customers"])

    assert workspace.people.lift("lake", receipt.id).status == "lifted"

    load(lake, shop, ["customers"], mode="full")
    assert counts(lake) == {"customers": 43}


def test_nothing_changes_for_two_people_or_for_nobody(workspace, shop, lake):
    load(lake, shop, ["customers"])

    with pytest.raises(SeveralPeopleError):
        workspace.people.erase("Maria Garcia", "lake")
    with pytest.raises(NotFoundError):
        workspace.people.erase("nobody@example.org", "lake")

    assert (counts(lake), workspace.people.receipts("lake")) == ({"customers": 43}, [])


def test_a_namesake_keeps_her_row_and_her_name(workspace, shop, lake):
    load(lake, shop, ["customers"])

    workspace.people.erase("maria.garcia0@example.org", "lake")

    left = lake.query(
        "select customer_id from customers where first_name = 'Maria' and last_name = 'Garcia'"
    )
    assert left.to_pylist() == [{"customer_id": 142}]


def test_a_delete_keeps_a_personal_key_only_as_its_hash(workspace, shop, lake, home):
    load(lake, shop, ["customers"], mode="incremental", key="email")

    lake.delete("customers", lake.query("select email from customers where customer_id = 120"))
    lake.vacuum("customers", keep=timedelta())

    for _ in range(2):
        assert (counts(lake), traces(home / "lake")) == ({"customers": 42}, set())
        load(lake, shop, ["customers"], key="email")
    assert [(each.equal, each.deleted) for each in lake.verify()] == [(True, 1)]
