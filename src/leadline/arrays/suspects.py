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
    rf"|^\W*(?:(?:[{_LETTERS}]+|\d+)(?:[^{_LETTERS}\d]+|$)){{1,5}}$"
)
"""Two words with capitals, or only a few words."""
_MAY_HOLD_LOGIN = r"@|%40|://|\.[a-z]{2,}[/?]|^[/\\]|^\w:\\"


def suspects_among(texts: pa.Array) -> Iterator[tuple[int, Suspicion]]:
    """The place of each. They are judged one by one, so a caller may stop early."""
    places = np.union1d(_matching(texts, _MAY_HOLD_LOGIN), _with_name_words(texts))
    for place, text in zip(places.tolist(), texts.take(places).to_pylist(), strict=True):
        if suspicion := suspicion_of(text):
            yield place, suspicion


def _matching(texts: pa.Array, pattern: str) -> np.ndarray:
    return np.flatnonzero(pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False))


def _with_name_words(texts: pa.Array) -> np.ndarray:
    """Many values are made of few words, so each word is looked up once."""
    places = _matching(texts, _MAY_BE_NAMED)
    words = pc.split_pattern_regex(texts.take(places), f"[^{_LETTERS}]+")
    distinct = words.flatten().dictionary_encode()
    is_name = np.fromiter(map(_is_name_word, distinct.dictionary.to_pylist()), np.bool_)
    owners = pc.list_parent_indices(words).to_numpy()
    return np.asarray(places[owners[is_name[distinct.indices.to_numpy()]]])


def _is_name_word(word: str) -> bool:
    return is_known_as_name(folded(word)) or may_be_name(word)
