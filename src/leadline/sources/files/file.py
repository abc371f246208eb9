"""One file of a store, unpacked as it is read."""

import io
import os
import re
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from leadline.model.aliases import Aliases
from leadline.model.errors import DatasetError, LeadlineError
from leadline.sources import limits
from leadline.sources.encodings import TextEncoding
from leadline.sources.files import names
from leadline.sources.signatures import COMPRESSIONS, identify
from leadline.sources.stores.base import CHANGED, Store

BLOCK_BYTES = 4 << 20
HEAD_BYTES = 128 << 10

Folder = tuple[str, ...]
"""The names that lead to it from the top of a store."""

_MODULES = {"gz": "gzip", "gzip": "gzip", "bz2": "bz2", "xz": "lzma"}
_ARROW_CODECS = {"zst": "zstd", "zstd": "zstd", "lz4": "lz4"}
_ADDRESS = re.compile(r"(?i)@[a-z][\w-]+\.(?:com|org|net|edu|gov|(?!gz|xz|db|md)[a-z]{2})$")
"""What ends an e-mail address is no extension."""
_INNER_CODECS = ("snappy", "zlib", *_MODULES, *_ARROW_CODECS)


@dataclass(frozen=True)
class File:
    """Picklable. It holds no open stream, and opens one for each read."""

    store: Store
    path: str
    size: int
    version: str
    fingerprint: tuple[int, int, int] | None = None
    """A local file's size and its times of modification and change, as first seen."""
    entry: str | None = None
    """The one file inside a zip archive."""
    detected_compression: str | None = None
    """What its first bytes show, or an empty text for none. It overrides the name's."""
    container: "File | None" = None
    """The archive or the mail that it lies in."""
    companions: tuple["File", ...] = ()
    """Files beside it that are part of it."""

    @property
    def containers(self) -> list["File"]:
        """The outermost first."""
        return [*self.container.containers, self.container] if self.container else []

    @property
    def stored_size(self) -> int:
        """The size that limits how far it may unpack."""
        own = self.size + sum(file.size for file in self.companions)
        return min(own, self.container.stored_size) if self.container else own

    @cached_property
    def local_path(self) -> Path | None:
        return self.store.local_path(self.path)

    @cached_property
    def folders(self) -> Folder:
        return tuple(self.path.split("/")[:-1])

    def path_from(self, folder: Folder) -> str:
        return "/".join((*self.folders[len(folder) :], self.name))

    @cached_property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @cached_property
    def compression(self) -> str | None:
        detected = self.detected_compression
        return self._named_compression if detected is None else detected or None

    @property
    def _named_compression(self) -> str | None:
        last = _split(self.name)[1]
        return last if self.entry or last in _MODULES or last in _ARROW_CODECS else None

    @cached_property
    def unpacked_name(self) -> str:
        return self.entry or (_split(self.name)[0] if self._named_compression else self.name)

    @cached_property
    def extension(self) -> str:
        return _split(self.unpacked_name)[1]

    @cached_property
    def real_stem(self) -> str:
        """Without extensions."""
        stem = _split(self.name)[0]
        while _split(stem)[1] and _split(stem)[1] in (self.extension, *_INNER_CODECS):
            stem = _split(stem)[0]
        return stem

    @cached_property
    def stem(self) -> str:
        """As the catalog may hold it."""
        return names.redacted(self.real_stem, is_folder=False)

    @cached_property
    def redacted_path(self) -> tuple[str, ...]:
        return self._path(names.redacted)

    def aliased_path(self, aliases: Aliases) -> tuple[str, ...]:
        return self._path(lambda part, is_folder: names.aliased(part, aliases, is_folder))

    def _path(self, shown: Callable[[str, bool], str]) -> tuple[str, ...]:
        last = shown(self.real_stem, False) + self.name[len(self.real_stem) :]
        return *(shown(folder, True) for folder in self.folders), last

    @contextmanager
    def reading(self, what: str = "") -> Iterator[None]:
        """Turns a failure into a message that quotes no data, and refuses a file that changed."""
        try:
            yield
        except Exception as error:  # Parsers of foreign bytes fail in every way.
            self._require_unchanged()
            if isinstance(error, LeadlineError | MemoryError):
                raise
            raise DatasetError(_explain(error, what)) from error
        self._require_unchanged()

    def blocks(self, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        """The unpacked bytes, the first few on their own. Only a plain file takes a range."""
        limit, size = limits.unpacked(self.stored_size), HEAD_BYTES
        with self._unpacked() as stream:
            if start:
                stream.seek(start)
            while block := stream.read(size if end is None else min(size, end - start)):
                start, size = start + len(block), BLOCK_BYTES
                limit.check(start)
                yield block

    def read_at(self, start: int, size: int) -> bytes:
        """As they are stored."""
        with self.store.open(self.path) as stream:
            stream.seek(start)
            return stream.read(size)

    def first_bytes(self) -> bytes:
        """As they are stored, and enough to hold a signature."""
        return self.read_at(0, 256)

    def with_detected_compression(self, first_bytes: bytes) -> "File":
        """Browsers unpack a download and keep its name, and servers pack one without saying."""
        if self.compression:
            is_text = not re.search(rb"[\0-\x08\x0e-\x1f]|^PK", first_bytes)
            return replace(self, detected_compression="") if is_text else self
        found = identify(first_bytes, COMPRESSIONS)
        return replace(self, detected_compression=found) if found else self

    def head(self) -> bytes:
        return next(self.blocks(), b"")

    def whole_encoding(self, of_head: TextEncoding) -> TextEncoding:
        """A head that is ASCII tells nothing of the rest, which is then read to find out."""
        if of_head.name != "ascii" or (self.size < HEAD_BYTES and not self.compression):
            return of_head
        return TextEncoding.detect(b for b in self.blocks() if not b.isascii()) or of_head

    def content(self) -> bytes:
        return b"".join(limits.WHOLE_FILE.capped(self.blocks()))

    def open(self) -> IO[bytes]:
        """Unpacked and seekable."""
        return io.BytesIO(self.content()) if self.compression else self.store.open(self.path)

    def open_native(self) -> Any:
        """As `open`, in the form that Arrow reads quickest."""
        local = self.local_path
        return pa.OSFile(bytes(local)) if local and not self.compression else self.open()

    @contextmanager
    def _unpacked(self) -> Iterator[Any]:
        with ExitStack() as stack:
            stream: Any = stack.enter_context(self.store.open(self.path))
            if self.entry:
                stream = stack.enter_context(zipfile.ZipFile(stream)).open(self.entry)
            elif self.compression in _MODULES:
                stream = import_module(_MODULES[self.compression]).open(stream)
            elif self.compression:
                stream = pa.CompressedInputStream(stream, _ARROW_CODECS[self.compression])
            yield stream

    def _require_unchanged(self) -> None:
        if self.fingerprint and stat_fingerprint(self.local_path) != self.fingerprint:
            raise DatasetError(CHANGED)
        if self.container:
            self.container._require_unchanged()


def stat_fingerprint(local: Path | None) -> tuple[int, int, int] | None:
    try:
        status = local and local.stat()
    except OSError:
        return None
    return (status.st_size, status.st_mtime_ns, status.st_ctime_ns) if status else None


def wait_for_clock_tick(files: Iterable[File]) -> None:
    """Waits out the clock tick of the last write, so that any later one changes a version."""
    changed = max((file.fingerprint[2] for file in files if file.fingerprint), default=0)
    tick = 0.02 if changed % 10**9 else 2.0
    time.sleep(min(max(changed / 10**9 + tick - time.time(), 0), tick))


def last_line_end(text: bytes) -> int:
    """Zero if there is none. A final carriage return may be half of one."""
    return text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -1) + 1


def _split(name: str) -> tuple[str, str]:
    """A name's stem and extension. The 05 of `log.2024.05` is no extension."""
    stem, _, last = name.rpartition(".")
    is_extension = stem and last.isalnum() and not last.isdigit() and len(last) <= 10
    return (stem, last.lower()) if is_extension and not _ADDRESS.search(name) else (name, "")


def _explain(error: Exception, what: str) -> str:
    if isinstance(error, OSError) and error.errno and error.strerror:
        return f"The file cannot be read: {os.strerror(error.errno)}."
    if isinstance(error, UnicodeError):
        return "The file is not all in one encoding. Set `encoding` under `files` in a rule."
    if isinstance(error, RecursionError):
        return limits.NESTING.refusal
    return f"The file is cut short or damaged{what and f', or is not {what}'}."
