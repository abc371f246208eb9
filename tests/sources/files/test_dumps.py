import gzip
import pickle
import re
import shutil
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from urllib.parse import urlsplit

import pytest

from leadline.arrays.text import canonical_text
from leadline.model.datasets import DatasetKind
from leadline.model.reading import ReadLog, ReadRequest
from leadline.pipeline.session import HeldRows
from leadline.sources.files.dumps import outline, pg_restore, statements, table
from leadline.workspace import Workspace
from tests.sources.databases.awkward import AWKWARD
from tests.support import databases
from tests.support.databases import Database
from tests.support.files import configure, run_sqlite, write
from tests.support.postgres import run_postgres
from tests.support.reading import crawl, read_all, read_one
from tests.support.servers import program

TEXTS = [
    "plain",
    "",
    None,
    "NULL",
    r"\N",
    "\\.",
    "\n\\.\n",
    "it's; (a), 'b'",
    'say "hi" -- /* not */ # a comment',
    "tab\there\r\nback\\slash\\",
    "'); INSERT INTO people VALUES (9",
    "\ufeffZoë 東京 🙂 $$ \x1a",
]
SHOP = """
    create table people (id integer primary key, email varchar(60) not null unique, note text);
    create table orders (
        id integer, line integer, person integer, total decimal(9, 2) default 0, placed date,
        primary key (id, line), foreign key (person) references people (id));
    create table nothing_yet (id integer)"""
POSTGRESQL = """
    comment on table people is 'Who buys; it''s all';
    comment on column orders.total is 'With tax';
    create schema "Old Shop";
    create domain code as varchar(4);
    create type mood as enum ('sad', 'glad');
    create table "Old Shop".people ("Code" code, how mood, person int references public.people);
    insert into "Old Shop".people values ('007', 'glad', 2);
    create table events (id bigserial, day date, primary key (id, day)) partition by range (day);
    create table events_1 partition of events for values from ('2020-01-01') to ('2021-01-01');
    create table events_2 partition of events default;
    insert into events (day) values ('2020-05-05'), ('2023-01-01'), ('infinity');
    create table animals (name text unique);
    create table dogs (tricks int) inherits (animals);
    insert into animals values ('cat');
    insert into dogs values ('rex', 2);
    create function f() returns void language sql as $$ delete from people; $$"""


def fill(database, kind, quoted):
    database.run(*SHOP.split(";"))
    for n, text in enumerate(TEXTS, 1):
        note = "null" if text is None else quoted(text)
        database.run(f"insert into people values ({n}, 'p{n}@example.org', {note})")
    database.run("insert into orders values (1, 1, 1, 12.5, '2024-02-29'), (1, 2, null, -1, null)")
    for n, (native, value, _) in enumerate(AWKWARD[kind]):
        database.run(
            f"create table t{n} (v {native})", f"insert into t{n} values ({value}), (null)"
        )


def standard(text):
    return "'{}'".format(text.replace("'", "''"))


def described(source, datasets):
    """All that discovery and loads are given, by each table's path."""
    found = {}
    for dataset in datasets:
        if dataset.kind is not DatasetKind.DOCUMENT:
            dataset = source.describe(dataset)
            rows = databases.read(source, dataset, log := ReadLog())
            assert not log.lost_rows
            keys = [replace(key, parent=key.parent[-1]) for key in dataset.foreign_keys]
            found[re.sub(r"^shop\d+", "", dataset.schema), dataset.name] = (
                (dataset.columns, dataset.comment, dataset.primary_key, dataset.unique_keys, keys),
                rows.schema,
                sorted(
                    zip(
                        *(canonical_text(c.combine_chunks()).to_pylist() for c in rows.columns),
                        strict=True,
                    ),
                    key=str,
                ),
            )
    return found


def of_database(database):
    with database.open() as source:
        return described(source, source.crawl(databases.Everything()))


