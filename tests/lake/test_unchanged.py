"""A load leaves an unchanged table alone, and searches only what was written to a masked one."""

from contextlib import closing
from unittest.mock import Mock

import psycopg2
import pytest

from leadline import Workspace
from leadline.model.errors import DatasetError, SourceError
from leadline.pipeline import load_discovery, written_rows
from leadline.pipeline.scanner import DatasetScanner
from leadline.sources.databases.connections import Connections
from tests.lake.pairs import ORDERS
from tests.lake.test_masking import everything_in
from tests.support.files import configure

pytestmark = pytest.mark.slow

MODES = pytest.mark.parametrize("first", [{}, {"mode": "incremental"}], ids=["full", "incremental"])


def files_of(pair):
    return {path: path.stat().st_mtime_ns for path in pair.folder().rglob("*")}


@pytest.fixture
def statements(monkeypatch):
    sent, stream = [], Connections.stream
    monkeypatch.setattr(Connections, "stream", lambda *given: sent.append(1) or stream(*given))
    return sent


@pytest.fixture
def searched(monkeypatch):
    """The names of the tables that were searched whole."""
    names, inspect = [], DatasetScanner.scan

    def noting(scanner, task, *given):
        names.append(task.dataset.name)
        return inspect(scanner, task, *given)

    monkeypatch.setattr(DatasetScanner, "scan", noting)
    return names


@pytest.mark.parametrize("format", ["delta", "parquet"])
def test_it_gets_no_commit_and_the_load_is_on_record(shop, format):
    shop.update(format=format, history=True)
    files, written_at = files_of(shop), shop.call("status", "orders").loaded_at

    results = [shop.load(), shop.load()]

    assert [(each.rows_read, each.rows, each.source_rows) for each in results] == [(0, 3, 3)] * 2
    assert files_of(shop) == files
    loads = shop.call("loads")
    assert [each.rows_read for each in loads] == [0, 0, 3]
    assert list(shop.call("loads", limit=2)) == list(loads[:2])
    assert written_at < shop.call("status", "orders").loaded_at == loads[0].started_at
    shop.call("truncate", "orders")
    assert shop.call("status", "orders").loaded_at is None
    assert shop.load().rows == 3


@pytest.mark.parametrize(
    "first", [{}, {"mode": "incremental"}, {"mode": "incremental", "mask": True}]
)
def test_more_tables_cost_no_more_statements(server, statements, first):
    def cost_with(*names):
        for name in names:
            server.run(f"""{ORDERS.replace("orders", name)}
                create table {name}_log (n numeric, tags text[], email text);
                insert into {name}_log values (1.5, '{{a}}', 'ann@example.org')""")
        server.call("load", server.source, **first)
        statements.clear()
        assert {each.rows_read for each in server.call("load", server.source)} == {0}
        return len(statements)

    assert cost_with("a") == cost_with("b", "c")


CHANGES = {
    "an update": "update orders set total = 0 where id = 1",
    "a delete": "delete from orders where id = 1",
    "a swap": "delete from orders where id = 1; insert into orders values (4, 'east', 4, null)",
    "a truncate": "truncate orders",
    "a retyping": "alter table orders alter total type bigint using total + 1",
    "another table": "alter table orders rename to x; alter table twin rename to orders",
}


@MODES
@pytest.mark.parametrize("change", CHANGES)
def test_no_change_is_missed(server, first, change):
    server.run(ORDERS + ORDERS.replace("orders", "twin").replace("north", "west"))
    server.load(**first)
    assert server.load().rows_read == 0

    server.run(CHANGES[change]).load()

    server.assert_equal()


@MODES
def test_nor_is_a_transaction_that_was_open_or_a_change_after_the_discovery(
    server, first, monkeypatch
):
    server.run(ORDERS).load(**first)
    with closing(psycopg2.connect(server.source)) as slow:
        slow.cursor().execute(CHANGES["an update"])
        assert server.load().rows_read == 0
        slow.commit()
    server.load()
    server.assert_equal()

    run = load_discovery.LoadDiscovery.run
    monkeypatch.setattr(
        load_discovery.LoadDiscovery, "run", lambda *a: run(*a) or server.run(CHANGES["a swap"])
    )
    server.load()
    server.assert_equal()


def test_nor_a_delete_that_evens_out_one_from_the_lake(server):
    server.run(ORDERS).update()
    server.call("delete", "orders", server.call("query", "from orders where id = 1"))

    server.run("delete from orders where id = 2").load()

    assert server.loaded("id") == [(3,)]


def test_a_full_load_reads_it_if_asked_to_or_if_a_file_is_lost(server):
    server.run(ORDERS).load()
    assert server.load(mode="full").rows_read == 3

    for file in server.folder().glob("*.parquet"):
        file.unlink()

    assert server.load().rows_read == 3
    server.assert_equal()


@MODES
def test_new_settings_reach_it(server, first):
    server.run(ORDERS).load(**first)

    assert server.load(partition_by="region").rows == 3
    assert server.call("status", "orders").partitions == ("region",)
    assert server.load(columns={"region": "hash"}).masked == ("region",)
    assert "north" not in everything_in(server.lake)


def test_its_personal_data_stays_named_and_tagged(server):
    server.run(f"""create table t (id int primary key, v text);
        insert into t select n, 'ann' || n || '@example.com' from {server.series(1, 40)}""")
    server.load("t")

    result = server.load("t")

    assert (result.rows_read, result.sensitive) == (0, ("v",))
    with Workspace() as workspace:
        assert workspace.dataset("lake.t").is_sensitive("v")


