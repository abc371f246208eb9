"""Iceberg, Arrow, dBase, Access, SAS, SPSS and Stata."""

import gzip
import shutil
import sys
from datetime import date, datetime
from decimal import Decimal

import dbf
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

from leadline.model.errors import DatasetError
from leadline.sources import limits
from tests.support.files import write
from tests.support.reading import read_all, read_one

pytestmark = pytest.mark.slow

PEOPLE = {
    "id": [1, 2, 3],
    "name": ["Zoë", None, "Ann"],
    "born": [date(1980, 2, 3), None, date(1999, 12, 31)],
    "score": [1.5, None, 2.0],
}


def save_arrow(path, table, new=pa.ipc.new_file, **options):
    with new(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table)
    return path


@pytest.mark.parametrize("name", ["t.feather", "t.arrow", "t.ipc"])
@pytest.mark.parametrize("new", [pa.ipc.new_file, pa.ipc.new_stream])
def test_arrow(data, name, new):
    table = pa.table({**PEOPLE, "home": [{"town": "York"}, None, None]})
    found = read_one(save_arrow(data / name, table, new, compression="zstd"))
    assert found.columns == {**PEOPLE, "home.town": ["York", None, None]}


@pytest.mark.parametrize("codec", ["lz4", "zstd"])
def test_arrow_that_unpacks_too_far_is_refused_unread(data, monkeypatch, codec):
    monkeypatch.setattr(limits.BLOCK, "most", 2 << 20)
    path = save_arrow(data / "t.arrow", pa.table({"a": ["x" * (3 << 20)]}), compression=codec)
    with pytest.raises(DatasetError, match="blocks unpacks"):
        read_one(path)


@pytest.mark.filterwarnings("ignore:Feather V1")
def test_the_first_version_of_feather(data):
    feather.write_feather(pa.table(PEOPLE), data / "t.feather", version=1)
    assert read_one(data).columns == PEOPLE


# SAS, SPSS and Stata


def save_statistics(path, columns=PEOPLE, **options):
    pyreadstat, pandas = map(pytest.importorskip, ("pyreadstat", "pandas"))
    kind = path.suffix[1:].replace("xpt", "xport").replace("zsav", "sav")
    options |= {"compress": True} if path.suffix == ".zsav" else {}
    getattr(pyreadstat, f"write_{kind}")(pandas.DataFrame(columns), str(path), **options)
    return path


@pytest.mark.parametrize("name", ["t.sav", "t.zsav", "t.dta", "t.xpt"])
@pytest.mark.parametrize("in_chunks", [False, True])
def test_files_of_statistics_with_their_labels(data, monkeypatch, name, in_chunks):
    path = save_statistics(data / name, column_labels={"born": "Birthday"}, file_label="Wave 1")
    if in_chunks:
        monkeypatch.setattr("leadline.sources.files.formats.statistics._CHUNK_CELLS", 4)
        monkeypatch.setattr("leadline.sources.files.dataset.KEPT_BYTES", 0)

    found = read_one(path)

    assert found.columns == PEOPLE and found.table["id"].type == pa.int64()
    assert (found.dataset.comment, found.dataset.column("born").comment) == ("Wave 1", "Birthday")


def test_a_portable_file_of_spss(data):
    people = {name.upper(): own for name, own in PEOPLE.items()} | {"NAME": ["Zoe", None, "Ann"]}
    found = read_one(save_statistics(data / "t.por", people, column_labels={"BORN": "Birthday"}))
    assert found.columns == people
    assert found.dataset.column("BORN").comment == "Birthday"


def test_the_labels_of_codes_are_a_table_and_missing_codes_are_kept(data):
    labels = {"who": {1: "Ann Lee", 99: "Refused"}}
    options = {"variable_value_labels": labels, "missing_ranges": {"who": [99]}}
    found = read_all(save_statistics(data / "t.sav", {"who": [1, 99]}, **options))
    assert found["t"].columns == {"who": [1, 99]}
    assert found["t_labels"].columns["label"] == ["Ann Lee", "Refused"]


@pytest.mark.parametrize("name", ["t.sav", "t.dta"])
def test_a_file_of_statistics_that_is_cut_short_is_never_read_as_whole(data, name):
    path = save_statistics(data / name, {"id": range(500)})
    write(path, path.read_bytes()[:-900])
    try:
        found = read_one(path)
    except DatasetError as error:
        assert "cut short" in str(error)
    else:
        assert found.lost_rows or found.dataset.error


# dBase


def save_dbase(path, fields, rows, **options):
    with dbf.Table(str(path), fields, **options).open(dbf.READ_WRITE) as table:
        for row in rows:
            table.append(row)
    return path


