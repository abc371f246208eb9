"""Regular expressions, all in RE2, whose time is linear in the text: no pattern can hang a scan.

Arrow runs one pattern over many values. For few values, or many patterns, RE2 is called directly.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc
import re2

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_SET_OPTIONS = re2.Options()
_SET_OPTIONS.max_mem = 64 << 20
_SEARCH_PASSES = 5
"""The states of a search multiply with its patterns, and RE2 builds each when it first meets it."""
_FEW_TEXTS = 200
"""Arrow compiles a pattern anew for each call, which costs more than trying so many."""


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> Any:
    return re2.compile(pattern, _OPTIONS)


def matching(texts: pa.Array, pattern: str) -> npt.NDArray[np.bool_]:
    """Which of them hold the pattern."""
    if len(texts) > _FEW_TEXTS:
        return np.array(pc.match_substring_regex(texts, pattern), np.bool_)
    search = compiled(pattern).search
    return np.array([bool(search(text.encode())) for text in texts.to_pylist()], np.bool_)


def require_pattern(pattern: str) -> None:
    try:
        compiled(pattern)
        compiled(whole(pattern))
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise ValueError(
            f"it is not a regular expression in RE2's syntax, which has no look-around or "
            f"back-references ({cause})"
        ) from None


def whole(pattern: str) -> str:
    return rf"\A(?:{pattern})\z"


def escaped(text: str) -> str:
    return str(re2.escape(text))


class PatternSet:
    """Tells in a pass or a few which of many patterns a text matches."""

    def __init__(self, patterns: Iterable[str], *, anywhere: bool = False) -> None:
        listed = list(patterns)
        size = len(listed) // (_SEARCH_PASSES if anywhere else 1) + 1
        kind = re2.Set.SearchSet if anywhere else re2.Set.FullMatchSet
        self._sets = {start: kind(_SET_OPTIONS) for start in range(0, len(listed), size)}
        for start, each in self._sets.items():
            for pattern in listed[start : start + size]:
                each.Add(pattern)
            each.Compile()

    def matching(self, text: str | bytes | memoryview) -> list[int]:
        """The places of those patterns."""
        text = text.encode() if isinstance(text, str) else text
        return [start + n for start, each in self._sets.items() for n in each.Match(text) or ()]
