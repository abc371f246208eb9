"""References of several columns.

A composite key either identifies a thing, as an order and a line number do, or is an association
of things that live elsewhere. Tables about the same things hold each other's combinations without
referring to each other, so the model sees which kind a key is.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import log, prod

import numpy as np

from leadline.discovery.relationships import features
from leadline.discovery.relationships.forest import Features, Floats, Forest, Row, chance, stacked
from leadline.discovery.relationships.links import PROPOSAL, Link
from leadline.discovery.relationships.pairing import CompositeMatch, PairingIndex, matches
from leadline.discovery.relationships.single import Prove
from leadline.discovery.relationships.tables import (
    Key,
    SketchedColumn,
    SketchedTable,
    is_adjacent,
    labels,
)
from leadline.model.keys import InclusionProof

_PROOFS_PER_TABLE = 16
_BEYOND_CHANCE = 0.85
_OVERWHELMING = 10_000
_OF_PARTS = ("same_name", "names_key", "names_table", "like_table", "unexplained")
_OF_TABLES = ("table_names_parent", "parent_names_table", "same_columns")


class CompositeCandidates:
    def __init__(self, tables: Sequence[SketchedTable], known: Sequence[Link]) -> None:
        self._parents = {k.columns[0]: k.parent_columns[0] for k in known if len(k.columns) == 1}
        self._referrers = Counter(link.parent for link in known)
        self.matches: list[CompositeMatch] = []
        if any(table.composite_keys for table in tables):
            index, stated = PairingIndex(tables), {frozenset(k.columns) for k in known}
            found = {m.link: m for t in tables for m in matches(t, index, self._parents)}
            self.matches = [m for link, m in found.items() if frozenset(link.columns) not in stated]
        self._promise: dict[tuple[SketchedTable, Key], float] = defaultdict(float)
        for match in self.matches:
            rivals = match.link.child, match.link.parent_columns
            self._promise[rivals] = max(self._promise[rivals], match.promise)
        self._children = Counter(key for _, key in self._promise)

    def best(self, forest: Forest, prove: Prove) -> list[Link]:
        """Only those are proved that would be worth it if every row were found."""
        proofs: dict[CompositeMatch, InclusionProof | None] = {}
        asked: Counter[SketchedTable] = Counter()
        for match, _ in self._ranked(forest, dict.fromkeys(self.matches)):
            link = match.link
            asked[link.child] += 1
            if asked[link.child] <= _PROOFS_PER_TABLE:
                proof = None if link.columns[0].is_empty else prove(link.finding)
                if proof.found_rows if proof else match.is_named:
                    proofs[match] = proof
        chosen: dict[SketchedTable, list[Link]] = defaultdict(list)
        for match, score in self._ranked(forest, proofs):
            if not any(_is_variant(match.link, link) for link in chosen[match.link.child]):
                fit = "Each column is named like" if match.is_named else "Each column's values fit"
                reasons = (f"{fit} a part of the parent's key",)
                chosen[match.link.child].append(replace(match.link, score=score, reasons=reasons))
        return [link for own in chosen.values() for link in own]

    def is_to_association(self, link: Link) -> bool:
        """All parts of the key refer elsewhere, or it follows through time a thing that does."""
        key = link.parent_columns
        things = [part for part in key if not part.facts.is_time]
        referring = [part in self._parents for part in things]
        return any(referring) and (all(referring) or len(things) < len(key))

    def features(self, proofs: Mapping[CompositeMatch, InclusionProof | None]) -> Features:
        parts = [part for match in proofs for part in match.parts]
        names = features.by_names([p.child for p in parts], [p.parent for p in parts])
        firsts = np.cumsum([0, *(len(match.parts) for match in proofs)])[:-1]
        return {
            **stacked(map(self._described, proofs, proofs.values())),
            **{name: names[name][firsts] for name in _OF_TABLES},
            **{f"least_{name}": np.minimum.reduceat(names[name], firsts) for name in _OF_PARTS},
            **{f"most_{name}": np.maximum.reduceat(names[name], firsts) for name in _OF_PARTS},
        }

    def _described(self, match: CompositeMatch, proof: InclusionProof | None) -> Row:
        link = match.link
        child, parent, columns, key = link.child, link.parent, link.columns, link.parent_columns
        pairs, ours = list(zip(columns, key, strict=True)), {*labels(columns)}
        roles = {frozenset({*c.name.words} - {*k.name.words}) for c, k in pairs}
        homes = [(self._parents.get(c, c), self._parents.get(k, k)) for c, k in pairs]
        return {
            "width": len(key),
            "is_named": child.is_named,
            "parts_are_named": match.is_named,
            "one_role": len(roles) == 1,
            "margin": match.promise - self._promise[child, key],
            "is_adjacent": is_adjacent(columns),
            "key_is_primary": {*labels(key)} == {*parent.primary_key},
            "key_place": max(part.place for part in key) + 1 - len(key),
            "is_association": self.is_to_association(link),
            "key_names_tables": sum(map(_names_other_table, key)) / len(key),
            "key_refers": sum(part in self._parents for part in key) / len(key),
            "same_parents": sum(one is other for one, other in homes) / len(key),
            "refers_back": any(self._parents.get(part) in columns for part in key),
            "shares_key": link.shares_key,
            "in_key": len(ours & {*child.primary_key}) / len(key),
            "other_children": self._children[key] - 1,
            "single_referrers": self._referrers[parent],
            "child_is_copy": child.is_copy,
            "parent_columns": len(parent.columns) - 1,
            "parent_words": len(parent.title),
            **_by_values(link, proof),
        }

    def _ranked(
        self, forest: Forest, proofs: dict[CompositeMatch, InclusionProof | None]
    ) -> list[tuple[CompositeMatch, float]]:
        if not proofs:
            return []
        found = self.features(proofs)
        chances = np.maximum(
            chance(forest.log_odds(found)), _BEYOND_CHANCE * _is_beyond_chance(found)
        )
        scored = zip(proofs, chances.tolist(), strict=True)
        return sorted((pair for pair in scored if pair[1] > PROPOSAL), key=lambda pair: -pair[1])


def _is_beyond_chance(found: Features) -> Floats:
    """A table's only child holds thousands of its combinations, and no others.

    The databases of the fit are too small to teach how much that tells.
    """
    is_plain = found["key_is_primary"] * found["parts_are_named"] * (1 - found["shares_key"])
    is_only = (found["other_children"] == 0) & (found["refers_back"] == 0)
    is_telling = (found["share"] == 1) & (found["surprise"] > _OVERWHELMING)
    return np.where(is_only & is_telling, is_plain, 0)


def _names_other_table(part: SketchedColumn) -> bool:
    return part.names_own_table < 1 and part.table.conventions.names_a_table(part.name.subject)


def _by_values(link: Link, proof: InclusionProof | None) -> Row:
    """Without a proof, the best that one could show."""
    rows = max(link.parent.rows, 1)
    most = min(prod(c.facts.distinct for c in link.columns), link.child.rows, rows)
    found = proof.found_distinct if proof else most
    density = min(rows / max(prod(part.size for part in link.parent_columns), 1), 1.0)
    return {
        "share": proof.found_distinct / max(proof.distinct, 1) if proof else 1.0,
        "row_share": proof.found_rows / max(proof.rows, 1) if proof else 1.0,
        "found": found,
        "coverage": found / rows,
        "surprise": -found * log(density),
        "is_text": sum(part.facts.length > 0 for part in link.parent_columns) / len(link.columns),
    }


def _is_variant(link: Link, earlier: Link) -> bool:
    """It has the same columns, or swaps one of three or more for a lookalike."""
    ours, theirs = {*link.columns}, {*earlier.columns}
    is_swap = link.parent is earlier.parent and len(ours & theirs) >= max(len(ours) - 1, 2)
    return ours == theirs or is_swap
