"""Scans that are watched, cancelled, interrupted, killed, or run side by side."""

import os
import signal
import subprocess
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from leadline.model.profiles import ValueSummary
from leadline.model.runs import CancelledScanError, ScanRequest
from leadline.pipeline.scan import Scan
from tests.support.cli import COMMAND
from tests.support.files import bytes_under, configure, run_sqlite, write_parquet
from tests.support.pipeline import Stall, Watch, numbers, scan, using, wait_until
from tests.support.postgres import run_postgres


@contextmanager
def stalled(place, *arguments, **environment):
    """A scan in a process of its own, which waits in a dataset or in the last step."""
    Path("hold").write_text(place)
    paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    with subprocess.Popen(
        [*COMMAND, "scan", *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)} | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        # A shell that starts the tests in the background has them ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_until(lambda: Path("stalled").exists() or process.poll() is not None)
            assert process.poll() is None, process.stderr.read()
            yield process
        finally:
            process.kill()
            Path("hold").unlink(missing_ok=True)


def test_a_run_is_recorded_with_each_plugins_count(cli, shared, shop):
    seen = []

    scan(shop, plugins=["profile"], progress=seen.append)

    [run] = shared.history.runs()
    assert (run.state, run.sources, run.version) == ("finished", ("data",), 1)
    assert [each.counts["columns profiled"] for each in seen if each.done] == [2, 4]
    assert "columns profiled: 4" in cli("runs").out


@pytest.mark.slow
@pytest.mark.parametrize(("place", "saved"), [("orders", 1), ("connect", 2)])
def test_a_killed_scan_resumes(shared, shop, monkeypatch, place, saved):
    configure(pipeline=using(Stall, Watch))
    with stalled(place, shop) as process:
        process.kill()

    resumed = scan(shop)

    assert (len(resumed.unchanged), resumed.failures) == (saved, ())
    assert Watch.changed == ["customers", "orders"]
    assert len(shared.references_to("data/customers.parquet")) == 1
    monkeypatch.setattr("leadline.catalog.runs._SILENT_SECONDS", -1)
    assert [run.state for run in shared.history.runs()] == ["finished", "killed"]


@pytest.mark.slow
def test_ctrl_c_keeps_what_is_done(workspace, shop):
    configure(pipeline=using(Stall))
    with stalled("orders", shop) as process:
        process.send_signal(signal.SIGINT)
        said = process.stderr.read().decode()

        assert process.wait() == 130
    assert "cancelled" in said and "Traceback" not in said
    assert (workspace.history.run(1).state, workspace.dataset("customers").rows) == (
        "cancelled",
        40,
    )


@pytest.mark.slow
def test_two_scans_at_once_leave_what_one_would(shared, shop):
    configure(pipeline=using(Stall))
    with stalled("orders", shop) as process:
        Path("hold").write_text("nowhere")
        scan(shop, full=True)
        alone = shared.export()
        Path("hold").unlink()

        assert process.wait() == 0
    assert shared.export() == alone


def test_two_first_scans_at_once_make_one_catalog(shared, data):
    for n in range(8):
        write_parquet(data / f"{'abcdefgh'[n]}.parquet", **{f"c{n}": range(n + 1)})

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: scan(data, plugins=["profile"]), range(2)))

    assert [result.failures for result in results] == [(), ()]
    assert [report.rows for report in shared.datasets()] == list(range(1, 9))
    assert all(len(report.findings) == len(report.in_force) for report in shared.datasets())


def test_a_scan_does_not_store_what_was_marked_sensitive_while_it_ran(shared, shop, home):
    scan(shop, crawl_only=True, settings={"pipeline": using(Stall)})
    Path("hold").write_text("customers")
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(scan, shop)
        wait_until(Path("stalled").exists)
        curation = shared.curation()
        curation.accept(curation.domain("customers", ["tier"], "sensitive_data"))
        Path("hold").unlink()

    assert running.result().failures == ()
    assert shared.dataset("customers").one(ValueSummary, "tier") is None


def test_cancelling_ends_the_statement_on_the_server(cli, workspace, postgres):
    run_postgres(postgres, numbers("t", 5) + "create view slow as select 1 x from pg_sleep(600)")
    others = "from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"
    with workspace.session() as session, ThreadPoolExecutor(1) as pool:
        started = Scan(session, ScanRequest(sources=(postgres,)))
        running = pool.submit(started.run)
        wait_until(lambda: workspace.history.run(started.number).progress.done == 1)

        cli("cancel")

        with pytest.raises(CancelledScanError):
            running.result()
    wait_until(lambda: not run_postgres(postgres, f"select 1 {others}"))
    assert [(report.dataset.name, report.rows) for report in workspace.datasets()] == [("t", 5)]
    assert workspace.history.run(started.number).state == "cancelled"
    assert "No scan is running" in cli("cancel", status=2).err


def test_a_statement_that_takes_too_long_costs_only_its_dataset(workspace, postgres):
    run_postgres(postgres, numbers("t", 5) + "create view slow as select 1 x from pg_sleep(600)")
    source = {"url": postgres, "connections": 1, "statement_timeout": 2}

    result = scan(plugins=["profile"], settings={"sources": {"db": source}})

    assert [failure.subject for failure in result.failures] == ["db/public/slow"]
    assert workspace.dataset("t").rows == 5


@pytest.mark.slow
def test_a_sample_is_encrypted_on_disk_and_gone_after_a_kill(tmp_path, monkeypatch):
    script = numbers("n", 60_000) + "create table t as select 'zinfandel' || id as v from n;"
    database = run_sqlite(tmp_path / "app.db", script + "drop table n")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    configure(
        pipeline=using(Stall),
        engines={"duckdb": {"memory": "1MB"}},
        baseline={"sample": {"random": 50_000}},
    )
    with stalled("t", database, "--plugins", "stall", TMPDIR=str(scratch)) as process:
        process.kill()
    left = bytes_under(scratch)

    scan(database, crawl_only=True)

    assert len(left) > 100_000 and b"zinfandel" not in left
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(("plugin", "most_cells", "held"), [("profile", 999, 0), ("watch", 99, 1)])
def test_rows_are_let_go_unless_a_later_step_may_need_them(
    workspace, shop, monkeypatch, plugin, most_cells, held
):
    monkeypatch.setattr("leadline.pipeline.held_rows.HeldRows.room", most_cells)
    configure(pipeline=using(Watch))
    alive, counts = weakref.WeakSet(), []
    with workspace.session() as session:
        add = session.held.add
        monkeypatch.setattr(
            session.held, "add", lambda id_, rows: (alive.add(rows), add(id_, rows))
        )
        request = ScanRequest(sources=(str(shop),), plugins=(plugin,))

        Scan(session, request, lambda p: counts.append((p.done, len(alive)))).run()

    assert (2, held) in counts and counts[-1] == (0, 0)
