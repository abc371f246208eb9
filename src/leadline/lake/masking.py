"""A table's policy of masks, and the keyed hash that replaces their values."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b

import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.fields import fields_of
from leadline.arrays.text import canonical_text
from leadline.lake.tables.state import MaskPolicy
from leadline.model.fields import FieldLayout, FieldMask
from leadline.model.loads import ColumnMasks, LakeError, Treatment
from leadline.model.wording import some
from leadline.secrets.key import WorkspaceKey

_FIELDS_SHOWN = 20

MASK = "^[0-9a-f]{32}$"


@dataclass(frozen=True)
class Masker:
    """Equal values get equal masks whatever their type, table or lake. This is a stored format."""

    secret: bytes = field(repr=False)

    @classmethod
    def of(cls, key: WorkspaceKey) -> "Masker":
        return cls(key.derive("mask"))

    def __call__(self, array: pa.Array) -> pa.Array:
        distinct = canonical_text(array).dictionary_encode()
        keyed = blake2b(key=self.secret, digest_size=16)

        def mask(value: bytes) -> str:
            digest = keyed.copy()
            digest.update(value)
            return digest.hexdigest()

        values = distinct.dictionary.view(pa.large_binary()).to_pylist()
        return pa.array(map(mask, values), pa.string(), size=len(values)).take(distinct.indices)

    def once(self, array: pa.Array, is_masked: bool) -> pa.Array:
        """Each value's mask. Even a masked column has none where only some values are masked."""
        if not is_masked:
            return self(array)
        is_clear = pc.invert(pc.match_substring_regex(array, MASK)).fill_null(False)
        return pc.replace_with_mask(array, is_clear, self(array.filter(is_clear)).cast(array.type))

    def in_fields(
        self, batch: pa.RecordBatch, column: str, layout: FieldLayout, hides: Callable[[str], bool]
    ) -> pa.Array:
        """Masks the fields whose paths it `hides`. Each gets the mask that a column's would."""

        def masked(path: str, values: pa.Array) -> pa.Array:
            return self(values).cast(values.type) if hides(path) else values

        return fields_of(batch, column, layout).rewritten(masked)


def without_leading_zeros(array: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(canonical_text(array), "^0+([0-9]+)$", r"\1")


def next_policy(
    stored: MaskPolicy,
    mask: bool,
    chosen: Mapping[str, Treatment],
    found: ColumnMasks,
    key: WorkspaceKey,
) -> MaskPolicy:
    """The masks for this load. Settings win over the stored policy, and that over discovery."""
    require_key(stored, key)
    automatic = mask or stored.automatic
    hidden = (*found.sensitive, *found.unexplained) if automatic else ()
    columns = dict.fromkeys(hidden, Treatment.HASH) | stored.columns | dict(chosen)
    hashed = MaskPolicy(columns=columns).treated(Treatment.HASH)
    as_numbers = hashed & {*stored.as_numbers, *found.as_numbers}
    fingerprint = key.fingerprint if hashed else None
    policy = MaskPolicy(automatic, columns, fingerprint, as_numbers, is_judged=automatic)
    fields = {
        name: partial
        for name in sorted(hashed.difference(chosen))
        if (partial := _field_mask(name, stored, found, name in hidden))
        and partial.layout.attribute_column not in policy.hidden
    }
    return replace(policy, fields=fields)


def _field_mask(
    name: str, stored: MaskPolicy, found: ColumnMasks, is_due: bool
) -> FieldMask | None:
    """What a table has masked once stays masked, so a mask of fields can only leave fewer."""
    if name not in stored.hidden:
        return found.fields.get(name)
    earlier = stored.fields.get(name)
    return earlier.narrowed(found.fields.get(name)) if earlier and is_due else earlier


def reasons(policy: MaskPolicy, found: ColumnMasks, columns: Sequence[str]) -> Iterator[str]:
    """A line for each reason for which text lands in the clear, or is masked as a precaution."""
    kept = dict.fromkeys(policy.treated(Treatment.KEEP), "by the `keep` setting")
    lines: dict[str, list[str]] = defaultdict(list)
    for name in columns if policy.automatic else ():
        if name not in policy.hidden and (why := kept.get(name) or found.harmless.get(name)):
            lines[f"In the clear {why}"].append(name)
        elif name in policy.fields and policy.fields[name].is_by_value:
            lines["In the clear but for the values that may name someone"].append(name)
        elif name in policy.treated(Treatment.HASH) and name in found.unexplained:
            lines[f"Masked {found.unexplained[name]}"].append(name)
    yield from (f"{why}: {', '.join(names)}." for why, names in sorted(lines.items())[::-1])
    for name, mask in policy.fields.items():
        if not mask.is_by_value:
            shown = some(list(mask.clear), _FIELDS_SHOWN)
            yield f"In the clear as harmless fields of {name}: {shown}."


def require_key(policy: MaskPolicy, key: WorkspaceKey) -> None:
    if policy.key_fingerprint not in (None, key.fingerprint):
        raise LakeError(
            f"This table was masked with another key than {key.origin}. Point the `secret` "
            "setting at that key, or load into a new lake."
        )
