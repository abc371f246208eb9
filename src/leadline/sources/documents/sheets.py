"""What the readers of spreadsheets share."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from leadline.sources.documents.limits import Budget
from leadline.sources.documents.pieces import Text

_HEADER_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d{1,3}|[A-Z])')
_ONE_WORD = re.compile(r"\W*+(?:([^\W\d]++)\W*+(?:\1\W*+)*)?")
_ROWS_AT_ONCE = 1000


def number_text(number: float) -> str:
    """A whole number with all its digits, for it may be an identifier."""
    return str(int(number)) if number.is_integer() else f"{number:.15g}"


def header_text(coded: str) -> Text:
    """Nothing for the word "Page" by itself, in any language, which programs put there unasked."""
    text = _HEADER_CODE.sub(" ", coded)
    return Text("headers and footers", "" if _ONE_WORD.fullmatch(text) else text)


def row_texts(rows: Iterable[Iterable[str]], budget: Budget) -> Iterator[Text]:
    """Shared strings let a small file repeat a long text without end, so each use is counted."""
    lines = (_line(list(row), budget) for row in rows)
    while some := list(islice(lines, _ROWS_AT_ONCE)):
        yield Text("", "\n".join(some))


def _line(cells: list[str], budget: Budget) -> str:
    budget.spend(sum(map(len, cells)))
    return "\t".join(cells)
