"""What the rest of the schema says of each candidate, once all of them have been scored.

A database has its habits: `fk_soc` means the same table everywhere, `owner` is a user, and a few
tables are the parents of most others. So candidates vote on each other, by their scores. A link
that is declared, accepted or rejected votes with certainty.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import chain
from typing import Self

import numpy as np
import numpy.typing as npt

from leadline.discovery.relationships.candidates import Pair
from leadline.discovery.relationships.forest import Features, Floats, Places, numbered
from leadline.discovery.relationships.tables import SketchedColumn

NEVER = -12.0
"""The log odds of a candidate that is ruled out."""

_STATED_VOTES = 4
_FITS = 0.6

Groups = Places
"""For each candidate, the number of the group that it is in."""

_NAMES = ("name", "last_word", "first_word")
_AFFIXES = ("start", "end", "marking")


class Context:
    def __init__(self, groups: Mapping[str, Groups], sizes: Floats, stated: Floats) -> None:
        """`stated` is 1 for a link that is known, -1 for one that is rejected, and else 0."""
        self._groups, self._sizes, self._stated = groups, sizes, stated
        self._child, self._parent, self._home = groups["child"], groups["parent"], groups["home"]
        table, parent_table = groups["table"], groups["parent_table"]
        self._tables = _both(table, parent_table)
        pairings = np.concatenate([table * 2**31 + parent_table, parent_table * 2**31 + table])
        self._forwards, self._backwards = np.unique(pairings, return_inverse=True)[1].reshape(2, -1)
        self._share = 1 / np.bincount(self._child)[self._child]
        self._names = {name: groups[name] for name in _NAMES}
        self._affixes = {name: groups[name] for name in _AFFIXES}
        # All self-references vote together, and not each for its own table.
        target = np.where(table == parent_table, self._parent.max() + 1, self._parent)
        self._ballots = {name: _both(groups[name], target) for name in _NAMES}

    @classmethod
    def of(cls, pairs: Sequence[Pair], stated: Floats) -> Self:
        columns, places = numbered(chain.from_iterable(pairs))
        child, parent = places.reshape(-1, 2).T

        def by(trait: Callable[[SketchedColumn], Hashable]) -> Groups:
            return numbered([(column.table.home, trait(column)) for column in columns])[1][child]

        tables = numbered(column.table for column in columns)[1]
        groups = {
            "child": child,
            "parent": parent,
            "table": tables[child],
            "parent_table": tables[parent],
            "home": by(lambda _: None),
            "name": by(lambda c: (c.about or c.table, c.name.marking)),
            "last_word": by(lambda c: c.about[-1:] or c.table),
            "first_word": by(lambda c: c.about[:1] or c.table),
            "start": by(lambda c: c.name.words[:1]),
            "end": by(lambda c: c.name.words[-1:]),
            "marking": by(lambda c: (c.name.marking, c.native_type)),
        }
        return cls(groups, np.array([max(column.size, 1) for column in columns])[parent], stated)

    def among(self, kept: Places) -> Self:
        """With only some of the candidates to vote."""
        groups = {name: each[kept] for name, each in self._groups.items()}
        return type(self)(groups, self._sizes[kept], self._stated[kept])

    def features(self, log_odds: Floats) -> Features:
        odds = np.exp(np.where(self._stated, -NEVER * self._stated, log_odds))
        chance = odds / (1 + _total(self._child, odds))
        refers = _total(self._child, chance)
        votes = np.where(_total(self._child, np.abs(self._stated)), _STATED_VOTES, 1)
        children = _others(self._parent, chance)
        found = {
            "log_odds": log_odds,
            "margin": log_odds - self._best_rival(log_odds),
            "chance": chance,
            "children": children,
            "share_of_children": children / (_total(self._home, chance) + 1),
            "siblings": _others(self._tables, chance),
            "refers_back": np.bincount(self._forwards, chance, 2 * len(odds))[self._backwards],
            "key_refers": np.bincount(self._child, chance, self._parent.max() + 1)[self._parent],
        }
        for name, groups in self._names.items():
            voters = _total(groups, votes * self._share) - votes
            found[f"by_{name}"] = _others(self._ballots[name], votes * chance) / (voters + 1)
        found["namesakes"] = _total(self._names["name"], self._share) - 1
        signs = [np.sign(_others(ballots, self._stated)) for ballots in self._ballots.values()]
        found["by_stated"] = np.sum(signs, axis=0)
        for name, groups in self._affixes.items():
            voters = _total(groups, self._share) - 1
            found[f"by_{name}"] = (_total(groups, chance) - refers + 0.3) / (voters + 1)
        return {name: values.astype(np.float32) for name, values in found.items()}

    def precedents(self) -> Floats:
        """The least chance that stated links of the same name give it. One makes a proposal."""
        agreeing = _others(self._ballots["name"], self._stated)
        chances: Floats = (agreeing - 0.5) / (_total(self._names["name"], abs(self._stated)) + 0.5)
        return chances

    def pooled(self, shares: Floats, found: Floats) -> Features:
        """What the values of all columns of its name say. A share is NaN where there are none."""
        ballots, fits = self._ballots["name"], (shares > _FITS).astype(np.float32)
        most = np.zeros(ballots.max() + 1, np.float32)
        np.maximum.at(most, ballots, found * fits)
        fitting, failing = (
            _others(ballots, fits),
            _others(ballots, (shares <= _FITS) * np.float32(1)),
        )
        return {
            "namesakes_fit": fitting,
            "namesakes_fail": failing / (fitting + failing + 1),
            "namesakes_found": most[ballots],
            "namesakes_coverage": (most[ballots] / self._sizes).astype(np.float32),
        }

    def _best_rival(self, log_odds: Floats) -> Floats:
        best, second = np.full((2, self._child.max() + 1), NEVER, np.float32)
        np.maximum.at(best, self._child, log_odds)
        is_best = log_odds == best[self._child]
        is_alone = is_best & (_total(self._child, is_best) == 1)
        np.maximum.at(second, self._child[~is_alone], log_odds[~is_alone])
        rivals: Floats = np.where(is_alone, second[self._child], best[self._child])
        return rivals


def _both(one: Groups, other: Groups) -> Groups:
    return np.unique(one * (other.max() + 1) + other, return_inverse=True)[1]


def _total(groups: Groups, values: npt.ArrayLike) -> Floats:
    totals: Floats = np.bincount(groups, values).astype(np.float32)
    return totals[groups]


def _others(groups: Groups, values: Floats) -> Floats:
    return _total(groups, values) - values
