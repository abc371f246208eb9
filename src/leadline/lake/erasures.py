"""A lake's list of erased people. Each has a receipt, and keyed hashes that loads honour.

It lies in the lake, so that it binds whoever loads it, and it is a stored format.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from leadline.lake.masking import Masker
from leadline.lake.suppression import (
    HashedIdentifiers,
    HashedKeys,
    IdentityColumns,
    Suppression,
    SuppressionRule,
)
from leadline.lake.tables.state import FORMAT_VERSION, OWN_FOLDER, decode, encode
from leadline.model.errors import NotFoundError
from leadline.model.graph import Edge
from leadline.model.loads import LakeError
from leadline.model.people import Receipt
from leadline.secrets.key import WorkspaceKey
from leadline.storage.folders import Folder

FOLDER = f"{OWN_FOLDER}/erasures"


@dataclass(frozen=True)
class Selector:
    """The rows of a dataset whose columns have certain values."""

    dataset: str
    columns: tuple[str, ...]
    hashes: frozenset[str] = field(repr=False)
    is_theirs: bool = True
    """Otherwise the rows are someone else's, and these columns are blanked in them."""


@dataclass(frozen=True, kw_only=True)
class Erasure:
    receipt: Receipt
    key_fingerprint: str = ""
    labels: frozenset[str] = field(default=frozenset(), repr=False)
    """Keyed hashes of the match and of the request, by which a second run knows this one."""
    selectors: tuple[Selector, ...] = ()
    identifiers: frozenset[str] = field(default=frozenset(), repr=False)
    tags: frozenset[int] = field(default=frozenset(), repr=False)
    kept: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The datasets that keep the person's rows, with the columns that are blanked in them."""
    identities: dict[str, IdentityColumns] = field(default_factory=dict)
    links: tuple[Edge, ...] = ()
    """Along these, rows that arrive later belong to rows that were erased."""
    belongings: tuple[Edge, ...] = ()
    """These lead to addresses and cards, which go too if only erased rows use them."""
    origins: dict[str, str] = field(default_factory=dict)
    """Each dataset's id by its location, since another catalog may name its source otherwise."""
    version: int = FORMAT_VERSION

    def including(self, *others: "Erasure") -> "Erasure":
        """With their hashes and links too."""
        every = (*others, self)
        return replace(
            self,
            labels=frozenset().union(*(each.labels for each in every)),
            selectors=tuple(dict.fromkeys(s for each in every for s in each.selectors)),
            identifiers=frozenset().union(*(each.identifiers for each in every)),
            tags=frozenset().union(*(each.tags for each in every)),
            identities={id_: found for each in every for id_, found in each.identities.items()},
            links=tuple(dict.fromkeys(edge for each in every for edge in each.links)),
            belongings=tuple(dict.fromkeys(edge for each in every for edge in each.belongings)),
            origins={origin: id_ for each in every for origin, id_ in each.origins.items()},
        )

    def renamed(self, ids: Mapping[str, str]) -> "Erasure":
        """With the ids that another catalog gives some of its datasets."""

        def edges(given: Iterable[Edge]) -> tuple[Edge, ...]:
            return tuple(
                replace(
                    e, dataset=ids.get(e.dataset, e.dataset), parent=ids.get(e.parent, e.parent)
                )
                for e in given
            )

        return replace(
            self,
            selectors=tuple(
                replace(s, dataset=ids.get(s.dataset, s.dataset)) for s in self.selectors
            ),
            kept={ids.get(id_, id_): columns for id_, columns in self.kept.items()},
            identities={ids.get(id_, id_): each for id_, each in self.identities.items()},
            links=edges(self.links),
            belongings=edges(self.belongings),
            origins={origin: ids.get(id_, id_) for origin, id_ in self.origins.items()},
        )


