"""Gives each row of a sheet or a text its role: title, header, units, data, blank or footer.

Each role has a score for each row, which is its log odds against the row being data. Of the
sequences that `_NEXT` allows, the one with the highest sum wins (Viterbi's algorithm).
"""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from itertools import pairwise, product, zip_longest
from math import inf

from leadline.sources.documents.pieces import may_be_personal
from leadline.sources.files import labels
from leadline.sources.files.cells import MERGED, Row, filled, kind_of, reach

HEAD_ROWS = 100
TAIL_ROWS = 96
_MOST_FOOTERS = 64

Role = IntEnum("Role", "TITLE GROUPS HEADER UNITS DATA BLANK FOOTER")
"""`GROUPS` is an upper row of a header. Blank rows may lie anywhere."""
_Best = dict[tuple[Role, bool], tuple[float, dict[int, Role]]]
"""By a role and whether a table has ended: the best sum, and the rows at which its roles change."""
OPENING = (Role.TITLE, Role.GROUPS, Role.HEADER)
_NEXT = {
    Role.TITLE: (Role.DATA, *OPENING),
    Role.GROUPS: (Role.GROUPS, Role.HEADER),
    Role.HEADER: (Role.DATA, Role.UNITS),
    Role.UNITS: (Role.DATA, Role.UNITS),
    Role.DATA: (Role.DATA, Role.FOOTER, *OPENING),
    Role.FOOTER: (Role.FOOTER,),
}
_LAST = {*product((Role.DATA, Role.FOOTER), (False, True)), (Role.HEADER, False)}
_FURTHER_TABLE, _FOOTER_WITHOUT_GAP = -8.0, -0.3
_HOPELESS = 24.0
"""A sequence that trails by this much is dropped, since scores are slow to compute."""
_RULE = re.compile("-+|=+|_+|")
_UNIT = re.compile(
    r"[$€£¥%]|(?:°|deg ?)[CF]?|EUR|USD|GBP|[(\[][^@]{1,16}[)\]]|(?i:units?|[ymdhs]{2,4}[-/:.]\S+)"
    r"|(?:[nµumchkMG]?(?:[gmlLsVAWJK]|Pa|Hz|Wh|mol|bar)\^?[23²³]?(?:/(?=.)|$))+"
)


def roles(rows: Sequence[Row], header: bool | None = None, after: Role = Role.TITLE) -> list[Role]:
    """`after` is the role of what lies above the rows. With `header`, the first table has one."""
    scores = _Scores(rows, header)
    best: _Best = {(after, False): (0, {})}
    is_settled = False  # Most rows can only go on with the data, and need no score.
    for at in range(len(scores.rows)):
        if not is_settled or scores.may_end_data(at):
            best = _extended(best, scores, at)
            is_settled = all(role is Role.DATA for role, _ in best)
    ends = (own for state, own in best.items() if state in _LAST)
    _, changes = max(ends, key=lambda own: own[0], default=(0, {}))
    found, role = [Role.BLANK] * len(rows), after
    for at, place in enumerate(scores.places):
        found[place] = role = changes.get(at, role)
    return found


def _extended(earlier: _Best, scores: "_Scores", at: int) -> _Best:
    best: _Best = {}
    least, has_gap = max(total for total, _ in earlier.values()) - _HOPELESS, scores.follows_gap(at)
    for (last, is_further), (total, changes) in earlier.items():
        for role in _NEXT[last] if total > least or last is Role.DATA else ():
            opens = last is Role.DATA and role in OPENING
            if (opens and not has_gap) or (is_further and (last, role) == (Role.TITLE, Role.DATA)):
                continue
            state = role, is_further or opens
            score = total + opens * _FURTHER_TABLE + scores.of(at, *state)
            if last is Role.DATA and role is Role.FOOTER and not has_gap:
                score += _FOOTER_WITHOUT_GAP
            if score > best.get(state, (-inf,))[0]:
                best[state] = score, changes if role is last else changes | {at: role}
    return best


