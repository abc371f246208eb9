"""Checks that are listed under a dataset: by hand, learnt, and told to other programs."""

from datetime import date, timedelta
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML

from leadline import Workspace
from leadline.discovery.checks.listed import ListedRequest
from leadline.engines.local.rows import LocalRead
from tests.support.files import configure, write, write_csv
from tests.support.postgres import run_postgres

pytestmark = pytest.mark.slow

SETTINGS = Path("leadline.yaml")


def failing(cli, *arguments):
    found = cli.json("check", *arguments, "--json", status=3)
    return {each["name"].partition(": ")[2] for each in found if not each["holds"]}


def test_learning_writes_short_lines_and_keeps_what_people_wrote(cli, orderly_shop):
    own = "# Ours\nchecks:\n  # Why\n  customers:\n    - min_rows:   5   # few\n\n# The end\n"
    write(SETTINGS, own)

    cli("check", "--learn")

    text = SETTINGS.read_text()
    first_decade = ((date.today() - timedelta(88)).year - 20) // 10 * 10
    assert [line for line in text.splitlines() if line in own.splitlines()] == own.splitlines()
    assert text.partition("  shop/orders:\n")[2].splitlines()[:-2] == [
        "    - min_rows: 360",
        "    - unique: order_id",
        "    - not_null: [order_id, customer_id, code, status, net, tax, total, placed]",
        "    - {link: customer_id, to: shop/customers}",
        "    - {column: status, values: [open, paid]}",
        "    - {column: code, pattern: '[A-Z]{3}-[0-9]{4,}'}",
        "    - {column: [net, total], min: 0, max: 1000}",
        "    - {column: tax, min: 0}",
        f"    - {{column: [placed, sent], min: {first_decade}-01-01}}",
        "    - {fresh: placed, within: 4 days}",
        "    - sql: placed <= sent",
        "    - sql: total = net + tax",
    ]
    assert "No new checks" in cli("check", "--learn").out

    cli("check", "--learn", "customers")
    customers = YAML(typ="safe").load(SETTINGS)["checks"]["customers"]
    assert [line for line in customers if "min_rows" in line] == [{"min_rows": 5}]
    assert {"unique": "customer_id"} in customers
    assert not any(v in SETTINGS.read_text() for v in ("example", "female", "Olumide", "Qzjx"))


def test_growth_passes_and_each_kind_of_damage_fails_until_it_is_mended(cli, orderly_shop):
    cli("check", "--learn")
    orderly_shop(
        """insert into orders select order_id + 99000, customer_id, 'INV-' || (order_id + 99000),
            status, net + 30, tax, total + 30, placed, sent from orders;
        create table good as select * from orders"""
    )
    cli("check")

    orderly_shop(
        """update orders set status = '???', code = 'x', customer_id = 9999, net = -1, tax = null
            where order_id = 1;
        update orders set total = total + 1, sent = '1900-01-01' where order_id = 2;
        update orders set placed = date(placed, '-9 days');
        delete from customers where customer_id > 90"""
    )
    broken = {
        *("status has an allowed value", "code fits its pattern", "net is in range"),
        *("customer_id refers to shop/customers", "tax is not null", "total = net + tax"),
        *("placed <= sent", "sent is in range", "placed is fresh"),
    }
    assert failing(cli, "orders") == broken
    assert failing(cli, "customers") == {"the number of rows is in range"}
    for _ in range(2):
        checks = cli.json("scan", "--json", status=3)["checks"]
        assert sum(not c["figures"][0]["holds"] for c in checks) == len(broken) + 1

    orderly_shop(
        """delete from orders; insert into orders select * from good;
        insert into customers select customer_id + 30, 'x' || email, gender, team from customers
            where customer_id > 60"""
    )
    cli("scan")


def test_what_is_broken_today_is_held_to_no_worse(cli, orderly_shop):
    orderly_shop("update orders set customer_id = 9000 + order_id where order_id % 40 = 0")
    cli("scan")
    cli("check", "--learn")
    assert "to: shop/customers, tolerate: 10 of 400}" in SETTINGS.read_text()

    orderly_shop("update orders set customer_id = 9999 where order_id = 1")
    assert failing(cli) == {"customer_id refers to shop/customers"}

    orderly_shop(
        """update orders set customer_id = 1 where order_id = 1;
        insert into orders select order_id + 400, customer_id, code, status, net, tax, total,
            placed, sent from orders"""
    )
    cli("check")


