"""Tables on a terminal of 80 columns."""

import pytest
from rich.console import Console

from leadline.cli import terminal
from leadline.cli.places import place


@pytest.fixture(autouse=True)
def narrow(monkeypatch):
    monkeypatch.setattr(terminal, "console", lambda: Console(width=80))


def test_the_name_of_a_row_stays_whole(capsys):
    name = "exports/hr/staff-of-the-north.xlsx/Staff"

    terminal.table(("Dataset", "Kind", "Why"), [(name, "collection", "a long reason " * 4)])

    assert name in capsys.readouterr().out


def test_no_column_of_a_wide_table_is_lost(capsys):
    cells = [f"v{n:02}" for n in range(40)]

    terminal.table([f"c{n}" for n in range(40)], [cells])

    assert capsys.readouterr().out.split()[40:] == cells


def lines(capsys):
    return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()[1:]]


def test_a_source_and_an_extension_are_said_once(capsys):
    rows = [
        (place("shop/orders.csv", ["buyer"]), place("crm/public/people", ["id"])),
        (place("shop/lines.csv", ["order"]), place("shop/orders.csv", ["id"])),
        (place("crm/public/calls"), place("crm/public/people")),
    ]

    terminal.table(("From", "To"), rows)

    assert lines(capsys) == [
        "shop/*.csv",
        "orders (buyer) crm/public/people (id)",
        "lines (order) orders (id)",
        "crm/public/calls crm/public/people",
    ]


def test_an_extension_that_tells_files_apart_stays(capsys):
    terminal.table(("Dataset",), [(place(f"drive/hr/staff.{kind}"),) for kind in ("csv", "pdf")])

    assert lines(capsys) == ["drive/hr/*", "staff.csv", "staff.pdf"]


def test_no_header_or_count_is_cut_in_two(capsys):
    terminal.table(("Name", "last_modified", "Rows"), [("a " * 40, "b" * 90, 10**15)])

    assert {"last_modified", f"{10**15:,}"} <= set(capsys.readouterr().out.split())


def test_a_result_that_is_too_wide_has_a_line_for_each_cell(capsys):
    terminal.table_or_records(("id", "first", "last"), [("1", "a" * 40, "b" * 40)])

    assert lines(capsys) == ["id 1", f"first {'a' * 40}", f"last {'b' * 40}"]