def test_dbase_with_memos_and_deleted_rows_also_in_a_zip(data, tmp_path):
    fields = "zip C(5); name C(9); owes N(19,2); born D; paid L; story M"
    large = Decimal("1234567890123.25")
    rows = [("02035", "Zoë", large, date(1980, 2, 3), True, "long " * 200), ("9", "Gone"), ()]
    saved = save_dbase(data / "t.dbf", fields, rows, codepage="cp850")
    write(saved, saved.read_bytes().replace(b" 9    Gone", b"*9    Gone"))

    for path in (data, shutil.make_archive(tmp_path / "t", "zip", data)):
        found = read_one(path)
        assert [tuple(row.values()) for row in found.table.to_pylist()] == [rows[0], (None,) * 6]
        assert "deleted" in found.notes and not found.lost_rows

    (data / "t.dbt").unlink()
    assert "memo file" in read_one(data).notes


def test_nulls_of_visual_foxpro(data):
    rows = [(0, dbf.Null, Decimal("1.5")), (dbf.Null, datetime(2020, 1, 2, 3, 4, 5), 0)]
    path = save_dbase(data / "t.dbf", "n I null; at T null; owes Y", rows, dbf_type="vfp")
    assert read_one(path).columns == {
        "N": [0, None],
        "AT": [None, datetime(2020, 1, 2, 3, 4, 5)],
        "OWES": [Decimal("1.5"), 0],
    }


@pytest.mark.parametrize("named", [None, "UTF-8", "1251"])
def test_dbase_that_names_no_encoding_in_its_header(data, named):
    path = save_dbase(data / "t.dbf", "town C(12)", [("x" * 12,)])
    town = "Москва".encode("cp1251" if named == "1251" else "utf-8").ljust(12)
    write(path, path.read_bytes().replace(b"x" * 12, town))
    if named:
        write(data / "t.cpg", named)
    assert read_one(data).columns == {"TOWN": ["Москва"]}


def test_dbase_with_a_bad_date_that_is_cut_short(data):
    path = save_dbase(data / "t.dbf", "born D", [(date(1980, 2, n),) for n in (1, 2, 3)])
    content = path.read_bytes().replace(b"19800202", b"19800231")[:-4]
    found = read_one(write(data / "packed/t.dbf.gz", gzip.compress(content)))
    assert (found.columns, found.lost_rows) == ({"BORN": ["1980-02-01", "1980-02-31"]}, 1)


# Access


def test_access_with_its_keys_and_descriptions(data):
    access = pytest.importorskip("pyopenvba.access")
    database = access.AccessDatabase.create_new(data / "t.accdb")
    database.execute("create table people (id long primary key, name text(20), story memo)")
    database.execute(
        "create table orders (id long primary key, person long, total currency, placed datetime, "
        "paid bit, CONSTRAINT fk FOREIGN KEY (person) REFERENCES people (id))"
    )
    database.table("orders").add_column(access.ColumnSpec("rate", "Decimal", (9, 3)))
    people, orders = database.table("people"), database.table("orders")
    people.set_properties({"Description": "As they sign"}, column="name")
    people.insert_row({"id": 1, "name": "Zoë 東京", "story": "long " * 2000})
    people.delete_row(people.insert_row({"id": 2}))
    order = {"id": 5, "person": 1, "total": Decimal("12.5"), "placed": datetime(2020, 1, 2, 3)}
    orders.insert_row(order := order | {"paid": False, "rate": Decimal("0.005")})
    people.add_complex_column("tags", "Text")
    people = database.table("people")
    people.set_multi_values("tags", next(people.rows())["tags"], ["a", "b"])
    database.save()

    found = read_all(data)

    assert set(found) == {"people", "orders"}
    assert found["orders"].table.to_pylist() == [order]
    assert found["people"].table.to_pylist() == [
        {"id": 1, "name": "Zoë 東京", "story": "long " * 2000, "tags": '["a", "b"]'}
    ]
    declared = found["people"].dataset
    assert (declared.primary_key, declared.column("name").comment) == (("id",), "As they sign")
    assert found["orders"].dataset.foreign_keys[0].parent == declared.path


# Iceberg


@pytest.fixture
def catalog(tmp_path):
    pytest.importorskip("pyiceberg")
    from pyiceberg.catalog.memory import InMemoryCatalog

    with InMemoryCatalog("c", warehouse=(tmp_path / "warehouse").as_uri()) as catalog:
        catalog.create_namespace("shop")
        yield catalog


@pytest.fixture
def iceberg(catalog, tmp_path):
    """It has had rows deleted and a column renamed, and is partitioned."""
    rows = pa.table({"id": range(6), "town": ["York", "Le Puy/é"] * 3, "at": [{"x": 1}] * 6})
    table = catalog.create_table("shop.sales", rows.schema)
    with table.update_spec() as spec:
        spec.add_identity("town")
    table.append(rows)
    table.delete("id < 3")
    with table.update_schema() as schema:
        schema.rename_column("id", "number")
        schema.add_column("later", table.schema().find_type("town"), doc="Unfilled")
    return tmp_path / "warehouse/shop"


@pytest.mark.parametrize("is_zipped", [False, True])
def test_iceberg_is_its_current_snapshot_wherever_it_was_moved(iceberg, data, is_zipped):
    if is_zipped:
        shutil.make_archive(data / "copy", "zip", iceberg)
    else:
        shutil.copytree(iceberg, data / "copy")
    shutil.rmtree(iceberg)

    found = read_one(data)

    assert found.table.sort_by("number").to_pydict() == {
        "number": [3, 4, 5],
        "town": ["Le Puy/é", "York", "Le Puy/é"],
        "at.x": [1, 1, 1],
        "later": [None] * 3,
    }
    assert (found.dataset.name, found.dataset.column("later").comment) == (
        "sales",
        "Unfilled",
    )


