import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from leadline.lake.masking import Masker
from leadline.model.domains import DomainMatch
from leadline.model.loads import Lineage
from leadline.workspace import Workspace
from tests.lake.pairs import NEXT_DAY
from tests.support.files import bytes_under, configure, write, write_csv

EMAILS = [f"user{n}@mail.example.com" for n in range(30)]
HASHED = {"columns": {"email": "hash"}}


@pytest.fixture
def people(sqlite):
    rows = ", ".join(f"('{email}', {n}, null)" for n, email in enumerate(EMAILS))
    return sqlite.run(f"""
        create table people (email text primary key, score integer, updated_at timestamp);
        insert into people values {rows};""")


def everything_in(lake):
    """Decompressed, with the names of files and folders."""
    tables = (str(pq.ParquetFile(path).read().to_pylist()) for path in lake.rglob("*.parquet"))
    return " ".join([*tables, *map(str, lake.rglob("*")), bytes_under(lake).decode("latin-1")])


def test_equal_values_get_equal_masks_whatever_their_type():
    mask = Masker(b"key")

    assert mask(pa.array([7, None])).equals(mask(pa.array(["7", None])))
    assert mask(pa.array([7.0]))[0] != Masker(b"other")(pa.array([7.0]))[0]


def test_the_plan_names_what_is_about_to_land_in_the_clear(people):
    result = people.load("people", dry_run=True)

    assert result.sensitive == ("email",)
    assert "landing in the clear: email" in " ".join(result.reasons)


@pytest.mark.slow
def test_columns_that_contain_or_refer_to_sensitive_values_are_masked_too(sqlite):
    people = ", ".join(f"({n}, '{email}', 'x')" for n, email in enumerate(EMAILS))
    sqlite.run(f"""
        create table people (id integer primary key, email text unique, remark text);
        create table visits (who text references people (email), page text);
        insert into people values {people};
        update people set remark = 'write to boss@example.org about it' where id = 29;
        insert into visits select email, 'home' from people;""")

    sqlite.call("load", sqlite.source, mask=True)

    assert "@" not in str(sqlite.query("from people") + sqlite.query("from visits"))
    assert sqlite.query("select count(*) from people join visits on who = email") == [(30,)]


def test_a_masked_key_still_merges_without_the_flag(people):
    people.update("people", mask=True)
    people.run(f"""update people set score = 99, updated_at = {NEXT_DAY} where score = 1;
        delete from people where score = 2;""")

    result = people.update("people")

    assert (result.mode, result.rows_read, result.masked) == ("incremental", 1, ("email",))
    people.assert_equal("score", "people")
    assert "mail.example" not in everything_in(people.lake)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["full", "incremental"])
def test_starting_to_mask_purges_old_versions_and_the_history(people, mode):
    people.update("people", history=True, partition_by="email")
    people.run(f"update people set score = 99, updated_at = {NEXT_DAY} where score = 1;")
    people.update("people")
    people.call("delete", "people", people.call("query", "from people where score = 5"))

    people.load("people", mode=mode, mask=True)

    assert "mail.example" not in everything_in(people.lake)
    assert people.query("select count(*), count(distinct email) from people_history") == [
        (32 if mode == "full" else 31, 30)
    ]
    assert people.update("people").rows == (30 if mode == "full" else 29)


@pytest.mark.slow
def test_a_setting_drops_a_column_for_good(small_shop):
    small_shop.update(history=True)

    small_shop.update(columns={"region": "drop"})
    small_shop.load()

    assert "region" not in small_shop.call("status", "orders").columns
    assert "north" not in everything_in(small_shop.lake)


@pytest.mark.slow
def test_a_column_that_the_source_has_dropped_is_masked_too(small_shop):
    small_shop.run(
        "alter table orders add email text; update orders set email = id || '@a.example.com';"
    )
    small_shop.update(history=True)
    small_shop.run("alter table orders drop column email;").update()

    small_shop.update(mask=True)

    assert "a.example" not in everything_in(small_shop.lake)


@pytest.mark.slow
@pytest.mark.parametrize("treatment", ["hash", "drop"])
@pytest.mark.parametrize("mode", ["full", "incremental"])
def test_a_hidden_column_stays_hidden_under_a_new_name(small_shop, mode, treatment):
    small_shop.load(mode=mode, columns={"region": treatment})
    small_shop.run("alter table orders rename region to x; alter table orders add tax integer;")

    result = small_shop.load(mode=mode)

    assert result.masked == ("x",)
    assert "may be region under a new name" in " ".join(result.reasons)
    assert "north" not in everything_in(small_shop.lake)


@pytest.mark.slow
def test_masking_searches_all_rows_whatever_a_scan_samples(files):
    configure(baseline={"sample": {"first": 5}})
    write_csv(files.source / "t.csv", remark=["fine"] * 9 + [f"write to {EMAILS[0]}"])
    with Workspace() as workspace:
        workspace.scan(files.source)

    assert files.load("t", mask=True).masked == ("remark",)


