"""Names of files, folders and keys: which of them are data, and what a series has in common."""

import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import unquote

from leadline.model.aliases import Aliases
from leadline.model.hiding import without_personal
from leadline.model.names import HIDDEN_VALUE, has_email, numbered

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
    "|januari?|j(?:ä|ae)nner|februari?|m(?:ä|ae?)rz?|mrz|maart|mrt|mai|mei|ju[nl]i|augustus"
    "|okt(?:ober)?|dez(?:ember)?"
    "|janv(?:ier)?|f[eé]v(?:r|rier)?|mars|avr(?:il)?|juin|juil(?:let)?|ao[uû]t|d[eé]c(?:embre)?"
    "|(?:sep?tiem|se[pt]tem|oct[ou]|otto|novi?em|dici?em)bre"
    "|ene(?:ro)?|febrero|marzo|abr(?:il)?|mayo|ju[nl][ih]o|ago(?:sto)?|dic"
    "|gennaio|febbraio|aprile|maggio|giu(?:gno)?|lug(?:lio)?|ott"
    "|janeiro|fevereiro|mar[cç]o|maio|(?:setem|outu|novem|dezem)bro"
)
"""But for `gen`, `mag`, `set` and `out`, which are likelier to be English words."""
_COUNTER = (
    rf"{_UUID}|(?<![a-zà-ÿ])(?:[0-9a-f]{{12,}}|{_MONTH}|[qhwvc](?=\d))(?![a-zà-ÿ])|\d+(?:t(?=\d))?"
)
_COUNTERS = re.compile(rf"(?:{_COUNTER})(?:[-_.: ]?(?:{_COUNTER}))*", re.IGNORECASE)
_DATA_KEY = re.compile(
    "|".join(
        (
            r"^[\W\d]*\d[\W\d]*$",  # a number, a date, a phone number or an IP address
            r"\d{5}|^[a-z]{1,4}[-_]\d{3}|\d[-. ]\d{2,}[-. ]\d",  # a numbered id
            rf"{_UUID}|^(?=.*\d)[0-9a-f:]{{12,}}$",
            r"^(?=(?:.*\d[a-z]){3})[\w-]{16,}$",  # a random token
        )
    ),
    re.IGNORECASE,
)
_PARTITION = re.compile(r"([^\W\d][\w. -]*)=(.*)")
_CALENDAR_KEY = re.compile(r"year|quarter|month|week|day|hour|minute|date|dt|ds", re.IGNORECASE)
_NULL_PARTITIONS = ("", "__HIVE_DEFAULT_PARTITION__")


def is_data_key(key: str) -> bool:
    """Whether a JSON key is a value, such as an id or an address, and not a field's name."""
    return len(key) > 200 or has_email(key) or bool(_DATA_KEY.search(key))


def partition(folder: str) -> tuple[str, str | None] | None:
    """The key and the value of a `key=value` folder."""
    if not (found := _PARTITION.fullmatch(folder)):
        return None
    return found[1], None if found[2] in _NULL_PARTITIONS else unquote(found[2])


def redacted(part: str, is_folder: bool = True) -> str:
    """A part of a path as the catalog may hold it."""
    part = part.encode(errors="replace").decode()
    if is_folder and (pair := partition(part)):
        return part if _CALENDAR_KEY.fullmatch(pair[0]) else f"{pair[0]}={HIDDEN_VALUE}"
    return without_personal(part)


def aliased(part: str, aliases: Aliases, is_folder: bool = True) -> str:
    """As `redacted`, for a dataset's own path, which no other may ever share."""
    return aliases.of(part.encode(errors="replace").decode(), redacted(part, is_folder))


def name_pattern(name: str) -> str:
    """A name with each of its dates and numbers replaced by `*`."""
    return _COUNTERS.sub("*", unicodedata.normalize("NFC", name))


def column_names(labels: Iterable[str]) -> list[str]:
    """Fills in missing names, and numbers those that repeat, whatever their case."""
    texts = (
        unicodedata.normalize("NFC", label.encode(errors="replace").decode()) for label in labels
    )
    cleaned = [" ".join(text.split()) for text in texts]
    given = {name.casefold() for name in cleaned}
    if len(given - {""}) == len(cleaned):
        return cleaned
    names: dict[str, str] = {}
    for position, label in enumerate(cleaned, 1):
        free = (n for n in numbered(label or f"column_{position}") if n.casefold() not in names)
        name = next(each for each in free if each == label or each.casefold() not in given)
        names[name.casefold()] = name
    return list(names.values())
