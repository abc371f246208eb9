"""JSON and XML."""

import json
from decimal import Decimal as D

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.model.datasets import DatasetKind
from leadline.sources.files import file
from leadline.sources.files.formats import records
from tests.support.files import write
from tests.support.reading import read_all, read_one

PAIR = {"id": [1, 2], "kind": ["a", "b"]}
RECORDS = [{"id": 1, "kind": "a"}, {"id": 2, "kind": "b"}]
LAST = '<r id="2" kind="b"/></a>'


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.json", json.dumps(RECORDS, indent=2).encode("utf-16")),
        ("t.json", lines(RECORDS).encode("utf-8-sig")),
        ("t.json", "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]"),
        ("t.json", "".join(json.dumps(record, indent=1) for record in RECORDS)),
        ("t.json", json.dumps({"next": "/page/2", "data": {"items": RECORDS}})),
        ("t.json", '{"id": {"0": 1, "1": 2}, "kind": {"0": "a", "1": "b"}}'),
        ("t.json", '{"columns": ["id", "kind"], "index": [0, 1], "data": [[1, "a"], [2, "b"]]}'),
        ("t.jsonl", json.dumps(RECORDS)),
        ("t.xml", '<?xml version="1.0" encoding="utf-16"?><a><r id="1" kind="a"/>' + LAST),
        ("t.log", lines(RECORDS).encode("utf-8-sig")),
        ("t.jsonl", lines(RECORDS).replace("\n", "", 1) + "\n"),
        ("t.json", json.dumps(PAIR)),
        ("t.json", '[["id", "kind"], [1, "a"], [2, "b"]]'),
        ("t.json", '{"values": [["id", "kind"], [1, "a"], [2, "b"]]}'),
        ("t.json", '[{"id": 1, "kind": "a", "id": 1}, {"id": 2, "kind": "b"}]'),
        ("t.xml", '<a><r><field name="id">1</field><field name="kind" value="a"/></r>' + LAST),
        ("t.xml", '<a xmlns="urn:x"><b><r id="1" kind="a"/><r id="2"><kind>b</kind></r></b></a>'),
    ],
)
def test_records_are_found_wherever_they_lie(data, name, content):
    assert read_one(write(data / name, content)).columns == PAIR


def test_nested_fields_are_dotted_and_lists_stay_aligned(data):
    rows = [
        {"at": {"x": 1.5}, "items": [{"sku": "a", "n": 1}, {"sku": "b"}], "tag": "x", "no": None},
        {"at": None, "items": [], "tag": ["y", "z"]},
    ]
    assert read_one(write(data / "t.jsonl", lines(rows))).columns == {
        "at.x": [D("1.5"), None],
        "items.sku": [["a", "b"], []],
        "items.n": [[1, None], []],
        "tag": [["x"], ["y", "z"]],
        "no": [None, None],
    }


def test_a_field_may_appear_or_become_a_list_late(data, monkeypatch):
    monkeypatch.setattr(records, "BATCH_RECORDS", 100)
    found = read_one(write(data / "t.jsonl", lines([{"a": 1}] * 300 + [{"a": [2], "b": True}])))
    assert found.table.to_pylist()[-2:] == [{"a": [1], "b": None}, {"a": [2], "b": True}]


@pytest.mark.parametrize(
    "keys", [["ann@x.example"], ["4711", "4712"], ["user_10023"], ["alice", "bob", "carol"]]
)
def test_keys_that_are_data_are_values_and_not_column_names(data, keys):
    found = read_one(write(data / "t.jsonl", lines({"n": 1, "by": {key: 5}} for key in keys)))
    assert list(found.columns) == ["n", "by.(key)", "by.*"]
    assert [str(own[0]) for own in found.columns["by.(key)"]] == keys


def test_half_a_surrogate_pair_may_name_the_records(data, workspace):
    write(data / "t.json", json.dumps({"a\ud800": RECORDS, "b": RECORDS}))
    workspace.scan(data, plugins=["profile"])
    assert {r.dataset.name: r.dataset.error for r in workspace.datasets()} == {
        "a?": None,
        "b": None,
    }


def test_records_under_their_own_keys_are_rows(data):
    found = read_one(write(data / "t.json", '{"alice": {"age": 3}, "bob": {"age": 4}}'))
    assert found.columns == {"(key)": ["alice", "bob"], "age": [3, 4]}