def test_a_new_category_fails_though_the_old_ones_may_not_be_written_down(cli, orderly_shop):
    cli("check", "--learn")
    assert "max_distinct: 2" in SETTINGS.read_text() and "female" not in SETTINGS.read_text()

    orderly_shop("update customers set gender = 'n/a' where customer_id < 4")

    [found] = (c for c in cli.json("check", "--json", status=3) if not c["holds"])
    assert found["name"] == "shop/customers: gender has few distinct values"
    assert found["results"][0]["violations"] == [{"values": ["***"], "rows": 3}]
    scanned = cli.json("scan", "--json", status=3)["checks"]
    assert sum(c["figures"][0]["violating_rows"] for c in scanned) == 3


def test_a_link_can_be_about_some_rows(cli, orderly_shop):
    link = {"link": "customer_id", "to": "customers", "when": {"status": "paid"}}
    configure(checks={"orders": [link]})
    orderly_shop("update orders set customer_id = 9999 where status = 'open'")
    cli("check")

    orderly_shop("update orders set customer_id = 9999 where order_id = 1")
    assert "1 of 267 rows" in cli("check", status=3).out


def test_failing_rows_are_shown_with_their_key_and_masked(cli, orderly_shop):
    configure(checks={"customers": [{"sql": "Email <> 'p7@example.org' and team > ''"}]})

    [found] = cli.json("check", "--json", status=3)

    assert found["name"] == "customers: Email <> ? and team > ?"
    assert found["results"][0]["violations"] == [{"values": [7, "***", "***"], "rows": 1}]
    assert "p7@" not in cli("check", status=3).out
    assert "p7@" in cli("check", "--show-sensitive", status=3).out


def test_checks_add_no_read_to_a_scan_and_skip_what_is_unchanged(cli, orderly_shop, monkeypatch):
    fetched, measured = [], []
    fetch, measure = LocalRead._fetch, ListedRequest.measure
    monkeypatch.setattr(LocalRead, "_fetch", lambda r: fetched.append(r._dataset.name) or fetch(r))
    monkeypatch.setattr(
        ListedRequest, "measure", lambda r, *a: measured.append(r.kind) or measure(r, *a)
    )

    def reads(*command):
        fetched.clear()
        measured.clear()
        cli(*command)
        return sorted(fetched)

    without_checks = reads("scan", "--full")
    assert reads("check", "--learn") == reads("check") == ["customers", "orders"]
    assert reads("scan", "--full") == without_checks
    assert set(measured) == {"rows", "link", "sql", "fresh"}

    measured.clear()
    cli("scan")
    assert measured == ["fresh"]


def test_a_changed_check_is_measured_again_and_a_sample_does_not_decide(cli, orderly_shop):
    sampled = {"sample": {"first": 10}}
    configure(baseline=sampled, checks={"orders": [{"column": "order_id", "max": 400}]})
    cli("scan")
    configure(baseline=sampled, checks={"orders": [{"column": "order_id", "max": 399}]})
    cli("scan", status=3)
    cli("scan", "--full", status=3)
    line = {"column": "order_id", "max": 399, "tolerate": "1%"}
    configure(baseline=sampled, checks={"orders": [line]})
    cli("scan")


def test_a_dataset_that_scans_do_not_read_is_checked_each_time(cli, orderly_shop):
    configure(baseline={"profile_exclude": "orders"}, checks={"orders": [{"not_null": "net"}]})
    cli("scan")
    orderly_shop("update orders set net = null")
    cli("scan", status=3)


