"""What is long is grouped or summed up: the commands, and the plan for many tables."""

import re

import pytest
import typer

from leadline.cli.main import app
from tests.support.files import write, write_csv


def test_help_lists_every_command_once_under_its_job(cli):
    printed = cli("--help").out

    listed = re.findall(r"^  ([a-z][a-z-]+)  ", printed, re.MULTILINE)
    assert sorted(listed) == sorted(typer.main.get_command(app).commands)
    assert listed[:2] == ["scan", "brief"]
    assert "Load a lake:\n  load " in printed


@pytest.mark.slow
def test_the_plan_for_many_tables_is_a_summary_and_keeps_each_reason(cli, tmp_path):
    (folder := tmp_path / "crm").mkdir()
    for name in ("buyers", "sellers", "guests", "hosts", "agents"):
        rows = "".join(f"{n},{name}{n}@example.org\n" for n in range(30))
        (folder / f"{name}.csv").write_text(f"{name}_id,email\n{rows}")
    load = ("load", folder, "--to", tmp_path / "lake", "--mask")

    summary, whole = cli(*load, "--dry-run").out, cli(*load, "--dry-run", "--verbose").out

    assert summary.startswith("Plan for 5 tables: 5 full\n")
    assert "  Masked: agents (email), buyers (email) and 3 more.\n" in summary
    assert whole.count("  Masked: email.\n") == 5
    assert "Plan for 5 tables" in cli(*load).err


def test_a_long_scans_summary_keeps_the_largest_and_what_was_not_read(cli, data, monkeypatch):
    monkeypatch.setattr("leadline.cli.views._SUMMARY_ROWS", 2)
    for name, rows in (("ants", 1), ("bees", 2), ("wasps", 3)):
        write_csv(data / f"{name}.csv", **{name: range(rows), f"{name}_legs": range(rows)})
    write(data / "zebra.pdf", b"%PDF-1.7 and no more")

    printed = cli("scan", data).out

    assert "wasps" in printed and "zebra" in printed and "ants" not in printed
    assert "and 2 more" in printed


@pytest.mark.parametrize("command", ["decisions", "glossary list", "users list", "users log"])
def test_an_empty_list_is_a_sentence(cli, scanned_shop, command):
    assert re.fullmatch(r"[A-Z].*\.\n", cli(*command.split()).out)
