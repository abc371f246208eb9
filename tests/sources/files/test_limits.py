"""Input past a limit is refused, and no damage makes a reader fail in words that are not ours."""

import gzip
import json
import random

import fastavro
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from deltalake import write_deltalake
from pyarrow import orc

from leadline.model.errors import DatasetError
from leadline.sources import limits
from leadline.sources.files import file
from leadline.sources.files.formats import json_stream
from tests.sources.documents.reading import read
from tests.sources.files.workbooks import ods, xlsb
from tests.support.files import save_workbook, write, write_parquet
from tests.support.reading import read_batches

LONG = "x" * 200_000
DEEP = limits.NESTING.most + 1


@pytest.mark.parametrize(
    ("name", "content", "refusal"),
    [
        ("t.csv", "a,b\n" + "1,2\n" * 200 + f"1,{LONG}", "record is larger"),
        ("t.csv", LONG, "record is larger"),
        ("t.jsonl", '{"a": 1}\n' * 9 + f'{{"a": "{LONG}"}}', "record is larger"),
        ("t.json", f'[{{"a": "{LONG}"}}]', "record is larger"),
        ("t.xml", '<a><r n="1"/><r>' + "<v>1</v>" * 25_000 + "</r></a>", "record is larger"),
        ("t.json", '{"a":' * DEEP + "1" + "}" * DEEP, "deeper"),
        ("t.json", "[" * 100_000, "deeper"),
        ("t.xml", "<a>" * 80 + "1" + "</a>" * 80, "deeper"),
        ("t.csv", "a," * 50 + "a\n", "columns"),
        ("t.json", json.dumps([dict.fromkeys((f"k{n}" for n in range(51)), 1)]), "columns"),
        ("t.csv.gz", gzip.compress(b"a,b\n" + b"1,2\n" * 500_000), "unpacks"),
    ],
    ids=lambda value: str(value)[:8],
)
def test_text_past_a_limit_is_refused(data, monkeypatch, name, content, refusal):
    monkeypatch.setattr(file, "BLOCK_BYTES", 9999)
    monkeypatch.setattr(limits.RECORD, "most", 10_000)
    monkeypatch.setattr(limits.COLUMNS, "most", 50)
    monkeypatch.setattr(limits, "FREE_BYTES", 0)
    monkeypatch.setattr(limits, "MAX_EXPANSION", 200)
    with pytest.raises(DatasetError, match=refusal):
        list(read_batches(write(data / name, content)))


def test_a_schema_past_a_limit_is_refused(data, monkeypatch):
    monkeypatch.setattr(limits.COLUMNS, "most", 2)
    monkeypatch.setattr(limits.NESTING, "most", 2)
    with pytest.raises(DatasetError, match="columns"):
        list(read_batches(write_parquet(data / "a.parquet", one=[1], too=[1], many=[1])))
    with pytest.raises(DatasetError, match="deeper"):
        list(read_batches(write_parquet(data / "b.parquet", deep=[[[[1]]]])))


@pytest.mark.parametrize("stray", ["XFD1048576", "ALM90000", "Z1048576"])
def test_a_sheet_past_its_limit_is_refused(data, stray):
    book = save_workbook(data / "t.xlsx", S=[["id"]])
    book["S"][stray] = "stray"
    book.save(data / "t.xlsx")
    with pytest.raises(DatasetError, match="million empty cells"):
        list(read_batches(data))


def test_far_cells_that_only_have_a_format_span_nothing(data):
    book = save_workbook(data / "t.xlsx", S=[["id"], [1]])
    book["S"]["XFD1048576"].number_format = "0.0"
    book.save(data / "t.xlsx")
    assert [batch.to_pydict() for batch in read_batches(data)] == [{"id": ["1"]}]


def ods_cell(attributes, inside="", repeats=1):
    repeated = f'table:number-columns-repeated="{repeats}"'
    return f"<table:table-cell {repeated} {attributes}>{inside}</table:table-cell>"


