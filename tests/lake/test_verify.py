import pytest
from deltalake import DeltaTable

from leadline.engines.local.executor import Executor
from leadline.model.errors import NotFoundError
from tests.lake.pairs import NEXT_DAY, ORDERS, Pair
from tests.support.files import write

pytestmark = pytest.mark.slow  # Whole loads, one or more a test.

PEOPLE = """
    create table people (email text primary key, phone text, visits integer);
    with recursive r(n) as (select 1 union all select n + 1 from r where n < 30)
    insert into people select 'quince' || n || '@example.org', '+44 20 7946 0' || (100 + n), n
    from r;
"""


def verified(pair, *tables, **options):
    [found] = pair.call("verify", *tables, **options)
    assert found.error is None
    return found


def counts(found):
    return found.missing, found.extra, found.different


def files_of(lake):
    return {path: path.stat().st_mtime_ns for path in lake.rglob("*")}


def test_it_names_the_keys_that_differ_on_either_side_and_writes_nothing(shop, cli):
    shop.update(partition_by="region")
    assert "equal" in cli("lake", "verify", shop.lake).out
    DeltaTable(shop.folder()).update({"total": "1"}, predicate="id = 2")
    shop.run("delete from orders where id = 1; insert into orders values (9, null, 9, null);")
    before = files_of(shop.lake)

    [found] = cli.json("lake", "verify", shop.lake, "--json", status=3)

    assert [(each["how"], *each["values"]) for each in found["keys"]] == [
        ("missing", 9),
        ("extra", 1),
        ("different", 2),
    ]
    assert "different (id): 2" in cli("lake", "verify", shop.lake, status=3).out
    assert files_of(shop.lake) == before


@pytest.mark.parametrize(
    ("old", "new"), [("''", "null"), ("'a'", "'A'"), ("'a'", "'a '"), ("0.0", "-0.0")]
)
def test_the_smallest_change_shows_and_is_then_loaded(sqlite, old, new):
    sqlite.run(f"""create table t (id integer primary key, batch integer, v);
        insert into t values (1, 1, {old}), (2, 1, {old});""")
    sqlite.update("t", watermark="batch", history=True)

    sqlite.run(f"update t set v = {new} where id = 1")

    assert counts(verified(sqlite)) == (0, 0, 1)
    assert sqlite.load("t").rows_written == 1 and verified(sqlite).equal
    assert sqlite.query("select count(*) from t_history") == [(3,)]


def test_rows_without_a_key_match_one_for_one(files):
    write(files.source / "t.csv", "a,b\n1,x\n1,x\n1,x\n2,y\n")
    files.load("t")
    assert verified(files).equal

    write(files.source / "t.csv", "a,b\n1,x\n2,y\n2,y\n")

    found = verified(files)
    assert (counts(found), found.keys) == ((1, 2, 0), ())


def test_a_key_is_found_to_name_the_rows_of_a_table_that_was_loaded_without_one(files):
    write(files.source / "t.csv", "id,b\n1,x\n2,x\n3,y\n")
    files.load("t")

    write(files.source / "t.csv", "id,b\n1,x\n2,y\n3,y\n")

    found = verified(files)
    assert (counts(found), found.key, found.keys[0].values) == ((0, 0, 1), ("id",), (2,))


def test_it_sees_through_masks_and_deliberate_deletes(sqlite):
    sqlite.run(PEOPLE).load("people", mask=True, columns={"phone": "drop"})
    sqlite.call("delete", "people", sqlite.call("query", "from people where visits < 3"))
    found = verified(sqlite)
    assert (found.equal, found.deleted, found.rows, found.source_rows) == (True, 2, 28, 30)

    sqlite.run("update people set visits = 0 where visits in (1, 7); update people set phone = ''")

    [key] = verified(sqlite).keys
    assert [key.values] == sqlite.query("select email from people where visits = 7")


def test_a_sensitive_key_is_named_by_its_mask(sqlite, cli):
    sqlite.run(PEOPLE).load("people")
    sqlite.run("delete from people where visits = 7")

    for flags in ((), ("--json",)):
        printed = cli("lake", "verify", sqlite.lake, *flags, status=3)
        assert "quince" not in printed.out + printed.err

    found = verified(sqlite)
    assert found.concealed == ("email",) and len(found.keys[0].values[0]) == 32
    assert verified(sqlite, show_sensitive=True).keys[0].values == ("quince7@example.org",)


def test_of_a_given_key_the_latest_row_is_the_right_one(sqlite):
    sqlite.run(ORDERS).update(key="region")
    found = verified(sqlite)
    assert found.equal and "passed over for a later one of their key: 1" in found.notes[0]

    sqlite.run(f"update orders set updated_at = {NEXT_DAY} where id = 1")

    assert counts(verified(sqlite)) == (0, 0, 1)


def test_an_append_may_hold_more_than_its_source(small_shop):
    small_shop.update(append=True)
    small_shop.run(f"delete from orders where id = 1; update orders set updated_at = {NEXT_DAY};")
    assert counts(verified(small_shop)) == (0, 0, 2)

    small_shop.load()

    assert verified(small_shop).equal


def test_changed_columns_are_named(small_shop):
    small_shop.update()
    small_shop.run("""alter table orders drop region; alter table orders add tax integer;
        update orders set tax = 1 where id = 1; update orders set total = 'n/a' where id = 2""")

    found = verified(small_shop)

    assert [key.values for key in found.keys] == [(1,), (2,)]
    assert [note.rpartition(": ")[2] for note in found.notes] == ["tax.", "region.", "total."]


def test_a_table_that_cannot_be_compared_is_not_equal_and_stops_no_other(small_shop, cli):
    small_shop.run("create table gone (id integer); create table plain as select 1 as id")
    small_shop.load("plain", format="parquet")
    small_shop.call("load", small_shop.source)
    small_shop.run("drop table gone")
    write(small_shop.folder("plain") / "theirs.parquet", "")

    gone, orders, plain = cli.json("lake", "verify", small_shop.lake, "--json", status=3)

    assert "no longer lists it" in gone["error"] and "no load wrote" in plain["error"]
    assert [each["equal"] for each in (gone, orders, plain)] == [False, True, False]


def test_it_needs_no_catalog_and_can_read_a_copy_of_the_source(small_shop, cli, tmp_path):
    small_shop.load()
    copy = Pair(tmp_path / "copy.db", small_shop.lake).run(f"{ORDERS} delete from orders")

    cli("lake", "verify", small_shop.lake, "--catalog", tmp_path / "auditor")

    assert counts(verified(small_shop, "orders", source=copy.source)) == (0, 3, 0)
    with pytest.raises(NotFoundError, match="name the tables"):
        small_shop.call("verify", source=copy.source)


def test_the_counts_are_whole_where_memory_makes_it_compare_in_parts(sqlite, monkeypatch):
    monkeypatch.setattr(Executor, "parts_for", lambda *_: 7)
    sqlite.run(f"{ORDERS} insert into orders select n, 'x', n, null from {sqlite.series(4, 3000)}")
    sqlite.load()
    sqlite.call("delete", "orders", sqlite.call("query", "from orders where id > 2900"))
    sqlite.run("update orders set total = 0 where id > 1000; delete from orders where id <= 500")

    found = verified(sqlite, keys=2)

    assert (*counts(found), found.deleted) == (0, 500, 1900, 100)
    assert [key.values for key in found.keys] == [(1,), (2,), (1001,), (1002,)]
