"""These share one cluster, for it is slow to start."""

import datetime as dt
import json
import random
import sys
import threading
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

from leadline.engines import measures
from leadline.engines.folds import SimpleFold
from leadline.engines.local.engine import LocalEngine
from leadline.engines.spark.batching import RequestBatcher
from leadline.model.domains import DomainMatch
from leadline.model.errors import DatasetError, SettingsError
from leadline.model.fields import Fields
from leadline.model.keys import Leftover
from leadline.model.profiles import Appearance
from leadline.model.reading import ReadLog, ReadRequest, Sample, SampleMethod
from leadline.model.row_rules import RowRule
from leadline.workspace import Workspace
from tests.engines.contract import EngineContract, FirstColumn, Listing, count_rows
from tests.lake.pairs import NEXT_DAY, ORDERS, Pair
from tests.support.files import bytes_under, configure, write_csv, write_parquet
from tests.support.memory import MemorySource, open_rows
from tests.support.personal import FAMILY, GIVEN, email, iban
from tests.support.relations import draw
from tests.support.servers import free_port
from tests.support.spark import MASTER, running_spark, spark_extra

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with running_spark(tmp_path_factory.mktemp("spark")) as running:
        yield running


@pytest.fixture(autouse=True)
def installed():
    spark_extra()


@pytest.fixture(params=["master", "connect"])
def url(request, spark):
    return MASTER if request.param == "master" else spark.connect_url


@pytest.fixture
def engine(spark):
    with spark_engine(MASTER) as engine:
        yield engine


def spark_engine(url, small_bytes=0, shares_files=None):
    from leadline.engines.spark.connection import SparkConnection
    from leadline.engines.spark.engine import SparkEngine

    return SparkEngine(SparkConnection(url), small_bytes, shares_files)


def fail_once(marks):
    """Fails a task's first attempt, and leaves a mark that it did."""
    from pyspark import TaskContext

    if not TaskContext.get().attemptNumber():
        (Path(marks) / str(TaskContext.get().taskAttemptId())).touch()
        raise ConnectionResetError


class Flaky(MemorySource):
    def read(self, split, log):
        log.add("Splits read")
        yield from super().read(split, log)
        fail_once(self.marks)


class Quoting(MemorySource):
    def read(self, split, log):
        raise ValueError(f"Cannot read {self.table[0][0]}")


@dataclass(frozen=True)
class Choking(SimpleFold):
    def summarise(self, batch):
        return sum(map(int, batch.values.to_pylist()))

    def merge(self, left, right):
        return left + right


@slow
class TestSparkEngine(EngineContract):
    pass


