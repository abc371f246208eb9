"""Tells what a compound file holds, and unwraps the objects that are embedded in it."""

import struct
from collections.abc import Iterator
from io import BytesIO

from olefile import OleFileIO

from leadline.sources.documents import doc, msg, ppt, xls
from leadline.sources.documents.limits import Budget
from leadline.sources.documents.pieces import (
    ENCRYPTED,
    METADATA,
    UNKNOWN,
    Inner,
    Part,
    Piece,
    Text,
    Unread,
)
from leadline.sources.documents.storage import Storage

_WRAPPED_FILE = "\x01Ole10Native"
_WHOLE_FILES = ("Package", "CONTENTS", "package_stream")


def read(content: bytes, budget: Budget) -> Iterator[Piece]:
    _check_header(content)
    with OleFileIO(BytesIO(content)) as file:
        if any(entry and entry.size > len(content) for entry in file.direntries):
            raise ValueError("a stream is larger than its file")
        yield from _read_storage(Storage(file, file.root, budget))


def _check_header(content: bytes) -> None:
    """olefile trusts these counts, and would follow a looped chain for as long as they say."""
    (shift,) = struct.unpack_from("<H", content, 30)
    tables, small_tables, more_tables = struct.unpack_from("<I16xI4xI", content, 44)
    if shift not in (9, 12) or max(tables, small_tables, more_tables) > len(content) >> shift:
        raise ValueError("impossible header")


def _read_storage(storage: Storage) -> Iterator[Piece]:
    if "EncryptedPackage" in storage or "EncryptedSummary" in storage:
        yield Unread("", ENCRYPTED)
        return
    yield Part("", _content(storage))
    yield Part(METADATA, (Text("", found.text) for found in storage.metadata()))
    pooled = (child for pool in storage.children("ObjectPool") for child in pool.children())
    for number, child in enumerate([*pooled, *storage.children("MBD")], 1):
        yield Part(f"embedded file {number}", _read_storage(child))
    if "Macros" in storage or "_VBA_PROJECT_CUR" in storage:
        yield Unread("macros", UNKNOWN)


def _content(storage: Storage) -> Iterator[Piece]:
    if "WordDocument" in storage:
        yield from doc.read(storage)
    elif "Workbook" in storage:
        yield from xls.read(storage)
    elif "Book" in storage:
        yield from xls.read_before_97(storage)
    elif "PowerPoint Document" in storage:
        yield from ppt.read(storage)
    elif "__properties_version1.0" in storage:
        yield from msg.read(storage, _read_storage)
    elif _WRAPPED_FILE in storage:
        yield from _unwrapped(storage.read(_WRAPPED_FILE))
    elif name := next((name for name in _WHOLE_FILES if name in storage), None):
        yield Inner.of("", "", storage.read(name))
    else:
        yield Unread("", UNKNOWN)


def _unwrapped(content: bytes) -> Iterator[Piece]:
    """A file dropped into a document: its label, two paths, and its content."""
    label, path, rest = content[6:].split(b"\0", 2)
    start = 8 + struct.unpack_from("<I", rest, 4)[0]
    (size,) = struct.unpack_from("<I", rest, start)
    yield Text(METADATA, path.decode("latin-1"))
    yield Inner.of("", label.decode("latin-1"), rest[start + 4 : start + 4 + size])
