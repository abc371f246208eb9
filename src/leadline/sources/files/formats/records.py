"""Nested records with no declared schema, as dotted columns of text."""

import re
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import chain, filterfalse, islice, repeat
from operator import contains
from typing import Any, ClassVar, Self

import pyarrow as pa

from leadline.arrays.nested import as_lists
from leadline.model.conversions import QUOTED
from leadline.model.reading import ReadLog
from leadline.sources import limits
from leadline.sources.files.formats.nesting import KEYS, VALUES
from leadline.sources.files.labels import is_proper_name
from leadline.sources.files.names import column_names, is_data_key
from leadline.sources.files.table import NEVER_FILLED, Field, KeptRows, Table

OWN_TEXT = "\0"
"""The key of an object's own value, as an XML element has one beside its attributes."""
ID_FIELD = re.compile(r"(?!request|trace|correlation)(?:(?:.*[_-])?(?i:id|uuid)|.*[a-z]I[dD])")
LONGEST_INNER_LIST = 100
"""What has an id is one record, unless it holds a longer list than this."""
HEAD_RECORDS = 200
BATCH_RECORDS = 20_000
MOST_SPARSE_KEYS = 500


class Number(str):
    """A number as the file spells it."""


class Step(Enum):
    KEYS = KEYS
    VALUES = VALUES


Path = tuple[str | Step, ...]
Columns = dict[Path, pa.Array]
_KINDS = {str: QUOTED, Number: "number", bool: "boolean"}


@dataclass
class RecordSchema:
    """What the records seen so far hold."""

    maps: set[Path] = field(default_factory=set)
    """The objects whose keys are all data."""
    kinds: dict[Path, set[type]] = field(default_factory=dict)
    depths: dict[Path, int] = field(default_factory=dict)
    """How many lists lie around each leaf."""
    lists: set[Path] = field(default_factory=set)
    empty_objects: set[Path] = field(default_factory=set)
    keys: dict[Path, set[str]] = field(default_factory=dict)
    is_open: bool = True
    """Whether more objects may turn out to be maps."""

    def flatten(self, records: list[Any]) -> Columns:
        arrays = dict(self._leaves(records, (), 0))
        for path, array in arrays.items():
            self.depths[path] = max(self.depths.get(path, 0), list_depth(array.type))
        limits.COLUMNS.check(len(self.depths))
        return arrays

    def fields(self, is_quoted: bool) -> dict[Path, Field]:
        """A leaf that was only ever null is no column where it is an object elsewhere."""
        parents = {path[:n] for path in self.depths for n in range(len(path))}
        paths = [p for p in self.depths if self.kinds[p] or (p and p not in parents)]
        labels = (".".join(s.value if isinstance(s, Step) else s for s in p) for p in paths)
        names = column_names(label or "value" for label in labels)
        return {p: self._field(p, name, is_quoted) for p, name in zip(paths, names, strict=True)}

    def _field(self, path: Path, name: str, is_quoted: bool) -> Field:
        kind = pa.string()
        for _ in range(self.depths[path]):
            kind = pa.large_list(kind)
        found = " or ".join(sorted(_KINDS[kind] for kind in self.kinds[path])) or NEVER_FILLED
        is_bare = found == QUOTED and (not is_quoted or path[-1:] == (Step.KEYS,))
        return Field(name, kind, "" if is_bare else found)

    def _leaves(self, values: list[Any], path: Path, depth: int) -> Iterator[tuple[Path, pa.Array]]:
        limits.NESTING.check(depth)
        kinds = set(map(type, values)) - {type(None)}
        if list in kinds:
            self.lists.add(path)
            lists = [v if type(v) is list or v is None else [v] for v in values]
            yield from self._in_lists(lists, path, depth)
            return
        objects = [v if type(v) is dict else {} for v in values] if dict in kinds else []
        if any(map(contains, objects, repeat(OWN_TEXT))):
            own = [v.pop(OWN_TEXT, None) if type(v) is dict else v for v in values]
            yield from self._leaves(own, path, depth + 1)
        elif kinds != {dict} or not any(objects):
            self.kinds.setdefault(path, set()).update(kinds - {dict})
            self.empty_objects.update([path] if dict in kinds else ())
            yield path, _texts(values, kinds)
        if any(objects):
            yield from self._in_objects(objects, path, depth)

    def _in_lists(
        self, lists: list[list[Any] | None], path: Path, depth: int
    ) -> Iterator[tuple[Path, pa.Array]]:
        lengths = [len(items or ()) for items in lists]
        nulls = pa.array([items is None for items in lists], pa.bool_())
        items = list(chain.from_iterable(filter(None, lists)))
        for leaf, values in self._leaves(items, path, depth + 1):
            yield leaf, as_lists(values, lengths, nulls)

    def _in_objects(
        self, objects: list[dict[str, Any]], path: Path, depth: int
    ) -> Iterator[tuple[Path, pa.Array]]:
        keys = dict.fromkeys(chain.from_iterable(objects))
        named = [] if path in self.maps else list(filterfalse(is_data_key, keys))
        if self.is_open and path not in self.maps and self._is_map(objects, keys, named, path):
            self.maps.add(path)
            named = []
        for key in named:
            yield from self._leaves(
                list(map(dict.get, objects, repeat(key))), (*path, key), depth + 1
            )
        if data := keys.keys() - named:
            own = [[key for key in one if key in data] or None for one in objects]
            values = [k and [one[key] for key in k] for one, k in zip(objects, own, strict=True)]
            yield from self._in_lists(own, (*path, Step.KEYS), depth)
            yield from self._in_lists(values, (*path, Step.VALUES), depth)

    def _is_map(
        self, objects: list[dict[str, Any]], keys: Collection[str], named: list[str], path: Path
    ) -> bool:
        """Fields recur from object to object. Keys that are data, such as user names, do not."""
        is_new, seen = path not in self.keys, self.keys.setdefault(path, set())
        seen.update(named)
        filled, entries = sum(map(bool, objects)), sum(map(len, objects))
        is_sparse = entries * 10 < len(seen) * filled
        if len(seen) > MOST_SPARSE_KEYS and is_sparse:
            return True
        if not is_new or not path:
            return False
        if filled == 1:
            return is_keyed(next(filter(None, objects)), 3)
        if filled < 3 or not (is_sparse or entries == len(keys)):
            return False
        return len({type(value) for one in objects for value in one.values()} - {type(None)}) == 1


