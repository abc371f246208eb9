"""What a column's name says about the domains that it may have."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate

from leadline.discovery.domains.definitions import Domain
from leadline.discovery.domains.regex import compiled
from leadline.discovery.domains.scoring import Support
from leadline.discovery.naming import column_names
from leadline.model import vocabulary
from leadline.model.datasets import Dataset
from leadline.model.names import words

PEOPLE = "@people"
"""Among a domain's hints, it stands for every word that means a person."""
PERSON = "@person"
"""Within one of a domain's names, it stands for every word that can only mean a person."""

_VOWELS = str.maketrans("", "", "aeiou")
_LONGEST_PHRASE = 6
_SHORT_HINT = 4
_LONGEST_WORD = 40
_LONGEST_GLUED = 10
_SHORT_ENDINGS = {"id", "no", "nr", "nm", "dt", "cd", "ip"}
_JOINTS = ("s", "n", "of", "de", "di", "da")
"""They may stand between words that are run together: `Geburtsort`, `dateofbirth`."""
_SURE_ENDING, _SURE_BEGINNING = 6, 5
"""A known word of this length is believed at the end, or at the start, of an unknown one."""
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\ud7af]")
"""Thai, Japanese, Chinese and Korean, which put no space between words."""


@dataclass(frozen=True)
class NameReading:
    """What one column's name says about each domain."""

    support: Mapping[str, Support] = field(default_factory=dict)
    formats: frozenset[str] = frozenset()
    """The labels of the formats that it names, such as one country's."""
    mentioned: frozenset[str] = frozenset()
    """The domains that it calls by name, even if it is about something else."""
    ruled_out: frozenset[str] = frozenset()
    is_about_things: bool = False
    """It names a product, a place or the like, whose values may resemble personal ones."""
    is_meaningless: bool = True


@dataclass(frozen=True)
class _Meaning:
    domain: str
    support: Support
    """`NONE` for a word that rules the domain out."""
    format: str = ""


@dataclass(frozen=True)
class _Mention:
    meaning: _Meaning
    start: int
    end: int

    def covers(self, other: "_Mention") -> bool:
        longer = self.end - self.start > other.end - other.start
        return longer and self.start <= other.start and other.end <= self.end


def _words(name: str) -> list[str]:
    """With Korean syllables whole, and without linking words."""
    found = (word if word.isascii() else unicodedata.normalize("NFC", word) for word in words(name))
    return [word for word in found if word not in vocabulary.LINKING]


def _in_full(name: Iterable[str]) -> list[str]:
    return [vocabulary.ABBREVIATIONS.get(word, word) for word in name]


def _shortenings(phrase: Sequence[str]) -> Iterator[str]:
    """How people abbreviate: by cutting the last word short, or by dropping its vowels."""
    if not phrase:
        return
    first, last = "".join(phrase[:-1]), phrase[-1]
    yield from (first + last[:cut] for cut in range(2 if first else 5, len(last)))
    bare = last[0] + last[1:].translate(_VOWELS)
    if len(bare) >= (2 if first else 4):
        yield first + bare


@lru_cache(maxsize=16)
def _shared_prefix(columns: tuple[str, ...]) -> str:
    return max(name.prefix for name in column_names(columns))


