"""What holds for every store."""

import json
import os
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from leadline.model.errors import LeadlineError, SourceError
from tests.support.files import bytes_under, configure, write_parquet

SERVED = [
    pytest.param(n, marks=pytest.mark.slow) for n in ("s3", "azure", "data_lake", "sftp", "smb")
]
STORES = ["disk", "hdfs", "gcs", "webhdfs", "onedrive", "sharepoint", *SERVED]
pytestmark = [pytest.mark.slow, pytest.mark.parametrize("remote", STORES, indirect=True)]

FILES = {
    "a.txt": b"first",
    "empty": b"",
    "odd/Zoë & co #1 100%25 [x]+.txt": b"odd",
    "odd/k=v #2/deep/b.txt": b"deep",
    **{f"many/{n}.txt": b"%d" % n for n in range(5)},
}


def fill(remote):
    for path, content in FILES.items():
        remote.put(path, content)


def test_every_file_is_listed_and_read(remote):
    fill(remote)
    store = remote.store()
    assert not store.is_file()
    assert sorted((f.path, f.size) for f in store.walk()) == sorted(
        (path, len(content)) for path, content in FILES.items()
    )
    for path, content in FILES.items():
        with store.open(path) as file:
            assert file.read() == content
    entered = store.walk(lambda folder: folder not in ("many", "odd/k=v #2"))
    assert sum(1 for _ in entered) == 3


def test_the_root_may_be_a_folder_or_a_file(remote):
    fill(remote)
    assert [file.path for file in remote.store("many/").walk()] == [f"{n}.txt" for n in range(5)]
    store = remote.store("many/3.txt")
    assert store.is_file()
    assert [store.name] == [file.path for file in store.walk()] == ["3.txt"]
    with store.open("3.txt") as file:
        assert file.read() == b"3"


def test_the_version_follows_the_content(remote):
    remote.put("a", b"one")
    store = remote.store()
    (before,) = store.walk()
    assert list(store.walk()) == [before]
    with store.open("a") as file:
        assert file.read() == b"one"
    remote.put("a", b"two")
    (after,) = store.walk()
    assert after.version != before.version
    with store.open("a") as file:
        assert file.read() == b"two"


def test_a_copy_seeks_on_many_threads(remote):
    content = random.Random(0).randbytes(3_000_000)
    remote.put("big", content)
    original = remote.store()
    list(original.walk())
    remote.opened.append(store := pickle.loads(pickle.dumps(original)))

    def piece(start):
        with store.open("big") as file:
            file.seek(start - len(content), os.SEEK_END)
            return file.read(400_000)

    starts = range(2_999_990, 0, -333_333)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(piece, starts)) == [content[n : n + 400_000] for n in starts]


def test_what_is_missing_is_an_error(remote):
    fill(remote)
    with pytest.raises(SourceError, match="does not exist"):
        list(remote.store("nowhere").walk())
    with pytest.raises((LeadlineError, FileNotFoundError)):
        remote.store().open("nothing.txt")


def test_a_scan(remote, cli, home, tmp_path):
    table = write_parquet(tmp_path / "t.parquet", id=list(range(50)))
    remote.put("in/orders.parquet", table.read_bytes())
    remote.put("in/people.csv", b"id,town\n1,Oslo\n2,Rome\n")
    remote.put("in/memo.txt", b"Please write to jane.doe@gmail.com about it.")
    source = {"url": f"{remote.url}/in", "password": remote.password, "options": remote.options}
    configure(sources={"far": source})
    printed = cli("scan", "far")
    datasets = {d["name"]: d for d in cli.json("export", "--format", "json")["datasets"]}
    assert (datasets["orders"]["rows"], datasets["people"]["rows"]) == (50, 2)
    assert [domain["name"] for domain in datasets["memo"]["domains"]] == ["email"]
    kept = bytes_under(home / ".leadline") + json.dumps([printed.out, printed.err]).encode()
    assert b"dummy-" not in kept
