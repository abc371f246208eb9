"""An edit of the settings file changes the lines that it is about, and no others."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from leadline.model.errors import SettingsError
from leadline.settings.file import editing, parse
from leadline.settings.rewriting import Draft
from leadline.settings.yaml_syntax import one_line

FILE = """\
# Ours.
rules:
  # The first.
  - source: crm  # beside
    sample: {random: 500}  # enough
    # incremental: false

  # The second.
  - dataset: orders
    load:
      query: |
        select 1
        # no comment
  # The third.
  - dataset: orders
    exclude:
    - a  # old
    - b

# What the business says.
glossary:
  Churn:
  # Who pays.
  Buyer: {definition: '#1'}
# The end.
"""


def edited(change, text=FILE):
    path = Path("leadline.yaml")
    path.write_bytes(text.encode())
    with editing(path, lambda _: None) as document:
        change(document)
    return path.read_bytes().decode()


def between(start, end):
    return FILE[FILE.index(start) : FILE.index(end)]


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        (lambda d: None, "", ""),
        (lambda d: d["rules"].pop(1), between("  # The second", "  # The third"), ""),
        (lambda d: d["rules"].pop(), between("  # The third", "\n# What"), ""),
        (lambda d: d["rules"][0].pop("sample"), "    sample: {random: 500}  # enough\n", ""),
        (lambda d: d["rules"][0].pop("source"), "source: crm  # beside\n    ", ""),
        (lambda d: d["rules"][0].update(sample="all"), "{random: 500}", "all"),
        (lambda d: d["rules"][0]["sample"].update(random=7), "500", "7"),
        (lambda d: d["rules"][2]["exclude"].append("c"), "    - b\n", "    - b\n    - c\n"),
        (lambda d: d["rules"].append({"a": 1, "b": 2}), "- b\n", "- b\n  - a: 1\n    b: 2\n"),
        (lambda d: d["rules"][1]["load"].update(a=1), "no comment\n", "no comment\n      a: 1\n"),
        (lambda d: d["glossary"].pop("Churn"), "  Churn:\n", ""),
        (lambda d: d["glossary"].update(Churn={"a": 1}), "Churn:\n", "Churn:\n    a: 1\n"),
        (lambda d: d["glossary"].update(P=d["glossary"].pop("Buyer")), "Buyer", "P"),
        (lambda d: d["glossary"].clear(), between("glossary:", "# The end"), "glossary: {}\n"),
        (lambda d: d.pop("glossary"), between("glossary:", "# The end"), ""),
        (lambda d: d.update(web={"sql": False}), "# The end", "web:\n  sql: false\n# The end"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_lines_of_the_change_differ(change, old, new, newline):
    expected = FILE.replace(old, new).replace("\n", newline)

    assert edited(change, FILE.replace("\n", newline)) == expected


def test_of_two_equal_rules_the_one_that_is_deleted_loses_its_comment():
    text = "rules:\n# one\n- a: 1\n# two\n- a: 1\n"

    assert edited(lambda d: d["rules"].pop(0), text) == "rules:\n# two\n- a: 1\n"


def test_an_alias_is_changed_alone_and_what_it_stands_for_is_not_changed_under_it():
    text = "a: &shared\n  x: 1\nb: *shared\nc:\n  <<: *shared\n"

    assert edited(lambda d: d["b"].update(x=2), text) == text.replace("b: *shared", "b:\n  x: 2")
    assert edited(lambda d: d["c"].update(x=2), text) == f"{text}  x: 2\n"
    with pytest.raises(SettingsError, match="anchor"):
        edited(lambda d: d["a"].update(x=2), text)


texts = st.text("ab #:-\n'é{", max_size=5)
values = st.recursive(
    st.none() | st.booleans() | st.integers(2, 4) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)


@given(st.lists(st.dictionaries(st.sampled_from(["rules", "a"]), values, min_size=1), max_size=4))
def test_any_content_can_follow_any_other(contents):
    text = FILE
    for content in contents:
        draft = Draft(text, parse(text, Path()))
        draft.document.clear()
        draft.document.update(content)
        text = draft.text()

        assert parse(text, Path()) == content
        assert text.startswith("# Ours.\n") and "# The end.\n" in text


@pytest.mark.parametrize(
    "text",
    [
        *("no", "y", "1:30", "010", "0o17", "0x1F", "1_000", "1e3", "-.5", "1.", ".inf", "~"),
        *("TRUE", "2024-02-29", "2024-02-29 10:00:00", "1.2.3", "a://b:5/c?d=e", "a?b", "C:\\x"),
    ],
)
def test_a_value_is_read_as_another_reader_of_yaml_1_2_reads_it(text):
    line = f"value: [{text}]"

    assert repr(parse(line, Path())) == repr(YAML(typ="safe", pure=True).load(line))


@given(st.lists(st.text("ab01e ?:-#'é{*&!%@|,.\n\x85", max_size=4)))
def test_any_text_on_one_line_is_read_back(given):
    line = f"value: {one_line(given)}"

    assert "\n" not in line and parse(line, Path()) == {"value": given}


def test_endless_nesting_is_refused():
    with pytest.raises(SettingsError, match="not valid YAML"):
        parse("a: " + "[" * 100_000, Path())
