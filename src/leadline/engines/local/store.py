"""Holds fetched rows in memory, and past its budget on disk under keys that only it knows."""

import mmap
import secrets
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import BinaryIO, Protocol, TypeVar

import numpy as np
import pyarrow as pa
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from leadline.arrays.hashing import Hashes
from leadline.secrets.scratch import ScratchFolder

T = TypeVar("T")

_LEAST_CHUNK_BYTES, _MOST_CHUNK_BYTES = 2**20, 32 * 2**20
_TINY_CHUNK_ROWS = 4096
_CACHE_SIZED = 2**18
_CIPHER_BLOCK = 16
_SPARE_BYTES = 96 * 2**20


class Chunk(Protocol):
    """Some rows. They are freed when the last reference to the chunk goes."""

    rows: int

    def read(self, columns: Sequence[str]) -> pa.Table: ...


class _Heap:
    """Hands freed pages back to the system. glibc keeps those that lie between blocks in use, and
    over a long scan they come to several times what is in use."""

    def __init__(self) -> None:
        self._ceiling = 0

    def trim(self) -> None:
        """Only past the most that was ever in use, since each page costs time to get again."""
        with suppress(OSError):  # Only Linux has the file, and glibc.
            if _resident_bytes() > self._ceiling:
                pa.default_memory_pool().release_unused()
                self._ceiling = max(self._ceiling, _resident_bytes() + _SPARE_BYTES)


def _resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE


