"""Rows at the end of a table that are not its data: totals, sources and remarks."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise, zip_longest

from leadline.sources.documents.pieces import may_be_personal
from leadline.sources.files.cells import Row, filled, kind_of
from leadline.sources.files.labels import are_worded_as_labels

TOTALS_ROW = "Rows of totals skipped"
TAIL_ROWS = 32
_MOST_FOOTER_ROWS = 8
_TOTAL = re.compile(
    r"(?i)(?:grand |sub)?(?:total[es]?|totaal|sum|summe|gesamt|somme|suma)\b\W*|\*+"
)
_SUBTOTAL = re.compile(r"(?i)total|totaal|summe|gesamt|ergebnis|\b(?:sum|somme|suma)\b")
_WORDS_OF_A_SENTENCE = 4


def is_totals_label(row: Row) -> bool:
    return any(_TOTAL.fullmatch(cell.strip()) for cell in row[:3])


def totals_among(rows: Sequence[Row]) -> list[int]:
    """The last row, if it says that it is a total and one of its numbers is, and its subtotals."""
    if len(rows) < 3 or not is_totals_label(rows[-1]):
        return []
    subtotals, start = [], 0
    for number, row in enumerate(rows[:-1]):
        if any(map(_SUBTOTAL.search, row[:3])) and _last_is_sum(rows[start : number + 1]):
            subtotals.append(number)
            start = number + 1
    skipped = set(subtotals)
    if _last_is_sum([row for number, row in enumerate(rows) if number not in skipped]):
        return [*subtotals, len(rows) - 1]
    return [len(rows) - 1] if _last_is_sum(rows) else []


def _last_is_sum(rows: Sequence[Row]) -> bool:
    columns = zip_longest(*rows, fillvalue="")
    return any(_adds_up(column, mark) for column in columns for mark in ".,")


def footer_start(rows: Sequence[Row]) -> int:
    """Where the rows end, if an empty one and a few unlike them follow. Else their number."""
    tail = range(max(len(rows) - TAIL_ROWS, 0), len(rows))
    used = [number for number in tail if filled(rows[number])][-_MOST_FOOTER_ROWS - 1 :]
    for place, (last, following) in enumerate(pairwise(used), 1):
        below = [rows[number] for number in used[place:]]
        if following > last + 1 and _are_remarks(below, rows[last]):
            return last + 1
    return len(rows)


def _are_remarks(rows: Sequence[Row], last: Row) -> bool:
    """Lines without any delimiter go with a remark among them."""
    if len(rows) > 1 and filled(rows[0]) > 1 and are_worded_as_labels(rows[0]):
        return False  # A further table, whose rows must be searched.
    remarks = [_is_remark(row, last) for row in rows]
    are_bare = all(len(row) == 1 and not may_be_personal(row[0]) for row in rows)
    return any(remarks) if are_bare else all(remarks)


def _is_remark(row: Row, last: Row) -> bool:
    """What may be personal stays in the table, where it is searched."""
    first = row[0]
    if kind_of(first) != "text" or filled(row) >= filled(last) or may_be_personal("\t".join(row)):
        return False
    is_sentence = ": " in first or len(first.split()) >= _WORDS_OF_A_SENTENCE
    return kind_of(last[0]) in ("date", "year", "number") or (is_sentence and filled(row) == 1)


def _adds_up(column: Row, mark: str) -> bool:
    signed = ("-" * cell.rstrip().endswith(("-", ")")) + cell.rstrip("- ") for cell in column)
    bare = (re.sub(rf"[^-\d{mark}]", "", cell).replace(mark, ".") for cell in signed)
    *terms, total = (Decimal(n if re.fullmatch(r"-?\d+(\.\d+)?", n) else 0) for n in bare)
    return bool(total) and abs(sum(terms) - total) < Decimal("0.01")