def assert_same(dump, expected):
    found = described(*crawl(dump))
    assert sorted(found) == sorted(expected)
    for name in expected:
        assert found[name] == expected[name], name


@pytest.fixture(scope="module")
def postgresql_shop(postgres_server):
    run_postgres(f"{postgres_server}/postgres", "create database dumped")
    database = Database.at(f"{postgres_server}/dumped")
    fill(database, "postgresql", standard)
    database.run(POSTGRESQL)
    return database.url, of_database(database)


def pg_dump(url, to, *flags):
    subprocess.run([program("pg_dump", "postgresql"), url, "--file", to, *flags], check=True)
    return to


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("backup.sql", []),
        ("backup.sql.gz", ["--compress=1"]),
        ("backup.sql", ["--inserts", "--clean", "--if-exists", "--create"]),
        ("backup.sql", ["--column-inserts", "--rows-per-insert=5", "--quote-all-identifiers"]),
        ("backup.dump", ["--format=custom"]),
        ("backup.sql", ["--format=custom"]),
        ("backup.tar", ["--format=tar"]),
        ("backup", ["--format=directory"]),
    ],
)
def test_pg_dump_gives_what_its_database_gives(postgresql_shop, data, name, flags):
    url, expected = postgresql_shop
    assert_same(pg_dump(url, data / name, *flags), expected)


@pytest.mark.parametrize("packing", ["zip", "gztar"])
def test_a_directory_of_pg_dump_may_lie_in_an_archive(postgresql_shop, data, tmp_path, packing):
    url, expected = postgresql_shop
    pg_dump(url, tmp_path / "backup", "--format=directory")
    archive = shutil.make_archive(data / "b", packing, tmp_path, "backup")
    found = described(*crawl(archive))
    assert {(s.removeprefix("backup/"), name): v for (s, name), v in found.items()} == expected


def test_a_directory_s_large_objects_and_missing_files_are_gaps(postgres, data):
    tables = "; ".join(f"create table {name} as select 1 id" for name in "ab")
    run_postgres(postgres, f"{tables}; select lo_from_bytea(0, 'Ann')")
    folder = pg_dump(postgres, data / "backup", "--format=directory")
    assert "Large objects" in str(read_all(folder)["toc (other text)"].columns["problem"])

    max(folder.glob("[0-9]*.dat.gz")).unlink()

    found = read_all(folder)
    assert found["a"].columns == {"id": [1]} and found["b"].lost_rows


def findings_and_lake(source, folder):
    """By table: all that a scan finds but the table's own name, and the rows that a load writes."""
    folder.mkdir()
    with Workspace(folder / "catalog") as workspace:
        assert not workspace.scan(source).failures
        lake, found = workspace.lake(folder / "lake"), {}
        for result in lake.load(source):
            report = workspace.dataset(result.dataset)
            prefix = report.id.removesuffix(report.dataset.name)
            findings = sorted(
                re.sub(r"sealed=b'.*|sealed=b\".*", "", repr(f).replace(prefix, ""))
                for f in report.findings
            )
            rows = lake.query(f"select * from {result.name} order by all")
            found[report.dataset.name] = findings, rows
    return found


def assert_same_outcome(dump, url, folder):
    found, expected = (
        findings_and_lake(*each) for each in [(dump, folder / "a"), (url, folder / "b")]
    )
    assert sorted(found) == sorted(expected)
    for name, (findings, rows) in expected.items():
        assert found[name][0] == findings, name
        assert found[name][1] == rows, name
    return found


def test_a_dump_gives_the_findings_and_the_lake_of_postgresql(postgres, data):
    run_postgres(
        postgres,
        """create table people as select n id, 'p' || n || '@example.org' email,
            date '1970-01-01' + n * 40 birth_date from generate_series(1, 300) n;
        create table orders as select n id, n % 300 + 1 person_id, (n / 7.0)::numeric(9, 2) total
            from generate_series(1, 900) n""",
    )
    found = assert_same_outcome(pg_dump(postgres, data / "backup.sql"), postgres, data)
    assert any(finding.startswith("Relationship") for finding in found["orders"][0])


