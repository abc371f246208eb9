"""How much some words look like a person's name, and where a text has one."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cache, lru_cache
from itertools import pairwise

from leadline.model import vocabulary
from leadline.model.dictionaries import is_english, word_count
from leadline.model.lexicon import Kind, frequency, is_clearly, is_widespread, kind_of
from leadline.model.name_forms import has_name_ending, is_east_asian_name
from leadline.model.reference_lists import (
    common_words,
    family_names,
    folded,
    given_names,
    is_listed_name,
)

_WORD = re.compile(r"[A-Z][a-z]+(?=[A-Z][a-z])|(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0dff]){2,}")
_BETWEEN_NAMES = re.compile(r"(?:,? |[_.-]|)(?:[A-Z]\.?[ _])?")
_HAN_OR_HANGUL = re.compile(r"(?<![^\W\d_])[一-鿿가-힯]{3,4}(?![^\W\d_])")
_LONGEST_NAME = 5
_SELDOM_A_WORD = 4_000
"""A count in subtitles."""

Span = tuple[int, int]


class NameLooks(IntEnum):
    """Points for how much some words look like a person's name."""

    NONE = 0
    STRANGE = 2
    """Okoro"""
    AMBIGUOUS = 3
    """Mark"""
    POSSIBLE = 4
    """Schmidt, Mark Brown, Chidi Okoro"""
    GIVEN = 5
    """Anna"""
    HALF_KNOWN = 6
    """Anna Okoro, A. Schmidt"""
    KNOWN = 8
    """Anna Schmidt"""


@lru_cache(maxsize=1 << 14)
def looks_of(name: tuple[str, ...]) -> NameLooks:
    spelt = [word.rpartition(".")[2] for word in name]
    kinds = [kind_of(word) for word in spelt if len(word) > 1]
    if not 0 < len(kinds) <= _LONGEST_NAME:
        return NameLooks.NONE
    first, *later = kinds
    if later:
        return _several(first, later)
    if not any(map(is_initial, name)):
        return _one(first)
    if is_clearly(Kind.FAMILY, first) or is_clearly(Kind.GIVEN, first):
        return NameLooks.HALF_KNOWN if "." in "".join(name) else _one(first)
    return {Kind.WORD: NameLooks.STRANGE, Kind.RARE: NameLooks.AMBIGUOUS}.get(
        first, NameLooks.POSSIBLE
    )


def _one(kind: Kind) -> NameLooks:
    if is_clearly(Kind.GIVEN, kind):
        return NameLooks.GIVEN
    if is_clearly(Kind.FAMILY, kind):
        return NameLooks.POSSIBLE
    if Kind.GIVEN in kind:
        return NameLooks.AMBIGUOUS
    return NameLooks.NONE if kind is Kind.WORD else NameLooks.STRANGE


def _several(first: Kind, later: list[Kind]) -> NameLooks:
    clear = [kind for kind in (first, *later) if kind and kind in Kind.GIVEN | Kind.FAMILY]
    is_in_order = Kind.GIVEN in first and any(Kind.FAMILY in kind for kind in later)
    is_family_first = is_clearly(Kind.FAMILY, first) and is_clearly(Kind.GIVEN, later[-1])
    if (is_in_order and clear) or is_family_first:
        return NameLooks.KNOWN
    if is_clearly(Kind.GIVEN, first):
        return NameLooks.HALF_KNOWN
    if clear and first is Kind.UNKNOWN:
        return NameLooks.HALF_KNOWN
    if clear or is_in_order or (Kind.UNKNOWN in later and first in Kind.UNKNOWN | Kind.RARE):
        return NameLooks.POSSIBLE
    if Kind.GIVEN in first and later[-1] in Kind.UNKNOWN | Kind.RARE:
        return NameLooks.POSSIBLE
    return NameLooks.AMBIGUOUS if Kind.UNKNOWN in (first, *later) else NameLooks.STRANGE


def is_initial(word: str) -> bool:
    return len(word) == 1 or word[1] == "."


def people_in(text: str) -> Iterator[Span]:
    """Where a given name stands beside a family name."""
    spans = [found.span() for found in _HAN_OR_HANGUL.finditer(text) if _is_east_asian(found[0])]
    for first, second in pairwise(_WORD.finditer(text)):
        between = text[first.end() : second.start()]
        if _BETWEEN_NAMES.fullmatch(between) and _are_a_name(first[0], second[0], between):
            spans.append((first.start(), second.end()))
    start = end = 0
    for begins, ends in sorted(spans):  # A middle name is in two pairs.
        if begins >= end:
            yield from [(start, end)] if end else ()
            start = begins
        end = max(end, ends)
    yield from [(start, end)] if end else ()


def _is_east_asian(word: str) -> bool:
    cuts = ((folded(word[:cut]), folded(word[cut:])) for cut in (1, 2))
    return any(family in family_names() and given in given_names() for family, given in cuts)


def _are_a_name(first: str, second: str, between: str) -> bool:
    """`Helen Carter` and `carter_helen` are, but not `max_price` or `Victoria Sales`."""
    one, other = folded(first), folded(second)
    if not data_terms().isdisjoint((one, other)) or one == other:
        return False
    is_spelt_out = " " in between and first == first.title() and second == second.title()
    if one.isascii() and _is_romanised(one, other, is_spelt_out):
        return True
    if min(len(one), len(other)) < 3 or not (is_known_as_name(one) or is_known_as_name(other)):
        return False  # Most pairs end here, which spares them the dictionaries.
    if f"{one} {other}" in common_words():  # A country or a state.
        return False
    return _is_name_pair(first.title(), second.title(), is_spelt_out)


def _is_name_pair(first: str, second: str, is_spelt_out: bool) -> bool:
    """Capitals and a space say that it is a name. `stack_trace` has only its words to say so."""
    looks, one, other = looks_of((first, second)), kind_of(first), kind_of(second)
    if folded(first) in vocabulary.ALSO_GIVEN_NAMES:
        return is_spelt_out and looks is NameLooks.KNOWN and not is_english(second)
    if Kind.GIVEN in one and Kind.FAMILY in other and is_widespread(first):
        return True
    if Kind.FAMILY in one and is_clearly(Kind.GIVEN, other) and is_widespread(second):
        return folded(second) not in vocabulary.ALSO_GIVEN_NAMES
    if is_spelt_out:
        return looks >= NameLooks.HALF_KNOWN and other is not Kind.WORD
    return looks is NameLooks.KNOWN and Kind.WORD not in one | other


def _is_romanised(one: str, other: str, is_spelt_out: bool) -> bool:
    """A Chinese or Korean name, unless it is two English words as well, as `Long Sun` is."""
    if not is_east_asian_name((one, other)):
        return False
    if is_spelt_out and min(word_count("en", word) for word in (one, other)) < _SELDOM_A_WORD:
        return True
    return any(len(word) > 5 and not frequency(word) for word in (one, other))


def is_known_as_name(word: str) -> bool:
    return is_listed_name(word) or has_name_ending(word)


@cache
def data_terms() -> frozenset[str]:
    """Words that describe data. Most names hold only these, and need no list of people."""
    listed = vocabulary.LABELS | vocabulary.THINGS | vocabulary.PEOPLE | vocabulary.DERIVED
    listed |= vocabulary.NEUTRAL | vocabulary.QUALIFIERS | vocabulary.RECORDS
    return listed.union(vocabulary.BEFORE_PLACES, (f"{word}s" for word in listed))
