"""Splits the names of tables and columns into words, and says what they suggest about keys."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from leadline.model import vocabulary
from leadline.model.names import words as words_of

Words = tuple[str, ...]

_PLACEHOLDER = re.compile(r"(c|col|column|f|field|v|var|x|attr|unnamed)?[\W_]*\d+", re.IGNORECASE)
_IRREGULAR = {"people": "person", "children": "child", "men": "man", "women": "woman"}
_WHOLE_WORDS = vocabulary.NOT_GLUED | vocabulary.ROLES | vocabulary.PEOPLE
_GLUED_ENDINGS = (*vocabulary.GLUED_MARKERS, *vocabulary.GLUED_MEASURES)
_LONGEST_PREFIX = 3
_FEWEST_PREFIXED = 4


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """One spelling for singular and plural. It need not be a word."""
    word = _IRREGULAR.get(word, word)
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us")):
        word = word[:-1]
    if len(word) > 3 and word.endswith("e"):
        word = word[:-1]
    return f"{word[:-1]}y" if len(word) > 3 and word.endswith("i") else word


def stems(words: Iterable[str]) -> frozenset[str]:
    return frozenset(map(stem, words))


MARKERS = stems(vocabulary.MARKERS)
WEAK_MARKERS = stems(vocabulary.WEAK_MARKERS)
NATURAL_KEYS = stems(vocabulary.NATURAL_KEYS)
LOOKUPS = stems(vocabulary.LOOKUPS)
FILLERS = stems(vocabulary.FILLERS)
MEASURES = stems(vocabulary.MEASURES)
ORDINALS = stems(vocabulary.ORDINALS)
BEGINNINGS = stems(vocabulary.BEGINNINGS)
AUDIT = stems(vocabulary.AUDIT)
PEOPLE = stems(vocabulary.PEOPLE_TABLES)
ANY_PEOPLE = PEOPLE | stems(vocabulary.PROFESSIONS | vocabulary.USERS)
USERS = stems(vocabulary.USERS)
ROLES = stems(vocabulary.ROLES)
HIERARCHY = stems(vocabulary.HIERARCHY)
KIN = stems(vocabulary.KIN)
ANY_ROW = stems(vocabulary.ANY_ROW)
TAGS = stems(vocabulary.TAGS)
STATES = stems(vocabulary.STATES)
COPIES = stems(vocabulary.COPIES)
LANGUAGES = stems(vocabulary.LANGUAGES)
CALENDARS = stems(vocabulary.CALENDARS)


@dataclass(frozen=True)
class Name:
    words: Words
    prefix: str = field(default="", compare=False)
    """What its table puts before all its columns, as `c` in `c_id`."""

    @cached_property
    def subject(self) -> Words:
        """What is named: `customer` in `customer_id`, and nothing in `id`."""
        return tuple(word for word in self.words if word not in MARKERS and word not in FILLERS)

    @cached_property
    def marking(self) -> float:
        """How clearly it is the name of an identifier, from 0 to 1."""
        words = [word for word in self.words if not word.isdigit()]
        if not words:
            return 0.0
        if words[-1] in MARKERS:
            return 0.6 if words[-1] in WEAK_MARKERS else 1.0
        is_marked = any(word in MARKERS and word not in WEAK_MARKERS for word in words)
        return float(is_marked or words[-1] in NATURAL_KEYS)

    @cached_property
    def is_measure(self) -> bool:
        ends = self.words[:1] + self.words[-1:]
        counts = len(self.words) > 1 and self.words[0] in WEAK_MARKERS
        return not self.marking and (counts or not MEASURES.isdisjoint(ends))

    @cached_property
    def is_ordinal(self) -> bool:
        return self.marking < 1 and not ORDINALS.isdisjoint(self.subject[-1:])

    def has(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self.words)


@lru_cache(maxsize=65536)
def named(words: Words, prefix: str) -> Name:
    """Many tables have a column of one name, and so share what is worked out about it."""
    return Name(words, prefix)


@lru_cache(maxsize=65536)
def table_name(name: str) -> Name:
    return Name(tuple(map(stem, words_of(name))))


def column_names(names: Sequence[str]) -> Sequence[Name]:
    """The names of one table's columns, without a short prefix that nearly all of them share."""
    return _column_names(tuple(names))


