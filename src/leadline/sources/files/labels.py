"""Weighs whether a row names the columns below it, or is one more row of their values.

Values must not become column names, which the catalog stores. So each trait of a cell is weighed:
how likely a label is to have it, against how likely one more value of its column is to. All odds
are natural logarithms, so they add up.
"""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache, lru_cache
from itertools import islice, pairwise, zip_longest
from math import log
from typing import NamedTuple

from leadline.model import vocabulary
from leadline.model.imports import imported
from leadline.model.names import has_email, words
from leadline.sources.documents.pieces import may_be_personal
from leadline.sources.files.cells import Row, filled, kind_of

COMPARED_ROWS = 12
"""How many values tell what a column holds."""
SURE = 4.0
"""Odds that only a word above values, or several words that name columns, can reach."""
_PRIOR = log(4)
"""Before looking: most tables have a header."""
_UNLIKELY, _NEVER = -8.0, -40.0
_WORDINGS = {
    # The share of labels that are worded so, and of values at large.
    "labels": (0.6, 0.03),
    "partly labels": (0.2, 0.09),
    "common words": (0.08, 0.08),
    "names": (0.002, 0.1),
    "other": (0.118, 0.7),
}
_MOST_ODDS = log(40)
"""No one trait of one cell is surer than this."""
_LEAST_WORDING = log(1 / 12)
"""However many its columns, a header may have no word that is known here."""
_MOST_COLUMNS = 48
_LONGEST_CELL = 200
_LONGEST_QUESTION = 2000
"""A survey's labels are its questions."""
_SERIAL = re.compile(r"(?=(?:\D*\d){3})[A-Z\d -]+")
_HOUSE_AND_STREET = re.compile(r"\d+[A-Za-z]?,? \w+ [^\W\d].*")
_CAPITALISED = re.compile(r"[A-Z][a-z]+(?: [A-Z]\S*){0,2}")
_LABEL_ENDINGS = tuple(vocabulary.LABEL_ENDINGS)


class CellAbove(NamedTuple):
    """A cell, with the values below it and their kinds."""

    text: str
    kind: str
    below: Row
    usual: str
    """The commonest kind below."""
    typed: int
    """By how many the values that are no words outnumber those that are."""


def cells_above(row: Row, rows: Sequence[Row]) -> list[CellAbove]:
    found = []
    for first, *cells in islice(zip_longest(row, *rows, fillvalue=""), _MOST_COLUMNS):
        below = [cell[:_LONGEST_CELL] for cell in map(str.strip, cells) if cell]
        kinds = list(filter(None, map(kind_of, below[:COMPARED_ROWS])))
        usual = max(dict.fromkeys(kinds), key=kinds.count, default="")
        typed, text = len(kinds) - 2 * kinds.count("text"), first.strip()[:_LONGEST_CELL]
        found.append(CellAbove(text, kind_of(text), below, usual, typed))
    return found


def header_odds(row: Row, rows: Sequence[Row]) -> float:
    """Above 0 if the row is likelier to name the columns of these rows than to be one of them."""
    if any(map(has_label_word, row[:_MOST_COLUMNS])) and filled(row) > 1:
        rows = [other for other in rows if other != row]  # Joined files repeat their header.
    cells = cells_above(row, rows)
    if max(map(len, row)) > _LONGEST_QUESTION or any(map(_is_private, cells)):
        return _NEVER
    texts = {cell.text: cell for cell in cells if cell.kind == "text"}.values()
    odds = _PRIOR + _odds_of_values([cell for cell in cells if cell.kind not in ("", "text")])
    odds -= 0.7 * min(sum(not cell.kind and bool(cell.usual) for cell in cells[1:]), 4)
    odds += sum(_odds_above_values(cell) for cell in texts if cell.typed > 0)
    if odds > 2 * SURE:  # The rest is slow, and would not turn it.
        return odds
    if not rows:
        return odds - 2 * bool(texts) * all(is_proper_name(cell.text) for cell in texts)
    odds += 2 * SURE * ([cell.text.lower() for cell in cells[:3]] == ["a", "b", "c"])
    odds += SURE * all(_is_label(c.text) or _is_placeholder(n, c.text) for n, c in enumerate(cells))
    return odds + _odds_above_words([c for c in texts if c.typed <= 0 and c.below])


def is_proper_name(text: str) -> bool:
    """Whether it is spelt as a person or a place is, in words that name no column."""
    return len(text) > 2 and text.istitle() and _wording(text) in ("names", "other")


def is_full_name(cell: str) -> bool:
    return " " in cell and _is_name(cell)


def has_label_word(cell: str) -> bool:
    """Whether it is a few words, one of which names a column."""
    return cell.count(" ") < 4 and any(map(_is_label_word, words(cell[:_LONGEST_CELL])))


def are_worded_as_labels(row: Row) -> bool:
    return 2 * sum(map(has_label_word, row)) > filled(row)


def _is_private(cell: CellAbove) -> bool:
    """An address or an account number is a label only in a pivot table, above figures."""
    if cell.below and may_be_personal(cell.text) and may_be_personal(cell.below[0]):
        return cell.kind != "text" or not has_label_word(cell.text)
    return has_email(cell.text) and cell.usual != "number"


