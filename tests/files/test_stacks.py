"""Tables that lie one below another."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import configure, save_workbook, write
from tests.support.reading import read_all

PARTS = [["id", "name", "stock"], [1, "bolt", 12], [2, "nut", 7]]
SHOPS = [["town", "opened"], ["York", 1999], ["Hull", 2004]]
STAFF = [["surname", "role"], ["Quispe", "clerk"], ["Szabó", "driver"]]
FRUIT = [["Pomme", "Poire", "Prune", "Figue"], [0.5, 1.5, 2.5, 3.5]]
MORE_PARTS = [[3, "screw", 1], [4, "pin", 2]]


def as_text(path, rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return write(path.with_suffix(".csv"), text.getvalue().encode("utf-16"))


def as_sheet(path, rows):
    save_workbook(path.with_suffix(".xlsx"), t=rows)
    return path.with_suffix(".xlsx")


def tables(path):
    found = {name: read for name, read in read_all(path).items() if "other text" not in name}
    assert not any(read.lost_rows for read in found.values())
    return {
        name: [list(read.columns), *map(list, zip(*read.columns.values(), strict=True))]
        for name, read in found.items()
    }


STACKED = {
    "wide above narrow": ([*PARTS, [], *SHOPS], [PARTS, SHOPS]),
    "narrow above wide": ([*SHOPS, [], [], *PARTS], [SHOPS, PARTS]),
    "with titles": (
        [["Parts"], *PARTS, [], ["Shops"], [], *SHOPS, [], ["Staff"], *STAFF],
        [PARTS, SHOPS, STAFF],
    ),
    "words that are not known": ([*PARTS, [], *FRUIT], [PARTS, FRUIT]),
    "totals of the first": ([*PARTS, ["Total", None, 19], [], *SHOPS], [PARTS, SHOPS]),
    "one header, two titles": (
        [["Ours"], *PARTS, [], ["Theirs"], PARTS[0], *MORE_PARTS],
        [PARTS, [PARTS[0], *MORE_PARTS]],
    ),
    "a gap": ([*PARTS, [], *MORE_PARTS], [[*PARTS, *MORE_PARTS]]),
    "a gap among words": ([*STAFF, [], *STAFF[1:]], [[*STAFF, *STAFF[1:]]]),
    "one header twice": ([*PARTS, [], PARTS[0], *MORE_PARTS], [[*PARTS, *MORE_PARTS]]),
    "a form above": ([["Holder", "Ann Lee"], ["Balance", 12], [], *PARTS], [PARTS]),
}


@pytest.mark.parametrize("save", [as_text, as_sheet])
@pytest.mark.parametrize("case", STACKED)
def test_each_table_is_a_dataset(data, save, case):
    rows, expected = STACKED[case]
    assert tables(save(data / "t", rows)) == dict(
        zip(("t", "t (2)", "t (3)"), expected, strict=False)
    )


def test_a_row_of_words_after_a_gap_is_no_header(data):
    rows = [["name", "maths"], ["Aino", 5], ["Réka", 4], [], ["Ngozi", "absent"]]
    assert list(tables(as_sheet(data / "t", [*rows, ["Bo", 3], ["Cy", 2]]))) == ["t"]


def test_the_pages_of_a_report_are_one_table(data):
    rows = [["Stock, page 1"], *PARTS, [], ["Stock, page 2"], PARTS[0], *MORE_PARTS]
    assert tables(as_sheet(data / "t", rows)) == {"t": [*PARTS, *MORE_PARTS]}


@pytest.mark.parametrize("save", [as_text, as_sheet])
def test_a_title_between_tables_is_searched(data, save):
    found = read_all(save(data / "t", [*PARTS, [], ["For ann@x.example"], *SHOPS]))
    assert "ann@x.example" in found["t (other text)"].columns["text"][0]


def test_tables_that_are_not_parted_are_named_in_a_note(data):
    late = as_text(data / "late", [*PARTS, *MORE_PARTS * 4000, [], *STAFF])
    beside = as_sheet(data / "t", [[*a, None, *b] for a, b in zip(PARTS, SHOPS, strict=True)])
    assert "a further table" in read_all(late)["late"].notes
    assert "side by side" in read_all(beside)["t"].notes


def test_a_series_of_files_gives_a_collection_for_each_table(data):
    for month in (1, 2, 3):
        as_text(data / f"report_{month}", [*PARTS, [], *SHOPS])
    assert {name: len(rows) for name, rows in tables(data).items()} == {
        "data": 7,
        "data (2)": 7,
    }


def test_a_rule_can_name_the_second_table(data, workspace):
    as_text(data / "t", [*PARTS, [], ["town", "day"], ["York", "02/01/2014"]])
    configure(rules=[{"source": "data", "dataset": "t (2)", "files": {"day_first": True}}])
    workspace.scan(data, plugins=["profile"])
    [second] = (report for report in workspace.datasets() if report.dataset.name == "t (2)")
    assert second.type_of("day") == "date"


CELLS = st.sampled_from([None, None, "id", "name", "Total", "x y", 1, 2024, "-"])


@given(st.lists(st.just([]) | st.lists(CELLS, max_size=3), max_size=14))
def test_no_cell_of_any_sheet_is_lost(tmp_path, rows):
    rows = [[f"w{n}w" if cell == "x y" else cell for cell in row] for n, row in enumerate(rows)]
    found = str([read.columns for read in read_all(as_sheet(tmp_path / "t", rows)).values()])
    planted = (cell for row in rows if "Total" not in row for cell in row if "w" in str(cell))
    assert all(cell in found for cell in planted)
