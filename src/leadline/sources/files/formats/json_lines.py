"""JSON Lines: a record on each line, perhaps among lines of other text."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from leadline.model.reading import ReadLog
from leadline.sources import limits
from leadline.sources.files.file import HEAD_BYTES, last_line_end
from leadline.sources.files.formats.json_stream import DECODER, Block
from leadline.sources.files.table import EMPTY_ROWS, UNPARSED_ROWS


def starts_with_records(head: bytes) -> bool:
    """A log may have a line or two of its own among them."""
    return b"{" in head[:1024] and has_record_lines(head.decode("utf-8-sig", "replace"))


def has_record_lines(text: str) -> bool:
    """Whether most of the first lines are objects. A comment above one object is too few."""
    lines = [line for line in text.split("\n", 20)[:20] if line.strip()]
    if len(lines) < 2 or text.startswith("[") or lines[0].rstrip().endswith(("{", "[", ",")):
        return False
    records = [line[0] == "{" and starts_with_value(line) for line in lines]
    return 2 * sum(records) >= len(lines) and records != [False, True]


def starts_with_value(text: str) -> bool:
    """Whether the first line is a whole value, or is too long to tell."""
    line = text.partition("\n")[0]
    try:
        DECODER.decode(line)
    except ValueError:
        return len(line) > HEAD_BYTES // 8
    return True


def line_blocks(utf8: Iterable[bytes]) -> Iterator[Block]:
    first = 1
    for content in _whole_lines(utf8):
        objects, empty = _count_lines(content)
        yield Block(partial(_records_on, content, first), content, objects, empty)
        first += objects + empty if objects else len(content.splitlines())


def other_lines(utf8: Iterable[bytes]) -> Iterator[str]:
    """A log has stack traces and banners among its records."""
    lines = (line for block in _whole_lines(utf8) for line in block.splitlines())
    return (line.decode(errors="replace") for line in lines if _line_values(line) is None)


def _whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    pending = b""
    for block in blocks:
        if end := last_line_end(block):
            yield b"".join((pending, memoryview(block)[:end]))
            pending = b""
        pending += block[end:]
        limits.RECORD.check(len(pending))
    if pending:
        yield pending + b"\n"


def _count_lines(content: bytes) -> tuple[int, int]:
    """Those that start and end as an object does, and the empty ones. Zeros if there are others."""
    codes = np.frombuffer(content, np.uint8)
    ends = np.flatnonzero(codes == ord("\n"))
    if not content.endswith(b"\n"):
        return 0, 0
    starts = np.append(0, ends[:-1] + 1)
    if b"\r" in content:
        returns = codes[ends - 1] == ord("\r")
        if np.count_nonzero(codes == ord("\r")) != returns.sum():
            return 0, 0
        ends -= returns
    objects = int(((codes[starts] == ord("{")) & (codes[ends - 1] == ord("}"))).sum())
    empty = int((starts == ends).sum())
    return (objects, empty) if objects + empty == len(ends) else (0, 0)


def _records_on(content: bytes, first: int, log: ReadLog) -> Iterator[Any]:
    for number, line in enumerate(content.splitlines(), first):
        if values := _line_values(line):
            yield from values
        elif values is None:
            log.add(UNPARSED_ROWS, 1, f"line {number}", lost_rows=True)
        else:
            log.add(EMPTY_ROWS)


def _line_values(line: bytes) -> list[Any] | None:
    """None where it is not JSON. Writers that race each other leave several objects on a line."""
    values = []
    try:
        text = line.decode().strip("\ufeff\x1e \t")
        while text:
            value, end = DECODER.raw_decode(text)
            values.append(value)
            if (text := text[end:].lstrip(", ")) and text[0] != "{":
                return None
    except ValueError:
        return None
    return values
