"""Figures, rescans, decisions, samples and sources that cannot be read."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leadline.discovery import proofs
from leadline.discovery.relationships.verifier import PURPOSE
from leadline.discovery.sketches import stored_sketch
from leadline.model.findings import Status
from leadline.model.keys import Relationship
from leadline.workspace import Workspace
from tests.support.files import bytes_under, run_sqlite
from tests.support.pipeline import scan
from tests.support.postgres import run_postgres
from tests.support.relations import PLUGINS, discover, draw, links, reports, write_tables

pytestmark = pytest.mark.slow  # Whole scans, one or more a test.

CODES = [f"AC{n * 991:07d}" for n in range(200)]
ACCOUNTS = {"account_code": CODES}
PAYMENTS = {"id": range(600), "payer": draw(CODES, 600)}
LINK = "payments.payer > accounts.account_code"


@pytest.fixture
def asked(monkeypatch):
    calls, prove = [], proofs.inclusion
    monkeypatch.setattr(proofs, "inclusion", lambda *given: calls.append(1) or prove(*given))
    return calls


@settings(max_examples=15)
@given(
    st.sets(st.integers(1, 40), max_size=6),
    st.lists(st.none() | st.integers(0, 45), max_size=12),
    st.sampled_from([int, str]),
)
def test_the_figures_are_those_of_brute_force(gaps, extra, kind):
    keys = [n for n in range(1, 41) if n not in gaps]
    values = keys + extra
    column = [None if value is None else kind(value) for value in values]
    orders = {"id": range(100, 100 + len(values)), "customer_id": column}
    with tempfile.TemporaryDirectory() as folder, Workspace(f"{folder}/catalog") as workspace:
        tables = write_tables(Path(folder, "shop"), customers={"id": keys}, orders=orders)
        workspace.scan(tables, plugins=PLUGINS)
        [link] = workspace.dataset("orders").all(Relationship)

    filled = [value for value in values if value is not None]
    orphans = sum(value not in keys for value in filled)
    assert (link.orphans, link.inclusion) == (orphans, (len(filled) - orphans) / len(filled))
    assert (link.cardinality == "one-to-one") is (len(set(filled)) == len(filled))


def test_it_runs_without_the_keys_plugin(data):
    write_tables(data, accounts=ACCOUNTS, payments=PAYMENTS)

    assert set(links(discover(data, plugins=["relationships"]))) == {LINK}


def test_a_rescan_proves_again_only_what_changed(data, asked):
    first = links(discover(write_tables(data, accounts=ACCOUNTS, payments=PAYMENTS)))

    assert (links(discover(data)), len(asked)) == (first, 1)

    write_tables(data, accounts={"account_code": CODES[1:]})
    assert links(discover(data))[LINK].orphans == PAYMENTS["payer"].count(CODES[0]) > 0


def test_a_link_to_a_source_that_is_gone_stays(data):
    discover(write_tables(data / "crm", accounts=ACCOUNTS))
    proved = links(discover(write_tables(data / "billing", payments=PAYMENTS)))[LINK]
    shutil.rmtree(data / "crm")

    assert links(discover(data / "billing", full=True))[LINK] == proved

    write_tables(data / "billing", payments={**PAYMENTS, "payer": draw(CODES, 600, seed=2)})
    unproved = links(discover(data / "billing"))[LINK]
    assert (proved.inclusion, unproved.inclusion, unproved.orphans) == (1.0, None, None)


@pytest.mark.parametrize("keys", [CODES, list(range(1, 201))], ids=["text", "counter"])
@pytest.mark.parametrize("sample", [{"first": 40}, {"random": 40}])
def test_a_sample_limits_the_search_and_never_the_proof(data, keys, sample):
    payments = {"id": range(600), "account_id": [*draw(keys, 599), type(keys[0])(999)]}
    write_tables(data, accounts={"id": keys}, payments=payments)

    [link] = links(discover(data, settings={"baseline": {"sample": sample}})).values()

    assert (link.columns, link.orphans) == (("account_id",), 1)


def test_a_rejected_parent_gives_way_and_an_accepted_one_is_measured(data, workspace):
    write_tables(
        data, accounts=ACCOUNTS, payments=PAYMENTS, vips={"id": range(9), "ref": CODES[:9]}
    )
    discover(data)
    curation = workspace.curation()
    curation.reject(curation.relationship("payments", ["payer"], "accounts", ["account_code"]))
    curation.accept(curation.relationship("payments", ["payer"], "vips", ["ref"]))

    [link] = discover(data)["payments"].all(Relationship)

    assert (link.status, link.is_broken) == (Status.ACCEPTED, True)
    assert link.orphans == sum(payer not in CODES[:9] for payer in PAYMENTS["payer"])


def test_a_declared_link_that_the_data_breaks_is_marked(data):
    script = """create table a (id integer primary key); insert into a values (1), (2);
        create table b (x integer references a); insert into b values (1), (2), (5), (null);"""

    link = links(discover(run_sqlite(data / "db.sqlite", script)))["b.x > a.id"]

    assert (link.status, link.orphans, link.is_broken) == (Status.DECLARED, 1, True)
    assert link.evidence == ("Declared in the source", "Broken: 1 of 3 rows have no parent")


def test_sketches_show_no_value_and_are_not_exported(data, home, workspace):
    scan(write_tables(data, accounts=ACCOUNTS, payments=PAYMENTS), plugins=[*PLUGINS, "similarity"])

    sealed = stored_sketch(workspace.catalog.reports(internal=True)[0], PURPOSE).sealed
    assert b"account_code" not in sealed
    assert CODES[1].encode() not in bytes_under(home)
    assert b"sealed" not in workspace.export()


@pytest.mark.parametrize(("reread", "inclusion"), [(False, None), (True, 1.0)])
def test_a_remote_source_is_read_again_only_where_a_rule_allows(data, postgres, reread, inclusion):
    run_postgres(
        postgres,
        """create table accounts as select 'AC' || lpad((n * 991)::text, 7, '0') as account_code
           from generate_series(0, 199) as n""",
    )
    discover(postgres, settings={"baseline": {"reread": reread}})

    discover(write_tables(data, payments=PAYMENTS))

    assert links(reports())[LINK].inclusion == inclusion


def test_a_database_proves_keys_and_links_whose_rows_would_not_fit_here(postgres, monkeypatch):
    run_postgres(
        postgres,
        """create schema sales;
           create table lines as select n / 3 * 7 as order_no, n % 3 as line_no
             from generate_series(0, 899) as n;
           create table sales.returns as select row_number() over () as id, order_no, line_no
             from lines, generate_series(1, 2) where order_no % 2 = 0""",
    )
    monkeypatch.setattr("leadline.pipeline.fetching._SMALL_BYTES", 0)
    monkeypatch.setattr("leadline.pipeline.fetching._MOST_BYTES_FOR_A_TENTH", 0)
    monkeypatch.setattr("leadline.pipeline.held_rows.HeldRows.room", 0)
    monkeypatch.setattr(proofs.measures, "inclusion", None)
    monkeypatch.setattr("leadline.engines.local.engine.LocalEngine.query", None)

    found = discover(postgres, settings={"baseline": {"sample": {"random": 300}}})

    assert found["lines"].primary_key == ("order_no", "line_no")
    assert links(found)["returns.order_no+line_no > lines.order_no+line_no"].inclusion == 1
