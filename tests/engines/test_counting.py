"""The local engine's shortcuts, which start only at sizes that the contract does not reach."""

import random
from collections import Counter
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from leadline.arrays.hashing import hash_values
from leadline.engines import measures
from leadline.engines.folds import SimpleFold
from leadline.engines.local import counting
from leadline.engines.local.engine import LocalEngine
from leadline.model.profiles import ValueSummary
from leadline.model.runs import CancelledScanError
from tests.engines.contract import counts, expected_counts
from tests.support.memory import open_rows

ROWS = 50_000
_draw = random.Random(1).randrange
COLUMNS = {
    "rare text": [f"w{_draw(4 * ROWS)}" if n % 90 else None for n in range(ROWS)],
    "rare, then common": [f"w{n if n < ROWS // 2 else n % 3}" for n in range(ROWS)],
    "digits": [str(_draw(ROWS)) for _ in range(ROWS)],
    "digits, then words": [f"{'w' * (n > ROWS // 2)}{n % 30_000}" for n in range(ROWS)],
    "wide decimals": [Decimal(n % 30_000) / 10 for n in range(ROWS)],
    "sparse": [_draw(ROWS) * 2**47 - 2**62 for _ in range(ROWS)],
    "in order": [n // 3 * 100 for n in range(ROWS)],
}


class HashesHold(SimpleFold):
    def summarise(self, batch):
        return np.array_equal(batch.hashes, hash_values(batch.values))

    def merge(self, left, right):
        return left and right


@pytest.fixture(params=[None, 8_000_000], ids=["in memory", "in parts"])
def engine(request):
    with LocalEngine(request.param) as engine:
        yield engine


@pytest.mark.parametrize("name", COLUMNS)
def test_a_long_column_is_counted_exactly(engine, name):
    column = pa.array(COLUMNS[name], pa.decimal256(50, 2) if "decimal" in name else None)
    rows = open_rows(engine, {name: column}, split_rows=45_000 if "decimal" in name else 25_000)

    [found] = rows.each_column([name], lambda values: (counts(values), values.fold(HashesHold())))

    assert found == (expected_counts(COLUMNS[name]), True)


def test_values_that_all_become_null_leave_none(engine):
    def emptied(values):
        return counts(values.converted(lambda array: pa.nulls(len(array), pa.string())))

    assert open_rows(engine, {"w": ["a", "b"]}).each_column(["w"], emptied) == [(2, 2, 0, [])]


def test_nan_is_one_value_however_it_is_counted():
    nan, hashes = float("nan"), pa.array([7, 8, 7, 8, 7], "uint64")
    table = pa.table({"value": [nan, 1.5, nan, 1.5, nan], "n": [1, 2, 3, 4, 5], "hash": hashes})

    assert counting.count_by_hash(table)["n"].to_pylist() == [9, 6]


def test_values_that_share_a_hash_stay_apart():
    values = ["a", "b", "a", "c", "b", "a"]
    table = pa.table(
        {"value": values, "n": [1] * 6, "hash": pa.array([7, 7, 7, 8, 7, 7], "uint64")}
    )

    counted = counting.count_by_hash(table).to_pylist()

    assert {row["value"]: row["n"] for row in counted} == Counter(values)


@pytest.mark.parametrize(
    "keys",
    [
        [(n,) for n in range(-5, 40)],
        [(a, b) for a in (0, 1, 2**32 - 1) for b in (0, 1, 2**31, 2**32 - 1)],
        [(0, 2**32), (1, 0), (0, -1), (-1, 2**32 - 1)],
        [(a, b, 2**21 - 1) for a in range(3) for b in range(3)],
        [(f"w{n}",) for n in range(40)],
        [(f"w{n}",) for n in range(9000)],
    ],
    ids=["integers", "pairs", "pairs too wide to pack", "triples", "few texts", "many texts"],
)
def test_inclusion_without_violations_counts_as_the_query_does(engine, keys):
    def side(rows):
        columns = {f"c{n}": list(column) for n, column in enumerate(zip(*rows, strict=True))}
        return open_rows(engine, columns, split_rows=4000), list(columns)

    unfilled = (*keys[0][:-1], None)
    child, parent = [*keys, unfilled, *keys[1:], keys[0]], [*keys[::2], unfilled, keys[0]]

    found = measures.inclusion(engine, side(child), side(parent))

    assert (found.null_rows, found.distinct) == (1, len(keys))
    assert (found.found_rows, found.found_distinct) == (2 * len(keys[::2]), len(keys[::2]))


def test_a_cancelled_engine_counts_no_further(engine):
    rows = open_rows(engine, {"n": [1, 2]})

    engine.cancel()

    with pytest.raises(CancelledScanError):
        rows.each_column(["n"], counts)


@pytest.mark.parametrize("kind", [pa.string(), pa.string_view()], ids=str)
def test_parquet_codes_are_counted_as_their_texts_are(workspace, data, kind):
    spelt = pa.array([b"open", None, b"caf\xe9", b"open"] * 75_000).view(pa.string())
    for name, status in enumerate([spelt, *[pa.repeat("shut", 150_000)] * 2]):
        table = pa.table({"status": status.cast(kind)})
        pq.write_table(table, data / f"part-{name}.parquet", row_group_size=100_000)

    [dataset] = workspace.scan(data, plugins=["profile"]).datasets

    report = workspace.dataset(dataset)
    assert [note for note in report.notes() if "UTF-8" in note and "75,000" in note]
    summary = report.one(ValueSummary, "status")
    assert summary.top == (("shut", 300_000), ("open", 150_000), (r"caf\xe9", 75_000))
