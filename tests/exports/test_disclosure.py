"""A value leaves in an export only for a reason."""

import json

import pytest

from leadline import ValueSummary
from leadline.model.access import Level, Privilege
from tests.support.files import configure, write_csv

pytestmark = pytest.mark.slow  # Whole scans, one or more a test.

ROWS = range(60)
PAGES = ["https://example.org/help", "https://example.org/news"]
COUNTRIES = ["France", "Japan", "Brazil", "Italy", "Spain"]


def exported(workspace, data, plugins=None, **columns):
    write_csv(data / "t.csv", **{n: [v[i % len(v)] for i in ROWS] for n, v in columns.items()})
    workspace.scan(data, plugins=plugins)
    return {c["name"]: c for c in json.loads(workspace.export())["datasets"][0]["columns"]}


@pytest.mark.parametrize(
    ("values", "leaving"),
    [
        (["active", "on hold"], None),
        (["A1", "B2"], None),
        (["France", "Japan"], None),
        (["offen", "geschlossen"], None),
        (["qzjxvk", "wvqpzx"], []),
        (["Thandiwe Mkhize", "Sipho Dlamini"], []),
        (["ธนากร", "สมชาย"], []),
        (["open", "closed", "paid", "void", "qzjxvk"], ["closed", "open", "paid", "void"]),
        ([*PAGES, "https://example.org/users/baker"], PAGES),
        ([*COUNTRIES, "Tadesse Gebremariam"], COUNTRIES),
    ],
)
def test_text_leaves_if_it_is_words_or_codes(workspace, data, values, leaving):
    column = exported(workspace, data, id=ROWS, xq=values)["xq"]

    assert sorted(value for value, _ in column["top"]) == sorted(
        values if leaving is None else leaving
    )
    page = workspace.export("html").decode()
    assert leaving is None or not any(value in page for value in {*values} - {*leaving})


def test_numbers_that_may_single_a_person_out_stay(workspace, data):
    columns = exported(
        workspace,
        data,
        email=[f"p{n}@example.org" for n in ROWS],
        xq=[f"{51.501364 + n / 1000:.6f}" for n in ROWS],
        visits=ROWS,
    )

    assert (columns["xq"]["max"], columns["xq"]["histogram"]) == (None, [])
    assert columns["visits"]["max"] == 59


def test_the_owner_still_sees_what_does_not_leave(workspace, data):
    exported(workspace, data, id=ROWS, xq=["qzjxvk"])

    assert workspace.dataset("t").one(ValueSummary, "xq").top == (("qzjxvk", 60),)


def test_a_column_that_was_not_searched_counts_as_sensitive(workspace, data):
    assert exported(workspace, data, ["profile"], id=ROWS)["id"]["max"] is None

    workspace.accounts.add_user("ana")
    workspace.accounts.grant(
        "ana", {"*": Level.DATA}, [Privilege.VIEW_DATA, Privilege.READ_DOMAINS]
    )
    assert not workspace.for_user("ana").dataset("t").all(ValueSummary)

    workspace.scan(data)
    assert workspace.for_user("ana").dataset("t").all(ValueSummary)


@pytest.mark.parametrize("is_found", [True, False])
def test_a_decision_follows_its_domain_into_sensitivity(workspace, data, is_found):
    tier = {"values": ["retail", "charter"] if is_found else ["other"]}
    configure(domains={"tier": tier})
    exported(workspace, data, id=ROWS, segment=["retail", "charter"])
    workspace.curation().accept(workspace.curation().domain("t", ["segment"], "tier"))

    workspace.domains.add_to_group("PII", ["tier"])

    assert workspace.dataset("t").sensitive_columns == ["segment"]
    assert not workspace.dataset("t", version=1).one(ValueSummary, "segment")

    configure(domains={"tier": tier})
    workspace.reload_settings()
    workspace.scan(data)
    assert workspace.dataset("t").sensitive_columns == []
