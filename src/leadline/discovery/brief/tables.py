"""A source's tables as the brief sees them: their names, columns and neighbours."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import pairwise

from leadline.discovery import naming
from leadline.discovery.relationships.conventions import Conventions
from leadline.model import vocabulary
from leadline.model.datasets import ColumnType, DatasetKind
from leadline.model.keys import Leftover, Relationship
from leadline.model.loads import Lineage
from leadline.model.names import words
from leadline.model.profiles import Profile
from leadline.model.reports import Report

_BOOKKEEPING = vocabulary.UPDATED | vocabulary.INSERTED | {"tms", "rowguid", "creat", "modif"}
_UNNAMED = re.compile(r"(?i)(sheet|tabelle|feuil|hoja|foglio|blad|planilha|arkusz|лист) ?\d*")
_GLUED = 6
"""So long a word is recognised inside another, as `insert` is in `insertamum`."""


@lru_cache(maxsize=65_536)
def says(column: str, listed: frozenset[str]) -> bool:
    spelt = words(column)
    whole = "".join(spelt)
    return not listed.isdisjoint(spelt) or any(w in whole for w in listed if len(w) >= _GLUED)


def is_bookkeeping(column: str) -> bool:
    """It tells who wrote a row or when, and nothing of its subject."""
    return says(column, _BOOKKEEPING)


class BriefedTable:
    def __init__(self, report: Report, name: str, title: tuple[str, ...]) -> None:
        self.report, self.id, self.rows, self.name = report, report.id, report.rows or 0, name
        self.title = title
        """What its rows are, in words, without the prefix of its application or module."""
        self.original: BriefedTable | None = None
        self.set_aside = ""
        self.links: list[tuple[Relationship, BriefedTable]] = []
        """To tables in use, from columns that hold values and are no bookkeeping."""
        self.children: set[BriefedTable] = set()
        self.empty_children = 0

    @cached_property
    def stems(self) -> tuple[str, ...]:
        return tuple(map(naming.stem, self.title))

    @cached_property
    def noun(self) -> str:
        """`order line` for `order_lines`."""
        *first, last = self.title or (self.name,)
        first = [word for word in first if naming.stem(word) != naming.stem(last)]
        return " ".join((*first, _singular(last)))

    @cached_property
    def parents(self) -> list["BriefedTable"]:
        return list(dict.fromkeys(parent for _, parent in self.links if parent is not self))

    @cached_property
    def names(self) -> dict[str, naming.Name]:
        columns = self.report.dataset.column_names
        return dict(zip(columns, naming.column_names(columns), strict=True))

    @cached_property
    def referring(self) -> set[str]:
        return {name for link in self.report.all(Relationship) for name in link.columns}

    @cached_property
    def own_columns(self) -> list[str]:
        """Those that say something of a row: no id, reference or bookkeeping, and not constant."""
        return list(filter(self._is_own, self.names))

    def _is_own(self, column: str) -> bool:
        name, profile = self.names[column], self.report.one(Profile, column)
        is_code = self.type_of(column) is ColumnType.TEXT and words(column)[-1:] == ("code",)
        is_constant = profile is not None and profile.distinct < min(self.rows, 2)
        is_id = column in self.referring or (name.marking == 1 and not is_code)
        return not (is_id or is_constant or is_bookkeeping(column))

    def distinct(self, column: str) -> int:
        profile = self.report.one(Profile, column)
        return profile.distinct if profile else 0

    def type_of(self, column: str) -> ColumnType:
        return self.report.type_of(column)

    def filled(self, column: str) -> float:
        """The share of rows with a value."""
        profile = self.report.one(Profile, column)
        return 1 - profile.nulls / profile.rows if profile and profile.rows else 1.0


def briefed_tables(reports: Sequence[Report]) -> dict[str, BriefedTable]:
    reports = list(map(_named_after_its_file, reports))
    names, titles = _names(reports), _titles(reports)
    tables = {r.id: BriefedTable(r, names[r.id], titles[r.id]) for r in reports}
    for table in tables.values():
        _set_aside(table, tables)
    for table in tables.values():
        for link in table.report.all(Relationship):
            if (parent := tables.get(link.parent)) is None or is_bookkeeping(link.columns[0]):
                continue
            parent = parent.original or parent  # What refers to a copy refers to its original too.
            if parent.set_aside or table.original:
                continue
            if table.set_aside or not all(map(table.filled, link.columns)):
                parent.empty_children += 1
            else:
                table.links.append((link, parent))
                parent.children |= {table} - {parent}
    return tables


def _set_aside(table: BriefedTable, tables: dict[str, BriefedTable]) -> None:
    """A copy is set aside only where its original is in the same brief."""
    report = table.report
    leftover, origins = report.one(Leftover), [each.origin for each in report.about(Lineage)]
    if report.rows == 0 and not report.dataset.error:
        table.set_aside = "No rows"
    elif origins and origins[0] in tables:
        table.original, table.set_aside = tables[origins[0]], "Loaded into a lake"
    elif leftover and leftover.original is None:
        table.set_aside = " ".join(leftover.evidence)
    elif leftover and leftover.original in tables:
        table.original, table.set_aside = tables[leftover.original], " ".join(leftover.evidence)


def _named_after_its_file(report: Report) -> Report:
    """`Sheet1` says nothing, so a sheet that nobody has named goes by its workbook's name."""
    dataset = report.dataset
    if dataset.kind is DatasetKind.FILE and dataset.path[1:] and _UNNAMED.fullmatch(dataset.name):
        workbook, is_file, _ = dataset.path[-2].rpartition(".")
        return replace(report, dataset=replace(dataset, name=workbook)) if is_file else report
    return report


