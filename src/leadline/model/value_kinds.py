"""Tells ordinary words and codes from people's names, and from text that nothing explains.

The detector asks whether values are personal. This asks whether they are known to be harmless, so
a name in a script or a language that no list covers comes out as unknown.
"""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from html import unescape
from itertools import pairwise
from statistics import median

from leadline.model import vocabulary
from leadline.model.datasets import ColumnType
from leadline.model.dictionaries import are_ordinary, is_english
from leadline.model.lexicon import is_widespread
from leadline.model.name_forms import is_east_asian_name
from leadline.model.names import CAMEL_HUMP
from leadline.model.profiles import LookKind
from leadline.model.reference_lists import (
    common_words,
    family_names,
    folded,
    given_names,
    is_listed_name,
)
from leadline.model.suspects import suspicion_of

_WORD = re.compile(r"[^\W\d_]+")
_MARKUP = re.compile(r"</?[a-zA-Z]+[^<>\s]*")
_MOMENT = re.compile(r"(?:(\d{4})-\d\d-\d\d|\d\d?[./-]\d\d?[./-](\d{4}))([ T]\d\d?:[\d:.+Z -]*)?")
_MEASURE = re.compile(r"[-+]?\d*[.,]\d{1,3}%?|-\d+|\d\d?:\d\d(?::\d\d)?")
_COLOUR = re.compile(r"(?!\d+$)#?(?:[\da-f]{6}|[\dA-F]{6})")
_DEGREES = re.compile(r"-?(?:1[0-7]\d|[1-9]?\d)\.\d{3}0*[1-9]\d*")
_WHERE_ONE_LIVES = re.compile(
    r"^\W?-?\d\d?\.\d{4,}[,; ]+-?\d{1,3}\.\d{4,}\W?$|(?:^/home|^/Users|:\\Users)[/\\]\w"
)
"""A pair of coordinates, or a home folder."""
_DAY_AS_NUMBER = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)")
_DIALLED = re.compile(r"[+(]\d")
_LONG_NUMBER = re.compile(r"\d(?:[ ()./-]{0,2}\d){6}")
_NAME = re.compile(r"(?:[^\W\d_]++[ ,.'-]{0,2}){1,4}+")
_EAST_ASIAN_NAME = re.compile("[぀-鿿가-힯]{1,4}[ 　]?[぀-鿿가-힯]{1,3}")

_READ = 400
"""How many characters of a value are looked at."""
_SHORT = 3
_MOST_DIGITS = 4
_LONGEST_CODE = 6
_LABEL_WORDS = 6
_YEARS_BACK = 14

_NEARLY_ALL = 0.9
_MOSTLY = 0.7
_SOME = 0.25


def kind_of_column(kind: ColumnType, texts: Sequence[str]) -> LookKind:
    """From its type, and some of its distinct values as text."""
    if kind.is_temporal:
        return LookKind.BIRTHDAYS if are_birthdays(texts) else LookKind.CODES
    if kind.is_number:
        days = ["-".join(day.groups()) for day in map(_DAY_AS_NUMBER.fullmatch, texts) if day]
        if len(days) > _NEARLY_ALL * len(texts) and are_birthdays(days):
            return LookKind.BIRTHDAYS
        is_telling = _are_long_numbers(texts) or _are_coordinates(texts)
        return LookKind.NUMBERS if is_telling else LookKind.CODES
    return kind_of_values(texts)


