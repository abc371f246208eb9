"""A listed check as SQL in a source's dialect, for the tools that run it themselves."""

import re
from collections.abc import Iterable
from datetime import date

from sqlglot import exp

from leadline.exports.outline import Tables
from leadline.model.conditions import parse_condition
from leadline.model.datasets import ColumnType
from leadline.model.errors import LeadlineError
from leadline.model.keys import When
from leadline.model.listed_checks import ListedCheck
from leadline.model.listed_checks import ListedKind as Kind
from leadline.model.reports import Report

_NUMBER = re.compile(r"-?[0-9]+")
_WITH_PATTERNS = ("postgres", "redshift", "duckdb", "mysql", "snowflake", "bigquery", "databricks")


def checks_by_table(known: Tables, checks: Iterable[ListedCheck]) -> dict[str, list[ListedCheck]]:
    """Those whose columns still exist, and whose parent is exported too."""
    grouped: dict[str, list[ListedCheck]] = {id_: [] for id_ in known}
    for check in checks:
        is_exported = check.dataset in known and (check.parent or check.dataset) in known
        named = {*check.columns, *([check.when.column] if check.when else ())}
        if is_exported and named.issubset(known[check.dataset].dataset.column_names):
            grouped[check.dataset].append(check)
    return grouped


def rows_meant(when: When, report: Report, dialect: str) -> str:
    """The condition on the rows in which a link into one of several tables holds."""
    kind, tag = report.type_of(when.column), exp.column(when.column, quoted=True)
    is_number = kind.is_number and all(map(_NUMBER.fullmatch, when.values))
    compared = tag if is_number or kind is ColumnType.TEXT else exp.cast(tag, "text")
    literal = exp.Literal.number if is_number else exp.Literal.string
    return compared.isin(*map(literal, when.values)).sql(dialect)


def condition(check: ListedCheck, report: Report, dialect: str) -> str | None:
    """What a row that keeps the check makes true or null. None if the dialect cannot say it."""
    if check.kind is Kind.SQL:
        try:
            parsed = parse_condition(check.sql, report.dataset.column_names)
        except LeadlineError:
            return None
        return parsed.sql(dialect, comments=False)
    if len(check.columns) != 1:
        return None
    column = exp.column(check.columns[0], quoted=True)
    if check.kind is Kind.VALUES:
        return column.isin(*map(exp.convert, check.values)).sql(dialect)
    if check.kind is Kind.RANGE:
        ends = ((exp.GTE, check.min), (exp.LTE, check.max))
        sides = (
            # As text, which every database compares with a date.
            compare(
                this=column.copy(), expression=exp.convert(str(b) if isinstance(b, date) else b)
            )
            for compare, b in ends
            if b is not None
        )
        return exp.and_(*sides).sql(dialect)
    if check.kind is Kind.PATTERN and dialect in _WITH_PATTERNS:
        whole = exp.Literal.string(f"^({check.pattern})$")
        return exp.RegexpLike(this=exp.cast(column, "text"), expression=whole).sql(dialect)
    return None
