"""Metadata change proposals, as DataHub's `file` source ingests them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any
from urllib.parse import quote

from leadline.exports import outline
from leadline.exports.platforms import Platforms, in_database
from leadline.model.datasets import Column, ColumnType, Dataset, SourceRecord
from leadline.model.domains import DomainMatch
from leadline.model.encoding import indented
from leadline.model.keys import Relationship
from leadline.model.profiles import Profile
from leadline.model.reports import Report

Json = dict[str, Any]

_TYPES = {
    ColumnType.BOOLEAN: "Boolean",
    ColumnType.INTEGER: "Number",
    ColumnType.DECIMAL: "Number",
    ColumnType.FLOAT: "Number",
    ColumnType.TEXT: "String",
    ColumnType.DATE: "Date",
    ColumnType.TIME: "Time",
    ColumnType.TIMESTAMP: "Time",
    ColumnType.BINARY: "Bytes",
    ColumnType.LIST: "Array",
    ColumnType.OTHER: "Record",
}
_WITHOUT_DATABASES = ("mysql", "mariadb", "hive", "oracle", "teradata")
"""DataHub names their tables by schema and table alone."""


def render(reports: Sequence[Report], sources: Sequence[SourceRecord]) -> bytes:
    platforms, known = Platforms(sources, reports), outline.tables(reports)
    urns = {report.id: _urn(report.dataset, platforms) for report in reports}
    proposals = [
        {
            "entityType": "dataset",
            "entityUrn": urns[report.id],
            "changeType": "UPSERT",
            "aspectName": name,
            "aspect": {"json": aspect},
        }
        for report in reports
        for name, aspect in _aspects(report, platforms, known, urns)
    ]
    return indented(proposals)


def _aspects(
    report: Report, platforms: Platforms, known: outline.Tables, urns: Mapping[str, str]
) -> Iterator[tuple[str, Json]]:
    dataset = report.dataset
    properties = {"name": dataset.name, "description": outline.description(report) or None}
    yield "datasetProperties", properties | {"customProperties": {"leadline_id": dataset.id}}
    yield "subTypes", {"typeNames": [dataset.kind.title()]}
    if whole := [found for found in report.all(DomainMatch) if len(found.columns) != 1]:
        yield "globalTags", _tags(whole)
    if terms := _terms(report):
        yield "glossaryTerms", terms
    if owner := report.owner():
        owners = [{"owner": f"urn:li:corpuser:{_escaped(owner)}", "type": "BUSINESS_OWNER"}]
        yield "ownership", {"owners": owners}
    if report.id not in known:
        return
    schema = {
        "schemaName": dataset.name,
        "platform": _platform_urn(dataset, platforms),
        "version": 0,
        "hash": "",
        "platformSchema": {"com.linkedin.schema.OtherSchema": {"rawSchema": ""}},
        "fields": [_field(report, column) for column in dataset.columns],
        "primaryKeys": report.primary_key,
        "foreignKeys": [_foreign_key(k, urns) for k in outline.links(report, known) if not k.when],
    }
    yield "schemaMetadata", schema
    if profiled := report.inspected_by.get("profile"):
        yield "datasetProfile", _profile(report, profiled)


def _field(report: Report, column: Column) -> Json:
    kind, domains = report.type_of(column.name), report.all(DomainMatch, column.name)
    owner = report.owner(column.name)  # DataHub's fields have no owners.
    said = (outline.description(report, column.name), owner and f"Owner: {owner}.")
    return {
        "fieldPath": column.name,
        "type": {"type": {f"com.linkedin.schema.{_TYPES[kind]}Type": {}}},
        "nativeDataType": kind if column.untyped else column.native_type or kind,
        "nullable": column.nullable,
        "description": " ".join(filter(None, said)) or None,
        "glossaryTerms": _terms(report, column.name),
        "isPartOfKey": column.name in (report.primary_key or ()),
        "globalTags": _tags(domains) if domains else None,
    }


def _profile(report: Report, made: datetime) -> Json:
    """Counts of a sample are left out, for DataHub would show them as the whole table's."""
    profiles = report.all(Profile) if report.sampled_rows is None else []
    return {
        "timestampMillis": int(made.timestamp() * 1000),
        "rowCount": report.rows,
        "columnCount": len(report.dataset.columns),
        "fieldProfiles": [
            {"fieldPath": found.columns[0], "uniqueCount": found.distinct, "nullCount": found.nulls}
            for found in profiles
        ],
    }


def _foreign_key(link: Relationship, urns: Mapping[str, str]) -> Json:
    def fields(dataset: str, names: Sequence[str]) -> list[str]:
        return [f"urn:li:schemaField:({urns[dataset]},{_escaped(name)})" for name in names]

    return {
        "name": f"{', '.join(link.columns)} ({link.status})",
        "sourceFields": fields(link.dataset, link.columns),
        "foreignFields": fields(link.parent, link.parent_columns),
        "foreignDataset": urns[link.parent],
    }


def _tags(domains: Sequence[DomainMatch]) -> Json:
    names = dict.fromkeys(name for found in domains for name in (found.name, *found.groups))
    return {"tags": [{"tag": f"urn:li:tag:{_escaped(name)}"} for name in names]}


def _terms(report: Report, column: str | None = None) -> Json | None:
    urns = [{"urn": f"urn:li:glossaryTerm:{_escaped(t)}"} for t in report.terms(column)]
    stamp = {"time": 0, "actor": "urn:li:corpuser:leadline"}
    return {"terms": urns, "auditStamp": stamp} if urns else None


def _urn(dataset: Dataset, platforms: Platforms) -> str:
    name = _escaped(_qualified_name(dataset, platforms))
    return f"urn:li:dataset:({_platform_urn(dataset, platforms)},{name},PROD)"


def _qualified_name(dataset: Dataset, platforms: Platforms) -> str:
    """A table's is the one that DataHub's own connector gives it, unless two would share that."""
    platform = platforms.of(dataset)
    if not in_database(dataset):
        return dataset.id
    if platforms.has_twin(dataset) or not platform.database:
        return ".".join((dataset.source, *dataset.path))
    levels = 2 if platform.name in _WITHOUT_DATABASES else 3
    name = ".".join((platform.database, *dataset.path)[-levels:])
    return name.lower() if platform.name == "snowflake" else name


def _platform_urn(dataset: Dataset, platforms: Platforms) -> str:
    return f"urn:li:dataPlatform:{platforms.of(dataset).name}"


def _escaped(text: str) -> str:
    return re.sub("[,()%␟]", lambda found: quote(found[0]), text)
