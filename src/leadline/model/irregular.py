"""Tells values that stand for none, and spellings that mean the same."""

import re
from collections import defaultdict
from collections.abc import Iterable

from leadline.model import vocabulary
from leadline.model.datasets import ColumnType
from leadline.model.profiles import Scalar
from leadline.model.reference_lists import folded

Spellings = list[tuple[str, int]]
"""Texts with their rows, the commonest first."""

_DAY = re.compile(
    r"0\d{3}-|1000-01-01|1753-01-01|1800-01-01|1899-12-3[01]|190[01]-01-01|1969-12-31|1970-01-01"
    r"|2099-12-31|2100-01-01|2999-|[3-9]\d{3}-|[+-]\d"
)
_NUMBER = re.compile(r"(?:-1|-9+|9{3,})(?:\.(?:0+|9+))?")
_FILLER = re.compile(r"\?+|x{3,}|0000-00-00.*|(?=(?:\D*\d){7})(?:[0 ()-]+|[9 ()-]+)")
_ALSO_CATEGORIES = {"none", "unknown", "missing", "na", "unbekannt", "inconnu", "desconocido"}
_NO_PLACEHOLDERS = {"", "0", "."}
_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d_])[\s_.-]+(?=[^\W\d_])|(?<=[^\W\d_])\.$")
_LONGEST_CATEGORY = 40
_SYNONYMS = {
    word: group[0]
    for group in (
        ("yes", "y", "true"),
        ("no", "n", "false"),
        ("male", "m"),
        ("female", "f"),
        ("us", "usa", "unitedstates", "unitedstatesofamerica"),
        ("uk", "gb", "unitedkingdom"),
    )
    for word in group
}
_MOST_WITH_LETTERS = 8
"""Among more categories than this, `N` and `M` stand for something else."""
_MOST_WITH_TYPOS = 50
_SHORTEST_WITH_TYPO = 6
_RARER = 10


def is_placeholder(value: Scalar, kind: ColumnType, is_category: bool = False) -> bool:
    """Whether people and programs write it where they have no value.

    >>> is_placeholder("N/A", ColumnType.TEXT), is_placeholder("1900-01-01", ColumnType.DATE)
    (True, True)
    """
    text = str(value).strip().lower()
    if kind.has_date:
        return bool(_DAY.match(text))
    if kind.is_number:
        return bool(_NUMBER.fullmatch(text))
    if kind is not ColumnType.TEXT or text in _NO_PLACEHOLDERS:
        return False
    if is_category and text in _ALSO_CATEGORIES:
        return False
    return text in vocabulary.PLACEHOLDERS or bool(_FILLER.fullmatch(text))


def spelling_groups(counted: Iterable[tuple[str, int]]) -> list[Spellings]:
    """The texts that differ only in case, accents, spaces or a slip, or are known synonyms.

    >>> spelling_groups([("Paid", 90), ("Open", 9), ("paid ", 2)])
    [[('Paid', 90), ('paid ', 2)]]
    """
    short = [(text, rows) for text, rows in counted if len(text) <= _LONGEST_CATEGORY]
    groups: dict[str, Spellings] = defaultdict(list)
    for text, rows in sorted(short, key=lambda pair: -pair[1]):
        key = _BETWEEN_LETTERS.sub("", folded(text).strip())
        if len(key) > 2 or len(short) <= _MOST_WITH_LETTERS:
            key = _SYNONYMS.get(key, key)
        elif key not in ("us", "uk", "gb"):
            key = text.strip()  # Short codes may differ by their case alone, as `mm` and `Mm` do.
        if key:
            groups[key].append((text, rows))
    if len(groups) <= _MOST_WITH_TYPOS:
        _merge_typos(groups)
    return [group for group in groups.values() if len(group) > 1]


def _merge_typos(groups: dict[str, Spellings]) -> None:
    """A rare word that lacks, adds or swaps a letter inside a common one."""
    words = [key for key in groups if len(key) >= _SHORTEST_WITH_TYPO - 1 and key.isalpha()]
    for place, common in enumerate(words):
        for rare in words[place + 1 :] if common in groups else ():
            is_rare = rare in groups and groups[rare][0][1] * _RARER <= groups[common][0][1]
            if is_rare and _is_slip(*sorted((rare, common), key=len)):
                groups[common] += groups.pop(rare)


def _is_slip(short: str, long: str) -> bool:
    if len(long) < _SHORTEST_WITH_TYPO or (short[0], short[-1]) != (long[0], long[-1]):
        return False
    inner = range(1, len(long) - 1)
    if len(short) < len(long):
        return any(long[:n] + long[n + 1 :] == short for n in inner)
    return any(long[:n] + long[n + 1] + long[n] + long[n + 2 :] == short for n in inner)
