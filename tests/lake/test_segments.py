import pytest

from leadline.lake.loading import full
from leadline.model.errors import SourceError
from tests.lake.pairs import ORDERS

pytestmark = pytest.mark.slow


@pytest.fixture
def break_segment(monkeypatch):
    """Makes the next read of segments fail at its nth."""
    read = full.read_counted

    def arm(number, error):
        calls = iter(range(1, 99))

        def failing(*given):
            if next(calls) == number:
                raise error
            return read(*given)

        monkeypatch.setattr(full, "read_counted", failing)

    return arm


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("region", {"north": 2, "south": 1, "all others": 1}),
        ({"column": "region", "values": ["south"]}, {"south": 1, "all others": 3}),
        ("month(updated_at)", {"1": 1, "3": 2, "all others": 1}),
        (
            {"column": "total", "boundaries": [100, 20]},
            {"below 20": 1, "below 100": 2, "from 100": 0, "null": 1},
        ),
    ],
)
def test_segments_hold_each_row_once(shop, by, expected):
    shop.run("insert into orders values (4, null, null, null);")

    result = shop.load(segment_by=by, split_by="id")

    assert {segment.label: segment.rows for segment in result.segments} == expected
    shop.assert_equal()


def test_segments_are_listed_and_chosen_and_the_table_changes_when_all_are_done(small_shop):
    small_shop.load()
    before = small_shop.loaded()
    small_shop.run("update orders set total = 0;")
    assert len(small_shop.load(segment_by="region", dry_run=True).segments) == 3

    small_shop.load(segment_by="region", segments=[2])

    assert [each.status for each in small_shop.call("segments", "orders")] == [
        *("waiting", "done", "waiting")
    ]
    assert small_shop.loaded() == before
    assert small_shop.load(segment_by="region").rows_read == 2
    small_shop.assert_equal()


def test_one_segment_of_a_finished_load_can_be_loaded_again(small_shop):
    small_shop.load(segment_by="region")
    small_shop.run("update orders set total = 0 where region = 'south';")

    assert small_shop.load(segment_by="region", segments=[2]).rows_read == 1
    small_shop.assert_equal()
    assert small_shop.load(segment_by="region").rows_read == 3


def test_a_row_that_moves_between_segments_lands_once(server):
    server.run(ORDERS).load(segment_by="region", segments=[1])

    server.run("update orders set region = 'south' where id = 1;").load(segment_by="region")

    server.assert_equal()


def test_a_failed_segment_is_retried_alone(small_shop, break_segment):
    break_segment(1, SourceError("The connection was lost."))
    assert "Segment 1 failed" in small_shop.attempt(segment_by="region").error

    assert small_shop.load(segment_by="region").rows_read == 2
    small_shop.assert_equal()


@pytest.mark.parametrize("format", ["delta", "parquet"])
def test_a_crashed_load_resumes(small_shop, break_segment, format):
    break_segment(2, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        small_shop.load(segment_by="region", format=format)

    assert len(small_shop.call("segments", "orders")) == 3
    assert small_shop.load(segment_by="region", format=format).rows_read == 1
    assert (
        small_shop.query("select id, region, total from orders order by 1") == small_shop.expected()
    )


def test_segments_read_in_the_clear_are_not_resumed_under_a_mask(small_shop):
    small_shop.load(segment_by="id", segments=[1])

    assert small_shop.load(segment_by="id", columns={"region": "hash"}).rows_read == 3
    assert len(list(small_shop.folder().glob("*.parquet"))) == 3
