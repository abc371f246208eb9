"""Reads remote files in blocks, and caches these so that a scan fetches each byte once."""

import os
import shutil
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from leadline.secrets.scratch import ScratchFolder
from leadline.sources.stores.base import StoredFile

MEMORY_BYTES = 256 << 20
DISK_BYTES = 32 << 30
"""And at most half of what is free. Past that, the oldest blocks are dropped."""


class BlockCache:
    """In memory, and past a budget on disk, encrypted with a key that only this process has."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: OrderedDict[Hashable, bytes] = OrderedDict()
        self._spilled: OrderedDict[Hashable, tuple[int, int]] = OrderedDict()
        self._held_bytes = self._spilled_bytes = 0
        self._disk_bytes: int | None = None
        self._serials = count()
        self._cipher = AESGCM(os.urandom(32))
        self._scratch = ScratchFolder()
        weakref.finalize(self, self._scratch.close)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._held or key in self._spilled

    def get(self, key: Hashable) -> bytes | None:
        with self._lock:
            if key in self._held:
                self._held.move_to_end(key)
                return self._held[key]
            if key not in self._spilled:
                return None
            serial, _ = self._spilled[key]
            sealed = self._file(serial).read_bytes()
        return self._cipher.decrypt(serial.to_bytes(12), sealed, None)

    def put(self, key: Hashable, block: bytes) -> None:
        with self._lock:
            if key in self:
                return
            self._held[key] = block
            self._held_bytes += len(block)
            while self._held_bytes > MEMORY_BYTES:
                oldest, content = self._held.popitem(last=False)
                self._held_bytes -= len(content)
                with suppress(OSError):  # On a full disk, the block is fetched again if needed.
                    self._spill(oldest, content)

    def close(self) -> None:
        with self._lock:
            self._held.clear()
            self._spilled.clear()
            self._held_bytes = self._spilled_bytes = 0
            self._scratch.close()

    def _file(self, serial: int) -> Path:
        return self._scratch.path / str(serial)

    def _spill(self, key: Hashable, block: bytes) -> None:
        if self._disk_bytes is None:
            self._disk_bytes = min(DISK_BYTES, shutil.disk_usage(self._scratch.path).free // 2)
        serial = next(self._serials)
        self._file(serial).write_bytes(self._cipher.encrypt(serial.to_bytes(12), block, None))
        self._spilled[key] = serial, len(block)
        self._spilled_bytes += len(block)
        while self._spilled_bytes > self._disk_bytes:
            _, (serial, size) = self._spilled.popitem(last=False)
            self._spilled_bytes -= size
            self._file(serial).unlink()


BLOCK_BYTES = 256 << 10
_MOST_BLOCKS = 64
"""In one request."""

Fetch = Callable[[int, int], bytes]


class Blocks:
    """The blocks of a store's files. One that is on its way is waited for, not fetched again."""

    def __init__(self) -> None:
        self._cache = BlockCache()
        self._arrival = threading.Condition()
        self._expected: set[tuple[StoredFile, int]] = set()

    def get(self, file: StoredFile, index: int, wanted: int, fetch: Fetch) -> bytes:
        """One block. If it must be fetched, up to `wanted` come in the same request."""
        with self._claim(file, index, wanted) as missing:
            if missing:
                end = min((index + missing) * BLOCK_BYTES, file.size)
                content = fetch(index * BLOCK_BYTES, end)
                for n in range(missing):
                    self._cache.put(
                        (file, index + n), content[n * BLOCK_BYTES : (n + 1) * BLOCK_BYTES]
                    )
                return content[:BLOCK_BYTES]
        return self._cache.get((file, index)) or self.get(file, index, wanted, fetch)

    def close(self) -> None:
        self._cache.close()

    @contextmanager
    def _claim(self, file: StoredFile, index: int, wanted: int) -> Iterator[int]:
        """Yields how many blocks from `index` on are this thread's to fetch."""
        stop = min(index + min(wanted, _MOST_BLOCKS), -(-file.size // BLOCK_BYTES))
        with self._arrival:
            self._arrival.wait_for(lambda: (file, index) not in self._expected)
            keys = ((file, n) for n in range(index, stop))
            claimed = set(
                takewhile(lambda k: k not in self._cache and k not in self._expected, keys)
            )
            self._expected |= claimed
        try:
            yield len(claimed)
        finally:
            with self._arrival:
                self._expected -= claimed
                self._arrival.notify_all()


class ReadAhead:
    """The longer a file is read straight on, the further this fetches ahead."""

    def __init__(self, file: StoredFile, fetch: Fetch, blocks: Blocks) -> None:
        self._file, self._fetch, self._blocks = file, fetch, blocks
        self._run_start = self._run_end = 0
        self._last = -1, b""

    def read_at(self, start: int, size: int) -> bytes:
        if start != self._run_end:
            self._run_start = start
        self._run_end = end = start + size
        ahead, pieces = (start - self._run_start) // BLOCK_BYTES, []
        while start < end:
            index, offset = divmod(start, BLOCK_BYTES)
            if index != self._last[0]:
                wanted = max((end - 1) // BLOCK_BYTES - index + 1, ahead)
                self._last = index, self._blocks.get(self._file, index, wanted, self._fetch)
            pieces.append(memoryview(self._last[1])[offset : offset + end - start])
            start += len(pieces[-1])
        return b"".join(pieces)
