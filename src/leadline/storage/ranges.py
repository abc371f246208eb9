"""A file of bytes that are fetched a range at a time."""

import io
import os
from collections.abc import Callable
from typing import Any

ReadAt = Callable[[int, int], bytes]
"""Takes an offset and a size. It gives fewer bytes only at the end."""


class RangeFile(io.RawIOBase):
    """Seekable. It holds nothing open."""

    def __init__(self, read_at: ReadAt, size: int, start: int = 0) -> None:
        self._read_at, self._size, self._start, self._at = read_at, size, start, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        at = offset + (0, self._at, self._size)[whence]
        if at < 0:
            raise OSError("negative position")
        self._at = at
        return at

    def read(self, size: int = -1) -> bytes:
        left = self._size - self._at
        wanted = left if size < 0 else min(size, left)
        content = self._read_at(self._start + self._at, wanted) if wanted > 0 else b""
        self._at += len(content)
        return content

    def readall(self) -> bytes:
        return self.read()

    def readinto(self, buffer: Any) -> int:
        target = memoryview(buffer).cast("B")
        content = self.read(len(target))
        target[: len(content)] = content
        return len(content)
