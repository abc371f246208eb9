import io
import shutil

import duckdb
import pytest

from leadline.model.curation import Description
from leadline.model.errors import LeadlineError, SourceError
from leadline.model.keys import Relationship
from leadline.workspace import Workspace
from tests.support.files import bytes_under, configure, run_sqlite, write_csv, write_parquet
from tests.support.pipeline import numbers, scan, write_shop
from tests.support.postgres import run_postgres
from tests.support.servers import free_port


def locations(workspace):
    return {record.name: record.location for record in workspace.catalog.sources()}


def named(**urls):
    return {"sources": {name: {"url": str(url)} for name, url in urls.items()}}


def test_the_memory_setting_binds_a_duckdb_file(data):
    duckdb.connect(data / "shop.duckdb").close()
    configure(engines={"duckdb": {"memory": "600MiB"}})

    with Workspace() as workspace, workspace.session() as session:
        source = session.sources.get(session.sources.identify(str(data / "shop.duckdb")))

        assert source.fetch("select current_setting('memory_limit')") == [("300.0 MiB",)]


def test_a_scan_of_all_sources_takes_high_priority_first(tmp_path):
    settings = named(a=write_shop(tmp_path / "a"), b=write_shop(tmp_path / "b"))
    settings["sources"]["b"]["priority"] = "high"
    scan(write_shop(tmp_path / "c"), crawl_only=True)

    assert scan(settings=settings, crawl_only=True).sources == ("b", "a", "c")


def test_a_configured_source_that_moves_keeps_its_name_and_decisions(shared, shop, tmp_path):
    scan(settings=named(crm=shop))
    shared.curation().describe("orders", None, "Ours")
    moved = shop.rename(tmp_path / "moved")

    scan(settings=named(crm=moved))

    assert locations(shared) == {"crm": str(moved)}
    assert shared.dataset("crm/orders.parquet").one(Description).text == "Ours"


@pytest.mark.slow
def test_a_source_that_the_settings_name_later_takes_its_history_along(shared, shop):
    scan(shop)
    curation = shared.curation()
    curation.accept(curation.relationship("orders", ["customer_id"], "customers"))

    result = scan(shop, settings=named(crm=shop))

    link = shared.dataset("orders").one(Relationship)
    assert (result.sources, link.parent, link.status) == (
        ("crm",),
        "crm/customers.parquet",
        "accepted",
    )
    assert shared.dataset("orders", version=1).dataset.source == "crm"
    assert {hit.dataset for hit in shared.search("orders")} == {"crm/orders.parquet"}


def test_a_source_that_had_a_configured_name_by_chance_steps_aside(workspace, shop, tmp_path):
    scan(shop, crawl_only=True)
    other = write_shop(tmp_path / "other")

    result = scan(settings=named(data=other), crawl_only=True)

    assert locations(workspace) == {"data": str(other), "data-2": str(shop)}
    assert (result.sources, len(workspace.datasets())) == (("data", "data-2"), 4)


def test_two_names_for_one_place_are_refused(shop):
    [failure] = scan(settings=named(a=shop, b=shop), crawl_only=True).failures

    assert "the same place" in failure.message


def test_a_path_here_is_not_taken_for_a_source_of_its_name_elsewhere(workspace, shop, home):
    scan(shop, crawl_only=True)
    write_parquet(home / "data/other.parquet", id=[1])

    assert scan("data", crawl_only=True).datasets == ("data-2/other.parquet",)
    assert len(scan(crawl_only=True).datasets) == 3


def test_a_mistyped_source_is_not_remembered(workspace, shop):
    scan(shop, crawl_only=True)

    with pytest.raises(LeadlineError, match="Did you mean 'data'"):
        scan("dtaa")
    with pytest.raises(SourceError):
        scan(shop / "absent")

    assert list(locations(workspace)) == ["data"]


def test_a_source_that_is_down_is_named_and_its_datasets_are_not_scanned(workspace, shop, tmp_path):
    other = write_shop(tmp_path / "other")
    scan(shop, other, plugins=["profile"])
    shutil.move(other, tmp_path / "away")

    result = scan(plugins=["profile"])
    down = workspace.dataset("other/orders.parquet")
    shutil.move(tmp_path / "away", other)
    scan(plugins=["profile"])

    assert (result.sources, [f.subject for f in result.failures]) == (("data",), ["other"])
    assert down.rows == 200 and down.dataset.error
    assert not any(report.dataset.error for report in workspace.datasets())


def test_a_password_in_a_url_is_not_stored_and_a_failed_rescan_says_what_to_do(cli, postgres, home):
    role = f"reader_{postgres.rpartition('/')[2]}"
    run_postgres(
        postgres, f"{numbers('t', 5)} create role {role} login; grant select on t to {role}"
    )
    printed = cli("scan", postgres.replace("postgres@", f"{role}:hunter2@"))
    run_postgres(postgres, f"alter role {role} nologin")

    said = cli("scan", status=2).err

    assert "password: env:NAME" in said
    assert "hunter2" not in printed.out + printed.err + said
    assert b"hunter2" not in bytes_under(home)


