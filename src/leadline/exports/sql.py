"""Statements in a source's dialect that declare its inferred keys, and what people said of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b

from sqlglot import exp

from leadline.exports import outline
from leadline.exports.platforms import Platform, Platforms, address, in_database
from leadline.model.datasets import DatasetKind, SourceRecord
from leadline.model.findings import Stage, Status
from leadline.model.keys import Relationship
from leadline.model.reports import Report


@dataclass(frozen=True)
class _Syntax:
    add: str = "ALTER TABLE {table} ADD {constraint};"
    add_unchecked: str | None = None
    """Adds a foreign key that the present rows need not obey."""
    has_unique: bool = True


def _never_checked(add: str, has_unique: bool = True) -> _Syntax:
    return _Syntax(add, add, has_unique)


_NAMED = "ALTER TABLE {table} ADD CONSTRAINT {name} {constraint}"
_SYNTAX = {
    "postgres": _Syntax(add_unchecked="ALTER TABLE {table} ADD {constraint} NOT VALID;"),
    "mssql": _Syntax(add_unchecked="ALTER TABLE {table} WITH NOCHECK ADD {constraint};"),
    "oracle": _Syntax(add_unchecked="ALTER TABLE {table} ADD {constraint} ENABLE NOVALIDATE;"),
    "bigquery": _never_checked("ALTER TABLE {table} ADD {constraint} NOT ENFORCED;", False),
    "databricks": _never_checked(f"{_NAMED};", False),
    "hive": _never_checked(f"{_NAMED} DISABLE NOVALIDATE;"),
    "redshift": _never_checked(_Syntax.add),
    "snowflake": _never_checked(_Syntax.add),
}
_WITH_COMMENT_ON = ("postgres", "redshift", "oracle", "snowflake", "db2", "duckdb")


def render(reports: Sequence[Report], sources: Sequence[SourceRecord]) -> bytes:
    known, platforms = outline.schema_tables(reports), Platforms(sources, reports)
    names, firm = outline.labels(known), outline.firm_keys(known)
    lines = [
        _comment("Keys that hold in today's rows. Those that may be a coincidence are comments.")
    ]
    databases: dict[tuple[str, Platform], list[Report]] = defaultdict(list)
    for report in known.values():
        databases[report.dataset.source, platforms.of(report.dataset)].append(report)
    for (source, platform), members in databases.items():
        stored = [report for report in members if report.dataset.kind is not DatasetKind.VIEW]
        script = _Script(platforms, platform, known, names, firm)
        place = "/".join(filter(None, (source, platform.file)))
        lines += ["", _comment(f"Source {place}, in {platform.dialect or 'standard'} SQL")]
        # A foreign key needs its parent's key first.
        lines += (line for report in stored for line in script.keys(report))
        lines += (line for report in stored for line in script.foreign_keys(report))
        lines += (line for report in members for line in script.descriptions(report))
    return "\n".join([*lines, ""]).encode()


@dataclass(frozen=True)
class _Script:
    platforms: Platforms
    platform: Platform
    known: outline.Tables
    labels: dict[str, str]
    firm: dict[str, list[tuple[str, ...]]]

    def keys(self, report: Report) -> Iterator[str]:
        declared = [set(key) for key in (report.dataset.primary_key, *report.dataset.unique_keys)]
        for key in outline.keys(report):
            statement = set(key.columns) not in declared and self._key(report, key.columns)
            if not statement:
                continue
            if key.is_broken:
                yield _comment(f"Rows that repeat it: {key.duplicates:,}.\n{statement}")
            else:
                yield statement if key.columns in self.firm[report.id] else _comment(statement)

    def _key(self, report: Report, key: tuple[str, ...]) -> str | None:
        columns, filled = self._columns(key), all(outline.is_filled(report, name) for name in key)
        if self.platform.name == "sqlite":
            table = self.platform.quote(report.dataset.path[-1])
            return f"CREATE UNIQUE INDEX {_name(table, columns)} ON {table} {columns};"
        if key == report.primary_key and filled and not report.dataset.primary_key:
            return self._add(self._syntax.add, report, f"PRIMARY KEY {columns}")
        unique = self._add(self._syntax.add, report, f"UNIQUE {columns}")
        return unique if self._syntax.has_unique else None

    def foreign_keys(self, report: Report) -> Iterator[str]:
        declared = {f.identity for f in report.findings if f.stage is Stage.CRAWL}
        for link in outline.links(report, self.known):
            if link.identity in declared:
                continue
            parent = self.known[link.parent]
            if link.when:
                ours = f"{self._table(report)} {self._columns(link.columns)}"
                yield _comment(f"{ours} refers to {self._table(parent)} only where {link.when}.")
                continue
            constraint = (
                f"FOREIGN KEY {self._columns(link.columns)} "
                f"REFERENCES {self._table(parent)} {self._columns(link.parent_columns)}"
            )
            doubt = _doubt(link)
            template = self._syntax.add_unchecked if doubt else self._syntax.add
            obstacle = self._obstacle(link, report, parent)
            statement = self._add(template or self._syntax.add, report, constraint)
            if obstacle or doubt:
                yield _comment(obstacle or doubt)
            yield statement if template and not obstacle else _comment(statement)

    def descriptions(self, report: Report) -> Iterator[str]:
        """With owners and terms. No statement overwrites a comment that the source has."""
        is_table, table = report.dataset.kind is DatasetKind.TABLE, self._table(report)
        for column in (None, *report.dataset.column_names):
            said = (report.description(column), *outline.stewardship(report, column))
            if not (text := " ".join(filter(None, said))):
                continue
            name = table if column is None else f"{table}.{self.platform.quote(column)}"
            if is_table and self.platform.name in _WITH_COMMENT_ON and not report.comment(column):
                literal = exp.Literal.string(text).sql(self.platform.dialect)
                yield f"COMMENT ON {'TABLE' if column is None else 'COLUMN'} {name} IS {literal};"
            else:
                yield _comment(f"{name}: {text}")

    def _obstacle(self, link: Relationship, child: Report, parent: Report) -> str:
        if child.dataset.source != parent.dataset.source:
            return f"The parent lies in another source, {parent.dataset.source}:"
        if not self.platforms.are_together(child.dataset, parent.dataset):
            return f"The parent lies in another file, {parent.id}:"
        if self.platform.name == "sqlite":
            return "SQLite takes a foreign key only in CREATE TABLE:"
        if link.inclusion is None and link.status is Status.INFERRED:
            return "No rows have proved it:"
        whole = [set(key.columns) for key in outline.keys(parent) if not key.is_broken]
        if parent.dataset.kind is DatasetKind.VIEW or set(link.parent_columns) not in whole:
            return "The parent's columns are not a table's key:"
        if list(map(child.type_of, link.columns)) != list(map(parent.type_of, link.parent_columns)):
            return "The two sides differ in type:"
        return ""

    @property
    def _syntax(self) -> _Syntax:
        return _SYNTAX.get(self.platform.name, _Syntax())

    def _add(self, template: str, report: Report, constraint: str) -> str:
        table = self._table(report)
        return template.format(table=table, name=_name(table, constraint), constraint=constraint)

    def _table(self, report: Report) -> str:
        path = address(report.dataset) if in_database(report.dataset) else [self.labels[report.id]]
        return self.platform.quote(*path)

    def _columns(self, names: Sequence[str]) -> str:
        return f"({', '.join(map(self.platform.quote, names))})"


def _doubt(link: Relationship) -> str:
    if link.inclusion is None:
        return "Not proved on all rows:"
    return f"Rows without a parent: {link.orphans or 0:,}." if link.inclusion < 1 else ""


def _name(*parts: str) -> str:
    """The same on every export, and short enough for any database."""
    return f"leadline_{blake2b(repr(parts).encode(), digest_size=6).hexdigest()}"


def _comment(text: str) -> str:
    return "\n".join(f"-- {line}" for line in text.splitlines())