class NameReader:
    def __init__(self, domains: Mapping[str, Domain]) -> None:
        self._domains = domains
        self._patterns = [
            (n, f"(?i){d.name_pattern}") for n, d in domains.items() if d.name_pattern
        ]
        self._known = {*vocabulary.NEUTRAL, *vocabulary.QUALIFIERS, *vocabulary.DERIVED}
        self._known |= {*vocabulary.PEOPLE, *vocabulary.THINGS, *vocabulary.ABBREVIATIONS}
        self._meanings: dict[str, list[_Meaning]] = defaultdict(list)
        shortened: dict[str, set[str]] = defaultdict(set)
        for name, domain in domains.items():
            for phrase, meaning in self._phrases(name, domain):
                parts = _words(phrase.replace(PERSON, ""))
                self._known.update(parts)
                for spelling in self._spellings(phrase, parts):
                    self._meanings[spelling].append(meaning)
                if meaning.support is Support.NAME and phrase.isascii() and PERSON not in phrase:
                    for short in _shortenings(parts):
                        shortened[short].add(name)
        self._parts = self._known | vocabulary.LABELS
        """What a name that is run together may be cut into."""
        for plural in (word for word in self._known if word[-1] == "s"):
            if plural not in self._meanings and plural[:-1] in self._meanings:
                self._meanings[plural] = self._meanings[plural[:-1]]
        for short in shortened.keys() - self._meanings.keys() - self._parts:
            self._meanings[short] = [_Meaning(name, Support.HINT) for name in shortened[short]]
        self.words = lru_cache(maxsize=4096)(self._split)
        self.read = lru_cache(maxsize=4096)(self._read)
        self._mentions = lru_cache(maxsize=4096)(self._mentions_in)
        self._is_neutral = lru_cache(maxsize=4096)(self._says_nothing)
        self._table_words = lru_cache(maxsize=64)(self._without_fillers)

    def _read(self, column: str, table: str = "") -> NameReading:
        own, around = self.words(column), self._table_words(table)
        mentions = self._mentions(own)
        supports = [(name, Support.NAME) for name in self._by_pattern(column)]
        supports += ((m.meaning.domain, self._support(m, own, around)) for m in mentions)
        supports += self._with_table(own, around)
        subject = self._subject((*around, *own) if self._is_bare(own) else own)
        return NameReading(
            support={name: found for name, found in sorted(supports) if found},
            formats=frozenset(m.meaning.format for m in mentions),
            mentioned=frozenset(
                m.meaning.domain for m in mentions if m.meaning.support is Support.NAME
            ),
            ruled_out=frozenset(m.meaning.domain for m in mentions if not m.meaning.support),
            is_about_things=subject in vocabulary.THINGS,
            is_meaningless=not mentions and all(map(self._is_meaningless, own)),
        )

    def knows(self, word: str) -> bool:
        """Whether it is one of the words of which names are made."""
        return word in self._parts or self._is_neutral(word)

    def lists_people(self, table: str) -> bool:
        return self._subject(self._table_words(table)) in vocabulary.PEOPLE

    def without_table_prefix(self, column: str, dataset: Dataset) -> str:
        """The name to classify by: `ZIP` for `CMZIP`, if all the columns begin with `CM`."""
        prefix = _shared_prefix(dataset.column_names)
        rest = column[len(prefix) :] if column.casefold().startswith(prefix) else column
        if rest == column or any(self._by_pattern(column)):
            return column
        if rest[:1].isalnum() and (
            len(column) > _LONGEST_GLUED or self._mentions(self.words(column))
        ):
            return column
        whole, short = (self.read(name, dataset.name).support for name in (column, rest))
        return rest if short and max(short.values()) >= max(whole.values(), default=0) else column

    def _without_fillers(self, table: str) -> tuple[str, ...]:
        return tuple(word for word in self.words(table) if word not in vocabulary.TABLE_FILLERS)

    def _is_bare(self, name: Sequence[str]) -> bool:
        """A column called `name` or `number` is about whatever its table is about."""
        return bool(name) and all(map(self._is_neutral, name))

    def _with_table(
        self, own: Sequence[str], around: Sequence[str]
    ) -> Iterator[tuple[str, Support]]:
        """What the column's name says when it is read after its table's, as in `patient.name`."""
        whole, is_bare = (*around, *own), self._is_bare(own)
        if not (around and own and (is_bare or self._is_phrase_across(around, own))):
            return
        for mention in self._mentions(whole):
            if mention.start >= len(around) or not (found := self._support(mention, whole, ())):
                continue
            if mention.end > len(around):
                is_persons = around[-1] in vocabulary.PEOPLE and is_bare
                yield mention.meaning.domain, found if is_persons else min(found, Support.MENTION)
            elif is_bare and (found > Support.HINT or not vocabulary.BARE.isdisjoint(own)):
                yield mention.meaning.domain, Support.HINT

    def _is_phrase_across(self, around: Sequence[str], own: Sequence[str]) -> bool:
        """Whether a known phrase begins in the table's name and ends in the column's."""
        ends = accumulate(_in_full(reversed(around)), lambda end, word: word + end)
        beginnings = list(accumulate(_in_full(own)))
        return any(end + beginning in self._meanings for end in ends for beginning in beginnings)

    def _spellings(self, phrase: str, parts: Sequence[str]) -> Iterator[str]:
        spelt = "".join(_in_full(parts))
        if PERSON not in phrase:
            yield spelt
            return
        for person in vocabulary.INDIVIDUALS:
            yield person + spelt if phrase.startswith(PERSON) else spelt + person

    def _phrases(self, name: str, domain: Domain) -> Iterator[tuple[str, _Meaning]]:
        for each in (domain, *domain.formats):
            meaning = _Meaning(name, Support.NAME, each.label)
            yield from ((phrase, meaning) for phrase in each.names)
        for hint in domain.hints:
            hints = vocabulary.PEOPLE if hint == PEOPLE else [hint]
            yield from ((word, _Meaning(name, Support.HINT)) for word in hints)
        yield from ((word, _Meaning(name, Support.NONE)) for word in domain.not_names)

    def _by_pattern(self, column: str) -> Iterator[str]:
        return (name for name, pattern in self._patterns if compiled(pattern).fullmatch(column))

    def _mentions_in(self, name: tuple[str, ...]) -> list[_Mention]:
        """The longest phrase wins: an `ip address` is not also an `address`."""
        full = _in_full(name)
        found = [
            _Mention(meaning, start, end)
            for start in range(len(name))
            for end, phrase in enumerate(accumulate(full[start:][:_LONGEST_PHRASE]), start + 1)
            for meaning in self._meanings.get(phrase, ())
        ]
        names = [mention for mention in found if mention.meaning.support is Support.NAME]
        return [mention for mention in found if not any(n.covers(mention) for n in names)]

    def _support(self, mention: _Mention, name: Sequence[str], table: Sequence[str]) -> Support:
        before, after = name[: mention.start], name[mention.end :]
        if not mention.meaning.support or not vocabulary.DERIVED.isdisjoint((*before[:1], *after)):
            return Support.NONE
        domain = self._domains[mention.meaning.domain]
        # Romance languages put the owner last, as in `telefono_cliente`.
        owners = vocabulary.PEOPLE if domain.is_sensitive else ()
        # What follows a preposition only says which one it is, as in `surname_on_passport`.
        end = next(
            (n for n, word in enumerate(after[:-1]) if word in vocabulary.PREPOSITIONS), None
        )
        is_head = all(self._is_neutral(word) or word in owners for word in after[:end])
        if mention.meaning.support is Support.HINT:
            # `customer` may hold a name or a login, and `customer_note` holds neither.
            is_owner = name[mention.end - 1] in vocabulary.PEOPLE and not is_head
            is_other = is_owner or self._means_something_else(mention, name)
            return Support.NONE if is_other else Support.HINT
        is_things = self._subject((*table, *before)) in vocabulary.THINGS
        if domain.things_have_it and is_things and vocabulary.PEOPLE.isdisjoint(name):
            return Support.HINT
        if not vocabulary.POINTERS.isdisjoint(after):
            return Support.HINT
        return Support.NAME if is_head else Support.MENTION

    def _means_something_else(self, mention: _Mention, name: Sequence[str]) -> bool:
        """A short hint means something else after a strange word, as in `boarding_pass`."""
        hint, before = "".join(name[mention.start : mention.end]), name[: mention.start]
        is_strange = bool(before) and not (
            before[-1] in self._known or self._is_neutral(before[-1])
        )
        return is_strange and len(hint) <= _SHORT_HINT and hint not in vocabulary.PEOPLE

    def _subject(self, name: Sequence[str]) -> str:
        telling = (
            w for w in reversed(name) if not self._is_neutral(w) and w not in vocabulary.DERIVED
        )
        return next(telling, "")

    def _says_nothing(self, word: str) -> bool:
        word = vocabulary.ABBREVIATIONS.get(word, word)
        return (
            word in vocabulary.NEUTRAL
            or word in vocabulary.QUALIFIERS
            or word.isdigit()
            or (len(word) == 1 and word not in self._meanings and word not in vocabulary.DERIVED)
        )

    def _is_meaningless(self, word: str) -> bool:
        if word in vocabulary.MEANINGLESS or word.isdigit() or len(word) == 1:
            return True
        is_unsayable = word.isascii() and set(word).isdisjoint("aeiouy")
        return is_unsayable and word not in self._known and not word.endswith("nr")

    def _split(self, name: str) -> tuple[str, ...]:
        return tuple(piece for word in _words(name) for piece in self._pieces(word))

    def _pieces(self, word: str) -> list[str]:
        """Cuts words that were run together, as in `custemail` and `Kundenanschrift`."""
        if len(word) > _LONGEST_WORD:
            return [word]
        if _UNSPACED.search(word):
            return self._unspaced_pieces(word)
        if pieces := self._known_pieces(word):
            return pieces
        for cut in range(1, len(word) - _SURE_ENDING + 1):
            if word[cut:] in self._known:
                return [word[:cut], word[cut:]]
        for cut in range(len(word) - _SHORT_HINT, _SURE_BEGINNING - 1, -1):
            if word[:cut] in self._meanings and word[:cut] in self._known:
                return [word[:cut], word[cut:]]
        return [word]

    def _unspaced_pieces(self, word: str) -> list[str]:
        """The longest known word, and the pieces on either side of it."""
        for length in range(len(word), 1, -1):
            for start in range(len(word) - length, -1, -1):
                if (middle := word[start : start + length]) in self._parts:
                    before, after = word[:start], word[start + length :]
                    return [*self._unspaced_pieces(before), middle, *self._unspaced_pieces(after)]
        return [word] if word else []

    def _known_pieces(self, word: str) -> list[str] | None:
        forms = (word, word.removesuffix("s"), word.removesuffix("es"), f"{word[:-3]}y")
        if known := [form for form in forms[: 3 + word.endswith("ies")] if form in self._parts]:
            return known[:1] if word in self._parts or len(known[0]) > 2 else None
        for cut in range(len(word) - 2, 2, -1):
            head, rest = word[:cut], word[cut:]
            if head in self._parts and (len(rest) > 2 or rest in _SHORT_ENDINGS):
                joints = _JOINTS if len(head) > _SHORT_HINT else _JOINTS[2:]
                rests = (rest, *(rest.removeprefix(j) for j in joints if rest.startswith(j)))
                if pieces := next(filter(None, map(self._known_pieces, rests)), None):
                    return [head, *pieces]
        return None
