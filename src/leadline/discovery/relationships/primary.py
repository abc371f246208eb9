"""Chooses each table's primary key in the light of the whole schema.

A table's own rows prove which columns are unique, but in a small table a part of the key often is.
So wider keys compete with the proved ones, by their names, their references and their namesakes.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import chain, islice
from operator import and_

import numpy as np

from leadline.discovery import naming
from leadline.discovery.keys.plugin import rejected_keys
from leadline.discovery.naming import Words, mention
from leadline.discovery.relationships.forest import (
    Features,
    Forest,
    Model,
    Row,
    chance,
    numbered,
    of_each,
    stacked,
)
from leadline.discovery.relationships.links import LIKELY, Link
from leadline.discovery.relationships.stored import WIDEST_KEY
from leadline.discovery.relationships.tables import Key, SketchedColumn, SketchedTable, labels
from leadline.discovery.sketches import ValueKind
from leadline.model.datasets import ColumnType, DatasetKind
from leadline.model.findings import Status
from leadline.model.keys import PrimaryKey, UniqueKey

Choices = dict[SketchedTable, tuple[Key, float]]
"""Each table's likeliest key, and its chance."""

_POSSIBLE = 0.25
_UNKNOWN = -1.0
_MOST_ADDED = 8
_OF_ALL = (
    "marking",
    "identifier",
    "names_a_table",
    "in_title",
    "is_measure",
    "is_audit",
    "is_time",
)
"""The features of which the least and the most among a key's parts count."""