TEXT, NUMBER = 'office:value-type="string"', 'office:value-type="float" office:value="1"'
SMALL_BOOKS = {
    "texts.ods": ods((9000, ods_cell(TEXT, f"<text:p>{LONG}</text:p>"))),
    "values.ods": ods((9000, ods_cell(f'{TEXT} office:string-value="{LONG}"'))),
    "spaces.ods": ods((1, ods_cell(TEXT, '<text:p><text:s text:c="2000000000"/></text:p>'))),
    "numbers.ods": ods((90_000, ods_cell(NUMBER, repeats=1000))),
    "stray.ods": ods(
        (1, ods_cell(NUMBER)), (90_000, ods_cell("")), (1, ods_cell(NUMBER, repeats=1000))
    ),
    "texts.xlsb": xlsb(dict.fromkeys(((row, 0) for row in range(900)), LONG)),
    "stray.xlsb": xlsb({(0, 0): 1, (90_000, 1000): 2}),
}


@pytest.mark.parametrize("name", SMALL_BOOKS)
def test_a_small_workbook_that_would_take_gigabytes_is_refused(data, name):
    with pytest.raises(DatasetError, match="limit of"):
        list(read_batches(write(data / name, SMALL_BOOKS[name])))


def test_a_far_row_and_a_far_column_count_though_no_cell_has_both(data):
    book = openpyxl.Workbook()
    book.active["A99999"] = book.active["ZZ1"] = 1
    book.save(data / "stray.xlsx")

    with pytest.raises(DatasetError, match="limit of"):
        list(read_batches(data / "stray.xlsx"))


RECORDS = [{"id": n, "to": {"name": "secret"}, "tags": ["secret", None]} for n in range(3)]


def save_avro(path):
    to = {"type": "record", "name": "to", "fields": [{"name": "name", "type": "string"}]}
    types = {"id": "long", "to": to, "tags": {"type": "array", "items": ["null", "string"]}}
    fields = [{"name": name, "type": kind} for name, kind in types.items()]
    with path.open("wb") as stream:
        schema = {"type": "record", "name": "row", "fields": fields}
        fastavro.writer(stream, schema, RECORDS, sync_marker=bytes(16))
    return path


def save_delta(folder):
    write_deltalake(folder, pa.table({"id": [1], "day": ["secret"]}), partition_by=["day"])
    return folder / "_delta_log" / f"{0:020}.json"


SAMPLES = {
    "array": lambda data: write(data / "t.json", json.dumps(RECORDS)),
    "envelope": lambda data: write(data / "t.json", json.dumps({"by": "secret", "all": RECORDS})),
    "lines": lambda data: write(data / "t.jsonl", "\n".join(map(json.dumps, RECORDS))),
    "xml": lambda data: write(data / "t.xml", "<a>" + '<r id="1"><to>secret</to></r>' * 3 + "</a>"),
    "stacked": lambda data: write(
        data / "t.csv", 'id,name\n1,"secret"\n\nTitle\ncode,no\n="1",2\n'
    ),
    "framed": lambda data: write(data / "t.txt", "|id|name|\n|---|---|\n|1|secret|\n|2|x|\n"),
    "avro": lambda data: save_avro(data / "t.avro"),
    "delta": lambda data: save_delta(data / "t"),
}


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_damaged_file_gives_rows_or_an_error_that_quotes_nothing(data, sample):
    path, chance = SAMPLES[sample](data), random.Random(sample)
    whole = path.read_bytes()
    assert list(read_batches(data))
    for _ in range(60):
        at, length = chance.randrange(len(whole)), chance.choice([0, 1, 1, 4, len(whole)])
        patch = chance.choice([b"", chance.randbytes(1), bytes([chance.choice(whole)])])
        write(path, whole[:at] + patch + whole[at + length :])
        try:
            for batch in read_batches(data):
                batch.validate(full=True)
        except DatasetError as error:
            assert "secret" not in str(error)


