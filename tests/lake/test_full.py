from datetime import date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from openpyxl import Workbook

from leadline.lake.loading import full
from leadline.model.loads import LakeError
from leadline.workspace import Workspace
from tests.lake.pairs import ORDERS, Pair
from tests.support.files import configure, write, write_parquet


def test_a_full_load_replaces_the_table_in_one_commit(shop):
    shop.load()
    shop.run("delete from orders where id = 1; alter table orders drop column updated_at;")

    result = shop.load()

    assert (result.mode, result.rows_read, result.rows) == ("full", 2, 2)
    assert shop.loaded("*") == shop.expected("*")
    assert DeltaTable(shop.folder()).version() == 1


def test_a_table_may_gain_its_first_local_timestamp(sqlite):
    sqlite.run("create table orders (id integer); insert into orders values (1);").load()
    sqlite.run("alter table orders add at timestamp; update orders set at = '2024-01-01 10:00';")

    sqlite.load()

    assert sqlite.loaded("at") == [(datetime(2024, 1, 1, 10),)]


def test_an_empty_table_lands_with_its_columns(shop):
    shop.run("delete from orders;").load(partition_by="region")

    assert shop.query("select count(*), count(region) from orders") == [(0, 0)]


SPLITS = {
    "skewed numbers": {"split_by": "total"},
    "text": {"split_by": "region"},
    "a substring": {"split_by": {"column": "region", "substring": [2, 2]}},
    "a timestamp": {"split_by": "updated_at"},
    **{
        part: {"split_by": f"{part}(updated_at)"}
        for part in ("day", "month", "month_day", "year", "year_month")
    },
    "narrow bounds": {"split_by": "total", "boundary_query": "select 12, 25"},
    "reversed bounds": {"split_by": "total", "boundary_query": "select 25, 12"},
}


@pytest.mark.slow
def test_no_way_of_splitting_loses_or_repeats_a_row(shop):
    shop.run("""insert into orders values (4, null, null, null), (5, 'Zürich', 2000000000, null),
        (6, 'EAST', -5, '1999-12-31 23:59:59'), (7, '', 10, '2031-07-15 00:00:00');""")

    for name, options in SPLITS.items():
        assert shop.load(mode="full", splits=4, **options).rows_read == 7, name
        shop.assert_equal()
        assert shop.call("status", "orders").files > 2, name


def test_a_split_follows_the_collation_of_its_column(sqlite):
    rows = ", ".join(f"('{name}')" for name in ("apple", "Bean", "cherry", "Zest", "_x", "9"))
    sqlite.run(f"create table t (name text collate nocase); insert into t values {rows};")

    assert sqlite.load("t", split_by="name", splits=5).rows == 6


def test_rows_that_go_missing_fail_the_load_and_leave_the_old_table(shop, monkeypatch):
    shop.load()
    before = set(shop.folder().rglob("*.parquet"))
    whole = full.split_conditions
    monkeypatch.setattr(full, "split_conditions", lambda *given: whole(*given)[1:])

    result = shop.attempt(mode="full", split_by="id", splits=2)

    assert "should hold 3 rows and would hold 2" in result.error
    assert set(shop.folder().rglob("*.parquet")) == before
    shop.assert_equal()


def test_a_load_reads_one_state_of_the_database(server, monkeypatch):
    whole = full.split_conditions

    def change_meanwhile(*given):
        server.run("update orders set id = id + 10 where id = 1; delete from orders where id = 2;")
        return whole(*given)

    before = server.run(ORDERS).expected()
    monkeypatch.setattr(full, "split_conditions", change_meanwhile)

    server.load(split_by="id", splits=3)

    assert server.loaded() == before


def test_what_delta_cannot_hold_is_kept_as_text_and_reported(server):
    server.run("""
        create table odd (id int, big numeric(50, 2), day date, at timestamptz, clock time,
            tags text[], raw bytea, token uuid, "Id" int);
        insert into odd values
            (1, 1e45 + 0.25, 'infinity', '-infinity', '01:02:03.5', '{a,b}', '\\x00ff', null, 7),
            (2, null, '2024-02-29', '2024-01-01 01:00+01', null, null, null, null, 8);""")

    result = server.load("odd")

    assert server.loaded('big, day, at, clock, tags, raw, "Id_2"', "odd", "id") == [
        (f"1{'0' * 45}.25", "infinity", "-infinity", "01:02:03.5", ["a", "b"], b"\0\xff", 7),
        (None, "2024-02-29", "2024-01-01 00:00:00Z", None, None, None, 8),
    ]
    told = " ".join(result.notes)
    assert all(f"{name} is kept as text" in told for name in ("big", "day", "at", "clock"))