def test_without_pg_restore_an_archive_is_a_gap_that_names_it(data, monkeypatch):
    missing = replace(pg_restore.PG_RESTORE, name="no_pg_restore")
    monkeypatch.setattr(pg_restore, "PG_RESTORE", missing)
    [problem] = read_one(write(data / "b.dump", b"PGDMP\1\x0e\0")).columns["problem"]
    assert "apt install postgresql-client" in problem


@pytest.fixture(scope="module")
def mariadb_shop(mariadb_server):
    database = databases.new_mariadb(mariadb_server)
    fill(database, "mariadb", lambda text: standard(text.replace("\\", "\\\\")))
    database.run(
        "alter table people comment 'Who buys; it''s all'",
        "alter table orders modify total decimal(9, 2) comment 'With tax', add key (placed)",
        "create table blobs (b blob)",
        f"insert into blobs values (x'{bytes(range(256)).hex()}'), ('')",
        "create trigger t before insert on blobs for each row begin delete from people; end",
    )
    database.run("update t6 set v = 1234560 where v")  # A dump keeps six digits of a float.
    return database.url, of_database(database)


def mariadb_dump(url, to, *flags):
    server = urlsplit(url)
    command = [program("mariadb-dump", "mariadb-client"), "--no-defaults", "--host=127.0.0.1"]
    command += [f"--port={server.port}", "--user=root", "--default-character-set=utf8mb4", *flags]
    subprocess.run([*command, f"--result-file={to}", server.path[1:]], check=True)
    return to


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags", [[], ["--hex-blob", "--complete-insert", "--databases"], ["--skip-extended-insert"]]
)
def test_mysqldump_gives_what_its_database_gives(mariadb_shop, data, flags):
    url, expected = mariadb_shop
    assert_same(mariadb_dump(url, data / "backup.sql", *flags), expected)


@pytest.mark.slow
def test_a_dump_gives_the_findings_and_the_lake_of_mariadb(mariadb, data):
    mariadb.run(
        "create table countries (code char(2) primary key, name varchar(20) character set latin1)",
        "insert into countries values ('de', 'Germany'), ('se', 'Sweden'), ('ci', 'Côte')",
        """create table people (
            id int unsigned auto_increment primary key, email varchar(60) unique,
            birth_date date, country char(2) references countries (code), is_active bit(1),
            seen timestamp null, left_on date, kind enum('new', 'old'), settings json,
            zip int(5) zerofill, twice int as (zip * 2), hidden int invisible default 7)""",
        """insert into people
            (email, birth_date, country, is_active, seen, left_on, kind, settings, zip)
            select concat('p', seq, '@example.org'), '1970-01-01' + interval seq * 40 day,
            elt(seq % 4, 'DE', 'se', 'Ci'), seq % 2, from_unixtime(1700000000 + seq * 999),
            if(seq % 9, '0000-00-00', '2024-05-06'), seq % 2 + 1,
            json_object('theme', seq % 3), seq % 50 from seq_1_to_300""",
        """create table orders as select seq id, seq % 300 + 1 person_id,
            cast(seq / 7 as decimal(9, 2)) total, seq / 7e0 weight, unhex(md5(seq)) token
            from seq_1_to_900""",
    )
    found = assert_same_outcome(mariadb_dump(mariadb.url, data / "backup.sql"), mariadb.url, data)
    assert any(finding.startswith("Relationship") for finding in found["orders"][0])


@pytest.mark.parametrize("by_shell", [False, True])
def test_a_dump_of_sqlite_gives_what_its_database_gives(data, tmp_path, by_shell):
    file = run_sqlite(tmp_path / "shop.db", "pragma user_version = 1")
    database = Database.at(f"sqlite:///{file}")
    fill(database, "sqlite", standard)
    database.run("update t8 set v = 1e300 where v", "update t2 set v = 0.25 where v")
    if by_shell:
        command = [program("sqlite3", "sqlite3"), file, ".dump"]
        dump = subprocess.run(command, check=True, capture_output=True).stdout
    else:
        with closing(sqlite3.connect(file)) as connection:
            dump = "\n".join(connection.iterdump())
    assert_same(write(data / "backup.sql", dump), of_database(database))


