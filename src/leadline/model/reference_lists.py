"""Reference lists, read from Faker and pyspellchecker when first needed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from pkgutil import iter_modules
from typing import Any

from leadline.model.caching import once
from leadline.model.imports import imported

_ACCENTS = re.compile("[\u0300-\u036f]")
_METALS = ("golden", "bronze", "copper", "platinum", "diamond", "steel")
_LETTERS = ("alpha", "beta", "gamma", "delta", "omega", "bravo", "echo", "sierra", "tango")
_WIDESPREAD = 3
_MAIN_LOCALES = ("en", "de", "fr_FR", "es", "it_IT", "pt_PT", "nl_NL")


def folded(text: str) -> str:
    """In lower case and without accents."""
    lower = text.casefold()
    if lower.isascii():
        return lower
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", lower)))


def phrases(listed: str) -> frozenset[str]:
    """From a list with commas, each as written and without its accents."""
    written = [" ".join(phrase.split()) for phrase in listed.split(",")]
    return frozenset(filter(None, [*written, *map(folded, written)]))


@once
def reference_list(name: str) -> frozenset[str]:
    """In lower case."""
    return frozenset(entry.lower() for entry in _REFERENCES[name]())


@once
def given_names() -> frozenset[str]:
    return _person_names("first_")


@once
def widespread_given_names() -> frozenset[str]:
    """Those that several countries list."""
    lists = (
        listed for attribute, listed in _person_lists() if attribute.startswith("first_names_")
    )
    counts = Counter(name for listed in lists for name in set(listed) if isinstance(name, str))
    return frozenset(folded(name) for name, count in counts.items() if count >= _WIDESPREAD)


@once
def cities() -> frozenset[str]:
    return frozenset(folded(place[2]) for place in _provider("geo").land_coords)


@once
def family_names() -> frozenset[str]:
    return _person_names("last_")


def is_listed_name(word: str) -> bool:
    """For a word as `folded` gives it."""
    return word in given_names() or word in family_names()


@once
def common_words() -> frozenset[str]:
    """English words, colours and places, some of which are also somebody's name."""
    colours = _provider("color").all_colors
    words = (*_provider("lorem.en_US").word_list, *colours, *_METALS, *_LETTERS)
    return frozenset(map(folded, (*words, *_countries(), *_states())))


def _person_names(kind: str) -> frozenset[str]:
    names: set[Any] = set()
    for attribute, listed in _person_lists():
        if kind in attribute:
            names.update(listed)
    # Some lists pair each name with its reading.
    spelt = [name if isinstance(name, str) else name[-1] for name in names]
    return frozenset(folded("\n".join(spelt)).split("\n"))


@once
def _person_lists() -> list[tuple[str, Iterable[Any]]]:
    locales = iter_modules(imported("faker.providers.person").__path__)
    attributes = (
        each for locale in locales for each in vars(_provider(f"person.{locale.name}")).items()
    )
    return [each for each in attributes if isinstance(each[1], tuple | list | dict)]


def _provider(name: str) -> Any:
    return imported(f"faker.providers.{name}").Provider


def _countries() -> Iterator[str]:
    yield from ("USA", "UK", "United States", "Russia", "South Korea", "England", "Czechia")
    for locale in _MAIN_LOCALES:
        yield from _provider(f"address.{locale}").countries


def _country_codes() -> Iterable[str]:
    addresses = _provider("address")
    return (*addresses.alpha_2_country_codes, *addresses.alpha_3_country_codes)


def _states() -> Iterable[str]:
    usa, canada = _provider("address.en_US"), _provider("address.en_CA")
    return (*usa.states, *usa.states_abbr, *canada.provinces, *canada.provinces_abbr)


_REFERENCES = {
    "countries": _countries,
    "country_codes": _country_codes,
    "currencies": lambda: (code for code, _ in _provider("currency").currencies),
    "languages": lambda: _provider("person").language_names,
    "states": _states,
}
