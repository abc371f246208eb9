"""Review: the questions for a person, all the findings, and the workbook that holds them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from leadline.catalog.listings import REVIEWED_KINDS, reviewable
from leadline.model.access import Privilege
from leadline.model.browsing import Outline, Page, ReviewFilter, ReviewItem, Window
from leadline.model.conversions import Conversion
from leadline.model.curation import Description, DraftDescription, Owner
from leadline.model.errors import NotFoundError, SettingsError
from leadline.model.findings import Stage, Status
from leadline.model.questions import Question, questions
from leadline.model.records import Records
from leadline.model.reports import Report
from leadline.workspace import review_workbook
from leadline.workspace.curation import Curation, written
from leadline.workspace.decisions import claim_of
from leadline.workspace.output_files import saved
from leadline.workspace.policy import AccessPolicy, UserContext
from leadline.workspace.resources import PathLike
from leadline.workspace.review_import import Imported, Importer
from leadline.workspace.review_workbook import Cells, FilledRow, finding_in_words, in_one_line

_FIRST_PAGE = Window()
_LONGEST_DRAFT = 2000
_LONGEST_MODEL_NAME = 100
_DATASETS_AT_ONCE = 5000
_NEEDED = (*REVIEWED_KINDS, Description, Owner, Conversion)


class Review:
    """What a person may accept, reject or replace. `Workspace.curation` decides on it.

    >>> [item.name for item in workspace.review.items(ReviewFilter(sensitive=True)).items]
    ['email']
    """

    def __init__(self, context: UserContext) -> None:
        self._context = context

    def questions(self, source: str | None = None, owner: str | None = None) -> Records[Question]:
        """What is uncertain and matters, with like findings together. The weightiest are first."""
        policy = self._context.policy()
        policy.require_source(source)
        waiting = policy.queries.doubtful_items(source)
        if owner:
            reports = {report.id: report for report in policy.reports(kinds=[Owner])}
            is_theirs = _ownership(list(reports.values()), owner)
            waiting = [item for item in waiting if is_theirs(reports[item.dataset], item.columns)]
        ids = sorted({id_ for item in waiting for id_ in (item.dataset, item.parent) if id_})
        datasets: dict[str, Outline] = {}
        personal: list[ReviewItem] = []
        for start in range(0, len(ids), _DATASETS_AT_ONCE):
            datasets |= policy.queries.named(ids[start : start + _DATASETS_AT_ONCE])
            personal += policy.queries.personal_items(ids[start : start + _DATASETS_AT_ONCE])
        leftovers = policy.queries.leftovers()
        return Records(questions(map(policy.screened, waiting), personal, datasets, leftovers))

    def items(
        self, only: ReviewFilter | None = None, window: Window = _FIRST_PAGE
    ) -> Page[ReviewItem]:
        """The least certain first. By default, all that are inferred or proposed."""
        only = only or ReviewFilter(status=Status.INFERRED)
        return self._context.policy().review_items(only, window)

    def counts(self, only: ReviewFilter) -> dict[str, int]:
        """How many there are of each kind."""
        policy = self._context.policy()
        return policy.queries.review_counts("kind", policy.by_ids(replace(only, kind=None)))

    def of(self, report: Report) -> Records[ReviewItem]:
        """Those of one dataset, with the rejected ones."""
        return Records(map(ReviewItem.of, reviewable(report)))

    def decided_in(self, version: int) -> Records[ReviewItem]:
        """The decisions, descriptions and owners of one version of the catalog that still stand."""
        policy = self._context.policy()
        made, _ = policy.queries.changes_to_decisions(version)
        reports = policy.reports({each.dataset for each in made}, _NEEDED)
        signed = {(claim_of(each), each.decided) for each in made if each.decided}
        found = (f for r in reports for f in (*reviewable(r), *r.all(Description), *r.all(Owner)))
        return Records(ReviewItem.of(f) for f in found if (claim_of(f), f.decided) in signed)

    def export_workbook(
        self,
        output: PathLike | None = None,
        all: bool = False,
        source: str | None = None,
        owner: str | None = None,
    ) -> bytes:
        """The questions or, with `all`, every finding, and a sheet for descriptions and owners."""
        policy = self._context.policy()
        policy.require_source(source)
        if output is not None and Path(output).suffix.lower() != ".xlsx":
            raise SettingsError(f"Give the workbook a name that ends in .xlsx, not {output}.")
        return saved(policy, output, lambda: self._workbook(all, source, owner))

    def import_workbook(
        self, workbook: PathLike | bytes, by: str | None = None, dry_run: bool = False
    ) -> Imported:
        """Saves its decisions, descriptions and owners as one version of the catalog.

        A row that is stale or cannot be used is among the result's `problems`, and stops no other.
        """
        return self.import_rows(self.read_workbook(workbook), by, dry_run)

    def read_workbook(self, workbook: PathLike | bytes) -> list[FilledRow]:
        """The rows in which somebody has typed, for `import_rows`."""
        self._context.policy().require(Privilege.CURATE)
        if isinstance(workbook, bytes):
            return review_workbook.read(workbook)
        self._context.policy().require_owner()
        if not Path(workbook).is_file():
            raise NotFoundError(f"There is no file {workbook}.")
        return review_workbook.read(Path(workbook).read_bytes())

    def import_rows(
        self, rows: Sequence[FilledRow], by: str | None = None, dry_run: bool = False
    ) -> Imported:
        """The second half of `import_workbook`, for a caller that shows the changes first."""
        curation = Curation(self._context, by)
        return Importer(self._context.policy(), curation).run(rows, save=not dry_run)

    def propose_description(
        self, dataset: str, text: str, column: str | None = None, model: str = ""
    ) -> ReviewItem:
        """Puts a model's description up for review, in place of any earlier one for that column
        or dataset. It needs no privilege, and shows nowhere else until a person accepts it.

        >>> workspace.review.propose_description("orders", "One row for each sale.").status
        <Status.PROPOSED: 'proposed'>
        """
        policy, text = self._context.policy(), text.strip()
        report = policy.report(dataset)
        if not 0 < len(text) <= _LONGEST_DRAFT:
            raise SettingsError(f"A description has from 1 to {_LONGEST_DRAFT:,} characters.")
        if report.description(column or None) == text:
            raise SettingsError("That is its description already.")
        model = " ".join(model.split())[:_LONGEST_MODEL_NAME] or "unnamed"
        draft = DraftDescription(
            dataset=report.id,
            columns=(report.dataset.column(column).name,) if column else (),
            text=text,
            model=model,
            evidence=(f"Written by a model ({model}), on behalf of {policy.user}",),
            status=Status.PROPOSED,
            stage=Stage.DECIDE,
        )
        change = policy.resources.catalog.change(f"propose a description, by {policy.user}")
        with change.commit() as commit:
            stored = {(d.kind, d.identity): d for d in commit.decisions(report.id)}
            earlier = stored.get((draft.kind, draft.identity))
            if earlier and earlier.status is Status.REJECTED and vars(earlier)["text"] == text:
                raise SettingsError("A person has rejected that description.")
            others = (each for each in commit.decisions(report.id) if each != earlier)
            commit.save_decisions(report.id, [*others, draft])
        return ReviewItem.of(draft)

    def _workbook(self, all: bool, source: str | None, owner: str | None) -> bytes:
        reports = _reports(self._context.policy(), source)
        is_theirs = _ownership(list(reports.values()), owner)
        groups = [(each.items, each.why) for each in self.questions(source, owner)]
        if all:
            asked = {item: why for items, why in groups for item in items}
            rest = (
                item
                for report in reports.values()
                for item in self.of(report)
                if item not in asked and is_theirs(report, item.columns)
            )
            groups = [((item,), asked.get(item, "")) for item in (*asked, *rest)]
        findings = [
            {"number": number, "why it matters": why, **cells}
            for number, (items, why) in enumerate(groups, 1)
            for cells in _finding_rows(items, reports)
        ]
        subjects = [
            _subject_row(report, column)
            for report in reports.values()
            for column in (None, *report.dataset.column_names)
            if is_theirs(report, [column] if column else [])
        ]
        return review_workbook.write(findings, subjects)


def _reports(policy: AccessPolicy, source: str | None) -> dict[str, Report]:
    """Without the lakes' copies, unless a lake is the source or a model has described one."""
    return {
        each.id: each
        for each in policy.reports(kinds=_NEEDED, source=source)
        if source or each.dataset.source not in policy.lakes or each.proposed(DraftDescription)
    }


