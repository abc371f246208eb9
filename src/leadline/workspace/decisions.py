"""Saves decisions: what each takes the place of, and what goes with it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import TypeVar

from leadline.catalog.catalog import Catalog
from leadline.catalog.changes import Commit
from leadline.catalog.reading import read_reports
from leadline.model.curation import Description, DraftDescription, are_rivals, supersedes
from leadline.model.findings import Finding, Stage, Status
from leadline.pipeline import value_policy

T = TypeVar("T")

_DESCRIBING = (Description, DraftDescription)
_SIGNED = ", by "
"""Stands before the name in the reason of each version that a person made."""


@dataclass(frozen=True)
class DecisionStep:
    verb: str
    finding: Finding
    decision: Finding | None
    """None withdraws what was decided on the finding."""


def claim_of(finding: Finding) -> Hashable:
    """Equal for findings that say the same, whatever their status."""
    return finding.dataset, finding.kind, finding.identity, frozenset(finding.columns)


def save(catalog: Catalog, steps: Sequence[DecisionStep], by: str) -> int | None:
    """All of them or none. Returns the version that they made, if they changed anything."""
    verbs = " and ".join(dict.fromkeys(step.verb for step in steps))
    kinds = ", ".join(dict.fromkeys(step.finding.kind.replace("_", " ") for step in steps))
    change = catalog.change(f"{verbs} {kinds}{_SIGNED}{by}")
    with change.commit() as commit, value_policy.spreading(commit, [s.finding for s in steps]):
        for dataset, own in _by_dataset(steps, lambda step: step.finding).items():
            commit.save_decisions(dataset, reduce(_after, own, commit.decisions(dataset)))
            _drop_measurements(commit, [step.finding for step in own if step.decision is None])
    return change.version


def revert(
    catalog: Catalog, version: int, made: Sequence[Finding], replaced: Sequence[Finding], by: str
) -> int:
    """Puts back the decisions that a version `replaced`, in place of those that it `made`.

    Returns how many claims it changed. One on which someone has decided since is left alone.
    """
    reasons = {each.number: each.reason for each in catalog.versions()}
    if _SIGNED not in reasons.get(version, ""):  # A scan or a renaming also moves decisions.
        return 0
    count, change = 0, catalog.change(f"undo version {version}{_SIGNED}{by}")
    theirs, before = (_by_dataset(side, lambda each: each) for side in (made, replaced))
    with change.commit() as commit, value_policy.spreading(commit, [*made, *replaced]):
        for dataset in theirs.keys() | before.keys():
            stored = commit.decisions(dataset)
            taken_back = [each for each in theirs[dataset] if each in stored]
            kept = [each for each in stored if each not in taken_back]
            newer = (*kept, *(each for each in theirs[dataset] if each not in stored))
            restored = [
                old for old in before[dataset] if not any(_gives_way(old, new) for new in newer)
            ]
            commit.save_decisions(dataset, [*kept, *restored])
            _drop_measurements(commit, taken_back)
            count += len(set(map(claim_of, (*taken_back, *restored))))
    return count


def _by_dataset(items: Iterable[T], finding: Callable[[T], Finding]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[finding(item).dataset].append(item)
    return groups


def _after(stored: list[Finding], step: DecisionStep) -> list[Finding]:
    """A dataset's decisions after one step."""
    if isinstance(step.finding, DraftDescription):
        return _with_draft(stored, step.finding, step.decision)
    if step.decision is None:
        return [old for old in stored if claim_of(old) != claim_of(step.finding)]
    return [*(old for old in stored if not _gives_way(old, step.decision)), step.decision]


def _gives_way(old: Finding, new: Finding) -> bool:
    return supersedes(new, old) or are_rivals(new, old)


def _with_draft(
    stored: list[Finding], draft: DraftDescription, decision: Finding | None
) -> list[Finding]:
    """A dataset's decisions, once a draft is accepted, rejected or, with None, open again."""
    own = [f for f in stored if f.columns == draft.columns and isinstance(f, _DESCRIBING)]
    written = next((each for each in own if isinstance(each, Description)), None)
    if draft.status is Status.ACCEPTED and written and written.text == draft.text:
        written = draft.replaced
    status, signed = (decision.status, decision.decided) if decision else (Status.PROPOSED, None)
    draft = replace(draft, status=status, decided=signed, replaced=None)
    if decision and status is Status.ACCEPTED:
        accepted = {name: value for name, value in vars(decision).items() if name != "replaced"}
        draft, written = replace(draft, replaced=written), Description(**accepted)
    return [*(each for each in stored if each not in own), *filter(None, (written, draft))]


def _drop_measurements(commit: Commit, withdrawn: Sequence[Finding]) -> None:
    """Scans keep a measured copy of an accepted key or link, which must not outlive it."""
    gone = {(each.kind, each.identity) for each in withdrawn if not isinstance(each, _DESCRIBING)}
    if not gone:
        return
    for report in read_reports(commit.connection, [withdrawn[0].dataset], internal=True):
        copies = [
            found
            for found in report.findings
            if found.status is Status.ACCEPTED
            and found.stage is not Stage.DECIDE
            and (found.kind, found.identity) in gone
        ]
        if authors := {(found.plugin, found.stage) for found in copies}:
            kept = (found for found in report.findings if found not in copies)
            commit.save_findings(report.id, authors, kept)
            commit.save_fingerprints(report.id, dict.fromkeys(authors))
