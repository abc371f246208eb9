"""Finds the values that may name someone. Arrow narrows them down, and Python judges the rest."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leadline.model.person_names import is_known_as_name
from leadline.model.profiles import Suspicion
from leadline.model.reference_lists import folded
from leadline.model.suspects import may_be_name, suspicion_of

_LETTERS = r"A-Za-z\x{c0}-\x{1fff}\x{3040}-\x{d7af}"
_CAPITAL = r"[A-Z\x{c0}-\x{1fff}\x{3040}-\x{d7af}]"
_MAY_BE_NAMED = (
    rf"{_CAPITAL}[{_LETTERS}]+[ ,_.'-]+(?:[{_LETTERS}]{{1,3}}\.? )*{_CAPITAL}[{_LETTERS}]"
    rf"|^\W*(?:(?:[{_LETTERS}]+\d*|\d+)(?:[^{_LETTERS}\d]+|$)){{1,5}}$"
)
"""Two words with capitals, or only a few words."""
_ONE_WORD = r"(?:[A-Z]+|[A-Z]?[a-z]+)"
_NOT_NAMED = (
    rf"^[[:punct:] ]*(?:{_ONE_WORD}[[:punct:] ]*\d[[:punct:] \d]*|\d[[:punct:] \d]*{_ONE_WORD})$"
    r"|^ *(?:[!-@a-z]+ +){3,}[!-@a-z]+ *$"
)
"""A numbered word, or many words in lower case. Large columns are often of these."""
_MAY_HOLD_LOGIN = r"@|%40|://|\.[a-z]{2,}[/?]|^[/\\]|^\w:\\"


def suspects_among(texts: pa.Array) -> Iterator[tuple[int, Suspicion]]:
    """The place of each, with the suspicion that it raises."""
    places = np.union1d(_matching(texts, _MAY_HOLD_LOGIN), _with_name_words(texts))
    # Many differ only in a number, of which nothing counts but whether it is a long one.
    alike = pc.replace_substring_regex(texts.take(places), r"([/=_ -])\d{1,6}\b", r"\10")
    alike = pc.replace_substring_regex(alike, r"([/=_ -])\d{7,}\b", r"\10000000")
    distinct = alike.dictionary_encode()
    found = list(map(suspicion_of, distinct.dictionary.to_pylist()))
    judged = zip(places.tolist(), (found[n] for n in distinct.indices.to_pylist()), strict=True)
    return ((place, suspicion) for place, suspicion in judged if suspicion)


def _matching(texts: pa.Array, pattern: str) -> np.ndarray:
    return np.flatnonzero(pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False))


def _with_name_words(texts: pa.Array) -> np.ndarray:
    """Many values are made of few words, so each word is looked up once."""
    places = _matching(texts, _MAY_BE_NAMED)
    places = np.delete(places, _matching(texts.take(places), _NOT_NAMED))
    words = pc.split_pattern_regex(texts.take(places), f"[^{_LETTERS}]+")
    distinct = words.flatten().dictionary_encode()
    is_name = np.fromiter(map(_is_name_word, distinct.dictionary.to_pylist()), np.bool_)
    owners = pc.list_parent_indices(words).to_numpy()
    return np.asarray(places[owners[is_name[distinct.indices.to_numpy()]]])


def _is_name_word(word: str) -> bool:
    return is_known_as_name(folded(word)) or may_be_name(word)
