"""Reads JSON a block at a time with Arrow, where its records are shaped as earlier ones were.

Whatever is new or irregular is left to `records`, which walks it value by value.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json as pj

from leadline.model.reading import ReadLog
from leadline.sources.documents.ocr import CORES
from leadline.sources.files.formats.json_bytes import MARK, with_marked_numbers
from leadline.sources.files.formats.json_stream import Block
from leadline.sources.files.formats.nesting import leaves_of
from leadline.sources.files.formats.records import (
    BATCH_RECORDS,
    MOST_SPARSE_KEYS,
    Columns,
    Number,
    Path,
    RecordSchema,
)
from leadline.sources.files.table import EMPTY_ROWS

_THREADS = min(CORES, 4)


def block_batches(blocks: Iterator[Block], shape: RecordSchema, log: ReadLog) -> Iterator[Columns]:
    """The records of the blocks, flattened and in order. `shape` learns from those it walks."""
    if not (first := next(blocks, None)):
        return
    # Few records cannot tell fields from keys that are data, so `shape` waits for a full batch.
    # It need not if Arrow finds nothing new in the next block.
    walked: list[Any] = list(first.walk(log))
    guess = RecordSchema(set(shape.maps), is_open=shape.is_open)
    guess.flatten(list(first.walk(ReadLog())))
    for block, columns in _read_ahead(blocks, lambda: shape if shape.depths else guess):
        if columns and walked:
            yield shape.flatten(walked)
            walked = []
        if columns and not shape.maps:
            yield columns
            if block.empty_lines:
                log.add(EMPTY_ROWS, block.empty_lines)
            continue
        walked += block.walk(log)
        while len(walked) >= BATCH_RECORDS:
            yield shape.flatten(walked[:BATCH_RECORDS])
            del walked[:BATCH_RECORDS]
    if walked:
        yield shape.flatten(walked)


def _read_ahead(
    blocks: Iterator[Block], shape: Callable[[], RecordSchema]
) -> Iterator[tuple[Block, Columns | None]]:
    """Each block with its columns, or with None if it is left to the walk."""
    waiting: deque[tuple[Block, BlockReader | None, Future[Columns | None] | None]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        while True:
            reader = BlockReader.of(shape())
            for block in islice(blocks, _THREADS + 2 - len(waiting)):
                waiting.append((block, reader, pool.submit(reader.read, block) if reader else None))
            if not waiting:
                return
            block, tried, reading = waiting.popleft()
            columns = reading.result() if reading else None
            if not columns and reader and reader != tried:  # The walk has learnt more since.
                columns = reader.read(block)
            yield block, columns


@dataclass(frozen=True)
class BlockReader:
    """Knows the shape as it was, so that it can read while the walk learns more."""

    schema: pa.Schema
    kinds: Mapping[Path, frozenset[type]]

    @classmethod
    def of(cls, shape: RecordSchema) -> Self | None:
        """None where keys are data, or may yet turn out to be."""
        paths = list(shape.depths)
        are_named = all(path and all(isinstance(step, str) for step in path) for path in paths)
        if shape.maps or not are_named or not 0 < len(paths) <= MOST_SPARSE_KEYS:
            return None
        kinds = {path: frozenset(shape.kinds[path]) for path in paths}
        return cls(pa.schema(_fields(shape, paths, (), 0)), kinds)

    def read(self, block: Block) -> Columns | None:
        """What `RecordSchema.flatten` gives for the block, or None where only that can tell."""
        if not block.size or (marked := with_marked_numbers(block.objects)) is None:
            return None
        whole = pj.ReadOptions(use_threads=False, block_size=marked.size + 1)
        strictly = pj.ParseOptions(explicit_schema=self.schema, unexpected_field_behavior="error")
        try:
            table = pj.read_json(pa.BufferReader(marked), whole, strictly)
            table.validate(full=True)
            leaves = leaves_of((), table.to_struct_array().combine_chunks())
            found: Columns = {path: _spelt(leaf, self.kinds[path]) for path, leaf in leaves}
        except pa.ArrowInvalid:
            return None
        return found if len(table) == block.size else None


def _fields(
    shape: RecordSchema, leaves: list[Path], parent: Path, lists: int
) -> Iterator[pa.Field]:
    """Of the objects at `parent`, around which lie so many lists."""
    below: dict[Path, list[Path]] = {}
    for leaf in leaves:
        below.setdefault(leaf[: len(parent) + 1], []).append(leaf)
    for path, own in below.items():
        if inner := [leaf for leaf in own if leaf != path]:
            depth = int(path in shape.lists)
            kind = pa.struct(_fields(shape, inner, path, lists + depth))
        else:
            depth = shape.depths[path] - lists
            kind = pa.bool_() if shape.kinds[path] == {bool} else pa.string()
            if path in shape.empty_objects and not shape.kinds[path]:
                kind = pa.struct([])
        for _ in range(depth):
            kind = pa.list_(kind)
        yield pa.field(path[-1], kind)


def _spelt(leaf: pa.Array, kinds: frozenset[type]) -> pa.Array:
    """As text without marks. Raises where it holds another kind of value than those known."""
    if isinstance(leaf, pa.ListArray | pa.LargeListArray):
        values = _spelt(leaf.values, kinds)
        return pa.LargeListArray.from_arrays(leaf.offsets, values, mask=leaf.is_null())
    if leaf.type != pa.string():
        return leaf.cast(pa.string()) if kinds else pa.nulls(len(leaf), pa.string())
    is_marked = pc.starts_with(leaf, MARK)
    numbers = is_marked.true_count
    if (is_marked.false_count and str not in kinds) or (numbers and Number not in kinds):
        raise pa.ArrowInvalid
    return pc.ascii_ltrim(leaf, MARK) if numbers else leaf