SQL_SERVER = """USE [Shop]
GO
/****** Object:  Table [dbo].[People] ******/
SET ANSI_NULLS ON
GO
CREATE TABLE [dbo].[People](
\t[Id] [int] IDENTITY(1,1) NOT NULL,
\t[Full Name] [nvarchar](50) NULL,
\t[Born] [date] NULL,
\t[Seen] [datetime2](7) NULL,
\t[Owes] [decimal](9, 2) NULL,
\t[Active] [bit] NOT NULL,
\t[Photo] [varbinary](max) NULL,
\t[Boss] [int] NULL,
 CONSTRAINT [PK_People] PRIMARY KEY CLUSTERED
(
\t[Id] ASC
)WITH (PAD_INDEX = OFF) ON [PRIMARY]
) ON [PRIMARY]
GO
SET IDENTITY_INSERT [dbo].[People] ON

{insert} (1, N'Zoë O''Neil
GO
', CAST(N'1980-02-03' AS Date), CAST(N'2024-01-02T10:00:00.1234560' AS DateTime2), \
CAST(12.50 AS Decimal(9, 2)), 1, 0x00FF, NULL)
GO
{insert} (2, NULL, NULL, NULL, NULL, 0, NULL, 1)
SET IDENTITY_INSERT [dbo].[People] OFF
GO
ALTER TABLE [dbo].[People]  WITH CHECK ADD  CONSTRAINT [FK] FOREIGN KEY([Boss])
REFERENCES [dbo].[People] ([Id])
GO
ALTER TABLE [dbo].[People] CHECK CONSTRAINT [FK]
GO
EXEC sys.sp_addextendedproperty @name=N'MS_Description', @value=N'Their manager' , \
@level0type=N'SCHEMA',@level0name=N'dbo', @level1type=N'TABLE',@level1name=N'People', \
@level2type=N'COLUMN',@level2name=N'Boss'
GO
""".format(
    insert="INSERT [dbo].[People] ([Id], [Full Name], [Born], [Seen], [Owes], [Active], [Photo], "
    "[Boss]) VALUES"
)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "utf-8"])
def test_a_script_of_sql_server(data, encoding):
    found = read_one(write(data / "script.sql", SQL_SERVER.encode(encoding)))

    assert found.table.to_pylist()[0] == {
        "Id": 1,
        "Full Name": "Zoë O'Neil\nGO\n",
        "Born": date(1980, 2, 3),
        "Seen": datetime(2024, 1, 2, 10, 0, 0, 123456),
        "Owes": Decimal("12.50"),
        "Active": True,
        "Photo": b"\0\xff",
        "Boss": None,
    }
    dataset = found.dataset
    assert (len(found.table), dataset.primary_key, found.lost_rows) == (2, ("Id",), 0)
    assert dataset.foreign_keys[0].parent == dataset.path == ("script.sql", "dbo", "People")
    assert dataset.column("Boss").comment == "Their manager"


CREATE = "CREATE TABLE t (id integer, name text DEFAULT 'none');\n"
COPY = CREATE + "COPY t (id, name) FROM stdin;\n1\ta\n2\tb\n\\.\n"
INSERTS = CREATE + "INSERT INTO t VALUES (1, 'a'),\n(2, 'b');\n"


def zipped(content):
    with zipfile.ZipFile("z", "w") as archive:
        archive.writestr("backup.sql", content)
    with open("z", "rb") as saved:  # noqa: PTH123
        return saved.read()


