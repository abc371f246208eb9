"""Arrow reads a block of JSON as the walk would, or leaves it to the walk."""

import json
from random import Random

import pytest

from leadline.model.errors import DatasetError
from leadline.model.reading import ReadLog
from leadline.sources.files import file
from leadline.sources.files.formats import json as json_format
from leadline.sources.files.formats import json_blocks, json_stream
from leadline.sources.files.formats.json_blocks import BlockReader
from leadline.sources.files.formats.json_lines import line_blocks
from leadline.sources.files.formats.json_stream import DECODER
from leadline.sources.files.formats.records import RecordSchema
from tests.support.files import write
from tests.support.reading import read_batches, read_one

KNOWN = (
    r'{"n": 1, "t": "a", "b": true, "m": 1, "o": {"x": 1.0}, "l": [{"v": "a"}], "g": [[1]]}' "\n"
    r'{"m": "one", "e": {}}' "\n"
)  # fmt: skip


def walked(text, shape):
    return shape.flatten(list(next(line_blocks([text])).walk(ReadLog())))


def known_shape():
    shape = RecordSchema()
    walked(KNOWN.encode(), shape)
    return shape


def flattened(text, shape):
    return BlockReader.of(shape).read(next(line_blocks([text])))


def values(arrays):
    return {path: (array.type, array.to_pylist()) for path, array in arrays.items()}


@pytest.mark.parametrize(
    "line",
    [
        '{"n": -0, "o": {"x": 1.50}, "g": [[1E+5, -2e-3], [], null, [null]]}',
        '{"n":123456789012345678901234567890,"b":false,"l":[null,{},{"v":"2024-01-01"}]}',
        r'{"t": "5 \" 6 \\", "n": 7, "m": "\\\"8", "o": null, "l": []}',
        r'{"t": "é\u00e9\ud83d\ude00\n", "l": null, "b": null}' "\r",
        "{}",
        '{"e": {}}',
        "",
    ],
)
def test_it_gives_what_the_walk_gives(line):
    text = f"{line}\n{KNOWN}{line}\n".encode()
    assert values(flattened(text, known_shape())) == values(walked(text, known_shape()))


@pytest.mark.parametrize(
    "line",
    [
        *(f'{{"n": {n}}}'.encode() for n in ("01", "1.", "+1", "1/2", "NaN", '"1"', "true", "[1]")),
        b'{"t": 1}',
        b'{"new": 1}',
        b'{"n": 1, "n": 2}',
        b'{"o": {"x": null, "x": 2}}',
        b'{"n": 1} {"n": 2}',
        b'{"n": 1,\n"t": "a"} {"n": 2}',
        b'{"n": 1,\r"t": "a"}',
        b"null",
        b'{"e": {"x": 1}}',
        b'{"e": "x"}',
        b'{"n": 1e, "m": 2}',
        b'{"n": 1 2}',
        b'{"t": "\xff"}',
        b'{"t": "open}',
        rb'{"t": "\udc00"}',
        rb'{"m": "\u007f1"}',
        b'{"g": ' + b"[" * 100_000 + b"}",
    ],
    ids=lambda line: repr(line[:30]),
)
def test_what_is_new_or_irregular_is_left_to_the_walk(line):
    assert flattened(KNOWN.encode() + line + b"\n", known_shape()) is None


def test_damaged_lines_are_never_read_otherwise_than_by_the_walk():
    chance = Random(1)
    for _ in range(400):
        line = list(KNOWN.splitlines()[0])
        at = chance.randrange(len(line))
        line[at : at + chance.randrange(3)] = chance.choice('"\\{}[],:-.e1 \n\0')
        text = f"{KNOWN}{''.join(line)}\n".encode()
        if found := flattened(text, known_shape()):
            DECODER.decode("".join(line))
            assert values(found) == values(walked(text, known_shape()))


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(json_format, "_LONG_BYTES", 0)
    monkeypatch.setattr(json_blocks, "BATCH_RECORDS", 10)
    monkeypatch.setattr(json_stream, "PIECE", 200)
    monkeypatch.setattr(file, "HEAD_BYTES", 500)
    monkeypatch.setattr(file, "BLOCK_BYTES", 500)


def test_a_long_file_keeps_its_order_and_its_late_fields(tmp_path, small_blocks):
    lines = [json.dumps({"id": n} | ({"late": "x"} if n == 700 else {})) for n in range(900)]
    lines[800:800] = ["{"]
    lines[400:400] = ["", ""]
    found = read_one(write(tmp_path / "t.jsonl", "\n".join(lines)))
    assert found.columns == {
        "id": list(range(900)),
        "late": ["x" if n == 700 else None for n in range(900)],
    }
    assert "line 803" in found.notes and "Empty rows skipped: 2" in found.notes


LONG_FORMS = {
    "array": lambda records: json.dumps(records, ensure_ascii=False),
    "indented": lambda records: json.dumps(records, indent=1),
    "envelope": lambda records: json.dumps({"all": {"found": records}, "count": 1}, indent=1),
    "values": lambda records: "".join(json.dumps(record, indent=1) for record in records),
}


@pytest.mark.parametrize("form", LONG_FORMS)
def test_long_arrays_are_read_in_blocks_too(tmp_path, small_blocks, monkeypatch, form):
    texts = ["é}, {", 'a "[" \\', "]", "7"]
    records = [{"id": n, "t": texts[n % 4], "in": {"l": [n, 1]}} for n in range(400)]
    records[300]["late"] = True
    read, own = [], BlockReader.read
    monkeypatch.setattr(BlockReader, "read", lambda *a: read.append(found := own(*a)) or found)
    found = read_one(write(tmp_path / "t.json", LONG_FORMS[form](records)))
    assert found.table.to_pylist() == [
        {"id": r["id"], "t": r["t"], "in.l": r["in"]["l"], "late": r.get("late")} for r in records
    ]
    assert sum(map(bool, read)) > len(read) / 2


def test_a_damaged_array_is_read_as_the_walk_reads_it(tmp_path, small_blocks, monkeypatch):
    def result(path, long_bytes):
        monkeypatch.setattr(json_format, "_LONG_BYTES", long_bytes)
        try:
            return [row for batch in read_batches(path) for row in batch.to_pylist()]
        except DatasetError:
            return None

    chance = Random(1)
    whole = json.dumps([{"id": n, "t": "a"} for n in range(260)], indent=0)
    for _ in range(40):
        at = chance.randrange(len(whole) * 4 // 5, len(whole))
        patch = chance.choice(["", "null,", *'"\\{}[],:1'])
        path = write(tmp_path / "t.json", whole[:at] + patch + whole[at + chance.randrange(3) :])
        assert result(path, 0) == result(path, 10**9)


def test_keys_that_turn_out_to_be_data_lose_no_value(tmp_path, small_blocks, monkeypatch):
    monkeypatch.setattr(json_blocks, "BATCH_RECORDS", 1000)
    users = ["ann"] * 30 + [f"user{letter}" for letter in "abcdefghijklmnop"] + ["ann"] * 200
    lines = (json.dumps({"by": {user: 1}}) for user in users)
    found = read_one(write(tmp_path / "t.jsonl", "\n".join(lines)))
    assert found.columns["by.(key)"] == [[user] for user in users]
