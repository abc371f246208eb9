"""Reads JSON a value at a time, so that memory does not grow with the file."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from leadline.model.errors import DatasetError
from leadline.model.reading import ReadLog
from leadline.sources import limits
from leadline.sources.files.formats.json_bytes import whole_items
from leadline.sources.files.formats.records import Number

PIECE = 256 << 10
"""An array or an object of more characters may be outlined."""
_PIECES_A_BLOCK = 8
_KEPT = {"[": 200, "{": 1000}
_CAUSES = {
    "It has a comment, which JSON does not allow.": re.compile(r"//|/\*|#"),
    "It has the backticks of Markdown.": re.compile("```"),
    "It has a single quote, as Python prints, where JSON needs a double one.": re.compile("'"),
    "A value is missing, or a comma is left over.": re.compile(r",?\s*[]}]"),
}
"""By what stands where the parser stopped."""
_BETWEEN = re.compile(r"[\s,\ufeff]*")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that is repeated with other values holds the list of them, as an XML element would."""
    members = dict(pairs)
    if len(members) == len(pairs):
        return members
    given: dict[str, list[Any]] = {}
    for key, value in pairs:
        given.setdefault(key, []).append(value)
    return {k: own if own.count(own[0]) < len(own) else own[0] for k, own in given.items()}


DECODER = json.JSONDecoder(
    parse_float=Number,
    parse_int=Number,
    parse_constant=Number,
    strict=False,
    object_pairs_hook=_object,
)


class Block(NamedTuple):
    """Some whole records, in one form for Python and in another for Arrow."""

    walk: Callable[[ReadLog], Iterator[Any]]
    objects: bytes = b""
    """With only white space between them."""
    size: int = 0
    """How many objects. Zero if only the walk can read the block."""
    empty_lines: int = 0


class JsonOutline:
    """A long array or object. It holds its first members, and reads the others when asked."""

    size: int
    reopen: Callable[[], "JsonStream"]


class _ArrayOutline(JsonOutline, list[Any]):
    pass


class _ObjectOutline(JsonOutline, dict[str, Any]):
    pass


def is_array_of_objects(value: Any) -> bool:
    """Whether it is a long one, as far as its outline shows."""
    return isinstance(value, _ArrayOutline) and all(isinstance(item, dict) for item in value)


def size(value: Any) -> int:
    return value.size if isinstance(value, JsonOutline) else len(value)


def whole(value: Any) -> Any:
    return value.reopen().value() if isinstance(value, JsonOutline) else value


def members(value: Any, outlined: bool = False) -> Iterator[Any]:
    """All the items of an array, or the keys and values of an object."""
    if isinstance(value, JsonOutline) and not (outlined and value.size == len(value)):  # type: ignore[arg-type]
        stream = value.reopen()
        return stream.members(stream.outline if outlined else stream.value)
    return iter(value.items() if isinstance(value, dict) else value)


class JsonStream:
    def __init__(
        self, blocks: Callable[[], Iterable[bytes]], start: int = 0, lines: int = 0
    ) -> None:
        """The blocks are UTF-8, and follow so many `lines`. `start` counts characters."""
        pieces = (b[at : at + PIECE] for b in blocks() for at in range(0, len(b), PIECE))
        self._blocks, self._pieces = blocks, codecs.iterdecode(pieces, "utf-8")
        self._text, self._position, self._passed, self._lines = "", 0, 0, lines
        while self._passed + len(self._text) < start:
            self._position = len(self._text)
            if not self._extend():
                break
        self._position = start - self._passed

    def peek(self) -> str:
        """The first character of what comes next, or nothing at the end."""
        while between := _BETWEEN.match(self._text, self._position):
            self._position = between.end()
            if self._position < len(self._text) or not self._extend():
                break
        return self._text[self._position : self._position + 1]

    def value(self, may_outline: bool = False) -> Any:
        sign = self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self._text) - 10 or "Unterminated" in error.msg
                if may_outline and sign in _KEPT and len(self._text) - self._position > PIECE:
                    return self._outlined(sign)
                if not is_cut or not self._extend():
                    raise self._invalid(error.pos) from None
            else:
                if end < len(self._text) - 2 or type(value) is not Number or not self._extend():
                    self._position = end
                    return value

    def outline(self) -> Any:
        """The next value, in which each long array or object is a `JsonOutline`."""
        return self.value(may_outline=True)

    def block(self) -> Block:
        """The next value, and as many whole ones after it as have been fetched."""
        self.peek()
        content, lines = self._text[self._position :].encode(), self._lines_before(self._position)
        items = whole_items(content)
        if not items.end:
            values = [self.value()]
            return Block(lambda _: iter(values))
        self._position = len(self._text) - len(content[items.end :].decode())
        if len(self._text) - self._position < PIECE:
            self._extend(_PIECES_A_BLOCK)

        def walk(_: ReadLog) -> Iterator[Any]:
            stream = JsonStream(lambda: (b"[", content[: items.end], b"]"), lines=lines)
            return stream.members(stream.value)

        return Block(walk, items.without_commas, items.objects)

    def members(self, read: Callable[[], Any]) -> Iterator[Any]:
        """Of the array or the object that comes next."""
        closing = "]" if self.peek() == "[" else "}"
        self._position += 1
        while (sign := self.peek()) != closing:
            if not sign:
                what = "array" if closing == "]" else "object"
                raise DatasetError(f"The file is cut short: its {what} does not end.")
            yield read() if closing == "]" else (self._key(), read())
        self._position += 1

    def _key(self) -> str:
        key = self.value()
        if type(key) is not str or self.peek() != ":":
            raise self._invalid(self._position)
        self._position += 1
        return key

    def _lines_before(self, position: int) -> int:
        return self._lines + self._text.count("\n", 0, position)

    def _invalid(self, position: int) -> DatasetError:
        causes = (cause for cause, signs in _CAUSES.items() if signs.match(self._text, position))
        line = self._lines_before(position) + 1
        return DatasetError(
            f"The file is not valid JSON, at line {line:,}. {next(causes, '')}".rstrip()
        )

    def _outlined(self, sign: str) -> JsonOutline:
        reopen = partial(JsonStream, self._blocks, self._passed + self._position)
        read = self.outline
        own = self.members(lambda: read())
        first = list(islice(own, _KEPT[sign]))
        found = _ArrayOutline(first) if sign == "[" else _ObjectOutline(_object(first))
        if is_array_of_objects(found):  # They are only counted, and need not be decoded.
            read = self.block
        later = (each.size or 1 if isinstance(each, Block) else 1 for each in own)
        found.size, found.reopen = len(found) + sum(later), reopen
        return found

    def _extend(self, pieces: int = 1) -> bool:
        """Doubles what is pending, so that a long value is parsed only a few times."""
        pending = len(self._text) - self._position
        limits.RECORD.check(pending)
        wanted = min(pending, limits.RECORD.most - pending) // PIECE + pieces
        if not (more := "".join(islice(self._pieces, wanted))):
            return False
        self._lines = self._lines_before(self._position)
        self._passed += self._position
        self._text, self._position = self._text[self._position :] + more, 0
        return True
