"""Keeps deleted records and erased people out of a table, knowing them only by keyed hashes.

Loads, verifications and the erasure itself all pass rows through a `Suppression`, so they agree.
A load does so before it writes, so that not even a killed one leaves such a row behind.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import blake2b

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.hashing import Hashes, hash_values, mix
from leadline.arrays.identifiers import (
    TAIL_DIGITS,
    Flags,
    Identifier,
    folded,
    forms_in,
    identifiers_of,
    rows_where,
    texts_at,
    words_of,
)
from leadline.arrays.text import canonical_text
from leadline.arrays.types import is_text
from leadline.arrays.utf8 import bytes_of
from leadline.lake.masking import MASK, Masker, without_leading_zeros
from leadline.lake.tables.state import MaskPolicy
from leadline.model.people import IdentifierKind, Slot

NO_VALUE = "-" * 32
"""In a row's hash, it stands where a null's mask would."""

_TAG_SHIFT = np.uint64(40)
_WORD_BYTES = np.array(
    [ord(chr(b).lower()) if chr(b).isalnum() else 32 for b in range(128)] + list(range(128, 256)),
    np.uint8,
)


def row_hashes(masks: Sequence[pa.Array]) -> npt.NDArray[np.bytes_]:
    """Each row's masks, one after the other."""
    filled = [each.cast(pa.string()).fill_null(NO_VALUE) for each in masks]
    width = len(NO_VALUE) * len(filled)
    joined = pc.binary_join_element_wise(*filled, "").cast(pa.binary())
    return np.array(joined.to_numpy(zero_copy_only=False), f"S{width}")


@dataclass(frozen=True)
class HashedKeys:
    """Some values of some columns. A value's hash is its mask, so masked tables need no other."""

    columns: tuple[str, ...]
    hashes: npt.NDArray[np.bytes_] = field(repr=False)
    """Sorted."""
    first_values: frozenset[str] | None = field(default=None, repr=False)
    """Those of the first column, where all are at hand. Other rows then need no hash."""

    @classmethod
    def of(cls, columns: Sequence[str], hashes: Iterable[str | bytes]) -> "HashedKeys":
        listed = hashes if isinstance(hashes, np.ndarray) else list(hashes)
        return cls(tuple(columns), np.unique(np.array(listed, f"S{len(NO_VALUE) * len(columns)}")))

    def knowing(self, values: Mapping[str, str]) -> "HashedKeys":
        """Given some values by their masks."""
        masks = {each[: len(NO_VALUE)].decode() for each in self.hashes.tolist()}
        is_known = masks <= values.keys()
        return replace(self, first_values=frozenset(values[m] for m in masks)) if is_known else self

    def has(self, masks: Sequence[pa.Array]) -> Flags:
        rows = row_hashes(masks)
        return np.searchsorted(self.hashes, rows, "right") > np.searchsorted(self.hashes, rows)


@dataclass(frozen=True)
class HashedIdentifiers:
    """Finds identifiers in text without knowing them.

    Hashing every run of words would be slow. So each identifier also has a tag, three bytes of a
    quick hash of its anchor, and only texts with a word or digits of that tag are looked into.
    """

    masker: Masker
    hashes: frozenset[str] = field(repr=False)
    tags: frozenset[int] = field(repr=False)

    @classmethod
    def of(cls, masker: Masker, identifiers: Collection[Identifier]) -> "HashedIdentifiers":
        probes = pa.array([probe for each in identifiers for probe in each.probes], pa.string())
        anchors = [each.anchor for each in identifiers]
        tails = [int(a) for a in anchors if len(a) == TAIL_DIGITS and a.isascii() and a.isdigit()]
        quick = np.append(hash_values(pa.array(anchors, pa.string())), np.array(tails, np.uint64))
        tags = frozenset(_tags(masker, quick).tolist())
        return cls(masker, frozenset(masker(probes).to_pylist()), tags)

    def mentioned(self, array: pa.Array, names: bool = True) -> Flags:
        return rows_where(array, self._may_hold, partial(self._is_mentioned, names))

    def held(self, array: pa.Array, kind: IdentifierKind) -> Flags:
        """The rows of a column of that kind that hold one, and no other."""

        def holds(text: str) -> bool:
            listed = identifiers_of(kind, text)
            return len(listed) == 1 and self._has_any(listed[0].forms)

        return rows_where(array, self._may_hold, holds)

    def _is_mentioned(self, names: bool, text: str) -> bool:
        return self._has_any(f for f in forms_in(text) if names or not f.startswith("name:"))

    def _has_any(self, forms: Iterable[str]) -> bool:
        masks = self.masker(pa.array(list(forms), pa.string()))
        return not self.hashes.isdisjoint(masks.to_pylist())

    def _may_hold(self, texts: pa.Array) -> Flags:
        distinct = texts.fill_null("").dictionary_encode()
        spaced = _spaced_words(distinct.dictionary)
        found, tags = np.zeros(len(spaced), np.bool_), pa.array(self.tags, pa.int64())

        def is_tagged(hashes: Hashes) -> Flags:
            return np.asarray(pc.is_in(_tags(self.masker, hashes), tags))

        words = pc.ascii_split_whitespace(spaced)
        owners = pc.list_parent_indices(words).to_numpy()
        found[owners[is_tagged(hash_values(words.flatten()))]] = True
        content, offsets = bytes_of(spaced)
        places = np.flatnonzero((content >= ord("0")) & (content <= ord("9")))
        if (count := len(places) - TAIL_DIGITS + 1) > 0:
            digits, tails = content[places] - np.uint8(ord("0")), np.zeros(count, np.uint64)
            for start in range(TAIL_DIGITS):
                tails = tails * np.uint64(10) + digits[start : start + count]
            found[np.searchsorted(offsets, places[:count][is_tagged(tails)], "right") - 1] = True
        return np.asarray(found[distinct.indices.to_numpy()])


