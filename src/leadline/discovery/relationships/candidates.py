"""Finds the few columns that a column may refer to, through indexes of values and of names."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain, product

import numpy as np

from leadline.discovery import naming
from leadline.discovery.naming import Words
from leadline.discovery.relationships.tables import SketchedColumn
from leadline.discovery.sketches import ValueKind

_PER_VALUE = 10
_BY_VALUES = 8
_BY_NAME = 8
_CROWD = 64
FEW_VALUES = 6
_HUBS = 3
_LEAST_SHARE = 0.25
_CODES = (ValueKind.TEXT, ValueKind.WHOLE)

Pair = tuple[SketchedColumn, SketchedColumn]
"""A column, and one that it may refer to."""


class CandidateIndex:
    def __init__(
        self,
        children: Sequence[SketchedColumn],
        targets: Sequence[SketchedColumn],
        stated: Iterable[Pair],
    ) -> None:
        self._by_values = ValueIndex(children, targets)
        self._by_name = _NameIndex(targets, stated)
        self._hubs = _hubs(children, targets)
        self._has_one_home = len({target.table.home for target in targets}) < 2
        by_size = sorted(children, key=lambda child: child.facts.distinct)
        self._richest = {
            (c.table.home, c.about): c for c in by_size if c.about and not c.is_primary
        }

    def of(self, child: SketchedColumn) -> list[SketchedColumn]:
        table, facts = child.table, child.facts
        # A few numbers that dozens of tables hold point at none of them.
        is_few = facts.kind is ValueKind.WHOLE and facts.distinct < FEW_VALUES
        is_common = is_few and self.holders(child) > _PER_VALUE
        is_plain_counter = child.is_primary and facts.is_counter and facts.density == 1
        may_refer = child.name.marking or not (child.is_empty or child.name.is_measure)
        found = chain(
            self._by_name.near(child) if table.is_named else (),
            () if is_plain_counter or (is_common and table.is_named) else self._by_values.of(child),
            self._of_namesake(child) if may_refer else (),
            self._hubs[table.home] if may_refer and not child.is_primary else (),
            table.single_keys[:2] if may_refer or child.name.has(naming.HIERARCHY) else (),
        )
        alike = [t for t in dict.fromkeys(found) if _may_meet(child, t)]
        if self._has_one_home:
            return alike
        # Where schemas are copies of each other, a reference stays in its own.
        at_home = {(t.table.name, t.label) for t in alike if t.table.home == table.home}
        return [
            t for t in alike if t.table.home == table.home or (t.table.name, t.label) not in at_home
        ]

    def _of_namesake(self, child: SketchedColumn) -> list[SketchedColumn]:
        """Where its own values say little, those of a column of the same name may say more."""
        richest = self._richest.get((child.table.home, child.about), child)
        is_richer = richest.facts.distinct > max(child.facts.distinct, _HUBS)
        return self._by_values.of(richest)[:_HUBS] if is_richer else []

    def holders(self, child: SketchedColumn) -> int:
        """How many keys hold even the rarest of its values."""
        return self._by_values.fewest_holders(child)


class ValueIndex:
    """For each value, the smallest columns that hold it.

    Every counter holds the low numbers. Those that end just above a child's values fit it best.
    """

    def __init__(
        self, children: Sequence[SketchedColumn], targets: Sequence[SketchedColumn]
    ) -> None:
        small = (target for target in targets if not target.values.bitmap)
        self._targets = sorted(small, key=lambda t: (not t.is_primary, t.facts.distinct))
        hashes = [target.values.hashes for target in self._targets]
        owners = np.repeat(np.arange(len(hashes)), list(map(len, hashes)))
        flat = np.concatenate([np.zeros(0, np.uint32), *hashes])
        order = np.argsort(flat, kind="stable")
        self._hashes, self._owners = flat[order], owners[order]
        # Many columns hold the same few values, so the answers are kept by sample.
        self._found: dict[tuple[frozenset[int], int], list[SketchedColumn]] = {}
        self._holders: dict[frozenset[int], int] = {}
        filled = [child for child in children if not child.is_empty]
        self._in_large = _found_in_large(filled, [t for t in targets if t.values.bitmap])

    def of(self, child: SketchedColumn) -> list[SketchedColumn]:
        if child.is_empty:
            return []
        if (values := (child.values.sample_set, child.facts.distinct)) not in self._found:
            self._found[values] = self._search(child)
        return [*self._found[values], *self._in_large.get(child, ())]

    def _search(self, child: SketchedColumn) -> list[SketchedColumn]:
        sample = child.values.sample
        starts, ends = (self._hashes.searchsorted(sample, side) for side in ("left", "right"))
        places = starts[:, None] + np.arange(_PER_VALUE)
        owners = self._owners[places[places < ends[:, None]]]
        held = (self._targets[owner] for owner in sorted(set(owners.tolist())))
        shares = {
            target: len(target.values.hash_set & child.values.sample_set) / len(sample)
            for target in held
            if target.size >= _LEAST_SHARE * child.facts.distinct
        }
        return _best(shares)

    def fewest_holders(self, child: SketchedColumn) -> int:
        if child.is_empty:
            return 0
        if (values := child.values.sample_set) not in self._holders:
            sample, find = child.values.sample, self._hashes.searchsorted
            counts = (find(sample, "right") - find(sample, "left")).tolist()
            self._holders[values] = min(filter(None, counts), default=0)
        return self._holders[values]


def _found_in_large(
    children: Sequence[SketchedColumn], targets: Sequence[SketchedColumn]
) -> dict[SketchedColumn, list[SketchedColumn]]:
    """Asks each large column's bitmap about the samples of all children in one step."""
    if not children or not targets:
        return {}
    samples = [child.values.sample for child in children]
    hashes, starts = np.concatenate(samples), np.cumsum([0, *map(len, samples[:-1])])
    shares: dict[SketchedColumn, dict[SketchedColumn, float]] = defaultdict(dict)
    for target in targets:
        known = target.values.covers(hashes)
        asked = np.add.reduceat(known, starts, dtype=np.int64)
        hits = np.add.reduceat(target.values.holds(hashes) & known, starts, dtype=np.int64)
        chance = target.values.false_rate
        share = (hits / np.maximum(asked, 1) - chance) / (1 - chance) / target.table.share_read
        for place in np.flatnonzero((share >= _LEAST_SHARE) | (asked == 0)).tolist():
            if _is_alike(children[place], target):
                shares[children[place]][target] = min(share[place], 1.0) if asked[place] else 1.0
    return {child: _best(found) for child, found in shares.items()}


