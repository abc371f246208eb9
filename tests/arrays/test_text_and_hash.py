import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.arrays.hashing import hash_rows, hash_values
from leadline.arrays.text import canonical_text, json_values


@pytest.mark.parametrize(
    ("array", "text"),
    [
        (pa.array([700], pa.int16()), "700"),
        (pa.array([700.0]), "700"),
        (pa.array([1e17]), "100000000000000000"),
        (pa.array([-0.0]), "0"),
        (pa.array([Decimal("700.00")]), "700"),
        (pa.array([Decimal("0.00000001000")]), "0.00000001"),
        (pa.array([dt.date(2024, 2, 29)]), "2024-02-29"),
        (pa.array([1500], pa.timestamp("ms")), "1970-01-01 00:00:01.5"),
        (pa.array([0], pa.timestamp("us", "Europe/Paris")), "1970-01-01 00:00:00Z"),
        (pa.array([2**63 - 2], pa.timestamp("us", "UTC")), "294247-01-10 04:00:54.775806Z"),
        (pa.array([2 * 10**12], pa.timestamp("s")), "65347-06-24 03:33:20"),
        (pa.array([-146_097 * 100], pa.date32()), "-38030-01-01"),
        (pa.array([b"\x00\xff"]), "00ff"),
    ],
)
def test_canonical_text(array, text):
    with_null = pa.concat_arrays([array, pa.nulls(1, array.type)])

    assert canonical_text(with_null).to_pylist() == [text, None]


NANOS = pa.timestamp("ns")
MOMENT = '"1970-01-01 00:00:00.000000001"'


@pytest.mark.parametrize(
    ("kind", "value", "text"),
    [
        (pa.struct({"at": NANOS}), {"at": 1}, f'{{"at": {MOMENT}}}'),
        (pa.list_(NANOS), [1, None], f"[{MOMENT}, null]"),
        (pa.list_(NANOS, 1), [1], f"[{MOMENT}]"),
        (pa.map_(pa.string(), pa.large_list(NANOS)), [("k", [1])], f'[["k", [{MOMENT}]]]'),
        (pa.list_(pa.struct({"t": pa.time64("ns")})), [{"t": 1}], '[{"t": "00:00:00.000000001"}]'),
        (pa.list_(pa.date32()), [2**31 - 1], '["infinity"]'),
    ],
)
def test_nested_moments_that_python_cannot_hold(kind, value, text):
    assert canonical_text(pa.array([value, None, value], kind)[1:]).to_pylist() == [None, text]


def test_shown_values_keep_their_scale_and_gain_no_digits():
    assert json_values(pa.array([Decimal("0.00000000"), None])) == ["0.00000000", None]
    assert json_values(pa.array([0.1, float("inf")], pa.float32())) == [0.1, "inf"]


def test_the_hash_is_a_stored_format():
    hashes = hash_values(pa.array(["", "7", "a longer text, é", "x" * 300]))

    assert hashes.tolist() == [
        16294208416658607535,
        10003426645844924013,
        2921230254673376241,
        1533152188014638354,
    ]
    assert hash_values(pa.array([7]))[0] == hashes[1]


@given(st.lists(st.text(max_size=300), min_size=1, unique=True))
def test_a_hash_depends_on_its_value_alone(texts):
    array = pa.array(texts)

    hashes = hash_values(array).tolist()

    assert hashes == [hash_values(array[n : n + 1])[0] for n in range(len(texts))]
    assert len(set(hashes)) == len(texts)


def test_similar_values_do_not_collide():
    values = pa.array([f"{a:08d}{b:08d}" for a in range(400) for b in range(400)])

    assert len(set(hash_values(values).tolist())) == len(values)


def test_a_row_hash_tells_its_columns_apart():
    first, second = hash_rows([pa.array([1, 2]), pa.array([2, 1])])

    assert first != second