@pytest.mark.parametrize("text", [COPY, INSERTS])
@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("b.sql", lambda text: text.replace("\n", "\r\n").encode()),
        ("b.sql", lambda text: text.replace("\n", "\r\n").encode("utf-16")),
        ("b.sql", lambda text: text.replace("\n", "\r").encode()),
        ("b.sql", lambda text: text.encode("utf-8-sig")),
        ("b.sql", lambda text: text.rstrip().encode()),
        ("b.sql", lambda text: gzip.compress(text.encode())),
        ("b.zip", zipped),
    ],
)
def test_a_dump_as_people_save_it(data, text, name, save):
    found = read_one(write(data / name, save(text)))
    assert (found.columns, found.lost_rows) == ({"id": [1, 2], "name": ["a", "b"]}, 0)


@pytest.mark.parametrize("text", [COPY[:-4], INSERTS[:-5]])
def test_a_dump_that_is_cut_short_keeps_its_whole_rows_and_says_so(data, text):
    found = read_all(write(data / "b.sql", text))
    assert (found["t"].columns["id"], bool(found["t"].lost_rows)) == ([1], True)
    assert any(found["b (other text)"].columns["problem"])


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE t SET name = 'ann@example.org';",
        "DELETE FROM t WHERE name = 'ann@example.org';",
        "INSERT INTO t SELECT 3, 'ann@example.org';",
    ],
)
def test_a_statement_that_would_change_rows_is_reported_and_searched(data, statement):
    found = read_all(write(data / "b.sql", INSERTS + statement))
    assert found["t"].columns["id"] == [1, 2] and found["t"].lost_rows == 1
    assert "ann@example.org" in str(found["b (other text)"].columns["text"])


def test_rows_of_other_shapes(data):
    more = "INSERT INTO t (id) VALUES (3); INSERT INTO t VALUES ('x', lower('D')), (5, 'e', 6);"
    found = read_one(write(data / "b.sql", INSERTS + more))
    assert found.columns == {"id": ["1", "2", "3", "x"], "name": ["a", "b", "none", "lower('D')"]}
    assert found.lost_rows == 1
    assert "id is read as text" in found.notes and "kept as SQL: 1" in found.notes


@pytest.mark.parametrize(("last", "kind", "checks"), [("3", "integer", 0), ("'x'", "text", 1)])
def test_a_scan_checks_the_types_only_after_a_misfit(data, monkeypatch, last, kind, checks):
    checked, complete = [], table.DumpTable.complete
    monkeypatch.setattr(table.DumpTable, "complete", lambda *a: checked.append(1) or complete(*a))
    file = write(data / "b.sql", f"{INSERTS}INSERT INTO t VALUES ({last}, 'c');")
    with Workspace(data.parent / "catalog") as workspace:
        assert not workspace.scan(file).failures
        report = workspace.dataset("t")
    assert (report.rows, report.type_of("id"), len(checked)) == (3, kind, checks)


@pytest.mark.parametrize(
    "rows",
    [
        "COPY t (id, other) FROM stdin;\n1\tAnn\n\\.\n",
        "INSERT INTO t (id, other) VALUES (1, 'Ann');",
        "INSERT INTO t VALUES (1, 'Ann';",
    ],
)
def test_a_script_whose_only_rows_cannot_be_read_is_not_passed_as_prose(data, rows):
    found = read_all(write(data / "b.sql", CREATE + rows))
    assert found["t"].lost_rows and any(found["b (other text)"].columns["problem"])


def test_a_script_without_rows_is_a_document(data):
    write(data / "query.sql", "select * from t")
    write(data / "migration.sql", CREATE)
    write(data / "empty.sql", "")
    assert {dataset.kind for dataset in crawl(data)[1]} == {DatasetKind.DOCUMENT}


