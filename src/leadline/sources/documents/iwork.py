"""Pages, Numbers and Keynote since 2013: Protocol Buffers messages, packed with Snappy."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator

import cramjam

from leadline.sources.documents.archives import Package
from leadline.sources.documents.limits import Budget
from leadline.sources.documents.pieces import (
    AUTHOR,
    ENCRYPTED,
    METADATA,
    Part,
    Piece,
    Text,
    Unread,
    labelled,
)
from leadline.sources.documents.sheets import number_text

_VARINT, _BYTES = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}

_STORAGES = {2001, 2005}
_STORAGE_PLACES = {1: "headers and footers", 2: "notes", 3: "text boxes", 4: "notes", 5: "tables"}
_AUTHOR, _TILE = 212, 6002
_STRINGS: dict[int, tuple[str, *tuple[tuple[int, ...], ...]]] = {
    # Message type: its place, and the paths of field numbers to its text.
    2: (METADATA, (1,)),  # The name of a sheet.
    2032: ("links", (2,)),
    3056: ("comments", (1,)),
    5021: ("charts", (10000, 7, 1), (10000, 7, 2)),  # The names of rows and of columns.
    6001: (METADATA, (8,)),  # The name of a table.
    6005: ("tables", (3, 3)),
    6011: ("tables", (3, 3)),
    6201: ("tables", (3, 3)),
}
_WITHOUT_TEXT = re.compile(r"preview[\w-]*\.jpg$|Metadata/|Data/(st|mt)-|Data/PresetImageFill")
_NUMBER_CELL = b"\x05\x02"
_DECIMAL_BIAS = 6176


class _Message:
    def __init__(self, content: bytes) -> None:
        self._numbers: dict[int, int] = {}
        self._blobs: defaultdict[int, list[bytes]] = defaultdict(list)
        at = 0
        while at < len(content):
            key, at = _varint(content, at)
            if key & 7 == _VARINT:
                self._numbers[key >> 3], at = _varint(content, at)
            elif key & 7 == _BYTES:
                length, at = _varint(content, at)
                self._blobs[key >> 3].append(content[at : at + length])
                at += length
            else:
                at += _FIXED_SIZES[key & 7]

    def number(self, field: int, default: int = 0) -> int:
        return self._numbers.get(field, default)

    def blobs(self, field: int) -> list[bytes]:
        return self._blobs[field]

    def messages(self, field: int) -> Iterator["_Message"]:
        return map(_Message, self._blobs[field])

    def texts(self, field: int, *deeper: int) -> list[str]:
        if deeper:
            return [text for message in self.messages(field) for text in message.texts(*deeper)]
        return [blob.decode(errors="replace") for blob in self._blobs[field]]


def read(package: Package) -> Iterator[Piece]:
    if ".iwpv2" in package.names:
        yield Unread("", ENCRYPTED)
        return
    files = (name for name in package.names if not _WITHOUT_TEXT.match(name))
    for number, name in enumerate(sorted(files, key=lambda name: name.endswith(".iwa")), 1):
        if name.endswith(".iwa"):
            yield Part("slides" if name.startswith("Index/Slide") else "", _archive(package, name))
        else:
            yield package.inner(f"embedded file {number}", name, is_illustration=True)


def _archive(package: Package, name: str) -> Iterator[Piece]:
    texts = defaultdict(list)
    for kind, content in _objects(b"".join(_blocks(package.read(name), package.budget))):
        if kind in _STORAGES:
            storage = _Message(content)
            texts[_STORAGE_PLACES.get(storage.number(1, 3), "")].append("".join(storage.texts(3)))
        elif kind in _STRINGS:
            place, *paths = _STRINGS[kind]
            texts[place].extend(text for path in paths for text in _Message(content).texts(*path))
        elif kind == _TILE:
            texts["tables"].extend(map(_row_numbers, _Message(content).messages(5)))
        elif kind == _AUTHOR:
            yield labelled((AUTHOR, name) for name in _Message(content).texts(1))
    for place, lines in texts.items():
        yield Text(place, "\n".join(lines).replace("\ufffc", ""))


def _blocks(content: bytes, budget: Budget) -> Iterator[bytes]:
    at = 0
    while at < len(content):
        end = at + 4 + int.from_bytes(content[at + 1 : at + 4], "little")
        budget.spend(_varint(content, at + 4)[0])
        yield bytes(cramjam.snappy.decompress_raw(content[at + 4 : end]))
        at = end


def _objects(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Each object has a header that lists the type and length of its messages."""
    at = 0
    while at < len(content):
        length, at = _varint(content, at)
        header = _Message(content[at : at + length])
        at += length
        for message in header.messages(2):
            yield message.number(1), content[at : at + message.number(3)]
            at += message.number(3)


def _row_numbers(row: _Message) -> str:
    cells, offsets = b"".join(row.blobs(6)), b"".join(row.blobs(7))
    scale = 4 if row.number(8) else 1
    starts = (offset * scale for (offset,) in struct.iter_unpack("<h", offsets) if offset >= 0)
    numbers = (at for at in starts if cells[at : at + 2] == _NUMBER_CELL and cells[at + 8] & 1)
    return "\t".join(_decimal128(cells[at + 12 : at + 28]) for at in numbers)


def _decimal128(content: bytes) -> str:
    bits = int.from_bytes(content, "little")
    exponent = (bits >> 113 & 0x3FFF) - _DECIMAL_BIAS
    return number_text(float(f"{'-' * (bits >> 127)}{bits & (1 << 113) - 1}e{exponent}"))


def _varint(content: bytes, at: int) -> tuple[int, int]:
    """The number at an offset, seven bits a byte, and the offset after it."""
    if content[at] < 0x80:
        return content[at], at + 1
    number = 0
    for index, byte in enumerate(content[at : at + 10]):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number, at + index + 1
    raise ValueError("unfinished number")
