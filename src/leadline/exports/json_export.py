"""The whole catalog as JSON. Programs rely on it: add fields, and change none."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from functools import cache
from typing import Any

from leadline.model.checks import CheckResult
from leadline.model.curation import Term
from leadline.model.datasets import Column
from leadline.model.domains import DomainMatch, NotSearched
from leadline.model.encoding import indented
from leadline.model.fields import ColumnField
from leadline.model.findings import Finding
from leadline.model.keys import Key, NearKey, PrimaryKey, Relationship, Similarity, UniqueKey
from leadline.model.kinds import plugin_findings
from leadline.model.profiles import Profile, ValueSummary
from leadline.model.reports import Report

FORMAT = 1

Json = dict[str, Any]
_BOOKKEEPING = ("dataset", "columns", "plugin", "stage")
_JUDGEMENT = ("score", "evidence", "status", "decided")


def render(reports: Sequence[Report]) -> bytes:
    known = {report.id for report in reports}
    document = {
        "format": FORMAT,
        "datasets": [dataset_json(report, known) for report in reports],
        "relationships": [
            relationship_json(link)
            for report in reports
            for link in report.all(Relationship)
            if link.parent in known
        ],
        "proposed_relationships": [
            relationship_json(link)
            for report in reports
            for link in report.proposed(Relationship)
            if link.parent in known
        ],
    }
    return indented(document)


def dataset_json(report: Report, known: Collection[str]) -> Json:
    """`known` holds the ids of the datasets that may be mentioned."""
    dataset = report.dataset
    return {
        "id": dataset.id,
        "name": dataset.name,
        "kind": dataset.kind,
        "source": dataset.source,
        "schema": dataset.schema,
        "comment": dataset.comment,
        **_curation_json(report),
        "rows": report.rows,
        "sampled_rows": report.sampled_rows,
        "members": len(dataset.members) or None,
        "error": dataset.error,
        "layout": dataset.layout,
        "notes": report.notes(),
        "primary_key": report.primary_key,
        "unique_keys": [key.columns for key in report.all(UniqueKey)],
        "keys": [_key_json(key) for key in (*report.all(PrimaryKey), *report.all(UniqueKey))],
        "near_keys": [{"columns": key.columns, **_fields(key)} for key in report.all(NearKey)],
        "checks": [
            {"holds": c.holds, **_fields(c, *_JUDGEMENT, "stamp", "has_run")}
            for c in report.all(CheckResult)
        ],
        "domains": [_fields(found) for found in report.about(DomainMatch)],
        "not_searched": [_fields(found, *_JUDGEMENT) for found in report.all(NotSearched)],
        "plugin_findings": [
            {"kind": found.kind, "columns": found.columns, **_fields(found)}
            for found in plugin_findings(report)
        ],
        "columns": [column_json(report, column, known) for column in dataset.columns],
    }


def column_json(report: Report, column: Column, known: Collection[str]) -> Json:
    name = column.name
    profile = report.one(Profile, name)
    values = report.one(ValueSummary, name) or ValueSummary(dataset=report.id)
    return {
        "name": name,
        "type": report.type_of(name),
        "native_type": column.native_type,
        "comment": column.comment,
        **_curation_json(report, name),
        "nulls": None,
        "distinct": None,
        **(_fields(profile, "type", "rows", *_JUDGEMENT) if profile else {}),
        **_fields(values, "extreme_rows", *_JUDGEMENT),
        "notes": report.notes(name),
        "domains": [_fields(found) for found in report.all(DomainMatch, name)],
        "fields": list(map(_field_json, report.fields(name))),
        "similar": [
            {"dataset": found.other_dataset, "column": found.other_column}
            | _fields(found, "other_dataset", "other_column")
            for found in report.all(Similarity, name)
            if found.other_dataset in known
        ],
    }


def relationship_json(link: Relationship) -> Json:
    return {
        "from": link.dataset,
        "from_columns": link.columns,
        "to": link.parent,
        "to_columns": link.parent_columns,
        "broken": link.is_broken,
        **_fields(link, "parent", "parent_columns"),
    }


def _field_json(field: ColumnField) -> Json:
    domains = [_fields(found) for found in field.domains]
    return {"name": field.name, "type": field.type, "rows": field.rows, "domains": domains}


def _key_json(key: Key) -> Json:
    return {"kind": key.kind, "columns": key.columns, "broken": key.is_broken, **_fields(key)}


def _curation_json(report: Report, column: str | None = None) -> Json:
    return {
        "description": report.description(column) or None,
        "owner": report.owner(column) or None,
        "terms": [_fields(term) for term in report.about(Term, column)],
    }


def _fields(finding: Finding, *left_out: str) -> Json:
    kind: Any = type(finding)
    return {name: getattr(finding, name) for name in _names(kind, left_out)}


@cache
def _names(kind: type[Finding], left_out: tuple[str, ...]) -> list[str]:
    return [field.name for field in fields(kind) if field.name not in _BOOKKEEPING + left_out]
