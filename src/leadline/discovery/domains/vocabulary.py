"""The words by which column names and people's names are understood. See `words.toml`."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

WORDS_FILE = Path(__file__).with_name("words.toml")


@dataclass(frozen=True)
class WordLists:
    linking: frozenset[str]
    neutral: frozenset[str]
    qualifiers: frozenset[str]
    derived: frozenset[str]
    people: frozenset[str]
    things: frozenset[str]
    meaningless: frozenset[str]
    placeholders: frozenset[str]
    name_fillers: frozenset[str]
    legal_forms: frozenset[str]
    not_people: frozenset[str]
    before_places: frozenset[str]
    within_headings: frozenset[str]
    abbreviations: Mapping[str, str]


@cache
def word_lists() -> WordLists:
    lists = tomllib.loads(WORDS_FILE.read_text(encoding="utf-8"))
    short = {
        each: word for word, all_ in lists.pop("abbreviations").items() for each in all_.split()
    }
    placeholders = frozenset(lists.pop("placeholders"))
    sets = {name: frozenset(words.split()) for name, words in lists.items()}
    return WordLists(**sets, placeholders=placeholders, abbreviations=short)