@lru_cache(maxsize=4096)
def _column_names(names: tuple[str, ...]) -> tuple[Name, ...]:
    split = [() if _PLACEHOLDER.fullmatch(name) else words_of(name) for name in names]
    split = _parted_from_prefix(split)
    firsts = Counter(words[0] for words in split if len(words) > 1)
    prefix, count = firsts.most_common(1)[0] if firsts else ("", 0)
    is_shared = count > max(1, 0.8 * len(names))
    if not is_shared or len(prefix) > _LONGEST_PREFIX or prefix in MARKERS:
        return tuple(named(_stemmed(words), "") for words in split)
    return tuple(
        named(_stemmed(words[1:]), prefix) if words[:1] == (prefix,) else named(_stemmed(words), "")
        for words in split
    )


@lru_cache(maxsize=65536)
def word_similarity(one: str, other: str) -> float:
    """1 for the same word, less for an inflection or an abbreviation, else 0."""
    short, long = sorted((one, other), key=len)
    if short == long:
        return 1.0
    if len(short) < 3 or short[0] != long[0] or long[-1].isdigit():
        return 0.0
    if long.startswith(short):
        return 0.95 if len(long) - len(short) <= 2 and len(short) > 3 else 0.8
    letters = iter(long)
    is_contraction = len(short) <= 5 and sum(letter in "aeiou" for letter in short[1:]) <= 1
    return 0.7 if is_contraction and all(letter in letters for letter in short) else 0.0


@lru_cache(maxsize=65536)
def mention(words: Words, wanted: Words) -> float:
    """How fully `words` contain `wanted`, from 0 to 1, allowing for abbreviations."""
    if not words or not wanted:
        return 0.0
    ours, theirs = "".join(words), "".join(wanted)
    if ours == theirs:
        return 1.0
    found = 0.0
    for each in wanted:
        if each in words:
            found += 1
        elif alike := [word_similarity(w, each) for w in words if w[0] == each[0]]:
            found += max(alike)
    by_words = found / len(wanted)
    is_glued = theirs in ours if len(theirs) > 3 else len(theirs) == 3 and ours.endswith(theirs)
    if by_words < 0.8 and is_glued and not theirs[-1].isdigit():
        return 0.8
    if len(words) == 1 and len(wanted) > 1:
        return max(by_words, _initialled(ours, wanted))
    return by_words


def likeness(one: Words, other: Words) -> float:
    """How fully each contains the other."""
    forwards = mention(one, other)
    return forwards and min(forwards, mention(other, one))


def _parted_from_prefix(split: list[Words]) -> list[Words]:
    """Older systems write the table's prefix onto each name: `ohdate`, `ohcust`, `ohtotal`."""
    if len(split) < _FEWEST_PREFIXED or not all(map(_is_one_word, split)):
        return split
    for size in range(_LONGEST_PREFIX, 1, -1):
        heads = Counter(word[:size] for word, *_ in split if len(word) > size + 1)
        for prefix, count in heads.most_common(1):
            # `value1`, `value2` and so on are one word many times over.
            if count > 0.8 * len(split) and len({words[0] for words in split}) > len(split) / 2:
                return [_parted(words, prefix) for words in split]
    return split


def _is_one_word(words: Words) -> bool:
    """It may be numbered, as `cmadr1` is."""
    return len(words) == 1 or (len(words) == 2 and words[1].isdigit())


def _parted(words: Words, prefix: str) -> Words:
    rest = words[0].removeprefix(prefix)
    return words if rest in (words[0], "") else (prefix, rest, *words[1:])


def _initialled(word: str, wanted: Words) -> float:
    """As `cdemo` stands for `customer demographics`."""
    initials = "".join(each[0] for each in wanted[:-1])
    return word_similarity(word[len(initials) :], wanted[-1]) if word.startswith(initials) else 0.0


@lru_cache(maxsize=65536)
def _stemmed(words: Words) -> Words:
    """A lone `pid` or `dno` is an initial and a marker."""
    if (
        len(words) == 1
        and words[0][1:] in vocabulary.GLUED_MARKERS
        and words[0] not in vocabulary.NOT_GLUED
    ):
        return words[0][0], stem(words[0][1:])
    return tuple(stem(part) for word in words for part in _unglued(word))


def _unglued(word: str) -> Words:
    if word.startswith("id") and word[2:] in vocabulary.NOT_GLUED:
        return "id", word[2:]
    if word not in _WHOLE_WORDS and stem(word) not in MARKERS:
        for marker in _GLUED_ENDINGS if word.endswith(_GLUED_ENDINGS) else ():
            if word.endswith(marker) and len(word) > len(marker) + 1:
                return word.removesuffix(marker), marker
        if word.startswith("id") and len(word) > 5 and not word.startswith(("iden", "idea")):
            return "id", word[2:]
    return (word,)
