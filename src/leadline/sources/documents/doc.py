"""Word 6 to 2003, after [MS-DOC]."""

import re
import struct
from collections.abc import Iterator
from itertools import accumulate, pairwise

from leadline.model.errors import DatasetError
from leadline.sources.documents.pieces import (
    AUTHOR,
    ENCRYPTED,
    PICTURE,
    Piece,
    Text,
    Unread,
    labelled,
)
from leadline.sources.documents.storage import Storage, loose_text, old_text, pictures

_WORD_97 = 0xC0
_IS_QUICK_SAVED, _HAS_PICTURES, _IS_ENCRYPTED, _USES_TABLE_1 = 4, 8, 0x100, 0x200
_IS_NARROW = 1 << 30
# Offsets in the file information block.
_TEXT_BOUNDS = 0x18
_STORY_LENGTHS, _PIECES, _COMMENTERS, _REVISERS = 0x4C, 0x1A2, 0x1BA, 0x232
_STORIES = ("", "notes", "headers and footers", "", "comments", "notes", "text boxes", "text boxes")
_MARKS = str.maketrans(
    {"\x07": "\t", "\x1e": "-", "\x13": " ", "\x14": " "} | dict.fromkeys("\1\2\5\b\x15\x1f")
)
_FIELD_CODE = re.compile("\x13([^\x13-\x15]*)[\x14\x15]")


def read(storage: Storage) -> Iterator[Piece]:
    stream = storage.read("WordDocument")
    version, flags = struct.unpack_from("<2xH6xH", stream)
    if flags & _IS_ENCRYPTED:
        raise DatasetError(ENCRYPTED)
    if version < _WORD_97:
        yield from _before_97(stream, flags)
        return
    table = storage.read("1Table" if flags & _USES_TABLE_1 else "0Table")

    def structure(at: int) -> bytes:
        start, length = struct.unpack_from("<II", stream, at)
        return table[start : start + length]

    text = b"".join(_pieces(structure(_PIECES), stream, storage))
    bounds = pairwise(accumulate(struct.unpack_from("<8I", stream, _STORY_LENGTHS), initial=0))
    for place, (start, end) in zip(_STORIES, bounds, strict=True):
        story = text[2 * start : 2 * end].decode("utf-16-le", "replace")
        yield Text(place, _FIELD_CODE.sub("", story).translate(_MARKS))
        yield Text("links", "\n".join(_FIELD_CODE.findall(story)))
    people = [*_names(structure(_COMMENTERS)), *_names(structure(_REVISERS)[6:])]
    yield labelled((AUTHOR, name) for name in people if name != "Unknown")
    yield from pictures(stream + storage.read("Data"))


def _before_97(stream: bytes, flags: int) -> Iterator[Piece]:
    """All the text lies in one stretch. A quick save adds its changes further on."""
    start, end = struct.unpack_from("<II", stream, _TEXT_BOUNDS)
    if not start <= end <= len(stream):
        raise EOFError
    yield Text("", old_text(stream[start:end]).translate(_MARKS))
    if flags & _IS_QUICK_SAVED:
        yield Text("tracked changes", loose_text(stream[end:]))
    if flags & _HAS_PICTURES:
        yield Unread("pictures", PICTURE)


def _pieces(index: bytes, stream: bytes, storage: Storage) -> Iterator[bytes]:
    """The text as UTF-16, from the table that says where each stretch of it lies."""
    at = 0
    while index[at] == 1:  # Formatting comes first.
        at += 3 + struct.unpack_from("<H", index, at + 1)[0]
    count = (struct.unpack_from("<I", index, at + 1)[0] - 4) // 12
    bounds = struct.unpack_from(f"<{count + 1}I", index, at + 5)
    for number, (first, last) in enumerate(pairwise(bounds)):
        (offset,) = struct.unpack_from("<I", index, at + 11 + 4 * count + 8 * number)
        storage.budget.spend(length := last - first)
        if offset & _IS_NARROW:
            start = (offset ^ _IS_NARROW) // 2
            piece = stream[start : start + length].decode("cp1252", "replace").encode("utf-16-le")
        else:
            piece = stream[offset : offset + 2 * length]
        if len(piece) != 2 * length:
            raise EOFError
        yield piece


def _names(content: bytes) -> Iterator[str]:
    at = 0
    while at < len(content):
        end = at + 2 + 2 * struct.unpack_from("<H", content, at)[0]
        yield content[at + 2 : end].decode("utf-16-le", "replace")
        at = end
