"""Tables that lie one below another, in a sheet or in the text that a sheet was saved as."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, zip_longest

from leadline.sources.files.cells import Row, filled, kind_of, reach
from leadline.sources.files.grid import HEAD_ROWS, MOST_TITLE_ROWS, find_heading
from leadline.sources.files.header import COMPARED_ROWS, column_kinds, has_labels, is_header
from leadline.sources.files.labels import are_worded_as_labels
from leadline.sources.files.names import template
from leadline.sources.files.options import FileOptions

_FEWEST_PLAIN_ROWS = 5
"""Of a table whose only sign of being one is that its rows are alike."""


def table_starts(rows: Sequence[Row], options: FileOptions) -> list[int]:
    """The row at which each table begins, with its titles. The first is 0."""
    starts = [0]
    first_rows = HEAD_ROWS + (options.skip_rows or 0)

    @cache
    def top(first: int, end: int) -> int:
        return first + find_heading(rows[first:end], options_at(options, len(starts))).skipped

    for start, header in () if options.header is False else _candidates(rows):
        first = starts[-1]
        end = min(start, first + first_rows)
        above, below = list(filter(filled, rows[top(first, end) : end])), _block(rows, header)
        if len(above) < 2:
            continue
        if _cells(below[0]) == _cells(above[0]):
            titles = rows[first : top(first, end)]
            is_new = not all(is_page_title(r, titles) for r in filter(filled, rows[start:header]))
        else:
            is_preface = top(first, first + first_rows) >= start and not _is_table(above)
            is_new = not is_preface and _is_new(below, above)
        if is_new:
            starts.append(start)
    return starts


def options_at(options: FileOptions, position: int) -> FileOptions:
    """`skip_rows` counts from the top, so it is about the first table."""
    return options if position == 1 else options.model_copy(update={"skip_rows": None})


def is_page_title(row: Row, titles: Sequence[Row]) -> bool:
    """The pages of a printed report repeat one title, but for its numbers."""
    return _pattern(row) in map(_pattern, titles)


def _candidates(rows: Sequence[Row]) -> Iterator[tuple[int, int]]:
    """Each row of labels that follows an empty row and perhaps titles: where both begin."""
    start = None
    for is_filled, run in groupby(range(len(rows)), lambda n: any(map(str.strip, rows[n]))):
        if not is_filled:
            continue
        numbers = list(run)
        start = numbers[0] if start is None else start
        header = next((n for n in numbers[: MOST_TITLE_ROWS + 1] if filled(rows[n]) > 1), None)
        if header is None and len(numbers) <= MOST_TITLE_ROWS:
            continue  # A title may stand apart from its table.
        if start and header is not None and _may_be_headed(_block(rows, header)):
            yield start, header
        start = None


def _may_be_headed(table: Sequence[Row]) -> bool:
    cells = _cells(table[0])
    are_words = set(map(kind_of, cells)) <= {"text", "year", "span", "date"}
    return len(table) > 1 and are_words and len(set(cells)) == len(cells)


def _block(rows: Sequence[Row], start: int) -> list[Row]:
    some = rows[start : start + COMPARED_ROWS]
    return list(some[: next((n for n, row in enumerate(some) if not filled(row)), None)])


def _is_new(below: Sequence[Row], above: Sequence[Row]) -> bool:
    """Whether a block has a header, which is not just one more row of the table above it."""
    header, body = below[0], above[1:]
    if are_worded_as_labels(header) and not any(map(are_worded_as_labels, body)):
        return is_header(below) and is_header([header, *body])
    if has_labels(below):
        is_unlike = _kinds_below(below) != _kinds_below(above)
    else:
        is_unlike = max(map(reach, below)) not in map(reach, above)
    if not is_unlike or not _is_table(below):
        return False
    columns = zip(header, zip_longest(*body, *below[1:], fillvalue=""), strict=False)
    return not any(cell.strip() and cell in values for cell, values in columns)


def _is_table(rows: Sequence[Row]) -> bool:
    """A form, of a caption and an entry in each row, is none."""
    if not _may_be_headed(rows) or not is_header(rows):
        return False
    if are_worded_as_labels(rows[0]):
        return True
    if filled(rows[0]) == 2:
        captions, entries = ([_cells(row)[n] for row in rows[1:]] for n in (0, -1))
        if len(rows) < 3 or are_worded_as_labels(captions) or len(set(map(kind_of, entries))) > 1:
            return False
    is_complete = filled(rows[0]) + 1 >= max(map(filled, rows))
    return is_complete and (has_labels(rows) or len(rows) >= _FEWEST_PLAIN_ROWS)


def _pattern(row: Row) -> str:
    return template(" ".join(_cells(row)))


def _kinds_below(table: Sequence[Row]) -> list[str]:
    return [below for _, below in column_kinds(table) if below]


def _cells(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]
