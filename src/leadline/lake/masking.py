"""Which columns are masked, and the keyed hash that replaces their values."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from hashlib import blake2b

import pyarrow as pa

from leadline.arrays.text import canonical_text
from leadline.lake.tables.state import Policy
from leadline.model.keys import Relationship
from leadline.model.loads import LakeError, Treatment
from leadline.model.reports import Report
from leadline.secrets.key import WorkspaceKey

Place = tuple[str, str]
"""A dataset's id and a column."""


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


def sensitive_columns(reports: Iterable[Report], named: Iterable[Place]) -> dict[str, set[str]]:
    """By dataset: sensitive and named columns, and all that relationships join to them."""
    joined: dict[Place, list[Place]] = defaultdict(list)
    waiting = list(named)
    for report in reports:
        waiting += ((report.id, c) for c in report.sensitive_columns)
        for link in report.all(Relationship):
            for ours, theirs in zip(link.columns, link.parent_columns, strict=True):
                joined[report.id, ours].append((link.parent, theirs))
                joined[link.parent, theirs].append((report.id, ours))
    found: dict[str, set[str]] = defaultdict(set)
    while waiting:
        dataset, column = place = waiting.pop()
        found[dataset].add(column)
        waiting += joined.pop(place, ())
    return found


def next_policy(
    stored: Policy,
    mask: bool,
    chosen: Mapping[str, Treatment],
    sensitive: Collection[str],
    key: WorkspaceKey,
) -> Policy:
    """The settings win over the stored policy, and that over what discovery found."""
    require_key(stored, key)
    automatic = mask or stored.automatic
    found = dict.fromkeys(sensitive if automatic else (), Treatment.HASH)
    columns = found | stored.columns | dict(chosen)
    hashes = Treatment.HASH in columns.values()
    return Policy(automatic, columns, key.fingerprint if hashes else None)


def require_key(policy: Policy, key: WorkspaceKey) -> None:
    if policy.key_fingerprint not in (None, key.fingerprint):
        raise LakeError(
            f"This table was masked with another key than {key.origin}. Point the `secret` "
            "setting at that key, or load into a new lake."
        )
