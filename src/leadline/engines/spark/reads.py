"""The rows of a read on a cluster: fetched once and held by executors, or read again."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame

from leadline.engines.local.store import gather
from leadline.engines.sampling import first_rows, take_sample
from leadline.engines.spark.blocks import (
    BLOCKS,
    SUMMARY,
    ColumnBlock,
    as_batch,
    each_block,
    from_blocks,
    of_columns,
    to_blocks,
)
from leadline.engines.spark.cluster import ANSWERS, Batches, Cluster, answer
from leadline.engines.spark.serialization import pack, unpack
from leadline.model.datasets import Dataset
from leadline.model.reading import ReadLog, ReadRequest, Sample, SampleMethod
from leadline.sources.base import Source, Split, SqlSource, from_one_state

Work = Callable[[Batches], Any]

_PIECE_BYTES = _UPLOAD_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Fetched:
    """What one split gave."""

    pieces: dict[int, int]
    """The rows in each piece. The pieces' numbers follow the source's order."""
    checksums: dict[int, int]
    log: ReadLog


@dataclass(frozen=True, repr=False)
class Reader:
    """The tasks that read a source's splits. Their input is the splits' numbers."""

    source: Source
    splits: Sequence[Split]
    sample: Sample | None = None
    starts: Sequence[int] = ()
    """For a sample: how many rows come before each split."""

    def rows(self, numbers: Batches) -> Batches:
        for number in self._each(numbers):
            yield from self._read(number, ReadLog())

    def blocks(self, numbers: Batches) -> Batches:
        for number in self._each(numbers):
            log = ReadLog()
            yield from as_blocks(number, self._read(number, log), log)

    def answers(self, work: Work, numbers: Batches) -> Batches:
        for number in self._each(numbers):
            log = ReadLog()
            yield answer(number, (work(self._read(number, log)), log))

    def _each(self, numbers: Batches) -> Iterator[int]:
        with self.source:  # The task's own copy.
            for batch in numbers:
                yield from batch[0].to_pylist()

    def _read(self, number: int, log: ReadLog) -> Batches:
        batches = self.source.read(self.splits[number], log)
        return take_sample(batches, self.sample, self.starts[number]) if self.sample else batches


def as_blocks(split: int, batches: Iterable[pa.RecordBatch], log: ReadLog) -> Batches:
    """The batches' blocks, and then a summary that is `Fetched`."""
    fetched = Fetched({}, {}, log)
    for piece, table in enumerate(gather(_cut(batches), _PIECE_BYTES), split << 32):
        fetched.pieces[piece] = len(table)
        if blocks := to_blocks(piece, table):
            fetched.checksums[piece] = blocks[0].checksum
            yield as_batch(*blocks)
    yield as_batch(ColumnBlock(SUMMARY, pack(fetched), split << 32))


def run_on_splits(
    cluster: Cluster, reader: Reader, work: Work, log: ReadLog, workers: int | None = None
) -> list[Any]:
    """Spark takes a task's output from one attempt alone, so each split is answered once."""
    if not reader.splits:
        return []
    numbers = cluster.numbers(len(reader.splits), workers, reader.source.max_readers)
    with cluster.read_lock(reader.source):
        answers = cluster.answers(cluster.map(numbers, partial(reader.answers, work), ANSWERS))
    for _, (_, own_log) in answers:
        log.absorb(own_log)
    return [result for _, (result, _) in answers]