@pytest.fixture
def people(server, monkeypatch):
    """A masked table that counts as large."""
    monkeypatch.setattr(written_rows, "LEAST_ROWS", 100)
    monkeypatch.setattr(written_rows, "_FEW_VALUES", 100)
    server.run(f"""
        create table people (id uuid primary key, email text, status text, visits int,
            spare text, rate numeric, extra text, updated_at timestamp);
        insert into people select md5(n::text)::uuid, 'p' || n || '@example.org',
            (array['active', 'closed'])[n % 2 + 1], n, null, 0.5,
            '{{"email": "p' || n || '@example.org", "theme": "A1"}}', now()
        from {server.series(1, 300)}""")
    assert server.update("people", mask=True).masked == ("email", "extra")
    return server


def test_only_the_written_rows_are_searched_until_they_are_many(people, searched):
    for visits in (1, 11):
        people.run(f"update people set status = 'closed' where visits - {visits} between 0 and 9")
        assert people.load("people").rows_read == 10
    assert not searched

    people.run("update people set status = 'closed' where visits between 21 and 31").load("people")

    assert searched == ["people"]
    assert people.call("verify")[0].equal


@pytest.mark.parametrize(
    ("change", "secret", "old_value"),
    [
        ("status = 'write to eve@example.net'", "eve@", "active"),
        ("spare = 'Olumide Adeyemi'", "Olumide", "Olumide"),
        ("extra = replace(extra, 'A1', 'eve@example.net')", "eve@", "A1"),
    ],
)
def test_one_personal_value_has_its_column_masked_in_old_rows_too(
    people, change, secret, old_value
):
    people.run(f"update people set {change} where visits = 7").load("people")

    held = everything_in(people.lake)
    assert secret not in held and old_value not in str(people.query("from people"))
    assert people.call("verify")[0].equal


def test_a_doubt_about_a_few_rows_masks_nothing_by_itself(people, searched):
    people.run("update people set status = 'qzjxvk' where visits = 7")

    assert people.load("people").masked == ("email", "extra")
    assert searched == ["people"]


def test_a_written_value_that_may_name_someone_is_masked(people):
    people.run("update people set status = 'open ' || visits").load("people")
    people.run("update people set status = 'open ' || (visits + 1) where visits <= 20")

    people.run("update people set status = 'Zewdu Tuhiwai' where visits = 7").load("people")

    assert "Tuhiwai" not in everything_in(people.lake) and "open 99" in everything_in(people.lake)


def test_a_value_that_needs_a_wider_type_gets_one(people):
    people.run("update people set rate = 0.12345 where visits = 7").load("people")

    people.assert_equal("visits, rate", "people")


def test_a_row_that_was_written_after_the_search_is_searched_next_time(people, monkeypatch):
    run, late = load_discovery.LoadDiscovery.run, "update people set spare = email where visits = 7"
    with monkeypatch.context() as patched:
        patched.setattr(load_discovery.LoadDiscovery, "run", lambda *a: run(*a) or people.run(late))
        people.load("people")

    assert "spare" in people.load("people").masked
    assert "@example" not in everything_in(people.lake)


def test_a_new_domain_is_searched_for_in_all_rows(people):
    configure(domains={"state": {"sensitive": True, "values": ["active", "closed"]}})

    assert "status" in people.load("people").masked


def test_a_scan_that_could_not_reach_the_server_does_not_fail_it(people, monkeypatch):
    people.run("create table other (id int)")
    with monkeypatch.context() as patched, Workspace() as workspace, pytest.raises(SourceError):
        patched.setattr(Connections, "fetch", Mock(side_effect=DatasetError("It is gone.")))
        workspace.scan(people.source)

    results = people.call("load", people.source, mask=True)

    assert [(each.name, each.error) for each in results] == [("other", None), ("people", None)]


def test_odd_tables_and_one_that_is_denied_do_not_hinder_the_others(server):
    server.run("""
        create table "it's {odd} 100%" (id int); insert into "it's {odd} 100%" values (1);
        create table parts (id int) partition by list (id);
        create table part1 partition of parts default; insert into parts values (1);
        create table blank (id int);
        create schema closed; create table closed.t (id int);
        create user odd_reader; grant select on all tables in schema public to odd_reader""")
    reader = type(server)(server.source.replace("postgres@", "odd_reader@"), server.lake)

    def rows_read():
        return {each.name: each.rows_read for each in reader.call("load", reader.source)}

    assert sorted(rows_read().values(), key=str) == [0, 1, 1, None]
    assert sorted(rows_read().values(), key=str) == [0, 0, 0, None]
    server.run("insert into part1 values (2); insert into blank values (1)")
    assert rows_read()["parts"] == 2
    assert reader.query("from blank") == [(1,)]


def test_what_only_a_loads_own_sample_has_found_stays_tagged(server):
    server.run("""create table logs as
        select n as id, 'open' as note, array[n] as tags from generate_series(1, 3000) n""")
    with Workspace() as workspace:
        workspace.scan(server.source)
    server.run("update logs set note = 'ann' || id || '@example.org'")

    first, second = server.load("logs"), server.load("logs")

    assert "note" in first.sensitive and second.sensitive == first.sensitive
