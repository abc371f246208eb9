import openpyxl
import pytest
import sqlalchemy as sa

from leadline.catalog import tables
from leadline.model.domains import DomainMatch
from leadline.model.keys import Relationship, Similarity
from leadline.model.profiles import Profile, ValueSummary
from leadline.model.runs import ScanRequest
from leadline.pipeline.scan import PartialScan, Scan
from leadline.settings.sampling import SampleSize
from tests.support.files import bytes_under, run_sqlite, write, write_csv, write_parquet
from tests.support.pipeline import Watch, numbers, scan, using
from tests.support.postgres import run_postgres

pytestmark = pytest.mark.slow  # Whole scans, several a test.

CUSTOMERS, ORDERS = "data/customers.parquet", "data/orders.parquet"
EMAILS = [f"user{n}@mail.example.com" for n in range(30)]


def names(workspace):
    return [report.id.partition("/")[2] for report in workspace.datasets()]


def test_a_rescan_reads_only_what_changed(shared, shop):
    assert scan(shop, settings={"pipeline": using(Watch)}).version == 1

    again = scan(shop)
    assert (again.unchanged, again.version, Watch.changed) == ((CUSTOMERS, ORDERS), None, [])

    write_parquet(shop / "orders.parquet", order_id=[1, 2, 3])
    changed = scan(shop)
    assert (changed.unchanged, changed.version, Watch.changed) == ((CUSTOMERS,), 2, ["orders"])
    assert (shared.dataset("orders").rows, shared.dataset("orders", version=1).rows) == (3, 200)


@pytest.mark.parametrize(
    "settings",
    [
        {"baseline": {"plugins": {"profile": {"top_values": 3}}}},
        {"baseline": {"sample": "auto"}},
        {"baseline": {"incremental": False}},
        {"domains": {"badge": {"pattern": r"EMP-\d{4}"}}},
    ],
)
def test_changed_settings_or_domains_are_a_change(shop, settings):
    scan(shop)

    assert scan(shop, settings=settings).unchanged == ()


def test_storage_grows_with_changes_and_not_with_runs(shared, shop):
    def stored():
        with shared.catalog.database.reading() as connection:
            kept = (tables.versions, tables.fingerprints, tables.datasets, *tables.FINDING_TABLES)
            return [connection.scalar(sa.select(sa.func.count()).select_from(t)) for t in kept]

    scan(shop)
    before = stored()

    assert scan(shop, full=True).unchanged == ()
    assert stored() == before


def test_a_source_that_proves_nothing_is_read_again_and_makes_no_version(postgres):
    run_postgres(postgres, numbers("t", 30) + "create view v as select * from t")
    scan(postgres)

    again = scan(postgres)

    assert ([id_.rpartition("/")[2] for id_ in again.unchanged], again.version) == (["t"], None)


def test_the_results_of_different_plugins_add_up(workspace, data):
    write_parquet(data / "t.parquet", email=EMAILS)

    for plugin in ("profile", "domains", "keys"):
        scan(data, plugins=[plugin])

    report = workspace.dataset("t")
    assert report.one(Profile) and report.one(DomainMatch) and report.primary_key


def test_crawling_and_discovery_run_apart(workspace, shop):
    scan(shop, crawl_only=True)
    listed = workspace.dataset("orders")
    write_parquet(shop / "late.parquet", id=[1])

    scan(shop, crawl=False)

    assert (listed.rows, listed.dataset.column_names) == (None, ("order_id", "customer_id"))
    assert [report.rows for report in workspace.datasets()] == [40, 200]
    assert scan(shop, crawl=False).unchanged == (CUSTOMERS, ORDERS)


def test_no_plugins_gives_types_and_counts(cli, workspace, data):
    write_csv(data / "t.csv", n=[1, 2])

    cli("scan", data, "--plugins", "none")

    report = workspace.dataset("t")
    assert (report.rows, report.type_of("n"), report.all(Profile)) == (2, "integer", [])


