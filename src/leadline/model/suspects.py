"""Tells the single values that may name someone, in a column whose other values are harmless.

>>> [suspicion_of(text) for text in ("on hold", "https://example.org/help/index.html")]
[None, None]
>>> suspicion_of("Tadesse Gebremariam").name, suspicion_of("ftp://jd@example.org").name
('UNLISTED_NAME', 'LOGIN')
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from urllib.parse import unquote

from leadline.model import vocabulary
from leadline.model.dictionaries import are_ordinary
from leadline.model.lexicon import Kind, is_clearly, is_place, kind_of
from leadline.model.names import words
from leadline.model.person_names import Span, data_terms, is_known_as_name, people_in
from leadline.model.profiles import Suspicion
from leadline.model.reference_lists import common_words, folded, given_names

_WORD = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0e7f])+")
_BETWEEN_NAMES = re.compile(r"[ ,.'\u2019-]+")
_CONSTANT = re.compile(r"[A-Z\d]+(?:(?:_[A-Z\d]+){2,})?")
"""Such as `CLARE` and `PAY_CHAR_DONAT`. Its abbreviations are often somebody's name."""
_SHORTEST_NAME, _SHORTEST_WORD, _SHORTEST_PHONE = 3, 4, 7
_MOST_WORDS = 3
_MANY = 0.1

_USER_AT_HOST = re.compile(r"\w(?:@|%40)[^\W\d]|://[^\s/]*@")
_URL = re.compile(r"(?:://[^\s/?#]*|\w\.[a-z]{2,}(?=[/?]\w))(\S*)")
"""Its group is what follows the host."""
_PATH = re.compile(r"(?:\w:)?[/\\]\S+")
_SEGMENT = re.compile(r"[^/\\]+")
_PARAMETER = re.compile(r"([^?&#;=]*)=([^&#;]*)")
_FILE = re.compile(r"\.(?:\w?html?|php|aspx?|jsp|cgi|json|xml|css|js|png|jpe?g|gif|svg|webp|pdf)$")
_BEFORE_LOGINS = (vocabulary.PEOPLE - vocabulary.ALSO_THINGS).union(
    vocabulary.USERS,
    ["u", "in", "home", "profile", "account", "name", "username", "uid", "email", "phone", "tel"],
)
_OF_PLACES_AND_FIRMS = vocabulary.NOT_PEOPLE | vocabulary.LEGAL_FORMS | vocabulary.BEFORE_PLACES


def suspicion_of(text: str) -> Suspicion | None:
    """The gravest one."""
    if _has_login(text):
        return Suspicion.LOGIN
    if folded(text) in common_words() or _CONSTANT.fullmatch(text):
        return None
    if text.islower() and len(text.split()) > _MOST_WORDS:  # No capital shows a name here.
        return None
    if any(not _names_a_place(text, span) for span in people_in(text)):
        return Suspicion.NAME
    found = [w for w in _WORD.finditer(text) if not _is_filler(w[0])]
    is_bare = len(found) <= _MOST_WORDS and not _BETWEEN_NAMES.sub("", _WORD.sub("", text))
    if is_bare and len(found) == 1:
        return Suspicion.LONE_WORD if _is_name_alone(found[0][0]) else None
    # A name has capitals, unless it is the whole value and all in one case.
    is_uncased = is_bare and (text.islower() or text.isupper())
    is_uncased &= all(len(word[0]) >= _SHORTEST_WORD for word in found)
    for first, second in pairwise(found):
        between = _WORD.sub("", text[first.end() : second.start()])
        is_written = is_uncased or (_is_capitalised(first[0]) and _is_capitalised(second[0]))
        if is_written and " " in between and _BETWEEN_NAMES.fullmatch(between):
            span = first.start(), second.end()
            if _are_two_names(first[0], second[0]) and not _names_a_place(text, span):
                return Suspicion.UNLISTED_NAME
    return None


