import sqlite3
from contextlib import closing

import pytest
import sqlglot
import yaml

from leadline.exports.formats import render
from leadline.model.datasets import DatasetKind, SourceRecord
from leadline.model.findings import Stage, Status
from leadline.model.keys import PrimaryKey, UniqueKey
from tests.support.exports import (
    AWKWARD,
    awkward_reports,
    create_tables,
    finding,
    link,
    owned_table,
    table,
)
from tests.support.files import write
from tests.support.postgres import run_postgres


def script(reports, location):
    return render("sql", reports, [SourceRecord("shop", location)]).decode()


def statements(reports, location="postgresql://db/shop"):
    return [line for line in script(reports, location).splitlines() if line.startswith("ALTER")]


def test_postgresql_takes_every_statement(postgres):
    reports = awkward_reports()
    run_postgres(postgres, create_tables(reports))

    run_postgres(postgres, script(reports, postgres))

    made = run_postgres(
        postgres,
        """select contype, convalidated, count(*) from pg_constraint
           where connamespace = 'public'::regnamespace and contype <> 'n' group by 1, 2""",
    )
    many = len(AWKWARD)
    assert set(made) == {("p", True, 2), ("u", True, many), ("f", True, many + 1), ("f", False, 1)}


def test_postgresql_gets_owners_and_terms_as_comments_and_keeps_its_own(postgres):
    reports = [owned_table()]
    run_postgres(postgres, create_tables(reports) + "comment on column orders.note is 'Theirs'")

    run_postgres(postgres, script(reports, postgres))

    comments = "select description from pg_description where objoid = 'orders'::regclass"
    assert run_postgres(postgres, f"{comments} order by objsubid") == [
        ("One sale.\n-- Or two. Owner: O'Neil <b>\\.",),
        ("Terms: Order number.",),
        ("Theirs",),
    ]


def test_without_comment_on_owners_and_terms_are_remarks():
    lines = script([owned_table()], "mysql://db/shop").splitlines()

    assert "-- `public`.`orders`.`id`: Terms: Order number." in lines
    assert all(line.startswith("-- ") for line in lines if line)


def test_sqlite_gets_indexes_and_only_comments_for_the_rest():
    reports = awkward_reports(schema=())
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(create_tables(reports) + script(reports, "sqlite:////shop.db"))

        indexes = database.execute("select * from sqlite_master where type = 'index'").fetchall()

    assert len(indexes) == len(AWKWARD) + 2


@pytest.mark.parametrize(
    ("location", "dialect"),
    [
        ("mariadb+pymysql://db/shop", "mysql"),
        ("jdbc:sqlserver://db;databaseName=shop", "tsql"),
        ("snowflake://account/shop", "snowflake"),
        ("databricks://db", "databricks"),
    ],
)
def test_names_are_quoted_in_the_sources_dialect(location, dialect):
    keyed = table("t", [*AWKWARD, "a]`b"], finding(PrimaryKey, *AWKWARD, "a]`b"))

    [parsed] = sqlglot.parse(script([keyed], location), dialect)

    names = {found.name for found in parsed.find_all(sqlglot.exp.Identifier)}
    assert names >= set(keyed.dataset.column_names)


def test_what_is_declared_or_cannot_be_declared_gets_no_statement():
    parent = table("p", ["id", "x"], finding(PrimaryKey, "id"), primary_key=("id",))
    view = table("v", ["id"], finding(UniqueKey, "id"), kind=DatasetKind.VIEW)
    far = table("far", ["id"], source="other", primary_key=("id",))
    child = table(
        "c",
        ["a", "b"],
        link(["a"], parent, ["id"], status=Status.DECLARED, stage=Stage.CRAWL),
        link(["a"], parent, ["id"], status=Status.ACCEPTED, stage=Stage.DECIDE),
        link(["b"], parent, ["id"], status=Status.REJECTED),
        link(["b"], parent, ["x"]),
        link(["b"], view, ["id"]),
        link(["b"], far, ["id"]),
    )

    assert statements([child, parent, view, far]) == []


def test_a_link_with_orphans_is_a_comment_where_the_database_would_refuse_it():
    parent = table("p", ["id"], finding(PrimaryKey, "id"))
    reports = [table("c", ["p"], link(["p"], parent, ["id"], orphans=1)), parent]

    assert statements(reports, "mysql://db/x") == [
        "ALTER TABLE `public`.`p` ADD PRIMARY KEY (`id`);"
    ]
    assert "-- ALTER TABLE `public`.`c` ADD FOREIGN KEY" in script(reports, "mysql://db/x")


def test_a_key_that_may_be_a_coincidence_or_is_broken_is_only_a_comment():
    keyed = table(
        "t",
        ["surname", "badge", "desk"],
        finding(UniqueKey, "surname"),
        finding(UniqueKey, "badge", status=Status.ACCEPTED),
        finding(UniqueKey, "desk", status=Status.ACCEPTED, duplicates=1),
    )

    assert statements([keyed]) == ['ALTER TABLE "public"."t" ADD UNIQUE ("badge");']
    assert script([keyed], "postgresql://db/shop").count("-- ALTER") == 2


def test_each_dump_in_a_folder_gets_statements_for_the_database_that_it_came_from(
    workspace, data, postgres
):
    tables = "create table public.buyers (buyer_id int); create schema sales; "
    tables += "create table sales.orders (order_id int, buyer_id int);"
    buyers = ", ".join(f"({n})" for n in range(1, 31))
    orders = ", ".join(f"({n}, {n % 30 + 1})" for n in range(101, 191))
    rows = f"insert into public.buyers values {buyers}; insert into sales.orders values {orders};"
    write(data / "old/pg.sql", f"--\n-- PostgreSQL database dump\n--\n{tables}\n{rows}\n")
    parts = f"CREATE TABLE `parts` (`part_id` int);\nINSERT INTO `parts` VALUES {buyers};\n"
    write(data / "my.sql", f"-- MySQL dump 10.13\n{parts}")
    workspace.scan(data)

    _, mysql, postgresql = workspace.export("sql").decode().split("\n\n")

    assert "ALTER TABLE `parts` ADD PRIMARY KEY (`part_id`);" in mysql
    run_postgres(postgres, tables + rows + postgresql)
    assert run_postgres(postgres, "select count(*) from pg_constraint where contype = 'f'") == [
        (1,)
    ]
    schemas = [source["schema"] for source in yaml.safe_load(workspace.export("dbt"))["sources"]]
    assert schemas == ["data", "public", "sales"]
