"""A statement's words, names and texts, with what lies in brackets as one token."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from leadline.sources import limits
from leadline.sources.files.dumps.syntax import SqlSyntax

_CONTROLS = {b"b": b"\b", b"n": b"\n", b"r": b"\r", b"t": b"\t"}
_MYSQL_ESCAPES = _CONTROLS | {b"0": b"\0", b"Z": b"\x1a", b"%": b"\\%", b"_": b"\\_"}
_POSTGRESQL_ESCAPES = _CONTROLS | {b"f": b"\f", b"v": b"\v"}
_POSTGRESQL_ESCAPE = rb"\\([0-7]{1,3}|x[\da-fA-F]{1,2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)"
_IN_COPY = re.compile(_POSTGRESQL_ESCAPE, re.DOTALL)
_IN_POSTGRESQL_TEXT = re.compile(_POSTGRESQL_ESCAPE + b"|'(')", re.DOTALL)
_IN_MYSQL_TEXT = {sign: re.compile(rb"\\(.)|%c(%c)" % (sign, sign), re.DOTALL) for sign in b"'\""}


class UnreadableError(Exception):
    """A statement is not of a form that is understood."""


@dataclass(frozen=True)
class SqlToken:
    kind: str
    """`word`, `name` (in quotes), `text`, `number`, `sign`, or `group` for round brackets."""
    source: bytes
    value: bytes = b""
    """Without quotes and escapes."""
    items: Sequence["SqlToken"] = ()
    is_spaced: bool = False

    @property
    def text(self) -> str:
        return self.value.decode(errors="backslashreplace")

    @property
    def word(self) -> str:
        """A keyword or a sign, in upper case."""
        return self.text.upper() if self.kind in ("word", "sign") else ""


def tokenize(statement: bytes, syntax: SqlSyntax) -> list[SqlToken]:
    groups: list[tuple[re.Match[bytes] | None, list[SqlToken]]] = [(None, [])]
    at = 0
    while found := syntax.token.match(statement, at):
        kind, at = str(found.lastgroup), found.end()
        source, is_spaced = found[kind], found.start(kind) > found.start()
        if source == b"(":
            groups.append((found, []))
            if len(groups) > limits.NESTING.most:
                raise UnreadableError
        elif source == b")" and (opening := groups[-1][0]):
            items, whole = groups.pop()[1], statement[opening.end() - 1 : at]
            groups[-1][1].append(SqlToken("group", whole, b"", items, len(opening[0]) > 1))
        elif kind == "dollars":
            value = source[len(found["tag"]) : -len(found["tag"])]
            groups[-1][1].append(SqlToken("text", source, value, (), is_spaced))
        else:
            groups[-1][1].append(
                SqlToken(kind, source, _value(kind, source, syntax), (), is_spaced)
            )
    if len(groups) > 1:
        raise UnreadableError
    return groups[0][1]


def _value(kind: str, source: bytes, syntax: SqlSyntax) -> bytes:
    if kind not in ("name", "text"):
        return source
    quote = source[-1:]
    prefix, _, rest = source.partition(b"[" if quote == b"]" else quote)
    if kind == "text" and (syntax.backslashes or prefix.lower() == b"e"):
        return without_escapes(rest[:-1], syntax, quote)
    return rest[:-1].replace(quote * 2, quote)


def without_escapes(text: bytes, syntax: SqlSyntax, quote: bytes = b"'") -> bytes:
    """What stands between quotes, where a backslash escapes."""
    if syntax.is_mysql:
        return _IN_MYSQL_TEXT[quote[0]].sub(_mysql_escape, text)
    return _IN_POSTGRESQL_TEXT.sub(_postgresql_escape, text)


def without_copy_escapes(field: bytes) -> bytes:
    return _IN_COPY.sub(_postgresql_escape, field)


def _mysql_escape(found: re.Match[bytes]) -> bytes:
    return _MYSQL_ESCAPES.get(found[1], found[1]) or found[2]


def _postgresql_escape(found: re.Match[bytes]) -> bytes:
    code = found[1] or found[2]
    if code[0] in b"01234567":
        return bytes([int(code, 8) & 0xFF])
    if len(code) == 1:
        return _POSTGRESQL_ESCAPES.get(code, code)
    number = int(code[1:], 16)
    return bytes([number]) if code[:1] == b"x" else chr(number).encode(errors="surrogatepass")


def spelt(tokens: Sequence[SqlToken]) -> bytes:
    """As they were written, with one space where there was any."""
    return b"".join(b" " * token.is_spaced + token.source for token in tokens).lstrip()


def parted(tokens: Sequence[SqlToken], *signs: str) -> list[list[SqlToken]]:
    groups = groupby(tokens, lambda token: token.word in signs)
    return [list(part) for is_sign, part in groups if not is_sign]


class TokenCursor:
    """Takes tokens from the front of a statement."""

    def __init__(self, tokens: Sequence[SqlToken]) -> None:
        self._tokens, self._at = tokens, 0

    def __bool__(self) -> bool:
        return self._at < len(self._tokens)

    def peek(self, ahead: int = 0) -> SqlToken:
        at = self._at + ahead
        return self._tokens[at] if at < len(self._tokens) else SqlToken("end", b"")

    def sees(self, *phrases: str) -> bool:
        return any(map(self._length, phrases))

    def take(self, *phrases: str) -> bool:
        """The first of these that comes next, if any does."""
        length = next(filter(None, map(self._length, phrases)), 0)
        self._at += length
        return bool(length)

    def next(self, *kinds: str) -> SqlToken:
        token = self.peek()
        if not self or (kinds and token.kind not in kinds):
            raise UnreadableError
        self._at += 1
        return token

    def until(self, *phrases: str) -> list[SqlToken]:
        """With no phrase, all that is left."""
        start = self._at
        while self and not self.sees(*phrases):
            self._at += 1
        return list(self._tokens[start : self._at])

    def name(self) -> str:
        """SQLite also takes a text for a name."""
        return self.next("word", "name", "text").text

    def dotted_name(self) -> tuple[str, ...]:
        parts = [self.name()]
        while self.take("."):
            parts.append("" if self.sees(".") else self.name())
        return tuple(parts)

    def items(self) -> Iterator["TokenCursor"]:
        """The parts of a list in brackets."""
        return map(TokenCursor, parted(self.next("group").items, ","))

    def _length(self, phrase: str) -> int:
        words = phrase.split()
        return len(words) * all(self.peek(n).word == word for n, word in enumerate(words))
