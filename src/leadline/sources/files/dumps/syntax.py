"""How a dialect quotes texts and names, and the patterns that follow from that.

They work on bytes, since a MySQL dump holds binary values as they are.
"""

import re
from dataclasses import dataclass
from functools import cache, cached_property

_PLAIN_TEXT = r"'[^']*+'"
_ESCAPED_TEXT = r"'[^'\\]*+(?:\\.[^'\\]*+)*+'"
_QUOTED = {'"': r'"[^"]*+"', "`": r"`[^`]*+`", "[": r"\[[^\]]*+(?:\]\][^\]]*+)*+\]"}
_HARD_SPACE = r"\xc2\xa0"
"""A script that was pasted from a web page has it between its words."""
_WORD = rf"(?!\$)(?:(?!{_HARD_SPACE})[\w$\x80-\xff])++"
_DOLLAR_TAG = r"(?<![\w$])\$(?:[a-z_]\w*)?\$"
_DEEPEST_VALUE = 5
"""How many calls may lie within each other in a row."""
_SET_FROM_ROW = r"""(?:\s*[^\s=;']+\s*=\s*(?:VALUES\([^();']+\)|EXCLUDED\.[\w"]+),?)++"""
_UPSERT = (
    rf"ON\s+(?:CONFLICT\s*(?:\([^()]*\)\s*)?DO\s+(?:NOTHING|UPDATE\s+SET{_SET_FROM_ROW})"
    rf"|DUPLICATE\s+KEY\s+UPDATE{_SET_FROM_ROW})"
)
"""Endings that change nothing where a table starts empty and no key repeats."""

GO = r"(?<![^\n])[ \t]*GO[ \t\d]*\r?(?![^\n])"
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def pattern(source: str) -> re.Pattern[bytes]:
    return re.compile(source.encode("latin-1"), re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class SqlSyntax:
    quotes: str = '"'
    """The signs that open a quoted name."""
    backslashes: bool = False
    """In every text, a backslash escapes the next byte."""
    is_postgresql: bool = False
    """It has `E'\\n'` and `$$text$$`, and commands of psql."""
    is_mysql: bool = False
    """It has `# comments` and `"text"`."""
    has_batches: bool = False
    """GO ends a batch, and a statement needs no semicolon."""

    @cached_property
    def text(self) -> str:
        """A doubled quote counts as the end of one text and the start of the next."""
        own = _ESCAPED_TEXT if self.backslashes else _PLAIN_TEXT
        if self.is_mysql:
            return f"{own}|" + own.replace("'", '"')
        if self.is_postgresql:
            return rf"(?<=\be)(?:{_ESCAPED_TEXT})++|(?<!\be){own}"
        return own

    @cached_property
    def _quoted_name(self) -> str:
        return "|".join(f"(?:{_QUOTED[sign]})++" for sign in self.quotes)

    @cached_property
    def _comment(self) -> str:
        return r"--[^\n]*+|/\*.*?\*/" + r"|#[^\n]*+" * self.is_mysql

    @cached_property
    def _gap(self) -> str:
        return rf"\s*+(?:(?:{self._comment})\s*+)*+"

    @cached_property
    def gap(self) -> re.Pattern[bytes]:
        """What lies between statements."""
        return pattern(rf"(?:{f'{GO}|' * self.has_batches}[\s;]|{self._comment})*+")

    @cached_property
    def token(self) -> re.Pattern[bytes]:
        prefix = r"(?:[nexb]|_[a-z]\w*\s*)?"
        dollars = rf"|(?P<dollars>(?P<tag>{_DOLLAR_TAG}).*?(?P=tag))" * self.is_postgresql
        return pattern(
            rf"{self._gap}(?:{_HARD_SPACE}{self._gap})*+"
            rf"(?:(?P<text>{prefix}(?:{self.text})++){dollars}"
            rf"|(?P<name>{self._quoted_name})|(?P<number>{NUMBER}(?![\w$]))|(?P<word>{_WORD})"
            r"|(?P<sign>::|\|\||.))"
        )

    @cache  # noqa: B019 (There are only a few.)
    def marks(self, ending: str) -> re.Pattern[bytes]:
        """What a search for a statement's end must step over, or stop at."""
        dollars = f"|(?P<dollars>{_DOLLAR_TAG})" * self.is_postgresql
        signs = re.escape(self.quotes + '"' * self.is_mysql)
        return pattern(
            f"(?P<end>{ending})|{self.text}|{self._quoted_name}|{self._comment}{dollars}"
            rf"|(?P<unclosed>['{signs}]|/\*)"
        )

    # INSERT statements

    @cached_property
    def _head(self) -> str:
        name = f"(?:{self._quoted_name}|{_PLAIN_TEXT}|{_WORD})"
        modifier = r"(?:OR\s+\w+|IGNORE|DELAYED|(?:LOW|HIGH)_PRIORITY|INTO)\b\s*+"
        return (
            rf"(?:INSERT|REPLACE)\s++(?:{modifier})*+{name}(?:\.++{name})*+{self._gap}"
            rf"(?:\((?:{name}|[\s,]|{self._comment})*+\){self._gap})?"
            r"(?:OVERRIDING\s+\w+\s+VALUE\s+)?VALUES?\b"
        )

    @cached_property
    def head(self) -> re.Pattern[bytes]:
        """An INSERT up to its first row."""
        return pattern(self._head + self._gap)

    def _content(self, depth: int, stops: str = "") -> str:
        """What brackets hold, up to one of `stops`."""
        plain = rf"""[^'"()\[\];/#${stops}-]*+"""
        others = rf"{self._comment}|-|/(?!\*)|\$\$.*?\$\$|[$#]|" + _QUOTED['"']
        inner = rf"|[(\[]{self._content(depth - 1)}[)\]]" if depth else ""
        return f"{plain}(?:(?:{self.text}{inner}|{others}){plain})*+"

    @cached_property
    def row(self) -> re.Pattern[bytes]:
        return pattern(rf"\({self._content(_DEEPEST_VALUE)}\)")

    @cached_property
    def rows(self) -> re.Pattern[bytes]:
        """Those of one statement, as far as they are whole."""
        row = self.row.pattern.decode("latin-1")
        return pattern(f"{row}(?:{self._gap},{self._gap}{row})*+")

    @cached_property
    def after_rows(self) -> re.Pattern[bytes]:
        """A comma, or the statement's end and the space after it."""
        gap, end = self._gap, r"[a-z]|\Z" if self.has_batches else r"\Z"
        return pattern(
            rf"(?P<comma>{gap},{gap})"
            rf"|(?:{gap}{_UPSERT})?(?:{gap};|(?={gap}(?:{end})))(?:{GO}|\s)*+"
        )

    @cached_property
    def value(self) -> re.Pattern[bytes]:
        """In a run of rows: a value with the sign that ends it, and all up to the next value."""
        between = rf"(?:[\s,;]|{self._comment}|GO[ \t\d]*|{_UPSERT}|{self._head})*+"
        return pattern(rf"\s*+({self._content(_DEEPEST_VALUE, ',')}[,)])(?:(?<=\)){between}\()?")