def _best(shares: dict[SketchedColumn, float]) -> list[SketchedColumn]:
    likely = (
        target
        for target, share in shares.items()
        if share >= _LEAST_SHARE * target.table.share_read
    )
    ranks = {t: (-round(shares[t], 1), not t.is_primary, t.size) for t in likely}
    return sorted(ranks, key=ranks.__getitem__)[:_BY_VALUES]


def _is_alike(child: SketchedColumn, target: SketchedColumn) -> bool:
    """A bitmap errs, so the values must at least be of the right size."""
    ours, theirs = child.facts, target.facts
    if ours.kind is theirs.kind is ValueKind.TEXT:
        return theirs.length / 2 <= ours.length <= theirs.length * 2
    return ours.kind is not theirs.kind or (ours.low <= theirs.high and theirs.low <= ours.high)


def _may_meet(child: SketchedColumn, target: SketchedColumn) -> bool:
    """Codes may be all digits in one column and not in another."""
    if child.label == target.label and child.table.name == target.table.name:
        # Tables of one name in two places each number their own rows.
        is_own_number = child.is_primary and child.facts.kind is ValueKind.WHOLE
        return child.table is not target.table and not is_own_number
    if child.is_empty or target.is_empty:
        return child.type is target.type or child.type.is_temporal == target.type.is_temporal
    ours, theirs = child.facts.kind, target.facts.kind
    return ours is theirs or (ours in _CODES and theirs in _CODES)