@pytest.mark.parametrize("is_copy", [True, False])
def test_rows_are_read_once_wherever_blocks_and_splits_end(data, monkeypatch, is_copy):
    for module, name in [
        (statements, "RUN_BYTES"),
        (outline, "RUN_BYTES"),
        (table, "SPLIT_BYTES"),
    ]:
        monkeypatch.setattr(module, name, 97)
    monkeypatch.setattr(statements, "_LOOKAHEAD", 64)
    names = [f"n;({'x' * (n % 150)}" for n in range(200)]
    lines = "".join(f"{n}\t{name}\n" for n, name in enumerate(names))
    values = ", ".join(f"({n}, '{name}')" for n, name in enumerate(names))
    rows = f"COPY t FROM stdin;\n{lines}\\.\n" if is_copy else f"INSERT INTO t VALUES {values};"
    source, [dataset] = crawl(write(data / "b.sql.gz", gzip.compress((CREATE + rows).encode())))

    splits = pickle.loads(pickle.dumps(source.splits(dataset, ReadRequest())))

    batches = [batch for split in splits for batch in source.read(split, ReadLog())]
    assert len(splits) > 20
    assert [name for batch in batches for name in batch["name"].to_pylist()] == names


def test_an_estimate_gives_each_table_its_own_share_of_the_dump(data):
    source, datasets = crawl(write(data / "b.sql", COPY + INSERTS.replace(" t ", " u ")))
    assert [(source.guess_rows(d), source.estimate_bytes(d)) for d in datasets] == [(2, 8), (2, 18)]


def test_sqlite_makes_a_number_of_a_text_that_spells_one(data):
    script = "PRAGMA x; CREATE TABLE t (a date, b date); INSERT INTO t VALUES (' 12', '1-2');"
    found = read_one(write(data / "b.sql", script))
    assert (found.dataset.columns[0].type, found.columns) == ("integer", {"a": [12], "b": ["1-2"]})


def test_a_sample_is_taken_from_the_rows_that_were_counted(data, workspace, monkeypatch):
    reads, read = [], table.DumpTable.read
    monkeypatch.setattr(table.DumpTable, "read", lambda *a: reads.append(1) or read(*a))
    configure(baseline={"sample": {"random": 1}})
    workspace.scan(write(data / "b.sql", COPY))
    report = workspace.dataset("t")
    assert (report.rows, report.sampled_rows, len(reads)) == (2, 1, 1)


@pytest.mark.parametrize("last", ["2024-01-02", "soon"])
def test_a_load_checks_a_large_table_s_types_and_holds_no_more_than_a_column(
    data, workspace, monkeypatch, last
):
    monkeypatch.setattr("leadline.pipeline.fetching._SMALL_BYTES", 0)
    held, add = [], HeldRows.add
    monkeypatch.setattr(HeldRows, "add", lambda *a: held.append(a[2].schema.names) or add(*a))
    rows = "".join(f"{n}\t2024-01-01\n" for n in range(3000)) + f"0\t{last}\n"
    script = f"CREATE TABLE t (id int, day date);\nCOPY t FROM stdin;\n{rows}\\.\n"
    lake = workspace.lake("lake")

    [result] = lake.load(write(data / "b.sql", script))

    assert lake.query(f"select max(day)::text v from {result.name}")["v"].to_pylist() == [last]
    assert last == "soon" or held == [["id"]]


def test_tables_of_one_name_in_two_dumps_land_apart(data, workspace):
    for name in ("may", "june"):
        write(data / f"{name}.sql", INSERTS.replace(" t ", " sales.t "))
    tables = {result.table for result in workspace.lake("lake").load(data)}
    assert tables == {"data/sales/may.sql/t", "data/sales/june.sql/t"}


def test_hard_spaces_part_a_declaration_as_spaces_do(data):
    script = "CREATE TABLE t (id~integer~PRIMARY~KEY, voilà text);INSERT INTO t VALUES (1, 'a~b');"

    found = read_one(write(data / "pasted.sql", script.replace("~", "\xa0")))

    assert found.dataset.primary_key == ("id",)
    assert found.columns == {"id": [1], "voilà": ["a\xa0b"]}