class _Scores:
    """Of the rows that hold anything, by their number among those."""

    def __init__(self, rows: Sequence[Row], header: bool | None) -> None:
        counts = list(map(filled, rows))
        self.places = [place for place, count in enumerate(counts) if count]
        self.rows, self._counts = [rows[n] for n in self.places], list(filter(None, counts))
        self._has_header, self._fullest = bool(header), max(counts, default=0)
        self.of = cache(self._score)

    def _score(self, at: int, role: Role, is_further: bool) -> float:
        if role is Role.HEADER:
            return self._further(at) if is_further else self._header(at) + 99 * self._has_header
        scorers = {Role.TITLE: self._title, Role.GROUPS: self._groups, Role.UNITS: self._units}
        return 0 if role is Role.DATA else scorers.get(role, self._footer)(at)

    def follows_gap(self, at: int) -> bool:
        return 0 < at < len(self.rows) and self.places[at] > self.places[at - 1] + 1

    def may_end_data(self, at: int) -> bool:
        is_late = len(self.rows) - at <= _MOST_FOOTERS
        return self.follows_gap(at) or (is_late and self._counts[at] < self._fullest)

    def _below(self, at: int) -> Sequence[Row]:
        """Up to a gap, unless each row has one."""
        later = range(at + 2, min(at + HEAD_ROWS // 2, len(self.rows)))
        ends = (n for n in later if self.follows_gap(n) and not self.follows_gap(n - 1))
        return self.rows[at + 1 : next(ends, later.stop)]

    def _width(self, at: int) -> int:
        """Of the table that is to come."""
        counts = self._counts[at : at + HEAD_ROWS]
        following = max(counts[:2]) if counts[0] == 1 else 0
        return max(sorted(counts)[len(counts) * 4 // 5], min(counts[-3:]), following)

    def _title(self, at: int) -> float:
        row, count, width = self.rows[at], self._counts[at], self._width(at)
        first, lengths = _first(row), [len(other) for other in self.rows[at : at + 3]]
        if first.startswith(("# ", "##")) or (count < width and (len(row) == 1 or first[0] == "#")):
            return 0.2
        doubt = 0.0 if kind_of(first) == "text" else 1.0
        if count < width:
            if count == 1 and self.follows_gap(at + 1):
                return 0.2 - doubt
            is_narrow = count == 1 or 2 * count < width or len(row) < width or first[-1] == ":"
            return (-0.1 if is_narrow else -1) - doubt
        is_apart = any(self.follows_gap(n) > self.follows_gap(n + 1) for n in range(at + 1, at + 4))
        is_prose = len(row) > 1 and all(cell.startswith(" ") for cell in row[1:])
        is_odd = lengths[1:] == lengths[-1:] * 2 != lengths[:1] * 2
        if is_apart or is_prose or is_odd or _is_rule(row):
            return -1.5 - doubt
        return self._header(at) - labels.SURE if count == 2 and self._is_above_labels(at) else -inf

    def _header(self, at: int) -> float:
        row, below = self.rows[at], self._below(at)
        while below and (_is_rule(below[0]) or _has_units(below[0])):
            below = below[1:]
        odds, count = labels.header_odds(row, below) - 40 * _is_rule(row), self._counts[at]
        if count == 1:  # A title is as unlike data as a header is.
            # pandas names its index in a row of its own, below a header of several levels.
            is_open_above = at > 1 and not any(above[0] for above in self.rows[at - 2 : at])
            if is_open_above and labels.has_label_word(row[0]):
                return 3
            return min(odds, 3) - 6 * (self._width(at) > 1 + (not row[0].strip()))
        captions = list(map(_first, below)) if count == 2 < self._width(at) else []
        is_form = labels.are_worded_as_labels(captions)
        return odds - 6 * is_form - labels.SURE * self._heads_values(at + 1)

    def _heads_values(self, at: int) -> bool:
        """Whether the row holds only words, and several different ones stand above values."""
        row = self.rows[at] if at + 1 < len(self.rows) else ()
        if set(map(kind_of, row)) != {"text"} or _has_units(row) or _is_rule(row):
            return False
        return len({c.text for c in labels.cells_above(row, self._below(at)) if c.typed > 1}) > 1

    def _is_above_labels(self, at: int) -> bool:
        return self._heads_values(at + 1) and labels.are_worded_as_labels(self.rows[at + 1])

    def _further(self, at: int) -> float:
        """Such a header must be unlike the rows above it too."""
        row, above = self.rows[at], self.rows[max(at - labels.COMPARED_ROWS, 0) : at]
        is_headed = self._counts[at] > 1 and not self.follows_gap(at + 1)
        if not is_headed or {"number", "code"} & set(map(kind_of, row)):
            return -inf
        odds, tables = self._header(at), [other for other in above if filled(other) > 1]
        if tables and max(map(reach, [row, *self._below(at)])) not in map(reach, tables):
            return odds + labels.SURE
        if self._heads_values(at):
            return odds
        return min(odds, labels.header_odds(row, tables or above) + labels.SURE)

    def _groups(self, at: int) -> float:
        """An upper row is part of the header where it has merged cells or completes the lower."""
        if self._has_header or self.follows_gap(at + 1) or at + 2 >= len(self.rows):
            return -inf
        upper, lower = self.rows[at : at + 2]
        if "number" in map(kind_of, upper):
            return -inf
        pairs = [(a.strip(), b.strip()) for a, b in zip_longest(upper, lower, fillvalue="")]
        is_merged = any(a is MERGED and b for a, b in zip(upper, lower, strict=False))
        repeats = len({b for _, b in pairs} - {""}) < filled(lower)
        is_lacking = repeats or any(a and not b for a, b in pairs)
        has_spans = is_lacking and any(b and not a for a, b in pairs)
        is_spread = has_spans or any(a and a == b for a, b in pairwise(upper))
        is_wrapped = 2 < self._counts[at] == self._counts[at + 1] and self._is_above_labels(at)
        is_title = self._counts[at] == 1 and (not is_merged or any(next(filter(any, pairs))[:1]))
        if not (is_merged or is_spread or (is_wrapped and self._title(at) == -inf)) or is_title:
            return -inf
        if any(a.endswith(":") or may_be_personal(a) or labels.is_full_name(a) for a, _ in pairs):
            return -inf
        return max(labels.header_odds(upper, self._below(at + 1)) + (2 if is_merged else -2), -0.05)

    def _units(self, at: int) -> float:
        """Or the dashes that rule a header off."""
        row = self.rows[at]
        if _is_rule(row) or not _has_units(row):
            return 1 if _is_rule(row) else -inf
        cells = [cell for cell in labels.cells_above(row, self._below(at)) if cell.kind]
        return sum(1 if c.typed > 0 else 0 if _UNIT.fullmatch(c.text) else -3 for c in cells) - 0.5

    def _footer(self, at: int) -> float:
        """What may be personal stays in the table, where it is searched."""
        row, count = self.rows[at], self._counts[at]
        if not at or len(self.rows) - at > _MOST_FOOTERS:
            return -inf
        last = max(range(at - 1, max(at - TAIL_ROWS, -1), -1), key=self._counts.__getitem__)
        if count >= self._counts[last] or may_be_personal("\t".join(row)):
            return -inf
        pairs = zip(row, self.rows[last], strict=False)
        first, above = next((pair for pair in pairs if pair[1].strip()), ("", ""))
        texts = [cell for cell in row if kind_of(cell) == "text"]
        is_apart = any(map(self.follows_gap, range(last + 1, at + 1)))
        is_sentence = count < 3 and any(":" in text or len(text.split()) > 3 for text in texts)
        is_cut = len(row) + (not is_apart) < len(self.rows[last])
        is_unlike = kind_of(first) == "text" and kind_of(above) in ("date", "year", "number")
        if kind_of(first) == "text" and is_sentence * (count == 1) + is_unlike + is_apart > 1:
            return 0.5 if count == 1 or self.follows_gap(at) else -0.1
        if is_apart + is_sentence + _is_rule(row) + is_cut + (len(row) == 1) > 2:
            return 0.4
        return -0.1 - 0.2 * (count - len(texts)) if is_apart and count < 3 else -inf


def _first(row: Row) -> str:
    return next(filter(None, map(str.strip, row)))


def _is_rule(row: Row) -> bool:
    return all(_RULE.fullmatch(cell.strip()) for cell in row) and max(map(len, row)) > 2


def _has_units(row: Row) -> bool:
    cells = [cell.strip() for cell in row if kind_of(cell)]
    units = sum(map(bool, map(_UNIT.fullmatch, cells)))
    return len(row) > 1 and 2 * units >= len(cells) > 0 and set(map(kind_of, cells)) == {"text"}
