from pathlib import Path

import pytest

from tests.support.files import configure

pytestmark = pytest.mark.slow

ORPHANS = "update orders set customer_id = customer_id + 1000 where order_id < 9"


def test_a_failed_gate_fails_until_it_is_mended(cli, orderly_shop, hook):
    configure(webhook={"url": hook.url, "when": "failing"})
    orderly_shop(ORPHANS)
    for _ in range(2):
        cli("scan")
        cli("diff", "--fail-on", "schema")
        cli("diff", "--fail-on", "orphans", "--junit", "gate.xml", status=3)
    assert 'failures="1"' in Path("gate.xml").read_text()
    assert [post["failed"] for post in hook.posts] == [1, 1]

    orderly_shop(ORPHANS.replace("+", "-"))
    cli("scan")
    cli("diff", "--fail-on", "orphans")


def test_accepting_clears_a_failure_and_not_the_next(cli, orderly_shop):
    orderly_shop(ORPHANS)
    cli("scan")
    cli("diff", "--fail-on", "any", status=3)

    assert "clears the failure for orphans" in cli("diff", "--accept").out
    cli("diff", "--fail-on", "any")

    orderly_shop(ORPHANS.replace("< 9", "< 20"))
    cli("scan")
    cli("scan")
    cli("diff", "--fail-on", "any", status=3)


@pytest.mark.parametrize(
    "meeting_it_first",
    [("load", "shop", "--to", "lake", "--mask"), ("lake", "recrawl", "shop")],
)
def test_a_change_that_another_command_met_first_still_fails(cli, orderly_shop, meeting_it_first):
    orderly_shop(f"{ORPHANS}; alter table orders add remark text")
    cli(*meeting_it_first)
    cli("scan")

    found = {(each["kind"], each["dataset"]) for each in cli.json("diff", "--json")}

    assert found == {("orphans", "shop/orders"), ("schema", "shop/orders")}
    cli("diff", "--fail-on", "schema", status=3)


def test_a_load_between_two_scans_is_no_difference(cli, orderly_shop):
    cli("load", "shop", "--to", "lake", "--mask")
    cli("scan")

    cli("diff", "--fail-on", "any")


def test_a_laxer_threshold_clears_no_stricter_gate_and_is_named(cli, orderly_shop):
    orderly_shop("delete from orders where order_id > 250")
    cli("scan")
    cli("diff", "--fail-on", "counts", status=3)

    printed = " ".join(cli("diff", "--fail-on", "counts", "--count-shift", "0.5").out.split())

    assert "No differences. Compared version" in printed
    assert "10 points or more" in printed and "50% or more" in printed
    cli("scan")
    cli("diff", "--fail-on", "counts", status=3)
