"""Reading at any offset from bytes that can only be made in order, as unpacked ones are."""

import io
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, Self

from leadline.sources.stores.blocks import BlockCache
from leadline.storage.ranges import RangeFile, ReadAt

BLOCK_BYTES = 1 << 20
_BUFFER_BYTES = 16 << 10

_caches = weakref.WeakValueDictionary[str, BlockCache]()
"""All spools share one, and so one budget of memory. It goes when the last of them does."""


class Spool:
    """Keeps what `produce` has yielded in memory or, past a budget, encrypted on disk.

    Picklable if `produce` is, and safe to share among threads. A copy starts empty.
    """

    def __init__(self, produce: Callable[[], Iterable[bytes]]) -> None:
        self._produce = produce
        self._cache = _caches.get("") or _caches.setdefault("", BlockCache())
        self._key = object()
        self._lock = threading.Lock()
        self._stream: Iterator[tuple[int, bytes]] = iter(())
        self._made = sys.maxsize
        """The number of the block that the stream gave last."""
        self._end = sys.maxsize
        self._failure: Exception | None = None

    def __reduce__(self) -> tuple[type[Self], tuple[Any]]:
        return type(self), (self._produce,)

    def read_at(self, start: int, size: int) -> bytes:
        """Where `produce` failed, so does a read of the bytes that never came."""
        pieces, at = [], start
        while at < min(start + size, self._end):
            number, offset = divmod(at, BLOCK_BYTES)
            pieces.append(self._block(number)[offset : offset + start + size - at])
            at += len(pieces[-1])
        if self._failure and size and start >= self._end:
            raise self._failure
        return b"".join(pieces)

    def _block(self, number: int) -> bytes:
        if (block := self._cache.get((self._key, number))) is not None:
            return block
        with self._lock:
            if (block := self._cache.get((self._key, number))) is not None:
                return block
            if number <= self._made:  # The cache has dropped it, or nothing is made yet.
                self._stream = enumerate(_even_blocks(self._produce))
            for at, made in self._stream:
                self._made = at
                if isinstance(made, Exception):
                    self._failure = made
                    continue
                self._cache.put((self._key, self._made), made)
                if len(made) < BLOCK_BYTES:
                    self._end = self._made * BLOCK_BYTES + len(made)
                elif self._made == number:
                    return made
            return self._cache.get((self._key, number)) or b""


def _even_blocks(produce: Callable[[], Iterable[bytes]]) -> Iterator[Any]:
    """Whole blocks, a last one that is shorter, and then the error if there was one."""
    held = bytearray()
    try:
        for piece in produce():
            held += piece
            while len(held) >= BLOCK_BYTES:
                yield bytes(held[:BLOCK_BYTES])
                del held[:BLOCK_BYTES]
    except Exception as error:
        yield from (bytes(held), error)
    else:
        yield bytes(held)


def open_range(read_at: ReadAt, start: int = 0, size: int = sys.maxsize) -> BinaryIO:
    """A seekable file of some of the bytes."""
    return io.BufferedReader(RangeFile(read_at, size, start), _BUFFER_BYTES)
