"""Each join's SQL is run where it says that it runs."""

import sqlite3
from contextlib import closing

import duckdb
import pytest
import sqlglot

from leadline import Level, NotFoundError, Privilege, SettingsError
from leadline.sources.registry import dialect_at
from tests.support.files import run_sqlite, write, write_csv, write_parquet
from tests.support.postgres import run_postgres

pytestmark = pytest.mark.slow  # Whole scans.

NUMBERS = """create temp view n as with recursive g(i) as
    (select 1 union all select i + 1 from g where i < 300) select i from g;"""
SHOP = f"""{NUMBERS}
    create table countries (id integer primary key, name text);
    create table users (id integer primary key, login text, a text, b text, c text, d text, e text);
    create table customers (id integer primary key, email text,
        country_id integer references countries);
    create table suppliers (id integer primary key, country_id integer references countries);
    create table addresses (id integer primary key, kind text);
    create table orders (id integer primary key, customer_id integer references customers,
        bill_to_id integer references addresses, ship_to_id integer references addresses,
        created_by integer references users);
    create table products (id integer primary key, replaces_id integer references products);
    create table lines (order_id integer references orders, line_no integer,
        product_id integer references products, primary key (order_id, line_no));
    create table returns (order_id integer, line_no integer,
        foreign key (order_id, line_no) references lines);
    create table payments (id integer primary key, order_id integer references orders);
    create table profiles (customer_id integer primary key references customers, tier text);
    create table pages (id integer primary key, created_by integer references users);
    create table alone (x text);
    insert into countries select i + 10, 'Land ' || i from n where i <= 4;
    insert into users (id) select i + 20 from n where i <= 3;
    insert into customers select i + 100, 'p' || i || '@example.org', 11 + i % 4 from n
        where i <= 40;
    insert into suppliers select i + 200, 11 + i % 4 from n where i <= 8;
    insert into addresses select i + 300, 'home' from n where i <= 30;
    insert into orders select i + 1000, 101 + i % 40, 301 + i % 30,
        case when i % 5 > 0 then 301 + i % 7 end, 21 + i % 3 from n where i <= 100;
    insert into products select i + 2000, case when i > 5 then i + 1995 end from n where i <= 10;
    insert into lines select 1001 + (i - 1) / 3, (i - 1) % 3 + 1, 2001 + i % 10 from n;
    insert into returns select 1001 + i % 6, 1 + i % 2 from n where i <= 12;
    insert into payments select i + 3000, 1001 + i % 50 from n where i <= 100;
    insert into profiles select i + 100, 'gold' from n where i <= 30;
    insert into pages select i + 4000, 21 + i % 3 from n where i <= 9;
"""


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    from leadline import Workspace

    folder = tmp_path_factory.mktemp("joins")
    write(folder / "key", "0123456789abcdef" * 4)
    write(folder / "leadline.yaml", f"secret: file:{folder / 'key'}")
    with Workspace(folder / ".leadline", folder / "leadline.yaml") as workspace:
        assert not workspace.scan(run_sqlite(folder / "shop.db", SHOP)).failures
        yield workspace, folder / "shop.db"


@pytest.fixture
def join(scanned):
    """The best path, and the rows that its SQL gives."""
    workspace, database = scanned

    def best(*datasets, **options):
        path = workspace.join(*datasets, **options)[0]
        with closing(sqlite3.connect(database)) as connection:
            connection.row_factory = sqlite3.Row
            return path, connection.execute(path.sql).fetchall()

    return best


def names(path):
    return [id_.rpartition("/")[2] for id_ in path.datasets]


def test_going_up_keeps_each_row_once_and_names_no_column_twice(join):
    path, rows = join("orders", "countries")

    assert names(path) == ["orders", "customers", "countries"]
    assert (path.repeats_rows, path.warnings, len(rows)) == (False, (), 100)
    assert "left join" not in path.sql
    assert rows[0].keys()[-2:] == ["countries_id", "name"]


def test_going_down_warns_of_repeats_and_keeps_rows_without_children(join):
    path, rows = join("orders", "payments")

    assert path.repeats_rows and len(rows) == 100 + 50
    assert path.warnings == ("Rows of orders repeat, once for each matching row of payments.",)


def test_a_child_that_shares_its_key_repeats_nothing(join):
    path, rows = join("customers", "profiles")

    assert (path.repeats_rows, path.steps[0].is_outer, len(rows)) == (False, True, 40)


