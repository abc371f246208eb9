"""What a load remembers, says and records."""

import pytest

from leadline import Workspace
from tests.lake.pairs import NEXT_DAY, ORDERS
from tests.support.files import bytes_under, write

pytestmark = pytest.mark.slow  # Whole loads, several a test.


def test_the_mode_that_was_asked_for_is_remembered(sqlite):
    sqlite.run("create table t (id integer primary key); insert into t values (1);")
    assert sqlite.update("t").mode == "full"

    sqlite.run("alter table t add updated_at timestamp")

    assert sqlite.load("t").mode == "incremental"
    assert [sqlite.load("t", **given).mode for given in ({"mode": "full"}, {})] == ["full"] * 2


def test_a_fall_back_that_only_the_rows_show_is_explained(sqlite, cli):
    sqlite.run(ORDERS.replace(" primary key", "")).update()
    sqlite.run(f"insert into orders values (1, 'east', 4, {NEXT_DAY});")

    said = cli("load", sqlite.source, "--to", sqlite.lake).out

    assert "Loading in full, because id does not tell the rows apart." in said
    assert "Loading in full" in sqlite.call("loads")[0].notes[0]


def test_a_table_that_left_the_source_is_named_until_it_is_truncated(small_shop, cli):
    small_shop.run("create table old (id integer); insert into old values (1);")
    small_shop.call("load", small_shop.source)
    small_shop.load(table="renamed")
    small_shop.run("drop table old")
    load = ("load", small_shop.source, "--to", small_shop.lake)

    results = small_shop.call("load", small_shop.source)

    assert (len(results), [each.dataset for each in results.left_out]) == (1, ["shop/old"])
    assert "Left out: shop/old. The source no longer lists it" in cli(*load).err
    small_shop.call("truncate", "old")
    assert "Left out" not in cli(*load).err


@pytest.mark.parametrize("format", ["delta", "orc"])
def test_each_load_is_on_record(small_shop, cli, format):
    small_shop.update(format=format)
    small_shop.run("delete from orders where id = 1; update orders set total = 0 where id = 2;")
    small_shop.load()
    small_shop.attempt(key="absent")
    small_shop.load(lookback="1h")

    found = cli.json("lake", "loads", small_shop.lake, "--json")

    figures = ("rows_read", "rows_written", "rows_deleted", "rows", "source_rows")
    assert [tuple(map(each.get, figures)) for each in found] == [
        (2, 0, 0, 2, None),
        (None, None, None, 2, None),
        (1, 1, 1, 2, 2),
        (3, 3, 0, 3, 3),
    ]
    assert "absent" in found[1]["error"] and found[2]["mode"] == "incremental"
    assert cli("lake", "loads", small_shop.lake, "--limit", 2).out.count(" UTC ") == 2


def test_a_record_names_no_file_of_a_collection(files):
    for patient in range(90210, 90214):
        write(files.source / "visits" / f"patient{patient}.jsonl", '{"id": 1}\n' * 30 + "{\n")

    result = files.load("visits", max_bad_rows=4, columns={"_member_path": "hash"})

    assert "patient90210" in " ".join(result.notes)
    assert b"patient90210" not in bytes_under(files.lake)


def test_rows_that_row_security_hides_are_not_lost_unless_that_is_meant(server, cli):
    server.run(f"{ORDERS} create user northern; grant select on orders to northern;")
    reader = type(server)(server.source.replace("postgres@", "northern@"), server.lake)
    reader.update()
    server.run("""alter table orders enable row level security;
        create policy north on orders using (region = 'north')""")

    assert "--visible-rows" in reader.attempt().error
    assert "--visible-rows" in reader.call("verify")[0].error
    server.assert_equal()

    cli("load", reader.source, "--to", reader.lake, "--visible-rows")

    again = reader.load()
    assert again.rows == 2 and "Only the visible rows" in again.notes[0]
    assert reader.call("verify")[0].equal
    assert reader.attempt(visible_rows=False).error


def test_an_unchanged_table_is_entered_in_a_catalog_that_lacks_it(shop, tmp_path):
    shop.update()

    with Workspace(catalog=tmp_path / "other.db") as workspace:
        [result] = workspace.lake(shop.lake).load(shop.source)
        copy = workspace.dataset("lake.orders")

    assert (result.rows_written, copy.rows) == (0, 3)
    assert [load.rows_read for load in shop.call("loads")] == [0, 3]


def test_personal_data_is_noticed_in_a_table_that_had_none(server):
    def sensitive():
        server.update("t")
        with Workspace() as workspace:
            copy = workspace.dataset("lake.t")
        return set(copy.sensitive_columns)

    server.run("create table t (id int primary key, v text, updated_at timestamp)")
    server.run(f"insert into t select n, 'none', {NEXT_DAY} from {server.series(1, 40)}")
    assert [sensitive(), sensitive()] == [set(), set()]

    server.run("update t set v = 'ann' || id || '@example.com'")

    assert [sensitive(), sensitive()] == [{"v"}, {"v"}]