def _odds_of_values(cells: Sequence[CellAbove]) -> float:
    """Numbers and dates head columns as periods above figures, or where they count up."""
    whole = [cell for cell in cells if cell.text.isdecimal() and len(cell.text) < 5]
    steps = {int(b.text) - int(a.text) for a, b in pairwise(whole)}
    counting = whole if len(whole) > 2 and steps != {0} and len(steps) == 1 else []
    odds, alike = 0.0, 0
    for cell in cells:
        is_met = any(kind_of(value) == cell.kind for value in cell.below)
        is_met |= cell.kind == "year" and any(len(value) == 4 for value in cell.below[:1])
        if cell in counting and cell.below:
            odds += -2 / len(counting) if any(map(str.isdecimal, cell.below)) else 1
        elif cell.kind in ("year", "date", "span") and cell.usual == "number" and not is_met:
            odds += 1.5
        elif is_met or not cell.below or cell.usual == "year":
            alike += 1
        else:
            odds -= 1
    # If one value stands above its like, others are apt to.
    return odds - (6 * (1 + log(alike)) if alike else 0)


def _odds_above_values(cell: CellAbove) -> float:
    """One row in ten has a word among numbers, where the rows that are seen have none."""
    if cell.text in cell.below or is_full_name(cell.text):
        return 0
    return log(10 * (cell.typed + 1)) + 1.5 * has_label_word(cell.text)


def _odds_above_words(cells: Sequence[CellAbove]) -> float:
    wording = max(sum(map(_wording_odds, cells)), _LEAST_WORDING)
    is_value = any(cell.below.count(cell.text) > 1 or _is_one_of(cell) for cell in cells)
    odds = wording + max(sum(map(_look_odds, cells)), -SURE)
    return min(odds, SURE) + _UNLIKELY if is_value else odds


def _is_one_of(cell: CellAbove) -> bool:
    """Whether it is a serial, an address, a name or a form's caption, as many below it are."""
    traits = (_SERIAL.fullmatch, _HOUSE_AND_STREET.fullmatch, _is_name, lambda t: t.endswith(":"))
    return any(
        fits(cell.text) and 3 * sum(map(bool, map(fits, cell.below))) > len(cell.below)
        for fits in traits
    )


def _wording_odds(cell: CellAbove) -> float:
    own = _wording(cell.text)
    among_labels, at_large = _WORDINGS[own]
    alike = sum(_wording(value) == own for value in cell.below)
    return min(log(among_labels * (len(cell.below) + 3) / (alike + 3 * at_large)), _MOST_ODDS)


@lru_cache(4096)
def _wording(cell: str) -> str:
    if _is_label(cell):
        return "labels"
    if _is_name(cell):
        return "names"
    if cell.endswith("?") or has_label_word(cell):
        return "partly labels"
    is_common = words(cell) and all(_common_words() & _singulars(word) for word in words(cell))
    return "common words" if is_common else "other"


def _look_odds(cell: CellAbove) -> float:
    """By whether its shape, its very text and one of its words are met below."""
    shared = set(words(cell.text)) & {word for value in cell.below for word in words(value)}
    odds = _novelty_odds(_shape(cell.text), list(map(_shape, cell.below)), label_is_new=0.5)
    odds += _novelty_odds(cell.text, cell.below, label_is_new=0.98)
    return odds + (0 if all(map(_is_label_word, shared)) else log(0.3))


def _novelty_odds(trait: Hashable, below: Sequence[Hashable], label_is_new: float) -> float:
    """One more value is new about as often as those below are alone of their kind (Good-Turing)."""
    counts = Counter(below)
    value_is_new = (sum(count == 1 for count in counts.values()) + 1) / (len(below) + 2)
    if trait in counts:
        return min(log((1 - label_is_new) / (1 - value_is_new)), 0)
    return min(log(label_is_new / value_is_new), _MOST_ODDS)


@lru_cache(4096)
def _shape(cell: str) -> Hashable:
    """Coarse enough that O'Neil, McCoy and Lee-Smith are like Smith."""
    case = cell.isupper(), cell[0].islower()
    return case, *(bool(re.search(signs, cell)) for signs in (" ", "_", r"\d", r"[^\w '’.-]"))


def _is_placeholder(place: int, cell: str) -> bool:
    return cell.lower() == chr(ord("a") + place) or bool(re.fullmatch(r"[A-Za-z]\d\d?|", cell))


def _is_label(cell: str) -> bool:
    own = [word for word in words(cell) if not word.isdigit()]
    return bool(own) and all(map(_is_label_word, own))


def _is_label_word(word: str) -> bool:
    return word.endswith(_LABEL_ENDINGS) or not vocabulary.LABELS.isdisjoint(_singulars(word))


def _is_name(cell: str) -> bool:
    return bool(_CAPITALISED.fullmatch(cell)) and words(cell)[0] in _given_names()


def _singulars(word: str) -> set[str]:
    return {word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)}


@cache
def _common_words() -> frozenset[str]:
    english = imported("faker.providers.lorem.en_US").Provider
    return frozenset(map(str.lower, (*english.word_list, *english.parts_of_speech["noun"])))


@cache
def _given_names() -> frozenset[str]:
    """The longer lists hold words that head columns, such as Author and Doctor."""
    return frozenset(map(str.lower, imported("faker.providers.person.en_US").Provider.first_names))
