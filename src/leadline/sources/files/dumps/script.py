"""A dump's SQL as UTF-8 that can be read at any offset, however the file holds it."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import Self

from leadline.model.errors import DatasetError
from leadline.sources.encodings import NOT_TEXT, TextEncoding
from leadline.sources.files.dumps.pg_restore import restored
from leadline.sources.files.dumps.syntax import pattern
from leadline.sources.files.file import BLOCK_BYTES, HEAD_BYTES, File
from leadline.sources.files.spool import Spool
from leadline.sources.signatures import identify
from leadline.storage.ranges import ReadAt

_TAIL_BYTES = 4096
_DECLARED = pattern(
    r"(?:^|\n|/\*!\d+ )SET\s+(?:client_encoding\s*=|NAMES)\s*['\"]?(?P<name>[\w-]+)"
    r"|^PRAGMA foreign_keys"
)
_CODECS = {
    "koi8r": "koi8-r",
    "koi8u": "koi8-u",
    "sjis": "cp932",
    "ujis": "euc-jp",
    "uhc": "cp949",
    **{f"win{n}": f"cp{n}" for n in (866, 874, *range(1250, 1259))},
}
"""Where Python knows a database's encoding by another name."""
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

Produce = Callable[[], Iterable[bytes]]


@dataclass(frozen=True)
class DumpScript:
    """Picklable."""

    file: File
    read_at: ReadAt
    encoding: TextEncoding
    """That of the file, which its binary values are still in."""

    @classmethod
    def of(cls, file: File, named_encoding: str | None) -> Self:
        is_archive = bool(identify(file.head(), ["pg archive"]))
        produce: Produce = partial(restored, file) if is_archive else file.blocks
        encoding = TextEncoding(named_encoding) if named_encoding else _encoding(produce)
        is_as_stored = not (is_archive or file.compression)
        if encoding.name not in ("ascii", "utf-8"):
            produce, is_as_stored = partial(_in_utf8, produce, encoding.name), False
        script = cls(file, file.read_at if is_as_stored else Spool(produce).read_at, encoding)
        if b"\r" in script.head and b"\n" not in script.head:
            return cls(file, Spool(partial(_with_line_feeds, produce)).read_at, encoding)
        return script

    @cached_property
    def head(self) -> bytes:
        return self.read(0, HEAD_BYTES)

    def tail(self, size: int) -> bytes:
        return self.read(max(size - _TAIL_BYTES, 0), size)

    def read(self, start: int, end: int) -> bytes:
        with self.file.reading():
            return self.read_at(start, end - start)

    def lines(self, start: int, end: int) -> Iterator[bytes]:
        """A stretch in blocks, each of whole lines where those are short."""
        while start < end and (block := self.read(start, min(start + BLOCK_BYTES, end))):
            if start + len(block) < end:
                block = block[: block.rfind(b"\n") + 1 or None]
            start += len(block)
            yield block

    def original(self, value: bytes) -> bytes:
        """A binary value that was written as text."""
        text = value.decode(errors="surrogateescape")
        return text.encode(self.encoding.name, "surrogateescape")

    @property
    def is_recoded(self) -> bool:
        """From a code page. A shell that saves as UTF-16 has already spoilt binary values."""
        return not self.encoding.name.startswith(("ascii", "utf"))


def _encoding(produce: Produce) -> TextEncoding:
    """A byte order mark shows that a shell or an editor saved it anew, whatever it declares."""
    blocks = iter(produce())
    head = next(blocks, b"")
    if not head.startswith(_MARKS) and (declared := _DECLARED.search(head)):
        name = (declared["name"] or b"utf8").decode().lower()
        if name.startswith(("utf", "binary", "unicode")):
            return TextEncoding("utf-8")
        if name == "latin1" and b"NAMES" in declared[0].upper():
            return TextEncoding("cp1252")  # As MySQL means it.
        try:
            "".encode(_CODECS.get(name, name))
            return TextEncoding(codecs.lookup(_CODECS.get(name, name)).name)
        except LookupError:
            pass  # SQL_ASCII means that nobody knows.
    if not (found := TextEncoding.detect(chain([head], blocks))):
        raise DatasetError(NOT_TEXT)
    return found


def _with_line_feeds(produce: Produce) -> Iterable[bytes]:
    """For a script whose lines end as on an old Mac."""
    return (block.replace(b"\r", b"\n") for block in produce())


def _in_utf8(produce: Produce, encoding: str) -> Iterable[bytes]:
    """Bytes that the encoding has no letter for stay as they are."""
    texts = codecs.iterdecode(produce(), encoding, "surrogateescape")
    return (text.encode(errors="surrogateescape") for text in texts)
