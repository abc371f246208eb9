"""What the cells of delimited text and worksheets look like."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from leadline.arrays.conversion import NULL_MARKERS

Row = Sequence[str]


class _Merged(str):
    pass


MERGED = _Merged()
"""An empty cell that is merged with the one on its left. Test for it with `is`."""

_KIND = re.compile(
    r"(?P<year>(?:19|20)\d\d)"
    r"|(?P<date>\d{1,4}[-/.](?:\d{1,2}|[a-z]{3})[-/.]\d{1,4}(?:[T ]\d.*)?|\d\d?:\d\d[\d:.]*)"
    r"|(?P<span>\d{1,4}-\d\d?|[\d.,]+%)"
    r"|(?P<number>[-+−($€£]*\d[\d.,' \u00a0()-]*(?:e[-+]?\d+)?[%)]?|-?\.\d+)"
    r"|(?P<code>[^\s@]+@[^\s@]+\.\w+|https?://\S+|(?=.*\d{4})[a-z]{0,4}[-#]?[\da-f-]{6,})"
    r"|(?P<flag>true|false)",
    re.IGNORECASE,
)


def filled(row: Row) -> int:
    return len(row) - list(map(str.strip, row)).count("")


def has_text(row: Row) -> bool:
    return any(map(str.strip, row))


def reach(row: Row) -> int:
    """How many cells there are up to the last that holds anything."""
    return next((end for end in range(len(row), 0, -1) if row[end - 1].strip()), 0)


def used_columns(rows: Iterable[Row]) -> list[bool]:
    """Whether each column of a sheet holds anything. Its empty rows have no cells."""
    return list(map(has_text, zip(*filter(None, rows), strict=True)))


@lru_cache(4096)
def kind_of(cell: str) -> str:
    """The name of its group in `_KIND`, else `text`, and nothing for an empty cell."""
    cell = cell.strip()
    if not cell or cell.lower() in NULL_MARKERS:
        return ""
    found = _KIND.fullmatch(cell) if len(cell) < 200 else None
    return (found and found.lastgroup) or "text"
