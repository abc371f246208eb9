"""Tells whether two spellings are the same e-mail address, phone number, id or name.

A value has *forms*, and is looked for by *probes*. Two values are the same if a probe of one is a
form of the other. So `020 7946 0958` is `+44 20 7946 0958`, which is not `+49 20 7946 0958`.

>>> [ours], [theirs] = identifiers_of(NAME, "Zoë Quill"), identifiers_of(NAME, "QUILL, Zoe A.")
>>> ours.meets(theirs)
True
>>> bool(ours.probes & forms_in("A gift for zoe quill."))
True

Erasures store keyed hashes of probes, so these spellings are a format: do not change them.
"""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from leadline.arrays.fields import fields_of
from leadline.arrays.text import canonical_text
from leadline.arrays.types import is_list, is_text, plain
from leadline.model.names import EMAIL_ADDRESS, UNSPACED
from leadline.model.people import IdentifierKind, Slot

EMAIL, PHONE, NUMBER, NAME, MASK = IdentifierKind
Flags = npt.NDArray[np.bool_]

TAIL_DIGITS = 6
"""Every spelling of a phone number ends in the same six digits."""
_SHORTEST_PHONE = 7
_SHORTEST_NUMBER = 5
_SHORTEST_IN_TEXT = 8
"""In a text, fewer digits are as likely to be an invoice's number."""
_LONGEST_PHONE = 17
_MOST_WORDS = 6

_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "ħ": "h", "æ": "ae", "œ": "oe"}
_FOLDED = str.maketrans(
    {
        **_PLAIN_LETTERS,
        **dict.fromkeys(map(chr, (*range(0x300, 0x370), *range(0x200B, 0x2010), 0xAD, 0xFEFF))),
        **dict.fromkeys(map(chr, (*range(0x2010, 0x2016), 0x2212)), "-"),
        **dict.fromkeys("’ʼ`", "'"),
    }
)
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|%(40|2[0bB])|\\[nrt]|&#?\w+;")
_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
"""In Chinese, Japanese and Korean, each character counts as one."""
_APOSTROPHE = re.compile(r"(?<=\w)'(?!s\b)")
_DIGIT_RUN = re.compile(r"(?<![a-z0-9])(?:\(?\+ ?)?\(?[0-9](?:[ ()./-]{0,3}[0-9]){6,}")
_LAST_FIRST = re.compile(r"([^\W\d]+(?:[ '-][^\W\d]+){0,2}), ?([^\W\d]+(?:-[^\W\d]+)?)")
_COUNTRY_CODE = re.compile(r"[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|...")
_TITLES = frozenset(
    ["mr", "mrs", "ms", "miss", "mx", "dr", "prof", "herr", "frau", "mme", "mlle", "sra", "srta"]
)


@dataclass(frozen=True)
class Identifier:
    """One value that may tell who a person is."""

    kind: IdentifierKind
    forms: frozenset[str] = field(repr=False)
    probes: frozenset[str] = field(repr=False)
    piece: str = field(repr=False)
    """Every spelling holds these characters, in this order. A first pass looks for them."""
    anchor: str = field(repr=False)
    """A whole word of every spelling, or its last digits."""
    ends: tuple[str, str] = field(default=("", ""), repr=False)
    """A name's first and last word."""

    @property
    def is_one_word(self) -> bool:
        return f"name:{self.anchor}" in self.forms

    def meets(self, other: "Identifier") -> bool:
        return not self.probes.isdisjoint(other.forms)


def folded(text: str) -> str:
    """In lower case, without accents, and without the escapes of JSON, HTML and URLs."""
    text = _ESCAPE.sub(_unescaped, text)
    if text.isascii():
        return text.lower()
    bare = unicodedata.normalize("NFKD", text).casefold().translate(_FOLDED)
    return unicodedata.normalize("NFC", bare)  # Korean syllables are whole again.


def words_of(folded_text: str) -> list[str]:
    return _WORD.findall(_APOSTROPHE.sub("", folded_text))


def identifiers_of(kind: IdentifierKind, text: str) -> list[Identifier]:
    """Those in a cell of that kind. It may list several addresses or phone numbers."""
    text = folded(text)
    if kind is EMAIL:
        return [_email(each) for each in EMAIL_ADDRESS.findall(re.sub(r"\s*@\s*", "@", text))]
    if kind is PHONE:
        return [found for run in _DIGIT_RUN.findall(text) if (found := _phone(run))]
    if kind is MASK:
        return [Identifier(MASK, frozenset([text]), frozenset([text]), text, text)]
    return list(filter(None, [(_number if kind is NUMBER else _name)(text)]))


def typed_identifiers(text: str) -> list[Identifier]:
    """What a value may be whose kind nobody has said."""
    if "@" in folded(text):
        return identifiers_of(EMAIL, text)
    has_letters = any(map(str.isalpha, re.sub(r"(?i)(ext\.?|x) ?\d+$", "", text)))
    kinds = (NUMBER, NAME) if has_letters else (PHONE, NUMBER)
    return [each for kind in kinds for each in identifiers_of(kind, text)]