def test_rules_choose_schemas_and_what_is_profiled(workspace, postgres):
    script = "create schema a; create schema b; create schema ours; create view a.v as select 1 x;"
    tables_ = ("a.t", "a.log", "a.tmp_1", "b.t", "ours.t")
    run_postgres(postgres, script + "".join(numbers(table, 5) for table in tables_))
    settings = {
        "sources": {"db": {"url": postgres}},
        "system_schemas": ["OURS"],
        "baseline": {"profile_views": False},
        "rules": [
            {"source": "db", "exclude_schemas": ["b"]},
            {"source": "db", "schema": "a", "exclude": ["tmp_.*"], "profile_exclude": ["log"]},
        ],
    }

    scan(settings=settings)

    rows = {report.id: report.rows for report in workspace.datasets()}
    assert rows == {"db/a/t": 5, "db/a/log": None, "db/a/v": None}


@pytest.mark.parametrize("rule", [{"exclude": ["t"]}, {"profile_exclude": ["t"]}])
@pytest.mark.parametrize(
    ("cumulative", "incremental", "kept"), [(True, False, 1), (False, True, 1), (False, False, 0)]
)
def test_what_a_filter_leaves_out(workspace, data, rule, cumulative, incremental, kept):
    write_parquet(data / "t.parquet", email=EMAILS)
    write_parquet(data / "u.parquet", email=EMAILS, id=range(30))
    scan(data)
    baseline = {"cumulative": cumulative, "incremental": incremental}

    scan(data, plugins=["profile"], settings={"baseline": baseline, "rules": [rule]})

    report = workspace.dataset("t")
    assert (len(report.all(Profile)), report.is_sensitive("email")) == (kept, True)
    assert [len(each.all(Similarity)) for each in workspace.datasets()] == [kept, kept]


def test_only_reads_the_datasets_that_it_names(workspace, shop):
    scan(shop, only=["ORD.*"])

    assert [report.rows for report in workspace.datasets()] == [None, 200]


def test_an_unreadable_dataset_is_not_scanned_and_loses_nothing(workspace, shop):
    scan(shop)
    sound = (shop / "orders.parquet").read_bytes()
    write(shop / "orders.parquet", sound[:100])

    [failure] = scan(shop).failures
    broken = workspace.dataset("orders")
    write(shop / "orders.parquet", sound)
    scan(shop)

    assert (failure.subject, broken.rows, broken.primary_key) == (ORDERS, 200, ("order_id",))
    assert broken.dataset.error and not workspace.dataset("orders").dataset.error


def test_the_sheets_of_an_unreadable_workbook_are_not_removed(workspace, data):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Other")):
        for row in (["id", "n"], [1, 2], [3, 4]):
            sheet.append(row)
    book.save(data / "book.xlsx")
    scan(data)
    write(data / "book.xlsx", (data / "book.xlsx").read_bytes()[:200])

    scan(data)

    sheets = [report for report in workspace.datasets() if report.rows == 2]
    assert [bool(sheet.dataset.error) for sheet in sheets] == [True, True]


def test_several_workers_find_what_one_does(workspace, shop):
    scan(shop)

    assert scan(shop, full=True, settings={"pipeline": {"workers": 3}}).version is None


@pytest.mark.parametrize("gone", ["dataset", "column"])
def test_no_finding_points_at_what_is_gone(workspace, shop, gone):
    scan(shop)
    assert workspace.dataset("orders").all(Relationship)
    (shop / "customers.parquet").unlink()
    if gone == "column":
        write_parquet(shop / "customers.parquet", tier=["a"])

    scan(shop, crawl_only=True)

    assert not [f for f in workspace.dataset("orders").findings if f.target]


