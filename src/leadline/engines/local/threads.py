"""Runs work in threads, and stops the rest soon after one part fails or the user interrupts."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Executor, ThreadPoolExecutor, wait
from itertools import islice
from typing import TypeVar

import pyarrow as pa

from leadline.model.reading import ReadLog
from leadline.sources.base import Source, Split

T = TypeVar("T")
Item = TypeVar("Item")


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
    work: Callable[[Item], T], items: Iterable[Item], pool: Executor, ahead: int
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

    def batches(split: Split, own_log: ReadLog) -> Iterator[pa.RecordBatch]:
        for batch in source.read(split, own_log):
            if stop.is_set():
                raise CancelledError
            yield batch

    def give_up(error: BaseException) -> None:
        stop.set()
        # Other datasets may be reading from the source, so one's failure cancels nothing there.
        if isinstance(error, KeyboardInterrupt):
            source.cancel()

    logged = [(split, ReadLog()) for split in splits]
    readers = min(threads, source.max_readers or threads)
    results = map_threads(lambda pair: work(batches(*pair)), logged, readers, give_up)
    for _, own_log in logged:
        log.absorb(own_log)
    return results
