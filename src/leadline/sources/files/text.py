"""A file's bytes as text."""

import codecs
from collections.abc import Iterable, Iterator

from leadline.sources.documents.encodings import ASCII, detect_encoding
from leadline.sources.files.file import HEAD_BYTES, File


def encoding_of_all(file: File, of_head: str) -> str:
    """A head that is ASCII tells nothing of the rest."""
    if of_head != ASCII or (file.size < HEAD_BYTES and not file.compression):
        return of_head
    foreign = next((block for block in file.blocks() if not block.isascii()), b"")
    return detect_encoding(foreign) or of_head


def is_utf8(encoding: str) -> bool:
    return encoding in (ASCII, "utf-8", "utf-8-sig")


def as_utf8(blocks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    if is_utf8(encoding):
        return iter(blocks)
    return (_with_lines(text, encoding).encode() for text in codecs.iterdecode(blocks, encoding))


def decode_head(head: bytes, encoding: str) -> str:
    """Encoded as UTF-8 again, it is the start of what `as_utf8` yields."""
    if is_utf8(encoding):
        return head.decode(errors="surrogateescape")
    return _with_lines(codecs.getincrementaldecoder(encoding)().decode(head), encoding)


def _with_lines(text: str, encoding: str) -> str:
    """EBCDIC has a line end of its own."""
    return text.replace("\x85", "\n") if " ".encode(encoding) == b"@" else text
