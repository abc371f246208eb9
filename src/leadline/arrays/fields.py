"""The fields inside values: reading them from JSON, XML and the like, and rewriting them.

>>> texts = pa.array(['{"name": "Ann", "likes": {"bob": 2}}', "broken"])
>>> parsed = ParsedTexts(texts, "json", names={"name", "likes"})
>>> {path: found.values.to_pylist() for path, found in parsed.fields.items()}
{'name': ['Ann'], 'likes.*': ['2'], '(keys)': ['bob'], '(unparsed)': ['broken']}
>>> parsed.rewritten(lambda path, values: pc.utf8_upper(values)).to_pylist()
['{"name": "ANN", "likes": {"BOB": 2}}', 'BROKEN']

Every character of a text is punctuation, a key among `names`, or part of some field's value. So
whoever searches or rewrites all the fields has left nothing out.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.field_syntaxes import MARK, SYNTAXES, Syntax
from leadline.arrays.text import canonical_text
from leadline.model.caching import cached_property
from leadline.model.fields import ANY_KEY, ITEMS, KEYS, SUSPECTS, UNPARSED, FieldLayout
from leadline.model.profiles import Suspicion

Places = npt.NDArray[np.intp]
Change = Callable[[str, pa.Array], pa.Array]
"""From a field's path and its values, the values that are to take their places."""

_TEXT = pa.large_string()
_DEEPEST = 32


@dataclass(frozen=True)
class FieldValues:
    """A field's values, as text. A row has several where the field is in a list."""

    rows: Places
    values: pa.Array


class Fielded(Protocol):
    """One column of a batch, seen as fields."""

    @property
    def fields(self) -> dict[str, FieldValues]:
        """By path."""

    def rewritten(self, change: Change) -> pa.Array:
        """The column with its fields changed. What stays equal keeps its very spelling."""


def fields_of(batch: pa.RecordBatch, column: str, layout: FieldLayout) -> Fielded:
    """The way in, for a column whose layout discovery has found."""
    if layout.attribute_column is not None:
        return AttributeValues(batch[layout.attribute_column], batch[column], layout.names)
    if layout.syntax == SUSPECTS:
        return SuspectValues(batch[column])
    return ParsedTexts(batch[column], layout.syntax, layout.names)


def syntax_of(
    texts: pa.Array, among: Iterable[str] = SYNTAXES, least: float | None = None
) -> str | None:
    """The syntax in which most texts are written, if they are at least `least`, or half."""

    def parsed(name: str) -> int:
        fields = ParsedTexts(texts, name, ()).fields
        unparsed = fields.pop(UNPARSED, None)
        return len(texts) - (len(unparsed.rows) if unparsed else 0) if fields else 0

    counts = {name: parsed(name) for name in among}
    best = max(counts, key=counts.__getitem__, default="")
    return (
        best if counts.get(best, 0) >= max(len(texts) / 2 if least is None else least, 1) else None
    )


class AttributeValues:
    """A column of values whose attributes another column names, row by row."""

    def __init__(self, attributes: pa.Array, values: pa.Array, names: Collection[str]) -> None:
        self._values = canonical_text(values)
        paths = [*names, ANY_KEY]
        known = pc.index_in(canonical_text(attributes), pa.array(paths, _TEXT))
        numbers = pc.if_else(self._values.is_valid(), known.fill_null(len(names)), -1)
        self.fields = {
            paths[number]: FieldValues(rows, self._values.take(rows))
            for number, rows in _grouped(numbers.to_numpy())
        }

    def rewritten(self, change: Change) -> pa.Array:
        changes = [(f.rows, change(path, f.values)) for path, f in self.fields.items()]
        return _replaced(self._values, changes)


class SuspectValues:
    """A column of plain text. The values that raise each suspicion are a field."""

    def __init__(self, texts: pa.Array) -> None:
        from leadline.arrays.suspects import suspects_among

        self._texts = canonical_text(texts)
        distinct, paths = self._texts.dictionary_encode(), list(Suspicion)
        numbers = np.full(len(distinct.dictionary) + 1, -1, np.int32)  # The last is for nulls.
        for place, suspicion in suspects_among(distinct.dictionary):
            numbers[place] = paths.index(suspicion)
        self.fields = {
            paths[number].value: FieldValues(rows, self._texts.take(rows))
            for number, rows in _grouped(numbers[distinct.indices.fill_null(-1).to_numpy()])
        }

    def rewritten(self, change: Change) -> pa.Array:
        changes = [(f.rows, change(path, f.values)) for path, f in self.fields.items()]
        return _replaced(self._texts, changes)


