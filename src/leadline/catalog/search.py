"""Finds datasets and columns by the words that people type."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product

import sqlalchemy as sa

from leadline.catalog import listings, spellings
from leadline.catalog.search_index import (
    LABEL_MARK,
    LONGEST_WORD,
    OF_DATASETS,
    WITH_DOMAINS,
    IndexEntry,
    Rank,
    domain_word,
    entries,
    index,
    term_word,
)
from leadline.catalog.spellings import Words
from leadline.catalog.tables import findings, valid_in
from leadline.model.browsing import Hit, SearchFilter
from leadline.model.encoding import decoded
from leadline.model.loads import Lineage
from leadline.model.names import words

Condition = sa.ColumnElement[bool]
_Place = tuple[str, str | None]
"""A dataset, and perhaps a column of it."""

_MOST_WORDS = 16
_MOST_GUESSES = 20
_COMMON = 500
"""A word with so many entries is not worth listing them for."""
_LAST = "\U0010ffff"


@dataclass(frozen=True)
class Search:
    connection: sa.Connection
    only: SearchFilter
    lakes: Collection[str] = ()
    """Those that the user sees."""

    def hits(self, text: str, definitions: Mapping[str, str], limit: int, offset: int) -> list[Hit]:
        """What holds every word of `text`, or a word that starts so. The best come first.

        `definitions` are the terms'. Only where nothing is found are the words taken for typos.
        """
        typed = tuple(word[:LONGEST_WORD] for word in words(text)[:_MOST_WORDS])
        if text.strip() and not typed:
            return []
        terms = sorted(spellings.defined_terms(typed, definitions), key=lambda each: len(each[1]))
        by_term = [(*rest, term_word(term)) for term, rest in terms[:_MOST_GUESSES]]
        found = self._first(offset + limit, [*spellings.variants(typed), *by_term])
        found = found or self._first(offset + limit, self._corrected(typed))
        return self._with_copies(found[offset:])

    def _first(self, count: int, readings: Sequence[Words]) -> list[Hit]:
        """A lake's copy is a hit of its own only where its origin is none."""
        found: dict[_Place, Hit] = {}
        is_copy = entries.c.source.in_(self.lakes)
        for of_lakes in (False, True) if self.lakes else (False,):
            passed = set(self._copies(found.values())) if of_lakes else ()
            for query in (query for wanted in readings for query in self._queries(wanted)):
                streamed = query.where(is_copy if of_lakes else ~is_copy)
                streamed = streamed.execution_options(stream_results=True)
                with closing(self.connection.scalars(streamed)) as bodies:
                    for hit in (decoded(body, IndexEntry).hit for body in bodies):
                        if (place := (hit.dataset, hit.column)) not in passed:
                            found[place] = hit
                        if len(found) >= count:
                            return list(found.values())[:count]
        return list(found.values())

    def _queries(self, wanted: Words) -> Iterator[sa.Select[str]]:
        """Those for the best hits first. An entry may come several times."""
        only = self.only
        wanted += (domain_word(only.domain),) if only.domain else ()
        holders = {word: _some(self.connection, _starts(index.c.word, word)) for word in wanted}
        few = min([*holders.values(), self._of_sources], key=len)
        query = sa.select(entries.c.body).where(*_conditions(only, bool(wanted)))
        if not wanted:
            query = query.where(entries.c.entry.in_(few)) if len(few) < _COMMON else query
            yield query.order_by(entries.c.entry)
        elif few:
            query = query.join_from(index, entries, index.c.entry == entries.c.entry)
            query = query.where(index.c.entry.in_(few)) if len(few) < _COMMON else query
            query = query.order_by(index.c.word, index.c.rank, index.c.entry)
            counts = {word: len(some) for word, some in holders.items()}
            yield from map(query.where, _matches(wanted, counts, only))

    def _corrected(self, typed: Words) -> list[Words]:
        choices = (self._known({w}) or self._known(spellings.near_misses(w)) for w in typed)
        return [each for each in islice(product(*choices), _MOST_GUESSES) if each != typed]

    def _known(self, starts: Collection[str]) -> list[str]:
        """Those that begin a word of the chosen sources, the longest first."""
        if not starts:
            return []
        tried = sa.values(sa.column("word", sa.Text)).data([(each,) for each in starts]).cte()
        holders = sa.select(index.c.entry).where(
            index.c.word >= tried.c.word, index.c.word < tried.c.word + _LAST
        )
        if self.only.sources is not None:
            source = sa.select(entries.c.source).where(entries.c.entry == index.c.entry)
            holders = holders.where(source.scalar_subquery().in_(self.only.sources))
        known = self.connection.scalars(sa.select(tried.c.word).where(holders.exists()))
        return sorted(known, key=lambda word: (-len(word), word))

    def _with_copies(self, hits: list[Hit]) -> list[Hit]:
        copies: dict[_Place, list[str]] = defaultdict(list)
        for (table, _), origin in self._copies(hits).items():
            copies[origin].append(table)
        return [replace(hit, copies=tuple(sorted(copies[hit.dataset, hit.column]))) for hit in hits]

    def _copies(self, hits: Collection[Hit]) -> dict[_Place, _Place]:
        """The places in lakes that these are loaded into, each with its origin."""
        if not self.lakes:
            return {}
        origins = {(hit.dataset, hit.column) for hit in hits}
        outlines = listings.outlines.c
        query = sa.select(findings.c.body).where(
            findings.c.kind == Lineage.kind,
            findings.c.target.in_({dataset for dataset, _ in origins}),
            sa.exists().where(outlines.id == findings.c.dataset, outlines.source.in_(self.lakes)),
            valid_in(findings, None),
        )
        lineages = (decoded(body, Lineage) for body in self.connection.scalars(query))
        return {
            (each.dataset, next(iter(each.columns), None)): (each.origin, each.origin_column)
            for each in lineages
            if (each.origin, each.origin_column) in origins
            and bool(each.columns) == bool(each.origin_column)
        }

    @cached_property
    def _of_sources(self) -> Sequence[int]:
        """The entries that the filter's sources and kind allow, unless they are common."""
        outlines, only = listings.outlines.c, self.only
        datasets = sa.select(outlines.id).limit(_COMMON)
        if only.sources is not None:
            datasets = datasets.where(outlines.source.in_(only.sources))
        if only.kind not in (None, "column", "dataset"):
            datasets = datasets.where(outlines.kind == only.kind)
        query = sa.select(entries.c.entry).where(entries.c.dataset.in_(datasets))
        return self.connection.scalars(query.limit(_COMMON)).all()