@pytest.mark.parametrize(
    ("kind", "usual", "odd"),
    [
        ("numeric(9, 2)", "1.5", "NaN"),
        ("date", "2024-01-01", "0044-03-15 BC"),
        ("date", "2024-01-01", "10000-01-01"),
        ("timestamp", "2024-01-01", "0044-03-15 12:00:00 BC"),
        ("timestamptz", "2024-01-01", "10000-01-01 00:00:00+00"),
        ("time", "12:00", "24:00:00"),
    ],
)
def test_an_odd_value_past_the_first_rows_is_kept(server, monkeypatch, kind, usual, odd):
    monkeypatch.setattr("leadline.pipeline.scanner.PREVIEW_ROWS", 1)
    server.run(
        f"create table t (n int, v {kind}); insert into t values (1, '{usual}'), (2, '{odd}')"
    )

    for _ in range(2):
        server.load("t")
        assert server.loaded("n, v", "t")[1] == (2, odd)


def test_values_of_files_keep_their_exact_types_where_these_suffice(files):
    write_parquet(
        files.source / "t.parquet",
        unsigned=pa.array([2**64 - 1], pa.uint64()),
        fine=pa.array([1_700_000_000_123_456_789], pa.timestamp("ns")),
        coarse=pa.array([1_700_000_000_000_000_000], pa.timestamp("ns")),
        clock=[time(23, 59)],
        zero=[-0.0],
        day=pa.array([date(2024, 1, 1)], pa.date64()),
    )

    files.load("t")

    [row] = files.loaded("*", "t")
    assert row[:3] == (
        Decimal(2**64 - 1),
        "2023-11-14 22:13:20.123456789",
        datetime(2023, 11, 14, 22, 13, 20),
    )
    assert (row[3], str(row[4]), row[5]) == ("23:59:00", "-0.0", date(2024, 1, 1))


def test_types_are_decided_again_when_a_file_has_changed(files):
    write(files.source / "t.csv", "code,size\n7,1\n8,2\n")
    files.load("t")
    write(files.source / "t.csv", "code,size\n007,1.25\n8,2\n")

    files.load("t")

    assert files.loaded("*", "t") == [("007", Decimal("1.25")), ("8", Decimal(2))]


def test_rows_that_cannot_be_parsed_stop_a_load_unless_allowed(files):
    lines = [f'{{"id": {n}}}' for n in range(20)]
    write(files.source / "t.jsonl", "\n".join([*lines[:9], '{"id": ', *lines[9:]]))

    assert "max_bad_rows" in files.attempt("t").error
    result = files.load("t", max_bad_rows=1)

    assert result.rows == 20
    assert any("10" in note for note in result.notes)


def test_a_collection_lands_with_each_rows_member(files):
    for day in (1, 2, 3):
        write(files.source / "logs" / f"2024-01-0{day}.csv", f"id,page\n{day},home\n")

    files.load("logs")

    assert files.loaded("id, _member_path", "logs")[0] == (1, "logs/2024-01-01.csv")


def test_a_lake_inside_its_source_is_not_loaded_into_itself(data):
    write(data / "t.csv", "id,name\n1,a\n")
    pair = Pair(data, data / "lake")

    for _ in range(2):
        assert [result.name for result in pair.call("load", data)] == ["t"]


def test_a_table_of_another_dataset_is_refused(small_shop):
    small_shop.run("create table other (id integer);").load()

    assert "another dataset" in small_shop.attempt("other", table="orders").error
    small_shop.assert_equal()


@pytest.mark.parametrize("kind", ["files", "delta"])
def test_a_folder_that_leadline_did_not_write_is_left_alone(small_shop, kind):
    folder = small_shop.lake / "shop" / "orders"
    if kind == "delta":
        write_deltalake(folder, pa.table({"x": [1]}))
    else:
        write(folder / "notes.txt", "mine")
    before = set(folder.rglob("*"))

    assert "did not write" in small_shop.attempt().error
    assert set(folder.rglob("*")) == before


def test_a_name_cannot_lead_out_of_the_lake(sqlite):
    sqlite.run('create table "../../a%b" (id integer); insert into "../../a%b" values (1);')

    [result] = sqlite.call("load", sqlite.source)

    assert (result.table, result.rows) == ("shop/-.-..-a-b", 1)


def test_rules_configure_each_table_and_a_flag_overrides_them(small_shop):
    load = {"table": "sales", "partition_by": "region", "mode": "incremental"}
    configure(rules=[{"source": "shop", "dataset": "orders", "load": load}])

    result = small_shop.load(mode="full")

    assert (result.table, result.mode) == ("shop/sales", "full")
    assert small_shop.call("status", "sales").partitions == ("region",)
    assert small_shop.call("settings", "sales").mode == "incremental"


