"""The shapes of a text column's values: `X` and `x` for letters, `9` for digits."""

import re
import unicodedata

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from leadline.discovery.profile.counts import FREQUENT
from leadline.engines.base import Values
from leadline.engines.folds import FAIR_SAMPLE
from leadline.model.profiles import Share

EXACT_UP_TO = FAIR_SAMPLE.size
"""Distinct values. Beyond this, patterns come from a sample of that many."""

_SHOWN = 10
_LONGEST = 40


class _Masks(dict[int, str]):
    """A table for `str.translate` that learns each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if category[0] in "LM":
            self[code] = "X" if category == "Lu" else "x"
        elif category[0] == "N":
            self[code] = "9"
        else:
            self[code] = character if character.isascii() and character.isprintable() else "?"
        return self[code]


_MASKS = _Masks({ord("\n"): "\n"})
_WORD = re.compile("x{4,}")


def patterns(values: Values) -> tuple[Share, ...]:
    sample = values.fold(FAIR_SAMPLE)
    if values.distinct <= EXACT_UP_TO:
        return _commonest(sample.values, sample.counts / values.total)
    # A sample of distinct values may miss those that most rows hold, so these count exactly.
    frequent = values.fold(FREQUENT)
    rest = sample.where(pc.invert(pc.is_in(sample.values, frequent.values)))
    weights = np.append(frequent.counts, rest.counts * (values.total - frequent.rows) / rest.rows)
    return _commonest((frequent + rest).values, weights / values.total)


def shapes(text: pa.Array) -> list[str]:
    """A run of four or more lower-case letters is `x+`."""
    heads = pc.replace_substring(pc.utf8_slice_codeunits(text, 0, _LONGEST), "\n", "?")
    # No shape holds a line break, so one pass serves them all.
    return _WORD.sub("x+", "\n".join(heads.to_pylist()).translate(_MASKS)).split("\n")


def _commonest(text: pa.Array, shares: npt.ArrayLike) -> tuple[Share, ...]:
    encoded = pa.array(shapes(text)).dictionary_encode()
    totals = np.bincount(encoded.indices.to_numpy(), np.asarray(shares)).round(9).tolist()
    found = map(Share, encoded.dictionary.to_pylist(), totals)
    return tuple(sorted(found, key=lambda share: (-share.share, share.label))[:_SHOWN])
