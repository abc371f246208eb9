"""Type tags, such as `owner_type` beside `owner_id`, which say what table a row refers to.

Inspection sketches the reference once for each value of its tag. A tag holds a table's name, or
the number of a row in a list of tables, as Django's `content_type_id` does.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.hashing import hash_values
from leadline.arrays.text import canonical_text
from leadline.arrays.types import plain
from leadline.discovery import naming
from leadline.discovery.keys.ranking import KeyColumn
from leadline.discovery.naming import Name, Words
from leadline.discovery.relationships.conventions import Conventions
from leadline.discovery.relationships.stored import (
    Columns,
    ColumnSketch,
    TableSketch,
    TaggedSketch,
)
from leadline.discovery.sketches import ValueKind, sketch_sample, whole_numbers
from leadline.engines.base import Rows
from leadline.engines.folds import Frequencies, SimpleFold
from leadline.model.datasets import Dataset
from leadline.model.hiding import without_personal
from leadline.model.names import words
from leadline.model.value_kinds import is_harmless_text

_NAMESPACE = re.compile(r".*[.:/\\]")
_TAGS = tuple(sorted(naming.TAGS, key=len, reverse=True))
_MOST_TAGS = 100
_PER_TAG = 1024
_MOST_LISTED = 2000
"""The rows of a list of tables."""


def tagged_sketches(
    rows: Rows, parts: list[KeyColumn], sketches: Mapping[str, ColumnSketch]
) -> Iterator[TaggedSketch]:
    """For each column that may refer into several tables, a sketch for each value of its tag."""
    for part, tag in _tagged_pairs(parts):
        found = rows.fold([tag.column, part.column], _LowestByTag())
        for value in sorted(found["tag"].unique().to_pylist()):
            own = found.filter(pc.equal(found["tag"], value)).combine_chunks()
            fair = Frequencies(own["value"].chunk(0), own["rows"].to_numpy())
            sketch = _of_sample(fair, sketches[part.column])
            yield TaggedSketch(part.column, tag.column, value, sketch)


def _tagged_pairs(parts: list[KeyColumn]) -> Iterator[tuple[KeyColumn, KeyColumn]]:
    """`owner_id` goes with `owner_type`, and a name such as `object_id` with the nearest tag."""
    usable = [p for p in parts if p.facts.kind in (ValueKind.WHOLE, ValueKind.TEXT)]
    few = ((p, "".join(p.name.subject)) for p in usable if 0 < p.facts.distinct <= _MOST_TAGS)
    stems = {
        tag: spelt.removesuffix(next(filter(spelt.endswith, _TAGS)))
        for tag, spelt in few
        if spelt.endswith(_TAGS)
    }
    for part in usable if stems else ():
        name, is_own_id = part.name, part.is_own_identifier and part.facts.is_unique
        if name.marking and name.words[1:] and part.facts.distinct and not is_own_id:
            own = [tag for tag, stem in stems.items() if stem and stem == "".join(name.subject)]
            is_tag = part in stems or not naming.TAGS.isdisjoint(name.subject[-1:])
            is_any_row = not naming.ANY_ROW.isdisjoint((name.subject or name.words)[:1])
            if tags := own or [*stems] * (is_any_row and not is_tag):
                yield part, min(tags, key=lambda tag: abs(tag.place - part.place))


def _of_sample(fair: Frequencies, whole: ColumnSketch) -> ColumnSketch:
    """The share of all hashes that the lowest ones span tells how many values there are."""
    scale = 2.0**64 / float(fair.hashes[-1]) if len(fair) == _PER_TAG else 1.0
    rows, distinct = round(fair.rows * scale), round(len(fair) * scale)
    facts = replace(whole.facts, rows=rows, filled=rows, distinct=distinct)
    if (numbers := whole_numbers(fair.values)) is not None:
        low, high = float(numbers.min()), float(numbers.max())
        facts = replace(facts, kind=ValueKind.WHOLE, low=low, high=high)
    return replace(whole, facts=facts, values=sketch_sample(fair, facts).sample_only())


@dataclass(frozen=True)
class _LowestByTag(SimpleFold[pa.RecordBatch, pa.Table]):
    """Each tag's values with the lowest hashes, in that order, and how many rows hold each."""

    def summarise(self, batch: pa.RecordBatch) -> pa.Table:
        tags, values = canonical_text(batch[0]), plain(batch[1])
        rows = pa.table({"tag": tags, "value": values, "rows": np.ones(len(batch), np.int64)})
        return self._lowest(rows.drop_null())

    def merge(self, left: pa.Table, right: pa.Table) -> pa.Table:
        return self._lowest(pa.concat_tables([left, right]))

    def _lowest(self, rows: pa.Table) -> pa.Table:
        summed = rows.group_by(["tag", "value"], use_threads=False).aggregate([("rows", "sum")])
        tags = summed["tag"].combine_chunks().dictionary_encode().indices.to_numpy()
        order = np.lexsort((hash_values(summed["value"].combine_chunks()), tags))
        rank = np.arange(len(order)) - tags[order].searchsorted(tags[order])
        return summed.take(order[rank < _PER_TAG]).rename_columns({"rows_sum": "rows"})


