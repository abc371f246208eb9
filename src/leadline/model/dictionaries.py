"""Which words are ordinary ones, by pyspellchecker's dictionaries of film subtitles."""

import gzip
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from importlib.resources import files

from leadline.model import vocabulary
from leadline.model.caching import once
from leadline.model.reference_lists import folded, is_listed_name

_ENGLISH = "en"
_LATIN = ("fr", "es", "it", "de", "pt", "nl")
_COMPOUNDING = ("en", "de", "nl")
_BY_SCRIPT = {"ru": re.compile("[а-я]"), "ar": re.compile("[ء-ي]")}
_SHORTEST_PART, _SHORTEST_COMPOUND, _LONGEST_COMPOUND = 4, 11, 40
_BLOCK_BYTES = 4096


class _Dictionary:
    """Its file has a sorted line for each word. Parsing them all would take seconds, so only the
    first word of each block is known beforehand."""

    def __init__(self, language: str) -> None:
        packed = (files("spellchecker") / f"resources/{language}.json.gz").read_bytes()
        self._text = text = gzip.decompress(packed)
        starts = (text.find(b'\n"', at) for at in range(0, len(text), _BLOCK_BYTES))
        self._starts = [start for start in starts if start >= 0]
        self._firsts = [text[at + 2 : text.find(b'": ', at)] for at in self._starts]

    def count(self, word: bytes) -> int:
        start = self._starts[max(bisect_right(self._firsts, word) - 1, 0)]
        line = b'\n"%s": ' % word
        if (at := self._text.find(line, start, start + 2 * _BLOCK_BYTES)) < 0:
            return 0
        return int(self._text[at + len(line) : self._text.find(b"\n", at + 1)].rstrip(b","))


_dictionary = once(_Dictionary)


def word_count(language: str, word: str) -> int:
    """How often subtitles use a word in lower case, which is 0 for one that they never use.

    >>> word_count("en", "house") > 10_000, word_count("en", "qzjxvk")
    (True, 0)
    """
    return _dictionary(language).count(word.encode(errors="replace"))


def is_english(word: str) -> bool:
    return _is_listed_word(word.lower(), _ENGLISH)


def are_ordinary(words: Sequence[str]) -> bool:
    """In English and at most one other language. A third of them may be strange."""
    strange = [word for word in words if not _is_word(word, _ENGLISH)]
    allowed = len(words) // 3
    return len(strange) <= allowed or any(
        sum(not _is_word(word, language) for word in strange) <= allowed
        for language in _languages(folded(strange[0]))
    )


@lru_cache(maxsize=65_536)
def _is_word(written: str, language: str) -> bool:
    """Two words run together count as one, unless they could be a name, as Blackwood could."""
    word, is_known = written.lower(), partial(_is_listed_word, language=language)
    if is_known(word):
        return language == _ENGLISH or written.islower() or not is_listed_name(folded(word))
    if language not in _COMPOUNDING:
        return False
    if len(word) > _LONGEST_COMPOUND or (len(word) < _SHORTEST_COMPOUND and written.istitle()):
        return False
    cuts = range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
    return any(
        not is_listed_name(word[:cut])
        and is_known(word[cut:])
        and (is_known(word[:cut]) or is_known(word[:cut].removesuffix("s")))
        for cut in cuts
    )


def _languages(word: str) -> Iterator[str]:
    yield from _LATIN if word.isascii() else ()
    yield from (language for language, script in _BY_SCRIPT.items() if script.match(word))


def _is_listed_word(word: str, language: str) -> bool:
    is_term = language == _ENGLISH and (word in vocabulary.LABELS or word in vocabulary.THINGS)
    return is_term or word_count(language, word) > 0