def test_a_check_sees_the_files_that_a_collection_has_gained(cli, data):
    for day in (1, 2, 3):
        write_csv(data / "sales" / f"2024-01-0{day}.csv", id=[day, day + 10], amount=[5, 6])
    cli("scan", data)
    configure(checks={"sales": [{"column": "amount", "min": 0}]})
    cli("check")

    write_csv(data / "sales" / "2024-01-04.csv", id=[4], amount=[-5])
    assert failing(cli) == {"amount is in range"}

    write_csv(data / "sales" / "2024-01-04.csv", id=[4], amount=["minus five"])
    cli("check", status=3)
    cli("scan", status=3)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"colum": "net", "min": 0}, "Did you mean 'column'"),
        ({"column": "net"}, "`column` needs"),
        ({"unique": "a", "not_null": "a"}, "give it one of"),
        ({"not_null": "a", "min": 1}, "`min` goes with `column`"),
        ({"column": "a", "pattern": "("}, "not a regular expression"),
        ({"fresh": "a", "within": "soon"}, "such as 3 days"),
        ({"not_null": "a", "tolerate": "some"}, "such as 2%"),
    ],
)
def test_a_mistake_in_a_line_is_named(cli, line, message):
    configure(checks={"orders": [line]})

    assert message in cli("settings", "check", status=2).err


def test_a_check_that_cannot_run_says_why_and_fails_its_gate(cli, orderly_shop):
    problems = {
        "nett > 0": "Did you mean 'net'",
        "net + 1": "condition",
        "sum(net) > 0": "about one row",
        "net in (select 1 from read_csv('x'))": "about one row",
        "net > 0; drop table t": "not one SQL condition",
        "code::integer > 0": "failed on a row's values (ConversionException).",
    }
    configure(checks={"orders": [*({"sql": s} for s in problems), {"column": "code", "min": 0}]})

    found = cli.json("check", "--json", status=3)

    for each, words in zip(found, [*problems.values(), "should hold numbers"], strict=True):
        assert words in each["problem"]


def test_results_reach_ci_and_a_webhook_without_values(cli, orderly_shop, hook, monkeypatch):
    monkeypatch.setenv("HOOK", hook.url)
    lines = [
        {"min_rows": 1},
        {"column": "status", "values": ["paid"]},
        {"not_null": "gone"},
        {"max_rows": 1, "gate": False, "name": "small <b>\x01"},
    ]
    configure(checks={"orders": lines}, webhook={"url": "env:HOOK"})

    for command in ("check", "scan"):
        cli(command, "--junit", "results.xml", status=3)
        root = ElementTree.parse("results.xml").getroot()
        assert [[part.tag for part in case] for case in root.iter("testcase")] == [
            *([], ["failure"], ["error"], ["skipped"])
        ]
        post = hook.posts.pop()
        assert (post["command"], post["checks"], post["failed"]) == (command, 4, 3)
        assert post["failures"][0]["text"] == "133 of 400 rows in violation."
        assert not any(v in f"{post}{Path('results.xml').read_text()}" for v in ("open", "paid"))

    configure(checks={"orders": lines[:1]}, webhook={"url": hook.url, "when": "failing"})
    cli("check")
    assert not hook.posts


@pytest.mark.parametrize("status", [302, 500])
def test_a_webhook_that_refuses_is_a_warning(orderly_shop, hook, caplog, status):
    hook.status = status
    configure(checks={"orders": [{"min_rows": 1}]}, webhook={"url": hook.url})

    with Workspace() as workspace:
        assert workspace.run_checks()[0].result.holds

    assert caplog.messages == [f"The webhook was not told: it answered with status {status}."]
    assert len(hook.posts) == 1


def test_checks_are_learnt_on_a_server_whatever_its_types_and_names(cli, postgres):
    run_postgres(
        postgres,
        """create table "Order" as select i id, md5(i::text)::uuid token, array[i] tags,
            (i * 13 % 97 + 0.25)::numeric(9, 2) "net sum", (i % 11)::int2 "order",
            ((i * 13 % 97 + 0.25) * (i % 11))::numeric(9, 2) "select", '{}'::jsonb extra,
            now() - i * interval '5 hours' seen, (array['new', 'done'])[1 + i % 2]::char(6) status
            from generate_series(1, 400) i""",
    )
    cli("scan", postgres)
    cli("check", "--learn")
    cli("scan")

    run_postgres(
        postgres,
        """update "Order" set "order" = 12, seen = seen - interval '9 days',
            status = 'lost'""",
    )

    formula = 'abs("select" - ("net sum" * "order")) <= 0.015'
    assert failing(cli) == {formula, "seen is fresh", "status has an allowed value"}