def is_keyed(members: Mapping[str, Any], fewest: int) -> bool:
    """Whether an object holds records or values of one shape, each under a key of its own."""
    records = [v[0] if v and isinstance(v, list) else v for v in members.values()]
    if len(members) < fewest:
        return False
    if not all(isinstance(record, dict) for record in records):
        return len(set(map(type, records))) == 1 and _are_proper_names(members)
    shared = set.intersection(*map(set, records))
    return 2 * len(shared) > max(map(len, records)) or all(map(is_data_key, members))


def _are_proper_names(keys: Iterable[str]) -> bool:
    """As those of a phone book are."""
    some = list(islice(keys, 100))
    return len(some) > 2 and 4 * sum(map(is_proper_name, some)) >= 3 * len(some)


def list_depth(kind: pa.DataType) -> int:
    return 1 + list_depth(kind.value_type) if pa.types.is_large_list(kind) else 0


def _texts(values: list[Any], kinds: set[type]) -> pa.Array:
    if kinds & {bool, dict}:
        values = [
            None if type(v) is dict else str(v).lower() if type(v) is bool else v for v in values
        ]
    try:
        return pa.array(values, pa.string())
    except UnicodeError:  # JSON can spell half of a surrogate pair, and UTF-8 cannot.
        return pa.array([v and v.encode(errors="backslashreplace") for v in values], pa.string())


@dataclass(frozen=True, kw_only=True)
class RecordTable(Table):
    """A table of JSON, XML or YAML, whose columns are known only once all its records are seen."""

    has_optional_fields = True
    is_quoted: ClassVar[bool]
    """Whether the format tells text from numbers."""

    fields: tuple[Field, ...] = ()
    paths: tuple[Path, ...] = ()
    maps: frozenset[Path] = frozenset()
    kept: KeptRows[Columns] = field(default_factory=KeptRows)

    @abstractmethod
    def records(self, log: ReadLog) -> Iterator[Any]:
        """As dictionaries, lists, text, `Number`s, booleans and None."""

    def batches(self, shape: RecordSchema, log: ReadLog) -> Iterator[Columns]:
        """All records, flattened. `shape` learns from each batch."""
        return map(shape.flatten, _batched(self.records(log)))

    def with_head(self) -> Self:
        shape = RecordSchema()
        shape.flatten(list(islice(self.records(ReadLog()), HEAD_RECORDS)))
        return self._with_shape(shape)

    def complete(self, room: int) -> Self:
        return self._surveyed(room, set())

    def _surveyed(self, room: int, maps: set[Path]) -> Self:
        shape, log, kept = RecordSchema(maps), ReadLog(), KeptRows[Columns]()
        batches: list[Columns] = []
        left = room
        earlier: set[Path] = set()
        for batch in self.batches(shape, log):
            batches.append(batch)
            if earlier & shape.maps:  # What was taken for fields was data.
                return self._surveyed(room, shape.maps)
            earlier = set(shape.keys) - shape.maps
            left -= sum(array.nbytes for array in batch.values())
            if left < 0:
                batches.clear()
        if left >= 0:
            kept.keep(batches, log)
        return replace(self._with_shape(shape), kept=kept)

    def read(self, part: None, columns: Sequence[str], log: ReadLog) -> Iterator[pa.RecordBatch]:
        names = {path: field.name for path, field in zip(self.paths, self.fields, strict=True)}
        known_shape = RecordSchema(set(self.maps), is_open=False)
        kept = self.kept.take(log)
        for arrays in self.batches(known_shape, log) if kept is None else kept:
            known = {names[path]: array for path, array in arrays.items() if path in names}
            yield pa.record_batch(known or {"": next(iter(arrays.values()))})

    def _with_shape(self, shape: RecordSchema) -> Self:
        fields = shape.fields(self.is_quoted)
        return replace(
            self, fields=tuple(fields.values()), paths=tuple(fields), maps=frozenset(shape.maps)
        )


def _batched(records: Iterator[Any]) -> Iterator[list[Any]]:
    while batch := list(islice(records, BATCH_RECORDS)):
        yield batch
