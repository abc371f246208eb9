"""Finds the columns that have fields, and the keys or attributes that name them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np

from leadline.arrays.field_syntaxes import SYNTAXES
from leadline.arrays.fields import ParsedTexts, syntax_of
from leadline.arrays.text import canonical_text
from leadline.discovery.domains.column_names import NameReader
from leadline.discovery.domains.regex import compiled
from leadline.discovery.domains.resemblance import could_be_person, is_given_and_family
from leadline.discovery.domains.scoring import Support
from leadline.engines.folds import Frequencies
from leadline.model import vocabulary
from leadline.model.dictionaries import is_english
from leadline.model.fields import KEYS, FieldLayout
from leadline.model.hiding import without_personal
from leadline.model.names import has_email, words
from leadline.model.reference_lists import common_words, family_names, given_names
from leadline.model.value_kinds import is_harmless_text

MOST_NAMES = 250
_TRIED = 30
_ROWS_OF_A_NAME = 5
_MAY_HOLD_KEYS = re.compile(r"\s*[{\[<]|[^=:]{1,80}(?:=|: |:\d+:|:\r?\n)")
"""A quick test, which spares most columns the patterns of all the syntaxes."""
_KEY = re.compile(r"\d{1,3}|[$@#*\0]*[^\W\d](?:[^\W\d]|\d{1,3}(?!\d)|[ .:/?()\[\]\0-]){0,63}")
_LONG_DIGEST = re.compile(r"(?:\d[a-zA-Z]+){3}")


def parsed_layout(sample: Frequencies, reader: NameReader) -> FieldLayout | None:
    """For a text column, from a fair sample of its values."""
    tried = sample.values[:_TRIED]
    if not (texts := list(filter(_MAY_HOLD_KEYS.match, tried.to_pylist()))):
        return None
    filled = sum(text.strip().lower() not in vocabulary.PLACEHOLDERS for text in tried.to_pylist())
    if 2 * len(texts) < filled:
        return None
    fitting = [n for n, s in SYNTAXES.items() if any(map(compiled(s.whole).fullmatch, texts))]
    if not (syntax := syntax_of(tried, fitting, least=filled / 2)):
        return None
    if not (found := ParsedTexts(sample.values, syntax, ()).fields.get(KEYS)):
        return FieldLayout(syntax)
    keys = Frequencies(found.values, sample.counts[found.rows]).added_up()
    return FieldLayout(syntax, names=names_among(keys, reader))


def attribute_layout(
    column: str, attributes: Frequencies, reader: NameReader
) -> FieldLayout | None:
    """None where the column's values are no attributes: none repeats, and none names a domain."""
    names = names_among(attributes, reader)
    repeats = np.median(attributes.counts) > 1 if names else False
    is_layout = repeats or any(_names_a_domain(name, reader) for name in names)
    return FieldLayout(attribute_column=column, names=names) if is_layout else None


def names_among(keys: Frequencies, reader: NameReader) -> tuple[str, ...]:
    """The keys that may be shown. Others might be data, as in `{"ann@example.org": "admin"}`."""
    counted = zip(canonical_text(keys.values).to_pylist(), keys.counts.tolist(), strict=True)
    ranked = sorted(
        (not _names_a_domain(key, reader), -rows, key)
        for key, rows in counted
        if _is_name(key, rows, reader)
    )
    return tuple(sorted(key for *_, key in ranked[:MOST_NAMES]))


def _is_name(key: str, rows: int, reader: NameReader) -> bool:
    if not _KEY.fullmatch(key) or _LONG_DIGEST.search(key) or has_email(key):
        return False
    if without_personal(key) != key:
        return False
    strange = [w for w in reader.words(key) if not (reader.knows(w) or w in common_words())]
    is_person = is_given_and_family(key) or (
        strange and (could_be_person(" ".join(words(key))) or all(map(_is_like_a_login, strange)))
    )
    # A short name is often a word in some language, or can be cut into words.
    foreign = [word for word in words(key) if not (reader.knows(word) or is_english(word))]
    is_person = is_person or (key.istitle() and len(foreign) > 1)
    is_plain = not is_person and (not strange or rows >= _ROWS_OF_A_NAME)
    return (is_plain and _are_explained(strange)) or _names_a_domain(key, reader)


def _are_explained(strange: Sequence[str]) -> bool:
    """A word that no dictionary has may be a name that no list has. East Asian ones have a form."""
    others = [word for word in strange if word < "\u3040" or could_be_person(word)]
    return all(map(is_harmless_text, others))


def _is_like_a_login(word: str) -> bool:
    """Such as `anna`, `novak` or `anovak`."""
    is_name = len(word) > 2 and (word in given_names() or word in family_names())
    return is_name or (len(word) > 5 and word[1:] in family_names())


def _names_a_domain(key: str, reader: NameReader) -> bool:
    return any(support >= Support.MENTION for support in reader.read(key).support.values())


@lru_cache(maxsize=4096)
def attribute_rank(column: str) -> int | None:
    """How well a column's name says that it holds attributes, 0 being best."""
    *before, last = words(column) or ("",)
    if last in vocabulary.MARKERS - vocabulary.ATTRIBUTES:
        return 2 if before and before[-1] in vocabulary.ATTRIBUTES | vocabulary.LOOKUPS else None
    if last in vocabulary.ATTRIBUTES:
        return 0
    if last in vocabulary.LOOKUPS:
        return 0 if before and before[-1] in vocabulary.ATTRIBUTES else 1
    return None


def attribute_pairs(
    attributes: Mapping[str, Frequencies], texts: Sequence[str], reader: NameReader
) -> Iterator[tuple[str, FieldLayout]]:
    """Each of the text columns that holds the values of attributes, with how to find them."""
    for column in (column for column in texts if _holds_values(reader.words(column))):
        # `meta_key` goes with `meta_value`, before any other column does.
        ranks = {n: (words(n)[0] != words(column)[0], attribute_rank(n)) for n in attributes}
        best_first = sorted(ranks.keys() - {column}, key=lambda name: (ranks[name], name))
        layouts = (attribute_layout(name, attributes[name], reader) for name in best_first)
        if layout := next(filter(None, layouts), None):
            yield column, layout


def _holds_values(name: Sequence[str]) -> bool:
    """As `meta_value` and `value_text` do, and `contact_name` does not."""
    has_ending = len(name) > 1 and name[-1] in vocabulary.NEUTRAL - vocabulary.BARE
    return not vocabulary.ATTRIBUTE_VALUES.isdisjoint(name[-1 - has_ending :])
