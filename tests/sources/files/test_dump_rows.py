"""Cutting a dump's rows into columns."""

from decimal import Decimal
from random import Random

import pyarrow as pa
import pytest

from leadline.sources.files.dumps import inserts
from leadline.sources.files.dumps.copy import split_copy
from leadline.sources.files.dumps.mysql import MysqlDump
from leadline.sources.files.dumps.postgresql import PostgresqlDump


def copied(texts, kind):
    return split_copy("".join(f"{text}\n" for text in texts).encode(), 1, {0: kind}).columns[0]


@pytest.mark.parametrize("scale", [0, 1, 2, 7, 15])
def test_decimals_of_a_copy_are_exact(scale):
    chance, most = Random(scale), 10**15 - 1
    whole = [most, -most, 0, *(chance.randint(-most, most) // 10**n for n in [*range(15)] * 200)]
    numbers = [Decimal(each).scaleb(-scale) for each in whole]

    found = copied([r"\N", *(f"{number:f}" for number in numbers)], pa.decimal128(15, scale))

    found.validate(full=True)
    assert found.to_pylist() == [None, *numbers]


@pytest.mark.parametrize("odd", ["1.505", "100", "-100.00", "NaN", "Infinity", "", "1,5"])
def test_a_decimal_that_does_not_fit_stays_as_it_is_written(odd):
    assert copied(["1.50", odd], pa.decimal128(4, 2)).to_pylist() == [b"1.50", odd.encode()]


@pytest.mark.parametrize("syntax", [MysqlDump.syntax, PostgresqlDump.syntax])
def test_both_ways_to_cut_inserts_agree(syntax, monkeypatch):
    chance, head = Random(1), b"INSERT INTO t (a, b) VALUES "
    pieces = [*map(str.encode, 'a,()"#$*[-; \n'), b"''", b"--", b"\\\\", b"),("]
    pieces += [b"\\'"] if syntax.backslashes else []
    bare = [b"1", b"-2.5e+3", b"NULL", b"f(1, (2))"] * 4 + [b'"a\'"', b"1 -- it's\n", b"/*(*/1"]
    between = [b",", b",\n\t", b";\n" + head] * 4 + [b", -- (\n"]

    def value():
        inside = b"".join(chance.choices([*pieces * 9, head], k=chance.randrange(6)))
        return chance.choice([b"'%s'" % inside, chance.choice(bare)])

    def columns(text):
        cut = inserts.split_inserts(text, head, 2, (0, 1), syntax)
        return cut.bad_rows, [
            [v.strip() for v in each.to_pylist()] for each in cut.columns.values()
        ]

    texts = []
    for _ in range(300):
        made = (b"(%s)" % b", ".join(value() for _ in range(n)) for n in (2, chance.randint(1, 3)))
        texts.append(chance.choice(between).join(made))
    assert sum(bool(inserts._by_counting(text, head, syntax)) for text in texts) > 100
    found = list(map(columns, texts))
    monkeypatch.setattr(inserts, "_by_counting", lambda *_: None)
    assert found == list(map(columns, texts))
