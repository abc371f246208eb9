import gzip
import io
import pickle
import plistlib
import tarfile
import zipfile
from email.message import EmailMessage

import msgforge
import pytest

from leadline.model.datasets import DatasetKind
from leadline.model.reading import ReadLog, ReadRequest
from leadline.sources import limits
from tests.support.files import configure, run_sqlite, save_workbook, write, write_parquet
from tests.support.reading import crawl, read_all, read_one

SALES = b"id,total\n1,10\n2,20\n"
FEES = b"year,fee\n2023,40\n"


def zipped(files):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return saved.getvalue()


def tarred(files, mode="w"):
    with tarfile.open(fileobj=(saved := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return saved.getvalue()


def mailed(files):
    message = EmailMessage()
    message.set_content("See the figures.")
    for name, content in files.items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()


def in_apple_mail(files):
    message = mailed(files)
    return b"%-10d\n%s%s" % (len(message), message, plistlib.dumps({"flags": 1}))


def in_outlook(files):
    message = msgforge.Message(subject="Figures", html_body="<p>See the figures.</p>")
    for name, content in files.items():
        message.attach_bytes(name, content)
    return message.as_bytes()


MAILS = {"m.eml": mailed, "m.emlx": in_apple_mail, "m.msg": in_outlook}
ARCHIVES = {
    "export.zip": zipped,
    "export.tar": tarred,
    "export.tar.gz": lambda files: tarred(files, "w:gz"),
    "export.tgz": lambda files: tarred(files, "w:gz"),
    "export.tar.xz": lambda files: tarred(files, "w:xz"),
}


def months(folder="sales"):
    return {f"{folder}/2024-0{n}.csv": b"id,total\n%d,10\n" % n for n in (1, 2, 3)}


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_gives_what_its_folder_gives(data, tmp_path, name):
    folder = tmp_path / "export"
    write_parquet(folder / "stock.parquet", sku=["a", "b"])
    save_workbook(folder / "book.xlsx", fees=[["year", "fee"], [2023, 40]])
    run_sqlite(folder / "app.db", "create table users (id int); insert into users values (7)")
    others = {"notes.txt": b"Call Ann.", "old.csv.gz": gzip.compress(SALES), "._x.csv": b"\0"}
    for path, content in (months() | others).items():
        write(folder / path, content)
    files = {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*.*")}

    found = read_all(write(data / name, ARCHIVES[name](files)))

    expected = read_all(folder)
    assert set(found) == {"stock", "fees", "users", "notes", "old", "sales"}
    for name, each in expected.items():
        assert (found[name].dataset, found[name].table) == (each.dataset, each.table)


def test_an_archive_of_one_table_s_parts_is_named_without_its_extension(data):
    write(data / "sales.zip", zipped(months(".")))
    found = read_one(data)
    assert (found.dataset.name, found.columns["id"]) == ("sales", [1, 2, 3])


def test_an_archive_beside_what_was_unpacked_from_it_does_not_count_twice(data):
    write(data / "sales.zip", zipped(months(".")))
    for path, content in months().items():
        write(data / path, content)
    found = read_all(data)
    assert found["sales"].columns["id"] == [1, 2, 3]
    assert "is a copy" in found["2024-01"].notes


@pytest.mark.parametrize("name", MAILS)
def test_attached_tables_are_datasets_beside_their_mail(data, name):
    inner = zipped({"a/fees.csv": FEES, "b.txt": b"Hello."})
    write(data / name, MAILS[name]({"sales.csv": SALES, "more.zip": inner, "note.txt": b"Hello."}))
    found = {dataset.path: dataset.kind for dataset in crawl(data)[1]}
    assert found == {
        (name,): DatasetKind.DOCUMENT,
        (name, "sales.csv"): DatasetKind.FILE,
        (name, "more.zip", "a", "fees.csv"): DatasetKind.FILE,
    }
    assert read_all(data)["fees"].columns == {"year": [2023], "fee": [40]}


def test_reports_mailed_each_day_are_a_collection(data):
    mails = (mailed({"sales.csv": b"id,total\n%d,10\n" % n}) for n in (1, 2, 3))
    write(data / "in.mbox", b"".join(b"From a@example.org Mon 10:00\n" + m + b"\n" for m in mails))
    assert read_all(data)["sales"].columns["id"] == [1, 2, 3]


@pytest.mark.parametrize("name", ["export.zip", "export.tgz", *MAILS])
def test_a_split_of_a_member_can_be_sent_away(data, name):
    pack = (ARCHIVES | MAILS)[name]
    source, datasets = crawl(write(data / name, pack({"fees.csv": FEES, "sales.csv": SALES})))
    [split] = pickle.loads(pickle.dumps(source.splits(datasets[-1], ReadRequest())))
    assert next(source.read(split, ReadLog()))["total"].to_pylist() == ["10", "20"]


def test_names_cannot_leave_the_archive_or_hide_each_other(data):
    write(data / "x.zip", zipped({"../a.csv": SALES, "/a.csv": FEES, "b\\c.csv": FEES}))
    paths = [dataset.path[1:] for dataset in crawl(data)[1]]
    assert paths == [("a.csv",), ("a_2.csv",), ("b", "c.csv")]


@pytest.mark.parametrize("cut", [1024, 1100, 1540])
def test_a_tar_that_is_cut_short_keeps_its_whole_files_and_says_so(data, cut):
    found = read_all(write(data / "x.tar", tarred({"sales.csv": SALES, "fees.csv": FEES})[:cut]))
    assert found["sales"].columns["id"] == [1, 2]
    assert "cut short" in found["x"].dataset.error


def test_archives_past_a_limit_are_refused(data, monkeypatch):
    nested = SALES
    for _ in range(12):
        nested = zipped({"inner.zip": nested})
    write(data / "deep.zip", nested)
    bomb = zipped({f"{n}.csv": b"1\n" * 500_000 for n in range(3)})
    write(data / "large.zip", zipped({"a.zip": bomb, "b.zip": bomb}))
    monkeypatch.setattr(limits, "FREE_BYTES", 0)
    errors = " ".join(dataset.error for dataset in crawl(data)[1])
    assert "files within files" in errors and "500 times" in errors


def test_rules_reach_into_archives(data, workspace):
    write(data / "in/x.zip", zipped({"a/sales.csv": SALES, "b/fees.csv": FEES}))
    write(data / "in/y.zip", zipped({"one.csv": SALES, "two.csv": FEES}))
    configure(rules=[{"source": "data", "exclude_schemas": ["in/x.zip/b"], "exclude": ["y"]}])
    workspace.scan(data)
    assert [report.dataset.name for report in workspace.datasets()] == ["sales"]


def test_a_load_names_what_it_leaves_out(data, cli):
    write(data / "x.zip", zipped({"sales.csv": SALES, "memo.txt": b"Hello.", "ledger.bak": b"\1"}))
    said = " ".join(cli("load", data, "--to", "lake").err.split())
    assert "data/x.zip/memo.txt. It is a document" in said
    assert "data/x.zip/ledger.bak. No table was found" in said