def test_people_as_keys_are_values(data):
    book = {"Ngozi Okonkwo": 5, "Aino Virtanen": 6, "Réka Szabó": 7}
    write(data / "a.json", json.dumps(book))
    write(data / "b.json", json.dumps({"id": 1, "scores": book}))
    write(data / "c.json", json.dumps({"Height": 1, "Width": 2, "Depth": 3}))
    assert {name: list(read.columns) for name, read in read_all(data).items()} == {
        "a": ["(key)", "value"],
        "b": ["id", "scores.(key)", "scores.*"],
        "c": ["Height", "Width", "Depth"],
    }


@pytest.mark.parametrize("record", [{"from": {"n": 1}, "to": {"n": 2}}, {"x": [1, 2], "y": [3, 4]}])
def test_each_element_of_an_array_is_one_row(data, record):
    assert len(read_one(write(data / "t.json", json.dumps([record] * 3))).table) == 3


def test_keys_that_recur_but_are_many_and_sparse_are_data(data):
    rows = [{"by": {f"user{chr(97 + n % 26)}": n}} for n in range(500)]
    assert list(read_one(write(data / "t.jsonl", lines(rows))).columns) == ["by.(key)", "by.*"]


def test_like_lists_under_their_own_keys_are_one_table(data):
    lists = {name: [{"n": 1}] for name in ("alice", "bob", "carol")}
    found = read_one(write(data / "t.json", json.dumps(lists)))
    assert found.columns == {"(key)": list(lists), "n": [1, 1, 1]}


def test_elements_of_another_kind_after_the_head_are_reported(data, monkeypatch):
    monkeypatch.setattr(file, "BLOCK_BYTES", 999)
    text = "<a>" + f'<r n="{"1" * 100}"/>' * 2000 + '<s n="2"/></a>'
    found = read_one(write(data / "t.xml", text))
    assert (len(found.table), found.lost_rows) == (2000, 1)


def test_each_list_of_an_envelope_is_a_table_and_its_other_text_a_document(data):
    envelope = {"owner": "ann@x.example", "parts": RECORDS, "sizes": [{"mm": 4}]}
    found = read_all(write(data / "t.json", json.dumps(envelope)))
    assert (found["parts"].columns, found["sizes"].columns) == (PAIR, {"mm": [4]})
    assert found["t (other text)"].columns["text"] == ["ann@x.example"]


def test_an_object_with_an_id_is_one_record(data):
    write(data / "a.json", json.dumps({"order_id": 7, "lines": RECORDS}))
    write(data / "b.xml", '<order id="7"><to>Ann</to><line id="1"/><line id="2"/></order>')
    found = read_all(data)
    assert found["a"].columns == {"order_id": [7], "lines.id": [[1, 2]], "lines.kind": [["a", "b"]]}
    assert found["b"].columns == {"id": [7], "to": ["Ann"], "line.id": [[1, 2]]}


def test_a_broken_line_is_reported_and_a_broken_array_is_an_error(data):
    write(data / "a.jsonl", '{"a": 1}\n{"a": \n{"a": 3}\n')
    write(data / "b.json", '[{"a": 1},\n{"a": 2}')
    write(data / "c.json", "[" * 100 + "]" * 100)
    write(data / "d.xml", "<a>\n<b>secret</a>")
    found = read_all(data)
    assert (found["a"].columns, found["a"].lost_rows) == ({"a": [1, 3]}, 1)
    assert "line 2" in found["a"].notes
    assert "cut short" in found["b"].dataset.error
    assert "deeper" in found["c"].dataset.error
    assert "line 2" in found["d"].dataset.error


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("// saved by hand\n" + json.dumps({"all": RECORDS}) + "\n", "line 1. It has a comment"),
        ('{\n"a": 1,\n/* old */ "b": 2}', "line 3. It has a comment"),
        ("```json\n[\n1]\n```", "line 1. It has the backticks"),
        (str(RECORDS), "line 1. It has a single quote"),
        ('{"a": [1,\n]}', "a comma is left over"),
    ],
)
def test_what_is_nearly_json_is_refused_with_the_cause(data, content, cause):
    assert cause in read_one(write(data / "t.json", content)).dataset.error


def test_a_comment_among_json_lines_is_reported_and_searched(data):
    found = read_all(write(data / "t.jsonl", "// by ann@x.example\n" + lines(RECORDS)))
    assert found["t"].columns == PAIR and "line 1" in found["t"].notes
    assert found["t (other text)"].columns["text"] == ["// by ann@x.example"]


def test_the_other_lines_of_a_log_are_a_document(data):
    found = read_all(write(data / "t.log", "Started by ann@x.example\n" + lines(RECORDS)))
    assert (found["t"].columns, found["t"].lost_rows) == (PAIR, 1)
    assert found["t (other text)"].columns["text"] == ["Started by ann@x.example"]