def test_a_dry_run_prints_the_plan_and_writes_nothing(small_shop, cli):
    load = ("load", small_shop.source, "--to", small_shop.lake, "--mode", "incremental")

    printed = cli(*load, "--dry-run").out

    assert "Key: id, the declared primary key." in printed
    assert "Watermark: updated_at, by name and type." in printed
    assert not small_shop.lake.exists()


def test_one_failed_table_does_not_stop_the_others(small_shop, cli):
    small_shop.run("create table other (id integer);")
    load = ("load", small_shop.source, "--to", small_shop.lake, "--partition-by", "region")

    printed = cli(*load, status=1)

    assert "no column of shop/other named 'region'" in printed.err
    small_shop.assert_equal()


def write_workbook(path, value):
    book = Workbook()
    book.active.title = "Sheet1"
    for row in (["id", "value"], [1, value]):
        book.active.append(row)
    book.save(path)


@pytest.mark.slow
def test_sheets_of_one_name_land_apart_and_stay_where_they_landed(files):
    def landed():
        return {each.table: each.error for each in files.call("load", files.source) if each.mode}

    write_workbook(files.source / "first.xlsx", "a")
    assert landed() == {"data/Sheet1": None}
    write_workbook(files.source / "second.xlsx", "b")
    assert landed() == {"data/Sheet1": None, "data/second.xlsx/Sheet1": None}
    (files.source / "first.xlsx").unlink()

    assert landed() == {"data/second.xlsx/Sheet1": None}
    assert files.query('select value from "second.xlsx".Sheet1') == [("b",)]
    with pytest.raises(LakeError, match=r'path: "data/Sheet1", "data/second\.xlsx/Sheet1"'):
        files.query("from Sheet1")
    with pytest.raises(LakeError, match=r"no table named 'Shet1'\. Did you mean 'Sheet1'"):
        files.query("from Shet1")


@pytest.mark.slow
def test_files_of_one_name_land_apart_and_stay_where_they_landed(files):
    def landed():
        return {
            table.dataset: table.table
            for table in files.call("load", files.source)
            if table.rows_read
        }

    for path in ("x.csv", "y.csv", "y/inner.csv", "z.csv", *(f"z/part{n}.csv" for n in range(4))):
        write(files.source / path, "a,b\n1,2\n")
    write(files.source / "x.json", '[{"c": 3}]')
    first = landed()
    (files.source / "x.csv").unlink()

    assert sorted(first.values()) == [
        f"data/{name}" for name in ("x_csv", "x_json", "y/inner", "y_csv", "z_csv", "z_files")
    ]
    assert landed().items() == first.items() - {("data/x.csv", "data/x_csv")}
    assert files.query("from x_json") == [(3,)]


def test_nanoseconds_in_a_list_are_kept_as_text(files):
    write_parquet(files.source / "t.parquet", at=pa.array([[1]], pa.list_(pa.timestamp("ns"))))

    files.load("t")

    assert files.loaded("*", "t") == [('["1970-01-01 00:00:00.000000001"]',)]


def test_a_column_without_a_name_gets_one(sqlite):
    sqlite.run('create table t ("" integer, b integer); insert into t values (1, 2);')

    sqlite.load("t")

    assert sqlite.query("select unnamed, b from t") == [(1, 2)]


@pytest.mark.slow
def test_an_empty_file_fails_only_where_it_would_leave_rows_behind(files, cli):
    write(files.source / "notes.csv", "")
    write(files.source / "parts.csv", "id,size\n1,2\n")
    assert "nothing to load" in cli("load", files.source, "--to", files.lake).out

    write(files.source / "parts.csv", "")

    assert "truncate" in files.attempt("parts").error
    files.call("truncate", "parts")
    assert files.load("parts").rows == 0


@pytest.mark.slow
def test_a_load_of_many_tables_is_one_version_of_the_catalog(small_shop):
    small_shop.run("create table copy as select * from orders;").call("load", small_shop.source)

    with Workspace() as workspace:
        assert [each.reason for each in workspace.catalog.versions()].count("load") == 1


@pytest.mark.slow
def test_a_load_neither_writes_among_its_files_nor_reads_its_own_tables(data, cli, monkeypatch):
    write(data / "parts.csv", "id,size\n1,2\n")

    monkeypatch.delenv("LEADLINE_DEBUG")
    assert "Choose another lake" in cli("load", data, "--to", data.parent, status=2).err
    assert "holds no table" in cli("lake", "status", data, status=2).err
    for _ in range(2):
        assert len(cli.json("load", data, "--to", data, "--json")) == 1
