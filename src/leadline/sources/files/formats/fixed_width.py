"""Text whose columns are aligned with spaces: where they lie, and how a line is cut."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from leadline.sources.files.cells import kind_of
from leadline.sources.files.labels import SURE, are_worded_as_labels, cells_above, header_odds
from leadline.sources.files.roles import HEAD_ROWS

_MOST_TITLES = 12
_LONGEST_LINE = 4000
_MOST_MISFITS = 0.1
"""The share of lines that may run through a gap, as a footer or a value that fills its field."""
_SPACES = re.compile(" +")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_FILLER = "\0"
_SENTENCE = re.compile(r"[,;|]|:(?: |$)|^[-= +]*$")


class Gap(NamedTuple):
    """The places between two columns that the head leaves blank."""

    start: int
    end: int
    is_margin: bool
    """Whether all the next column's values begin at its end."""


@dataclass(frozen=True)
class FixedWidths:
    gaps: tuple[Gap, ...]

    def cells(self, line: str) -> list[str]:
        """A line that runs through the gaps, as a title does, is one cell."""
        line = _as_shown(line)
        if line.isascii():
            return self._cut(line)
        best = max((ruled(line) for ruled in _RULERS), key=self._fit)
        return [cell.replace(_FILLER, "") for cell in self._cut(best)]

    def _fit(self, line: str) -> int:
        """How many gaps it leaves blank, and at how many margins a value begins."""
        blank = sum(not line[start:end].strip() for start, end, _ in self.gaps)
        edges = (line[end - 1 : end + 1] for _, end, is_margin in self.gaps if is_margin)
        return blank + sum(edge[:1] == " " != edge[1:] for edge in edges)

    def _cut(self, line: str) -> list[str]:
        cuts, misfits = [0], 0
        for start, end, is_margin in self.gaps:
            between = line[start:end]
            if not between.strip() or (is_margin and between.endswith(" ")):
                cuts.append(end)
            elif spaces := list(_SPACES.finditer(line, start, end + 1)):
                cuts.append(max(spaces, key=lambda run: len(run[0])).start())
                misfits += is_margin and cuts[-1] < end
            else:  # One value may fill its field.
                cuts.append(end)
                misfits += 1 if is_margin else 2
        if misfits > 1:
            return [line.strip()]
        return [line[start:end].strip() for start, end in pairwise([*cuts, None])]


def detect_widths(text: str) -> FixedWidths | None:
    """Under a header, or else in records of one length that leave wide gaps."""
    head = map(_as_shown, re.split(r"\r\n?|\n", text, maxsplit=HEAD_ROWS)[:HEAD_ROWS])
    lines = [line for line in head if line.strip()]
    is_padded = sum("  " in line for line in lines) > len(lines) / 2
    if not is_padded or "\t" in "".join(lines) or max(map(len, lines)) > _LONGEST_LINE:
        return None
    lines = max((list(map(ruled, lines)) for ruled in _RULERS), key=_alignment)
    headed = (_under_header(lines[top:]) for top in range(min(_MOST_TITLES, len(lines) - 2)))
    best = max(filter(None, headed), key=lambda widths: len(widths.gaps), default=None)
    return best or _without_header(lines)


def _alignment(lines: Sequence[str]) -> int:
    """How many pairs of words begin or end in the same place."""
    edges = np.diff(_ink(lines).astype(np.int8), prepend=0, append=0)
    return int(sum(((edges == side).sum(axis=0) ** 2).sum() for side in (1, -1)))


def _by_bytes(line: str) -> str:
    return _NOT_ASCII.sub(lambda c: c[0].ljust(len(c[0].encode(errors="replace")), _FILLER), line)


def _by_screen(line: str) -> str:
    def widened(found: re.Match[str]) -> str:
        return found[0] + _FILLER * (unicodedata.east_asian_width(found[0]) in "WF")

    return _NOT_ASCII.sub(widened, unicodedata.normalize("NFC", line))


_RULERS: tuple[Callable[[str], str], ...] = (str, _by_bytes, _by_screen)
"""Programs pad by characters, by bytes or by places on a screen. Each gives a line that length."""


def _as_shown(line: str) -> str:
    """A terminal's colours take no room, and text from a web page is padded with hard spaces."""
    return (_COLOUR.sub("", line) if "\x1b" in line else line).replace("\xa0", " ")


def _under_header(lines: Sequence[str]) -> FixedWidths | None:
    ink = _ink(lines)
    used = ink[0] | (ink[1:].mean(axis=0) > _MOST_MISFITS)
    spans: list[tuple[int, int]] = []
    strays = 0
    for start, end in _runs(used):
        has_label, has_values = (
            ink[0, start:end].any(),
            ink[1:, start:end].mean() > _MOST_MISFITS / 4,
        )
        # A label or a value may have a space at the same place in every row.
        if spans and not (has_label and has_values) and start - spans[-1][1] == 1:
            start = spans.pop()[0]
        else:
            strays += not has_values or bool(spans and not has_label)
        spans.append((start, end))
    if len(spans) < 2 or strays > len(spans) / 4 or _SENTENCE.search(lines[0]):
        return None
    widths = _between(spans, ink)
    header, *rows = map(widths.cells, (line for line in lines if line.strip("-= +")))
    while rows and len(rows[-1]) == 1:
        rows.pop()
    table = [row for row in rows if len(row) > 1]
    if len(table) < max((1 - _MOST_MISFITS) * len(rows), 2) or len(rows[0]) == 1:
        return None
    has_values = sum(cell.typed for cell in cells_above(header, table) if cell.typed > 0) > 1
    is_likely = has_values or (are_worded_as_labels(header) and len(table) > 3)
    return widths if is_likely and header_odds(header, table) > SURE else None


def _without_header(lines: Sequence[str]) -> FixedWidths | None:
    if len(lines) < 4 or len(set(map(len, lines))) > 1:
        return None
    ink = _ink(lines)
    widths = _between(_runs(ink.sum(axis=0) > 0), ink)
    columns = zip(*map(widths.cells, lines), strict=True)
    has_values = any("text" not in map(kind_of, column) for column in columns)
    return widths if has_values and len(widths.gaps) > 1 else None


def _ink(lines: Sequence[str]) -> np.ndarray:
    """By line and place, whether there is a character."""
    width = max(map(len, lines))
    codes = np.array([line.ljust(width) for line in lines]).view(np.uint32)
    return np.asarray(codes.reshape(len(lines), -1) != ord(" "))


def _runs(used: np.ndarray) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(used, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _between(spans: Sequence[tuple[int, int]], ink: np.ndarray) -> FixedWidths:
    def is_margin(start: int, end: int) -> bool:
        cells = ink[:, start:end]
        return bool(cells[:, 0].sum() >= (1 - _MOST_MISFITS) * cells.any(axis=1).sum())

    return FixedWidths(
        tuple(Gap(left[1], right[0], is_margin(*right)) for left, right in pairwise(spans))
    )