def write_sales(folder):
    people, sales = range(1, 201), range(600)
    write_parquet(folder / "people.parquet", id=list(people), email=list(map(email, people)))
    write_csv(
        folder / "sales.csv",
        people_id=[n % 200 + 1 for n in sales],
        line=[n // 200 for n in sales],
        price=[Decimal(n * n % 997) / 4 if n % 9 else "" for n in sales],
        day=[dt.date(2024, 1, 1) + dt.timedelta(n % 90) for n in sales],
    )


def write_blog(folder):
    """With fields in text, prose, a conditional link, row rules and a backup."""
    ids, names = range(1, 301), [f"{given} {family}" for given in GIVEN for family in FAMILY]
    net, tax = draw(range(100, 900), 300), draw(range(90), 300, seed=2)
    posts = {
        "id": list(ids),
        "extra": [json.dumps({"contact": {"mail": email(n)}, "stars": n % 5}) for n in ids],
        "invoice": [f"<bill no='{n}'><iban>{iban(n)}</iban></bill>" for n in ids],
        "body": [f"Mrs {names[n % len(names)]} called about order {n}." for n in ids],
        "weight": [n * 0.37 for n in ids],
        "net": net,
        "tax": tax,
        "total": list(map(sum, zip(net, tax, strict=True))),
    }
    write_parquet(folder / "posts.parquet", **posts)
    write_parquet(folder / "posts_backup.parquet", **{n: posts[n][:250] for n in list(posts)[:6]})
    write_parquet(
        folder / "likes.parquet",
        id=list(range(1, 2001)),
        likeable_id=draw(ids, 2000),
        likeable_type=draw(["Post", "Photo"], 2000, seed=2),
    )


def scanned(cli, folder, engine):
    """The export, and all that was stored: sketches and the reasons for masks too."""
    catalog = f"catalog of {engine}"
    cli("scan", folder, "--engine", engine, "--catalog", catalog)
    with Workspace(catalog) as workspace:
        stored = {report.id: report.findings for report in workspace.catalog.reports(internal=True)}
    return cli.json("export", "--format", "json", "--catalog", catalog), stored


@slow
def test_a_scan_through_connect_finds_what_duckdb_does(spark, data, cli):
    """The driver ships the rows."""
    write_sales(data)
    configure(engines={"big": {"url": spark.connect_url, "small_dataset": 0}})

    export, stored = scanned(cli, data, "duckdb")

    assert export["relationships"]
    assert scanned(cli, data, "big") == (export, stored)


@slow
def test_a_scan_on_executors_gives_every_kind_of_finding_as_duckdb_does(spark, data, cli):
    write_blog(data)
    configure(
        engines={"big": {"url": MASTER, "small_dataset": 0}},
        baseline={"plugins": {"appearance": {"active": True}}},
    )

    export, stored = scanned(cli, data, "duckdb")

    found = [finding for findings in stored.values() for finding in findings]
    assert {Appearance, Leftover, RowRule} <= set(map(type, found))
    assert {f.layout.syntax for f in found if isinstance(f, Fields)} == {"json", "xml"}
    assert any(isinstance(f, DomainMatch) and f.columns == ("body",) for f in found)
    assert any(link["when"] for link in export["relationships"])
    assert scanned(cli, data, "big") == (export, stored)


@slow
def test_a_load_is_equal_though_each_task_fails_once(url, spark, postgres, data, monkeypatch):
    """No password reaches a log, whether it lies in the URL or in the driver's environment."""
    from leadline.engines.spark.engine import SparkEngine

    monkeypatch.setenv("SHOP_PASSWORD", "quillfeather")
    source = {"url": postgres.replace("@", ":inkhorn@"), "password": "env:SHOP_PASSWORD"}
    configure(
        sources={"shop": source | {"engine": "big"}},
        engines={"big": {"url": url, "small_dataset": 0, "shared_files": True}},
    )
    shop = Pair(postgres, Path("lake").resolve()).run("""
        create table orders (id integer primary key, region text, total integer);
        insert into orders select n, 'r' || n % 3, n from generate_series(1, 500) n""")
    map_splits, marks = SparkEngine.map_splits, str(data)

    def failing(engine, source, splits, work, *others):
        def work_and_fail(batches):
            return (work(batches), fail_once(marks))[0]

        return map_splits(engine, source, splits, work_and_fail, *others)

    monkeypatch.setattr(SparkEngine, "map_splits", failing)

    with Workspace() as workspace:
        [result] = workspace.lake(shop.lake).load("shop")

    assert result.error is None
    assert list(data.iterdir())
    shop.assert_equal()
    assert len(list(shop.folder().rglob("*.parquet"))) == 1
    records = bytes_under(spark.records)
    assert b"SparkListenerJobStart" in records
    assert b"Unexpected ConnectionResetError" in records
    assert b"quillfeather" not in records
    assert b"inkhorn" not in records


@slow
@pytest.mark.parametrize(
    ("kind", "read"), [("postgres", 3), ("sqlite", 3), ("after a full load", 4)]
)
def test_an_incremental_load_merges_and_keeps_history(spark, postgres, tmp_path, kind, read):
    configure(engines={"big": {"url": MASTER, "small_dataset": 0}})
    shop = Pair(postgres if kind == "postgres" else tmp_path / "shop.db", tmp_path / "lake")
    shop.run(f"{ORDERS} insert into orders values (5, null, 5, null)")
    shop.load(history=True, mode="full" if "full" in kind else "incremental")
    shop.run(f"""update orders set total = 0, updated_at = {NEXT_DAY} where id = 1;
        update orders set total = 0 where id = 3;
        delete from orders where id = 2; insert into orders values (4, null, 1, {NEXT_DAY})""")

    with Workspace() as workspace:
        lake = workspace.lake(shop.lake, "big")
        [result] = lake.load(shop.source, mode="incremental", history=True)

    assert (result.error, result.rows_read) == (None, read)
    shop.assert_equal()


@slow
def test_rows_are_shipped_in_parts_to_an_encrypting_server(spark):
    noise = [random.Random(n).randbytes(2**20) for n in range(20)]

    with spark_engine(spark.connect_url) as engine:
        head = open_rows(engine, {"noise": noise}).head(["noise"], 20)

    assert head["noise"].to_pylist() == noise


@slow
def test_a_retried_read_repeats_no_row(engine, data):
    source = Flaky(pa.table({"n": range(2000)}))
    source.marks = str(data)

    rows = engine.open(source, source.dataset, ReadRequest())

    assert sorted(rows.fold(["n"], FirstColumn())) == list(range(2000))
    assert rows.log.sentences() == ["Splits read: 2."]
    assert len(list(data.iterdir())) == 2


@slow
def test_an_error_arrives_and_is_logged_without_its_value(url, spark):
    source = Quoting(pa.table({"name": ["thistledown"]}))
    splits = source.splits(source.dataset, ReadRequest())

    with spark_engine(url, shares_files=True) as engine, pytest.raises(DatasetError) as raised:
        engine.map_splits(source, splits, count_rows, ReadLog())

    assert str(raised.value).startswith("Unexpected ValueError.")
    assert b"thistledown" not in bytes_under(spark.records)


@slow
def test_folds_share_jobs_and_one_that_fails_stops_no_other(engine, monkeypatch):
    from leadline.engines.spark.folding import Folding

    jobs, run = [], Folding.run
    monkeypatch.setattr(Folding, "run", lambda *given: jobs.append(1) or run(*given))
    columns = {f"c{n}": [str(n)] for n in range(20)} | {"bad": ["thistledown"]}

    def visit(values):
        try:
            return values.fold(Choking())
        except DatasetError as error:
            return "thistledown" in str(error), values.fold(Listing())

    found = open_rows(engine, columns).each_column(list(columns), visit)

    assert found == [*range(20), (False, [("thistledown", 1)])]
    assert len(jobs) == 2


@slow
def test_a_random_sample_is_the_one_that_duckdb_takes(engine):
    def taken(engine):
        request = ReadRequest(sample=Sample(SampleMethod.RANDOM, 50, 2000))
        return open_rows(engine, {"n": range(2000)}, request=request).head(["n"], 50)

    with LocalEngine() as local:
        assert taken(engine) == taken(local)


@slow
def test_small_rows_join_large_ones_and_all_are_forgotten(spark):
    with spark_engine(MASTER, small_bytes=4000) as engine:
        small, large = open_rows(engine, {"n": [1, 2, -3]}), open_rows(engine, {"n": range(2000)})

        found = measures.inclusion(engine, (small, ["n"]), (large, ["n"]))

        assert found.orphans == 1
        assert small.on_driver
        assert not large.on_driver
    assert spark.session._jsparkSession.sharedState().cacheManager().isEmpty()
    assert spark.session.sparkContext.getConf().get("spark.io.encryption.enabled") == "true"


@slow
def test_executors_never_write_a_lake_on_a_disk_of_their_own(postgres, cli):
    """No server listens, so any job would fail."""
    configure(engines={"far": {"url": f"sc://127.0.0.1:{free_port()}"}})
    shop = Pair(postgres, "lake").run("create table orders as select 1 id, 'a' region, 2 total")

    with Workspace() as workspace:
        workspace.lake("lake", "far").load(postgres)

    shop.assert_equal()


def test_small_datasets_start_no_spark(data, cli):
    write_csv(data / "t.csv", n=range(50))
    configure(engines={"spark": {"url": f"sc://127.0.0.1:{free_port()}"}})

    cli("scan", data, "--engine", "spark")

    assert cli.json("export", "--format", "json")["datasets"][0]["rows"] == 50


@slow
def test_a_server_that_is_down_is_named_without_its_token():
    address = f"sc://127.0.0.1:{free_port()}/"

    with spark_engine(f"{address};token=inkhorn") as engine, pytest.raises(SettingsError) as raised:
        _ = open_rows(engine, {"n": [1]}).count

    assert address in str(raised.value)
    assert "inkhorn" not in str(raised.value)


def test_a_missing_pyspark_prints_the_install_command(data, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)

    assert "pip install '.[spark]'" in cli("scan", data, "--engine", "spark", status=2).err


def test_rows_that_are_read_again_in_another_order_are_refused():
    from leadline.engines.spark.blocks import as_batch, from_blocks, to_blocks

    first, again = (to_blocks(0, pa.table({"n": rows})) for rows in ([1, 2], [2, 3]))
    checksums = {0: first[0].checksum}

    assert next(from_blocks([0], checksums, [as_batch(*first)]))["n"].to_pylist() == [1, 2]
    with pytest.raises(DatasetError, match="Spark lost some rows"):
        next(from_blocks([0], checksums, [as_batch(*again)]))


@pytest.mark.slow
def test_callers_that_wait_on_each_other_still_get_their_rounds():
    batcher, lock = RequestBatcher(lambda asked: [-n for n in asked]), threading.Lock()

    def call(n):
        with lock:
            return batcher.ask(n)

    assert batcher.run(call, [1, 2]) == [-1, -2]


def test_a_caller_that_fails_ends_those_that_wait():
    batcher = RequestBatcher(lambda asked: asked)

    def call(n):
        while n:
            batcher.ask(n)
        raise KeyError

    with pytest.raises(KeyError):
        batcher.run(call, [1, 0])
