"""Hides the personal values in what describes data: names, comments and views' SQL."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial

from leadline.model.datasets import Column, Dataset, HiddenValue
from leadline.model.names import EMAIL_ADDRESS, HIDDEN_VALUE, has_email
from leadline.model.person_names import Span, people_in
from leadline.model.value_kinds import is_harmless_text

_PATTERNS = {
    "email": rf"(?:\w{{1,64}}[&#!])?{EMAIL_ADDRESS.pattern}",
    "national_id": r"(?<![\w-])\d{3}-\d{2}-\d{4}(?![\d-])",
    "phone": r"\+\d{7,}|(?<![\w+])\+[1-9](?:[ ()-]{0,2}\d){8,}"
    r"|(?<![\w-])(?:\(\d{3}\) ?|\d{3}-)\d{3}-\d{4}(?![\w-])"
    r"|(?<![\w-])0[1-9]\d{1,3} \d{3,4} ?\d{3,4}(?![\w-])",
    "credit_card": r"(?i)(?<![a-z\d])[3-6]\d{3}"
    r"(?:\d{9,15}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{5})(?![a-z\d])",
}
_IBAN = (
    r"(?<![A-Za-z\d])[A-Z]{2}[0-9]{2}"
    r"(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3})?)(?![A-Za-z\d])"
)
_SQL_TEXT = (
    r"""(?s)(?P<mark>['"])(?P<text>(?:''|.)*?)(?P=mark)(?!')|--[^\n]*|/\*.*?\*/"""
    r"|(?<![\w.$])\d{7,}(?![\w.])"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d{4}")
_DATE_FORMAT = re.compile(r"(?i)(?:%[a-z]|yy|mm|mon|dd|hh(?:24|12)?|mi|ss|\W)*+")


def without_personal(name: str) -> str:
    """With `*` for each person's name, e-mail address, IBAN, and card, phone or id number.

    >>> without_personal("CV Helen Carter helen@example.org 2024")
    'CV * * 2024'
    """
    return _hidden(name)[0]


def personal_in(name: str, place: str, column: str | None = None) -> list[HiddenValue]:
    """What `without_personal` hides of it."""
    return [HiddenValue(domain, place, column) for domain in _hidden(name)[1]]


def with_comments_hidden(dataset: Dataset) -> Dataset:
    """Without the personal values in its comments, types and SQL. It lists what was hidden."""
    found = list(dataset.hidden_values)

    def cleaned(text: str, place: str = "a comment", column: str | None = None) -> str:
        found.extend(personal_in(text, place, column))
        return without_personal(text)

    def described(column: Column) -> Column:
        if column.comment:
            column = replace(column, comment=cleaned(column.comment, column=column.name))
        if not re.search("['\"]", column.native_type):
            return column
        # An enum's type lists its values, and a struct's its fields.
        hide = partial(cleaned, place="the type", column=column.name)
        return replace(column, native_type=_without_literals(column.native_type, hide))

    columns = tuple(map(described, dataset.columns))
    comment, sql = dataset.comment and cleaned(dataset.comment), dataset.definition
    sql = sql and _without_literals(sql, lambda text: cleaned(text, "its SQL"))
    hidden = tuple(dict.fromkeys(found))
    return replace(dataset, columns=columns, comment=comment, definition=sql, hidden_values=hidden)


def _without_literals(sql: str, cleaned: Callable[[str], str]) -> str:
    """A literal is a source value, so it stays only if it looks harmless. The SQL still parses."""
    # A document store's definition is JSON, in which double quotes mark text and not a name.
    marks = '"' if sql.startswith("{") else "'"

    def hidden(found: re.Match[str]) -> str:
        token, mark, text = found[0], found["mark"], found["text"]
        if token.isdigit():
            is_round = cleaned(token) == token and token.endswith("000")
            return token if is_round else f"{marks}{HIDDEN_VALUE}{marks}"
        if not mark:
            return token[:2] + cleaned(token[2:])
        text = cleaned(text)
        is_literal = mark == marks or _is_compared_text(found)
        is_literal = is_literal and not text.startswith("$") and sql[found.end() :][:2] != ": "
        return f"{mark}{text if not is_literal or _may_stay(text) else HIDDEN_VALUE}{mark}"

    return re.sub(_SQL_TEXT, hidden, sql)


def _is_compared_text(quoted: re.Match[str]) -> bool:
    """SQLite takes `= "Ann Lee"` for text where no column has that name."""
    before, after = quoted.string[: quoted.start()].rstrip(), quoted.string[quoted.end() :]
    return " " in quoted[0] and before[-4:].lower().endswith(("=", "like")) and after[:1] != "."


def _may_stay(literal: str) -> bool:
    """A date may be a birthday."""
    is_format = bool(_DATE_FORMAT.fullmatch(literal))
    return is_format or (not _DATE.search(literal) and is_harmless_text(literal))


@lru_cache(maxsize=16_384)
def _hidden(text: str) -> tuple[str, tuple[str, ...]]:
    """The text without its personal values, and their domains."""
    domains = []
    has_pattern = has_email(text) or re.search(r"\d\d", text)
    patterns = ("iban", *_PATTERNS) if has_pattern else ()
    for domain in (*patterns, "full_name"):
        if spans := list(_spans(domain, text)):
            domains.append(domain)
        for start, end in reversed(spans):
            text = text[:start] + HIDDEN_VALUE + text[end:]
    return text, tuple(domains)


def _spans(domain: str, text: str) -> Iterator[Span]:
    if domain in _PATTERNS:
        return (found.span() for found in re.finditer(_PATTERNS[domain], text))
    return _ibans(text) if domain == "iban" else people_in(text)


def _ibans(text: str) -> Iterator[Span]:
    for found in re.finditer(_IBAN, text):
        # A word after the last group looks like one more.
        for iban in (found[0], found[0].rsplit(" ", 1)[0]):
            characters = (iban[4:] + iban[:4]).replace(" ", "")
            if int("".join(str(int(each, 36)) for each in characters)) % 97 == 1:
                yield found.start(), found.start() + len(iban)
                break
