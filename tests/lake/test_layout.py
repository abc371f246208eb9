from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds
import pytest
from deltalake import DeltaTable
from hypothesis import given
from hypothesis import strategies as st

from leadline.lake.reading.fetching import KeySet
from leadline.lake.root import LakeRoot
from leadline.lake.rows import writer
from leadline.lake.rows.partitions import derive
from leadline.lake.tables import delta, hive_layout
from leadline.lake.tables.state import PartitionLayout, PartitionLevel
from leadline.model.errors import SettingsError
from tests.support.files import write, write_parquet

pytestmark = pytest.mark.slow  # Whole loads, one or more a test.

ODD = ["'a/b'", "'50%'", "'é'", "'a b'", "'x=y'", "'..'", "'NULL'", "'a+b'", "'%2F'", "null"]
PARTS = {"day": "05", "month": "03", "month_day": "03-05", "year": "2024", "year_month": "2024-03"}


def with_regions(shop, values):
    rows = ", ".join(f"({n}, {value}, 0, null)" for n, value in enumerate(values, 10))
    return shop.run(f"insert into orders values {rows};")


@pytest.mark.parametrize(
    ("more", "partition"),
    [([], "region"), (["''"], "region_partition"), ([f"'{'é' * 99}'"], "region_partition")],
)
def test_odd_partition_values_come_back_unchanged(small_shop, more, partition):
    with_regions(small_shop, ODD).update(partition_by="region")
    with_regions(small_shop.run("delete from orders where id = 10;"), more or ["'z'"]).update()

    small_shop.assert_equal()
    assert (
        small_shop.query("select id, region, total from orders order by 1") == small_shop.expected()
    )
    assert DeltaTable(small_shop.folder()).metadata().partition_columns == [partition]


@pytest.mark.parametrize("part", PARTS)
def test_date_parts_of_timestamps_and_of_epoch_numbers(part):
    seconds = pa.array([1_709_683_199, None])
    cases = {
        None: seconds.cast(pa.timestamp("s", "UTC")).cast(pa.timestamp("us", "UTC")),
        "s": seconds,
        "ms": pa.array([1_709_683_199_999, None]),
    }
    for unit, column in cases.items():
        layout = PartitionLayout((PartitionLevel("p", "c", part, unit),))

        assert derive({"c": column}, layout)["p"].to_pylist() == [PARTS[part], None]


def test_a_hierarchy_of_plain_derived_and_secondary_partitions(small_shop):
    initial = {"name": "initial", "column": "region", "pattern": "^(.)(.)", "template": r"\2\1"}

    small_shop.load(partition_by=["m=year_month(updated_at)", initial, "total"], buckets=2)

    small_shop.assert_equal()
    assert list(small_shop.folder().glob("m=2024-03/initial=os/total=20/_bucket=[01]/*.parquet"))


def test_a_derived_partition_needs_a_new_name(small_shop):
    assert "a column has it" in small_shop.attempt(partition_by="Region=year(updated_at)").error
    with pytest.raises(SettingsError, match="needs a name"):
        small_shop.attempt(partition_by="year(updated_at)")


def test_a_table_can_be_partitioned_by_its_only_column(sqlite):
    sqlite.run("create table t (n integer); insert into t values (1), (2), (2);")

    sqlite.load("t", partition_by="n")

    sqlite.assert_equal("n", "t")


def test_many_partitions_are_written_within_the_limits_on_memory_and_files(files, monkeypatch):
    monkeypatch.setattr(writer, "_OPEN_FILES", 3)
    monkeypatch.setattr(writer, "_HELD_BYTES", 1000)
    write_parquet(files.source / "t.parquet", n=range(3000), p=[n % 20 for n in range(3000)])

    files.load("t", partition_by="p")

    assert files.loaded("n, p", "t") == [(n, n % 20) for n in range(3000)]


@given(
    st.lists(st.tuples(st.sampled_from([None, "", "a", "1:a", ":"]), st.none() | st.integers(0, 2)))
)
def test_a_key_set_finds_exactly_its_keys(rows):
    keys = list(dict.fromkeys(rows[::2]))

    def columns(some):
        return [
            pa.array([a for a, _ in some], pa.string()),
            pa.array([b for _, b in some], pa.int8()),
        ]

    found = KeySet(pa.table(columns(keys), ["a", "b"])).find(columns(rows))

    assert found.to_pylist() == [keys.index(row) if row in keys else None for row in rows]


