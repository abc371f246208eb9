"""Holds the blocks that were fetched, so that a scan asks the server for each byte once."""

import os
import shutil
import threading
import weakref
from collections import OrderedDict
from collections.abc import Hashable
from contextlib import suppress
from itertools import count
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from leadline.secrets.scratch import ScratchFolder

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
