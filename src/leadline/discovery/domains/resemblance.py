"""Heuristics for data that no pattern describes: people's names, birth dates and streets.

No list holds every name, and any one date could be a birthday, so `resemblance` scores a column's
values together.
"""

import re
from collections.abc import Callable, Sequence
from datetime import date
from statistics import quantiles

from leadline.model import vocabulary
from leadline.model.dictionaries import is_english
from leadline.model.name_forms import has_name_ending, is_east_asian_name
from leadline.model.reference_lists import (
    common_words,
    family_names,
    folded,
    given_names,
)

_WORD = re.compile(r"[^\s\d.,;\"()-]+")
_YEAR = re.compile(r"(\d{4})-\d\d-\d\d(?: 00:00:00Z?)?$|\d\d?[./-]\d\d?[./-](\d{4})$")
_CODE = re.compile(r"\b\d{3}|^(?:[A-Z]{1,2}\W+)+[A-Z]{1,2}$")
_TITLED = re.compile(r"(?:Mrs?|Ms|Mme|Mlle|Herr|Frau|Sra)\.? [A-Z]")
LOOKED_AT = 100


def resemblance(kind: str, values: Sequence[str]) -> float:
    """How much a column's distinct values resemble a kind of data, from 0 to 1."""
    if not values or (kind.endswith("_names") and _are_firms(values[:LOOKED_AT])):
        return 0.0
    return _KINDS[kind](values[:LOOKED_AT])


def are_ordinary_words(values: Sequence[str]) -> bool:
    """Whether all are made of English words, and none of those is a given name."""
    words = (word for value in values[:LOOKED_AT] for word in _WORD.findall(folded(value)))
    return all(w not in given_names() and is_english(w) for w in words)


def could_be_person(text: str) -> bool:
    is_one_word = "-" in text and " " not in text
    return not is_one_word and _is_full_name(_name_words(text))


def _are_firms(values: Sequence[str]) -> bool:
    """Many firms are called after people, but the legal forms of the others give them away."""
    forms = vocabulary.LEGAL_FORMS
    return 5 * sum(not forms.isdisjoint(_WORD.findall(v.lower())) for v in values) > len(values)


def _name_words(text: str) -> list[str]:
    """Without titles, initials and particles, and none at all for a firm or a place."""
    words = _WORD.findall(folded(text))
    if not (vocabulary.NOT_PEOPLE.isdisjoint(words) and vocabulary.LEGAL_FORMS.isdisjoint(words)):
        return []
    return [word for word in words if word not in vocabulary.NAME_FILLERS] or words


def _is_among(words: list[str], names: frozenset[str]) -> bool:
    return bool(words) and all(word in names or has_name_ending(word) for word in words)


def _is_full_name(words: list[str]) -> bool:
    given, family, common = given_names(), family_names(), common_words()
    if not words or common.issuperset(words):
        return False
    if is_east_asian_name(words):
        return True
    if not 2 <= len(words) <= 5:
        return False
    first, last = words[0], words[-1]
    if last in family and (first in given or len(first) == 1):
        return True
    if first in family and (words[1] in given or len(words[1]) == 1):
        return True
    return common.isdisjoint(words) and (
        first in given or last in family or has_name_ending(first) or has_name_ending(last)
    )


def _share_of_names(values: Sequence[str], names: frozenset[str]) -> float:
    """A name that is also a common word, such as Green or May, counts for little either way."""
    common = common_words()
    single = (value for value in values if not is_given_and_family(value))
    known = [words for words in map(_name_words, single) if _is_among(words, names)]
    telling = sum(not common.issuperset(words) and len(words[0].encode()) > 2 for words in known)
    return telling / (len(values) - (len(known) - telling) / 2)


def is_given_and_family(text: str) -> bool:
    words = _name_words(text)
    return (
        " " in text and len(words) > 1 and words[0] in given_names() and words[-1] in family_names()
    )


def _full_names(values: Sequence[str]) -> float:
    return sum(map(_full_name_weight, values)) / len(values)


def _full_name_weight(text: str) -> float:
    """Bill Smith is two ordinary words as well, so he counts for less."""
    if _CODE.search(text):
        return 0.0
    return 1.0 if could_be_person(text) or _TITLED.match(text) else 0.4 * is_given_and_family(text)


def _birth_dates(values: Sequence[str]) -> float:
    """Whole days that spread over a generation, mostly of people who are now adults."""
    years = [int(found[1] or found[2]) for found in map(_YEAR.match, values) if found]
    if len(years) < 2:
        return 0.0
    low, middle, high = quantiles(years, n=4)
    plausible = high - low >= 7 and 25 <= date.today().year - middle <= 100
    return len(years) / len(values) if plausible else 0.0


def _streets(values: Sequence[str]) -> float:
    """Rooms and versions are numbered too, but under one word or a few."""
    return len({tuple(_WORD.findall(value)) for value in values}) / len(values)


def _unordered_codes(values: Sequence[str]) -> float:
    """Serial numbers and amounts crowd into a narrow range or end in zeros. Codes do not."""
    numbers = [int(value) for value in values if value.isdecimal()]
    if len(numbers) < 0.9 * len(values):
        return 1.0
    is_round = sum(number % 10 == 0 for number in numbers) > 0.8 * len(numbers)
    return float(len({str(number)[0] for number in numbers}) >= 4 and not is_round)


_KINDS: dict[str, Callable[[Sequence[str]], float]] = {
    "given_names": lambda values: _share_of_names(values, given_names()),
    "family_names": lambda values: _share_of_names(values, family_names()),
    "full_names": _full_names,
    "birth_dates": _birth_dates,
    "streets": _streets,
    "unordered_codes": _unordered_codes,
}