def forms_in(text: str) -> set[str]:
    """The forms of whatever in a free text may be an identifier."""
    text = folded(text)
    forms = {form for each in EMAIL_ADDRESS.findall(text) for form in _email(each).forms}
    text = EMAIL_ADDRESS.sub(" @ ", text)
    forms.update(form for run in _DIGIT_RUN.findall(text) for form in _phones_in(run))
    words = words_of(text)
    forms.update(word for word in words if len(word) == 32)
    for mark, some in (("", words), ("*", _without_initials(words))):
        for start in range(len(some)):
            joined = ""
            for count, word in enumerate(some[start : start + _MOST_WORDS]):
                joined += word
                if count:
                    forms.add(f"name:{mark}{joined}")
                if not (mark or joined.isalpha()) and len(joined) >= _SHORTEST_IN_TEXT:
                    forms.add(f"id:{joined.lstrip('0')}")
    for last, first in _LAST_FIRST.findall(text):
        family = words_of(last)
        forms.update(f"name:{''.join(words_of(first) + family[n:])}" for n in range(len(family)))
    return forms


def without_others(text: str, own: Iterable[Identifier], mark: str) -> str:
    """A text with `mark` in place of each e-mail address and phone number but their own."""
    probes = {probe for each in own for probe in each.probes}

    def replaced(kind: IdentifierKind, found: re.Match[str]) -> str:
        digits = sum(map(str.isdigit, found[0]))
        is_date = re.match(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}", found[0])
        if kind is PHONE and (digits < 9 or is_date or re.fullmatch(r"\d+\.?\d*", found[0])):
            return found[0]
        others = (each for each in identifiers_of(kind, found[0]) if probes.isdisjoint(each.forms))
        return mark if any(others) else found[0]

    text = EMAIL_ADDRESS.sub(lambda found: replaced(EMAIL, found), text)
    standing_alone = rf"(?<![\w-]){_DIGIT_RUN.pattern}(?![\w-])"
    return re.sub(standing_alone, lambda found: replaced(PHONE, found), text)


def _unescaped(found: re.Match[str]) -> str:
    if code := found[1] or found[2]:
        return " " if 0xD800 <= int(code, 16) < 0xE000 else chr(int(code, 16))
    return html.unescape(found[0]) if found[0][0] == "&" else " "


def _email(address: str) -> Identifier:
    local, forms = address.partition("@")[0], frozenset([f"email:{address}"])
    piece = re.split(r"[+'%]", local)[-1][-12:]
    return Identifier(EMAIL, forms, forms, f"{piece}@", max(words_of(local) or [local], key=len))


def _phone(run: str) -> Identifier | None:
    digits = re.sub(r"\D", "", run)
    number = re.sub(r"^011(?=\d{11})|^0+", "", digits)
    if not _SHORTEST_PHONE <= len(number) <= _LONGEST_PHONE or len(set(number)) == 1:
        return None
    forms, probes = set[str](), set[str]()
    is_international = "+" in run or len(digits) - len(number) > 1
    if not is_international:
        forms.add(f"phone:{number}")
        probes.update([f"phone:{number}", f"phone:*{number}"])
    if is_international or (len(number) > 10 and number == digits):
        code = _COUNTRY_CODE.match(number)
        assert code
        national = number[code.end() :].lstrip("0")
        forms.update([f"phone:+{code[0]} {national}", f"phone:*{national}"])
        probes.update([f"phone:+{code[0]} {national}", f"phone:{national}", f"phone:{number}"])
    tail = number[-TAIL_DIGITS:]
    return Identifier(PHONE, frozenset(forms), frozenset(probes), tail, tail)


def _phones_in(run: str) -> Iterator[str]:
    """A run of digits may hold a number and then another, or a date and then a number."""
    groups = re.split(r"(?<=\d)(?=[ /]|\.\D)", run)
    counts = [sum(map(str.isdigit, group)) for group in groups]
    for start in range(len(groups)):
        if 0 < sum(counts[:start]) <= 4:  # That is a country's or an area's code.
            continue
        for end in range(start + 1, min(len(groups), start + _LONGEST_PHONE) + 1):
            is_whole = (start, end) == (0, len(groups))
            if sum(counts[start:end]) >= _SHORTEST_IN_TEXT + (not is_whole):
                found = _phone("".join(groups[start:end]))
                yield from found.forms if found else ()


def _number(text: str) -> Identifier | None:
    number = "".join(words_of(text)).lstrip("0")
    digits = re.sub(r"[^0-9]", "", number)
    if len(number) < _SHORTEST_NUMBER or not digits or len(set(number)) == 1:
        return None
    forms = frozenset([f"id:{number}"])
    anchor = digits[-TAIL_DIGITS:] if len(digits) >= TAIL_DIGITS else number
    return Identifier(NUMBER, forms, forms, number[-_SHORTEST_IN_TEXT:], anchor)