def _hubs(
    children: Sequence[SketchedColumn], targets: Sequence[SketchedColumn]
) -> dict[str, list[SketchedColumn]]:
    """By schema, the keys of the tables that most columns name. Any role may be one of theirs."""
    named = Counter((c.table.home, c.about[-1:]) for c in children if not c.is_primary)
    votes = {t: named[t.table.home, t.table.title] for t in targets if t.is_primary}
    hubs: dict[str, list[SketchedColumn]] = defaultdict(list)
    for target in sorted(votes, key=lambda target: -votes[target]):
        if votes[target] > _HUBS > len(hubs[target.table.home]):
            hubs[target.table.home].append(target)
    return hubs


class _NameIndex:
    """Each key is listed for its own schema, and under "" for the whole catalog."""

    def __init__(self, targets: Iterable[SketchedColumn], stated: Iterable[Pair]) -> None:
        self._postings: dict[tuple[str, str], dict[SketchedColumn, None]] = defaultdict(dict)
        for target in targets:
            table = target.table
            leads = target.label in table.primary_key or not target.place
            self._add(target, _terms(target.alias) if leads else _whole(target.alias))
            if leads:
                self._add(target, _terms(table.title) | _whole([w[0] for w in table.title]))
            elif target.name.marking or target.name.has(naming.LOOKUPS):
                self._add(target, _whole(table.title))
            if leads and not naming.ANY_PEOPLE.isdisjoint(table.title[-1:]):
                self._add(target, {"people"})
        for child, target in stated:
            self._add(target, _whole(child.about) | {f"={word}" for word in child.about})
        self._terms = {term for _, term in self._postings}
        self._most_voted = cache(self._vote)

    def near(self, child: SketchedColumn) -> list[SketchedColumn]:
        name, title, home = child.name, child.table.title, child.table.home
        terms = _asked_terms(child.about, name.subject) | _whole((*title, *child.about))
        if child.is_primary or name.has(naming.KIN) or not name.subject:
            terms |= {f"={''.join(title[:end])}" for end in range(1, len(title))}
        found = self._most_voted(home, frozenset(terms & self._terms))
        if name.has(naming.ROLES) or name.has(naming.PEOPLE) or name.words[-1:] == ("uid",):
            people = self._postings.get((home, "people")) or self._postings.get(("", "people"), {})
            return found + sorted(people, key=lambda key: len(key.table.title))[: 2 * _HUBS]
        return found

    def _vote(self, home: str, terms: frozenset[str]) -> list[SketchedColumn]:
        """Rare terms count most, and one that a crowd shares is passed over."""
        votes: dict[SketchedColumn, float] = defaultdict(float)
        for term in product(("", home), sorted(terms)):
            if len(posting := self._postings.get(term, ())) <= _CROWD:
                for target in posting:
                    votes[target] += 1 / len(posting)
        return sorted(votes, key=lambda t: (-votes[t], len(t.table.title)))[:_BY_NAME]

    def _add(self, target: SketchedColumn, terms: Iterable[str]) -> None:
        for term in product(("", target.table.home), terms):
            self._postings[term][target] = None


def _whole(words: Sequence[str]) -> set[str]:
    return {f"={''.join(words)}"} if any(words) else set()


@lru_cache(maxsize=16384)
def _asked_terms(about: Words, subject: Words) -> set[str]:
    endings = {f"={''.join(about[start:])}" for start in range(len(about))}
    return _terms(about) | _whole(subject) | endings


@lru_cache(maxsize=16384)
def _terms(words: Words) -> set[str]:
    """The whole, each word, and the beginnings by which its abbreviations are found."""
    terms = _whole(words)
    for word in words:
        terms.add(f"+{word}")
        if len(word) > 2 and not word.isdigit():
            consonants = "".join(letter for letter in word[1:] if letter not in "aeiou")
            terms |= {f"{word[:3]}*", f"{word[0]}{consonants[:2]}~"}
    return terms
