"""Drafts a domain from an example column."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from leadline.discovery.domains.conformance import ColumnSample
from leadline.discovery.domains.regex import escaped
from leadline.engines.base import Values
from leadline.model.errors import SettingsError
from leadline.model.names import words
from leadline.model.profiles import COMMON_ROWS

_SAMPLE_SIZE = 2000
_MOST_LISTED = 200
_MOST_SHAPES = 8
_COVERAGE = 0.95
_RUN = re.compile(r"([0-9]+)|([A-Z]+)|([a-z]+)|([^\W\d_A-Za-z]+)|(.)", re.DOTALL)
_CLASSES = (r"\d", "[A-Z]", "[a-z]", r"\pL")
_MIXED = re.compile(r"([0-9A-Za-z]+)|(.)", re.DOTALL)

Runs = Sequence[str]
"""A value, cut where its kind of character changes."""


def draft(values: Values, is_sensitive: bool) -> dict[str, Any]:
    """A definition that holds only what the gate would store: common values, or shapes."""
    sample = ColumnSample.of(values, values.name, "", _SAMPLE_SIZE)
    texts = sample.texts
    if not texts:
        raise SettingsError(f"The column {values.name} has no values to learn from.")
    definition: dict[str, Any] = {"names": [" ".join(words(values.name))]}
    if len(texts) <= _MOST_LISTED and min(sample.counts) >= COMMON_ROWS and not is_sensitive:
        definition["values"] = sorted(texts)
    elif pattern := _pattern(texts, _RUN, _CLASSES) or _pattern(texts, _MIXED, ["[0-9A-Za-z]"]):
        definition["pattern"] = pattern
    # Plain numbers or words of some length would fit a great many other columns.
    is_plain = all(map(str.isdecimal, texts)) or not any(c.isdecimal() for c in "".join(texts))
    if all(map(str.isdecimal, texts)) or (is_plain and "pattern" in definition):
        definition["needs"] = "name"
    return definition | ({"sensitive": True} if is_sensitive else {})


def _pattern(texts: Sequence[str], run: re.Pattern[str], classes: Sequence[str]) -> str | None:
    """The commonest shapes, if a few of them cover nearly all the values."""
    shapes: dict[tuple[str, ...], list[Runs]] = defaultdict(list)
    for text in texts:
        runs = [(found.lastindex or 0, found[0]) for found in run.finditer(text)]
        shape = (classes[n - 1] if n <= len(classes) else escaped(piece) for n, piece in runs)
        shapes[tuple(shape)].append([piece for _, piece in runs])
    written, covered = [], 0
    for kinds, examples in sorted(shapes.items(), key=lambda item: -len(item[1]))[:_MOST_SHAPES]:
        columns = zip(kinds, zip(*examples, strict=True), strict=True)
        written.append("".join(_part(kind, pieces, kind in classes) for kind, pieces in columns))
        covered += len(examples)
        if covered >= _COVERAGE * len(texts):
            return "|".join(written)
    return None


def _part(kind: str, pieces: Runs, is_class: bool) -> str:
    if not is_class:
        return kind[1:] if kind in (r"\-", r"\ ") else kind
    if len(pieces) >= COMMON_ROWS and len(set(pieces)) == 1 and pieces[0].isalpha():
        return pieces[0]
    shortest, longest = min(map(len, pieces)), max(map(len, pieces))
    if longest > 100:
        return f"{kind}+"
    if shortest < longest:
        return f"{kind}{{{shortest},{longest}}}"
    return kind if longest == 1 else f"{kind}{{{longest}}}"
