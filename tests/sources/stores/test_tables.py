"""Every format is read from a store as it is from disk."""

import gzip
import json
from pathlib import Path

import fastavro
import openpyxl
import pyarrow as pa
import pytest
from deltalake import write_deltalake
from pyarrow import orc

from leadline.sources.base import Address
from leadline.sources.files.dataset import FixedScope
from leadline.sources.files.source import FileSource
from tests.support.files import write, write_parquet
from tests.support.reading import read_dataset

pytestmark = pytest.mark.slow  # Each store is a server.

IDS = {"id": [1, 2]}
RECORDS = [{"id": 1}, {"id": 2}]
SERVED = [pytest.param(name, marks=pytest.mark.slow) for name in ("s3", "azure", "sftp", "smb")]


def write_every_format(folder):
    write(folder / "text.csv", "id\n1\n2\n")
    write(folder / "packed.csv.gz", gzip.compress(b"id\n1\n2\n"))
    write(folder / "array.json", json.dumps(RECORDS))
    write(folder / "tree.xml", '<a><b id="1"/><b id="2"/></a>')
    write_parquet(folder / "footed.parquet", **IDS)
    orc.write_table(pa.table(IDS), folder / "striped.orc")
    schema = {"type": "record", "name": "r", "fields": [{"name": "id", "type": "long"}]}
    with (folder / "blocks.avro").open("wb") as stream:
        fastavro.writer(stream, schema, RECORDS)
    book = openpyxl.Workbook()
    for row in ["id", "n"], [1, 5], [2, 6]:
        book.active.append(row)
    book.save(folder / "book.xlsx")
    for ids in [7], [1, 2]:
        write_deltalake(folder / "delta", pa.table({"id": ids}), mode="overwrite")
    for part in 1, 2:
        write_parquet(folder / f"parts/id={part}/p.parquet", n=[5])


@pytest.mark.parametrize("remote", ["gcs", "webhdfs", "onedrive", *SERVED], indirect=True)
def test_every_format_is_read_from_a_store(remote, tmp_path):
    write_every_format(folder := tmp_path / "formats")
    for path in filter(Path.is_file, folder.rglob("*")):
        remote.put(path.relative_to(folder).as_posix(), path.read_bytes())
    source = FileSource(Address(f"{remote.url}/", remote.password, remote.options))
    remote.opened.append(source)

    datasets = list(source.crawl(FixedScope(frozenset(), source="s")))

    found = {d.name: d.error or read_dataset(source, d).columns["id"] for d in datasets}
    names = "text packed array tree footed striped blocks Sheet delta parts"
    assert found == dict.fromkeys(names.split(), IDS["id"])
