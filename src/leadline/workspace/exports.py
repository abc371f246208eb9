"""The catalog in forms that other tools read, and the writing of such files."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

import msgspec

from leadline.catalog.catalog import Catalog
from leadline.exports import inventory
from leadline.exports.formats import render
from leadline.exports.json_export import column_json, dataset_json, relationship_json
from leadline.model.checks import Outcome
from leadline.model.conversions import Conversion
from leadline.model.curation import Description
from leadline.model.domains import DomainMatch
from leadline.model.encoding import digest
from leadline.model.errors import CatalogError, NoCatalogError, SettingsError
from leadline.model.export_formats import find_format
from leadline.model.findings import Finding
from leadline.model.keys import PrimaryKey, Relationship, UniqueKey
from leadline.model.listed_checks import ListedCheck
from leadline.model.profiles import Profile
from leadline.model.reports import Report
from leadline.pipeline.value_policy import fit_to_leave
from leadline.workspace.policy import AccessPolicy
from leadline.workspace.redaction import masked_paths
from leadline.workspace.resources import Resources

_WITH_VALUES = ("json", "html")
_INVENTORIES = ("csv", "xlsx")
_OF_SCHEMAS = (
    *inventory.NEEDED_KINDS,
    *(PrimaryKey, UniqueKey, Relationship, Profile, Conversion, Description),
)
_KINDS = dict.fromkeys(_WITH_VALUES) | dict.fromkeys(_INVENTORIES, inventory.NEEDED_KINDS)
"""What each format needs of the findings. None is all."""
_FILE_DATABASES = ("sqlite:///", "duckdb:///")


def export(
    policy: AccessPolicy,
    format: str,
    version: int | None,
    source: str | None,
    checks: Sequence[ListedCheck],
    domain: str | None = None,
    group: str | None = None,
) -> bytes:
    find_format(format)
    if (domain or group) and format not in _INVENTORIES:
        raise SettingsError("Only an inventory, as csv or xlsx, takes a domain or a group.")
    catalog = policy.resources.catalog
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


def junit(policy: AccessPolicy, outcomes: Sequence[Outcome], output: Path | None) -> bytes:
    from leadline.exports.junit import render

    content = render([replace(each, text=masked_paths(each.text)) for each in outcomes])
    if output:
        policy.require_owner()
        write_file(output, content, policy.resources)
    return content


def as_json(report: Report, column: str | None = None) -> dict[str, Any]:
    """A dataset or one of its columns, as in the JSON export."""
    known = {finding.target for finding in report.findings if finding.target}
    if column is None:
        return dict(msgspec.to_builtins(dataset_json(report, known)))
    return dict(msgspec.to_builtins(column_json(report, report.dataset.column(column), known)))


def links_as_json(links: Iterable[Relationship]) -> list[dict[str, Any]]:
    return [msgspec.to_builtins(relationship_json(link)) for link in links]


def write_file(path: Path, content: bytes, resources: Resources) -> None:
    """Never over the user's data, catalog or settings.

    The catalog remembers the hash of each file written, since a later scan takes it for data.
    """
    _refuse_same(path, resources.config, "the settings file")
    try:
        catalog = resources.catalog
    except NoCatalogError:  # A lake can be queried without one.
        path.write_bytes(content)
        return
    _refuse_same(path, catalog.database.file, "the catalog")
    record = f"export {digest(str(path.resolve()))}"
    source = path.is_file() and path.stat().st_size and _source_holding(path, catalog)
    if source and _hash_of(path) != catalog.recall(record):
        raise SettingsError(
            f"{path} is data of the source {source}. Export to another file, or delete it first."
        )
    path.write_bytes(content)
    with suppress(CatalogError):  # Who may only read the catalog may still export it.
        catalog.remember(record, sha256(content).hexdigest())


def _refuse_same(path: Path, own: Path | None, what: str) -> None:
    if own and _is_same(path, own):
        raise SettingsError(f"{path} is {what}. Export to another file.")


def _source_holding(path: Path, catalog: Catalog) -> str | None:
    """A scan follows links, so both the link's place and its target's count."""
    as_named = Path(os.path.normpath(path.absolute()))
    places = {path, *as_named.parents, *path.resolve().parents}
    for source in catalog.sources():
        scheme = next(filter(source.location.startswith, _FILE_DATABASES), "")
        root = Path(source.location.removeprefix(scheme))
        if root.is_absolute() and any(_is_same(place, root) for place in places):
            return source.name
    return None


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return one.resolve() == other.resolve()


def _hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
