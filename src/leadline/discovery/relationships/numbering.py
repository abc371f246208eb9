"""How a column of text writes its numbers: padded, as `007`, or after a prefix, as `INV-7`."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.text import canonical_text
from leadline.arrays.types import is_text
from leadline.discovery.naming import names
from leadline.discovery.sketches.facts import Facts, Kind
from leadline.discovery.sketches.values import SAMPLE_SIZE
from leadline.engines.base import Values
from leadline.engines.folds import FAIR_SAMPLE

_NUMBERED = re.compile(r"(.*[^0-9])([0-9]{1,18})")
_DENSE = 0.7


@dataclass(frozen=True)
class Numbering:
    is_padded: bool = False
    """Some values have leading zeros, and none differs from another by those alone."""
    prefix: str = ""
    """What stands before the number in every value."""
    counts_rows: bool = False
    """The numbers after the prefix run through the rows, with few gaps."""

    @property
    def is_generic(self) -> bool:
        """Any table might begin its ids so, as with `ID-` or `ROW`."""
        prefix = names.table_name(self.prefix)
        return not prefix.subject or prefix.has(names.ROWS) or prefix.words == ("r",)

    def stands_for(self, words: names.Words) -> bool:
        """Whether the prefix could be short for one of the words, or for all of them."""
        short = "".join(filter(str.isalpha, self.prefix.casefold()))
        is_short = (word.startswith(short) or names.likeness(short, word) for word in words)
        return bool(short) and (short == "".join(word[0] for word in words) or any(is_short))


def survey_numbering(values: Values, facts: Facts) -> Numbering:
    if not is_text(values.arrow_type) or facts.kind not in (Kind.WHOLE, Kind.TEXT):
        return Numbering()
    sample = values.fold(FAIR_SAMPLE).values
    if facts.kind is Kind.TEXT:
        return _prefixed(sample[:SAMPLE_SIZE].to_pylist(), facts)
    bare = without_zeros(sample)
    return Numbering(is_padded=not bare.equals(sample) and len(bare.unique()) == len(sample))


def without_zeros(values: pa.Array) -> pa.Array:
    """Spells `007` as the number 7 is spelt."""
    return pc.ascii_lpad(pc.ascii_ltrim(canonical_text(values), "0"), 1, "0")


def _prefixed(texts: list[str], facts: Facts) -> Numbering:
    prefix, numbers = "", []
    for text in texts:
        found = _NUMBERED.fullmatch(text)
        if not found or found[1] != (prefix := prefix or found[1]):
            return Numbering()
        numbers.append(int(found[2]))
    is_dense = facts.distinct > _DENSE * (max(numbers) - min(numbers))
    return Numbering(prefix=prefix, counts_rows=is_dense and facts.distinct > 0.95 * facts.rows)