class ErasureList:
    def __init__(self, lake: Folder) -> None:
        self._folder = lake / FOLDER

    def all(self) -> list[Erasure]:
        """The latest first, lifted ones too."""
        found = (self._folder.read(name) for name, _ in self.listing())
        erasures = (decode(stored, Erasure) for stored in found if stored)
        return sorted(erasures, key=lambda each: each.receipt.started_at, reverse=True)

    def in_force(self, key: WorkspaceKey) -> list[Erasure]:
        erasures = [each for each in self.all() if not each.receipt.lifted_at]
        if any(each.key_fingerprint != key.fingerprint for each in erasures):
            raise LakeError(
                f"People were erased from this lake with another key than {key.origin}, and only "
                "that one keeps them out. Point the `secret` setting at it."
            )
        return erasures

    def listing(self) -> list[tuple[str, float]]:
        """The names and times of its files, which change whenever the list does."""
        entries = self._folder.entries()
        return sorted((each.name, each.modified) for each in entries if each.name.endswith(".json"))

    def save(self, erasure: Erasure) -> None:
        self._folder.write(f"{erasure.receipt.id}.json", encode(erasure))

    def find(self, id_: str) -> Erasure:
        known = {each.receipt.id: each for each in self.all()}
        if id_ not in known:
            raise NotFoundError.among("receipt", id_, known)
        return known[id_]

    def lift(self, id_: str, by: str) -> Receipt:
        """The hashes go, and the receipt stays."""
        receipt = self.find(id_).receipt
        if not receipt.lifted_at:
            receipt = replace(receipt, lifted_at=datetime.now(UTC), lifted_by=by)
            self.save(Erasure(receipt=receipt))
        return receipt


@dataclass(frozen=True)
class ErasuresInForce:
    """The list as one load or verification read it."""

    listed: ErasureList
    listing: list[tuple[str, float]]
    erasures: Sequence[Erasure]
    masker: Masker

    def suppression(self, dataset: str, origin: str, names: Mapping[str, str]) -> Suppression:
        return suppression_for(self.erasures, self.masker, dataset, origin, names)

    def require_current(self) -> None:
        if self.listed.listing() != self.listing:
            raise LakeError(
                "Someone was erased meanwhile, so the table was left as it was. Load again."
            )


def suppression_for(
    erasures: Sequence[Erasure],
    masker: Masker,
    dataset: str,
    origin: str,
    names: Mapping[str, str] | Collection[str] = (),
) -> Suppression:
    """What these erasures keep out of one dataset's table.

    `names` are the table's columns, which may differ from the source's in case, or its name for
    each of the source's.
    """
    ours = names if isinstance(names, Mapping) else {name.casefold(): name for name in names}

    def named(columns: Iterable[str]) -> tuple[str, ...]:
        return tuple(ours.get(name) or ours.get(name.casefold(), name) for name in columns)

    keys: dict[tuple[tuple[str, ...], tuple[str, ...] | None, bool], set[str]] = defaultdict(set)
    people: dict[tuple[str, ...] | None, list[Erasure]] = defaultdict(list)
    identity = None
    for erasure in erasures:
        id_ = erasure.origins.get(origin, dataset)
        kept = named(erasure.kept[id_]) if id_ in erasure.kept else None
        people[kept].append(erasure)
        identity = identity or erasure.identities.get(id_)
        for each in (each for each in erasure.selectors if each.dataset == id_):
            columns = named(each.columns)
            keys[columns, kept if each.is_theirs else columns, each.is_theirs] |= each.hashes
    rules = [SuppressionRule(HashedKeys.of(c, hashes), *how) for (c, *how), hashes in keys.items()]  # type: ignore[arg-type]
    if identity and identity.slots:
        rules += (
            SuppressionRule(_identifiers(some, masker), kept) for kept, some in people.items()
        )
    mentions = _identifiers(erasures, masker)
    return Suppression(
        masker, tuple(rules), identity or IdentityColumns(), mentions if mentions.hashes else None
    )


def _identifiers(erasures: Sequence[Erasure], masker: Masker) -> HashedIdentifiers:
    hashes = frozenset(each for erasure in erasures for each in erasure.identifiers)
    return HashedIdentifiers(masker, hashes, frozenset(t for e in erasures for t in e.tags))
