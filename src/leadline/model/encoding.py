"""Records as they are stored: as JSON, or as a digest that only tells whether they changed."""

from functools import cache
from hashlib import sha256
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def encoded(record: object) -> str:
    """Equal records give equal text."""
    return msgspec.json.encode(record, order="deterministic").decode()


def indented(document: object) -> bytes:
    """JSON for a file or a terminal."""
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def decoded(text: str, kind: type[T]) -> T:
    record: T = _decoder(kind).decode(text)  # type: ignore[arg-type]
    return record


def digest(*parts: object) -> str:
    """Of values that Python spells alike in every process, which sets and objects are not."""
    return sha256(ascii(parts).encode()).hexdigest()[:32]


@cache
def _decoder(kind: Any) -> msgspec.json.Decoder[Any]:
    """Working out a dataclass's types takes a hundred times as long as decoding one."""
    return msgspec.json.Decoder(kind)