def test_a_long_array_is_read_across_blocks(data, monkeypatch):
    monkeypatch.setattr(file, "BLOCK_BYTES", 97)
    rows = [{"n": n, "word": "é" * (n % 50), "ok": True} for n in range(3000)]
    found = read_one(write(data / "t.json", json.dumps(rows, ensure_ascii=False)))
    assert found.table.to_pylist() == rows


def test_xml_text_stands_beside_attributes_and_entities_stay_unexpanded(data):
    secret = write(data / ".secret", "classified")
    text = f"""<!DOCTYPE a [<!ENTITY e SYSTEM "{secret.as_uri()}"><!ENTITY i "inner">]>
        <a><r><w unit="kg">4</w><say>x &e; &i; &amp;</say></r><r><w>5</w></r></a>"""
    found = read_one(write(data / "t.xml", text))
    assert found.columns == {"w": [4, 5], "w.unit": ["kg", None], "say": ["x &e; &i; &", None]}


def test_xml_outside_the_records_is_a_document(data):
    write(data / "a.xml", '<a><by>ann@x.example</by><r n="1"/><r n="2"/></a>')
    write(data / "b.xml", "<doc><p>Some <b>bold</b> words</p><p>More <i>here</i></p></doc>")
    found = read_all(data)
    assert found["a"].columns == {"n": [1, 2]}
    assert found["a (other text)"].columns["text"] == ["ann@x.example"]
    assert found["b"].dataset.kind is DatasetKind.DOCUMENT


WORDS = st.text("xyz", min_size=1).map(lambda word: f"w{word}")
VALUES = st.recursive(
    st.none() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc7"), inner),
    max_leaves=8,
)


def words_in(value):
    if isinstance(value, dict | list):
        return [
            w for v in (value.values() if isinstance(value, dict) else value) for w in words_in(v)
        ]
    return [value] if str(value).startswith("w") else []


@given(st.lists(st.fixed_dictionaries({"id": st.just(1), "v": VALUES}), min_size=1, max_size=6))
def test_every_value_of_any_record_stays_in_its_row(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(records, "BATCH_RECORDS", 3)
    found = read_one(write(tmp_path / "t.jsonl", lines(rows))).table.to_pylist()
    assert [sorted(words_in(row)) for row in found] == [sorted(words_in(row)) for row in rows]


def test_a_repeated_key_keeps_all_its_values(data):
    found = read_one(write(data / "t.json", '[{"to": "ann@x.example", "to": "-"}, {"to": "b"}]'))
    assert found.columns == {"to": [["ann@x.example", "-"], ["b"]]}


def test_lists_without_a_header_lose_no_row(data):
    found = read_one(write(data / "t.json", '[["Aino", "Virtanen"], ["Bo", "Lund"]]'))
    assert found.columns == {"value": [["Aino", "Virtanen"], ["Bo", "Lund"]]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.xml", '<a owner="ann@x.example"><r id="1" kind="a"/>' + LAST),
        ("t.xml", '<a><r id="1" kind="a"/><!-- <r kind="ann@x.example"/> -->' + LAST),
        (
            "t.xml",
            '<a><x><r id="1" kind="a"/>ann@x.example<r id="2" kind="b"/></x><y/></a>',
        ),
        ("t.json", json.dumps({"next": "/2?user=ann@x.example", "data": RECORDS})),
    ],
)
def test_an_address_around_the_records_is_searched(data, name, content):
    found = read_all(write(data / name, content))
    assert found["t"].columns == PAIR
    assert "ann@x.example" in "".join(found["t (other text)"].columns["text"])


def test_numbers_in_quotes_stay_text_with_a_note(data):
    found = read_one(write(data / "t.json", '[{"n": "1"}, {"n": "2"}]'))
    assert found.columns == {"n": ["1", "2"]} and "in quotes" in found.notes


def test_attributes_of_one_name_in_two_namespaces_keep_their_values(data):
    text = '<a xmlns:p="urn:p"><r id="a" p:id="b"/><r id="c" p:id="d"/></a>'
    assert read_one(write(data / "t.xml", text)).columns == {"id": [["a", "b"], ["c", "d"]]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<a>Lee & Sons</a>", "not escaped"),
        ("<a>\n&nbsp;</a>", "line 2. It has a `&`"),
        ("<a>Köln</a>".encode("cp1252"), "encoding"),
        ("<a/><a/>", "more than one"),
        ("<a><b>", "cut short"),
    ],
)
def test_what_is_nearly_xml_is_refused_with_the_cause(data, content, cause):
    assert cause in read_one(write(data / "t.xml", content)).dataset.error
