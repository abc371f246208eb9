"""Finds the rows of erased people that have reached a source since their erasure.

A new order names its customer, whose key is among the hashes. Its lines name only the order. So
before a load, the keys of the tables above those that it loads are read and hashed. Hashes cannot
be sent to a database, so that is a pass over those columns.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from leadline.lake.erasures import Erasure, Selector, suppression_for
from leadline.lake.masking import Masker
from leadline.lake.suppression import Suppression
from leadline.model.graph import Edge, RelationshipGraph
from leadline.person.erasure import hashed, routes
from leadline.person.ownership import Ownership
from leadline.person.rows import comparable, spellings
from leadline.person.tables import Key, SourceTable, keys_in, selecting

Tables = Callable[[str], SourceTable | None]


def brought_up_to_date(
    erasures: Sequence[Erasure],
    known: Ownership,
    tables: Tables,
    masker: Masker,
    loading: Collection[str],
) -> list[Erasure]:
    """One erasure for all those that keep the same tables, with today's links and rows too."""
    alike: dict[str, list[Erasure]] = defaultdict(list)
    for each in erasures:
        alike[repr(sorted(each.kept.items()))].append(each)
    today = Erasure(receipt=erasures[0].receipt, **routes(known))  # type: ignore[arg-type]
    merged = (replace(today, kept=some[0].kept).including(*some) for some in alike.values())
    return [_Arrivals(each, known, tables, masker).follow(loading) for each in merged]


class _Arrivals:
    def __init__(self, erasure: Erasure, known: Ownership, tables: Tables, masker: Masker) -> None:
        self._erasure, self._known, self._tables, self._masker = erasure, known, tables, masker

    def follow(self, loading: Collection[str]) -> Erasure:
        links, belongings = self._erasure.links, self._erasure.belongings
        # A table depends on its parents, and an address on the rows that use it.
        users = (Edge(edge.parent, edge.dataset) for edge in belongings)
        needed = set(RelationshipGraph([*links, *users]).ancestors(loading))
        down, up = defaultdict(list), defaultdict(list)
        for edge in (edge for edge in links if edge.dataset in needed):
            down[edge.parent].append(edge)
        for edge in (edge for edge in belongings if edge.parent in needed):
            up[edge.dataset].append(edge)
        graph = RelationshipGraph(links)
        waiting = down.keys() | up.keys()
        while waiting:
            id_ = min(waiting, key=lambda each: (len(graph.ancestors([each])), each))
            waiting.remove(id_)
            found = self._read(id_, down[id_], up[id_])
            changed = {selector.dataset for selector in found if self._add(selector)}
            waiting |= {each for each in changed if down[each] or up[each]}
        return self._erasure

    def _suppression(self, table: SourceTable) -> Suppression:
        return suppression_for([self._erasure], self._masker, table.report.id, table.origin)

    def _read(self, id_: str, down: list[Edge], up: list[Edge]) -> Iterator[Selector]:
        if not (table := self._tables(id_)) or not (suppression := self._suppression(table)).rules:
            return
        wanted = {*(c for e in down for c in e.parent_columns), *(c for e in up for c in e.columns)}
        columns = [c for c in table.columns if c in wanted | suppression.deciding_columns]
        theirs = [batch.filter(suppression.theirs(batch)) for batch in table.batches(columns)]
        for edge in down:
            keys = spellings(self._known, edge, _keys(theirs, edge.parent_columns))
            selected, values = selecting(edge, keys)
            yield Selector(edge.dataset, selected, hashed(self._masker, values))
        for edge in up:
            held = self._held(edge.parent, edge.parent_columns)
            keys = {k for k in _keys(theirs, edge.columns) if not hashed(self._masker, [k]) <= held}
            shared = set(map(comparable, self._used_by_others(edge.parent, keys) if keys else ()))
            alone = (key for key in keys if comparable(key) not in shared)
            yield Selector(edge.parent, edge.parent_columns, hashed(self._masker, alone))

    def _used_by_others(self, belonging: str, keys: set[Key]) -> Iterator[Key]:
        for edge in (edge for edge in self._erasure.belongings if edge.parent == belonging):
            if table := self._tables(edge.dataset):
                suppression = self._suppression(table)
                batches = table.having(*selecting(edge, keys))
                yield from _keys([b.filter(~suppression.theirs(b)) for b in batches], edge.columns)

    def _held(self, dataset: str, columns: tuple[str, ...]) -> set[str]:
        same = (s for s in self._erasure.selectors if (s.dataset, s.columns) == (dataset, columns))
        return {each for selector in same if selector.is_theirs for each in selector.hashes}

    def _add(self, selector: Selector) -> bool:
        if is_new := not selector.hashes <= self._held(selector.dataset, selector.columns):
            self._erasure = replace(self._erasure, selectors=(*self._erasure.selectors, selector))
        return is_new


def _keys(batches: Sequence[pa.RecordBatch], columns: Sequence[str]) -> set[Key]:
    whole = (batch for batch in batches if set(columns) <= set(batch.schema.names))
    return {key for batch in whole for key in keys_in(batch, columns) if None not in key}