def test_roles_are_paths_of_their_own(scanned, join):
    billed, shipped = scanned[0].join("orders", "addresses")
    path, rows = join("orders", "addresses", via=["ship_to_id"])

    assert [(p.steps[0].role, p.steps[0].is_outer) for p in (billed, shipped)] == [
        ("bill_to", False),
        ("ship_to", True),
    ]
    assert billed.warnings == ("orders also refers to addresses by ship_to_id.",)
    assert path.sql == shipped.sql and len(rows) == 100


def test_a_dataset_that_is_named_twice_is_joined_twice(join):
    _, rows = join("orders", "addresses", "addresses")
    _, products = join("products", "products")

    assert all(row["bill_to_id"] == row["bill_to_id_2"] for row in rows)
    assert all(row["ship_to_id"] == row["ship_to_id_2"] for row in rows)
    assert [row["replaces_id_2"] for row in products] == [None] * 5 + [*range(2001, 2006)]


def test_joins_after_an_outer_one_are_outer_and_take_all_columns_of_a_key(join):
    path, rows = join("returns", "products")
    onwards, kept = join("payments", "addresses", "orders", via=["ship_to_id"])

    assert names(path) == ["returns", "lines", "products"] and len(rows) == 12
    assert len(kept) == 100 and names(onwards) == ["payments", "orders", "addresses"]
    assert [step.is_outer for step in join("profiles", "returns")[0].steps][-1]


def test_three_datasets_make_a_tree_whose_branches_may_multiply(join):
    path, rows = join("orders", "products", "payments", "countries")

    assert names(path) == ["orders", "lines", "products", "payments", "customers", "countries"]
    assert len(rows) == 3 * 150
    assert "lines and payments multiply each other" in path.warnings[-1]


@pytest.mark.parametrize(
    ("one", "shared", "other"),
    [("customers", "countries", "suppliers"), ("pages", "users", "orders")],
)
def test_no_path_meets_only_in_what_all_share_unless_that_is_named(join, one, shared, other):
    with pytest.raises(NotFoundError, match=f"only in {shared}"):
        join(one, other)

    assert names(join(one, shared, other)[0]) == [one, shared, other]


def test_a_longer_path_comes_before_one_that_matches_no_row(workspace, data):
    script = """create table regions (id integer primary key);
        create table shops (id integer primary key, region_id integer references regions);
        create table sales (id integer primary key, shop_id integer references shops,
            region_id integer references regions);
        insert into regions values (1); insert into shops values (7, 1);
        insert into sales values (20, 7, null), (21, 7, null)"""
    workspace.scan(run_sqlite(data / "a.db", script))

    assert names(workspace.join("sales", "regions")[0]) == ["sales", "shops", "regions"]


def test_what_cannot_be_joined_gets_a_reason(join):
    with pytest.raises(NotFoundError, match="No chain"):
        join("orders", "alone")
    with pytest.raises(NotFoundError, match="Did you mean 'ship_to_id'"):
        join("orders", "addresses", via=["shipto_id"])
    with pytest.raises(NotFoundError, match="only once"):
        join("orders", "orders")
    with pytest.raises(SettingsError):
        join("orders")


ODD = f"""{NUMBERS}
    create table "Group ""a" ("select" text primary key, "a b" integer);
    create table posts (id integer primary key);
    create table photos (id integer primary key);
    create table comments (id integer primary key, owner_type varchar(20), owner_id integer,
        "gr'oup" integer);
    insert into "Group ""a" select '00' || (i + 700), i from n where i <= 30;
    insert into posts select i + 100 from n where i <= 50;
    insert into photos select i + 120 from n where i <= 60;
    insert into comments select i, 'Post', 101 + i % 50, 701 + i % 30 from n where i <= 100;
    insert into comments select i + 100, 'Photo', 121 + i % 60, 701 + i % 30 from n where i <= 120;
"""