def _cut(batches: Iterable[pa.RecordBatch]) -> Batches:
    for batch in filter(len, batches):
        step = max(len(batch) * _PIECE_BYTES // max(batch.nbytes, 1), 1)
        yield from (batch.slice(start, step) for start in range(0, len(batch), step))


@dataclass(frozen=True)
class ReadSpec:
    """A request, with the source and the dataset that it is for."""

    source: Source
    dataset: Dataset
    request: ReadRequest

    @property
    def schema(self) -> pa.Schema:
        schema = self.source.arrow_schema(self.dataset)
        return pa.schema(map(schema.field, self.request.columns or schema.names))

    @property
    def sample_to_take(self) -> Sample | None:
        return None if isinstance(self.source, SqlSource) else self.request.sample

    @property
    def unsampled(self) -> ReadRequest:
        """The request as the source can take it."""
        return replace(self.request, sample=None) if self.sample_to_take else self.request

    def narrowed(self, columns: Sequence[str]) -> "ReadSpec":
        return replace(self, request=replace(self.request, columns=tuple(columns)))

    def stream(
        self, log: ReadLog, watch: Callable[[pa.RecordBatch], None] | None = None
    ) -> Batches:
        """Reads on the driver. `watch` sees each batch before any sample is taken."""
        with closing(self._all(log, watch)) as batches:
            sample = self.sample_to_take
            yield from take_sample(batches, sample) if sample else batches

    def _all(
        self, log: ReadLog, watch: Callable[[pa.RecordBatch], None] | None
    ) -> Generator[pa.RecordBatch, None, None]:
        with from_one_state(self.source, self.dataset, self.unsampled) as request:
            for split in self.source.splits(self.dataset, request):
                for batch in self.source.read(split, log):
                    if watch:
                        watch(batch)
                    yield batch


class SparkRead(ABC):
    count: int
    log: ReadLog

    @abstractmethod
    def feed(self, columns: Sequence[str]) -> tuple[DataFrame, Callable[[Batches], Batches]]:
        """A frame, and the picklable function that turns its partitions into the columns' rows."""

    @abstractmethod
    def head(self, columns: Sequence[str], rows: int) -> Batches: ...


def start_read(cluster: Cluster, origin: ReadSpec) -> SparkRead:
    source, dataset = origin.source, origin.dataset
    if not cluster.reaches(source):
        return upload(cluster, origin)
    rereads = origin.request.sample is None and source.rereads_columns(dataset)
    if rereads and (count := source.count_rows(dataset)) is not None:
        return _Reread(cluster, origin, count)
    return _fetch(cluster, origin)


def upload(cluster: Cluster, origin: ReadSpec) -> SparkRead:
    """Reads on the driver, and hands the rows on as they come."""
    log = ReadLog()
    parts = gather(as_blocks(0, origin.stream(log), log), _UPLOAD_BYTES)
    held = _Held(cluster, origin.schema)
    held.adopt(union([cluster.upload(part) for part in parts]))
    return held


def union(frames: Sequence[DataFrame]) -> DataFrame:
    """A balanced tree, for a long chain would overflow the planner's stack."""
    half = len(frames) // 2
    return union(frames[:half]).union(union(frames[half:])) if half else frames[0]


def _fetch(cluster: Cluster, origin: ReadSpec) -> SparkRead:
    source, held = origin.source, _Held(cluster, origin.schema)
    with from_one_state(source, origin.dataset, origin.unsampled) as request:
        reader = Reader(source, source.splits(origin.dataset, request))
        if sample := origin.sample_to_take:
            reader = _sampling(cluster, reader, sample)
        numbers = cluster.numbers(len(reader.splits), source.max_readers)
        blocks = cluster.map(numbers, reader.blocks, BLOCKS)
        if source.max_readers or len(reader.splits) == 1:  # Few tasks may read, but all can count.
            blocks = blocks.repartition("piece").sortWithinPartitions("piece")
        with cluster.read_lock(source):
            held.adopt(cluster.keep(blocks, held))
    return held


def _sampling(cluster: Cluster, reader: Reader, sample: Sample) -> Reader:
    """Counts each split first, so that the sample is the very one that one machine would take."""
    starts = list(accumulate(run_on_splits(cluster, reader, _count, ReadLog()), initial=0))[:-1]
    if sample.method is not SampleMethod.RANDOM:
        starts = [start for start in starts if start < sample.rows]
    return Reader(reader.source, reader.splits[: len(starts)], sample, starts)


def _count(batches: Batches) -> int:
    return sum(map(len, batches))


class _Held(SparkRead):
    """Rows that were read once, and that executors keep as blocks."""

    def __init__(self, cluster: Cluster, schema: pa.Schema) -> None:
        self._cluster = cluster
        self._places = {name: place for place, name in enumerate(schema.names)}
        self._pieces: dict[int, int] = {}
        self._checksums: dict[int, int] = {}
        self.log = ReadLog()

    def adopt(self, blocks: DataFrame) -> None:
        self._blocks = blocks
        summaries = self._cluster.collect(of_columns(blocks, [SUMMARY]))
        for summary in each_block(summaries.sort_by("piece").to_batches()):
            fetched: Fetched = unpack(summary.data)
            self._pieces |= fetched.pieces
            self._checksums |= fetched.checksums
            self.log.absorb(fetched.log)
        self.count = sum(self._pieces.values())

    def feed(self, columns: Sequence[str]) -> tuple[DataFrame, Callable[[Batches], Batches]]:
        places = [self._places[name] for name in columns]
        return of_columns(self._blocks, places), partial(from_blocks, places, self._checksums)

    def head(self, columns: Sequence[str], rows: int) -> Batches:
        ends = zip(self._pieces, accumulate(self._pieces.values()), strict=True)
        last = next((piece for piece, end in ends if end >= rows), max(self._pieces, default=0))
        blocks, to_rows = self.feed(columns)
        first = self._cluster.collect(blocks.where(f"piece <= {last:d}")).sort_by("piece")
        return first_rows(to_rows(iter(first.to_batches())), rows)


class _Reread(SparkRead):
    """Rows whose columns are read from the source again for each job."""

    def __init__(self, cluster: Cluster, origin: ReadSpec, count: int) -> None:
        self._cluster, self._origin = cluster, origin
        self.count, self.log = count, ReadLog()

    def feed(self, columns: Sequence[str]) -> tuple[DataFrame, Callable[[Batches], Batches]]:
        origin = self._origin.narrowed(columns)
        reader = Reader(origin.source, origin.source.splits(origin.dataset, origin.request))
        return self._cluster.numbers(len(reader.splits), origin.source.max_readers), reader.rows

    def head(self, columns: Sequence[str], rows: int) -> Batches:
        return first_rows(self._origin.narrowed(columns).stream(ReadLog()), rows)