@pytest.mark.parametrize("method", ["random", "first", "limit"])
def test_a_table_is_sampled_and_keeps_its_count(workspace, postgres, method):
    run_postgres(postgres, numbers("t", 900))

    scan(postgres, plugins=["profile"], settings={"baseline": {"sample": {method: 50}}})

    report = workspace.dataset("t")
    assert (report.rows, report.sampled_rows, report.one(Profile).rows) == (900, 50, 50)


def test_only_large_database_tables_are_sampled_by_default(workspace, data, monkeypatch):
    monkeypatch.setattr("leadline.pipeline.fetching.ALL_ROWS_UP_TO", 1000)
    write_parquet(data / "file.parquet", id=range(100_001))
    database = run_sqlite(data.parent / "db", numbers("large", 100_001) + numbers("small", 999))

    scan(data, database, plugins=["profile"])

    assert [report.sampled_rows for report in workspace.datasets()] == [None, 100_000, None]


def test_the_types_of_a_sampled_text_file_hold_for_all_its_rows(workspace, data):
    write_csv(data / "t.csv", code=[*range(500), "X1"], price=[*range(500), 0.25])

    scan(data, settings={"baseline": {"sample": {"first": 10}}})

    report = workspace.dataset("t")
    assert (report.rows, report.sampled_rows) == (501, 10)
    assert (report.type_of("code"), report.type_of("price")) == ("text", "decimal")


def test_a_sampled_profile_keeps_its_label_when_another_plugin_reads_all_rows(workspace, shop):
    scan(shop, plugins=["profile"], settings={"baseline": {"sample": {"first": 10}}})

    scan(shop, plugins=["keys"], settings={})

    assert workspace.dataset("orders").sampled_rows == 10


def test_save_values_decides_what_is_stored_and_a_stricter_one_erases(workspace, data, home):
    write_parquet(data / "t.parquet", email=EMAILS, tier=["zinfandel"] * 30)
    stored = {}

    for policy in ("all", "safe", "none"):
        scan(data, settings={"baseline": {"save_values": policy}})
        stored[policy] = [word in bytes_under(home) for word in (b"user0@", b"zinfandel")]

    assert stored == {"all": [True, True], "safe": [False, True], "none": [False, False]}
    assert workspace.dataset("t", version=1).all(ValueSummary) == []


@pytest.mark.parametrize("fate", ["left out", "removed"])
def test_a_stricter_save_values_reaches_datasets_that_are_not_listed(shop, home, fate):
    scan(shop)
    rules = [{"exclude": ["customers"]}] if fate == "left out" else []
    if fate == "removed":
        (shop / "customers.parquet").unlink()
        scan(shop)
    assert b"zinfandel" in bytes_under(home)

    scan(shop, crawl_only=True, settings={"baseline": {"save_values": "none"}, "rules": rules})

    assert b"zinfandel" not in bytes_under(home)


def discovered(workspace, source, plugins):
    with workspace.session() as session:
        _, datasets = session.crawl(str(source))
        partial = PartialScan(datasets[:1], "a load", SampleSize(first=10))
        started = Scan(session, ScanRequest(plugins=tuple(plugins)), partial=partial)
        started.run()
        return started.reports[datasets[0].id]


def test_discovery_for_a_load_reads_only_what_it_names(workspace, shop):
    report = discovered(workspace, shop, ["keys"])

    assert (report.primary_key, report.all(Profile)) == (("customer_id",), [])
    assert names(workspace) == ["customers.parquet"]
    assert scan(shop).unchanged == ()


def test_discovery_for_a_load_keeps_fuller_findings(workspace, data):
    notes = ["nothing to say"] * 20 + [f"write to {email} soon" for email in EMAILS]
    write_parquet(data / "t.parquet", note=notes)
    scan(data)
    before = workspace.dataset("t")
    write_parquet(data / "t.parquet", note=[*notes, "more"])

    report = discovered(workspace, data, ["domains"])

    assert (report.rows, report.is_sensitive("note")) == (51, True)
    assert workspace.dataset("t") == before
