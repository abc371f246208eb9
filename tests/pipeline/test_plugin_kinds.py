"""Plugins add kinds of finding and of check."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from leadline import Finding, Level, Plugin, SettingsError, Workspace
from leadline.model.kinds import UnknownFinding, plugin_findings
from tests.support.files import configure, write, write_parquet
from tests.support.pipeline import scan, using
from tests.support.web import site_of

pytestmark = pytest.mark.slow  # Whole scans, one or more a test.

PAGE = Path(__file__).parents[2] / "docs/plugins.md"


@pytest.fixture
def documented(data, monkeypatch):
    """The page's second plugin, with its settings, and a table for it."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    code, settings = (
        re.findall(f"```{k}\n(.*?)```", PAGE.read_text(), re.S) for k in ("python", "yaml")
    )
    write(Path("signs.py"), code[1])
    write(Path("leadline.yaml"), settings[1])
    write_parquet(data / "orders.parquet", id=[1, 2, 3, 4], total=[5, -2, 7, 1])
    yield data
    sys.modules.pop("signs", None)


def test_a_finding_of_a_new_kind_is_stored_shown_and_exported(cli, documented):
    cli("scan", documented, status=3)

    with Workspace() as workspace:
        [found] = workspace.dataset("orders").all(sys.modules["signs"].Negatives)
        with site_of(workspace) as site:
            page = site.client("owner").get("/dataset?id=data/orders.parquet").text
    [exported] = cli.json("export")["datasets"][0]["plugin_findings"]
    assert (found.columns, found.rows, found.plugin) == (("total",), 1, "signs")
    assert (exported["kind"], exported["columns"], exported["rows"]) == ("negatives", ["total"], 1)
    assert "rows: 1" in cli("show", "orders").out and "rows: 1" in page


def test_the_catalog_stays_whole_without_the_plugin(cli, documented, monkeypatch):
    cli("scan", documented, status=3)
    before = cli.json("export")
    for kind in (each for each in Finding.__subclasses__() if each.__module__ == "signs"):
        monkeypatch.setattr(kind, "kind", "uninstalled")
    configure()

    assert cli.json("export") == before
    with Workspace() as workspace:
        [found] = plugin_findings(workspace.dataset("orders"))
        assert isinstance(found, UnknownFinding) and found.rows == 1
        assert not workspace.scan(full=True).failures


def test_a_check_of_a_new_kind_runs_from_the_settings_and_gates(cli, documented):
    assert "does not hold" in cli("scan", documented, status=3).out

    [result] = cli.json("check", "--json", status=3)

    assert (result["kind"], result["results"][0]["violating_rows"]) == ("positive", 1)
    assert "1 of 4 rows in violation" in cli("check", status=3).out
    assert "Positive" in cli.json("settings", "schema")["$defs"]


def test_a_check_of_an_unknown_kind_is_refused(shop):
    with pytest.raises(SettingsError, match="kind"):
        scan(shop, settings={"checks": {"a": {"kind": "positive", "dataset": "orders"}}})


@dataclass(frozen=True, kw_only=True)
class Impostor(Finding):
    kind = "profile"


@dataclass(frozen=True, kw_only=True)
class Twin(Finding):
    kind = "twin"
    of: str


class Impostors(Plugin):
    name, label = "impostors", "impostors"

    def inspect(self, subject, rows, surveys):
        yield Impostor(dataset=subject.report.id)


class Twins(Plugin):
    name, label = "twins", "twins"

    def inspect(self, subject, rows, surveys):
        yield Twin(dataset=subject.report.id, of="vault/a.parquet")


def test_a_plugin_cannot_take_a_built_in_kind(shop):
    failures = scan(shop, plugins=["impostors"], settings={"pipeline": using(Impostors)}).failures

    assert "needs a `kind` of its own" in failures[0].message


def test_a_user_is_not_shown_one_that_names_a_hidden_dataset(workspace, shop, home):
    vault = write_parquet(home / "vault/a.parquet", n=[1]).parent
    scan(shop, vault, plugins=["twins"], settings={"pipeline": using(Twins)})
    workspace.accounts.add_user("ana")
    workspace.accounts.grant("ana", {"data": Level.METADATA})

    assert workspace.dataset("orders").all(Twin)
    assert not workspace.for_user("ana").dataset("orders").all(Twin)
