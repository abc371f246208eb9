"""A name's words, other names for one that is taken, and the e-mail addresses in one."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count

HIDDEN_VALUE = "*"

CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W\d_]+|\d+")

UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
"""Chinese, Japanese and Korean. No space parts their words from an address beside them."""
_ACCENT = "[\u0300-\u036f\u0900-\u0dff]"
_SPACED = rf"(?:[^\W{UNSPACED}]|(?!\w){_ACCENT})"
_MAILBOX = rf"{_SPACED}(?:{_SPACED}|[.+'\u2019%-]){{0,63}}|[{UNSPACED}]{{1,20}}"
_TOP_LEVEL = rf"xn--[a-z\d]+|(?:(?![\d_]){_SPACED})+|[{UNSPACED}]{{2,3}}"
_HOST = rf"(?:(?:(?:{_SPACED}|-)++|[{UNSPACED}]++)\.)+(?:{_TOP_LEVEL})|\d+(?:\.\d+){{3}}"
# A few old mailboxes end in a dot, but a path such as `item.@odata.id` is far commoner.
_AT = r"(?<!\.)@|@(?=[\w.-]+\.(?i:jp|com|org|net)\b)"
EMAIL_ADDRESS = re.compile(f"(?:{_MAILBOX})(?:{_AT})(?:{_HOST})")


@lru_cache(maxsize=65_536)
def words(name: str) -> tuple[str, ...]:
    """In lower case and without accents: `ShipTo_Città2` gives ship, to, citta and 2."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return tuple(_WORD.findall(CAMEL_HUMP.sub(" ", bare).casefold()))


def numbered(name: str, separator: str = "_") -> Iterator[str]:
    """Without end: `name`, `name_2`, `name_3` and so on."""
    yield name
    yield from (f"{name}{separator}{number}" for number in count(2))


def free_name(wanted: str, taken: Iterable[str]) -> str:
    """`wanted`, numbered if that name is taken. Case is ignored, as Delta and SQL ignore it."""
    folded = {name.casefold() for name in taken}
    return next(name for name in numbered(wanted) if name.casefold() not in folded)


def has_email(text: str) -> bool:
    return "@" in text and bool(EMAIL_ADDRESS.search(text))
