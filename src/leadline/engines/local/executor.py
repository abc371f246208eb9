"""One machine's cores and memory: threads for chunks, DuckDB for queries, a store for the rest.

Work in threads stops soon after one part of it fails, or the user interrupts.
"""

import resource
import threading
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from functools import cache, lru_cache
from itertools import islice
from typing import Any, TypeVar

import duckdb
import numpy as np
import pyarrow as pa

from leadline.arrays.hashing import Hashes, hash_values, mix
from leadline.engines.local.store import PartitionBuffer, SpillStore, split_rows
from leadline.model.reading import ReadLog
from leadline.model.runs import CancelledScanError
from leadline.sources.base import Source, Split

T = TypeVar("T")
Item = TypeVar("Item")

_CHUNK_BYTES = 8 * 2**20
"""Small enough for the processor's cache, and for the allocator to use the same pages again."""
_MOST_A_CORE = 4 * 2**30
"""By default. With more, a scan would grow with its data and be little faster."""
_LEAST_FOR_DUCKDB = 128 * 2**20
"""Its smallest hash tables need this much."""
_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "temp_directory": "",  # DuckDB would spill plain text
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,
    "preserve_insertion_order": False,
    "arrow_large_buffer_size": True,
}


class Executor:
    """Shares the memory among held rows, DuckDB's hash tables and the columns being visited."""

    def __init__(self, memory: int | None) -> None:
        self._database, self.threads, detected = _duckdb(memory)
        total = memory or min(detected * 3 // 4, _MOST_A_CORE * self.threads, *_process_limits())
        self.store = SpillStore(total // 4)
        self.working_bytes: int = total // (12 * self.threads)
        """How much input one query takes at a time. Its hash table is a few times larger."""
        self.chunk_bytes = min(self.working_bytes, _CHUNK_BYTES)
        """How much a thread counts or cuts at a time."""
        self._ahead = min(self.threads, self.working_bytes // _CHUNK_BYTES + 1)
        self._pool = ThreadPoolExecutor(self.threads)
        self._cancelled = threading.Event()
        self._shares = threading.Semaphore(self.threads)
        self._holder = threading.local()
        self.results_for: Callable[[Hashable], dict[Any, Any]] = lru_cache(1024)(lambda _: {})
        """For the content of a short column, what has been computed from it."""

    def run(self, sql: str, tables: Mapping[str, pa.Table | pa.RecordBatchReader]) -> pa.Table:
        with self._database.cursor() as cursor:
            for name, table in tables.items():
                cursor.register(name, table)
            try:
                return cursor.sql(sql).to_arrow_table()
            except duckdb.OutOfMemoryException:
                raise MemoryError from None

    @property
    def holds_share(self) -> bool:
        return getattr(self._holder, "holds", False)

    @contextmanager
    def share(self) -> Iterator[None]:
        """Waits for one thread's share of the memory, which a long column or a query fills."""
        if self.holds_share:
            yield
            return
        with self._shares:
            self._holder.holds = True
            try:
                yield
            finally:
                self._holder.holds = False

    def map(self, work: Callable[[Item], T], items: Iterable[Item]) -> Iterator[T]:
        """In order, and a few ahead in other threads. `work` must not call this again."""
        return map_ahead(work, self.until_cancelled(items), self._pool, self._ahead)

    def until_cancelled(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            if self._cancelled.is_set():
                raise CancelledScanError
            yield item

    def partition(
        self, tables: Iterable[pa.Table], keys: Sequence[str], parts: int
    ) -> Iterator[Iterator[pa.RecordBatch]]:
        """Equal keys land in the same part."""

        def cut_by_keys(table: pa.Table) -> list[pa.RecordBatch]:
            rows = pa.concat_batches(table.to_batches())
            return split_rows(rows, _hashes([rows[key] for key in keys]) % np.uint64(parts), parts)

        buffer = PartitionBuffer(self.store, parts, self.working_bytes)
        for each in self.map(cut_by_keys, tables):
            buffer.add(each)
        return buffer.drain()

    def parts_for(self, size: float) -> int:
        return min(int(size // self.working_bytes) + 1, 4096)

    def cancel(self) -> None:
        self._cancelled.set()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self.store.close()


@cache
def _duckdb(limit: int | None) -> tuple[duckdb.DuckDBPyConnection, int, int]:
    """One for each limit, as it keeps no tables. With it, the cores and memory that it sees."""
    bound = {"memory_limit": f"{max(limit, _LEAST_FOR_DUCKDB)}B"} if limit else {}
    database = duckdb.connect(config={**_CONFIG, **bound})
    [(threads, memory)] = database.sql(
        "select current_setting('threads'), parse_formatted_bytes(current_setting('memory_limit'))"
    ).fetchall()
    return database, threads, memory


def _hashes(keys: Sequence[pa.Array]) -> Hashes:
    """These are never stored, so integers need not be spelt out first."""
    hashes = np.zeros(len(keys[0]), np.uint64)
    for key in keys:
        is_integer = pa.types.is_integer(key.type)
        hashes += key.fill_null(0).to_numpy().astype(np.uint64) if is_integer else hash_values(key)
        hashes = mix(hashes)
    return hashes


def _process_limits() -> list[int]:
    """DuckDB sees a container's limit, but not `ulimit`. Reserved addresses count against that."""
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return [limit * 3 // 8 for limit in limits if limit != resource.RLIM_INFINITY]


def map_threads(
    work: Callable[[Item], T],
    items: Sequence[Item],
    threads: int,
    give_up: Callable[[BaseException], None] = lambda _: None,
) -> list[T]:
    """`give_up` hears of the first failure, and should stop the work that is still running."""
    if threads <= 1 or len(items) <= 1:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(threads)
    try:
        futures = [pool.submit(work, item) for item in items]
        for future in wait(futures, return_when=FIRST_EXCEPTION).done:
            future.result()
        return [future.result() for future in futures]
    except BaseException as error:
        give_up(error)
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def map_ahead(
    work: Callable[[Item], T], items: Iterable[Item], pool: ThreadPoolExecutor, ahead: int
) -> Iterator[T]:
    """Like `map`, with up to `ahead` items at work in the pool. A lone item is done here."""
    rest = iter(items)
    first = list(islice(rest, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    pending = deque(pool.submit(work, item) for item in first)
    del first
    try:
        for item in rest:
            pending.append(pool.submit(work, item))
            while len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def map_splits(
    source: Source,
    splits: Sequence[Split],
    work: Callable[[Iterator[pa.RecordBatch]], T],
    log: ReadLog,
    threads: int,
) -> list[T]:
    stop = threading.Event()

    def batches(split: Split, own_log: ReadLog) -> Generator[pa.RecordBatch, None, None]:
        for batch in source.read(split, own_log):
            if stop.is_set():
                raise CancelledError
            yield batch

    def read(pair: tuple[Split, ReadLog]) -> T:
        with closing(batches(*pair)) as own:  # A read that is left open keeps its connection.
            return work(own)

    def give_up(error: BaseException) -> None:
        stop.set()
        # Other datasets may be reading from the source, so one's failure cancels nothing there.
        if isinstance(error, KeyboardInterrupt):
            source.cancel()

    logged = [(split, ReadLog()) for split in splits]
    readers = min(threads, source.max_readers or threads)
    results = map_threads(read, logged, readers, give_up)
    for _, own_log in logged:
        log.absorb(own_log)
    return results
