import tempfile
import threading

import pyarrow as pa
import pytest

from leadline.engines.folds import Frequencies
from leadline.engines.local.engine import LocalEngine
from leadline.engines.local.executor import Executor, map_threads
from leadline.engines.local.rows import WORTH_THREADS
from leadline.engines.local.store import SpillStore
from leadline.secrets.scratch import ScratchFolder
from tests.engines.contract import EngineContract
from tests.support.files import bytes_under
from tests.support.memory import open_rows


class TestLocalEngine(EngineContract):
    @pytest.fixture(params=[None, 40_000], ids=["in memory", "cut into parts and spilled"])
    def engine(self, request):
        with LocalEngine(request.param) as engine:
            yield engine


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_rows_past_the_budget_lie_encrypted_and_go_with_their_piece(temporary):
    table = pa.table({"plainname": ["quillfeather"] * 50, "n": pa.array(range(50), "timestamp[s]")})
    store = SpillStore(memory=0)

    piece = store.keep(table)

    assert piece.read(["n", "plainname"]) == table.select(["n", "plainname"])
    on_disk = bytes_under(temporary)
    assert on_disk
    assert b"quill" not in on_disk
    assert b"plainname" not in on_disk
    del piece
    assert not bytes_under(temporary)
    store.close()
    assert not list(temporary.iterdir())


def test_a_freed_piece_gives_its_memory_back(temporary):
    table = pa.table({"n": range(100)})
    store = SpillStore(memory=table.nbytes + 100)

    for _ in range(3):
        store.keep(table)

    assert not list(temporary.iterdir())


def test_only_scratch_folders_that_nobody_holds_are_cleared(temporary):
    held = ScratchFolder()
    (temporary / "leadline-scratch-of-a-killed-run").mkdir()
    path = held.path

    ScratchFolder()

    assert list(temporary.iterdir()) == [path]
    held.close()


def test_the_first_failure_stops_the_other_threads():
    stop = threading.Event()

    def work(item):
        if item:
            raise KeyError(item)
        assert stop.wait(30)

    with pytest.raises(KeyError):
        map_threads(work, [0, 1], threads=2, give_up=lambda _: stop.set())


def test_the_memory_setting_binds_duckdb():
    executor = Executor(300 << 20)
    found = executor.run("select current_setting('memory_limit') as most", {})
    executor.close()
    assert found["most"].to_pylist() == ["300.0 MiB"]


def test_long_columns_of_several_tables_share_the_threads_and_may_nest():
    visiting, most, lock = set(), [], threading.Lock()
    columns = {name: range(WORTH_THREADS) for name in "abcd"}

    with LocalEngine() as engine:
        rows = open_rows(engine, columns)

        def visit(values):
            with lock:
                visiting.add(values)
                most.append(len(visiting))
            inner = rows.each_column(["a", "b"], lambda other: other.distinct)
            visiting.remove(values)
            return inner

        found = map_threads(lambda _: rows.each_column(list(columns), visit), range(3), 3)

    assert found == [[[WORTH_THREADS] * 2] * 4] * 3
    assert max(most) <= Executor(None).threads


def test_short_columns_with_the_same_counts_share_their_results():
    derived = []

    def name_of_first(values):
        derived.append(values.name)
        return values.name

    columns = {"a": [1, 2, 2, None], "b": [2, None, 1, 2], "c": [1, 1, 2, None]}
    with LocalEngine() as engine:
        found = open_rows(engine, columns).each_column(
            list(columns), lambda values: values.cached(name_of_first)
        )

    assert (found, derived) == (["a", "a", "c"], ["a", "c"])


def test_two_threads_hash_their_batches_at_once(monkeypatch):
    meeting = threading.Barrier(2, timeout=30)
    monkeypatch.setattr("leadline.engines.folds.hash_values", lambda _: meeting.wait())
    batches = [Frequencies.empty(pa.int64()) for _ in range(2)]

    assert sorted(map_threads(lambda batch: batch.hashes, batches, 2)) == [0, 1]