@pytest.mark.parametrize("place", ["sqlite", "postgresql", "lake"])
def test_odd_names_conditions_and_casts(workspace, data, request, place):
    if place == "postgresql":
        run_postgres(source := request.getfixturevalue("postgres"), ODD)
    else:
        source = run_sqlite(data / "odd.db", ODD)
    workspace.scan(source)
    curation = workspace.curation()
    curation.accept(curation.relationship("comments", ["gr'oup"], 'Group "a', ["select"]))
    workspace.scan(source)
    if place == "lake":
        assert [each.error for each in workspace.lake("lake").load(source)] == [None] * 4

    def count(*datasets, column):
        [path, *_] = workspace.join(*datasets, lake="lake" if place == "lake" else None)
        sql = f'select count(*), count("{column}") from ({path.sql}) joined'
        if place == "lake":
            return tuple(each[0].as_py() for each in workspace.lake("lake").query(sql).columns)
        if place == "postgresql":
            return run_postgres(source, sql)[0]
        with closing(sqlite3.connect(source)) as connection:
            return connection.execute(sql).fetchone()

    assert count("comments", "posts", column="posts_id") == (220, 100)
    assert count("photos", "comments", column="comments_id") == (120, 120)
    assert count("comments", 'Group "a', column="a b") == (220, 220)


@pytest.mark.parametrize(
    "url",
    [
        *("mssql://h/d", "oracle://h/d", "mysql://h/d", "snowflake://h/d", "bigquery://p"),
        *("databricks://h", "redshift://h/d", "teradatasql://h", "hive://h", "jdbc:h2:mem:a"),
    ],
)
def test_each_dialect_reads_its_sql_back_with_the_same_names(scanned, monkeypatch, url):
    dialect = dialect_at(url)
    monkeypatch.setattr("leadline.workspace.join_targets.dialect_at", lambda _: dialect)

    path = scanned[0].join("returns", "addresses")[0]

    tables = sqlglot.parse_one(path.sql, path.dialect).find_all(sqlglot.exp.Table)
    assert [table.name for table in tables] == names(path)


def write_files(folder):
    codes = [f"{n:04}" for n in range(1, 41)]
    write_parquet(folder / "customers.parquet", customer_id=[*range(501, 541)], shop_code=codes)
    write(folder / "shops.csv", "shop_code;rent\n" + "".join(f"{c};1,5\n" for c in codes))
    for month in range(1, 7):
        write_csv(
            folder / f"orders/2024-0{month}.csv",
            order_id=[9000 + month * 100 + n for n in range(50)],
            customer_id=[501 + n * 7 % 40 if n else "" for n in range(50)],
        )
    return folder


def test_files_are_joined_where_they_lie(workspace, data, monkeypatch):
    workspace.scan(folder := write_files(data / "it's [a] drive"))
    workspace.accounts.add_user("reader")
    workspace.accounts.grant("reader", {"*": Level.METADATA}, ())

    [path] = workspace.join("orders", "shops")
    [theirs] = workspace.for_user("reader").join("orders", "shops")

    totals = "select count(*), sum(rent) from ({})"
    assert duckdb.connect().sql(totals.format(path.sql)).fetchall() == [(300, 294 * 1.5)]
    assert str(data) not in theirs.sql
    monkeypatch.chdir(folder)
    assert duckdb.connect().sql(totals.format(theirs.sql)).fetchall() == [(300, 294 * 1.5)]


def test_what_only_a_lake_can_join_is_written_for_one(workspace, data):
    write_files(data)
    (data / "shops.csv").write_text((data / "shops.csv").read_text(), "utf-16")
    workspace.scan(data)

    [before] = workspace.join("orders", "shops")
    workspace.lake("lake").load(data)
    [after] = workspace.join("orders", "shops")

    assert before.runs_on.startswith("Load data into a lake") and "on lake" in after.runs_on
    assert [len(workspace.lake("lake").query(each.sql)) for each in (before, after)] == [300, 300]
    assert workspace.join("lake.orders", "shops") == [after]


def test_a_user_gets_no_path_through_a_hidden_source_and_sql_that_they_may_run(company):
    theirs = company.workspace.for_user("analyst")

    paths = theirs.join("shop/orders", "shop/customers", lake="lake")

    assert not theirs.may(Privilege.VIEW_SENSITIVE) and "zebrafiles" not in repr(paths)
    assert len(theirs.lake_tables().query("lake", paths[0].sql).rows) == 200


def test_the_command_prints_paths_or_bare_sql(cli, scanned_shop):
    [path] = cli.json("join", "orders", "customers", "--json")

    assert cli("join", "orders", "customers", "--sql").out == f"{path['sql']}\n"
    assert (
        "orders (customer_id) → customers (customer_id)" in cli("join", "orders", "customers").out
    )