def test_only_long_cells_count_as_unpacked(monkeypatch):
    monkeypatch.setattr(limits, "FREE_BYTES", 0)
    short, long = (pa.record_batch({"a": ["x" * size] * 100}) for size in (1000, 2000))
    assert list(limits.metered([short] * 9, size=1)) == [short] * 9
    with pytest.raises(DatasetError, match="500 times"):
        list(limits.metered([long], size=1))


def parquet_with_a_long_field(path):
    pq.write_table(pa.table({"a": ["x" * 100_000]}), path, compression="zstd")


def parquet_that_repeats_a_long_text(path):
    column = pa.DictionaryArray.from_arrays([0] * 5000, ["x" * 5000])
    pq.write_table(pa.table({"a": column}), path, store_schema=False)


def orc_that_repeats_a_long_text(path):
    orc.write_table(
        pa.table({"a": ["x" * 5000] * 200}),
        path,
        compression="zstd",
        dictionary_key_size_threshold=1,
    )


def workbook_that_shares_a_long_text(path):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write_column(0, 0, ["x" * 30_000] * 300)


def avro_with(kind, value, codec):
    schema = {"type": "record", "name": "row", "fields": [{"name": "a", "type": kind}]}

    def save(path):
        with path.open("wb") as stream:
            fastavro.writer(stream, schema, [{"a": value}], codec)

    return save


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.parquet", parquet_with_a_long_field),
        ("b.parquet", parquet_that_repeats_a_long_text),
        ("a.orc", orc_that_repeats_a_long_text),
        ("a.xlsx", workbook_that_shares_a_long_text),
        ("a.avro", avro_with("string", LONG, "deflate")),
        ("b.avro", avro_with({"type": "array", "items": "null"}, [None] * 200, "null")),
    ],
)
def test_a_small_file_that_unpacks_too_far_is_refused(data, monkeypatch, name, save):
    monkeypatch.setattr(limits, "FREE_BYTES", 0)
    monkeypatch.setattr(limits.RECORD, "most", 10_000)
    monkeypatch.setattr(limits.BLOCK, "most", 100_000)
    monkeypatch.setattr(limits.ITEMS, "most", 100)
    save(data / name)
    with pytest.raises(DatasetError, match="limit of"):
        list(read_batches(data))
    if name != "a.xlsx":  # A document has a budget of its own for that.
        assert "limit of" in read(name, (data / name).read_bytes()).problems["document"]


@pytest.mark.parametrize("codec", ["null", "deflate", "bzip2", "xz", "snappy"])
@pytest.mark.parametrize("items", ["null", "long"])
def test_avro_within_the_limits_is_read(data, codec, items):
    value = [None, None] if items == "null" else [1, 2]
    avro_with({"type": "array", "items": items}, value, codec)(data / "t.avro")
    assert [batch.to_pylist() for batch in read_batches(data)] == [[{"a": value}]]


MANY = [{"n": str(n), "word": f"w{n}"} for n in range(1200)]
OBJECTS = {
    "envelope": {"count": 1200, "found": {"items": MANY}},
    "keyed": {f"user-{n:05}": record for n, record in enumerate(MANY)},
    "split": {"columns": ["n", "word"], "data": [list(record.values()) for record in MANY]},
    "columns": {key: dict(enumerate(record[key] for record in MANY)) for key in MANY[0]},
    "lists": {key: [record[key] for record in MANY] for key in MANY[0]},
}


@pytest.mark.parametrize("form", OBJECTS)
def test_one_json_object_is_read_a_record_at_a_time(data, monkeypatch, form):
    monkeypatch.setattr(json_stream, "PIECE", 500)
    monkeypatch.setattr(limits.RECORD, "most", 3000)
    batches = read_batches(write(data / "t.json", json.dumps(OBJECTS[form])))
    assert [row for batch in batches for row in batch.select(["n", "word"]).to_pylist()] == MANY
