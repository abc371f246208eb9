"""Tables that lie side by side on a sheet."""

from collections.abc import Sequence
from itertools import compress, groupby

from leadline.sources.files.cells import Row, filled, used_columns
from leadline.sources.files.grid import HEAD_ROWS, find_heading, sheet_head
from leadline.sources.files.header import has_labels
from leadline.sources.files.labels import are_worded_as_labels
from leadline.sources.files.options import FileOptions


def bands(rows: list[Row], options: FileOptions) -> list[list[Row]]:
    """The rows of each table, from left to right. An empty column may also be just a margin."""
    if any(row and all(row) for row in rows[:HEAD_ROWS]):
        return [rows]
    used = used_columns(rows)
    runs = [list(run) for is_used, run in groupby(range(len(used)), used.__getitem__) if is_used]
    starts = [0]
    for run in runs[1:] if options.header is not False else ():
        left, right = _cut(rows, starts[-1], run[0]), _cut(rows, run[0], run[-1] + 1)
        if _are_apart(left, right, options):
            starts.append(run[0])
    if len(starts) == 1:
        return [rows]
    return [_cut(rows, *ends) for ends in zip(starts, [*starts[1:], len(used)], strict=True)]


def _cut(rows: Sequence[Row], start: int, end: int) -> list[Row]:
    cut = [row[start:end] if any(row[start:end]) else () for row in rows]
    return cut[: max(compress(range(1, len(cut) + 1), cut), default=0)]


def _are_apart(left: Sequence[Row], right: Sequence[Row], options: FileOptions) -> bool:
    """Each has a header, and they begin or end in different rows."""
    tops = [_header_row(side, options) for side in (left, right)]
    if tops[0] is None or tops[1] is None:
        return False
    if tops[0] != tops[1]:
        return True
    sides = [side[tops[0] :] for side in (left, right)]
    shorter, longer = sorted(sides, key=_length)
    end, other_end = _length(shorter), _length(longer)
    # A lone last row may be a total, and columns that only some rows fill go on after a gap.
    return 2 < end < other_end - 1 and not any(shorter[end:other_end])


def _length(table: Sequence[Row]) -> int:
    """Up to an empty row or a footnote."""
    return next((number for number, row in enumerate(table) if filled(row) < 2), len(table))


def _header_row(rows: Sequence[Row], options: FileOptions) -> int | None:
    head = sheet_head(rows, options)
    heading = find_heading(head, options)
    table = list(filter(filled, head[heading.skipped :]))
    if not heading.labels or filled(heading.labels) < 2 or len(table) < 2:
        return None
    return heading.skipped if has_labels(table) or are_worded_as_labels(heading.labels) else None
