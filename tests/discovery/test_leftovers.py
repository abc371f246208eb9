import pytest

from leadline import Leftover
from tests.support.files import configure, run_sqlite

CLIENTS = """
    create temp view n as with recursive g(i) as (select 1 union all select i + 1
        from g where i < 400)
        select i from g;
    create table clients as select i id, 'Firm ' || (i * 37) name, i % 7 size from n where i <= 200;
"""


@pytest.fixture
def leftovers(workspace, data):
    def find(script):
        source = run_sqlite(data / "app.db", CLIENTS + script)
        assert not workspace.scan(source, plugins=["similarity", "leftovers"]).failures
        found = ((r.dataset.name, r.one(Leftover)) for r in workspace.datasets())
        return {name: each.original for name, each in found if each}

    return find


def test_copies_are_told_by_their_names_or_their_rows(leftovers):
    assert leftovers("""
        create table clients_bak as select id, 'changed' name from clients limit 3;
        create table clients_2019 as select * from clients where id < 90;
        create table for_sales as select * from clients where size = 2;
        create table z as select * from clients""") == dict.fromkeys(
        ("clients_bak", "clients_2019", "for_sales", "z"), "app/clients"
    )


def test_a_backup_may_be_larger_than_its_original(leftovers):
    assert leftovers("""
        create table clients_old as select * from clients; delete from clients where id > 150
    """) == {"clients_old": "app/clients"}


def test_tables_with_rows_of_their_own_are_no_copies(leftovers):
    assert not leftovers("""
        create table clients_archive as select i id, 'Gone ' || i name, i % 7 size
            from n where i > 200;
        create table suppliers as select i id, 'Works ' || i name, i % 7 size from n where i < 50;
        create table clients_history as select * from clients where id < 90;
        create table clients_copy as select i copy_no, i % 9 shelf from n;
        create view current_clients as select * from clients""")


def test_scratch_tables_are_told_from_those_that_only_sound_so(leftovers):
    names = ("tmp_import", "test2", "page_cache", "lab_test", "daily_temp", "test_results")
    script = "".join(f"create table {name} as select 1 {name}_x;" for name in names)

    assert leftovers(script) == dict.fromkeys(names[:3])


def test_a_table_that_is_declared_a_parent_stays(leftovers):
    assert not leftovers("""
        create table clients_bak (id integer primary key, name, size);
        insert into clients_bak select * from clients limit 5;
        create table notes (client references clients_bak (id)); insert into notes values (1)""")


def test_nobody_is_asked_whether_a_copy_refers_to_its_original(workspace, data):
    script = """create table clients_bak as select * from clients where id < 150;
        create table for_sales as select * from clients where size = 2;
        create table visits as select i + 900 visit_id, 1 + i * 7 % 200 client_id from n"""
    configure(baseline={"plugins": {"relationships": {"threshold": 1}}})

    workspace.scan(run_sqlite(data / "app.db", CLIENTS + script))

    asked = [item for question in workspace.review.questions() for item in question.items]
    assert [(item.dataset, item.parent) for item in asked if item.parent] == [
        ("app/visits", "app/clients")
    ]