class KeyCandidates:
    def __init__(self, tables: Sequence[SketchedTable]) -> None:
        self._holders: dict[Words, set[SketchedTable]] = defaultdict(set)
        for table in tables:
            for words in table.spellings:
                self._holders[words].add(table)
        guesses = (table.key(table.first_guess) for table in tables if table.rows > 1)
        self._completes = Counter(part.name.words for key in guesses for part in key[1:])
        self._share_identified = sum(bool(t.identifiers) for t in tables) / max(len(tables), 1)
        is_wanted = any(f.plugin == "keys" for table in tables for f in table.report.findings)
        # An empty table has only names to go by, and one table's names are no convention.
        has_convention = sum(any(column.name.marking for column in t) for t in tables) > 1
        unstated = (t for t in tables if _is_open(t) and (is_wanted if t.rows else has_convention))
        self.keys = [key for table in unstated for key in _candidates(table)]
        self._afters = list(map(_after, self.keys))

    def by_names(self) -> Features:
        """Of the whole key, of its parts, and of the column that follows it."""
        widths = np.array(list(map(len, self.keys)))
        lasts, count = np.cumsum(widths) - 1, widths.sum()
        nexts = (
            after[0] if after else key[-1]
            for key, after in zip(self.keys, self._afters, strict=True)
        )
        columns = of_each(_as_part, chain(*self.keys, nexts))
        found = stacked(map(self._described, self.keys, self._afters))
        has_next = np.array(list(map(bool, self._afters)))
        for name, values in columns.items():
            found[f"last_{name}"] = values[lasts]
            found[f"next_{name}"] = np.where(has_next, values[count:], np.float32(_UNKNOWN))
            if name in _OF_ALL:
                found[f"least_{name}"] = np.minimum.reduceat(values[:count], lasts - widths + 1)
                found[f"most_{name}"] = np.maximum.reduceat(values[:count], lasts - widths + 1)
        return found

    def features(self, names: Forest) -> Features:
        """Those of names, their score among the table's candidates, and what the rows say."""
        found = self.by_names()
        log_odds = names.log_odds(found)
        tables, odds = numbered(key[0].table for key in self.keys)[1], np.exp(log_odds)
        found["named_log_odds"] = log_odds
        found["named_chance"] = (odds / np.bincount(tables, odds)[tables]).astype(np.float32)
        return found | stacked(map(self._by_values, self.keys, self._afters))

    def by_links(self, links: Sequence[Link] | None) -> Features:
        """`links` is None before any have been searched for."""
        refers: dict[SketchedColumn, float] = defaultdict(float)
        referrers: dict[SketchedTable, dict[SketchedColumn, float]] = defaultdict(dict)
        for link in links or ():
            for child, parent in zip(link.columns, link.parent_columns, strict=True):
                refers[child] = max(refers[child], link.score)
                own = referrers[parent.table]
                own[parent] = own.get(parent, 0) + link.score

        def described(key: Key, after: Key) -> Row:
            own = referrers[key[0].table]
            return {
                "least_refers": min([refers[part] for part in key]),
                "first_refers": refers[key[0]],
                "next_refers": refers[after[0]] if after else 0.0,
                "referrers": min([own.get(part, 0) for part in key]),
                "other_referrers": max([own[c] for c in own if c not in key], default=0),
            }

        if links is None:
            unknown = np.full(len(self.keys), _UNKNOWN, np.float32)
            return dict.fromkeys(described(self.keys[0], ()), unknown)
        return stacked(map(described, self.keys, self._afters))

    def chooser(self, model: Model) -> Callable[[Sequence[Link] | None], Choices]:
        """Keys are chosen twice, before the links are known and after."""
        if not self.keys:
            return lambda _: {}
        own = self.features(model["key_names"])

        def best(links: Sequence[Link] | None) -> Choices:
            chances = chance(model["keys"].log_odds(own | self.by_links(links))).tolist()
            found: Choices = {}
            for key, likely in zip(self.keys, chances, strict=True):
                if likely > found.get(key[0].table, ((), 0.0))[1]:
                    found[key[0].table] = key, likely
            return found

        return best

    def _described(self, key: Key, after: Key) -> Row:
        table, first, last = key[0].table, key[0], key[-1]
        identifiers = [
            c.names_own_table * c.name.marking for c in table.identifiers if c not in key
        ]
        holders = [self._holders[part.name.words] for part in key]
        next_holders = self._holders[after[0].name.words] if after else set()
        subjects = _subjects(key)
        says_title = mention(subjects, table.title)
        return {
            "width": len(key),
            "is_named": table.is_named,
            "place": first.place,
            "skipped": last.place + 1 - first.place - len(key),
            "other_columns": len(table.columns) - len(key),
            "other_identifier": max(identifiers, default=0.0),
            "says_title": says_title,
            "next_says_title": mention(subjects + _subjects(after), table.title) - says_title,
            "namesakes": len(reduce(and_, holders)),
            "pair_namesakes": len(holders[-1] & next_holders),
            "share_identified": self._share_identified,
        }

    def _by_values(self, key: Key, after: Key) -> Row:
        table, last, own = key[0].table, key[-1], frozenset(labels(key))
        within = [len(each) for each in table.proved_keys if own.issuperset(labels(each))]
        return {
            "rows": table.rows,
            "is_first_guess": own == {*table.first_guess},
            "merit": table.merits.get(own, 0.0),
            "beyond_unique": len(key) - min(within, default=len(key)),
            "is_counter": len(key) == 1 and table.rows > 1 and last.is_counter,
            "longest": max([part.facts.length for part in key]),
            "spaces": max([part.facts.spaces for part in key]),
            "last_distinct": last.facts.distinct / max(table.rows, 1),
            "next_filled": bool(after) and after[0].is_filled,
            "completes_keys": self._completes[last.name.words]
            - (last.label in table.first_guess[1:]),
            "next_completes_keys": self._completes[after[0].name.words] if after else 0,
        }


def _as_part(column: SketchedColumn) -> Row:
    name, conventions = column.name, column.table.conventions
    return {
        "marking": name.marking,
        "identifier": column.names_own_table * name.marking,
        "names_a_table": _names_a_table(column),
        "in_title": mention(column.table.title, column.about),
        "is_ordinal": not naming.ORDINALS.isdisjoint(name.subject[-1:]),
        "is_measure": name.is_measure or column.type in (ColumnType.FLOAT, ColumnType.BOOLEAN),
        "is_tag": name.has(naming.TAGS),
        "is_language": name.has(naming.LANGUAGES),
        "is_audit": name.has(naming.AUDIT),
        "is_time": column.type.is_temporal * (1 + name.has(naming.BEGINNINGS)),
        "is_text": column.type is ColumnType.TEXT,
        "leads_tables": conventions.tables_led_by[name.words] / len(conventions.titles),
    }