def kind_of_values(texts: Sequence[str]) -> LookKind:
    """What a column's distinct values look like, taken together.

    >>> kind_of_values(["Road Frame", "Chain Lock 2"]), kind_of_values(["Olumide Adeyemi"])
    (<LookKind.WORDS: 'words'>, <LookKind.UNKNOWN: 'unknown'>)
    """
    texts = [t for t in map(str.strip, texts) if t.lower() not in vocabulary.PLACEHOLDERS]
    if not texts:
        return LookKind.BLANK
    if _are_genders(texts):
        return LookKind.GENDERS
    if are_birthdays(texts):
        return LookKind.BIRTHDAYS
    kinds = Counter(map(kind_of_value, texts))

    def share(*wanted: LookKind) -> float:
        return sum(kinds[kind] for kind in wanted) / len(texts)

    if share(LookKind.NAMES) > 1 - _NEARLY_ALL or _are_single_names(texts):
        return LookKind.NAMES
    if share(LookKind.CODES) >= _NEARLY_ALL:
        return LookKind.CODES
    if share(LookKind.NUMBERS) > _SOME:
        return LookKind.NUMBERS
    if share(LookKind.NAMES, LookKind.NUMBERS, LookKind.UNKNOWN) > 1 - _MOSTLY:
        return LookKind.UNKNOWN
    if share(LookKind.PROSE) > _SOME:
        return LookKind.PROSE
    is_worded = kinds[LookKind.WORDS] >= kinds[LookKind.IDENTIFIERS]
    return LookKind.WORDS if is_worded else LookKind.IDENTIFIERS


@lru_cache(maxsize=16_384)
def kind_of_value(text: str) -> LookKind:
    """Alone, a name that is also a word, such as Baker, passes for the word."""
    text = _MARKUP.sub(" ", unescape(text[:_READ])).strip()
    found = _WORD.findall(CAMEL_HUMP.sub(" ", text))
    digits = sum(map(str.isdigit, text))
    if _MOMENT.fullmatch(text) or _MEASURE.fullmatch(text) or _COLOUR.fullmatch(text):
        return LookKind.CODES
    if (_DIALLED.match(text) and _LONG_NUMBER.search(text)) or _WHERE_ONE_LIVES.search(text):
        return LookKind.UNKNOWN
    if not found:
        return LookKind.NUMBERS if digits >= _MOST_DIGITS else LookKind.CODES
    is_token = text.isascii() and " " not in text
    if _holds_a_name(text, found):
        return LookKind.NAMES
    long = [word for word in found if len(word) > _SHORT or not word.isascii()]
    if not long and digits <= _MOST_DIGITS and len(found) <= 2:
        # A number plate or a postcode has short parts too.
        is_short = not digits or digits + sum(map(len, found)) <= _LONGEST_CODE
        return LookKind.CODES if is_short else LookKind.IDENTIFIERS
    if "@" in text or (not is_token and (_LONG_NUMBER.search(text) or _is_street(found, digits))):
        return LookKind.UNKNOWN
    is_ordinary = bool(long) and are_ordinary(long)
    if is_token and digits and (digits > _MOST_DIGITS or not is_ordinary):
        return LookKind.IDENTIFIERS
    if is_ordinary:
        is_prose = len(text.split()) > _LABEL_WORDS
        return LookKind.PROSE if is_prose else LookKind.WORDS
    is_constant = is_token and (not long or "_" in text)
    return LookKind.IDENTIFIERS if is_constant else LookKind.UNKNOWN


def is_harmless_text(text: str) -> bool:
    """Whether one value is a short code, or ordinary words among which is no given name.

    >>> [is_harmless_text(text) for text in ("A1", "on hold", "Rachel", "qzjxvk", "INV-20311")]
    [True, True, False, False, False]
    """
    if kind_of_value(text) not in (LookKind.CODES, LookKind.WORDS) or suspicion_of(text):
        return False
    titled = {folded(word) for word in _WORD.findall(text) if word.istitle()}
    names = titled and titled & given_names()
    return not names or not names - common_words() - vocabulary.ALSO_GIVEN_NAMES


def are_marks(texts: Sequence[str]) -> bool:
    """Whether they are short codes such as `x` and `ok`, but for a few words that name nobody."""
    kinds = [kind_of_value(text) for text in texts]
    words = {folded(word) for text in texts for word in _WORD.findall(text) if len(word) >= _SHORT}
    return (
        kinds.count(LookKind.CODES) >= _MOSTLY * len(texts)
        and set(kinds) <= {LookKind.CODES, LookKind.WORDS}
        and words.isdisjoint(given_names())
        and common_words().issuperset(words & family_names())
    )


