"""What inspection stores of a table for the search for references. The fields are a format."""

import re
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.text import canonical_text
from leadline.arrays.types import is_text
from leadline.discovery import naming
from leadline.discovery.sketches import SAMPLE_SIZE, ColumnFacts, ValueKind, ValueSketch
from leadline.engines.base import Values
from leadline.engines.folds import FAIR_SAMPLE

Columns = tuple[str, ...]

REFERABLE = (ValueKind.WHOLE, ValueKind.TEXT, ValueKind.DAY, ValueKind.MOMENT)
WIDEST_KEY = 6

_NUMBERED = re.compile(r"(.*[^0-9])([0-9]{1,18})")
_DENSE = 0.7


@dataclass(frozen=True)
class Numbering:
    """How a column of text writes its numbers: padded, as `007`, or prefixed, as `INV-7`."""

    is_padded: bool = False
    """Some values have leading zeros, and none differs from another by those alone."""
    prefix: str = ""
    """What stands before the number in every value."""
    counts_rows: bool = False
    """The numbers after the prefix run through the rows, with few gaps."""

    def stands_for(self, words: naming.Words) -> bool:
        """Whether the prefix could be short for one of the words, or for all of them."""
        short = "".join(filter(str.isalpha, self.prefix.casefold()))
        is_short = (word.startswith(short) or naming.word_similarity(short, word) for word in words)
        return bool(short) and (short == "".join(word[0] for word in words) or any(is_short))


@dataclass(frozen=True)
class ColumnSketch:
    facts: ColumnFacts
    values: ValueSketch
    is_target: bool = False
    """It may be referred to, alone or as part of a key, so `values` answers for all of them."""
    numbering: Numbering = field(default_factory=Numbering)


@dataclass(frozen=True)
class TaggedSketch:
    """A column's values in the rows where a type tag, such as `owner_type`, has one value."""

    column: str
    tag_column: str
    tag: str
    sketch: ColumnSketch


@dataclass(frozen=True)
class TableSketch:
    columns: dict[str, ColumnSketch]
    primary_key: Columns
    keys: tuple[Columns, ...]
    """What may be referred to: unique keys, and near-keys too."""
    leading_key: Columns = ()
    """The fewest of its first null-free columns that are unique together, where that is known."""
    tagged: tuple[TaggedSketch, ...] = ()
    listed: tuple[tuple[str, dict[str, int]], ...] = ()
    """Each column that may list tables, with the hash of the name that it has for each id."""


def survey_numbering(values: Values, facts: ColumnFacts) -> Numbering:
    if not is_text(values.arrow_type) or facts.kind not in (ValueKind.WHOLE, ValueKind.TEXT):
        return Numbering()
    sample = values.fold(FAIR_SAMPLE).values
    if facts.kind is ValueKind.TEXT:
        return _prefixed(sample[:SAMPLE_SIZE].to_pylist(), facts)
    bare = without_zeros(sample)
    return Numbering(is_padded=not bare.equals(sample) and len(bare.unique()) == len(sample))


def without_zeros(values: pa.Array) -> pa.Array:
    """Spells `007` as the number 7 is spelt."""
    return pc.ascii_lpad(pc.ascii_ltrim(canonical_text(values), "0"), 1, "0")


def _prefixed(texts: list[str], facts: ColumnFacts) -> Numbering:
    prefix, numbers = "", []
    for text in texts:
        found = _NUMBERED.fullmatch(text)
        if not found or found[1] != (prefix := prefix or found[1]):
            return Numbering()
        numbers.append(int(found[2]))
    is_dense = facts.distinct > _DENSE * (max(numbers) - min(numbers))
    return Numbering(prefix=prefix, counts_rows=is_dense and facts.distinct > 0.95 * facts.rows)