def _name(text: str) -> Identifier | None:
    last, _, first = text.partition(",")
    words = [word for word in words_of(f"{first} {last}") if word not in _TITLES]
    if not words or "@" in text:
        return None
    full, short = ("".join(some) for some in (words, _without_initials(words)))
    forms, probes = {f"name:{full}"}, {f"name:{full}", f"name:*{full}"}
    if short != full:
        forms.add(f"name:*{short}")
        probes.add(f"name:{short}")
    longest = max(reversed(words), key=len)
    return Identifier(
        NAME, frozenset(forms), frozenset(probes), longest, longest, (words[0], words[-1])
    )


def _without_initials(words: Sequence[str]) -> list[str]:
    ends = (0, len(words) - 1)
    return [w for n, w in enumerate(words) if n in ends or len(w) > 1 or not "a" <= w <= "z"]


# The quick first pass


def pattern_for(identifiers: Iterable[Identifier]) -> str:
    """A regular expression that every text with one of them matches, and few others.

    It keeps to what RE2, PostgreSQL and MySQL share, and does not rely on their ideas of case.
    """
    pieces = dict.fromkeys((each.kind, each.piece) for each in identifiers)
    found = [_pattern(*piece) for piece in pieces]
    if any(kind in (EMAIL, NAME) for kind, _ in pieces):
        found.append(
            r"\\u[0-9a-fA-F]{4}|&#|&[A-Za-z](uml|acute|grave|circ|tilde|cedil|ring|slash);"
        )
    return "|".join(found)


def _pattern(kind: IdentifierKind, piece: str) -> str:
    if kind is MASK:
        return piece
    spellings = _spellings()

    def any_spelling(part: str) -> str:
        if part == "@":
            return " *[@%＠]"
        if len(part) == 2:
            return f"({any_spelling(part[0])}{any_spelling(part[1])}|[{spellings[part]}])"
        return "[-‐-―]" if part == "-" else f"[{part}{spellings.get(part, '')}]"

    parts = map(any_spelling, re.findall("ss|ae|oe|.", piece))
    between = {NAME: "[ '’ʼ`\u00ad\u0300-\u036f-]*", EMAIL: "[\u0300-\u036f]*"}
    return between.get(kind, "[^0-9A-Za-z]*").join(parts)


@cache
def _spellings() -> dict[str, str]:
    """For a folded letter or pair of letters, the other characters that fold to it."""
    found: dict[str, str] = defaultdict(str)
    ranges = (range(0x41, 0x590), range(0x1E00, 0x2000), range(0xFF10, 0xFF5B))
    for character in (chr(code) for some in ranges for code in some):
        if character.isalnum() and (bare := folded(character)) != character:
            found[bare] += character
    return dict(found)


def leaf_texts(array: pa.Array) -> Iterator[tuple[npt.NDArray[np.int64], pa.Array]]:
    """The texts in a column, however deep in lists and records, each with its row's number."""
    kind = (array := plain(array)).type
    if types.is_map(kind):
        array = array.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
    if is_list(array.type):
        lengths = pc.list_value_length(array).fill_null(0).to_numpy()
        owners = np.repeat(np.arange(len(array)), lengths)
        yield from ((owners[rows], texts) for rows, texts in leaf_texts(array.flatten()))
    elif types.is_struct(kind):
        yield from (found for child in array.flatten() for found in leaf_texts(child))
    elif is_text(kind):
        yield np.arange(len(array)), array.cast(pa.large_string())


def rows_where(
    array: pa.Array, may_hold: Callable[[pa.Array], Flags], holds: Callable[[str], bool]
) -> Flags:
    """The rows with a text that passes a quick test on arrays, and then an exact one."""
    found = np.zeros(len(array), np.bool_)
    for rows, texts in leaf_texts(array):
        if len(near := np.flatnonzero(may_hold(texts))):
            distinct = texts.take(near).fill_null("").dictionary_encode()
            passed = np.array(list(map(holds, distinct.dictionary.to_pylist())), np.bool_)
            found[rows[near[passed[distinct.indices.to_numpy()]]]] = True
    return found


def texts_at(batch: pa.RecordBatch, slot: Slot) -> pa.Array:
    """Each row's text in a column or a field. Several are joined by semicolons."""
    array = batch[slot.column]
    if slot.layout and slot.path:
        found = fields_of(batch, slot.column, slot.layout).fields.get(slot.path)
        leaves = [(found.rows, found.values)] if found else []
    elif types.is_nested(array.type):
        leaves = list(leaf_texts(array))
    else:
        return canonical_text(array)
    joined: list[str | None] = [None] * len(batch)
    for rows, texts in leaves:
        for row, text in zip(rows.tolist(), texts.to_pylist(), strict=True):
            joined[row] = "; ".join(filter(None, (joined[row], text)))
    return pa.array(joined, pa.large_string())
