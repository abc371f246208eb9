"""The catalog in forms that other tools read."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from leadline.exports import inventory
from leadline.exports.formats import render
from leadline.exports.json_export import column_json, dataset_json, relationship_json
from leadline.model.conversions import Conversion
from leadline.model.curation import Description
from leadline.model.domains import DomainMatch
from leadline.model.errors import SettingsError
from leadline.model.export_formats import find_format
from leadline.model.findings import Finding
from leadline.model.keys import PrimaryKey, Relationship, UniqueKey
from leadline.model.profiles import Profile
from leadline.model.reports import Report
from leadline.pipeline.value_policy import fit_to_leave
from leadline.workspace.policy import AccessPolicy

_WITH_VALUES = ("json", "html")
_INVENTORIES = ("csv", "xlsx")
_OF_SCHEMAS = (
    *inventory.NEEDED_KINDS,
    *(PrimaryKey, UniqueKey, Relationship, Profile, Conversion, Description),
)
_KINDS = dict.fromkeys(_WITH_VALUES) | dict.fromkeys(_INVENTORIES, inventory.NEEDED_KINDS)
"""What each format needs of the findings. None is all."""


def export(
    policy: AccessPolicy,
    format: str,
    version: int | None,
    source: str | None,
    domain: str | None = None,
    group: str | None = None,
) -> bytes:
    needs_checks = find_format(format).needs_checks
    if (domain or group) and format not in _INVENTORIES:
        raise SettingsError("Only an inventory, as csv or xlsx, takes a domain or a group.")
    catalog, checks = policy.resources.catalog, []
    if needs_checks:
        from leadline.workspace.checks import for_export

        checks = for_export(policy)
    if source is not None:
        (catalog.require_source if policy.is_owner else policy.require_source)(source)
    reports = [
        policy.redacted(
            report,
            reveal=report.dataset.column_names if format in _WITH_VALUES else (),
            action=f"{format} export",
        )
        for report in catalog.reports(None, version, _KINDS.get(format, _OF_SCHEMAS), source)
        if policy.sees(report.id)
    ]
    if format in _WITH_VALUES:
        # Whoever has set `save_values: all` wants them in JSON. A page is made to be sent around.
        wanted = catalog.value_policies() if format == "json" else {}
        reports = [r if wanted.get(r.id) == "all" else fit_to_leave(r) for r in reports]
    if domain or group:
        reports = _narrowed(policy, reports, domain, group)
    return render(format, reports, list(policy.sources.values()), checks)


def _narrowed(
    policy: AccessPolicy, reports: Sequence[Report], domain: str | None, group: str | None
) -> list[Report]:
    """A misspelt name is refused, since an empty inventory would pass for a clean one."""
    from leadline.discovery.domains.library import load_library

    library = load_library(policy.resources.settings)
    names = set(library.members(group)) if group else None
    if domain:
        if not any(found.name == domain for each in reports for found in each.all(DomainMatch)):
            library.entry(domain)
        names = {domain} if names is None else names & {domain}

    def is_kept(found: Finding) -> bool:
        return not isinstance(found, DomainMatch) or found.name in (names or ())

    return [replace(each, findings=tuple(filter(is_kept, each.findings))) for each in reports]


def as_json(report: Report, column: str | None = None) -> dict[str, Any]:
    """A dataset or one of its columns, as in the JSON export."""
    known = {finding.target for finding in report.findings if finding.target}
    if column is None:
        return dict(msgspec.to_builtins(dataset_json(report, known)))
    return dict(msgspec.to_builtins(column_json(report, report.dataset.column(column), known)))


def links_as_json(links: Iterable[Relationship]) -> list[dict[str, Any]]:
    return [msgspec.to_builtins(relationship_json(link)) for link in links]
