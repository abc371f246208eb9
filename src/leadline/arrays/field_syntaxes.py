"""The ways in which a text can hold keys and values, and how each is cut into its parts.

A text is cut into frames and values, which alternate: `{"a": 1, "b": "x"}` has the frames
`{"a": `, `, "b": ` and `}`. Cutting is done on whole arrays. Frames hold only keys and
punctuation, so a column has few distinct ones, and Python can afford to read them.
"""

import html
import re
from ast import literal_eval
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote_plus, unquote_plus

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.utf8 import bytes_of

MARK = "\0"
"""It stands between frames and values. A text that holds one is not parsed."""


def _bare_key(text: str) -> str:
    """Where keys have no quotes, one has only letters and digits, and no digit first."""
    return re.sub(r"\W|^(?=\d|$)", "_", text)


@dataclass(frozen=True)
class Syntax:
    label: str
    whole: str
    """An RE2 pattern that a whole text must fit before it is cut."""
    cut: Callable[[pa.Array], pa.Array]
    """For each text, a list of its frames and values, which begins and ends with a frame."""
    token: str
    """A Python pattern for each part of a frame. It may have the groups `open`, `close`, `key`
    (or `key2`), and `again` for a key that is repeated where it closes."""
    read: Callable[[str], str]
    """The text that a value stands for."""
    write: Callable[[str], str]
    """A text as a value."""
    escaped: str
    """An RE2 pattern for the values that need `read`. The others only lose their `quotes`."""
    quotes: str = ""
    read_key: Callable[[str], str] = str
    write_key: Callable[[str], str] = _bare_key


def _cut_by(*ways: tuple[str, str]) -> Callable[[pa.Array], pa.Array]:
    """Each way is a pattern for what comes before a value, and one for the value.

    An empty value is no value, so a way with an empty pattern keeps something in the frame.
    """
    pattern = "|".join(f"({before})({value})" for before, value in ways)
    befores, values = ("".join(rf"\{2 * n + i}" for n in range(len(ways))) for i in (1, 2))

    def cut(texts: pa.Array) -> pa.Array:
        marked = pc.replace_substring_regex(texts, pattern, f"{befores}{MARK}{values}{MARK}")
        return pc.split_pattern(pc.replace_substring(marked, MARK * 2, ""), MARK)

    return cut


_IS_BARE = np.ones(256, np.bool_)
_IS_BARE[list(b"{}[]:, \t\r\n")] = False


def _cut_json(texts: pa.Array) -> pa.Array:
    """Several times quicker than a pattern. It relies on each text's quotes being paired."""
    content, bounds = bytes_of(texts)
    plain = content
    if ord("\\") in content:
        plain, _ = bytes_of(
            pc.replace_substring(pc.replace_substring(texts, r"\\", "__"), r"\"", "__")
        )
    is_quoted = np.logical_xor.accumulate(plain == ord('"'))
    edges = np.flatnonzero(np.diff(is_quoted | _IS_BARE.take(plain))) + 1
    starts, ends = edges[::2], edges[1::2]
    is_value = (plain[starts] != ord("n")) | (ends - starts != len("null"))
    colons = np.flatnonzero((plain == ord(":")) & ~is_quoted)
    keys = np.searchsorted(ends, colons, "right") - 1
    is_value[keys[keys >= 0]] = False
    cuts = np.sort(np.concatenate([bounds, edges[np.repeat(is_value, 2)]]), kind="stable")
    buffers = [None, pa.py_buffer(cuts), pa.py_buffer(content)]
    parts = pa.Array.from_buffers(pa.large_string(), len(cuts) - 1, buffers)
    return pa.LargeListArray.from_arrays(np.searchsorted(cuts, bounds), parts)


def _read_json(value: str) -> str:
    try:
        return str(msgspec.json.decode(value))
    except msgspec.DecodeError:
        return value


def _write_json(text: str) -> str:
    return msgspec.json.encode(text).decode()


def _quoted_if_need_be(text: str) -> str:
    return text if text.isalnum() else _write_json(text)


def _read_python(value: str) -> str:
    try:
        return str(literal_eval(value)).encode(errors="replace").decode()
    except (SyntaxError, ValueError):
        return value


def _read_xml(value: str) -> str:
    parts = re.split(r"(?s)<!\[CDATA\[(.*?)\]\]>", value)
    parts[::2] = map(html.unescape, parts[::2])
    return "".join(parts).strip()


def _read_php(value: str) -> str:
    return value.partition('"')[2][:-2] if value[0] == "s" else value[2:-1]


def _write_php(text: str) -> str:
    return f's:{len(text.encode())}:"{text}";'


_DOUBLE, _SINGLE = r'(?:[^"\\]|\\.)*', r"(?:[^'\\]|\\.)*"
_STRING = f"""\"{_DOUBLE}"|'{_SINGLE}'"""
_NUMBER = r"-?\d[\d.eE+-]*|NaN|-?Infinity"
_XML_NAME = r"""[^\s<>/="'!?]+"""
_XML_SPECIAL = r"<!\[CDATA\[(?s:.*?)\]\]>|<!--(?s:.*?)-->"
_XML_PREAMBLE = r"""<\?xml\s[^>]*\?|\sxmlns(?::\w+)?=(?:"[^"]*"|'[^']*')"""
_HTML = "html|head|div|span|p|h[1-6]|ul|ol|li|table|a|b|i|u|em|strong|font|img|br|pre|center|svg"
_PHP_TEXT = r's:\d+:"(?s:.*?)";'
_KEY = r"[A-Za-z_\x80-\x{10ffff}][\w.\x80-\x{10ffff}-]*"
_PYTHON_KEY = r"[^\W\d][\w.-]*"