def test_the_names_of_a_collections_files_are_masked(files):
    for email in EMAILS[:4]:
        write_csv(files.source / "inbox" / f"{email}.csv", size=[1, 2])

    files.load("inbox", mask=True)

    assert "mail.example" not in everything_in(files.lake)


def test_a_setting_finds_its_column_in_any_case_and_a_misspelt_one_is_named(people):
    result = people.load("people", columns={"EMAIL": "hash", "scores": "drop"})

    assert result.masked == ("email",)
    assert "scores that it lacks. Did you mean 'score'?" in " ".join(result.reasons)


@pytest.mark.slow
def test_only_a_setting_lifts_a_mask(people):
    people.update("people", **HASHED)
    people.call("truncate", "people")
    assert people.update("people").masked == ("email",)

    people.update("people", columns={"email": "keep"})

    people.assert_equal("email", "people")


def test_another_key_is_refused(people, tmp_path):
    people.load("people", **HASHED)
    configure(secret=f"file:{write(tmp_path / 'other.key', 'another key')}")
    (tmp_path / "home" / ".leadline").rename(tmp_path / "old catalog")

    assert "masked with another key" in people.attempt("people").error


def test_no_partition_may_show_part_of_a_masked_column(people):
    host = {"name": "host", "column": "email", "pattern": "@(.*)"}

    assert "which is masked" in people.attempt("people", partition_by=[host], **HASHED).error


def test_a_member_path_is_masked_with_the_folders_that_it_names(files):
    for email in EMAILS[:3]:
        write_csv(files.source / "inbox" / f"email={email}" / "part.csv", size=[1, 2])

    files.load("inbox", **HASHED)

    assert "mail.example" not in everything_in(files.lake)


def test_tags_follow_to_the_lakes_table_with_lineage(people, workspace):
    people.load("people", mask=True)

    table = workspace.dataset("lake/shop/people")

    assert (table.rows, table.is_sensitive("email"), table.is_sensitive("score")) == (
        30,
        True,
        False,
    )
    lineage = table.one(Lineage, "email")
    assert (lineage.origin, lineage.origin_column, lineage.masked) == ("shop/people", "email", True)
    assert workspace.dataset("people").id == "shop/people"


@pytest.mark.slow
@pytest.mark.parametrize("left_out", [{}, {"street": "drop"}])
def test_a_scan_after_a_load_finds_nothing_new_in_the_lake(files, workspace, left_out):
    streets = [f"{n} Main Street" for n in range(1, 13)]
    write_csv(files.source / "t.csv", last_name=["Smith", "Jones", "Miller"] * 4, street=streets)
    workspace.scan(files.source)
    files.load("t", columns=left_out)
    loaded = workspace.dataset("lake/data/t")

    workspace.scan(files.source)

    assert workspace.dataset("lake/data/t").findings == loaded.findings
    assert [d.name for d in loaded.about(DomainMatch)] == ["name_and_address"] * (not left_out)


@pytest.mark.slow
@pytest.mark.parametrize("history", [True, False])
def test_values_that_the_source_has_let_go_are_purged_too(sqlite, history):
    rows = ", ".join(f"({n}, '{email}')" for n, email in enumerate(EMAILS))
    sqlite.run(f"create table t (id integer primary key, x text); insert into t values {rows};")
    sqlite.load("t", history=history)
    sqlite.run("update t set x = 'erased';")
    sqlite.load("t")

    sqlite.load("t", mask=True)

    held = [pq.read_table(file).to_pylist() for file in sqlite.folder("t").rglob("part-*.parquet")]
    assert held
    assert "example.com" not in str(held)


@pytest.mark.slow
@pytest.mark.parametrize("first", [{}, {"mode": "incremental", "history": True}])
def test_padded_text_still_joins_the_numbers_that_it_refers_to(sqlite, first):
    sqlite.run(f"""
        create table staff (id integer primary key);
        insert into staff select n from {sqlite.series(0, 20)};
        create table desks (owner text primary key references staff, code text, updated datetime);
        insert into desks select printf('%03d', id), '007', {NEXT_DAY} from staff where id < 20;""")
    sqlite.load("staff", columns={"id": "hash"})
    sqlite.load("desks", **first)
    sqlite.load("desks", columns={"owner": "hash", "code": "hash"}, **first)

    sqlite.run(f"insert into desks values ('020', '7', {NEXT_DAY});").update("desks")

    joined = "select count(*), count(distinct code) from desks join staff on owner = id"
    assert sqlite.query(joined) == [(21, 2)]


def test_bytes_are_masked_for_they_may_hold_anything(files):
    mails = [email.encode() for email in EMAILS]
    table = pa.table({"n": range(30), "a": mails, "b": [[mail] for mail in mails]})
    pq.write_table(table, files.source / "legacy.parquet")

    assert files.load("legacy", mask=True).masked == ("a", "b")
    assert EMAILS[0] not in everything_in(files.lake)
