import pytest

from tests.support.files import write
from tests.support.reading import read_all, read_one

SHOPS = {"town": ["York", "no"], "zip": ["01234", None]}
RECORDS = {
    "a list": "- {town: York, zip: 01234}\n- town: no\n  zip: ~\n",
    "under a key": "shops:\n  - {town: York, zip: 01234}\n  - {town: no, zip: null}\n",
    "documents": "---\ntown: York\nzip: 01234\n---\ntown: no\nzip:\n",
    "merged": "- &a {town: York, zip: 01234}\n- {<<: *a, town: no, zip: ~}\n",
}
BOMB = "- &a0 {a: x}\n" + "".join(f"- &a{n + 1} {{a: [{f'*a{n},' * 9}]}}\n" for n in range(12))


@pytest.mark.parametrize("form", RECORDS)
def test_records_are_a_table_of_values_as_they_are_spelt(data, form):
    assert read_one(write(data / "t.yaml", RECORDS[form])).columns == SHOPS


@pytest.mark.parametrize("text", ["port: 80\ndb:\n  user: app\n", "a: {{ b }}: [", "", BOMB])
def test_other_yaml_is_a_document(data, text):
    assert read_one(write(data / "t.yml", text)).dataset.kind == "document"


def test_yaml_that_cannot_be_parsed_says_where(data):
    found = read_one(write(data / "t.yaml", "- town: York\n\tzip: 1\n- town: Hull\n"))
    assert found.dataset.kind == "document" and "not valid YAML, at line 2" in found.notes


def test_a_comment_is_searched(data):
    found = read_all(write(data / "t.yaml", "# ask ann@x.example\n" + RECORDS["a list"]))
    assert "ann@x.example" in found["t (other text)"].columns["text"][0]