def hive_rows(folder, format):
    table = ds.dataset(folder, format=format, partitioning="hive").to_table()
    return sorted(
        tuple(row.values()) for row in table.select(["id", "region", "total"]).to_pylist()
    )


@pytest.mark.parametrize("format", ["parquet", "orc"])
def test_plain_files_lie_in_hives_layout_and_are_replaced_whole(small_shop, format):
    with_regions(small_shop, ODD).load(format=format, partition_by="region")

    small_shop.run("delete from orders where region = 'south';").load()

    assert hive_rows(small_shop.folder(), format) == small_shop.expected()
    assert (
        small_shop.query("select id, region, total from orders order by 1") == small_shop.expected()
    )
    assert not (small_shop.folder() / "region=south").exists()
    assert small_shop.call("restructure", "orders", partition_by=["total"])
    assert hive_rows(small_shop.folder(), format) == small_shop.expected()


def test_orc_keeps_a_far_timestamp_as_text(server):
    server.run("create table t (at timestamp); insert into t values ('9999-12-31');")

    server.load("t", format="orc")

    assert server.query("from t") == [("9999-12-31 00:00:00",)]


def test_a_switch_that_was_cut_short_is_finished_by_the_next_command(small_shop, monkeypatch):
    small_shop.load(format="parquet")
    rename = Path.rename

    def stop_halfway(path, target):
        if path.name.endswith("leadline-next"):
            raise KeyboardInterrupt
        return rename(path, target)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(hive_layout.Path, "rename", stop_halfway)
        small_shop.run("delete from orders where id = 1;").load()

    assert (
        small_shop.query("select id, region, total from orders order by 1") == small_shop.expected()
    )


def test_a_strangers_file_in_a_plain_table_is_not_swept_away(small_shop):
    small_shop.load(format="parquet")
    note = write(small_shop.folder() / "notes.txt", "mine")

    assert "did not write" in small_shop.attempt().error
    assert note.exists()


def test_hive_ddl(small_shop, cli):
    small_shop.load(format="orc", partition_by="region")

    assert cli("lake", "ddl", small_shop.lake).out.split("\n") == [
        "DROP TABLE IF EXISTS `orders`;",
        "CREATE EXTERNAL TABLE `orders` (",
        *("  `id` bigint,", "  `total` bigint,", "  `updated_at` timestamp", ")"),
        "PARTITIONED BY (`region` string)",
        "STORED AS ORC",
        f"LOCATION 'file://{small_shop.folder()}'",
        "TBLPROPERTIES ('leadline.dataset' = 'shop/orders');",
        *("MSCK REPAIR TABLE `orders`;", "", ""),
    ]


def test_hive_is_not_told_of_a_delta_table_that_it_cannot_read(small_shop, cli):
    small_shop.run("create table plain (id integer)").call("load", small_shop.source)

    said = cli("lake", "ddl", small_shop.lake, status=1)

    assert "`plain`" in said.out and "`orders`" not in said.out and "protocol 1" in said.err


def test_a_new_table_for_hive_is_parquet_if_a_timestamp_has_no_zone(small_shop):
    small_shop.run("create table plain (id integer)")

    plans = small_shop.call("load", small_shop.source, hive="hive://me@127.0.0.1:1", dry_run=True)

    assert ["Format: parquet" in " ".join(plan.reasons) for plan in plans] == [True, False]


def test_a_short_log_reads_as_delta_rs_reads_it(small_shop, monkeypatch):
    small_shop.update(partition_by=["region", "year=year(updated_at)"], buckets=2)
    small_shop.run("""update orders set region = 'a b/c=d%' where id = 1;
        update orders set region = null, total = null where id = 2;
        alter table orders add price decimal(8, 2)""").update()
    lake, path = LakeRoot(str(small_shop.lake)), "shop/orders"
    with monkeypatch.context() as patched:
        patched.delattr(delta, "_opened")
        replayed = lake.open(path).content

    monkeypatch.setattr(delta, "_replayed", lambda *_: None)

    assert replayed == lake.open(path).content