class SpillStore:
    def __init__(self, memory: int) -> None:
        self._free = memory
        self._chunk_bytes = min(max(memory // 8, _LEAST_CHUNK_BYTES), _MOST_CHUNK_BYTES)
        """Each thread that fetches gathers so much before the budget is asked."""
        self._lock = threading.RLock()
        self._scratch, self._heap = ScratchFolder(), _Heap()

    def keep(self, table: pa.Table) -> Chunk:
        size = table.get_total_buffer_size()
        if not self._reserve(size):
            return _OnDisk(table, self._scratch.path / secrets.token_hex(8), self._heap)
        chunk = InMemory(table)
        weakref.finalize(chunk, self._reserve, -size)
        return chunk

    def keep_all(self, batches: Iterable[pa.RecordBatch]) -> list[Chunk]:
        return [self.keep(table) for table in gather(batches, self._chunk_bytes)]

    def compact(self, chunks: Iterable[Chunk], columns: Sequence[str]) -> list[Chunk]:
        """Joins runs of tiny chunks, as many small files give, so that kernels see long arrays."""
        compacted: list[Chunk] = []
        for tiny, run in groupby(chunks, lambda chunk: chunk.rows < _TINY_CHUNK_ROWS):
            if tiny:
                tables = gather(read_chunks(run, columns), self._chunk_bytes)
                compacted += (self.keep(table.combine_chunks()) for table in tables)
            else:
                compacted += run
        return compacted

    def close(self) -> None:
        self._scratch.close()

    def _reserve(self, size: int) -> bool:
        with self._lock:
            fits = size <= self._free
            self._free -= size if fits else 0
            return fits


def read_chunks(chunks: Iterable[Chunk], columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
    for chunk in chunks:
        yield from chunk.read(columns).to_batches()


def gather(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.Table]:
    """Joins batches into tables of about `size` bytes."""
    pending: list[pa.RecordBatch] = []
    held = 0
    for batch in batches:
        pending.append(batch)
        held += batch.nbytes
        if held >= size:
            yield pa.Table.from_batches(pending)
            pending, held = [], 0
    if pending:
        yield pa.Table.from_batches(pending)


class InMemory:
    def __init__(self, table: pa.Table) -> None:
        self.rows = len(table)
        self._table = table

    def read(self, columns: Sequence[str]) -> pa.Table:
        return self._table.select(columns)


class _OnDisk:
    """Each column is Arrow IPC under AES-GCM, so that it can be read alone and keeps its type."""

    def __init__(self, table: pa.Table, path: Path, heap: _Heap) -> None:
        heap.trim()
        self.rows = len(table)
        self._path, self._heap = path, heap
        self._key = secrets.token_bytes(32)
        self._extents: dict[str, tuple[int, int, bytes]] = {}
        weakref.finalize(self, path.unlink, missing_ok=True)
        with path.open("wb") as file:
            for name in table.column_names:
                start = file.tell()
                encryptor = self._cipher(start).encryptor()
                clear = _serialised(table.select([name]))
                for at in range(0, len(clear), _CACHE_SIZED):
                    file.write(encryptor.update(clear[at : at + _CACHE_SIZED]))
                encryptor.finalize()
                self._extents[name] = start, len(clear), encryptor.tag

    def read(self, columns: Sequence[str]) -> pa.Table:
        self._heap.trim()
        with self._path.open("rb") as file:
            arrays = [self._column(file, *self._extents[name]) for name in columns]
        return pa.Table.from_arrays(arrays, list(columns))

    def _column(self, file: BinaryIO, start: int, size: int, tag: bytes) -> pa.ChunkedArray:
        file.seek(start)
        decryptor = self._cipher(start).decryptor()
        clear = np.empty(size + _CIPHER_BLOCK, np.uint8).data
        for at in range(0, size, _CACHE_SIZED):
            decryptor.update_into(file.read(min(_CACHE_SIZED, size - at)), clear[at:])
        decryptor.finalize_with_tag(tag)
        return pa.ipc.open_stream(pa.py_buffer(clear[:size])).read_all()[0]

    def _cipher(self, start: int) -> Cipher[modes.GCM]:
        """The key serves this one file, so a column's place in it is a safe nonce."""
        return Cipher(algorithms.AES(self._key), modes.GCM(start.to_bytes(12)))


def _serialised(table: pa.Table) -> memoryview:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return memoryview(sink.getvalue()).cast("B")


def split_rows(batch: pa.RecordBatch, part_of_row: Hashes, parts: int) -> list[pa.RecordBatch]:
    """The batch's rows by partition, as slices of one copy."""
    numbers = part_of_row.astype(np.uint8 if parts <= 256 else np.uint16)
    ordered = batch.take(np.argsort(numbers, kind="stable"))
    ends = np.cumsum(np.bincount(numbers, minlength=parts)).tolist()
    return [ordered[start:end] for start, end in pairwise([0, *ends])]


class PartitionBuffer:
    """Collects rows by partition. Slices wait in memory until it is full, and are then stored."""

    def __init__(self, store: SpillStore, parts: int, memory: int) -> None:
        self._store, self._memory = store, memory
        self._stored: list[list[Chunk]] = [[] for _ in range(parts)]
        self._pending: list[list[pa.RecordBatch]] = [[] for _ in range(parts)]
        self.size = self._pending_bytes = 0
        self._columns: list[str] = []

    def add(self, slices: Sequence[pa.RecordBatch]) -> None:
        """Takes what `split_rows` gives."""
        self._columns = slices[0].schema.names
        for pending, rows in zip(self._pending, slices, strict=True):
            pending += [rows] if len(rows) else []
        size = slices[0].get_total_buffer_size()
        self.size, self._pending_bytes = self.size + size, self._pending_bytes + size
        if self._pending_bytes > self._memory:
            self._store_pending()

    def drain(self, together: int = 1) -> Iterator[Iterator[pa.RecordBatch]]:
        """The rows of so many parts at a time. They are freed as they are read."""
        parts = [
            chain(read_chunks(drained(stored), self._columns), drained(pending))
            for stored, pending in zip(self._stored, self._pending, strict=True)
        ]
        return (chain(*parts[n : n + together]) for n in range(0, len(parts), together))

    def _store_pending(self) -> None:
        for stored, pending in zip(self._stored, self._pending, strict=True):
            if pending:
                stored.append(self._store.keep(pa.table(pa.concat_batches(pending))))
                pending.clear()
        self._pending_bytes = 0


def drained(items: list[T]) -> Iterator[T]:
    """Empties the list, so that each item can be freed once it is used."""
    items.reverse()
    while items:
        yield items.pop()