def _after(key: Key) -> Key:
    """The column that follows it, if any."""
    return tuple(islice(key[0].table, key[-1].place + 1, key[-1].place + 2))


def _subjects(columns: Key) -> Words:
    return tuple(word for column in columns for word in column.name.subject)


def adopt(choices: Choices) -> None:
    """Where its rows suggested no key, a table gets one only if the names speak for it."""
    for table, (key, likely) in choices.items():
        is_named = all(c.name.marking or c.names_own_table or _names_a_table(c) for c in key)
        is_clear = (likely > _POSSIBLE and is_named) if table.rows else likely > LIKELY
        table.adopt_key(labels(key) if is_clear or table.report.primary_key else table.first_guess)


def _names_a_table(column: SketchedColumn) -> bool:
    return column.table.conventions.names_a_table(column.about)


def revised_keys(choices: Choices, links: Sequence[Link]) -> Iterator[PrimaryKey]:
    """Findings for those that differ from what the table's own rows suggested."""
    referred = {frozenset(link.parent_columns) for link in links}
    referring = {column for link in links for column in link.columns}
    for table, (_, likely) in choices.items():
        key = table.key(table.primary_key)
        if not key or {*table.primary_key} == {*(table.report.primary_key or ())}:
            continue
        if table.rows and not any({*proved} <= {*key} for proved in table.proved_keys):
            continue
        said = {
            f"No value repeats in all {table.rows:,} rows": table.rows,
            "Not proved: the table has no rows, so only its names speak for it": not table.rows,
            "Other tables refer to it": frozenset(key) in referred,
            "The table links the things that these columns refer to": key[1:]
            and referring.issuperset(key),
            "It leads the table": key[-1].place < len(key),
        }
        yield PrimaryKey(
            dataset=table.id,
            columns=table.primary_key,
            score=round(max(likely, 0.51), 3),
            proved=table.rows > 0,
            evidence=tuple(sentence for sentence, holds in said.items() if holds),
        )


def _is_open(table: SketchedTable) -> bool:
    """Nobody has stated its key, and there is something to go by."""
    key = table.report.one(PrimaryKey)
    if key and key.status is not Status.INFERRED:
        return False
    return bool(table.rows) or (
        table.is_named and table.report.dataset.kind is not DatasetKind.VIEW
    )


def _candidates(table: SketchedTable) -> list[Key]:
    refused = rejected_keys(table.report, PrimaryKey) | rejected_keys(table.report, UniqueKey)
    proved = [key for key in table.proved_keys if frozenset(labels(key)) not in refused]
    found = _wider(table, proved) if table.rows else _by_names(table)
    ordered = (tuple(sorted(set(key), key=lambda part: part.place)) for key in found if key)
    return [key for key in dict.fromkeys(ordered) if frozenset(labels(key)) not in refused]


def _wider(table: SketchedTable, proved: Sequence[Key]) -> Iterator[Key]:
    """Whatever includes a proved key, and holds no null, is a key too."""
    yield from proved
    filled = [c for c in table.referable if c.is_filled and c.facts.kind is not ValueKind.FLAG]
    for width in range(2, min(WIDEST_KEY, len(filled)) + 1):
        if any({*key} <= {*filled[:width]} for key in proved):
            yield tuple(filled[:width])
    if (guess := table.key(table.first_guess)) in proved and not _is_surrogate(guess):
        yield from ((*guess, column) for column in filled[:_MOST_ADDED])


def _is_surrogate(key: Key) -> bool:
    return len(key) == 1 and key[0].names_own_table == 1 and key[0].is_counter


def _by_names(table: SketchedTable) -> Iterator[Key]:
    columns = table.referable
    yield from ((column,) for column in (*columns[:2], *table.identifiers))
    widest = 2 if table.identifiers[:1] == columns[:1] else WIDEST_KEY
    yield from (tuple(columns[:width]) for width in range(2, widest + 1))
    yield tuple(column for column in columns if column.name.marking)[:2]