class _Token(NamedTuple):
    key: str | None
    """A name, or `ANY_KEY`."""
    opens: bool
    closes: bool


class _Frame(NamedTuple):
    """What stands between two values."""

    text: str
    tokens: list[_Token]
    keys: list[tuple[int, int, str]]
    """The keys that are not names, each with where it begins and ends."""


class ParsedTexts:
    """A column of texts in one syntax. A key that is not among `names` counts as a value."""

    def __init__(self, texts: pa.Array, syntax: str, names: Collection[str]) -> None:
        self._syntax, self._texts = SYNTAXES[syntax], canonical_text(texts)
        fits = pc.match_substring_regex(self._texts, rf"\A(?:{self._syntax.whole})\z")
        fits = pc.and_not(fits, pc.match_substring(self._texts, MARK)).fill_null(False)
        self._rows = np.flatnonzero(fits.to_numpy(zero_copy_only=False))
        self._paths: dict[str, Places] = {}
        """Where each field's values are among the parts."""
        self._is_parsed = np.zeros(len(texts), np.bool_)
        if len(self._rows):
            self._parse(self._syntax.cut(self._texts.filter(fits)), frozenset(names))

    def _parse(self, cut: pa.Array, names: frozenset[str]) -> None:
        """Python reads each distinct frame once, and each distinct run of frames once."""
        self._bounds, self._parts = cut.offsets.to_numpy().astype(np.int64), cut.values
        self._owners = np.repeat(np.arange(len(cut)), np.diff(self._bounds))
        # Each text has one frame more than values, so frames take odd and even places by turns.
        is_frame = (np.arange(len(self._parts)) + self._owners) % 2 == 0
        frames = self._parts.filter(is_frame).dictionary_encode()
        self._frames = [_frame(t, self._syntax, names) for t in frames.dictionary.to_pylist()]
        runs = _runs(frames.indices.to_numpy(), (self._bounds + np.arange(len(cut) + 1)) // 2)
        numbers: dict[str, int] = {}
        paths_by_run, is_valid = [], []
        for run in runs.dictionary.to_pylist():
            own = [self._frames[number] for number in np.frombuffer(run, np.int32)]
            paths = _paths(own)
            is_valid.append(paths is not None)
            found = [numbers.setdefault(path, len(numbers)) for path in paths or ()]
            paths_by_run.append(found or [-1] * (len(own) - 1))
        is_parsed = np.array(is_valid)[runs.indices.to_numpy()]
        self._is_parsed[self._rows] = is_parsed
        path_numbers = pa.array(paths_by_run, pa.large_list(pa.int32())).take(runs.indices)
        places, by_number = np.flatnonzero(~is_frame), list(numbers)
        for number, found_at in _grouped(path_numbers.flatten().to_numpy()):
            self._paths[by_number[number]] = places[found_at]
        self._frame_places, self._frame_numbers = np.flatnonzero(is_frame), frames.indices

    @cached_property
    def fields(self) -> dict[str, FieldValues]:
        fields = {
            path: FieldValues(self._row_of(places), _read(self._parts.take(places), self._syntax))
            for path, places in self._paths.items()
        }
        if len(self._rows) and any(frame and frame.keys for frame in self._frames):
            listed = [[key for *_, key in frame.keys] if frame else [] for frame in self._frames]
            keys = pa.array(listed, pa.large_list(_TEXT)).take(self._frame_numbers)
            rows = self._row_of(self._frame_places[pc.list_parent_indices(keys).to_numpy()])
            if (kept := self._is_parsed[rows]).any():
                fields[KEYS] = FieldValues(rows[kept], keys.flatten().filter(kept))
        is_filled = pc.greater(pc.binary_length(self._texts), 0).fill_null(False)
        if len(rows := np.flatnonzero(is_filled.to_numpy(zero_copy_only=False) & ~self._is_parsed)):
            fields[UNPARSED] = FieldValues(rows, self._texts.take(rows))
        return fields

    def rewritten(self, change: Change) -> pa.Array:
        parts, texts = [], []
        for path, found in self.fields.items():
            changed = change(path, found.values)
            if changed is found.values:
                continue
            if path == UNPARSED:
                texts.append((found.rows, changed))
            elif path == KEYS:
                parts.append((self._frame_places, self._frames_with(found.values, changed)))
            else:
                differs = pc.not_equal(changed.fill_null(""), found.values)
                written = _each(changed.filter(differs).fill_null(""), self._syntax.write)
                parts.append((self._paths[path][differs.to_numpy(zero_copy_only=False)], written))
        if parts:
            cut = pa.LargeListArray.from_arrays(self._bounds, _replaced(self._parts, parts))
            texts.insert(0, (self._rows, pc.binary_join(cut, pa.scalar("", _TEXT))))
        return _replaced(self._texts, texts)

    def _row_of(self, places: Places) -> Places:
        rows: Places = self._rows[self._owners[places]]
        return rows

    def _frames_with(self, keys: pa.Array, changed: pa.Array) -> pa.Array:
        new = dict(zip(keys.to_pylist(), changed.fill_null("").to_pylist(), strict=True))
        texts = [frame and _with_keys(frame, new, self._syntax) for frame in self._frames]
        frames = pa.array(texts, _TEXT).take(self._frame_numbers)
        kept = self._is_parsed[self._row_of(self._frame_places)]
        return pc.if_else(kept, frames, self._parts.take(self._frame_places))


def _frame(text: str, syntax: Syntax, names: frozenset[str]) -> _Frame | None:
    """None where it holds anything but keys and punctuation."""
    frame, end, pattern = _Frame(text, [], []), 0, re.compile(syntax.token)
    while end < len(text):
        if not (found := pattern.match(text, end)):
            return None
        end, groups, key = found.end(), found.groupdict(), None
        for group in (group for group in ("key", "key2", "again") if groups.get(group) is not None):
            if (key := syntax.read_key(found[group])) not in names:
                frame.keys.append((*found.span(group), key))
                key = ANY_KEY
        frame.tokens.append(_Token(key, bool(groups.get("open")), bool(groups.get("close"))))
    return frame


def _paths(frames: Sequence[_Frame | None]) -> list[str] | None:
    """The path of the value after each frame but the last. None where the text is malformed."""
    paths, around = [], [""]
    for frame in frames:
        if frame is None:
            return None
        key = None
        for token in frame.tokens:
            if token.opens:
                around.append(_joined(around[-1], token.key or key))
            elif token.closes:
                around.pop()
            if not 0 < len(around) <= _DEEPEST:
                return None
            key = None if token.opens or token.closes else token.key
        paths.append(_joined(around[-1], key) or ITEMS)
    return paths[:-1] if len(around) == 1 else None


def _joined(path: str, key: str | None) -> str:
    return f"{path}.{key}" if path and key else path or key or ""


def _with_keys(frame: _Frame, new: dict[str, str], syntax: Syntax) -> str:
    text = frame.text
    for begin, end, key in reversed(frame.keys):
        if new.get(key, key) != key:
            text = text[:begin] + syntax.write_key(new[key]) + text[end:]
    return text


def _runs(frames: npt.NDArray[np.int32], bounds: npt.NDArray[np.int64]) -> pa.DictionaryArray:
    """For each text, the numbers of its frames as one string of bytes."""
    buffers = [None, pa.py_buffer(bounds * frames.itemsize), pa.py_buffer(frames)]
    return pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, buffers).dictionary_encode()