def _conditions(only: SearchFilter, has_words: bool) -> Iterator[Condition]:
    if only.sources is not None:
        yield entries.c.source.in_(only.sources)
    if only.kind == "dataset":
        yield entries.c.kind != "column"
    elif only.kind is not None:
        yield entries.c.kind == only.kind
    if only.sensitive is not None and has_words:  # No index serves this, so words lead the plan.
        yield entries.c.sensitive.is_distinct_from(not only.sensitive)
    elif only.sensitive is not None:
        yield entries.c.sensitive == only.sensitive


def _matches(wanted: Words, counts: dict[str, int], only: SearchFilter) -> Iterator[Condition]:
    """Best first: the whole name, a word of a dataset's name, and then any word of its own."""
    yield (index.c.word == "".join(wanted)) & (index.c.rank <= Rank.COLUMN_NAME)
    typed = [word for word in wanted if word != domain_word(only.domain or "")]
    leads = sorted(typed or wanted, key=counts.__getitem__)
    if only.kind != "column":
        yield from (_led_by(OF_DATASETS, w, wanted, Rank.WORD_OF_DATASET_NAME) for w in leads)
    mark = WITH_DOMAINS if only.sensitive or only.domain else ""
    mark = mark if only.kind in (None, "column") else OF_DATASETS
    yield from (_led_by(mark, word, wanted, Rank.END_OF_A_WORD) for word in leads)
    if only.kind != "column":
        yield from (_led_by(OF_DATASETS, word, wanted, Rank.PLACE) for word in leads)


def _led_by(mark: str, lead: str, wanted: Words, worst: Rank) -> Condition:
    """Entries with `lead` as a word of their own, and the other words anywhere."""
    other = index.alias()
    others = (
        sa.exists().where(other.c.entry == index.c.entry, _starts(other.c.word, word))
        for word in wanted
        if word != lead
    )
    return sa.and_(_starts(index.c.word, lead, mark), index.c.rank <= worst, *others)


def _some(connection: sa.Connection, chosen: Condition) -> Sequence[int]:
    """All the entries, unless they are common. A search need look no further than the fewest."""
    return connection.scalars(sa.select(index.c.entry).where(chosen).limit(_COMMON)).all()


def _starts(column: sa.ColumnElement[str], word: str, mark: str = "") -> Condition:
    if word.startswith(LABEL_MARK):
        return column == mark + word
    return (column >= mark + word) & (column < mark + word + _LAST)