def _tags(masker: Masker, hashes: Hashes) -> npt.NDArray[np.int64]:
    secret = blake2b(key=masker.secret, person=b"tag", digest_size=8).digest()
    return (mix(hashes ^ np.frombuffer(secret, "<u8")) >> _TAG_SHIFT).astype(np.int64)


def _spaced_words(texts: pa.Array) -> pa.Array:
    """Each text's folded words, between spaces. Plain ASCII is done without Python."""
    is_odd = pc.match_substring_regex(texts, r"[^\x00-\x7f]|[\\&%'`]")
    if is_odd.true_count:
        plain = [" ".join(words_of(folded(text))) for text in texts.filter(is_odd).to_pylist()]
        texts = pc.replace_with_mask(texts, is_odd, pa.array(plain, texts.type))
    content, offsets = bytes_of(texts)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(_WORD_BYTES[content])]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


@dataclass(frozen=True)
class IdentityColumns:
    """Where a table says whose each row is. This is a stored format."""

    slots: tuple[tuple[IdentifierKind, Slot], ...] = ()
    """A row with an erased person's identifier in one of these is theirs."""
    owners: tuple[str, ...] = ()
    """Unless it has a value in one of these columns, which then says whose it is."""
    names: tuple[str, ...] = ()
    """The name of the row's own person, who may be a namesake, and is no mention."""


@dataclass(frozen=True)
class Suppressed:
    """A batch after suppression."""

    cells: pa.RecordBatch
    """All its rows, with the blanks."""
    removed: Flags
    blanked: int = 0
    """Rows that stay with fewer values."""

    @property
    def rows(self) -> pa.RecordBatch:
        return self.cells.filter(~self.removed) if self.removed.any() else self.cells


@dataclass(frozen=True)
class SuppressionRule:
    """Picks rows by their keys or by whose they are."""

    by: HashedKeys | HashedIdentifiers
    blanks: tuple[str, ...] | None = None
    """The columns to blank. With None, the rows are removed."""
    is_theirs: bool = True
    """False where the rows are other people's, and only refer to the person."""