def commit_deletes(table, content, rows):
    """PyIceberg writes no delete files, but has all the parts of a commit that adds one."""
    from pyiceberg import manifest
    from pyiceberg.table.update.snapshot import _FastAppendFiles
    from pyiceberg.typedef import Record

    class DeletesWriter(manifest.ManifestWriterV2):
        def content(self):
            return manifest.ManifestContent.DELETES

    class Commit(_FastAppendFiles):
        def new_manifest_writer(self, spec):
            output = self.new_manifest_output()
            return DeletesWriter(spec, table.schema(), output, self.snapshot_id, "null")

    location = f"{table.location()}/data/deletes.parquet"
    pq.write_table(pa.table(rows), location.removeprefix("file://"))
    deletes = manifest.DataFile.from_args(
        content=manifest.DataFileContent[content],
        file_path=location,
        file_format=manifest.FileFormat.PARQUET,
        partition=Record(),
        record_count=len(pa.table(rows)),
        file_size_in_bytes=len(table.io.new_input(location)),
        equality_ids=[1] if "id" in rows else None,
    )
    deletes.spec_id = 0
    with table.transaction() as transaction:
        kind = type(table.current_snapshot().summary.operation).APPEND
        with Commit(operation=kind, transaction=transaction, io=table.io) as commit:
            commit.append_data_file(deletes)


@pytest.fixture
def numbers(catalog):
    """An Iceberg table of two files. The first is longer than a batch."""
    table = catalog.create_table("shop.numbers", pa.schema({"id": pa.int64()}))
    table.append(pa.table({"id": range(200_000)}))
    table.append(pa.table({"id": range(200_000, 200_003)}))
    return table


def test_rows_that_iceberg_deletes_by_position_are_gone(numbers, tmp_path, data):
    long = next(t.file.file_path for t in numbers.scan().plan_files() if t.file.record_count > 3)
    gone = [0, 2, 199_999]
    commit_deletes(numbers, "POSITION_DELETES", {"file_path": [long] * 3, "pos": gone})
    shutil.move(tmp_path / "warehouse/shop", data / "moved")
    assert sorted(read_one(data).columns["id"]) == sorted({*range(200_003)} - {*gone})


def test_iceberg_that_deletes_by_value_is_refused(numbers, tmp_path):
    commit_deletes(numbers, "EQUALITY_DELETES", {"id": [2]})
    assert "equality deletes" in read_one(tmp_path / "warehouse/shop").dataset.error


def test_iceberg_that_lacks_a_live_file_is_an_error(iceberg):
    shutil.rmtree(iceberg / "sales/data/town=York")
    assert "is missing" in read_one(iceberg).dataset.error


@pytest.mark.parametrize(
    ("extra", "library", "name", "content"),
    [
        ("statistics", "pyreadstat", "t.dta", b"<stata_dta>"),
        ("access", "pyopenvba.access", "t.mdb", b"\0\1\0\0Standard Jet DB\0\1"),
        ("iceberg", "pyiceberg.expressions", "t/metadata/v1.metadata.json", b"{}"),
    ],
)
def test_a_missing_library_is_a_gap_that_names_its_extra(
    data, monkeypatch, cli, extra, library, name, content
):
    monkeypatch.delitem(sys.modules, f"leadline.sources.files.formats.{extra}", raising=False)
    monkeypatch.setitem(sys.modules, library, None)
    write(data / name, content)
    assert f"pip install '.[{extra}]'" in read_one(data).columns["problem"][0]
    assert f"[{extra}]" in cli("load", data, "--to", "lake", status=2).err


@pytest.mark.parametrize(
    ("name", "start", "reason"),
    [
        ("t.mdb", b"\0\1\0\0Standard Jet DB\0\0", "Access 97"),
        ("t.dbf", b"\x04\x7c\1\2", "dBase 7"),
        ("t.dbf", b"\x8c\x7c\1\2", "dBase 7"),
    ],
)
def test_a_version_that_is_not_read_is_a_gap_that_names_it(data, cli, name, start, reason):
    write(data / name, start.ljust(4096, b"\0"))
    assert reason in read_one(data).columns["problem"][0]
    assert reason in cli("load", data, "--to", "lake", status=2).err


@pytest.mark.parametrize(
    "content",
    [
        b"".join(name.ljust(30, b"\0") for name in [b"Maria", b"Garcia"] * 40),
        "Maria Garcia\0\1\2\3".encode("utf-16") * 9,
        b"header line\n" * 100 + bytes(range(128)) * 20,
    ],
    ids=["padded", "marked", "late"],
)
def test_bytes_that_are_not_text_are_not_searched(data, content):
    assert any(read_one(write(data / "ledger.bak", content)).columns["problem"])
