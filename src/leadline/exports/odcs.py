"""An Open Data Contract Standard document: the schema, with the checks as its quality rules."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from leadline.exports import outline
from leadline.exports.check_sql import checks_by_table, condition, rows_meant
from leadline.exports.outline import without_blanks
from leadline.exports.platforms import Platforms, address, in_database
from leadline.exports.yaml_text import rendered
from leadline.model.curation import Owner
from leadline.model.datasets import Column, ColumnType, SourceRecord
from leadline.model.domains import DomainMatch
from leadline.model.listed_checks import ListedCheck, Tolerance
from leadline.model.listed_checks import ListedKind as Kind
from leadline.model.reports import Report

Yaml = dict[str, Any]

_TYPES = {
    ColumnType.BOOLEAN: "boolean",
    ColumnType.INTEGER: "integer",
    ColumnType.DECIMAL: "number",
    ColumnType.FLOAT: "number",
    ColumnType.LIST: "array",
    ColumnType.DATE: "date",
    ColumnType.TIME: "time",
    ColumnType.TIMESTAMP: "timestamp",
}
_DIMENSIONS = {
    Kind.ROWS: "completeness",
    Kind.NOT_NULL: "completeness",
    Kind.UNIQUE: "uniqueness",
    Kind.LINK: "consistency",
    Kind.SQL: "consistency",
}


def render(
    reports: Sequence[Report], sources: Sequence[SourceRecord], checks: Sequence[ListedCheck] = ()
) -> bytes:
    known = outline.schema_tables(reports)
    contract = _Contract(known, Platforms(sources, reports), checks)
    name = ", ".join(dict.fromkeys(report.dataset.source for report in known.values())) or "empty"
    document = without_blanks(
        apiVersion="v3.1.0",
        kind="DataContract",
        id=str(uuid5(NAMESPACE_URL, f"leadline:{name}")),
        name=name,
        version="1.0.0",
        status="draft",
        team=_team(known),
        schema=list(map(contract.table, known.values())),
        slaProperties=[contract.latency(c) for c in contract.checks if c.kind is Kind.FRESH],
    )
    return rendered(document)


class _Contract:
    """A short reference allows only plain names. What has another is referred to by its `id`."""

    def __init__(
        self, known: outline.Tables, platforms: Platforms, checks: Sequence[ListedCheck]
    ) -> None:
        self._known, self._platforms = known, platforms
        self._firm = outline.firm_keys(known)
        self._names = outline.labels(known)
        self._ids = outline.distinct_names(self._names, outline.ascii_word)
        self._columns = {
            id_: outline.distinct_names({c: c for c in r.dataset.column_names}, outline.ascii_word)
            for id_, r in known.items()
        }
        self._checks = checks_by_table(known, checks)
        self.checks = [check for own in self._checks.values() for check in own]

    def table(self, report: Report) -> Yaml:
        dataset, links = report.dataset, outline.links(report, self._known)
        whole = (check for check in self._checks[report.id] if len(check.columns) != 1)
        return without_blanks(
            id=self._ids[report.id],
            name=self._names[report.id],
            physicalName=self._physical_name(report),
            logicalType="object",
            physicalType=dataset.kind.value,
            **_about(report),
            properties=[self._property(report, column) for column in dataset.columns],
            relationships=[
                {
                    "type": "foreignKey",
                    "from": self._reference(report.id, link.columns),
                    "to": self._reference(link.parent, link.parent_columns),
                }
                for link in links
                if not link.when
            ],
            quality=[rule for check in whole for rule in self._rules(report, check)],
        )

    def latency(self, check: ListedCheck) -> Yaml:
        days, rest = divmod(check.within, timedelta(1))
        hours = check.within / timedelta(hours=1)
        return {
            "property": "latency",
            "value": days if not rest else int(hours) if hours.is_integer() else hours,
            "unit": "h" if rest else "d",
            "element": self._reference(check.dataset, check.columns),
        }

    def _property(self, report: Report, column: Column) -> Yaml:
        name, key = column.name, report.primary_key or ()
        checks = self._checks[report.id]
        own = [c for c in (*checks, *self._conditional(report)) if c.columns == (name,)]
        strict = {check.kind for check in own if _is_an_attribute(check)}
        return without_blanks(
            id=self._columns[report.id][name],
            name=name,
            logicalType=_TYPES.get(report.type_of(name), "string"),
            physicalType=in_database(report.dataset) and column.native_type,
            **_about(report, name),
            primaryKey=name in key,
            primaryKeyPosition=name in key and key.index(name) + 1,
            # Checks say what is meant, where findings tell only what happens to be so.
            required=Kind.NOT_NULL in strict if checks else outline.is_filled(report, name),
            unique=Kind.UNIQUE in strict if checks else (name,) in self._firm[report.id],
            classification="restricted" if report.is_sensitive(name) else None,
            tags=[found.name for found in report.all(DomainMatch, name)],
            quality=[r for c in own if not _is_an_attribute(c) for r in self._rules(report, c)],
        )

    def _conditional(self, report: Report) -> Iterator[ListedCheck]:
        """A foreign key would refuse the rows that mean another table, so these become rules."""
        checked = {(c.columns, c.parent) for c in self._checks[report.id]}
        for link in outline.links(report, self._known):
            if link.when and link.when.values and (link.columns, link.parent) not in checked:
                ends = link.columns, link.parent, link.parent_columns, link.when
                orphans = Tolerance(link.orphans or 0)
                yield ListedCheck(report.id, Kind.LINK, *ends, tolerance=orphans, gate=False)

    def _rules(self, report: Report, check: ListedCheck) -> list[Yaml]:
        about = {
            "description": check.claim,
            "dimension": _DIMENSIONS.get(check.kind, "conformity"),
            "severity": "error" if check.gate else "warning",
        }
        if check.kind is Kind.ROWS:
            ends = {"mustBeGreaterOrEqualTo": check.min, "mustBeLessOrEqualTo": check.max}
            rule = {**about, "type": "library", "metric": "rowCount"}
            return [rule | {name: end} for name, end in ends.items() if end is not None]
        if check.kind is Kind.DISTINCT:
            column = self._platforms.of(report.dataset).quote(*check.columns)
            query = f"SELECT COUNT(DISTINCT {column}) FROM {self._address(report)}"
            rule = {**about, "type": "sql", "query": query}
            return [] if check.tolerance else [rule | {"mustBeLessOrEqualTo": check.max_distinct}]
        allowed = check.tolerance.allowed(report.rows or 0)
        limit = {"mustBeLessOrEqualTo": allowed} if allowed else {"mustBe": 0}
        measure = self._measure(report, check)
        return [about | measure | limit] if measure else []

    def _measure(self, report: Report, check: ListedCheck) -> Yaml | None:
        """What counts the rows that break the check."""
        names = list(check.columns)
        library: dict[Kind, tuple[str, Yaml]] = {
            Kind.NOT_NULL: ("nullValues", {}),
            Kind.UNIQUE: ("duplicateValues", {"properties": names} if len(names) > 1 else {}),
            Kind.VALUES: ("invalidValues", {"validValues": list(check.values)}),
            Kind.PATTERN: ("invalidValues", {"pattern": f"^({check.pattern})$"}),
        }
        if check.kind in library:
            metric, arguments = library[check.kind]
            return without_blanks(type="library", metric=metric, arguments=arguments)
        broken = self._orphans(report, check) if check.parent else None
        if kept := condition(check, report, self._platforms.of(report.dataset).dialect):
            broken = f"NOT ({kept})"
        query = f"SELECT COUNT(*) FROM {self._address(report)} c WHERE {broken}"
        return {"type": "sql", "query": query} if broken else None

    def _orphans(self, report: Report, check: ListedCheck) -> str | None:
        parent, platform = self._known[check.parent or ""], self._platforms.of(report.dataset)
        if not self._platforms.are_together(parent.dataset, report.dataset):
            return None
        ours = [f"c.{platform.quote(name)}" for name in check.columns]
        pairs = zip(ours, check.parent_columns, strict=True)
        equal = " AND ".join(f"{column} = p.{platform.quote(key)}" for column, key in pairs)
        lacking = f"NOT EXISTS (SELECT 1 FROM {self._address(parent)} p WHERE {equal})"
        meant = [rows_meant(check.when, report, platform.dialect)] if check.when else []
        return " AND ".join([*meant, *(f"{column} IS NOT NULL" for column in ours), lacking])

    def _address(self, report: Report) -> str:
        dataset = report.dataset
        path = address(dataset) if in_database(dataset) else (self._names[report.id],)
        return self._platforms.of(dataset).quote(*path)

    def _physical_name(self, report: Report) -> str:
        return report.dataset.path[-1] if in_database(report.dataset) else report.dataset.name

    def _reference(self, dataset: str, columns: Sequence[str]) -> str | list[str]:
        table, ids = self._ids[dataset], [self._columns[dataset][name] for name in columns]
        is_plain = (table, *ids) == (self._names[dataset], *columns)
        parts = [
            f"{table}.{id_}" if is_plain else f"schema/{table}/properties/{id_}" for id_ in ids
        ]
        return parts[0] if len(parts) == 1 else parts


def _about(report: Report, column: str | None = None) -> Yaml:
    """The standard has owners only for a whole contract, so a part's is a custom property."""
    owner = report.owner(column)
    return {
        "businessName": ", ".join(report.terms(column)),
        "description": outline.description(report, column),
        "customProperties": owner and [{"property": "owner", "value": owner}],
    }


def _team(known: outline.Tables) -> Yaml:
    owners = sorted({owner.name for report in known.values() for owner in report.all(Owner)})
    return without_blanks(members=[{"username": name, "role": "Owner"} for name in owners])


def _is_an_attribute(check: ListedCheck) -> bool:
    """Whether a property's `required` or `unique` says it all."""
    return check.kind in (Kind.NOT_NULL, Kind.UNIQUE) and check.gate and not check.tolerance