@dataclass(frozen=True)
class Suppression:
    """For one table, by the lake's names for columns. It can be sent to another machine."""

    masker: Masker
    rules: tuple[SuppressionRule, ...] = ()
    identity: IdentityColumns = IdentityColumns()
    mentions: HashedIdentifiers | None = None
    key: tuple[str, ...] = ()
    """A null cannot stand in a key, so there a mask takes a blanked text's place."""
    masked: frozenset[str] = frozenset()
    """The columns that come masked already, as those of the lake's own rows may."""
    as_numbers: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.rules or self.mentions)

    def __call__(self, batch: pa.RecordBatch) -> Suppressed:
        """A rule whose columns the batch lacks is passed over."""
        removed = np.zeros(len(batch), np.bool_)
        if not (self and len(batch)):
            return Suppressed(batch, removed)
        blanks = {name: self._mentioning(batch, name) for name in batch.schema.names}
        for rule in self.rules:
            picked = self._picked(rule, batch)
            if rule.blanks is None:
                removed |= picked
            for name in blanks.keys() & set(rule.blanks or ()):
                blanks[name] |= picked
        changed = np.zeros(len(batch), np.bool_)
        for name, cells in blanks.items():
            if not cells.any() or (name in self.key and name in self.masked):
                continue
            cells &= batch[name].is_valid().to_numpy(zero_copy_only=False)
            if name in self.key and not is_text(batch[name].type):
                removed |= cells
            elif (cells := self._unmasked(batch[name], cells) if name in self.key else cells).any():
                changed |= cells
                place = batch.schema.get_field_index(name)
                batch = batch.set_column(place, name, self._blanked(name, batch[name], cells))
        return Suppressed(batch, removed, int((changed & ~removed).sum()))

    def for_table(
        self, key: Sequence[str], policy: MaskPolicy, *rules: SuppressionRule
    ) -> "Suppression":
        return replace(self, rules=self.rules + rules, key=tuple(key), as_numbers=policy.as_numbers)

    def knowing(self, values: Mapping[str, str]) -> "Suppression":
        """The same, but quicker. It is given some values by their masks."""
        rules = (
            replace(r, by=r.by.knowing(values)) if isinstance(r.by, HashedKeys) else r
            for r in self.rules
        )
        return replace(self, rules=tuple(rules))

    def theirs(self, batch: pa.RecordBatch) -> Flags:
        """The rows that are removed or kept blanked as a whole, whatever others mention."""
        found = np.zeros(len(batch), np.bool_)
        for rule in self.rules:
            if rule.is_theirs:
                found |= self._picked(rule, batch)
        return found

    @property
    def deciding_columns(self) -> set[str]:
        """Those that `theirs` reads."""
        keyed = (r.by.columns for r in self.rules if isinstance(r.by, HashedKeys) and r.is_theirs)
        slots = (slot.columns for _, slot in self.identity.slots)
        return {name for some in (*keyed, *slots, self.identity.owners) for name in some}

    def masks(self, batch: pa.RecordBatch, columns: Sequence[str]) -> list[pa.Array]:
        return [self.masker.once(batch[c], c in self.masked) for c in columns]

    def _having(self, keys: HashedKeys, batch: pa.RecordBatch) -> Flags:
        first = keys.columns[0]
        if keys.first_values is None or first in self.masked:
            return keys.has(self.masks(batch, keys.columns))
        known = pa.array(keys.first_values, pa.large_string())
        near = np.array(pc.is_in(canonical_text(batch[first]), known))
        near[near] = keys.has(self.masks(batch.filter(near), keys.columns))
        return near

    def _picked(self, rule: SuppressionRule, batch: pa.RecordBatch) -> Flags:
        found, present = np.zeros(len(batch), np.bool_), set(batch.schema.names)
        if isinstance(rule.by, HashedKeys):
            columns = rule.by.columns
            if present.issuperset(columns):
                found = self._having(rule.by, batch)
                if numeric := self.as_numbers.difference(self.masked).intersection(columns):
                    bare = (
                        without_leading_zeros(batch[c]) if c in numeric else batch[c]
                        for c in columns
                    )
                    found |= self._having(rule.by, pa.record_batch(list(bare), columns))
        elif present.issuperset(self.identity.owners):
            for kind, slot in self.identity.slots:
                if present.issuperset(slot.columns):
                    found |= rule.by.held(texts_at(batch, slot), kind)
            for name in self.identity.owners:
                found &= batch[name].is_null().to_numpy(zero_copy_only=False)
        return found

    def _mentioning(self, batch: pa.RecordBatch, name: str) -> Flags:
        if self.mentions is None:
            return np.zeros(len(batch), np.bool_)
        return self.mentions.mentioned(batch[name], names=name not in self.identity.names)

    def _unmasked(self, key: pa.Array, cells: Flags) -> Flags:
        """A key that was blanked before must stay as it is."""
        is_mask = pc.match_substring_regex(key, MASK).fill_null(False)
        return cells & ~np.asarray(is_mask.to_numpy(zero_copy_only=False), np.bool_)

    def _blanked(self, name: str, array: pa.Array, cells: Flags) -> pa.Array:
        if name in self.key:
            masks = self.masker(array.filter(cells)).cast(array.type)
            return pc.replace_with_mask(array, pa.array(cells), masks)
        return array.take(pa.array(np.arange(len(array)), mask=cells))