def _grouped(numbers: npt.NDArray[np.int32]) -> Iterator[tuple[int, Places]]:
    """Each number that is not negative, with the places that have it."""
    counts = np.bincount(numbers + 1)
    # A stable sort of small integers takes linear time.
    order = np.argsort((numbers + 1).astype(np.min_scalar_type(len(counts))), kind="stable")
    groups = np.split(order, np.cumsum(counts)[:-1])
    return ((number, places) for number, places in enumerate(groups[1:]) if len(places))


def _read(values: pa.Array, syntax: Syntax) -> pa.Array:
    is_escaped = pc.match_substring_regex(values, syntax.escaped)
    read = _each(values.filter(is_escaped), syntax.read)
    return pc.replace_with_mask(pc.ascii_trim(values, syntax.quotes), is_escaped, read)


def _each(texts: pa.Array, change: Callable[[str], str]) -> pa.Array:
    distinct = texts.dictionary_encode()
    return pa.array(map(change, distinct.dictionary.to_pylist()), _TEXT).take(distinct.indices)


def _replaced(texts: pa.Array, changes: Sequence[tuple[Places, pa.Array]]) -> pa.Array:
    """A later change overrides an earlier one."""
    sources, start = np.arange(len(texts)), len(texts)
    for places, _ in changes:
        sources[places] = np.arange(start, start := start + len(places))
    return pa.concat_arrays([texts, *(new.cast(_TEXT) for _, new in changes)]).take(sources)