def are_birthdays(texts: Sequence[str]) -> bool:
    """Whether they are whole days, of which most lie a childhood back or more."""
    moments = [found for found in map(_MOMENT.fullmatch, texts) if found]
    years = [int(m[1] or m[2]) for m in moments if not (m[3] or "").strip(" T0:.+Z")]
    return len(years) > _MOSTLY * len(texts) and median(years) <= date.today().year - _YEARS_BACK


def _are_long_numbers(texts: Sequence[str]) -> bool:
    """Whole and of about one length, and not round, as amounts often are."""
    filled = [text for text in texts if text != "0"]
    if not (filled and all(map(str.isdecimal, filled))):
        return False
    shortest, longest = min(map(len, filled)), max(map(len, filled))
    are_round = 2 * sum(text.endswith("00") for text in filled) > len(filled)
    return shortest >= max(_MOST_DIGITS, longest - 3) and not are_round


def _are_coordinates(texts: Sequence[str]) -> bool:
    """Four decimals of a degree tell one house from the next."""
    return sum(bool(_DEGREES.fullmatch(text)) for text in texts) > _MOSTLY * len(texts)


def _are_genders(texts: Sequence[str]) -> bool:
    """Two words for them, and perhaps a third or a fourth value for the rest."""
    found = {text.casefold() for text in texts}
    known = sum(text in vocabulary.GENDERS or folded(text) in vocabulary.GENDERS for text in found)
    return len(found) <= 4 and known >= max(len(found) - 2, min(len(found), 2))


def _is_street(found: Sequence[str], digits: int) -> bool:
    """Most streets are called by ordinary words."""
    first, *rest = map(folded, found)
    if len(found) > _LABEL_WORDS:
        return False
    ends = (word.endswith(vocabulary.STREET_ENDINGS) for word in (first, *rest))
    is_numbered = bool(digits) and (any(ends) or not vocabulary.AFTER_STREETS.isdisjoint(rest))
    return is_numbered or (bool(rest) and first in vocabulary.BEFORE_STREETS)


def _holds_a_name(text: str, found: Sequence[str]) -> bool:
    if _EAST_ASIAN_NAME.fullmatch(text):
        return any(folded(text[:length]) in family_names() for length in (1, 2, 3))
    if _is_written_like_a_name(text) and all(map(_is_only_a_name, found)):
        return True
    if len(found) > 1 and _is_written_like_a_name(text) and _is_romanised_name(found):
        return True
    named = found if len(found) <= _SHORT else [w if w[0].isupper() else "" for w in found]
    return any(_are_given_and_family(*pair) for pair in pairwise(map(folded, named)))


def _is_romanised_name(found: Sequence[str]) -> bool:
    return is_east_asian_name(list(map(folded, found))) and not all(map(is_english, found))


def _are_given_and_family(given: str, family: str) -> bool:
    if given not in given_names() or family not in family_names():
        return False
    is_common = given in common_words() or given in vocabulary.LABELS
    return min(len(given), len(family)) >= _SHORT and not is_common


def _are_single_names(texts: Sequence[str]) -> bool:
    """Baker, Carter and Fisher are words, but a column of nothing else holds names."""

    def is_name(text: str) -> bool:
        found = [folded(word) for word in _WORD.findall(text[:_READ]) if len(word) > 1]
        is_written = _is_written_like_a_name(text) or (len(text) == _SHORT and is_widespread(text))
        is_listed = is_written and all(map(is_listed_name, found))
        return is_listed and not common_words().issuperset(found)

    return sum(map(is_name, texts)) > len(texts) / 2


def _is_written_like_a_name(text: str) -> bool:
    """`Kim` is, but not `KIM`, `kim` or `KIM_2`, which are likelier to be codes."""
    return bool(_NAME.fullmatch(text)) and (len(text) > _SHORT or text.istitle())


def _is_only_a_name(word: str) -> bool:
    return is_listed_name(folded(word)) and not is_english(word)
