"""Files, tables and columns that are named after people go by aliases, and still work."""

import re
import sqlite3
from contextlib import closing

import duckdb
import psycopg2
import pytest

from leadline import DomainMatch, Level, Relationship
from leadline.model.aliases import Aliases
from leadline.workspace.assistant import Assistant
from tests.support.files import bytes_under, configure, run_sqlite, write, write_csv
from tests.support.postgres import run_postgres

PLANTED = (b"Carter", b"carter", b"Evans", b"ann@x")
SCRIPT = """
create table helen_carter ("Brian Evans" integer primary key, "ann@x.example" integer, at date);
create table visits (id integer primary key, who integer references helen_carter ("Brian Evans"));
insert into helen_carter values (1, 10, '2024-01-01'), (2, 20, '2024-01-02');
insert into visits values (1, 1), (2, 2), (3, 2);
"""
VIEW = 'create view totals as select "Brian Evans" as n from helen_carter;'


def plain(name):
    return re.sub(r"hidden_\d{12}", "?", name)


@pytest.fixture(params=["sqlite", "sqlite in a folder", "dump", "postgres"])
def database(request, data):
    if request.param == "postgres":
        run_postgres(url := request.getfixturevalue("postgres"), SCRIPT + VIEW)
        return url
    if request.param == "dump":
        return write(data / "Laura Carter.sql", SCRIPT).parent
    run_sqlite(data / "shop.db", SCRIPT + VIEW)
    return data / "shop.db" if request.param == "sqlite" else data


@pytest.mark.slow
def test_a_database_is_scanned_checked_and_loaded_under_aliases(cli, workspace, home, database):
    shown = cli("scan", database).out

    [table] = (r for r in workspace.datasets() if plain(r.dataset.name) == "?")
    key, amount, _ = table.dataset.column_names
    assert {found.name for found in table.about(DomainMatch)} == {"full_name", "email"}
    [link] = workspace.dataset("visits").all(Relationship)
    assert (link.parent, link.parent_columns) == (table.id, (key,))
    assert {(table.dataset.name, "helen_carter"), (amount, "ann@x.example")} <= {
        *workspace.real_names(table.id)
    }
    for _ in range(2):
        shown += cli("load", database, "--to", "lake", "--mode", "incremental").out
    total = f"select sum({amount})::int as n from {table.dataset.name}"
    assert cli.json("query", "lake", total, "--json") == [{"n": 30}]
    shown += cli("lake", "verify", "lake").out
    held = bytes_under(home / ".leadline") + bytes_under(home / "lake") + workspace.export()
    assert [name for name in PLANTED if name in held + shown.encode()] == []


@pytest.mark.slow
@pytest.mark.parametrize("place", ["postgres", "sqlite", "files"])
def test_only_the_owners_join_has_the_real_names_and_runs(workspace, data, request, place):
    if place == "postgres":
        run_postgres(source := request.getfixturevalue("postgres"), SCRIPT)
        database = psycopg2.connect(source)
    elif place == "sqlite":
        run_sqlite(source := data / "shop.db", SCRIPT)
        database = sqlite3.connect(source)
    else:
        write_csv(data / "Helen Carter.csv", **{"Brian Evans": [1, 2], "size": [5, 5]})
        write_csv(data / "visits.csv", id=[1, 2, 3], who=[1, 2, 2])
        source, database = data, duckdb.connect()
    workspace.scan(source)
    [table] = (r for r in workspace.datasets() if plain(r.dataset.name) == "?")
    curation = workspace.curation()
    curation.accept(
        curation.relationship("visits", ["who"], table.id, table.dataset.column_names[:1])
    )
    workspace.accounts.add_user("reader")
    workspace.accounts.grant("reader", {"*": Level.FULL}, ())

    [ours] = workspace.join("visits", table.id)
    others = [
        each.join("visits", table.id)
        for each in (workspace.for_user("reader"), Assistant(workspace))
    ]

    with closing(database):
        (cursor := database.cursor()).execute(ours.sql)
        assert len(cursor.fetchall()) == 3 and not ours.warnings
    told = repr([(path.sql, path.warnings, path.runs_on) for [path] in others]).encode()
    assert [name for name in PLANTED if name in told] == []


def test_a_join_keeps_the_aliases_and_warns_where_the_source_is_gone(workspace, data):
    workspace.scan(run_sqlite(data / "shop.db", SCRIPT))
    [link] = workspace.dataset("visits").all(Relationship)
    (data / "shop.db").unlink()

    [path] = workspace.join("visits", link.parent)

    assert "hidden_" in path.sql and "are aliases" in path.warnings[-1]


@pytest.mark.parametrize("excluded", ["helen_carter", "hidden_.*"])
def test_a_rule_leaves_a_table_out_by_either_name(workspace, data, excluded):
    run_sqlite(data / "shop.db", SCRIPT)
    configure(rules=[{"exclude": [excluded]}])

    workspace.scan(data / "shop.db")

    assert [report.dataset.name for report in workspace.datasets()] == ["visits"]


def test_a_file_keeps_its_id_while_others_come_and_go(workspace, data):
    def ids():
        workspace.scan(data)
        return {workspace.real_names(r.id)[0][1]: r.id for r in workspace.datasets()}

    write(data / "CV Laura Fisher.txt", "A plain page.")
    write(data / "Laura Fisher" / "notes.txt", "A plain page.")
    before = ids()
    write(data / "CV Anna Novak.txt", "A plain page.")
    write(data / "Anna Novak" / "notes.txt", "A plain page.")
    after = ids()

    assert before.items() < after.items() and len(after) == 4
    assert {plain(id_) for id_ in after.values()} == {"data/CV ?.txt", "data/?/notes.txt"}


def test_the_owner_learns_which_file_and_column_are_meant(cli, data, home, workspace):
    write_csv(data / "Laura Carter.csv", month=[1, 2], **{"pay of Brian Evans": [3, 4]})
    write(data / "ann@xy.org", "A plain page.")

    cli("scan", data)

    pairs = (pair for report in workspace.datasets() for pair in workspace.real_names(report.id))
    assert {(plain(alias), real) for alias, real in pairs} >= {
        ("?.csv", "Laura Carter.csv"),
        ("pay of ?", "pay of Brian Evans"),
    }
    assert "Laura Carter.csv" in cli("show", "--real-names").out
    assert not any(name in bytes_under(home / ".leadline") for name in PLANTED)


def test_an_alias_cannot_be_worked_out_without_the_key():
    assert Aliases(b"one").of("Helen Carter") != Aliases(b"other").of("Helen Carter")


def test_a_broken_view_does_not_name_the_table_that_it_misses(workspace, data, home):
    run_sqlite(data / "shop.db", "create view totals as select * from helen_carter")

    workspace.scan(data / "shop.db")

    assert b"no such table" in bytes_under(home / ".leadline")
    assert b"carter" not in bytes_under(home / ".leadline")
