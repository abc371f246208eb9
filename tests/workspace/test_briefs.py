"""The brief, the problems and a column's meaning, through each interface."""

from datetime import date

import openpyxl
import pytest

from leadline import NotFoundError, Workspace
from leadline.model.brief_sections import ON_A_SCREEN, sections
from tests.support.files import run_sqlite
from tests.support.web import HIDDEN_TABLE

pytestmark = pytest.mark.slow  # Whole scans.

ODD = "<b>x|y</b> [z](w)"
SHOP = f"""
    create temp view n as with recursive g(i) as (select 1 union all select i + 1
        from g where i < 600)
        select i from g;
    create table statuses (status_id integer primary key, name text);
    insert into statuses values (1, 'Open'), (2, 'Shipped'), (3, 'Ask Helen Carter'), (4, 'Lost');
    create table customers (customer_id integer primary key, email text, birth_date date,
        tier text);
    insert into customers select i, 'p' || max(i, 3) || '@example.org',
        iif(i % 10, date('1960-01-01', (i * 99) || ' days'), '1900-01-01'),
        iif(i % 20, 'gold', 'Gold') from n where i <= 100;
    create table orders (order_id integer primary key, customer_id references customers,
        status_id integer references statuses, ordered_on date, net integer, tax integer,
            total integer,
        promised text);
    insert into orders select i, iif(i < 4, 777, 1 + i % 100), 1 + i % 3,
        iif(i = 9, '1900-01-01', date('2019-01-01', i || ' days')), 10 + i % 50, i % 9,
        10 + i % 50 + i % 9 + (i = 5), iif(i % 50, '2020-01-02', '01/02/2020') from n
            where i <= 300;
    create table order_lines (order_id integer references orders, line_no integer, quantity integer,
        primary key (order_id, line_no));
    insert into order_lines select 1 + (i - 1) / 2, 1 + i % 2, 1 + i % 7 from n;
    create table tags (tag_id integer primary key, label text);
    insert into tags values (1, 'new'), (2, 'large');
    create table customer_tags (customer_id integer references customers,
        tag_id integer references tags);
    insert into customer_tags select i, 1 + i % 2 from n where i < 40;
    create table audit_log as select i id, cast(strftime('%s') - i * 60
        as integer) created_time from n;
    create table orders_bak as select * from orders where order_id < 100;
    create table "{ODD}" (a integer references customers)"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("briefs")


@pytest.fixture(scope="module")
def scanned(folder):
    (folder / "leadline.yaml").write_text(f"secret: file:{folder / 'secret'}")
    (folder / "secret").write_text("a long secret for the tests of briefs")
    with Workspace(folder / "catalog", folder / "leadline.yaml") as workspace:
        assert not workspace.scan(run_sqlite(folder / "shop.db", SHOP)).failures
        yield workspace


@pytest.fixture(scope="module")
def tables(scanned):
    return {table.name: table for table in scanned.brief().datasets}


@pytest.fixture
def run(cli, folder, scanned):
    places = ("--catalog", folder / "catalog", "--config", folder / "leadline.yaml")
    return lambda *arguments, status=0: cli(*places, *arguments, status=status)


def test_each_table_has_its_role(tables):
    assert {name: table.role for name, table in tables.items()} == {
        "customers": "entity",
        "orders": "event",
        "order_lines": "event",
        "audit_log": "log",
        "statuses": "lookup",
        "tags": "lookup",
        "customer_tags": "link",
        "orders_bak": "copy",
        ODD: "empty",
    }


def test_it_says_what_one_row_is(tables):
    assert [tables[name].one_row for name in ("orders", "order_lines", "customer_tags")] == [
        "one order, with its customer",
        "one order line per order and line_no",
        "a link between customer and tag",
    ]


def test_the_period_leaves_placeholders_out(tables):
    orders, log = tables["orders"], tables["audit_log"]

    assert (orders.period.first, orders.period.last) == ("2019-01-02", "2019-10-28")
    assert (orders.is_written_to, log.is_written_to, tables["tags"].is_written_to) == (
        False,
        True,
        None,
    )
    assert tables["customers"].period is None


def test_what_is_set_aside_ranks_nowhere(scanned, tables):
    brief, overview = scanned.brief(), scanned.browse.overview()
    ranked = {*brief.important, *(id_ for area in brief.areas for id_ in area.datasets)}

    assert tables["orders_bak"].set_aside.startswith(
        "A stale copy of orders, which ends in 2019-04"
    )
    assert not [id_ for id_ in ranked if brief.tables[id_].set_aside]
    assert {hub.dataset.name: hub.neighbours for hub in overview.most_connected} == {
        "orders": 3,
        "customers": 2,
        "customer_tags": 2,
        "order_lines": 1,
        "statuses": 1,
        "tags": 1,
    }
    assert brief.areas[0].name == "orders and customers"


def test_each_kind_of_problem_is_found(scanned):
    found = {(p.kind, p.columns[0]): p for p in scanned.problems()}

    assert {key: problem.rows for key, problem in found.items()} == {
        ("orphans", "customer_id"): 3,
        ("repeats", "email"): 2,
        ("broken_rule", "total"): 1,
        ("placeholders", "ordered_on"): 1,
        ("placeholders", "birth_date"): 10,
        ("spellings", "tier"): 5,
        ("mixed_formats", "promised"): 6,
    }
    assert '"gold" and "Gold"' in found["spellings", "tier"].text
    assert "1900-01-01" in found["placeholders", "ordered_on"].text
    assert "1900" not in found["placeholders", "birth_date"].text
    assert {p.dataset for p in scanned.problems(dataset="orders_bak")} == {"shop/orders_bak"}


def test_a_column_tells_its_codes_and_its_formula(scanned, run):
    codes = scanned.meaning("orders", "status_id").codes

    assert [(each.code, each.label, each.rows) for each in codes] == [
        (1, "Open", 100),
        (2, "Shipped", 100),
    ]
    assert "Shipped" in run("show", "orders", "status_id").out
    assert "total = net + tax, in 299 of 300 rows" in run("show", "orders", "total").out


def test_the_pages_hold_a_picture_and_keep_names_as_text(run, home):
    run("brief", "shop", "--output", "brief.html")
    run("brief", "--output", "brief.md")
    html, markdown = ((home / name).read_text() for name in ("brief.html", "brief.md"))

    assert "<svg" in html and "<b>" not in html and "&lt;b&gt;x|y" in html
    assert "```mermaid" in markdown and r"\<b\>x\|y\</b\> \[z\](w)" in markdown
    assert "@example.org" not in html + markdown


def test_the_command_takes_a_path_and_names_a_bad_argument(run, folder):
    assert "one order, with its customer" in run("brief", folder / "shop.db").out
    assert "Nothing in customers matches 3 rows" in run("problems").out
    assert "Did you mean 'shop'" in run("brief", "shopp", status=2).err
    assert ".html, .md or .json" in run("brief", "-o", "brief.pdf", status=2).err


@pytest.mark.parametrize("width", [80, 66])
def test_in_a_narrow_terminal_each_table_that_matters_takes_one_line(scanned, width):
    wide, narrow = (sections(scanned.brief(), ON_A_SCREEN, each)[0] for each in (200, width))

    assert wide.width > 80 and narrow.width <= width
    assert [row[:3] for row in narrow.rows] == [row[:3] for row in wide.rows]
    assert narrow.headers[3:] == ("One row is", "Period")


def test_a_change_in_rows_shows_that_a_table_is_written_to(workspace, data):
    workspace.scan(run_sqlite(data / "a.db", "create table t as select 1 n"))
    assert workspace.brief().datasets[0].is_written_to is None

    workspace.scan(run_sqlite(data / "a.db", "insert into t values (2)"))
    [table] = workspace.brief().datasets

    assert (
        table.is_written_to and abs(date.fromisoformat(table.last_written) - date.today()).days < 2
    )


def test_a_user_is_told_nothing_of_a_hidden_source(company):
    workspace = company.workspace.for_user("analyst")

    assert HIDDEN_TABLE in company.workspace.brief().tables
    assert b"zebra" not in workspace.brief_page(format="json")
    with pytest.raises(NotFoundError):
        workspace.brief("vault")
    with pytest.raises(NotFoundError):
        workspace.problems(dataset=HIDDEN_TABLE)


def test_a_sheet_that_nobody_named_goes_by_its_workbook(workspace, data):
    book = openpyxl.Workbook()
    for row in (["supplier_id", "rating"], *([n, n % 3] for n in range(20))):
        book.active.append(row)
    book.save(data / "suppliers.xlsx")
    workspace.scan(data)

    [table] = workspace.brief().datasets

    assert (table.name, table.one_row) == ("suppliers", "one supplier")
