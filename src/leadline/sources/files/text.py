"""A file's bytes as text."""

import codecs
import re
from collections.abc import Iterable, Iterator

from leadline.model.errors import DatasetError
from leadline.sources.documents.encodings import ASCII, detect_encoding
from leadline.sources.files.file import HEAD_BYTES, File

_CODE_PAGES = ("cp125", "cp850", "mac-roman")
"""They read any bytes, so they garble UTF-8 without an error."""
_UTF8 = re.compile(
    rb"[a-z][\xc3-\xc5][\x80-\xbf]|[\xc3-\xc5][\x80-\xbf][a-z]{2}|\xe2\x80[\x93-\xa6]"
    rb"|(?:[\xce-\xd1][\x80-\xbf]){3}"
)
"""An accent within a word, a typographic mark, or a Greek or Cyrillic word."""


def encoding_of_all(file: File, of_head: str, is_given: bool) -> str:
    """A head that is ASCII tells nothing of the rest."""
    if file.size < HEAD_BYTES and not file.compression:
        return of_head
    encoding = of_head
    if of_head == ASCII:
        foreign = next((block for block in file.blocks() if not block.isascii()), b"")
        encoding = detect_encoding(foreign) or of_head
    if not is_given:
        require_unmixed(file.blocks(), encoding)
    return encoding


def require_unmixed(blocks: Iterable[bytes], encoding: str) -> None:
    lines_before = 0
    for block in blocks if encoding.startswith(_CODE_PAGES) else ():
        lines = [] if block.decode(errors="ignore").isascii() else block.split(b"\n")
        for number, line in enumerate(lines, lines_before + 1):
            if line.decode(errors="ignore").encode() == line and _UTF8.search(line):
                raise DatasetError(
                    f"The file mixes encodings: line {number:,} is UTF-8, and others are not."
                    " Save it in one, or set `encoding: utf-8` under `files` in a rule to leave"
                    " the others out."
                )
        lines_before += block.count(b"\n")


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
