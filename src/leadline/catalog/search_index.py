"""The words under which each dataset and column is found.

Every word lies in one ordered index with its rank, so the best hits are the first ones read,
however large the catalog is. It works alike on SQLite and PostgreSQL.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import sqlalchemy as sa

from leadline.catalog.database import insert_rows
from leadline.catalog.reading import reports_in_batches
from leadline.catalog.tables import metadata
from leadline.model.browsing import Hit
from leadline.model.curation import Description, Owner, Term
from leadline.model.datasets import Dataset
from leadline.model.domains import DomainMatch
from leadline.model.encoding import encoded
from leadline.model.names import words
from leadline.model.reports import Report

NEEDED_KINDS = (Description, DomainMatch, Owner, Term)
LONGEST_WORD = 60
LABEL_MARK = "#"
"""Before the whole name of a domain. Twice, before that of a term."""
OF_DATASETS, WITH_DOMAINS = "@", "!"
"""Under these marks the words of some entries stand again, so that a filter skips all others."""
_SHORTEST_ENDING = 3
_MOST_WORDS_OF_FILES = 5000
_NO_NAME = re.compile(r"[^/=]+=[^/]*/|[0-9a-f]{8}[0-9a-f-]{24,}")
"""A folder such as `city=Oslo` holds a source value, and a random id holds no word."""

entries = sa.Table(
    "search_entries",
    metadata,
    sa.Column("entry", sa.Integer, primary_key=True),
    sa.Column("dataset", sa.Text, nullable=False, index=True),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("sensitive", sa.Boolean, nullable=False, index=True),
    sa.Column("body", sa.Text, nullable=False),
)
index = sa.Table(
    "search_words",
    metadata,
    sa.Column("entry", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column(
        "word", sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), primary_key=True
    ),
    sa.Column("rank", sa.Integer, nullable=False),
    sa.Index("ix_search_words_word", "word", "rank", "entry"),
    sqlite_with_rowid=False,
)


class Rank(IntEnum):
    DATASET_NAME = 0
    COLUMN_NAME = 1
    WORD_OF_DATASET_NAME = 2
    LABEL = 3
    WORD_OF_COLUMN_NAME = 4
    DESCRIPTION = 5
    END_OF_A_WORD = 6
    PLACE = 7
    """A dataset's source, folder or files."""
    CONTEXT = 8
    """Where a column lies. Such a word narrows a search, and finds nothing by itself."""


@dataclass(frozen=True)
class IndexEntry:
    hit: Hit
    name: str
    domains: tuple[str, ...]
    words_of_files: tuple[str, ...] = ()

    def ranked_words(self) -> dict[str, Rank]:
        hit, own = self.hit, words(self.name)
        is_column = hit.column is not None
        endings = (
            w[n:] for w in own for n in range(1, len(w[:LONGEST_WORD]) - _SHORTEST_ENDING + 1)
        )
        run_together = ("".join(own[n:]) for n in range(1, len(own) - 1))
        marked = [*map(domain_word, self.domains), *map(term_word, hit.labels[len(self.domains) :])]
        ranked: dict[Rank, Iterable[str]] = {
            Rank.COLUMN_NAME if is_column else Rank.DATASET_NAME: ["".join(own)],
            Rank.WORD_OF_COLUMN_NAME if is_column else Rank.WORD_OF_DATASET_NAME: [
                *own,
                *run_together,
            ],
            Rank.LABEL: [*(word for label in hit.labels for word in _both_ways(label)), *marked],
            Rank.DESCRIPTION: [*words(hit.description), *_both_ways(hit.owner)],
            Rank.END_OF_A_WORD: endings,
            Rank.CONTEXT if is_column else Rank.PLACE: [*words(hit.dataset), *self.words_of_files],
        }
        worst_first = sorted(ranked, reverse=True)
        plain = {word[:LONGEST_WORD]: rank for rank in worst_first for word in ranked[rank]}
        marks = [OF_DATASETS] * (not is_column) + [WITH_DOMAINS] * bool(self.domains)
        return plain | {m + w: r for m in marks for w, r in plain.items() if r < Rank.CONTEXT}


def domain_word(name: str) -> str:
    return (LABEL_MARK + name)[:LONGEST_WORD]


def term_word(name: str) -> str:
    return domain_word(LABEL_MARK + name)


def refresh(connection: sa.Connection, datasets: Sequence[str]) -> None:
    """Runs in the transaction that changed, or removed, these datasets."""
    for ids, reports in reports_in_batches(connection, datasets, NEEDED_KINDS):
        _refresh(connection, ids, reports)


def _refresh(connection: sa.Connection, ids: Sequence[str], reports: list[Report]) -> None:
    rows = connection.execute(entries.select().where(entries.c.dataset.in_(ids)))
    stored = {row.body: row.entry for row in rows}
    wanted = {
        encoded(entry): (report.dataset.source, entry)
        for report in reports
        for entry in _entries(report)
    }
    if gone := [{"gone": entry} for body, entry in stored.items() if body not in wanted]:
        for table in (index, entries):
            connection.execute(table.delete().where(table.c.entry == sa.bindparam("gone")), gone)
    if new := {body: entry for body, entry in wanted.items() if body not in stored}:
        _insert(connection, new)


def _insert(connection: sa.Connection, new: dict[str, tuple[str, IndexEntry]]) -> None:
    last = connection.scalar(sa.select(sa.func.max(entries.c.entry))) or 0
    rows, words_of_rows = [], []
    for number, (body, (source, entry)) in enumerate(new.items(), last + 1):
        hit = entry.hit
        facts = {"dataset": hit.dataset, "kind": hit.kind, "sensitive": hit.sensitive}
        rows.append({"entry": number, "source": source, "body": body, **facts})
        ranked = entry.ranked_words().items()
        words_of_rows += [{"entry": number, "word": word, "rank": int(r)} for word, r in ranked]
    insert_rows(connection, entries, rows)
    insert_rows(connection, index, words_of_rows)


def _entries(report: Report) -> Iterator[IndexEntry]:
    dataset = report.dataset
    subjects = [(None, dataset.comment), *((c.name, c.comment) for c in dataset.columns)]
    for column, comment in subjects:
        found = report.about(DomainMatch, column)
        domains = tuple(domain.name for domain in found)
        written = (description.text for description in report.about(Description, column))
        hit = Hit(
            dataset=dataset.id,
            column=column,
            kind=dataset.kind if column is None else "column",
            sensitive=any(domain.sensitive for domain in found),
            labels=(*domains, *(term.name for term in report.about(Term, column))),
            description=" ".join(filter(None, (*written, comment))),
            owner=next((owner.name for owner in report.about(Owner, column)), ""),
        )
        if column is None:
            yield IndexEntry(hit, dataset.name, domains, _words_of_files(dataset))
        else:
            yield IndexEntry(hit, column, domains)


def _words_of_files(dataset: Dataset) -> tuple[str, ...]:
    found = (word for member in dataset.members for word in words(_NO_NAME.sub("", member.path)))
    longest_first = sorted(set(found), key=lambda word: (word.isdigit(), -len(word), word))
    return tuple(longest_first[:_MOST_WORDS_OF_FILES])


def _both_ways(name: str) -> list[str]:
    """So that `birthdate` finds `birth_date`."""
    return [*words(name), "".join(words(name))] if words(name) else []
