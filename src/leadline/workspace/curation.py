"""People's decisions on findings, and what they add: descriptions, owners and terms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import MISSING, dataclass, field, fields, replace
from math import prod
from typing import Literal

from leadline.model.access import Privilege
from leadline.model.browsing import FindingRef, SeenFinding
from leadline.model.curation import (
    Description,
    Owner,
)
from leadline.model.domains import SENSITIVE, DomainMatch
from leadline.model.errors import NotFoundError, SettingsError, StaleError
from leadline.model.findings import Finding, Signature, Stage, Status
from leadline.model.keys import Key, PrimaryKey, Relationship, UniqueKey
from leadline.model.profiles import Profile
from leadline.model.records import Records
from leadline.model.reports import Report
from leadline.model.versions import now
from leadline.model.wording import counted, with_columns
from leadline.workspace.decisions import DecisionStep, claim_of, revert, save
from leadline.workspace.edits import Values, changes
from leadline.workspace.finding_lookup import FindingLookup
from leadline.workspace.policy import UserContext

Verb = Literal["accept", "reject", "replace", "undo"]

_ALSO_KEPT = ("columns", "groups", "when")
_OUTCOMES = {"accept": Status.ACCEPTED, "reject": Status.REJECTED}


@dataclass
class Batch:
    """Decisions that are saved together, as one version of the catalog."""

    steps: list[DecisionStep] = field(default_factory=list)
    version: int | None = None
    """Set once they are saved, if they changed anything."""


class Curation(FindingLookup):
    """Records decisions, which override what scans infer and outlast them.

    `accept`, `reject` and `undo` take a finding of a report, or one from `domain`, `key`,
    `relationship` or `term`. To assign is to accept what no scan has found.

    >>> curation = workspace.curation(by="ana")
    >>> curation.accept(curation.relationship("orders", ["customer_id"], "customers"))
    >>> workspace.dataset("orders").one(Relationship).decided.by
    'ana'
    """

    def __init__(self, context: UserContext, by: str | None = None) -> None:
        policy = context.policy()
        policy.require(Privilege.CURATE)
        super().__init__(context)
        self._by = by if by and policy.is_owner else policy.author
        self._batch: Batch | None = None

    def accept(self, *findings: Finding, broken: bool = False) -> None:
        """Confirms them, or adds those that no scan has found.

        A new key whose values repeat is refused, unless it is meant to show as `broken`.
        A relationship rejects any other parent that a scan had suggested for its columns.
        """
        with self.together() as batch:
            for key in (each for each in findings if isinstance(each, Key) and not broken):
                self._require_distinct(key)
            chosen = set(map(claim_of, findings))
            rivals = {claim_of(rival): rival for each in findings for rival in self._rivals(each)}
            if rivals.keys() - chosen:
                chosen.update(claim_of(step.finding) for step in batch.steps)
            self._revise("reject", (rivals[c] for c in rivals if c not in chosen), Status.REJECTED)
            self._revise("accept", findings, Status.ACCEPTED)

    def reject(self, *findings: Finding) -> None:
        """Keeps them out of every page, export and load plan."""
        self._revise("reject", self._with_primary(findings, rejected=False), Status.REJECTED)

    def replace(self, finding: Finding, instead: Finding | str) -> None:
        """Rejects one finding and accepts another, or neither.

        As text, `instead` is what differs: a domain's or a term's name, a key's columns with
        commas between, a parent as `customers` or `customers (code)`, or a description.
        """
        with self.together():
            new = self._in_place_of(finding, instead) if isinstance(instead, str) else instead
            if claim_of(new) == claim_of(finding):
                raise SettingsError("That is the finding as it stands. Accept it instead.")
            self.reject(finding)
            self.accept(new)

    def undo(self, *findings: Finding) -> None:
        """Withdraws the decisions on them, so that scans have the say again."""
        stored = self._resources.catalog.decisions({finding.dataset for finding in findings})
        if {claim_of(old) for old in stored if old.decided}.isdisjoint(map(claim_of, findings)):
            raise NotFoundError("Nobody has decided on that. `leadline decisions` lists what was.")
        self._revise("undo", self._with_primary(findings, rejected=True), None)

    def undo_version(self, version: int) -> int:
        """Takes back all that one answer or one workbook saved, and restores what that replaced.

        What someone has changed again since stays as it is. Returns how many changes it took back.
        """
        policy = self._context.policy()
        made, replaced = (
            [d for d in side if policy.sees(d.dataset) and policy.sees(d.target or d.dataset)]
            for side in policy.queries.changes_to_decisions(version)
        )
        with self.together():
            self._require_rights("undo", made)
            self._require_rights("reject", [d for d in replaced if d.status is Status.REJECTED])
        restored = list(map(self._as_defined, replaced))
        if not (count := revert(self._resources.catalog, version, made, restored, self._by)):
            raise NotFoundError(f"Version {version} has no decision that still stands.")
        return count

    def decide(
        self, verb: Verb, findings: Sequence[FindingRef], instead: str = "", broken: bool = False
    ) -> int | None:
        """Acts on items of the review queue, or findings named like them. Returns the new version.

        A `SeenFinding` is refused if someone else has decided otherwise since it was seen.
        """
        with self.together() as batch:
            chosen = [self.finding(ref) for ref in findings if self._is_open(ref, verb, instead)]
            if verb == "replace":
                for finding in chosen:
                    self.replace(finding, instead)
            elif verb == "accept":
                self.accept(*chosen, broken=broken)
            elif chosen:
                (self.reject if verb == "reject" else self.undo)(*chosen)
        return batch.version

    @contextmanager
    def together(self, save_them: bool = True) -> Iterator[Batch]:
        """What is decided inside is saved at the end: all of it or, after an error, none."""
        if batch := self._batch:
            before = len(batch.steps)
            try:
                yield batch
            except Exception:
                del batch.steps[before:]
                raise
            return
        self._batch = batch = Batch()
        try:
            with self.remembering():
                yield batch
        finally:
            self._batch = None
        if save_them and batch.steps:
            batch.version = save(self._resources.catalog, batch.steps, self._by)

    def written(self, dataset: str, column: str | None = None) -> dict[str, str]:
        """The `description` and the `owner` as they stand."""
        return written(self._report(dataset, (column,) if column else ()), column)

    def describe(
        self,
        dataset: str,
        column: str | None = None,
        text: str | None = None,
        owner: str | None = None,
        shown: Values | None = None,
    ) -> None:
        """None leaves the description or the owner as it is, and an empty text removes it.

        With the `description` and `owner` that a form has `shown`, only a changed one is saved.
        """
        columns = (column,) if column else ()
        report = self._report(dataset, columns)
        typed = {f: v for f, v in {"description": text, "owner": owner}.items() if v is not None}
        changed = changes(typed, written(report, column), shown)
        if "description" in changed:
            self._edit(Description(dataset=report.id, columns=columns, text=text or ""), bool(text))
        if "owner" in changed:
            self._edit(Owner(dataset=report.id, columns=columns, name=owner or ""), bool(owner))

    def require_found(self, finding: Finding) -> None:
        report = self._report(finding.dataset, ())
        if not _find(report, finding):
            raise NotFoundError(
                f"No scan found that {finding.kind.replace('_', ' ')}. See `leadline show "
                f"{report.id}`, or add it with `leadline assign`."
            )

    def decisions(self) -> Records[Finding]:
        """As they were made, and also of datasets and columns that are gone for now."""
        self._context.policy().require_owner()
        return Records(each for each in self._resources.catalog.decisions() if each.decided)

    def _is_open(self, ref: FindingRef, verb: Verb, instead: str) -> bool:
        """False where it has been decided that way already."""
        if not (isinstance(ref, SeenFinding) and ref.seen):
            return True
        report, finding = self._report(ref.dataset, ref.columns), self.finding(ref)
        what = f"The {ref.kind.replace('_', ' ')} of {with_columns(report.id, ref.columns)}"
        if not (found := _find(report, finding)):
            raise StaleError(f"{what} is no longer found.")
        if verb == "replace" and found.status is Status.REJECTED:
            new = _find(report, self._in_place_of(finding, instead))
            if new and new.status is Status.ACCEPTED:
                return False
        if found.status is _OUTCOMES.get(verb) or (verb == "undo" and not found.decided):
            return False
        if found.decided and found.status is not ref.seen:
            raise StaleError(f"{what} was {found.status} by {found.decided.by} in the meantime.")
        return True

    def _require_distinct(self, key: Key) -> None:
        """By the last scan's counts. A key that the catalog has already may be a broken one."""
        report = self._report(key.dataset, key.columns)
        found = _find(report, key)
        profiles = [each for name in key.columns if (each := report.one(Profile, name))]
        if (found and found.status is not Status.REJECTED) or len(profiles) < len(key.columns):
            return
        filled = min(p.rows for p in profiles) - sum(p.nulls for p in profiles)
        if (values := prod(p.distinct for p in profiles)) < filled:
            names, at_most = " with ".join(key.columns), "at most " * (len(profiles) > 1)
            raise SettingsError(
                f"{names} is no key: {filled:,} rows have {at_most}{counted(values, 'value')}. "
                "If it should be one, assign it with --broken."
            )

    def _as_defined(self, decision: Finding) -> Finding:
        """Its domain may have become sensitive since it was withdrawn."""
        if isinstance(decision, DomainMatch) and decision.name != SENSITIVE:
            with suppress(NotFoundError):
                sensitive, groups = self._definition(decision.name)
                return replace(decision, sensitive=sensitive, groups=groups)
        return decision

    def _rivals(self, link: Finding) -> list[Relationship]:
        """Other parents that a scan suggests for the same rows of the same columns."""
        if not isinstance(link, Relationship):
            return []
        return [
            other
            for other in self._report(link.dataset, ()).in_force
            if isinstance(other, Relationship)
            and other.status.awaits_review
            and set(other.columns) == set(link.columns)
            and link.when in (None, other.when)
        ]

    def _with_primary(self, findings: Sequence[Finding], rejected: bool) -> list[Finding]:
        """What is no key is no primary key either, where one was found on its columns."""
        together = list(findings)
        for key in (finding for finding in findings if isinstance(finding, UniqueKey)):
            with suppress(NotFoundError):  # A decision outlives its dataset.
                primary = PrimaryKey(dataset=key.dataset, columns=key.columns)
                found = _find(self._report(key.dataset, ()), primary)
                if found and (found.status is Status.REJECTED) == rejected:
                    together.append(primary)
        return together

    def _edit(self, finding: Finding, keep: bool) -> None:
        self._revise("edit", [finding], Status.ACCEPTED if keep else None)

    def _require_rights(self, verb: str, findings: Sequence[Finding]) -> None:
        """Taking back what keeps a column's values hidden would let the next scan show them."""
        policy = self._context.policy()
        for finding in () if policy.is_owner else findings:
            ends = [(self._report(finding.dataset, ()), finding.columns)]
            if finding.target:
                theirs = vars(finding).get("parent_columns", ())
                ends.append((self._report(finding.target, ()), theirs))
            hides = isinstance(finding, DomainMatch) and finding.sensitive
            if isinstance(finding, Relationship):
                hides = any(report.is_sensitive(name) for report, names in ends for name in names)
            if hides and verb in ("reject", "undo"):
                policy.require(Privilege.VIEW_SENSITIVE)

    def _decided(self, finding: Finding, status: Status) -> Finding:
        """Without the day's figures: a report shows it with those of the last scan."""
        own = (f.name for f in fields(finding) if f.default is MISSING or f.name in _ALSO_KEPT)
        return type(finding)(
            **{name: getattr(finding, name) for name in own},
            score=1.0,
            evidence=(f"{status.capitalize()} by {self._by}",),
            status=status,
            stage=Stage.DECIDE,
            decided=Signature(self._by, now()),
        )

    def _revise(self, verb: str, findings: Iterable[Finding], status: Status | None) -> None:
        with self.together() as batch:
            for finding in findings:
                self._require_rights(verb, [finding])
                decision = self._decided(finding, status) if status else None
                batch.steps.append(DecisionStep(verb, finding, decision))


def written(report: Report, column: str | None) -> dict[str, str]:
    """The description and the owner of a column or a dataset."""
    return {"description": report.description(column), "owner": report.owner(column)}


def _find(report: Report, finding: Finding) -> Finding | None:
    alike = (found for found in report.in_force if found.kind == finding.kind)
    return next((found for found in alike if claim_of(found) == claim_of(finding)), None)