def _pairs(separator: str) -> Syntax:
    """`a=1; b=2`, `a: 1, b: 2`, or `"a"=>"1", "b"=>"2"`. A key may have a few words."""
    words = "" if separator == " " else r"(?: \w+){0,3}"
    between = rf"[{separator}]"
    assigns = r"=>?" if separator == " " else r"(?: ?=>? ?|: +)"
    before = rf'(?:{_KEY}{words}|"[^"]+"){assigns}'
    value = rf'"{_DOUBLE}"|[^{separator}\r\n]*'
    return Syntax(
        "key and value pairs",
        rf"\s*{before}(?:{value})(?:{between} *{before}(?:{value}))+{between}?\s*",
        _cut_by((before, value)),
        rf'(?:(?P<key>{_PYTHON_KEY}{words})|"(?P<key2>[^"]+)"){assigns}|{between}|\s',
        _read_json,
        _quoted_if_need_be,
        r'^".*\\',
        quotes='" ',
    )


_LINE = rf"[ \t]*(?:- )?:?{_KEY}(?: \w+){{0,3}}(?::[ \t]+| ?= ?)"

SYNTAXES = {
    "json": Syntax(
        "JSON",
        rf'[ \t\r\n]*[{{\[](?:[{{}}\[\]:, \t\r\n]|"{_DOUBLE}"|{_NUMBER}|true|false|null)*'
        r"[}\]][ \t\r\n]*",
        _cut_json,
        rf'"(?P<key>{_DOUBLE})"\s*:\s*|(?P<open>[{{\[])|(?P<close>[}}\]])|null|[\s,]+',
        _read_json,
        _write_json,
        r"\\",
        quotes='"',
        read_key=lambda key: _read_json(f'"{key}"') if "\\" in key else key,
        write_key=lambda key: _write_json(key)[1:-1],
    ),
    "python": Syntax(
        "Python literals",
        r"(?s)\s*[{\[].*'.*[}\]]\s*",
        _cut_by((rf"(?:{_STRING})\s*:|None", ""), ("", f"{_STRING}|{_NUMBER}|True|False|nan")),
        rf"""(?:'(?P<key>{_SINGLE})'|"(?P<key2>{_DOUBLE})")\s*:\s*"""
        r"|(?P<open>[{\[])|(?P<close>[}\]])|None|[\s,]+",
        _read_python,
        repr,
        r"""\\|^['"]{2}.|.['"]{2}$""",
        quotes="'\"",
    ),
    "xml": Syntax(
        "XML",
        r"(?s)\s*<.*>\s*",
        _cut_by(
            (_XML_PREAMBLE, ""),
            (rf'\s{_XML_NAME}\s*=\s*"', '[^"]*'),
            (rf"\s{_XML_NAME}\s*=\s*'", "[^']*"),
            (r">\s*", rf"(?:{_XML_SPECIAL}|[^<\s])(?:{_XML_SPECIAL}|[^<])*"),
        ),
        # Markup for prose has no fields, so a tag of HTML is no token at the start of a text.
        rf"{_XML_PREAMBLE}|(?P<open><)(?!(?<=^<)(?i:{_HTML})[\s>/])(?P<key>{_XML_NAME})"
        rf"""|(?P<key2>{_XML_NAME})\s*=\s*["']|(?P<close>/>|</(?P<again>{_XML_NAME})\s*>)"""
        r"""|[\s>"']""",
        _read_xml,
        html.escape,
        "[&<]",
        quotes=" \t\r\n",
    ),
    "php": Syntax(
        "serialized PHP",
        r'(?s)(?:a|O:\d+:"[^"]+"):\d+:\{.*\}',
        _cut_by(
            (r'(?:s:\d+:"[^"]*"|i:\d+);(?:N;|(?:a|O:\d+:"[^"]+"):\d+:\{)', ""),
            (r'(?:s:\d+:"[^"]*"|i:\d+);', rf"{_PHP_TEXT}|[idb]:[^;]*;"),
        ),
        r'(?P<key>s:\d+:"[^"]*";)|i:\d+;|N;|(?P<open>(?:a|O:\d+:"[\w\\]+"):\d+:\{)|(?P<close>\})',
        _read_php,
        _write_php,
        "",
        read_key=_read_php,
        write_key=_write_php,
    ),
    "query": Syntax(
        "a query string",
        r"[\w.%\[\]-]+=[^\s&]*(?:&[\w.%\[\]-]+=[^\s&]*)+",
        _cut_by((r"[^&=]+=", "[^&]*")),
        r"(?P<key>[^&=]+)=|&",
        unquote_plus,
        quote_plus,
        "[%+]",
        read_key=unquote_plus,
        write_key=quote_plus,
    ),
    "lines": Syntax(
        "lines of keys and values",
        rf"(?s)(?:---\s*\n.*|{_LINE}[^\n]*\n.*[:=].*)",
        _cut_by((rf"(?m:^)(?:{_LINE}|[ \t]*- )", r"[^\r\n]*")),
        rf":?(?P<key>{_PYTHON_KEY}(?: \w+){{0,3}})(?::[ \t]*| ?= ?)|---|- |\s",
        _read_json,
        _quoted_if_need_be,
        r'^".*\\',
        quotes="\"' ",
    ),
    **{f"pairs{separator}": _pairs(separator) for separator in ";|, "},
}
"""By the names under which catalogs and lakes store them."""