def test_no_password_reaches_the_record_of_a_failed_run(cli, home):
    said = cli("scan", f"postgresql://me:hunter2@127.0.0.1:{free_port()}/db", status=2).err

    assert "hunter2" not in said and b"hunter2" not in bytes_under(home)
    assert [run["state"] for run in cli.json("runs", "--json")] == ["failed"]


@pytest.mark.parametrize("reread", [False, True])
def test_a_remote_source_outside_the_scan_is_read_only_where_a_rule_allows(postgres, reread):
    run_postgres(postgres, numbers("t", 5))
    scan(postgres, crawl_only=True)
    configure(rules=[{"dataset": "t", "reread": reread}])

    with Workspace() as workspace, workspace.session() as session:
        assert session.may_read(workspace.dataset("t").dataset) == reread


def test_a_source_names_its_engine(shop):
    settings = {"sources": {"a": {"url": str(shop), "engine": "smal"}}, "engines": {"small": {}}}

    with pytest.raises(LeadlineError, match="Did you mean 'small'"):
        scan(settings=settings)


@pytest.mark.parametrize(("verb", "remembered"), [("purge", 1), ("delete", 0)])
@pytest.mark.slow
def test_purging_and_deleting_erase_every_version(cli, shared, shop, home, verb, remembered):
    scan(shop)
    shared.curation().describe("orders", None, "Ours")

    cli("sources", verb, "data", "--yes")

    assert shared.datasets() == shared.datasets(version=1) == shared.search("orders") == []
    assert b"zinfandel" not in bytes_under(home)
    assert len(cli.json("sources", "list", "--json")) == remembered
    assert scan(shop).unchanged == ()
    assert len(shared.dataset("orders").all(Description)) == remembered


def test_the_empty_folder_that_an_unmounted_share_leaves_removes_nothing(cli, workspace, shop):
    scan(shop)
    shop.rename(shop.with_name("share"))
    shop.mkdir()

    assert "Mount it again" in cli("scan", shop, status=2).err
    assert [report.rows for report in workspace.datasets()] == [40, 200]
    cli("sources", "purge", "data", "--yes")
    cli("scan", shop)


def test_deleting_the_last_files_of_a_folder_removes_their_datasets(workspace, shop):
    scan(shop)
    for file in shop.iterdir():
        file.unlink()

    scan(shop)

    assert workspace.datasets() == []


def test_an_unset_shell_variable_does_not_scan_the_current_folder(cli):
    assert "empty text" in cli("scan", "", status=2).err


def test_a_purge_that_nobody_confirms_does_nothing(cli, workspace, shop, monkeypatch):
    scan(shop)
    monkeypatch.setattr("sys.stdin", io.StringIO())

    assert "--yes" in cli("sources", "purge", "data", status=2).err
    assert "Did you mean 'data'?" in cli("sources", "delete", "dta", status=2).err
    assert workspace.datasets()


def test_a_check_names_a_column_that_has_gone_since_the_scan(cli, data):
    scan(write_csv(data / "t.csv", old=[1, 2]))
    write_csv(data / "t.csv", new=[1, 2])

    assert "no longer has 'old'" in cli("candidate-key", "t", "old", status=2).err


def test_a_database_file_that_is_damaged_is_not_taken_for_a_new_source(cli, workspace, tmp_path):
    database = run_sqlite(tmp_path / "app.db", numbers("t", 5))
    scan(database)
    database.write_text("overwritten " * 100)

    cli("scan", database, status=2)

    [report] = workspace.datasets()
    assert (report.id, report.rows, bool(report.dataset.error)) == ("app/t", 5, True)


@pytest.mark.slow
def test_a_lake_is_among_all_sources_only_once_it_was_scanned(cli, workspace, shop, tmp_path):
    scan(shop)
    cli("load", shop, "--to", tmp_path / "lake", "--table", "customers")
    scan(shop)

    assert scan().sources == ("data",)
    assert workspace.dataset("customers").id == "data/customers.parquet"
    assert [link.parent for link in workspace.dataset("orders").all(Relationship)] == [
        "data/customers.parquet"
    ]
    scan(tmp_path / "lake", crawl_only=True)
    assert scan(crawl_only=True).sources == ("data", "lake")


def test_a_tilde_that_names_no_user_is_part_of_the_file_name(home):
    write_csv(home / "~old.csv", id=[1, 2])

    assert len(scan("~old.csv", crawl_only=True).datasets) == 1


def test_a_missing_password_names_the_ways_to_give_one(cli, monkeypatch):
    def refuse(*_):
        raise SourceError("Cannot open it: fe_sendauth: no password supplied.")

    monkeypatch.setattr("leadline.sources.databases.source.DatabaseSource.crawl", refuse)

    assert "password: env:NAME" in cli("scan", "postgresql://reader@127.0.0.1/crm", status=2).err