def _owner(report: Report, columns: Sequence[str]) -> str:
    """A column's own, or else its dataset's."""
    return next(filter(None, map(report.owner, (*columns, None))), "")


def _ownership(reports: list[Report], owner: str | None) -> Callable[[Report, Sequence[str]], bool]:
    if not owner:
        return lambda report, columns: True
    wanted = owner.strip().casefold()
    known = {found.name for report in reports for found in report.all(Owner)}
    if wanted not in map(str.casefold, known):
        raise NotFoundError.among("owner", owner, known)
    return lambda report, columns: _owner(report, columns).casefold() == wanted


def _finding_rows(items: Sequence[ReviewItem], reports: dict[str, Report]) -> Iterator[Cells]:
    """One row for a question, unless it is long, or its findings read differently."""
    for finding, group in groupby(items, finding_in_words):
        alike = list(group)
        for start in range(0, len(alike), review_workbook.MOST_LINES):
            own = alike[start : start + review_workbook.MOST_LINES]
            first, report = own[0], reports[own[0].dataset]
            is_one_subject = len(own) == 1 and len(first.columns) < 2
            described = report.description(*first.columns) if is_one_subject else ""
            owners = (_owner(reports[item.dataset], item.columns) for item in own)
            yield {
                "dataset": "\n".join(in_one_line(item.dataset) for item in own),
                "columns": "\n".join(in_one_line(", ".join(item.columns)) for item in own),
                "finding": finding,
                "status": first.status,
                "score": None if first.decided or not first.score else round(first.score, 2),
                "owned by": ", ".join(dict.fromkeys(filter(None, owners))),
                "evidence": "\n".join(dict.fromkeys(map(_evidence, own))),
                **dict.fromkeys(("description", "exported description"), described),
            }


def _evidence(item: ReviewItem) -> str:
    return "; ".join([*([f"Only where {item.when}"] if item.when else []), *item.evidence])


def _subject_row(report: Report, column: str | None) -> Cells:
    own = written(report, column)
    return {
        "dataset": in_one_line(report.id),
        "columns": in_one_line(column or ""),
        "type": report.dataset.kind if column is None else report.type_of(column),
        **own,
        **{f"exported {name}": text for name, text in own.items()},
    }