def _names(reports: Sequence[Report]) -> dict[str, str]:
    """The shortest that tell them apart: the name, the end of the id, or all of it."""
    choices = {r.id: (r.dataset.name, r.id.partition("/")[2] or r.id, r.id) for r in reports}
    uses = Counter(name for own in choices.values() for name in set(own))
    return {id_: next((n for n in own if uses[n] == 1), id_) for id_, own in choices.items()}


def _titles(reports: Sequence[Report]) -> dict[str, tuple[str, ...]]:
    """The conventions give stems. Each is spelt as in its table's name, else as in the source."""
    by_source, titles = defaultdict(list), {}
    for report in reports:
        dataset = report.dataset
        if report.one(Leftover):  # It shares its original's first word, which is no module's.
            titles[dataset.id] = words(dataset.name)
        elif dataset.members and not any(map(str.isalpha, dataset.name)):  # The folder of a year
            file = dataset.members[0].path.rpartition("/")[2].partition(".")[0]
            titles[dataset.id] = tuple(filter(str.isalpha, words(file))) or ("record",)
        else:
            by_source[dataset.source].append(dataset)
    for datasets in by_source.values():
        stems = Conventions(datasets).titles
        for dataset in datasets:
            titles[dataset.id] = _spelt_out(stems[dataset.id], words(dataset.name))
    return titles


def _spelt_out(stems: tuple[str, ...], name: tuple[str, ...]) -> tuple[str, ...]:
    """The end of the name, cut where the stems begin: `site groups` for `dcim_sitegroups`."""
    text = " ".join(name)
    starts, end = [], len(text)
    for stem in reversed(stems):
        if (end := text.rfind(stem.removesuffix("y") or stem, 0, end)) < 0:
            return name
        starts.append(end)
    cuts = [*reversed(starts), len(text)]
    spelt = [text[start:stop].split() for start, stop in pairwise(cuts)]
    return (*(word for part in spelt[:-1] for word in part), *spelt[-1][:1]) if spelt else name


def _singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4 and word not in ("series", "species", "movies"):
        return f"{word[:-3]}y"
    if word.endswith(("sses", "xes", "ches", "shes", "tuses")):
        return word[:-2]
    is_plural = word.endswith("s") and not word.endswith(("ss", "us", "is", "ias", "ries", "cies"))
    return word[:-1] if is_plural and len(word) > 3 else {"people": "person"}.get(word, word)
