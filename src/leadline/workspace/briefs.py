"""The brief, the problems and a column's meaning, from what a user may see."""

from pathlib import Path

from leadline.discovery.brief.meanings import lookups_of, meaning_of
from leadline.discovery.brief.writer import NEEDED_KINDS, BriefWriter
from leadline.model.brief import ColumnMeaning, Problem, SourceBrief
from leadline.model.profiles import ValueSummary
from leadline.pipeline.value_policy import fit_to_leave
from leadline.workspace.policy import AccessPolicy

_WITHOUT_VALUES = [kind for kind in NEEDED_KINDS if kind is not ValueSummary]
"""One dataset's problems need no values of the others, and judging those takes longest."""


def brief(policy: AccessPolicy, source: str | None) -> SourceBrief:
    source = _named(policy, source)
    return _writer(policy, source).brief([source] if source else sorted(policy.sources))


def problems(policy: AccessPolicy, source: str | None, dataset: str | None) -> list[Problem]:
    if dataset is None:
        return _writer(policy, _named(policy, source)).problems()
    own = fit_to_leave(policy.report(dataset, NEEDED_KINDS))
    others = policy.reports(kinds=_WITHOUT_VALUES, source=own.dataset.source)
    return BriefWriter([own if r.id == own.id else r for r in others], {}).problems(own.id)


def meaning(policy: AccessPolicy, dataset: str, column: str, version: int | None) -> ColumnMeaning:
    report = policy.redacted(policy.find(dataset, version))
    report.dataset.column(column)
    parents = policy.reports({link.parent for link in lookups_of(report, column)}, None, version)
    lists = {p.id: fit_to_leave(p) for p in parents if any(v.listed for v in p.all(ValueSummary))}
    return meaning_of(fit_to_leave(report) if lists else report, column, lists)


def _writer(policy: AccessPolicy, source: str | None) -> BriefWriter:
    reports = list(map(fit_to_leave, policy.reports(kinds=NEEDED_KINDS, source=source)))
    return BriefWriter(reports, policy.queries.recounted())


def _named(policy: AccessPolicy, source: str | None) -> str | None:
    """The owner may give the path or the URL that was scanned."""
    if source and policy.is_owner and source not in policy.sources:
        path = Path(source).resolve()
        places = (source, str(path), f"sqlite:///{path}", f"duckdb:///{path}")
        source = next((name for name, s in policy.sources.items() if s.location in places), source)
    if source is not None and policy.is_owner:
        policy.resources.catalog.require_source(source)
    policy.require_source(source)
    return source
