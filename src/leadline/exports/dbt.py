"""A dbt sources file, with a test for each key, filled column, relationship and check."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from functools import reduce
from typing import Any
from zlib import crc32

from sqlglot import exp

from leadline.exports import outline
from leadline.exports.check_sql import checks_by_table, condition, rows_meant
from leadline.exports.outline import ascii_word, without_blanks
from leadline.exports.platforms import Platforms, address, in_database
from leadline.exports.yaml_text import rendered
from leadline.model.datasets import Column, ColumnType, Dataset, SourceRecord
from leadline.model.domains import DomainMatch
from leadline.model.findings import Status
from leadline.model.keys import Relationship, When
from leadline.model.listed_checks import ListedCheck
from leadline.model.listed_checks import ListedKind as Kind
from leadline.model.reports import Report

Yaml = dict[str, Any]
_TEXT = "VARCHAR(4000)"
"""Of the ways to name text in a cast, the one that the most databases can group by."""


def render(
    reports: Sequence[Report], sources: Sequence[SourceRecord], checks: Sequence[ListedCheck] = ()
) -> bytes:
    project = _Project(outline.schema_tables(reports), Platforms(sources, reports), checks)
    return rendered({"version": 2, "sources": project.sources()})


class _Project:
    """A dbt source is one schema of a database, or all the files of a source."""

    def __init__(
        self, known: outline.Tables, platforms: Platforms, checks: Sequence[ListedCheck]
    ) -> None:
        self._known, self._platforms = known, platforms
        self._checks = checks_by_table(known, checks)
        self._firm = outline.firm_keys(known)
        self._groups: dict[str, dict[str, Report]] = defaultdict(dict)
        for id_, report in known.items():
            self._groups["/".join((report.dataset.source, *_schema(report.dataset)))][id_] = report
        self._source_names = outline.distinct_names({key: key for key in self._groups}, ascii_word)
        self._addresses = {
            id_: (self._source_names[key], name)
            for key, group in self._groups.items()
            for id_, name in outline.distinct_names(outline.labels(group), ascii_word).items()
        }

    def sources(self) -> list[Yaml]:
        return [self._source(self._source_names[key], group) for key, group in self._groups.items()]

    def _source(self, name: str, group: outline.Tables) -> Yaml:
        first = next(iter(group.values())).dataset
        default = "main" if self._platforms.of(first).name == "sqlite" else first.source
        inner = address(first)[:-1] if in_database(first) else ()
        *database, schema = inner or (self._platforms.of(first).database or default,)
        return without_blanks(
            name=name,
            database=database and self._identifier(first, database[-1]),
            schema=self._identifier(first, schema),
            quoting={"database": all(map(_is_tame, database)), "schema": _is_tame(schema)},
            tables=[self._table(report) for report in group.values()],
        )

    def _table(self, report: Report) -> Yaml:
        dataset, links = report.dataset, outline.links(report, self._known)
        keys = self._firm[report.id]
        name = dataset.path[-1] if in_database(dataset) else dataset.name
        tested = [link for link in links if self._is_testable(report, link)]
        checks = self._checks[report.id]
        fresh = next((check for check in checks if check.kind is Kind.FRESH), None)
        checked = {
            check: self._checked(report, check)
            for check in checks
            if check is not fresh and not self._is_tested(report, check, tested)
        }
        meta = without_blanks(
            untested_checks=[_literal(check.claim) for check, test in checked.items() if not test],
            **_stewardship(report),
            composite_keys=[list(map(_literal, key)) for key in keys if len(key) > 1],
            untested_relationships=[_described(link) for link in links if link not in tested],
        )
        composite = [
            *(self._composite_key(report, key) for key in keys if len(key) > 1),
            *(self._relationship(report, link) for link in tested if len(link.columns) > 1),
        ]
        return without_blanks(
            name=self._addresses[report.id][1],
            identifier=self._identifier(dataset, name),
            quoting={"identifier": _is_tame(name)},
            description=_literal(outline.description(report)),
            config=without_blanks(meta=meta) | (self._freshness(report, fresh) if fresh else {}),
            data_tests=[*composite, *filter(None, checked.values())],
            columns=[self._column(report, c, (c.name,) in keys, tested) for c in dataset.columns],
        )

    def _column(
        self, report: Report, column: Column, is_unique: bool, links: Sequence[Relationship]
    ) -> Yaml:
        own = (link for link in links if link.columns == (column.name,))
        tests = [
            *(["unique"] if is_unique else []),
            *(["not_null"] if outline.is_filled(report, column.name) else []),
            *(self._relationship(report, link) for link in own),
        ]
        meta = without_blanks(
            **_stewardship(report, column.name),
            domains=[_literal(found.name) for found in report.all(DomainMatch, column.name)],
            contains_pii=report.is_sensitive(column.name),
        )
        return without_blanks(
            name=self._identifier(report.dataset, column.name),
            quote=_is_tame(column.name),
            description=_literal(outline.description(report, column.name)),
            config=meta and {"meta": meta},
            data_tests=tests,
        )

    def _is_tested(self, report: Report, check: ListedCheck, links: Sequence[Relationship]) -> bool:
        """Whether the findings give the same test already."""
        if check.kind is Kind.NOT_NULL:
            return outline.is_filled(report, check.columns[0])
        if check.kind is Kind.UNIQUE:
            return check.columns in self._firm[report.id]
        claim = check.columns, check.parent, check.parent_columns, check.when
        whole = (link for link in links if link.inclusion == 1)
        return any((k.columns, k.parent, k.parent_columns, k.when) == claim for k in whole)

    def _checked(self, report: Report, check: ListedCheck) -> Yaml | None:
        """With dbt's own tests alone. A condition is an expression that is null where it fails."""
        test, arguments = "not_null", dict[str, Any]()
        if check.kind is Kind.ROWS:
            return self._row_count(report, check)
        if check.parent:
            pairs = {"parent": check.parent, "parent_columns": check.parent_columns}
            link = Relationship(dataset=report.id, columns=check.columns, **pairs)  # type: ignore[arg-type]
            if not self._is_testable(report, link):
                return None
            test, arguments = (
                "relationships",
                self._relationship(report, link)["relationships"]["arguments"],
            )
        if check.kind in (Kind.NOT_NULL, Kind.UNIQUE, Kind.LINK):
            test = "unique" if check.kind is Kind.UNIQUE else test
            arguments["column_name"] = self._expression(report, check.columns)
        elif kept := condition(check, report, self._platforms.of(report.dataset).dialect):
            arguments["column_name"] = _literal(f"CASE WHEN NOT ({kept}) THEN NULL ELSE 1 END")
        else:
            return None
        allowed = check.tolerance.allowed(report.rows or 0)
        limits = {"error_if": f">{allowed}", "warn_if": f">{allowed}"} if allowed else {}
        config = limits | self._where(report, check.when)
        return {test: self._named_test(report, check, arguments, config)}

    def _row_count(self, report: Report, check: ListedCheck) -> Yaml:
        """Every row fails this test, so the number of its failures is that of the rows."""
        if check.min is not None and check.max is not None:
            outside = f"not between {check.min} and {check.max}"
        else:
            outside = f"<{check.min}" if check.max is None else f">{check.max}"
        limits = {"error_if": outside, "warn_if": outside}
        return {
            "not_null": self._named_test(report, check, {"column_name": "NULLIF(1, 1)"}, limits)
        }

    def _named_test(
        self, report: Report, check: ListedCheck, arguments: Yaml, config: Yaml
    ) -> Yaml:
        digest = f"{crc32(repr(check).encode()):x}"
        return without_blanks(
            name=self._test_name(report, check.kind.value, (*check.columns, digest)),
            description=_literal(check.claim),
            arguments=arguments,
            config=config | ({} if check.gate else {"severity": "warn"}),
        )

    def _freshness(self, report: Report, check: ListedCheck) -> Yaml:
        [column] = check.columns
        moment = exp.cast(exp.column(column, quoted=True), "timestamp")
        is_date = report.type_of(column) is ColumnType.DATE  # It stands for its whole day.
        minutes = (check.within + timedelta(is_date)) // timedelta(minutes=1)
        count, period = (minutes, "minute") if minutes % 60 else (minutes // 60, "hour")
        return {
            "loaded_at_field": _literal(moment.sql(self._platforms.of(report.dataset).dialect)),
            "freshness": {
                "error_after" if check.gate else "warn_after": {"count": count, "period": period}
            },
        }

    def _is_testable(self, report: Report, link: Relationship) -> bool:
        """Several columns are compared as one text, which two types may spell differently."""
        parent = self._known[link.parent]
        pairs = zip(link.columns, link.parent_columns, strict=True)
        is_alike = all(report.type_of(ours) is parent.type_of(theirs) for ours, theirs in pairs)
        is_near = self._platforms.are_together(parent.dataset, report.dataset)
        is_guess = link.inclusion is None and link.status is Status.INFERRED
        is_withheld = link.when is not None and not link.when.values
        return is_near and not (is_withheld or is_guess) and (len(link.columns) == 1 or is_alike)

    def _where(self, report: Report, when: When | None) -> Yaml:
        """dbt puts this into a string of a second template, and escapes only its quotes."""
        if not when:
            return {}
        meant = rows_meant(when, report, self._platforms.of(report.dataset).dialect)
        return {"where": _literal(meant.replace("\\", "\\\\"))}

    def _composite_key(self, report: Report, key: Sequence[str]) -> Yaml:
        arguments = {"column_name": self._expression(report, key)}
        return {"unique": {"name": self._test_name(report, "unique", key), "arguments": arguments}}

    def _relationship(self, report: Report, link: Relationship) -> Yaml:
        source, table = self._addresses[link.parent]
        is_composite = len(link.columns) > 1
        arguments = without_blanks(
            column_name=is_composite and self._expression(report, link.columns),
            to=f"source('{source}', '{table}')",
            field=self._expression(report, link.parent_columns),
        )
        return {
            "relationships": without_blanks(
                name=is_composite and self._test_name(report, "relationships", link.identity),
                arguments=arguments,
                config=self._where(report, link.when)
                | ({} if link.inclusion == 1 else {"severity": "warn"}),
            )
        }

    def _expression(self, report: Report, columns: Sequence[str]) -> str:
        platform = self._platforms.of(report.dataset)
        is_one = len(columns) == 1
        return _literal(
            platform.quote(*columns) if is_one else _joined(columns).sql(platform.dialect)
        )

    def _test_name(self, report: Report, test: str, about: Sequence[str]) -> str:
        """dbt's own would spell out the whole expression."""
        parts = (test, *self._addresses[report.id], *about)
        return f"{ascii_word('_'.join(parts))[:100]}_{crc32(repr(parts).encode()):08x}"

    def _identifier(self, dataset: Dataset, name: str) -> str:
        return _literal(name if _is_tame(name) else self._platforms.of(dataset).quote(name))


def _joined(columns: Sequence[str]) -> exp.Expr:
    """One text for several columns, null if any is. Lengths keep (1, 23) apart from (12, 3)."""
    *first, last = (exp.cast(exp.column(name, quoted=True), _TEXT) for name in columns)
    lengths = [exp.cast(exp.Length(this=text.copy()), _TEXT) for text in first]
    colon = exp.Literal.string(":")
    parts: list[exp.Expr] = [
        part for n, text in zip(lengths, first, strict=True) for part in (n, colon, text)
    ]
    return reduce(lambda a, b: exp.DPipe(this=a, expression=b.copy()), [*parts, last])


def _is_tame(name: str) -> bool:
    """Whether dbt may quote it. Only some versions escape a quote within, so we quote the rest."""
    return not re.search(r'["`\]\\]', name)


def _schema(dataset: Dataset) -> tuple[str, ...]:
    return dataset.path[:-1] if in_database(dataset) else ()


def _stewardship(report: Report, column: str | None = None) -> Yaml:
    terms = list(map(_literal, report.terms(column)))
    return {"owner": _literal(report.owner(column)), "terms": terms}


def _described(link: Relationship) -> Yaml:
    return without_blanks(
        columns=list(map(_literal, link.columns)),
        to=_literal(link.parent),
        to_columns=list(map(_literal, link.parent_columns)),
        where=link.when and _literal(str(link.when)),
    )


def _literal(text: str) -> str:
    """dbt renders every text in the file as a Jinja template, once."""
    return re.sub(r"\{(?=[{%#])", "{{ '{' }}", text)