def listed_names(
    rows: Rows, parts: Sequence[KeyColumn], primary_key: Columns
) -> Iterator[tuple[str, dict[str, int]]]:
    """Each column that may list tables, with the hash of the name that it has for each id."""
    key = next((part for part in parts if (part.column,) == primary_key), None)
    if not (key and key.facts.kind is ValueKind.WHOLE and 1 < rows.count <= _MOST_LISTED):
        return
    for part in parts:
        is_varied = part.facts.kind is ValueKind.TEXT and 2 * part.facts.distinct > rows.count
        if is_varied and (part.name.has(naming.TAGS) or key.table.has(naming.TAGS)):
            listed = rows.head([key.column, part.column], rows.count).drop_null()
            ids, names = (canonical_text(each.combine_chunks()).to_pylist() for each in listed)
            hashes = (_hash(words(_NAMESPACE.sub("", name))) for name in names)
            yield part.column, dict(zip(ids, hashes, strict=True))


def _hash(name: Words) -> int:
    """Equal for `DeviceType`, `devicetype` and `device_types`."""
    return crc32(naming.stem("".join(name)).encode())


class TagReader:
    """Tells which of one source's tables a tag stands for."""

    def __init__(
        self, sketched: Sequence[tuple[Dataset, TableSketch]], conventions: Conventions
    ) -> None:
        self._conventions = conventions
        titles: dict[int, Words] = {}
        for dropped in (1, 0):  # A list may leave out the module, but a whole name comes first.
            for dataset, _ in sketched:
                titles[_hash(words(dataset.name)[dropped:])] = conventions.titles[dataset.id]
        titles.pop(_hash(()), None)
        self._lists: dict[tuple[str, str], dict[str, Words]] = {}
        """By dataset and column, the title that each id stands for."""
        for dataset, sketch in sketched:
            for column, hashes in sketch.listed:
                named = {id_: titles.get(hash_, ()) for id_, hash_ in hashes.items()}
                if sum(map(bool, named.values())) >= max(2, len(named) / 3):
                    self._lists[dataset.id, column] = named

    def may_show(self, tag: str) -> bool:
        """A link shows its tags unsealed, so each must name a table or be plainly harmless."""
        spelt, titles = _words(tag), self._conventions.titles.values()
        is_harmless = is_harmless_text(tag) or any(naming.mention(spelt, t) == 1 for t in titles)
        return is_harmless and without_personal(tag) == tag

    def table_of(self, tag: str, tag_name: Name, reference: Name) -> Words:
        """`Post` names a table. `S` beside `order_id` begins one's name, as of `sales_orders`."""
        if listed := self.list_for(tag_name, tag):
            return listed[1]
        spelt = "".join(named := _words(tag))
        if len(spelt) > 2 and not spelt.isdigit():
            return named
        begun = (t for t in self._conventions.titles.values() if t and t[0].startswith(spelt))
        akin = (title for title in begun if spelt and not {*title}.isdisjoint(reference.subject))
        return min(akin, key=len, default=reference.subject)

    def list_for(self, tag_name: Name, number: str) -> tuple[str, Words] | None:
        """The dataset that lists a table under this number, and that table's title.

        It is the list that the tag is named after or, for an id of no other table, any list.
        """
        subject, titles = tag_name.subject, self._conventions.titles
        lists = [each for each in self._lists if naming.mention(subject, titles[each[0]]) == 1]
        if not lists and tag_name.marking and "".join(subject) not in self._conventions.titled:
            lists = list(self._lists)
        found = ((each[0], self._lists[each].get(number)) for each in lists)
        return next(((dataset, title) for dataset, title in found if title), None)


def _words(tag: str) -> Words:
    return naming.table_name(_NAMESPACE.sub("", tag)).words