def are_many_proper_names(suspects: Sequence[int], rows: int) -> bool:
    """From the rows that hold each suspect value, and all the rows."""
    return len(suspects) > 1 and sum(suspects) > _MANY * rows


@lru_cache(maxsize=65_536)
def may_be_name(word: str) -> bool:
    """No dictionary has it, or only as a given name."""
    plain = folded(word)
    if plain in data_terms() or plain in vocabulary.ALSO_GIVEN_NAMES or plain in common_words():
        return False
    if plain in given_names() and is_clearly(Kind.GIVEN, kind_of(word.title())):
        return True
    is_short = len(word) < _SHORTEST_NAME and word < "\u3040"
    return not (is_short or are_ordinary([word]) or is_place(word))


# Names


def _is_filler(word: str) -> bool:
    """An initial, or a particle such as `van`."""
    return (len(word) == 1 and word.isupper()) or word in vocabulary.NAME_FILLERS


def _is_capitalised(word: str) -> bool:
    """Any word of a script without capitals counts."""
    return word.istitle() or word.lower() == word.upper()


def _is_name_alone(word: str) -> bool:
    """In lower case, a word that no list has is likelier to be a code."""
    is_listed = len(word) > _SHORTEST_NAME and folded(word) in given_names()
    return (is_listed or _is_capitalised(word)) and may_be_name(word)


def _are_two_names(first: str, second: str) -> bool:
    """One may be a name that is also a word, as in `Tadesse Brown`."""
    if may_be_name(first):
        return may_be_name(second) or is_known_as_name(folded(second))
    return folded(first) in given_names() and may_be_name(second)


def _names_a_place(text: str, span: Span) -> bool:
    """Or a firm, by a word in it or right beside it, as in `San Luis Potosí`."""
    before, after = text[: span[0]].split(" ")[-2:-1], text[span[1] :].split(" ")[1:2]
    beside = [word for word in (*before, *after) if word.istitle()]
    around = map(folded, (*beside, *text[slice(*span)].split(" ")[:1]))
    return not _OF_PLACES_AND_FIRMS.isdisjoint(around)


# Logins


def _has_login(text: str) -> bool:
    """A URL's own words must be ordinary ones. A path alone needs a sign, as `/home/` is."""
    if _USER_AT_HOST.search(text):
        return True
    parts = [part for rest in _URL.findall(text) for part in _labelled_parts(rest)]
    if any(_has_strange_words(part) for _, part in parts):
        return True
    parts += _labelled_parts(text) if _PATH.fullmatch(text) else ()
    return any(_is_login(label, part) for label, part in parts)


def _labelled_parts(rest: str) -> Iterator[tuple[str, str]]:
    """Each segment of a path after the one before it, and each value of a query after its key."""
    path, _, query = rest.replace("#", "/").partition("?")
    pairs = (*pairwise(["", *_SEGMENT.findall(path)]), *_PARAMETER.findall(query))
    return ((label, unquote(part)) for label, part in pairs)


def _has_strange_words(part: str) -> bool:
    """A file's name is often one strange word, so it takes two."""
    bare = _FILE.sub("", part)
    long = (word for word in words(bare) if len(word) >= _SHORTEST_WORD and word.isalpha())
    strange = sum(map(may_be_name, long))
    return strange >= (1 if bare == part else 2)


def _is_login(label: str, part: str) -> bool:
    """As in `/~jd`, `/users/baker` and `?login=sunshine`. A row's number is none."""
    if part.startswith(("~", "@")):
        return True
    last = "".join(words(label)[-1:])
    singular = last.removesuffix("s") if len(last) > _SHORTEST_NAME else last
    is_number = part.isdecimal() and len(part) < _SHORTEST_PHONE
    is_plain = not part or is_number or _FILE.search(part) or part.lower() in data_terms()
    return not (is_plain or _BEFORE_LOGINS.isdisjoint((last, singular)))
